//! The types of instructions on composites and matrices, and of bit casts.

use spirv::{GlslStd450Op, Op};

use super::memory::no_such_part;
use super::operands::{TypeCheck, has_type};
use super::pattern::Component::{Float, Like};
use super::pattern::Count;
use super::pattern::Pattern::Value;
use super::pattern::{MATRIX, R, VECTOR};
use crate::model::{Extended, Id, Module, Type, TypeId};
use crate::{Error, Result};

pub(super) fn check(it: &TypeCheck) -> Result<()> {
    use Op::*;
    let (module, instruction) = (it.module, it.instruction);
    match instruction.op {
        CompositeConstruct => construct(it),
        CompositeConstructReplicateEXT => replicated(module, it.result(), it.values[0]),
        CompositeConstructContinuedINTEL => {
            Err(Error::unsupported("a composite that is built by several instructions"))
        }
        CompositeExtract => {
            it.result_is(part_at(module, it.operand(0), &instruction.operands[1..])?)
        }
        CompositeInsert => {
            it.result_is(it.operand(1))?;
            it.operand_is(0, part_at(module, it.result(), &instruction.operands[2..])?)
        }
        VectorShuffle => shuffle(it),
        CopyLogical if module.match_logically(it.result(), it.operand(0)) => Ok(()),
        CopyLogical => {
            Err(it
                .wrong_result(format_args!("a type built like {}", module.describe(it.operand(0)))))
        }
        Bitcast => bitcast(it),
        MatrixTimesScalar => match *module.ty(it.result()) {
            Type::Matrix { column: part, .. } | Type::CooperativeMatrix { element: part, .. } => {
                it.check_at(1, &R)?;
                it.operand_is(1, module.components(part).0)
            }
            _ => Err(it.wrong_result("a matrix")),
        },
        Transpose | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix | OuterProduct => {
            linear_algebra(it)
        }
        ExtInst => match module.extended(instruction) {
            Some(Extended::Glsl(GlslStd450Op::Determinant | GlslStd450Op::MatrixInverse)) => {
                linear_algebra(it)
            }
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

/// Checks the parts of a composite that is given whole: one value for each.
pub(super) fn parts(module: &Module, ty: TypeId, parts: &[Id]) -> Result<()> {
    let whole = module.ty(ty);
    let count =
        if matches!(whole, Type::CooperativeMatrix { .. }) { Some(1) } else { whole.part_count() };
    let count = count.ok_or_else(|| module.unexpected(ty.into(), "a composite type"))?;
    if count != parts.len() as u64 {
        return Err(Error::invalid(format_args!(
            "{} has {count} parts, not {}",
            module.describe(ty),
            parts.len()
        )));
    }
    let types = (0..count).filter_map(|index| whole.part(index));
    parts.iter().zip(types).try_for_each(|(&part, ty)| has_type(module, part, ty))
}

pub(super) fn replicated(module: &Module, ty: TypeId, part: Id) -> Result<()> {
    match module.ty(ty) {
        Type::Struct { members } => {
            let count = if module.type_record(ty).has_like_members { 1 } else { members.len() };
            members.iter().take(count).try_for_each(|&member| has_type(module, part, member))
        }
        whole => has_type(
            module,
            part,
            whole.part(0).ok_or_else(|| module.unexpected(ty.into(), "a composite type"))?,
        ),
    }
}

fn construct(it: &TypeCheck) -> Result<()> {
    let Type::Vector { element, count } = *it.module.ty(it.result()) else {
        return parts(it.module, it.result(), it.values);
    };
    let mut given = 0;
    for index in 0..it.values.len() {
        let (component, components) = it.module.components(it.operand(index));
        if !it.module.same_type(component, element) {
            return Err(it.wrong_operand(
                index,
                format_args!("{} or a vector of it", it.module.describe(element)),
            ));
        }
        given += u64::from(components);
    }
    if given == u64::from(count) {
        Ok(())
    } else {
        Err(it.wrong_result(format_args!("{given} components")))
    }
}

fn part_at(module: &Module, whole: TypeId, path: &[u32]) -> Result<TypeId> {
    if path.is_empty() {
        return Err(Error::invalid("it has no index"));
    }
    path.iter().try_fold(whole, |ty, &index| {
        let whole = module.ty(ty);
        let is_within = whole.part_count().is_none_or(|count| u64::from(index) < count);
        whole
            .part(index.into())
            .filter(|_| is_within)
            .ok_or_else(|| no_such_part(module, ty, index))
    })
}

fn shuffle(it: &TypeCheck) -> Result<()> {
    let picks = &it.instruction.operands[2..];
    it.check(&[Value(Like(0), Count::Vector); 3])?;
    if it.module.components(it.result()).1 as usize != picks.len() {
        return Err(it.wrong_result(format_args!("{} components", picks.len())));
    }
    let count = it.module.components(it.operand(0)).1 + it.module.components(it.operand(1)).1;
    match picks.iter().find(|&&pick| pick >= count && pick != u32::MAX) {
        Some(pick) => Err(Error::invalid(format_args!(
            "component {pick} is past the {count} of its operands"
        ))),
        None => Ok(()),
    }
}

fn bitcast(it: &TypeCheck) -> Result<()> {
    let module = it.module;
    let (to, from) = (it.result(), it.operand(0));
    let bits = |ty| {
        let (element, count) = module.components(ty);
        match *module.ty(element) {
            Type::Int { width, .. } | Type::Float { width, .. } => {
                Some(u64::from(width) * u64::from(count))
            }
            Type::Bool => Some(count.into()),
            Type::Pointer { .. } => Some(8 * module.pointer_bytes() * u64::from(count)),
            _ => None,
        }
    };
    let is_cooperative = |ty| matches!(module.ty(ty), Type::CooperativeMatrix { .. });
    let is_pointer_and_no_integer = |a, b| {
        matches!(
            (module.scalar(a), module.scalar(b)),
            (Type::Pointer { .. }, Type::Float { .. } | Type::Bool)
        )
    };
    let fits = bits(to).is_some()
        && bits(to) == bits(from)
        && !is_pointer_and_no_integer(to, from)
        && !is_pointer_and_no_integer(from, to);
    if fits || module.same_type(to, from) || (is_cooperative(to) && is_cooperative(from)) {
        return Ok(());
    }
    Err(Error::invalid(format_args!(
        "the bits of {} cannot be read as {}",
        module.describe(from),
        module.describe(to)
    )))
}

/// Checks shapes as rows and columns, with a vector as one column.
fn linear_algebra(it: &TypeCheck) -> Result<()> {
    const COLUMN: super::pattern::Pattern = Value(Float, VECTOR);
    let module = it.module;
    // The type of the components, the rows and the columns.
    let shape = |ty| {
        let (column, columns) = match *module.ty(ty) {
            Type::Matrix { column, count } => (column, count),
            _ => (ty, 1),
        };
        let (element, rows) = module.components(column);
        (element, rows, columns)
    };
    let (element, rows, columns) = shape(it.result());
    let (a_element, a_rows, a_columns) = shape(it.operand(0));
    let (b_element, b_rows, b_columns) = shape(it.operand(it.values.len() - 1));
    let (kinds, fits): (&[_], _) = match it.instruction.op {
        Op::Transpose => (&[MATRIX, MATRIX], (rows, columns) == (a_columns, a_rows)),
        Op::VectorTimesMatrix => (&[COLUMN, COLUMN, MATRIX], (rows, a_rows) == (b_columns, b_rows)),
        Op::MatrixTimesVector => (&[COLUMN, MATRIX, COLUMN], (rows, a_columns) == (a_rows, b_rows)),
        Op::MatrixTimesMatrix => {
            (&[MATRIX; 3], (rows, columns, a_columns) == (a_rows, b_columns, b_rows))
        }
        Op::OuterProduct => (&[MATRIX, COLUMN, COLUMN], (rows, columns) == (a_rows, b_rows)),
        // A determinant and an inverse need a square matrix.
        _ => (&[], a_rows == a_columns),
    };
    it.check(kinds)?;
    if fits && module.same_type(a_element, element) && module.same_type(b_element, element) {
        return Ok(());
    }
    let operands: Vec<_> =
        (0..it.values.len()).map(|index| module.describe(it.operand(index))).collect();
    Err(Error::invalid(format_args!(
        "it cannot make {} from {}",
        module.describe(it.result()),
        operands.join(" and ")
    )))
}
