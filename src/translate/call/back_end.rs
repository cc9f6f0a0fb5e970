//! The built-ins whose `__spirv_` names LLVM's SPIR-V back end does not read.
//!
//! It would leave them as imports, so they are written in a way that it does read.

use spirv::Op;

use super::{Call, Operand};
use crate::Result;
use crate::builtin::{Form, Operation, Row};
use crate::llvm::Value;
use crate::translate::Output;

impl<'c> Output<'c> {
    pub(super) fn call_for_back_end(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        use Op::*;
        match call.op() {
            AtomicIIncrement => self.step_by_one(call, AtomicIAdd),
            AtomicIDecrement => self.step_by_one(call, AtomicISub),
            BitCount => {
                let count = self.builder.apply("llvm.ctpop", &[call.operands[0].value]);
                Ok(self.builder.resize_unsigned(count, call.result))
            }
            ImageQuerySize | ImageQuerySizeLod | ImageQueryFormat | ImageQueryOrder
            | ImageQueryLevels | ImageQuerySamples => self.call_opencl(call, row),
            // The back end expects an operand after every mask of image operands, and `ZeroExtend` has none.
            ImageRead if call.operands.len() == 3 => self.call_opencl(call, row),
            ImageWrite if call.operands.len() == 4 => self.call_opencl(call, row),
            _ if row.form == Form::VectorData => self.call_opencl(call, row),
            _ => self.call_spirv(call, row),
        }
    }

    fn step_by_one(&self, call: &Call<'c>, op: Op) -> Result<Value<'c>> {
        let one = Operand { ty: call.c_result.clone(), ..Operand::int(call.result.const_int(1)) };
        let operands = call.operands.iter().cloned().chain([one]).collect();
        self.call_builtin(&Call::new(Operation::Core(op), operands, call.result))
    }
}
