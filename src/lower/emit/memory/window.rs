//! Accesses whose lanes lie in a known pattern: a few masked vectors, and shuffles.

use super::addresses::Addresses;
use super::{PartTransfer, StoredFields};
use crate::llvm::Value;
use crate::lower::choices::Windows;
use crate::lower::emit::mask::is_full;
use crate::lower::emit::shuffle::{permute, route};

/// For each element of a window, a field and a lane that it belongs to.
type Owners = Vec<Option<(usize, u32)>>;

impl<'c> PartTransfer<'_, 'c, '_> {
    fn owners(&self, windows: &Windows) -> Vec<Owners> {
        let lanes = self.out.job.lanes;
        let mut owners = vec![vec![None; lanes as usize]; windows.starts.len()];
        for field in self.group.used_fields() {
            for lane in 0..lanes {
                let (window, element) = windows.place(lane, field);
                owners[window][element as usize] = Some((field, lane));
            }
        }
        owners
    }

    /// The elements whose owners are live.
    fn window_mask(&self, owners: &Owners) -> Value<'c> {
        let lanes = owners.iter().map(|it| it.map_or(self.out.job.lanes, |(_, lane)| lane));
        self.out.shuffle(self.mask, self.mask.ty().zero(), &lanes.collect::<Vec<_>>())
    }

    pub(super) fn load_windows(
        &self,
        addresses: &Addresses<'c>,
        windows: &Windows,
    ) -> Vec<Value<'c>> {
        let (out, builder) = (self.out, &self.out.builder);
        let has_masks = out.job.cpu.masks_memory(self.group.field_bytes);
        let first = addresses.of_lane(out, 0);
        let load = |(&start, owners): (&i64, Owners)| match owners.iter().flatten().count() {
            1 if is_full(self.mask) => {
                out.broadcast(builder.load_aligned(self.ty, self.step(first, start), 1))
            }
            _ if !has_masks => self.load_span(self.step(first, start), &owners),
            _ => builder.masked_load(
                self.vector_type(),
                self.step(first, start),
                self.window_mask(&owners),
            ),
        };
        let loaded: Vec<_> = windows.starts.iter().zip(self.owners(windows)).map(load).collect();
        let field = |(field, &used): (usize, &bool)| {
            route(builder, &loaded, |lane| used.then(|| windows.place(lane, field)))
        };
        self.group.is_used.iter().enumerate().map(field).collect()
    }

    /// Loads a window without a mask, up to the last element that a lane uses. All lanes are live, so the
    /// unused elements lie between two that are read, and so within the object.
    fn load_span(&self, start: Value<'c>, owners: &Owners) -> Value<'c> {
        let builder = &self.out.builder;
        let count = owners.iter().rposition(Option::is_some).map_or(1, |last| last as u32 + 1);
        let span = builder.load_aligned(self.ty.vector(count), start, 1);
        permute(builder, span, self.out.job.lanes, |at| if at < count { at } else { u32::MAX })
    }

    /// No two lanes may share an element.
    pub(super) fn store_windows(
        &self,
        addresses: &Addresses<'c>,
        windows: &Windows,
        fields: &StoredFields<'c>,
    ) {
        let (builder, first) = (&self.out.builder, addresses.of_lane(self.out, 0));
        let fields: Vec<_> =
            fields.iter().map(|it| it.unwrap_or(self.vector_type().poison())).collect();
        for (&start, owners) in windows.starts.iter().zip(self.owners(windows)) {
            let data = route(builder, &fields, |element| owners[element as usize]);
            builder.masked_store(data, self.step(first, start), self.window_mask(&owners));
        }
    }
}
