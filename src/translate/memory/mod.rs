//! Pointers, and the memory that they point at.

pub mod access;
pub mod address;
pub mod builtin_variable;
pub mod layout;
pub mod pointer;
pub mod provenance;
pub mod sharing;
pub mod stack;
