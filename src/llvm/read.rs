//! Reading a module that someone else wrote: the file, its metadata and its source positions.

use std::ffi::{CStr, c_char};
use std::{iter, ptr, slice};

use inkwell::llvm_sys::debuginfo as di;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::memory_buffer::MemoryBuffer;

use super::{Context, Failure, Metadata, Module, Type, Value, c_name};

/// An operand of a metadata node.
pub enum Item<'c> {
    Text(String),
    Constant(Value<'c>),
    Node(Metadata<'c>),
    Null,
}

impl<'c> Item<'c> {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn constant(&self) -> Option<Value<'c>> {
        if let Self::Constant(constant) = *self { Some(constant) } else { None }
    }

    /// An integer that fits 32 bits.
    pub fn number(&self) -> Option<u32> {
        self.constant()?.as_unsigned()?.try_into().ok()
    }
}

/// Where an instruction stands in the source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position<'c> {
    pub file: SourceFile<'c>,
    pub line: u32,
    pub column: u32,
}

/// A file of the source, in debug information.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceFile<'c>(Metadata<'c>);

impl SourceFile<'_> {
    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: the handle is a live `DIFile`.
        let start = unsafe { di::LLVMDIFileGetFilename(self.0.raw(), &mut length) };
        copy_text(start, length as usize)
    }
}

pub(super) fn copy_text(start: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    // SAFETY: LLVM gave both the pointer and the length.
    String::from_utf8_lossy(unsafe { slice::from_raw_parts(start.cast(), length) }).into_owned()
}

impl Context {
    /// Parses bitcode or text. The module is not verified yet.
    pub fn parse(&self, bytes: &[u8]) -> Result<Module<'_>, Failure> {
        super::machine::set_options();
        let _mode = super::StandardFloatMode::enter();
        // LLVM gives the line and the column of an error only after a name.
        let buffer = MemoryBuffer::create_from_memory_range_copy(bytes, "input");
        let inner = self.inner.create_module_from_ir(buffer).map_err(|message| {
            Failure(message.to_string().trim_start_matches("input:").trim_start().to_owned())
        })?;
        let module = Module { context: self, inner };
        self.diagnostics.check()?;
        Ok(module)
    }

    /// The struct with this name, such as `struct.Point`.
    pub fn find_structure(&self, name: &str) -> Option<Type<'_>> {
        Type::maybe(ffi!(LLVMGetTypeByName2(self.raw(), c_name(name).as_ptr())))
    }

    /// The operands of a node.
    pub fn items<'c>(&'c self, node: Metadata<'c>) -> Vec<Item<'c>> {
        let node = ffi!(LLVMMetadataAsValue(self.raw(), node.raw()));
        let mut operands = vec![ptr::null_mut(); ffi!(LLVMGetMDNodeNumOperands(node)) as usize];
        ffi!(LLVMGetMDNodeOperands(node, operands.as_mut_ptr()));
        operands.into_iter().map(item).collect()
    }

    /// The operands of the node of this kind on an instruction, a function or a global variable.
    pub fn attached<'c>(&'c self, to: Value<'c>, kind: &str) -> Option<Vec<Item<'c>>> {
        let node = if to.opcode().is_none() {
            let kind = self.metadata_kind(kind);
            to.attachments().into_iter().find(|&(found, _)| found == kind)?.1
        } else if ffi!(LLVMHasMetadata(to.raw())) != 0 {
            self.attached_node(to, kind)?
        } else {
            return None;
        };
        Some(self.items(node))
    }
}

fn item<'c>(operand: LLVMValueRef) -> Item<'c> {
    let Some(operand) = Value::maybe(operand) else { return Item::Null };
    if !ffi!(LLVMIsAMDString(operand.raw())).is_null() {
        let mut length = 0;
        let start = ffi!(LLVMGetMDString(operand.raw(), &mut length));
        return Item::Text(copy_text(start, length as usize));
    }
    if operand.is_constant() { Item::Constant(operand) } else { Item::Node(operand.as_metadata()) }
}

impl<'c> Module<'c> {
    pub fn triple(&self) -> String {
        // SAFETY: the module owns the text, which ends in a zero.
        unsafe { CStr::from_ptr(inkwell::llvm_sys::core::LLVMGetTarget(self.raw())) }
            .to_string_lossy()
            .into_owned()
    }

    /// The data layout as the module spells it, which is empty if it states none.
    pub fn layout_text(&self) -> String {
        self.inner.get_data_layout().as_str().to_string_lossy().into_owned()
    }

    pub fn assembly(&self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMGetModuleInlineAsm(self.raw(), &mut length));
        copy_text(start, length)
    }

    /// The operands of each node in the module's list of that name, if it has such a list.
    pub fn metadata(&self, name: &str) -> Option<Vec<Vec<Item<'c>>>> {
        if ffi!(LLVMGetNamedMetadata(self.raw(), name.as_ptr().cast(), name.len())).is_null() {
            return None;
        }
        let name = c_name(name);
        let count = ffi!(LLVMGetNamedMetadataNumOperands(self.raw(), name.as_ptr()));
        let mut nodes = vec![ptr::null_mut(); count as usize];
        ffi!(LLVMGetNamedMetadataOperands(self.raw(), name.as_ptr(), nodes.as_mut_ptr()));
        let items = |node| self.context.items(Value::new(node).as_metadata());
        Some(nodes.into_iter().map(items).collect())
    }

    /// Removes all debug information, and says whether there was any.
    pub fn strip_debug_info(&self) -> bool {
        self.inner.strip_debug_info()
    }

    pub fn aliases(&self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        let first = Value::maybe(ffi!(LLVMGetFirstGlobalAlias(self.raw())));
        iter::successors(first, |alias| Value::maybe(ffi!(LLVMGetNextGlobalAlias(alias.raw()))))
    }
}

impl<'c> Value<'c> {
    /// The metadata of a function or a global variable, each node with its kind.
    pub(super) fn attachments(self) -> Vec<(u32, Metadata<'c>)> {
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(self.raw(), &mut count));
        let entry = |index| {
            let node = Metadata::new(ffi!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
            (ffi!(LLVMValueMetadataEntriesGetKind(entries, index)), node)
        };
        let attachments = (0..count as u32).map(entry).collect();
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        attachments
    }

    /// The source position of an instruction. Line 0, which optimisers give to merged code, is none.
    pub fn position(self) -> Option<Position<'c>> {
        let ((line, column), scope, _) = self.location()?.location_parts();
        // SAFETY: a location's scope is a `DIScope`.
        let file = SourceFile(Metadata::maybe(unsafe { di::LLVMDIScopeGetFile(scope.raw()) })?);
        (line != 0).then_some(Position { file, line, column })
    }
}
