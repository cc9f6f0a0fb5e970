//! The plans that differ from the chosen one in one choice, and that the prices are too rough to rule out.

use super::{Candidate, Survey, widened};
use crate::lower::choices::{Constraints, FormKind, Gang, ScatteredBy};
use crate::lower::plan::Plan;
use crate::lower::{Job, cost};

/// A candidate that is priced at more than this many times the best is not worth measuring.
const LARGEST_ERROR: f64 = 3.0;
const LEAST_LANES: u32 = 4;
const MOST_PARTS: usize = 16;
/// The most vector instructions that more parts may grow a region to.
const LARGEST_CODE: f64 = 4000.0;

#[derive(Default)]
pub struct Alternatives {
    /// The candidates that lost, each with its price as a multiple of the best one's.
    candidates: Vec<(f64, Constraints)>,
    /// Checks and waits depend on which work-items run together.
    is_fixed: bool,
}

impl Alternatives {
    /// `candidates` has the best first.
    pub fn note_candidates<'c>(
        &mut self,
        job: &Job<'c, '_>,
        survey: &Survey<'c>,
        candidates: &[Candidate],
    ) {
        self.is_fixed |= survey.waits || job.checks.is_some();
        for other in &candidates[1..] {
            let axis = (other.lanes > 1).then_some(other.axis);
            let plan = job.constraints.with_lanes(other.lanes, axis);
            self.candidates.push((other.cycles / candidates[0].cycles, plan));
        }
    }

    /// The likeliest to be faster comes first.
    pub fn of<'c>(mut self, job: &Job<'c, '_>, plan: &Plan<'c>) -> Vec<Constraints> {
        if self.is_fixed {
            return Vec::new();
        }
        self.candidates.retain(|it| it.0 <= LARGEST_ERROR);
        self.candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut all: Vec<_> = self.candidates.into_iter().map(|it| it.1).collect();
        if job.lanes == 1 {
            return all;
        }
        let mut gangs = other_gangs(job, plan).into_iter();
        all.extend(other_scattered_form(job, plan));
        all.extend(gangs.next());
        if job.lanes > LEAST_LANES && !job.geometry.visibility.sub_groups {
            all.push(job.constraints.with_lanes(job.lanes / 2, job.constraints.axis));
        }
        all.extend(gangs);
        all
    }
}

/// Whether a gather beats an access for each lane depends on the data, and on the CPU's microcode.
fn other_scattered_form(job: &Job<'_, '_>, plan: &Plan<'_>) -> Option<Constraints> {
    let has = |kind| plan.choices.regions.values().any(|region| region.forms.contains(&kind));
    let other = match job.constraints.scattered {
        None if has(FormKind::Gather) || has(FormKind::Near) => ScatteredBy::Lanes,
        None if has(FormKind::Lanes) => ScatteredBy::Gather,
        _ => return None,
    };
    Some(job.constraints.with_scattered(other))
}

/// Twice, half and the transpose of the gang of the region that is expected to take longest.
fn other_gangs<'c>(job: &Job<'c, '_>, plan: &Plan<'c>) -> Vec<Constraints> {
    let bodies = plan.regions.iter().filter_map(|(id, region)| Some((id, region.bodies().next()?)));
    let priced = bodies.map(|(id, body)| (cost::vector_cycles(job, widened(body)), id, body));
    let Some((_, id, body)) = priced.max_by(|a, b| a.0.total_cmp(&b.0)) else { return Vec::new() };
    let Gang { columns, rows } = body.gang;
    let size = cost::size(job, widened(body));
    let is_possible = |gang: &Gang| {
        (1..=MOST_PARTS).contains(&gang.parts())
            && *gang != body.gang
            && (gang.parts() <= body.gang.parts() || size * gang.parts() as f64 <= LARGEST_CODE)
            && job.geometry.may_hold(plan.axes.lanes, gang.columns * job.lanes)
            && (gang.rows == 1
                || !job.geometry.is_linear && job.geometry.may_hold(plan.axes.rows, gang.rows))
    };
    [
        (2 * columns, rows),
        (columns, 2 * rows),
        (columns / 2, rows),
        (columns, rows / 2),
        (rows, columns),
    ]
    .into_iter()
    .map(|(columns, rows)| Gang { columns, rows })
    .filter(is_possible)
    .map(|gang| job.constraints.with_gang(id, gang))
    .collect()
}
