//! Robust buffers: an access that would leave its buffer is skipped, and what it reads is zero.
//!
//! Any access can be guarded by its 64-bit offset. Most go to an element of an array, and those compare
//! the 32-bit index with the array's length instead. Accesses to the members of one element then share
//! a guard, so that they stay neighbours and can move together.

use rustc_hash::FxHashMap;

use super::Subject;
use super::bounds::{Bounds, Starts};
use crate::abi::ParameterKind;
use crate::llvm::{Block, Builder, Effect, IntPredicate, Linear, Opcode, Value, gep_terms};
use crate::primitive::{Input, Item};
use crate::{Error, Result};

/// For an item into which everything is inlined. `known_size` gives the bytes of a parameter's buffer where
/// they are a fact. As in Vulkan, an access through a buffer's address as a number has no guard.
pub(crate) fn guard_buffers<'c>(
    subject: &Subject<'c, '_>,
    item: &Item<'c>,
    known_size: impl Fn(usize) -> Option<u64>,
) -> Result<()> {
    if subject
        .parameters
        .iter()
        .any(|it| it.kind == ParameterKind::Buffer && it.array_index.is_some())
    {
        return Err(Error::unsupported("robust access to an array of buffers"));
    }
    subject.run_passes(&format!("function(sroa,{})", crate::llvm::DROP_UNREACHABLE))?;
    let builder = Builder::new(subject.context);
    let start = item.function.instructions().find(|it| it.opcode() != Some(Opcode::Alloca));
    builder.before(start.expect("a block ends in a terminator"));
    let blocks = builder.block().reverse_post_order(|_| true);
    let starts = Starts::new(subject, &builder, item, &[], &FxHashMap::default());
    let sizes = item.parameters().filter_map(|(input, pointer)| match input {
        Input::Argument(index) => Some((pointer, subject.context.i64(known_size(index)? as i64))),
        _ => None,
    });
    let bounds = Bounds::new(subject, starts, &blocks);
    let guards = Guards { subject, builder, bounds, known_sizes: sizes.collect() };
    for block in blocks {
        let groups = guards.groups(block)?;
        // The originals go last, since one may be the index of another.
        let replaced: Vec<_> = groups.iter().flat_map(|group| guards.enforce(group)).collect();
        for (original, result) in replaced {
            match result {
                Some(result) => original.replace_by(result),
                None => original.erase(),
            }
        }
    }
    Ok(())
}

struct Guards<'a, 'c, 'm> {
    subject: &'a Subject<'c, 'm>,
    builder: Builder<'c>,
    bounds: Bounds<'a, 'c, 'm>,
    known_sizes: FxHashMap<Value<'c>, Value<'c>>,
}

/// An access to a buffer.
#[derive(Clone, Copy)]
struct Access<'c> {
    instruction: Value<'c>,
    pointer: Value<'c>,
    bytes: u64,
    /// Of the buffer.
    size: Value<'c>,
    element: Option<Element<'c>>,
}

/// The offset `(index + shift) * stride + within`, where `within` is less than `stride`.
#[derive(Clone, Copy)]
struct Element<'c> {
    index: Value<'c>,
    shift: i32,
    stride: u64,
    within: u64,
}

/// What the accesses of a group have in common: the buffer, the stride, the shifted index and its limit.
type GuardKey<'c> = (Value<'c>, u64, Linear<'c>, Value<'c>);

