//! Runs the regions of one group, each as work-item loops whose step is a gang.

use rustc_hash::FxHashMap;

use super::{Emitter, OutputFunction, PerPart};
use crate::llvm::{IntPredicate, Type, Value};
use crate::lower::analysis::BlockId;
use crate::lower::choices::Gang;
use crate::lower::plan::{Region, Version};
use crate::lower::record::Storage;
use crate::lower::regions::RegionId;
use crate::primitive::{Axis, Input, SlotId};

/// The number of the next region, once the kernel has ended.
pub(super) const FINISHED: i32 = -1;

/// The places in a [`Counters`].
const LANES: usize = 0;
const ROWS: usize = 1;
const PLANES: usize = 2;

/// What is the same for a whole group.
pub(super) struct Group<'c> {
    pub inputs: FxHashMap<Input, Value<'c>>,
    /// By axis: the global id of the first work-item, and the length of the loop.
    pub origin: [Value<'c>; 3],
    pub extent: [Value<'c>; 3],
}

/// The counters of the work-item loops, from the innermost out.
type Counters<'c> = [Value<'c>; 3];

struct ItemLoops<'a, 'c, 'm> {
    out: &'a OutputFunction<'a, 'c, 'm>,
    group: &'a Group<'c>,
    id: RegionId,
    region: &'a Region<'c>,
    /// Where each loop ends.
    extent: Counters<'c>,
    /// The carried values that the group shares, read before any gang changes them.
    shared: FxHashMap<SlotId, Value<'c>>,
}

impl<'a, 'c, 'm> OutputFunction<'a, 'c, 'm> {
    pub(super) fn run_group(&'a self, group: &'a Group<'c>) {
        let (builder, regions) = (&self.builder, &self.plan.regions);
        let starts: FxHashMap<_, _> =
            regions.keys().map(|id| (id, builder.new_block(&format!("region{id}")))).collect();
        let done = builder.new_block("done");
        builder.jump(starts[&RegionId::FIRST]);
        for (id, region) in regions {
            builder.at_end(starts[&id]);
            let next = if self.plan.outlines_regions {
                self.outlined_item_loops(group, id)
            } else {
                self.item_loops(group, id)
            };
            self.check_barrier(group.extent);
            let cases: Vec<_> =
                region.successors.iter().map(|to| (self.region_number(*to), starts[to])).collect();
            let (default, cases) = match cases.split_last() {
                Some((&(_, last), others)) if !region.can_finish => (last, others),
                _ => (done, &cases[..]),
            };
            builder.switch(next, default, cases);
        }
        builder.at_end(done);
    }

    pub(super) fn region_number(&self, id: RegionId) -> Value<'c> {
        self.job.context.i32(id.as_u32() as i32)
    }

    /// Runs one region for a whole group, and yields the number of the next.
    pub(super) fn item_loops(&'a self, group: &'a Group<'c>, id: RegionId) -> Value<'c> {
        let finished = self.job.context.i32(FINISHED);
        self.builder.store(finished, self.next_region);
        ItemLoops::new(self, group, id).run();
        self.builder.load(finished.ty(), self.next_region)
    }
}

impl<'a, 'c, 'm> ItemLoops<'a, 'c, 'm> {
    fn new(out: &'a OutputFunction<'a, 'c, 'm>, group: &'a Group<'c>, id: RegionId) -> Self {
        let (plan, mut shared) = (out.plan, FxHashMap::default());
        for &input in &plan.scalar.items[id].inputs {
            if let Input::Carried(slot) = input
                && let Storage::Shared = plan.record.slots[slot]
            {
                shared.insert(
                    slot,
                    out.builder.load(plan.scalar.slots[slot], out.shared_field(slot)),
                );
            }
        }
        let extent = plan.axes.in_order().map(|axis| group.extent[axis]);
        Self { out, group, id, region: &plan.regions[id], extent, shared }
    }

