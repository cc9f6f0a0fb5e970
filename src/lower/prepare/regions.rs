//! Cuts a work-item's function at its barriers.
//!
//! A *region* is all that can be reached from the entry or from a barrier without passing another.
//! Each becomes a function of its own, so regions may share code and barriers in loops need no cases.
//! A value that outlives a barrier is computed again if that is cheap, and else *carried* in a slot.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::{Copier, recipe};
use super::private::Private;
use crate::llvm::{Block, Builder, Opcode, Type, Value};
use crate::lower::analysis::{Graph, live_values};
use crate::lower::job::may_point;
use crate::lower::primitive::{Input, Primitive};
use crate::lower::{Job, Scalar};
use crate::{Limits, Result};

/// The most instructions that computing a value again may take.
const LONGEST_RECIPE: usize = 12;

/// What a [`Primitive::Leave`] means.
pub(in crate::lower) struct Handover {
    /// The region that follows.
    pub region: usize,
    /// The slots that its operands go to. The others keep their values.
    pub slots: Vec<usize>,
}

pub(in crate::lower) struct Cut<'c> {
    /// The first starts the kernel.
    pub regions: Vec<Scalar<'c>>,
    pub handovers: Vec<Handover>,
    pub slots: Vec<Type<'c>>,
    pub privates: Vec<Private<'c>>,
    /// Work-items order their accesses by more than barriers, so LLVM must know nothing of aliases.
    pub synchronises: bool,
    /// A slot may hold a pointer, which is a second way to reach some object.
    pub carries_pointers: bool,
}

/// A value that outlives a barrier. Its uses read a cell, which each region fills in its own way.
struct Survivor<'c> {
    value: Value<'c>,
    cell: Value<'c>,
    origin: Origin<'c>,
}

enum Origin<'c> {
    Slot(usize),
    /// Instructions with the operands that they had before any use read a cell.
    Recipe(Vec<(Value<'c>, Vec<Value<'c>>)>),
}

/// Where a region starts, and the survivors that it needs.
struct Start<'c> {
    block: Block<'c>,
    survivors: Vec<usize>,
}

impl<'c> Cut<'c> {
    /// Erases the item's function.
    pub(super) fn new(
        job: &Job<'c, '_>,
        item: &Scalar<'c>,
        privates: Vec<Private<'c>>,
        synchronises: bool,
    ) -> Result<Self> {
        job.run_passes("function(adce)")?;
        let privates = privates.into_iter();
        let alive: FxHashSet<_> = item.function.instructions().collect();
        let privates = privates.filter(|private| alive.contains(&private.variable)).collect();
        let (regions, handovers, slots) = Default::default();
        let cut =
            Self { regions, handovers, slots, privates, synchronises, carries_pointers: false };
        let mut cutter = Cutter {
            job,
            item,
            cut,
            barriers: FxHashMap::default(),
            starts: Vec::new(),
            survivors: Vec::new(),
        };
        cutter.find_starts();
        let mut size = 0;
        for region in 0..cutter.starts.len() {
            let scalar = cutter.copy_region(region);
            size += scalar.function.instructions().count() as u64;
            let limit = job.limits.inlined_instructions;
            Limits::check("the number of instructions between all barriers", size, limit)?;
            if !synchronises {
                job.declare_distinct(&scalar);
            }
            cutter.cut.regions.push(scalar);
        }
        item.function.erase_function();
        Ok(cutter.cut)
    }
}

