//! LLVM's atomic instructions and fences. An update that SPIR-V lacks becomes a loop around a
//! compare-and-exchange.

use spirv::{Capability, MemorySemantics, Op, Scope};

use super::{Legalizer, builtins, intrinsics};
use crate::builtin::Operation;
use crate::builtin::ordering::SHARED_MEMORY;
use crate::llvm::{AtomicOrdering, Builder, IntPredicate, Opcode, Type, Value};
use crate::write::target::{CONSTANT, is_legal_width};
use crate::{Error, Result};

const UPDATES: [(&str, Op); 10] = [
    ("xchg", Op::AtomicExchange),
    ("add", Op::AtomicIAdd),
    ("sub", Op::AtomicISub),
    ("and", Op::AtomicAnd),
    ("or", Op::AtomicOr),
    ("xor", Op::AtomicXor),
    ("max", Op::AtomicSMax),
    ("min", Op::AtomicSMin),
    ("umax", Op::AtomicUMax),
    ("umin", Op::AtomicUMin),
];

const FLOAT_UPDATES: [(&str, Op); 3] =
    [("fadd", Op::AtomicFAddEXT), ("fmin", Op::AtomicFMinEXT), ("fmax", Op::AtomicFMaxEXT)];

pub(super) fn replace(it: &Legalizer) -> Result<()> {
    let is_atomic = |opcode, instruction: Value<'_>| match opcode {
        Opcode::Load | Opcode::Store => instruction.ordering() != AtomicOrdering::NotAtomic,
        _ => matches!(opcode, Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::Fence),
    };
    it.rewrite(is_atomic, |atomic| {
        let (b, operand, void) = (&it.builder, |at| atomic.operand(at), it.context.void());
        let scope = it.context.i32(scope(&atomic.sync_scope()) as i32);
        if atomic.opcode() == Some(Opcode::AtomicCmpXchg) {
            return compare_exchange(it, atomic, scope);
        }
        let semantics = semantics(it, atomic.ordering());
        match atomic.opcode() {
            Some(Opcode::Fence) => core(it, b, Op::MemoryBarrier, &[scope, semantics], void),
            // SPIR-V has no atomics on constant memory, which nothing could race for.
            Some(Opcode::Load) if operand(0).ty().space() == Some(CONSTANT) => {
                Ok(b.load_aligned(atomic.ty(), operand(0), atomic.alignment()))
            }
            Some(Opcode::Load) => {
                let bits = bits_type(it, atomic.ty())?;
                let old = core(it, b, Op::AtomicLoad, &[operand(0), scope, semantics], bits)?;
                Ok(from_bits(b, old, atomic.ty()))
            }
            Some(Opcode::Store) => {
                let operands = [operand(1), scope, semantics, to_bits(it, b, operand(0))?];
                core(it, b, Op::AtomicStore, &operands, void)
            }
            _ => update(it, &atomic.update_name(), [operand(0), scope, semantics, operand(1)]),
        }
    })
}

/// A scope that is unknown here is taken for the widest. AMD's have a suffix that names address spaces.
fn scope(name: &str) -> Scope {
    match name.trim_end_matches("-one-as") {
        "singlethread" | "work_item" => Scope::Invocation,
        "subgroup" | "sub_group" | "wavefront" => Scope::Subgroup,
        "workgroup" | "work_group" | "block" => Scope::Workgroup,
        "device" | "agent" => Scope::Device,
        _ => Scope::CrossDevice,
    }
}

fn semantics<'c>(it: &Legalizer<'_, 'c>, ordering: AtomicOrdering) -> Value<'c> {
    let order = match ordering {
        AtomicOrdering::Acquire => MemorySemantics::ACQUIRE,
        AtomicOrdering::Release => MemorySemantics::RELEASE,
        AtomicOrdering::AcquireRelease => MemorySemantics::ACQUIRE_RELEASE,
        AtomicOrdering::SequentiallyConsistent => MemorySemantics::SEQUENTIALLY_CONSISTENT,
        _ => return it.context.i32(0),
    };
    it.context.i32((order | SHARED_MEMORY).bits() as i32)
}

