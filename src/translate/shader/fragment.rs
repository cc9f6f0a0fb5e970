//! Discarding, in a fragment shader that runs here. Two private flags take the place of the pipeline.

use spirv::{Op, StorageClass};

use crate::Result;
use crate::llvm::{Linkage, Value};
use crate::model::{EntryPoint, Id, Instruction, Module};
use crate::translate::{Translator, Variable};

#[derive(Clone, Copy)]
pub struct Flags<'c> {
    /// Whether the invocation runs only for its neighbours' derivatives.
    pub helper: Value<'c>,
    /// Whether it has ended, which only a shader that ends it inside a callee needs.
    ended: Option<Value<'c>>,
}

fn ends(op: Op) -> bool {
    matches!(op, Op::Kill | Op::TerminateInvocation)
}

/// Whether an instruction writes to what outlives the invocation.
fn has_lasting_effect(source: &Module, instruction: Instruction) -> bool {
    use Op::*;
    use StorageClass::{Function, Output, Private};
    let is_atomic = (AtomicStore as u32..=AtomicXor as u32).contains(&(instruction.op as u32));
    let pointer = match instruction.op {
        ImageWrite | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => return true,
        Store | CopyMemory | CopyMemorySized => instruction.optional(0),
        // `Modf` and `Frexp`.
        ExtInst if !source.is_non_semantic(instruction) => instruction.optional(3),
        _ => return is_atomic,
    };
    let ty = pointer.and_then(|id| source.as_type(Id(source.ids.get(id as usize)?.ty)));
    let storage = ty.and_then(|ty| source.storage(ty));
    storage.is_some_and(|storage| !matches!(storage, Function | Private | Output))
}

impl<'m, 'c> Translator<'m, 'c> {
    pub fn declare_fragment_flags(&mut self, entry: &EntryPoint) {
        let source = self.source;
        let callees = source.functions.iter().filter(|function| function.id != entry.function);
        let mut blocks = callees.flat_map(|function| function.reachable_blocks());
        let ends_in_callee = blocks.any(|block| ends(source.instruction_at(block.terminator).op));
        let mut flag = |name| {
            let clear = self.out.context.bool(false);
            let global = self.out.module.add_global(name, clear.ty(), 0);
            global.set_initializer(clear);
            global.set_linkage(Linkage::Internal);
            self.variables.push(Variable { global, id: Id(0), storage: StorageClass::Private });
            global
        };
        let helper = flag("spirl.helper");
        self.shader.flags =
            Some(Flags { helper, ended: ends_in_callee.then(|| flag("spirl.ended")) });
    }

    /// Writes an instruction as [`Translator::instruction`] does, with what discarding adds to it.
    pub fn fragment_instruction(
        &mut self,
        flags: Flags<'c>,
        instruction: Instruction<'m>,
    ) -> Result<Option<Value<'c>>> {
        let (b, truth) = (&self.out.builder, self.out.context.bool(true));
        match instruction.op {
            Op::IsHelperInvocationEXT => return Ok(Some(b.load(truth.ty(), flags.helper))),
            Op::DemoteToHelperInvocation => _ = b.store(truth, flags.helper),
            op if ends(op) => {
                flags
                    .ended
                    .into_iter()
                    .chain([flags.helper])
                    .for_each(|flag| _ = b.store(truth, flag));
                self.leave_function();
            }
            Op::FunctionCall if let Some(ended) = flags.ended => {
                let result = self.instruction(instruction)?;
                let b = &self.out.builder;
                let [leave, go_on] = [(); 2].map(|()| b.new_block(""));
                b.branch(b.load(truth.ty(), ended), leave, go_on);
                b.at_end(leave);
                self.leave_function();
                b.at_end(go_on);
                return Ok(result);
            }
            _ if has_lasting_effect(self.source, instruction) => {
                return self.unless_helper(flags, instruction);
            }
            _ => return self.instruction(instruction),
        }
        Ok(None)
    }

    fn leave_function(&self) {
        let result = self.out.builder.block().function().value_type().result();
        self.out.builder.ret((!result.is_void()).then(|| result.zero()));
    }

    fn unless_helper(
        &mut self,
        flags: Flags<'c>,
        instruction: Instruction<'m>,
    ) -> Result<Option<Value<'c>>> {
        let b = &self.out.builder;
        let [act, end] = [(); 2].map(|()| b.new_block(""));
        let skipped = b.branch(b.load(self.out.context.int(1), flags.helper), end, act).block();
        b.at_end(act);
        let result = self.instruction(instruction)?.filter(|_| instruction.result.is_some());
        let b = &self.out.builder;
        let acted = b.jump(end).block();
        b.at_end(end);
        Ok(result.map(|value| b.phi(value.ty(), &[(value, acted), (value.ty().zero(), skipped)])))
    }
}
