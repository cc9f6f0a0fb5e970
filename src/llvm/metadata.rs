//! Metadata.

use inkwell::llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use inkwell::llvm_sys::prelude::LLVMValueRef;

use super::{Context, Module, Value, array, c_name};

handle! {
    /// A metadata node, string or constant.
    Metadata(LLVMOpaqueMetadata)
}

impl Context {
    pub fn text(&self, text: &str) -> Metadata<'_> {
        Metadata::new(ffi!(LLVMMDStringInContext2(self.raw(), text.as_ptr().cast(), text.len())))
    }

    pub fn node<'c>(&'c self, operands: &[Metadata<'c>]) -> Metadata<'c> {
        Metadata::new(ffi!(LLVMMDNodeInContext2(self.raw(), array(operands), operands.len())))
    }

    /// An `i32`.
    pub fn number(&self, number: u32) -> Metadata<'_> {
        self.i32(number as i32).as_metadata()
    }

    /// A node of `i32`s.
    pub fn numbers(&self, numbers: &[u32]) -> Metadata<'_> {
        self.node(&numbers.iter().map(|&number| self.number(number)).collect::<Vec<_>>())
    }

    /// `distinct !{!self, operands…}`, the form of a loop's id and of an alias scope.
    pub fn self_referring_node<'c>(&'c self, operands: &[Metadata<'c>]) -> Metadata<'c> {
        // SAFETY: the context is live and the list is empty.
        let stand_in = unsafe { LLVMTemporaryMDNode(self.raw(), std::ptr::null_mut(), 0) };
        let node = self.node(&[&[Metadata::new(stand_in)], operands].concat());
        // SAFETY: the stand-in is temporary, as this call needs, and is not used after it is freed.
        unsafe { LLVMMetadataReplaceAllUsesWith(stand_in, node.raw()) };
        node
    }

    pub(super) fn metadata_kind(&self, kind: &str) -> u32 {
        ffi!(LLVMGetMDKindIDInContext(self.raw(), kind.as_ptr().cast(), kind.len() as u32))
    }

    fn wrap(&self, metadata: Metadata<'_>) -> LLVMValueRef {
        ffi!(LLVMMetadataAsValue(self.raw(), metadata.raw()))
    }

    /// What [`Context::numbers`] made of `N` numbers, if an instruction has such a node of that kind.
    pub fn attached_numbers<const N: usize>(&self, to: Value<'_>, kind: &str) -> Option<[u32; N]> {
        let node = Value::maybe(ffi!(LLVMGetMetadata(to.raw(), self.metadata_kind(kind))))?;
        let numbers = node.operands().map(|it| Some(it.as_unsigned()? as u32));
        numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// The node of that kind, if an instruction has one.
    pub fn attached_node<'c>(&'c self, to: Value<'c>, kind: &str) -> Option<Metadata<'c>> {
        Value::maybe(ffi!(LLVMGetMetadata(to.raw(), self.metadata_kind(kind))))
            .map(Value::as_metadata)
    }

    /// Attaches a node to an instruction, a function or a global variable.
    pub fn attach<'c>(&'c self, to: Value<'c>, kind: &str, node: Metadata<'c>) {
        let kind = self.metadata_kind(kind);
        if to.opcode().is_some() {
            ffi!(LLVMSetMetadata(to.raw(), kind, self.wrap(node)));
        } else {
            ffi!(LLVMGlobalSetMetadata(to.raw(), kind, node.raw()));
        }
    }
}

impl<'c> Value<'c> {
    pub fn as_metadata(self) -> Metadata<'c> {
        Metadata::new(ffi!(LLVMValueAsMetadata(self.raw())))
    }
}

impl<'c> Module<'c> {
    /// Adds a list of that name with nothing in it.
    pub fn add_empty_metadata(&self, name: &str) {
        ffi!(LLVMGetOrInsertNamedMetadata(self.raw(), name.as_ptr().cast(), name.len()));
    }

    /// Appends a node to the module's list of that name.
    pub fn add_metadata(&self, name: &str, node: Metadata<'c>) {
        let node = self.context.wrap(node);
        ffi!(LLVMAddNamedMetadataOperand(self.raw(), c_name(name).as_ptr(), node));
    }
}
