//! Functions, their blocks and their attributes.

use std::iter;
use std::ops::Range;

use super::{Context, Type, Value, c_name};

/// `memory(inaccessiblemem: readwrite)`, in LLVM's encoding.
pub const HIDDEN_EFFECT: u64 = 0b11 << 2;

handle! {
    /// A basic block.
    Block(LLVMBasicBlock)
}

handle! {
    /// An attribute of a function, a result, a parameter or a call.
    Attribute(LLVMOpaqueAttributeRef)
}

/// What an attribute describes.
#[derive(Clone, Copy)]
pub enum AttributePlace {
    Function,
    Result,
    Parameter(u32),
}

impl AttributePlace {
    pub(super) fn index(self) -> u32 {
        match self {
            Self::Function => u32::MAX,
            Self::Result => 0,
            Self::Parameter(index) => index + 1,
        }
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    let kind = ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
    assert_ne!(kind, 0, "LLVM has no attribute {name}");
    kind
}

impl Context {
    /// One of LLVM's own attributes, with its number or 0.
    pub fn attribute(&self, name: &str, value: u64) -> Attribute<'_> {
        Attribute::new(ffi!(LLVMCreateEnumAttribute(self.raw(), attribute_kind(name), value)))
    }

    /// Says that a pointer parameter does not outlive the call.
    pub fn no_capture(&self) -> Attribute<'_> {
        self.attribute(if cfg!(feature = "llvm19") { "nocapture" } else { "captures" }, 0)
    }

    /// `memory(read)`: the lower of two bits for each kind of memory that LLVM tells apart.
    pub fn only_reads(&self) -> Attribute<'_> {
        self.attribute("memory", if cfg!(feature = "llvm19") { 0x15 } else { 0x555 })
    }

    /// Says that an integer of up to 64 bits lies in a range that is neither empty nor full.
    pub fn range_attribute(&self, bits: u32, range: Range<u64>) -> Attribute<'_> {
        let (kind, start, end) = (attribute_kind("range"), &range.start, &range.end);
        Attribute::new(ffi!(LLVMCreateConstantRangeAttribute(self.raw(), kind, bits, start, end)))
    }

    /// An attribute such as `byval(ty)`.
    pub fn type_attribute<'c>(&'c self, name: &str, ty: Type<'c>) -> Attribute<'c> {
        Attribute::new(ffi!(LLVMCreateTypeAttribute(self.raw(), attribute_kind(name), ty.raw())))
    }

    /// `"key"="value"`.
    pub fn text_attribute(&self, key: &str, value: &str) -> Attribute<'_> {
        Attribute::new(ffi!(LLVMCreateStringAttribute(
            self.raw(),
            key.as_ptr().cast(),
            key.len() as u32,
            value.as_ptr().cast(),
            value.len() as u32,
        )))
    }

    pub fn append_block<'c>(&'c self, function: Value<'c>, name: &str) -> Block<'c> {
        let name = c_name(name);
        Block::new(ffi!(LLVMAppendBasicBlockInContext(self.raw(), function.raw(), name.as_ptr())))
    }
}

impl<'c> Attribute<'c> {
    /// The number of an attribute such as `align 4`.
    pub(super) fn number(self) -> u64 {
        ffi!(LLVMGetEnumAttributeValue(self.raw()))
    }

    /// The type of an attribute such as `byval(ty)`.
    pub fn ty(self) -> Type<'c> {
        Type::new(ffi!(LLVMGetTypeAttributeValue(self.raw())))
    }
}

impl<'c> Type<'c> {
    /// Assembly to call as a function of this type. LLVM trusts the constraints to fit that.
    pub fn assembly(self, text: &str, constraints: &str, has_side_effects: bool) -> Value<'c> {
        use inkwell::llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let (aligns_stack, can_throw) = (0, 0);
        Value::new(ffi!(LLVMGetInlineAsm(
            self.raw(),
            text.as_ptr().cast(),
            text.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            has_side_effects.into(),
            aligns_stack,
            LLVMInlineAsmDialectATT,
            can_throw,
        )))
    }
}

impl<'c> Value<'c> {
    pub fn is_function(self) -> bool {
        !ffi!(LLVMIsAFunction(self.raw())).is_null()
    }

    pub fn parameter(self, index: u32) -> Self {
        Self::new(ffi!(LLVMGetParam(self.raw(), index)))
    }

    pub fn parameters(self) -> impl Iterator<Item = Self> {
        (0..ffi!(LLVMCountParams(self.raw()))).map(move |index| self.parameter(index))
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'c>> {
        let first = Block::maybe(ffi!(LLVMGetFirstBasicBlock(self.raw())));
        iter::successors(first, |block| block.next())
    }

