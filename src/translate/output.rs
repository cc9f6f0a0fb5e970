//! The LLVM module being written, and the functions that it declares on demand.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use spirv::StorageClass;

use super::call::NativeBuiltins;
use super::expansion::Expansion;
use super::{Mode, Target};
use crate::builtin::Effects;
use crate::llvm::{AttributePlace, Block, Builder, Context, Module, Opcode, Type, Value};
use crate::model::{self, Quirks};
use crate::{Error, Result};

/// Knows LLVM and the target, and nothing of SPIR-V's ids.
pub struct Output<'c> {
    pub context: &'c Context,
    pub module: Module<'c>,
    pub builder: Builder<'c>,
    pub target: Target,
    pub mode: Mode,
    pub quirks: Quirks,
    pub expansion: Expansion,
    pub native_builtins: NativeBuiltins<'c>,
    /// By a function and a type, its overload that differs from it in the result alone.
    overloads: RefCell<FxHashMap<(Value<'c>, Type<'c>), Value<'c>>>,
    /// Writes the allocations at the start of the current function.
    allocator: Builder<'c>,
    entry: Cell<Option<Block<'c>>>,
    last_allocation: Cell<Option<Value<'c>>>,
}

impl<'c> Output<'c> {
    pub fn new(context: &'c Context, source: &model::Module, target: Target, mode: Mode) -> Self {
        Self {
            context,
            module: Module::new(context, "", &target.triple, &target.layout),
            builder: Builder::new(context),
            target,
            mode,
            quirks: source.quirks(),
            expansion: Expansion::new(&source.limits),
            native_builtins: NativeBuiltins::default(),
            overloads: RefCell::default(),
            allocator: Builder::new(context),
            entry: Cell::default(),
            last_allocation: Cell::default(),
        }
    }

    /// Starts on the instruction at `offset` in SPIR-V's words.
    #[inline]
    pub fn start_instruction(&self, offset: u32) {
        self.expansion.start_instruction();
        self.native_builtins.set_offset(offset);
    }

    /// Starts a function's body at its first block.
    pub fn enter(&self, entry: Block<'c>) {
        self.entry.set(Some(entry));
        self.last_allocation.set(None);
        self.builder.at_end(entry);
    }

    /// Moves the builder to the end of the first block. The result is the block that it was in, for
    /// [`Output::resume`].
    pub fn visit_entry(&self) -> Block<'c> {
        let (current, entry) = (self.builder.block(), self.entry());
        self.resume(entry);
        current
    }

    /// Writes at the end of a block, or before its terminator.
    pub fn resume(&self, block: Block<'c>) {
        match block.terminator() {
            Some(terminator) => self.builder.before(terminator),
            None => self.builder.at_end(block),
        }
    }

    fn entry(&self) -> Block<'c> {
        self.entry.get().expect("a function is being written")
    }

    /// Stack memory that lasts for the whole of the current function.
    pub fn allocate(&self, ty: Type<'c>) -> Value<'c> {
        let entry = self.entry();
        let next = match self.last_allocation.get() {
            Some(last) => last.next(),
            None => entry.instructions().next(),
        };
        match next {
            Some(next) => self.allocator.before(next),
            None => self.allocator.at_end(entry),
        }
        let allocation = self.allocator.alloca(ty);
        self.last_allocation.set(Some(allocation));
        allocation
    }

    /// The address of a copy of a value.
    pub fn spill(&self, value: Value<'c>) -> Value<'c> {
        let copy = self.allocate(value.ty());
        self.builder.store(value, copy);
        copy
    }

    pub fn space(&self, storage: StorageClass) -> Result<u32> {
        let space = self.target.space(storage);
        space.ok_or_else(|| Error::unsupported(format!("the storage class {storage:?}")))
    }

    pub fn pointer(&self, storage: StorageClass) -> Result<Type<'c>> {
        Ok(self.context.pointer(self.space(storage)?))
    }

    pub fn size_type(&self) -> Type<'c> {
        self.context.int(self.target.pointer_bits)
    }

    pub fn to_generic(&self, pointer: Value<'c>) -> Result<Value<'c>> {
        if !pointer.ty().is_pointer() {
            return Err(Error::invalid("an operand that must be a pointer is none"));
        }
        let generic = self.pointer(StorageClass::Generic)?;
        Ok(self.builder.cast(Opcode::AddrSpaceCast, pointer, generic))
    }

    /// Gives a function one of LLVM's attributes that have no number.
    pub fn mark(&self, function: Value<'c>, attribute: &str) {
        function.add_attribute(AttributePlace::Function, self.context.attribute(attribute, 0));
    }

    /// The symbol for something that the module defines. It gets a prefix where it might clash: with the
    /// C library in code that runs here, with LLVM's intrinsics, or with a shader's built-ins.
    pub fn own_symbol(&self, name: &str) -> String {
        if self.mode.is_native() {
            format!("spv.{name}")
        } else if name.starts_with("llvm.") || self.mode.is_shader() && name.contains("__spirv_") {
            format!("spirv.{name}")
        } else {
            name.to_owned()
        }
    }

    /// Frees a symbol by renaming what holds it, if that is internal. An external holder must keep its
    /// name, and is returned.
    pub fn vacate(&self, symbol: &str) -> Option<Value<'c>> {
        let holder = self.module.symbol(symbol)?;
        if !holder.is_internal() {
            return Some(holder);
        }
        holder.set_name(&format!("{symbol}.local"));
        None
    }

    /// A new function that someone else defines.
    pub fn declare(&self, symbol: &str, ty: Type<'c>, effects: Effects) -> Value<'c> {
        let function = self.module.add_function(symbol, ty);
        function.set_convention(self.target.function_convention);
        self.mark(function, "nounwind");
        match effects {
            Effects::None => {
                self.mark(function, "willreturn");
                // `memory` with the number 0 is `memory(none)`.
                self.mark(function, "memory");
            }
            Effects::Reads | Effects::Quad => {
                self.mark(function, "willreturn");
                function.add_attribute(AttributePlace::Function, self.context.only_reads());
                if effects == Effects::Quad {
                    self.mark(function, "convergent");
                }
            }
            Effects::Memory => {}
            Effects::Convergent => self.mark(function, "convergent"),
        }
        function
    }

    /// Calls a function of the client's library, which the module may have imported too.
    pub fn call_library(
        &self,
        symbol: &str,
        ty: Type<'c>,
        arguments: &[Value<'c>],
        effects: Effects,
    ) -> Value<'c> {
        let function = match self.vacate(symbol) {
            Some(known) if known.value_type() == ty => known,
            // A mangled name leaves the result out, so two overloads may want one symbol. LLVM adds a
            // suffix to the second.
            Some(known) if ty.result().is_opaque() || self.mode.is_shader() => {
                let mut overloads = self.overloads.borrow_mut();
                *overloads.entry((known, ty)).or_insert_with(|| self.declare(symbol, ty, effects))
            }
            Some(imported) => imported,
            None => self.declare(symbol, ty, effects),
        };
        self.call(ty, function, arguments)
    }

    pub fn call(&self, ty: Type<'c>, callee: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let call = self.builder.call_pointer(ty, callee, arguments);
        call.set_convention(self.target.function_convention);
        call
    }
}
