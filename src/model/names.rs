//! Finds entry points and exports by name. A module may have thousands, and each is translated by itself.

use rustc_hash::FxHashMap;
use spirv::LinkageType;

use super::{Id, Module};

#[derive(Clone, Default)]
pub(crate) struct Names {
    /// The indices of the entry points of each name.
    pub(super) entry_points: FxHashMap<String, Vec<usize>>,
    exports: FxHashMap<String, Id>,
}

impl Module {
    pub(super) fn names(&self) -> &Names {
        self.names.get_or_init(|| {
            let mut names = Names::default();
            for (index, entry) in self.entry_points.iter().enumerate() {
                names.entry_points.entry(entry.name.clone()).or_default().push(index);
            }
            let exported = |id| match self.linkage(id)? {
                (_, LinkageType::Import) => None,
                (symbol, _) => Some((symbol, id)),
            };
            names.exports.extend(self.symbols().filter_map(exported));
            names
        })
    }

    /// The ids of its variables and functions.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = Id> {
        let variables = self.variables.iter().map(|variable| variable.id);
        variables.chain(self.functions.iter().map(|function| function.id))
    }

    /// What it exports under this symbol.
    pub(crate) fn export(&self, symbol: &str) -> Option<Id> {
        self.names().exports.get(symbol).copied()
    }
}
