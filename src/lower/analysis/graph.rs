//! The control-flow graph of a reducible function, with its dominators and loops.
//!
//! Blocks are numbered so that every edge but a loop's back edge goes forward, and so that each loop
//! and each dominator subtree is a range of numbers. Both hold at once because a block outside a loop
//! counts as dominated by the loop's header, not by a block within; in loop-closed form no value can
//! tell the difference.

use std::iter::successors;
use std::ops::Index;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::llvm::{Block, Value};

/// A block's place in the order. [`Graph::end`] stands for the function's end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId);

impl BlockId {
    pub const ENTRY: Self = Self(0);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// This block and those after it, up to and including `last`.
    pub fn through(self, last: Self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (self.0..=last.0).map(Self)
    }
}

pub struct BlockNode<'c> {
    pub block: Block<'c>,
    pub successors: Vec<BlockId>,
    pub predecessors: Vec<BlockId>,
    /// The immediate dominator; the entry is its own.
    pub dominator: BlockId,
    /// The first later block that this one does not dominate.
    pub subtree_end: BlockId,
    /// The header of the innermost loop that holds this block.
    pub header: Option<BlockId>,
    /// For a header, the last block of its loop.
    pub latch: Option<BlockId>,
    /// How many loops hold this block.
    pub depth: u32,
}

pub struct Graph<'c> {
    nodes: PrimaryMap<BlockId, BlockNode<'c>>,
    ids: FxHashMap<Block<'c>, BlockId>,
}

impl<'c> Index<BlockId> for Graph<'c> {
    type Output = BlockNode<'c>;

    fn index(&self, id: BlockId) -> &BlockNode<'c> {
        &self.nodes[id]
    }
}

impl<'c> Graph<'c> {
    /// Leaves out the blocks that cannot be reached.
    pub fn new(function: Value<'c>) -> Self {
        // Dominators and loops are found in any reverse post-order, and then give the final order.
        let draft = Self::in_reverse_post_order(function);
        let enclosing = draft.enclosing_headers();
        let dominators = draft.lift_out_of_loops(draft.immediate_dominators(), &enclosing);
        let order = draft.tree_order(&dominators, &enclosing);
        let mut graph =
            Self::in_order(&order.iter().map(|&id| draft[id].block).collect::<Vec<_>>());

        for (id, &old) in graph.ids().zip(&order) {
            let renumber = |old: BlockId| graph.ids[&draft[old].block];
            let (dominator, outer) = (renumber(dominators[old]), enclosing[old].map(renumber));
            let outer_depth = outer.map_or(0, |header| graph[header].depth);
            let node = &mut graph.nodes[id];
            node.dominator = dominator;
            node.latch = node.predecessors.iter().copied().filter(|&from| from >= id).max();
            node.header = if node.latch.is_some() { Some(id) } else { outer };
            node.depth = outer_depth + u32::from(node.latch.is_some());
        }
        for id in graph.ids().rev() {
            let BlockNode { dominator, subtree_end, .. } = graph[id];
            graph.nodes[dominator].subtree_end = graph[dominator].subtree_end.max(subtree_end);
        }
        graph
    }

    /// Whether every cycle of a function has only one entry.
    pub fn is_reducible(function: Value<'c>) -> bool {
        let draft = Self::in_reverse_post_order(function);
        let dominators = draft.immediate_dominators();
        let dominates = |header: BlockId, latch| {
            successors(Some(latch), |&id| Some(dominators[id])).find(|&id| id <= header)
                == Some(header)
        };
        draft.nodes().all(|(id, node)| {
            node.predecessors.iter().all(|&from| from < id || dominates(id, from))
        })
    }

    fn in_reverse_post_order(function: Value<'c>) -> Self {
        Self::in_order(&function.entry_block().reverse_post_order(|_| true))
    }

