//! Loads whose lanes lie close together: a few vectors that cover them, and permutes.

use super::PartTransfer;
use super::addresses::Addresses;
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::lower::analysis::{Pattern, Stride};
use crate::lower::choices::Scattered;

impl<'c> PartTransfer<'_, 'c, '_> {
    pub(super) fn load_near(
        &self,
        addresses: &Addresses<'c>,
        registers: u32,
        otherwise: Option<Scattered>,
    ) -> Vec<Value<'c>> {
        let (out, builder) = (self.out, &self.out.builder);
        let unless_scattered = |holds, near: &dyn Fn() -> Vec<Value<'c>>| match otherwise {
            Some(form) => {
                builder.either(out.likely(holds), near, || self.load_scattered(addresses, form))
            }
            None => near(),
        };
        if let Stride::Pattern(pattern) = self.group.stride {
            return unless_scattered(out.all(&[self.mask]), &|| {
                self.load_pattern(addresses, pattern)
            });
        }
        // The data must lie between those of the first lane and the last, so all lanes must be live.
        let offsets = builder.freeze(addresses.offsets);
        let ends = [0, out.job.lanes - 1].map(|lane| builder.extract(offsets, lane));
        let low = builder.apply("llvm.smin", &ends);
        let extent = builder.sub(builder.apply("llvm.smax", &ends), low);
        let places = builder.sub(offsets, out.broadcast(low));
        let is_between = builder.icmp(IntPredicate::ULE, places, out.broadcast(extent));
        let room = u64::from(registers * 4 * out.job.lanes) - self.group.bytes() - self.most_skew();
        let fits = builder.icmp(IntPredicate::ULE, extent, extent.ty().const_int(room));
        let holds = builder.and(fits, out.all(&[out.restrict(self.mask, is_between)]));
        let int = out.job.context.int(32);
        unless_scattered(holds, &|| {
            let places = builder.resize_unsigned(places, out.job.widen(int));
            let extent = builder.resize_unsigned(extent, int);
            self.load_between(addresses.pointer(out, low), places, extent, registers)
        })
    }

    /// How far a lane's data can start after the start of an aligned word.
    fn most_skew(&self) -> u64 {
        if self.group.is_aligned() && self.group.field_bytes >= 4 { 0 } else { 3 }
    }

    fn load_pattern(&self, addresses: &Addresses<'c>, pattern: Pattern) -> Vec<Value<'c>> {
        let (out, lowest) = (self.out, pattern.lowest());
        let start = out.builder.offset(addresses.of_lane(out, 0), out.job.context.i64(lowest));
        let registers = self.load_words(start, self.group.span(pattern));
        let places = out.by_lane(out.job.context.int(32), |lane| pattern.offset(lane) - lowest);
        self.look_up_fields(&registers, places, self.group.is_aligned())
    }

    /// The lanes' data start at `places` after `start`, and none further than `extent`. Only aligned words that
    /// hold some of that span are read, so no load can fault.
    fn load_between(
        &self,
        start: Value<'c>,
        places: Value<'c>,
        extent: Value<'c>,
        registers: u32,
    ) -> Vec<Value<'c>> {
        let (out, builder, int) = (self.out, &self.out.builder, extent.ty());
        let address = builder.cast(Opcode::PtrToInt, start, int);
        let skew = builder.and(address, int.const_int(self.most_skew()));
        let start = builder.offset(start, builder.sub(int.zero(), skew));
        let end = builder.add(builder.add(extent, skew), int.const_int(self.group.bytes()));
        let load = |register: u32| {
            let offset = i64::from(register * 4 * out.job.lanes);
            let is_needed =
                builder.icmp(IntPredicate::SLT, out.ramp(int, offset, 4), out.broadcast(end));
            let pointer = builder.offset(start, out.job.context.i64(offset));
            builder.freeze(builder.masked_load(places.ty(), pointer, is_needed))
        };
        let registers: Vec<_> = (0..registers).map(load).collect();
        let places = builder.add(places, out.broadcast(skew));
        self.look_up_fields(&registers, places, self.group.is_aligned())
    }
}
