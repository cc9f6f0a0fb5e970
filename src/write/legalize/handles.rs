//! Images, samplers and events where SPIR-V does not let them flow: through a select or a phi, which
//! then go through memory. A sampled image may not even be stored or leave its block, so its image and
//! its sampler travel in its place.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::Legalizer;
use crate::builtin::Operation;
use crate::llvm::{Builder, Opcode, Value};
use crate::write::place::blame;
use crate::write::referents::{Referent, Referents};
use crate::{Error, Result};

/// Gives what the pointers stand for afterwards.
pub(super) fn localize<'c>(it: &Legalizer<'_, 'c>) -> Result<Referents<'c>> {
    for join in joining_functions(it) {
        merge_parts(it, join)?;
        repeat_in_each_block(it, join)?;
    }
    let analyze = || Referents::new(it.module, &it.builtins.borrow(), &it.memory_types);
    let referents = analyze();
    let is_handle = |it: Value<'c>| {
        it.ty().is_opaque()
            || it.ty().is_pointer() && matches!(referents.of(it), Referent::Handle(_))
    };
    let is_merge = |it: &Value<'c>| {
        matches!(it.opcode(), Some(Opcode::Phi | Opcode::Select)) && is_handle(*it)
    };
    let merges: Vec<_> =
        it.module.functions().flat_map(Value::instructions).filter(is_merge).collect();
    for &merge in &merges {
        it.builder.in_place_of(merge);
        if merge.is_phi() {
            phi_through_memory(it, merge)
        } else {
            select_through_memory(it, merge)
        }
    }
    Ok(if merges.is_empty() { referents } else { analyze() })
}

/// The functions whose calls are written as `OpSampledImage`.
fn joining_functions<'c>(it: &Legalizer<'_, 'c>) -> Vec<Value<'c>> {
    let builtins = it.builtins.borrow();
    let operation = |function| builtins.of_function(function).map(|it| it.operation);
    let joins = |it: &Value<'c>| operation(*it) == Some(Operation::Core(Op::SampledImage));
    it.module.functions().filter(joins).collect()
}

/// Turns each phi or select of sampled images into one of images, one of samplers, and a new join.
fn merge_parts<'c>(it: &Legalizer<'_, 'c>, join: Value<'c>) -> Result<()> {
    let b = &it.builder;
    let mut pending: Vec<_> = join.users().collect();
    let (mut seen, mut merges) = (FxHashSet::default(), Vec::new());
    while let Some(call) = pending.pop() {
        let is_merge = |it: &Value<'c>| matches!(it.opcode(), Some(Opcode::Phi | Opcode::Select));
        for merge in call.users().filter(is_merge).collect::<Vec<_>>() {
            if !seen.insert(merge) {
                continue;
            }
            // The operands come later: around a loop, they may be merges that are not split yet.
            b.in_place_of(merge);
            let parts = [0, 1].map(|at| {
                let unset = call.operand(at).ty().poison();
                if merge.is_phi() {
                    b.phi(unset.ty(), &[])
                } else {
                    b.select(merge.operand(0), call.operand(at), unset)
                }
            });
            b.after(merge);
            let joined = b.call(join, &parts);
            merge.replace_uses(joined);
            pending.push(joined);
            merges.push((merge, parts));
        }
    }
    for &(merge, parts) in &merges {
        for (at, new) in (0..).zip(parts) {
            let part_of = |value: Value<'c>| match value.called_function() {
                Some(callee) if callee == join => Ok(value.operand(at)),
                _ if value.is_undefined() => Ok(new.ty().poison()),
                _ => Err(blame(merge, misused_sampled_image())),
            };
            if merge.is_phi() {
                for (value, from) in merge.incoming() {
                    new.add_incoming(part_of(value)?, from);
                }
            } else {
                new.set_operand(1, part_of(merge.operand(1))?);
                new.set_operand(2, part_of(merge.operand(2))?);
            }
        }
    }
    merges.into_iter().for_each(|(merge, _)| merge.erase());
    Ok(())
}

/// Each user in another block gets an `OpSampledImage` of its own.
fn repeat_in_each_block<'c>(it: &Legalizer<'_, 'c>, join: Value<'c>) -> Result<()> {
    let is_builtin = |callee| it.builtins.borrow().of_function(callee).is_some();
    for call in join.users().collect::<Vec<_>>() {
        for user in call.users().collect::<Vec<_>>() {
            if !user.called_function().is_some_and(is_builtin) {
                return Err(blame(user, misused_sampled_image()));
            }
            if user.block() != call.block() {
                it.builder.in_place_of(user);
                user.replace_operand(call, it.builder.copy_instruction(call, &[]));
            }
        }
    }
    Ok(())
}

fn misused_sampled_image() -> Error {
    Error::unsupported("keeping a sampled image in memory, or passing one between functions,")
}

fn phi_through_memory<'c>(it: &Legalizer<'_, 'c>, phi: Value<'c>) {
    let (b, variable) = (Builder::new(it.context), it.variable(phi.ty()));
    for (value, from) in phi.incoming() {
        b.before(from.terminator().expect("a block ends in a terminator"));
        b.store(value, variable);
    }
    b.after(phi);
    phi.replace_by(b.load(phi.ty(), variable));
}

fn select_through_memory<'c>(it: &Legalizer<'_, 'c>, select: Value<'c>) {
    let b = &it.builder;
    let [yes, no] =
        [1, 2].map(|at| b.store(select.operand(at), it.variable(select.ty())).operand(1));
    select.replace_by(b.load(select.ty(), b.select(select.operand(0), yes, no)));
}
