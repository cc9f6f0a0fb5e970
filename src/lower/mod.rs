//! Expands a kernel into a vectorised work-group function for a CPU.
//!
//! Each folder has one job. `analysis` reads scalar code, `cost` prices its vector forms, `choose` picks
//! among them, and `choices` is the result, as data. `transform` rewrites scalar code, `emit` writes the
//! vector code, and `finish` optimises that. What a plan can say is decided in `choose` alone, but those
//! three keep some limits and choices of instructions to themselves, as in `transform/unroll.rs` and
//! `emit/division.rs`. `pipeline.rs` calls them all in order.
//! `docs/lowering.md` follows a kernel through the steps, and has a glossary.

mod analysis;
mod choices;
mod choose;
mod cost;
mod emit;
mod explain;
mod finish;
mod geometry;
mod job;
mod kernel;
mod pipeline;
mod plain_function;
mod plan;
mod record;
mod refusals;
mod regions;
mod rule;
mod step;
mod text;
mod transform;
mod variables;

pub(crate) use choices::Constraints;
pub(crate) use pipeline::{check, dump, lower};
pub(crate) use plain_function::plain_function;
pub(crate) use step::Step;
pub(crate) use text::dump_item;
pub(crate) use variables::{VARIABLES_SYMBOL, has_variables, variables};

use self::job::Job;
use self::rule::Rule;
use crate::abi::{Checks, Facts, Interface, Provisions, Signature};
use crate::cpu::Cpu;
use crate::llvm::{self, Machine, Pragmas};
use crate::model::EntryPoint;

/// How code is made, whatever the kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Settings {
    pub cpu: Cpu,
    /// How many work-items a gang should have.
    pub width: Option<u32>,
    /// For a kernel that sees its sub-groups.
    pub sub_group_size: Option<u32>,
    /// A shader's `debugPrintfEXT` prints. It has no other effect, so code that nobody listens to leaves it out.
    pub keeps_debug_prints: bool,
    pub provisions: Provisions,
    /// A read outside a buffer gives zeros, and a write there does nothing.
    pub is_robust: bool,
    /// The code keeps its source lines, and what variables it can.
    pub is_debugged: bool,
    pub constraints: Constraints,
    pub checks: Option<Checks>,
    pub pragmas: Pragmas,
    /// The imports that the embedder defines.
    pub imports: Vec<String>,
}

impl Settings {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            width: None,
            sub_group_size: None,
            keeps_debug_prints: false,
            provisions: Provisions::default(),
            is_robust: false,
            is_debugged: false,
            constraints: Constraints::default(),
            checks: None,
            pragmas: Pragmas::default(),
            imports: Vec::new(),
        }
    }
}

pub(crate) struct Request<'a> {
    pub entry: &'a EntryPoint,
    pub signature: &'a Signature,
    pub facts: &'a Facts,
    pub settings: &'a Settings,
    pub machine: &'a Machine,
    /// The name of the work-group function.
    pub symbol: &'a str,
    /// Without this, [`Lowered::explanation`] is empty.
    pub explains: bool,
    pub cancelled: Cancelled<'a>,
}

/// Says that the code is no longer wanted. The lowering then fails at the end of its present step.
pub(crate) type Cancelled<'a> = &'a dyn Fn() -> bool;

pub(crate) struct Lowered<'c> {
    /// Optimised and verified.
    pub module: llvm::Module<'c>,
    pub interface: Interface,
    pub explanation: String,
    /// Other plans that may be faster, the likeliest first.
    pub alternatives: Vec<Constraints>,
    /// It calls `printf`.
    pub prints: bool,
    /// In code that reports its blocks, the terminators of those that are not known to be dead.
    pub live_blocks: Vec<u32>,
}
