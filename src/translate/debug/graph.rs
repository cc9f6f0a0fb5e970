//! Writes the debug instructions as metadata in LLVM's notation, each node numbered by its id.
//!
//! LLVM trusts the kind of a node, and follows scopes and base types without looking for cycles.
//! So both are checked here: only the members of a composite may lead back to it.

use std::fmt::{self, Display, Write};
use std::path::Path;

use rustc_hash::FxHashMap;
use spirv::NonsemanticShaderDebuginfo100Op as DebugOp;

use super::depth::DepthGuard;
use crate::Result;
use crate::model::debug::DebugInstruction;
use crate::model::{Id, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NodeKind {
    File,
    Unit,
    Namespace,
    Type,
    Signature,
    Member,
    Prototype,
    Subprogram,
    Block,
    CallSite,
    GlobalVariable,
    LocalVariable,
    Expression,
}

pub(super) const TYPES: &[NodeKind] = &[NodeKind::Type, NodeKind::Signature];
pub(super) const LOCAL_SCOPES: &[NodeKind] = &[NodeKind::Subprogram, NodeKind::Block];
pub(super) const SCOPES: &[NodeKind] = &[
    NodeKind::Unit,
    NodeKind::File,
    NodeKind::Namespace,
    NodeKind::Type,
    NodeKind::Prototype,
    NodeKind::Subprogram,
    NodeKind::Block,
];

/// What other nodes need to know of one. It prints as a reference.
#[derive(Clone, Copy)]
pub(super) struct MetadataNode {
    pub id: Id,
    pub kind: NodeKind,
    /// The size of a type or a variable, or the least size of a variable that an expression fits; or 0.
    pub bits: u64,
    /// Which of its function's parameters a variable is, counted from 1; or 0.
    pub argument: u32,
    /// The subprogram that a scope or a variable is in, or that a call site is inlined into.
    pub home: Option<Id>,
    /// The file that a scope is in.
    pub file: Option<Id>,
}

impl MetadataNode {
    pub fn new(id: Id, kind: NodeKind) -> Self {
        Self { id, kind, bits: 0, argument: 0, home: None, file: None }
    }
}

impl Display for MetadataNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!{}", self.id.0)
    }
}

pub(super) fn or_null(node: Option<MetadataNode>) -> String {
    node.map_or_else(|| "null".into(), |node| node.to_string())
}

pub(super) fn list(items: impl IntoIterator<Item: ToString>) -> String {
    format!("!{{{}}}", items.into_iter().map(|it| it.to_string()).collect::<Vec<_>>().join(", "))
}

/// A string in LLVM's notation.
pub(crate) fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => quoted += &format!("\\{byte:02X}"),
        }
    }
    quoted + "\""
}

pub(super) struct MetadataGraph<'m> {
    pub source: &'m Module,
    pub nodes: FxHashMap<Id, MetadataNode>,
    /// The ids of the nodes that are written, in the order of `!nodes`.
    pub written: Vec<Id>,
    text: String,
    /// Each unit's instruction, by its place in the module.
    pub units: Vec<(u32, Id)>,
    pub depth: DepthGuard,
}

impl<'m> MetadataGraph<'m> {
    pub fn new(source: &'m Module, units: Vec<(u32, Id)>) -> Self {
        let (nodes, written, text) = Default::default();
        Self { source, nodes, written, text, units, depth: DepthGuard::new(&source.limits) }
    }

    /// The node for an id, or none for `DebugInfoNone`, void and what DWARF has no use for.
    pub fn node(&mut self, id: Id) -> Result<Option<MetadataNode>> {
        if !self.nodes.contains_key(&id) && !self.depth.has_left(id) {
            self.depth.enter(id)?;
            let node = self.describe(id).map_err(|error| self.source.blame_id(id, error))?;
            if let Some(node) = node {
                self.nodes.insert(id, node);
            }
            self.depth.leave(id)?;
        }
        self.depth.refer(id);
        Ok(self.nodes.get(&id).copied())
    }

    /// The node that an operand names, which must be of one of these kinds if there is one.
    pub fn optional(
        &mut self,
        of: DebugInstruction,
        index: usize,
        kinds: &[NodeKind],
    ) -> Result<Option<MetadataNode>> {
        let id = of.id(index)?;
        match self.node(id)? {
            Some(node) if !kinds.contains(&node.kind) => Err(self.unexpected(id, kinds)),
            node => Ok(node),
        }
    }

