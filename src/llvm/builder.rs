//! Writing instructions.

use inkwell::llvm_sys::prelude::LLVMBuilderRef;

use super::{AtomicOrdering, AtomicRMWBinOp, FloatPredicate, IntPredicate, Opcode};
use super::{Block, Context, Type, UNNAMED, Value, array, c_name};

/// The most members that a constant may have for an insertion into it to be folded.
const MOST_FOLDED: u64 = 64;

/// Appends instructions, and folds those whose operands are constants.
pub struct Builder<'c> {
    pub context: &'c Context,
    inner: inkwell::builder::Builder<'c>,
}

macro_rules! binary_operations {
    ($($name:ident $opcode:ident),*) => {$(
        pub fn $name(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
            self.binary(Opcode::$opcode, left, right)
        }
    )*};
}

impl<'c> Builder<'c> {
    pub fn new(context: &'c Context) -> Self {
        Self { context, inner: context.inner.create_builder() }
    }

    pub(super) fn raw(&self) -> LLVMBuilderRef {
        self.inner.as_mut_ptr()
    }

    pub fn at_end(&self, block: Block<'c>) {
        ffi!(LLVMPositionBuilderAtEnd(self.raw(), block.raw()));
    }

    pub fn before(&self, instruction: Value<'c>) {
        ffi!(LLVMPositionBuilderBefore(self.raw(), instruction.raw()));
        // LLVM would give that instruction's location to all that is written from now on.
        self.set_location(None);
    }

