//! How many lanes a vector has, before any of the kernel's code is read.

use crate::abi::Facts;
use crate::library::group::GroupVisibility;
use crate::lower::choices::{Constraints, LaneAxis};
use crate::lower::geometry::{Geometry, utilization};
use crate::lower::plan::ScalarReason;
use crate::lower::{Job, Settings};
use crate::primitive::{Axis, Input};
use crate::{Error, Result};

/// A group's rows are too short to vectorise along if they keep less than this share of the lanes busy.
const LEAST_UTILIZATION: f64 = 0.75;

/// `sub_group_size` is the one that the module requires.
pub fn geometry(
    settings: &Settings,
    facts: &Facts,
    visibility: GroupVisibility,
    sub_group_size: Option<u32>,
) -> Result<Geometry> {
    let native = settings.cpu.vector_bits / 32;
    let fixed = match (sub_group_size, settings.width) {
        (Some(size), _) if !Constraints::is_lane_count(size) => {
            return Err(Error::unsupported(format_args!("a sub-group size of {size}")));
        }
        (Some(size), Some(width)) if width < size => {
            return Err(Error::unsupported(format_args!(
                "a width of {width} for sub-groups of {size}"
            )));
        }
        (Some(size), _) => Some(size),
        // A kernel that sees its sub-groups must see one size in every launch.
        (None, None) if settings.constraints.lanes.is_none() && !visibility.sub_groups => None,
        (None, _) => Some(usual_sub_group_size(settings)),
    };
    let mut geometry = Geometry::new(facts, visibility, fixed.unwrap_or(native));
    fit_to_group(&mut geometry, fixed.is_none());
    if let Some(axis) =
        settings.constraints.axis.filter(|_| visibility.groups && !visibility.sub_groups)
    {
        geometry.is_linear = axis == LaneAxis::Linear;
    }
    Ok(geometry)
}

/// For a kernel that sees its sub-groups, if nobody has asked for a size.
pub fn usual_sub_group_size(settings: &Settings) -> u32 {
    let native = settings.cpu.vector_bits / 32;
    settings.constraints.lanes.unwrap_or(settings.width.map_or(native, |width| width.min(native)))
}

/// Where a group's rows are short, lets the lanes count through all of it, or makes them fewer.
fn fit_to_group(geometry: &mut Geometry, may_change_lanes: bool) {
    let lanes = geometry.lanes;
    let size = Axis::ALL.map(|axis| geometry.known(Input::GroupSize(axis)));
    let is_one_row = size[1] == Some(1) && size[2] == Some(1);
    if may_change_lanes && geometry.grid_items() == Some(1) {
        geometry.lanes = 1;
    } else if geometry.visibility.sub_groups {
        // Sub-groups are runs of the work-items' linear ids.
        geometry.is_linear = !is_one_row && !geometry.is_multiple(Axis::X, lanes);
    } else if let [Some(x), Some(y), Some(z)] = size {
        let fills = |items| utilization(items, lanes) >= LEAST_UTILIZATION;
        let fills_along_an_axis = fills(x) || x == 1 && (fills(y) || fills(z));
        if may_change_lanes && x * 2 == u64::from(lanes) && x >= 4 {
            geometry.lanes = lanes / 2;
        } else if !fills_along_an_axis {
            geometry.is_linear = !is_one_row;
            if may_change_lanes {
                geometry.lanes = lanes.min((x * y * z).next_power_of_two() as u32);
            }
        }
    }
}

/// `None` if [`geometry`] gave more than one.
pub fn reason_for_one_lane(job: &Job<'_, '_>) -> Option<ScalarReason> {
    let is_requested = job.constraints.lanes.or(job.width) == Some(1);
    (job.lanes == 1).then_some(if is_requested {
        ScalarReason::Requested
    } else {
        ScalarReason::GroupOfOne
    })
}
