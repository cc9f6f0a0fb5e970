//! Fusion against separate passes and NumPy, and a sum against the memory's bandwidth.
#![allow(unsafe_code)]

use std::process::Command;
use std::time::Duration;
use std::{hint, thread};

use spirl::Module;
use spirl::element::{Call, Feed, Pipeline, Reducer};
use spirl::runtime::{Argument, Memory, Options, Runtime, Task};

use crate::{Bench, sample};

const BYTES: usize = 64 << 20;
/// Far larger than any cache.
const SUMMED_BYTES: usize = 512 << 20;
const NUMPY: &str = "import numpy, timeit
x, half, one = numpy.ones(1 << 24, 'f'), numpy.float32(0.5), numpy.float32(-1)
print(min(timeit.repeat(lambda: numpy.maximum(x * x * half + one, 0), number=1, repeat=9)))";

struct Setting {
    runtime: Runtime,
    module: Module,
}

impl Setting {
    fn task(
        &self,
        pipeline: Pipeline,
        items: usize,
        operands: &[Argument],
        result: &mut [u8],
    ) -> Task {
        let expansion = pipeline.expand(&self.module).unwrap();
        Task::new(
            &self.runtime,
            &expansion,
            [items as u64, 1, 1],
            operands,
            Argument::buffer(result),
        )
        .unwrap()
    }
}

fn filled(bytes: usize) -> Memory {
    let mut memory = Memory::zeroed(bytes).unwrap();
    memory.as_chunks_mut().0.fill(1f32.to_ne_bytes());
    memory
}

fn time(bench: &Bench, name: &str, tasks: &[Task]) -> Option<Duration> {
    // SAFETY: the arrays outlive the tasks, and the functions touch nothing else.
    bench.time(name, || tasks.iter().for_each(|task| unsafe { task.run().unwrap() }))
}

fn ratio(name: &str, slower: Option<Duration>, faster: Option<Duration>) {
    if let Some((slower, faster)) = slower.zip(faster) {
        println!("{name:<44} {:>12.2}", slower.div_duration_f64(faster));
    }
}

fn chain(bench: &Bench, setting: &Setting) {
    let (half, one) = (0.5f32.to_ne_bytes(), (-1f32).to_ne_bytes());
    let stages = [("square", None), ("scale", Some(&half)), ("shift", Some(&one)), ("relu", None)];
    let call = |(name, uniform): (&str, Option<_>), input| {
        Call::new(
            name,
            [input].into_iter().chain(uniform.map(|_| Feed::Uniform)).collect::<Vec<_>>(),
        )
    };
    let mut arrays = [(); 5].map(|()| filled(BYTES));

    let calls: Vec<_> = (0..4)
        .map(|at| call(stages[at], if at == 0 { Feed::Array } else { Feed::Previous }))
        .collect();
    let operands =
        [Argument::buffer(&mut arrays[0]), Argument::Value(&half), Argument::Value(&one)];
    let fused = time(
        bench,
        "element chain fused",
        &[setting.task(Pipeline::map(calls), BYTES / 4, &operands, &mut arrays[4])],
    );
    let pass = |at: usize| {
        let operands: Vec<_> = [Argument::buffer(&mut arrays[at])]
            .into_iter()
            .chain(stages[at].1.map(|it| Argument::Value(it)))
            .collect();
        setting.task(
            Pipeline::map([call(stages[at], Feed::Array)]),
            BYTES / 4,
            &operands,
            &mut arrays[at + 1],
        )
    };
    ratio(
        "element chain unfused / fused",
        time(bench, "element chain unfused", &[0, 1, 2, 3].map(pass)),
        fused,
    );

    let numpy = Command::new("/usr/bin/python3").args(["-c", NUMPY]).output().unwrap();
    let seconds =
        String::from_utf8_lossy(&numpy.stdout).trim().parse().expect("NumPy is installed");
    ratio("element chain NumPy / fused", Some(Duration::from_secs_f64(seconds)), fused);
}

fn sum(bench: &Bench, setting: &Setting) {
    let (mut array, mut result) = (filled(SUMMED_BYTES), [0; 4]);
    let pipeline = Pipeline::reduce([], Reducer::new(Call::new("add", [Feed::Array]), "add"));
    let summing = time(
        bench,
        "element sum",
        &[setting.task(pipeline, SUMMED_BYTES / 4, &[Argument::buffer(&mut array)], &mut result)],
    );
    // The C library's search for a byte that is not there reads as fast as the machine can.
    let read = |share: &[u8]| {
        // SAFETY: the pointer and the length are a slice's.
        hint::black_box(unsafe { libc::memchr(share.as_ptr().cast(), 1, share.len()) }.is_null())
    };
    let shares = || array.chunks(SUMMED_BYTES.div_ceil(setting.runtime.threads()));
    let reading = bench.time("element sum, reading alone", || {
        thread::scope(|scope| shares().for_each(|it| _ = scope.spawn(move || read(it))))
    });
    ratio("element sum, share of bandwidth", reading, summing);
}

pub fn run(bench: &Bench) {
    let mut options = Options::for_application();
    options.cache = None;
    let setting = Setting {
        runtime: Runtime::new(options).unwrap(),
        module: Module::parse(&sample("elements")).unwrap(),
    };
    if bench.wants("element chain fused") {
        chain(bench, &setting);
    }
    if bench.wants("element sum") {
        sum(bench, &setting);
    }
}
