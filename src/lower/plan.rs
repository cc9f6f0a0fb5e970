//! All that `emit` needs: the choices, and the scalar code that has been rewritten to suit them.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Job;
use super::analysis::{BlockId, Divergence, Graph, WholeVectors, can_finish, exits};
use super::choices::{Accesses, Axes, Choices, Gang};
use super::record::Record;
use super::regions::{RegionId, Regions};
use crate::abi::Interface;
use crate::llvm::Value;
use crate::primitive::Item;

pub(super) struct Plan<'c> {
    pub choices: Choices,
    pub axes: Axes,
    pub scalar: Regions<'c>,
    pub record: Record<'c>,
    pub regions: PrimaryMap<RegionId, Region<'c>>,
    /// The functions that stay calls, each after its callers.
    pub callees: Vec<Version<'c>>,
    /// Each region's work-item loops are a function of their own.
    pub outlines_regions: bool,
    pub group_size: Option<[u64; 3]>,
}

/// Why a kernel runs one work-item at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScalarReason {
    Requested,
    GroupOfOne,
    Waits,
    Cheaper,
    LongVectors,
}

/// At least one of `full` and `masked` is present.
pub(super) struct Region<'c> {
    /// For a whole gang with all its lanes live, and in the interior if there is a test.
    pub full: Option<Version<'c>>,
    /// For any one part, under a mask.
    pub masked: Option<Version<'c>>,
    /// Returns whether a gang is in the interior. With it goes the number of guards that it tests.
    pub test: Option<(Version<'c>, usize)>,
    /// The regions that can follow.
    pub successors: Vec<RegionId>,
    /// The kernel can end here.
    pub can_finish: bool,
}

/// One scalar function, with all that is decided about its vector form.
pub(super) struct Version<'c> {
    pub item: Item<'c>,
    pub gang: Gang,
    /// No lane is dead when it starts.
    pub has_all_lanes: bool,
    pub graph: Graph<'c>,
    pub shapes: Divergence<'c>,
    pub accesses: Accesses<'c>,
    pub whole_vectors: WholeVectors<'c>,
    /// For each block that tests its mask, where control goes if that is empty. Any other block always
    /// has a live lane, or is cheap and safe to run without one. So the code for any other instruction
    /// may assume a live lane.
    pub bypasses: SecondaryMap<BlockId, Option<BlockId>>,
    /// For some accesses, what is fetched ahead: offsets from the address in lane 0.
    pub prefetches: FxHashMap<Value<'c>, Vec<i64>>,
}

impl<'c> Region<'c> {
    pub fn new(
        job: &Job<'c, '_>,
        regions: &Regions<'c>,
        full: Option<Version<'c>>,
        masked: Option<Version<'c>>,
        test: Option<(Version<'c>, usize)>,
    ) -> Self {
        let graphs = || full.iter().chain(&masked).map(|version| &version.graph);
        let barriers = graphs().flat_map(|graph| exits(job, regions, graph));
        let mut successors: Vec<_> = barriers.map(|(_, _, exit)| exit.region).collect();
        successors.sort_unstable();
        successors.dedup();
        let can_finish = graphs().any(|graph| can_finish(job, regions, graph));
        Self { full, masked, test, successors, can_finish }
    }

    pub fn gang(&self) -> Gang {
        self.full.as_ref().map_or(Gang::SINGLE, |version| version.gang)
    }

    /// The versions that do the region's work.
    pub fn bodies(&self) -> impl Iterator<Item = &Version<'c>> {
        self.full.iter().chain(&self.masked)
    }
}

impl<'c> Plan<'c> {
    pub fn has_barriers(&self) -> bool {
        self.scalar.has_barriers()
    }

    /// What a caller must know to launch the code.
    pub fn interface(&self, job: &Job<'c, '_>, local_bytes: u64) -> Interface {
        let (lanes, parts) = (u64::from(job.lanes), self.choices.widest_gang().parts());
        let records =
            if self.has_barriers() { self.parts_in_group(job) } else { Some(parts as u64) };
        Interface {
            width: job.lanes * parts as u32,
            sub_group_size: job.lanes,
            group_size: self.group_size,
            local_bytes,
            private_bytes: self.record.bytes.div_ceil(lanes),
            fixed_scratch: Record::start(local_bytes) + records.unwrap_or(0) * self.record.bytes,
            scratch_per_sub_group: if records.is_some() { 0 } else { self.record.bytes },
        }
    }

    /// `None` if the size of a group is not known.
    fn parts_in_group(&self, job: &Job<'c, '_>) -> Option<u64> {
        let [along, rows, planes] = self.axes.in_order().map(|axis| job.geometry.max_extent(axis));
        Some(along?.div_ceil(job.lanes.into()) * rows? * planes?)
    }
}
