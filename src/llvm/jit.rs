//! Loads object files into this process, with ORC.

use std::ffi::{c_char, c_void};
use std::ptr::{self, NonNull};
use std::sync::mpsc::{self, Sender};

use inkwell::llvm_sys::error::LLVMErrorRef;
use inkwell::llvm_sys::execution_engine::LLVMCreateGDBRegistrationListener;
use inkwell::llvm_sys::orc2::{self as orc, ee, lljit};

use super::{Failure, Machine, c_name, check};

/// Object files in memory, ready to run. Dropping this unloads their code and data.
pub struct Loaded {
    _session: Session,
    address: NonNull<u8>,
}

// SAFETY: after loading, the session is only ever disposed of, which any thread may do.
unsafe impl Send for Loaded {}
// SAFETY: a shared reference gives only the address.
unsafe impl Sync for Loaded {}

impl Loaded {
    /// Links objects against each other, `imports` and nothing else of this process, and finds `symbol`.
    /// gdb is told of them if they are `debugged`.
    pub fn new(
        objects: &[Vec<u8>],
        symbol: &str,
        imports: &[(&str, usize)],
        debugged: bool,
    ) -> Result<Self, Failure> {
        let session = Session::new(debugged)?;
        session.define(imports)?;
        objects.iter().try_for_each(|object| session.add(object))?;
        let address = session.find(symbol)?;
        Ok(Self { _session: session, address })
    }

    /// Where the symbol is, for as long as `self` lives.
    pub fn address(&self) -> NonNull<u8> {
        self.address
    }
}

type Reply = Result<u64, Failure>;

struct Session {
    jit: lljit::LLVMOrcLLJITRef,
    /// A bare library: unlike the JIT's main one, it does not see the symbols of the process.
    library: orc::LLVMOrcJITDylibRef,
    /// ORC does not return the reason that a link failed. It reports that to a handler, which by default
    /// prints it on standard error.
    reporter: Box<Sender<Reply>>,
    replies: mpsc::Receiver<Reply>,
}

impl Session {
    fn new(debugged: bool) -> Result<Self, Failure> {
        let (reporter, replies) = mpsc::channel();
        let mut jit = ptr::null_mut();
        let target = any_cpu()?;
        // SAFETY: the JIT takes over the builder, and that the target.
        check(unsafe {
            let builder = lljit::LLVMOrcCreateLLJITBuilder();
            lljit::LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder, target);
            if debugged {
                lljit::LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(
                    builder,
                    layer_for_gdb,
                    ptr::null_mut(),
                );
            }
            lljit::LLVMOrcCreateLLJIT(&mut jit, builder)
        })?;
        let mut session =
            Self { jit, library: ptr::null_mut(), reporter: reporter.into(), replies };
        // SAFETY: the JIT is live, and is disposed of before the reporter is dropped.
        unsafe {
            let execution = lljit::LLVMOrcLLJITGetExecutionSession(jit);
            orc::LLVMOrcExecutionSessionSetErrorReporter(execution, report, session.sender());
            session.library =
                orc::LLVMOrcExecutionSessionCreateBareJITDylib(execution, c"spirl".as_ptr());
        }
        Ok(session)
    }

    fn sender(&self) -> *mut c_void {
        ptr::from_ref::<Sender<Reply>>(&self.reporter).cast_mut().cast()
    }

    /// A new reference to a name, which the call that it is given to takes over.
    fn intern(&self, name: &str) -> orc::LLVMOrcSymbolStringPoolEntryRef {
        // SAFETY: the JIT is live, and copies the name.
        unsafe { lljit::LLVMOrcLLJITMangleAndIntern(self.jit, c_name(name).as_ptr()) }
    }

    fn define(&self, imports: &[(&str, usize)]) -> Result<(), Failure> {
        if imports.is_empty() {
            return Ok(());
        }
        let exported = orc::LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
        let pair = |&(name, address): &(&str, usize)| orc::LLVMOrcCSymbolMapPair {
            Name: self.intern(name),
            Sym: orc::LLVMJITEvaluatedSymbol {
                Address: address as u64,
                Flags: orc::LLVMJITSymbolFlags { GenericFlags: exported, TargetFlags: 0 },
            },
        };
        let mut pairs: Vec<_> = imports.iter().map(pair).collect();
        // SAFETY: the library takes over the unit if it accepts it; otherwise we dispose of it.
        unsafe {
            let unit = orc::LLVMOrcAbsoluteSymbols(pairs.as_mut_ptr(), pairs.len());
            check(orc::LLVMOrcJITDylibDefine(self.library, unit))
                .inspect_err(|_| orc::LLVMOrcDisposeMaterializationUnit(unit))
        }
    }

    fn add(&self, object: &[u8]) -> Result<(), Failure> {
        let (start, name) = (object.as_ptr().cast(), c"kernel".as_ptr());
        let buffer = ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, object.len(), name));
        // SAFETY: the JIT takes over the buffer.
        check(unsafe { lljit::LLVMOrcLLJITAddObjectFile(self.jit, self.library, buffer) })
    }

    /// Links what defines `symbol`, and waits for its address.
    fn find(&self, symbol: &str) -> Result<NonNull<u8>, Failure> {
        let mut order = orc::LLVMOrcCJITDylibSearchOrderElement {
            JD: self.library,
            JDLookupFlags:
                orc::LLVMOrcJITDylibLookupFlags::LLVMOrcJITDylibLookupFlagsMatchAllSymbols,
        };
        let mut wanted = orc::LLVMOrcCLookupSetElement {
            Name: self.intern(symbol),
            LookupFlags: orc::LLVMOrcSymbolLookupFlags::LLVMOrcSymbolLookupFlagsRequiredSymbol,
        };
        // SAFETY: each array has one element, and the sender outlives the JIT.
        unsafe {
            orc::LLVMOrcExecutionSessionLookup(
                lljit::LLVMOrcLLJITGetExecutionSession(self.jit),
                orc::LLVMOrcLookupKind::LLVMOrcLookupKindStatic,
                &mut order,
                1,
                &mut wanted,
                1,
                found,
                self.sender(),
            );
        }
        let address = self.replies.recv().expect("the session holds the sender")?;
        NonNull::new(ptr::with_exposed_provenance_mut(address as usize))
            .ok_or_else(|| Failure(format!("{symbol} has no address")))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the JIT is live, and nothing uses it after this. A failure has no remedy.
        let _ = check(unsafe { lljit::LLVMOrcDisposeLLJIT(self.jit) });
    }
}

