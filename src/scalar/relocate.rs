//! Gives variables an address that is only known at run time.

use rustc_hash::FxHashMap;

use crate::llvm::{Builder, Module, Opcode, Value};
use crate::{Error, Result};

/// Replaces each global by its place throughout a function, at whose start the builder stands.
pub(crate) fn relocate<'c>(
    builder: &Builder<'c>,
    function: Value<'c>,
    places: Vec<(Value<'c>, Value<'c>)>,
) -> Result<()> {
    let mut relocation = Relocation { builder, values: places.iter().copied().collect() };
    for instruction in function.instructions().collect::<Vec<_>>() {
        for (index, operand) in (0..).zip(instruction.operands()) {
            let moved = relocation.value(operand)?;
            if moved != operand {
                instruction.set_operand(index, moved);
            }
        }
    }
    Ok(())
}

struct Relocation<'a, 'c> {
    builder: &'a Builder<'c>,
    values: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Relocation<'_, 'c> {
    /// A constant that mentions a moved variable becomes instructions.
    fn value(&mut self, value: Value<'c>) -> Result<Value<'c>> {
        if let Some(&known) = self.values.get(&value) {
            return Ok(known);
        }
        if !value.is_constant() || value.is_function() || value.operand_count() == 0 {
            return Ok(value);
        }
        // Ends the recursion for a global whose initialiser holds its own address.
        self.values.insert(value, value);
        let operands = value.operands().map(|it| self.value(it)).collect::<Result<Vec<_>>>()?;
        if value.operands().eq(operands.iter().copied()) {
            return Ok(value);
        }
        let moved = match (value.expression_opcode(), &operands[..]) {
            _ if value.is_global_variable() => {
                return Err(Error::unsupported("a constant that holds the address of a variable"));
            }
            (None, _) => self.builder.compose(value.ty(), operands),
            (Some(Opcode::GetElementPtr), [base, indices @ ..]) => {
                self.builder.gep(value.source_type(), *base, indices)
            }
            (Some(cast), &[operand]) => self.builder.cast(cast, operand, value.ty()),
            (
                Some(binary @ (Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Xor)),
                &[left, right],
            ) => self.builder.binary(binary, left, right),
            (Some(other), _) => {
                return Err(Error::unsupported(format_args!("a constant {other:?} of an address")));
            }
        };
        self.values.insert(value, moved);
        Ok(moved)
    }
}

/// A work-item's copy of a private variable. Constants lie in the address space `space`.
pub(crate) fn own_copy<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    global: Value<'c>,
    space: u32,
) -> Value<'c> {
    let copy = builder.alloca(global.value_type());
    copy.set_alignment(copy.alignment().max(global.alignment()));
    if let Some(value) = global.initializer() {
        super::large_values::store_constant(
            module,
            builder,
            (value, space),
            (copy, copy.alignment()),
        );
    }
    copy
}
