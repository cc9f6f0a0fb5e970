//! Functions, their blocks and the edges between those.

use std::ops::Range;
use std::sync::OnceLock;

use spirv::Op;

use super::{Definition, Id, Instruction, Module, Type, TypeId};

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub id: Id,
    /// Its [`Type::Function`].
    pub ty: TypeId,
    pub result: TypeId,
    #[cfg(feature = "llvm")]
    pub control: spirv::FunctionControl,
    pub parameters: Vec<Id>,
    /// In the order of the file, with the entry first. A declaration has none.
    pub blocks: Vec<Block>,
    /// The indices of the reachable blocks, each after all that dominate it.
    pub order: Vec<u32>,
    /// The functions that it calls, each once.
    pub callees: Vec<Id>,
    /// The other functions, the variables and the composite constants that it names. Filled on first use.
    pub globals: OnceLock<Vec<Id>>,
    /// From `OpFunction` to the end of `OpFunctionEnd`.
    pub words: Range<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub label: Id,
    /// From after the label to the end of the terminator.
    pub words: Range<u32>,
    /// Where the terminator starts.
    pub terminator: u32,
    /// Whether a path leads here from the entry. Values need not dominate their uses elsewhere.
    pub reachable: bool,
}

impl Function {
    /// The blocks that can run, in reverse post-order.
    pub fn reachable_blocks(&self) -> impl Iterator<Item = &Block> {
        self.order.iter().map(|&index| &self.blocks[index as usize])
    }
}

impl Module {
    /// The function `id`, if it is one.
    pub(crate) fn as_function(&self, id: Id) -> Option<&Function> {
        match self.definition(id) {
            Definition::Function(index) => self.functions.get(index as usize),
            _ => None,
        }
    }

    /// The function that a call or an entry point names.
    pub(crate) fn function(&self, id: Id) -> &Function {
        self.as_function(id).expect("validation found it a function")
    }

    /// The index of the block `label` in its function's blocks.
    pub(crate) fn block_index(&self, label: Id) -> usize {
        match self.definition(label) {
            Definition::Block(index) => index as usize,
            other => unreachable!("{label} is {other:?}, though validation found it a label"),
        }
    }

    /// A block's instructions after its label, line and debug instructions included.
    pub(crate) fn instructions<'m>(
        &'m self,
        block: &Block,
    ) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
        self.instructions_in(block.words.clone())
    }

    /// The labels that a block branches to, once for each edge.
    pub(crate) fn successors<'m>(&'m self, block: &Block) -> impl Iterator<Item = Id> + use<'m> {
        let terminator = self.instruction_at(block.terminator);
        let (targets, step) = match terminator.op {
            Op::Branch => (terminator.operands, 1),
            Op::BranchConditional => (&terminator.operands[1..3], 1),
            Op::Switch => (&terminator.operands[1..], self.case_words(terminator) + 1),
            _ => (&[][..], 1),
        };
        targets.iter().step_by(step).copied().map(Id)
    }

    /// The values and labels of an `OpSwitch`. A value is cut to the selector's width.
    pub(crate) fn cases<'m>(
        &self,
        switch: Instruction<'m>,
    ) -> impl Iterator<Item = (u64, Id)> + use<'m> {
        let mask = u64::MAX >> (64 - self.selector_width(switch).unwrap_or(32).min(64));
        let words = self.case_words(switch);
        switch.operands[2..].chunks_exact(words + 1).map(move |case| {
            let high = if words == 2 { u64::from(case[1]) << 32 } else { 0 };
            ((high | u64::from(case[0])) & mask, Id(case[words]))
        })
    }

    /// The number of words in each literal of an `OpSwitch`.
    pub(super) fn case_words(&self, switch: Instruction) -> usize {
        self.selector_width(switch).map_or(1, |width| width.div_ceil(32) as usize)
    }

    /// Trusts nothing, since the disassembler also shows instructions that are not yet validated.
    fn selector_width(&self, switch: Instruction) -> Option<u32> {
        let selector = self.ids.get(switch.optional(0)? as usize)?;
        match *self.ty(self.as_type(Id(selector.ty))?) {
            Type::Int { width, .. } => Some(width),
            _ => None,
        }
    }
}
