//! Accesses whose lanes lie anywhere: the CPU's gathers and scatters, or an access for each lane.

use rustc_hash::FxHashMap;

use super::{Fields, Transfer};
use crate::llvm::{Opcode, Value};
use crate::lower::Gather;
use crate::lower::emit::Site;
use crate::lower::emit::lanes::Spiller;
use crate::lower::emit::mask::is_full;
use crate::lower::emit::shuffle::{concatenate, deinterleave, interleave, permute};

/// Where each lane's data starts.
pub(in crate::lower::emit) struct Addresses<'c> {
    /// Without one, the offsets are whole addresses.
    pub base: Option<Value<'c>>,
    pub offsets: Value<'c>,
    pub displacement: i64,
}

impl<'c> Addresses<'c> {
    /// The address for one offset, or those for a vector of them.
    pub fn pointer(&self, site: &Site<'_, 'c, '_>, offset: Value<'c>) -> Value<'c> {
        let (builder, displacement) = (&site.builder, site.job.context.i64(self.displacement));
        match self.base {
            Some(base) => builder.offset(builder.offset(base, displacement), offset),
            None => builder.offset(
                builder.cast(Opcode::IntToPtr, offset, site.job.pointer().shaped_like(offset.ty())),
                displacement,
            ),
        }
    }

    /// Points the dead lanes at memory that can be read: the start of the object, which is no
    /// smaller than what a live lane reads of it.
    fn made_safe(&self, site: &Site<'_, 'c, '_>, mask: Value<'c>) -> Self {
        let (builder, ty) = (&site.builder, self.offsets.ty());
        let harmless = match self.base {
            _ if is_full(mask) => return Self { ..*self },
            Some(_) => ty.zero(),
            None => site.broadcast(builder.cast(Opcode::PtrToInt, site.frame.dummy, ty.scalar())),
        };
        let offsets = builder.add(self.offsets, ty.const_int(self.displacement as u64));
        Self { base: self.base, offsets: builder.select(mask, offsets, harmless), displacement: 0 }
    }

    pub fn of_lane(&self, site: &Site<'_, 'c, '_>, lane: u32) -> Value<'c> {
        self.pointer(site, site.builder.extract(self.offsets, lane))
    }
}

impl<'c> Transfer<'_, 'c, '_> {
    fn has_gather(&self) -> bool {
        self.site.job.cpu.gather != Gather::Absent && self.field_bytes >= 4
    }

    /// What `load` gives for the addresses of each field that is used.
    fn each_field(
        &self,
        addresses: &Addresses<'c>,
        mut load: impl FnMut(&Addresses<'c>) -> Value<'c>,
    ) -> Vec<Value<'c>> {
        let field = |(field, &used): (usize, &bool)| {
            let displacement = addresses.displacement + field as i64 * self.field_bytes as i64;
            match used {
                true => load(&Addresses { displacement, ..*addresses }),
                false => self.vector_type().poison(),
            }
        };
        self.used.iter().enumerate().map(field).collect()
    }

    fn gather_fields(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
        self.each_field(addresses, |field| {
            let pointers = field.pointer(self.site, field.offsets);
            self.site.builder.masked_load(self.vector_type(), pointers, self.mask)
        })
    }

    /// Loading each lane's fields at once beats a gather for each field, but takes far more code.
    pub(super) fn gather(&self, addresses: &Addresses<'c>, is_hot: bool) -> Vec<Value<'c>> {
        let (site, builder, lanes) = (self.site, &self.site.builder, self.site.job.lanes);
        let fields = self.used.len() as u32;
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
                return self.each_field(addresses, |field| self.gather_word_around(field));
            }
        }
        let addresses = addresses.made_safe(site, self.mask);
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
        self.each_field(addresses, |field| {
            let offset = field.displacement - addresses.displacement;
            let start = last.min(offset / 4 * 4);
            let word = *gathered.entry(start).or_insert_with(|| {
                let word = Addresses { displacement: addresses.displacement + start, ..*addresses };
                builder.freeze(builder.masked_load(
                    words,
                    word.pointer(site, word.offsets),
                    self.mask,
                ))
            });
            let shift = words.const_int(8 * (offset - start) as u64);
            builder.resize(builder.lshr(word, shift), self.vector_type(), false)
        })
    }

    /// For data shorter than a word: the aligned one around a field lies in the same page.
    fn gather_word_around(&self, addresses: &Addresses<'c>) -> Value<'c> {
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
    pub(super) fn gather_rarely(&self, addresses: &Addresses<'c>) -> Vec<Value<'c>> {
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

    pub(super) fn scatter(&self, addresses: &Addresses<'c>, fields: &Fields<'c>) {
        let (site, builder, lanes) = (self.site, &self.site.builder, self.site.job.lanes);
        match fields.iter().copied().collect::<Option<Vec<_>>>().as_deref() {
            Some(&[only]) if site.job.cpu.has_masks && self.field_bytes >= 4 => {
                builder.masked_store(only, addresses.pointer(site, addresses.offsets), self.mask);
            }
            Some(fields) if is_full(self.mask) => {
                let (chunks, count) = (interleave(builder, fields), fields.len() as u32);
                // Where no row straddles two chunks, each comes from its own.
                let sources =
                    if lanes % count == 0 { chunks } else { vec![concatenate(builder, &chunks)] };
                let per_source = lanes / sources.len() as u32;
                for lane in 0..lanes {
                    let row =
                        permute(builder, sources[(lane / per_source) as usize], count, |at| {
                            lane % per_source * count + at
                        });
                    builder.store_aligned(row, addresses.of_lane(site, lane), 1);
                }
            }
            _ => self.store_each(addresses, fields),
        }
    }

    pub(super) fn store_each(&self, addresses: &Addresses<'c>, fields: &Fields<'c>) {
        let (site, spiller) = (self.site, Spiller::new(self.site));
        let offsets = spiller.spill(addresses.offsets, addresses.offsets.ty().scalar());
        let spill =
            |(at, field): (i64, &Option<_>)| field.map(|it| (at, spiller.spill(it, self.ty)));
        let fields: Vec<_> = (0..).zip(fields).filter_map(spill).collect();
        site.each_lane(self.mask, |lane| {
            let start = addresses.pointer(site, spiller.read(&offsets, Some(lane)));
            for (at, field) in &fields {
                site.builder.store_aligned(
                    spiller.read(field, Some(lane)),
                    self.step(start, *at),
                    1,
                );
            }
        });
    }
}
