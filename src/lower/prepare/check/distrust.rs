//! Gives a value to every result that LLVM would take for poison.
//!
//! A check and the access that it guards could otherwise see different values of one index.

use crate::llvm::{Builder, IntPredicate, Opcode, Value};
use crate::lower::Job;
use crate::lower::analysis::is_division;

/// A larger variable is cleared by a call, and not member by member.
const LARGEST_STORED: u64 = 256;

pub(super) fn define_results<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    use Opcode::*;
    let builder = job.builder();
    for instruction in function.instructions().collect::<Vec<_>>() {
        for (index, operand) in (0..).zip(instruction.operands()).filter(|it| it.1.is_undefined()) {
            instruction.set_operand(index, operand.ty().zero());
        }
        builder.before(instruction);
        let mut operands: Vec<_> = instruction.operands().collect();
        match instruction.opcode() {
            Some(Alloca) => {
                clear(job, instruction);
                continue;
            }
            Some(FCmp | FPToSI | FPToUI) => {
                freeze(&builder, instruction);
                continue;
            }
            Some(BitCast) if operands[0].ty().scalar().is_float() => {
                freeze(&builder, instruction);
                continue;
            }
            Some(ExtractElement | InsertElement) => {
                let index = operands[operands.len() - 1].as_unsigned();
                if index.is_none_or(|index| index >= operands[0].ty().member_count()) {
                    freeze(&builder, instruction);
                }
                continue;
            }
            Some(Shl | LShr | AShr) => {
                let ty = instruction.ty();
                let bits = ty.const_int(ty.bits().unwrap_or(1).into());
                operands[1] = builder.urem(operands[1], bits);
            }
            _ if is_division(instruction) => operands[1] = divisor(&builder, instruction),
            Some(Add | Sub | Mul | GetElementPtr) => {}
            _ => continue,
        }
        instruction.replace_by(builder.without_flags(instruction, &operands));
    }
}

fn freeze<'c>(builder: &Builder<'c>, value: Value<'c>) {
    builder.after(value);
    let frozen = builder.freeze(value);
    value.replace_uses(frozen);
    frozen.set_operand(0, value);
}

/// 1 in place of a divisor for which the result is undefined, as in code without checks.
fn divisor<'c>(builder: &Builder<'c>, division: Value<'c>) -> Value<'c> {
    let ([dividend, divisor], ty) = ([0, 1].map(|at| division.operand(at)), division.ty());
    let equals = |left, right| builder.icmp(IntPredicate::EQ, left, right);
    let mut is_undefined = equals(divisor, ty.zero());
    if matches!(division.opcode(), Some(Opcode::SDiv | Opcode::SRem)) {
        let sign = ty.const_int(u64::from(ty.bits().unwrap_or(1) - 1));
        let is_lowest = equals(dividend, builder.shl(ty.const_int(1), sign));
        let overflows = builder.and(is_lowest, equals(divisor, ty.all_ones()));
        is_undefined = builder.or(is_undefined, overflows);
    }
    builder.select(is_undefined, ty.const_int(1), divisor)
}

/// The size of the private variable that a pointer is the start of.
pub(super) fn variable_bytes<'c>(job: &Job<'c, '_>, pointer: Value<'c>) -> Option<u64> {
    let variable = Some(pointer).filter(|it| it.opcode() == Some(Opcode::Alloca))?;
    let count = variable.operand(0).as_unsigned()?;
    job.module.layout().size(variable.allocated_type()).checked_mul(count)
}

/// Makes a private variable start as zeros.
pub(super) fn clear<'c>(job: &Job<'c, '_>, variable: Value<'c>) {
    let (builder, context) = (job.builder(), job.context);
    let Some(bytes) = variable_bytes(job, variable) else { return };
    // Only the variables at the very start of a function stay fixed ones when it is inlined.
    let later = std::iter::successors(variable.next(), |it| it.next());
    let mut later = later.skip_while(|it| it.opcode() == Some(Opcode::Alloca));
    builder.before(later.next().expect("a block ends in a terminator"));
    let ty = variable.allocated_type();
    if bytes <= LARGEST_STORED && bytes == job.module.layout().size(ty) {
        builder.store_aligned(ty.zero(), variable, variable.alignment());
    } else {
        builder.clear(variable, context.i64(bytes as i64), 1);
    }
}
