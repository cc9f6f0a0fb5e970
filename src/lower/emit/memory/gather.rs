//! Loads whose lanes lie anywhere: the CPU's gathers, or a load for each lane.

use rustc_hash::FxHashMap;

use super::Transfer;
use super::addresses::Addresses;
use crate::llvm::{Opcode, Value};
use crate::lower::Gather;
use crate::lower::emit::lanes::Spiller;
use crate::lower::emit::shuffle::{concatenate, deinterleave, permute};

impl<'c> Transfer<'_, 'c, '_> {
    fn has_gather(&self) -> bool {
        self.site.job.cpu.gather != Gather::Absent && self.field_bytes >= 4
    }

    /// What `load` gives for the offset of each field that is used.
    fn each_field(&self, mut load: impl FnMut(i64) -> Value<'c>) -> Vec<Value<'c>> {
        let field = |(field, &used): (i64, &bool)| match used {
            true => load(field * self.field_bytes as i64),
            false => self.vector_type().poison(),
        };
        (0..).zip(&self.used).map(field).collect()
    }

    fn gather_fields(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        let (site, builder, lanes) = (self.site, &self.site.builder, self.site.job.lanes);
        let mut fields = vec![self.vector_type().poison(); self.used.len()];
        for piece in self.pieces() {
            let pointers = addresses.pointers(site, piece.start as i64 * self.field_bytes as i64);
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

    /// Loading each lane's fields at once beats a gather for each field, but takes far more code.
    pub(super) fn gather(&self, addresses: &Addresses<'c>, is_hot: bool) -> Vec<Value<'c>> {
        let (site, fields) = (self.site, self.used.len() as u32);
        let used = self.used.iter().filter(|&&it| it).count() as u32;
        // Constant offsets need not be taken out of a vector one by one.
        let rows_are_cheap = is_hot && (used >= 8 || used >= 4 && addresses.offsets.is_constant());
        let gathers = match site.job.cpu.gather {
            Gather::Fast => !rows_are_cheap,
            Gather::Even => used == 1 || used * 4 < fields || !is_hot,
            Gather::Slow | Gather::Absent => false,
        };
        if gathers && self.has_gather() {
            return self.gather_fields(addresses);
        }
        if gathers && self.field_bytes < 4 && !addresses.offsets.is_constant() {
            if u64::from(fields) * self.field_bytes >= 4 {
                return self.gather_whole_words(addresses);
            } else if self.is_aligned {
                return self.each_field(|offset| self.gather_word_around(addresses, offset));
            }
        }
        self.load_rows(&addresses.made_safe(site, self.mask))
    }

    fn load_rows(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        let (site, builder, lanes) = (self.site, &self.site.builder, self.site.job.lanes);
        let fields = self.used.len() as u32;
        if fields == 1 {
            let load = |lane| builder.load_aligned(self.ty, addresses.of_lane(site, lane), 1);
            return vec![builder.compose(self.vector_type(), (0..lanes).map(load))];
        }
        let padded = fields.next_power_of_two();
        let row = |lane| {
            let row =
                builder.load_aligned(self.ty.vector(fields), addresses.of_lane(site, lane), 1);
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

    /// No CPU gathers less than words. The last one starts early, so as to end with the data.
    fn gather_whole_words(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        let (site, builder, size) = (self.site, &self.site.builder, self.field_bytes as i64);
        let (words, last) =
            (site.job.widen(site.job.context.int(32)), self.used.len() as i64 * size - 4);
        let mut gathered = FxHashMap::default();
        self.each_field(|offset| {
            let start = last.min(offset / 4 * 4);
            let word = *gathered.entry(start).or_insert_with(|| {
                builder.freeze(builder.masked_load(
                    words,
                    addresses.pointers(site, start),
                    self.mask,
                ))
            });
            let shift = words.const_int(8 * (offset - start) as u64);
            builder.resize(builder.lshr(word, shift), self.vector_type(), false)
        })
    }

    /// For data shorter than a word: the aligned one around a field lies in the same page.
    fn gather_word_around(&self, addresses: &Addresses<'c>, offset: i64) -> Value<'c> {
        let addresses = Addresses { displacement: addresses.displacement + offset, ..*addresses };
        let (site, builder, ty) = (self.site, &self.site.builder, addresses.offsets.ty());
        let start = builder.cast(
            Opcode::PtrToInt,
            addresses.pointer(site, ty.scalar().zero()),
            ty.scalar(),
        );
        let skew = builder.and(
            builder.add(site.broadcast(start), addresses.offsets),
            ty.const_int(4 - self.field_bytes),
        );
        let words = site.job.widen(site.job.context.int(32));
        let loaded = builder.masked_load(
            words,
            addresses.pointer(site, builder.sub(addresses.offsets, skew)),
            self.mask,
        );
        let shift = builder.shl(builder.resize(skew, words, false), words.const_int(3));
        builder.resize(builder.lshr(builder.freeze(loaded), shift), self.vector_type(), false)
    }

    /// The same in the least code, for a path that is seldom taken.
    pub(super) fn gather_briefly(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        if self.has_gather() { self.gather_fields(addresses) } else { self.load_each(addresses) }
    }

    pub(super) fn load_each(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        let (site, spiller) = (self.site, Spiller::new(self.site));
        let offsets = spiller.spill(addresses.offsets, addresses.offsets.ty().scalar());
        let fields: Vec<_> = self.used.iter().map(|_| spiller.reserve(self.ty)).collect();
        site.each_lane(self.mask, |lane| {
            let start = addresses.pointer(site, spiller.read(&offsets, Some(lane)));
            for (at, field) in (0..).zip(&fields) {
                spiller.write(
                    field,
                    Some(lane),
                    site.builder.load_aligned(self.ty, self.step(start, at), 1),
                );
            }
        });
        fields.iter().map(|field| spiller.read(field, None)).collect()
    }
}
