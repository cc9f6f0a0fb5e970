//! Loads from a small table, as permutes of the registers that hold it.

use super::PartTransfer;
use super::addresses::Addresses;
use crate::llvm::{IntPredicate, Value};
use crate::lower::analysis::Table;
use crate::lower::emit::shuffle::permute;

impl<'c> PartTransfer<'_, 'c, '_> {
    pub(super) fn look_up_fields(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        let (builder, context) = (&self.out.builder, self.out.job.context);
        let table = self.group.table.expect("only a table has this form");
        let object = addresses.base.expect("a table lies in a small object");
        let registers =
            self.load_table(builder.offset(object, context.i64(table.start as i64)), table);
        let (offsets, words) = (builder.freeze(addresses.offsets), addresses.offsets.ty());
        let number = |value: i64| words.const_int(value as u64);
        self.each_field(|field| {
            let place = |by| {
                builder
                    .add(offsets, number(addresses.displacement - table.start as i64 + field + by))
            };
            let word = |by| self.look_up(&registers, builder.lshr(place(by), number(2)));
            let bits = match self.group.field_bytes {
                4 => word(0),
                8 => {
                    let [low, high] =
                        [0, 4].map(|by| builder.resize_unsigned(word(by), self.pair_type()));
                    builder.or(low, builder.shl(high, high.ty().const_int(32)))
                }
                _ => {
                    let shift = builder.shl(builder.and(place(0), number(3)), number(3));
                    builder.resize_unsigned(builder.lshr(word(0), shift), self.vector_type())
                }
            };
            builder.bitcast(bits, self.vector_type())
        })
    }

    /// As vectors of words, of which the last may end in copies of the table's end.
    fn load_table(&self, start: Value<'c>, table: Table) -> Vec<Value<'c>> {
        let (builder, job) = (&self.out.builder, self.out.job);
        let register_bytes = 4 * job.lanes;
        let load = |offset: u64| {
            let bytes = (table.bytes - offset).min(register_bytes.into()) as u32;
            let unit = if bytes.is_multiple_of(4) { 4 } else { 1 };
            let (count, pointer) =
                (bytes / unit, builder.offset(start, job.context.i64(offset as i64)));
            let loaded = builder.load_aligned(job.context.int(8 * unit).vector(count), pointer, 1);
            // Entries that nobody has written must not poison the others.
            let filled = permute(builder, loaded, register_bytes / unit, |at| at.min(count - 1));
            builder.bitcast(builder.freeze(filled), job.widen(job.context.int(32)))
        };
        (0..table.bytes).step_by(register_bytes as usize).map(load).collect()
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
