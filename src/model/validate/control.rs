//! The types of calls, returns and branches.

use spirv::Op;

use super::operands::TypeCheck;
use super::pattern::{BOOL, INT, NONE};
use crate::model::{Function, Type, TypeId};
use crate::{Error, Result};

/// Checks an instruction of `function`.
pub(super) fn check(it: &TypeCheck, function: &Function) -> Result<()> {
    let (module, instruction) = (it.module, it.instruction);
    match instruction.op {
        Op::FunctionCall => call(it, module.function(instruction.id(0)).ty, 0),
        Op::AsmCallINTEL => {
            let assembly = module.defining(instruction.id(0)).expect("its role is checked");
            call(it, module.expect_type(assembly.id(0))?, 0)
        }
        Op::FunctionPointerCallINTEL if it.values.is_empty() => {
            Err(Error::invalid("an operand is missing"))
        }
        Op::FunctionPointerCallINTEL => match *module.ty(it.operand(0)) {
            Type::Pointer { pointee: Some(ty), .. }
                if matches!(module.ty(ty), Type::Function { .. }) =>
            {
                call(it, ty, 1)
            }
            Type::Pointer { .. } => Ok(()),
            _ => Err(it.wrong_operand(0, "a pointer to a function")),
        },
        Op::Return if *module.ty(function.result) != Type::Void => Err(Error::invalid(
            format_args!("the function must return {}", module.describe(function.result)),
        )),
        Op::ReturnValue => it.operand_is(0, function.result),
        Op::BranchConditional if !matches!(instruction.operands.len(), 3 | 5) => {
            Err(Error::invalid("a branch has two weights or none"))
        }
        Op::BranchConditional => it.check(&[NONE, BOOL]),
        Op::Switch => switch(it),
        _ => Ok(()),
    }
}

/// Checks a call of a function of type `callee`, whose arguments start at value `first`.
fn call(it: &TypeCheck, callee: TypeId, first: usize) -> Result<()> {
    let Type::Function { result, ref parameters } = *it.module.ty(callee) else {
        return Err(it.module.unexpected(callee.into(), "a function type"));
    };
    let (needed, given) = (parameters.len(), it.values.len() - first);
    if needed != given {
        return Err(Error::invalid(format_args!(
            "the function takes {needed} arguments, not {given}"
        )));
    }
    it.result_is(result)?;
    parameters.iter().zip(first..).try_for_each(|(&ty, index)| it.operand_is(index, ty))
}

fn switch(it: &TypeCheck) -> Result<()> {
    it.check(&[NONE, INT])?;
    if matches!(it.module.ty(it.operand(0)), Type::Int { width: 65.., .. }) {
        return Err(Error::unsupported("a switch on more than 64 bits"));
    }
    let mut values: Vec<_> = it.module.cases(it.instruction).map(|(value, _)| value).collect();
    values.sort_unstable();
    match values.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Error::invalid(format_args!("it has two cases for {}", pair[0]))),
        None => Ok(()),
    }
}
