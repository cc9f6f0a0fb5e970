//! Instructions that compute a value from values alone, as plain LLVM.

mod bits;
mod compare;
mod float;
mod integer;
mod matrix;

use spirv::{Decoration, FPRoundingMode, Op};

use crate::builtin::Operation;
use crate::llvm::{Builder, FastMath, Opcode, Type, Value};
use crate::model::{self, Instruction};
use crate::translate::Body;
use crate::translate::call::decode;
use crate::{Error, Result};

/// One instruction to compute.
pub(super) struct Computation<'a, 'c> {
    pub builder: &'a Builder<'c>,
    pub op: Op,
    /// The type of the result.
    pub ty: Type<'c>,
    pub operands: &'a [Value<'c>],
    /// The flags of every float operation that it takes.
    pub flags: FastMath,
    /// Whether an undefined result is some value, and not LLVM's poison.
    pub is_total: bool,
}

/// Writes one kind of instruction.
pub(super) type ComputeRule = for<'c> fn(&Computation<'_, 'c>) -> Value<'c>;

pub(super) fn rule(op: Op) -> Option<ComputeRule> {
    [integer::rule, bits::rule, float::rule, compare::rule, matrix::rule]
        .iter()
        .find_map(|rule| rule(op))
}

/// Writes an instruction by its `rule`, unless the mode has another way for it.
pub(super) fn translate<'c>(
    body: &mut Body<'_, 'c>,
    mut rule: ComputeRule,
    instruction: Instruction,
) -> Result<Value<'c>> {
    let (source, out, op, id) = (body.source, body.out, instruction.op, instruction.result_id());
    if is_library_call(body, op) {
        return decode::translate(body, Operation::Core(op), instruction);
    }
    if out.mode.is_native() {
        let rounding = source.decoration_value(id, Decoration::FPRoundingMode);
        if rounding.is_some_and(|mode| mode != FPRoundingMode::RTE as u32) {
            return Err(Error::unsupported("running arithmetic with a rounding mode"));
        }
        if matches!(op, Op::FRem | Op::FMod) {
            rule = |it| it.shader_remainder();
        }
    }
    out.expansion.spend_on_reduction(source, instruction)?;
    let operands = &body.values_of(source.operands(instruction).filter_map(model::Operand::id))?;
    let ty = body.types.get(instruction.ty())?;
    let flags = body.analyses.float_rules.flags(source, instruction);
    let (builder, is_total) = (&out.builder, out.mode.is_total());
    let value = rule(&Computation { builder, op, ty, operands, flags, is_total });
    if matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate) {
        let has = |decoration| source.has_decoration(id, decoration);
        value.set_no_wrap(has(Decoration::NoSignedWrap), has(Decoration::NoUnsignedWrap));
    }
    Ok(value)
}

/// Whether an instruction that LLVM could express is a call of a library, ours or the client's.
fn is_library_call(body: &Body<'_, '_>, op: Op) -> bool {
    let is_native = body.out.mode.is_native();
    match op {
        // LLVM rounds the `fma` of halves twice on a CPU, and once when it folds constants.
        Op::FmaKHR if is_native => true,
        _ if !body.source.is_kernel() => false,
        // On a CPU, `frem` calls the C library for each lane, which our own library avoids.
        Op::FRem | Op::FMod => is_native,
        _ => !is_native && Operation::Core(op).is_library_arithmetic(),
    }
}

impl<'c> Computation<'_, 'c> {
    /// An intrinsic that takes the operands as they are.
    fn intrinsic(&self, name: &str) -> Value<'c> {
        self.builder.apply(name, self.operands)
    }

    fn binary(&self, opcode: Opcode) -> Value<'c> {
        self.builder.binary(opcode, self.operands[0], self.operands[1])
    }

    fn shift(&self, opcode: Opcode, value: Value<'c>, amount: Value<'c>) -> Value<'c> {
        if self.is_total {
            self.builder.total_shift(opcode, value, amount)
        } else {
            self.builder.binary(opcode, value, amount)
        }
    }

    fn division(&self, opcode: Opcode) -> Value<'c> {
        if self.is_total {
            self.builder.total_division(opcode, self.operands[0], self.operands[1])
        } else {
            self.binary(opcode)
        }
    }

    /// Gives a float operation the instruction's fast-math flags.
    fn flagged(&self, value: Value<'c>) -> Value<'c> {
        if self.flags != FastMath::default() {
            value.add_fast_math(self.flags);
        }
        value
    }

    /// A scalar, repeated if `shape` is a vector. A vector stays as it is.
    fn spread(&self, value: Value<'c>, shape: Type<'c>) -> Value<'c> {
        match (value.ty().lanes(), shape.lanes()) {
            (None, Some(length)) => self.builder.splat(value, length),
            _ => value,
        }
    }

    /// The components of a vector or the columns of a matrix; a scalar is its own.
    fn parts(&self, whole: Value<'c>) -> Vec<Value<'c>> {
        match whole.ty().member_count() as u32 {
            0 => vec![whole],
            count => (0..count).map(|index| self.builder.extract(whole, index)).collect(),
        }
    }
}
