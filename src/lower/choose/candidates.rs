//! The ways in which a whole kernel can run, each with its price. A new way is one more in [`candidates`].

use super::Survey;
use super::survey::keeps_lanes_along_x;
use crate::lower::choices::LaneAxis;
use crate::lower::geometry::utilization;
use crate::lower::plan::ScalarReason;
use crate::lower::{Job, Rule, cost};
use crate::primitive::Axis;

/// The prices are rough, so the default of lanes along the first axis is left only for a clear gain. A
/// candidate's cycles are multiplied by its margin before they are compared. Lanes along a later axis get
/// the larger one, since their accesses are further apart than the model sees.
const LATER_AXIS_MARGIN: f64 = 1.0 / 0.7;
const SCALAR_MARGIN: f64 = 1.2;

#[derive(Clone, Copy)]
pub struct Candidate {
    pub lanes: u32,
    pub axis: LaneAxis,
    /// What one work-item is expected to take.
    pub cycles: f64,
    /// Why this candidate has one lane, if the regions were prepared for more.
    pub scalar_reason: Option<ScalarReason>,
    /// The index of its loop order in the survey.
    pub(super) loop_order: usize,
    margin: f64,
}

/// The best comes first, among those that the constraints allow if there are any. There is at least one.
pub fn candidates<'c>(job: &Job<'c, '_>, survey: &Survey<'c>) -> Vec<Candidate> {
    // Sub-groups keep their size, whatever it costs.
    let may_be_scalar = job.lanes > 1 && !job.geometry.visibility.sub_groups;
    if may_be_scalar && survey.waits {
        return vec![scalar(job, survey, Some(ScalarReason::Waits))];
    }
    if job.lanes == 1 {
        return vec![scalar(job, survey, None)];
    }
    let loop_orders = if keeps_lanes_along_x(job) { 1 } else { survey.loop_orders.len() };
    let mut all: Vec<_> = (0..loop_orders).map(|index| vector(job, survey, index)).collect();
    if may_be_scalar && job.width.is_none() && !job.constraints.constrains_vector_code() {
        let reason = if survey.vector_gain >= 2.0 {
            ScalarReason::LongVectors
        } else {
            ScalarReason::Cheaper
        };
        all.push(scalar(job, survey, Some(reason)));
        all.extend(half_lanes(job, survey, all[0]));
    }
    all.sort_by(|a, b| (a.cycles * a.margin).total_cmp(&(b.cycles * b.margin)));
    all.sort_by_key(|it| job.constraints.axis.is_some_and(|axis| axis != it.axis));
    all
}

fn lane_axis<'c>(job: &Job<'c, '_>, survey: &Survey<'c>, loop_order: usize) -> LaneAxis {
    match survey.loop_orders[loop_order].axes.lanes {
        _ if job.geometry.is_linear => LaneAxis::Linear,
        Axis::X => LaneAxis::X,
        Axis::Y => LaneAxis::Y,
        Axis::Z => LaneAxis::Z,
    }
}

fn vector<'c>(job: &Job<'c, '_>, survey: &Survey<'c>, loop_order: usize) -> Candidate {
    let cycles = survey.total(loop_order, |code| cost::vector_cycles(job, code));
    let max_extent = job.geometry.max_extent(survey.loop_orders[loop_order].axes.lanes);
    Candidate {
        lanes: job.lanes,
        axis: lane_axis(job, survey, loop_order),
        cycles: cycles / max_extent.map_or(1.0, |items| utilization(items.max(1), job.lanes)),
        scalar_reason: None,
        loop_order,
        margin: if loop_order == 0 { 1.0 } else { LATER_AXIS_MARGIN },
    }
}

/// Half the lanes of `whole`, if a loop over 64-bit integers would else spill most of what it carries. Floats
/// gain more from a second register than they lose, as it hides their latency, except in a long formula.
fn half_lanes<'c>(job: &Job<'c, '_>, survey: &Survey<'c>, whole: Candidate) -> Option<Candidate> {
    let is_native = job.lanes * 32 == job.cpu.vector_bits;
    if !job.uses(Rule::HalveLanes) || !is_native || job.geometry.is_linear {
        return None;
    }
    let spills = survey.total(0, |code| {
        cost::spill_cycles_of_long_integers(job, code)
            + cost::spill_cycles_of_long_formulas(job, code)
    });
    let cycles = whole.cycles - spills / f64::from(job.lanes);
    (spills > 0.0).then_some(Candidate { lanes: job.lanes / 2, cycles, ..whole })
}

fn scalar<'c>(
    job: &Job<'c, '_>,
    survey: &Survey<'c>,
    scalar_reason: Option<ScalarReason>,
) -> Candidate {
    Candidate {
        lanes: 1,
        axis: lane_axis(job, survey, 0),
        cycles: survey.total(0, |code| cost::one_lane_cycles(job, code)) / survey.vector_gain,
        scalar_reason,
        loop_order: 0,
        margin: SCALAR_MARGIN,
    }
}
