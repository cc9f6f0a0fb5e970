//! Functions that are named for their instruction, and take all of its operands.

use rspirv::grammar::OperandKind;
use spirv::Op;

use super::convert::split_rounding;
use super::{Call, Decoded, Instruction, Operand, require, takes_truth};
use crate::builtin::names::spirv_operation;
use crate::builtin::{Form, Operation};

/// A name less its suffixes, as in `__spirv_ConvertFToU_Ruchar_sat` or `__spirv_ocl_vloadn_Rint4`.
fn stem(name: &str) -> &str {
    const PREFIX: usize = "__spirv_".len();
    let end = if name.starts_with("__spirv_ocl_") {
        name.find("_R")
    } else {
        name[PREFIX..].find('_').map(|at| PREFIX + at)
    };
    name[..end.unwrap_or(name.len())].trim_end_matches('_')
}

impl<'c> Call<'_, 'c> {
    pub(super) fn by_spirv_name(&self, name: &str) -> Decoded<'c> {
        let operation = spirv_operation(stem(name))?;
        let mut operands = self.all_arguments();
        match operation {
            Operation::Variable(_) => self.variable(operation),
            Operation::Core(Op::BuildNDRange) => self.range(name.rsplit('_').next()?),
            // SYCL gives the default of a `bool` as a byte.
            Operation::Core(Op::SpecConstant) if self.result == self.context.int(1) => {
                let &[_, default] = self.arguments else { return None };
                require(default.ty().is_int())?;
                operands[1] = self.truth(default);
                self.core(Op::SpecConstant, operands)
            }
            Operation::Core(op) if takes_truth(op) => {
                // C has no vector of `bool`, so it is one of `char`.
                let at =
                    operation.operands().iter().position(|it| it.kind == OperandKind::IdRef)?;
                let &value = self.arguments.get(at)?;
                require(value.ty().scalar().is_int())?;
                operands[at] = self.truth(value);
                self.core(op, operands)
            }
            Operation::Core(op) if operation.row().is_some_and(|row| row.form == Form::Convert) => {
                self.decorated_conversion(op, name)
            }
            Operation::Core(op) => self.core(op, operands),
            _ => Some(self.write(operation, operands, self.result)),
        }
    }

    fn decorated_conversion(&self, op: Op, name: &str) -> Decoded<'c> {
        let &[value] = self.arguments else { return None };
        // These instructions must change the width.
        if matches!(op, Op::SConvert | Op::UConvert | Op::FConvert) && value.ty() == self.result {
            return Some(Ok(value));
        }
        let (name, rounding) = split_rounding(name);
        Some(self.host.write(Instruction {
            operation: Operation::Core(op),
            operands: vec![Operand::Argument(0)],
            result: self.result,
            rounding,
            saturate: name.ends_with("_sat"),
        }))
    }
}
