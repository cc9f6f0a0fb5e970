//! The bodies of built-ins, for one work-item.
//!
//! They count only on the processor's [`Features`] and, in `group`, on the primitives, so they serve a CPU
//! and a GPU alike. The vectoriser inlines and widens them with the rest of the kernel. So they select where others
//! would branch, and a call of the C library, which runs once for each lane, is the last resort.
//!
//! `opencl`, `glsl` and `instruction` are tables with one row for each built-in. A row names a
//! routine, written in `expr`'s notation, and the method of [`Call`] that feeds it its operands.

mod atomic;
mod avx512;
mod body;
mod call;
mod convert;
mod expr;
mod features;
mod float;
mod geometry;
mod glsl;
pub(crate) mod group;
mod half;
mod image;
mod instruction;
mod integer;
mod libm;
mod math;
mod matrix;
mod opencl;
#[cfg(test)]
mod tests;
mod vector;
mod wide;

pub(crate) use avx512::{Avx512, Avx512Functions};
pub(crate) use features::Features;
pub(crate) use libm::{LibmFunction, symbols};

use self::body::Routine;
use self::call::{Call, Outcome, Refusal};
use self::expr::Expr;
use crate::builtin::{Builtin, Operation};
use crate::cpu::Cpu;
use crate::llvm::{Linkage, Module, Value};
use crate::{Error, Result};

/// Gives a declared function the body of its built-in, and makes it internal.
pub(crate) fn define<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    builtin: &Builtin,
    features: &Features<'c>,
) -> Result<()> {
    function.set_linkage(Linkage::Internal);
    complete(&Routine::new(module.context, function, features), function, builtin, None, write)
}

/// Ends a body with a routine, which takes the function's parameters and then `extra`.
fn complete<'a>(
    body: &'a Routine<'a>,
    function: Value<'a>,
    builtin: &'a Builtin,
    extra: Option<Value<'a>>,
    routine: fn(Call<'_>) -> Outcome<'_>,
) -> Result<()> {
    let operands: Vec<_> = function.parameters().chain(extra).map(|it| body.expr(it)).collect();
    let result = function.value_type().result();
    let finish = |value: Expr<'_>| {
        body.ir.ret((!result.is_void()).then_some(value.value));
        verify(function)
    };
    let outcome = routine(Call { body, builtin, operands: &operands, result }).and_then(finish);
    outcome.map_err(|refusal| explain(refusal, builtin.operation, function))
}

/// Supplies what LLVM's code generator for a CPU still needs, after the last pass.
pub(crate) fn finish(module: &Module<'_>, cpu: &Cpu) {
    wide::avoid_runtime_calls(module);
    half::define_conversions(module, &Features::of_scalar_code(cpu));
}

fn write(call: Call<'_>) -> Outcome<'_> {
    match call.builtin.operation {
        Operation::Core(op) => instruction::define(call, op),
        Operation::OpenCl(op) => opencl::define(call, op),
        Operation::Glsl(op) => glsl::define(call, op),
        Operation::Variable(_) => Err(Refusal::Unknown),
    }
}

fn verify(function: Value<'_>) -> Result<(), Refusal> {
    if function.is_valid_function() { Ok(()) } else { Err(Refusal::Broken) }
}

fn explain(refusal: Refusal, operation: Operation, function: Value<'_>) -> Error {
    let name = match operation {
        Operation::Core(op) => format!("Op{op:?}"),
        Operation::OpenCl(op) => format!("OpenCL.std {op:?}"),
        Operation::Glsl(op) => format!("GLSL.std.450 {op:?}"),
        Operation::Variable(variable) => format!("the built-in variable {variable:?}"),
    };
    match refusal {
        Refusal::Unknown => Error::unsupported(format_args!("running {name}")),
        Refusal::Feature(what) => Error::unsupported(format_args!("running {name} on {what}")),
        Refusal::Types => {
            Error::invalid(format_args!("{name} cannot have the type {:?}", function.value_type()))
        }
        Refusal::Broken => Error::internal(format_args!(
            "LLVM rejects the body of {name} at the type {:?}",
            function.value_type()
        )),
    }
}
