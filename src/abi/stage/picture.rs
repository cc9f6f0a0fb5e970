//! The parameters of a fragment shader that covers a picture.

use std::fmt;

use spirv::StorageClass;

use super::Part;
use crate::abi::signature::describe;
use crate::abi::{ImageAxes, Parameter, ParameterKind, Port};
use crate::model::Module;
use crate::{Error, Result};

/// Images that a fragment shader covers, and then a buffer for each input that is named here.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Picture {
    /// At least one.
    pub targets: Vec<Target>,
    /// The inputs that have one record for all pixels, and those that have one for each.
    pub constants: Vec<String>,
    pub per_pixel: Vec<String>,
}

/// An output of a fragment shader that covers an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// The colour at this location.
    Colour(u32),
    /// What it writes to `FragDepth`.
    Depth,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Colour(location) => write!(f, "colour at location {location}"),
            Self::Depth => f.write_str("depth"),
        }
    }
}

impl Picture {
    pub(super) fn parameters(&self, module: &Module, parts: &[Part]) -> Result<Vec<Parameter>> {
        let image = |&target: &Target| {
            let part = parts.iter().find(|part| part.numbers_for(module, target).is_some());
            let part =
                part.ok_or_else(|| Error::usage(format_args!("the shader writes no {target}")))?;
            let kind = ParameterKind::Image(ImageAxes {
                dimensions: 2,
                layered: false,
                multisampled: false,
            });
            Ok(Parameter {
                name: part.name(module),
                components: None,
                port: Some(Port::Output),
                ..describe(module, part.variable, kind, Some(part.ty))
            })
        };
        let input = |name: &String| {
            let is_named =
                |part: &&Part| part.storage == StorageClass::Input && part.name(module) == *name;
            match parts.iter().filter(is_named).collect::<Vec<_>>()[..] {
                [part] => part.port(module, Port::Input, 1),
                [] => Err(Error::usage(format_args!("the shader reads no input {name:?}"))),
                _ => Err(Error::usage(format_args!("several inputs are called {name:?}"))),
            }
        };
        if self.targets.is_empty() {
            return Err(Error::usage("a picture needs a target"));
        }
        self.targets
            .iter()
            .map(image)
            .chain(self.constants.iter().chain(&self.per_pixel).map(input))
            .collect()
    }
}
