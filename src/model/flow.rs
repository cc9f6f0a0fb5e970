//! A function's control-flow graph: predecessors, reverse post-order and dominators.

use super::{Function, Module};

const NONE: u32 = u32::MAX;

/// Adjacency lists in compressed sparse rows: one list for each node, all in one array.
pub(crate) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Groups `pairs` by their first number, keeping their order.
    fn new(nodes: usize, pairs: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 1];
        for (node, _) in pairs.clone() {
            starts[node as usize] += 1;
        }
        for node in 0..nodes {
            starts[node + 1] += starts[node];
        }
        let mut items = vec![0; starts[nodes] as usize];
        for (node, item) in pairs.rev() {
            starts[node as usize] -= 1;
            items[starts[node as usize] as usize] = item;
        }
        Self { starts, items }
    }

    pub fn of(&self, node: u32) -> &[u32] {
        &self.items[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

/// Nodes are indices of blocks, and 0 is the entry.
pub(crate) struct Flow {
    /// In rising order. A node that has two edges to another is listed twice.
    pub predecessors: Lists,
    /// The reachable nodes in reverse post-order.
    pub order: Vec<u32>,
    /// Each node's first and last number in a pre-order walk of the dominator tree.
    spans: Vec<(u32, u32)>,
}

impl Flow {
    /// The graph of a function with a body, whose branches have been checked.
    pub fn of(module: &Module, function: &Function) -> Self {
        let edges: Vec<_> = (function.blocks.iter().zip(0..))
            .flat_map(|(block, from)| {
                module.successors(block).map(move |to| (from, module.block_index(to) as u32))
            })
            .collect();
        Self::new(function.blocks.len(), &edges)
    }

    fn new(nodes: usize, edges: &[(u32, u32)]) -> Self {
        let successors = Lists::new(nodes, edges.iter().copied());
        let predecessors = Lists::new(nodes, edges.iter().map(|&(from, to)| (to, from)));
        let search = Search::new(nodes, &successors);
        let dominators = search.immediate_dominators(&predecessors);
        let mut sizes = vec![1; dominators.len()];
        for node in (1..dominators.len()).rev() {
            sizes[dominators[node] as usize] += sizes[node];
        }
        // `sizes` counts each node's subtree in the dominator tree. A dominator comes before its children
        // in pre-order, so it can hand each of them the next stretch of its own span.
        let (mut spans, mut next) = (vec![(NONE, 0); nodes], vec![0; dominators.len()]);
        for (number, &node) in search.preorder.iter().enumerate() {
            let parent = dominators[number] as usize;
            let first = next[parent];
            next[parent] += sizes[number];
            next[number] = first + 1;
            spans[node as usize] = (first, first + sizes[number] - 1);
        }
        Self { predecessors, order: search.postorder.into_iter().rev().collect(), spans }
    }

    pub fn is_reachable(&self, node: u32) -> bool {
        self.spans[node as usize].0 != NONE
    }

    /// Whether every path to the reachable `node` passes through `dominator`.
    pub fn dominates(&self, dominator: u32, node: u32) -> bool {
        let (first, last) = self.spans[dominator as usize];
        (first..=last).contains(&self.spans[node as usize].0)
    }

    /// Orders reachable nodes so that those under any one dominator stand together.
    #[cfg(any(test, feature = "llvm"))]
    pub fn sort_by_dominance(&self, nodes: &mut [u32]) {
        nodes.sort_unstable_by_key(|&node| self.spans[node as usize].0);
    }

    /// Where the nodes under `dominator` stand, among nodes in that order.
    #[cfg(any(test, feature = "llvm"))]
    pub fn dominated(&self, dominator: u32, sorted: &[u32]) -> std::ops::Range<usize> {
        let first = self.spans[dominator as usize].0;
        let start = sorted.partition_point(|&node| self.spans[node as usize].0 < first);
        start..start + sorted[start..].partition_point(|&node| self.dominates(dominator, node))
    }
}

/// A depth-first search from the entry. A "number" is a position in `preorder`.
struct Search {
    preorder: Vec<u32>,
    postorder: Vec<u32>,
    /// By node.
    numbers: Vec<u32>,
    /// By number.
    parents: Vec<u32>,
}

impl Search {
    fn new(nodes: usize, successors: &Lists) -> Self {
        let mut search = Self {
            preorder: vec![0],
            postorder: Vec::new(),
            numbers: vec![NONE; nodes],
            parents: vec![0],
        };
        search.numbers[0] = 0;
        // Taking the last successor first puts the first one first in reverse post-order.
        let mut stack = vec![(0, successors.of(0).iter().rev())];
        while let Some((node, rest)) = stack.last_mut() {
            let Some(&next) = rest.find(|&&next| search.numbers[next as usize] == NONE) else {
                search.postorder.push(*node);
                stack.pop();
                continue;
            };
            search.numbers[next as usize] = search.preorder.len() as u32;
            search.preorder.push(next);
            search.parents.push(search.numbers[*node as usize]);
            stack.push((next, successors.of(next).iter().rev()));
        }
        search
    }

    /// Each node's immediate dominator, both as numbers. This is the simple form of the algorithm of Lengauer and Tarjan
    /// ("A fast algorithm for finding dominators in a flowgraph", 1979), which no graph can make quadratic.
    fn immediate_dominators(&self, predecessors: &Lists) -> Vec<u32> {
        let count = self.preorder.len();
        let identity = || (0..count as u32).collect();
        let mut forest = Forest {
            semi: identity(),
            best: identity(),
            ancestors: vec![NONE; count],
            path: Vec::new(),
        };
        let mut dominators = vec![0; count];
        // The nodes that wait on each semi-dominator, as linked lists.
        let (mut first, mut next) = (vec![NONE; count], vec![NONE; count]);
        for node in (1..count).rev() {
            for &predecessor in predecessors.of(self.preorder[node]) {
                let number = self.numbers[predecessor as usize];
                if number != NONE {
                    let best = forest.evaluate(number);
                    forest.semi[node] = forest.semi[node].min(forest.semi[best as usize]);
                }
            }
            next[node] = std::mem::replace(&mut first[forest.semi[node] as usize], node as u32);
            let parent = self.parents[node];
            forest.ancestors[node] = parent;
            let mut waiting = std::mem::replace(&mut first[parent as usize], NONE);
            while waiting != NONE {
                let best = forest.evaluate(waiting);
                let is_lower = forest.semi[best as usize] < forest.semi[waiting as usize];
                dominators[waiting as usize] = if is_lower { best } else { parent };
                waiting = next[waiting as usize];
            }
        }
        for node in 1..count {
            if dominators[node] != forest.semi[node] {
                dominators[node] = dominators[dominators[node] as usize];
            }
        }
        dominators
    }
}

/// The part of the search tree that is done, with its paths compressed.
struct Forest {
    semi: Vec<u32>,
    best: Vec<u32>,
    ancestors: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the lowest semi-dominator between `node` and its root.
    fn evaluate(&mut self, node: u32) -> u32 {
        let mut current = node as usize;
        while self.ancestors[current] != NONE
            && self.ancestors[self.ancestors[current] as usize] != NONE
        {
            self.path.push(current);
            current = self.ancestors[current] as usize;
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestors[below] as usize;
            if self.semi[self.best[above] as usize] < self.semi[self.best[below] as usize] {
                self.best[below] = self.best[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.best[node as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a path leads from the entry to `target` without passing through `avoided`.
    fn reaches(edges: &[(u32, u32)], target: u32, avoided: u32) -> bool {
        let mut seen = if avoided == 0 { vec![] } else { vec![0] };
        while let Some(&(_, to)) = edges
            .iter()
            .find(|(from, to)| seen.contains(from) && !seen.contains(to) && *to != avoided)
        {
            seen.push(to);
        }
        seen.contains(&target)
    }

    #[test]
    fn dominance_agrees_with_its_definition_on_random_graphs() {
        let mut state = 1u64;
        let mut below = |bound: u32| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as u32 % bound
        };
        for _ in 0..300 {
            let nodes = 1 + below(12);
            let edges: Vec<_> =
                (0..below(3 * nodes)).map(|_| (below(nodes), below(nodes))).collect();
            let flow = Flow::new(nodes as usize, &edges);
            for node in 0..nodes {
                assert_eq!(flow.is_reachable(node), reaches(&edges, node, NONE));
                for dominator in (0..nodes).filter(|_| flow.is_reachable(node)) {
                    assert_eq!(
                        flow.dominates(dominator, node),
                        !reaches(&edges, node, dominator),
                        "{edges:?}"
                    );
                }
            }
            let mut some: Vec<_> = flow.order.iter().copied().filter(|_| below(3) > 0).collect();
            flow.sort_by_dominance(&mut some);
            for dominator in 0..nodes {
                let under = some.iter().copied().filter(|&node| !reaches(&edges, node, dominator));
                assert_eq!(some[flow.dominated(dominator, &some)], Vec::from_iter(under));
            }
        }
    }
}
