//! Checks everything that later stages rely on, so that LLVM never sees wrong IR.
//!
//! This is not `spirv-val`. It checks no capabilities, no rules of Vulkan or OpenCL and no structured
//! control flow, and it accepts what producers really emit: blocks before their dominators, repeated
//! types and decorations, and each [`Quirk`].
//!
//! `operands` checks what each id is. The types of most instructions are then one row of `core`,
//! `opencl` or `glsl`, in the language of `pattern`; the rest have a file for each family.

mod composite;
mod control;
mod core;
mod function;
mod global;
mod glsl;
mod image;
mod memory;
mod opencl;
mod operands;
mod pattern;

use spirv::Op;

use super::{Extended, Function, Id, Module, Quirk};
use crate::{Error, Result};
#[cfg(feature = "llvm")]
pub(crate) use function::passed_object;
use operands::TypeCheck;

/// Checks a decoded module, and records which blocks are reachable.
pub(crate) fn module(module: &mut Module) -> Result<()> {
    global::check(module)?;
    for function in &module.functions {
        function::check_signature(module, function)
            .map_err(|error| module.blame_id(function.id, error))?;
    }
    for index in 0..module.functions.len() {
        let order = function::check_body(module, &module.functions[index])?;
        record_order(&mut module.functions[index], order);
    }
    Ok(())
}

/// Only records which blocks are reachable.
#[cfg(feature = "llvm")]
pub(crate) fn assume_valid(module: &mut Module) {
    for index in 0..module.functions.len() {
        if !module.functions[index].blocks.is_empty() {
            let order = super::flow::Flow::of(module, &module.functions[index]).order;
            record_order(&mut module.functions[index], order);
        }
    }
}

fn record_order(function: &mut Function, order: Vec<u32>) {
    for &block in &order {
        function.blocks[block as usize].reachable = true;
    }
    function.order = order;
}

/// Checks the `OpSpecConstantOp` that defines `id`.
pub(crate) fn expression(module: &Module, id: Id) -> Result<()> {
    let instruction = module.expression(id).filter(|named| core::is_constant_operation(named.op));
    let instruction =
        instruction.ok_or_else(|| Error::invalid("a constant cannot be made by this operation"))?;
    let mut values = Vec::new();
    operands::collect(module, instruction, &mut values, |id| {
        Err(module.unexpected(id, "a constant or a variable"))
    })?;
    check_types(&TypeCheck { module, instruction, values: &values })
}

/// Whether the first operand is the result of a compare-exchange.
fn tests_exchange(it: &TypeCheck) -> bool {
    let found = it.module.defining(it.values[0]).map(|found| found.op);
    matches!(found, Some(Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak))
}

/// Checks the types of an instruction that does not depend on its place in a function.
fn check_types(it: &TypeCheck) -> Result<()> {
    let signature = match it.instruction.op {
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => match it.module.extended(it.instruction) {
            Some(Extended::OpenCl(op)) => return opencl::check(it, op),
            Some(Extended::Glsl(op)) => Some(glsl::signature(op)),
            Some(Extended::Other(..)) => None,
            None => {
                return Err(Error::unsupported(format_args!(
                    "extended instruction {}",
                    it.instruction.word(1)
                )));
            }
        },
        Op::IEqual if it.module.allows(Quirk::ExchangeTestedAsInteger) && tests_exchange(it) => {
            Some(core::EXCHANGE_TEST)
        }
        op => core::signature(op),
    };
    if let Some(signature) = signature {
        it.check(signature)?;
    }
    memory::check(it)?;
    composite::check(it)?;
    image::check(it)
}
