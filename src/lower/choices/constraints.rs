//! The choices that a user has made ahead of the planner, as in `--plan "lanes=8 parts=2x1"`.
//!
//! Each chooser takes what applies to it if it can. [`Constraints::check`] then refuses a plan that falls
//! short, so nothing that was asked for is dropped in silence.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::str::FromStr;

use strum::VariantNames;

use super::{Choices, FormKind, Gang, LaneAxis, RegionChoices, ScatteredBy, Versions, spell_forms};
use crate::lower::Rule;
use crate::lower::regions::RegionId;
use crate::{Error, Result};

/// A ballot has a bit for each lane of a sub-group.
const MOST_LANES: u32 = 64;
const MOST_PARTS: u32 = 32;
const MOST_FORMS: u32 = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Constraints {
    pub(in crate::lower) lanes: Option<u32>,
    pub(in crate::lower) axis: Option<LaneAxis>,
    pub(in crate::lower) without: BTreeSet<Rule>,
    /// Every function that can stay a call does, and small ones are split too.
    pub(in crate::lower) keeps_all_calls: bool,
    pub(in crate::lower) scattered: Option<ScatteredBy>,
    /// What stands before the first `region=`.
    every_region: RegionConstraints,
    regions: BTreeMap<RegionId, RegionConstraints>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct RegionConstraints {
    gang: Option<Gang>,
    versions: Option<Versions>,
    forms: Option<Vec<FormKind>>,
    /// Every access that can take this form does.
    prefer: Option<FormKind>,
}

#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
enum PlanKey {
    Lanes,
    Axis,
    Without,
    Calls,
    Scattered,
    Region,
    Parts,
    Versions,
    Forms,
    Prefer,
}

#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
enum KeptCalls {
    All,
}

impl Constraints {
    pub(crate) fn is_lane_count(lanes: u32) -> bool {
        lanes.is_power_of_two() && lanes <= MOST_LANES
    }

    /// The same with other lanes. What was asked of the regions would not suit those.
    pub(in crate::lower) fn with_lanes(&self, lanes: u32, axis: Option<LaneAxis>) -> Self {
        let scattered = self.scattered.filter(|_| lanes > 1);
        Self { lanes: Some(lanes), axis, scattered, regions: BTreeMap::new(), ..self.clone() }
    }

    pub(in crate::lower) fn with_scattered(&self, form: ScatteredBy) -> Self {
        Self { scattered: Some(form), ..self.clone() }
    }

    pub(in crate::lower) fn with_gang(&self, id: RegionId, gang: Gang) -> Self {
        let mut new = self.clone();
        new.regions.entry(id).or_default().gang = Some(gang);
        new
    }

    fn of_region<'a, T>(
        &'a self,
        id: RegionId,
        read: impl Fn(&'a RegionConstraints) -> Option<T>,
    ) -> Option<T> {
        self.regions.get(&id).and_then(&read).or_else(|| read(&self.every_region))
    }

    pub(in crate::lower) fn gang(&self, id: RegionId) -> Option<Gang> {
        self.of_region(id, |it| it.gang)
    }

    pub(in crate::lower) fn versions(&self, id: RegionId) -> Option<Versions> {
        self.of_region(id, |it| it.versions)
    }

    pub(in crate::lower) fn asks_for_masked_alone(&self, id: RegionId) -> bool {
        self.versions(id) == Some(Versions::Masked)
    }

    /// Whether the plan asks anything of the vector code, such as `parts=2x1`. The planner then may not
    /// fall back to one lane because that is cheaper.
    pub(in crate::lower) fn constrains_vector_code(&self) -> bool {
        let (without, keeps_all_calls) = (self.without.clone(), self.keeps_all_calls);
        *self != Self { without, keeps_all_calls, ..Self::default() }
    }

    /// The form that is asked for the interleave group with this number.
    pub(in crate::lower) fn form(&self, id: RegionId, group: usize) -> Option<FormKind> {
        self.of_region(id, |it| it.forms.as_ref()?.get(group).copied())
            .or(self.of_region(id, |it| it.prefer))
    }

    /// The form that `prefer=` asks for in callees, which belong to no region.
    pub(in crate::lower) fn preferred_form(&self) -> Option<FormKind> {
        self.every_region.prefer
    }

    pub(in crate::lower) fn check(&self, choices: &Choices) -> Result<()> {
        require("this kernel", "lanes", self.lanes, choices.lanes)?;
        require("this kernel", "axis", self.axis, choices.axis)?;
        if let Some(id) = self.regions.keys().find(|&&id| !choices.regions.is_valid(id)) {
            let last = choices.regions.len() - 1;
            return Err(Error::usage(format_args!(
                "the plan names region {id}, but the last is {last}"
            )));
        }
        for (id, RegionChoices { gang, versions, forms }) in &choices.regions {
            let subject = format!("region {id}");
            require(&subject, "parts", self.gang(id), *gang)?;
            require(&subject, "versions", self.versions(id), *versions)?;
            if let Some(asked) = self.of_region(id, |it| it.forms.as_ref()) {
                require(&subject, "forms", Some(spell_forms(asked)), spell_forms(forms))?;
            }
        }
        Ok(())
    }

    /// `region` is the one that the last `region=` named.
    fn set(&mut self, region: &mut Option<RegionId>, key: PlanKey, value: &str) -> Result<()> {
        let own = match *region {
            Some(id) => self.regions.entry(id).or_default(),
            None => &mut self.every_region,
        };
        match key {
            PlanKey::Lanes => self.lanes = Some(parse_lanes(value)?),
            PlanKey::Axis => self.axis = Some(parse_word("axis", value)?),
            PlanKey::Without => {
                for name in value.split(',') {
                    self.without.insert(parse_word("rule", name)?);
                }
            }
            PlanKey::Calls => {
                let KeptCalls::All = parse_word("set of calls", value)?;
                self.keeps_all_calls = true;
            }
            PlanKey::Scattered => self.scattered = Some(parse_word("scattered form", value)?),
            PlanKey::Region => {
                let id = RegionId::from_u32(parse_number(value, u32::MAX - 1)?);
                self.regions.entry(id).or_default();
                *region = Some(id);
            }
            PlanKey::Parts => own.gang = Some(parse_gang(value)?),
            PlanKey::Versions => own.versions = Some(parse_word("set of versions", value)?),
            PlanKey::Forms => own.forms = Some(parse_forms(value)?),
            PlanKey::Prefer => own.prefer = Some(parse_word("form", value)?),
        }
        Ok(())
    }
}

fn require<T: PartialEq + Display>(
    subject: &str,
    key: &str,
    asked: Option<T>,
    chosen: T,
) -> Result<()> {
    match asked {
        Some(asked) if asked != chosen => Err(Error::usage(format_args!(
            "{subject} cannot run with {key}={asked}; it can with {key}={chosen}"
        ))),
        _ => Ok(()),
    }
}

/// Asks for every choice that was made.
impl From<&Choices> for Constraints {
    fn from(choices: &Choices) -> Self {
        let region = |RegionChoices { gang, versions, forms }: &RegionChoices| RegionConstraints {
            gang: Some(*gang),
            versions: Some(*versions),
            forms: Some(forms.clone()).filter(|it| !it.is_empty()),
            prefer: None,
        };
        Self {
            lanes: Some(choices.lanes),
            axis: Some(choices.axis),
            without: choices.without.clone(),
            keeps_all_calls: choices.keeps_all_calls,
            scattered: choices.scattered,
            every_region: RegionConstraints::default(),
            regions: choices.regions.iter().map(|(id, it)| (id, region(it))).collect(),
        }
    }
}

fn word(key: PlanKey, value: Option<impl Display>) -> Option<String> {
    Some(format!("{key}={}", value?))
}

impl RegionConstraints {
    fn words(&self) -> [Option<String>; 4] {
        [
            word(PlanKey::Parts, self.gang),
            word(PlanKey::Versions, self.versions),
            word(PlanKey::Forms, self.forms.as_deref().map(spell_forms)),
            word(PlanKey::Prefer, self.prefer),
        ]
    }
}

impl Display for Constraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rules: Vec<_> = self.without.iter().map(Rule::to_string).collect();
        let mut words = vec![
            word(PlanKey::Lanes, self.lanes),
            word(PlanKey::Axis, self.axis),
            word(PlanKey::Without, (!rules.is_empty()).then(|| rules.join(","))),
            word(PlanKey::Calls, self.keeps_all_calls.then_some(KeptCalls::All)),
            word(PlanKey::Scattered, self.scattered),
        ];
        words.extend(self.every_region.words());
        for (id, region) in &self.regions {
            words.push(word(PlanKey::Region, Some(id)));
            words.extend(region.words());
        }
        f.write_str(&words.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

impl FromStr for Constraints {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (mut this, mut region) = (Self::default(), None);
        // The line that `--explain` prints can be given as it is.
        for word in text.trim_start().trim_start_matches("plan:").split_whitespace() {
            let (key, value) = word.split_once('=').ok_or_else(|| {
                Error::usage(format_args!("{word:?} in the plan is not KEY=VALUE"))
            })?;
            this.set(&mut region, parse_word("key of a plan", key)?, value)?;
        }
        Ok(this)
    }
}

/// One of the names of an enumeration. `what` says what they name.
pub fn parse_word<T: FromStr + VariantNames>(what: &str, word: &str) -> Result<T> {
    word.parse().map_err(|_| {
        Error::usage(format_args!(
            "no {what} is called {word:?}; the names are {}",
            T::VARIANTS.join(", ")
        ))
    })
}

fn parse_number(word: &str, most: u32) -> Result<u32> {
    let number = word.parse().ok().filter(|&number| number <= most);
    number
        .ok_or_else(|| Error::usage(format_args!("{word:?} in the plan is no number up to {most}")))
}

fn parse_lanes(word: &str) -> Result<u32> {
    let lanes = word.parse().ok().filter(|&lanes| Constraints::is_lane_count(lanes));
    lanes.ok_or_else(|| {
        Error::usage(format_args!("lanes={word} is no power of two up to {MOST_LANES}"))
    })
}

fn parse_gang(word: &str) -> Result<Gang> {
    let (columns, rows) = word.split_once('x').unwrap_or((word, "1"));
    let gang =
        Gang { columns: parse_number(columns, MOST_PARTS)?, rows: parse_number(rows, MOST_PARTS)? };
    if !(1..=MOST_PARTS as usize).contains(&gang.parts()) {
        return Err(Error::usage(format_args!(
            "parts={word} is not between 1 and {MOST_PARTS} parts"
        )));
    }
    Ok(gang)
}

fn parse_forms(list: &str) -> Result<Vec<FormKind>> {
    let mut forms = Vec::new();
    for word in list.split(',') {
        let (name, count) = word.split_once('*').unwrap_or((word, "1"));
        let count = parse_number(count, MOST_FORMS - forms.len() as u32)?;
        forms.extend(std::iter::repeat_n(parse_word::<FormKind>("form", name)?, count as usize));
    }
    Ok(forms)
}
