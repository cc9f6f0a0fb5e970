//! The parts of a very large function that can be functions of their own.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{BlockId, Graph};

/// A range of blocks that is entered only at its first, and left only for one block.
pub struct Piece {
    pub blocks: Range<BlockId>,
    pub exit: BlockId,
    /// The sum of its blocks' sizes.
    pub size: u64,
}

/// The longest piece from `first` on whose size is at most `most`. A block without a size cannot be in one.
pub fn longest_piece(
    graph: &Graph<'_>,
    first: BlockId,
    most: u64,
    size_of: impl Fn(BlockId) -> Option<u64>,
) -> Option<Piece> {
    let (mut longest, mut size) = (None, 0);
    let (mut exits, mut last_latch) = (FxHashSet::default(), first);
    for id in first.through(graph.end()).take_while(|&id| id != graph.end()) {
        let node = &graph[id];
        let is_entered = id != first && node.predecessors.iter().any(|&from| from < first);
        let leaves = node.successors.iter().any(|&to| to <= first || to == graph.end());
        match size_of(id) {
            Some(own) if size + own <= most && !is_entered && !leaves => size += own,
            _ => break,
        }
        last_latch = last_latch.max(node.latch.unwrap_or(id));
        exits.remove(&id);
        exits.extend(node.successors.iter().filter(|&&to| to > id));
        if let Some(&exit) = exits.iter().next().filter(|_| exits.len() == 1 && last_latch == id) {
            longest = Some(Piece { blocks: first..id.next(), exit, size });
        }
    }
    longest
}

impl Piece {
    pub fn ids(&self) -> impl Iterator<Item = BlockId> + Clone + use<> {
        let end = self.blocks.end;
        self.blocks.start.through(end).filter(move |&id| id != end)
    }
}

#[cfg(test)]
mod tests {
    use super::longest_piece;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn a_piece_ends_neither_in_a_branch_nor_in_a_loop() {
        let body = "entry: %test = icmp slt i32 %x, %n
    br i1 %test, label %arm, label %join
    arm: %inner = add i32 %x, 1
    br label %join
    join: %joined = add i32 %x, 2
    br label %loop
    loop: %head = add i32 %x, 3
    br i1 %test, label %latch, label %exit
    latch: br label %loop
    exit: %last = add i32 %x, 4
    ret void";
        analyse(body, |it| {
            let exit = |first, most| {
                longest_piece(&it.graph, it.block_of(first), most, |_| Some(1)).map(|it| it.exit)
            };
            assert_eq!(exit("test", 1), None);
            assert_eq!(exit("test", 2), Some(it.block_of("joined")));
            assert_eq!(exit("test", 4), Some(it.block_of("head")));
            assert_eq!(exit("test", 9), Some(it.block_of("last")));
            assert_eq!(exit("inner", 9), Some(it.block_of("joined")));
        });
    }
}
