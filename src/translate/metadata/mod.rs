//! What the IR carries as metadata. A shader's is in `shader`, and debug information in `debug`.

pub mod alias;
pub mod auxiliary;
pub mod decorations;
pub mod kernel;
pub mod loops;
pub mod module;
