//! Where work-items keep their private memory, and the values that are live across a barrier.
//!
//! Each part of a group has one *record* in the scratch memory. A carried value takes a vector there
//! if it varies, a scalar if it is affine, and nothing if the whole group agrees on it.

use cranelift_entity::PrimaryMap;

use super::Job;
use super::choices::InputShapes;
use super::regions::Regions;
use crate::abi::SCRATCH_ALIGNMENT;
use crate::cpu::CACHE_LINE;
use crate::llvm::Type;
use crate::primitive::{PrivateId, SlotId};

/// How a slot is held. An offset is from the start of the record.
#[derive(Clone, Copy)]
pub(super) enum Storage {
    /// One scalar for the whole group.
    Shared,
    /// The value of lane 0.
    Affine {
        stride: i64,
        offset: u64,
    },
    Varying {
        offset: u64,
    },
}

pub(super) struct Record<'c> {
    pub slots: PrimaryMap<SlotId, Storage>,
    /// The offset of each private variable.
    pub privates: PrimaryMap<PrivateId, u64>,
    /// The offset of the mask of lanes that have not returned, if some can return before a barrier.
    pub alive: Option<u64>,
    pub bytes: u64,
    /// A struct with a field for each slot, of which the group has one.
    pub shared: Type<'c>,
}

impl<'c> Record<'c> {
    pub fn new(
        job: &Job<'c, '_>,
        regions: &Regions<'c>,
        shapes: &InputShapes,
        loses_lanes: bool,
    ) -> Self {
        let mut fields = FieldPlacer { end: 0, alignment: 1 };
        let privates = regions.privates.values();
        let privates = privates
            .map(|it| fields.place(it.bytes * u64::from(job.lanes), it.alignment))
            .collect();
        let mut place = |ty| fields.place(job.module.layout().size(ty), 1);
        let mut slots = PrimaryMap::new();
        for (slot, &ty) in &regions.slots {
            slots.push(match shapes.slot_in_part(slot).exact() {
                _ if shapes.is_shared(slot) => Storage::Shared,
                Some(stride) => Storage::Affine { stride, offset: place(ty) },
                None => Storage::Varying { offset: place(job.widen(ty)) },
            });
        }
        let alive = loses_lanes.then(|| place(job.context.int(job.lanes)));
        let shared = job.context.structure(regions.slots.as_values_slice(), false);
        Self {
            slots,
            privates,
            alive,
            bytes: fields.end.next_multiple_of(fields.alignment),
            shared,
        }
    }

    /// Where the first record starts in the scratch memory.
    pub fn start(local_bytes: u64) -> u64 {
        local_bytes.next_multiple_of(SCRATCH_ALIGNMENT)
    }

    /// A field is aligned to its size, up to a cache line.
    pub fn field_alignment(bytes: u64) -> u64 {
        bytes.next_power_of_two().min(CACHE_LINE)
    }
}

struct FieldPlacer {
    end: u64,
    /// The strictest so far.
    alignment: u64,
}

impl FieldPlacer {
    fn place(&mut self, bytes: u64, least_alignment: u64) -> u64 {
        let alignment = Record::field_alignment(bytes).max(least_alignment);
        let offset = self.end.next_multiple_of(alignment);
        (self.end, self.alignment) = (offset + bytes, self.alignment.max(alignment));
        offset
    }
}