fn core<'c>(
    it: &Legalizer<'_, 'c>,
    b: &Builder<'c>,
    op: Op,
    operands: &[Value<'c>],
    ty: Type<'c>,
) -> Result<Value<'c>> {
    builtins::call(it, b, Operation::Core(op), operands, ty)
}

/// The integer that an atomic of this type works on.
fn bits_type<'c>(it: &Legalizer<'_, 'c>, ty: Type<'c>) -> Result<Type<'c>> {
    let bits = ty.bits().map(|bits| bits * ty.lanes().unwrap_or(1));
    match bits.or(ty.is_pointer().then_some(it.target.pointer_bits)) {
        Some(bits) if is_legal_width(bits) => Ok(it.context.int(bits)),
        _ => Err(Error::unsupported(format_args!("an atomic {ty:?}"))),
    }
}

fn to_bits<'c>(it: &Legalizer<'_, 'c>, b: &Builder<'c>, value: Value<'c>) -> Result<Value<'c>> {
    let opcode = if value.ty().is_pointer() { Opcode::PtrToInt } else { Opcode::BitCast };
    Ok(b.cast(opcode, value, bits_type(it, value.ty())?))
}

fn from_bits<'c>(b: &Builder<'c>, bits: Value<'c>, ty: Type<'c>) -> Value<'c> {
    b.cast(if ty.is_pointer() { Opcode::IntToPtr } else { Opcode::BitCast }, bits, ty)
}

fn compare_exchange<'c>(
    it: &Legalizer<'_, 'c>,
    atomic: Value<'c>,
    scope: Value<'c>,
) -> Result<Value<'c>> {
    use AtomicOrdering::{Acquire, AcquireRelease, Monotonic, Release, SequentiallyConsistent};
    let b = &it.builder;
    // In SPIR-V a failure may not order more than a success does.
    let orderings = match atomic.exchange_orderings() {
        [_, SequentiallyConsistent] => [SequentiallyConsistent; 2],
        [Monotonic, Acquire] => [Acquire; 2],
        [Release, Acquire] => [AcquireRelease, Acquire],
        orderings => orderings,
    };
    let [equal, unequal] = orderings.map(|ordering| semantics(it, ordering));
    let (expected, new) = (to_bits(it, b, atomic.operand(1))?, to_bits(it, b, atomic.operand(2))?);
    let operands = [atomic.operand(0), scope, equal, unequal, new, expected];
    let old = core(it, b, Op::AtomicCompareExchange, &operands, new.ty())?;
    let is_replaced = b.icmp(IntPredicate::EQ, old, expected);
    Ok(b.compose(atomic.ty(), [from_bits(b, old, atomic.operand(1).ty()), is_replaced]))
}

/// `operands` are the pointer, the scope, the semantics and the value.
fn update<'c>(
    it: &Legalizer<'_, 'c>,
    name: &str,
    mut operands: [Value<'c>; 4],
) -> Result<Value<'c>> {
    let (b, value) = (&it.builder, operands[3]);
    if let Some(&(_, op)) = UPDATES.iter().find(|row| row.0 == name) {
        operands[3] = to_bits(it, b, value)?;
        return Ok(from_bits(b, core(it, b, op, &operands, operands[3].ty())?, value.ty()));
    }
    if name == "fsub" {
        operands[3] = b.fneg(value);
        return update(it, "fadd", operands);
    }
    match FLOAT_UPDATES.iter().find(|row| row.0 == name) {
        Some(&(_, op))
            if float_capability(op, value.ty()).is_some_and(|needed| it.options.allows(needed)) =>
        {
            core(it, b, op, &operands, value.ty())
        }
        _ => update_by_loop(it, name, operands),
    }
}

