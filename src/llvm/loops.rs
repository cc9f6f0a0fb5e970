//! Hints for loops.

use super::{Context, Metadata, Value};

/// Collects the operands of a loop's `!llvm.loop` node.
#[derive(Clone)]
pub struct LoopHints<'c> {
    pub(super) context: &'c Context,
    pub(super) hints: Vec<Metadata<'c>>,
    /// They ask for a transformation, and do not only describe the loop.
    pub(super) transforms: bool,
}

impl<'c> LoopHints<'c> {
    pub fn new(context: &'c Context) -> Self {
        Self { context, hints: Vec::new(), transforms: false }
    }

    /// Adds `!{!"name", constants…}`.
    pub fn add(&mut self, name: &str, constants: &[Value<'c>]) {
        self.add_nodes(
            name,
            &constants.iter().map(|constant| constant.as_metadata()).collect::<Vec<_>>(),
        );
    }

    pub fn add_nodes(&mut self, name: &str, nodes: &[Metadata<'c>]) {
        let operands = [&[self.context.text(name)], nodes].concat();
        self.hints.push(self.context.node(&operands));
    }

    /// Gives all the branches back to a loop's header one distinct node.
    pub fn attach(self, latches: &[Value<'c>]) {
        let node = self.context.self_referring_node(&self.hints);
        for &latch in latches {
            self.context.attach(latch, "llvm.loop", node);
        }
    }
}
