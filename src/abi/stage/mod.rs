//! The parameters that stand for the rest of the pipeline when a shader of any stage but compute runs alone.
//!
//! A *record* is one invocation, or one patch or group where the invocations share their outputs.

mod part;
mod picture;
mod signal;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use spirv::{BuiltIn, ExecutionMode, ExecutionModel, Op, StorageClass};

pub(crate) use part::Part;
pub(crate) use picture::Picture;
pub use picture::Target;
pub(crate) use signal::Signal;

use super::signature::describe;
use super::{Parameter, ParameterKind, Port, Provisions};
use crate::model::{EntryPoint, Id, Module, Variable};
use crate::{Error, Result};

/// A fragment shader's group, whose sub-groups are whole quads.
const FRAGMENT_GROUP: [u32; 3] = [64, 1, 1];
/// The rays, calls or hits that a record has room for, unless the caller says otherwise.
const USUAL_EVENTS: u32 = 16;

/// How a stage gets its inputs and leaves its outputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ports {
    /// A buffer for each input and each output, with an element for each record.
    Buffers,
    Picture(Picture),
}

/// What the first parameters of a stage stand for. Its resources follow them.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    pub picture: Option<Picture>,
    pub parts: Vec<Part>,
    /// By parameter. A picture has none.
    pub roles: Vec<Role>,
    /// The events that a record has room for.
    pub events: u32,
    /// A record is a whole group.
    pub is_grouped: bool,
}

/// What a port holds. A part goes by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Part(Moment, usize),
    Signal(Signal),
}

/// When a part is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Moment {
    /// It is read at the start.
    Start,
    /// It is written at the end.
    End,
    /// It is written at each event.
    Sent,
    /// It is read after each event.
    Returned,
}

impl Stage {
    /// The stage, and its parameters.
    pub(super) fn new(
        module: &Module,
        entry: &EntryPoint,
        ports: &Ports,
        provisions: &Provisions,
    ) -> Result<(Self, Vec<Parameter>)> {
        let events = match entry.model {
            ExecutionModel::Geometry => output_vertices(module, entry)?,
            _ => provisions.events.unwrap_or(USUAL_EVENTS),
        };
        let parts = Self::parts(module, entry)?;
        let is_grouped = is_grouped(entry.model);
        let mut this = Self { picture: None, parts, roles: Vec::new(), events, is_grouped };
        let mut parameters = match ports {
            Ports::Picture(picture) => {
                this.picture.insert(picture.clone()).parameters(module, &this.parts)?
            }
            Ports::Buffers => this.record_parameters(module, entry)?,
        };
        for (parameter, role) in
            parameters.iter_mut().zip(&this.roles).filter(|_| provisions.pads_inputs)
        {
            if let (&Role::Part(Moment::Start, part), Some(scalar)) = (role, parameter.element) {
                let room = this.parts[part].room(module, entry.model);
                (parameter.components, parameter.bytes) =
                    (Some(room as u32), room * scalar.bytes());
            }
        }
        // They are no variables of the module, so their ids come after all of its own.
        for (parameter, id) in parameters.iter_mut().zip(module.id_count() as u32..) {
            parameter.id = Id(id);
        }
        Ok((this, parameters))
    }

    /// What an entry point shares with the pipeline through variables.
    pub fn parts(module: &Module, entry: &EntryPoint) -> Result<Vec<Part>> {
        let is_shared = |it: &Variable| {
            is_shared_with_pipeline(it.storage)
                && !module.built_in(it.id).is_some_and(is_computed)
                && !is_invocation_of_patch(module, entry, it.id)
        };
        part::used_parts(module, entry, is_shared)
    }

