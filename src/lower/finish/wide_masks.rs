//! Masks as whole words, for CPUs without mask registers.
//!
//! LLVM keeps a vector of `i1` that crosses blocks in the narrowest lanes that fill a register, and
//! packs and unpacks it at every use. The sign of a 32-bit lane is what comparisons give and what
//! blends take. `instcombine` would narrow the masks again, so this rewrite comes after it.

use rustc_hash::FxHashMap;

use crate::llvm::{Builder, IntPredicate, Opcode, Type, Value};
use crate::lower::Job;

/// Leaves the narrow masks behind, unused.
pub(super) fn widen_masks<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let [narrow, wide] = [1, 32].map(|bits| job.context.int(bits).vector(job.lanes));
    let blocks = function.entry_block().reverse_post_order(|_| true);
    let instructions: Vec<_> = blocks.iter().flat_map(|it| it.instructions()).collect();
    let mut widener =
        Widener { builder: job.builder(), narrow, wide, values: FxHashMap::default() };
    for parameter in function.parameters().filter(|it| it.ty() == narrow) {
        widener.builder.before(instructions[0]);
        widener.values.insert(parameter, widener.builder.resize(parameter, wide, true));
    }
    for &instruction in instructions.iter().filter(|it| it.ty() == narrow) {
        widener.define(instruction);
    }
    for &user in &instructions {
        widener.connect(user);
    }
}

struct Widener<'c> {
    builder: Builder<'c>,
    narrow: Type<'c>,
    wide: Type<'c>,
    values: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Widener<'c> {
    /// Whether an instruction only combines masks, which it can do at any width.
    fn is_logic(&self, instruction: Value<'c>) -> bool {
        use Opcode::*;
        instruction.ty() == self.narrow
            && matches!(instruction.opcode(), Some(Phi | And | Or | Xor | Select | Freeze))
    }

    /// The wide form of a mask. One that has none is a constant, or is defined in an unreachable block.
    fn value(&self, mask: Value<'c>) -> Value<'c> {
        match self.values.get(&mask) {
            Some(&wide) => wide,
            None if mask.is_constant() => self.builder.resize(mask, self.wide, true),
            None => self.wide.poison(),
        }
    }

    fn define(&mut self, mask: Value<'c>) {
        let builder = &self.builder;
        let operand = |index| self.value(mask.operand(index));
        builder.before(mask);
        let wide = match mask.opcode() {
            Some(Opcode::Phi) => builder.phi(self.wide, &[]),
            Some(Opcode::Freeze) => builder.freeze(operand(0)),
            Some(opcode @ (Opcode::And | Opcode::Or | Opcode::Xor)) => {
                builder.binary(opcode, operand(0), operand(1))
            }
            Some(Opcode::Select) if mask.operand(0).ty() != self.narrow => {
                builder.select(mask.operand(0), operand(1), operand(2))
            }
            Some(Opcode::Select) => {
                let arm = |condition, index| builder.and(condition, builder.freeze(operand(index)));
                builder.or(arm(operand(0), 1), arm(builder.not(operand(0)), 2))
            }
            _ => {
                builder.after(mask);
                builder.resize(mask, self.wide, true)
            }
        };
        self.values.insert(mask, wide);
    }

    fn connect(&self, user: Value<'c>) {
        if self.is_logic(user) {
            if user.is_phi() {
                user.incoming().for_each(|(mask, from)| {
                    self.values[&user].add_incoming(self.value(mask), from)
                });
            }
            return;
        }
        for (index, mask) in (0..).zip(user.operands()) {
            let is_from_here = || mask.opcode().is_some() && mask.block() == user.block();
            if let Some(&wide) = self.values.get(&mask)
                && (self.is_logic(mask) || !is_from_here())
            {
                self.builder.before(user);
                user.set_operand(
                    index,
                    self.builder.icmp(IntPredicate::SLT, wide, self.wide.zero()),
                );
            }
        }
    }
}
