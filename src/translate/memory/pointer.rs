//! Address arithmetic.

use spirv::{Decoration, Op};

use super::address::Address;
use super::layout::{Padding, Rules, Stored, array_stride};
use crate::llvm::{self, Opcode, Value};
use crate::model::{Id, Instruction, Module, Quirk, Type, TypeId};
use crate::translate::instruction::cooperative;
use crate::translate::{Body, Types};
use crate::{Error, Result};

/// The operands of any of the eight access chains.
pub struct Chain<'m> {
    /// The type that it starts in, unless that is not known.
    pub ty: Option<TypeId>,
    pub base: Id,
    /// The index into the array that the base points into.
    pub element: Option<Id>,
    pub indices: &'m [u32],
    in_bounds: bool,
}

/// The three ways in which access chains differ.
struct ChainForm {
    is_untyped: bool,
    has_element: bool,
    in_bounds: bool,
}

fn chain_form(op: Op) -> Option<ChainForm> {
    let (is_untyped, has_element, in_bounds) = match op {
        Op::AccessChain => (false, false, false),
        Op::InBoundsAccessChain => (false, false, true),
        Op::PtrAccessChain => (false, true, false),
        Op::InBoundsPtrAccessChain => (false, true, true),
        Op::UntypedAccessChainKHR => (true, false, false),
        Op::UntypedInBoundsAccessChainKHR => (true, false, true),
        Op::UntypedPtrAccessChainKHR => (true, true, false),
        Op::UntypedInBoundsPtrAccessChainKHR => (true, true, true),
        _ => return None,
    };
    Some(ChainForm { is_untyped, has_element, in_bounds })
}

pub fn is_access_chain(op: Op) -> bool {
    chain_form(op).is_some()
}

impl<'m> Chain<'m> {
    pub fn of(source: &Module, instruction: Instruction<'m>) -> Option<Self> {
        let ChainForm { is_untyped, has_element, in_bounds } = chain_form(instruction.op)?;
        let rest = instruction.skip(is_untyped.into());
        let base = rest.id(0);
        let ty = if is_untyped {
            Some(TypeId(instruction.word(0)))
        } else {
            let pointee = || source.pointee(source.components(source.type_of(base)).0);
            source.steps_by_bytes(instruction).or_else(pointee)
        };
        let indices = &rest.operands[1 + usize::from(has_element)..];
        Some(Self { ty, base, element: has_element.then(|| rest.id(1)), indices, in_bounds })
    }
}

pub fn access_chain<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (source, out) = (body.source, body.out);
    let chain = Chain::of(source, instruction).expect("only access chains come here");
    let ty = chain.ty.ok_or_else(|| Error::invalid("its base has no type to index"))?;
    let mut address = Address::of(body, chain.base, ty)?;
    address.in_bounds = chain.in_bounds;
    if let Some(element) = chain.element {
        let step = step(body.types, chain.base, address.stored)?;
        address.step_over(step, body.value(element)?);
    }
    let mut is_unaligned = body.pointers.unaligned.contains(&chain.base);
    for index in chain.indices.iter().copied().map(Id) {
        let ty = address.stored.ty;
        let index = match *source.ty(ty) {
            Type::CooperativeMatrix { .. } if out.mode.is_native() => {
                out.builder.total_index(body.value(index)?, body.types.get(ty)?.member_count())
            }
            Type::CooperativeMatrix { .. } => {
                return cooperative::component(
                    body,
                    (address.resolve(), ty),
                    index,
                    instruction.ty(),
                );
            }
            Type::Struct { .. } => {
                is_unaligned |= source.has_decoration(ty, Decoration::CPacked);
                out.context.i32(source.expect_constant_u32(index)? as i32)
            }
            Type::Vector { count, .. } | Type::Matrix { count, .. } => {
                let index = body.value(index)?;
                match reachable_components(body, &chain, count) {
                    Some(count) => out.builder.total_index(index, count.into()),
                    None => index,
                }
            }
            _ => body.value(index)?,
        };
        address.descend(index)?;
    }
    if is_unaligned {
        body.pointers.unaligned.insert(instruction.result_id());
    }
    body.pointers.record(instruction.result_id(), &address);
    let result = body.types.get(instruction.ty())?;
    Ok(out.builder.cast(Opcode::AddrSpaceCast, address.resolve(), result))
}

/// How many components an index into a vector or a matrix of `count` is kept within. A checked run leaves
/// the index as it is, so as to report an access that leaves its object.
fn reachable_components(body: &Body<'_, '_>, chain: &Chain, count: u32) -> Option<u32> {
    let (source, mode) = (body.source, &body.out.mode);
    if !mode.is_total() || mode.is_traced() {
        return None;
    }
    let may_step_past = source.is_kernel() && source.allows(Quirk::IndexPastVector);
    let Some(element) = chain.element.filter(|_| may_step_past) else { return Some(count) };
    // A variable that is one vector has no next one. With three components, it has the room of four.
    let is_variable = source.defining(chain.base).is_some_and(|it| it.op == Op::Variable);
    let is_one_vector = is_variable
        && chain.indices.len() == 1
        && chain.ty == source.pointee(source.type_of(chain.base))
        && source.constant_u64(element) == Some(0);
    is_one_vector.then(|| count.next_power_of_two())
}

/// One element of the array that a pointer points into. In a buffer the pointer's type has the stride.
fn step<'c>(
    types: &Types<'_, 'c>,
    pointer: Id,
    pointee: Stored,
) -> Result<(llvm::Type<'c>, Padding)> {
    let (source, ty) = (types.source, types.memory_layout(pointee)?.ty);
    Ok(match pointee.rules {
        Rules::Natural | Rules::Table(_) => (ty, Padding::None),
        _ => types.padded(ty, array_stride(source, source.type_of(pointer))?),
    })
}

/// The bytes that a pointer steps over; an untyped one steps over one.
fn pointee_size(types: &Types<'_, '_>, pointer: Id) -> Result<u64> {
    let (source, ty) = (types.source, types.source.type_of(pointer));
    let Some((pointee, storage)) = source.pointee(ty).zip(source.storage(ty)) else {
        return Ok(1);
    };
    let (pointee, _) = step(types, pointer, types.stored(pointee, storage))?;
    Ok(types.out.module.layout().size(pointee))
}

pub fn difference<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (pointers, ty) = (body.values_of(instruction.ids(0))?, body.types.get(instruction.ty())?);
    let size = pointee_size(body.types, instruction.id(0))?.max(1);
    let (b, address) = (&body.out.builder, body.out.size_type());
    let [left, right] = [0, 1].map(|at| b.cast(Opcode::PtrToInt, pointers[at], address));
    let count = b.binary(Opcode::SDiv, b.sub(left, right), address.const_int(size));
    Ok(b.resize_signed(count, ty))
}

pub fn size_of<'c>(types: &Types<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    Ok(types.get(instruction.ty())?.const_int(pointee_size(types, instruction.id(0))?))
}
