//! Searches an entry point under each of the values that its specialisation constants and its sub-group size
//! are given. Each takes a compilation, so there are few.

use std::hash::BuildHasher;
use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashSet};
use spirv::{Capability, ExecutionMode, ExecutionModel, Op};

use super::comparands::Comparands;
use super::coverage::Coverage;
use super::rig::{IMPLICIT_LEVELS, Rig, Setting, Side};
use super::search::{Search, Tally};
use super::witness::Shrinker;
use super::{DiffOptions, Evidence, Outcome, namesake};
use crate::model::number::sign_extend;
use crate::model::{EntryPoint, Type};
use crate::reflect::{ConstantType, SpecConstant};
use crate::{ErrorKind, Module, Result, Specialization};

/// The steps of a search, which are about as many instructions. Each later variation gets a quarter.
const BUDGET: u64 = 200_000_000;
/// How many variations run even if all is covered, and how many may if it is not.
const LEAST_VARIATIONS: u64 = 3;
const MOST_VARIATIONS: u64 = 8;
/// Applications mostly give a shader groups as long as this, and its loops may count on that.
const WIDE_GROUP: u32 = 256;
/// The length of an array of descriptors that has none, and that if no run counts with the first. A module with
/// only one such array gets twice as many; with several, that would take too long to compile.
const FEW_DESCRIPTORS: u32 = 4;
const MANY_DESCRIPTORS: u32 = 64;
const MOST_PROBED: usize = 8;
/// The sizes of sub-groups to try in turn. Code that cannot see its neighbours runs one work-item at a time.
const SUB_GROUP_SIZES: [u32; 4] = [8, 32, 32, 64];

pub(super) struct Variations<'a> {
    options: &'a DiffOptions<'a>,
    modules: [Arc<Module>; 2],
    /// Those that both modules have and the caller has left open, each with the numbers that it is compared with.
    constants: Vec<(SpecConstant, Vec<String>)>,
    /// The id of the one that gives a group its length.
    group_length: Option<u32>,
}

struct Variation {
    number: u64,
    constants: Vec<(u32, String)>,
}

impl<'a> Variations<'a> {
    pub fn new(modules: [&Module; 2], options: &'a DiffOptions<'a>) -> Self {
        let [mut constants, others] = modules.map(|module| module.reflect().spec_constants);
        let (given, shared) =
            (&options.specialization, FxHashSet::from_iter(others.iter().map(|it| it.id)));
        constants
            .retain(|it| !options.is_specialized && !given.has(it.id) && shared.contains(&it.id));
        let group_length = group_length(modules[0], &constants, given);
        let with_comparands = |it: SpecConstant| (Comparands::of_constant(modules[0], it.id), it);
        let constants =
            constants.into_iter().map(with_comparands).map(|(numbers, it)| (it, numbers)).collect();
        Self { options, modules: modules.map(|it| Arc::new(it.clone())), constants, group_length }
    }

    /// The defaults, then the likeliest other values, then a wide group, then any values.
    fn variation(&self, number: u64) -> Variation {
        let mut rng = Rng::with_seed(FxBuildHasher.hash_one((self.options.seed, number)));
        let constants = match (number, self.group_length) {
            (0, _) => Vec::new(),
            (2, Some(id)) => vec![(id, WIDE_GROUP.to_string())],
            _ => {
                let value = |(constant, comparands): &(SpecConstant, Vec<String>)| {
                    let aimed = comparands
                        .iter()
                        .filter(|&it| *it != constant.value)
                        .cycle()
                        .nth(number as usize - 1);
                    let is_kept = number > 2 && rng.u8(..if aimed.is_some() { 4 } else { 2 }) == 0;
                    let other = aimed.map_or_else(
                        || other_value(constant, number == 1, &mut rng),
                        String::clone,
                    );
                    (!is_kept).then_some((constant.id, other))
                };
                self.constants.iter().filter_map(value).collect()
            }
        };
        Variation { number, constants }
    }

    /// Both modules have the entry point. An error is about this machine, and not about them.
    pub fn compare(
        &self,
        entry: &EntryPoint,
        notes: &mut Vec<String>,
    ) -> Result<(Outcome, Evidence)> {
        let modules = self.modules.each_ref().map(|it| &**it);
        let entries = modules.map(|it| namesake(it, entry).expect("both have it"));
        let has_free_size = required_size(modules[0], entry).is_none()
            && modules.into_iter().any(Module::uses_sub_groups);
        let is_varied = has_free_size || !self.constants.is_empty();
        let coverage = Coverage::of_both(modules, entries, is_varied);
        let mut tally =
            Tally { evidence: Evidence::default(), coverage, has_results: false, obstacle: None };
        let has_samplers = modules[0].types.iter().any(|it| it.ty == Type::Sampler);
        let (least, most) = match () {
            () if !self.constants.is_empty() => {
                (LEAST_VARIATIONS, MOST_VARIATIONS * self.options.effort())
            }
            () if has_free_size => (2, SUB_GROUP_SIZES.len() as u64),
            () if mixes_levels(modules[0]) => (2, 2),
            () if has_samplers && modules[0].is_kernel() => (1, 2),
            () => (1, 1 + u64::from(modules[0].has_capability(Capability::RuntimeDescriptorArray))),
        };

        let (mut ending, mut refusal) = (None, None);
        for variation in (0..most).map(|number| self.variation(number)) {
            if variation.number >= least
                && (tally.is_covered() || refusal.is_some() && !tally.has_results)
            {
                break;
            }
            match self.search(entry, &variation, &mut tally) {
                Ok(None) => {}
                Ok(Some(difference)) => {
                    ending = Some(Outcome::Differs(difference));
                    break;
                }
                Err(error) if error.kind() == ErrorKind::System => return Err(error),
                Err(error) if variation.number == 0 => refusal = Some(error.problem().to_owned()),
                Err(_) if refusal.is_some() => {}
                Err(error) => notes.push(format!(
                    "{}: not run with{}: {}",
                    entry.name,
                    variation.words(),
                    error.problem()
                )),
            }
        }
        let Tally { mut evidence, mut coverage, has_results, obstacle } = tally;
        for (at, which) in ["first", "second"].into_iter().enumerate() {
            if evidence.runs == 0 {
                coverage[at].revive(None);
            }
            coverage[at].add_to(&mut evidence, modules[at], which);
        }
        let outcome = ending.unwrap_or_else(|| match evidence.rounding {
            _ if !has_results => {
                let cause = obstacle
                    .filter(|it| evidence.runs == 0 || it.0 > super::Discard::Endless)
                    .map(|it| it.1);
                Outcome::NotRun(refusal.or(cause).unwrap_or_else(|| "it writes nothing".into()))
            }
            Some(_) => Outcome::Rounding(evidence.runs),
            None => Outcome::Same(evidence.runs),
        });
        Ok((outcome, evidence))
    }

