//! Runs element kernels over dense arrays.

use super::watch::Watch;
use super::{Argument, Dispatch, Grid, Memory, Program, Runtime};
use crate::element::{self, Element, Expansion, Feed, STRANDS};
use crate::{Error, Result};

/// A map or a reduction with its arrays, compiled and ready. It can run any number of times.
#[derive(Debug)]
pub struct Task {
    dispatches: Vec<Dispatch>,
    reduction: Option<ReductionMemory>,
}

/// The memory that a reduction's kernels share.
#[derive(Debug)]
struct ReductionMemory {
    _partials: Memory,
    /// The initial value, and that value combined with itself.
    probe: Memory,
    accumulator: Element,
}

impl ReductionMemory {
    /// Each strand starts from the initial value, so one that adds to itself would count many times.
    fn check_initial_value(&self) -> Result<()> {
        let (initial, doubled) = self.probe.split_at(self.accumulator.bytes as usize);
        let mut spans =
            self.accumulator.spans().into_iter().map(|it| it.start as usize..it.end as usize);
        if spans.all(|span| initial[span.clone()] == doubled[span]) {
            return Ok(());
        }
        Err(Error::usage(
            "the initial value is not the combiner's identity: combining it with itself changes it",
        ))
    }
}

/// An argument that owns the bytes of its number, which an [`Argument::Value`] only borrows.
enum OwnedArgument<'a> {
    Number([u8; 8]),
    Other(Argument<'a>),
}

fn numbers<'a>(values: impl IntoIterator<Item = u64>) -> impl Iterator<Item = OwnedArgument<'a>> {
    values.into_iter().map(|value| OwnedArgument::Number(value.to_ne_bytes()))
}

fn prepare(
    program: &Program,
    name: &str,
    size: &[u64],
    pending: &[OwnedArgument<'_>],
) -> Result<Dispatch> {
    let arguments = pending.iter().map(|it| match it {
        OwnedArgument::Number(bytes) => Argument::Value(bytes),
        &OwnedArgument::Other(argument) => argument,
    });
    program.kernel(Some(name))?.prepare(Grid::items(size), &arguments.collect::<Vec<_>>())
}

/// Checks that a buffer is exactly a dense array, and gives it with its strides.
fn array<'a>(
    what: &str,
    given: Argument<'a>,
    element_bytes: u64,
    [x, y, z]: [u64; 3],
) -> Result<Vec<OwnedArgument<'a>>> {
    let row = x.saturating_mul(element_bytes);
    let (plane, bytes) = (row.saturating_mul(y), row.saturating_mul(y).saturating_mul(z));
    match given {
        Argument::Buffer(buffer) if buffer.len() as u64 == bytes => {
            Ok([OwnedArgument::Other(given)].into_iter().chain(numbers([row, plane])).collect())
        }
        _ => Err(Error::usage(format_args!("{what} must be a buffer of {bytes} bytes"))),
    }
}

/// Checks what the caller gives for the operands that are no constants.
fn feed<'a>(
    expansion: &Expansion,
    operands: &[Argument<'a>],
    range: [u64; 3],
) -> Result<Vec<OwnedArgument<'a>>> {
    let wanted: Vec<_> =
        expansion.operands().iter().filter(|it| !matches!(it.feed, Feed::Constant(_))).collect();
    if wanted.len() != operands.len() {
        return Err(Error::usage(format_args!(
            "wrong number of operands: {} for {}",
            operands.len(),
            wanted.len()
        )));
    }
    let mut arguments = Vec::new();
    for (operand, &given) in wanted.into_iter().zip(operands) {
        let what = format!("parameter {} of {}", operand.parameter, operand.function);
        match operand.feed {
            Feed::Array => arguments.extend(array(&what, given, operand.element.bytes, range)?),
            _ => arguments.push(OwnedArgument::Other(given)),
        }
    }
    Ok(arguments)
}

