//! The blocks of a reducible function, with their dominators and loops.
//!
//! Blocks are numbered so that every edge but a loop's back edge goes forward, and so that each loop
//! and each dominator subtree is a range of numbers. Both hold at once because a block outside a loop
//! counts as dominated by the loop's header, not by a block within; in loop-closed form no value can
//! tell the difference.

use rustc_hash::FxHashMap;

use crate::llvm::{Block, Value};

/// A block's place in the order. The number past the last block stands for the function's end.
pub(in crate::lower) type BlockId = usize;

pub(in crate::lower) struct Node<'c> {
    pub block: Block<'c>,
    pub successors: Vec<BlockId>,
    pub predecessors: Vec<BlockId>,
    /// The immediate dominator; the entry is its own.
    pub parent: BlockId,
    /// The first later block that this one does not dominate.
    pub subtree_end: BlockId,
    /// The header of the innermost loop that holds this block.
    pub header: Option<BlockId>,
    /// For a header, the last block of its loop.
    pub latch: Option<BlockId>,
    /// How many loops hold this block.
    pub depth: u32,
}

pub(in crate::lower) struct Graph<'c> {
    pub nodes: Vec<Node<'c>>,
    ids: FxHashMap<Block<'c>, BlockId>,
}

impl<'c> Graph<'c> {
    /// Leaves out the blocks that cannot be reached.
    pub fn new(function: Value<'c>) -> Self {
        let entry = function.blocks().next().expect("the function has a body");
        let draft = Self::in_order(&entry.reverse_post_order(|_| true));
        let enclosing = draft.enclosing_headers();
        let parents = draft.lift(draft.dominators(), &enclosing);
        let order = tree_order(&parents, &enclosing, &draft);

        let mut graph =
            Self::in_order(&order.iter().map(|&id| draft.nodes[id].block).collect::<Vec<_>>());
        for (id, &old) in order.iter().enumerate() {
            let renumber = |old: BlockId| graph.ids[&draft.nodes[old].block];
            let (parent, outer) = (renumber(parents[old]), enclosing[old].map(renumber));
            let outer_depth = outer.map_or(0, |header| graph.nodes[header].depth);
            let node = &mut graph.nodes[id];
            node.parent = parent;
            node.latch = node.predecessors.iter().copied().filter(|&from| from >= id).max();
            node.header = node.latch.map_or(outer, |_| Some(id));
            node.depth = outer_depth + u32::from(node.latch.is_some());
        }
        for id in (1..graph.end()).rev() {
            let Node { parent, subtree_end, .. } = graph.nodes[id];
            graph.nodes[parent].subtree_end = graph.nodes[parent].subtree_end.max(subtree_end);
        }
        graph
    }

    /// Whether every cycle of a function has only one entry.
    pub fn is_reducible(function: Value<'c>) -> bool {
        let entry = function.blocks().next().expect("the function has a body");
        let draft = Self::in_order(&entry.reverse_post_order(|_| true));
        let parents = draft.dominators();
        draft.nodes.iter().enumerate().all(|(header, node)| {
            let mut latches = node.predecessors.iter().filter(|&&from| from >= header);
            latches.all(|&latch| {
                let mut dominators = std::iter::successors(Some(latch), |&id| Some(parents[id]));
                dominators.find(|&id| id <= header) == Some(header)
            })
        })
    }

