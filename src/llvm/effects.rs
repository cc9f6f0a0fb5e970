//! What an instruction does, as far as moving or widening it goes.

use super::{AtomicOrdering, Opcode, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The result follows from the operands.
    Pure,
    /// A hint to the optimiser, which can go.
    Hint,
    Load,
    Store,
    /// An atomic or volatile load.
    OrderedLoad,
    /// An atomic or volatile store.
    OrderedStore,
    /// An atomic update, with or without a comparison.
    Update,
    Fence,
    /// A call that can do anything, or a new variable.
    Unknown,
}

const HINTS: &[&str] = &[
    "llvm.assume",
    "llvm.experimental.noalias.scope.decl",
    "llvm.lifetime.end",
    "llvm.lifetime.start",
    "llvm.prefetch",
];

impl<'c> Value<'c> {
    pub fn effect(self) -> Effect {
        let is_plain = || !self.is_volatile() && self.ordering() == AtomicOrdering::NotAtomic;
        match self.opcode() {
            Some(Opcode::Load) if is_plain() => Effect::Load,
            Some(Opcode::Load) => Effect::OrderedLoad,
            Some(Opcode::Store) if is_plain() => Effect::Store,
            Some(Opcode::Store) => Effect::OrderedStore,
            Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => Effect::Update,
            Some(Opcode::Fence) => Effect::Fence,
            Some(Opcode::Alloca) => Effect::Unknown,
            Some(Opcode::Call) if self.called_intrinsic().is_some_and(|it| HINTS.contains(&it)) => {
                Effect::Hint
            }
            Some(Opcode::Call) if !self.callee().is_pure_function() => Effect::Unknown,
            _ => Effect::Pure,
        }
    }

    /// Which operand of a memory access is its pointer, and the type that it accesses.
    pub fn accessed(self) -> Option<(u32, Type<'c>)> {
        match self.opcode()? {
            Opcode::Load => Some((0, self.ty())),
            Opcode::Store => Some((1, self.operand(0).ty())),
            Opcode::AtomicRMW | Opcode::AtomicCmpXchg => Some((0, self.operand(1).ty())),
            _ => None,
        }
    }

    /// The pointer of a memory access.
    pub fn accessed_pointer(self) -> Option<Self> {
        self.accessed().map(|(operand, _)| self.operand(operand))
    }

    /// The name of the intrinsic that this is a call of.
    pub fn called_intrinsic(self) -> Option<&'static str> {
        let callee = (self.opcode() == Some(Opcode::Call)).then(|| self.callee())?;
        callee.is_function().then(|| callee.intrinsic_name())?
    }

    /// Whether this is an integer minimum or maximum.
    pub fn is_clamp(self) -> bool {
        matches!(
            self.called_intrinsic(),
            Some("llvm.smin" | "llvm.smax" | "llvm.umin" | "llvm.umax")
        )
    }

    /// Whether this is a quotient or a remainder of integers.
    pub fn is_division(self) -> bool {
        matches!(self.opcode(), Some(Opcode::SDiv | Opcode::UDiv | Opcode::SRem | Opcode::URem))
    }
}