    fn int(&self, value: u32) -> Value<'c> {
        self.out.job.context.i32(value as i32)
    }

    /// The work-items of a gang along each loop.
    fn tile(&self) -> [u32; 3] {
        [self.out.job.lanes * self.region.gang().columns, self.region.gang().rows, 1]
    }

    fn run(&self) {
        let builder = &self.out.builder;
        self.each_tile(PLANES, |z| {
            let (mut inner, mut before) = (None, builder.block());
            let outer = self.each_tile(ROWS, |y| {
                before = builder.block().function().last_block();
                inner = self.each_tile(LANES, |x| self.gang([x, y, z]));
            });
            self.out.describe_loops(self.region, before, [inner, outer]);
        });
    }

    /// One of the three loops. Gives its latch, unless it has a single round.
    fn each_tile(&self, place: usize, mut body: impl FnMut(Value<'c>)) -> Option<Value<'c>> {
        let (end, step) = (self.extent[place], self.int(self.tile()[place]));
        self.out
            .builder
            .counted_loop(self.int(0), end, step, |count| body(self.out.in_order(count, end, step)))
    }

    fn gang(&self, start: Counters<'c>) {
        let builder = &self.out.builder;
        let Some(full) = &self.region.full else { return self.masked_parts(start) };
        let run_full = || self.run_version(full, start, self.all_lanes());
        if self.region.masked.is_none() {
            return run_full();
        }
        let fits = builder.and(self.fits(start, LANES), self.fits(start, ROWS));
        let no = self.out.job.context.bool(false);
        let is_full = builder.either(fits, || vec![self.may_run_full(start)], || vec![no]);
        builder.choose(is_full[0], run_full, || self.masked_parts(start));
    }

    fn all_lanes(&self) -> PerPart<'c> {
        vec![self.out.full_mask(); self.region.gang().parts()]
    }

    /// Whether a gang ends within the group, along one loop.
    fn fits(&self, start: Counters<'c>, place: usize) -> Value<'c> {
        let (job, builder, size) = (self.out.job, &self.out.builder, self.tile()[place]);
        if job.geometry.is_multiple(self.out.plan.axes.in_order()[place], size) {
            return job.context.bool(true);
        }
        builder.icmp(
            IntPredicate::ULE,
            builder.add(start[place], self.int(size)),
            self.extent[place],
        )
    }

    /// Whether no work-item of a gang has returned, and all are in the interior.
    fn may_run_full(&self, start: Counters<'c>) -> Value<'c> {
        let records = self.records(self.region.gang(), start);
        let all_alive =
            self.out.all(&records.iter().map(|&record| self.alive(record)).collect::<Vec<_>>());
        let Some((test, _)) = &self.region.test else { return all_alive };
        self.out
            .builder
            .and(all_alive, self.emitter(test, start, self.all_lanes(), &records).test())
    }

    /// Runs the parts of a gang one by one, each with the lanes that exist.
    fn masked_parts(&self, start: Counters<'c>) {
        let Some(masked) = &self.region.masked else { return };
        self.each_part(start, ROWS, 1, |y| {
            self.each_part(start, LANES, self.out.job.lanes, |x| {
                self.masked_part(masked, [x, y, start[PLANES]])
            });
        });
    }

    /// Steps through a gang along one loop, up to the end of the group.
    fn each_part(
        &self,
        start: Counters<'c>,
        place: usize,
        step: u32,
        body: impl FnOnce(Value<'c>),
    ) {
        let (builder, size) = (&self.out.builder, self.tile()[place]);
        if size == step {
            return body(start[place]);
        }
        let end = builder
            .apply("llvm.umin", &[builder.add(start[place], self.int(size)), self.extent[place]]);
        builder.repeat(start[place], end, self.int(step), body);
    }

    fn masked_part(&self, version: &Version<'c>, position: Counters<'c>) {
        let (out, builder) = (self.out, &self.out.builder);
        let mut mask = self.alive(self.records(Gang::SINGLE, position)[0]);
        if !out.job.geometry.is_multiple(out.plan.axes.lanes, out.job.lanes) {
            let left = out.broadcast(builder.sub(self.extent[LANES], position[LANES]));
            let exists = builder.icmp(IntPredicate::SLT, out.ramp(left.ty().scalar(), 0, 1), left);
            mask = out.restrict(mask, exists);
        }
        let has_any = if out.plan.record.alive.is_some() {
            out.any(&[mask])
        } else {
            out.job.context.bool(true)
        };
        builder.when(has_any, || self.run_version(version, position, vec![mask]));
    }

    /// The lanes of a part that have not returned.
    fn alive(&self, record: Value<'c>) -> Value<'c> {
        let (out, full) = (self.out, self.out.full_mask());
        match out.plan.record.alive {
            Some(offset) if self.id != RegionId::FIRST => out.builder.bitcast(
                out.read_field(record, offset, out.job.context.int(out.job.lanes)),
                full.ty(),
            ),
            _ => full,
        }
    }

    /// The record of each part of a gang.
    fn records(&self, gang: Gang, [x, y, z]: Counters<'c>) -> PerPart<'c> {
        let (out, builder, lanes) = (self.out, &self.out.builder, self.out.job.lanes);
        let all = self.group.inputs[&Input::PrivateStart];
        if !out.plan.has_barriers() {
            // No record outlives its gang, so every gang uses the first ones.
            return (0..gang.parts())
                .map(|part| out.skip_records(all, self.int(part as u32)))
                .collect();
        }
        let per_row =
            builder.udiv(builder.add(self.extent[LANES], self.int(lanes - 1)), self.int(lanes));
        let index = |row, column| builder.add(builder.mul(row, per_row), column);
        let row = builder.add(builder.mul(z, self.extent[ROWS]), y);
        let first = out.skip_records(all, index(row, builder.udiv(x, self.int(lanes))));
        let places = (0..gang.parts()).map(|part| gang.place(part).map(|it| self.int(it)));
        places.map(|[column, row]| out.skip_records(first, index(row, column))).collect()
    }

    fn run_version(&self, version: &Version<'c>, start: Counters<'c>, mask: PerPart<'c>) {
        let (out, records) = (self.out, self.records(version.gang, start));
        if let Some(offset) = out.plan.record.alive {
            // Marks all lanes as returned. Those that reach a barrier set their bits again, in `leave`.
            let nobody = out.job.context.int(out.job.lanes).zero();
            records.iter().for_each(|&record| out.write_field(record, offset, nobody));
        }
        self.emitter(version, start, mask, &records).region();
    }

    fn emitter<'e>(
        &'e self,
        version: &'e Version<'c>,
        start: Counters<'c>,
        mask: PerPart<'c>,
        records: &'e [Value<'c>],
    ) -> Emitter<'e, 'c, 'm> {
        let used = version.item.used_parameters();
        let values =
            used.map(|(input, it)| (it, self.input(input, it.ty(), start, records))).collect();
        let out = self.out;
        Emitter { out, job: out.job, builder: &out.builder, version, values, mask, records }
    }

    fn input(
        &self,
        input: Input,
        ty: Type<'c>,
        start: Counters<'c>,
        records: &[Value<'c>],
    ) -> PerPart<'c> {
        let (out, builder, plan) = (self.out, &self.out.builder, self.out.plan);
        let along = |axis| start[plan.axes.position(axis)];
        let fields =
            |offset, ty| records.iter().map(|&record| out.read_field(record, offset, ty)).collect();
        match input {
            Input::Lane => vec![ty.zero()],
            Input::LocalIndex => vec![along(Axis::X)],
            Input::LocalId(axis) => vec![along(axis)],
            Input::GlobalId(axis) => {
                let id =
                    builder.add(self.group.origin[axis], builder.resize(along(axis), ty, false));
                id.set_no_wrap(ty.bits() == Some(32), true);
                vec![id]
            }
            Input::Private(id) => {
                records.iter().map(|&it| out.field(it, plan.record.privates[id])).collect()
            }
            Input::Carried(slot) => match plan.record.slots[slot] {
                Storage::Shared => vec![self.shared[&slot]],
                Storage::Affine { offset, .. } => fields(offset, ty),
                Storage::Varying { offset } => fields(offset, out.job.widen(ty)),
            },
            _ if ty.is_int() => vec![builder.resize(self.group.inputs[&input], ty, false)],
            _ => vec![self.group.inputs[&input]],
        }
    }
}

impl<'c> Emitter<'_, 'c, '_> {
    /// Evaluates a function of one block that returns a condition.
    fn test(mut self) -> Value<'c> {
        let mut instructions: Vec<_> =
            self.version.graph[BlockId::ENTRY].block.instructions().collect();
        let result = instructions.pop().expect("a block ends in a terminator").operand(0);
        instructions.into_iter().for_each(|instruction| self.instruction(instruction));
        self.scalar(result, 0)
    }
}
