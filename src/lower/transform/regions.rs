//! Cuts a work-item's function at its barriers.
//!
//! A value that is live across a barrier is rematerialised if that is cheap, and else *carried* in a slot.

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::demote_to_memory;
use super::copy::Copier;
use super::pointer_arguments::split_pointer_arguments;
use super::{SIMPLIFY, callee, normalize, private};
use crate::llvm::{Block, Builder, Opcode, Value};
use crate::lower::Job;
use crate::lower::analysis::{Graph, callers_first, live_values, rematerialization, synchronizes};
use crate::lower::job::may_point;
use crate::lower::regions::{BarrierExit, RegionId, Regions};
use crate::primitive::{Input, Item, Primitive, PrivateId, SlotId};
use crate::{Limits, Result};

/// The most instructions that computing a value again may take.
const LONGEST_REMATERIALIZATION: usize = 12;

/// A value that is live across a barrier. Its uses read a cell, which each region fills in its own way.
struct LiveValue<'c> {
    value: Value<'c>,
    cell: Value<'c>,
    source: Restoration<'c>,
}

enum Restoration<'c> {
    Slot(SlotId),
    /// Instructions with the operands that they had before any use read a cell.
    Rematerialized(Vec<(Value<'c>, Vec<Value<'c>>)>),
}

/// Where a region starts, and the indices of the values that are live there.
struct Start<'c> {
    block: Block<'c>,
    live: Vec<usize>,
}

/// Also lays out the private memory. Erases the item's function.
pub fn cut_regions<'c>(job: &Job<'c, '_>, item: &Item<'c>) -> Result<Regions<'c>> {
    let code = || job.live_functions().flat_map(Value::instructions);
    let callees = finalize_callees(job, item);
    let synchronizes = code().any(|it| synchronizes(job, it));
    let can_fail = code().any(|it| matches!(job.primitives.of(it), Some(Primitive::Require(_))));
    let mut privates = private::lay_out(job, item, &callees)?;
    job.run_passes("function(adce)")?;
    let remaining: FxHashSet<_> = item.function.instructions().collect();
    privates.retain(|(variable, _)| remaining.contains(variable));

    let (variables, privates) =
        (privates.iter().map(|it| it.0).collect(), privates.iter().map(|it| it.1).collect());
    let regions = Regions { callees, privates, synchronizes, can_fail, ..Regions::default() };
    let (barriers, starts, live) = Default::default();
    let mut cutter = Cutter { job, item, regions, variables, barriers, starts, live };
    cutter.find_starts();
    let mut size = 0;
    for id in cutter.starts.keys() {
        let region = cutter.copy_region(id);
        size += region.function.instructions().count() as u64;
        Limits::check(
            "the number of instructions between all barriers",
            size,
            job.limits.inlined_instructions,
        )?;
        if !synchronizes {
            job.declare_distinct(&region);
        }
        cutter.regions.items.push(region);
    }
    item.function.erase_function();
    normalize(job, &format!("sroa,{SIMPLIFY},loop-mssa(licm),gvn<no-pre>,adce"))?;
    Ok(cutter.regions)
}

/// Gives the functions that are still called their final parameters, and erases the others.
fn finalize_callees<'c>(job: &Job<'c, '_>, item: &Item<'c>) -> Vec<Item<'c>> {
    let mut reached = callers_first(item.function);
    let is_reached: FxHashSet<_> = reached.iter().copied().collect();
    job.module.erase_functions(job.live_functions().filter(|it| !is_reached.contains(it)));
    callee::hoist_variables(job, &mut reached[1..]);
    let callees = split_pointer_arguments(job, item, &reached[1..]);
    callees.iter().rev().for_each(|it| callee::infer_attributes(job, it.function));
    callees
}

struct Cutter<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    item: &'a Item<'c>,
    regions: Regions<'c>,
    /// The private variables in the item's function.
    variables: PrimaryMap<PrivateId, Value<'c>>,
    /// Each block that ends in a barrier, with the region that follows.
    barriers: FxHashMap<Block<'c>, RegionId>,
    starts: PrimaryMap<RegionId, Start<'c>>,
    live: Vec<LiveValue<'c>>,
}

impl<'c> Cutter<'_, 'c, '_> {
    fn is_barrier(&self, instruction: Value<'c>) -> bool {
        self.job.primitives.of(instruction) == Some(Primitive::Barrier)
    }

