//! The types of variables, access chains and copies.

use spirv::{Op, StorageClass};

use super::operands::TypeCheck;
use super::pattern::Pattern::{OrQuirk, PointerIn};
use super::pattern::{INT, POINTER};
use crate::model::{Module, Quirk, Type, TypeId};
use crate::{Error, Result};

pub(super) fn check(it: &TypeCheck) -> Result<()> {
    use Op::*;
    let module = it.module;
    match it.instruction.op {
        Variable | UntypedVariableKHR => variable(it),
        AccessChain
        | InBoundsAccessChain
        | UntypedAccessChainKHR
        | UntypedInBoundsAccessChainKHR => access_chain(it, FirstIndex::Part),
        PtrAccessChain
        | InBoundsPtrAccessChain
        | UntypedPtrAccessChainKHR
        | UntypedInBoundsPtrAccessChainKHR => access_chain(it, FirstIndex::Element),
        ConvertPtrToU if module.components(it.operand(0)).1 == 1 => it.check_at(0, &INT),
        VariableLengthArrayINTEL => it.check_at(0, &PointerIn(StorageClass::Function)),
        UntypedVariableLengthArrayINTEL => {
            sized(module, TypeId(it.instruction.word(0)))?;
            it.check_at(0, &PointerIn(StorageClass::Function))
        }
        // The sizes of local memory follow the fixed operands.
        EnqueueKernel => {
            let size = OrQuirk(&INT, Quirk::EnqueueByAddress, &POINTER);
            (10..=it.values.len()).try_for_each(|position| it.check_at(position, &size))
        }
        ArrayLength => array_length(it, module.pointee(it.operand(0)), it.instruction.word(1)),
        UntypedArrayLengthKHR => {
            array_length(it, Some(TypeId(it.instruction.word(0))), it.instruction.word(2))
        }
        CopyMemory => match (module.pointee(it.operand(0)), module.pointee(it.operand(1))) {
            (Some(target), Some(source)) if !module.same_type(target, source) => {
                Err(it.wrong_operand(1, format_args!("a pointer to {}", module.describe(target))))
            }
            (Some(ty), _) | (_, Some(ty)) => super::operands::check_value_type(module, ty),
            (None, None) => Err(Error::invalid("neither pointer says what is copied")),
        },
        op if is_atomic(op) => {
            let ty = it.instruction.result_type.unwrap_or_else(|| it.operand(it.values.len() - 1));
            match module.ty(ty) {
                Type::Int { width, .. } if !matches!(width, 8 | 16 | 32 | 64) => {
                    Err(Error::unsupported(format_args!("an atomic of {width} bits")))
                }
                _ => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
}

fn variable(it: &TypeCheck) -> Result<()> {
    let (module, instruction) = (it.module, it.instruction);
    if instruction.word(0) != StorageClass::Function as u32
        || module.storage(it.result()) != Some(StorageClass::Function)
    {
        return Err(Error::invalid(
            "a variable in a function must have the storage class Function",
        ));
    }
    let contents = match instruction.op {
        Op::Variable => module.pointee(it.result()),
        _ => instruction.optional(1).map(TypeId),
    };
    let contents = sized(
        module,
        contents.ok_or_else(|| Error::invalid("the type of its contents is not given"))?,
    )?;
    if it.values.is_empty() { Ok(()) } else { it.operand_is(0, contents) }
}

pub(super) fn sized(module: &Module, ty: TypeId) -> Result<TypeId> {
    module.layout(ty).map(|_| ty).ok_or_else(|| module.unexpected(ty.into(), "a type with a size"))
}

/// What the first index of an access chain selects.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FirstIndex {
    /// A part of the pointee.
    Part,
    /// One of several whole objects, as `p + i` does in C.
    Element,
}

fn access_chain(it: &TypeCheck, first_index: FirstIndex) -> Result<()> {
    let module = it.module;
    it.check(&[POINTER, POINTER])?;
    if module.storage(it.result()) != module.storage(it.operand(0)) {
        return Err(it.wrong_result("a pointer in the storage class of its base"));
    }
    let base_type = module.as_type(it.instruction.id(0)).or(module.steps_by_bytes(it.instruction));
    let base_type = base_type.or(module.pointee(it.operand(0)));
    let mut ty = base_type.ok_or_else(|| it.wrong_operand(0, "a typed pointer"))?;
    if matches!(module.ty(ty), Type::Void | Type::Function { .. } | Type::Opaque { .. }) {
        return Err(it.wrong_operand(0, "a pointer to data"));
    }
    for index in 1..it.values.len() {
        it.check_at(index + 1, &INT)?;
        if first_index == FirstIndex::Element && index == 1 {
            continue;
        }
        let whole = module.ty(ty);
        let position = match whole {
            Type::Struct { .. } => module.expect_constant_u32(it.values[index])?,
            _ => 0,
        };
        ty = whole.part(position.into()).ok_or_else(|| no_such_part(module, ty, position))?;
    }
    match module.pointee(it.result()) {
        Some(pointee) if !module.same_type(pointee, ty) => {
            Err(it.wrong_result(format_args!("a pointer to {}", module.describe(ty))))
        }
        _ => Ok(()),
    }
}

pub(super) fn no_such_part(module: &Module, ty: TypeId, index: u32) -> Error {
    match module.ty(ty).part_count() {
        Some(count) => Error::invalid(format_args!(
            "index {index} is past the {count} parts of {}",
            module.describe(ty)
        )),
        None => Error::invalid(format_args!(
            "an index goes into {}, which has no parts",
            module.describe(ty)
        )),
    }
}

fn array_length(it: &TypeCheck, block: Option<TypeId>, member: u32) -> Result<()> {
    let block = block.map(|ty| it.module.ty(ty)).filter(|ty| matches!(ty, Type::Struct { .. }));
    match block.and_then(|block| block.part(member.into())).map(|ty| it.module.ty(ty)) {
        Some(&Type::RuntimeArray { element }) => sized(it.module, element).map(drop),
        _ => Err(it.wrong_operand(
            0,
            format_args!("a pointer to a struct whose member {member} is a runtime array"),
        )),
    }
}
