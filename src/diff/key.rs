//! What makes a parameter of one module the counterpart of one of the other.

use spirv::Decoration;

use crate::abi::{Moment, Part, Role, Signal};
use crate::runtime::Kernel;
use crate::{Binding, Module, Parameter, ParameterKind, Port};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ParameterKey {
    Argument(usize),
    /// A binding may have a sampler beside its image, or be declared in ways that take different arguments.
    Binding {
        binding: Binding,
        array_index: Option<u32>,
        form: Form,
    },
    PushConstants,
    ShaderRecord,
    /// `ordinal` tells apart those that agree in the rest, as the members of a payload do.
    Part {
        moment: Moment,
        place: PartPlace,
        ordinal: usize,
    },
    Signal(Signal),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Form {
    Buffer,
    Sampler,
    Image { dimensions: u32, is_layered: bool, is_multisampled: bool, has_floats: bool },
}

impl Form {
    fn of(parameter: &Parameter) -> Self {
        match parameter.kind.image_axes() {
            Some(axes) => Self::Image {
                dimensions: axes.dimensions,
                is_layered: axes.layered,
                is_multisampled: axes.multisampled,
                has_floats: parameter.element.is_none_or(crate::Scalar::is_float),
            },
            None if parameter.kind == ParameterKind::Sampler => Self::Sampler,
            None => Self::Buffer,
        }
    }
}

/// Where a pipeline finds a part of a stage's variable, whether or not that is in a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum PartPlace {
    BuiltIn(u32),
    Location {
        location: u32,
        component: u32,
        index: u32,
    },
    /// By its storage class.
    Payload(u32),
}

impl PartPlace {
    pub fn of(module: &Module, part: &Part) -> Self {
        let [component, index] = [Decoration::Component, Decoration::Index]
            .map(|it| part.decoration(module, it).unwrap_or(0));
        match (part.built_in(module), part.location) {
            (Some(built_in), _) => Self::BuiltIn(built_in as u32),
            (_, Some(location)) if part.is_varying() => {
                Self::Location { location, component, index }
            }
            _ => Self::Payload(part.storage as u32),
        }
    }
}

impl ParameterKey {
    /// By parameter.
    pub fn all_of(kernel: &Kernel) -> Vec<Self> {
        let (module, mut earlier) = (kernel.program().module(), Vec::new());
        let key = |(index, parameter): (usize, &Parameter)| {
            let stage = kernel.signature().stage.as_ref();
            match (stage.and_then(|it| Some((it, *it.roles.get(index)?))), parameter.binding) {
                (Some((_, Role::Signal(signal))), _) => Self::Signal(signal),
                (Some((stage, Role::Part(moment, part))), _) => {
                    let part = &stage.parts[part];
                    let place = PartPlace::of(module, part);
                    let ordinal = earlier.iter().filter(|&&it| it == (moment, place)).count();
                    earlier.push((moment, place));
                    // An incoming payload is changed in place, so one that a module leaves alone stays as it was.
                    let moment = if part.is_incoming() && moment == Moment::End {
                        Moment::Start
                    } else {
                        moment
                    };
                    Self::Part { moment, place, ordinal }
                }
                (_, Some(binding)) => Self::Binding {
                    binding,
                    array_index: parameter.array_index,
                    form: Form::of(parameter),
                },
                _ if parameter.port == Some(Port::ShaderRecord) => Self::ShaderRecord,
                _ if kernel.is_shader() => Self::PushConstants,
                _ => Self::Argument(index),
            }
        };
        kernel.parameters().iter().enumerate().map(key).collect()
    }

    pub fn describe(self, parameter: &Parameter) -> String {
        let name = &parameter.name;
        match self {
            Self::Argument(index) => format!("argument {index} ({name})"),
            Self::Binding { binding, .. } => format!("binding {binding} ({name})"),
            Self::PushConstants => "the push constants".into(),
            Self::ShaderRecord => "the shader record".into(),
            Self::Signal(Signal::Discarded) => "the flags of discarded fragments".into(),
            Self::Part { .. } | Self::Signal(_) => format!("output {name}"),
        }
    }
}
