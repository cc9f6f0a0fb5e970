//! The OpenCL dialects: calls of OpenCL C's built-in functions.

use spirv::{AccessQualifier, FPRoundingMode, Op, OpenclStd100Op, Scope, StorageClass};

use super::group::scope_name;
use super::{Argument, Call, Operand, Role, rounding_suffix, signed};
use crate::builtin::{CType, Form, Operation, Qualifiers, Row, Sign, Signs};
use crate::llvm::{IntPredicate, Type, Value};
use crate::translate::Output;
use crate::translate::declaration::opaque::Opaque;
use crate::{Error, Result};

impl<'c> Output<'c> {
    pub(super) fn call_opencl(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        let operands = &call.operands[..];
        Ok(match row.form {
            Form::SpirvOnly => self.call_spirv(call, row)?,
            Form::Plain => self.call_with(row.opencl, operands, call.result, row),
            Form::Unscoped => self.call_with(row.opencl, &operands[1..], call.result, row),
            Form::Bytes => self.count_elements(call, row)?,
            Form::Relational => self.relational(call, row),
            Form::Convert => self.convert(call, row),
            Form::BrainFloat => self.convert_brain_float(call, row),
            Form::Motion => self.estimate_motion(call, row),
            Form::VectorData => self.vector_data(call, row),
            Form::Printf => self.printf(call, row),
            Form::Atomic(name) => self.atomic(call, row, name)?,
            Form::Barrier => self.barrier(call, row),
            Form::Group(infix) => self.group(call, row, infix)?,
            Form::BlockAccess => self.block_access(call, row),
            Form::IntegerDot => self.integer_dot(call, row),
            Form::Clock => self.clock(call, row)?,
            Form::Image => self.image(call, row)?,
            Form::Pipe => self.pipe(call, row)?,
            Form::GenericCast => self.generic_cast(call, row)?,
            Form::Enqueue => self.enqueue_opencl(call, row)?,
        })
    }

    /// Calls an overloaded function with these operands, at the row's signs.
    pub(super) fn call_with(
        &self,
        name: &str,
        operands: &[Operand<'c>],
        result: Type<'c>,
        row: Row,
    ) -> Value<'c> {
        let arguments = signed(row.opencl_signs, operands.iter().map(Operand::argument));
        self.call_mangled(name, &arguments, result, row)
    }

