//! The optimisations that a plan can do without. `make bench ONLY=rule/` shows what each earns.

/// `docs/lowering.md` says what each does.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Rule {
    KeepCalls,
    SplitFunctions,
    ReadInPlace,
    UnrollArrays,
    SelectStores,
    JoinBarriers,
    InterleavePrivate,
    SplitLoops,
    UnrollRows,
    InterleaveGroups,
    Prefetch,
    WholeVectors,
    LongVectors,
    JamItems,
    HalveLanes,
    CombineAtomics,
    UnrollAtomics,
    SpeculateBlocks,
    OutlineRegions,
    OptimizeVectors,
    VectorizeLoops,
    PromoteNarrow,
    WidenMasks,
}