    /// The difference that one variation shows, in words.
    fn search(
        &self,
        entry: &EntryPoint,
        variation: &Variation,
        tally: &mut Tally,
    ) -> Result<Option<String>> {
        let &Variation { number, ref constants } = variation;
        let mut specialization = self.options.specialization.clone();
        constants.iter().for_each(|(id, value)| _ = specialization.set(*id, value));
        let [first, second] = self.modules.each_ref().map(|module| match constants[..] {
            [] => Ok(Arc::clone(module)),
            _ => module.specialize(&specialization.for_module(module)).map(Arc::new),
        });
        let (first, second) = match (first, second) {
            (Ok(first), Ok(second)) => (first, second),
            (Ok(_), Err(error)) => {
                return Ok(Some(format!(
                    "only the first takes{}: {}",
                    variation.words(),
                    error.problem()
                )));
            }
            // A constant may be the length of an array, which not every value suits.
            (Err(_), _) => return Ok(None),
        };
        let lanes = [&first, &second]
            .map(|it| lanes(it, namesake(it, entry).expect("both have it"), number));
        let blends = number.is_multiple_of(2) != first.is_kernel();
        let descriptors = if number == 0 || tally.has_results {
            FEW_DESCRIPTORS
        } else {
            many_descriptors(&first)
        };
        let setting = Setting { lanes: lanes[0].max(lanes[1]), blends, descriptors };
        let mut rig = Rig::new([&first, &second], entry, self.options, setting)?;
        let budget = BUDGET * self.options.effort() / if number == 0 { 1 } else { 4 };
        let rng = Rng::with_seed(FxBuildHasher.hash_one((self.options.seed, number)));
        let Some(difference) = Search::new(&mut rig, self.options, tally, rng, budget).run()?
        else {
            return Ok(None);
        };

        let budget = if rig.probe(Side::Second).is_some() { BUDGET } else { 0 };
        let mut shrinker = Shrinker {
            rig: &mut rig,
            tolerance: self.options.tolerance,
            difference,
            budget,
            trials: 0,
        };
        shrinker.shrink()?;
        let (words, witness) = shrinker.finish(constants.clone());
        tally.evidence.witness = Some(witness);
        Ok(Some(words))
    }
}

impl Variation {
    /// The options that make it.
    fn words(&self) -> String {
        let words: String =
            self.constants.iter().map(|(id, value)| format!(" --spec {id}={value}")).collect();
        if words.is_empty() { " another sub-group size or sampler".into() } else { words }
    }
}

/// Whether a module samples at both implicit and explicit levels, which no one bias suits.
fn mixes_levels(module: &Module) -> bool {
    module.uses_any(&IMPLICIT_LEVELS)
        && module.uses_any(&[Op::ImageSampleExplicitLod, Op::ImageSampleDrefExplicitLod])
}

fn many_descriptors(module: &Module) -> u32 {
    let contents = module.variables.iter().filter_map(|it| it.contents);
    let arrays = contents.filter(|&ty| matches!(module.ty(ty), Type::RuntimeArray { .. }));
    if arrays.count() == 1 { 2 * MANY_DESCRIPTORS } else { MANY_DESCRIPTORS }
}

fn required_size(module: &Module, entry: &EntryPoint) -> Option<u32> {
    module.mode(entry.function, ExecutionMode::SubgroupSize)?.first().copied()
}

/// The work-items that run in step, in the variation of this number.
fn lanes(module: &Module, entry: &EntryPoint, number: u64) -> u32 {
    use ExecutionMode::{DerivativeGroupLinearKHR, DerivativeGroupQuadsKHR};
    let size = SUB_GROUP_SIZES[number as usize % SUB_GROUP_SIZES.len()];
    let has_quads = [DerivativeGroupLinearKHR, DerivativeGroupQuadsKHR]
        .iter()
        .any(|&it| module.mode(entry.function, it).is_some());
    match (required_size(module, entry), module.group_size(entry)) {
        (Some(size), _) => size,
        // Matrices need whole sub-groups, and are mostly written for long ones.
        (_, Some([length, ..])) if module.has_capability(Capability::CooperativeMatrixKHR) => {
            size.max(32).min(1 << length.trailing_zeros().min(6))
        }
        _ if module.uses_sub_groups() => size,
        _ if entry.model == ExecutionModel::Fragment || has_quads => 4,
        _ => 1,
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