    pub fn block(&self) -> Block<'c> {
        Block::new(ffi!(LLVMGetInsertBlock(self.raw())))
    }

    /// A new block at the end of the function being written.
    pub fn new_block(&self, name: &str) -> Block<'c> {
        self.context.append_block(self.block().function(), name)
    }

    pub fn binary(&self, opcode: Opcode, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let (left, right) = (left.raw(), right.raw());
        Value::new(ffi!(LLVMBuildBinOp(self.raw(), opcode.into(), left, right, UNNAMED)))
    }

    binary_operations!(add Add, sub Sub, mul Mul, udiv UDiv, urem URem, and And, or Or, xor Xor);
    binary_operations!(shl Shl, lshr LShr, ashr AShr, fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv);

    pub fn not(&self, value: Value<'c>) -> Value<'c> {
        self.xor(value, value.ty().all_ones())
    }

    pub fn fneg(&self, value: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFNeg(self.raw(), value.raw(), UNNAMED)))
    }

    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFreeze(self.raw(), value.raw(), UNNAMED)))
    }

    /// Any cast; a value that has the type already stays as it is.
    pub fn cast(&self, opcode: Opcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildCast(self.raw(), opcode.into(), value.raw(), to.raw(), UNNAMED)))
    }

    pub fn bitcast(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        self.cast(Opcode::BitCast, value, to)
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Value<'c>, to: Type<'c>, signed: bool) -> Value<'c> {
        let (value, to) = (value.raw(), to.raw());
        Value::new(ffi!(LLVMBuildIntCast2(self.raw(), value, to, signed.into(), UNNAMED)))
    }

    /// Truncates an integer, or extends it with zeros.
    pub fn resize_unsigned(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        self.resize(value, to, false)
    }

    /// Truncates an integer, or extends it with its sign.
    pub fn resize_signed(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        self.resize(value, to, true)
    }

    pub fn icmp(&self, predicate: IntPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let (left, right) = (left.raw(), right.raw());
        Value::new(ffi!(LLVMBuildICmp(self.raw(), predicate.into(), left, right, UNNAMED)))
    }

    pub fn fcmp(&self, predicate: FloatPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let (left, right) = (left.raw(), right.raw());
        Value::new(ffi!(LLVMBuildFCmp(self.raw(), predicate.into(), left, right, UNNAMED)))
    }

    pub fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        let (condition, yes, no) = (condition.raw(), yes.raw(), no.raw());
        Value::new(ffi!(LLVMBuildSelect(self.raw(), condition, yes, no, UNNAMED)))
    }

    pub fn extract_element(&self, vector: Value<'c>, index: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildExtractElement(self.raw(), vector.raw(), index.raw(), UNNAMED)))
    }

    pub fn insert_element(&self, vector: Value<'c>, new: Value<'c>, index: Value<'c>) -> Value<'c> {
        let (vector, new, index) = (vector.raw(), new.raw(), index.raw());
        Value::new(ffi!(LLVMBuildInsertElement(self.raw(), vector, new, index, UNNAMED)))
    }

    /// Picks elements of two vectors laid end to end; `u32::MAX` picks poison.
    pub fn shuffle(&self, first: Value<'c>, second: Value<'c>, picks: &[u32]) -> Value<'c> {
        let int = self.context.int(32);
        let pick =
            |&pick: &u32| if pick == u32::MAX { int.poison() } else { int.const_int(pick.into()) };
        let picks: Vec<_> = picks.iter().map(pick).collect();
        let mask = int.vector(picks.len() as u32).const_composite(&picks).raw();
        let (first, second) = (first.raw(), second.raw());
        Value::new(ffi!(LLVMBuildShuffleVector(self.raw(), first, second, mask, UNNAMED)))
    }

    pub fn splat(&self, scalar: Value<'c>, length: u32) -> Value<'c> {
        let empty = scalar.ty().vector(length).poison();
        let first = self.insert_element(empty, scalar, self.context.i32(0));
        self.shuffle(first, empty, &vec![0; length as usize])
    }

    /// A member of a vector, an array or a struct.
    pub fn extract(&self, composite: Value<'c>, index: u32) -> Value<'c> {
        if composite.ty().lanes().is_some() {
            return self.extract_element(composite, self.context.i32(index as i32));
        }
        Value::new(ffi!(LLVMBuildExtractValue(self.raw(), composite.raw(), index, UNNAMED)))
    }

    /// A member of a struct, taken from the `insertvalue` that put it there if there is one.
    pub fn member(&self, whole: Value<'c>, index: u32) -> Value<'c> {
        let mut earlier = whole;
        for _ in 0..whole.ty().member_count() {
            if earlier.opcode() != Some(Opcode::InsertValue) {
                break;
            }
            match earlier.member_path()[..] {
                [only] if only == index => return earlier.operand(1),
                [_] => earlier = earlier.operand(0),
                _ => break,
            }
        }
        self.extract(whole, index)
    }

    /// A vector, an array or a struct with one member replaced.
    pub fn insert(&self, composite: Value<'c>, new: Value<'c>, index: u32) -> Value<'c> {
        if composite.ty().lanes().is_some() {
            return self.insert_element(composite, new, self.context.i32(index as i32));
        }
        let insert = |new: Value<'c>| {
            Value::new(ffi!(LLVMBuildInsertValue(
                self.raw(),
                composite.raw(),
                new.raw(),
                index,
                UNNAMED
            )))
        };
        if composite.ty().member_count() <= MOST_FOLDED
            || !(composite.is_constant() && new.is_constant())
        {
            return insert(new);
        }
        // Folding an insertion into a constant copies every member, which is slow for a large one. So
        // the instruction is built on a placeholder that is no constant.
        let stand_in = self.freeze(new);
        let inserted = insert(stand_in);
        inserted.set_operand(1, new);
        stand_in.erase();
        inserted
    }

    /// A vector, an array or a struct made of its members.
    pub fn compose(&self, ty: Type<'c>, members: impl IntoIterator<Item = Value<'c>>) -> Value<'c> {
        (0..).zip(members).fold(ty.poison(), |so_far, (at, new)| self.insert(so_far, new, at))
    }

    pub fn alloca(&self, ty: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildAlloca(self.raw(), ty.raw(), UNNAMED)))
    }

    /// Room for `count` values, allocated each time that the instruction runs.
    pub fn alloca_array(&self, ty: Type<'c>, count: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildArrayAlloca(self.raw(), ty.raw(), count.raw(), UNNAMED)))
    }

    /// Starts or ends the lifetime of a whole allocation.
    pub fn mark_lifetime(&self, allocation: Value<'c>, start: bool) -> Value<'c> {
        let name = if start { "llvm.lifetime.start" } else { "llvm.lifetime.end" };
        let arguments = [self.context.i64(-1), allocation];
        let first = if cfg!(feature = "llvm19") { 0 } else { 1 };
        self.intrinsic(name, &[allocation.ty()], &arguments[first..])
    }

    /// A load with the type's own alignment.
    pub fn load(&self, ty: Type<'c>, pointer: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildLoad2(self.raw(), ty.raw(), pointer.raw(), UNNAMED)))
    }

    pub fn load_aligned(&self, ty: Type<'c>, pointer: Value<'c>, alignment: u32) -> Value<'c> {
        let load = self.load(ty, pointer);
        load.set_alignment(alignment);
        load
    }

    /// A store with the type's own alignment.
    pub fn store(&self, value: Value<'c>, pointer: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildStore(self.raw(), value.raw(), pointer.raw())))
    }

    pub fn store_aligned(&self, value: Value<'c>, pointer: Value<'c>, alignment: u32) -> Value<'c> {
        let store = self.store(value, pointer);
        store.set_alignment(alignment);
        store
    }

    /// `getelementptr`.
    pub fn gep(&self, ty: Type<'c>, base: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
        let (start, count) = (array(indices), indices.len() as u32);
        Value::new(ffi!(LLVMBuildGEP2(self.raw(), ty.raw(), base.raw(), start, count, UNNAMED)))
    }

    /// `getelementptr inbounds`.
    pub fn gep_in_bounds(&self, ty: Type<'c>, base: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
        let (ty, start, count) = (ty.raw(), array(indices), indices.len() as u32);
        Value::new(ffi!(LLVMBuildInBoundsGEP2(self.raw(), ty, base.raw(), start, count, UNNAMED)))
    }

    /// A pointer moved by a signed count of bytes.
    pub fn offset(&self, base: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        self.gep(self.context.int(8), base, &[bytes])
    }

    /// `llvm.memcpy`, with an alignment that both sides have.
    pub fn copy(&self, to: Value<'c>, from: Value<'c>, bytes: Value<'c>, align: u32) -> Value<'c> {
        self.copy_between((to, align), (from, align), bytes, false)
    }

    /// `llvm.memcpy`, between pointers that each have an alignment.
    pub fn copy_between(
        &self,
        (to, to_align): (Value<'c>, u32),
        (from, from_align): (Value<'c>, u32),
        bytes: Value<'c>,
        volatile: bool,
    ) -> Value<'c> {
        let (to, from, bytes) = (to.raw(), from.raw(), bytes.raw());
        let copy =
            Value::new(ffi!(LLVMBuildMemCpy(self.raw(), to, to_align, from, from_align, bytes)));
        copy.set_operand(3, self.context.bool(volatile));
        copy
    }

    /// `llvm.memset`, with zeros.
    pub fn clear(&self, to: Value<'c>, bytes: Value<'c>, align: u32) -> Value<'c> {
        let zero = self.context.int(8).zero().raw();
        Value::new(ffi!(LLVMBuildMemSet(self.raw(), to.raw(), zero, bytes.raw(), align)))
    }

    pub fn atomic_update(
        &self,
        operation: AtomicRMWBinOp,
        pointer: Value<'c>,
        value: Value<'c>,
        ordering: AtomicOrdering,
    ) -> Value<'c> {
        let (operation, ordering) = (operation.into(), ordering.into());
        let (pointer, value) = (pointer.raw(), value.raw());
        Value::new(ffi!(LLVMBuildAtomicRMW(self.raw(), operation, pointer, value, ordering, 0)))
    }

    /// `cmpxchg`, which yields the old value and whether it was replaced.
    pub fn compare_exchange(
        &self,
        pointer: Value<'c>,
        [expected, new]: [Value<'c>; 2],
        [success, failure]: [AtomicOrdering; 2],
    ) -> Value<'c> {
        Value::new(ffi!(LLVMBuildAtomicCmpXchg(
            self.raw(),
            pointer.raw(),
            expected.raw(),
            new.raw(),
            success.into(),
            failure.into(),
            0,
        )))
    }

    pub fn fence(&self, ordering: AtomicOrdering) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFence(self.raw(), ordering.into(), 0, UNNAMED)))
    }

    pub fn call(&self, function: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        self.call_pointer(function.value_type(), function, arguments)
    }

    pub fn call_pointer(&self, ty: Type<'c>, callee: Value<'c>, args: &[Value<'c>]) -> Value<'c> {
        let (start, count) = (array(args), args.len() as u32);
        Value::new(ffi!(LLVMBuildCall2(self.raw(), ty.raw(), callee.raw(), start, count, UNNAMED)))
    }

    /// The function of this name in the module being written, which is declared if it is new.
    pub fn declare(&self, name: &str, ty: Type<'c>) -> Value<'c> {
        let (module, name) =
            (ffi!(LLVMGetGlobalParent(self.block().function().raw())), c_name(name));
        Value::maybe(ffi!(LLVMGetNamedFunction(module, name.as_ptr())))
            .unwrap_or_else(|| Value::new(ffi!(LLVMAddFunction(module, name.as_ptr(), ty.raw()))))
    }

    /// Calls an intrinsic, named without suffixes, at the types that it is overloaded on.
    pub fn intrinsic(&self, name: &str, overloads: &[Type<'c>], args: &[Value<'c>]) -> Value<'c> {
        let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "LLVM has no intrinsic {name}");
        let module = ffi!(LLVMGetGlobalParent(self.block().function().raw()));
        let (start, count) = (array(overloads), overloads.len());
        self.call(Value::new(ffi!(LLVMGetIntrinsicDeclaration(module, id, start, count))), args)
    }

    /// Calls an intrinsic that is overloaded on its first argument alone, such as `llvm.fma`.
    pub fn apply(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        self.intrinsic(name, &[arguments[0].ty()], arguments)
    }

    pub fn phi(&self, ty: Type<'c>, incoming: &[(Value<'c>, Block<'c>)]) -> Value<'c> {
        let phi = Value::new(ffi!(LLVMBuildPhi(self.raw(), ty.raw(), UNNAMED)));
        for &(value, from) in incoming {
            phi.add_incoming(value, from);
        }
        phi
    }

    pub fn jump(&self, target: Block<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildBr(self.raw(), target.raw())))
    }

    pub fn branch(&self, condition: Value<'c>, yes: Block<'c>, no: Block<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildCondBr(self.raw(), condition.raw(), yes.raw(), no.raw())))
    }

    pub fn switch(
        &self,
        selector: Value<'c>,
        default: Block<'c>,
        cases: &[(Value<'c>, Block<'c>)],
    ) -> Value<'c> {
        let count = cases.len() as u32;
        let switch = ffi!(LLVMBuildSwitch(self.raw(), selector.raw(), default.raw(), count));
        for (value, target) in cases {
            ffi!(LLVMAddCase(switch, value.raw(), target.raw()));
        }
        Value::new(switch)
    }

    pub fn ret(&self, value: Option<Value<'c>>) -> Value<'c> {
        Value::new(match value {
            Some(value) => ffi!(LLVMBuildRet(self.raw(), value.raw())),
            None => ffi!(LLVMBuildRetVoid(self.raw())),
        })
    }

    pub fn unreachable(&self) -> Value<'c> {
        Value::new(ffi!(LLVMBuildUnreachable(self.raw())))
    }

    /// Appends a copy of an instruction, with its flags and metadata and these leading operands.
    pub fn copy_instruction(&self, instruction: Value<'c>, operands: &[Value<'c>]) -> Value<'c> {
        let copy = Value::new(ffi!(LLVMInstructionClone(instruction.raw())));
        for (index, &operand) in (0..).zip(operands) {
            copy.set_operand(index, operand);
        }
        ffi!(LLVMInsertIntoBuilder(self.raw(), copy.raw()));
        copy
    }
}
