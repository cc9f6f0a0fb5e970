//! The signs of a result's integers. A kernel's types have none, but its debug information does, and so
//! does a function that returns a `char` or a `short`, since a caller must know how to extend those.

use spirv::{FunctionParameterAttribute, NonsemanticShaderDebuginfo100Op as DebugOp};

use super::bind::BoundCall;
use super::{Element, Feed};
use crate::model::Module;
use crate::model::debug::DebugInstruction;

/// Debug information is unchecked, so its types may form a cycle.
const MOST_DEPTH: usize = 64;
/// The numbers of `DebugBaseTypeAttributeEncoding` and `DebugCompositeType`.
const SIGNED: [u32; 2] = [4, 5];
const UNSIGNED: [u32; 3] = [2, 6, 7];
const UNION: u32 = 2;

/// Records in the result of a call the signs that the module tells.
pub(super) fn record(module: &Module, call: &BoundCall<'_>, result: &mut Element) {
    let has = |attribute| module.has_attribute(call.function.id, attribute);
    if has(FunctionParameterAttribute::Sext) || has(FunctionParameterAttribute::Zext) {
        result.set_signs(|_, _| Some(has(FunctionParameterAttribute::Sext)));
    } else if let Some(ty) = declared_type(module, call) {
        result.set_signs(|offset, bits| sign_at(ty, offset * 8, bits.into()));
    }
}

/// The type in the source of what a call returns, or else writes through its output.
fn declared_type<'m>(module: &'m Module, call: &BoundCall<'_>) -> Option<DebugInstruction<'m>> {
    let signature = DebugInstruction::of_function(module, call.function.id)?.operand(1)?;
    if let Some(returned) = signature.operand(1).filter(|it| it.op != DebugOp::DebugInfoNone) {
        return Some(returned);
    }
    let position = call.parameters.iter().position(|it| it.feed == Feed::Output)?;
    let pointer = unqualified(signature.operand(2 + position)?)?;
    (pointer.op == DebugOp::DebugTypePointer).then(|| pointer.operand(0))?
}

/// The type behind any typedefs, qualifiers and enums.
fn unqualified(mut ty: DebugInstruction<'_>) -> Option<DebugInstruction<'_>> {
    for _ in 0..MOST_DEPTH {
        ty = match ty.op {
            DebugOp::DebugTypeQualifier | DebugOp::DebugTypeTemplate => ty.operand(0)?,
            DebugOp::DebugTypedef | DebugOp::DebugTypeEnum => ty.operand(1)?,
            _ => return Some(ty),
        };
    }
    None
}

/// Whether the integer of this width at an offset in a type is signed. Both count bits.
fn sign_at(mut ty: DebugInstruction<'_>, mut offset: u64, bits: u64) -> Option<bool> {
    for _ in 0..MOST_DEPTH {
        ty = unqualified(ty)?;
        match ty.op {
            DebugOp::DebugTypeBasic if ty.constant(1)? == bits => {
                let encoding = ty.number(2).ok()?;
                let is_signed = SIGNED.contains(&encoding);
                return (is_signed || UNSIGNED.contains(&encoding)).then_some(is_signed);
            }
            // Only a struct looks at the offset, and takes it modulo its own size.
            DebugOp::DebugTypeVector | DebugOp::DebugTypeArray => ty = ty.operand(0)?,
            DebugOp::DebugTypeComposite if ty.number(1).ok()? != UNION => {
                let within = offset.checked_rem(ty.constant(7)?)?;
                (ty, offset) = (9..ty.count()).find_map(|at| enter(ty.operand(at)?, within))?;
            }
            _ => return None,
        }
    }
    None
}

/// The type of a member and the offset within it, if the member covers this offset in its struct.
fn enter(member: DebugInstruction<'_>, offset: u64) -> Option<(DebugInstruction<'_>, u64)> {
    // `OpenCL.DebugInfo.100` has one operand more.
    let layout = 5 + usize::from(member.has_literals);
    let within = offset.checked_sub(member.constant(layout)?)?;
    let covers = member.op == DebugOp::DebugTypeMember && within < member.constant(layout + 1)?;
    covers.then_some((member.operand(1)?, within))
}
