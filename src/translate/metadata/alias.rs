//! Alias scopes, from `SPV_INTEL_memory_access_aliasing`.

use spirv::{Decoration, Op};

use crate::Result;
use crate::llvm::{Metadata, Value};
use crate::model::Id;
use crate::translate::Translator;

impl<'c> Translator<'_, 'c> {
    /// Gives an instruction the scopes that its result is decorated with.
    pub fn describe_aliasing(&mut self, value: Value<'c>, id: Id) -> Result<()> {
        let list = |kind| self.source.decoration_value(id, kind).map(Id);
        self.attach_aliasing(
            value,
            list(Decoration::AliasScopeINTEL),
            list(Decoration::NoAliasINTEL),
        )
    }

    pub fn attach_aliasing(
        &mut self,
        value: Value<'c>,
        scopes: Option<Id>,
        no_alias: Option<Id>,
    ) -> Result<()> {
        for (kind, list) in [("alias.scope", scopes), ("noalias", no_alias)] {
            // A scope speaks of one work-item, and lowering joins many.
            if let Some(list) = list.filter(|_| !self.out.is_native()) {
                let node = self.alias_node(list, Op::AliasScopeListDeclINTEL)?;
                self.out.context.attach(value, kind, node);
            }
        }
        Ok(())
    }

    /// A list holds scopes, and a scope is in a domain.
    fn alias_node(&mut self, id: Id, op: Op) -> Result<Metadata<'c>> {
        let (source, context) = (self.source, self.out.context);
        let declaration = source.defining(id).filter(|declaration| declaration.op == op);
        let declaration =
            declaration.ok_or_else(|| source.unexpected(id, format_args!("an Op{op:?}")))?;
        if let Some(&known) = self.alias_nodes.get(&id) {
            return Ok(known);
        }
        let node = match op {
            Op::AliasScopeListDeclINTEL => {
                let scopes =
                    declaration.ids(0).map(|scope| self.alias_node(scope, Op::AliasScopeDeclINTEL));
                context.node(&scopes.collect::<Result<Vec<_>>>()?)
            }
            Op::AliasScopeDeclINTEL => {
                let domain = self.alias_node(declaration.id(0), Op::AliasDomainDeclINTEL)?;
                context.self_referring_node(&[domain])
            }
            _ => context.self_referring_node(&[]),
        };
        self.alias_nodes.insert(id, node);
        Ok(node)
    }
}
