//! The names of the pipeline's steps, and the means to run only some of them and dump the IR.

use super::Cancelled;
use crate::llvm::{AttributePlace, Linkage, Module, Value};
use crate::{Error, Result};

/// In the order in which they run. `docs/lowering.md` says what each does.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Step {
    Translate,
    LargeValues,
    Stage,
    Library,
    FastMath,
    Stack,
    Inline,
    Item,
    ForwardProgress,
    InPlace,
    Simplify,
    Unroll,
    Scalarize,
    Split,
    Propagate,
    SelectStores,
    Unset,
    JoinBarriers,
    Regions,
    Version,
    Loops,
    Addresses,
    Emit,
    Optimize,
    Finish,
}

impl Step {
    pub fn named(name: &str) -> Result<Self> {
        super::choices::parse_word("step", name)
    }
}

/// Why the pipeline ended early.
pub(super) enum Halt {
    Error(Error),
    /// The IR after the step that was asked for.
    Dump(String),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Halt {
    /// For a run that was to dump nothing.
    pub fn into_error(self) -> Error {
        match self {
            Self::Error(error) => error,
            Self::Dump(_) => Error::internal("a dump that nobody asked for"),
        }
    }

    /// The dump that a run ended with.
    pub fn into_dump<T>(outcome: Result<T, Self>) -> Result<String> {
        match outcome {
            Err(Self::Dump(text)) => Ok(text),
            Err(Self::Error(error)) => Err(error),
            Ok(_) => Err(Error::internal("the step to dump never ran")),
        }
    }
}

/// The part of the pipeline that runs.
#[derive(Clone, Copy, Default)]
pub(super) struct Watch<'a> {
    /// Earlier steps are skipped.
    pub first: Option<Step>,
    /// The pipeline halts after this step, with a dump.
    pub last: Option<Step>,
    pub cancelled: Option<Cancelled<'a>>,
}

/// Whether a function is a template: the inlined kernel or a callee, which each candidate's item is
/// copied from. The step `inline` marks those `optnone`, so that LLVM's passes leave them alone.
pub(super) fn is_template(function: Value<'_>) -> bool {
    function.attribute(AttributePlace::Function, "optnone").is_some()
}

impl Watch<'_> {
    /// Marks the end of a step.
    pub fn done(&self, step: Step, module: &Module<'_>) -> Result<(), Halt> {
        if self.cancelled.is_some_and(|cancelled| cancelled()) {
            return Err(Error::usage("the compilation was cancelled").into());
        }
        if self.last != Some(step) {
            return Ok(());
        }
        if (Step::Item..Step::Emit).contains(&step) {
            module.erase_functions(module.functions().filter(|&it| is_template(it)));
            // Few kernels read more than a few of their inputs, which LLVM drops from internal functions.
            let is_item =
                |it: &Value<'_>| !it.is_declaration() && it.value_type().result().is_void();
            module.functions().filter(is_item).for_each(|it| it.set_linkage(Linkage::Internal));
            module.run_passes_for_any_target("deadargelim").map_err(Error::internal)?;
        }
        module.run_passes_for_any_target("strip-dead-prototypes").map_err(Error::internal)?;
        Err(Halt::Dump(module.text()))
    }
}