    /// A graph with only its edges filled in: no dominators and no loops yet.
    fn in_order(blocks: &[Block<'c>]) -> Self {
        let ids: FxHashMap<_, _> = blocks.iter().copied().zip((0..).map(BlockId)).collect();
        let end = BlockId::new(blocks.len());
        let mut nodes = PrimaryMap::<BlockId, _>::with_capacity(blocks.len());
        for &block in blocks {
            let targets = block.terminator().into_iter().flat_map(Value::successors);
            let mut successors: Vec<_> = targets.map(|target| ids[&target]).collect();
            if successors.is_empty() {
                successors.push(end);
            }
            nodes.push(BlockNode {
                block,
                successors,
                predecessors: Vec::new(),
                dominator: BlockId::ENTRY,
                subtree_end: nodes.next_key().next(),
                header: None,
                latch: None,
                depth: 0,
            });
        }
        for from in nodes.keys() {
            for to in nodes[from].successors.clone().into_iter().filter(|&to| to != end) {
                nodes[to].predecessors.push(from);
            }
        }
        Self { nodes, ids }
    }

    /// One pass of Cooper, Harvey and Kennedy's algorithm, which is all that a reducible graph needs.
    fn immediate_dominators(&self) -> SecondaryMap<BlockId, BlockId> {
        let mut dominators = SecondaryMap::with_capacity(self.nodes.len());
        for id in self.ids().skip(1) {
            let common = self.forward_predecessors(id).reduce(|mut left, mut right| {
                while left != right {
                    (left, right) = (left.min(right), dominators[left.max(right)]);
                }
                left
            });
            dominators[id] = common.unwrap_or(BlockId::ENTRY);
        }
        dominators
    }

    /// For each block, the header of the innermost loop that holds it and is not its own.
    fn enclosing_headers(&self) -> SecondaryMap<BlockId, Option<BlockId>> {
        let mut enclosing = SecondaryMap::<_, Option<BlockId>>::new();
        for header in self.ids().rev() {
            let mut pending = self[header].predecessors.clone();
            pending.retain(|&from| from >= header);
            while let Some(mut id) = pending.pop() {
                while let Some(outer) = enclosing[id] {
                    id = outer;
                }
                if id != header {
                    enclosing[id] = Some(header);
                    pending.extend(self.forward_predecessors(id));
                }
            }
        }
        enclosing
    }

    fn has_back_edge(&self, id: BlockId) -> bool {
        self[id].predecessors.iter().any(|&from| from >= id)
    }

    /// If a block's dominator lies in loops that the block is outside of, replaces that dominator by the
    /// header of the outermost of those loops.
    fn lift_out_of_loops(
        &self,
        mut dominators: SecondaryMap<BlockId, BlockId>,
        enclosing: &SecondaryMap<BlockId, Option<BlockId>>,
    ) -> SecondaryMap<BlockId, BlockId> {
        for id in self.ids() {
            let dominator = dominators[id];
            let innermost =
                if self.has_back_edge(dominator) { Some(dominator) } else { enclosing[dominator] };
            let headers = successors(innermost, |&header| enclosing[header]);
            let left = headers.take_while(|&header| Some(header) != enclosing[id]);
            dominators[id] = left.last().unwrap_or(dominator);
        }
        dominators
    }

    /// A pre-order walk of the dominator tree that visits a header's own loop before what follows it.
    fn tree_order(
        &self,
        dominators: &SecondaryMap<BlockId, BlockId>,
        enclosing: &SecondaryMap<BlockId, Option<BlockId>>,
    ) -> Vec<BlockId> {
        let mut children = SecondaryMap::<_, Vec<BlockId>>::new();
        for id in self.ids().skip(1) {
            children[dominators[id]].push(id);
        }
        let mut order = Vec::with_capacity(self.nodes.len());
        let mut pending = vec![BlockId::ENTRY];
        while let Some(id) = pending.pop() {
            order.push(id);
            if self.has_back_edge(id) {
                children[id].sort_by_key(|&child| enclosing[child] != Some(id));
            }
            pending.extend(children[id].iter().rev());
        }
        order
    }

    pub fn function(&self) -> Value<'c> {
        self[BlockId::ENTRY].block.function()
    }

    /// The number past the last block, which a return counts as a branch to.
    pub fn end(&self) -> BlockId {
        self.nodes.next_key()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        self.nodes.keys()
    }

    pub fn nodes(&self) -> impl Iterator<Item = (BlockId, &BlockNode<'c>)> {
        self.nodes.iter()
    }

    /// `None` for a block that cannot be reached.
    pub fn id(&self, block: Block<'c>) -> Option<BlockId> {
        self.ids.get(&block).copied()
    }

