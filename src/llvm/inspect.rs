//! The rarer facts of types, constants, symbols and instructions, which only a writer of IR that
//! others made has to ask for.

use std::ffi::CStr;
use std::ptr;

use inkwell::llvm_sys::{LLVMTypeKind, target};

use super::{AtomicOrdering, AttributePlace, Block, Layout, Linkage, Opcode, Type, Value};

/// `target("name", types…, integers…)`.
pub struct TargetType<'c> {
    pub name: String,
    pub types: Vec<Type<'c>>,
    pub integers: Vec<u32>,
}

impl<'c> Type<'c> {
    pub fn is_brain_float(self) -> bool {
        ffi!(LLVMGetTypeKind(self.raw())) == LLVMTypeKind::LLVMBFloatTypeKind
    }

    /// Whether this is the type of a label, of metadata or of a token, which stand for no data.
    pub fn is_marker(self) -> bool {
        use LLVMTypeKind::{LLVMLabelTypeKind, LLVMMetadataTypeKind, LLVMTokenTypeKind};
        let kind = ffi!(LLVMGetTypeKind(self.raw()));
        matches!(kind, LLVMLabelTypeKind | LLVMMetadataTypeKind | LLVMTokenTypeKind)
    }

    pub fn is_packed(self) -> bool {
        ffi!(LLVMIsPackedStruct(self.raw())) != 0
    }

    /// The name of a struct that has one.
    pub fn struct_name(self) -> Option<String> {
        if ffi!(LLVMIsLiteralStruct(self.raw())) != 0 {
            return None;
        }
        let name = ffi!(LLVMGetStructName(self.raw()));
        // SAFETY: a name ends in a zero.
        (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }

    /// The members of a struct.
    pub fn members(self) -> impl Iterator<Item = Self> {
        (0..self.member_count() as u32).map(move |index| self.member(index))
    }

    /// The parameters of a function type.
    pub fn parameters(self) -> Vec<Self> {
        let mut types = vec![ptr::null_mut(); ffi!(LLVMCountParamTypes(self.raw())) as usize];
        ffi!(LLVMGetParamTypes(self.raw(), types.as_mut_ptr()));
        types.into_iter().map(Self::new).collect()
    }

    pub fn is_variadic(self) -> bool {
        ffi!(LLVMIsFunctionVarArg(self.raw())) != 0
    }

    pub fn as_target_type(self) -> Option<TargetType<'c>> {
        if !self.is_opaque() {
            return None;
        }
        let raw = self.raw();
        let name = ffi!(LLVMGetTargetExtTypeName(raw));
        let types = 0..ffi!(LLVMGetTargetExtTypeNumTypeParams(raw));
        let integers = 0..ffi!(LLVMGetTargetExtTypeNumIntParams(raw));
        Some(TargetType {
            // SAFETY: the name ends in a zero.
            name: unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned(),
            types: types
                .map(|at| Self::new(ffi!(LLVMGetTargetExtTypeTypeParam(raw, at))))
                .collect(),
            integers: integers.map(|at| ffi!(LLVMGetTargetExtTypeIntParam(raw, at))).collect(),
        })
    }
}

impl Layout<'_> {
    pub fn is_little_endian(self) -> bool {
        // SAFETY: the layout is live.
        unsafe { target::LLVMByteOrder(self.0) == target::LLVMByteOrdering::LLVMLittleEndian }
    }
}

/// Constants and symbols.
impl<'c> Value<'c> {
    /// A member of a constant vector, array or struct that is no expression.
    pub fn constant_member(self, index: u32) -> Option<Self> {
        Self::maybe(ffi!(LLVMGetAggregateElement(self.raw(), index)))
    }

    /// The bits of a constant integer or float of up to 64 bits.
    pub fn number_bits(self) -> Option<u64> {
        if !self.is_constant() || !self.ty().is_float() {
            return self.as_unsigned();
        }
        let context = ffi!(LLVMGetTypeContext(self.ty().raw()));
        let int = ffi!(LLVMIntTypeInContext(context, self.ty().bits()?));
        Self::new(ffi!(LLVMConstBitCast(self.raw(), int))).as_unsigned()
    }

    /// Whether this is a function, a global variable or an alias.
    pub fn is_symbol(self) -> bool {
        !ffi!(LLVMIsAGlobalValue(self.raw())).is_null()
    }

    pub fn is_assembly(self) -> bool {
        !ffi!(LLVMIsAInlineAsm(self.raw())).is_null()
    }

    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.raw())).is_null()
    }

    pub fn linkage(self) -> Linkage {
        ffi!(LLVMGetLinkage(self.raw())).into()
    }

    pub fn is_thread_local(self) -> bool {
        ffi!(LLVMIsThreadLocal(self.raw())) != 0
    }

    /// The number of one of LLVM's own attributes of a function, such as `align 4`.
    pub fn attribute_number(self, place: AttributePlace, name: &str) -> Option<u64> {
        self.attribute(place, name).map(|attribute| attribute.number())
    }

    /// Whether a function keeps no copy of a pointer parameter.
    pub fn never_captures(self, index: u32) -> bool {
        let name = if cfg!(feature = "llvm19") { "nocapture" } else { "captures" };
        self.attribute_number(AttributePlace::Parameter(index), name) == Some(0)
    }

    /// Whether a function writes no memory: the higher of each two bits of `memory` is clear.
    pub fn never_writes(self) -> bool {
        const WRITES: u64 = 0xAAAA_AAAA;
        let effects = self.attribute_number(AttributePlace::Function, "memory");
        effects.is_some_and(|effects| effects & WRITES == 0)
    }
}

