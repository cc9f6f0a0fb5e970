//! Applies functions of single values to whole arrays: for-each, fusion and reduction.
//!
//! An *element kernel* is any function that a Kernel module exports. SPIR-V does not say what its
//! parameters mean, so each [`Call`] does. A [`Pipeline`] of calls expands into ordinary kernels,
//! written as SPIR-V, and from there takes the way of any other.
//!
//! ```
//! use spirl::Module;
//! use spirl::element::{Call, Feed, Pipeline};
//! use spirl::runtime::{Argument, Options, Runtime, Task};
//!
//! let module = Module::parse(&std::fs::read("spirv-samples/elements.spv")?)?;
//! let calls = [Call::new("square", [Feed::Array]), Call::new("scale", [Feed::Previous, Feed::Uniform])];
//! let expansion = Pipeline::map(calls).expand(&module)?;
//!
//! let (mut x, mut y) = ([1.0_f32, 2.0, 3.0], [0.0_f32; 3]);
//! let factor = 10.0_f32.to_ne_bytes();
//! let operands = [Argument::buffer(&mut x), Argument::Value(&factor)];
//! let runtime = Runtime::new(Options::default())?;
//! let task = Task::new(&runtime, &expansion, [3, 1, 1], &operands, Argument::buffer(&mut y))?;
//! // SAFETY: the arrays are live, and the functions touch nothing but their parameters.
//! unsafe { task.run()? };
//! assert_eq!(y, [10.0, 40.0, 90.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bind;
mod code;
mod kernels;
mod layout;
mod reach;
mod signs;

use std::sync::Arc;

pub(crate) use bind::exported;
pub(crate) use kernels::{FOLD, Helpers, MAIN, STRANDS, chunks};
pub use layout::{Element, Run};

use crate::{Error, Module, Result};

/// What a parameter of an element kernel is given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feed {
    /// The item's element of an array. A pointer parameter gets the address of a copy.
    Array,
    /// The item's place along an axis: 0 is x, 1 is y and 2 is z.
    Coordinate(usize),
    /// The number of items along an axis.
    Extent(usize),
    /// One value for all items, given with each run.
    Uniform,
    /// The bytes of one scalar or vector for all items, fixed in the code.
    Constant(Vec<u8>),
    /// The address of a whole buffer.
    Data,
    /// The result of the call before.
    Previous,
    /// A pointer through which the function gives its result.
    Output,
}

impl Feed {
    /// The feed that one of these words stands for: `_` for the previous result, `out`, `x`, `y`, `z`, `size-x`,
    /// `size-y` and `size-z`.
    pub fn named(word: &str) -> Option<Self> {
        let axis = |name: &str| ["x", "y", "z"].iter().position(|&it| it == name);
        match (word, word.strip_prefix("size-")) {
            ("_", _) => Some(Self::Previous),
            ("out", _) => Some(Self::Output),
            (_, Some(name)) => axis(name).map(Self::Extent),
            _ => axis(word).map(Self::Coordinate),
        }
    }
}

/// An exported function, and what each of its parameters is given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The name that it is exported by.
    pub function: String,
    /// One for each parameter, less an accumulator or the hidden pointer to a struct result.
    pub feeds: Vec<Feed>,
}

impl Call {
    /// A call of the function of that name.
    pub fn new(function: impl Into<String>, feeds: impl Into<Vec<Feed>>) -> Self {
        Self { function: function.into(), feeds: feeds.into() }
    }
}

/// The functions that reduce items to one value of a type `A`.
///
/// Items are accumulated in many strands that each start from the initial value, so that must be the
/// combiner's identity, and the combiner must be associative and commutative. A run fails if combining
/// the initial value with itself changes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reducer {
    /// `void f(A *accumulator, …)`.
    pub accumulate: Call,
    /// `void g(A *accumulator, const A *other)`, or an accumulator whose one input is an `A`.
    pub combine: String,
    /// `void i(A *accumulator)`. Without it, `A` starts as zeros.
    pub init: Option<String>,
    /// `void h(R *result, const A *accumulator)`. Without it, the result is the `A`.
    pub finish: Option<String>,
}

