//! Hints for loops.

use super::{Context, Metadata, Value};

/// Collects the operands of a loop's `!llvm.loop` node.
pub struct LoopHints<'c> {
    context: &'c Context,
    hints: Vec<Metadata<'c>>,
}

impl<'c> LoopHints<'c> {
    pub fn new(context: &'c Context) -> Self {
        Self { context, hints: Vec::new() }
    }

    /// Adds `!{!"name", constants…}`.
    pub fn add(&mut self, name: &str, constants: &[Value<'c>]) {
        let constants = constants.iter().map(|constant| constant.as_metadata());
        let operands: Vec<_> = [self.context.text(name)].into_iter().chain(constants).collect();
        self.hints.push(self.context.node(&operands));
    }

    /// Gives all the branches back to a loop's header one distinct node.
    pub fn attach(self, latches: &[Value<'c>]) {
        let node = self.context.self_referring_node(&self.hints);
        latches.iter().for_each(|&latch| self.context.attach(latch, "llvm.loop", node));
    }
}
