//! What only code for a GPU needs: address spaces, the scopes of atomics and parameters in memory.

use super::{AttributePlace, Builder, Module, Opcode, Type, Value};

impl<'c> Module<'c> {
    /// Moves an internal variable to another address space. Its users get a cast of it.
    pub fn move_global(&self, old: Value<'c>, space: u32) {
        let name = old.name();
        old.set_name("");
        let new = self.add_global(&name, old.value_type(), space);
        new.set_linkage(super::Linkage::Internal);
        new.set_alignment(old.alignment());
        new.set_read_only(old.is_read_only());
        new.set_initializer(old.initializer().unwrap_or(old.value_type().undef()));
        if new.initializer().is_some_and(Value::is_undefined) {
            // LLVM then folds no load of it to `undef`.
            new.set_externally_initialized();
        }
        old.replace_uses(Value::new(ffi!(LLVMConstAddrSpaceCast(new.raw(), old.ty().raw()))));
        old.erase_global();
    }
}

impl<'c> Builder<'c> {
    /// Moves an allocation of one value to the address space that the module's layout gives the stack.
    pub fn move_allocation(&self, old: Value<'c>) {
        self.before(old);
        let new = self.alloca(old.allocated_type());
        new.set_alignment(old.alignment());
        let calls: Vec<_> =
            old.users().filter(|user| user.opcode() == Some(Opcode::Call)).collect();
        for call in calls {
            let starts = match call.callee().intrinsic_name() {
                Some("llvm.lifetime.start") => true,
                Some("llvm.lifetime.end") => false,
                _ => continue,
            };
            self.before(call);
            self.mark_lifetime(new, starts);
            call.erase();
        }
        self.before(old);
        old.replace_by(self.cast(Opcode::AddrSpaceCast, new, old.ty()));
    }
}

impl<'c> Value<'c> {
    pub fn convention(self) -> u32 {
        ffi!(LLVMGetFunctionCallConv(self.raw()))
    }

    /// The type of a `byval` parameter of a function, and its stated alignment or 1.
    pub fn copied_parameter(self, index: u32) -> Option<(Type<'c>, u32)> {
        let place = AttributePlace::Parameter(index);
        let ty = self.attribute(place, "byval")?.ty();
        Some((ty, self.attribute(place, "align").map_or(1, |it| it.number() as u32)))
    }

    /// Makes a `byval` parameter a plain pointer, in a function and in its calls.
    pub fn pass_by_address(self, index: u32) {
        let calls = self.users().filter(|user| user.opcode() == Some(Opcode::Call));
        for holder in calls.chain([self]) {
            for name in ["byval", "align"] {
                holder.remove_attribute(AttributePlace::Parameter(index), name);
            }
        }
    }

    /// Confines an atomic instruction or a fence to one of the target's scopes, by its name.
    #[cfg(not(feature = "llvm19"))]
    pub fn set_scope(self, name: &str) -> Result<(), super::Failure> {
        let context = ffi!(LLVMGetTypeContext(self.ty().raw()));
        let scope = ffi!(LLVMGetSyncScopeID(context, name.as_ptr().cast(), name.len()));
        ffi!(LLVMSetAtomicSyncScopeID(self.raw(), scope));
        Ok(())
    }

    #[cfg(feature = "llvm19")]
    pub fn set_scope(self, name: &str) -> Result<(), super::Failure> {
        Err(super::Failure(format!("LLVM 19 has no way to name the scope {name:?}")))
    }
}
