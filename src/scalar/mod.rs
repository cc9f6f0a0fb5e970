//! Rewrites of one work-item's code that need to know nothing of lanes.
//!
//! Both ways out use them: `lower` for a CPU, and `gpu`.

mod check;
pub(crate) mod fast_math;
mod inlining;
pub(crate) mod large_values;
mod relocate;
pub(crate) mod stage;

pub(crate) use check::{Checker, Subject, always_passes};
pub(crate) use inlining::{check_inlined_size, inline, is_inlined};
pub(crate) use relocate::{own_copy, relocate};
