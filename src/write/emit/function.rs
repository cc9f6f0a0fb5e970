//! A function: its signature, its blocks in reverse post-order, and the ids of what is in it.

use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, FunctionControl, Op, Word};

use super::control::{EdgeCast, Loop};
use super::types::used_as_both;
use super::{Reach, Section, Writer};
use crate::Result;
use crate::llvm::{AttributePlace, Block, Item, Opcode, Position, Value};
use crate::write::arguments::kernel_arguments;
use crate::write::place::blame;
use crate::write::referents::Referent;
use crate::write::target::storage_of;

/// What is known of the function being written.
#[derive(Default)]
pub(super) struct Body<'c> {
    /// Of parameters, blocks and instructions.
    pub ids: FxHashMap<Value<'c>, Word>,
    /// The calls that stand for constants of SPIR-V.
    pub constants: FxHashMap<Value<'c>, Word>,
    pub reach: Reach,
    /// The operands of each phi.
    pub phis: FxHashMap<Value<'c>, Vec<Word>>,
    /// The casts that each block makes at its end, for the phis that follow.
    pub edge_casts: FxHashMap<Block<'c>, Vec<EdgeCast<'c>>>,
    /// By header.
    pub loops: FxHashMap<Block<'c>, Loop>,
    /// The merge blocks that were made up, which nothing reaches.
    pub spare_blocks: Vec<Word>,
    position: Option<Position<'c>>,
}

/// Whether an instruction is an allocation that is made once, with its function.
pub(super) fn is_variable(instruction: Value<'_>) -> bool {
    instruction.opcode() == Some(Opcode::Alloca)
        && instruction.operand(0).as_unsigned() == Some(1)
        && instruction.block().function().blocks().next() == Some(instruction.block())
}

