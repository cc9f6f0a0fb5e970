//! Runs IR before legalising, after each step that changes it, and as the SPIR-V that is written of it.
//! LLVM's code generator for this CPU takes all of it as it is, and so gives the expected results.
#![allow(unsafe_code)]

mod cases;

use std::fmt::Write;

use super::{Legalizer, STEPS, freeze};
use crate::llvm::{Context, Loaded, Machine, Module};
use crate::runtime::{Argument, Grid, Options, Program, Runtime};
use crate::write::target::Target;
use crate::{Ir, Limits, WriteOptions};

/// The room for each input, and for the result of each case.
const SLOT: usize = 128;
const INPUTS: usize = 3;
const RUNS: usize = 300;

/// An integer or a float, or a vector of them.
#[derive(Clone, Copy)]
struct Shape<'t> {
    text: &'t str,
    scalar: &'t str,
    lanes: Option<usize>,
}

impl<'t> Shape<'t> {
    fn new(text: &'t str) -> Self {
        match text.trim_matches(['<', '>']).split_once(" x ") {
            Some((lanes, scalar)) => Self { text, scalar, lanes: lanes.parse().ok() },
            None => Self { text, scalar: text, lanes: None },
        }
    }

    fn lane_bits(self) -> usize {
        match self.scalar {
            "float" => 32,
            "double" => 64,
            int => int[1..].parse().unwrap(),
        }
    }

    fn bits(self) -> usize {
        self.lane_bits() * self.lanes.unwrap_or(1)
    }

    fn of(self, scalar: &str) -> String {
        self.lanes.map_or(scalar.to_owned(), |lanes| format!("<{lanes} x {scalar}>"))
    }

    fn suffix(self) -> String {
        let scalar = self.scalar.replace("float", "f32").replace("double", "f64");
        self.lanes.map_or(scalar.clone(), |lanes| format!("v{lanes}{scalar}"))
    }

    /// Defines `%to` as `%from`, with one NaN in place of any.
    fn settled(self, from: &str, to: &str) -> String {
        let ty = self.text;
        if self.scalar.starts_with('i') {
            return format!("%{to} = bitcast {ty} %{from} to {ty}\n");
        }
        let nan = format!("{} 0x7FF8000000000000", self.scalar);
        let nan = if self.lanes.is_some() { format!("{ty} splat ({nan})") } else { nan };
        let mask = self.of("i1");
        format!(
            "%{to}.nan = fcmp uno {ty} %{from}, %{from}\n%{to} = select {mask} %{to}.nan, {nan}, {ty} %{from}\n"
        )
    }
}

/// Functions that each compute `%r` from `%a`, `%b` and `%c`.
#[derive(Default)]
struct Cases {
    /// What each is called in a failure's message.
    titles: Vec<String>,
    text: String,
}

impl Cases {
    /// A case for each of `types`, with `;` between the instructions of `body`.
    ///
    /// There `$T` is the type of the inputs, `$M` a mask and `$I` an `i32` of its shape, `$S` its scalar,
    /// `$N` what it adds to an intrinsic's name, `$W` the bits of a lane, and `$(N)` the constant N of `$T`.
    fn add(&mut self, types: &[&str], result: &str, body: &str) {
        for ty in types.iter().map(|ty| Shape::new(ty)) {
            let fill = |text: &str| {
                let constant = if ty.lanes.is_some() { "splat ($S " } else { "" };
                let mut pieces = text.split("$(");
                let mut filled = pieces.next().unwrap().to_owned();
                for piece in pieces {
                    filled += constant;
                    filled += &piece.replacen(')', if ty.lanes.is_some() { ")" } else { "" }, 1);
                }
                let words = [
                    ("$T", ty.text.to_owned()),
                    ("$M", ty.of("i1")),
                    ("$I", ty.of("i32")),
                    ("$S", ty.scalar.to_owned()),
                    ("$N", ty.suffix()),
                    ("$W", ty.lane_bits().to_string()),
                ];
                words.iter().fold(filled, |text, (word, meaning)| text.replace(word, meaning))
            };
            self.function(ty, Shape::new(&fill(result)), &fill(body));
        }
    }

