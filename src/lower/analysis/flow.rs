//! Where control goes when lanes disagree: partial linearisation.
//!
//! A uniform branch stays. A divergent one goes to its earliest successor and leaves lanes *waiting*
//! at the other, and no later edge may jump past a block where lanes wait. See Moll and Hack,
//! *Partial Control-Flow Linearization* (2018). A loop is divergent if lanes can wait at one of its
//! exits while others go round again.

use std::collections::BTreeSet;

use super::{BlockId, Graph};

/// How a block ends in vector code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::lower) enum Exit {
    /// All lanes take one edge; this is where control goes for each.
    Together(Vec<BlockId>),
    /// Lanes take both edges, and control goes here.
    Apart(BlockId),
    /// Lanes take both edges of a latch. The loop repeats if any stays; else control goes here.
    Repeat(BlockId),
}

#[derive(Clone, Debug)]
pub(in crate::lower) struct Step {
    /// The block whose lanes are exactly this one's: itself, or a dominator.
    pub mask: BlockId,
    /// Lanes can arrive while others already wait here, so a phi holds different values.
    pub joins: bool,
    /// The earliest other block where lanes can wait: control goes there if none came here.
    pub skip: Option<BlockId>,
    pub exit: Exit,
}

pub(in crate::lower) struct Flow {
    pub steps: Vec<Step>,
    /// By header.
    pub divergent_loops: Vec<bool>,
}

impl Flow {
    /// `divergent` says which blocks end in a branch on which lanes can disagree.
    pub fn new(graph: &Graph<'_>, divergent: &[bool]) -> Self {
        let mut divergent_loops = vec![false; graph.end()];
        loop {
            let before = divergent_loops.clone();
            let steps = Walk::new(graph, divergent, &mut divergent_loops).run();
            if before == divergent_loops {
                return Self { steps, divergent_loops };
            }
        }
    }
}

/// One pass over the blocks in order.
struct Walk<'a, 'c> {
    graph: &'a Graph<'c>,
    divergent: &'a [bool],
    divergent_loops: &'a mut [bool],
    /// For each block, the later ones where lanes can wait when control reaches it.
    waiting: Vec<BTreeSet<BlockId>>,
    /// Control can reach the block with other lanes than those of the block before.
    deferred: Vec<bool>,
    joins: Vec<bool>,
    steps: Vec<Step>,
}

impl<'a, 'c> Walk<'a, 'c> {
    fn new(graph: &'a Graph<'c>, divergent: &'a [bool], divergent_loops: &'a mut [bool]) -> Self {
        let count = graph.end() + 1;
        let (deferred, joins) = (vec![false; count], vec![false; count]);
        let waiting = vec![BTreeSet::new(); count];
        Self { graph, divergent, divergent_loops, waiting, deferred, joins, steps: Vec::new() }
    }

    fn run(mut self) -> Vec<Step> {
        for (id, reach) in self.furthest_targets().into_iter().enumerate() {
            let mut waiting = std::mem::take(&mut self.waiting[id]);
            let skip = waiting.first().copied();
            let mask = self.mask(id, skip.is_none(), reach);
            if self.divergent_loops[id] {
                waiting.extend(self.graph.exits(id));
            }
            let exit = self.leave(id, waiting);
            self.steps.push(Step { mask, joins: self.joins[id], skip, exit });
        }
        self.steps
    }

    /// For each block, the furthest target of the blocks from its parent up to it.
    fn furthest_targets(&self) -> Vec<BlockId> {
        let nodes = &self.graph.nodes;
        let own = |id: BlockId| nodes[id].successors.iter().copied().max().unwrap_or(0);
        let mut of_subtree: Vec<_> = (0..nodes.len()).map(own).collect();
        let mut so_far = of_subtree.clone();
        for id in (1..nodes.len()).rev() {
            of_subtree[nodes[id].parent] = of_subtree[nodes[id].parent].max(of_subtree[id]);
        }
        let before = |id: BlockId| {
            let furthest = &mut so_far[nodes[id].parent];
            std::mem::replace(furthest, (*furthest).max(if id == 0 { 0 } else { of_subtree[id] }))
        };
        (0..nodes.len()).map(before).collect()
    }

    fn mask(&self, id: BlockId, nobody_waits: bool, furthest_target: BlockId) -> BlockId {
        if self.divergent_loops[id] {
            return id;
        }
        if nobody_waits {
            return 0;
        }
        if furthest_target <= id {
            return self.steps[self.graph.gate(id)].mask;
        }
        let forward = self.graph.nodes[id].predecessors.iter().filter(|&&from| from < id);
        let mut masks = forward.map(|&from| self.steps[from].mask);
        let first = masks.next().unwrap_or(id);
        let shared = masks.all(|mask| mask == first) && self.graph.dominates(first, id);
        if shared && !self.deferred[id] { first } else { id }
    }

    fn leave(&mut self, id: BlockId, mut waiting: BTreeSet<BlockId>) -> Exit {
        let graph = self.graph;
        let successors = &graph.nodes[id].successors;
        let forward = || successors.iter().copied().filter(|&to| to > id);
        forward().filter(|to| waiting.contains(to)).for_each(|to| self.joins[to] = true);

        if self.divergent[id] {
            forward().for_each(|to| self.deferred[to] = true);
            waiting.extend(forward());
        }
        let header = successors.iter().copied().find(|&to| to <= id);
        if let Some(header) = header {
            self.divergent_loops[header] |= graph.exits(header).any(|to| waiting.contains(&to));
        }
        if self.divergent[id] {
            let next = self.go(waiting);
            return if header.is_some() { Exit::Repeat(next) } else { Exit::Apart(next) };
        }
        let target = |&to: &BlockId| {
            if to <= id {
                // Once no lane gets this far, control skips to where they wait.
                self.go(waiting.clone());
                return to;
            }
            self.deferred[to] |= waiting.first().is_some_and(|&first| first <= to);
            self.go(waiting.iter().copied().chain([to]).collect())
        };
        Exit::Together(successors.iter().map(target).collect())
    }

    /// Goes to the earliest of the blocks where lanes wait, and leaves the others waiting.
    fn go(&mut self, mut waiting: BTreeSet<BlockId>) -> BlockId {
        let next = waiting.pop_first().unwrap_or(self.graph.end());
        waiting.iter().for_each(|&later| self.deferred[later] = true);
        self.waiting[next].append(&mut waiting);
        next
    }
}
