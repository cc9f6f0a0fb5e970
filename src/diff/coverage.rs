//! Which blocks of an entry point can run, and which have.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use spirv::{Decoration, Op};

use super::Evidence;
use crate::model::{Block, ConstantValue, EntryPoint, Id, Instruction, Operand};
use crate::{Error, Module};

/// Finding a place takes a walk over the module.
const MOST_LISTED: usize = 8;

pub(super) struct BlockState {
    label: Id,
    /// Its instructions, which is what running it costs.
    pub size: u64,
    /// Some compilation has not found it dead.
    is_live: bool,
    /// In a run that counts.
    pub has_run: bool,
    /// The other module has no block like it.
    pub is_changed: bool,
    fingerprint: u64,
}

/// The blocks of one module, by the offsets of their terminators.
pub(super) struct Coverage(BTreeMap<u32, BlockState>);

impl Coverage {
    /// If the constants are `varied`, what is dead for the values that are tried may be live for others.
    pub fn of_both(modules: [&Module; 2], entries: [&EntryPoint; 2], is_varied: bool) -> [Self; 2] {
        let mut both = [0, 1].map(|at| Self::new(modules[at], entries[at], is_varied));
        let mut surplus = FxHashMap::<u64, i64>::default();
        for (coverage, sign) in both.iter().zip([1, -1]) {
            coverage.0.values().for_each(|it| *surplus.entry(it.fingerprint).or_default() += sign);
        }
        for block in both.iter_mut().flat_map(|it| it.0.values_mut()) {
            block.is_changed = surplus[&block.fingerprint] != 0;
        }
        both
    }

    fn new(module: &Module, entry: &EntryPoint, is_live: bool) -> Self {
        let (mut blocks, mut seen) = (BTreeMap::new(), FxHashSet::default());
        let mut pending = vec![(module.function(entry.function), 0)];
        let mut pointed_at = module.constants.iter().filter_map(|it| match it.value {
            ConstantValue::FunctionPointer(id) => Some((module.function(id), 0)),
            _ => None,
        });
        while let Some((function, index)) = pending.pop() {
            let Some(block) = function.blocks.get(index).filter(|it| seen.insert(it.terminator))
            else {
                continue;
            };
            let instructions: Vec<_> =
                module.instructions(block).filter(|&it| !module.is_non_semantic(it)).collect();
            let calls = instructions.iter().filter(|it| it.op == Op::FunctionCall);
            pending.extend(calls.map(|call| (module.function(call.id(0)), 0)));
            if instructions.iter().any(|it| it.op == Op::FunctionPointerCallINTEL) {
                pending.extend(&mut pointed_at);
            }
            pending.extend(
                successors(module, block).into_iter().map(|it| (function, module.block_index(it))),
            );
            if module.instruction_at(block.terminator).op != Op::Unreachable {
                let fingerprint = instructions
                    .iter()
                    .fold(0, |all, &it| FxBuildHasher.hash_one((all, fingerprint(module, it))));
                let (label, size) = (block.label, instructions.len() as u64);
                blocks.insert(
                    block.terminator,
                    BlockState {
                        label,
                        size,
                        is_live,
                        has_run: false,
                        is_changed: false,
                        fingerprint,
                    },
                );
            }
        }
        Self(blocks)
    }

    pub fn block(&mut self, site: u32) -> Option<&mut BlockState> {
        self.0.get_mut(&site)
    }

    /// Notes the blocks that are left after compiling, or all if nothing was compiled.
    pub fn revive(&mut self, sites: Option<&[u32]>) {
        match sites {
            Some(sites) => sites
                .iter()
                .for_each(|&site| self.block(site).into_iter().for_each(|it| it.is_live = true)),
            None => self.0.values_mut().for_each(|it| it.is_live = true),
        }
    }

    pub fn has_changes(&self) -> bool {
        self.0.values().any(|it| it.is_live && it.is_changed)
    }

    pub fn missed(&self) -> impl Iterator<Item = (&u32, &BlockState)> {
        self.0.iter().filter(|(_, it)| it.is_live && !it.has_run)
    }

    /// `which` says whether this is the first module or the second.
    pub fn add_to(&self, evidence: &mut Evidence, module: &Module, which: &str) {
        let (live, missed) =
            (self.0.values().filter(|it| it.is_live).count(), self.missed().count());
        evidence.blocks += live as u32;
        evidence.covered += (live - missed) as u32;
        for (&site, block) in self.missed().take(MOST_LISTED / 2) {
            let error = module.blame(site, Error::usage(""));
            let words = match error.place() {
                Some(place) if let Some(at) = &place.source => format!("{}:{}", at.file, at.line),
                place => {
                    let function = place.and_then(|it| it.function.as_deref()).unwrap_or_default();
                    format!("{} in {function} of the {which} module", block.label)
                }
            };
            if !evidence.missed.contains(&words) {
                evidence.missed.push(words);
            }
        }
    }
}

/// Those that a constant condition does not rule out.
fn successors(module: &Module, block: &Block) -> Vec<Id> {
    let end = module.instruction_at(block.terminator);
    let condition = matches!(end.op, Op::BranchConditional | Op::Switch).then(|| end.id(0));
    match condition
        .and_then(|id| module.constant(id))
        .filter(|it| !it.specializable)
        .map(|it| &it.value)
    {
        Some(&ConstantValue::Bool(truth)) => vec![end.id(if truth { 1 } else { 2 })],
        Some(&ConstantValue::Int(bits)) => {
            vec![module.cases(end).find(|it| it.0 == bits).map_or(end.id(1), |it| it.1)]
        }
        _ => module.successors(block).collect(),
    }
}

/// A digest of an instruction that does not depend on how ids are numbered.
fn fingerprint(module: &Module, instruction: Instruction) -> u64 {
    let of_id = |id: Id| match module.constant(id) {
        Some(constant) if constant.value.is_plain() => FxBuildHasher
            .hash_one((&constant.value, module.decoration_value(id, Decoration::SpecId))),
        // How far back a value was made tells one operand from another.
        _ => module.defining(id).map_or(0, |it| {
            FxBuildHasher
                .hash_one((it.op, instruction.offset.checked_sub(it.offset).filter(|&it| it < 64)))
        }),
    };
    let operand = |operand| match operand {
        Operand::Id(id) | Operand::Scope(id) => of_id(id),
        Operand::Literal(word) | Operand::Enumerant(_, word) => word.into(),
        Operand::String(_) => 0,
    };
    module
        .operands(instruction)
        .fold(instruction.op as u64, |all, it| FxBuildHasher.hash_one((all, operand(it))))
}
