//! `--call`, `--accumulate` and their kin.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches, Command};
use spirl::element::{Call, Feed, Operand, Pipeline, Reducer};
use spirl::{Module, Scalar};

use super::module::ModuleOptions;
use crate::Usage;
use crate::array::{is_number, parse_numbers, parse_type};

#[derive(clap::Args)]
pub struct Calls {
    #[command(flatten)]
    calls: Occurrences,
    /// A reduction's `void f(A *accumulator, ...)`, and its arguments after the first
    #[arg(long, value_names = ["FN", "ARG"], num_args = 1.., allow_negative_numbers = true, action = ArgAction::Set, requires = "combine")]
    accumulate: Vec<String>,
    /// Its `void g(A *accumulator, const A *other)`, or an accumulator whose one input is an A
    #[arg(long, value_name = "FN", requires = "accumulate")]
    combine: Option<String>,
    /// Its `void i(A *accumulator)`, which gives the combiner's identity [default: zeros]
    #[arg(long, value_name = "FN", requires = "accumulate")]
    init: Option<String>,
    /// Its `void h(R *result, const A *accumulator)`
    #[arg(long, value_name = "FN", requires = "accumulate")]
    finish: Option<String>,
    /// Another module, to link with the first
    #[arg(long, value_name = "OTHER.spv")]
    link: Vec<PathBuf>,
}

/// The words of each `--call`, which clap's derive would run together.
struct Occurrences(Vec<Vec<String>>);

impl clap::FromArgMatches for Occurrences {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let calls = matches.get_occurrences::<String>("call").into_iter().flatten();
        Ok(Self(calls.map(|words| words.cloned().collect()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl clap::Args for Occurrences {
    fn augment_args(command: Command) -> Command {
        let call = Arg::new("call")
            .long("call")
            .value_names(["FN", "ARG"])
            .num_args(1..)
            .allow_negative_numbers(true)
            .action(ArgAction::Append);
        command.arg(
            call.help("An exported function and its arguments; several run one after the other"),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

/// An argument that stands for an operand: a file when running, a type when compiling.
#[derive(Clone)]
pub enum OperandText {
    Named(String),
    Numbers(Scalar, Vec<u8>),
}

/// A call, with a word for each of its operands.
#[derive(Clone)]
pub struct Spelled {
    pub call: Call,
    pub words: Vec<OperandText>,
}

/// What the calls are read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To run now, on files. A number is passed with the run.
    Run,
    /// To compile ahead of time, for types. A number is fixed in the code.
    Compile,
}

fn read_call(words: &[String], purpose: Purpose) -> Result<Spelled> {
    let (mut feeds, mut operands) = (Vec::new(), Vec::new());
    for text in &words[1..] {
        let (feed, operand) = read_argument(text, purpose)?;
        feeds.push(feed);
        operands.extend(operand);
    }
    Ok(Spelled { call: Call::new(&words[0], feeds), words: operands })
}

/// What a parameter is fed, and the operand that it takes, if it takes one.
fn read_argument(text: &str, purpose: Purpose) -> Result<(Feed, Option<OperandText>)> {
    let named = |feed, name: &str| (feed, Some(OperandText::Named(name.into())));
    Ok(match text.split_once(':').unwrap_or_default() {
        _ if let Some(feed) = Feed::named(text) => (feed, None),
        ("data", name) => named(Feed::Data, name),
        ("uniform", name) => named(Feed::Uniform, name),
        (prefix, numbers) if let Some(ty) = parse_type(prefix) => {
            let bytes =
                parse_numbers(ty, numbers).map_err(|error| Usage(format!("{text}: {error:#}")))?;
            let feed = match purpose {
                Purpose::Run => Feed::Uniform,
                Purpose::Compile => Feed::Constant(bytes.clone()),
            };
            (feed, Some(OperandText::Numbers(ty, bytes)))
        }
        _ if is_number(text) => {
            bail!(Usage(format!("{text} needs its type, as in i32:5 or f32:0.5")))
        }
        _ => named(Feed::Array, text),
    })
}

impl Calls {
    pub fn reduces(&self) -> bool {
        !self.accumulate.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.calls.0.is_empty() && !self.reduces()
    }

    pub fn load(&self, module: &ModuleOptions) -> Result<Module> {
        if self.link.is_empty() {
            return module.load();
        }
        module.spec.load_linked(&[std::slice::from_ref(&module.input), &self.link].concat())
    }

    /// Every call, the accumulator last.
    pub fn spelled(&self, purpose: Purpose) -> Result<Vec<Spelled>> {
        self.calls
            .0
            .iter()
            .chain(self.reduces().then_some(&self.accumulate))
            .map(|words| read_call(words, purpose))
            .collect()
    }

    pub fn pipeline(&self, spelled: &[Spelled]) -> Pipeline {
        let mut calls: Vec<_> = spelled.iter().map(|it| it.call.clone()).collect();
        let Some(combine) = &self.combine else { return Pipeline::map(calls) };
        let accumulate = calls.pop().expect("clap lets --combine come only with --accumulate");
        let mut reducer = Reducer::new(accumulate, combine);
        (reducer.init, reducer.finish) = (self.init.clone(), self.finish.clone());
        Pipeline::reduce(calls, reducer)
    }

    /// The whole pipeline, once the types that stand in for files are found to fit.
    pub fn for_code(&self, module: &Module) -> Result<Pipeline> {
        let spelled = self.spelled(Purpose::Compile)?;
        let pipeline = self.pipeline(&spelled);
        for (operand, word) in
            pipeline.expand(module)?.operands().iter().zip(spelled.iter().flat_map(|it| &it.words))
        {
            match word {
                OperandText::Numbers(ty, bytes) => check_numbers(operand, *ty, bytes)?,
                OperandText::Named(name) if name == "struct" => {
                    ensure!(
                        operand.element.is_record || operand.feed == Feed::Data,
                        operand.refuse("a struct")
                    );
                }
                OperandText::Named(name) => {
                    let (ty, count) = name
                        .split_once('x')
                        .map_or((name.as_str(), Some(1)), |(ty, count)| (ty, count.parse().ok()));
                    let Some((ty, count)) = parse_type(ty).zip(count) else {
                        bail!(Usage(format!(
                            "{name} is no element type, such as f32, u8x4 or struct"
                        )));
                    };
                    ensure!(operand.element.holds(ty) == Some(count), operand.refuse(name));
                }
            }
        }
        Ok(pipeline)
    }
}

pub fn check_numbers(operand: &Operand, ty: Scalar, bytes: &[u8]) -> Result<()> {
    let (element, count) = (&operand.element, bytes.len() * 8 / ty.bits() as usize);
    let fits = element.bytes == bytes.len() as u64
        && (element.is_record || element.holds(ty).is_some())
        && (0..element.bytes).step_by(ty.bits() as usize / 8).all(|at| element.takes(at, ty));
    ensure!(
        fits,
        operand.refuse(if count == 1 { ty.to_string() } else { format!("{ty}x{count}") })
    );
    Ok(())
}
