//! What is decided about a kernel's vector code, as data that prints and parses.
//!
//! `--explain` ends with the [`Choices`] that were made, and `--plan` takes any part of that text as
//! [`Constraints`]:
//!
//! ```text
//! lanes=16 axis=x region=0 parts=2x1 versions=interior forms=run*3,gather,run*4
//! ```

mod access;
mod constraints;
mod gang;
mod inputs;
mod windows;

use std::collections::BTreeSet;
use std::fmt;

use cranelift_entity::PrimaryMap;

pub(super) use self::access::{
    AccessForm, Accesses, FormKind, GroupAccess, Scattered, ScatteredBy, UpdateForm,
};
pub(crate) use self::constraints::Constraints;
pub(super) use self::constraints::parse_word;
pub(super) use self::gang::{Axes, Gang};
pub(super) use self::inputs::{InputShapes, shape_in_gang};
pub(super) use self::windows::Windows;
use super::Rule;
use super::analysis::{BlockId, Graph};
use super::regions::RegionId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Choices {
    /// The lanes of one vector, which is also the size of a sub-group.
    pub lanes: u32,
    pub axis: LaneAxis,
    pub without: BTreeSet<Rule>,
    pub keeps_all_calls: bool,
    pub scattered: Option<ScatteredBy>,
    pub regions: PrimaryMap<RegionId, RegionChoices>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct RegionChoices {
    pub gang: Gang,
    pub versions: Versions,
    /// For each interleave group: those of the full version, and then those of the masked one.
    pub forms: Vec<FormKind>,
}

/// What the lanes of a vector count along.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum LaneAxis {
    X,
    Y,
    Z,
    /// The whole group, with x fastest.
    Linear,
}

/// The copies of a region that are emitted.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Versions {
    /// One without a mask, where gangs are known to tile the group.
    Full,
    /// One for a single part, under a mask.
    Masked,
    /// The full one for whole gangs, and the masked one for the rest.
    Both,
    /// As `Both`, but the full one is the interior: it runs only the gangs in which all guards hold.
    Interior,
}

/// What is done to the loops of one function. Each loop is given by its header.
pub(super) struct LoopRewrites<'c> {
    pub graph: Graph<'c>,
    /// The row walks whose loops are uniform, each with its unroll count: the rounds that read one vector
    /// of a row.
    pub unrolled: Vec<(BlockId, u64)>,
    /// The loops to split into a uniform main loop and a masked remainder.
    pub split: Vec<BlockId>,
}

impl Choices {
    pub fn new(lanes: u32, axis: LaneAxis, without: BTreeSet<Rule>, asked: &Constraints) -> Self {
        let &Constraints { keeps_all_calls, scattered, .. } = asked;
        Self { lanes, axis, without, keeps_all_calls, scattered, regions: PrimaryMap::new() }
    }

    pub fn widest_gang(&self) -> Gang {
        let gangs = self.regions.values().map(|region| region.gang);
        gangs.max_by_key(|gang| gang.parts()).unwrap_or(Gang::SINGLE)
    }
}

impl fmt::Display for Choices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Constraints::from(self).fmt(f)
    }
}

/// With a count for each repetition, as in `run*3,gather`.
fn spell_forms(forms: &[FormKind]) -> String {
    let spell = |same: &[FormKind]| match same.len() {
        1 => same[0].to_string(),
        count => format!("{}*{count}", same[0]),
    };
    forms.chunk_by(FormKind::eq).map(spell).collect::<Vec<_>>().join(",")
}