/// The JIT only links. Left to itself, it would examine the CPU and build the tables for that.
fn any_cpu() -> Result<orc::LLVMOrcJITTargetMachineBuilderRef, Failure> {
    let machine = Machine::baseline()?.into_raw();
    // SAFETY: the call takes over the machine.
    Ok(unsafe { orc::LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine) })
}

/// ORC's older linker. The usual one can tell gdb only through a function that the process must export.
extern "C" fn layer_for_gdb(
    _: *mut c_void,
    session: orc::LLVMOrcExecutionSessionRef,
    _: *const c_char,
) -> orc::LLVMOrcObjectLayerRef {
    // SAFETY: the session is live, and the listener lasts as long as the process.
    unsafe {
        let layer = ee::LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
        ee::LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(
            layer,
            LLVMCreateGDBRegistrationListener(),
        );
        layer
    }
}

extern "C" fn report(sender: *mut c_void, error: LLVMErrorRef) {
    if let Err(failure) = check(error) {
        reply(sender, Err(failure));
    }
}

extern "C" fn found(
    error: LLVMErrorRef,
    symbols: orc::LLVMOrcCSymbolMapPairs,
    _count: usize,
    sender: *mut c_void,
) {
    // SAFETY: a lookup of one required symbol that succeeds has one result.
    reply(sender, check(error).map(|()| unsafe { (*symbols).Sym.Address }));
}

fn reply(sender: *mut c_void, reply: Reply) {
    // SAFETY: the pointer is `Session::sender`. The receiver lives as long, so sending succeeds.
    let _ = unsafe { &*sender.cast::<Sender<Reply>>() }.send(reply);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::{Context, Machine, Module};

    /// An object whose variable `table` holds the address of the function `import`.
    fn importing(import: &str) -> Vec<u8> {
        let (context, machine) = (Context::new(), Machine::host().unwrap());
        let module = Module::new(&context, "test", &machine.triple(), &machine.layout());
        let function = module.add_function(import, context.void().function(&[], false));
        module.add_global("table", context.pointer(0), 0).set_initializer(function);
        machine.object(&module).unwrap()
    }

    #[test]
    fn a_listed_symbol_resolves() {
        let loaded =
            Loaded::new(&[importing("listed")], "table", &[("listed", 0x1234)], false).unwrap();
        // SAFETY: `table` is one pointer, and is still loaded.
        assert_eq!(unsafe { loaded.address().cast::<usize>().read() }, 0x1234);
    }

    #[test]
    fn a_symbol_of_the_process_does_not() {
        let failure = Loaded::new(&[importing("getpid")], "table", &[], false).err().unwrap();
        assert!(failure.0.contains("getpid"), "{failure}");
    }
}
