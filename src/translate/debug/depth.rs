//! Bounds the recursion over debug information: ours, and that of LLVM.
//!
//! LLVM starts from other nodes than we do, so in a graph with cycles it may go far deeper. No path
//! is longer than the sizes of the strongly connected components that it crosses, and those are found
//! on the way, as in Tarjan's "Depth-first search and linear graph algorithms" (1972).

use rustc_hash::FxHashMap;

use crate::model::Id;
use crate::{Limits, Result};

/// A level of LLVM's recursion takes this many times less stack than one of ours.
const LLVM_LEVELS: u64 = 16;

pub(super) struct DepthGuard {
    most_depth: u64,
    /// The nodes being written, the outermost first.
    frames: Vec<Visit>,
    /// The nodes whose component is not complete, in the order of their entry.
    open: Vec<Id>,
    records: FxHashMap<Id, DepthRecord>,
}

/// What is known of the nodes that one node leads to.
struct Visit {
    /// Its own place in `open`, and the earliest place that it leads to.
    place: usize,
    earliest: usize,
    height: u64,
    /// The longest path among the complete components that it leads to.
    beyond: u64,
}

#[derive(Clone, Copy)]
struct DepthRecord {
    /// The longest chain of references from here that closes no cycle; 0 until the node is left.
    height: u64,
    component: Component,
}

#[derive(Clone, Copy)]
enum Component {
    Open { place: usize },
    Complete { longest_path: u64 },
}

impl DepthGuard {
    pub fn new(limits: &Limits) -> Self {
        let (frames, open, records) = Default::default();
        Self { most_depth: limits.chain_depth(), frames, open, records }
    }

    pub fn has_left(&self, id: Id) -> bool {
        self.records.get(&id).is_some_and(|record| record.height != 0)
    }

    pub fn enter(&mut self, id: Id) -> Result<()> {
        let place = self.open.len();
        self.open.push(id);
        self.records.insert(id, DepthRecord { height: 0, component: Component::Open { place } });
        self.frames.push(Visit { place, earliest: place, height: 0, beyond: 0 });
        self.check_depth(self.frames.len() as u64)
    }

    pub fn leave(&mut self, id: Id) -> Result<()> {
        let Visit { place, earliest, height, beyond } = self.frames.pop().expect("it was entered");
        self.records.entry(id).and_modify(|record| record.height = height + 1);
        if let Some(outer) = self.frames.last_mut().filter(|_| earliest < place) {
            (outer.earliest, outer.beyond) =
                (outer.earliest.min(earliest), outer.beyond.max(beyond));
        } else {
            let longest_path = beyond + (self.open.len() - place) as u64;
            self.check_path(longest_path)?;
            for member in self.open.drain(place..) {
                let component = Component::Complete { longest_path };
                self.records.entry(member).and_modify(|record| record.component = component);
            }
        }
        self.check_depth(height + 1)
    }

    /// Notes that the node being written refers to `id`.
    pub fn refer(&mut self, id: Id) {
        let (Some(frame), Some(record)) = (self.frames.last_mut(), self.records.get(&id)) else {
            return;
        };
        frame.height = frame.height.max(record.height);
        match record.component {
            Component::Open { place } => frame.earliest = frame.earliest.min(place),
            Component::Complete { longest_path } => frame.beyond = frame.beyond.max(longest_path),
        }
    }

    /// No path from a node that is complete is longer than this.
    pub fn longest_path(&self, id: Id) -> u64 {
        match self.records.get(&id).map(|record| record.component) {
            Some(Component::Complete { longest_path }) => longest_path,
            _ => 0,
        }
    }

    pub fn check_path(&self, length: u64) -> Result<()> {
        let limit = self.most_depth.saturating_mul(LLVM_LEVELS);
        Limits::check("the size of the cycles in debug information", length, limit)
    }

    fn check_depth(&self, depth: u64) -> Result<()> {
        Limits::check("the depth of debug information", depth, self.most_depth)
    }
}
