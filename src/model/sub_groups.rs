//! Whether a module can tell which work-items share a sub-group.

use spirv::Capability;

use super::Module;

impl Module {
    /// Whether its results may depend on the size of a sub-group.
    pub(crate) fn uses_sub_groups(&self) -> bool {
        self.capabilities.iter().copied().any(shows_neighbours)
    }
}

/// Whether the capability lets a work-item see the others of its sub-group.
fn shows_neighbours(capability: Capability) -> bool {
    use Capability::*;
    matches!(
        capability,
        Groups
            | CooperativeMatrixKHR
            | GroupNonUniform
            | GroupNonUniformVote
            | GroupNonUniformArithmetic
            | GroupNonUniformBallot
            | GroupNonUniformShuffle
            | GroupNonUniformShuffleRelative
            | GroupNonUniformClustered
            | GroupNonUniformQuad
            | GroupNonUniformPartitionedEXT
            | GroupNonUniformRotateKHR
            | GroupUniformArithmeticKHR
            | SubgroupDispatch
            | SubgroupBallotKHR
            | SubgroupVoteKHR
            | SubgroupShuffleINTEL
            | SubgroupBufferBlockIOINTEL
            | SubgroupImageBlockIOINTEL
            | SubgroupImageMediaBlockIOINTEL
            | SubgroupAvcMotionEstimationINTEL
            | SubgroupAvcMotionEstimationIntraINTEL
            | SubgroupAvcMotionEstimationChromaINTEL
            | SubgroupBufferPrefetchINTEL
            | Subgroup2DBlockIOINTEL
            | Subgroup2DBlockTransformINTEL
            | Subgroup2DBlockTransposeINTEL
            | SubgroupMatrixMultiplyAccumulateINTEL
    )
}
