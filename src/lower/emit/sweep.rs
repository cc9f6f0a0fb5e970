//! Runs the regions of one group, each as loops over its gangs, and moves values through the records.

use rustc_hash::FxHashMap;

use super::{Emitter, Parts, Site};
use crate::llvm::{IntPredicate, Type, Value};
use crate::lower::plan::{Gang, Region, Slot, Version};
use crate::lower::primitive::Input;

/// The number of the next region, once the kernel has ended.
pub(super) const FINISHED: i32 = -1;

/// What is the same for a whole group.
pub(super) struct Group<'c> {
    pub inputs: FxHashMap<Input, Value<'c>>,
    /// By axis: the global id of the first work-item, and the length of the loop.
    pub origin: [Value<'c>; 3],
    pub extent: [Value<'c>; 3],
}

/// A work-item's place along the lanes, the rows and the last axis.
type Position<'c> = [Value<'c>; 3];

struct Sweep<'a, 'c, 'm> {
    site: &'a Site<'a, 'c, 'm>,
    group: &'a Group<'c>,
    region: &'a Region<'c>,
    is_first: bool,
    /// The group's extents in the order of a position.
    extent: Position<'c>,
    /// The carried values that the group shares, read before any gang changes them.
    shared: FxHashMap<usize, Value<'c>>,
}

impl<'a, 'c, 'm> Site<'a, 'c, 'm> {
    pub(super) fn run_group(&'a self, group: &'a Group<'c>) {
        let (builder, context, regions) = (&self.builder, self.job.context, &self.plan.regions);
        let starts: Vec<_> =
            (0..regions.len()).map(|at| builder.new_block(&format!("region{at}"))).collect();
        let done = builder.new_block("done");
        builder.jump(starts[0]);
        for (index, region) in regions.iter().enumerate() {
            builder.at_end(starts[index]);
            let next = match self.keeps_regions_apart() {
                true => self.sweep_apart(group, index),
                false => self.sweep(group, index),
            };
            self.check_barrier(group.extent);
            let cases: Vec<_> =
                region.successors.iter().map(|&it| (context.i32(it as i32), starts[it])).collect();
            let (default, cases) = match cases.split_last() {
                Some((last, others)) if !region.finishes => (last.1, others),
                _ => (done, &cases[..]),
            };
            builder.switch(next, default, cases);
        }
        builder.at_end(done);
    }

    /// Runs one region for a whole group, and yields the number of the next.
    pub(super) fn sweep(&'a self, group: &'a Group<'c>, index: usize) -> Value<'c> {
        let finished = self.job.context.i32(FINISHED);
        self.builder.store(finished, self.next_region);
        Sweep::new(self, group, index).run();
        self.builder.load(finished.ty(), self.next_region)
    }

    fn field(&self, record: Value<'c>, offset: u64) -> Value<'c> {
        self.builder.offset(record, self.job.context.i64(offset as i64))
    }

    /// A field is aligned to its size, up to a cache line.
    fn field_alignment(&self, ty: Type<'c>) -> u32 {
        self.job.module.layout().size(ty).next_power_of_two().min(64) as u32
    }

    fn read_field(&self, record: Value<'c>, offset: u64, ty: Type<'c>) -> Value<'c> {
        self.builder.load_aligned(ty, self.field(record, offset), self.field_alignment(ty))
    }

    fn write_field(&self, record: Value<'c>, offset: u64, value: Value<'c>) {
        self.builder.store_aligned(
            value,
            self.field(record, offset),
            self.field_alignment(value.ty()),
        );
    }
}

impl<'a, 'c, 'm> Sweep<'a, 'c, 'm> {
    fn new(site: &'a Site<'a, 'c, 'm>, group: &'a Group<'c>, index: usize) -> Self {
        let plan = site.plan;
        let read = |&input: &Input| match input {
            Input::Carried(slot) if matches!(plan.record.slots[slot], Slot::Shared) => {
                Some((slot, site.builder.load(plan.cut.slots[slot], site.shared_field(slot))))
            }
            _ => None,
        };
        let shared = plan.cut.regions[index].inputs.iter().filter_map(read).collect();
        let extent = plan.axes.map(|axis| group.extent[axis]);
        Self { site, group, region: &plan.regions[index], is_first: index == 0, extent, shared }
    }

    fn int(&self, value: u32) -> Value<'c> {
        self.site.job.context.i32(value as i32)
    }

    /// The work-items of a gang along the lanes and the rows.
    fn tile(&self) -> [u32; 2] {
        [self.site.job.lanes * self.region.gang().columns, self.region.gang().rows]
    }

