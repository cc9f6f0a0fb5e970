//! Runs one case on both modules, and says what that shows.
//!
//! A result that differs may be one that the first module leaves open. So that runs again: backwards, and
//! with other values for what is undefined. A result that this moves does not count. One that is left may
//! differ by rounding, so the first module also runs with the last bits of its floats disturbed, which shows how
//! far each result can move.

use super::case::Case;
use super::contents::Field;
use super::rig::{Rig, Run, Side};
use super::tolerance::Mismatch;
use super::{Discard, Rounding, Tolerance};
use crate::abi::{Fault, Offence};
use crate::runtime::{Order, SiteTrace};
use crate::{Error, ErrorKind, Port, Result};

/// A result that lies on the edge of a step is moved by only some disturbances.
const MOST_DISTURBANCES: u32 = 128;
/// An error may be this many times the largest that a disturbance has caused.
const MARGIN: f64 = 4.0;

pub(super) enum Finding {
    Agrees {
        has_results: bool,
        rounding: Option<Rounding>,
    },
    /// With the cause in words, and the first module's fault if it had one.
    Discarded(Discard, String, Option<Fault>),
    /// With the slot that shows it, if one does.
    Differs(String, Option<usize>),
}

pub(super) struct Trial<'a> {
    rig: &'a mut Rig,
    case: &'a Case,
    tolerance: Tolerance,
    /// Of each module's first run.
    pub traces: [Vec<SiteTrace>; 2],
    /// How many runs it took.
    pub runs: u64,
}

/// A number that the two modules give differently.
struct Dispute {
    slot: usize,
    field: Field,
    bits: [u64; 2],
}

/// All that two runs disagree on.
struct Disputes {
    numbers: Vec<Dispute>,
    printing: Option<String>,
}

impl Disputes {
    fn is_empty(&self) -> bool {
        self.numbers.is_empty() && self.printing.is_none()
    }
}

impl Dispute {
    /// How far a number is from the first module's. What is not finite is infinitely far from all else.
    fn distance(&self, bits: u64) -> f64 {
        if Tolerance::default().accepts(self.field.ty, [self.bits[0], bits]) {
            return 0.0;
        }
        let [expected, other] = [self.bits[0], bits].map(|it| self.field.ty.value(it));
        let least = if self.field.ty.is_float() { 0.0 } else { 1.0 };
        if (expected - other).is_nan() {
            f64::INFINITY
        } else {
            (expected - other).abs().max(least)
        }
    }

    fn error(&self) -> f64 {
        let size =
            self.bits.map(|it| self.field.ty.value(it).abs()).into_iter().fold(1.0, f64::max);
        (self.distance(self.bits[1]) / size).min(1.0)
    }
}

fn undefined() -> Finding {
    let cause = "its own results change with the order of work-items, with undefined values, or with the \
        addresses of its variables";
    Finding::Discarded(Discard::Undefined, cause.into(), None)
}

impl<'a> Trial<'a> {
    pub fn new(rig: &'a mut Rig, case: &'a Case, tolerance: Tolerance) -> Self {
        Self { rig, case, tolerance, traces: Default::default(), runs: 0 }
    }

    fn run(&mut self, side: Side, order: Order, disturbance: u32) -> Result<Run> {
        self.runs += 1;
        let run = self.rig.run(side, self.case, order, disturbance)?;
        if let Some(trace) = self.traces.get_mut(side as usize)
            && trace.is_empty()
            && let Some(probe) = self.rig.probe(side)
        {
            trace.extend_from_slice(probe.trace());
        }
        Ok(run)
    }

