//! Untyped pointers as operands of built-ins, whose symbols name a pointee all the same.

use spirv::{Op, OpenclStd100Op};

use super::{Call, Operand, Role};
use crate::Result;
use crate::builtin::{CType, Form, Operation, Row};
use crate::llvm::Value;
use crate::translate::declaration::opaque::Opaque;
use crate::translate::{Output, Types};

/// Gives the untyped pointers of a call the pointee that the operation implies.
pub(super) fn imply_pointees<'c>(types: &Types<'_, 'c>, call: &mut Call<'c>) -> Result<()> {
    let Some(pointee) = implied_pointee(types, call)? else { return Ok(()) };
    for operand in &mut call.operands {
        if let Role::Pointer(storage) = operand.role {
            let space = types.out.space(storage)?;
            if operand.ty == CType::CHAR.pointer_in(space) {
                operand.ty = pointee.clone().pointer_in(space);
            }
        }
    }
    Ok(())
}

fn implied_pointee<'c>(types: &Types<'_, 'c>, call: &Call<'c>) -> Result<Option<CType>> {
    use OpenclStd100Op::*;
    let (result, operand) = (&call.c_result, |at: usize| &call.operands[at].ty);
    let handle = |op| Opaque::Handle(op).c_type(types);
    let form = call.operation.row().map(|row| row.form);
    Ok(Some(match call.operation {
        Operation::OpenCl(fract | modf | sincos) => result.clone(),
        Operation::OpenCl(frexp | lgamma_r | remquo) => CType::INT.with_length(call.result.lanes()),
        Operation::OpenCl(vloadn) | Operation::Core(Op::SubgroupBlockReadINTEL) => {
            result.component().clone()
        }
        Operation::OpenCl(vstoren) => operand(0).component().clone(),
        _ if form == Some(Form::VectorData) => CType::Float { bits: 16 },
        Operation::Core(Op::SubgroupBlockWriteINTEL) => operand(1).component().clone(),
        Operation::Core(Op::AtomicFlagTestAndSet | Op::AtomicFlagClear) => CType::INT,
        Operation::Core(Op::AtomicStore) => operand(3).clone(),
        _ if matches!(form, Some(Form::Atomic(_))) => result.clone(),
        Operation::Core(Op::GroupWaitEvents) => handle(Op::TypeEvent)?,
        Operation::Core(Op::EnqueueMarker) => handle(Op::TypeDeviceEvent)?,
        _ => return Ok(None),
    }))
}

impl<'c> Output<'c> {
    /// A prefetch or a copy that counts bytes, as the function of OpenCL C that counts elements.
    pub(super) fn count_elements(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        let pointer = |operand: &Operand<'c>, element: CType| {
            let space = operand.value.ty().space().unwrap_or_default();
            Operand { ty: element.pointer_in(space), ..operand.clone() }
        };
        let size = |operand: &Operand<'c>| Operand {
            ty: CType::Int { bits: self.target.pointer_bits, signed: true },
            ..Operand::int(self.builder.resize_unsigned(operand.value, self.size_type()))
        };
        let operands = match &call.operands[..] {
            // What follows these two are hints.
            [start, bytes, ..] if call.op() == Op::UntypedPrefetchKHR => {
                vec![pointer(start, CType::CHAR), size(bytes)]
            }
            [_, to, from, bytes, count, stride, event, ..]
                if let Some(element) = bytes.value.as_unsigned().and_then(integers_of) =>
            {
                let (to, from) = (pointer(to, element.clone()), pointer(from, element));
                vec![to, from, size(count), size(stride), event.clone()]
            }
            _ => return self.call_spirv(call, row),
        };
        Ok(self.call_with(row.opencl, &operands, call.result, row))
    }
}

/// An integer, or a vector of them, of this size.
fn integers_of(bytes: u64) -> Option<CType> {
    (bytes.is_power_of_two() && bytes <= 128).then(|| {
        let (bytes, scalar) = (bytes as u32, bytes.min(8) as u32);
        let length = Some(bytes / scalar).filter(|&length| length > 1);
        CType::Int { bits: 8 * scalar, signed: true }.with_length(length)
    })
}
