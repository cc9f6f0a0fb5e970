//! Quotients and remainders of integers of more than 64 bits, by long division.

use super::{Legalizer, width};
use crate::Result;
use crate::llvm::{Builder, IntPredicate, Opcode, Value};

pub(super) fn expand(it: &Legalizer) -> Result<()> {
    use Opcode::{SDiv, SRem, UDiv, URem};
    let is_wanted =
        |opcode, old: Value<'_>| matches!(opcode, UDiv | SDiv | URem | SRem) && width(old) > 64;
    it.rewrite(is_wanted, |old| {
        let (b, ty, opcode) = (&it.builder, old.ty(), old.opcode());
        let operands = [old.operand(0), old.operand(1)];
        let negative = operands.map(|value| match opcode {
            Some(SDiv | SRem) => b.icmp(IntPredicate::SLT, value, ty.zero()),
            _ => it.context.bool(false),
        });
        let magnitudes = [0, 1].map(|at| b.negate_if(negative[at], operands[at]));
        let pair = it.context.structure(&[ty, ty], false);
        let results = it.call_helper("divide", &magnitudes, pair, |b, it| {
            Ok(Some(b.compose(pair, divide(b, it[0], it[1]))))
        })?;
        Ok(match opcode {
            Some(UDiv | SDiv) => {
                b.negate_if(b.xor(negative[0], negative[1]), b.extract(results, 0))
            }
            _ => b.negate_if(negative[0], b.extract(results, 1)),
        })
    })
}

/// Each round moves one bit from the top of the dividend to the remainder, and puts one bit of the
/// quotient in the room that this leaves.
fn divide<'c>(b: &Builder<'c>, dividend: Value<'c>, divisor: Value<'c>) -> [Value<'c>; 2] {
    let (ty, bits, context) = (dividend.ty(), width(dividend), b.context);
    let (entry, round, done) = (b.block(), b.new_block(""), b.new_block(""));
    b.jump(round);
    b.at_end(round);
    let starts = [context.i32(bits as i32), dividend, ty.zero()];
    let [left, quotient, remainder] = starts.map(|start| b.phi(start.ty(), &[(start, entry)]));

    let one = ty.const_int(1);
    let overflows = b.icmp(IntPredicate::SLT, remainder, ty.zero());
    let shifted = b.or(b.shl(remainder, one), b.lshr(quotient, ty.const_int((bits - 1).into())));
    let fits = b.or(overflows, b.icmp(IntPredicate::UGE, shifted, divisor));
    let next = [
        b.sub(left, context.i32(1)),
        b.or(b.shl(quotient, one), b.resize(fits, ty, false)),
        b.select(fits, b.sub(shifted, divisor), shifted),
    ];
    for (phi, value) in [left, quotient, remainder].into_iter().zip(next) {
        phi.add_incoming(value, round);
    }
    b.branch(b.icmp(IntPredicate::NE, next[0], context.i32(0)), round, done);
    b.at_end(done);
    [next[1], next[2]]
}