impl Reducer {
    /// A reduction that starts from zeros and gives its accumulator.
    pub fn new(accumulate: Call, combine: impl Into<String>) -> Self {
        Self { accumulate, combine: combine.into(), init: None, finish: None }
    }
}

/// Calls that run one after the other on each item, with no arrays between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    calls: Vec<Call>,
    reducer: Option<Reducer>,
}

/// A parameter that takes an array, a uniform or data with each run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operand {
    /// The function that has the parameter.
    pub function: String,
    /// The parameter's name, or else its position.
    pub parameter: String,
    /// What it is given.
    pub feed: Feed,
    /// Its type, or for data the type that it points at.
    pub element: Element,
}

impl Operand {
    /// The value that the bytes of a uniform are. A vector of three is passed in the room of four.
    pub fn padded(&self, bytes: &[u8]) -> Vec<u8> {
        let mut value = bytes.to_vec();
        if !self.element.is_record {
            value.resize(bytes.len().next_power_of_two(), 0);
        }
        value
    }

    /// The error for something that it cannot take.
    pub fn refuse(&self, given: impl std::fmt::Display) -> Error {
        let Self { parameter, function, element, .. } = self;
        Error::usage(format_args!(
            "parameter {parameter} of {function} takes {element}, and was given {given}"
        ))
    }
}

/// A pipeline, checked against a module and written as kernels.
#[derive(Clone, Debug)]
pub struct Expansion {
    pub(crate) module: Arc<Module>,
    operands: Vec<Operand>,
    result: Element,
    /// Only a reduction has these.
    pub(crate) helpers: Option<Helpers>,
    pub(crate) is_fused: bool,
    /// Whether items keep their rows and planes, as a call that takes a coordinate needs. Otherwise
    /// they all count as one long row.
    pub(crate) goes_by_rows: bool,
}

impl Pipeline {
    /// Gives an array of the last call's results.
    pub fn map(calls: impl Into<Vec<Call>>) -> Self {
        Self { calls: calls.into(), reducer: None }
    }

    /// Gives one value. The accumulator may take the result of the last call, and there need be none.
    pub fn reduce(calls: impl Into<Vec<Call>>, reducer: Reducer) -> Self {
        Self { calls: calls.into(), reducer: Some(reducer) }
    }

    /// Finds the functions in a module, and checks that their parameters fit.
    pub fn expand(&self, module: &Module) -> Result<Expansion> {
        self.expand_part(module, None)
    }

    /// An expansion for each call, and last one for the reduction, with a [`Feed::Array`] in place of each
    /// [`Feed::Previous`]. Run in turn, they give the same bits as that of [`Pipeline::expand`].
    pub fn expand_unfused(&self, module: &Module) -> Result<Vec<Expansion>> {
        (0..self.per_item().count()).map(|only| self.expand_part(module, Some(only))).collect()
    }

    fn per_item(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().chain(self.reducer.iter().map(|it| &it.accumulate))
    }

    fn expand_part(&self, module: &Module, only: Option<usize>) -> Result<Expansion> {
        let (module, (operands, result, helpers)) = module.appending(|base, out| {
            let mut bound = bind::BoundPipeline::new(base, self)?;
            if let Some(index) = only {
                bound = bound.only(index);
            }
            let helpers = kernels::write(base, out, &bound);
            let mut result = Element::of(base, bound.result);
            if let Some(call) = bound.last() {
                signs::record(base, call, &mut result);
            }
            Ok((bound.operands(base), result, helpers))
        })?;
        // All parts agree on this, since it decides the order of a reduction's additions.
        let mut feeds = self.per_item().flat_map(|call| &call.feeds);
        let goes_by_rows = feeds.any(|it| matches!(it, Feed::Coordinate(_)));
        let is_fused = only.is_none() && self.calls.len() > 1;
        Ok(Expansion { module: module.into(), operands, result, helpers, is_fused, goes_by_rows })
    }
}

impl Expansion {
    /// The parameters that a run gives values for, constants included, in the order of the calls.
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    /// The type of each item's result, or of a reduction's one.
    pub fn result(&self) -> &Element {
        &self.result
    }

    /// Whether it gives one value, and not an array.
    pub fn reduces(&self) -> bool {
        self.helpers.is_some()
    }
}
