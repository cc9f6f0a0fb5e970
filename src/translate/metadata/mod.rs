//! What the IR carries as metadata. A shader's is in `shader`, and debug information in `debug`.

mod alias;
mod auxiliary;
mod decorations;
mod kernel;
mod loops;
mod module;