/// Instructions.
impl<'c> Value<'c> {
    /// The type that a call gives its callee, which need not be the callee's own.
    pub fn called_type(self) -> Type<'c> {
        Type::new(ffi!(LLVMGetCalledFunctionType(self.raw())))
    }

    /// The function that an instruction calls, if it is a direct call.
    pub fn called_function(self) -> Option<Self> {
        let is_call = self.opcode() == Some(Opcode::Call);
        is_call.then(|| self.callee()).filter(|callee| callee.is_function())
    }

    /// The text of an operand such as `metadata !"round.tonearest"`.
    pub fn as_text(self) -> Option<String> {
        let mut length = 0;
        let start = ffi!(LLVMGetMDString(self.raw(), &mut length));
        (!start.is_null()).then(|| super::read::copy_text(start, length as usize))
    }

    /// Whether an instruction promises no signed wrap, and no unsigned wrap.
    pub fn no_wrap(self) -> (bool, bool) {
        match self.opcode() {
            Some(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl) => {
                (ffi!(LLVMGetNSW(self.raw())) != 0, ffi!(LLVMGetNUW(self.raw())) != 0)
            }
            _ => (false, false),
        }
    }

    /// Whether a `getelementptr`, instruction or constant, is `inbounds`.
    pub fn is_in_bounds(self) -> bool {
        ffi!(LLVMIsInBounds(self.raw())) != 0
    }

    /// Whether it converts between a float and an integer of over 64 bits.
    pub fn converts_wide_integer(self) -> bool {
        let integer = match self.opcode() {
            Some(Opcode::UIToFP | Opcode::SIToFP) => self.operand(0),
            Some(Opcode::FPToUI | Opcode::FPToSI) => self,
            _ => return false,
        };
        integer.ty().bits() > Some(64)
    }

    /// Whether an instruction is `ptrtoint`, or its sibling `ptrtoaddr` of LLVM 22.
    pub fn takes_address(self) -> bool {
        match self.opcode() {
            #[cfg(not(feature = "llvm19"))]
            Some(Opcode::PtrToAddr) => true,
            opcode => opcode == Some(Opcode::PtrToInt),
        }
    }

    /// What a `shufflevector` picks, with `None` for poison.
    pub fn picks(self) -> impl Iterator<Item = Option<u32>> {
        let count = ffi!(LLVMGetNumMaskElements(self.raw()));
        (0..count).map(move |at| u32::try_from(ffi!(LLVMGetMaskValue(self.raw(), at))).ok())
    }

    /// The cases of a `switch`. Its default is its first successor.
    pub fn cases(self) -> impl Iterator<Item = (Self, Block<'c>)> {
        (1..).zip(self.successors().skip(1)).map(move |(index, target)| {
            #[cfg(feature = "llvm19")]
            let value = self.operand(2 * index);
            #[cfg(not(feature = "llvm19"))]
            let value = Self::new(ffi!(LLVMGetSwitchCaseValue(self.raw(), index)));
            (value, target)
        })
    }

    /// The orderings of a `cmpxchg`, for success and for failure.
    pub fn exchange_orderings(self) -> [AtomicOrdering; 2] {
        let success = ffi!(LLVMGetCmpXchgSuccessOrdering(self.raw()));
        [success.into(), ffi!(LLVMGetCmpXchgFailureOrdering(self.raw())).into()]
    }

    /// An atomic instruction as text, with nothing of its operands but their types.
    ///
    /// The C API has no other way to the name of a scope. Printing the instruction in its place would
    /// number all of its function.
    fn atomic_text(self) -> String {
        let copy = Self::new(ffi!(LLVMInstructionClone(self.raw())));
        for index in 0..copy.operand_count() {
            copy.set_operand(index, copy.operand(index).ty().undef());
        }
        let text = format!("{copy:?}");
        ffi!(LLVMDeleteInstruction(copy.raw()));
        text
    }

    /// The `syncscope` of an atomic instruction, which is empty for the whole system.
    pub fn sync_scope(self) -> String {
        let text = self.atomic_text();
        let rest = text.split_once("syncscope(\"").map_or("", |(_, rest)| rest);
        rest.split('"').next().unwrap_or_default().to_owned()
    }

    /// The operation of an `atomicrmw` by its name, since each version of LLVM has more of them.
    pub fn update_name(self) -> String {
        let text = self.atomic_text();
        let mut words = text.split(' ').skip_while(|&word| word != "atomicrmw").skip(1);
        words.find(|&word| word != "volatile").unwrap_or_default().to_owned()
    }

    /// The operands of a masked load, store, gather or scatter without the alignment, and that.
    /// `pointer` is the place of the pointer among them.
    pub fn masked_operands(self, pointer: u32) -> (Vec<Self>, u32) {
        let mut operands: Vec<_> = self.arguments().collect();
        let alignment = if cfg!(feature = "llvm19") {
            operands.remove(pointer as usize + 1).as_unsigned().unwrap_or(1)
        } else {
            self.argument_alignment(pointer)
        };
        (operands, alignment.max(1) as u32)
    }
}

impl<'c> Block<'c> {
    pub fn as_value(self) -> Value<'c> {
        Value::new(ffi!(LLVMBasicBlockAsValue(self.raw())))
    }
}
