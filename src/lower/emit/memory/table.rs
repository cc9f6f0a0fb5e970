//! Loads from a small table, as permutes of the registers that hold it.

use super::PartTransfer;
use super::addresses::Addresses;
use crate::llvm::{IntPredicate, Value};
use crate::lower::analysis::Table;
use crate::lower::emit::shuffle::permute;

impl<'c> PartTransfer<'_, 'c, '_> {
    pub(super) fn load_from_table(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        let (builder, context) = (&self.out.builder, self.out.job.context);
        let Table { start, bytes } = self.group.table.expect("only a table has this form");
        let object = addresses.base.expect("a table lies in a small object");
        let registers = self.load_words(builder.offset(object, context.i64(start as i64)), bytes);
        let skipped =
            addresses.offsets.ty().const_int((addresses.displacement - start as i64) as u64);
        self.look_up_fields(
            &registers,
            builder.add(builder.freeze(addresses.offsets), skipped),
            true,
        )
    }

    /// Each lane's data start at its byte of `places`, which `is_aligned` to their fields.
    pub(super) fn look_up_fields(
        &self,
        registers: &[Value<'c>],
        places: Value<'c>,
        is_aligned: bool,
    ) -> Vec<Value<'c>> {
        let builder = &self.out.builder;
        let number = |value: i64| places.ty().const_int(value as u64);
        let first = builder.lshr(places, number(2));
        let shift = builder.shl(builder.and(places, number(3)), number(3));
        let aligned = |at: i64| self.look_up(registers, builder.add(first, number(at)));
        let word = |at| match self.group.straddles_words(is_aligned) {
            true => builder.apply("llvm.fshr", &[aligned(at + 1), aligned(at), shift]),
            false if self.group.field_bytes < 4 => builder.lshr(aligned(at), shift),
            false => aligned(at),
        };
        self.each_field(|offset| {
            let bits = if self.group.field_bytes == 8 {
                let [low, high] = [0, 1]
                    .map(|by| builder.resize_unsigned(word(offset / 4 + by), self.pair_type()));
                builder.or(low, builder.shl(high, high.ty().const_int(32)))
            } else {
                let int = self.out.job.context.int(8 * self.group.field_bytes as u32);
                let shifted = builder.lshr(word(offset / 4), number(offset % 4 * 8));
                builder.resize_unsigned(shifted, self.out.job.widen(int))
            };
            builder.bitcast(bits, self.vector_type())
        })
    }

    /// So many bytes as registers of words. The last may end in copies of their end.
    pub(super) fn load_words(&self, start: Value<'c>, all_bytes: u64) -> Vec<Value<'c>> {
        let (builder, job) = (&self.out.builder, self.out.job);
        let register_bytes = 4 * job.lanes;
        let load = |offset: u64| {
            let bytes = (all_bytes - offset).min(register_bytes.into()) as u32;
            let unit = if bytes.is_multiple_of(4) { 4 } else { 1 };
            let (count, pointer) =
                (bytes / unit, builder.offset(start, job.context.i64(offset as i64)));
            let loaded = builder.load_aligned(job.context.int(8 * unit).vector(count), pointer, 1);
            // Entries that nobody has written must not poison the others.
            let filled = permute(builder, loaded, register_bytes / unit, |at| at.min(count - 1));
            builder.bitcast(builder.freeze(filled), job.widen(job.context.int(32)))
        };
        (0..all_bytes).step_by(register_bytes as usize).map(load).collect()
    }

    /// The words with these indices. A permute reads only as many bits of an index as it needs.
    fn look_up(&self, registers: &[Value<'c>], indices: Value<'c>) -> Value<'c> {
        let (builder, job) = (&self.out.builder, self.out.job);
        let call = |name, operands: &[Value<'c>]| builder.intrinsic(name, &[], operands);
        match *registers {
            [only] if job.cpu.has_avx512 => {
                call("llvm.x86.avx512.permvar.si.512", &[only, indices])
            }
            [only] => call("llvm.x86.avx2.permd", &[only, indices]),
            [low, high] if job.cpu.has_avx512 => {
                call("llvm.x86.avx512.vpermi2var.d.512", &[low, indices, high])
            }
            _ => {
                let (low, high) = registers.split_at(registers.len().next_power_of_two() / 2);
                let bit = indices.ty().const_int(low.len() as u64 * u64::from(job.lanes));
                let is_low =
                    builder.icmp(IntPredicate::EQ, builder.and(indices, bit), bit.ty().zero());
                builder.select(is_low, self.look_up(low, indices), self.look_up(high, indices))
            }
        }
    }
}
