//! Cooperative matrices. Only the client knows how one is held, so whatever looks inside is a call.

use spirv::Op;

use crate::builtin::Operation;
use crate::llvm::Value;
use crate::model::{Id, Instruction, Type, TypeId};
use crate::translate::Translator;
use crate::translate::call::Operand;
use crate::{Error, Result};

impl<'c> Translator<'_, 'c> {
    pub fn is_cooperative(&self, ty: TypeId) -> bool {
        matches!(self.source.ty(ty), Type::CooperativeMatrix { .. })
    }

    /// Whether an instruction works on the components of a matrix, where others move one whole.
    pub fn opens_matrix(&self, instruction: Instruction) -> bool {
        use Op::*;
        match instruction.op {
            CompositeExtract => self.is_cooperative(self.source.type_of(instruction.id(0))),
            CompositeConstruct
            | CompositeConstructReplicateEXT
            | CompositeInsert
            | MatrixTimesScalar
            | Bitcast
            | SNegate
            | IAdd
            | ISub
            | IMul
            | UDiv
            | SDiv
            | FNegate
            | FAdd
            | FSub
            | FMul
            | FDiv
            | ConvertFToU
            | ConvertFToS
            | ConvertSToF
            | ConvertUToF
            | UConvert
            | SConvert
            | FConvert => self.is_cooperative(instruction.ty()),
            _ => false,
        }
    }

    pub fn matrix_instruction(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let call = self.decode(Operation::Core(instruction.op), instruction)?;
        self.out.call_on_matrix(&call)
    }

    /// The instruction names a type, for which a matrix of that type stands.
    pub fn matrix_length(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let ty = TypeId(instruction.word(0));
        if !self.is_cooperative(ty) {
            return Err(self.source.unexpected(ty.into(), "a cooperative matrix type"));
        }
        let zero = self.ty(ty)?.zero();
        let matrix = self.typed_operand(zero, ty)?;
        self.matrix_call(instruction.op, vec![matrix], instruction.ty())
    }

    /// A constant matrix, all of whose components are `component`.
    pub fn filled_matrix(&mut self, component: Id, ty: TypeId) -> Result<Value<'c>> {
        let component = self.operand(component)?;
        self.matrix_call(Op::CompositeConstruct, vec![component], ty)
    }

    /// A pointer to a component of the matrix that `matrix` points at.
    pub fn matrix_component(
        &mut self,
        (matrix, ty): (Value<'c>, TypeId),
        index: Id,
        result: TypeId,
    ) -> Result<Value<'c>> {
        let space = matrix
            .ty()
            .space()
            .ok_or_else(|| Error::unsupported("a vector of pointers to matrices"))?;
        let mut pointer = self.typed_operand(matrix, ty)?;
        pointer.ty = pointer.ty.pointer_in(space);
        let operands = vec![pointer, self.operand(index)?];
        self.matrix_call(Op::AccessChain, operands, result)
    }

    fn matrix_call(
        &mut self,
        op: Op,
        operands: Vec<Operand<'c>>,
        result: TypeId,
    ) -> Result<Value<'c>> {
        let call = self.call_of(Operation::Core(op), operands, Some(result))?;
        self.out.call_on_matrix(&call)
    }
}