    /// Whether an integer that stands for a truth is true.
    pub(super) fn truth(&self, value: Value<'c>) -> Value<'c> {
        self.builder.icmp(IntPredicate::NE, value, value.ty().zero())
    }

    /// OpenCL C's tests give integers: for a vector, integers as wide as its components, and else an `int`.
    fn relational(&self, call: &Call<'c>, row: Row) -> Value<'c> {
        let operand = &call.operands[0];
        let bits = call.result.lanes().and(operand.value.ty().bits()).unwrap_or(32);
        let result = self.context.int(bits).shaped_like(call.result);
        self.truth(self.call_mangled(row.opencl, &[self.spirv_argument(operand)], result, row))
    }

    fn convert(&self, call: &Call<'c>, mut row: Row) -> Value<'c> {
        let mut sign = row.named_result.unwrap_or(Sign::SIGNED);
        // Without saturation, the result's sign changes no bit, and the operand's matters only if it
        // is extended. Where a sign does not matter, the name has the signed type.
        if call.op() == Op::UConvert && call.conversion_suffix().is_empty() {
            sign = Sign::SIGNED;
            if call.result.bits() < call.operands[0].value.ty().bits() {
                row.opencl_signs = Signs("s");
            }
        }
        let to = call.c_result.clone().with_sign(sign);
        // Nothing is rounded between integers, and `llvm-spirv` leaves the mode out for scalars.
        let is_between_scalar_integers =
            call.result.is_int() && call.operands[0].value.ty().is_int();
        let suffix = if !is_between_scalar_integers {
            call.conversion_suffix()
        } else if call.saturate {
            "_sat".to_owned()
        } else {
            String::new()
        };
        let name = format!("{}{}{suffix}", row.opencl, to.opencl_name());
        self.call_with(&name, &call.operands, call.result, row)
    }

    /// The row's name has a `#` after each of its two types, where the length of a vector goes.
    fn convert_brain_float(&self, call: &Call<'c>, row: Row) -> Value<'c> {
        let length = call.result.lanes().map(|length| length.to_string()).unwrap_or_default();
        self.call_with(&row.opencl.replace('#', &length), &call.operands, call.result, row)
    }

    /// `vload` and `vstore` in all their forms. A literal at the end is a load's length or a store's rounding.
    fn vector_data(&self, call: &Call<'c>, row: Row) -> Value<'c> {
        let is_store = call.result.is_void();
        let (operands, literal) = call.operands.split_at(if is_store { 3 } else { 2 });
        let data = if is_store { operands[0].value.ty() } else { call.result };
        let length = data.lanes().map(|length| length.to_string()).unwrap_or_default();
        let rounding = literal.first().filter(|_| is_store).and_then(Operand::constant);
        let rounding = rounding.and_then(FPRoundingMode::from_u32).map_or("", rounding_suffix);
        // An untyped pointer points at the components, or at halves.
        let element = if moves_halves(call.operation) {
            CType::Float { bits: 16 }
        } else if is_store {
            operands[0].ty.component().clone()
        } else {
            call.c_result.component().clone()
        };
        let mut operands = operands.to_vec();
        if let Some(pointer) = operands.last_mut() {
            pointer.ty = element.pointer_in(pointer.value.ty().space().unwrap_or_default());
        }
        self.call_with(&format!("{}{length}{rounding}", row.opencl), &operands, call.result, row)
    }

    fn printf(&self, call: &Call<'c>, row: Row) -> Value<'c> {
        let arguments: Vec<_> = call.operands.iter().map(|operand| operand.value).collect();
        let ty = call.result.function(&[arguments[0].ty()], true);
        self.call_library(row.opencl, ty, &arguments, row.effects)
    }

    fn integer_dot(&self, call: &Call<'c>, row: Row) -> Value<'c> {
        let is_value = |operand: &&Operand<'c>| matches!(operand.role, Role::Value);
        let values = call.operands.iter().filter(is_value).map(Operand::argument);
        let mut arguments = signed(row.opencl_signs, values);
        let mut name = row.opencl.to_owned();
        if arguments[0].0.ty().is_int() {
            let [left, right] = [0, 1].map(|at| row.opencl_signs.at(at).signed);
            let letter = |signed| if signed { 's' } else { 'u' };
            let result = if left { "int" } else { "uint" };
            name = format!("{name}_4x8packed_{}{}_{result}", letter(left), letter(right));
            for (_, ty) in &mut arguments[..2] {
                *ty = CType::UINT;
            }
        }
        self.call_mangled(&name, &arguments, call.result, row)
    }

    fn clock(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        let scope = match call.operands[0].constant().and_then(Scope::from_u32) {
            Some(Scope::Device) => "device",
            _ => scope_name(&call.operands[0])?,
        };
        let halves = if call.result.lanes().is_some() { "hilo_" } else { "" };
        Ok(self.call_mangled(&format!("{}{halves}{scope}", row.opencl), &[], call.result, row))
    }

    fn pipe(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        let (mut prefix, mut suffix, mut arguments) = (String::new(), "", Vec::new());
        let is_query = matches!(call.op(), Op::GetNumPipePackets | Op::GetMaxPipePackets);
        for operand in &call.operands {
            match operand.role {
                Role::Scope => prefix = format!("{}_", scope_name(operand)?),
                Role::Pointer(_) => arguments.push(self.to_generic(operand.value)?),
                Role::Opaque(Opaque::Pipe(access)) if is_query => {
                    suffix = if access == AccessQualifier::ReadOnly { "_ro" } else { "_wo" };
                    arguments.push(operand.value);
                }
                _ => arguments.push(operand.value),
            }
        }
        let symbol = format!("__{prefix}{}{suffix}", row.opencl);
        Ok(self.call_plain(&symbol, &arguments, call.result, row.effects))
    }

    fn generic_cast(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        let pointer = call.operands[0].value;
        if call.op() == Op::GenericPtrMemSemantics {
            let space = self.space(StorageClass::Generic)?;
            let ty = CType::Void.pointer(Qualifiers { space, volatile: false, constant: true });
            let arguments: [Argument<'c>; 1] = [(pointer, ty)];
            let flags = self.call_mangled(row.opencl, &arguments, call.result, row);
            // The semantics for local and global memory are the fence flags, eight bits up.
            return Ok(self.builder.shl(flags, call.result.const_int(8)));
        }
        let space = match call.cast_storage() {
            Some(StorageClass::CrossWorkgroup) => "global",
            Some(StorageClass::Workgroup) => "local",
            Some(StorageClass::Function) => "private",
            _ => {
                return Err(Error::unsupported(
                    "a cast to other than global, local or private memory",
                ));
            }
        };
        Ok(self.call_plain(&format!("{}{space}", row.opencl), &[pointer], call.result, row.effects))
    }
}

impl Call<'_> {
    /// Where `OpGenericCastToPtrExplicit` casts to.
    pub(super) fn cast_storage(&self) -> Option<StorageClass> {
        self.operands.get(1)?.constant().and_then(StorageClass::from_u32)
    }
}

/// Whether a `vload` or `vstore` has halves in memory, whatever the type of its value.
fn moves_halves(operation: Operation) -> bool {
    use OpenclStd100Op::*;
    matches!(
        operation,
        Operation::OpenCl(
            vload_half
                | vload_halfn
                | vloada_halfn
                | vstore_half
                | vstore_half_r
                | vstore_halfn
                | vstore_halfn_r
                | vstorea_halfn
                | vstorea_halfn_r
        )
    )
}
