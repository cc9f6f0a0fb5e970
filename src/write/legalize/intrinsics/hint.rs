//! Intrinsics that only speak to an optimiser, those whose answer is the same on every device, and traps.

use spirv::{Capability, Op};

use super::{Expansion, Intrinsic};
use crate::Result;
use crate::builtin::Operation;
use crate::llvm::{Opcode, Value};
use crate::write::legalize::builtins;
use crate::write::target::GLOBAL;

impl<'c> Intrinsic<'_, 'c> {
    pub(super) fn hint(self, name: &str) -> Expansion<'c> {
        let (b, result) = (self.b, self.result);
        Ok(Some(match name {
            "assume"
            | "donothing"
            | "sideeffect"
            | "lifetime.start"
            | "lifetime.end"
            | "invariant.end"
            | "prefetch"
            | "var.annotation"
            | "codeview.annotation"
            | "pseudoprobe"
            | "fake.use"
            | "experimental.noalias.scope.decl"
            | "dbg.declare"
            | "dbg.value"
            | "dbg.assign"
            | "dbg.label" => self.it.nothing(),
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "ssa.copy"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "preserve.static.offset" => self.arguments[0],
            // A counter of cycles is 0 where there is none.
            "invariant.start"
            | "is.constant"
            | "readcyclecounter"
            | "readsteadycounter"
            | "experimental.convergence.entry"
            | "experimental.convergence.anchor"
            | "experimental.convergence.loop" => result.zero(),
            "allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition" => {
                result.all_ones()
            }
            // The size is unknown, and the second argument asks for the least or the most.
            "objectsize" if self.literal(1) != 0 => result.zero(),
            "objectsize" => result.all_ones(),
            // SPIR-V has no trap, and without one a consumer would drop the test that leads here. A
            // device faults on this store, and no optimiser may remove it.
            "trap" | "debugtrap" | "ubsantrap" => {
                let store = b.store(self.it.context.i32(0), self.it.context.pointer(GLOBAL).zero());
                store.set_volatile(true);
                store
            }
            // To nearest.
            "get.rounding" => result.const_int(1),
            // No operation is moved across volatile memory either.
            "arithmetic.fence" => {
                let variable = self.it.variable(result);
                b.store(self.arguments[0], variable).set_volatile(true);
                let value = b.load(result, variable);
                value.set_volatile(true);
                value
            }
            // Without that capability no allocation is made at run time, so there is none to undo.
            "stacksave" | "stackrestore"
                if !self.it.options.allows(Capability::VariableLengthArrayINTEL) =>
            {
                if result.is_void() { self.it.nothing() } else { result.zero() }
            }
            "stacksave" => self.core(Op::SaveMemoryINTEL)?,
            "stackrestore" => self.core(Op::RestoreMemoryINTEL)?,
            "ptrmask" => {
                let (pointer, mask) = (self.arguments[0], self.arguments[1]);
                let address = b.cast(Opcode::PtrToInt, pointer, mask.ty());
                b.offset(pointer, b.sub(b.and(address, mask), address))
            }
            _ => return Ok(None),
        }))
    }

    fn core(self, op: Op) -> Result<Value<'c>> {
        builtins::call(self.it, self.b, Operation::Core(op), self.arguments, self.result)
    }
}
