//! Work-group and sub-group functions of OpenCL C.

use spirv::{GroupOperation, Op, Scope};

use super::{Argument, Call, Operand, Role, signed};
use crate::builtin::{CType, Row};
use crate::llvm::Value;
use crate::translate::Output;
use crate::{Error, Result};

pub(super) fn scope_name(scope: &Operand<'_>) -> Result<&'static str> {
    match scope.constant().and_then(Scope::from_u32) {
        Some(Scope::Workgroup) => Ok("work_group"),
        Some(Scope::Subgroup) => Ok("sub_group"),
        _ => Err(Error::unsupported(
            "an execution scope other than a constant Workgroup or Subgroup",
        )),
    }
}

/// The name after the scope, of an instruction that has a group operation.
fn fold_name(op: Op, operation: &Operand<'_>, infix: &str, name: &str) -> Result<String> {
    use GroupOperation::{ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
    let counts_bits = op == Op::GroupNonUniformBallotBitCount;
    Ok(match operation.constant().and_then(GroupOperation::from_u32) {
        Some(Reduce) if counts_bits => format!("ballot_{name}"),
        Some(InclusiveScan) if counts_bits => "ballot_inclusive_scan".into(),
        Some(ExclusiveScan) if counts_bits => "ballot_exclusive_scan".into(),
        Some(Reduce) => format!("{infix}reduce_{name}"),
        Some(InclusiveScan) => format!("{infix}scan_inclusive_{name}"),
        Some(ExclusiveScan) => format!("{infix}scan_exclusive_{name}"),
        Some(ClusteredReduce) => format!("clustered_reduce_{name}"),
        _ => return Err(Error::unsupported("a partitioned group operation in OpenCL C")),
    })
}

impl<'c> Output<'c> {
    pub(super) fn group(&self, call: &Call<'c>, row: Row, infix: &str) -> Result<Value<'c>> {
        let (name, operands) = match &call.operands[1..] {
            [operation @ Operand { role: Role::Literal, .. }, rest @ ..] => {
                (fold_name(call.op(), operation, infix, row.opencl)?, rest)
            }
            rest @ [_, _, _] if call.op() == Op::GroupNonUniformRotateKHR => {
                (format!("clustered_{}", row.opencl), rest)
            }
            rest => (row.opencl.to_owned(), rest),
        };
        let mut arguments: Vec<_> = operands.iter().map(|one| self.bool_as_int(one)).collect();
        // The local id of a broadcast is one argument for each dimension.
        if let (Op::GroupBroadcast, [_, id]) = (call.op(), operands)
            && let Some(length) = id.value.ty().lanes()
        {
            let component = |at| (self.builder.extract(id.value, at), id.ty.component().clone());
            arguments.splice(1.., (0..length).map(component));
        }
        let is_bool = call.result.bits() == Some(1);
        let result =
            if is_bool { self.context.int(32).shaped_like(call.result) } else { call.result };
        let name = format!("{}_{name}", scope_name(&call.operands[0])?);
        let value = self.call_mangled(&name, &signed(row.opencl_signs, arguments), result, row);
        Ok(if is_bool { self.truth(value) } else { value })
    }

    fn bool_as_int(&self, operand: &Operand<'c>) -> Argument<'c> {
        let ty = operand.value.ty();
        if ty.bits() != Some(1) {
            return operand.argument();
        }
        let int = self.builder.resize_unsigned(operand.value, self.context.int(32).shaped_like(ty));
        (int, CType::INT.with_length(ty.lanes()))
    }

    pub(super) fn block_access(&self, call: &Call<'c>, row: Row) -> Value<'c> {
        let mut operands = call.operands.clone();
        let written = operands.last().filter(|_| call.result.is_void());
        let data = written.map_or(call.result, |data| data.value.ty());
        let is_media = matches!(
            call.op(),
            Op::SubgroupImageMediaBlockReadINTEL | Op::SubgroupImageMediaBlockWriteINTEL
        );
        if is_media {
            // The image comes last.
            operands.rotate_left(1);
        }
        let code = match data.bits() {
            Some(8) => "_uc",
            Some(16) => "_us",
            Some(64) => "_ul",
            _ if is_media => "_ui",
            _ => "",
        };
        let length = data.lanes().map(|length| length.to_string()).unwrap_or_default();
        self.call_with(&format!("{}{code}{length}", row.opencl), &operands, call.result, row)
    }
}
