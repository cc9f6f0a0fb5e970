//! Alias scopes, from `SPV_INTEL_memory_access_aliasing`.

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::Result;
use crate::llvm::{Metadata, Value};
use crate::model::Id;
use crate::translate::Types;

/// The node of each list, scope and domain that has been used.
#[derive(Default)]
pub struct AliasScopes<'c>(FxHashMap<Id, Metadata<'c>>);

impl<'c> AliasScopes<'c> {
    /// Gives an instruction the scopes that its result is decorated with.
    pub fn attach_decorated(
        &mut self,
        types: &Types<'_, 'c>,
        value: Value<'c>,
        id: Id,
    ) -> Result<()> {
        let list = |kind| types.source.decoration_value(id, kind).map(Id);
        self.attach(types, value, list(Decoration::AliasScopeINTEL), list(Decoration::NoAliasINTEL))
    }

    /// Says which scopes an instruction is in, and which it does not alias.
    pub fn attach(
        &mut self,
        types: &Types<'_, 'c>,
        value: Value<'c>,
        scopes: Option<Id>,
        no_alias: Option<Id>,
    ) -> Result<()> {
        // A scope's promise holds for one work-item, and lowering makes one function of many.
        if types.out.mode.is_native() {
            return Ok(());
        }
        for (kind, list) in [("alias.scope", scopes), ("noalias", no_alias)] {
            if let Some(list) = list {
                let node = self.node(types, list, Op::AliasScopeListDeclINTEL)?;
                types.out.context.attach(value, kind, node);
            }
        }
        Ok(())
    }

    /// The node of what an `op` declares. A list holds scopes, and a scope is in a domain.
    fn node(&mut self, types: &Types<'_, 'c>, id: Id, op: Op) -> Result<Metadata<'c>> {
        let (source, context) = (types.source, types.out.context);
        let declaration = source.defining(id).filter(|declaration| declaration.op == op);
        let declaration =
            declaration.ok_or_else(|| source.unexpected(id, format_args!("an Op{op:?}")))?;
        if let Some(&known) = self.0.get(&id) {
            return Ok(known);
        }
        let node = match op {
            Op::AliasScopeListDeclINTEL => {
                let scopes = declaration
                    .ids(0)
                    .map(|scope| self.node(types, scope, Op::AliasScopeDeclINTEL));
                context.node(&scopes.collect::<Result<Vec<_>>>()?)
            }
            Op::AliasScopeDeclINTEL => {
                let domain = self.node(types, declaration.id(0), Op::AliasDomainDeclINTEL)?;
                context.self_referring_node(&[domain])
            }
            _ => context.self_referring_node(&[]),
        };
        self.0.insert(id, node);
        Ok(node)
    }
}
