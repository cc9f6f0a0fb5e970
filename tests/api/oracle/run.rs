//! Compiles a program for a launch, runs it between guard pages, and compares it with the reference.
#![allow(unsafe_code)]

use std::time::Duration;

use spirl::runtime::{Argument, Dispatch, Grid, Kernel};
use spirl::{Compiler, Module, Specialization};

use super::arrays::{PACKED, Space, TWIN, WITNESSES};
use super::generate::Program;
use super::guarded::Guarded;
use super::language::Language;
use super::launch::Launch;
use super::machine::Machine;
use crate::children::{Outcome, limit_time};

/// A compilation or a run that takes so long will never end.
const COMPILING: Duration = Duration::from_secs(60);
const RUNNING: Duration = Duration::from_secs(1);

/// What the compiler is told of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Variant {
    /// What many launches share.
    General,
    /// Also its sizes and its integer arguments.
    Exact,
}

/// For a child process, which says how far it got in case it does not return.
pub fn check(program: &Program, module: &[u8], launch: &Launch) -> Outcome {
    let mut sizes = Specialization::default();
    if program.language == Language::Glsl {
        for (id, size) in (0..).zip(launch.group_size) {
            sizes.set_bits(id, size);
        }
    }
    let module = Module::parse(module).and_then(|module| module.specialize(&sizes));
    let module = module.map_err(|error| error.to_string())?;
    for variant in [Variant::General, Variant::Exact] {
        eprint!("{variant:?} variant: ");
        check_variant(program, module.clone(), launch, variant)?;
        eprint!("right. ");
    }
    Ok(())
}

fn check_variant(program: &Program, module: Module, launch: &Launch, variant: Variant) -> Outcome {
    let contents: Vec<_> = program.arrays.iter().map(|array| array.contents(launch)).collect();
    let buffers: Vec<_> = contents.iter().map(|it| Guarded::new(it, launch.guards_end)).collect();

    limit_time(COMPILING);
    // A plan that the kernel refuses loses its last choice, until it is taken.
    let [safe, bold] = &launch.plan;
    let mut bold: Vec<_> = bold.split_whitespace().collect();
    let dispatch = loop {
        let plan = format!("{safe} {}", bold.join(" "));
        let kernel =
            kernel(module.clone(), launch, &plan, variant).map_err(|error| error.to_string())?;
        match prepare(program, &kernel, launch, &buffers) {
            Err(error) if error.problem().contains("cannot run with") && bold.pop().is_some() => {}
            outcome => break outcome.map_err(|error| error.to_string())?,
        }
    };

    eprint!("compiled, ");
    limit_time(RUNNING);
    let scratch = Guarded::new(&vec![0xa5; dispatch.scratch_bytes()], true);
    // SAFETY: the memory is live, and whatever else the program does ends with this process.
    unsafe { dispatch.run_groups(0..dispatch.groups(), &mut *scratch.bytes) }
        .map_err(|error| error.to_string())?;

    limit_time(Duration::ZERO);
    // SAFETY: the mappings are live, and the run has ended.
    let found: Vec<&[u8]> = buffers.iter().map(|it| unsafe { &*it.bytes }).collect();
    let mut memory = contents;
    memory[WITNESSES] = found[WITNESSES].to_vec();
    let expected =
        Machine::run(program, launch, dispatch.interface().sub_group_size as usize, memory);
    for array in program.arrays.iter().filter(|array| array.space == Space::Global) {
        array.compare(program.language, found[array.number], &expected[array.number])?;
    }
    Ok(())
}

fn kernel(module: Module, launch: &Launch, plan: &str, variant: Variant) -> spirl::Result<Kernel> {
    let mut compiler = Compiler::for_cpu(launch.cpu)?.with_plan(plan)?;
    if let Some(width) = launch.width {
        compiler = compiler.with_width(width)?;
    }
    let program = crate::support::program(module, |options| {
        options.compiler = compiler;
        options.threads = 1;
        options.eager = variant == Variant::Exact;
    });
    program.kernel(None)
}

fn prepare(
    program: &Program,
    kernel: &Kernel,
    launch: &Launch,
    buffers: &[Guarded],
) -> spirl::Result<Dispatch> {
    let memory = |array: usize| {
        let bytes = buffers[if array == TWIN && launch.aliases { PACKED } else { array }].bytes;
        match program.arrays[array].space {
            Space::Passed => Argument::Local(bytes.len() as u64),
            _ if launch.gives_buffer_sizes => Argument::Buffer(bytes),
            _ => Argument::Pointer(bytes.cast()),
        }
    };
    let [few, some] = launch.scalars;
    let scalars = [launch.length as u32, few, some].map(u32::to_ne_bytes);
    let mut arguments = Vec::new();
    match program.language {
        Language::OpenCl => {
            arguments.extend(program.parameters.iter().map(|&array| memory(array)));
            arguments.extend(scalars.iter().map(|bytes| Argument::Value(bytes)));
        }
        // A shader takes only the resources that it uses.
        Language::Glsl => {
            for parameter in kernel.parameters() {
                arguments.push(match parameter.binding {
                    Some(place) => memory(place.binding as usize),
                    None => Argument::Value(scalars.as_flattened()),
                });
            }
        }
    }
    let [size, group_size, offset] =
        [&launch.size, &launch.group_size, &launch.offset].map(|it| &it[..launch.dimensions]);
    let grid = Grid::items(size).with_offset(offset);
    let grid = if launch.gives_group_size { grid.with_group_size(group_size) } else { grid };
    kernel.prepare(grid, &arguments)
}
