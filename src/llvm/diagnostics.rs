//! What LLVM reports on the side. Left alone, it prints warnings, and ends the process on an error.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::rc::Rc;

use inkwell::llvm_sys::LLVMDiagnosticSeverity;
use inkwell::llvm_sys::core::{LLVMDisposeMessage, LLVMGetDiagInfoDescription};
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef};

use super::Failure;

/// Holds the first error of a context. Warnings are about hints that LLVM did not take, and are dropped.
pub(super) struct Diagnostics(Rc<FirstError>);

type FirstError = Cell<Option<Failure>>;

impl Diagnostics {
    /// The result must outlive the context.
    pub fn of(context: LLVMContextRef) -> Self {
        let slot = Rc::<FirstError>::default();
        let address = Rc::as_ptr(&slot).cast_mut().cast();
        ffi!(LLVMContextSetDiagnosticHandler(context, Some(keep), address));
        Self(slot)
    }

    /// Takes the error, if there was one. LLVM carries on after an error, so whatever it has made
    /// since the last check must then be thrown away.
    pub fn check(&self) -> Result<(), Failure> {
        self.0.take().map_or(Ok(()), Err)
    }
}

extern "C" fn keep(diagnostic: LLVMDiagnosticInfoRef, slot: *mut c_void) {
    if ffi!(LLVMGetDiagInfoSeverity(diagnostic)) != LLVMDiagnosticSeverity::LLVMDSError {
        return;
    }
    // SAFETY: the diagnostic is live, and its text is a C string that we copy and then free. The slot
    // is the one that `Diagnostics::of` gave, which outlives the context.
    let (text, slot) = unsafe {
        let message = LLVMGetDiagInfoDescription(diagnostic);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        (text, &*slot.cast::<FirstError>())
    };
    slot.set(slot.take().or(Some(Failure(text))));
}

#[cfg(test)]
mod tests {
    use crate::llvm::{AttributePlace, Builder, Context, Machine, Module};

    /// `f` calls `g`, which has an attribute that makes the call an error of the code generator's.
    fn forbidden_call<'c>(context: &'c Context, machine: &Machine) -> Module<'c> {
        let module = Module::new(context, "module", &machine.triple(), &machine.layout());
        let ty = context.void().function(&[], false);
        let [f, g] = ["f", "g"].map(|name| module.add_function(name, ty));
        g.add_attribute(AttributePlace::Function, context.text_attribute("dontcall-error", "why"));
        let builder = Builder::new(context);
        builder.at_end(context.append_block(f, ""));
        builder.call(g, &[]);
        builder.ret(None);
        module
    }

    #[test]
    fn errors_of_the_linker_and_the_code_generator_are_returned() {
        let (context, machine) = (Context::new(), Machine::host().unwrap());
        let module = forbidden_call(&context, &machine);
        let clash = module.link(forbidden_call(&context, &machine)).unwrap_err();
        assert!(clash.0.contains("multiply defined"), "{clash}");
        let call = machine.object(&module).unwrap_err();
        assert!(call.0.contains("why"), "{call}");
    }
}
