//! Device-side enqueue, as the calls that clang makes of it.

use spirv::{Op, StorageClass};

use super::{Argument, Call, Operand, signed};
use crate::Result;
use crate::builtin::{CType, Row, Signs, mangle};
use crate::llvm::{AttributePlace, Value};
use crate::model::Quirk;
use crate::translate::Output;

/// How many operands `OpEnqueueKernel` has before the sizes of local memory.
const FIXED_OPERANDS: usize = 10;

impl<'c> Output<'c> {
    pub(super) fn enqueue_opencl(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        match call.op() {
            Op::BuildNDRange => Ok(self.build_range(call, row, row.opencl, row.opencl_signs)),
            Op::EnqueueKernel if self.is_opencl2() => self.enqueue_kernel(call, row),
            Op::EnqueueKernel => self.enqueue_spirv(call, row),
            Op::CaptureEventProfilingInfo => {
                let mut operands = call.operands.clone();
                operands[2].ty = CType::Void.pointer_in(self.space(StorageClass::CrossWorkgroup)?);
                Ok(self.call_with(row.opencl, &operands, call.result, row))
            }
            _ => self.query_kernel(call, row),
        }
    }

    pub(super) fn enqueue_spirv(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        let name = call.operation.spirv_name();
        let mut arguments: Vec<_> = call.operands.iter().map(Operand::argument).collect();
        match call.op() {
            Op::BuildNDRange => {
                return Ok(self.build_range(call, row, &format!("{name}_"), row.spirv_signs));
            }
            Op::EnqueueKernel => {
                arguments[2] = (self.address(arguments[2].0), CType::named("ndrange_t"));
                arguments[6].1 = CType::Block;
            }
            Op::CaptureEventProfilingInfo => {}
            _ => return self.query_kernel(call, row),
        }
        Ok(self.call_mangled(&name, &arguments, call.result, row))
    }

    /// The address of a range or of an array of sizes, which the operand may be already.
    fn address(&self, value: Value<'c>) -> Value<'c> {
        if self.is_by_address(value) { value } else { self.spill(value) }
    }

    fn is_by_address(&self, operand: Value<'c>) -> bool {
        self.quirks.allows(Quirk::EnqueueByAddress) && operand.ty().is_pointer()
    }

    /// The function takes the offset first, arrays by address, and where to put its result.
    fn build_range(&self, call: &Call<'c>, row: Row, prefix: &str, signs: Signs) -> Value<'c> {
        let dimensions = call.operands[0].value.ty().member_count().max(1);
        let size = CType::Int { bits: self.target.pointer_bits, signed: true };
        let argument = |at: usize| -> Argument<'c> {
            match call.operands[at].value {
                value if value.ty().is_int() => (value, size.clone()),
                array => (self.address(array), size.clone().pointer_in(0)),
            }
        };
        let arguments = signed(signs, [2, 0, 1].map(argument));
        let symbol = mangle(&format!("{prefix}{dimensions}D"), arguments.iter().map(|(_, ty)| ty));
        let range = self.allocate(call.result);
        let values = [range, arguments[0].0, arguments[1].0, arguments[2].0];
        let made = self.call_plain(&symbol, &values, self.context.void(), row.effects);
        let result = self.context.type_attribute("sret", call.result);
        for place in [made, made.callee()].into_iter().filter(|place| !place.is_global_variable()) {
            place.add_attribute(AttributePlace::Parameter(0), result);
        }
        self.builder.load(call.result, range)
    }

    fn enqueue_kernel(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        let operands: Vec<_> = call.operands.iter().map(|operand| operand.value).collect();
        let mut arguments = vec![operands[0], operands[1], self.address(operands[2])];
        let has_events = !operands[3..6].iter().all(|operand| operand.is_zero());
        if has_events {
            arguments.extend([
                operands[3],
                self.to_generic(operands[4])?,
                self.to_generic(operands[5])?,
            ]);
        }
        arguments.extend([self.to_generic(operands[6])?, self.to_generic(operands[7])?]);
        let sizes = &operands[FIXED_OPERANDS..];
        if !sizes.is_empty() {
            arguments.extend([self.context.i32(sizes.len() as i32), self.local_sizes(sizes)]);
        }
        let suffix = match (has_events, sizes.is_empty()) {
            (false, true) => "_basic",
            (true, true) => "_basic_events",
            (false, false) => "_varargs",
            (true, false) => "_events_varargs",
        };
        Ok(self.call_plain(
            &format!("{}{suffix}", row.opencl),
            &arguments,
            call.result,
            row.effects,
        ))
    }

    /// The address of an array of these sizes.
    fn local_sizes(&self, sizes: &[Value<'c>]) -> Value<'c> {
        let (b, ty) = (&self.builder, self.size_type());
        let size = |&size: &Value<'c>| {
            if self.is_by_address(size) { b.load(ty, size) } else { b.resize_unsigned(size, ty) }
        };
        self.spill(b.compose(ty.array(sizes.len() as u64), sizes.iter().map(size)))
    }

    /// The operands end in the function, its parameter, and that parameter's size and alignment.
    fn query_kernel(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        let (range, block) = call.operands.split_at(call.operands.len() - 4);
        let mut arguments: Vec<_> = range.iter().map(|range| self.address(range.value)).collect();
        arguments.extend([self.to_generic(block[0].value)?, self.to_generic(block[1].value)?]);
        Ok(self.call_plain(row.opencl, &arguments, call.result, row.effects))
    }
}
