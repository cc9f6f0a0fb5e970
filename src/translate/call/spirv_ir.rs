//! The `spirv` dialect: a call is named for its instruction, and takes all of its operands.

use std::fmt::Write;

use spirv::{Op, StorageClass};

use super::{Argument, Call, Operand, signed};
use crate::Result;
use crate::builtin::{CType, Effects, Form, Operation, Row, Sign, Signs, mangle};
use crate::llvm::{Type, Value};
use crate::translate::Output;

impl<'c> Output<'c> {
    pub(super) fn call_spirv(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        if call.op() == Op::ConstantSampler {
            return Ok(self.constant_sampler(call));
        } else if row.form == Form::Enqueue {
            return self.enqueue_spirv(call, row);
        }
        let (b, name) = (&self.builder, spirv_name(call, row));
        let arguments = call.operands.iter().map(|operand| self.spirv_argument(operand));
        let writes_unsigned = call.op() == Op::ImageWrite && call.has_unsigned_texels();
        let arguments =
            signed(if writes_unsigned { Signs("ssus") } else { row.spirv_signs }, arguments);
        let result = match call.c_result {
            CType::Vector(_, length) if call.result.bits() == Some(1) && !self.mode.is_shader() => {
                self.context.int(8).vector(length)
            }
            _ => call.result,
        };
        let value = self.call_mangled(&name, &arguments, result, row);
        Ok(if result == call.result { value } else { b.resize_unsigned(value, call.result) })
    }

    /// An instruction on a cooperative matrix. On any other type it would be plain LLVM, so it may have
    /// no row.
    pub fn call_on_matrix(&self, call: &Call<'c>) -> Result<Value<'c>> {
        let row = call.operation.row().filter(|_| !self.mode.is_shader());
        let named_result = row.and_then(|row| row.named_result);
        self.call_spirv(call, Row { named_result, ..Row::spirv_only(Effects::Convergent) })
    }

    /// An operation that is no instruction of the core, under its name in SPIR-V.
    pub fn call_named(
        &self,
        name: &str,
        operands: &[Operand<'c>],
        result: Type<'c>,
        effects: Effects,
    ) -> Value<'c> {
        let arguments: Vec<_> = operands.iter().map(Operand::argument).collect();
        self.call_mangled(&format!("__spirv_{name}"), &arguments, result, Row::spirv_only(effects))
    }

    /// An operand as an argument. C has no vector of `bool`, so that becomes a vector of `char`. For the
    /// back end it stays as it is, since the back end would not convert it back.
    pub(super) fn spirv_argument(&self, operand: &Operand<'c>) -> Argument<'c> {
        let is_c = !self.mode.is_shader() && !self.mode.is_for_back_end();
        match operand.value.ty().lanes() {
            Some(length) if operand.value.ty().bits() == Some(1) && is_c => {
                let bytes =
                    self.builder.resize_signed(operand.value, self.context.int(8).vector(length));
                (bytes, CType::CHAR.with_length(Some(length)))
            }
            _ => operand.argument(),
        }
    }
}

fn spirv_name(call: &Call<'_>, row: Row) -> String {
    let mut name = call.operation.spirv_name();
    if let Some(sign) = row.named_result {
        let sign = if call.has_unsigned_texels() { Sign::UNSIGNED } else { sign };
        let _ = match call.c_result.clone().with_sign(sign) {
            // A type that OpenCL C has no name for stands as it is mangled.
            opaque @ (CType::Pointer(_) | CType::Opaque { .. }) => {
                write!(name, "_R{}", &mangle("__spirv_", [&opaque])["_Z8__spirv_".len()..])
            }
            number => write!(name, "_R{}", number.opencl_name()),
        };
    }
    match call.operation {
        Operation::Core(Op::GenericCastToPtrExplicit) => {
            name + match call.cast_storage() {
                Some(StorageClass::CrossWorkgroup) => "_ToGlobal",
                Some(StorageClass::Workgroup) => "_ToLocal",
                _ => "_ToPrivate",
            }
        }
        Operation::Core(Op::SatConvertSToU | Op::SatConvertUToS) => name,
        _ => name + &call.conversion_suffix(),
    }
}
