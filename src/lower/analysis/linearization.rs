//! Where control goes when lanes disagree: partial linearisation.
//!
//! A uniform branch stays. A divergent one goes to its earliest successor and leaves lanes *waiting*
//! at the other, and no later edge may jump past a block where lanes wait. See Moll and Hack,
//! *Partial Control-Flow Linearization* (2018). A loop is divergent if lanes can wait at one of its
//! exits while others go round again.

use std::collections::BTreeSet;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{BlockId, Graph};

/// How a block ends in vector code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// All lanes take one edge; this is where control goes for each.
    Uniform(Vec<BlockId>),
    /// Lanes take both edges, and control goes here.
    Divergent(BlockId),
    /// Lanes take both edges of a latch. The loop repeats if any stays; else control goes here.
    DivergentLatch(BlockId),
}

/// A block in vector code.
#[derive(Clone, Debug)]
pub struct VectorBlock {
    /// The block whose mask this one uses: itself, or a dominator that has the same live lanes.
    pub mask: BlockId,
    /// Lanes can arrive while others already wait here, so a phi holds different values.
    pub is_join: bool,
    /// The earliest other block where lanes can wait: control goes there if none came here.
    pub next_waiting: Option<BlockId>,
    pub exit: Exit,
}

pub struct Linearization {
    pub blocks: PrimaryMap<BlockId, VectorBlock>,
    /// By header.
    pub is_divergent_loop: SecondaryMap<BlockId, bool>,
}

impl Linearization {
    /// `is_divergent` says which blocks end in a branch on which lanes can disagree.
    pub fn new(graph: &Graph<'_>, is_divergent: &SecondaryMap<BlockId, bool>) -> Self {
        // A loop is found to be divergent at its latch, after its blocks. So they are walked again.
        let mut is_divergent_loop = SecondaryMap::new();
        loop {
            let before = is_divergent_loop.clone();
            let blocks = Walk::new(graph, is_divergent, &mut is_divergent_loop).run();
            if before == is_divergent_loop {
                return Self { blocks, is_divergent_loop };
            }
        }
    }

    /// Whether every lane that entered the function is live in a block.
    pub fn has_all_lanes(&self, id: BlockId) -> bool {
        self.blocks[id].mask == BlockId::ENTRY
    }

    pub fn has_divergent_branch(&self) -> bool {
        self.blocks.values().any(|block| !matches!(block.exit, Exit::Uniform(_)))
    }
}

/// One pass over the blocks in order.
struct Walk<'a, 'c> {
    graph: &'a Graph<'c>,
    is_divergent: &'a SecondaryMap<BlockId, bool>,
    is_divergent_loop: &'a mut SecondaryMap<BlockId, bool>,
    /// For each block, the later ones where lanes can wait when control reaches it.
    waiting: SecondaryMap<BlockId, BTreeSet<BlockId>>,
    /// The block cannot reuse its predecessors' mask, since control may reach it with other lanes live
    /// than theirs.
    is_deferred: SecondaryMap<BlockId, bool>,
    is_join: SecondaryMap<BlockId, bool>,
    blocks: PrimaryMap<BlockId, VectorBlock>,
}

impl<'a, 'c> Walk<'a, 'c> {
    fn new(
        graph: &'a Graph<'c>,
        is_divergent: &'a SecondaryMap<BlockId, bool>,
        is_divergent_loop: &'a mut SecondaryMap<BlockId, bool>,
    ) -> Self {
        let (waiting, is_deferred, is_join, blocks) = Default::default();
        Self { graph, is_divergent, is_divergent_loop, waiting, is_deferred, is_join, blocks }
    }

    fn run(mut self) -> PrimaryMap<BlockId, VectorBlock> {
        let is_unavoidable = self.unavoidable_blocks();
        for id in self.graph.ids() {
            let mut waiting = std::mem::take(&mut self.waiting[id]);
            let next_waiting = waiting.first().copied();
            let mask = self.mask(id, next_waiting.is_none(), is_unavoidable[id]);
            if self.is_divergent_loop[id] {
                waiting.extend(self.graph.loop_exits(id));
            }
            let exit = self.leave(id, waiting);
            self.blocks.push(VectorBlock { mask, is_join: self.is_join[id], next_waiting, exit });
        }
        self.blocks
    }

    /// The blocks that post-dominate their immediate dominator: no edge between the two jumps past the
    /// block, so every lane of the dominator arrives.
    fn unavoidable_blocks(&self) -> SecondaryMap<BlockId, bool> {
        let graph = self.graph;
        let mut furthest = SecondaryMap::<BlockId, BlockId>::new();
        for (id, node) in graph.nodes() {
            furthest[id] = node.successors.iter().copied().max().unwrap_or_default();
        }
        let mut furthest_of_subtree = furthest.clone();
        for id in graph.ids().rev() {
            let dominator = graph[id].dominator;
            furthest_of_subtree[dominator] =
                furthest_of_subtree[dominator].max(furthest_of_subtree[id]);
        }
        // From here on, `furthest[block]` also covers the subtrees of those of its children that have
        // been visited.
        let mut is_unavoidable = SecondaryMap::new();
        for id in graph.ids().skip(1) {
            let dominator = graph[id].dominator;
            is_unavoidable[id] = furthest[dominator] <= id;
            furthest[dominator] = furthest[dominator].max(furthest_of_subtree[id]);
        }
        is_unavoidable
    }