    /// The first block of a function that has a body.
    pub fn entry_block(self) -> Block<'c> {
        self.blocks().next().expect("the function has a body")
    }

    pub fn last_block(self) -> Block<'c> {
        Block::new(ffi!(LLVMGetLastBasicBlock(self.raw())))
    }

    /// Every instruction of a function, block by block.
    pub fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The blocks of a function that can be reached, each after those that dominate it.
    pub fn blocks_in_order(self) -> Vec<Block<'c>> {
        self.blocks().next().map_or(Vec::new(), |entry| entry.reverse_post_order(|_| true))
    }

    /// The instructions of those blocks, so that only a phi comes before an operand of its own.
    pub fn instructions_in_order(self) -> impl Iterator<Item = Self> {
        self.blocks_in_order().into_iter().flat_map(Block::instructions)
    }

    /// The name of an intrinsic without its type suffixes, such as `llvm.fma`.
    pub fn intrinsic_name(self) -> Option<&'static str> {
        let id = ffi!(LLVMGetIntrinsicID(self.raw()));
        if id == 0 {
            return None;
        }
        let mut length = 0;
        let start = ffi!(LLVMIntrinsicGetName(id, &mut length));
        // SAFETY: the name lies in LLVM's static table.
        str::from_utf8(unsafe { std::slice::from_raw_parts(start.cast(), length) }).ok()
    }

    /// Sets the calling convention of a function or a call.
    pub fn set_convention(self, convention: u32) {
        if self.is_function() {
            ffi!(LLVMSetFunctionCallConv(self.raw(), convention));
        } else {
            ffi!(LLVMSetInstructionCallConv(self.raw(), convention));
        }
    }

    /// Adds an attribute to a function or a call.
    pub fn add_attribute(self, place: AttributePlace, attribute: Attribute<'c>) {
        if self.is_function() {
            ffi!(LLVMAddAttributeAtIndex(self.raw(), place.index(), attribute.raw()));
        } else {
            ffi!(LLVMAddCallSiteAttribute(self.raw(), place.index(), attribute.raw()));
        }
    }

    /// Removes one of LLVM's own attributes from a function or a call.
    pub fn remove_attribute(self, place: AttributePlace, name: &str) {
        let (index, kind) = (place.index(), attribute_kind(name));
        if self.is_function() {
            ffi!(LLVMRemoveEnumAttributeAtIndex(self.raw(), index, kind));
        } else {
            ffi!(LLVMRemoveCallSiteEnumAttribute(self.raw(), index, kind));
        }
    }

    /// One of LLVM's own attributes of a function.
    pub fn attribute(self, place: AttributePlace, name: &str) -> Option<Attribute<'c>> {
        let (index, kind) = (place.index(), attribute_kind(name));
        Attribute::maybe(ffi!(LLVMGetEnumAttributeAtIndex(self.raw(), index, kind)))
    }

    /// Whether a function neither reads nor writes memory.
    pub fn is_pure_function(self) -> bool {
        self.is_function()
            && self.attribute(AttributePlace::Function, "memory").is_some_and(|it| it.number() == 0)
    }

    /// The alignment that a call states for a pointer argument.
    pub fn argument_alignment(self, index: u32) -> u64 {
        let (place, kind) = (AttributePlace::Parameter(index).index(), attribute_kind("align"));
        let attribute =
            Attribute::maybe(ffi!(LLVMGetCallSiteEnumAttribute(self.raw(), place, kind)));
        attribute.map_or(1, Attribute::number)
    }

    /// Whether a function's body passes LLVM's verifier.
    pub fn is_valid_function(self) -> bool {
        use inkwell::llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyFunction};
        let quietly = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        // SAFETY: the handle is live, and the verifier only reads.
        unsafe { LLVMVerifyFunction(self.raw(), quietly) == 0 }
    }

    /// Removes an unused function.
    pub fn erase_function(self) {
        ffi!(LLVMDeleteFunction(self.raw()));
    }
}

impl<'c> Block<'c> {
    pub fn function(self) -> Value<'c> {
        Value::new(ffi!(LLVMGetBasicBlockParent(self.raw())))
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'c>> {
        let first = Value::maybe(ffi!(LLVMGetFirstInstruction(self.raw())));
        iter::successors(first, |instruction| instruction.next())
    }

    pub fn last_instruction(self) -> Option<Value<'c>> {
        Value::maybe(ffi!(LLVMGetLastInstruction(self.raw())))
    }

    pub fn next(self) -> Option<Self> {
        Self::maybe(ffi!(LLVMGetNextBasicBlock(self.raw())))
    }

    /// The blocks reached from this one, without leaving any that `passes` refuses.
    pub fn reverse_post_order(self, passes: impl Fn(Self) -> bool) -> Vec<Self> {
        let targets = |block: Self| match block.terminator() {
            Some(terminator) if passes(block) => terminator.successors().collect(),
            _ => Vec::new(),
        };
        let mut seen = rustc_hash::FxHashSet::from_iter([self]);
        let mut path = vec![(self, targets(self))];
        let mut order = Vec::new();
        while let Some((block, pending)) = path.last_mut() {
            match pending.pop() {
                Some(next) if seen.insert(next) => path.push((next, targets(next))),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    pub fn phis(self) -> impl Iterator<Item = Value<'c>> {
        self.instructions().take_while(|instruction| instruction.is_phi())
    }

    pub fn terminator(self) -> Option<Value<'c>> {
        Value::maybe(ffi!(LLVMGetBasicBlockTerminator(self.raw())))
    }
}
