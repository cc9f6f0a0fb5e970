//! What the process holds after many cycles of loading, compiling, running and dropping.

use std::fs;

use spirl::runtime::{Argument, Grid, Options, Runtime};

use crate::kernels::{kernel, launch};
use crate::{Bench, sample};

/// The first count is after the allocator has settled.
const CYCLES: [u32; 2] = [1_000, 10_000];
/// What each of [`held`] may gain between the two. A thread is listed for a moment after it has ended.
const SLACK: [usize; 4] = [1024, 8, 0, 1];

pub fn run(bench: &Bench) {
    if !bench.wants("cycles") {
        return;
    }
    let (bytes, mut done) = (sample("saxpy"), 0);
    let [early, late] = CYCLES.map(|count| {
        (done..count).for_each(|_| cycle(&bytes));
        done = count;
        let held @ [kib, mappings, files, threads] = held();
        let name = format!("cycles/{count}");
        println!("{name:<44} {kib} KiB, {mappings} mappings, {files} files, {threads} threads");
        held
    });
    assert!((0..4).all(|it| late[it] <= early[it] + SLACK[it]), "the process grows");
}

fn cycle(bytes: &[u8]) {
    let mut options = Options::default();
    (options.threads, options.eager) = (2, true);
    let saxpy = kernel(&Runtime::new(options).unwrap(), bytes);
    let (a, mut x, mut y) = (3_f32.to_ne_bytes(), [2_f32], [1_f32]);
    let arguments = [Argument::Value(&a), Argument::buffer(&mut x), Argument::buffer(&mut y)];
    launch(&saxpy, Grid::items(&[1]), &arguments);
    assert_eq!(y, [7.0]);
}

/// Resident KiB, mappings, open files and threads. The pages of files come and go, and are left out.
fn held() -> [usize; 4] {
    let text = |name| fs::read_to_string(format!("/proc/self/{name}")).unwrap();
    let entries = |name| fs::read_dir(format!("/proc/self/{name}")).unwrap().count();
    let status = text("status");
    let resident = status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap();
    [resident.parse().unwrap(), text("maps").lines().count(), entries("fd"), entries("task")]
}