impl<'c> Writer<'_, 'c> {
    pub(super) fn function(&mut self, function: Value<'c>) -> Result<()> {
        let is_import = function.is_declaration();
        let section = if is_import { Section::Prototypes } else { Section::Functions };
        self.body =
            Body { reach: Reach { is_exact: is_import, ..Reach::default() }, ..Body::default() };
        let (id, result, ty) =
            (self.symbol(function), self.result_type(function)?, self.function_type(function)?);
        let control = self.function_control(function);
        self.write(section, Op::Function, &[result, id, control.bits(), ty])?;
        self.describe_symbol(id, function)?;
        self.describe_passing(id, function, AttributePlace::Result)?;
        self.parameters(section, function)?;
        if !is_import {
            self.blocks(function)?;
        }
        self.reaches.insert(id, std::mem::take(&mut self.body.reach));
        self.write(section, Op::FunctionEnd, &[])
    }

    fn function_control(&mut self, function: Value<'c>) -> FunctionControl {
        let has = |name| function.attribute(AttributePlace::Function, name).is_some();
        let mut control = FunctionControl::NONE;
        control.set(FunctionControl::INLINE, has("alwaysinline"));
        control.set(FunctionControl::DONT_INLINE, has("noinline"));
        control.set(
            FunctionControl::OPT_NONE_EXT,
            has("optnone") && self.needs.try_any_of(&[Capability::OptNoneEXT]),
        );
        if function.never_writes() && !has("convergent") {
            control |= if function.is_pure_function() {
                FunctionControl::CONST
            } else {
                FunctionControl::PURE
            };
        }
        control
    }

    fn parameters(&mut self, section: Section, function: Value<'c>) -> Result<()> {
        let arguments = kernel_arguments(self.context, function);
        let decorations =
            self.context.attached(function, "spirv.ParameterDecorations").unwrap_or_default();
        for (index, parameter) in function.parameters().enumerate() {
            let (ty, id) = (self.type_of(parameter)?, self.local(parameter));
            self.write(section, Op::FunctionParameter, &[ty, id])?;
            let name = arguments.get(index).map(|it| &it.name).filter(|name| !name.is_empty());
            self.out.name(id, name.unwrap_or(&parameter.name()))?;
            // A handle's attributes were those of the pointer that stood for it.
            if !parameter.ty().is_pointer()
                || !matches!(self.legal.referents.of(parameter), Referent::Handle(_))
            {
                self.describe_passing(id, function, AttributePlace::Parameter(index as u32))?;
            }
            if arguments.get(index).is_some_and(|it| it.qualifiers.contains("volatile")) {
                self.decorate(id, Decoration::Volatile, &[])?;
            }
            if let Some(&Item::Node(list)) = decorations.get(index) {
                self.decoration_list(id, self.context.items(list))?;
            }
        }
        Ok(())
    }

    fn blocks(&mut self, function: Value<'c>) -> Result<()> {
        let blocks = function.blocks_in_order();
        self.plan_phis(&blocks)?;
        self.plan_loops(&blocks);
        for &block in &blocks {
            let label = self.local(block.as_value());
            self.statement(Op::Label, &[label])?;
            self.out.name(label, &block.as_value().name())?;
            self.body.position = None;
            let (variables, others): (Vec<_>, Vec<_>) =
                block.instructions().partition(|&it| is_variable(it));
            for instruction in variables.into_iter().chain(others) {
                self.located_instruction(instruction).map_err(|error| blame(instruction, error))?;
            }
        }
        for label in std::mem::take(&mut self.body.spare_blocks) {
            self.statement(Op::Label, &[label])?;
            self.statement(Op::Unreachable, &[])?;
        }
        Ok(())
    }

    fn located_instruction(&mut self, instruction: Value<'c>) -> Result<()> {
        let position = instruction.position();
        if position != self.body.position && !instruction.is_phi() && !is_variable(instruction) {
            self.body.position = position;
            self.line(position)?;
        }
        self.instruction(instruction)?;
        if instruction.ty().is_void() {
            return Ok(());
        }
        let Some(&id) = self.body.ids.get(&instruction) else { return Ok(()) };
        if instruction.has_name() {
            self.out.name(id, &instruction.name())?;
        }
        self.stated_decorations(id, instruction)
    }

    fn line(&mut self, position: Option<Position<'c>>) -> Result<()> {
        let Some(Position { file, line, column }) = position else {
            return self.statement(Op::NoLine, &[]);
        };
        let name = match self.files.get(&file) {
            Some(&known) => known,
            None => self.out.string(&file.name())?,
        };
        self.files.insert(file, name);
        self.statement(Op::Line, &[name, line, column])
    }

    /// The id of a parameter, a block or an instruction, which a phi may ask for early.
    pub(super) fn local(&mut self, value: Value<'c>) -> Word {
        *self.body.ids.entry(value).or_insert_with(|| self.out.id())
    }

    /// The id of an operand, at the type that [`Writer::type_of`] gives it.
    pub(super) fn value(&mut self, value: Value<'c>) -> Result<Word> {
        if !value.is_constant() {
            return Ok(self
                .body
                .constants
                .get(&value)
                .copied()
                .unwrap_or_else(|| self.local(value)));
        }
        if !value.is_symbol() {
            return self.constant(value);
        }
        let id = if value.is_function() { self.byte_address(value)? } else { self.symbol(value) };
        self.body.reach.uses.extend(self.ids.get(&value));
        Ok(id)
    }

    pub(super) fn values(
        &mut self,
        values: impl IntoIterator<Item = Value<'c>>,
    ) -> Result<Vec<Word>> {
        values.into_iter().map(|value| self.value(value)).collect()
    }

    /// The id of an operand at this type, if that takes no instruction.
    pub(super) fn value_without_cast(
        &mut self,
        value: Value<'c>,
        ty: Word,
    ) -> Result<Option<Word>> {
        if !value.ty().is_pointer() {
            return self.value(value).map(Some);
        }
        if value.is_constant() && !value.is_symbol() {
            let op = if value.is_zero() && !self.is_never_null(ty) {
                Op::ConstantNull
            } else {
                Op::Undef
            };
            return self.declare(op, Some(ty), &[]).map(Some);
        }
        if self.type_of(value)? == ty { self.value(value).map(Some) } else { Ok(None) }
    }

    /// The id of an operand at this type. Only a pointer can have another of its own.
    pub(super) fn value_as(&mut self, value: Value<'c>, ty: Word) -> Result<Word> {
        if let Some(id) = self.value_without_cast(value, ty)? {
            return Ok(id);
        }
        let id = self.out.id();
        self.cast(value, ty, id).map(|()| id)
    }

    pub(super) fn cast(&mut self, pointer: Value<'c>, ty: Word, id: Word) -> Result<()> {
        if self.handle_types.contains_key(&ty)
            || matches!(self.legal.referents.of(pointer), Referent::Handle(_))
        {
            return Err(used_as_both());
        }
        let pointer = self.value(pointer)?;
        self.statement(Op::Bitcast, &[ty, id, pointer])
    }

    /// The id of a pointer, as one to `pointee`.
    pub(super) fn pointer_to(&mut self, pointer: Value<'c>, pointee: Word) -> Result<Word> {
        let ty = self.pointer(storage_of(pointer.ty())?, pointee)?;
        self.value_as(pointer, ty)
    }

    fn is_never_null(&self, ty: Word) -> bool {
        matches!(
            self.handle_types.get(&ty),
            Some(Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypePipe)
        )
    }

    pub(super) fn statement(&mut self, op: Op, operands: &[Word]) -> Result<()> {
        self.write(Section::Functions, op, operands)
    }

    /// Writes the one instruction that stands for one of LLVM's, with that one's type and id.
    pub(super) fn define(
        &mut self,
        instruction: Value<'c>,
        op: Op,
        operands: &[Word],
    ) -> Result<Word> {
        let (ty, id) = (self.type_of(instruction)?, self.local(instruction));
        self.statement(op, &[&[ty, id], operands].concat()).map(|()| id)
    }

    /// Writes an instruction that is a step toward another.
    pub(super) fn compute(&mut self, op: Op, ty: Word, operands: &[Word]) -> Result<Word> {
        let id = self.out.id();
        self.statement(op, &[&[ty, id], operands].concat()).map(|()| id)
    }
}
