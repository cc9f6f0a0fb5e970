//! Questions about a scalar function. Nothing here changes it.

mod divergence;
mod flow;
mod graph;
mod instruction;
mod linear;
mod liveness;
mod main_path;
mod pattern;
mod shape;

pub(super) use divergence::{Divergence, Extent};
pub(super) use flow::{Exit, Flow};
pub(super) use graph::{BlockId, Graph, Node};
pub(super) use instruction::{
    Effect, Elementwise, accessed, effect, elementwise, intrinsic, is_clamp, is_division,
};
pub(super) use linear::{Linear, gep_terms};
pub(super) use liveness::live_values;
pub(super) use main_path::main_path;
pub(super) use pattern::Pattern;
pub(super) use shape::{Shape, Stride};
