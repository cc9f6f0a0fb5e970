//! Address space 0 as flat memory. C, C++ and Rust put everything there, so such a pointer may hold the
//! address of a global variable or of a buffer. In SPIR-V only a generic pointer can, and so one stands
//! in for each. Allocations and the parameters of kernels stay private, and are cast.

use super::retype::{Retyper, Rules, retype};
use super::{Legalizer, constants, intrinsics};
use crate::Result;
use crate::llvm::{Context, Opcode, Type, Value};
use crate::write::target::{GENERIC, PRIVATE};

const RULES: Rules = Rules {
    stand_in,
    constant: |b, pointer, ty| b.cast(Opcode::AddrSpaceCast, pointer, ty),
    instruction,
};

pub(super) fn make_generic(it: &Legalizer) -> Result<()> {
    // An intrinsic's types are part of its name, and after this only `memcpy` takes a pointer.
    // Those that become instructions, such as `stacksave`, keep their private pointers.
    intrinsics::expand(it)?;
    it.helpers.borrow_mut().retain(|_, helper| !helper.is_function());
    retype(it, &RULES)?;
    retype_variables(it);
    constants::expand(it)
}

fn stand_in<'c>(context: &'c Context, ty: Type<'c>) -> Option<Type<'c>> {
    (ty.scalar().space() == Some(PRIVATE)).then(|| context.pointer(GENERIC).shaped_like(ty))
}

fn retype_variables(it: &Legalizer) {
    let (r, mut pairs) = (Retyper::new(it, &RULES), Vec::new());
    for old in it.module.globals().filter(|old| r.changes(old.value_type())).collect::<Vec<_>>() {
        let space = old.ty().space().unwrap_or_default();
        let new = it.module.redeclare_global(old, r.ty(old.value_type()), space);
        old.initializer().inspect(|&value| new.set_initializer(r.value(value)));
        pairs.push((old, new));
    }
    // This frees the constants that name them, which `r` remembers.
    pairs.iter().for_each(|&(old, new)| old.replace_uses(new));
    pairs.into_iter().for_each(|(old, _)| old.erase_global());
}

fn instruction<'c>(r: &Retyper<'_, 'c>, old: Value<'c>) -> Result<Value<'c>> {
    let (b, ty) = (&r.it.builder, r.ty(old.ty()));
    if r.calls_builtin(old) {
        let restored = |it: Value<'c>| b.cast(Opcode::AddrSpaceCast, r.value(it), it.ty());
        let call = b.call(old.callee(), &old.arguments().map(restored).collect::<Vec<_>>());
        return Ok(b.cast(Opcode::AddrSpaceCast, call, ty));
    }
    if old.opcode() == Some(Opcode::Call) {
        let side = |at| (r.value(old.operand(at)), old.argument_alignment(at) as u32);
        return Ok(b.copy_between(side(0), side(1), old.operand(2), !old.operand(3).is_zero()));
    }
    let operands: Vec<_> = old.operands().map(|it| r.value(it)).collect();
    let cast = |pointer: Value<'c>| b.cast(Opcode::AddrSpaceCast, pointer, ty);
    Ok(match old.opcode().expect("it is an instruction") {
        Opcode::Alloca => {
            let new = b.alloca_array(r.ty(old.allocated_type()), operands[0]);
            new.set_alignment(old.alignment());
            cast(new)
        }
        Opcode::AddrSpaceCast => cast(operands[0]),
        Opcode::IntToPtr => b.cast(Opcode::IntToPtr, operands[0], ty),
        Opcode::BitCast => b.bitcast(operands[0], ty),
        Opcode::GetElementPtr => b.gep(r.ty(old.source_type()), operands[0], &operands[1..]),
        _ if ty == old.ty() => b.copy_instruction(old, &operands),
        Opcode::Load => {
            let new = b.load_aligned(ty, operands[0], old.alignment());
            new.set_volatile(old.is_volatile());
            new.set_ordering(old.ordering());
            new
        }
        Opcode::AtomicRMW => {
            b.atomic_update(old.atomic_operation(), operands[0], operands[1], old.ordering())
        }
        Opcode::AtomicCmpXchg => {
            b.compare_exchange(operands[0], [operands[1], operands[2]], old.exchange_orderings())
        }
        Opcode::Select => b.select(operands[0], operands[1], operands[2]),
        Opcode::ExtractElement => b.extract_element(operands[0], operands[1]),
        Opcode::InsertElement => b.insert_element(operands[0], operands[1], operands[2]),
        Opcode::ShuffleVector => {
            let picks: Vec<_> = old.picks().map(Option::unwrap_or_default).collect();
            b.shuffle(operands[0], operands[1], &picks)
        }
        _ => return Err(super::left_over(old)),
    })
}
