//! Checks that each id of an instruction is the kind of thing that its position asks for.

use std::fmt::Display;

use rspirv::grammar::OperandKind;
use spirv::{MemoryAccess, Op};

use crate::model::{Definition, Id, Instruction, Module, Operand, Type, TypeId};
use crate::{Error, Limits, Result};

/// An instruction whose ids are of the right kinds, and whose types are still to check.
pub(super) struct TypeCheck<'a> {
    pub module: &'a Module,
    pub instruction: Instruction<'a>,
    /// The operands that are values, without scopes and memory semantics.
    pub values: &'a [Id],
}

impl TypeCheck<'_> {
    pub fn result(&self) -> TypeId {
        self.instruction.ty()
    }

    /// The type of a value operand.
    pub fn operand(&self, index: usize) -> TypeId {
        self.module.type_of(self.values[index])
    }

    pub fn wrong_result(&self, expected: impl Display) -> Error {
        Error::invalid(format_args!(
            "the result type is {}, expected {expected}",
            self.module.describe(self.result())
        ))
    }

    pub fn wrong_operand(&self, index: usize, expected: impl Display) -> Error {
        self.module.unexpected(self.values[index], expected)
    }

    pub fn result_is(&self, ty: TypeId) -> Result<()> {
        if self.module.same_type(self.result(), ty) {
            Ok(())
        } else {
            Err(self.wrong_result(self.module.describe(ty)))
        }
    }

    pub fn operand_is(&self, index: usize, ty: TypeId) -> Result<()> {
        has_type(self.module, self.values[index], ty)
    }
}

/// Checks the type of `id`, which is a value.
pub(super) fn has_type(module: &Module, id: Id, ty: TypeId) -> Result<()> {
    if module.same_type(module.type_of(id), ty) {
        Ok(())
    } else {
        Err(module.unexpected(id, module.describe(ty)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum IdRole {
    Value,
    Type,
    Function,
    InstructionSet,
    AliasScopes,
    Assembly,
    /// The labels are checked with the control flow.
    Label,
}

/// What the id at `index`, counted among the instruction's ids, must be.
fn role(op: Op, index: usize) -> IdRole {
    use Op::*;
    match (op, index) {
        (ExtInst | ExtInstWithForwardRefsKHR, 0) => IdRole::InstructionSet,
        (AsmCallINTEL, 0) => IdRole::Assembly,
        (Branch | LoopMerge | SelectionMerge, _) | (BranchConditional | Switch, 1..) => {
            IdRole::Label
        }
        (
            UntypedVariableKHR
            | UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR
            | UntypedPtrAccessChainKHR
            | UntypedInBoundsPtrAccessChainKHR
            | UntypedArrayLengthKHR
            | UntypedVariableLengthArrayINTEL
            | CooperativeMatrixLengthKHR
            | CooperativeMatrixLengthNV,
            0,
        ) => IdRole::Type,
        (
            FunctionCall
            | GetKernelWorkGroupSize
            | GetKernelPreferredWorkGroupSizeMultiple
            | GetKernelMaxNumSubgroups,
            0,
        )
        | (
            GetKernelNDrangeSubGroupCount
            | GetKernelNDrangeMaxSubGroupSize
            | GetKernelLocalSizeForSubgroupCount
            | CooperativeMatrixReduceNV
            | CooperativeMatrixPerElementOpNV,
            1,
        )
        | (EnqueueKernel, 6) => IdRole::Function,
        _ => IdRole::Value,
    }
}

/// Checks the kind of each id and gathers the `values`. `check_local` is called for each parameter
/// and each result of an instruction, to say whether it may be used here.
pub(super) fn collect(
    module: &Module,
    instruction: Instruction,
    values: &mut Vec<Id>,
    check_local: impl Fn(Id) -> Result<()>,
) -> Result<()> {
    values.clear();
    let (mut index, mut after_access, mut alignment_follows) = (0, false, false);
    let mut operands = module.operands(instruction);
    if let Some(alignment) = operands.take_alignment() {
        check_alignment(module, alignment)?;
    }
    for operand in operands {
        match operand {
            Operand::Id(id) => {
                let role =
                    if after_access { IdRole::AliasScopes } else { role(instruction.op, index) };
                index += 1;
                if role == IdRole::Value {
                    value(module, id, &check_local)?;
                    values.push(id);
                } else {
                    check_role(module, id, role)?;
                }
            }
            Operand::Scope(id) => {
                value(module, id, &check_local)?;
                if !matches!(module.value_type(id), Type::Int { width: ..=64, .. }) {
                    return Err(module.unexpected(id, "an integer"));
                }
            }
            Operand::Enumerant(OperandKind::MemoryAccess, mask) => {
                (after_access, alignment_follows) =
                    (true, mask & MemoryAccess::ALIGNED.bits() != 0);
            }
            Operand::Literal(alignment) if std::mem::take(&mut alignment_follows) => {
                check_alignment(module, alignment)?
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn check_alignment(module: &Module, alignment: u32) -> Result<()> {
    if !alignment.is_power_of_two() && !module.is_no_alignment(alignment) {
        return Err(Error::invalid(format_args!(
            "the alignment {alignment} is not a power of two"
        )));
    }
    Ok(())
}

fn check_role(module: &Module, id: Id, role: IdRole) -> Result<()> {
    let definition = module.definition(id);
    let (fits, expected) = match role {
        IdRole::Value | IdRole::Label => return Ok(()),
        IdRole::Type => (matches!(definition, Definition::Type(_)), "a type"),
        IdRole::Function => (matches!(definition, Definition::Function(_)), "a function"),
        IdRole::InstructionSet => {
            (matches!(definition, Definition::InstructionSet(_)), "an instruction set")
        }
        IdRole::AliasScopes => (
            module.defining(id).is_some_and(|list| list.op == Op::AliasScopeListDeclINTEL),
            "a list of alias scopes",
        ),
        IdRole::Assembly => {
            (module.defining(id).is_some_and(|it| it.op == Op::AsmINTEL), "assembly")
        }
    };
    if fits { Ok(()) } else { Err(module.unexpected(id, expected)) }
}

/// Checks that `id` is a value that an instruction can take.
pub(super) fn value(module: &Module, id: Id, check_local: impl Fn(Id) -> Result<()>) -> Result<()> {
    match module.definition(id) {
        Definition::Parameter | Definition::Local(_) => check_local(id)?,
        Definition::Variable(_) => return Ok(()),
        // The constants that folding adds have ids that the module does not define.
        Definition::Constant(_) if module.ids[id.index()].offset == 0 => {
            return Err(Error::invalid(format_args!("{id} is not defined, expected a value")));
        }
        Definition::Constant(_) => {}
        _ => return Err(module.unexpected(id, "a value")),
    }
    match module.layout(module.type_of(id)) {
        Some(_) => Ok(()),
        None => Err(module.unexpected(id, "a value with a size")),
    }
}

/// Checks that `ty` has a size, and is small enough to pass around.
pub(super) fn check_value_type(module: &Module, ty: TypeId) -> Result<()> {
    let record = module.type_record(ty);
    if record.layout.is_none() {
        return Err(module.unexpected(ty.into(), "a type with a size"));
    }
    Limits::check("the number of parts in a value", record.parts, module.limits.value_parts)
}