impl<'c> Guards<'_, 'c, '_> {
    /// The block's accesses, in groups that share a guard.
    fn groups(&self, block: Block<'c>) -> Result<Vec<Vec<Access<'c>>>> {
        let mut groups: Vec<Vec<Access<'c>>> = Vec::new();
        // The groups that a further access of this effect may still join.
        let (mut open, mut open_effect) = (FxHashMap::<_, usize>::default(), Effect::Load);
        for instruction in block.instructions().collect::<Vec<_>>() {
            let effect = instruction.effect();
            if matches!(effect, Effect::Pure | Effect::Hint) {
                continue;
            }
            let access = self.access(instruction)?;
            let is_plain = matches!(effect, Effect::Load | Effect::Store);
            let key = access.filter(|_| is_plain).and_then(|it| self.key(&it));
            let joined = key.as_ref().and_then(|key| open.get(key).copied());
            let joined = joined.filter(|_| effect == open_effect);
            // Only loads may pass each other.
            if joined.is_none() && (effect != Effect::Load || open_effect != Effect::Load) {
                open.clear();
            }
            open_effect = effect;
            match (access, joined) {
                (None, _) => {}
                (Some(access), Some(group)) => groups[group].push(access),
                (Some(access), None) => {
                    open.extend(key.map(|key| (key, groups.len())));
                    groups.push(vec![access]);
                }
            }
        }
        Ok(groups)
    }

    fn access(&self, instruction: Value<'c>) -> Result<Option<Access<'c>>> {
        // Only a buffer has a start.
        let bound = |pointer| self.bounds.known(pointer).filter(|it| !it.start.is_zero());
        let Some((operand, ty)) = instruction.accessed() else {
            let moves = matches!(
                instruction.called_intrinsic(),
                Some("llvm.memcpy" | "llvm.memmove" | "llvm.memset")
            );
            if moves && instruction.operands().take(2).any(|it| bound(it).is_some()) {
                return Err(Error::unsupported(
                    "robust access that copies a large part of a buffer at once",
                ));
            }
            return Ok(None);
        };
        let pointer = instruction.operand(operand);
        Ok(bound(pointer).map(|bound| Access {
            instruction,
            pointer,
            bytes: self.subject.module.layout().stored_size(ty),
            size: self.known_sizes.get(&pointer.without_offsets()).copied().unwrap_or(bound.size),
            element: self.element(pointer),
        }))
    }

    /// If the pointer is a parameter plus a constant and a multiple of one 32-bit index.
    fn element(&self, mut pointer: Value<'c>) -> Option<Element<'c>> {
        let mut offset = Linear::default();
        while let Some(base) = pointer.gep_base() {
            let step = gep_terms(pointer, self.subject.module.layout());
            offset.constant = offset.constant.checked_add(step.constant)?;
            offset.terms.extend(step.terms);
            pointer = base;
        }
        let [(index, stride @ 1..)] = offset.terms[..] else { return None };
        let index = if index.opcode() == Some(Opcode::SExt) { index.operand(0) } else { index };
        let shift = i32::try_from(offset.constant / stride).ok()?;
        let is_simple = pointer.opcode().is_none() && offset.constant >= 0;
        (is_simple && index.ty().bits() == Some(32)).then(|| Element {
            index,
            shift,
            stride: stride as u64,
            within: (offset.constant % stride) as u64,
        })
    }

    /// Members have the same limit unless the buffer ends within an element, which only a known size rules out.
    fn key(&self, access: &Access<'c>) -> Option<GuardKey<'c>> {
        let element = access.element.filter(|_| access.size.is_constant())?;
        let mut index = Linear { terms: Vec::new(), constant: element.shift.into() };
        index.add_low_word(element.index, 1);
        let buffer = access.pointer.without_offsets();
        Some((buffer, element.stride, index, self.limit(access, element)))
    }

    /// The first shifted index at which the access leaves the buffer. In unsigned 32-bit arithmetic, the
    /// indices before the buffer come after that one.
    fn limit(&self, access: &Access<'c>, element: Element<'c>) -> Value<'c> {
        let (builder, context) = (&self.builder, self.subject.context);
        let number = |value: u64| context.i64(value as i64);
        let places = self.places(access.size, element.within + access.bytes);
        let count =
            builder.udiv(builder.add(places, number(element.stride - 1)), number(element.stride));
        let most = number((1 << 31) + element.shift as u64);
        let count = builder.select(builder.icmp(IntPredicate::ULT, count, most), count, most);
        builder.resize_unsigned(count, context.int(32))
    }

    /// The number of offsets at which that many bytes fit.
    fn places(&self, size: Value<'c>, bytes: u64) -> Value<'c> {
        let (builder, last) = (&self.builder, self.subject.context.i64(bytes as i64 - 1));
        let fits = builder.icmp(IntPredicate::UGT, size, last);
        builder.select(fits, builder.sub(size, last), size.ty().zero())
    }

    fn is_inside(&self, access: &Access<'c>) -> Value<'c> {
        let builder = &self.builder;
        let (position, limit) = match access.element {
            Some(element) => (
                builder.add(element.index, self.subject.context.i32(element.shift)),
                self.limit(access, element),
            ),
            None => (
                self.bounds.of(builder, access.pointer).offset,
                self.places(access.size, access.bytes),
            ),
        };
        builder.icmp(IntPredicate::ULT, position, limit)
    }

    /// Makes guarded copies of a group, where its first load or its last store is. Returns each access
    /// that has been copied, with its new result.
    fn enforce(&self, group: &[Access<'c>]) -> Vec<(Value<'c>, Option<Value<'c>>)> {
        let builder = &self.builder;
        let has_results = !group[0].instruction.ty().is_void();
        let leader = if has_results { group[0] } else { group[group.len() - 1] };
        builder.before(leader.instruction);
        let is_inside = self.is_inside(&leader);
        if is_inside.as_unsigned() == Some(1) {
            return Vec::new();
        }
        let rest = leader.instruction.block();
        builder.split_before(leader.instruction);
        let within = |access: &Access<'c>| access.element.map_or(0, |it| it.within as i64);
        let run = |access: &Access<'c>| {
            let mut operands: Vec<_> = access.instruction.operands().collect();
            let (pointer, _) = access.instruction.accessed().expect("it is an access");
            // Its own pointer may be computed later.
            let distance = self.subject.context.i64(within(access) - within(&leader));
            operands[pointer as usize] = builder.offset(leader.pointer, distance);
            builder.copy_instruction(access.instruction, &operands)
        };
        let results = group.iter().filter(|_| has_results).map(|it| it.instruction);
        let values = builder.either(
            is_inside,
            || group.iter().map(run).filter(|_| has_results).collect(),
            || results.map(|it| it.ty().zero()).collect(),
        );
        builder.jump(rest);
        let mut values = values.into_iter();
        group.iter().map(|access| (access.instruction, values.next())).collect()
    }
}
