//! Contexts, modules and data layouts.

use std::iter;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use inkwell::llvm_sys::{linker, target};
use inkwell::passes::PassBuilderOptions;

use super::diagnostics::Diagnostics;
use rustc_hash::FxHashSet;

use super::{AttributePlace, Failure, Machine, Type, Value, c_name};

/// Owns types, constants and metadata. One thread uses it at a time.
pub struct Context {
    pub(super) inner: inkwell::context::Context,
    /// Declared last, and so dropped last.
    pub(super) diagnostics: Diagnostics,
}

impl Context {
    pub fn new() -> Self {
        let inner = inkwell::context::Context::create();
        Self { diagnostics: Diagnostics::of(inner.raw()), inner }
    }

    pub(super) fn raw(&self) -> LLVMContextRef {
        self.inner.raw()
    }
}

/// Functions, global variables and named metadata.
pub struct Module<'c> {
    pub context: &'c Context,
    pub(super) inner: inkwell::module::Module<'c>,
}

impl<'c> Module<'c> {
    pub fn new(context: &'c Context, name: &str, triple: &str, layout: &str) -> Self {
        let module = Self { context, inner: context.inner.create_module(name) };
        module.retarget(triple, layout);
        module
    }

    /// Reads IR as text. The result is verified.
    pub fn parse(context: &'c Context, text: &str) -> Result<Self, Failure> {
        let text = [text.as_bytes(), &[0]].concat();
        let buffer = inkwell::memory_buffer::MemoryBuffer::create_from_memory_range_copy(&text, "");
        let module = Self { context, inner: context.inner.create_module_from_ir(buffer)? };
        module.verify().map(|()| module)
    }

    /// Changes the triple and the layout. The types in use must keep their sizes.
    pub fn retarget(&self, triple: &str, layout: &str) {
        ffi!(LLVMSetTarget(self.raw(), c_name(triple).as_ptr()));
        ffi!(LLVMSetDataLayout(self.raw(), c_name(layout).as_ptr()));
    }

    pub(super) fn raw(&self) -> LLVMModuleRef {
        self.inner.as_mut_ptr()
    }

