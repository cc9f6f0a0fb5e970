//! Questions about scalar code. Nothing here changes it, and nothing here compares the prices of plans.

mod address;
mod calls;
pub(super) mod contents;
mod dependence;
mod divergence;
mod drift;
mod graph;
mod guards;
mod instruction;
mod interleave;
mod likely_stride;
mod linearization;
mod liveness;
mod long_vectors;
mod main_path;
mod pattern;
mod pieces;
mod regions;
mod roots;
mod row_walk;
mod shape;
mod shape_rules;
mod stream;
mod synchronization;
mod table;
#[cfg(test)]
mod testing;
mod waiting;
mod whole_vectors;

pub(super) use address::AddressForm;
pub(super) use calls::{
    callee, callers_first, calls, is_bound_to_kernel, recursive_sets, size_to_compile,
};
pub(super) use dependence::has_enclosed_dependence;
pub(super) use divergence::{Divergence, ShapeScope};
pub(super) use graph::{BlockId, Graph};
pub(super) use guards::{Guard, find_guards};
pub(super) use instruction::{
    Elementwise, elementwise, is_same_operation, rematerialization, takes_tickets,
};
pub(super) use interleave::{GroupMember, InterleaveGroup, interleave_groups};
pub(super) use linearization::{Exit, Linearization};
pub(super) use liveness::live_values;
pub(super) use long_vectors::LongVectors;
pub(super) use pattern::Pattern;
pub(super) use pieces::{Piece, longest_piece};
pub(super) use regions::{RegionShapes, can_finish, exits};
pub(super) use roots::Roots;
pub(super) use row_walk::row_walks;
pub(super) use shape::{Shape, Stride};
pub(super) use stream::Stream;
pub(super) use synchronization::synchronizes;
pub(super) use table::Table;
pub(super) use waiting::{spins, waits_for_others};
pub(super) use whole_vectors::WholeVectors;
