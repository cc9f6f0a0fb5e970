//! `spirl map` and `spirl reduce`, which apply a module's functions to arrays.

mod apply;
mod arrays;

pub use apply::{Map, Reduce};