    fn function(&mut self, input: Shape, result: Shape, body: &str) {
        let text = &mut self.text;
        let _ = writeln!(
            text,
            "define internal void @case{}(ptr addrspace(1) %in, ptr addrspace(1) %out) {{\nentry:",
            self.titles.len()
        );
        // Whole bytes go in and out, since the other bits of a byte would be undefined.
        let (bits, whole) = (input.bits(), input.bits() + 8 - input.bits() % 8);
        for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
            let _ = writeln!(
                text,
                "%{name}.at = getelementptr i8, ptr addrspace(1) %in, i64 {}",
                index * SLOT
            );
            let _ = writeln!(
                text,
                "%{name}.whole = load i{whole}, ptr addrspace(1) %{name}.at, align 1"
            );
            let _ = writeln!(text, "%{name}.bits = trunc i{whole} %{name}.whole to i{bits}");
            let _ = writeln!(text, "%{name}.raw = bitcast i{bits} %{name}.bits to {}", input.text);
            *text += &input.settled(&format!("{name}.raw"), name);
        }
        *text += &(body.replace(';', "\n") + "\n" + &result.settled("r", "r.settled"));
        let (bits, whole) = (result.bits(), result.bits() + 8 - result.bits() % 8);
        let _ = writeln!(text, "%r.bits = bitcast {} %r.settled to i{bits}", result.text);
        let _ = writeln!(text, "%r.whole = zext i{bits} %r.bits to i{whole}");
        let _ =
            writeln!(text, "store i{whole} %r.whole, ptr addrspace(1) %out, align 1\nret void\n}}");
        self.titles.push(format!("{body}, on {}", input.text));
    }

    /// The module, in which `@all` runs each case and the kernel runs that for each work-item.
    fn module(&self) -> String {
        // The layout is this CPU's, where that matters.
        let mut text =
            "target datalayout = \"e-i64:64-i128:128\"\ntarget triple = \"spir64\"\n".to_owned();
        text += &self.text;
        text += "define void @all(ptr addrspace(1) %in, ptr addrspace(1) %out) {\n";
        for case in 0..self.titles.len() {
            let _ = writeln!(
                text,
                "%out{case} = getelementptr i8, ptr addrspace(1) %out, i64 {}",
                case * SLOT
            );
            let _ = writeln!(
                text,
                "call void @case{case}(ptr addrspace(1) %in, ptr addrspace(1) %out{case})"
            );
        }
        text + "ret void\n}\n"
    }

    fn kernel(&self) -> String {
        format!(
            "{}
            declare i64 @_Z13get_global_idj(i32)
            define spir_kernel void @k(ptr addrspace(1) %ins, ptr addrspace(1) %outs) {{
              %id = call i64 @_Z13get_global_idj(i32 0)
              %in = getelementptr [{} x i8], ptr addrspace(1) %ins, i64 %id
              %out = getelementptr [{} x i8], ptr addrspace(1) %outs, i64 %id
              call void @all(ptr addrspace(1) %in, ptr addrspace(1) %out)
              ret void
            }}",
            self.module(),
            INPUTS * SLOT,
            self.titles.len() * SLOT
        )
    }

    /// `changing` names the steps that the cases are meant for, each of which must change them.
    fn check(&self, changing: &[&str]) {
        let (context, inputs) = (Context::new(), inputs());
        let module = context.parse(self.module().as_bytes()).unwrap();
        let (target, options, limits) =
            (Target::of(&module).unwrap(), WriteOptions::default(), Limits::default());
        let expected = self.run_natively(&module, &inputs);
        let legalizer = Legalizer::new(&module, target, &options, &limits);
        let mut changed = Vec::new();
        let last: (&str, super::Step) = ("freeze", |it| {
            freeze::remove(it);
            Ok(())
        });
        for &(name, step) in STEPS.iter().chain([&last]) {
            let before = module.text();
            step(&legalizer).unwrap();
            if module.text() != before {
                changed.push(name);
                // The others have cases of their own, and the last comparison covers them here.
                if changing.contains(&name) {
                    self.compare(name, &inputs, &expected, &self.run_natively(&module, &inputs));
                }
                module.verify().unwrap_or_else(|failure| panic!("after {name}: {failure}"));
            }
        }
        assert!(
            changing.iter().all(|name| changed.contains(name)),
            "only {changed:?} changed the IR"
        );
        self.compare("writing", &inputs, &expected, &self.run_written(&inputs));
    }

    fn run_natively(&self, module: &Module<'_>, inputs: &[u8]) -> Vec<u8> {
        module.verify().unwrap();
        let (context, machine) = (Context::new(), Machine::host().unwrap());
        let copy = context.parse(&module.bitcode()).unwrap();
        copy.retarget(&machine.triple(), &machine.layout());
        let code = Loaded::new(&[machine.object(&copy).unwrap()], "all", &runtime_symbols(), false)
            .unwrap();
        // SAFETY: `@all` has this signature.
        let all: extern "C" fn(*const u8, *mut u8) = unsafe { std::mem::transmute(code.address()) };
        let mut results = vec![0; RUNS * self.titles.len() * SLOT];
        for (input, result) in
            inputs.chunks(INPUTS * SLOT).zip(results.chunks_mut(self.titles.len() * SLOT))
        {
            all(input.as_ptr(), result.as_mut_ptr());
        }
        results
    }

    fn run_written(&self, inputs: &[u8]) -> Vec<u8> {
        let module =
            Ir::parse(self.kernel().as_bytes()).unwrap().write(&WriteOptions::default()).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, module.to_bytes()).unwrap();
        let verdict = std::process::Command::new("spirv-val").arg(file.path()).output().unwrap();
        assert!(verdict.status.success(), "{}", String::from_utf8_lossy(&verdict.stderr));

        let compiler = crate::Compiler::default().with_width(1).unwrap();
        let runtime = Runtime::new(Options { compiler, ..Options::default() }).unwrap();
        let kernel = Program::new(&runtime, module).unwrap().kernel(None).unwrap();
        let (mut inputs, mut results) =
            (inputs.to_vec(), vec![0u8; RUNS * self.titles.len() * SLOT]);
        let arguments = [Argument::buffer(&mut inputs), Argument::buffer(&mut results)];
        // SAFETY: each work-item stays within its own slots.
        unsafe { kernel.prepare(Grid::items(&[RUNS as u64]), &arguments).unwrap().run().unwrap() };
        results
    }

    fn compare(&self, stage: &str, inputs: &[u8], expected: &[u8], found: &[u8]) {
        for (slot, (expected, found)) in expected.chunks(SLOT).zip(found.chunks(SLOT)).enumerate() {
            let (run, case) = (slot / self.titles.len(), slot % self.titles.len());
            let inputs: Vec<_> =
                inputs.chunks(SLOT).skip(run * INPUTS).take(INPUTS).map(|it| &it[..24]).collect();
            assert!(
                expected == found,
                "after {stage}: {}\nfrom {inputs:02x?}\nexpected {expected:02x?}\nfound    {found:02x?}",
                self.titles[case]
            );
        }
    }
}

