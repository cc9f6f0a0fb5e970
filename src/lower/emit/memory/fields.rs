//! Packs the members of an interleave group into its fields, and unpacks them: four bytes can share one word.

use super::{PartTransfer, StoredFields};
use crate::llvm::{Opcode, Type, Value};
use crate::lower::analysis::GroupMember;
use crate::lower::emit::Emitter;
use crate::lower::emit::shuffle::{concatenate, permute};

impl<'c> Emitter<'_, 'c, '_> {
    /// What a group of stores writes, with each lane's members in that lane's words.
    pub(super) fn packed_fields(
        &self,
        transfer: &PartTransfer<'_, 'c, '_>,
        part: usize,
    ) -> StoredFields<'c> {
        let mut fields: StoredFields<'c> = vec![None; transfer.group.is_used.len()];
        for &GroupMember { access: store, offset } in &transfer.group.members {
            let field = &mut fields[(offset / transfer.group.field_bytes) as usize];
            let piece = self.pack(
                self.vector(store.operand(0), part),
                offset % transfer.group.field_bytes * 8,
                transfer.ty,
            );
            *field = Some(field.map_or(piece, |others| self.builder.or(others, piece)));
        }
        fields
    }

    /// [`Self::packed_fields`] for vectors that are kept whole. They are in the order of memory already,
    /// so they are only concatenated.
    pub(super) fn joined_fields(
        &self,
        transfer: &PartTransfer<'_, 'c, '_>,
        part: usize,
    ) -> StoredFields<'c> {
        let (builder, mut members) = (self.builder, transfer.group.members.clone());
        members.sort_by_key(|member| member.offset);
        // One undefined member must not poison its neighbours.
        let vector =
            |store: &GroupMember<'c>| builder.freeze(self.vector(store.access.operand(0), part));
        let vectors: Vec<_> = members.iter().map(vector).collect();
        let join =
            |pieces| Some(builder.bitcast(concatenate(builder, pieces), transfer.vector_type()));
        vectors.chunks(vectors.len() / transfer.group.is_used.len()).map(join).collect()
    }

    /// [`Self::unpack`] for a member that stays in the order of memory.
    pub(super) fn slice(&self, field: Value<'c>, shift: u64, ty: Type<'c>) -> Value<'c> {
        let (lanes, [whole, own]) =
            (self.job.lanes, [field.ty(), ty].map(|it| it.bits().unwrap_or(64)));
        let elements = self.builder.bitcast(field, ty.vector(whole / own * lanes));
        permute(self.builder, elements, lanes, |at| shift as u32 / own * lanes + at)
    }

    /// The member of type `ty` that starts at a bit of a field.
    pub(super) fn unpack(&self, field: Value<'c>, shift: u64, ty: Type<'c>) -> Value<'c> {
        let (builder, to) = (self.builder, self.job.widen(ty));
        let int = |bits: Option<u32>| self.job.widen(self.job.context.int(bits.unwrap_or(64)));
        if field.ty() == to {
            return field;
        }
        let word = builder.bitcast(field, int(field.ty().bits()));
        let bits =
            builder.resize(builder.lshr(word, word.ty().const_int(shift)), int(ty.bits()), false);
        builder.cast(if ty.is_pointer() { Opcode::IntToPtr } else { Opcode::BitCast }, bits, to)
    }

    /// A member at its place in a field of type `ty`, with zeros elsewhere.
    fn pack(&self, member: Value<'c>, shift: u64, ty: Type<'c>) -> Value<'c> {
        let (builder, to) = (self.builder, self.job.widen(ty));
        let int = |bits: Option<u32>| self.job.widen(self.job.context.int(bits.unwrap_or(64)));
        if member.ty() == to {
            return member;
        }
        let opcode =
            if member.ty().scalar().is_pointer() { Opcode::PtrToInt } else { Opcode::BitCast };
        // One undefined member must not poison its neighbours.
        let bits = builder.freeze(builder.cast(opcode, member, int(member.ty().bits())));
        let word = builder.resize(bits, int(ty.bits()), false);
        builder.bitcast(builder.shl(word, word.ty().const_int(shift)), to)
    }
}
