//! Generated programs give the same bits as a reference that knows nothing of the vectoriser.
//!
//! `generate` draws a kernel or a shader from a seed. Each of its pieces (`expression`, `vector`,
//! `variable`, `statement`) is both text and a closure with the same meaning, which `machine` runs.
//! `case` builds the text and draws a `launch`, and `run` compiles, runs and compares it.

mod arrays;
mod case;
mod expression;
mod float;
mod generate;
mod guarded;
mod language;
mod launch;
mod machine;
mod operations;
mod run;
mod statement;
mod types;
mod variable;
mod vector;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Instant, SystemTime};

use self::case::{Case, Writer};
use self::generate::{Kind, generate};
use self::language::Language;
use crate::children::{Children, Outcome, alone};
use crate::settings;

/// Tries all the seeds, and then shrinks the program of the first that failed.
fn check_all(children: Children, writer: Writer, seeds: impl Iterator<Item = u64>) {
    let (mut agreeing, mut failures) = (BTreeMap::new(), BTreeMap::new());
    let report = |seed: u64, outcome: Outcome| {
        let kind = Kind::of(seed).name();
        match outcome {
            Ok(()) => *agreeing.entry(kind).or_insert(0_u64) += 1,
            Err(failure) => {
                eprintln!("seed {seed} ({kind}): {failure}");
                failures.insert(seed, failure);
            }
        }
        let tried = agreeing.values().sum::<u64>() + failures.len() as u64;
        if tried.is_multiple_of(500) {
            eprintln!("{tried} programs so far");
        }
    };
    children.run_all(settings::jobs(), seeds, |&seed| Case::new(seed, writer)?.check(), report);
    eprintln!("{} programs fail, and these agree with the reference: {agreeing:?}", failures.len());
    if let Some((seed, failure)) = failures.pop_first() {
        match Case::new(seed, writer) {
            Ok(case) => panic!("{}", case.shrink(children, failure)),
            Err(_) => panic!("the program of seed {seed} cannot be built"),
        }
    }
    assert!(!agreeing.is_empty());
}

#[test]
fn generated_programs_agree_with_the_reference() {
    alone(|children| check_all(children, Writer::Either, 0..10 * Kind::ALL.len() as u64));
}

#[test]
#[ignore = "runs for as long as asked; see `make fuzz`"]
fn fuzz_with_generated_programs() {
    alone(|children| {
        let kinds = match settings::text("FUZZ_KINDS") {
            Some(names) => names.split(',').map(Kind::named).collect(),
            None => Kind::ALL.to_vec(),
        };
        let writer = match settings::text("FUZZ_WRITER").as_deref() {
            Some("spirl") => Writer::Own,
            Some("llvm-spirv") => Writer::Khronos,
            Some(other) => panic!("FUZZ_WRITER is spirl or llvm-spirv, and not {other}"),
            None => Writer::Either,
        };
        let from_clock = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() << 20;
        let first = settings::number("FUZZ_SEED").unwrap_or_else(from_clock);
        eprintln!("programs from seed {first}");
        // A choice of writer says nothing of shaders, so it leaves them out.
        let has_writer = |seed| generate(seed, &BTreeSet::new()).language == Language::OpenCl;
        let seeds = (first..).filter(|&seed| {
            kinds.contains(&Kind::of(seed)) && (writer == Writer::Either || has_writer(seed))
        });
        let deadline = settings::deadline();
        match settings::number("FUZZ_PROGRAMS") {
            Some(count) => check_all(children, writer, seeds.take(count as usize)),
            None => check_all(children, writer, seeds.take_while(|_| Instant::now() < deadline)),
        }
    });
}