impl Task {
    /// `extent` counts the items along x, y and z, of which x varies fastest in memory. There is an
    /// argument for each of [`Expansion::operands`] that is no constant. `result` is a buffer with an
    /// element for each item, or with one for a reduction.
    pub fn new(
        runtime: &Runtime,
        expansion: &Expansion,
        extent: [u64; 3],
        operands: &[Argument<'_>],
        result: Argument<'_>,
    ) -> Result<Self> {
        let items = extent.iter().try_fold(1u64, |all, &it| all.checked_mul(it));
        let items = items.ok_or_else(|| Error::limit("the number of items", u64::MAX))?;
        // One long row fills the lanes best.
        let range = if expansion.goes_by_rows && items > 0 { extent } else { [items, 1, 1] };
        let mut arguments: Vec<_> = numbers(extent).collect();
        arguments.extend(feed(expansion, operands, range)?);

        let program = Program::new(runtime, expansion.module.clone())?;
        let result_bytes = expansion.result().bytes;
        let Some(helpers) = &expansion.helpers else {
            arguments.extend(array("the result", result, result_bytes, range)?);
            return Ok(Self {
                dispatches: vec![prepare(&program, element::MAIN, &range, &arguments)?],
                reduction: None,
            });
        };
        array("the result", result, result_bytes, [1; 3])?;
        let chunks = element::chunks(range);
        let accumulators = |count: u64| {
            Memory::zeroed((count * helpers.accumulator.bytes) as usize).map_err(|error| {
                Error::system(format_args!("cannot allocate the partial results: {error}"))
            })
        };
        let (mut memory, mut probe) = (accumulators(chunks * STRANDS)?, accumulators(2)?);
        let partials = Argument::buffer(&mut memory);
        let bounds = numbers(range.into_iter().flat_map(|end| [0, end]));
        let main: Vec<_> = bounds
            .chain(arguments)
            .chain([OwnedArgument::Other(partials)])
            .chain(numbers([chunks]))
            .collect();
        let count = if items == 0 { 1 } else { chunks * STRANDS };
        let fold = [
            OwnedArgument::Other(partials),
            OwnedArgument::Number(count.to_ne_bytes()),
            OwnedArgument::Other(result),
            OwnedArgument::Other(Argument::buffer(&mut probe)),
        ];
        let dispatches = vec![
            prepare(&program, element::MAIN, &[STRANDS, chunks], &main)?,
            prepare(&program, element::FOLD, &[1], &fold)?,
        ];
        let accumulator = helpers.accumulator.clone();
        Ok(Self {
            dispatches,
            reduction: Some(ReductionMemory { _partials: memory, probe, accumulator }),
        })
    }

    /// The launch that visits the items.
    pub fn dispatch(&self) -> &Dispatch {
        &self.dispatches[0]
    }

    /// Runs on the runtime's threads, and returns when the result is there.
    ///
    /// # Safety
    /// As for [`Dispatch::run`]. No two threads may run one task at once.
    pub unsafe fn run(&self) -> Result<()> {
        // SAFETY: the caller vouches for the task.
        unsafe { self.run_with(None) }
    }

    /// The same, but it can be stopped as in [`Dispatch::run_until`].
    ///
    /// # Safety
    /// As for [`Task::run`].
    pub unsafe fn run_until(&self, should_stop: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        // SAFETY: the caller vouches for the task.
        unsafe { self.run_with(Some(&Watch::new(should_stop))) }
    }

    /// # Safety
    /// As for [`Task::run`].
    unsafe fn run_with(&self, watch: Option<&Watch>) -> Result<()> {
        for dispatch in &self.dispatches {
            // SAFETY: the caller vouches for the functions and the arrays, and the partial values are ours.
            unsafe { dispatch.run_with(watch)? };
        }
        self.reduction.as_ref().map_or(Ok(()), ReductionMemory::check_initial_value)
    }
}
