//! The LLVM value of each id.

use rustc_hash::FxHashMap;

use super::expansion::{self, Expansion};
use crate::Result;
use crate::llvm::Value;
use crate::model::{Id, Module};

pub struct Values<'c> {
    /// By id.
    small: Vec<Option<Value<'c>>>,
    /// The constants and symbols that are so large that each use of one has a cost, with that cost.
    large: FxHashMap<Id, (Value<'c>, u64)>,
}

impl<'c> Values<'c> {
    pub fn new(source: &Module) -> Self {
        Self { small: vec![None; source.id_count()], large: FxHashMap::default() }
    }

    /// The value of an id, if it has one that is free to use.
    #[inline]
    pub fn get(&self, id: Id) -> Option<Value<'c>> {
        *self.small.get(id.index())?
    }

    /// The value of an id, large or not, to look at and not to use.
    pub fn peek(&self, id: Id) -> Option<Value<'c>> {
        self.get(id).or_else(|| self.large.get(&id).map(|&(value, _)| value))
    }

    /// The value of an id, large or not, with its cost paid.
    pub fn reuse(&self, id: Id, expansion: &Expansion) -> Result<Option<Value<'c>>> {
        let Some(&(value, cost)) = self.large.get(&id) else { return Ok(self.get(id)) };
        expansion.spend(cost)?;
        Ok(Some(value))
    }

    #[inline]
    pub fn set(&mut self, id: Id, value: Value<'c>) {
        self.small[id.index()] = Some(value);
    }

    /// As [`Values::set`], for a constant or a symbol, which may be large.
    pub fn set_global(&mut self, source: &Module, id: Id, value: Value<'c>) {
        match expansion::cost_of_use(source, id) {
            Some(cost) if value.is_constant() => _ = self.large.insert(id, (value, cost)),
            _ => self.set(id, value),
        }
    }

    pub fn forget(&mut self, id: Id) {
        self.small[id.index()] = None;
    }
}
