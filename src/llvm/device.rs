//! What only code for a GPU needs: address spaces, the scopes of atomics and parameters in memory.

use super::{AttributePlace, Builder, Module, Opcode, Type, Value, c_name};

impl<'c> Module<'c> {
    /// Changes the triple and the layout. The types in use must keep their sizes.
    pub fn retarget(&self, triple: &str, layout: &str) {
        ffi!(LLVMSetTarget(self.raw(), c_name(triple).as_ptr()));
        ffi!(LLVMSetDataLayout(self.raw(), c_name(layout).as_ptr()));
    }

    /// Moves an internal variable to another address space. Its users get a cast of it.
    pub fn move_global(&self, old: Value<'c>, space: u32) {
        let name = old.name();
        old.set_name("");
        let new = self.add_global(&name, old.value_type(), space);
        new.set_linkage(super::Linkage::Internal);
        new.set_alignment(old.alignment());
        new.set_read_only(old.is_read_only());
        new.set_initializer(old.initializer().unwrap_or(old.value_type().undef()));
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
        let is_marker = |user: &Value<'c>| {
            user.opcode() == Some(Opcode::Call) && user.callee().name().starts_with("llvm.lifetime")
        };
        for marker in old.users().filter(is_marker).collect::<Vec<_>>() {
            self.before(marker);
            self.mark_lifetime(new, marker.callee().name().starts_with("llvm.lifetime.start"));
            marker.erase();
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
        let ty = Type::new(ffi!(LLVMGetTypeAttributeValue(self.attribute(place, "byval")?.raw())));
        let alignment = self.attribute(place, "align");
        Some((ty, alignment.map_or(1, |it| ffi!(LLVMGetEnumAttributeValue(it.raw())) as u32)))
    }

    /// Makes a `byval` parameter a plain pointer, in a function and in its calls.
    pub fn pass_by_address(self, index: u32) {
        for name in [c"byval", c"align"] {
            let kind = ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr(), name.count_bytes()));
            ffi!(LLVMRemoveEnumAttributeAtIndex(self.raw(), index + 1, kind));
            for call in self.users().filter(|user| user.opcode() == Some(Opcode::Call)) {
                ffi!(LLVMRemoveCallSiteEnumAttribute(call.raw(), index + 1, kind));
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
