//! Picks the size of a group, for a kernel that has no way to observe its group.

use crate::lower::Job;
use crate::lower::choices::{Axes, Gang};
use crate::primitive::Axis;

/// The cycles that a group should take: long enough to hide the cost of handing it out, and short enough
/// to share the work evenly.
const GROUP_CYCLES: f64 = 20_000.0;
const FEWEST_GROUPS: u64 = 64;
/// The most work-items in a group: if the size of the grid is known, and if it is not.
const LARGEST_GROUP: u64 = 1 << 14;
const LARGEST_BLIND_GROUP: u64 = 1 << 10;

/// `cycles` are those of one work-item. `None` if the kernel observes its group and no fact gives the size.
pub fn group_size(job: &Job<'_, '_>, axes: Axes, gang: Gang, cycles: f64) -> Option<[u64; 3]> {
    let geometry = &job.geometry;
    if geometry.visibility.groups {
        return job.facts.group_size;
    }
    let most = geometry
        .grid_items()
        .map_or(LARGEST_BLIND_GROUP, |all| (all / FEWEST_GROUPS).min(LARGEST_GROUP));
    let items = ((GROUP_CYCLES / cycles) as u64).min(most);
    let mut size = [1; 3];
    (size[axes.lanes], size[axes.rows]) = (u64::from(job.lanes * gang.columns), gang.rows.into());
    // Grows one gang by whole gangs: first along the lanes' axis or, if a gang has several rows, along
    // the rows'.
    let order: [Axis; 3] =
        if gang.rows > 1 { [axes.rows, axes.lanes, axes.planes] } else { axes.in_order() };
    for axis in order {
        let affordable = items / size.iter().product::<u64>();
        let available = match geometry.max_extent(axis) {
            Some(max_extent) => max_extent.div_ceil(size[axis]),
            None if axis == axes.lanes => u64::MAX,
            None => 1,
        };
        size[axis] *= affordable.min(available).max(1);
    }
    Some(size)
}