/// One of the updates of a float, which need extensions.
pub(super) fn update_float<'c>(
    it: &Legalizer<'_, 'c>,
    op: Op,
    operands: [Value<'c>; 4],
) -> Result<Value<'c>> {
    let (name, _) = FLOAT_UPDATES.iter().find(|row| row.1 == op).expect("it updates a float");
    update(it, name, operands)
}

/// What an update of a float of this type needs, if it is one.
pub(in crate::write) fn float_capability(op: Op, ty: Type<'_>) -> Option<Capability> {
    use Capability::*;
    let by_width = match op {
        Op::AtomicFAddEXT => [AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT],
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => {
            [AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT]
        }
        _ => return None,
    };
    let place = [16, 32, 64].iter().position(|&bits| ty.bits() == Some(bits))?;
    (ty.is_float() && !ty.is_brain_float()).then_some(by_width[place])
}

fn update_by_loop<'c>(
    it: &Legalizer<'_, 'c>,
    name: &str,
    operands: [Value<'c>; 4],
) -> Result<Value<'c>> {
    let [pointer, scope, semantics, value] = operands;
    let (ty, bits) = (value.ty(), bits_type(it, value.ty())?);
    // A consumer wants both as constants, so each pair has a helper. What is unknown gets the strongest.
    let strongest = self::semantics(it, AtomicOrdering::SequentiallyConsistent);
    let scope = Some(scope)
        .filter(|it| it.as_unsigned().is_some())
        .unwrap_or(it.context.i32(Scope::CrossDevice as i32));
    let semantics = Some(semantics).filter(|it| it.as_unsigned().is_some()).unwrap_or(strongest);
    let [scope_number, semantics_number] =
        [scope, semantics].map(|it| it.as_unsigned().unwrap_or_default());
    let helper = format!("atomic_{name}.{scope_number}.{semantics_number}");
    it.call_helper(&helper, &[pointer, value], ty, |b, parameters| {
        let (pointer, value, relaxed) = (parameters[0], parameters[1], it.context.i32(0));
        let first = core(it, b, Op::AtomicLoad, &[pointer, scope, relaxed], bits)?;
        let (entry, attempt, done) = (b.block(), b.new_block(""), b.new_block(""));
        b.jump(attempt);
        b.at_end(attempt);
        let expected = b.phi(bits, &[(first, entry)]);
        let old = from_bits(b, expected, ty);
        let new = to_bits(it, b, combine(it, b, name, old, value)?)?;
        let operands = [pointer, scope, semantics, relaxed, new, expected];
        let found = core(it, b, Op::AtomicCompareExchange, &operands, bits)?;
        expected.add_incoming(found, attempt);
        b.branch(b.icmp(IntPredicate::EQ, found, expected), done, attempt);
        b.at_end(done);
        Ok(Some(old))
    })
}

/// What `atomicrmw` stores.
fn combine<'c>(
    it: &Legalizer<'_, 'c>,
    b: &Builder<'c>,
    name: &str,
    old: Value<'c>,
    value: Value<'c>,
) -> Result<Value<'c>> {
    let (zero, one) = (|| old.ty().zero(), || old.ty().const_int(1));
    let intrinsic = |name| intrinsics::apply(it, b, name, &[old, value]);
    Ok(match name {
        "nand" => b.not(b.and(old, value)),
        "fadd" => b.fadd(old, value),
        "fmin" => intrinsic("minnum")?,
        "fmax" => intrinsic("maxnum")?,
        "fminimum" | "fmaximum" => intrinsic(&name[1..])?,
        "usub_sat" => intrinsic("usub.sat")?,
        "usub_cond" => b.select(b.icmp(IntPredicate::UGE, old, value), b.sub(old, value), old),
        "uinc_wrap" => b.select(b.icmp(IntPredicate::UGE, old, value), zero(), b.add(old, one())),
        "udec_wrap" => {
            let wraps =
                b.or(b.icmp(IntPredicate::EQ, old, zero()), b.icmp(IntPredicate::UGT, old, value));
            b.select(wraps, value, b.sub(old, one()))
        }
        _ => return Err(Error::unsupported(format_args!("atomicrmw {name}"))),
    })
}