    /// A `thorough` trial runs both modules backwards too, which shows races on images.
    pub fn judge(&mut self, is_thorough: bool) -> Result<Finding> {
        let expected = self.run(Side::First, Order::Forwards, 0)?;
        if let Some(fault) = expected.ending.fault {
            let kind =
                if fault.offence == Offence::Steps { Discard::Endless } else { Discard::Fault };
            let cause =
                format!("the first module faults: {}", self.rig.explain(Side::First, &expected));
            return Ok(Finding::Discarded(kind, cause, Some(fault)));
        }
        let race = expected.ending.has_race.then(|| self.rig.explain(Side::First, &expected));
        let finding = self.compare(&expected, Order::Forwards)?;
        if matches!(finding, Finding::Differs(..)) || race.is_none() && !is_thorough {
            return Ok(finding);
        }
        let backwards = self.run(Side::First, Order::Backwards, 0)?;
        let is_stable = backwards.ending.fault.is_none()
            && self.disputes([&expected, &backwards], false).is_empty();
        Ok(match race {
            Some(race) if !is_stable => Finding::Discarded(
                Discard::Race,
                format!("its results depend on the order of work-items, as it has {race}"),
                None,
            ),
            _ if backwards.ending.fault.is_some() => undefined(),
            _ => match self.compare(&backwards, Order::Backwards)? {
                Finding::Differs(words, slot) => {
                    Finding::Differs(words + ", when the work-items run backwards", slot)
                }
                _ => finding,
            },
        })
    }

    /// Runs the second module in the order in which the first gave `expected`.
    fn compare(&mut self, expected: &Run, order: Order) -> Result<Finding> {
        let found = match self.run(Side::Second, order, 0) {
            Ok(found) => found,
            Err(error) => return cannot_run(&error),
        };
        if found.ending.fault.is_some() || found.ending.has_race && !expected.ending.has_conflict {
            let verb = if found.ending.fault.is_some() { "faults:" } else { "has" };
            let words =
                format!("only the second module {verb} {}", self.rig.explain(Side::Second, &found));
            return Ok(if self.could_fail(order, found.ending.fault.is_none())? {
                undefined()
            } else {
                Finding::Differs(words, None)
            });
        }
        // Work-items that share a vector interleave their lines as the compiler chooses.
        let mut disputes =
            self.disputes([expected, &found], self.rig.lanes == 1 && order == Order::Forwards);
        if disputes.is_empty() {
            return Ok(Finding::Agrees {
                has_results: self.has_results(expected, &[]),
                rounding: None,
            });
        }

        let others =
            [self.run(Side::First, reverse(order), 0)?, self.run(Side::Disturbed, order, 0)?];
        if others.iter().any(|it| it.ending.fault.is_some()) {
            return Ok(undefined());
        }
        for other in &others {
            disputes
                .numbers
                .retain(|it| it.distance(it.field.read(other.memory(self.case, it.slot))) == 0.0);
            disputes.printing.take_if(|_| difference_in_print([expected, other], false).is_some());
        }
        if disputes.is_empty() {
            let has_results = self.has_results(expected, &others);
            return Ok(if has_results {
                Finding::Agrees { has_results, rounding: None }
            } else {
                undefined()
            });
        }
        self.explain_by_rounding(expected, order, disputes)
    }

    /// Whether the first module faults or races too, with another order, other undefined values or other rounding.
    fn could_fail(&mut self, order: Order, by_race: bool) -> Result<bool> {
        let other = self.run(Side::First, reverse(order), 0)?.ending;
        let mut fails = other.fault.is_some() || by_race && other.has_conflict;
        for disturbance in 0..MOST_DISTURBANCES / 4 {
            fails = fails || self.run(Side::Disturbed, order, disturbance)?.ending.fault.is_some();
        }
        Ok(fails)
    }

