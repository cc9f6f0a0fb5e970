//! Cuts very long blocks, over which LLVM's schedulers take quadratic time.

use super::{Block, Builder, Module, Opcode, Value};

/// A block of up to this many instructions stays whole, as nearly all do.
const LONGEST_WHOLE: usize = 1536;
const PIECE: usize = 1024;

/// To be called last, right before code generation.
pub(super) fn cut(module: &Module<'_>) {
    let is_long = |block: &Block<'_>| block.instructions().nth(LONGEST_WHOLE).is_some();
    let builder = Builder::new(module.context);
    for block in module.functions().flat_map(Value::blocks).filter(is_long).collect::<Vec<_>>() {
        let instructions: Vec<_> = block.instructions().collect();
        let stays_first =
            |it: &Value<'_>| matches!(it.opcode(), Some(Opcode::Phi | Opcode::Alloca));
        let first = instructions.iter().rposition(stays_first).unwrap_or(0);
        let starts: Vec<_> = instructions[first..].iter().step_by(PIECE).skip(1).collect();
        for &&start in &starts {
            builder.split_before(start);
            builder.jump(block);
        }
        // The code generator would merge the pieces again, but it leaves a block whose address is taken.
        for piece in starts.iter().map(|start| start.block()) {
            ffi!(LLVMBlockAddress(piece.function().raw(), piece.raw()));
        }
    }
}
