//! `spirl map` and `spirl reduce`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use spirl::array::{Extent, Results};
use spirl::element::{Expansion, Feed};
use spirl::runtime::{Argument, Runtime, Task};
use spirl::{Module, Scalar};

use super::arrays::LoadedOperand;
use crate::Usage;
use crate::arguments::calls::{Calls, Purpose, Spelled};
use crate::arguments::compiler::CpuOptions;
use crate::arguments::module::ModuleOptions;
use crate::arguments::values;
use crate::array::{Array, parse_type};
use crate::input::has_suffix;
use crate::launch::fault::FaultReport;
use crate::launch::timing::{RunOptions, explain, timed};
use crate::output::{Outputs, complain};

const ARGUMENTS: &str = "\
An argument is one of:
  FILE.npy, FILE.png       an array, with one element for each item; a last axis feeds a vector
  x, y, z                  the item's place; x is the last axis
  size-x, size-y, size-z   the number of items along an axis
  f32:1.5, uniform:FILE    one value for all items
  data:FILE.npy            a pointer to the whole buffer
  _                        the result of the call before
  out                      the pointer through which the function gives its result

The module runs as native code, with no checks: run only what you trust.

Example:";

/// Apply a function of single values to whole arrays
#[derive(clap::Args)]
#[command(after_help = format!("{ARGUMENTS}\n  spirl map elements.spv --call square counting.npy --call scale _ f32:0.5 -o y.npy"))]
pub struct Map {
    #[command(flatten)]
    apply: Apply,
}

/// Reduce whole arrays to one value
#[derive(clap::Args)]
#[command(after_help = format!("{ARGUMENTS}\n  spirl reduce elements.spv --accumulate add counting.npy --combine add -o sum.npy"))]
pub struct Reduce {
    #[command(flatten)]
    apply: Apply,
}

#[derive(clap::Args)]
struct Apply {
    #[command(flatten)]
    module: ModuleOptions,
    #[command(flatten)]
    calls: Calls,
    /// The file for the result, as .npy or .png; - prints it
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The type of the result's integers, such as u32, since few modules record their sign
    #[arg(long, value_name = "TYPE", value_parser = scalar_type)]
    result_type: Option<Scalar>,
    /// The items along each axis, x last [default: as the arrays have]
    #[arg(long, value_name = "[[DEPTHx]HEIGHTx]WIDTH")]
    shape: Option<String>,
    /// Run each call over all items before the next, with arrays between them
    #[arg(long)]
    no_fuse: bool,
    #[command(flatten)]
    cpu: CpuOptions,
    #[command(flatten)]
    run: RunOptions,
}

fn scalar_type(name: &str) -> Result<Scalar, &'static str> {
    parse_type(name).ok_or("it is no type such as u8, i32 or f32")
}

impl Map {
    pub fn run(self) -> Result<()> {
        let calls = &self.apply.calls;
        ensure!(
            !calls.is_empty() && !calls.reduces(),
            Usage("map takes --call, and no --accumulate".into())
        );
        self.apply.run()
    }
}

impl Reduce {
    pub fn run(self) -> Result<()> {
        ensure!(
            self.apply.calls.reduces(),
            Usage("reduce takes --accumulate and --combine".into())
        );
        self.apply.run()
    }
}

/// One pass over the items.
struct Pass {
    expansion: Expansion,
    /// The index of each among the loaded operands, or `None` for the result of the pass before.
    operands: Vec<Option<usize>>,
}

