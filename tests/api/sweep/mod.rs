//! LLVM never ends the process: every operation compiles for every type, length, width and CPU.
//!
//! LLVM's back end fails on particular vector types, which no reading of our code can foresee. So
//! `operations` lists what the vectoriser writes, `kernel` puts each into a module, and a child
//! process compiles that to an object. The oracle checks what such code computes.

mod kernel;
mod operations;

use std::fs;
use std::path::Path;
use std::time::Duration;

use fastrand::Rng;
use spirl::{CodeForm, Compiler, ErrorKind, Module};

use self::kernel::Kernel;
use crate::assemble::assemble;
use crate::children::{Children, Outcome, alone, limit_time};
use crate::settings;

/// One of each level of vector instructions.
const CPUS: &[&str] = &["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64"];
/// These differ from their levels in how they gather.
const GATHERING_CPUS: &[&str] = &["znver3", "skylake", "znver4"];

const WIDTHS: &[u32] = &[1, 2, 4, 8, 16, 32, 64];

/// The last group may be smaller, so the code has a version with masks and one without.
const GROUP_SIZE: [u64; 3] = [128, 1, 1];

/// A compilation that takes this long will never end.
const PATIENCE: Duration = Duration::from_secs(120);

/// A kernel at one width, for some CPUs.
struct Case<'a> {
    number: usize,
    kernel: &'a Kernel,
    width: u32,
    cpus: Vec<&'static str>,
}

impl<'a> Case<'a> {
    fn new(kernels: &'a [Kernel], number: usize, width: u32) -> Self {
        let kernel = &kernels[number];
        let loads = kernel.operation.code.contains("OpLoad");
        let cpus = if loads { [CPUS, GATHERING_CPUS].concat() } else { CPUS.to_vec() };
        Self { number, kernel, width, cpus }
    }

    /// One child compiles for all the CPUs, which is cheaper. If it fails, each gets its own.
    fn check(&self, children: Children) -> Outcome {
        let text = self.kernel.assembly(self.width);
        let module = Module::parse(&assemble(&text)).map_err(|error| error.to_string())?;
        let compile_all = || self.cpus.iter().try_for_each(|cpu| self.compile(&module, cpu));
        let Err(mut failure) = children.run(compile_all) else { return Ok(()) };
        for cpu in &self.cpus {
            if children.run(|| self.compile(&module, cpu)).is_err() {
                failure += &format!("\nit fails for {cpu}");
            }
        }
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sweep");
        let saved = folder.join(format!("{}-{}.spvasm", self.number, self.width));
        fs::create_dir_all(&folder).unwrap();
        fs::write(&saved, text).unwrap();
        Err(format!("{}: {failure}", saved.display()))
    }

    fn compile(&self, module: &Module, cpu: &str) -> Outcome {
        limit_time(PATIENCE);
        let lacks_quads = self.width < 4 && self.kernel.operation.code.contains("Quad");
        match Compiler::for_cpu(cpu).unwrap().lower(
            module,
            None,
            Some(GROUP_SIZE),
            CodeForm::Object,
        ) {
            Ok(lowering) if lowering.explanation.contains("not optimised") => {
                return Err(lowering.explanation);
            }
            Ok(lowering) => assert_eq!(lowering.interface.sub_group_size, self.width),
            Err(error) if lacks_quads && error.kind() == ErrorKind::Unsupported => {}
            Err(error) => return Err(error.to_string()),
        }
        Ok(())
    }
}

fn check_all<'a>(children: Children, cases: impl Iterator<Item = Case<'a>>) {
    let (mut compilations, mut failures) = (0, 0);
    let report = |case: Case, outcome: Outcome| {
        compilations += case.cpus.len();
        if let Err(failure) = outcome {
            failures += 1;
            eprintln!("kernel {} at width {}: {}\n{failure}", case.number, case.width, case.kernel);
        }
    };
    children.run_all(settings::jobs(), cases, |case| case.check(children), report);
    eprintln!("{compilations} compilations, and {failures} cases that fail");
    assert!(compilations > 0 && failures == 0);
}

#[test]
fn a_sample_of_the_operations_compiles() {
    alone(|children| {
        let (kernels, mut rng) = (operations::kernels(), Rng::with_seed(1));
        let sample = (0..150).map(|_| {
            let case =
                Case::new(&kernels, rng.usize(..kernels.len()), *rng.choice(WIDTHS).unwrap());
            Case { cpus: vec![*rng.choice(&case.cpus).unwrap()], ..case }
        });
        check_all(children, sample);
    });
}

#[test]
#[ignore = "compiles all kernels, or those that FUZZ_KERNELS numbers; see `make fuzz`"]
fn fuzz_with_every_operation() {
    alone(|children| {
        let kernels = operations::kernels();
        let numbers = match settings::text("FUZZ_KERNELS") {
            Some(range) => {
                let (first, end) = range.split_once("..").expect("FUZZ_KERNELS is FIRST..END");
                first.parse().unwrap()..kernels.len().min(end.parse().unwrap())
            }
            None => 0..kernels.len(),
        };
        let cases = numbers.flat_map(|number| {
            if number.is_multiple_of(100) {
                eprintln!("kernel {number} of {}", kernels.len());
            }
            WIDTHS.iter().map(move |&width| (number, width))
        });
        check_all(children, cases.map(|(number, width)| Case::new(&kernels, number, width)));
    });
}
