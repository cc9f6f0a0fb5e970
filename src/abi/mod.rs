//! What generated code and its callers share.
//!
//! A lowered kernel is one function, the same from the JIT and in an object file:
//!
//! ```c
//! uint32_t run(const void *arguments, const Launch *launch, void *scratch,
//!              uint64_t first_group, uint64_t end_group);
//! ```
//!
//! It runs the groups `first_group..end_group`, counted with x fastest, and returns 0 on success.

mod facts;
mod fault;
mod image;
mod launch;
mod member;
mod parameter;
mod signature;
mod stage;

pub(crate) use facts::{ArgumentFact, Facts};
pub(crate) use fault::{Checks, Fault, Offence};
pub(crate) use image::{Format, Image, Sampler, SamplerField, Source};
pub use launch::Interface;
pub(crate) use launch::{
    Launch, MAX_GROUP_ITEMS, PrintArgument, PrintKind, SCRATCH_ALIGNMENT, settle_group_size,
};
pub use member::Member;
pub use parameter::{Binding, ImageAxes, Parameter, ParameterKind, Port, Scalar};
pub(crate) use signature::{DescriptorCounts, Signature, resource};
pub use stage::Target;
pub(crate) use stage::{Part, Picture, Ports, Stage, is_computed};

/// The version of the layouts that lowered code reads: the argument block, the launch record and the
/// image descriptor. It changes when any of them does, other than by growing at its end.
pub const ABI_VERSION: u32 = 1;
