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
use crate::{ErrorKind, Module, Result, Specialization};

/// How many other values the specialisation constants get.
const VARIATIONS: u64 = 2;
/// Applications mostly give a shader groups as long as this, and its loops may count on that.
const WIDE_GROUP: u32 = 256;
const MOST_PROBED: usize = 8;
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
        let varied = (0..VARIATIONS).map(|variation| {
            let mut rng = Rng::with_seed(FxBuildHasher.hash_one((options.seed, variation)));
            constants.iter().map(|it| (it.id, other_value(it, variation == 0, &mut rng))).collect()
        });
        let wide = group_length(modules[0], &constants, given)
            .map(|id| vec![(id, WIDE_GROUP.to_string())]);
        for values in varied.chain(wide) {
            let (mut specialization, mut words) = (given.clone(), String::new());
            for (id, value) in values {
                words += &format!(" --spec {id}={value}");
                specialization.set(id, value);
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

/// The id of the constant that gives a group its length along x, if one does.
fn group_length(
    module: &Module,
    constants: &[SpecConstant],
    given: &Specialization,
) -> Option<u32> {
    let lengths = |module: &Module| {
        module.entry_points.iter().map(|it| Some(module.group_size(it)?[0])).collect::<Vec<_>>()
    };
    let own = lengths(module);
    let is_suspect = |it: &&SpecConstant| {
        own.contains(&u32::try_from(it.bits).ok()) && it.bits < WIDE_GROUP.into()
    };
    let changes_length = |&id: &u32| {
        let wide = module.specialize(given.clone().set(id, WIDE_GROUP));
        wide.is_ok_and(|wide| lengths(&wide) != own)
    };
    constants.iter().filter(is_suspect).take(MOST_PROBED).map(|it| it.id).find(changes_length)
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
