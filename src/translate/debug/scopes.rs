//! The nodes for units, functions, blocks and variables.

use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, SourceLanguage};

use super::graph::{
    LOCAL_SCOPES, MetadataGraph, MetadataNode, NodeKind, SCOPES, TYPES, list, or_null, quoted,
};
use super::types::flags;
use crate::Result;
use crate::model::Id;
use crate::model::debug::DebugInstruction;

const IS_LOCAL: u32 = 1 << 2;
const IS_OPTIMIZED: u32 = 1 << 13;

const NO_SIGNATURE: &str = "!DISubroutineType(types: !{})";

/// By the number of a `DebugOperation`, its name and its number of operands. LLVM has no `BitPiece`.
const OPERATIONS: &[Option<(&str, usize)>] = &[
    Some(("deref", 0)),
    Some(("plus", 0)),
    Some(("minus", 0)),
    Some(("plus_uconst", 1)),
    None,
    Some(("swap", 0)),
    Some(("xderef", 0)),
    Some((STACK_VALUE, 0)),
    Some(("constu", 1)),
    Some((FRAGMENT, 2)),
];
const STACK_VALUE: &str = "stack_value";
const FRAGMENT: &str = "LLVM_fragment";

fn scope(id: Id, kind: NodeKind, home: Option<Id>, file: Option<MetadataNode>) -> MetadataNode {
    MetadataNode { home, file: file.map(|file| file.id), ..MetadataNode::new(id, kind) }
}