    fn run(&self) {
        let (builder, [columns, rows]) = (&self.site.builder, self.tile());
        let count = |at: usize, step, body: &mut dyn FnMut(Value<'c>)| {
            let (end, step) = (self.extent[at], self.int(step));
            builder
                .counted_loop(self.int(0), end, step, |it| body(self.site.in_order(it, end, step)))
        };
        count(2, 1, &mut |z| {
            let (mut inner, mut before) = (None, builder.block());
            let outer = count(1, rows, &mut |y| {
                before = builder.block().function().last_block();
                inner = count(0, columns, &mut |x| self.gang([x, y, z]));
            });
            self.site.describe_loops(self.region, before, [inner, outer]);
        });
    }

    fn gang(&self, start: Position<'c>) {
        let (site, builder) = (self.site, &self.site.builder);
        let Some(whole) = &self.region.whole else { return self.edges(start) };
        let full = vec![site.full_mask(); whole.gang.parts()];
        let run_whole = || self.run_version(whole, start, full.clone());
        if self.region.edge.is_none() {
            return run_whole();
        }
        let fits = |at: usize| {
            let end = builder.add(start[at], self.int(self.tile()[at]));
            let always = site.job.geometry.is_multiple(site.plan.axes[at], self.tile()[at]);
            if always {
                site.job.context.bool(true)
            } else {
                builder.icmp(IntPredicate::ULE, end, self.extent[at])
            }
        };
        let is_inside = || {
            let records = self.records(whole.gang, start);
            let all_alive =
                site.all(&records.iter().map(|&record| self.alive(record)).collect::<Vec<_>>());
            let test =
                |(test, _): &(_, _)| self.emitter(test, start, full.clone(), &records).test();
            vec![self.region.test.iter().map(test).fold(all_alive, |all, it| builder.and(all, it))]
        };
        let is_whole = builder.either(builder.and(fits(0), fits(1)), is_inside, || {
            vec![site.job.context.bool(false)]
        });
        builder.choose(is_whole[0], run_whole, || self.edges(start));
    }

