//! Variables, in functions and outside them.

use spirv::{Decoration, Op, StorageClass};

use crate::llvm::{Opcode, Type, Value};
use crate::model::{self, ConstantValue, Id, Instruction, TypeId, meant_alignment};
use crate::translate::Translator;
use crate::translate::memory::layout::Rules;
use crate::{Error, Result};

/// Whether a linker can write a constant: of addresses, it can only put a whole one plus a number.
fn is_linkable(value: Value<'_>) -> bool {
    let is_symbol = |it: Value<'_>| it.is_global_variable() || it.is_function();
    let is_number = |it: Value<'_>| !is_symbol(it) && it.operand_count() == 0;
    let has_form = match value.expression_opcode() {
        None if is_symbol(value) => return true,
        None | Some(Opcode::IntToPtr | Opcode::AddrSpaceCast | Opcode::BitCast) => true,
        Some(Opcode::PtrToInt) => value.ty().is_int() && value.ty().bits() == Some(64),
        Some(Opcode::Add) => value.operands().any(is_number),
        Some(Opcode::Sub | Opcode::GetElementPtr) => value.operands().skip(1).all(is_number),
        Some(_) => false,
    };
    has_form && value.operands().all(is_linkable)
}

impl<'c> Translator<'_, 'c> {
    /// Whether a variable is a global in the IR. A load of any other becomes a call.
    pub fn has_memory(&self, variable: &model::Variable) -> bool {
        self.builtin_place(variable.id).is_none() && self.held_sampler(variable.id).is_none()
    }

    /// The constant sampler that a variable is initialised with, which only a call can make.
    pub fn held_sampler(&self, variable: Id) -> Option<Id> {
        let sampler = self.source.constant(self.source.variable(variable)?.initializer?)?;
        matches!(sampler.value, ConstantValue::Sampler { .. }).then_some(sampler.id)
    }

    pub fn declare_variable(&mut self, variable: &model::Variable) -> Result<Value<'c>> {
        let &model::Variable { id, storage, contents, .. } = variable;
        if self.source.lists_constructors(variable) {
            return Err(Error::unsupported(
                "running a list of constructors, or using its address,",
            ));
        }
        let contents = contents.ok_or_else(|| Error::unsupported("a variable without a type"))?;
        let (ty, space) = (self.memory_type(contents)?, self.out.space(storage)?);
        if self.is_import(id) && self.source.label(id).starts_with("llvm.") {
            return Err(Error::unsupported("importing a variable under a name that LLVM reserves"));
        }
        let global = self.link(id, |module, symbol| module.add_global(symbol, ty, space))?;
        if !global.is_global_variable() || global.ty().space() != Some(space) {
            return Err(Error::invalid("its symbol is imported twice, as different things"));
        }
        let read_only = storage == StorageClass::UniformConstant
            || self.source.has_decoration(id, Decoration::Constant);
        global.set_read_only(read_only);
        // Equal strings may merge, as those of C do.
        if read_only
            && global.is_internal()
            && ty == self.out.context.int(8).array(ty.member_count())
        {
            global.set_unnamed_address();
        }
        global.set_alignment(self.variable_alignment(id, ty));
        if !self.is_import(id) {
            self.pending.push_back(id);
        }
        self.keep_decorations(id, global);
        self.variables.push(crate::translate::Variable { global, id, storage });
        Ok(global)
    }

    pub fn define_variable(&mut self, variable: &model::Variable) -> Result<()> {
        let is_kernel = self.source.is_kernel();
        let global =
            if is_kernel { self.value(variable.id) } else { self.shader_global(variable) }?;
        let ty = global.value_type();
        let is_undefined = |&id: &Id| {
            self.source.constant(id).is_some_and(|it| matches!(it.value, ConstantValue::Undef))
        };
        let stated = variable.initializer;
        if variable.storage == StorageClass::Workgroup && stated.as_ref().is_none_or(is_undefined) {
            self.out.leave_unset(global);
            return Ok(());
        }
        global.set_initializer(match stated {
            Some(initializer) => self.initializer(initializer, variable)?,
            None if self.out.is_shader() => self.out.undefined(ty),
            None => variable.contents.map_or(ty.zero(), |contents| self.null(contents, ty)),
        });
        Ok(())
    }

    /// Folds a constant in a function that is thrown away, since the builder needs somewhere to write.
    fn initializer(&mut self, id: Id, variable: &model::Variable) -> Result<Value<'c>> {
        let context = self.out.context;
        self.expansion.start_instruction();
        let scratch = self.out.module.add_function("", context.void().function(&[], false));
        self.out.enter(context.append_block(scratch, ""));
        let value = self.value(id)?;
        let stored =
            self.stored(variable.contents.unwrap_or(self.source.type_of(id)), variable.storage);
        if stored.rules != Rules::Natural && !value.is_zero() {
            return Err(Error::unsupported("an initialiser of a buffer"));
        }
        let ty = self.shape(stored)?.ty;
        let value = self.reshape(value, ty)?;
        if scratch.instructions().next().is_some() || self.out.is_native() && !is_linkable(value) {
            return Err(Error::unsupported("an initialiser that only running code can compute"));
        }
        scratch.erase_function();
        Ok(value)
    }

    pub fn local_variable(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (contents, initializer) = match instruction.op {
            Op::Variable => (self.source.pointee(instruction.ty()), instruction.optional(1)),
            _ => (instruction.optional(1).map(TypeId), instruction.optional(2)),
        };
        let contents = contents.ok_or_else(|| Error::unsupported("a variable without a type"))?;
        let ty = self.memory_type(contents)?;
        let variable = self.out.allocate(ty);
        variable.set_alignment(self.variable_alignment(instruction.result_id(), ty));
        if let Some(initializer) = initializer {
            let initializer = self.value(Id(initializer))?;
            self.out.builder.store(self.reshape(initializer, ty)?, variable);
        } else if self.body.read_unset.contains(&instruction.result_id()) {
            self.out.fill_unset(variable);
        }
        Ok(variable)
    }

    /// An access that states no alignment counts on the type's own, so a variable has at least that.
    pub fn variable_alignment(&self, id: Id, ty: Type<'c>) -> u32 {
        self.stated_alignment(id).unwrap_or(1).max(self.out.module.layout().alignment(ty))
    }

    /// Producers write 0 where they know none.
    pub fn stated_alignment(&self, id: Id) -> Option<u32> {
        let stated = self.decorated_number(id, Decoration::Alignment, Decoration::AlignmentId);
        stated.map(meant_alignment).filter(|&bytes| bytes != 0)
    }

    /// A number that one decoration gives as a literal, or another as a constant.
    pub fn decorated_number(&self, id: Id, literal: Decoration, by_id: Decoration) -> Option<u32> {
        let source = self.source;
        let constant = || source.constant_u32(Id(source.decoration_value(id, by_id)?));
        source.decoration_value(id, literal).or_else(constant)
    }
}
