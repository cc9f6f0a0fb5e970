//! What a module declares outside its functions' bodies: types, constants, variables and functions.

mod attributes;
mod constant;
pub mod constructors;
mod function;
pub mod opaque;
pub mod specialization;
mod types;
mod variable;
