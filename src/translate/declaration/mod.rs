//! What a module declares outside its functions' bodies: types, constants, variables and functions.

pub mod attributes;
pub mod call_graph;
pub mod constant;
pub mod constructors;
pub mod entry;
pub mod opaque;
pub mod specialization;
pub mod symbols;
pub mod types;
pub mod variable;