    /// The earliest block that is known to have the same live lanes.
    fn mask(&self, id: BlockId, nobody_waits: bool, is_unavoidable: bool) -> BlockId {
        if self.is_divergent_loop[id] {
            return id;
        }
        if nobody_waits {
            return BlockId::ENTRY;
        }
        if is_unavoidable {
            return self.blocks[self.graph.outer_dominator(id)].mask;
        }
        let mut masks = self.graph.forward_predecessors(id).map(|from| self.blocks[from].mask);
        let first = masks.next().unwrap_or(id);
        let is_shared = masks.all(|mask| mask == first) && self.graph.dominates(first, id);
        if is_shared && !self.is_deferred[id] { first } else { id }
    }

    fn leave(&mut self, id: BlockId, mut waiting: BTreeSet<BlockId>) -> Exit {
        let graph = self.graph;
        let successors = &graph[id].successors;
        for &to in successors.iter().filter(|&&to| to > id) {
            self.is_join[to] |= waiting.contains(&to);
        }
        if self.is_divergent[id] {
            for &to in successors.iter().filter(|&&to| to > id) {
                self.is_deferred[to] = true;
                waiting.insert(to);
            }
        }
        let header = successors.iter().copied().find(|&to| to <= id);
        if let Some(header) = header {
            self.is_divergent_loop[header] |=
                graph.loop_exits(header).any(|to| waiting.contains(&to));
        }
        if self.is_divergent[id] {
            let next = self.go_to_earliest(waiting);
            return if header.is_some() {
                Exit::DivergentLatch(next)
            } else {
                Exit::Divergent(next)
            };
        }
        Exit::Uniform(successors.iter().map(|&to| self.take_edge(id, to, &waiting)).collect())
    }

    /// Where control goes when all live lanes take an edge.
    fn take_edge(&mut self, from: BlockId, to: BlockId, waiting: &BTreeSet<BlockId>) -> BlockId {
        if to <= from {
            // If no lane reaches this latch in some round, control goes on to the earliest block where
            // lanes wait.
            self.go_to_earliest(waiting.clone());
            return to;
        }
        self.is_deferred[to] |= waiting.first().is_some_and(|&first| first <= to);
        self.go_to_earliest(waiting.iter().copied().chain([to]).collect())
    }

    /// Goes to the earliest of the blocks where lanes wait, and leaves the others waiting.
    fn go_to_earliest(&mut self, mut waiting: BTreeSet<BlockId>) -> BlockId {
        let next = waiting.pop_first().unwrap_or(self.graph.end());
        for &later in &waiting {
            self.is_deferred[later] = true;
        }
        self.waiting[next].append(&mut waiting);
        next
    }
}

#[cfg(test)]
mod tests {
    use super::Exit;
    use crate::lower::analysis::testing::{analyse, counted_loop, diamond};

    #[test]
    fn a_uniform_branch_stays_and_needs_no_mask() {
        analyse(&diamond("icmp eq i32 %n, 0"), |it| {
            assert!(!it.shapes.control.has_divergent_branch());
            assert!(it.graph.ids().all(|id| it.shapes.control.has_all_lanes(id)));
        });
    }

    #[test]
    fn the_arms_of_a_divergent_branch_run_in_turn_and_reconverge() {
        analyse(&diamond("icmp eq i32 %x, 0"), |it| {
            let (control, [test, yes, no, joined]) =
                (&it.shapes.control, ["test", "yes", "no", "joined"].map(|name| it.block_of(name)));
            let (first, second) = (yes.min(no), yes.max(no));
            assert_eq!(control.blocks[test].exit, Exit::Divergent(first));
            assert_eq!(control.blocks[first].exit, Exit::Uniform(vec![second]));
            assert_eq!(control.blocks[first].next_waiting, Some(second));
            assert!(
                !control.has_all_lanes(yes)
                    && control.has_all_lanes(joined)
                    && control.blocks[joined].is_join
            );
        });
    }

    #[test]
    fn a_loop_is_divergent_if_its_exit_is() {
        for (end, is_divergent) in [("%n", false), ("%x", true)] {
            analyse(&counted_loop("0", end, ""), |it| {
                assert_eq!(it.shapes.control.is_divergent_loop[it.block_of("i")], is_divergent);
                assert!(it.shapes.control.has_all_lanes(it.block_of("after")));
            });
        }
    }
}
