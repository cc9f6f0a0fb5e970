//! `diff` must notice a small change to a sample, wherever the sample's real inputs do.

use std::ptr;

use fastrand::Rng;
use spirl::roundtrip::{DiffOptions, Outcome};
use spirl::runtime::{Addressing, Argument, Filter, Grid, Image, Sampler};
use spirl::{Compiler, Module};
use spirv::Op::{self, *};

use crate::assemble::{bytes, words};
use crate::support::{program, sample_bytes};

/// Each may stand for the next.
const ALIKE: &[&[Op]] = &[
    &[IAdd, ISub, IMul],
    &[UDiv, UMod],
    &[SDiv, SRem, SMod],
    &[FAdd, FSub, FMul, FDiv],
    &[BitwiseAnd, BitwiseOr, BitwiseXor],
    &[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic],
    &[LogicalAnd, LogicalOr],
    &[AtomicIAdd, AtomicISub],
    &[ConvertSToF, ConvertUToF],
    &[IEqual, INotEqual],
    &[ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual],
    &[SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual],
    &[FOrdLessThan, FOrdLessThanEqual, FOrdGreaterThan, FOrdGreaterThanEqual],
    &[FUnordLessThan, FUnordLessThanEqual, FUnordGreaterThan, FUnordGreaterThanEqual],
];

type Buffers = [Vec<u32>; 3];

/// A sample with the launch that it is meant for.
struct Case {
    name: &'static str,
    global: &'static [u64],
    local: &'static [u64],
    arguments: fn(&mut Buffers) -> Vec<Argument<'static>>,
    /// Makes the buffers' contents from noise.
    element: fn(u32) -> u32,
}

const CASES: [Case; 8] = [
    Case { name: "hello", global: &[8], local: &[4], arguments: |_| Vec::new(), element: |it| it },
    Case {
        name: "saxpy",
        global: &[1000],
        local: &[100],
        arguments: |[x, y, _]| {
            vec![
                Argument::Value(&const { 1.5_f32.to_ne_bytes() }),
                Argument::buffer(x),
                Argument::buffer(y),
            ]
        },
        element: float,
    },
    Case {
        name: "matmul",
        global: &[48, 48],
        local: &[16, 16],
        arguments: |all| all.iter_mut().map(|it| Argument::buffer(it)).collect(),
        element: float,
    },
    Case {
        name: "sum",
        global: &[1024],
        local: &[256],
        arguments: |[values, total, _]| {
            vec![Argument::buffer(values), Argument::buffer(total), Argument::Local(1024)]
        },
        element: |it| it % 1000,
    },
    Case {
        name: "histogram",
        global: &[256],
        local: &[64],
        arguments: |[bytes, counts, _]| {
            vec![
                Argument::buffer(bytes),
                Argument::Value(&const { 9999_u32.to_ne_bytes() }),
                Argument::buffer(counts),
            ]
        },
        element: |it| it,
    },
    Case {
        name: "mandelbrot",
        global: &[64, 48],
        local: &[8, 8],
        arguments: |[picture, ..]| {
            vec![Argument::buffer(picture), Argument::Value(&const { 100_u32.to_ne_bytes() })]
        },
        element: |_| 0,
    },
    Case {
        name: "resize",
        global: &[40, 24],
        local: &[8, 8],
        arguments: |[source, target, _]| {
            let sampler = Sampler::new(Filter::Linear, Addressing::ClampToEdge, true);
            vec![image(source, [17, 13, 1]), Argument::Sampler(sampler), image(target, [40, 24, 1])]
        },
        element: |it| it,
    },
    Case {
        name: "life",
        global: &[32, 12],
        local: &[],
        arguments: |[before, after, _]| {
            vec![
                Argument::buffer(before),
                Argument::buffer(after),
                Argument::Value(&[21, 0, 0, 0, 10, 0, 0, 0]),
            ]
        },
        element: |it| it % 2,
    },
];

fn float(noise: u32) -> u32 {
    ((noise % 1000) as f32 / 250.0).to_bits()
}

fn image(texels: &mut [u32], extent: [u32; 3]) -> Argument<'static> {
    let bytes = ptr::slice_from_raw_parts_mut(texels.as_mut_ptr().cast(), size_of_val(texels));
    Argument::Image(Image::new(bytes, "rgba8".parse().unwrap(), extent))
}

