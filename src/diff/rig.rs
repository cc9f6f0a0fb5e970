//! One entry point of both modules, compiled, with the memory that they run in.

use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use spirv::{Capability, Op, StorageClass};

use super::case::{Case, Range, RangeRules, Slot};
use super::comparands::Comparands;
use super::contents::Contents;
use super::generate::{Supplies, first_bytes};
use super::input::{Input, InputKind};
use super::key::ParameterKey;
use super::{DiffOptions, namesake};
use crate::abi::{Checks, Ports, Purpose};
use crate::model::ValueFlow;
use crate::model::{EntryPoint, Type, TypeId};
use crate::runtime::{Conditions, Ending, Kernel, Memory, Options, Order, Probe, Program, Runtime};
use crate::{Binding, Compiler, Error, Limits, Module, ParameterKind, Result};

/// The most that one input may grow to.
pub(super) const MOST_BYTES: usize = 1 << 28;
/// The same for a buffer that is reached by its address, and so must stay in its place.
pub(super) const MOST_ADDRESSED_BYTES: usize = 1 << 20;
const MOST_ADDRESSED: usize = 8;
/// The descriptor set of those buffers.
const ADDRESSED_SET: u32 = 9999;
/// What local memory starts with, where that is not zeros.
const LEFTOVERS: u8 = 0x3b;
/// The second module may go round its loops this many times as often.
const MORE_STEPS: u64 = 32;

/// The three ways in which the modules are compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    First,
    Second,
    /// The first, with other undefined values and other rounding.
    Disturbed,
}

pub(super) const IMPLICIT_LEVELS: [Op; 5] = [
    Op::ImageSampleImplicitLod,
    Op::ImageSampleDrefImplicitLod,
    Op::ImageSampleProjImplicitLod,
    Op::ImageSampleProjDrefImplicitLod,
    Op::ImageQueryLod,
];

/// What the code is compiled for.
pub(super) struct Setting {
    /// The work-items that run in step.
    pub lanes: u32,
    /// Whether samplers blend texels.
    pub blends: bool,
    /// The length of an array of descriptors that has none.
    pub descriptors: u32,
}

/// What a run leaves behind.
pub(super) struct Run {
    pub ending: Ending,
    /// By slot, unless it is as it was.
    pub memories: Vec<Option<Vec<u8>>>,
    pub printed: Vec<Vec<u8>>,
}

/// A kernel, with the slot of each of its parameters. It is compiled for its first run.
pub(super) struct Compiled {
    pub kernel: Kernel,
    pub slots: Vec<usize>,
    pub probe: Option<Probe>,
}

type Printed = Arc<Mutex<Vec<Vec<u8>>>>;

pub(super) struct Rig {
    pub slots: Vec<Slot>,
    pub rules: RangeRules,
    pub supplies: Supplies,
    /// The work-items that run in step.
    pub lanes: u32,
    /// By side. An error of the second counts as a difference, but only if the first turns out to run.
    sides: [Result<Compiled>; 3],
    /// By slot: the memory, and the input that it holds unchanged. Both modules get the same addresses.
    memories: Vec<(Memory, Option<Rc<Input>>)>,
    printed: Printed,
}

impl Run {
    pub fn memory<'a>(&'a self, case: &'a Case, slot: usize) -> &'a [u8] {
        self.memories[slot].as_deref().unwrap_or(&case.inputs[slot].bytes)
    }
}

/// What the buffers that a shader reaches by address hold.
fn addressed_types(module: &Module) -> Vec<TypeId> {
    let held =
        module.types.iter().flat_map(|it| module.members(it.id)).map(|&ty| module.innermost(ty));
    let made =
        module.all_instructions().filter(|it| matches!(it.op, Op::ConvertUToPtr | Op::Bitcast));
    let pointers = held.chain(made.map(|it| it.ty()));
    let addresses =
        pointers.filter(|&ty| module.storage(ty) == Some(StorageClass::PhysicalStorageBuffer));
    let mut types: Vec<_> = addresses.filter_map(|ty| module.pointee(ty)).collect();
    types.sort_unstable_by_key(|ty| ty.0);
    types.dedup();
    types.truncate(MOST_ADDRESSED);
    types
}