    /// The edges alone.
    fn in_order(blocks: &[Block<'c>]) -> Self {
        let ids: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let node = |(id, &block): (BlockId, &Block<'c>)| {
            let targets = block.terminator().into_iter().flat_map(Value::successors);
            let mut successors: Vec<_> = targets.map(|target| ids[&target]).collect();
            if successors.is_empty() {
                successors.push(blocks.len());
            }
            let (predecessors, subtree_end) = (Vec::new(), id + 1);
            Node {
                block,
                successors,
                predecessors,
                parent: 0,
                subtree_end,
                header: None,
                latch: None,
                depth: 0,
            }
        };
        let mut nodes: Vec<_> = blocks.iter().enumerate().map(node).collect();
        for from in 0..nodes.len() {
            for to in nodes[from].successors.clone().into_iter().filter(|&to| to < blocks.len()) {
                nodes[to].predecessors.push(from);
            }
        }
        Self { nodes, ids }
    }

    /// One sweep of Cooper, Harvey and Kennedy's algorithm, which is all that a reducible graph needs.
    fn dominators(&self) -> Vec<BlockId> {
        let mut parents = vec![0; self.end()];
        for id in 1..self.end() {
            let forward = self.nodes[id].predecessors.iter().copied().filter(|&from| from < id);
            let common = forward.reduce(|mut left, mut right| {
                while left != right {
                    (left, right) = (left.min(right), parents[left.max(right)]);
                }
                left
            });
            parents[id] = common.unwrap_or(0);
        }
        parents
    }

    /// For each block, the header of the innermost loop that holds it and is not its own.
    fn enclosing_headers(&self) -> Vec<Option<BlockId>> {
        let mut enclosing: Vec<Option<BlockId>> = vec![None; self.end()];
        for header in (0..self.end()).rev() {
            let mut pending = self.nodes[header].predecessors.clone();
            pending.retain(|&from| from >= header);
            while let Some(mut id) = pending.pop() {
                while let Some(outer) = enclosing[id] {
                    id = outer;
                }
                if id != header {
                    enclosing[id] = Some(header);
                    pending.extend(self.nodes[id].predecessors.iter().filter(|&&from| from < id));
                }
            }
        }
        enclosing
    }

    fn is_header(&self, id: BlockId) -> bool {
        self.nodes[id].predecessors.iter().any(|&from| from >= id)
    }

    /// Moves each block that is dominated from inside a loop that it is not in to that loop's header.
    fn lift(&self, mut parents: Vec<BlockId>, enclosing: &[Option<BlockId>]) -> Vec<BlockId> {
        for (id, parent) in parents.iter_mut().enumerate() {
            let innermost =
                if self.is_header(*parent) { Some(*parent) } else { enclosing[*parent] };
            let headers = std::iter::successors(innermost, |&header| enclosing[header]);
            *parent = headers
                .take_while(|&header| Some(header) != enclosing[id])
                .last()
                .unwrap_or(*parent);
        }
        parents
    }

    pub fn end(&self) -> BlockId {
        self.nodes.len()
    }

    /// `None` for a block that cannot be reached.
    pub fn id(&self, block: Block<'c>) -> Option<BlockId> {
        self.ids.get(&block).copied()
    }

    pub fn dominates(&self, first: BlockId, second: BlockId) -> bool {
        (first..self.nodes[first].subtree_end).contains(&second)
    }

    /// Whether `header` heads a loop that holds a block.
    pub fn loop_holds(&self, header: BlockId, id: BlockId) -> bool {
        self.nodes[header].latch.is_some_and(|latch| (header..=latch).contains(&id))
    }

    /// The blocks outside a loop that it branches to, with repeats.
    pub fn exits(&self, header: BlockId) -> impl Iterator<Item = BlockId> {
        let latch = self.nodes[header].latch.unwrap_or(header);
        let targets = self.nodes[header..=latch].iter().flat_map(|node| &node.successors);
        targets.copied().filter(move |&target| target > latch)
    }

    /// The nearest dominator that runs once for each run of the block, and so is in no loop without it.
    pub fn gate(&self, id: BlockId) -> BlockId {
        let parent = self.nodes[id].parent;
        let leaves_loop = self.nodes[parent].latch.is_some() && !self.loop_holds(parent, id);
        if leaves_loop { self.nodes[parent].parent } else { parent }
    }

    /// Every instruction that can run, definitions first, with its block.
    pub fn instructions(&self) -> impl Iterator<Item = (BlockId, Value<'c>)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.flat_map(|(id, node)| node.block.instructions().map(move |it| (id, it)))
    }

    /// The condition of a block's branch, if it has one.
    pub fn condition(&self, id: BlockId) -> Option<Value<'c>> {
        let node = &self.nodes[id];
        node.block.terminator().filter(|_| node.successors.len() == 2).map(|it| it.operand(0))
    }
}

/// A pre-order walk of the dominator tree that visits a header's own loop before what follows it.
fn tree_order(
    parents: &[BlockId],
    enclosing: &[Option<BlockId>],
    draft: &Graph<'_>,
) -> Vec<BlockId> {
    let mut children = vec![Vec::new(); parents.len()];
    for id in 1..parents.len() {
        children[parents[id]].push(id);
    }
    let mut order = Vec::with_capacity(parents.len());
    let mut pending = vec![0];
    while let Some(id) = pending.pop() {
        order.push(id);
        if draft.is_header(id) {
            children[id].sort_by_key(|&child| enclosing[child] != Some(id));
        }
        pending.extend(children[id].iter().rev());
    }
    order
}