    /// Finds the roles, and gives their parameters: the inputs, and then the outputs.
    fn record_parameters(&mut self, module: &Module, entry: &EntryPoint) -> Result<Vec<Parameter>> {
        let (mut signals, mut payloads) = (BTreeSet::new(), FxHashSet::default());
        for instruction in module.reached_instructions(entry.function) {
            signals.extend(Signal::of(instruction.op));
            if matches!(instruction.op, Op::TraceRayKHR | Op::ExecuteCallableKHR) {
                payloads.extend(instruction.ids(0).last());
            }
        }
        signals.extend((entry.model == ExecutionModel::Fragment).then_some(Signal::Discarded));

        let mut ports = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            let at_events = [Moment::Sent, Moment::Returned].into_iter();
            let at_events = at_events.filter(|_| payloads.contains(&part.variable));
            for moment in moments(entry.model, part.storage).iter().copied().chain(at_events) {
                ports.push((Role::Part(moment, index), self.part_parameter(module, part, moment)?));
            }
        }
        for signal in signals {
            let (name, scalar, count) = signal.form();
            let count = count.saturating_mul(if signal.is_per_event() { self.events } else { 1 });
            let parameter = Parameter {
                name: name.into(),
                bytes: u64::from(count) * scalar.bytes(),
                element: Some(scalar),
                components: Some(count),
                port: Some(signal.port()),
                ..describe(module, entry.function, ParameterKind::Buffer, None)
            };
            ports.push((Role::Signal(signal), parameter));
        }
        ports.sort_by_key(|(_, parameter)| parameter.port != Some(Port::Input));
        let parameters;
        (self.roles, parameters) = ports.into_iter().unzip();
        Ok(parameters)
    }

    fn part_parameter(&self, module: &Module, part: &Part, moment: Moment) -> Result<Parameter> {
        let (port, copies, suffix) = match moment {
            Moment::Start => (Port::Input, 1, ""),
            Moment::End => (Port::Output, 1, if part.is_incoming() { ".out" } else { "" }),
            Moment::Sent => {
                (Port::Output, self.events, if part.is_varying() { "" } else { ".sent" })
            }
            Moment::Returned => (Port::Input, self.events, ".returned"),
        };
        let mut parameter = part.port(module, port, copies)?;
        parameter.name += suffix;
        Ok(parameter)
    }
}

/// The group size of a stage that declares none.
pub(super) fn group_size(module: &Module, entry: &EntryPoint) -> Result<Option<[u32; 3]>> {
    Ok(match entry.model {
        ExecutionModel::Fragment => Some(FRAGMENT_GROUP),
        ExecutionModel::TessellationControl => Some([output_vertices(module, entry)?, 1, 1]),
        _ => None,
    })
}

fn output_vertices(module: &Module, entry: &EntryPoint) -> Result<u32> {
    let count = module.mode(entry.function, ExecutionMode::OutputVertices).and_then(<[_]>::first);
    count.copied().ok_or_else(|| {
        module.blame(entry.offset, Error::unsupported("running a shader that lacks OutputVertices"))
    })
}

fn is_grouped(model: ExecutionModel) -> bool {
    use ExecutionModel::*;
    matches!(model, TessellationControl | TaskEXT | TaskNV | MeshEXT | MeshNV)
}

/// Whether a variable is a tessellation control shader's `InvocationId`, which is its place in its group.
pub(crate) fn is_invocation_of_patch(module: &Module, entry: &EntryPoint, variable: Id) -> bool {
    entry.model == ExecutionModel::TessellationControl
        && module.built_in(variable) == Some(BuiltIn::InvocationId)
}

pub(crate) fn is_shared_with_pipeline(storage: StorageClass) -> bool {
    use StorageClass::*;
    matches!(storage, Input | Output | TaskPayloadWorkgroupEXT | HitAttributeKHR)
        || matches!(storage, RayPayloadKHR | IncomingRayPayloadKHR)
        || matches!(storage, CallableDataKHR | IncomingCallableDataKHR)
}

/// When a variable is read and written, unless an instruction names it as a payload.
fn moments(model: ExecutionModel, storage: StorageClass) -> &'static [Moment] {
    use {ExecutionModel as Model, StorageClass::*};
    match (storage, model) {
        (Output, Model::Geometry) | (HitAttributeKHR, Model::IntersectionKHR) => &[Moment::Sent],
        (Output, _) | (TaskPayloadWorkgroupEXT, Model::TaskEXT) => &[Moment::End],
        (IncomingRayPayloadKHR | IncomingCallableDataKHR, _) => &[Moment::Start, Moment::End],
        (RayPayloadKHR | CallableDataKHR, _) => &[],
        _ => &[Moment::Start],
    }
}

/// Whether a built-in variable follows from how invocations run, so that no one can give it.
pub(crate) fn is_computed(builtin: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(builtin, HelperInvocation | DeviceIndex | SubgroupSize | SubgroupLocalInvocationId)
        || matches!(builtin, SubgroupEqMask | SubgroupGeMask | SubgroupGtMask)
        || matches!(builtin, SubgroupLeMask | SubgroupLtMask | SubgroupId | NumSubgroups)
        || matches!(builtin, GlobalInvocationId | LocalInvocationId | LocalInvocationIndex)
        || matches!(builtin, WorkgroupId | NumWorkgroups | WorkgroupSize)
}