    fn find_starts(&mut self) {
        let (builder, function) = (self.job.builder(), self.item.function);
        let barriers = Graph::new(function)
            .instructions()
            .map(|(_, it)| it)
            .filter(|&it| self.is_barrier(it))
            .collect::<Vec<_>>();
        for &barrier in &barriers {
            let rest = barrier.block();
            builder.split_before(barrier.next().expect("a block ends in a terminator"));
            builder.jump(rest);
        }

        let graph = Graph::new(function);
        self.starts.push(Start { block: function.entry_block(), live: Vec::new() });
        let live_at =
            live_values(&graph, |it| !barriers.is_empty() && it.opcode() != Some(Opcode::Alloca));
        let mut indices = FxHashMap::default();
        for barrier in barriers {
            let after = graph[graph.id(barrier.block()).expect("it was reached")].successors[0];
            let index = |&value: &Value<'c>| {
                *indices.entry(value).or_insert_with(|| self.add_live(&builder, value))
            };
            let live = live_at[after].iter().map(index).collect();
            self.barriers.insert(
                barrier.block(),
                self.starts.push(Start { block: graph[after].block, live }),
            );
        }
        self.live.iter().for_each(|live| demote_to_memory(&builder, live.value, live.cell));
    }

    fn add_live(&mut self, builder: &Builder<'c>, value: Value<'c>) -> usize {
        let source = match rematerialization(value, LONGEST_REMATERIALIZATION) {
            Some(steps) => Restoration::Rematerialized(
                steps.iter().map(|&it| (it, it.operands().collect())).collect(),
            ),
            None => {
                self.regions.carries_pointers |= may_point(value.ty());
                Restoration::Slot(self.regions.slots.push(value.ty()))
            }
        };
        builder.at_start(self.item.function);
        self.live.push(LiveValue { value, cell: builder.alloca(value.ty()), source });
        self.live.len() - 1
    }

    fn live_at(&self, region: RegionId) -> impl Iterator<Item = &LiveValue<'c>> {
        self.starts[region].live.iter().map(|&index| &self.live[index])
    }

    fn declare_region(&self, id: RegionId) -> Item<'c> {
        let mut signature = self.item.signature();
        signature.extend(self.variables.keys().map(|it| (Input::Private(it), self.job.pointer())));
        for live in self.live_at(id) {
            if let Restoration::Slot(slot) = live.source {
                signature.push((Input::Carried(slot), live.value.ty()));
            }
        }
        self.job.declare(&format!("spirl.region.{id}"), self.job.context.void(), &signature)
    }

    fn copy_region(&mut self, id: RegionId) -> Item<'c> {
        let region = self.declare_region(id);
        let parameters: FxHashMap<_, _> = region.parameters().collect();
        let mut copier = Copier::new(self.job.builder(), region.function);
        copier.values.extend(self.item.function.parameters().zip(region.function.parameters()));
        for (private, &variable) in &self.variables {
            copier.values.insert(variable, parameters[&Input::Private(private)]);
        }
        let blocks =
            self.starts[id].block.reverse_post_order(|it| !self.barriers.contains_key(&it));
        let operands = blocks.iter().flat_map(|it| it.instructions()).flat_map(Value::operands);
        for cell in operands.chain(self.live_at(id).map(|live| live.cell)) {
            if cell.opcode() == Some(Opcode::Alloca) && !copier.values.contains_key(&cell) {
                copier.instruction(cell);
            }
        }
        for live in self.live_at(id) {
            let value = match &live.source {
                Restoration::Slot(slot) => parameters[&Input::Carried(*slot)],
                Restoration::Rematerialized(steps) => rematerialize(&copier, steps),
            };
            copier.builder.store(value, copier.value(live.cell));
        }
        let within: FxHashSet<_> = blocks.iter().copied().collect();
        copier.blocks(&blocks, |copier, instruction| {
            if self.is_barrier(instruction) {
                self.leave(copier, self.barriers[&instruction.block()], &within);
            }
        });
        region
    }

    /// Hands on to the next region the carried values that are defined in these blocks.
    fn leave(&mut self, copier: &Copier<'c>, next: RegionId, within: &FxHashSet<Block<'c>>) {
        let (mut slots, mut values) = (Vec::new(), Vec::new());
        for live in self.live_at(next).filter(|it| within.contains(&it.value.block())) {
            if let Restoration::Slot(slot) = live.source {
                slots.push(slot);
                values.push(copier.builder.load(live.value.ty(), copier.value(live.cell)));
            }
        }
        let exit = self.regions.exits.push(BarrierExit { region: next, slots });
        self.job.primitives.call(
            &copier.builder,
            Primitive::Leave(exit),
            self.job.context.void(),
            &values,
        );
        copier.builder.ret(None);
    }
}

/// Copies the steps, without letting the copies stand for the originals in the rest of the region.
fn rematerialize<'c>(copier: &Copier<'c>, steps: &[(Value<'c>, Vec<Value<'c>>)]) -> Value<'c> {
    let mut copies = FxHashMap::default();
    for (step, operands) in steps {
        let copy_of = |it: &Value<'c>| copies.get(it).copied().unwrap_or_else(|| copier.value(*it));
        let operands: Vec<_> = operands.iter().map(copy_of).collect();
        copies.insert(*step, copier.builder.copy_instruction(*step, &operands));
    }
    copies[&steps[steps.len() - 1].0]
}
