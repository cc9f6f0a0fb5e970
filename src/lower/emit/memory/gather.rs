//! Loads whose lanes lie anywhere: the CPU's gathers, or a load for each lane.

use rustc_hash::FxHashMap;

use super::PartTransfer;
use super::addresses::Addresses;
use crate::llvm::{Opcode, Value};
use crate::lower::choices::Scattered;
use crate::lower::emit::lanes::Spiller;
use crate::lower::emit::shuffle::{concatenate, deinterleave, permute};

impl<'c> PartTransfer<'_, 'c, '_> {
    pub(super) fn load_scattered(
        &self,
        addresses: &Addresses<'c>,
        form: Scattered,
    ) -> Vec<Value<'c>> {
        match form {
            Scattered::Gather => self.gather_fields(addresses),
            Scattered::GatherWords => self.gather_whole_words(addresses),
            Scattered::GatherAround => {
                self.each_field(|offset| self.gather_word_around(addresses, offset))
            }
            Scattered::Table => self.load_from_table(addresses),
            Scattered::Lanes => {
                self.load_rows(&self.spelt_out(addresses).made_safe(self.out, self.mask))
            }
            Scattered::Loop => self.load_each(addresses),
        }
    }

    /// What `load` gives for the offset of each field that is used.
    pub(super) fn each_field(&self, mut load: impl FnMut(i64) -> Value<'c>) -> Vec<Value<'c>> {
        let field = |(field, &used): (i64, &bool)| {
            if used {
                load(field * self.group.field_bytes as i64)
            } else {
                self.vector_type().poison()
            }
        };
        (0..).zip(&self.group.is_used).map(field).collect()
    }

    fn gather_fields(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        let (out, builder, lanes) = (self.out, &self.out.builder, self.out.job.lanes);
        let mut fields = vec![self.vector_type().poison(); self.group.is_used.len()];
        for piece in self.group.gathered_pieces() {
            let pointers =
                addresses.pointers(out, piece.start as i64 * self.group.field_bytes as i64);
            if piece.len() == 1 {
                fields[piece.start] = builder.masked_load(self.vector_type(), pointers, self.mask);
                continue;
            }
            let pairs = builder.freeze(builder.masked_load(self.pair_type(), pointers, self.mask));
            let both = builder.bitcast(pairs, self.ty.vector(2 * lanes));
            for (half, field) in (0..).zip(&mut fields[piece]) {
                *field = permute(builder, both, lanes, |lane| 2 * lane + half);
            }
        }
        fields
    }

    /// A load of each lane's fields, and a transposition.
    fn load_rows(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        let (out, builder, lanes) = (self.out, &self.out.builder, self.out.job.lanes);
        let fields = self.field_count();
        if fields == 1 {
            let load = |lane| builder.load_aligned(self.ty, addresses.of_lane(out, lane), 1);
            return vec![builder.compose(self.vector_type(), (0..lanes).map(load))];
        }
        let padded = fields.next_power_of_two();
        let row = |lane| {
            let row = builder.load_aligned(self.ty.vector(fields), addresses.of_lane(out, lane), 1);
            permute(builder, row, padded, |at| if at < fields { at } else { u32::MAX })
        };
        let rows: Vec<_> = (0..lanes).map(row).collect();
        let split = |rows: &[Value<'c>]| {
            let all = concatenate(builder, rows);
            (0..padded.div_ceil(lanes))
                .map(move |chunk| permute(builder, all, lanes, |at| chunk * lanes + at))
        };
        let chunks: Vec<_> =
            rows.chunks((lanes / padded).max(1) as usize).flat_map(split).collect();
        deinterleave(builder, &chunks)[..fields as usize].to_vec()
    }

    /// Gathers narrow fields as 32-bit words, since no CPU gathers less. The last word overlaps the one
    /// before, so that it does not read past the lane's data: 6 bytes are read at the offsets 0 and 2.
    fn gather_whole_words(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        let (out, builder, size) = (self.out, &self.out.builder, self.group.field_bytes as i64);
        let (words, last) =
            (out.job.widen(out.job.context.int(32)), self.group.is_used.len() as i64 * size - 4);
        let mut gathered = FxHashMap::default();
        self.each_field(|offset| {
            let start = last.min(offset / 4 * 4);
            let word = *gathered.entry(start).or_insert_with(|| {
                builder.freeze(builder.masked_load(
                    words,
                    addresses.pointers(out, start),
                    self.mask,
                ))
            });
            let shift = words.const_int(8 * (offset - start) as u64);
            builder.resize(builder.lshr(word, shift), self.vector_type(), false)
        })
    }

    /// For data shorter than a word: gathers the aligned word that holds the field, and shifts the field
    /// down. The extra bytes cannot fault, since an aligned word lies within one page.
    fn gather_word_around(&self, addresses: &Addresses<'c>, offset: i64) -> Value<'c> {
        let addresses = Addresses { displacement: addresses.displacement + offset, ..*addresses };
        let (out, builder, ty) = (self.out, &self.out.builder, addresses.offsets.ty());
        let start =
            builder.cast(Opcode::PtrToInt, addresses.pointer(out, ty.scalar().zero()), ty.scalar());
        let skew = builder.and(
            builder.add(out.broadcast(start), addresses.offsets),
            ty.const_int(4 - self.group.field_bytes),
        );
        let words = out.job.widen(out.job.context.int(32));
        let loaded = builder.masked_load(
            words,
            addresses.pointer(out, builder.sub(addresses.offsets, skew)),
            self.mask,
        );
        let shift = builder.shl(builder.resize(skew, words, false), words.const_int(3));
        builder.resize(builder.lshr(builder.freeze(loaded), shift), self.vector_type(), false)
    }

    pub(super) fn load_each(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        let (out, spiller) = (self.out, Spiller::new(self.out));
        let offsets = spiller.spill(addresses.offsets, addresses.offsets.ty().scalar());
        let fields: Vec<_> = self.group.is_used.iter().map(|_| spiller.reserve(self.ty)).collect();
        out.each_lane(self.mask, |lane| {
            let start = addresses.pointer(out, spiller.read(&offsets, Some(lane)));
            for (at, field) in (0..).zip(&fields) {
                spiller.write(
                    field,
                    Some(lane),
                    out.builder.load_aligned(self.ty, self.step(start, at), 1),
                );
            }
        });
        fields.iter().map(|field| spiller.read(field, None)).collect()
    }
}
