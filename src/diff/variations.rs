//! Compares an entry point under each of the values that its specialisation constants are given.

use std::hash::BuildHasher;
use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::comparison::{Comparison, Evidence};
use super::{DiffOptions, Outcome};
use crate::model::EntryPoint;
use crate::model::number::sign_extend;
use crate::reflect::{ConstantType, SpecConstant};
use crate::{ErrorKind, Module, Result};

/// How many other values the specialisation constants get.
const VARIATIONS: u64 = 2;
const ORDER_MATTERS: &str = "its own results change with the order of work-items, with what \
    local memory held before, or with the addresses of its variables";

/// The two modules as they were given, and with other values for their specialisation constants.
pub(super) struct Variations<'a> {
    options: &'a DiffOptions<'a>,
    pairs: Vec<Pair>,
}

struct Pair {
    /// The `--spec` options that make it.
    words: String,
    first: Arc<Module>,
    second: Result<Arc<Module>>,
}

impl<'a> Variations<'a> {
    pub fn new(modules: [&Module; 2], options: &'a DiffOptions<'a>) -> Self {
        let [first, second] = modules.map(|module| Arc::new(module.clone()));
        let mut pairs = vec![Pair { words: String::new(), first, second: Ok(second) }];
        let [mut constants, others] = modules.map(|module| module.reflect().spec_constants);
        let given = &options.specialization;
        let shared = FxHashSet::from_iter(others.iter().map(|it| it.id));
        constants.retain(|it| !given.has(it.id) && shared.contains(&it.id));
        if options.is_specialized || constants.is_empty() {
            return Self { options, pairs };
        }
        for variation in 0..VARIATIONS {
            let mut rng = Rng::with_seed(FxBuildHasher.hash_one((options.seed, variation)));
            let (mut specialization, mut words) = (given.clone(), String::new());
            for constant in &constants {
                let value = other_value(constant, variation == 0, &mut rng);
                words += &format!(" --spec {}={value}", constant.id);
                specialization.set(constant.id, value);
            }
            let specialize = |module: &Module| {
                module.specialize(&specialization.for_module(module)).map(Arc::new)
            };
            if let Ok(first) = specialize(modules[0]) {
                pairs.push(Pair { words, first, second: specialize(modules[1]) });
            }
        }
        Self { options, pairs }
    }

    /// Both modules have the entry point. An error is about this machine, and not about them.
    pub fn compare(&self, entry: &EntryPoint, notes: &mut Vec<String>) -> Result<Outcome> {
        let (mut evidence, name) = (Evidence::default(), &entry.name);
        for Pair { words, first, second } in &self.pairs {
            let second = match second {
                Ok(second) => second,
                Err(error) => {
                    let problem = error.problem();
                    return Ok(Outcome::Differs(format!("only the first takes{words}: {problem}")));
                }
            };
            let comparison = Comparison::new([first, second], entry, self.options);
            match comparison.and_then(|it| it.run(&mut evidence)) {
                Ok(Some(difference)) => return Ok(Outcome::Differs(difference + words)),
                Ok(None) => {}
                Err(error) if error.kind() == ErrorKind::System => return Err(error),
                Err(error) if words.is_empty() => {
                    return Ok(Outcome::NotRun(error.problem().into()));
                }
                Err(error) => {
                    notes.push(format!("{name}: not run with{words}: {}", error.problem()))
                }
            }
        }
        Ok(match evidence {
            Evidence { agreed: 0, unordered: 1.., .. } => Outcome::NotRun(ORDER_MATTERS.into()),
            Evidence { agreed: 0, obstacle, .. } => {
                Outcome::NotRun(obstacle.unwrap_or_else(|| "it writes nothing".into()))
            }
            Evidence { agreed, unordered, .. } => {
                if unordered != 0 {
                    notes.push(format!("{name}: {unordered} runs do not count: {ORDER_MATTERS}"));
                }
                Outcome::Same(agreed)
            }
        })
    }
}

/// A value in place of a constant's default. The first variation tries the likeliest other value.
fn other_value(constant: &SpecConstant, is_first: bool, rng: &mut Rng) -> String {
    let default = match constant.ty {
        ConstantType::Bool => return ((constant.bits != 0) ^ (is_first || rng.bool())).to_string(),
        ConstantType::Float { .. } => {
            return (f64::from(rng.i32(-40..40)) / 8.0 + 0.0625).to_string();
        }
        ConstantType::Int { width, signed: true } => sign_extend(constant.bits, width),
        ConstantType::Int { .. } => constant.bits as i64,
    };
    let other = match default {
        // A default of 1 often stands for a group size.
        1 if is_first => 32,
        // A multiple suits a size, and a small number a count or a choice.
        2..=63 if is_first => 2 * default,
        _ => 1 + (default.rem_euclid(7) + rng.i64(0..6)) % 7,
    };
    other.to_string()
}
