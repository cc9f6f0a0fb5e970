//! Reading and adjusting instructions.

use super::{AtomicOrdering, AtomicRMWBinOp, Block, FloatPredicate, IntPredicate};
use super::{Opcode, Type, Value};

/// LLVM's fast-math flags.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FastMath(u32);

impl FastMath {
    pub const REASSOCIATE: Self = Self(1);
    pub const NO_NANS: Self = Self(1 << 1);
    pub const NO_INFINITIES: Self = Self(1 << 2);
    pub const NO_SIGNED_ZEROS: Self = Self(1 << 3);
    pub const RECIPROCAL: Self = Self(1 << 4);
    pub const CONTRACT: Self = Self(1 << 5);
    pub const ALL: Self = Self((1 << 7) - 1);

    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }
}

impl std::ops::BitOr for FastMath {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The builder folds constants, so each setter here does nothing to a value that is no instruction
/// of a kind that it fits.
impl<'c> Value<'c> {
    pub fn opcode(self) -> Option<Opcode> {
        let instruction = Self::maybe(ffi!(LLVMIsAInstruction(self.raw())))?;
        Some(ffi!(LLVMGetInstructionOpcode(instruction.raw())).into())
    }

    pub fn is_phi(self) -> bool {
        self.opcode() == Some(Opcode::Phi)
    }

    /// Whether this is a `getelementptr`, as an instruction or as a constant.
    pub fn is_gep(self) -> bool {
        self.opcode().or(self.expression_opcode()) == Some(Opcode::GetElementPtr)
    }

    /// The pointer that a `getelementptr` instruction starts from.
    pub fn gep_base(self) -> Option<Self> {
        (self.opcode() == Some(Opcode::GetElementPtr)).then(|| self.operand(0))
    }

    /// The pointer that a chain of `getelementptr`s, instructions or constants, starts from.
    pub fn without_offsets(mut self) -> Self {
        while self.is_gep() {
            self = self.operand(0);
        }
        self
    }

    pub fn block(self) -> Block<'c> {
        Block::new(ffi!(LLVMGetInstructionParent(self.raw())))
    }

    pub fn next(self) -> Option<Self> {
        Self::maybe(ffi!(LLVMGetNextInstruction(self.raw())))
    }

    pub fn previous(self) -> Option<Self> {
        Self::maybe(ffi!(LLVMGetPreviousInstruction(self.raw())))
    }

    /// Removes an unused instruction.
    pub fn erase(self) {
        ffi!(LLVMInstructionEraseFromParent(self.raw()));
    }

    fn may_wrap(self) -> bool {
        matches!(self.opcode(), Some(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl))
    }

    pub fn set_no_wrap(self, signed: bool, unsigned: bool) {
        if self.may_wrap() {
            ffi!(LLVMSetNSW(self.raw(), signed.into()));
            ffi!(LLVMSetNUW(self.raw(), unsigned.into()));
        }
    }

    /// Whether an `or` is known to join no two set bits, which makes it an addition.
    pub fn is_disjoint(self) -> bool {
        self.opcode() == Some(Opcode::Or) && ffi!(LLVMGetIsDisjoint(self.raw())) != 0
    }

    fn takes_fast_math(self) -> bool {
        self.opcode().is_some() && ffi!(LLVMCanValueUseFastMathFlags(self.raw())) != 0
    }

    pub fn fast_math(self) -> FastMath {
        FastMath(if self.takes_fast_math() { ffi!(LLVMGetFastMathFlags(self.raw())) } else { 0 })
    }

    /// Adds to the flags that an instruction has.
    pub fn add_fast_math(self, flags: FastMath) {
        if self.takes_fast_math() {
            ffi!(LLVMSetFastMathFlags(self.raw(), flags.0));
        }
    }

    pub fn int_predicate(self) -> IntPredicate {
        ffi!(LLVMGetICmpPredicate(self.raw())).into()
    }

    pub fn float_predicate(self) -> FloatPredicate {
        ffi!(LLVMGetFCmpPredicate(self.raw())).into()
    }

    pub fn is_volatile(self) -> bool {
        ffi!(LLVMGetVolatile(self.raw())) != 0
    }

    pub fn set_volatile(self, volatile: bool) {
        ffi!(LLVMSetVolatile(self.raw(), volatile.into()));
    }

    /// The ordering of a load, a store, a fence or an `atomicrmw`.
    pub fn ordering(self) -> AtomicOrdering {
        ffi!(LLVMGetOrdering(self.raw())).into()
    }

    pub fn set_ordering(self, ordering: AtomicOrdering) {
        ffi!(LLVMSetOrdering(self.raw(), ordering.into()));
    }

    /// Says that an atomic instruction or a fence orders nothing for other threads.
    pub fn set_single_thread(self) {
        ffi!(LLVMSetAtomicSingleThread(self.raw(), 1));
    }

    /// Whether an atomic instruction need only be atomic within its thread.
    pub fn is_thread_local_atomic(self) -> bool {
        ffi!(LLVMIsAtomicSingleThread(self.raw())) != 0
    }

    pub fn atomic_operation(self) -> AtomicRMWBinOp {
        ffi!(LLVMGetAtomicRMWBinOp(self.raw())).into()
    }

    pub fn allocated_type(self) -> Type<'c> {
        Type::new(ffi!(LLVMGetAllocatedType(self.raw())))
    }

    /// The type that a `getelementptr`, instruction or constant, steps through.
    pub fn source_type(self) -> Type<'c> {
        Type::new(ffi!(LLVMGetGEPSourceElementType(self.raw())))
    }

    /// The path of an `extractvalue` or an `insertvalue`.
    pub fn member_path(self) -> Vec<u32> {
        let count = ffi!(LLVMGetNumIndices(self.raw())) as usize;
        let start = ffi!(LLVMGetIndices(self.raw()));
        // SAFETY: the instruction holds that many indices, and at least one.
        unsafe { std::slice::from_raw_parts(start, count) }.to_vec()
    }

    pub fn callee(self) -> Self {
        Self::new(ffi!(LLVMGetCalledValue(self.raw())))
    }

    pub fn arguments(self) -> impl Iterator<Item = Self> {
        self.operands().take(ffi!(LLVMGetNumArgOperands(self.raw())) as usize)
    }

    pub fn add_incoming(self, value: Self, from: Block<'c>) {
        ffi!(LLVMAddIncoming(self.raw(), &mut value.raw(), &mut from.raw(), 1));
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(self) -> impl Iterator<Item = (Self, Block<'c>)> {
        (0..ffi!(LLVMCountIncoming(self.raw()))).map(move |index| {
            (self.operand(index), Block::new(ffi!(LLVMGetIncomingBlock(self.raw(), index))))
        })
    }

    /// A terminator's targets; a conditional branch lists the one for true first.
    pub fn successors(self) -> impl Iterator<Item = Block<'c>> {
        (0..ffi!(LLVMGetNumSuccessors(self.raw())))
            .map(move |index| Block::new(ffi!(LLVMGetSuccessor(self.raw(), index))))
    }
}
