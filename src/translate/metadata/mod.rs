//! What the IR carries as metadata. A shader's is in `shader`, and debug information in `debug`.

mod alias;
mod auxiliary;
mod decorations;
pub mod kernel;
pub mod loops;
mod module;
