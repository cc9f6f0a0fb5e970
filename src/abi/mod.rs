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
mod path;
mod report;
mod signature;
mod stage;

pub(crate) use facts::{ArgumentFact, Facts};
pub(crate) use fault::{Checks, Fault, Offence, Purpose};
pub(crate) use image::{Format, Image, Sampler, SamplerField, Source};
pub use launch::Interface;
pub(crate) use launch::{
    Launch, MAX_GROUP_ITEMS, PrintArgument, PrintKind, SCRATCH_ALIGNMENT, settle_group_size,
};
pub use member::Member;
pub use parameter::{Binding, ImageAxes, Parameter, ParameterKind, Port, Scalar};
pub(crate) use path::split_name;
pub(crate) use report::{Comparison, Content, Event, Report};
pub(crate) use signature::{Provisions, Signature, resource};
pub use stage::Target;
pub(crate) use stage::{
    Moment, Part, Picture, Ports, Role, Signal, Stage, is_computed, is_invocation_of_patch,
    is_shared_with_pipeline,
};

/// The version of the layouts that lowered code reads: the argument block, the launch record and the
/// image descriptor. It changes when any of them does, other than by growing at its end.
pub const ABI_VERSION: u32 = 1;