impl Rig {
    pub fn new(
        modules: [&Arc<Module>; 2],
        entry: &EntryPoint,
        options: &DiffOptions,
        Setting { lanes, blends, descriptors }: Setting,
    ) -> Result<Self> {
        let (printed, addressed) = (Printed::default(), addressed_types(modules[0]));
        let mut compiler = Compiler::default()
            .with_width(lanes)?
            .with_sub_group_size(lanes)?
            .with_shared_parameters(descriptors);
        for binding in 0..addressed.len() as u32 {
            compiler = compiler.with_addressed_buffer(Binding { set: ADDRESSED_SET, binding });
        }
        let side = |at: usize, purpose| {
            let checks = Checks { steps: 0, finds_races: purpose != Purpose::Disturbed, purpose };
            let sink = Arc::clone(&printed);
            let print = move |text: &[u8]| {
                sink.lock().unwrap_or_else(PoisonError::into_inner).push(text.to_vec())
            };
            let (compiler, printer) = (compiler.clone().with(checks), Some(Arc::new(print) as _));
            let runtime = Runtime::new(Options {
                compiler,
                printer,
                recompiles: false,
                ..Options::default()
            })?;
            let entry = namesake(modules[at], entry).expect("both have it");
            let kernel = Program::new(&runtime, Arc::clone(modules[at]))?
                .kernel_of(entry, Ports::Buffers)?;
            Ok(Compiled { kernel, slots: Vec::new(), probe: None })
        };
        let mut sides = [
            Ok(side(0, Purpose::Original)?),
            side(1, Purpose::Counterpart),
            side(0, Purpose::Disturbed),
        ];
        let (mut slots, mut dimensions) = (Vec::new(), 0);
        for compiled in sides.iter_mut().flatten() {
            let (module, entry) = compiled.kernel.source();
            let usage = ValueFlow::new(module, entry);
            dimensions = dimensions.max(usage.dimensions());
            compiled.slots = add_slots(&mut slots, &compiled.kernel, &usage, &addressed)?;
        }
        let first = sides[0].as_ref().map_err(Error::clone)?;
        for (index, (&slot, given)) in first.slots.iter().zip(&options.inputs).enumerate() {
            if let Some(given) = given {
                slots[slot].given = Some(Rc::new(padded(given, &first.kernel, index)));
            }
        }
        let rules = range_rules(&first.kernel, dimensions, options)?;

        let room = |slot: &Slot| {
            if slot.is_addressed() { MOST_ADDRESSED_BYTES.max(slot.bytes) } else { 0 }
        };
        let memories =
            slots.iter().map(|it| Ok((Memory::zeroed(room(it)).map_err(Error::system)?, None)));
        let memories = memories.collect::<Result<Vec<_>>>()?;
        let places = slots.iter().zip(&memories).filter(|it| it.0.is_addressed());
        let uses = |ops: &[Op]| modules.iter().any(|module| module.uses_any(ops));
        let supplies = Supplies {
            comparands: Comparands::new(modules.map(|it| &**it)),
            is_shader: first.kernel.is_shader(),
            has_extremes: !first.kernel.is_shader()
                || modules[0].has_capability(Capability::SignedZeroInfNanPreserve)
                || uses(&[Op::IsNan, Op::IsInf]),
            blends,
            has_implicit_levels: uses(&IMPLICIT_LEVELS),
            addresses: addressed
                .into_iter()
                .zip(places.map(|it| it.1.0.address().expose_provenance() as u64))
                .collect(),
            converts_integers: uses(&[Op::ConvertUToPtr]),
        };
        Ok(Self { slots, rules, supplies, lanes, sides, memories, printed })
    }

    pub fn side(&self, side: Side) -> Result<&Compiled> {
        self.sides[side as usize].as_ref().map_err(Error::clone)
    }

    /// The same, if it has run.
    pub fn probe(&self, side: Side) -> Option<&Probe> {
        self.sides[side as usize].as_ref().ok()?.probe.as_ref()
    }

    /// The fault or the race of a side's last run.
    pub fn explain(&self, side: Side, run: &Run) -> String {
        let error = self.probe(side).and_then(|probe| probe.explain(&run.ending));
        error.map_or_else(String::new, |it| it.problem().into())
    }

