//! Decorations, with groups expanded and repeats removed.

use std::ops::Range;

use spirv::{BuiltIn, Decoration, FunctionParameterAttribute, LinkageType};

use super::{Id, Module, Quirk, TypeId, decode_string};

/// One decoration of one id or member.
#[derive(Clone, Debug)]
pub(crate) struct Annotation {
    pub target: Id,
    pub member: Option<u32>,
    pub kind: Decoration,
    /// Where its operands lie in the module's words.
    pub operands: Range<u32>,
}

impl Module {
    /// The decorations of `id` itself, with their operands.
    pub(crate) fn decorations<T: Into<Id>>(
        &self,
        id: T,
    ) -> impl Iterator<Item = (Decoration, &[u32])> + use<'_, T> {
        self.annotated(id.into(), None)
    }

    pub(crate) fn member_decorations(
        &self,
        ty: TypeId,
        member: u32,
    ) -> impl Iterator<Item = (Decoration, &[u32])> {
        self.annotated(ty.into(), Some(member))
    }

    /// The operands of the first decoration of this kind, of which there are as many as it needs.
    pub(crate) fn decoration(&self, id: impl Into<Id>, kind: Decoration) -> Option<&[u32]> {
        self.find_annotation(id.into(), None, kind)
    }

    pub(crate) fn member_decoration(
        &self,
        ty: TypeId,
        member: u32,
        kind: Decoration,
    ) -> Option<&[u32]> {
        self.find_annotation(ty.into(), Some(member), kind)
    }

    pub(crate) fn has_decoration(&self, id: impl Into<Id>, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    /// The number that a decoration such as `Binding` or `ArrayStride` gives.
    pub(crate) fn decoration_value(&self, id: impl Into<Id>, kind: Decoration) -> Option<u32> {
        self.decoration(id, kind)?.first().copied()
    }

    pub(crate) fn member_decoration_value(
        &self,
        ty: TypeId,
        member: u32,
        kind: Decoration,
    ) -> Option<u32> {
        self.member_decoration(ty, member, kind)?.first().copied()
    }

    /// Whether a parameter or a function has this `FuncParamAttr`.
    pub(crate) fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.decorations(id).any(|found| found == (Decoration::FuncParamAttr, &[attribute as u32]))
    }

    pub(crate) fn built_in(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.decoration_value(id, Decoration::BuiltIn)?)
    }

    /// The symbol under which `id` is imported or exported.
    pub(crate) fn linkage(&self, id: Id) -> Option<(String, LinkageType)> {
        let (name, rest) = decode_string(self.decoration(id, Decoration::LinkageAttributes)?);
        let linkage = match LinkageType::from_u32(*rest.first()?)? {
            LinkageType::Export
                if self.allows(Quirk::ExportedIntrinsics) && name.starts_with("spirv.llvm_") =>
            {
                LinkageType::LinkOnceODR
            }
            stated => stated,
        };
        Some((name, linkage))
    }

    /// The bytes that an `Alignment` decoration with this number means.
    pub(crate) fn meant_alignment(&self, stated: u32) -> u32 {
        let is_extended = self.allows(Quirk::SignExtendedAlignment) && stated == i8::MIN as u32;
        if is_extended { 128 } else { stated }
    }

    /// Whether this number, where an alignment is due, means that none is known.
    pub(crate) fn is_no_alignment(&self, stated: u32) -> bool {
        stated == 0 && self.allows(Quirk::ZeroAlignment)
    }

    pub(crate) fn annotation_operands(&self, annotation: &Annotation) -> &[u32] {
        &self.words[annotation.operands.start as usize..annotation.operands.end as usize]
    }

    /// The tail of the sorted annotations, from where the one of `id`, `member` and `kind` is or would be.
    #[inline]
    fn annotations_from(&self, id: Id, member: Option<u32>, kind: u32) -> &[Annotation] {
        let first = self.ids.get(id.index()).and_then(|record| record.annotations.checked_sub(1));
        let is_before =
            |a: &Annotation| a.target == id && (a.member, a.kind as u32) < (member, kind);
        first.map_or(&[], |first| gallop(&self.annotations[first as usize..], is_before))
    }

    fn annotated(&self, id: Id, member: Option<u32>) -> impl Iterator<Item = (Decoration, &[u32])> {
        self.annotations_from(id, member, 0)
            .iter()
            .take_while(move |annotation| (annotation.target, annotation.member) == (id, member))
            .map(|annotation| (annotation.kind, self.annotation_operands(annotation)))
    }

    fn find_annotation(&self, id: Id, member: Option<u32>, kind: Decoration) -> Option<&[u32]> {
        let found = self.annotations_from(id, member, kind as u32).first()?;
        ((found.target, found.member, found.kind) == (id, member, kind))
            .then(|| self.annotation_operands(found))
    }
}

/// Skips the annotations before the one sought. An id has few, so a galloping search, which doubles
/// its range until it is past the place, costs less than a binary search of the whole tail.
#[inline(never)]
fn gallop(all: &[Annotation], is_before: impl Fn(&Annotation) -> bool) -> &[Annotation] {
    let mut end = 1;
    while all.get(end - 1).is_some_and(&is_before) {
        end *= 2;
    }
    &all[all[..end.min(all.len())].partition_point(is_before)..]
}