impl MetadataGraph<'_> {
    /// Written last, since it lists its variables. With only `OpLine`, a unit has no instruction.
    pub(super) fn unit(
        &mut self,
        id: Id,
        first_file: Option<Id>,
        globals: &[MetadataNode],
    ) -> Result<()> {
        let (file, language, extent) = match DebugInstruction::defining(self.source, id) {
            Some(of) => {
                let file = self.required(of, 2, &[NodeKind::File])?;
                (Some(file), SourceLanguage::from_u32(of.number(3)?), "FullDebug")
            }
            None => {
                let file = first_file.and_then(|file| self.nodes.get(&file).copied());
                (file, self.source.source.map(|(language, _)| language), "LineTablesOnly")
            }
        };
        let language = match language {
            Some(SourceLanguage::OpenCL_C) => "OpenCL",
            Some(
                SourceLanguage::OpenCL_CPP | SourceLanguage::CPP_for_OpenCL | SourceLanguage::SYCL,
            ) => "C_plus_plus_14",
            // Debuggers read C's expressions, and few know the shading languages.
            _ => "C99",
        };
        let text = format!(
            "distinct !DICompileUnit(language: DW_LANG_{language}, file: {}, producer: \"spirl\", \
             emissionKind: {extent}, globals: {})",
            or_null(file),
            list(globals)
        );
        self.write_known(MetadataNode::new(id, NodeKind::Unit), text);
        Ok(())
    }

    pub(super) fn subprogram(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let (declaration, symbol) = (self.declaration(of)?, quoted(of.string(6)?));
        let ty = self.optional(of, 1, TYPES)?.filter(|ty| ty.kind == NodeKind::Signature);
        let ty = ty.map_or(NO_SIGNATURE.into(), |ty| ty.to_string());
        let bits = of.number(7)?;
        let fields = format!(
            "{declaration}, linkageName: {symbol}, type: {ty}, flags: {}, isLocal: {}, \
             isOptimized: {}",
            flags(bits),
            bits & IS_LOCAL != 0,
            bits & IS_OPTIMIZED != 0
        );
        if of.op == DebugOp::DebugFunctionDeclaration {
            let text = format!("!DISubprogram({fields}, isDefinition: false)");
            return Ok(self.write(MetadataNode::new(of.id, NodeKind::Prototype), text));
        }
        let (unit, line) = (self.unit_of(of.id), of.number(8)?);
        let node = scope(
            of.id,
            NodeKind::Subprogram,
            Some(of.id),
            self.optional(of, 2, &[NodeKind::File])?,
        );
        let text = format!("distinct !DISubprogram({fields}, scopeLine: {line}, unit: {unit})");
        Ok(self.write(node, text))
    }

    /// A subprogram for a function that has lines and no `DebugFunction`. It takes the function's id.
    pub(super) fn plain_subprogram(&mut self, function: Id, file: Id, line: u32) -> Result<()> {
        let Some(file) = self.node(file)?.filter(|file| file.kind == NodeKind::File) else {
            return Err(self.source.unexpected(file, "a string"));
        };
        let text = format!(
            "distinct !DISubprogram(name: {}, scope: {file}, file: {file}, line: {line}, \
             type: {NO_SIGNATURE}, scopeLine: {line}, unit: {})",
            quoted(&self.source.label(function)),
            self.unit_of(function)
        );
        self.write(scope(function, NodeKind::Subprogram, Some(function), Some(file)), text);
        Ok(())
    }

    pub(super) fn block(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let file = self.optional(of, 0, &[NodeKind::File])?;
        let (parent, head) = if of.op == DebugOp::DebugLexicalBlockDiscriminator {
            let head = format!("!DILexicalBlockFile(discriminator: {}", of.number(1)?);
            (self.required(of, 2, SCOPES)?, head)
        } else if of.count() > 4 {
            let (name, parent) = (quoted(of.string(4)?), or_null(self.optional(of, 3, SCOPES)?));
            let text = format!("!DINamespace(name: {name}, scope: {parent})");
            return Ok(self.write(MetadataNode::new(of.id, NodeKind::Namespace), text));
        } else {
            let line = of.number(1)?;
            let column = u16::try_from(of.number(2)?).ok().filter(|_| line != 0).unwrap_or(0);
            let head = format!("distinct !DILexicalBlock(line: {line}, column: {column}");
            (self.required(of, 3, SCOPES)?, head)
        };
        // LLVM has no block outside a function.
        if !LOCAL_SCOPES.contains(&parent.kind) {
            return Ok(Some(parent));
        }
        let text = format!("{head}, scope: {parent}, file: {})", or_null(file));
        Ok(self.write(scope(of.id, NodeKind::Block, parent.home, file), text))
    }

    pub(super) fn call_site(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let column = if of.is_revised() { u16::try_from(of.number(1)?).unwrap_or(0) } else { 0 };
        let index = 1 + usize::from(of.is_revised());
        let inner = self.required(of, index, LOCAL_SCOPES)?;
        let has_outer = of.count() > index + 1;
        let outer =
            if has_outer { self.optional(of, index + 1, &[NodeKind::CallSite])? } else { None };
        let text = format!(
            "distinct !DILocation(line: {}, column: {column}, scope: {inner}, inlinedAt: {})",
            of.number(0)?,
            or_null(outer)
        );
        Ok(self.write(scope(of.id, NodeKind::CallSite, outer.unwrap_or(inner).home, None), text))
    }

    pub(super) fn global_variable(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let Some(ty) = self.optional(of, 1, &[NodeKind::Type, NodeKind::Signature])? else {
            return Ok(None);
        };
        let text = format!(
            "!DIGlobalVariableExpression(expr: !DIExpression(), var: !DIGlobalVariable({}, \
             linkageName: {}, type: {ty}, isLocal: {}))",
            self.declaration(of)?,
            quoted(of.string(6)?),
            of.number(8)? & IS_LOCAL != 0
        );
        Ok(self.write(MetadataNode::new(of.id, NodeKind::GlobalVariable), text))
    }

    pub(super) fn local_variable(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let home = self.optional(of, 5, SCOPES)?.and_then(|parent| parent.home);
        let ty = self.optional(of, 1, TYPES)?.filter(|ty| ty.kind == NodeKind::Type);
        if home.is_none() {
            return Ok(None);
        }
        let mut node = scope(of.id, NodeKind::LocalVariable, home, None);
        node.bits = ty.map_or(0, |ty| ty.bits);
        let is_literal = |one| self.source.ends_in_literal_argument(one);
        node.argument = match of.id(7) {
            Ok(word) if self.source.defining(of.id).is_some_and(is_literal) => word.0,
            Ok(_) => of.number(7)?,
            Err(_) => 0,
        };
        let text = format!(
            "!DILocalVariable({}, type: {}, flags: {}, arg: {})",
            self.declaration(of)?,
            or_null(ty),
            flags(of.number(6)?),
            node.argument
        );
        Ok(self.write(node, text))
    }

    /// An expression that LLVM cannot read leaves the variable without a location there.
    pub(super) fn expression(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let (mut node, mut words, mut last) =
            (MetadataNode::new(of.id, NodeKind::Expression), Vec::new(), "");
        for index in 0..of.count() {
            let id = of.id(index)?;
            let operation = DebugInstruction::defining(self.source, id)
                .filter(|operation| operation.op == DebugOp::DebugOperation)
                .ok_or_else(|| self.source.unexpected(id, "a DebugOperation"))?;
            let Some(&Some((name, count))) = OPERATIONS.get(operation.number(0)? as usize) else {
                return Ok(None);
            };
            let has_ended = last == FRAGMENT || last == STACK_VALUE && name != FRAGMENT;
            if has_ended || operation.count() != 1 + count || name == "swap" && index == 0 {
                return Ok(None);
            }
            let number = |index| operation.number(index).map(u64::from);
            let numbers = (1..=count).map(number).collect::<Result<Vec<_>>>()?;
            if let [offset, bits] = numbers[..] {
                // The least size of a variable that has this fragment. LLVM refuses a fragment that is
                // the whole variable, so one at offset 0 needs a bit more.
                node.bits = offset.max(1) + bits;
            }
            words.push(format!("DW_OP_{name}"));
            words.extend(numbers.iter().map(u64::to_string));
            last = name;
        }
        Ok(self.write(node, format_args!("!DIExpression({})", words.join(", "))))
    }
}
