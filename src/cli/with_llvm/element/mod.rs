//! The commands and options for element kernels.

mod apply;
mod arrays;
mod calls;

pub use apply::{Map, Reduce};
pub use calls::Calls;
