//! Debug information: nodes, locations and the records that place variables.

use std::{iter, ptr};

use inkwell::llvm_sys::prelude::LLVMDIBuilderRef;
use inkwell::llvm_sys::{LLVMModuleFlagBehavior, debuginfo as di};
use inkwell::memory_buffer::MemoryBuffer;

use super::{Block, Builder, Context, Failure, Metadata, Module, Value};

impl Context {
    /// Parses metadata in LLVM's own notation, and gives the nodes of its list `!nodes`.
    ///
    /// Unlike the C API's constructors, the notation has every field and allows cycles.
    pub fn parse_metadata(&self, text: &str) -> Result<Vec<Metadata<'_>>, Failure> {
        let text = [text.as_bytes(), &[0]].concat();
        let buffer = MemoryBuffer::create_from_memory_range_copy(&text, "metadata");
        let module = self.inner.create_module_from_ir(buffer)?;
        let (module, name) = (module.as_mut_ptr(), c"nodes".as_ptr());
        let count = ffi!(LLVMGetNamedMetadataNumOperands(module, name));
        let mut nodes = vec![ptr::null_mut(); count as usize];
        ffi!(LLVMGetNamedMetadataOperands(module, name, nodes.as_mut_ptr()));
        // The context owns the nodes, so they outlive the module.
        Ok(nodes.into_iter().map(|node| Value::new(node).as_metadata()).collect())
    }

    /// A position in a subprogram or a lexical block, perhaps inlined at another position.
    pub fn location<'c>(
        &'c self,
        (line, column): (u32, u32),
        scope: Metadata<'c>,
        inlined_at: Option<Metadata<'c>>,
    ) -> Metadata<'c> {
        let (scope, inlined_at) = (scope.raw(), inlined_at.map_or(ptr::null_mut(), Metadata::raw));
        // SAFETY: the handles are live.
        Metadata::new(unsafe {
            di::LLVMDIBuilderCreateDebugLocation(self.raw(), line, column, scope, inlined_at)
        })
    }
}

impl<'c> Module<'c> {
    /// Without these flags, LLVM drops a module's debug information when it reads it.
    pub fn declare_debug_versions(&self, dwarf: u32) {
        // SAFETY: the call has no operands.
        let metadata = unsafe { di::LLVMDebugMetadataVersion() };
        for (key, version) in [("Dwarf Version", dwarf), ("Debug Info Version", metadata)] {
            let on_conflict = LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
            let (name, version) = (key.as_ptr().cast(), self.context.number(version).raw());
            ffi!(LLVMAddModuleFlag(self.raw(), on_conflict, name, key.len(), version));
        }
    }
}

impl<'c> Value<'c> {
    /// The location of an instruction.
    pub fn location(self) -> Option<Metadata<'c>> {
        // SAFETY: the value is an instruction.
        Metadata::maybe(unsafe { di::LLVMInstructionGetDebugLoc(self.raw()) })
    }
}

impl<'c> Metadata<'c> {
    /// What [`Context::location`] made a location of.
    pub fn location_parts(self) -> ((u32, u32), Self, Option<Self>) {
        let raw = self.raw();
        // SAFETY: the node is a `DILocation`.
        unsafe {
            let position = (di::LLVMDILocationGetLine(raw), di::LLVMDILocationGetColumn(raw));
            let site = Self::maybe(di::LLVMDILocationGetInlinedAt(raw));
            (position, Self::new(di::LLVMDILocationGetScope(raw)), site)
        }
    }
}

impl<'c> Builder<'c> {
    /// Gives all that is written from now on this location, or none.
    pub fn set_location(&self, location: Option<Metadata<'c>>) {
        ffi!(LLVMSetCurrentDebugLocation2(
            self.raw(),
            location.map_or(ptr::null_mut(), Metadata::raw)
        ));
    }
}

impl<'c> Block<'c> {
    /// The instructions that follow `last`, or all of them.
    pub fn instructions_after(self, last: Option<Value<'c>>) -> impl Iterator<Item = Value<'c>> {
        let first = last.map_or_else(|| self.instructions().next(), Value::next);
        iter::successors(first, |instruction| instruction.next())
    }
}

/// Says where a source variable is.
pub struct VariableRecord<'c> {
    pub variable: Metadata<'c>,
    pub value: Value<'c>,
    /// Whether the value is the variable's address.
    pub is_address: bool,
    pub expression: Metadata<'c>,
    pub location: Metadata<'c>,
}

/// Makes what only LLVM's `DIBuilder` can.
pub struct DebugBuilder(LLVMDIBuilderRef);

impl DebugBuilder {
    /// The builder must not be used after the module is dropped.
    pub fn new(module: &Module<'_>) -> Self {
        // SAFETY: the module is live.
        Self(unsafe { di::LLVMCreateDIBuilder(module.raw()) })
    }

    /// The part of a scope that is written in another file.
    pub fn scope_in_file<'c>(&self, scope: Metadata<'c>, file: Metadata<'c>) -> Metadata<'c> {
        // SAFETY: the handles are live.
        Metadata::new(unsafe {
            di::LLVMDIBuilderCreateLexicalBlockFile(self.0, scope.raw(), file.raw(), 0)
        })
    }

    /// A variable of a subprogram.
    pub fn variable<'c>(&self, scope: Metadata<'c>, name: &str, ty: Metadata<'c>) -> Metadata<'c> {
        let (text, scope) = (name.as_ptr().cast(), scope.raw());
        // SAFETY: the handles are live, and LLVM copies the name.
        Metadata::new(unsafe {
            let file = di::LLVMDIScopeGetFile(scope);
            di::LLVMDIBuilderCreateAutoVariable(
                self.0,
                scope,
                text,
                name.len(),
                file,
                0,
                ty.raw(),
                0,
                0,
                0,
            )
        })
    }

    /// Puts a record before an instruction that is no phi.
    pub fn insert<'c>(&self, record: &VariableRecord<'c>, before: Value<'c>) {
        let insert = if record.is_address {
            di::LLVMDIBuilderInsertDeclareRecordBefore
        } else {
            di::LLVMDIBuilderInsertDbgValueRecordBefore
        };
        let [variable, expression, location] =
            [record.variable, record.expression, record.location].map(Metadata::raw);
        // SAFETY: the handles are live.
        unsafe { insert(self.0, record.value.raw(), variable, expression, location, before.raw()) };
    }
}

impl Drop for DebugBuilder {
    fn drop(&mut self) {
        // SAFETY: the builder is ours, and holds no unfinished node.
        unsafe { di::LLVMDisposeDIBuilder(self.0) };
    }
}
