//! Stores whose lanes lie anywhere: the CPU's scatters, or a store for each lane.

use super::addresses::Addresses;
use super::{Fields, Transfer};
use crate::llvm::Value;
use crate::lower::emit::lanes::Spiller;
use crate::lower::emit::mask::is_full;
use crate::lower::emit::shuffle::{concatenate, interleave, permute};

impl<'c> Transfer<'_, 'c, '_> {
    fn has_scatter(&self) -> bool {
        self.site.job.cpu.has_masks && self.field_bytes >= 4
    }

    /// Storing each lane's fields at once beats more than one scatter, but cannot take a mask.
    pub(super) fn scatter(&self, addresses: &Addresses<'c>, fields: &Fields<'c>) {
        let is_one_scatter = self.has_scatter() && self.pieces().len() == 1;
        match fields.iter().copied().collect::<Option<Vec<_>>>() {
            Some(all) if is_full(self.mask) && !is_one_scatter => self.store_rows(addresses, &all),
            _ => self.scatter_briefly(addresses, fields),
        }
    }

    /// The same in the least code.
    pub(super) fn scatter_briefly(&self, addresses: &Addresses<'c>, fields: &Fields<'c>) {
        let (site, builder, pieces) = (self.site, &self.site.builder, self.pieces());
        if !self.has_scatter() || pieces.len() > 2 {
            return self.store_each(addresses, fields);
        }
        for piece in pieces {
            let pointers = addresses.pointers(site, piece.start as i64 * self.field_bytes as i64);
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

    fn store_rows(&self, addresses: &Addresses<'c>, fields: &[Value<'c>]) {
        let (site, builder, lanes) = (self.site, &self.site.builder, self.site.job.lanes);
        let (chunks, count) = (interleave(builder, fields), fields.len() as u32);
        // Where no row straddles two chunks, each comes from its own.
        let sources = if lanes % count == 0 { chunks } else { vec![concatenate(builder, &chunks)] };
        let per_source = lanes / sources.len() as u32;
        for lane in 0..lanes {
            let (source, start) =
                (sources[(lane / per_source) as usize], lane % per_source * count);
            let row = permute(builder, source, count, |at| start + at);
            builder.store_aligned(row, addresses.of_lane(site, lane), 1);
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
