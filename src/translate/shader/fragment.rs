//! Discarding, in a fragment shader that runs here. Two private flags take the place of the pipeline.

use spirv::{Op, StorageClass};

use crate::Result;
use crate::llvm::{Linkage, Value};
use crate::model::{EntryPoint, Id, Instruction, Module};
use crate::translate::declaration::symbols::Symbols;
use crate::translate::{Body, Output, Types, Variable, instruction};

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
    let is_atomic = (AtomicStore as u32..=AtomicXor as u32).contains(&(instruction.op as u32));
    let pointer = match instruction.op {
        ImageWrite | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => return true,
        Store | CopyMemory | CopyMemorySized => instruction.optional(0),
        ExtInst if super::print::is_print(source, instruction) => return true,
        // `Modf` and `Frexp` store through their second operand.
        ExtInst if !source.is_non_semantic(instruction) => instruction.optional(3),
        _ => return is_atomic,
    };
    let ty = pointer.and_then(|id| source.as_type(Id(source.ids.get(id as usize)?.ty)));
    let storage = ty.and_then(|ty| source.storage(ty));
    storage.is_some_and(|storage| {
        !matches!(storage, StorageClass::Function | StorageClass::Private | StorageClass::Output)
    })
}

pub fn declare_flags<'c>(
    types: &Types<'_, 'c>,
    symbols: &mut Symbols<'c>,
    entry: &EntryPoint,
) -> Flags<'c> {
    let (source, out) = (types.source, types.out);
    let callees = source.functions.iter().filter(|function| function.id != entry.function);
    let mut blocks = callees.flat_map(|function| function.reachable_blocks());
    let ends_in_callee = blocks.any(|block| ends(source.instruction_at(block.terminator).op));
    let mut flag = |name| {
        let clear = out.context.bool(false);
        let global = out.module.add_global(name, clear.ty(), 0);
        global.set_initializer(clear);
        global.set_linkage(Linkage::Internal);
        symbols.variables.push(Variable { global, id: Id(0), storage: StorageClass::Private });
        global
    };
    let helper = flag("spirl.helper");
    let flags = Flags { helper, ended: ends_in_callee.then(|| flag("spirl.ended")) };
    symbols.shader.fragment_flags = Some(flags);
    flags
}

/// Writes an instruction as [`instruction::translate`] does, with what discarding adds to it.
pub fn translate<'c>(
    body: &mut Body<'_, 'c>,
    flags: Flags<'c>,
    instruction: Instruction,
) -> Result<Option<Value<'c>>> {
    let out = body.out;
    let (b, truth) = (&out.builder, out.context.bool(true));
    match instruction.op {
        Op::IsHelperInvocationEXT => return Ok(Some(b.load(truth.ty(), flags.helper))),
        Op::DemoteToHelperInvocation => _ = b.store(truth, flags.helper),
        op if ends(op) => {
            if let Some(ended) = flags.ended {
                b.store(truth, ended);
            }
            b.store(truth, flags.helper);
            leave_function(out);
        }
        Op::FunctionCall if let Some(ended) = flags.ended => {
            let result = instruction::translate(body, instruction)?;
            let [leave, go_on] = [(); 2].map(|()| b.new_block(""));
            b.branch(b.load(truth.ty(), ended), leave, go_on);
            b.at_end(leave);
            leave_function(out);
            b.at_end(go_on);
            return Ok(result);
        }
        _ if has_lasting_effect(body.source, instruction) => {
            return unless_helper(body, flags, instruction);
        }
        _ => return instruction::translate(body, instruction),
    }
    Ok(None)
}

fn leave_function(out: &Output<'_>) {
    let result = out.builder.block().function().value_type().result();
    out.builder.ret((!result.is_void()).then(|| result.zero()));
}

/// Writes an instruction that a helper invocation skips. Its result is then zero.
fn unless_helper<'c>(
    body: &mut Body<'_, 'c>,
    flags: Flags<'c>,
    instruction: Instruction,
) -> Result<Option<Value<'c>>> {
    let b = &body.out.builder;
    let [act, end] = [(); 2].map(|()| b.new_block(""));
    let skipped = b.branch(b.load(b.context.int(1), flags.helper), end, act).block();
    b.at_end(act);
    let result =
        instruction::translate(body, instruction)?.filter(|_| instruction.result.is_some());
    let acted = b.jump(end).block();
    b.at_end(end);
    Ok(result.map(|value| b.phi(value.ty(), &[(value, acted), (value.ty().zero(), skipped)])))
}
