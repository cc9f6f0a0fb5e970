//! Rewrites of one work-item's code that need to know nothing of lanes.
//!
//! `lower` uses all of them. `gpu` shares `inlining`, `large_values` and `relocate`.

mod check;
pub(crate) mod descriptors;
pub(crate) mod fast_math;
mod inlining;
pub(crate) mod large_values;
mod relocate;
pub(crate) mod stage;

pub(crate) use check::{Checker, Subject, always_passes, guard_buffers};
pub(crate) use inlining::{check_inlined_size, inline, is_inlined};
pub(crate) use relocate::{own_copy, relocate};
