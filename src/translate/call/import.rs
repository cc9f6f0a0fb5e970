//! Built-ins that a module has left as imports under their OpenCL C names, as Julia's do and as LLVM's
//! SPIR-V back end does with some.
//!
//! A client links those with its own library. Code that runs here has only ours.

use spirv::Op;

use super::decode::scope_role;
use super::{Call, Operand, Role};
use crate::builtin::decode::{self, Host, Symbol};
use crate::builtin::{Handle, Operation, TexelRules};
use crate::llvm::{Builder, Value};
use crate::model::{Function, Instruction, Quirk};
use crate::translate::declaration::opaque::Opaque;
use crate::translate::{Body, Output};
use crate::{Error, Result};

/// Writes a call of an import as the built-in that it names, if the native dialect knows that.
pub fn call<'c>(
    body: &mut Body<'_, 'c>,
    instruction: Instruction,
    callee: &Function,
) -> Result<Option<Value<'c>>> {
    let (source, out) = (body.source, body.out);
    let may_import = source.is_kernel() && source.allows(Quirk::ImportedBuiltins);
    if !out.mode.is_native() || !may_import || !callee.blocks.is_empty() {
        return Ok(None);
    }
    let name = source.linkage(callee.id).map(|(name, _)| name);
    let Some(name) = name.filter(|name| body.source.export(name).is_none()) else {
        return Ok(None);
    };
    let symbol = Symbol::new(&name);
    let arguments = Operand::all_of(body, instruction.ids(1))?;
    // Here every handle is a pointer, so only the module's types tell the two apart.
    let is_as_declared = |(index, argument): (usize, &Operand<'c>)| {
        let declared = symbol.parameter(index).map(Handle::of_parameter);
        declared.is_none_or(|handle| {
            handle.is_some() == matches!(argument.role, Role::Opaque(_))
                && handle.and_then(|it| it.image_shape()) == argument.image_shape()
        })
    };
    if symbol.is_spirv_name() || !arguments.iter().enumerate().all(is_as_declared) {
        return Ok(None);
    }
    let values: Vec<_> = arguments.iter().map(|argument| argument.value).collect();
    let result = body.types.get(instruction.ty())?;
    let import = Import { out, symbol: &symbol, arguments: &arguments };
    let value = symbol.decode(&import, &values, result).transpose()?;
    Ok(value.filter(|value| result.is_void() || value.ty() == result))
}

/// One call of such an import.
struct Import<'a, 'c> {
    out: &'a Output<'c>,
    symbol: &'a Symbol<'a>,
    arguments: &'a [Operand<'c>],
}

impl<'c> Host<'c> for Import<'_, 'c> {
    fn builder(&self) -> &Builder<'c> {
        &self.out.builder
    }

    fn write(&self, instruction: decode::Instruction<'c>) -> Result<Value<'c>> {
        let decode::Instruction { operation, result, rounding, saturate, .. } = instruction;
        let mut operands = Vec::new();
        for (index, &operand) in instruction.operands.iter().enumerate() {
            operands.push(match operand {
                decode::Operand::Argument(at) => self.arguments[at].clone(),
                decode::Operand::Value(value) => {
                    Operand { role: role(operation, index), ..Operand::int(value) }
                }
                decode::Operand::SampledImage => self.sampled_image()?,
            });
        }
        if operation == Operation::Core(Op::GroupAsyncCopy) {
            // A native pointer does not say what it points at, so this takes the untyped form.
            let element = self.symbol.parameter(0).and_then(|pointer| pointer.pointee());
            let element = element.and_then(|it| it.number_type(self.out.context));
            let element = element.ok_or_else(|| Error::invalid("it does not copy numbers"))?;
            let size = self.out.module.layout().size(element);
            operands.insert(1, Operand::int(self.out.context.i32(size as i32)));
        }
        let is_opencl = matches!(operation, Operation::Core(Op::ImageRead | Op::ImageWrite));
        let texels = TexelRules { is_opencl, ..TexelRules::default() };
        self.out.call_builtin(&Call {
            rounding,
            saturate,
            texels,
            ..Call::new(operation, operands, result)
        })
    }

    fn store_if(&self, condition: Value<'c>, value: Value<'c>, pointer: Value<'c>) -> Result<()> {
        let b = &self.out.builder;
        b.store(value, b.select(condition, pointer, self.out.allocate(value.ty())));
        Ok(())
    }
}

impl<'c> Import<'_, 'c> {
    fn sampled_image(&self) -> Result<Operand<'c>> {
        let [image, sampler] = [0, 1].map(|at| &self.arguments[at]);
        let shape =
            image.image().ok_or_else(|| Error::invalid("its first argument is no image"))?;
        let ty = self.out.context.structure(&[image.value.ty(), sampler.value.ty()], false);
        let pair = self.out.builder.compose(ty, [image.value, sampler.value]);
        Ok(Operand { role: Role::Opaque(Opaque::SampledImage(shape)), ..Operand::int(pair) })
    }
}

/// What the grammar makes of an operand that is no pointer and no handle.
fn role(operation: Operation, index: usize) -> Role {
    use rspirv::grammar::OperandKind::{IdMemorySemantics, IdRef, IdScope};
    match (operation, operation.operands().get(index).map(|operand| operand.kind)) {
        (_, None | Some(IdRef)) => Role::Value,
        (Operation::Core(op), Some(IdScope | IdMemorySemantics)) => scope_role(op, index),
        _ => Role::Literal,
    }
}