    pub fn required(
        &mut self,
        of: DebugInstruction,
        index: usize,
        kinds: &[NodeKind],
    ) -> Result<MetadataNode> {
        let id = of.id(index)?;
        self.optional(of, index, kinds)?.ok_or_else(|| self.unexpected(id, kinds))
    }

    fn unexpected(&self, id: Id, kinds: &[NodeKind]) -> crate::Error {
        self.source.unexpected(id, format_args!("debug information of the kind {:?}", kinds[0]))
    }

    /// The fields for a source and the line that follows it.
    pub fn position(&mut self, of: DebugInstruction, index: usize) -> Result<String> {
        Ok(match self.optional(of, index, &[NodeKind::File])? {
            Some(file) => format!("file: {file}, line: {}", of.number(index + 1)?),
            None => "file: null".into(),
        })
    }

    /// Writes a node, unless a cycle through a composite has led to it again and written it.
    pub fn write(&mut self, node: MetadataNode, text: impl Display) -> Option<MetadataNode> {
        if self.nodes.insert(node.id, node).is_none() {
            self.write_known(node, text);
        }
        Some(node)
    }

    pub fn write_known(&mut self, node: MetadataNode, text: impl Display) {
        self.written.push(node.id);
        writeln!(self.text, "{node} = {text}").expect("a string takes all that is written");
    }

    /// The unit that `id` belongs to: the last before it. Linking keeps that order.
    pub fn unit_of(&self, id: Id) -> MetadataNode {
        let offset = self.source.defining(id).map_or(0, |instruction| instruction.offset);
        let index = self.units.partition_point(|&(start, _)| start < offset);
        MetadataNode::new(self.units[index.saturating_sub(1)].1, NodeKind::Unit)
    }

    fn describe(&mut self, id: Id) -> Result<Option<MetadataNode>> {
        use DebugOp::*;
        if let Some(path) = self.source.string(id) {
            return Ok(self.file(id, path));
        }
        let Some(of) = DebugInstruction::defining(self.source, id) else {
            let undefined = || self.source.unexpected(id, "debug information");
            return self.source.defining(id).map(|_| None).ok_or_else(undefined);
        };
        match of.op {
            DebugCompilationUnit => Ok(Some(MetadataNode::new(id, NodeKind::Unit))),
            // A file is known by its name, as `OpLine` knows it.
            DebugSource => self.optional(of, 0, &[NodeKind::File]),
            DebugTypeTemplate | DebugInlinedVariable => self.node(of.id(0)?),
            DebugTypeBasic => self.basic_type(of),
            DebugTypePointer | DebugTypePtrToMember => self.pointer_type(of),
            DebugTypeQualifier | DebugTypedef => self.renamed_type(of),
            DebugTypeArray | DebugTypeVector | DebugTypeMatrix => self.array_type(of),
            DebugTypeFunction => self.signature(of),
            DebugTypeEnum => self.enumeration(of),
            DebugTypeComposite => self.composite(of),
            DebugTypeMember => self.member(of),
            DebugTypeInheritance => self.inheritance(of),
            DebugFunction | DebugFunctionDeclaration => self.subprogram(of),
            DebugLexicalBlock | DebugLexicalBlockDiscriminator => self.block(of),
            DebugInlinedAt => self.call_site(of),
            DebugGlobalVariable => self.global_variable(of),
            DebugLocalVariable => self.local_variable(of),
            DebugExpression => self.expression(of),
            _ => Ok(None),
        }
    }

    fn file(&mut self, id: Id, path: &str) -> Option<MetadataNode> {
        let part = |part: Option<&str>, otherwise| quoted(part.unwrap_or(otherwise));
        let name = Path::new(path).file_name().and_then(|name| name.to_str());
        let folder = name.and(Path::new(path).parent()).and_then(Path::to_str);
        // LLVM refuses a unit whose file has no name.
        let (name, folder) = (part(name, "<unknown>"), part(folder, ""));
        let text = format_args!("!DIFile(filename: {name}, directory: {folder})");
        self.write(MetadataNode::new(id, NodeKind::File), text)
    }

    pub fn into_text(self) -> String {
        let nodes = list(self.written.iter().map(|id| format!("!{}", id.0)));
        format!("{}!nodes = {nodes}\n", self.text)
    }
}