    fn explain_by_rounding(
        &mut self,
        expected: &Run,
        order: Order,
        mut disputes: Disputes,
    ) -> Result<Finding> {
        let largest = disputes.numbers.iter().max_by(|a, b| a.error().total_cmp(&b.error()));
        let rounding = match largest {
            Some(it) => Rounding { error: it.error(), description: self.describe(it) },
            None => {
                Rounding { error: 0.0, description: disputes.printing.clone().unwrap_or_default() }
            }
        };
        let has_tolerance = self.tolerance != Tolerance::default();
        for disturbance in (1..=MOST_DISTURBANCES).filter(|_| !has_tolerance) {
            let moved = self.run(Side::Disturbed, order, disturbance)?;
            if moved.ending.fault.is_some() {
                return Ok(undefined());
            }
            let reach = |it: &Dispute| {
                MARGIN * it.distance(it.field.read(moved.memory(self.case, it.slot)))
            };
            disputes.numbers.retain(|it| it.distance(it.bits[1]) > reach(it));
            disputes.printing.take_if(|_| difference_in_print([expected, &moved], false).is_some());
            if disputes.is_empty() {
                return Ok(Finding::Agrees { has_results: true, rounding: Some(rounding) });
            }
        }
        Ok(match disputes.numbers.first() {
            Some(first) => Finding::Differs(self.describe(first), Some(first.slot)),
            None => Finding::Differs(disputes.printing.unwrap_or_default(), None),
        })
    }

    fn disputes(&self, runs: [&Run; 2], prints_in_order: bool) -> Disputes {
        let mut numbers = Vec::new();
        for (slot, shared) in self.rig.slots.iter().enumerate() {
            if runs.iter().any(|it| it.memories[slot].is_some()) {
                let sides = runs.map(|it| it.memory(self.case, slot));
                let differing = shared.contents.differing(&self.tolerance, sides);
                numbers.extend(differing.map(|field| Dispute {
                    slot,
                    field,
                    bits: sides.map(|it| field.read(it)),
                }));
            }
        }
        Disputes { numbers, printing: difference_in_print(runs, prints_in_order) }
    }

    /// Whether a run gave anything that the `others` gave too. A stage's outputs are results even as zeros.
    fn has_results(&self, run: &Run, others: &[Run]) -> bool {
        let has_result = |(slot, shared): (usize, &super::case::Slot)| {
            let (before, after) = (&self.case.inputs[slot].bytes[..], run.memory(self.case, slot));
            let is_output = shared.parameter.port == Some(Port::Output);
            let is_result = |field: Field| {
                (is_output || field.read(before) != field.read(after))
                    && others
                        .iter()
                        .all(|it| field.read(it.memory(self.case, slot)) == field.read(after))
            };
            (is_output || run.memories[slot].is_some())
                && (others.is_empty() || shared.contents.fields(after.len()).any(is_result))
        };
        !run.printed.is_empty()
            && others.iter().all(|it| difference_in_print([run, it], false).is_none())
            || self.rig.slots.iter().enumerate().any(has_result)
    }

    fn describe(&self, &Dispute { slot, field, bits }: &Dispute) -> String {
        let slot = &self.rig.slots[slot];
        let (name, Mismatch { place, values: [a, b] }) =
            (slot.key.describe(&slot.parameter), slot.contents.mismatch(field, bits));
        format!("{name} differs at {place}: {a} in the first module and {b} in the second")
    }
}

fn reverse(order: Order) -> Order {
    if order == Order::Forwards { Order::Backwards } else { Order::Forwards }
}

fn difference_in_print(runs: [&Run; 2], is_in_order: bool) -> Option<String> {
    let [mut first, mut second] = runs.map(|it| Vec::from_iter(&it.printed));
    if !is_in_order {
        first.sort();
        second.sort();
    }
    let at = (0..first.len().max(second.len())).find(|&at| first.get(at) != second.get(at))?;
    let [a, b] = [first.get(at), second.get(at)].map(|line| match line {
        Some(line) => format!("{:?}", String::from_utf8_lossy(line)),
        None => "nothing".into(),
    });
    Some(format!("the first module prints {a} where the second prints {b}"))
}

/// It is a difference if only the second module cannot be compiled or launched.
fn cannot_run(error: &Error) -> Result<Finding> {
    match error.kind() {
        ErrorKind::System => Err(error.clone()),
        _ => Ok(Finding::Differs(
            format!("only the second module cannot be run: {}", error.problem()),
            None,
        )),
    }
}
