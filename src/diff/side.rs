//! One of the two modules, ready to run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel};

use super::input::Input;
use crate::abi::{Checks, Ports};
use crate::model::EntryPoint;
use crate::runtime::{Grid, Kernel, Memory, Options, Order, Program, Runtime};
use crate::{Binding, Compiler, Module, Parameter, ParameterKind, Port, Result};

/// The lanes for code that can see its neighbours; all other code runs one work-item at a time.
const SUB_GROUP: u32 = 8;

/// What makes a parameter of one module the counterpart of one of the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ParameterKey {
    Argument(usize),
    /// A binding may have a sampler beside its image.
    Binding {
        binding: Binding,
        array_index: Option<u32>,
        is_sampler: bool,
    },
    PushConstants,
    /// By its built-in, or else by its location, component, index and member.
    Port {
        is_output: bool,
        place: [Option<u32>; 5],
    },
    Discarded,
}

impl ParameterKey {
    pub fn describe(self, parameter: &Parameter) -> String {
        let name = &parameter.name;
        match self {
            Self::Argument(index) => format!("argument {index} ({name})"),
            Self::Binding { binding, .. } => format!("binding {binding} ({name})"),
            Self::PushConstants => "the push constants".into(),
            Self::Port { is_output: true, .. } => format!("output {name}"),
            Self::Port { .. } => format!("input {name}"),
            Self::Discarded => "the flags of discarded fragments".into(),
        }
    }
}

/// What a run leaves behind.
pub(super) struct Results {
    pub memories: BTreeMap<ParameterKey, Vec<u8>>,
    pub printed: Vec<Vec<u8>>,
}

pub(super) struct Side {
    pub kernel: Kernel,
    /// By parameter.
    pub keys: Vec<ParameterKey>,
    printed: Arc<Mutex<Vec<Vec<u8>>>>,
}

pub(super) fn namesake<'m>(module: &'m Module, entry: &EntryPoint) -> Option<&'m EntryPoint> {
    module.entry_points.iter().find(|it| it.name == entry.name && it.model == entry.model)
}

/// The width at which an entry point runs.
pub(super) fn width(module: &Module, entry: &EntryPoint) -> u32 {
    match module.mode(entry.function, ExecutionMode::SubgroupSize) {
        Some(&[size]) => size,
        _ if entry.model == ExecutionModel::Fragment => SUB_GROUP,
        _ if module.capabilities.iter().copied().any(sees_neighbours) => SUB_GROUP,
        _ => 1,
    }
}

/// Whether the capability lets a work-item see the others of its sub-group.
fn sees_neighbours(capability: Capability) -> bool {
    use Capability::*;
    matches!(
        capability,
        Groups
            | GroupNonUniform
            | GroupNonUniformVote
            | GroupNonUniformArithmetic
            | GroupNonUniformBallot
            | GroupNonUniformShuffle
            | GroupNonUniformShuffleRelative
            | GroupNonUniformClustered
            | GroupNonUniformQuad
            | GroupNonUniformPartitionedEXT
            | GroupNonUniformRotateKHR
            | GroupUniformArithmeticKHR
            | SubgroupDispatch
            | SubgroupBallotKHR
            | SubgroupVoteKHR
            | SubgroupShuffleINTEL
            | SubgroupBufferBlockIOINTEL
            | SubgroupImageBlockIOINTEL
            | SubgroupImageMediaBlockIOINTEL
            | SubgroupAvcMotionEstimationINTEL
            | SubgroupAvcMotionEstimationIntraINTEL
            | SubgroupAvcMotionEstimationChromaINTEL
            | SubgroupBufferPrefetchINTEL
            | Subgroup2DBlockIOINTEL
            | Subgroup2DBlockTransformINTEL
            | Subgroup2DBlockTransposeINTEL
            | SubgroupMatrixMultiplyAccumulateINTEL
    )
}

impl Side {
    pub fn new(module: &Arc<Module>, entry: &EntryPoint, width: u32, steps: u32) -> Result<Self> {
        let printed = Arc::<Mutex<Vec<Vec<u8>>>>::default();
        let sink = Arc::clone(&printed);
        let checks = Checks { steps, is_comparable: true };
        let options = Options {
            compiler: Compiler::default()
                .with_width(width)?
                .with(checks)
                .with_any_descriptor_count(4),
            printer: Some(Arc::new(move |text| {
                sink.lock().unwrap_or_else(PoisonError::into_inner).push(text.to_vec());
            })),
            ..Options::default()
        };
        let program = Program::new(&Runtime::new(options)?, Arc::clone(module))?;
        let kernel = program.kernel_of(entry, Ports::Buffers)?;
        let keys = (0..kernel.parameters().len()).map(|it| key(module, &kernel, it)).collect();
        Ok(Self { kernel, keys, printed })
    }

    pub fn parameters(&self) -> impl Iterator<Item = (ParameterKey, &Parameter)> {
        self.keys.iter().copied().zip(self.kernel.parameters())
    }

    /// Runs on a copy of the inputs, which has one for each of its keys. Every run of one input gets the same
    /// `memories`, since results may depend on addresses.
    #[allow(unsafe_code)]
    pub fn run(
        &self,
        grid: Grid,
        inputs: &BTreeMap<ParameterKey, Input>,
        memories: &mut BTreeMap<ParameterKey, Memory>,
        order: Order,
    ) -> Result<Results> {
        for (key, memory) in memories.iter_mut() {
            memory.copy_from_slice(&inputs[key].bytes);
        }
        let argument = |(key, parameter)| inputs[&key].argument(parameter, &memories[&key]);
        let dispatch =
            self.kernel.prepare(grid, &self.parameters().map(argument).collect::<Vec<_>>())?;
        // SAFETY: the memory is live and ours alone, and the code is checked.
        let outcome = unsafe { dispatch.run_in_order(order) };
        let printed =
            std::mem::take(&mut *self.printed.lock().unwrap_or_else(PoisonError::into_inner));
        let copies = || memories.iter().map(|(&key, memory)| (key, memory.to_vec())).collect();
        outcome.map(|()| Results { memories: copies(), printed })
    }
}

fn key(module: &Module, kernel: &Kernel, index: usize) -> ParameterKey {
    let parameter = &kernel.parameters()[index];
    let part = kernel.signature().stage.as_ref().and_then(|stage| stage.parts.get(index));
    match (part, parameter.binding) {
        (Some(part), _) => {
            let [built_in, location, component, index] = [
                Decoration::BuiltIn,
                Decoration::Location,
                Decoration::Component,
                Decoration::Index,
            ]
            .map(|kind| part.decoration(module, kind));
            let place =
                [built_in, location, component, index, part.member.filter(|_| built_in.is_none())];
            ParameterKey::Port { is_output: parameter.port != Some(Port::Input), place }
        }
        (_, Some(binding)) => ParameterKey::Binding {
            binding,
            array_index: parameter.array_index,
            is_sampler: parameter.kind == ParameterKind::Sampler,
        },
        _ if parameter.port.is_some() => ParameterKey::Discarded,
        _ if kernel.is_shader() => ParameterKey::PushConstants,
        _ => ParameterKey::Argument(index),
    }
}
