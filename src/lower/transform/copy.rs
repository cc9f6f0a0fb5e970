//! Copies code into another function, which LLVM's C API cannot.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Block, Builder, Opcode, Value};

pub(super) struct Copier<'c> {
    pub builder: Builder<'c>,
    /// What stands for each value. An instruction that is here already is not copied.
    pub values: FxHashMap<Value<'c>, Value<'c>>,
    /// Where the copy goes in place of a block that is not copied.
    pub elsewhere: FxHashMap<Block<'c>, Block<'c>>,
}

impl<'c> Copier<'c> {
    /// Starts the body of a function.
    pub fn new(builder: Builder<'c>, function: Value<'c>) -> Self {
        builder.at_end(builder.context.append_block(function, ""));
        Self::continuing(builder)
    }

    /// Goes on where a builder stands.
    pub fn continuing(builder: Builder<'c>) -> Self {
        Self { builder, values: FxHashMap::default(), elsewhere: FxHashMap::default() }
    }

    pub fn value(&self, original: Value<'c>) -> Value<'c> {
        self.values.get(&original).copied().unwrap_or(original)
    }

    /// Copies an instruction that is neither a phi nor a branch.
    pub fn instruction(&mut self, original: Value<'c>) -> Value<'c> {
        let operands: Vec<_> = original.operands().map(|operand| self.value(operand)).collect();
        let copy = self.builder.copy_instruction(original, &operands);
        self.values.insert(original, copy);
        copy
    }

    /// Copies blocks, given in reverse post-order, and jumps to the first. `intercept` sees each
    /// instruction first, and may end its block instead.
    pub fn blocks(
        &mut self,
        blocks: &[Block<'c>],
        mut intercept: impl FnMut(&mut Self, Value<'c>),
    ) {
        let copies: FxHashMap<_, _> =
            blocks.iter().map(|&it| (it, self.builder.new_block(""))).collect();
        self.builder.jump(copies[&blocks[0]]);
        let mut phis = Vec::new();
        let mut branching = FxHashSet::default();
        for &block in blocks {
            self.builder.at_end(copies[&block]);
            for original in block.instructions() {
                intercept(self, original);
                match original.opcode() {
                    _ if copies[&block].terminator().is_some() => break,
                    _ if self.values.contains_key(&original) => {}
                    Some(Opcode::Phi) => {
                        self.values.insert(original, self.builder.phi(original.ty(), &[]));
                        phis.push(original);
                    }
                    Some(Opcode::Br) => {
                        self.branch(original, &copies);
                        branching.insert(block);
                    }
                    _ => _ = self.instruction(original),
                }
            }
        }
        for phi in phis {
            for (value, from) in phi.incoming().filter(|(_, from)| branching.contains(from)) {
                self.values[&phi].add_incoming(self.value(value), copies[&from]);
            }
        }
    }

    fn branch(&self, original: Value<'c>, copies: &FxHashMap<Block<'c>, Block<'c>>) {
        let copy = |target| copies.get(&target).copied().unwrap_or_else(|| self.elsewhere[&target]);
        match original.successors().map(copy).collect::<Vec<_>>()[..] {
            [yes, no] => self.builder.branch(self.value(original.operand(0)), yes, no),
            ref only => self.builder.jump(only[0]),
        };
    }
}
