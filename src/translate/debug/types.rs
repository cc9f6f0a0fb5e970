//! The nodes for the source's types. An index is the operand's place in the specification.

use spirv::NonsemanticShaderDebuginfo100Op as DebugOp;

use super::graph::{MetadataGraph, MetadataNode, NodeKind, SCOPES, TYPES, list, or_null, quoted};
use crate::model::debug::DebugInstruction;
use crate::model::{Id, Quirk};
use crate::{Error, Result};

const ENCODINGS: &[&str] =
    &["", "address", "boolean", "float", "signed", "signed_char", "unsigned", "unsigned_char"];
const QUALIFIERS: &[&str] = &["const", "volatile", "restrict", "atomic"];
const COMPOSITES: &[&str] = &["class", "structure", "union"];
const ACCESS: [&str; 4] = ["0", "DIFlagProtected", "DIFlagPrivate", "DIFlagPublic"];

/// The bits of `DebugInfoFlags` that LLVM has too.
const FLAGS: &[(u32, &str)] = &[
    (1 << 4, "FwdDecl"),
    (1 << 5, "Artificial"),
    (1 << 6, "Explicit"),
    (1 << 7, "Prototyped"),
    (1 << 8, "ObjectPointer"),
    (1 << 9, "StaticMember"),
    (1 << 14, "EnumClass"),
    (BY_VALUE, "TypePassByValue"),
    (BY_REFERENCE, "TypePassByReference"),
];
const BY_VALUE: u32 = 1 << 15;
const BY_REFERENCE: u32 = 1 << 16;
const LVALUE_REFERENCE: u32 = 1 << 11;
const RVALUE_REFERENCE: u32 = 1 << 12;

pub(super) fn flags(bits: u32) -> String {
    // LLVM refuses both at once.
    let bits = if bits & BY_REFERENCE == 0 { bits } else { bits & !BY_VALUE };
    let others = FLAGS.iter().filter(|(bit, _)| bits & bit != 0);
    others.fold(ACCESS[bits as usize % 4].into(), |all, (_, name)| format!("{all} | DIFlag{name}"))
}

