//! Atomics, barriers and fences in OpenCL C, whose versions 1.2 and 2.0 differ only here.

use spirv::{MemorySemantics, Op, Scope, StorageClass};

use super::{Argument, Call, Operand, Role};
use crate::Result;
use crate::builtin::ordering::{DEVICE_SCOPE, ORDERS, SCOPES};
use crate::builtin::{CType, Operation, Qualifiers, Row};
use crate::llvm::{IntPredicate, Value};
use crate::model::Quirk;
use crate::translate::{Dialect, Output};

/// `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE`.
const LOCAL_FENCE: i32 = 1;
const GLOBAL_FENCE: i32 = 2;

/// Scopes and semantics need not be constants, so they are converted by instructions, which fold.
impl<'c> Output<'c> {
    pub(super) fn is_opencl2(&self) -> bool {
        self.mode.dialect() == Some(Dialect::OpenCl20)
    }

    fn word(&self, operand: &Operand<'c>) -> Value<'c> {
        self.builder.resize_unsigned(operand.value, self.context.int(32))
    }

    fn memory_order(&self, semantics: &Operand<'c>) -> Argument<'c> {
        let (b, c, semantics) = (&self.builder, self.context, self.word(semantics));
        let order = ORDERS.iter().fold(c.i32(0), |weaker, &(bit, order)| {
            b.select(self.truth(b.and(semantics, c.i32(bit.bits() as i32))), c.i32(order), weaker)
        });
        (order, CType::named("memory_order"))
    }

    fn memory_scope(&self, scope: &Operand<'c>) -> Argument<'c> {
        let (b, c, scope) = (&self.builder, self.context, self.word(scope));
        let scope = SCOPES.iter().fold(c.i32(DEVICE_SCOPE), |other, &(from, to)| {
            b.select(b.icmp(IntPredicate::EQ, scope, c.i32(from as i32)), c.i32(to), other)
        });
        (scope, CType::named("memory_scope"))
    }

    /// Local, global and image memory are bits 8, 9 and 11 of the semantics, and 0 to 2 of the flags.
    fn fence_flags(&self, semantics: &Operand<'c>) -> Argument<'c> {
        let (b, c, semantics) = (&self.builder, self.context, self.word(semantics));
        let field = |shift, mask| b.and(b.lshr(semantics, c.i32(shift)), c.i32(mask));
        (b.or(field(8, 0b011), field(9, 0b100)), CType::UINT)
    }

    pub(super) fn barrier(&self, call: &Call<'c>, row: Row) -> Value<'c> {
        let [.., scope, semantics] = &call.operands[..] else {
            unreachable!("a barrier has a scope and semantics")
        };
        let is_fence = call.op() == Op::MemoryBarrier;
        let mut arguments = vec![self.fence_flags(semantics)];
        if self.is_opencl2() {
            if is_fence {
                arguments.push(self.memory_order(semantics));
            }
            arguments.push(self.memory_scope(scope));
        }
        let in_sub_group = call.operands[0].constant() == Some(Scope::Subgroup as u32);
        let name = match call.op() {
            Op::MemoryBarrier if self.is_opencl2() => "atomic_work_item_fence",
            Op::ControlBarrier if in_sub_group => "sub_group_barrier",
            Op::ControlBarrier if self.is_opencl2() => "work_group_barrier",
            _ => row.opencl,
        };
        self.call_mangled(name, &arguments, call.result, row)
    }

    pub(super) fn atomic(&self, call: &Call<'c>, row: Row, name: &str) -> Result<Value<'c>> {
        let ty = match call.op() {
            Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => CType::INT,
            Op::AtomicStore => call.operands[3].ty.clone(),
            _ => call.c_result.clone(),
        };
        let ty = ty.with_sign(row.opencl_signs.at(0));
        if self.is_opencl2() {
            self.explicit_atomic(call, row, &format!("atomic_{name}_explicit"), ty)
        } else {
            self.fence_for(call, MemorySemantics::RELEASE);
            let old = self.legacy_atomic(call, row, ty);
            self.fence_for(call, MemorySemantics::ACQUIRE);
            Ok(old)
        }
    }

    /// OpenCL 1.2's atomics order nothing, so a fence before one releases and a fence after it acquires.
    /// Sequential consistency takes both, so that no load passes an earlier store.
    fn fence_for(&self, call: &Call<'c>, half: MemorySemantics) {
        let lacks_half = match call.op() {
            Op::AtomicLoad => half == MemorySemantics::RELEASE,
            Op::AtomicStore | Op::AtomicFlagClear => half == MemorySemantics::ACQUIRE,
            _ => false,
        };
        let (b, c) = (&self.builder, self.context);
        let all = call.operands.iter().filter(|operand| matches!(operand.role, Role::Semantics));
        let semantics = all.fold(c.i32(0), |all, one| b.or(all, self.word(one)));
        let mut orders = MemorySemantics::SEQUENTIALLY_CONSISTENT;
        orders.set(half | MemorySemantics::ACQUIRE_RELEASE, !lacks_half);
        let is_ordered = self.truth(b.and(semantics, c.i32(orders.bits() as i32)));
        let (named, ty) = self.fence_flags(&Operand::int(semantics));
        let flags = b.select(is_ordered, self.or_own_memory(named, call), c.i32(0));
        if !flags.is_zero() {
            let row = Operation::Core(Op::MemoryBarrier).row().expect("a fence has a row");
            self.call_mangled(row.opencl, &[(flags, ty)], c.void(), row);
        }
    }

    /// The flags of a fence for an atomic: those given, or else those for the memory of its object.
    fn or_own_memory(&self, flags: Value<'c>, call: &Call<'c>) -> Value<'c> {
        if !self.quirks.allows(Quirk::AtomicNamesNoMemory) {
            return flags;
        }
        let own = match call.operands[0].role {
            Role::Pointer(StorageClass::Workgroup) => LOCAL_FENCE,
            Role::Pointer(StorageClass::Generic) => LOCAL_FENCE | GLOBAL_FENCE,
            _ => GLOBAL_FENCE,
        };
        self.builder.select(self.truth(flags), flags, self.context.i32(own))
    }

    /// OpenCL 1.2 has no load, store or flag, so an update stands in for each.
    fn legacy_atomic(&self, call: &Call<'c>, row: Row, ty: CType) -> Value<'c> {
        let (pointer, operand) = (call.operands[0].value, |at: usize| call.operands[at].value);
        let values = match call.op() {
            Op::AtomicIIncrement | Op::AtomicIDecrement => vec![],
            // Negative zero is the float whose addition changes nothing.
            Op::AtomicLoad if call.result.is_float() => vec![call.result.const_float(-0.0)],
            Op::AtomicLoad => vec![call.result.zero()],
            Op::AtomicFlagTestAndSet => vec![self.context.i32(1)],
            Op::AtomicFlagClear => vec![self.context.i32(0)],
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                vec![operand(5), operand(4)]
            }
            _ => vec![operand(3)],
        };
        let result = values.first().map_or(call.result, |value| value.ty());
        let prefix = if matches!(ty, CType::Int { bits: 64, .. }) { "atom_" } else { "atomic_" };
        let space = pointer.ty().space().unwrap_or_default();
        let mut arguments = vec![(pointer, ty.clone().pointer(volatile(space)))];
        arguments.extend(values.into_iter().map(|value| (value, ty.clone())));
        let old = self.call_mangled(&format!("{prefix}{}", row.opencl), &arguments, result, row);
        if call.op() == Op::AtomicFlagTestAndSet { self.truth(old) } else { old }
    }

    fn explicit_atomic(
        &self,
        call: &Call<'c>,
        row: Row,
        name: &str,
        ty: CType,
    ) -> Result<Value<'c>> {
        let (operands, generic) = (&call.operands, self.space(StorageClass::Generic)?);
        let object = CType::Atomic(ty.clone().into()).pointer(volatile(generic));
        let mut arguments = vec![(self.to_generic(operands[0].value)?, object)];
        let (order, scope) = (self.memory_order(&operands[2]), self.memory_scope(&operands[1]));
        if let [.., unequal, new, comparator] = &operands[3..] {
            let expected = self.spill(comparator.value);
            arguments.push((self.to_generic(expected)?, ty.clone().pointer_in(generic)));
            arguments.extend([(new.value, ty), order, self.memory_order(unequal), scope]);
            self.call_mangled(name, &arguments, self.context.int(1), row);
            // Whether or not the exchange happened, `expected` now holds what the object held before.
            return Ok(self.builder.load(call.result, expected));
        }
        if let Some(operand) = operands.get(3) {
            arguments.push((operand.value, ty));
        } else if matches!(call.op(), Op::AtomicIIncrement | Op::AtomicIDecrement) {
            arguments.push((call.result.const_int(1), ty));
        }
        arguments.extend([order, scope]);
        Ok(self.call_mangled(name, &arguments, call.result, row))
    }
}

fn volatile(space: u32) -> Qualifiers {
    Qualifiers { space, volatile: true, constant: false }
}
