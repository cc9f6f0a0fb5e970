//! The parts that last for a whole module, and the loop that defines what has been declared.

use super::body::Analyses;
use super::debug::DebugInfo;
use super::declaration::symbols::Symbols;
use super::declaration::variable;
use super::metadata::alias::AliasScopes;
use super::values::Values;
use super::{Body, Types};
use crate::Result;
use crate::llvm::Value;
use crate::model::{EntryPoint, Function, Id, Variable};

pub struct Translator<'a, 'c> {
    pub types: &'a Types<'a, 'c>,
    pub analyses: Analyses,
    pub symbols: Symbols<'c>,
    pub values: Values<'c>,
    pub debug: Option<DebugInfo<'c>>,
    alias_scopes: AliasScopes<'c>,
}

impl<'a, 'c> Translator<'a, 'c> {
    /// A translator whose code may run under any of `entries`.
    pub fn new(types: &'a Types<'a, 'c>, entries: &[&EntryPoint]) -> Self {
        let analyses = Analyses::new(types.source, entries, &types.out.mode);
        Self {
            types,
            symbols: Symbols::new(types.source, analyses.float_rules.denormal_attributes()),
            analyses,
            values: Values::new(types.source),
            debug: None,
            alias_scopes: AliasScopes::default(),
        }
    }

    /// A function or a variable, which is declared if it is new.
    pub fn symbol(&mut self, id: Id) -> Result<Value<'c>> {
        self.symbols.get(self.types, &mut self.values, id)
    }

    /// Defines all that has been declared, and all that this uses in turn.
    pub fn define_pending(&mut self) -> Result<()> {
        let source = self.types.source;
        while let Some(id) = self.symbols.next_to_define() {
            let outcome = match source.variable(id) {
                Some(variable) => self.define_variable(variable),
                None => self.define_function(source.function(id)),
            };
            outcome.map_err(|error| source.blame_id(id, error))?;
        }
        Ok(())
    }

    fn define_variable(&mut self, variable: &Variable) -> Result<()> {
        let global = if self.types.source.is_kernel() {
            self.symbol(variable.id)?
        } else {
            self.symbols.shader_global(self.types, variable)?
        };
        let Self { types, analyses, symbols, values, alias_scopes, .. } = self;
        let mut body = Body::new(types, analyses, symbols, values, alias_scopes);
        variable::define_global(&mut body, variable, global)
    }

    fn define_function(&mut self, function: &Function) -> Result<()> {
        let declared = self.symbol(function.id)?;
        let Self { types, analyses, symbols, values, alias_scopes, debug } = self;
        let track = debug.as_ref().and_then(|debug| debug.track(types.out, function.id, declared));
        Body::new(types, analyses, symbols, values, alias_scopes).define(function, declared, track)
    }
}
