//! Translates a module into LLVM IR.
//!
//! **One [`Mode`]** says who will read the IR: a client, in `client.rs`, or our own lowering, in
//! `native.rs`. Those two files are the pipelines, written as plain calls.
//!
//! **Everything is made on first use.** Types and constants are built when an instruction needs
//! them; a function or a variable is declared then, and defined from a list afterwards. A whole
//! module and one entry point differ only in what is asked for at the start.
//!
//! **Each part has its own state**, and knows only the parts above it:
//!
//! | Part | Holds |
//! |---|---|
//! | [`Output`] | The LLVM module, its [`Target`] and the mode. It spells built-ins without seeing an id |
//! | [`Types`] | The LLVM type of each type, as a value and in memory |
//! | [`Values`](values::Values) | The LLVM value of each id |
//! | [`Symbols`](declaration::symbols::Symbols) | The functions and variables that are declared, and those still to define |
//! | [`Body`] | What is known of the one function being written |
//! | [`Translator`] | The parts that last for the whole module |
//!
//! **One `match` routes**, in `instruction/mod.rs`, to a handler for each family of instructions. A
//! handler is a function of the [`Body`]. It returns a bare error, and the loop over a block adds the
//! place.

mod api;
mod back_end;
mod body;
mod call;
mod client;
mod debug;
mod declaration;
mod expansion;
mod instruction;
mod memory;
mod metadata;
mod mode;
mod native;
mod optimize;
mod origin;
mod output;
mod shader;
mod target;
mod translator;
mod undefined;
mod values;

use std::fmt::Display;

pub use api::{Dialect, TranslateOptions, Translation, llvm_version};
pub(crate) use call::host::host_symbol;
pub(crate) use debug::{SHOW, SHOWN, quoted};
pub(crate) use declaration::constructors::{constructors, refuse_constructors};
pub(crate) use declaration::variable::stated_alignment;
pub(crate) use instruction::fast_math::FAST_MATH_FLAGS;
pub(crate) use metadata::kernel::MODE_NAMES;
pub(crate) use metadata::loops::{CONTROLS as LOOP_CONTROLS, Takes};
pub(crate) use mode::CpuOptions;
pub(crate) use native::{
    Declared, Entries, Native, Variable, native, native_for_gpu, native_variables,
};
pub(crate) use origin::Origin;
pub(crate) use shader::reconvergence::{NEVER, RECONVERGE};
pub(crate) use target::{SPIR_KERNEL, spir_layout};
pub(crate) use undefined::{OTHER_FILLING, UNSET};

use crate::Error;
use body::Body;
use declaration::types::Types;
use mode::Mode;
use output::Output;
use target::Target;
use translator::Translator;

fn rejected(failure: impl Display) -> Error {
    Error::internal(format_args!("LLVM rejects the IR: {failure}"))
}
