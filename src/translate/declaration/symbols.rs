//! Declares functions and variables on their first use, under their symbols.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use spirv::LinkageType;

use super::attributes::{self, DenormalAttributes};
use super::variable;
use crate::llvm::{self, AttributePlace, Linkage, Type, Value};
use crate::model::{self, Function, Id, Module, Quirk};
use crate::translate::memory::builtin_variable;
use crate::translate::shader::variable::ShaderVariables;
use crate::translate::values::Values;
use crate::translate::{Types, Variable};
use crate::{Error, Result};

pub struct Symbols<'c> {
    /// The functions and variables that are declared and not yet defined.
    pending: VecDeque<Id>,
    /// The variables that are declared.
    pub variables: Vec<Variable<'c>>,
    /// By the type of the calls that they make; see [`dispatch`](crate::translate::call::dispatch).
    pub dispatchers: FxHashMap<Type<'c>, Value<'c>>,
    pub shader: ShaderVariables<'c>,
    pub denormals: DenormalAttributes,
}

pub fn is_import(source: &Module, id: Id) -> bool {
    matches!(source.linkage(id), Some((_, LinkageType::Import)))
}

pub fn imported_twice() -> Error {
    Error::invalid("its symbol is imported twice, as different things")
}

impl<'c> Symbols<'c> {
    pub fn new(source: &Module, denormals: DenormalAttributes) -> Self {
        Self {
            pending: VecDeque::new(),
            variables: Vec::new(),
            dispatchers: FxHashMap::default(),
            shader: ShaderVariables::new(source),
            denormals,
        }
    }

    pub fn define_later(&mut self, id: Id) {
        self.pending.push_back(id);
    }

    pub fn next_to_define(&mut self) -> Option<Id> {
        self.pending.pop_front()
    }