/// Bytes that often make the numbers at which arithmetic has its edges, at any width.
fn inputs() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let floats = [
        0.0,
        -0.0,
        0.5,
        -1.5,
        2.5,
        127.0,
        -128.5,
        65536.0,
        2147483648.0,
        1e19,
        -1e30,
        1e-40,
        1e-310,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    let mut slot = |earlier: &[u8]| -> Vec<u8> {
        let float = |random: &mut fastrand::Rng| random.choice(floats).unwrap();
        match random.usize(..8) {
            0 => [random.u8(..4)].into_iter().chain([0; SLOT - 1]).collect(),
            1 => [!random.u8(..4)].into_iter().chain([0xff; SLOT - 1]).collect(),
            2 => (0..SLOT)
                .map(|_| random.choice([0, 0, 0, 1, 0x7f, 0x80, 0xff, 0xff]).unwrap())
                .collect(),
            3 => (0..SLOT / 4).flat_map(|_| (float(&mut random) as f32).to_le_bytes()).collect(),
            4 => (0..SLOT / 8).flat_map(|_| float(&mut random).to_le_bytes()).collect(),
            5 if !earlier.is_empty() => earlier[earlier.len() - SLOT..].to_vec(),
            _ => (0..SLOT).map(|_| random.u8(..)).collect(),
        }
    };
    let mut inputs = Vec::new();
    for _ in 0..RUNS * INPUTS {
        let next = slot(&inputs);
        inputs.extend(next);
    }
    inputs
}

/// What LLVM's code calls: the C library, and the routines for integers of 128 bits.
#[allow(clashing_extern_declarations)]
fn runtime_symbols() -> Vec<(&'static str, usize)> {
    macro_rules! symbols {
        ($($name:ident)*) => {{
            // SAFETY: only their addresses are taken, so their signatures do not matter.
            unsafe extern "C" { $(fn $name();)* }
            vec![$((stringify!($name), $name as *const () as usize)),*]
        }};
    }
    symbols!(memcpy memmove memset frexp frexpf ldexp ldexpf modf modff lround lroundf fmod fmodf
        __udivti3 __divti3 __umodti3 __modti3 __floattisf __floattidf __floatuntisf __floatuntidf
        __fixsfti __fixdfti __fixunssfti __fixunsdfti)
}