    /// Runs the parts of a gang one by one, each with the lanes that exist.
    fn edges(&self, start: Position<'c>) {
        let (site, builder, lanes) = (self.site, &self.site.builder, self.site.job.lanes);
        let Some(edge) = &self.region.edge else { return };
        let count = |at: usize, step: u32, body: &dyn Fn(Value<'c>)| {
            if self.tile()[at] == step {
                return body(start[at]);
            }
            let end = builder.apply(
                "llvm.umin",
                &[builder.add(start[at], self.int(self.tile()[at])), self.extent[at]],
            );
            builder.repeat(start[at], end, self.int(step), body);
        };
        let part = |position: Position<'c>| {
            let mut mask = self.alive(self.records(Gang::SINGLE, position)[0]);
            if !site.job.geometry.is_multiple(site.plan.axes[0], lanes) {
                let left = site.broadcast(builder.sub(self.extent[0], position[0]));
                mask = site.restrict(
                    mask,
                    builder.icmp(IntPredicate::SLT, site.ramp(left.ty().scalar(), 0, 1), left),
                );
            }
            let is_live = if site.plan.record.alive.is_some() {
                site.any(&[mask])
            } else {
                site.job.context.bool(true)
            };
            builder.when(is_live, || self.run_version(edge, position, vec![mask]));
        };
        count(1, 1, &|y| count(0, lanes, &|x| part([x, y, start[2]])));
    }

    /// The lanes that have not returned.
    fn alive(&self, record: Value<'c>) -> Value<'c> {
        let (site, full) = (self.site, self.site.full_mask());
        let read = |offset| site.read_field(record, offset, site.job.context.int(site.job.lanes));
        site.plan
            .record
            .alive
            .filter(|_| !self.is_first)
            .map_or(full, |it| site.builder.bitcast(read(it), full.ty()))
    }

    /// Without barriers no record outlives its gang, so every gang uses the first ones.
    fn records(&self, gang: Gang, [x, y, z]: Position<'c>) -> Parts<'c> {
        let (site, builder, lanes) = (self.site, &self.site.builder, self.site.job.lanes);
        let per_row =
            builder.udiv(builder.add(self.extent[0], self.int(lanes - 1)), self.int(lanes));
        let row = builder.add(builder.mul(z, self.extent[1]), y);
        let first = builder.add(builder.mul(row, per_row), builder.udiv(x, self.int(lanes)));
        let record = |index| {
            let index = builder.resize(index, site.job.context.int(64), false);
            builder.mul(index, index.ty().const_int(site.plan.record.bytes))
        };
        let all = self.group.inputs[&Input::PrivateStart];
        let start = if site.plan.has_barriers() { builder.offset(all, record(first)) } else { all };
        let of_part = |part: usize| {
            let [column, row] = gang.place(part).map(|it| self.int(it));
            let index = if site.plan.has_barriers() {
                builder.add(builder.mul(row, per_row), column)
            } else {
                self.int(part as u32)
            };
            builder.offset(start, record(index))
        };
        (0..gang.parts()).map(of_part).collect()
    }

    fn run_version(&self, version: &Version<'c>, start: Position<'c>, mask: Parts<'c>) {
        let (site, records) = (self.site, self.records(version.gang, start));
        if let Some(offset) = site.plan.record.alive {
            let nobody = site.job.context.int(site.job.lanes).zero();
            records.iter().for_each(|&record| site.write_field(record, offset, nobody));
        }
        self.emitter(version, start, mask, &records).region();
    }

    fn emitter<'e>(
        &'e self,
        version: &'e Version<'c>,
        start: Position<'c>,
        mask: Parts<'c>,
        records: &'e [Value<'c>],
    ) -> Emitter<'e, 'c, 'm> {
        let used = version.scalar.parameters().filter(|(_, it)| it.users().next().is_some());
        let values =
            used.map(|(input, it)| (it, self.input(input, it.ty(), start, records))).collect();
        let site = self.site;
        Emitter { site, job: site.job, builder: &site.builder, version, values, mask, records }
    }

    fn input(
        &self,
        input: Input,
        ty: Type<'c>,
        start: Position<'c>,
        records: &[Value<'c>],
    ) -> Parts<'c> {
        let (site, builder, plan) = (self.site, &self.site.builder, self.site.plan);
        let along = |axis| start[plan.axes.iter().position(|&it| it == axis).unwrap_or(0)];
        let fields = |offset, ty| {
            records.iter().map(|&record| site.read_field(record, offset, ty)).collect()
        };
        match input {
            Input::Lane => vec![ty.zero()],
            Input::LocalIndex => vec![along(0)],
            Input::LocalId(axis) => vec![along(axis)],
            Input::GlobalId(axis) => {
                let id =
                    builder.add(self.group.origin[axis], builder.resize(along(axis), ty, false));
                id.set_no_wrap(ty.bits() == Some(32), true);
                vec![id]
            }
            Input::Private(index) => {
                records.iter().map(|&it| site.field(it, plan.record.privates[index])).collect()
            }
            Input::Carried(slot) => match plan.record.slots[slot] {
                Slot::Shared => vec![self.shared[&slot]],
                Slot::Affine { offset, .. } => fields(offset, ty),
                Slot::Varying { offset, .. } => fields(offset, site.job.widen(ty)),
            },
            _ if ty.is_int() => vec![builder.resize(self.group.inputs[&input], ty, false)],
            _ => vec![self.group.inputs[&input]],
        }
    }
}

impl<'c> Emitter<'_, 'c, '_> {
    /// Evaluates a function of one block that returns a condition.
    fn test(mut self) -> Value<'c> {
        let mut instructions: Vec<_> = self.version.graph.nodes[0].block.instructions().collect();
        let result = instructions.pop().expect("a block ends in a terminator").operand(0);
        instructions.into_iter().for_each(|instruction| self.instruction(instruction));
        self.scalar(result, 0)
    }

    /// Every lane that is still alive is here, so no store needs a mask.
    pub(super) fn leave(&self, call: Value<'c>, handover: usize) {
        let (site, builder, plan) = (self.site, self.builder, self.site.plan);
        let handover = &plan.cut.handovers[handover];
        let region = self.job.context.i32(handover.region as i32);
        self.count_arrivals(region);
        builder.store(region, site.next_region);
        for (part, &record) in self.records.iter().enumerate() {
            for (&slot, value) in handover.slots.iter().zip(call.arguments()) {
                let share =
                    || _ = builder.store(self.base(value, part, 0), site.shared_field(slot));
                match plan.record.slots[slot] {
                    Slot::Shared if self.shape(value).is_uniform() => share(),
                    Slot::Shared => builder.when(site.any(&[self.mask[part]]), share),
                    Slot::Affine { stride, offset } => {
                        site.write_field(record, offset, self.base(value, part, stride))
                    }
                    Slot::Varying { offset, .. } => {
                        site.write_field(record, offset, self.vector(value, part))
                    }
                }
            }
            plan.record
                .alive
                .into_iter()
                .for_each(|it| site.write_field(record, it, site.bits(self.mask[part])));
        }
    }
}