    /// Runs on a copy of the inputs.
    #[allow(unsafe_code)]
    pub fn run(&mut self, side: Side, case: &Case, order: Order, disturbance: u32) -> Result<Run> {
        for ((memory, held), input) in self.memories.iter_mut().zip(&case.inputs) {
            if memory.len() < input.bytes.len() {
                *memory = Memory::zeroed(input.bytes.len()).map_err(Error::system)?;
            }
            if !held.replace(Rc::clone(input)).is_some_and(|old| Rc::ptr_eq(&old, input)) {
                memory[..input.bytes.len()].copy_from_slice(&input.bytes);
            }
        }
        let Compiled { kernel, slots, probe } =
            self.sides[side as usize].as_mut().map_err(|it| it.clone())?;
        let argument = |(&slot, parameter): (&usize, _)| {
            case.inputs[slot].argument_at(parameter, self.memories[slot].0.address())
        };
        let arguments: Vec<_> = slots.iter().zip(kernel.parameters()).map(argument).collect();
        let probe = match probe {
            Some(probe) => probe,
            None => probe.insert(Probe::new(kernel.clone(), &arguments)?),
        };
        let steps = case.steps.div_ceil(case.range.items().max(1))
            * if side == Side::First { 1 } else { MORE_STEPS };
        let leftovers = if (side, order) == (Side::First, Order::Forwards) { 0 } else { LEFTOVERS };
        let conditions = Conditions {
            order,
            steps: steps.try_into().unwrap_or(u32::MAX),
            disturbance,
            leftovers,
        };
        // SAFETY: the memory is ours alone, and no case has other images or samplers than the first.
        let ending = unsafe { probe.run(case.range.grid(), &arguments, conditions)? };

        let after = |((memory, held), input): (&mut (Memory, Option<_>), &Rc<Input>)| {
            let bytes = &memory[..input.bytes.len()];
            (!matches!(input.kind, InputKind::Value) && *bytes != *input.bytes).then(|| {
                *held = None;
                bytes.to_vec()
            })
        };
        let memories = self.memories.iter_mut().zip(&case.inputs).map(after).collect();
        let printed =
            std::mem::take(&mut *self.printed.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(Run { ending, memories, printed })
    }
}

impl Slot {
    pub fn is_addressed(&self) -> bool {
        self.parameter.binding.is_some_and(|it| it.set == ADDRESSED_SET)
    }
}

/// Adds the parameters that have no slot yet, and gives the slot of each.
fn add_slots(
    slots: &mut Vec<Slot>,
    kernel: &Kernel,
    usage: &ValueFlow,
    addressed: &[TypeId],
) -> Result<Vec<usize>> {
    let (module, mut indices) = (kernel.program().module(), Vec::new());
    for (key, parameter) in ParameterKey::all_of(kernel).into_iter().zip(kernel.parameters()) {
        let known = slots.iter().position(|it| it.key == key);
        let contents = match parameter.binding {
            Some(Binding { set: ADDRESSED_SET, .. }) if known.is_some() => Contents::default(),
            Some(Binding { set: ADDRESSED_SET, binding })
                if let Some(&ty) = addressed.get(binding as usize) =>
            {
                let is_open = module
                    .members(ty)
                    .last()
                    .is_some_and(|&it| matches!(module.ty(it), Type::RuntimeArray { .. }));
                Contents::of_type(module, ty, !is_open)?
            }
            _ => Contents::new(module, usage, parameter)?,
        };
        let index = known.unwrap_or(slots.len());
        match slots.get_mut(index) {
            None => slots.push(Slot {
                key,
                parameter: parameter.clone(),
                contents,
                least_bytes: 0,
                bytes: 0,
                given: None,
            }),
            Some(slot) if slot.contents.is_raw() && !kernel.is_shader() => slot.contents = contents,
            Some(slot) => slot.contents.extend(contents),
        }
        let slot = &mut slots[index];
        slot.least_bytes = slot.least_bytes.max(parameter.bytes as usize);
        slot.bytes = first_bytes(slot.parameter.kind, &slot.contents, slot.least_bytes);
        if parameter.kind == ParameterKind::Buffer {
            Limits::check(
                "the size of a generated argument",
                slot.bytes as u64,
                MOST_BYTES as u64,
            )?;
        }
        indices.push(index);
    }
    Ok(indices)
}

/// The caller's input for a parameter, with the room that its records have here.
fn padded(given: &Input, kernel: &Kernel, index: usize) -> Input {
    let Some(own) = kernel.declared_input_bytes(index).filter(|&it| it > 0) else {
        return given.clone();
    };
    let room = kernel.parameters()[index].bytes as usize;
    let pad = |record: &[u8]| [record, &vec![0; room - record.len()]].concat();
    Input { bytes: given.bytes.chunks(own as usize).flat_map(pad).collect(), ..*given }
}

fn range_rules(kernel: &Kernel, dimensions: usize, options: &DiffOptions) -> Result<RangeRules> {
    let given = options.grid.map(|grid| kernel.range(grid)).transpose()?;
    Ok(RangeRules {
        model: kernel.source().1.model,
        dimensions,
        required: kernel.required_group_size(),
        is_ungrouped: kernel.signature().stage.as_ref().is_some_and(|it| !it.is_grouped),
        given: given.map(|(dimensions, [global, local, offset])| Range {
            dimensions,
            global,
            local,
            offset,
        }),
    })
}
