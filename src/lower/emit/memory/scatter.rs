//! Stores whose lanes lie anywhere: the CPU's scatters, or a store for each lane.

use super::addresses::Addresses;
use super::{PartTransfer, StoredFields};
use crate::llvm::Value;
use crate::lower::choices::Scattered;
use crate::lower::emit::lanes::Spiller;
use crate::lower::emit::shuffle::{concatenate, interleave, permute};

impl<'c> PartTransfer<'_, 'c, '_> {
    pub(super) fn store_scattered(
        &self,
        addresses: &Addresses<'c>,
        fields: &StoredFields<'c>,
        form: Scattered,
    ) {
        match form {
            Scattered::Gather => self.scatter(addresses, fields),
            Scattered::Lanes => {
                let fields: Vec<_> = fields.iter().flatten().copied().collect();
                self.store_rows(&addresses.diverted(self.out, self.mask), &fields)
            }
            Scattered::Loop => self.store_each(addresses, fields),
            Scattered::GatherWords | Scattered::GatherAround | Scattered::Table => {
                unreachable!("a store writes only its own bytes")
            }
        }
    }

    fn scatter(&self, addresses: &Addresses<'c>, fields: &StoredFields<'c>) {
        let (out, builder) = (self.out, &self.out.builder);
        for piece in self.group.gathered_pieces() {
            let pointers =
                addresses.pointers(out, piece.start as i64 * self.group.field_bytes as i64);
            let data = match fields[piece].iter().flatten().collect::<Vec<_>>()[..] {
                [&low, &high] => {
                    // One undefined field must not poison its neighbour.
                    let halves = interleave(builder, &[low, high].map(|it| builder.freeze(it)));
                    builder.bitcast(concatenate(builder, &halves), self.pair_type())
                }
                ref only => *only[0],
            };
            builder.masked_store(data, pointers, self.mask);
        }
    }

    /// A transposition, and a store of each lane's fields. No field is a gap.
    fn store_rows(&self, addresses: &Addresses<'c>, fields: &[Value<'c>]) {
        let (out, builder, lanes) = (self.out, &self.out.builder, self.out.job.lanes);
        let (chunks, count) = (interleave(builder, fields), fields.len() as u32);
        // If no lane's fields straddle two chunks, each lane is cut from its own chunk, and else from all
        // of them joined.
        let sources = if lanes % count == 0 { chunks } else { vec![concatenate(builder, &chunks)] };
        let per_source = lanes / sources.len() as u32;
        for lane in 0..lanes {
            let (source, start) =
                (sources[(lane / per_source) as usize], lane % per_source * count);
            let row = permute(builder, source, count, |at| start + at);
            builder.store_aligned(row, addresses.of_lane(out, lane), 1);
        }
    }

    pub(super) fn store_each(&self, addresses: &Addresses<'c>, fields: &StoredFields<'c>) {
        let (out, spiller) = (self.out, Spiller::new(self.out));
        let offsets = spiller.spill(addresses.offsets, addresses.offsets.ty().scalar());
        let spill =
            |(at, field): (i64, &Option<_>)| field.map(|it| (at, spiller.spill(it, self.ty)));
        let fields: Vec<_> = (0..).zip(fields).filter_map(spill).collect();
        out.each_lane(self.mask, |lane| {
            let start = addresses.pointer(out, spiller.read(&offsets, Some(lane)));
            for (at, field) in &fields {
                out.builder.store_aligned(
                    spiller.read(field, Some(lane)),
                    self.step(start, *at),
                    1,
                );
            }
        });
    }
}
