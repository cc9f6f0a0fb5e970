//! Images, samplers and events where SPIR-V does not let them flow: through a select or a phi, which
//! then go through memory, and a sampled image out of its block.

use spirv::Op;

use super::Legalizer;
use crate::builtin::Operation;
use crate::llvm::{Builder, Opcode, Value};
use crate::write::referents::{Referent, Referents};

/// Gives what the pointers stand for afterwards.
pub(super) fn localize<'c>(it: &Legalizer<'_, 'c>) -> Referents<'c> {
    repeat_sampled_images(it);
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
    if merges.is_empty() { referents } else { analyze() }
}

/// Each user gets an `OpSampledImage` of its own.
fn repeat_sampled_images(it: &Legalizer) {
    let builtins = it.builtins.borrow();
    let joins = |it: &Value<'_>| {
        builtins
            .of_function(*it)
            .is_some_and(|it| it.operation == Operation::Core(Op::SampledImage))
    };
    for call in it.module.functions().filter(joins).flat_map(Value::users).collect::<Vec<_>>() {
        let is_far = |user: &Value<'_>| user.block() != call.block() && !user.is_phi();
        for user in call.users().filter(is_far).collect::<Vec<_>>() {
            it.builder.in_place_of(user);
            user.replace_operand(call, it.builder.copy_instruction(call, &[]));
        }
    }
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
