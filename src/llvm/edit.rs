//! Rearranging code that is already written.

use super::{Block, Builder, FastMath, Opcode, UNNAMED, Value};

impl<'c> Value<'c> {
    /// Makes a branch lead to another block. It changes no phi.
    pub fn replace_successor(self, old: Block<'c>, new: Block<'c>) {
        let [old, new] =
            [old, new].map(|block| Value::new(ffi!(LLVMBasicBlockAsValue(block.raw()))));
        self.replace_operand(old, new);
    }
}

impl<'c> Builder<'c> {
    /// Moves all that precedes an instruction into a new block, which takes over the predecessors.
    /// The builder is left at its end, to write its terminator.
    pub fn split_before(&self, instruction: Value<'c>) {
        let tail = instruction.block();
        let head = ffi!(LLVMInsertBasicBlockInContext(self.context.raw(), tail.raw(), UNNAMED));
        let (head, label) = (Block::new(head), Value::new(ffi!(LLVMBasicBlockAsValue(tail.raw()))));
        for branch in label.users().collect::<Vec<_>>() {
            branch.replace_successor(tail, head);
        }
        self.at_end(head);
        for moved in tail.instructions().take_while(|&it| it != instruction).collect::<Vec<_>>() {
            self.take(moved);
        }
    }

    /// Moves an instruction to where the builder stands.
    pub fn take(&self, instruction: Value<'c>) {
        ffi!(LLVMInstructionRemoveFromParent(instruction.raw()));
        ffi!(LLVMInsertIntoBuilder(self.raw(), instruction.raw()));
    }

    /// Positions the builder as early as the result of an instruction can be used.
    pub fn after(&self, instruction: Value<'c>) {
        let later = std::iter::successors(instruction.next(), |it| it.next());
        let mut later = later.skip_while(|it| it.is_phi());
        self.before(later.next().expect("a block ends in a terminator"));
    }

    /// Positions the builder at the start of a function that has a body.
    pub fn at_start(&self, function: Value<'c>) {
        self.before(function.instructions().next().expect("the function has a body"));
    }

    /// An instruction's operation on other operands, scalars or vectors, without its flags for
    /// overflow and fast maths. A disjoint `or` becomes the addition that it stands for.
    pub fn without_flags(&self, original: Value<'c>, operands: &[Value<'c>]) -> Value<'c> {
        use Opcode::*;
        let opcode = original.opcode().expect("it is an instruction");
        match (opcode, operands) {
            (GetElementPtr, [base, indices @ ..]) => {
                self.gep(original.source_type(), *base, indices)
            }
            (Or, &[left, right]) if original.is_disjoint() => self.add(left, right),
            (ICmp, &[left, right]) => self.icmp(original.int_predicate(), left, right),
            (FCmp, &[left, right]) => self.fcmp(original.float_predicate(), left, right),
            (Select, &[condition, yes, no]) => self.select(condition, yes, no),
            (FNeg, &[operand]) => self.fneg(operand),
            (Freeze, &[operand]) => self.freeze(operand),
            (Call, _) => self.copy_instruction(original, operands),
            (_, &[left, right]) => self.binary(opcode, left, right),
            _ => {
                let to = original.ty().scalar().shaped_like(operands[0].ty());
                self.cast(opcode, operands[0], to)
            }
        }
    }

    /// Writes a function's instructions again without their fast-math flags. The C API can only add those.
    pub fn clear_fast_math(&self, function: Value<'c>) {
        let flagged = function.instructions().filter(|it| it.fast_math() != FastMath::default());
        for original in flagged.collect::<Vec<_>>() {
            self.before(original);
            original.replace_by(match original.opcode() {
                Some(Opcode::Call) => {
                    self.call(original.callee(), &original.arguments().collect::<Vec<_>>())
                }
                Some(Opcode::Phi) => {
                    self.phi(original.ty(), &original.incoming().collect::<Vec<_>>())
                }
                _ => self.without_flags(original, &original.operands().collect::<Vec<_>>()),
            });
        }
    }
}

impl<'c> Value<'c> {
    pub fn replace_operand(self, old: Self, new: Self) {
        for index in (0..self.operand_count()).filter(|&index| self.operand(index) == old) {
            self.set_operand(index, new);
        }
    }

    /// Replaces an instruction by a value, and removes it.
    pub fn replace_by(self, replacement: Self) {
        self.replace_uses(replacement);
        self.erase();
    }
}

impl<'c> Block<'c> {
    /// Makes this the last block of another function.
    pub fn move_to(self, function: Value<'c>) {
        ffi!(LLVMRemoveBasicBlockFromParent(self.raw()));
        ffi!(LLVMAppendExistingBasicBlock(function.raw(), self.raw()));
    }
}
