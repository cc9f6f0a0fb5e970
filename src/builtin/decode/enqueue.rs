//! Pipes and device-side enqueue, as the calls that clang makes of them.

use spirv::Op;

use super::group::split_scope;
use super::{Call, Decoded, Operand, require};
use crate::builtin::names::rows;
use crate::builtin::{Form, Operation};
use crate::llvm::{Opcode, Value};
use crate::{Error, Result};

/// The object that a pointer is made from by casts and by steps of nothing.
fn object(mut pointer: Value<'_>) -> Value<'_> {
    loop {
        pointer = match pointer.opcode().or(pointer.expression_opcode()) {
            Some(Opcode::AddrSpaceCast | Opcode::BitCast) => pointer.operand(0),
            Some(Opcode::GetElementPtr) if pointer.operands().skip(1).all(Value::is_zero) => {
                pointer.operand(0)
            }
            _ => return pointer,
        };
    }
}

impl<'c> Call<'_, 'c> {
    pub(super) fn pipe(&self, name: &str) -> Decoded<'c> {
        let name = name.strip_prefix("__")?;
        let (scope, name) = split_scope(name).map_or((None, name), |(it, rest)| (Some(it), rest));
        let name = name.trim_end_matches("_ro").trim_end_matches("_wo");
        let is_collective = |effects| effects == crate::builtin::Effects::Convergent;
        let (Operation::Core(op), _) = rows(name).find(|(_, row)| {
            row.form == Form::Pipe && is_collective(row.effects) == scope.is_some()
        })?
        else {
            return None;
        };
        let scope = scope.map(|scope| self.word(scope as u32));
        self.core(op, scope.into_iter().chain(self.all_arguments()).collect())
    }

    pub(super) fn enqueue(&self, name: &str) -> Decoded<'c> {
        if let Some(variant) = name.strip_prefix("__enqueue_kernel_") {
            return self.enqueue_kernel(variant);
        }
        let (Operation::Core(op), _) = rows(name).find(|(_, row)| row.form == Form::Enqueue)?
        else {
            return None;
        };
        // A query takes a range or nothing, and then the block.
        let &[ref range @ .., function, literal] = self.arguments else { return None };
        require(name.starts_with("__get_kernel_") && range.len() <= 1)?;
        Some(self.block(function, literal).and_then(|block| {
            let operands = (0..range.len()).map(Operand::Argument).chain(block).collect();
            self.write(Operation::Core(op), operands, self.result)
        }))
    }

    /// `variant` says whether the call has events, and whether it ends in the sizes of local memory.
    fn enqueue_kernel(&self, variant: &str) -> Decoded<'c> {
        const GENERIC: u32 = 4;
        let mut operands = self.all_arguments();
        let rest = if variant.contains("events") {
            require(operands.len() >= 6)?;
            &self.arguments[6..]
        } else {
            require(operands.len() >= 3)?;
            let none = Operand::Value(self.context.pointer(GENERIC).zero());
            operands.splice(3..3, [self.word(0), none, none]);
            &self.arguments[3..]
        };
        operands.truncate(6);
        let (function, literal, sizes) = match *rest {
            [function, literal] => (function, literal, Vec::new()),
            [function, literal, count, sizes] => {
                (function, literal, self.local_sizes(count, sizes)?)
            }
            _ => return None,
        };
        Some(self.block(function, literal).and_then(|block| {
            operands.extend(block.into_iter().chain(sizes));
            self.write(Operation::Core(Op::EnqueueKernel), operands, self.result)
        }))
    }

    /// The address of each size, which is what consumers expect of the operands.
    fn local_sizes(&self, count: Value<'c>, sizes: Value<'c>) -> Option<Vec<Operand<'c>>> {
        let array = Some(object(sizes)).filter(|it| it.opcode() == Some(Opcode::Alloca))?;
        let (ty, count) = (array.allocated_type(), count.as_unsigned()?);
        require(ty.is_aggregate() && count <= ty.member_count() && count <= u8::MAX.into())?;
        let address =
            |at| self.builder.gep(ty, array, &[0, at as i32].map(|it| self.context.i32(it)));
        Some((0..count).map(|at| Operand::Value(address(at))).collect())
    }

    /// The four operands that stand for a block: its function, its literal, and that literal's size
    /// and alignment, which are its first two fields.
    fn block(&self, function: Value<'c>, literal: Value<'c>) -> Result<[Operand<'c>; 4]> {
        let function = object(function);
        if !function.is_function() || !literal.ty().is_pointer() {
            return Err(Error::unsupported("a block that is chosen at run time"));
        }
        let (b, int) = (self.builder, self.context.int(32));
        let field = |at| b.load(int, b.gep(int, literal, &[self.context.i32(at)]));
        Ok([function, literal, field(0), field(1)].map(Operand::Value))
    }

    /// `ndrange_2D` and its kin take where to put the result, and then the global size, that and the
    /// local size, or an offset and both. For several axes each is the address of an array.
    pub(super) fn range(&self, axes: &str) -> Decoded<'c> {
        let axes = ["1D", "2D", "3D"].iter().position(|&it| it == axes)? as u64 + 1;
        let (&place, given) = self.arguments.split_first()?;
        let size = self.types.first()?;
        let size = size.pointee().unwrap_or(size).number_type(self.context)?;
        let ty = if axes == 1 { size } else { size.array(axes) };
        let fits = |it: &Value<'c>| if axes == 1 { it.ty() == ty } else { it.ty().is_pointer() };
        require(place.ty().is_pointer() && given.len() <= 3 && given.iter().all(fits))?;
        let b = self.builder;
        let value = |&it: &Value<'c>| if axes == 1 { it } else { b.load(ty, it) };
        let sizes = match given.iter().map(value).collect::<Vec<_>>()[..] {
            [global] => [global, ty.zero(), ty.zero()],
            [global, local] => [global, local, ty.zero()],
            [offset, global, local] => [global, local, offset],
            _ => return None,
        };
        let variable = Some(object(place)).filter(|it| it.opcode() == Some(Opcode::Alloca));
        let Some(range) = variable.map(Value::allocated_type) else {
            return Some(Err(Error::unsupported("building a range anywhere but in a variable")));
        };
        let built =
            self.write(Operation::Core(Op::BuildNDRange), sizes.map(Operand::Value).into(), range);
        Some(built.map(|built| b.store(built, place)))
    }
}
