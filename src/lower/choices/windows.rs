//! Covers the data of a patterned access with a few vectors.

use crate::lower::analysis::{InterleaveGroup, Pattern};

/// Where each lane's fields lie, all counted in fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Windows {
    /// By lane, from the data of lane 0.
    pub offsets: Vec<i64>,
    /// Ascending. Each window has as many elements as there are lanes, and starts at one that is used.
    pub starts: Vec<i64>,
    /// Some element belongs to several lanes.
    pub overlaps: bool,
}

impl Windows {
    /// `None` if the offsets are no whole fields, or need so many windows that a gather would be as fast.
    pub fn new(pattern: Pattern, group: &InterleaveGroup<'_>) -> Option<Self> {
        let (lanes, size) = (u32::from(pattern.lanes), group.field_bytes as i64);
        let fields: Vec<_> = group.used_fields().map(|field| field as i64).collect();
        let in_fields = |lane| Some(pattern.offset(lane)).filter(|it| it % size == 0);
        let offsets: Vec<_> =
            (0..lanes).map(|it| Some(in_fields(it)? / size)).collect::<Option<_>>()?;
        let mut elements: Vec<_> = offsets
            .iter()
            .flat_map(|offset| fields.iter().map(move |field| offset + field))
            .collect();
        elements.sort_unstable();
        let overlaps = elements.windows(2).any(|pair| pair[0] == pair[1]);
        elements.dedup_by(|later, start| *later < *start + i64::from(lanes));
        // Each field takes a shuffle for each window that it lies in.
        let most = (lanes as usize / 4).max(2).max(fields.len());
        (elements.len() <= most).then_some(Self { offsets, starts: elements, overlaps })
    }

    /// The window that holds a lane's field, and the element within it.
    pub fn place(&self, lane: u32, field: usize) -> (usize, u32) {
        let element = self.offsets[lane as usize] + field as i64;
        let window = self.starts.partition_point(|&start| start <= element) - 1;
        (window, (element - self.starts[window]) as u32)
    }
}
