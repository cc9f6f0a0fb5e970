//! What an instruction does, as far as the vectoriser cares.

use crate::llvm::{AtomicOrdering, Opcode, Type, Value};
use crate::lower::library::Avx512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lower) enum Effect {
    /// The result follows from the operands.
    Pure,
    /// A hint to the optimiser, which can go.
    Hint,
    Load,
    Store,
    /// An atomic or volatile load.
    Observe,
    /// An atomic or volatile store.
    Publish,
    /// An atomic update, with or without a comparison.
    Update,
    Fence,
    /// A call that can do anything, or a new variable.
    Unknown,
}

pub(in crate::lower) fn effect(instruction: Value<'_>) -> Effect {
    let is_plain =
        || !instruction.is_volatile() && instruction.ordering() == AtomicOrdering::NotAtomic;
    match instruction.opcode() {
        Some(Opcode::Load) if is_plain() => Effect::Load,
        Some(Opcode::Load) => Effect::Observe,
        Some(Opcode::Store) if is_plain() => Effect::Store,
        Some(Opcode::Store) => Effect::Publish,
        Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => Effect::Update,
        Some(Opcode::Fence) => Effect::Fence,
        Some(Opcode::Alloca) => Effect::Unknown,
        Some(Opcode::Call) if intrinsic(instruction).is_some_and(|name| HINTS.contains(&name)) => {
            Effect::Hint
        }
        Some(Opcode::Call) if !instruction.callee().is_pure_function() => Effect::Unknown,
        _ => Effect::Pure,
    }
}

const HINTS: &[&str] = &[
    "llvm.assume",
    "llvm.experimental.noalias.scope.decl",
    "llvm.lifetime.end",
    "llvm.lifetime.start",
    "llvm.prefetch",
];

/// Which operand of a memory access is its pointer, and the type that it accesses.
pub(in crate::lower) fn accessed(instruction: Value<'_>) -> Option<(u32, Type<'_>)> {
    match instruction.opcode()? {
        Opcode::Load => Some((0, instruction.ty())),
        Opcode::Store => Some((1, instruction.operand(0).ty())),
        Opcode::AtomicRMW | Opcode::AtomicCmpXchg => Some((0, instruction.operand(1).ty())),
        _ => None,
    }
}

/// The name of the intrinsic that a value is a call of.
pub(in crate::lower) fn intrinsic(value: Value<'_>) -> Option<&'static str> {
    let callee = (value.opcode() == Some(Opcode::Call)).then(|| value.callee())?;
    callee.is_function().then(|| callee.intrinsic_name())?
}

/// An integer minimum or maximum.
pub(in crate::lower) fn is_clamp(value: Value<'_>) -> bool {
    matches!(intrinsic(value), Some("llvm.smin" | "llvm.smax" | "llvm.umin" | "llvm.umax"))
}

pub(in crate::lower) fn is_division(instruction: Value<'_>) -> bool {
    matches!(instruction.opcode(), Some(Opcode::SDiv | Opcode::UDiv | Opcode::SRem | Opcode::URem))
}

/// How an intrinsic that works on each element of a vector is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lower) enum Elementwise {
    /// By the type of its first operand.
    Plain,
    /// Likewise, and its last operand is a constant that stays scalar.
    Flagged,
    /// By its result and its first operand.
    Converting,
    /// It is no intrinsic, but an instruction of the CPU that the library declares.
    Avx512(Avx512),
}

pub(in crate::lower) fn elementwise(instruction: Value<'_>) -> Option<Elementwise> {
    const PLAIN: &str = "bitreverse bswap canonicalize ceil copysign ctpop fabs floor fma fmuladd \
        fshl fshr maximum maximumnum maxnum minimum minimumnum minnum nearbyint rint round roundeven \
        sadd.sat sadd.with.overflow smax smin smul.with.overflow sqrt ssub.sat ssub.with.overflow \
        trunc uadd.sat uadd.with.overflow umax umin umul.with.overflow usub.sat usub.with.overflow";
    if let Some(operation) = Avx512::of(instruction) {
        return Some(Elementwise::Avx512(operation));
    }
    match intrinsic(instruction)?.strip_prefix("llvm.")? {
        "abs" | "ctlz" | "cttz" | "is.fpclass" => Some(Elementwise::Flagged),
        "fptosi.sat" | "fptoui.sat" | "lrint" | "scmp" | "ucmp" => Some(Elementwise::Converting),
        name => PLAIN.split(' ').any(|plain| plain == name).then_some(Elementwise::Plain),
    }
}
