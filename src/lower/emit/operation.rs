//! Instructions without effects.

use super::{Emitter, PerPart};
use crate::llvm::{Opcode, Value};
use crate::lower::analysis::{Elementwise, elementwise};

impl<'c> Emitter<'_, 'c, '_> {
    pub(super) fn operation(&self, instruction: Value<'c>) -> PerPart<'c> {
        let shape = self.shape(instruction);
        if let Some(parts) = self.joined_operation(instruction) {
            return parts;
        }
        if shape.exact().is_some() {
            return self
                .held_parts(shape)
                .map(|part| self.scalar_operation(instruction, part))
                .collect();
        }
        let parts = self.parts().map(|part| self.vector_operation(instruction, part));
        parts.collect::<Option<_>>().unwrap_or_else(|| self.lane_by_lane(instruction))
    }

    fn scalar_operation(&self, instruction: Value<'c>, part: usize) -> Value<'c> {
        let operands: Vec<_> = instruction.operands().map(|it| self.scalar(it, part)).collect();
        if instruction.is_division() {
            return self.guarded_division(instruction, operands[0], operands[1]);
        }
        if let Some(Elementwise::Avx512(operation)) = elementwise(self.job, instruction) {
            return operation.emit(self.builder, &operands[..operands.len() - 1]);
        }
        // An affine value is computed for lane 0, which may be dead: `i - 1` under `if (i > 0)` wraps
        // there. So flags such as `nuw` stay only if the operands are those of a live lane.
        let is_real = |it: Value<'c>| {
            let shape = self.shape(it);
            shape.is_uniform()
                || shape.exact() == Some(0) && self.shape(instruction).steps.is_none()
        };
        if instruction.operands().all(is_real) {
            self.builder.copy_instruction(instruction, &operands)
        } else {
            self.builder.without_flags(instruction, &operands)
        }
    }

    /// `None` for what has no vector form.
    fn vector_operation(&self, instruction: Value<'c>, part: usize) -> Option<Value<'c>> {
        let vector = |index| self.vector_operand(instruction, index, part);
        let index = |operand| instruction.operand(operand).as_unsigned().map(|it| vec![it as u32]);
        let fits =
            |path: &Vec<u32>| u64::from(path[0]) < instruction.operand(0).ty().member_count();
        let has_composite = instruction.ty().is_composite()
            || instruction.operands().any(|it| it.ty().is_composite());
        Some(match instruction.opcode()? {
            Opcode::ExtractValue => self.extract(vector(0), &instruction.member_path()),
            Opcode::InsertValue => self.insert(vector(0), vector(1), &instruction.member_path()),
            Opcode::ExtractElement => self.extract(vector(0), &index(1).filter(fits)?),
            Opcode::InsertElement => self.insert(vector(0), vector(1), &index(2).filter(fits)?),
            Opcode::Select if !instruction.operand(0).ty().is_composite() => self.out.blend(
                self.scalar_or_vector(instruction.operand(0), part),
                vector(1),
                vector(2),
            ),
            Opcode::Freeze => self.builder.freeze(vector(0)),
            Opcode::Call => self.vector_intrinsic(instruction, part)?,
            _ if has_composite => return None,
            Opcode::GetElementPtr => {
                let operands: Vec<_> =
                    instruction.operands().map(|it| self.scalar_or_vector(it, part)).collect();
                let pointers = self.builder.without_flags(instruction, &operands);
                if pointers.ty().lanes().is_some() {
                    pointers
                } else {
                    self.out.broadcast(pointers)
                }
            }
            Opcode::ICmp if instruction.operand(0).ty().is_pointer() => {
                let [left, right] = [0, 1].map(|at| self.builder.opaque_addresses(vector(at)));
                self.builder.icmp(instruction.int_predicate(), left, right)
            }
            Opcode::PtrToInt => {
                let addresses = self.builder.opaque_addresses(vector(0));
                self.builder.resize(addresses, self.job.widen(instruction.ty()), false)
            }
            _ if instruction.is_division() => {
                self.divide(instruction, vector(0), vector(1), self.mask[part])
            }
            _ => {
                let operands: Vec<_> = (0..instruction.operand_count()).map(vector).collect();
                self.builder.without_flags(instruction, &operands)
            }
        })
    }

    fn vector_operand(&self, instruction: Value<'c>, index: u32, part: usize) -> Value<'c> {
        let Some(repeated) = self.version.whole_vectors.repeated_operand(instruction, index) else {
            return self.vector(instruction.operand(index), part);
        };
        let (lanes, values) = (self.job.lanes as usize, &repeated.values);
        let elements = values.iter().cycle().skip(repeated.vector * lanes).take(lanes);
        let ty = self.job.widen(values[0].ty());
        self.builder.compose(ty, elements.map(|&it| self.scalar(it, part)))
    }

    /// A scalar where the lanes agree, else a vector.
    fn scalar_or_vector(&self, value: Value<'c>, part: usize) -> Value<'c> {
        if self.shape(value).exact() == Some(0) {
            self.scalar(value, part)
        } else {
            self.vector(value, part)
        }
    }

    fn extract(&self, composite: Value<'c>, path: &[u32]) -> Value<'c> {
        path.iter().fold(composite, |outer, &index| self.builder.extract(outer, index))
    }

    fn insert(&self, composite: Value<'c>, new: Value<'c>, path: &[u32]) -> Value<'c> {
        let [index, rest @ ..] = path else { return new };
        let member = self.insert(self.builder.extract(composite, *index), new, rest);
        self.builder.insert(composite, member, *index)
    }

    fn vector_intrinsic(&self, call: Value<'c>, part: usize) -> Option<Value<'c>> {
        let kind = elementwise(self.job, call).filter(|_| !call.operand(0).ty().is_composite())?;
        let mut arguments: Vec<_> = (0..)
            .zip(call.arguments())
            .map(|(index, _)| self.vector_operand(call, index, part))
            .collect();
        let mut overloads = vec![arguments[0].ty()];
        match kind {
            Elementwise::Avx512(operation) => {
                return Some(operation.emit(self.builder, &arguments));
            }
            Elementwise::Plain => {}
            Elementwise::Flagged => arguments[1] = call.operand(1),
            Elementwise::Converting => overloads.insert(0, self.job.widen(call.ty())),
        }
        Some(self.builder.intrinsic(call.called_intrinsic()?, &overloads, &arguments))
    }
}
