//! The size of a group, for a kernel that cannot tell its group.

use crate::lower::Job;
use crate::lower::choices::{Axes, Gang};
use crate::primitive::Axis;

/// The cycles that a group should take: long enough to hide the cost of handing it out, and short enough
/// to share the work evenly.
const GROUP_CYCLES: f64 = 20_000.0;
const FEWEST_GROUPS: u64 = 64;
/// In work-items, and where the size of the grid is not known.
const LARGEST_GROUP: u64 = 1 << 14;
const LARGEST_BLIND_GROUP: u64 = 1 << 10;

/// `cycles` are those of one work-item. `None` if the size is each launch's to give.
pub fn group_size(job: &Job<'_, '_>, axes: Axes, gang: Gang, cycles: f64) -> Option<[u64; 3]> {
    let geometry = &job.geometry;
    if geometry.sight.groups {
        return job.facts.group_size;
    }
    let most = geometry
        .grid_items()
        .map_or(LARGEST_BLIND_GROUP, |all| (all / FEWEST_GROUPS).min(LARGEST_GROUP));
    let items = ((GROUP_CYCLES / cycles) as u64).min(most);
    let mut size = [1; 3];
    (size[axes.lanes], size[axes.rows]) = (u64::from(job.lanes * gang.columns), gang.rows.into());
    // Whole gangs, and long rows unless rows share what they load.
    let order: [Axis; 3] =
        if gang.rows > 1 { [axes.rows, axes.lanes, axes.planes] } else { axes.in_order() };
    for axis in order {
        let affordable = items / size.iter().product::<u64>();
        let available = match geometry.room(axis) {
            Some(room) => room.div_ceil(size[axis]),
            None if axis == axes.lanes => u64::MAX,
            None => 1,
        };
        size[axis] *= affordable.min(available).max(1);
    }
    Some(size)
}