    /// A function or a variable, which is declared if `values` does not have it yet.
    pub fn get(
        &mut self,
        types: &Types<'_, 'c>,
        values: &mut Values<'c>,
        id: Id,
    ) -> Result<Value<'c>> {
        if let Some(value) = values.reuse(id, &types.out.expansion)? {
            return Ok(value);
        }
        let value =
            self.declare(types, values, id).map_err(|error| types.source.blame_id(id, error))?;
        values.set_global(types.source, id, value);
        Ok(value)
    }

    fn declare(
        &mut self,
        types: &Types<'_, 'c>,
        values: &mut Values<'c>,
        id: Id,
    ) -> Result<Value<'c>> {
        let source = types.source;
        if let Some((variable, builtin)) = source.variable(id).zip(source.built_in(id)) {
            if types.out.mode.has_builtin_globals() {
                return builtin_variable::declare_global(types, variable, builtin);
            } else if builtin_variable::is_call(types, variable) {
                return Err(builtin_variable::misused());
            }
        }
        if let Some(export) = self.export_for_import(types, id)? {
            return self.get(types, values, export);
        }
        match source.variable(id) {
            Some(variable) if source.is_kernel() => self.kernel_global(types, variable),
            Some(variable) => self.shader_global(types, variable),
            None => self.function(types, source.function(id)),
        }
    }

    /// The export that stands for `id`, if that is an import of a symbol that the module exports too.
    fn export_for_import(&self, types: &Types<'_, 'c>, id: Id) -> Result<Option<Id>> {
        let source = types.source;
        let Some((symbol, LinkageType::Import)) = source.linkage(id) else { return Ok(None) };
        let ty = |id| source.as_function(id).map_or(source.type_of(id), |function| function.ty);
        match source.export(&symbol) {
            Some(export) if !source.same_type(ty(id), ty(export)) => Err(Error::invalid(
                format_args!("{symbol:?} is imported and exported with different types"),
            )),
            None if types.out.mode.is_native() => Err(Error::usage(format_args!(
                "{symbol:?} is imported, and no module that defines it is linked"
            ))),
            export => Ok(export),
        }
    }

    fn function(&mut self, types: &Types<'_, 'c>, function: &Function) -> Result<Value<'c>> {
        let ty = types.get(function.ty)?;
        let value =
            add_linked(types, function.id, |module, symbol| module.add_function(symbol, ty));
        if !value.is_function() {
            return Err(imported_twice());
        }
        // An import may name a function that is declared already, which then has `nounwind` and all
        // its other attributes. An intrinsic gets its attributes from LLVM.
        let is_described = value.attribute(AttributePlace::Function, "nounwind").is_some();
        if !is_described && value.intrinsic_name().is_none() {
            value.set_convention(types.out.target.function_convention);
            attributes::describe_function(types, &self.denormals, value, function)?;
        }
        if !function.blocks.is_empty() {
            self.define_later(function.id);
        }
        Ok(value)
    }

    fn kernel_global(
        &mut self,
        types: &Types<'_, 'c>,
        variable: &model::Variable,
    ) -> Result<Value<'c>> {
        let &model::Variable { id, storage, .. } = variable;
        let global = variable::declare_global(types, variable)?;
        if !is_import(types.source, id) {
            self.define_later(id);
        }
        self.variables.push(Variable { global, id, storage });
        Ok(global)
    }

    /// The global of a shader's variable, which is declared if it is new.
    pub fn shader_global(
        &mut self,
        types: &Types<'_, 'c>,
        variable: &model::Variable,
    ) -> Result<Value<'c>> {
        if let Some(global) = self.shader.declared(types, variable) {
            return Ok(global);
        }
        let &model::Variable { id, storage, .. } = variable;
        let global = self
            .shader
            .declare(types, variable)
            .map_err(|error| types.source.blame_id(id, error))?;
        if ShaderVariables::needs_definition(types, variable) {
            self.define_later(id);
        }
        self.variables.push(Variable { global, id, storage });
        Ok(global)
    }

    /// The global that holds the address of the variable `id`, if code must load that address; see
    /// [`ShaderVariables::holds_address`].
    pub fn address_holder(&mut self, types: &Types<'_, 'c>, id: Id) -> Result<Option<Value<'c>>> {
        let source = types.source;
        if !types.out.mode.is_shader() {
            return Ok(None);
        }
        let export =
            self.export_for_import(types, id).map_err(|error| source.blame_id(id, error))?;
        match source.variable(export.unwrap_or(id)) {
            Some(variable) if self.shader.holds_address(types, variable) => {
                self.shader_global(types, variable).map(Some)
            }
            _ => Ok(None),
        }
    }
}

/// Adds a function or a variable by calling `add`, under its symbol and with its linkage. An import of
/// a symbol that the IR has already gives what holds that symbol.
pub fn add_linked<'c>(
    types: &Types<'_, 'c>,
    id: Id,
    add: impl FnOnce(&llvm::Module<'c>, &str) -> Value<'c>,
) -> Value<'c> {
    let (source, out) = (types.source, types.out);
    let has_body = source.allows(Quirk::ImportWithBody)
        && source.as_function(id).is_some_and(|function| !function.blocks.is_empty());
    let (symbol, linkage) = match source.linkage(id) {
        Some((symbol, LinkageType::Import)) if !has_body => {
            return out.vacate(&symbol).unwrap_or_else(|| add(&out.module, &symbol));
        }
        Some((symbol, _)) if out.mode.is_native() => (symbol, Linkage::Internal),
        Some((symbol, LinkageType::Export | LinkageType::Import)) => (symbol, Linkage::External),
        Some((symbol, LinkageType::LinkOnceODR)) => (symbol, Linkage::LinkOnceODR),
        None => (source.name(id).unwrap_or_default().to_owned(), Linkage::Internal),
    };
    let symbol = out.own_symbol(&symbol);
    if linkage != Linkage::Internal {
        out.vacate(&symbol);
    }
    let value = add(&out.module, &symbol);
    value.set_linkage(linkage);
    value
}
