//! Moves values into and out of the records, which hold them across barriers.

use super::{Emitter, OutputFunction};
use crate::llvm::{Type, Value};
use crate::lower::record::{Record, Storage};
use crate::primitive::{ExitId, SlotId};

impl<'c> OutputFunction<'_, 'c, '_> {
    /// The record that lies `count` after another.
    pub(super) fn skip_records(&self, record: Value<'c>, count: Value<'c>) -> Value<'c> {
        let (builder, long) = (&self.builder, self.job.context.int(64));
        builder.offset(
            record,
            builder.mul(builder.resize(count, long, false), long.const_int(self.plan.record.bytes)),
        )
    }

    pub(super) fn field(&self, record: Value<'c>, offset: u64) -> Value<'c> {
        self.builder.offset(record, self.job.context.i64(offset as i64))
    }

    fn field_alignment(&self, ty: Type<'c>) -> u32 {
        Record::field_alignment(self.job.module.layout().size(ty)) as u32
    }

    pub(super) fn read_field(&self, record: Value<'c>, offset: u64, ty: Type<'c>) -> Value<'c> {
        self.builder.load_aligned(ty, self.field(record, offset), self.field_alignment(ty))
    }

    pub(super) fn write_field(&self, record: Value<'c>, offset: u64, value: Value<'c>) {
        self.builder.store_aligned(
            value,
            self.field(record, offset),
            self.field_alignment(value.ty()),
        );
    }

    /// The place of a value that the whole group shares.
    pub(super) fn shared_field(&self, slot: SlotId) -> Value<'c> {
        let path = [0, slot.as_u32() as i32].map(|index| self.job.context.i32(index));
        self.builder.gep(self.plan.record.shared, self.shared, &path)
    }
}

impl<'c> Emitter<'_, 'c, '_> {
    /// Ends the region at a barrier. Every lane that is still alive is here, so no store needs a mask.
    pub(super) fn leave(&self, call: Value<'c>, exit: ExitId) {
        let (out, plan) = (self.out, self.out.plan);
        let exit = &plan.scalar.exits[exit];
        let next = out.region_number(exit.region);
        self.count_arrivals(next);
        self.builder.store(next, out.next_region);
        for (part, &record) in self.records.iter().enumerate() {
            for (&slot, value) in exit.slots.iter().zip(call.arguments()) {
                self.carry(value, slot, part);
            }
            if let Some(offset) = plan.record.alive {
                out.write_field(record, offset, out.bits(self.mask[part]));
            }
        }
    }

    fn carry(&self, value: Value<'c>, slot: SlotId, part: usize) {
        let (out, builder, record) = (self.out, self.builder, self.records[part]);
        let share = || _ = builder.store(self.base(value, part, 0), out.shared_field(slot));
        match out.plan.record.slots[slot] {
            Storage::Shared if self.shape(value).is_uniform() => share(),
            Storage::Shared => builder.when(out.any(&[self.mask[part]]), share),
            Storage::Affine { stride, offset } => {
                out.write_field(record, offset, self.base(value, part, stride))
            }
            Storage::Varying { offset } => {
                out.write_field(record, offset, self.vector(value, part))
            }
        }
    }
}