    pub fn layout(&self) -> Layout<'_> {
        // SAFETY: the module is live, and owns the layout.
        Layout(unsafe { target::LLVMGetModuleDataLayout(self.raw()) }, PhantomData)
    }

    /// A new external function. LLVM adds a suffix to a name that is taken.
    pub fn add_function(&self, name: &str, ty: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMAddFunction(self.raw(), c_name(name).as_ptr(), ty.raw())))
    }

    pub fn function(&self, name: &str) -> Option<Value<'c>> {
        Value::maybe(ffi!(LLVMGetNamedFunction(self.raw(), c_name(name).as_ptr())))
    }

    pub fn functions(&self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        let first = Value::maybe(ffi!(LLVMGetFirstFunction(self.raw())));
        iter::successors(first, |function| Value::maybe(ffi!(LLVMGetNextFunction(function.raw()))))
    }

    /// A new external variable. LLVM adds a suffix to a name that is taken.
    pub fn add_global(&self, name: &str, ty: Type<'c>, space: u32) -> Value<'c> {
        let name = c_name(name);
        Value::new(ffi!(LLVMAddGlobalInAddressSpace(self.raw(), ty.raw(), name.as_ptr(), space)))
    }

    /// A new constant that only this module sees, aligned as its type is.
    pub fn add_constant(&self, name: &str, value: Value<'c>, space: u32) -> Value<'c> {
        let global = self.add_global(name, value.ty(), space);
        global.set_initializer(value);
        global.set_read_only(true);
        global.set_linkage(super::Linkage::Private);
        global.set_alignment(self.layout().alignment(value.ty()));
        global
    }

    /// The function or the variable with this symbol.
    pub fn symbol(&self, name: &str) -> Option<Value<'c>> {
        self.function(name).or_else(|| self.global(name))
    }

    pub fn globals(&self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        let first = Value::maybe(ffi!(LLVMGetFirstGlobal(self.raw())));
        iter::successors(first, |global| Value::maybe(ffi!(LLVMGetNextGlobal(global.raw()))))
    }

    pub fn global(&self, name: &str) -> Option<Value<'c>> {
        Value::maybe(ffi!(LLVMGetNamedGlobal(self.raw(), c_name(name).as_ptr())))
    }

    /// Takes in the definitions of another module.
    pub fn link(&self, other: Self) -> Result<(), Failure> {
        // SAFETY: both modules are live, and LLVM consumes the second. inkwell's method would leave
        // the context with a handler of diagnostics that writes to a dead frame.
        unsafe { linker::LLVMLinkModules2(self.raw(), ManuallyDrop::new(other).raw()) };
        self.context.diagnostics.check()
    }

    pub fn verify(&self) -> Result<(), Failure> {
        Ok(self.inner.verify()?)
    }

    /// [`Self::verify`], and a check that LLVM's verifier lacks. A pass that replaces a pointer by a
    /// vector of them leaves a `getelementptr` that gives one address for many.
    pub fn verify_vector_code(&self) -> Result<(), Failure> {
        self.verify()?;
        let is_vector = |value: Value<'_>| value.ty().lanes().is_some();
        let is_broken = |&it: &Value<'_>| {
            it.gep_base().is_some() && !is_vector(it) && it.operands().any(is_vector)
        };
        match self.functions().flat_map(Value::instructions).find(is_broken) {
            Some(gep) => Err(Failure(format!("the operands do not fit the type of {gep:?}"))),
            None => Ok(()),
        }
    }

    /// Runs a pipeline in `opt`'s notation. Passes crash on a module that does not verify.
    pub fn run_passes(&self, pipeline: &str, machine: &Machine) -> Result<(), Failure> {
        let _mode = super::StandardFloatMode::enter();
        self.with_stack(|| {
            self.inner.run_passes(pipeline, machine.inner(), PassBuilderOptions::create())
        })?;
        self.context.diagnostics.check()
    }

    /// The usual pipeline, less the vectorisers, which would have to guess at the target's vectors.
    pub fn optimize_for_any_target(&self) -> Result<(), Failure> {
        self.run_passes_for_any_target("default<O2>")
    }

    pub fn run_passes_for_any_target(&self, pipeline: &str) -> Result<(), Failure> {
        use inkwell::llvm_sys::transforms::pass_builder;
        super::machine::set_options();
        let _mode = super::StandardFloatMode::enter();
        // SAFETY: the module is live, and LLVM takes no target machine to mean none. The options are
        // freed once, after their last use.
        unsafe {
            let options = pass_builder::LLVMCreatePassBuilderOptions();
            pass_builder::LLVMPassBuilderOptionsSetLoopVectorization(options, 0);
            pass_builder::LLVMPassBuilderOptionsSetLoopInterleaving(options, 0);
            pass_builder::LLVMPassBuilderOptionsSetSLPVectorization(options, 0);
            let (pipeline, machine) = (c_name(pipeline), std::ptr::null_mut());
            let failure = self.with_stack(|| {
                pass_builder::LLVMRunPasses(self.raw(), pipeline.as_ptr(), machine, options)
            });
            pass_builder::LLVMDisposePassBuilderOptions(options);
            super::check(failure)?;
        }
        self.context.diagnostics.check()
    }

    /// Has the function passes of `run` skip all other functions.
    pub fn only_for<T>(&self, functions: &[Value<'c>], run: impl FnOnce() -> T) -> T {
        let (place, wanted) = (AttributePlace::Function, FxHashSet::from_iter(functions));
        let is_other =
            |it: &Value<'c>| !wanted.contains(it) && it.attribute(place, "optnone").is_none();
        let others: Vec<_> = self.functions().filter(is_other).collect();
        others.iter().for_each(|it| it.add_attribute(place, self.context.attribute("optnone", 0)));
        let result = run();
        others.iter().for_each(|it| it.remove_attribute(place, "optnone"));
        result
    }

    /// Runs passes on a stack that suits this module, since some recurse along chains of instructions.
    pub(super) fn with_stack<T>(&self, run: impl FnOnce() -> T) -> T {
        const BYTES_PER_INSTRUCTION: usize = 512;
        /// The stack that any thread is assumed to have free. It is also the margin for the rest of LLVM.
        const USUAL: usize = 256 << 10;
        const MOST: usize = 512 << 20;
        let instructions = self.functions().map(|it| it.instructions().count()).max();
        match (BYTES_PER_INSTRUCTION * instructions.unwrap_or(0)).min(MOST) {
            ..=USUAL => run(),
            needed => stacker::maybe_grow(needed + USUAL, needed + 8 * USUAL, run),
        }
    }

    /// Keeps these globals from being removed, though nothing uses them. A module has one such list.
    pub fn keep_globals(&self, globals: &[Value<'c>]) {
        let pointer = self.context.pointer(0);
        let pointers: Vec<_> = globals.iter().map(|one| one.const_pointer_cast(pointer)).collect();
        let ty = pointer.array(pointers.len() as u64);
        let list = self.add_global("llvm.compiler.used", ty, 0);
        list.set_initializer(ty.const_composite(&pointers));
        list.set_linkage(super::Linkage::Appending);
        ffi!(LLVMSetSection(list.raw(), c"llvm.metadata".as_ptr()));
    }

    pub fn bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is live. The buffer is read within its size, and then freed.
        unsafe {
            use inkwell::llvm_sys::{bit_writer, core};
            let buffer = bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.raw());
            let (start, size) = (core::LLVMGetBufferStart(buffer), core::LLVMGetBufferSize(buffer));
            let bytes = std::slice::from_raw_parts(start.cast(), size).to_vec();
            core::LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }

    pub fn text(&self) -> String {
        self.inner.print_to_string().to_string_lossy().into_owned()
    }
}

/// The sizes and alignments of a module's types.
#[derive(Clone, Copy)]
pub struct Layout<'m>(pub(super) target::LLVMTargetDataRef, PhantomData<&'m ()>);

impl Layout<'_> {
    /// The distance between two of a sized type in an array.
    pub fn size(self, ty: Type<'_>) -> u64 {
        // SAFETY: both handles are live.
        unsafe { target::LLVMABISizeOfType(self.0, ty.raw()) }
    }

    /// The bytes that a store of a sized type writes.
    pub fn stored_size(self, ty: Type<'_>) -> u64 {
        // SAFETY: both handles are live.
        unsafe { target::LLVMStoreSizeOfType(self.0, ty.raw()) }
    }

    pub fn alignment(self, ty: Type<'_>) -> u32 {
        // SAFETY: both handles are live.
        unsafe { target::LLVMABIAlignmentOfType(self.0, ty.raw()) }
    }

    /// Where a member of a struct, an array or a vector starts.
    pub fn member_offset(self, ty: Type<'_>, index: u32) -> u64 {
        if ty.kind() != super::TypeKind::Struct {
            return u64::from(index) * self.size(ty.element());
        }
        // SAFETY: both handles are live, and the type is a struct.
        unsafe { target::LLVMOffsetOfElement(self.0, ty.raw(), index) }
    }
}
