//! Constants and global variables.

use super::{Context, Linkage, Opcode, Type, TypeKind, Value, array};

impl Context {
    pub fn bool(&self, value: bool) -> Value<'_> {
        self.int(1).const_int(value.into())
    }

    pub fn i32(&self, value: i32) -> Value<'_> {
        self.int(32).const_int(value as u64)
    }

    pub fn i64(&self, value: i64) -> Value<'_> {
        self.int(64).const_int(value as u64)
    }

    /// An array of exactly these bytes.
    pub fn bytes(&self, bytes: &[u8]) -> Value<'_> {
        let start = bytes.as_ptr().cast();
        Value::new(ffi!(LLVMConstStringInContext2(self.raw(), start, bytes.len(), 1)))
    }
}

impl<'c> Type<'c> {
    pub fn zero(self) -> Value<'c> {
        Value::new(ffi!(LLVMConstNull(self.raw())))
    }

    pub fn all_ones(self) -> Value<'c> {
        Value::new(ffi!(LLVMConstAllOnes(self.raw())))
    }

    pub fn undef(self) -> Value<'c> {
        Value::new(ffi!(LLVMGetUndef(self.raw())))
    }

    pub fn poison(self) -> Value<'c> {
        Value::new(ffi!(LLVMGetPoison(self.raw())))
    }

    /// An integer, cut or zero-extended to this type; a vector repeats it.
    pub fn const_int(self, value: u64) -> Value<'c> {
        self.const_words(&[value])
    }

    /// An integer of any width, low word first; a vector repeats it.
    pub fn const_words(self, words: &[u64]) -> Value<'c> {
        let (scalar, count) = (self.scalar().raw(), words.len() as u32);
        self.repeat(Value::new(ffi!(LLVMConstIntOfArbitraryPrecision(
            scalar,
            count,
            words.as_ptr()
        ))))
    }

    /// The nearest float of this type; a vector repeats it.
    pub fn const_float(self, value: f64) -> Value<'c> {
        self.repeat(Value::new(ffi!(LLVMConstReal(self.scalar().raw(), value))))
    }

    /// The float with exactly these bits, a NaN's payload too; a vector repeats it.
    pub fn const_float_bits(self, bits: u64) -> Value<'c> {
        let scalar = self.scalar();
        let width = scalar.bits().expect("a float has a width");
        let context = ffi!(LLVMGetTypeContext(self.raw()));
        let int = Type::new(ffi!(LLVMIntTypeInContext(context, width)));
        self.repeat(Value::new(ffi!(LLVMConstBitCast(int.const_int(bits).raw(), scalar.raw()))))
    }

    fn repeat(self, scalar: Value<'c>) -> Value<'c> {
        self.lanes().map_or(scalar, |length| self.const_composite(&vec![scalar; length as usize]))
    }

    /// A vector, an array or a struct of constants.
    pub fn const_composite(self, members: &[Value<'c>]) -> Value<'c> {
        let (start, count) = (array(members), members.len() as u32);
        Value::new(match self.kind() {
            TypeKind::Vector { .. } => ffi!(LLVMConstVector(start, count)),
            TypeKind::Array { length } => {
                ffi!(LLVMConstArray2(self.element().raw(), start, length))
            }
            _ => ffi!(LLVMConstNamedStruct(self.raw(), start, count)),
        })
    }
}

impl<'c> Value<'c> {
    pub fn is_constant(self) -> bool {
        ffi!(LLVMIsConstant(self.raw())) != 0
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        ffi!(LLVMIsUndef(self.raw())) != 0
    }

    /// Whether this is the zero of its type.
    pub fn is_zero(self) -> bool {
        ffi!(LLVMIsNull(self.raw())) != 0
    }

    fn is_small_int(self) -> bool {
        !ffi!(LLVMIsAConstantInt(self.raw())).is_null()
            && matches!(self.ty().kind(), TypeKind::Int { bits: ..=64 })
    }

    /// A constant integer of up to 64 bits, zero-extended.
    pub fn as_unsigned(self) -> Option<u64> {
        self.is_small_int().then(|| ffi!(LLVMConstIntGetZExtValue(self.raw())))
    }

    /// A constant integer of up to 64 bits, sign-extended.
    pub fn as_signed(self) -> Option<i64> {
        self.is_small_int().then(|| ffi!(LLVMConstIntGetSExtValue(self.raw())))
    }

    /// A constant float, as the nearest double.
    pub fn as_float(self) -> Option<f64> {
        let constant = Self::maybe(ffi!(LLVMIsAConstantFP(self.raw())))?;
        self.ty().is_float().then(|| ffi!(LLVMConstRealGetDouble(constant.raw(), &mut 0)))
    }

    /// The operation of a constant expression.
    pub fn expression_opcode(self) -> Option<Opcode> {
        let expression = Self::maybe(ffi!(LLVMIsAConstantExpr(self.raw())))?;
        Some(ffi!(LLVMGetConstOpcode(expression.raw())).into())
    }

    pub fn is_global_variable(self) -> bool {
        !ffi!(LLVMIsAGlobalVariable(self.raw())).is_null()
    }

    /// What a global variable holds, or a function's signature.
    pub fn value_type(self) -> Type<'c> {
        Type::new(ffi!(LLVMGlobalGetValueType(self.raw())))
    }

    pub fn initializer(self) -> Option<Self> {
        Self::maybe(ffi!(LLVMGetInitializer(self.raw())))
    }

    pub fn set_initializer(self, value: Self) {
        ffi!(LLVMSetInitializer(self.raw(), value.raw()));
    }

    pub fn is_read_only(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.raw())) != 0
    }

    pub fn set_read_only(self, read_only: bool) {
        ffi!(LLVMSetGlobalConstant(self.raw(), read_only.into()));
    }

    /// Says that a global's address has no meaning, so that equal ones may merge.
    pub fn set_unnamed_address(self) {
        use inkwell::llvm_sys::LLVMUnnamedAddr::LLVMGlobalUnnamedAddr;
        ffi!(LLVMSetUnnamedAddress(self.raw(), LLVMGlobalUnnamedAddr));
    }

    /// Says that a global may hold other than its initialiser when the code starts.
    pub fn set_externally_initialized(self) {
        ffi!(LLVMSetExternallyInitialized(self.raw(), 1));
    }

    /// A constant pointer in another address space.
    pub fn const_pointer_cast(self, to: Type<'c>) -> Self {
        Self::new(ffi!(LLVMConstPointerCast(self.raw(), to.raw())))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        ffi!(LLVMSetLinkage(self.raw(), linkage.into()));
    }

    pub fn is_internal(self) -> bool {
        Linkage::from(ffi!(LLVMGetLinkage(self.raw()))) == Linkage::Internal
    }

    /// Whether a function has no body, or a global no initialiser.
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.raw())) != 0
    }

    /// Removes an unused global variable.
    pub fn erase_global(self) {
        ffi!(LLVMDeleteGlobal(self.raw()));
    }
}
