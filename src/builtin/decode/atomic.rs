//! Atomics, barriers and fences. Their orders, scopes and flags need not be constants, so they are
//! converted by instructions, which fold.

use spirv::{MemorySemantics, Op, Scope};

use super::{Call, Decoded, Operand, require};
use crate::Result;
use crate::builtin::names::{overload, rows};
use crate::builtin::ordering::{ORDERS, SCOPES, SHARED_MEMORY};
use crate::builtin::{CType, Form, Operation};
use crate::llvm::{IntPredicate, Opcode, Type, Value};

/// The ordering and the scope of an atomic, as operands.
struct Ordering<'c> {
    scope: Operand<'c>,
    semantics: Operand<'c>,
    /// Of a comparison that fails.
    unequal: Operand<'c>,
}

impl<'c> Call<'_, 'c> {
    fn scope(&self, scope: Value<'c>) -> Operand<'c> {
        let (b, c) = (self.builder, self.context);
        let mut found = c.i32(Scope::Device as i32);
        for (spirv, opencl) in SCOPES {
            let is_it = b.icmp(IntPredicate::EQ, scope, c.i32(opencl));
            found = b.select(is_it, c.i32(spirv as i32), found);
        }
        Operand::Value(found)
    }

    /// The semantics of a `memory_order` for this memory. A relaxed one orders none.
    fn semantics(&self, order: Value<'c>, memory: Value<'c>) -> Operand<'c> {
        let (b, c) = (self.builder, self.context);
        let mut found = c.i32(0);
        for (spirv, opencl) in ORDERS {
            let is_it = b.icmp(IntPredicate::EQ, order, c.i32(opencl));
            found = b.select(is_it, b.or(memory, c.i32(spirv.bits() as i32)), found);
        }
        Operand::Value(found)
    }

    /// Local, global and image memory are bits 0 to 2 of the flags, and 8, 9 and 11 of the semantics.
    fn memory(&self, flags: Value<'c>) -> Value<'c> {
        let (b, c) = (self.builder, self.context);
        let field = |mask, shift| b.shl(b.and(flags, c.i32(mask)), c.i32(shift));
        b.or(field(0b011, 8), field(0b100, 9))
    }

    pub(super) fn barrier(&self, name: &str) -> Decoded<'c> {
        use MemorySemantics as Order;
        let (&flags, rest) = self.arguments.split_first()?;
        require(self.result.is_void())?;
        require(self.arguments.iter().all(|argument| argument.ty() == self.context.int(32)))?;
        let ordered = |order: Order| {
            let order = self.context.i32(order.bits() as i32);
            Operand::Value(self.builder.or(self.memory(flags), order))
        };
        let barrier = |op, group: Scope, order| {
            let group = self.word(group as u32);
            let scope = rest.first().map_or(group, |&scope| self.scope(scope));
            self.core(op, vec![group, scope, ordered(order)])
        };
        // Programs for OpenCL 1.2 have no other fence between groups, and rely on these.
        let fence = |order| {
            self.core(Op::MemoryBarrier, vec![self.word(Scope::Device as u32), ordered(order)])
        };
        match (name, rest) {
            ("barrier", []) | ("work_group_barrier", [] | [_]) => {
                barrier(Op::ControlBarrier, Scope::Workgroup, Order::SEQUENTIALLY_CONSISTENT)
            }
            ("sub_group_barrier", [] | [_]) => {
                barrier(Op::ControlBarrier, Scope::Subgroup, Order::SEQUENTIALLY_CONSISTENT)
            }
            ("intel_work_group_barrier_arrive", [] | [_]) => {
                barrier(Op::ControlBarrierArriveINTEL, Scope::Workgroup, Order::RELEASE)
            }
            ("intel_work_group_barrier_wait", [] | [_]) => {
                barrier(Op::ControlBarrierWaitINTEL, Scope::Workgroup, Order::ACQUIRE)
            }
            ("mem_fence", []) => fence(Order::ACQUIRE_RELEASE),
            ("read_mem_fence", []) => fence(Order::ACQUIRE),
            ("write_mem_fence", []) => fence(Order::RELEASE),
            ("atomic_work_item_fence", &[order, scope]) => {
                let operands = vec![self.scope(scope), self.semantics(order, self.memory(flags))];
                self.core(Op::MemoryBarrier, operands)
            }
            _ => None,
        }
    }

    pub(super) fn atomic(&self, name: &str) -> Decoded<'c> {
        let name = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
        let object = self.types.first()?.pointee()?;
        let ty = object.number_type(self.context).filter(|ty| ty.lanes().is_none())?;
        match (name, self.arguments) {
            ("init", &[pointer, value]) => Some(Ok(self.builder.store(value, pointer))),
            _ => self.legacy_atomic(name, object, ty).or_else(|| self.c11_atomic(name, object, ty)),
        }
    }

    /// Those of OpenCL 1.2 are relaxed. On global memory they are atomic for the whole device.
    fn legacy_atomic(&self, name: &str, object: &CType, ty: Type<'c>) -> Decoded<'c> {
        use Op::{AtomicFlagClear, AtomicFlagTestAndSet, AtomicLoad, AtomicStore};
        // These have no function there, and their rows name one that stands in.
        let op = atomic_op(name, object, |op, older, _| {
            older == name
                && !matches!(op, AtomicLoad | AtomicStore | AtomicFlagTestAndSet | AtomicFlagClear)
        })?;
        let values = &self.arguments[1..];
        require(self.result == ty && values.iter().all(|value| value.ty() == ty))?;
        let relaxed = self.word(0);
        let ordering = Ordering {
            scope: self.word(Scope::Device as u32),
            semantics: relaxed,
            unequal: relaxed,
        };
        match (op, values) {
            (Op::AtomicIIncrement | Op::AtomicIDecrement, []) => {
                Some(self.update(op, &ordering, None, ty))
            }
            (Op::AtomicCompareExchange, &[expected, new]) => {
                let old = self.compare_exchange(&ordering, [expected, new]);
                Some(old.map(|(old, _)| old))
            }
            (Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicCompareExchange, _) => None,
            (_, &[value]) => Some(self.update(op, &ordering, Some(value), ty)),
            _ => None,
        }
    }

    fn c11_atomic(&self, name: &str, object: &CType, ty: Type<'c>) -> Decoded<'c> {
        let name = name.trim_end_matches("_explicit").replace("_weak", "_strong");
        let op = atomic_op(&name, object, |op, _, newer| {
            newer == name && !matches!(op, Op::AtomicIIncrement | Op::AtomicIDecrement)
        })?;
        let (value_count, order_count) = match op {
            Op::AtomicLoad | Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => (0, 1),
            Op::AtomicCompareExchange => (2, 2),
            _ => (1, 1),
        };
        let (values, rest) = self.arguments[1..].split_at_checked(value_count)?;
        require(values.last().is_none_or(|value| value.ty() == ty))?;
        let ordering = self.stated_ordering(rest, order_count)?;
        match (op, values) {
            (Op::AtomicCompareExchange, &[expected, new]) => {
                require(expected.ty().is_pointer() && self.result.is_int())?;
                Some(self.exchange_expected(&ordering, expected, new))
            }
            (Op::AtomicFlagTestAndSet | Op::AtomicFlagClear, _) => {
                self.core(op, vec![Operand::Argument(0), ordering.scope, ordering.semantics])
            }
            _ => {
                require(
                    self.result == if op == Op::AtomicStore { self.context.void() } else { ty },
                )?;
                Some(self.update(op, &ordering, values.first().copied(), self.result))
            }
        }
    }

    /// What the last arguments say: `order_count` orders and a scope, each of which may be left out.
    fn stated_ordering(&self, rest: &[Value<'c>], order_count: usize) -> Option<Ordering<'c>> {
        require(rest.is_empty() || (order_count..=order_count + 1).contains(&rest.len()))?;
        require(rest.iter().all(|value| value.ty() == self.context.int(32)))?;
        let strongest = self.context.i32(ORDERS[ORDERS.len() - 1].1);
        let memory = self.context.i32(SHARED_MEMORY.bits() as i32);
        let semantics =
            |at: usize| self.semantics(rest.get(at).copied().unwrap_or(strongest), memory);
        let scope = rest.get(order_count).map(|&scope| self.scope(scope));
        let first = semantics(0);
        Some(Ordering {
            scope: scope.unwrap_or(self.word(Scope::Device as u32)),
            semantics: first,
            unequal: if order_count == 2 { semantics(1) } else { first },
        })
    }

    fn update(
        &self,
        op: Op,
        ordering: &Ordering<'c>,
        value: Option<Value<'c>>,
        result: Type<'c>,
    ) -> Result<Value<'c>> {
        let (op, value) = match value {
            Some(value) if op == Op::AtomicISub && value.ty().is_float() => {
                (Op::AtomicFAddEXT, Some(self.builder.fneg(value)))
            }
            _ => (op, value),
        };
        let mut operands = vec![Operand::Argument(0), ordering.scope, ordering.semantics];
        operands.extend(value.map(Operand::Value));
        self.write(Operation::Core(op), operands, result)
    }

    /// The old value, and whether it was replaced. The instruction compares integers only.
    fn compare_exchange(
        &self,
        ordering: &Ordering<'c>,
        values: [Value<'c>; 2],
    ) -> Result<(Value<'c>, Value<'c>)> {
        let (b, ty) = (self.builder, values[0].ty());
        let bits = self.context.int(ty.bits().unwrap_or_default());
        let [expected, new] = values.map(|value| b.bitcast(value, bits));
        let &Ordering { scope, semantics, unequal } = ordering;
        let mut operands = vec![Operand::Argument(0), scope, semantics, unequal];
        operands.extend([new, expected].map(Operand::Value));
        let old = self.write(Operation::Core(Op::AtomicCompareExchange), operands, bits)?;
        Ok((b.bitcast(old, ty), b.icmp(IntPredicate::EQ, old, expected)))
    }

    /// C11's form, which takes the expected value from memory and on failure puts the real one there.
    fn exchange_expected(
        &self,
        ordering: &Ordering<'c>,
        expected: Value<'c>,
        new: Value<'c>,
    ) -> Result<Value<'c>> {
        let b = self.builder;
        let (old, is_replaced) =
            self.compare_exchange(ordering, [b.load(new.ty(), expected), new])?;
        let mut place = expected;
        while place.opcode() == Some(Opcode::AddrSpaceCast) {
            place = place.operand(0);
        }
        // After a success, memory that is not private may already belong to another work-item.
        if place.opcode() == Some(Opcode::Alloca) {
            b.store(old, expected);
        } else {
            self.host.store_if(b.not(is_replaced), old, expected)?;
        }
        Ok(self.truth_as_result(is_replaced))
    }
}

/// The atomic for this type of object, among those whose two names `accepts` takes.
fn atomic_op(name: &str, object: &CType, accepts: impl Fn(Op, &str, &str) -> bool) -> Option<Op> {
    let candidates = rows(name).filter(|&(operation, row)| match (operation, row.form) {
        (Operation::Core(op), Form::Atomic(newer)) => accepts(op, row.opencl, newer),
        _ => false,
    });
    let (Operation::Core(op), _) = overload(candidates, Some(object))? else { return None };
    Some(op)
}
