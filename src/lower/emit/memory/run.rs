//! Accesses whose lanes lie at a short, constant distance: whole vectors, and shuffles.
//!
//! Nothing is read outside the span of the live lanes' data, and no gap is written, but in a private variable.

use super::addresses::Addresses;
use super::{PartTransfer, StoredFields};
use crate::llvm::Value;
use crate::lower::emit::mask::is_full;
use crate::lower::emit::shuffle::{deinterleave, interleave, permute};

impl<'c> PartTransfer<'_, 'c, '_> {
    /// A vector for each field; that of a gap is garbage. A stride of 0 repeats one lane's data.
    pub(super) fn load_run(&self, start: Value<'c>, stride: i64) -> Vec<Value<'c>> {
        let out = self.out;
        if stride == 0 {
            let start = out.if_any_lane(self.mask, start);
            let load = |field| out.builder.load_aligned(self.ty, self.step(start, field as i64), 1);
            return (0..self.group.is_used.len()).map(|field| out.broadcast(load(field))).collect();
        }
        if is_full(self.mask) || out.job.cpu.masks_memory(self.group.field_bytes) {
            return self.load_vectors(start, stride, self.mask);
        }
        let whole = || self.load_vectors(start, stride, out.full_mask());
        out.builder
            .either(out.all(&[self.mask]), whole, || self.load_each(&self.ramp(start, stride)))
    }

    pub(super) fn store_run(&self, start: Value<'c>, stride: i64, fields: &StoredFields<'c>) {
        let out = self.out;
        if is_full(self.mask) || out.job.cpu.masks_memory(self.group.field_bytes) {
            return self.store_vectors(start, stride, fields, self.mask);
        }
        let whole = || self.store_vectors(start, stride, fields, out.full_mask());
        out.builder.choose(out.all(&[self.mask]), whole, || {
            self.store_each(&self.ramp(start, stride), fields)
        });
    }

    /// For memory that the dead lanes own too. Where the CPU has no masked store, they get their old data back.
    pub(super) fn store_own_run(&self, start: Value<'c>, stride: i64, fields: &StoredFields<'c>) {
        let (out, whole) = (self.out, self.unmasked());
        let has_masked_store = out.job.cpu.masks_memory(self.group.field_bytes);
        if is_full(self.mask) || has_masked_store || self.keeps_order {
            return self.store_run(start, stride, fields);
        }
        let blend = |(new, old): (&Option<_>, _)| new.map(|new| out.blend(self.mask, new, old));
        let blended = fields.iter().zip(whole.load_run(start, stride)).map(blend);
        whole.store_run(start, stride, &blended.collect());
    }

    fn ramp(&self, start: Value<'c>, stride: i64) -> Addresses<'c> {
        let offsets = self.out.ramp(self.out.job.context.int(32), 0, stride);
        Addresses { base: Some(start), offsets, displacement: 0 }
    }

    /// The lowest address, and the number of fields from one lane to the next.
    fn span(&self, start: Value<'c>, stride: i64) -> (Value<'c>, u32) {
        let fields = stride / self.group.field_bytes as i64;
        (
            self.step(start, fields.min(0) * i64::from(self.out.job.lanes - 1)),
            fields.unsigned_abs() as u32,
        )
    }

    /// Lanes in the order of their addresses.
    fn ascending(&self, vector: Value<'c>, stride: i64) -> Value<'c> {
        let lanes = self.out.job.lanes;
        if stride > 0 {
            vector
        } else {
            permute(&self.out.builder, vector, lanes, |lane| lanes - 1 - lane)
        }
    }

    /// Which elements of a chunk of memory belong to a used field of a live lane.
    fn chunk_mask(&self, mask: Value<'c>, chunk: u32, fields: u32) -> Value<'c> {
        let lanes = self.out.job.lanes;
        let source = |at: u32| {
            let (lane, field) = (at / fields, at % fields);
            if self.group.is_used.get(field as usize) == Some(&true) { lane } else { lanes }
        };
        let picks: Vec<_> = (chunk * lanes..(chunk + 1) * lanes).map(source).collect();
        if fields == 1 { mask } else { self.out.shuffle(mask, mask.ty().zero(), &picks) }
    }

    fn load_vectors(&self, start: Value<'c>, stride: i64, mask: Value<'c>) -> Vec<Value<'c>> {
        let (builder, lanes, ty) = (&self.out.builder, self.out.job.lanes, self.vector_type());
        let (lowest, fields) = self.span(start, stride);
        let (is_full, mask) = (is_full(mask), self.ascending(mask, stride));
        let load = |chunk: u32| {
            let at = |back: u32| self.step(lowest, i64::from(chunk * lanes) - i64::from(back));
            // The gap after the last lane's data may lie past the end of the buffer. So without a mask,
            // the last chunk is loaded that much earlier and shifted into place.
            match if chunk + 1 == fields { fields - self.field_count() } else { 0 } {
                _ if !is_full => {
                    builder.masked_load(ty, at(0), self.chunk_mask(mask, chunk, fields))
                }
                0 => builder.load_aligned(ty, at(0), 1),
                gap => {
                    let shifted = |at: u32| if at + gap < lanes { at + gap } else { u32::MAX };
                    permute(builder, builder.load_aligned(ty, at(gap), 1), lanes, shifted)
                }
            }
        };
        let chunks: Vec<_> = (0..fields).map(load).collect();
        let vectors = if self.keeps_order { chunks } else { deinterleave(builder, &chunks) };
        vectors[..self.group.is_used.len()]
            .iter()
            .map(|&vector| self.ascending(vector, stride))
            .collect()
    }

    fn store_vectors(
        &self,
        start: Value<'c>,
        stride: i64,
        values: &StoredFields<'c>,
        mask: Value<'c>,
    ) {
        let (builder, lanes) = (&self.out.builder, self.out.job.lanes);
        let (lowest, fields) = self.span(start, stride);
        let mask = self.ascending(mask, stride);
        let field = |at: u32| match values.get(at as usize) {
            Some(&Some(vector)) => self.ascending(vector, stride),
            _ => self.vector_type().poison(),
        };
        let vectors: Vec<_> = (0..fields).map(field).collect();
        let chunks = if self.keeps_order { vectors } else { interleave(builder, &vectors) };
        for (chunk, vector) in (0..).zip(chunks) {
            let address = self.step(lowest, i64::from(chunk * lanes));
            match self.chunk_mask(mask, chunk, fields) {
                mask if is_full(mask) => _ = builder.store_aligned(vector, address, 1),
                mask => builder.masked_store(vector, address, mask),
            }
        }
    }
}