impl Apply {
    fn run(self) -> Result<()> {
        let (spelled, mut shape) = (self.calls.spelled(Purpose::Run)?, self.shape()?);
        let mut compile_ms = 0.0;
        let host = timed(&mut compile_ms, || self.run.start(self.cpu.compiler()?))?;
        let module = timed(&mut compile_ms, || self.calls.load(&self.module))?;
        let whole = timed(&mut compile_ms, || self.calls.pipeline(&spelled).expand(&module))?;
        let words = whole.operands().iter().zip(spelled.iter().flat_map(|it| &it.words));
        let given = words
            .map(|(operand, word)| LoadedOperand::load(operand, word, &mut shape))
            .collect::<Result<Vec<_>>>()?;

        let passes = if self.no_fuse {
            timed(&mut compile_ms, || self.unfused(&module, &spelled))?
        } else {
            vec![Pass { expansion: whole, operands: (0..given.len()).map(Some).collect() }]
        };
        let (tasks, arrays) =
            prepare(&host.runtime, &passes, &given, &shape, self.result_type, &mut compile_ms)?;
        let (results, result) = arrays.last().context("there is nothing to call")?;
        result.check_savable(&self.output)?;
        if self.run.explain {
            for task in &tasks {
                explain(task.dispatch())?;
            }
        }

        let run_ms = repeat(&tasks, self.run.repeat)?;
        // A picture has no signs.
        if !has_suffix(&self.output, "png")
            && let Some(guess) = results.doubtful_type(&result.data)
        {
            complain(&anyhow!(
                "warning: the module does not tell the result's sign, and {guess} is a guess; \
                 --result-type states it"
            ));
        }
        let mut outputs = Outputs::default();
        result.save(&self.output, &mut outputs)?;
        outputs.finish()?;
        let details = host.details(tasks[0].dispatch());
        self.run.finish(host, compile_ms, &run_ms, details)
    }

    fn shape(&self) -> Result<Extent> {
        let Some(text) = &self.shape else { return Ok(Extent::default()) };
        let lengths = values::shape(text)
            .map_err(|_| Usage(format!("the shape {text} is not like 480x640")))?;
        let mut extent = Extent::default();
        extent.agree(&lengths, "--shape".into())?;
        Ok(extent)
    }

    fn unfused(&self, module: &Module, spelled: &[Spelled]) -> Result<Vec<Pass>> {
        let expansions = self.calls.pipeline(spelled).expand_unfused(module)?;
        let (mut passes, mut indices) = (Vec::new(), 0..);
        for (expansion, spelled) in expansions.into_iter().zip(spelled) {
            let mut operands = Vec::new();
            for feed in &spelled.call.feeds {
                match feed {
                    Feed::Previous => operands.push(None),
                    Feed::Array | Feed::Uniform | Feed::Data => operands.push(indices.next()),
                    _ => {}
                }
            }
            passes.push(Pass { expansion, operands });
        }
        Ok(passes)
    }
}

/// An array of results, with what is known of their type.
type Filled = (Results, Array);

/// A task for each pass, and the array that it fills.
fn prepare(
    runtime: &Runtime,
    passes: &[Pass],
    given: &[LoadedOperand],
    extent: &Extent,
    result_type: Option<Scalar>,
    compile_ms: &mut f64,
) -> Result<(Vec<Task>, Vec<Filled>)> {
    let lengths =
        extent.shape().context("no argument is an array, so --shape must give the items")?;
    let types: Vec<Scalar> = given
        .iter()
        .filter_map(|it| if let LoadedOperand::Array(array) = it { array.scalar() } else { None })
        .collect();
    let (mut tasks, mut arrays) = (Vec::new(), Vec::<Filled>::new());
    for (index, Pass { expansion, operands }) in passes.iter().enumerate() {
        let lengths = if expansion.reduces() { &[] } else { lengths };
        let stated = result_type.filter(|_| index + 1 == passes.len());
        let results = Results::new(expansion.result(), stated, &types);
        let results = results.map_err(|error| Usage(error.to_string()))?;
        let result =
            Array::of(&results.item, lengths.iter().copied().chain(results.last_axis).collect())?;
        let previous = arrays.last().map(|it| Argument::Buffer(it.1.bytes()));
        let operands: Vec<_> = operands
            .iter()
            .filter_map(|it| it.map(|at| given[at].argument()).or(previous))
            .collect();
        tasks.push(timed(compile_ms, || {
            Task::new(
                runtime,
                expansion,
                extent.along_axes(),
                &operands,
                Argument::Buffer(result.bytes()),
            )
        })?);
        arrays.push((results, result));
    }
    Ok((tasks, arrays))
}

/// Runs all the tasks so many times, and returns the milliseconds of each time.
#[allow(unsafe_code)]
fn repeat(tasks: &[Task], times: u32) -> Result<Vec<f64>> {
    let _report = FaultReport::install();
    let once = |_| {
        let mut milliseconds = 0.0;
        // SAFETY: the arrays outlive the tasks, and are ours alone. The user vouches for the module.
        timed(&mut milliseconds, || tasks.iter().try_for_each(|task| unsafe { task.run() }))?;
        Ok(milliseconds)
    };
    (0..times).map(once).collect()
}
