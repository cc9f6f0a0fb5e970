//! What is known of a launch before its kernel is compiled.

/// Promises about every launch of one compiled kernel. The default promises nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Facts {
    pub dimensions: Option<u32>,
    pub global_offset: Option<[u64; 3]>,
    pub global_size: Option<[u64; 3]>,
    /// No global id reaches 2³¹, which is what most indices need to know of the sizes.
    pub small_grid: bool,
    pub group_size: Option<[u64; 3]>,
    /// The global size is a multiple of `group_size`.
    pub whole_groups: bool,
    /// The caller leaves the group size to the compiler.
    pub any_group_size: bool,
    /// By parameter; those past the end are unknown.
    pub arguments: Vec<ArgumentFact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ArgumentFact {
    Unknown,
    /// The bits of a scalar.
    Scalar(u64),
    Buffer {
        /// Its size, where that is promised.
        bytes: Option<u64>,
        /// It overlaps no other argument.
        disjoint: bool,
    },
}
