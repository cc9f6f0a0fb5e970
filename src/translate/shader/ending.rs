//! Discarding and the other ways to end an invocation, in a shader that runs here. Two private flags take the place of the pipeline.

use spirv::{ExecutionModel, Op, StorageClass};

use super::ends_invocation;
use crate::Result;
use crate::builtin::Operation;
use crate::llvm::{Linkage, Value};
use crate::model::{EntryPoint, Id, Instruction, Module};
use crate::translate::call::decode;
use crate::translate::declaration::symbols::Symbols;
use crate::translate::{Body, Output, Types, Variable, instruction};

#[derive(Clone, Copy)]
pub struct Flags<'c> {
    /// Whether a fragment's invocation runs only for its neighbours' derivatives.
    pub helper: Option<Value<'c>>,
    /// Whether it has ended, which only a shader that ends it inside a callee needs.
    ended: Option<Value<'c>>,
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
) -> Option<Flags<'c>> {
    use ExecutionModel::{AnyHitKHR, Fragment, TaskEXT};
    if !matches!(entry.model, Fragment | AnyHitKHR | TaskEXT) {
        return None;
    }
    let (source, out) = (types.source, types.out);
    let callees = source.functions.iter().filter(|function| function.id != entry.function);
    let mut blocks = callees.flat_map(|function| function.reachable_blocks());
    let ends_in_callee =
        blocks.any(|block| ends_invocation(source.instruction_at(block.terminator).op));
    let mut flag = |name| {
        let clear = out.context.bool(false);
        let global = out.module.add_global(name, clear.ty(), 0);
        global.set_initializer(clear);
        global.set_linkage(Linkage::Internal);
        symbols.variables.push(Variable { global, id: Id(0), storage: StorageClass::Private });
        global
    };
    let helper = (entry.model == Fragment).then(|| flag("spirl.helper"));
    let flags = Flags { helper, ended: ends_in_callee.then(|| flag("spirl.ended")) };
    symbols.shader.ending_flags = Some(flags);
    Some(flags)
}

/// Writes an instruction as [`instruction::translate`] does, with what an early end adds to it.
pub fn translate<'c>(
    body: &mut Body<'_, 'c>,
    flags: Flags<'c>,
    instruction: Instruction,
) -> Result<Option<Value<'c>>> {
    let out = body.out;
    let (b, truth) = (&out.builder, out.context.bool(true));
    match instruction.op {
        Op::IsHelperInvocationEXT if let Some(helper) = flags.helper => {
            return Ok(Some(b.load(truth.ty(), helper)));
        }
        Op::DemoteToHelperInvocation if let Some(helper) = flags.helper => {
            _ = b.store(truth, helper)
        }
        op if ends_invocation(op) => {
            match flags.helper {
                Some(helper) => b.store(truth, helper),
                // The stage's wrapper defines it, as a function that notes the operands and returns.
                None => decode::translate(body, Operation::Core(op), instruction)?,
            };
            if let Some(ended) = flags.ended {
                b.store(truth, ended);
            }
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
        _ if let Some(helper) = flags.helper
            && has_lasting_effect(body.source, instruction) =>
        {
            return unless_helper(body, helper, instruction);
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
    helper: Value<'c>,
    instruction: Instruction,
) -> Result<Option<Value<'c>>> {
    let b = &body.out.builder;
    let [act, end] = [(); 2].map(|()| b.new_block(""));
    let skipped = b.branch(b.load(b.context.int(1), helper), end, act).block();
    b.at_end(act);
    let result =
        instruction::translate(body, instruction)?.filter(|_| instruction.result.is_some());
    let acted = b.jump(end).block();
    b.at_end(end);
    Ok(result.map(|value| b.phi(value.ty(), &[(value, acted), (value.ty().zero(), skipped)])))
}