struct Cutter<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    item: &'a Scalar<'c>,
    cut: Cut<'c>,
    /// Each block that ends in a barrier, with the region that follows.
    barriers: FxHashMap<Block<'c>, usize>,
    starts: Vec<Start<'c>>,
    survivors: Vec<Survivor<'c>>,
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
        self.starts.push(Start { block: graph.nodes[0].block, survivors: Vec::new() });
        let live =
            live_values(&graph, |it| !barriers.is_empty() && it.opcode() != Some(Opcode::Alloca));
        let mut numbers = FxHashMap::default();
        for barrier in barriers {
            let id = graph.nodes[graph.id(barrier.block()).expect("it was reached")].successors[0];
            let number = |&value: &Value<'c>| {
                *numbers.entry(value).or_insert_with(|| self.survivor(&builder, value))
            };
            let survivors = live[id].iter().map(number).collect();
            self.barriers.insert(barrier.block(), self.starts.len());
            self.starts.push(Start { block: graph.nodes[id].block, survivors });
        }
        self.survivors.iter().for_each(|survivor| survivor.pass_through_cell(&builder));
    }

    fn survivor(&mut self, builder: &Builder<'c>, value: Value<'c>) -> usize {
        let origin = match recipe(value, LONGEST_RECIPE) {
            Some(steps) => {
                Origin::Recipe(steps.iter().map(|&it| (it, it.operands().collect())).collect())
            }
            None => {
                self.cut.slots.push(value.ty());
                self.cut.carries_pointers |= may_point(value.ty());
                Origin::Slot(self.cut.slots.len() - 1)
            }
        };
        builder.at_start(self.item.function);
        self.survivors.push(Survivor { value, cell: builder.alloca(value.ty()), origin });
        self.survivors.len() - 1
    }

    fn declare_region(&self, start: &Start<'c>) -> Scalar<'c> {
        let mut signature = self.item.signature();
        signature.extend(
            (0..self.cut.privates.len()).map(|it| (Input::Private(it), self.job.pointer())),
        );
        for &survivor in &start.survivors {
            if let Origin::Slot(slot) = self.survivors[survivor].origin {
                signature.push((Input::Carried(slot), self.cut.slots[slot]));
            }
        }
        self.job.declare(self.job.context.void(), &signature)
    }

    fn copy_region(&mut self, region: usize) -> Scalar<'c> {
        let start = &self.starts[region];
        let scalar = self.declare_region(start);
        let parameters: FxHashMap<_, _> = scalar.parameters().collect();
        let mut copier = Copier::new(self.job.builder(), scalar.function);
        copier.values.extend(self.item.function.parameters().zip(scalar.function.parameters()));
        for (index, private) in self.cut.privates.iter().enumerate() {
            copier.values.insert(private.variable, parameters[&Input::Private(index)]);
        }
        let blocks = start.block.reverse_post_order(|it| !self.barriers.contains_key(&it));
        let operands = blocks.iter().flat_map(|it| it.instructions()).flat_map(Value::operands);
        for cell in operands.chain(start.survivors.iter().map(|&it| self.survivors[it].cell)) {
            if cell.opcode() == Some(Opcode::Alloca) && !copier.values.contains_key(&cell) {
                copier.instruction(cell);
            }
        }
        for survivor in start.survivors.iter().map(|&it| &self.survivors[it]) {
            let value = match &survivor.origin {
                Origin::Slot(slot) => parameters[&Input::Carried(*slot)],
                Origin::Recipe(steps) => cook(&copier, steps),
            };
            copier.builder.store(value, copier.value(survivor.cell));
        }

        let within: FxHashSet<_> = blocks.iter().copied().collect();
        copier.blocks(&blocks, |copier, instruction| {
            if self.is_barrier(instruction) {
                self.leave(copier, self.barriers[&instruction.block()], &within);
            }
        });
        scalar
    }

    /// Hands on the survivors that this region can have changed.
    fn leave(&mut self, copier: &Copier<'c>, region: usize, within: &FxHashSet<Block<'c>>) {
        let survivors = self.starts[region].survivors.iter().map(|&it| &self.survivors[it]);
        let changed = survivors.filter(|it| within.contains(&it.value.block()));
        let carried = changed.filter_map(|it| match it.origin {
            Origin::Slot(slot) => {
                Some((slot, copier.builder.load(it.value.ty(), copier.value(it.cell))))
            }
            Origin::Recipe(_) => None,
        });
        let (slots, values): (Vec<_>, Vec<_>) = carried.unzip();
        let leave = Primitive::Leave(self.cut.handovers.len());
        self.job.primitives.call(&copier.builder, leave, self.job.context.void(), &values);
        copier.builder.ret(None);
        self.cut.handovers.push(Handover { region, slots });
    }
}

/// Follows a recipe, without letting its steps stand for the originals in the rest of the region.
fn cook<'c>(copier: &Copier<'c>, steps: &[(Value<'c>, Vec<Value<'c>>)]) -> Value<'c> {
    let mut cooked: Vec<(Value<'c>, Value<'c>)> = Vec::new();
    for (step, operands) in steps {
        let find = |&it: &Value<'c>| {
            cooked.iter().find(|done| done.0 == it).map_or(copier.value(it), |done| done.1)
        };
        let operands: Vec<_> = operands.iter().map(find).collect();
        cooked.push((*step, copier.builder.copy_instruction(*step, &operands)));
    }
    cooked[cooked.len() - 1].1
}

impl<'c> Survivor<'c> {
    fn pass_through_cell(&self, builder: &Builder<'c>) {
        let Self { value, cell, .. } = *self;
        let load_before = |instruction| {
            builder.before(instruction);
            builder.load(value.ty(), cell)
        };
        for user in value.users().collect::<Vec<_>>() {
            if !user.is_phi() {
                user.replace_operand(value, load_before(user));
                continue;
            }
            let mut loads = FxHashMap::default();
            for (index, (_, from)) in (0..).zip(user.incoming()).filter(|(_, edge)| edge.0 == value)
            {
                let end = from.terminator().expect("the function is complete");
                user.set_operand(index, *loads.entry(from).or_insert_with(|| load_before(end)));
            }
        }
        builder.after(value);
        builder.store(value, cell);
    }
}
