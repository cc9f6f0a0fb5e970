//! Expands a kernel into a vectorised work-group function.

mod cpu;
pub(crate) mod library;

pub(crate) use cpu::{Cpu, Gather};
