//! Questions about single instructions.

use super::Divergence;
use crate::library::Avx512;
use crate::llvm::{Opcode, Value};
use crate::lower::Job;

/// How the vector form of an elementwise intrinsic is declared: which types its name is overloaded on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Elementwise {
    /// Overloaded on the type of its first operand, as `llvm.fma` is.
    Plain,
    /// The same, but its last operand is a constant that stays scalar, as the flag of `llvm.abs` does.
    Flagged,
    /// Overloaded on the types of its result and of its first operand, as `llvm.fptosi.sat` is.
    Converting,
    /// It is no intrinsic, but an instruction of the CPU that the library declares.
    Avx512(Avx512),
}

/// `None` for what is no call, or has no vector form.
pub fn elementwise<'c>(job: &Job<'c, '_>, instruction: Value<'c>) -> Option<Elementwise> {
    if let Some(operation) = job.features.avx512.and_then(|it| it.called_by(instruction)) {
        return Some(Elementwise::Avx512(operation));
    }
    Some(match instruction.called_intrinsic()?.strip_prefix("llvm.")? {
        "abs" | "ctlz" | "cttz" | "is.fpclass" => Elementwise::Flagged,
        "fptosi.sat" | "fptoui.sat" | "lrint" | "scmp" | "ucmp" => Elementwise::Converting,
        "bitreverse" | "bswap" | "ctpop" | "fshl" | "fshr" => Elementwise::Plain,
        "smax" | "smin" | "umax" | "umin" => Elementwise::Plain,
        "sadd.sat" | "ssub.sat" | "uadd.sat" | "usub.sat" => Elementwise::Plain,
        "sadd.with.overflow" | "smul.with.overflow" | "ssub.with.overflow" => Elementwise::Plain,
        "uadd.with.overflow" | "umul.with.overflow" | "usub.with.overflow" => Elementwise::Plain,
        "canonicalize" | "copysign" | "fabs" | "fma" | "fmuladd" | "sqrt" => Elementwise::Plain,
        "ceil" | "floor" | "nearbyint" | "rint" | "round" | "roundeven" | "trunc" => {
            Elementwise::Plain
        }
        "maximum" | "maximumnum" | "maxnum" | "minimum" | "minimumnum" | "minnum" => {
            Elementwise::Plain
        }
        _ => return None,
    })
}

/// Whether work-items draw numbers from one counter in global memory, as those of a queue's slots.
pub fn takes_tickets<'c>(shapes: &Divergence<'c>, instruction: Value<'c>) -> bool {
    instruction.opcode() == Some(Opcode::AtomicRMW)
        && instruction.ty().is_int()
        && !instruction.is_thread_local_atomic()
        && shapes.shape(instruction.operand(0)).is_uniform()
        && instruction.users().next().is_some()
}

/// Whether two instructions would give the same for the same operands, once their flags are dropped.
pub fn is_same_operation<'c>(first: Value<'c>, other: Value<'c>) -> bool {
    let Some(opcode) = first.opcode().filter(|&it| Some(it) == other.opcode()) else {
        return false;
    };
    let has_same_details = match opcode {
        Opcode::ICmp => first.int_predicate() == other.int_predicate(),
        Opcode::FCmp => first.float_predicate() == other.float_predicate(),
        Opcode::GetElementPtr => first.source_type() == other.source_type(),
        Opcode::Call => first.callee() == other.callee(),
        Opcode::ExtractValue | Opcode::InsertValue | Opcode::ShuffleVector => false,
        // An `or disjoint` is emitted as an `add`, so it is another operation than a plain `or`.
        _ => first.is_disjoint() == other.is_disjoint(),
    };
    has_same_details
        && first.ty() == other.ty()
        && first.operands().map(Value::ty).eq(other.operands().map(Value::ty))
}

/// Whether an instruction takes about a cycle, and can run where the source would not have run it.
fn is_cheap_and_safe(instruction: Value<'_>) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | ICmp | Select) => true,
        Some(Trunc | ZExt | SExt | GetElementPtr) => true,
        Some(UDiv | SDiv | URem | SRem) => {
            instruction.operand(1).as_signed().is_some_and(|by| by > 0)
        }
        _ => instruction.is_clamp(),
    }
}

/// The instructions that compute a value from parameters and constants alone, operands first, if
/// there are at most `most` and all are cheap and safe.
pub fn rematerialization(value: Value<'_>, most: usize) -> Option<Vec<Value<'_>>> {
    fn collect<'c>(value: Value<'c>, steps: &mut Vec<Value<'c>>, budget: &mut usize) -> Option<()> {
        if value.opcode().is_some() && !steps.contains(&value) {
            *budget = budget.checked_sub(1).filter(|_| is_cheap_and_safe(value))?;
            value.operands().try_for_each(|operand| collect(operand, steps, budget))?;
            steps.push(value);
        }
        Some(())
    }
    let mut steps = Vec::new();
    collect(value, &mut steps, &mut { most })?;
    Some(steps)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::analysis::testing::{analyse, names};

    const BODY: &str = "%sum = add nsw i32 %x, %n
    %other = add i32 %n, 1
    %half = sdiv i32 %sum, 2
    %risky = sdiv i32 %sum, %n
    %less = icmp slt i32 %x, %n
    %below = icmp ult i32 %x, %n
    ret void";

    #[test]
    fn flags_do_not_make_another_operation_and_predicates_do() {
        analyse(BODY, |it| {
            assert!(is_same_operation(it.value("sum"), it.value("other")));
            assert!(!is_same_operation(it.value("less"), it.value("below")));
        });
    }

    #[test]
    fn only_a_few_safe_instructions_are_rematerialised() {
        analyse(BODY, |it| {
            assert_eq!(names(rematerialization(it.value("half"), 2).unwrap()), ["sum", "half"]);
            assert!(rematerialization(it.value("half"), 1).is_none());
            assert!(rematerialization(it.value("risky"), 9).is_none());
        });
    }
}
