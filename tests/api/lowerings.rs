//! Every way into lowering, with options and arguments that are chosen at random, for the fuzzer.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use spirl::element::{Call, Feed, Pipeline, Reducer};
use spirl::reflect::ExecutionModel;
use spirl::runtime::{
    Addressing, Argument, Filter, Grid, Image, Kernel, Options, Program, Renderer, Runtime, Sampler,
};
use spirl::{CodeForm, Compiler, ErrorKind, Export, Gpu, Module, Parameter, ParameterKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Lower,
    Bundle,
    Launch,
    CheckedLaunch,
    Picture,
    Elements,
    Gpu,
    Stub,
}

/// How many modules each way has compiled, and how many it has refused.
#[derive(Default)]
pub struct Tally(BTreeMap<Way, [u64; 2]>);

impl Tally {
    /// Compiles a module in one way, and runs nothing. Only an internal error is an error: much that
    /// translates cannot run. The choices follow from `bytes`, so a saved module fails again alike.
    pub fn lower(&mut self, module: &Module, bytes: &[u8]) -> Result<()> {
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        let rng = &mut Rng::with_seed(hasher.finish());
        let reflection = module.reflect();
        let entry = rng.choice(&reflection.entry_points);
        let functions: Vec<_> =
            reflection.exports.iter().filter(|it| it.is_function).map(|it| &*it.name).collect();

        let mut ways = match entry.map(|it| it.stage) {
            None => Vec::new(),
            Some(ExecutionModel::Kernel | ExecutionModel::GLCompute) => {
                vec![Way::Lower, Way::Lower, Way::Bundle, Way::Gpu]
            }
            Some(ExecutionModel::Fragment) => vec![Way::Lower, Way::Picture],
            Some(_) => vec![Way::Lower],
        };
        ways.extend(entry.iter().flat_map(|_| [Way::Launch, Way::Launch, Way::CheckedLaunch]));
        ways.extend(entry.filter(|it| it.stage == ExecutionModel::GLCompute).map(|_| Way::Stub));
        ways.extend(functions.first().map(|_| Way::Elements));
        let Some(way) = rng.choice(ways) else { return Ok(()) };

        let name = entry.map_or("", |it| &it.name);
        let outcome = match way {
            Way::Lower => {
                let group_size = rng.bool().then(|| group_size(rng));
                compiler(rng)?.lower(module, Some(name), group_size, CodeForm::Object).map(drop)
            }
            Way::Bundle => {
                let export = Export::EntryPoint { name: name.into(), group_size: None };
                compiler(rng)?.bundle(module, &[export], CodeForm::Object).map(drop)
            }
            Way::Launch | Way::CheckedLaunch | Way::Picture => prepare(module, name, way, rng),
            Way::Elements => elements(module, &functions, rng),
            Way::Gpu => {
                let gpu = Gpu::new(if rng.bool() { "nvptx64" } else { "amdgcn" }, None);
                gpu.and_then(|gpu| module.translate_for(&gpu, &Default::default())).map(drop)
            }
            Way::Stub => module.stub(&Default::default()).map(drop),
        };
        self.0.entry(way).or_default()[usize::from(outcome.is_err())] += 1;
        outcome.or_else(|error| (error.kind() != ErrorKind::Internal).then_some(()).ok_or(error))
    }