impl Case {
    /// The buffers after a checked run and all that it prints, or nothing if it faults.
    #[allow(unsafe_code)]
    fn results(&self, module: Module) -> Option<(Buffers, Vec<Vec<u8>>)> {
        let (printer, printed) = std::sync::mpsc::channel();
        let program = program(module, |options| {
            options.compiler = Compiler::default().with_width(1).unwrap().with_checks(1 << 16);
            options.threads = 1;
            options.printer =
                Some(std::sync::Arc::new(move |text| printer.send(text.to_vec()).unwrap()));
        });
        let mut rng = Rng::with_seed(1);
        let mut buffers =
            [(); 3].map(|()| (0..4096).map(|_| (self.element)(rng.u32(..))).collect());
        let grid = Grid::items(self.global);
        let grid = if self.local.is_empty() { grid } else { grid.with_group_size(self.local) };
        let dispatch =
            program.kernel(None).ok()?.prepare(grid, &(self.arguments)(&mut buffers)).ok()?;
        // SAFETY: the buffers are live, and the code is checked.
        unsafe { dispatch.run() }.ok()?;
        Some((buffers, printed.try_iter().collect()))
    }
}

/// Every module that differs in one instruction, with a description.
fn changes(module: &[u32]) -> Vec<(std::string::String, Vec<u32>)> {
    let mut starts = vec![5];
    while let Some(&at) = starts.last().filter(|&&at| at < module.len()) {
        starts.push(at + (module[at] >> 16) as usize);
    }
    let instructions = || starts.windows(2).map(|it| &module[it[0]..it[1]]);
    let op = |instruction: &[u32]| Op::from_u32(instruction[0] & 0xffff).unwrap();
    let is_float = |ty| instructions().any(|it| op(it) == TypeFloat && it[1] == ty);
    let zero = |it: &&[u32]| {
        op(it) == Constant && !is_float(it[1]) && it[3..].iter().all(|&word| word == 0)
    };
    let zero = instructions().find(zero).map(|it| it[2]);

    let mut changes = Vec::new();
    for (old, &at) in instructions().zip(&starts) {
        let with = |index: usize, word| [&old[..index], &[word], &old[index + 1..]].concat();
        let last = old.len() - 1;
        let new = match op(old) {
            Store | ControlBarrier | ImageWrite => Vec::new(),
            Constant if is_float(old[1]) => {
                with(3, (f32::from_bits(old[3]) * 1.25 + 0.125).to_bits())
            }
            Constant => with(3, old[3].wrapping_add(1)),
            CompositeExtract => with(last, u32::from(old[last] == 0)),
            AccessChain | InBoundsPtrAccessChain if let Some(zero) = zero => with(last, zero),
            op if let Some(row) = ALIKE.iter().find(|row| row.contains(&op)) => {
                let next = row.iter().cycle().skip_while(|&&it| it != op).nth(1).unwrap();
                with(0, old[0] & !0xffff | *next as u32)
            }
            _ => continue,
        };
        let changed = [&module[..at], &new, &module[at + old.len()..]].concat();
        changes.push((format!("Op{:?} at word {at}", op(old)), changed));
    }
    changes
}

/// Tries up to `most` of each sample's changes that alter its results.
fn plant(most: usize) {
    let (mut tried, mut missed) = (0, Vec::new());
    for case in &CASES {
        let file = sample_bytes(case.name);
        let original = Module::parse(&file).unwrap();
        let expected = case.results(original.clone());
        assert!(expected.is_some(), "{} faults", case.name);
        let mut changes = changes(&words(&file));
        Rng::with_seed(2).shuffle(&mut changes);
        let valid =
            changes.iter().filter_map(|(what, it)| Some((what, Module::parse(&bytes(it)).ok()?)));
        for (what, changed) in valid.filter(|it| case.results(it.1.clone()) != expected).take(most)
        {
            let diff = original.diff(&changed, &DiffOptions::default()).unwrap();
            let is_caught =
                !diff.changes.is_empty() || matches!(diff.entry_points[0].1, Outcome::Differs(_));
            missed.extend((!is_caught).then(|| format!("{}: {what}", case.name)));
            tried += 1;
        }
    }
    println!("caught {} of {tried}; missed {missed:#?}", tried - missed.len());
    assert!(
        tried >= 4 * CASES.len() && missed.len() * 20 <= tried,
        "of {tried}, missed {missed:#?}"
    );
}

#[test]
fn a_sample_of_changes_is_caught() {
    plant(6);
}

#[test]
#[ignore = "compiles each of the changes three times"]
fn every_change_is_caught_but_one_in_twenty() {
    plant(usize::MAX);
}