    pub fn forward_predecessors(&self, id: BlockId) -> impl Iterator<Item = BlockId> {
        self[id].predecessors.iter().copied().filter(move |&from| from < id)
    }

    pub fn dominates(&self, first: BlockId, second: BlockId) -> bool {
        (first..self[first].subtree_end).contains(&second)
    }

    /// The header and the latch of each loop, outer ones first.
    pub fn loops(&self) -> impl Iterator<Item = (BlockId, BlockId)> {
        self.nodes().filter_map(|(header, node)| Some((header, node.latch?)))
    }

    /// The headers of the loops that hold no other.
    pub fn innermost_loops(&self) -> impl Iterator<Item = BlockId> {
        let holds_no_other =
            |&header: &BlockId| self.loop_blocks(header).all(|id| self[id].header == Some(header));
        self.loops().map(|(header, _)| header).filter(holds_no_other)
    }

    /// The blocks of the loop that starts at `header`.
    pub fn loop_blocks(&self, header: BlockId) -> impl Iterator<Item = BlockId> + Clone + use<> {
        header.through(self[header].latch.unwrap_or(header))
    }

    pub fn loop_instructions(&self, header: BlockId) -> impl Iterator<Item = Value<'c>> {
        self.loop_blocks(header).flat_map(|id| self[id].block.instructions())
    }

    /// The blocks outside a loop that it branches to, with repeats.
    pub fn loop_exits(&self, header: BlockId) -> impl Iterator<Item = BlockId> {
        let latch = self[header].latch.unwrap_or(header);
        let targets = self.loop_blocks(header).flat_map(|id| &self[id].successors);
        targets.copied().filter(move |&target| target > latch)
    }

    /// The immediate dominator or, for a block that follows a loop, the block before that loop. Unlike
    /// the loop's header, that one does not run again while lanes collect at the exit.
    pub fn outer_dominator(&self, id: BlockId) -> BlockId {
        let dominator = self[id].dominator;
        let follows_loop = self[dominator].latch.is_some_and(|latch| id > latch);
        if follows_loop { self[dominator].dominator } else { dominator }
    }

    /// Every instruction that can run, definitions first, with its block.
    pub fn instructions(&self) -> impl Iterator<Item = (BlockId, Value<'c>)> {
        self.nodes().flat_map(|(id, node)| node.block.instructions().map(move |it| (id, it)))
    }

    /// The condition of a block's branch, if it has one.
    pub fn condition(&self, id: BlockId) -> Option<Value<'c>> {
        let node = &self[id];
        node.block.terminator().filter(|_| node.successors.len() == 2).map(|it| it.operand(0))
    }
}

#[cfg(test)]
mod tests {
    use crate::lower::analysis::testing::{analyse, diamond};

    #[test]
    fn a_join_is_dominated_by_the_branch_and_not_by_an_arm() {
        analyse(&diamond("icmp eq i32 %n, 0"), |it| {
            let [test, yes, joined] = ["test", "yes", "joined"].map(|name| it.block_of(name));
            assert_eq!(it.graph[joined].dominator, test);
            assert!(it.graph.dominates(test, yes) && !it.graph.dominates(yes, joined));
            assert_eq!(it.graph[joined].successors, [it.graph.end()]);
        });
    }

    #[test]
    fn a_loop_is_a_range_of_blocks_whatever_their_order_in_the_text() {
        let body = "entry: br label %outer
    exit: %last = add i32 %n, 3
    ret void
    latch: %again = icmp eq i32 %n, 2
    br i1 %again, label %outer, label %exit
    inner: %stay = icmp eq i32 %n, 1
    br i1 %stay, label %inner, label %latch
    outer: %first = add i32 %n, 0
    br label %inner";
        analyse(body, |it| {
            let [outer, inner, latch, exit] =
                ["first", "stay", "again", "last"].map(|name| it.block_of(name));
            assert_eq!(it.graph.loops().collect::<Vec<_>>(), [(outer, latch), (inner, inner)]);
            assert_eq!(it.graph.innermost_loops().collect::<Vec<_>>(), [inner]);
            assert_eq!([outer, inner, latch, exit].map(|id| it.graph[id].depth), [1, 2, 1, 0]);
            assert_eq!(it.graph.loop_exits(outer).collect::<Vec<_>>(), [exit]);
        });
    }
}
