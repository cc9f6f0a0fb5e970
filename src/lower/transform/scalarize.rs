//! Splits short vectors and aggregates into scalars, each of which becomes a vector across the lanes.

use crate::Result;
use crate::llvm::{Builder, Effect, Opcode, SCALARISE, Type, Value};
use crate::lower::Job;

/// A longer copy or fill is a loop.
const MOST_UNROLLED_UNITS: u64 = 64;

pub fn scalarize(job: &Job<'_, '_>) -> Result<()> {
    if job.lanes == 1 {
        return Ok(());
    }
    job.live_functions().for_each(|function| split_composite_operations(job, function));
    job.run_passes(&format!("function({SCALARISE},sroa)"))
}

/// Takes apart what LLVM's scalariser leaves whole.
pub(super) fn split_composite_operations<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let splitter = Splitter { job, builder: job.builder() };
    for instruction in function.instructions().collect::<Vec<_>>() {
        splitter.builder.before(instruction);
        splitter.split(instruction);
    }
}

struct Splitter<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    builder: Builder<'c>,
}

impl<'c> Splitter<'_, 'c, '_> {
    fn split(&self, instruction: Value<'c>) {
        let operand = |index| instruction.operand(index);
        match (instruction.effect(), instruction.called_intrinsic()) {
            (Effect::Load, _) if instruction.ty().is_aggregate() => {
                instruction.replace_by(self.load(
                    instruction.ty(),
                    operand(0),
                    instruction.alignment(),
                ));
            }
            (Effect::Store, _) if operand(0).ty().is_aggregate() => {
                self.store(operand(0), operand(1), instruction.alignment());
                instruction.erase();
            }
            _ if super::unset::is_hidden_fill(self.job, instruction) => {}
            (_, Some("llvm.memcpy" | "llvm.memset")) => {
                self.copy_or_fill(instruction);
                instruction.erase();
            }
            _ if instruction.opcode() == Some(Opcode::BitCast) => {
                if let Some(value) = self.regroup(operand(0), instruction.ty()) {
                    instruction.replace_by(value);
                }
            }
            _ => {}
        }
    }

    /// The address and the alignment of a member.
    fn member(
        &self,
        ty: Type<'c>,
        index: u32,
        pointer: Value<'c>,
        alignment: u32,
    ) -> (Value<'c>, u32) {
        let offset = self.job.module.layout().member_offset(ty, index);
        let alignment = 1 << (offset | u64::from(alignment)).trailing_zeros();
        (self.builder.offset(pointer, self.job.context.i64(offset as i64)), alignment)
    }

    fn load(&self, ty: Type<'c>, pointer: Value<'c>, alignment: u32) -> Value<'c> {
        if !ty.is_aggregate() {
            return self.builder.load_aligned(ty, pointer, alignment);
        }
        let members = (0..ty.member_count() as u32).map(|index| {
            let (pointer, alignment) = self.member(ty, index, pointer, alignment);
            self.load(ty.member(index), pointer, alignment)
        });
        self.builder.compose(ty, members)
    }

    fn store(&self, value: Value<'c>, pointer: Value<'c>, alignment: u32) {
        let ty = value.ty();
        if !ty.is_aggregate() {
            self.builder.store_aligned(value, pointer, alignment);
            return;
        }
        for index in 0..ty.member_count() as u32 {
            let (pointer, alignment) = self.member(ty, index, pointer, alignment);
            self.store(self.builder.extract(value, index), pointer, alignment);
        }
    }

    /// `memcpy` or `memset`, in words where the alignment and the size allow.
    fn copy_or_fill(&self, call: Value<'c>) {
        let (builder, context) = (&self.builder, self.job.context);
        let (to, from, bytes) = (call.operand(0), call.operand(1), call.operand(2));
        let copies = from.ty().is_pointer();
        let alignments = (0..=u32::from(copies)).map(|index| call.argument_alignment(index));
        let divisors = alignments.fold(4 | bytes.as_unsigned().unwrap_or(1), |all, it| all | it);
        let unit = 1u32 << divisors.trailing_zeros();
        let ty = context.int(8 * unit);
        let transfer = |offset: Value<'c>| {
            let value = if copies {
                builder.load_aligned(ty, builder.offset(from, offset), unit)
            } else {
                builder.mul(builder.resize(from, ty, false), ty.const_int(u64::MAX / 255))
            };
            builder.store_aligned(value, builder.offset(to, offset), unit);
        };
        match bytes.as_unsigned().filter(|bytes| bytes / u64::from(unit) <= MOST_UNROLLED_UNITS) {
            Some(bytes) => {
                (0..bytes as i64).step_by(unit as usize).for_each(|at| transfer(context.i64(at)))
            }
            None => {
                let bytes = builder.resize(bytes, context.int(64), false);
                let rest = call.block();
                builder.split_before(call);
                builder.repeat(context.i64(0), bytes, context.i64(unit.into()), transfer);
                builder.jump(rest);
            }
        }
    }

    /// A bitcast that changes the number of components, as shifts of them.
    fn regroup(&self, value: Value<'c>, to: Type<'c>) -> Option<Value<'c>> {
        let (builder, context) = (&self.builder, self.job.context);
        let (old_bits, new_bits) = (value.ty().bits()?, to.bits()?);
        if old_bits == new_bits || old_bits.max(new_bits) % old_bits.min(new_bits) != 0 {
            return None;
        }
        let (old, new) = (context.int(old_bits), context.int(new_bits));
        let component = |index| {
            let whole = value.ty().lanes().is_none();
            builder.bitcast(if whole { value } else { builder.extract(value, index) }, old)
        };
        let piece = |first_bit: u32| {
            let (index, shift) = (first_bit / old_bits, first_bit % old_bits);
            builder.resize(builder.lshr(component(index), old.const_int(shift.into())), new, false)
        };
        let mut components = (0..to.lanes().unwrap_or(1)).map(|index| {
            let shifted =
                |at: u32| builder.shl(piece(index * new_bits + at), new.const_int(at.into()));
            let pieces = (0..new_bits).step_by(old_bits as usize).map(shifted);
            builder.bitcast(pieces.fold(new.zero(), |all, it| builder.or(all, it)), to.scalar())
        });
        if to.lanes().is_some() { Some(builder.compose(to, components)) } else { components.next() }
    }
}
