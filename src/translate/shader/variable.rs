//! A shader's variables outside functions. Those that the pipeline provides are external globals.

use spirv::{BuiltIn, Decoration, StorageClass};

use crate::llvm::{Linkage, Type, Value};
use crate::model::{self, Module};
use crate::translate::memory::layout::Rules;
use crate::translate::{Translator, Variable};
use crate::{Error, Result};

/// Whether only the module's own code sees a storage class.
pub(super) fn is_own(storage: StorageClass) -> bool {
    matches!(storage, StorageClass::Private | StorageClass::Workgroup)
}

impl<'c> Translator<'_, 'c> {
    /// The address of a variable, as the current function sees it.
    pub fn shader_variable(&mut self, variable: &model::Variable) -> Result<Value<'c>> {
        let global = self.shader_global(variable)?;
        if !self.holds_address(variable) {
            return Ok(global);
        }
        let resume = self.out.visit_entry();
        let address = self.out.builder.load(global.ty(), global);
        self.out.resume(resume);
        self.body.computed_constants.push(variable.id);
        Ok(address)
    }

    /// LLVM takes two globals for different memory, so a buffer that may alias is reached through one.
    fn holds_address(&self, variable: &model::Variable) -> bool {
        let is_table = |ty| matches!(self.stored(ty, variable.storage).rules, Rules::Table(_));
        self.shader.aliased.contains(&variable.id)
            && !self.out.is_native()
            && !variable.contents.is_some_and(is_table)
    }

    pub fn shader_global(&mut self, variable: &model::Variable) -> Result<Value<'c>> {
        if let (Some(flags), Some(BuiltIn::HelperInvocation)) =
            (self.shader.flags, self.source.built_in(variable.id))
        {
            return Ok(flags.helper);
        }
        let is_shared =
            variable.storage == StorageClass::Workgroup && self.shader.has_shared_blocks;
        let known = self.shader.globals.get(&variable.id).copied();
        if let Some(global) = known.or(self.shader.shared_blocks.filter(|_| is_shared)) {
            return Ok(global);
        }
        let global = match is_shared {
            true => self.declare_shared_blocks(variable),
            false => self.declare_shader_variable(variable),
        };
        let global = global.map_err(|error| self.source.blame_id(variable.id, error))?;
        self.shader.globals.insert(variable.id, global);
        self.variables.push(Variable { global, id: variable.id, storage: variable.storage });
        Ok(global)
    }

    fn declare_shader_variable(&mut self, variable: &model::Variable) -> Result<Value<'c>> {
        let (source, &model::Variable { id, storage, initializer, .. }) = (self.source, variable);
        let holds_address = self.holds_address(variable);
        let ty = if holds_address { self.out.pointer(storage)? } else { self.contents(variable)? };
        let symbol = self.out.own_symbol(&name(source, variable));
        let global = self.out.module.add_global(&symbol, ty, self.out.space(storage)?);
        global.set_read_only(holds_address || self.is_read_only(variable));
        global.set_alignment(self.variable_alignment(id, ty));
        if self.is_import(id) {
            return Err(Error::unsupported("a variable that a shader imports"));
        }
        if is_own(storage) {
            global.set_linkage(Linkage::Internal);
        }
        // The initialiser of an input or a uniform is only a default, which the pipeline may replace.
        if is_own(storage) || initializer.is_some() {
            self.pending.push_back(id);
        }
        if initializer.is_some() && !is_own(storage) && storage != StorageClass::Output {
            global.set_externally_initialized();
        }
        self.describe_shader_variable(variable, global);
        Ok(global)
    }

    /// The type of a variable's memory. An untyped one has only bytes.
    fn contents(&mut self, variable: &model::Variable) -> Result<Type<'c>> {
        match variable.contents {
            Some(ty) => Ok(self.shape(self.stored(ty, variable.storage))?.ty),
            None => Ok(self.out.context.int(8).array(0)),
        }
    }

    /// Whether an invocation always reads the same there.
    fn is_read_only(&self, variable: &model::Variable) -> bool {
        use StorageClass::*;
        let source = self.source;
        let is_buffer = |ty| source.has_decoration(ty, Decoration::BufferBlock);
        let is_table = |ty| matches!(self.stored(ty, variable.storage).rules, Rules::Table(_));
        match variable.storage {
            _ if variable.contents.is_some_and(is_table) => true,
            Input => !source.has_decoration(variable.id, Decoration::Volatile),
            Uniform => !variable.contents.is_none_or(is_buffer),
            UniformConstant | PushConstant | ShaderRecordBufferKHR => true,
            _ => false,
        }
    }

    /// One global, as large as the largest of the work-group's blocks.
    fn declare_shared_blocks(&mut self, first: &model::Variable) -> Result<Value<'c>> {
        /// That of the widest scalar.
        const ALIGNMENT: u32 = 8;
        let (source, mut bytes, mut is_cleared) = (self.source, 0, false);
        for variable in source.variables.iter().filter(|one| one.storage == first.storage) {
            let ty = self.contents(variable)?;
            bytes = self.out.module.layout().size(ty).max(bytes);
            is_cleared |= variable.initializer.is_some();
        }
        let (ty, space) = (self.out.context.int(8).array(bytes), self.out.space(first.storage)?);
        let global = self.out.module.add_global(&self.out.own_symbol("workgroup"), ty, space);
        global.set_linkage(Linkage::Internal);
        global.set_alignment(ALIGNMENT);
        match is_cleared {
            true => global.set_initializer(ty.zero()),
            false => self.out.leave_unset(global),
        }
        self.shader.shared_blocks = Some(global);
        Ok(global)
    }
}

/// GLSL's blocks often have no name but their type's, and a stripped module has none at all.
fn name(source: &Module, variable: &model::Variable) -> String {
    let id = variable.id;
    let block = variable.contents.map(|ty| source.innermost(ty));
    if let Some(name) = source.name(id).or_else(|| source.name(block?)) {
        return name.to_owned();
    }
    if let Some(builtin) = source.built_in(id) {
        return format!("{builtin:?}");
    }
    let numbers = [Decoration::DescriptorSet, Decoration::Binding, Decoration::Location];
    let numbers = numbers.into_iter().filter_map(|kind| source.decoration_value(id, kind));
    numbers.fold(format!("{:?}", variable.storage), |name, number| format!("{name}.{number}"))
}