    pub fn compiled(&self) -> u64 {
        self.0.values().map(|counts| counts[0]).sum()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} were compiled", self.compiled())?;
        self.0.iter().try_for_each(|(way, [compiled, refused])| {
            write!(f, "; {way:?}: {compiled}, and {refused} refused")
        })
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn with_any_width(compiler: Compiler, rng: &mut Rng) -> Result<Compiler> {
    match rng.u8(..3) {
        0 => compiler.with_width(pick(rng, &[1, 1, 2, 4, 8, 16, 32])),
        _ => Ok(compiler),
    }
}

fn compiler(rng: &mut Rng) -> Result<Compiler> {
    let cpu = pick(rng, &["x86-64", "x86-64-v3", "x86-64-v3", "x86-64-v4", "aarch64"]);
    with_any_width(Compiler::for_cpu(cpu)?, rng)
}

fn group_size(rng: &mut Rng) -> [u64; 3] {
    pick(rng, &[[1, 1, 1], [3, 1, 1], [64, 1, 1], [8, 8, 1], [1, 16, 1], [5, 2, 3]])
}

/// Compiles for the sizes and the arguments of one launch.
fn prepare(module: &Module, name: &str, way: Way, rng: &mut Rng) -> Result<()> {
    let mut options = Options::default();
    // The baseline lacks the most instructions, for which LLVM may call what the JIT does not have.
    let baseline = if cfg!(target_arch = "x86_64") { "x86-64" } else { "aarch64" };
    let cpu = pick(rng, &["native", "native", baseline]);
    options.compiler = with_any_width(Compiler::for_cpu(cpu)?, rng)?;
    if way == Way::CheckedLaunch {
        options.compiler = options.compiler.with_checks(1000);
    }
    options.eager = rng.u8(..4) > 0;
    let program = Program::new(&Runtime::new(options)?, module.clone())?;
    let renderer =
        (way == Way::Picture).then(|| Renderer::new(&program, Some(name))).transpose()?;
    let kernel = match &renderer {
        Some(renderer) => renderer.kernel().clone(),
        None => program.kernel(Some(name))?,
    };

    let mut memory = vec![vec![0_u8; 1 << 16]; kernel.parameters().len().min(64)];
    let number = pick(rng, &[0, 1, 3, 16, 100, u64::MAX]).to_le_bytes();
    let longest = kernel.parameters().iter().filter(|it| it.kind == ParameterKind::Value);
    let values = number.repeat(longest.map(|it| it.bytes as usize).max().unwrap_or(0));
    let arguments = (kernel.parameters().iter().zip(&mut memory))
        .map(|(parameter, memory)| argument(parameter, memory, &values, rng))
        .collect::<Result<Vec<_>>>()?;
    match renderer {
        Some(renderer) => renderer.prepare(&arguments).map(drop),
        None => prepare_grid(&kernel, &arguments, rng),
    }
}

fn prepare_grid(kernel: &Kernel, arguments: &[Argument], rng: &mut Rng) -> Result<()> {
    let group_size = kernel.required_group_size().unwrap_or_else(|| group_size(rng));
    let has_ports = kernel.parameters().iter().any(|it| it.port.is_some());
    let counts = pick(rng, &[[1, 1, 1], [7, 1, 1], [4, 3, 1], [2, 2, 2]]);
    let size = [0, 1, 2].map(|axis| group_size[axis].saturating_mul(counts[axis]));
    let grid = match rng.u8(..4) {
        _ if has_ports => Grid::items(&[64]),
        0 if !kernel.is_shader() => Grid::items(&[100]).with_offset(&[5]),
        _ => Grid::items(&size).with_group_size(&group_size),
    };
    kernel.prepare(grid, arguments).map(drop)
}

fn argument<'a>(
    parameter: &Parameter,
    memory: &mut [u8],
    values: &'a [u8],
    rng: &mut Rng,
) -> Result<Argument<'a>> {
    let addressing = [Addressing::ClampToEdge, Addressing::Clamp, Addressing::Repeat];
    let filter = pick(rng, &[Filter::Nearest, Filter::Linear]);
    let sampler = Sampler::new(filter, pick(rng, &addressing), true);
    let format = match parameter.element.is_some_and(|it| !it.is_float()) {
        true => pick(rng, &["rgba8ui", "r32i", "rg16ui"]),
        false => pick(rng, &["rgba8", "srgba8", "r32f", "rgba16f", "rgba32f"]),
    };
    let image = Image::new(memory, format.parse()?, [16, 1, 1]);
    Ok(match parameter.kind {
        ParameterKind::Value => Argument::Value(&values[..parameter.bytes as usize]),
        ParameterKind::Local => Argument::Local(1024),
        ParameterKind::Image(_) => Argument::Image(image),
        ParameterKind::SampledImage(_) => Argument::SampledImage(image, sampler),
        ParameterKind::Sampler => Argument::Sampler(sampler),
        _ => Argument::buffer(memory),
    })
}

/// Compiles the first of some random pipelines that fits, or else a function as it is.
fn elements(module: &Module, functions: &[&str], rng: &mut Rng) -> Result<()> {
    use Feed::{Array, Coordinate, Data, Extent, Output, Previous, Uniform};
    let feeds = [Array, Array, Array, Uniform, Coordinate(0), Extent(1), Data, Output, Previous];
    let call = |rng: &mut Rng| {
        let feeds = (0..rng.u8(..4)).map(|_| feeds[rng.usize(..feeds.len())].clone());
        let feeds: Vec<_> = feeds.collect();
        Call::new(pick(rng, functions), feeds)
    };
    let mut candidates = (0..rng.usize(..100)).map(|_| {
        let calls: Vec<_> = (0..rng.u8(..3)).map(|_| call(rng)).collect();
        match rng.bool() {
            true => Pipeline::map(calls),
            false => Pipeline::reduce(calls, Reducer::new(call(rng), pick(rng, functions))),
        }
    });
    let export = match candidates.find(|pipeline| pipeline.expand(module).is_ok()) {
        Some(pipeline) => Export::Pipeline { name: "pipeline".into(), pipeline },
        None => Export::Function { old: pick(rng, functions).into(), new: "function".into() },
    };
    compiler(rng)?.bundle(module, &[export], CodeForm::Object).map(drop)
}