fn named(names: &[&'static str], of: DebugInstruction, index: usize) -> Result<&'static str> {
    let number = of.number(index)?;
    let unknown = || Error::invalid(format_args!("operand {index} cannot be {number}"));
    names.get(number as usize).copied().ok_or_else(unknown)
}

fn sized(of: DebugInstruction, bits: u64) -> MetadataNode {
    MetadataNode { bits, ..MetadataNode::new(of.id, NodeKind::Type) }
}

impl MetadataGraph<'_> {
    pub(super) fn basic_type(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let (name, bits) = (quoted(of.string(0)?), of.constant(1).unwrap_or(0));
        let rest = match ENCODINGS.get(of.number(2)? as usize) {
            Some(&"") | None => "tag: DW_TAG_unspecified_type".to_owned(),
            Some(encoding) => format!("size: {bits}, encoding: DW_ATE_{encoding}"),
        };
        Ok(self.write(sized(of, bits), format_args!("!DIBasicType(name: {name}, {rest})")))
    }

    pub(super) fn pointer_type(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let (base, bits) = (or_null(self.optional(of, 0, TYPES)?), 8 * self.source.pointer_bytes());
        let tag = match of.op {
            DebugOp::DebugTypePtrToMember => {
                format!("ptr_to_member_type, extraData: {}", self.required(of, 1, TYPES)?)
            }
            _ if of.number(2)? & LVALUE_REFERENCE != 0 => "reference_type".into(),
            _ if of.number(2)? & RVALUE_REFERENCE != 0 => "rvalue_reference_type".into(),
            _ => "pointer_type".into(),
        };
        let text = format!("!DIDerivedType(tag: DW_TAG_{tag}, baseType: {base}, size: {bits})");
        Ok(self.write(sized(of, bits), text))
    }

    pub(super) fn renamed_type(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let (base, tag) = if of.op == DebugOp::DebugTypedef {
            let (name, position) = (quoted(of.string(0)?), self.position(of, 2)?);
            (self.optional(of, 1, TYPES)?, format!("typedef, name: {name}, {position}"))
        } else {
            (self.optional(of, 0, TYPES)?, format!("{}_type", named(QUALIFIERS, of, 1)?))
        };
        let text = format!("!DIDerivedType(tag: DW_TAG_{tag}, baseType: {})", or_null(base));
        Ok(self.write(sized(of, base.map_or(0, |base| base.bits)), text))
    }

    pub(super) fn array_type(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let Some(base) = self.optional(of, 0, TYPES)? else { return Ok(None) };
        let mut counts: Vec<_> = match of.op {
            DebugOp::DebugTypeArray => (1..of.count()).map(|at| self.length(of, at)).collect(),
            _ => vec![of.number(1)?.into()],
        };
        let half = counts.len().div_ceil(2);
        if self.source.allows(Quirk::LowerBoundsAfterLengths)
            && counts[half..].iter().all(|&it| it == 0)
        {
            counts.truncate(half);
        }
        let mut bits = counts.iter().fold(base.bits, |bits, &count| bits.saturating_mul(count));
        let is_vector = of.op == DebugOp::DebugTypeVector;
        if is_vector && self.source.is_kernel() {
            bits = bits.checked_next_power_of_two().unwrap_or(bits);
        }
        let known = |count: u64| i64::try_from(count).ok().filter(|&count| count > 0).unwrap_or(-1);
        let ranges = list(counts.iter().map(|&it| format!("!DISubrange(count: {})", known(it))));
        let text = format!(
            "!DICompositeType(tag: DW_TAG_array_type, baseType: {base}, size: {bits}, \
             flags: {}, elements: {ranges})",
            if is_vector { "DIFlagVector" } else { "0" }
        );
        Ok(self.write(sized(of, bits), text))
    }

    /// The length of one dimension, or 0. Version 200 has it in a `DebugTypeSubrange`.
    fn length(&self, of: DebugInstruction, index: usize) -> u64 {
        let in_subrange = || {
            let subrange = self.source.defining(of.id(index).ok()?).filter(|_| of.is_revised())?;
            self.source.constant_u64(Id(subrange.optional(4)?))
        };
        of.constant(index).or_else(in_subrange).unwrap_or(0)
    }

    pub(super) fn signature(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let types = (1..of.count()).map(|index| self.optional(of, index, TYPES).map(or_null));
        let types = list(types.collect::<Result<Vec<_>>>()?);
        let node = MetadataNode::new(of.id, NodeKind::Signature);
        Ok(self.write(node, format_args!("!DISubroutineType(types: {types})")))
    }

    pub(super) fn enumeration(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let enumerator = |index| {
            let (name, value) = (quoted(of.string(index + 1)?), of.constant(index).unwrap_or(0));
            Ok(format!("!DIEnumerator(name: {name}, value: {})", value.cast_signed()))
        };
        let elements =
            list((8..of.count()).step_by(2).map(enumerator).collect::<Result<Vec<_>>>()?);
        let (base, bits) = (or_null(self.optional(of, 1, TYPES)?), of.constant(6).unwrap_or(0));
        let text = format!(
            "!DICompositeType(tag: DW_TAG_enumeration_type, {}, baseType: {base}, size: {bits}, \
             flags: {}, elements: {elements})",
            self.declaration(of)?,
            flags(of.number(7)?)
        );
        Ok(self.write(sized(of, bits), text))
    }

    /// The fields for a name, a position and a parent, which many instructions have in one place.
    pub(super) fn declaration(&mut self, of: DebugInstruction) -> Result<String> {
        let (name, scope) = (of.string(0)?, or_null(self.optional(of, 5, SCOPES)?));
        // A variable's name may be absent, but not empty.
        let name =
            if name.is_empty() { String::new() } else { format!("name: {}, ", quoted(name)) };
        Ok(format!("{name}scope: {scope}, {}", self.position(of, 2)?))
    }

    pub(super) fn composite(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let (declaration, node) = (self.declaration(of)?, sized(of, of.constant(7).unwrap_or(0)));
        // The node is recorded before its members are described, since they may refer back to it. If it
        // is there already, describing its parent above has led here and written it.
        if self.nodes.insert(of.id, node).is_some() {
            return Ok(Some(node));
        }
        if node.bits == 0 && of.count() > 9 && !self.source.is_kernel() {
            return self.packed_struct(of, &declaration);
        }
        let mut members = Vec::new();
        for index in 9..of.count() {
            let member = self.node(of.id(index)?)?;
            members.extend(
                member.filter(|it| matches!(it.kind, NodeKind::Member | NodeKind::Prototype)),
            );
        }
        let text = format!(
            "distinct !DICompositeType(tag: DW_TAG_{}_type, {declaration}, size: {}, flags: {}, \
             elements: {})",
            named(COMPOSITES, of, 1)?,
            node.bits,
            flags(of.number(8)?),
            list(members)
        );
        self.write_known(node, text);
        Ok(Some(node))
    }

    /// A shader's own variables have no layout, so glslang gives every size and offset as 0. The members then
    /// follow each other with no gaps, as they do in the copy that a debugger is shown.
    fn packed_struct(
        &mut self,
        of: DebugInstruction,
        declaration: &str,
    ) -> Result<Option<MetadataNode>> {
        let (mut members, mut bits) = (Vec::new(), 0_u64);
        for index in 9..of.count() {
            let member = of.operand(index).filter(|it| it.op == DebugOp::DebugTypeMember);
            let Some(member) = member else { continue };
            let Some(base) = self.optional(member, 1, TYPES)? else { continue };
            members.push(format!(
                "!DIDerivedType(tag: DW_TAG_member, name: {}, {}, baseType: {base}, size: {}, offset: {bits})",
                quoted(member.string(0)?),
                self.position(member, 2)?,
                base.bits
            ));
            bits = bits.saturating_add(base.bits);
        }
        let text = format!(
            "distinct !DICompositeType(tag: DW_TAG_structure_type, {declaration}, size: {bits}, elements: {})",
            list(members)
        );
        self.nodes.insert(of.id, sized(of, bits));
        self.write_known(sized(of, bits), text);
        Ok(Some(sized(of, bits)))
    }

    pub(super) fn member(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let (name, position) = (quoted(of.string(0)?), self.position(of, 2)?);
        let head = format!("member, name: {name}, {position}");
        // `OpenCL.DebugInfo.100` has one operand more, in a member and in an inheritance alike.
        self.part(of, &head, 1, 5 + usize::from(of.has_literals))
    }

    pub(super) fn inheritance(&mut self, of: DebugInstruction) -> Result<Option<MetadataNode>> {
        let base = usize::from(of.has_literals);
        self.part(of, "inheritance", base, base + 1)
    }

    /// A part of a composite, whose offset, size and flags start at `layout`.
    fn part(
        &mut self,
        of: DebugInstruction,
        head: &str,
        ty: usize,
        layout: usize,
    ) -> Result<Option<MetadataNode>> {
        let Some(base) = self.optional(of, ty, TYPES)? else { return Ok(None) };
        let [offset, bits] = [layout, layout + 1].map(|index| of.constant(index).unwrap_or(0));
        let text = format!(
            "!DIDerivedType(tag: DW_TAG_{head}, baseType: {base}, size: {bits}, offset: {offset}, \
             flags: {})",
            flags(of.number(layout + 2)?)
        );
        Ok(self.write(MetadataNode::new(of.id, NodeKind::Member), text))
    }
}
