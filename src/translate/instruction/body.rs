//! Function bodies: blocks, branches and phis.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::Result;
use crate::llvm::{Block, Value};
use crate::model::{Function, Id, Instruction};
use crate::translate::memory::address::Provenance;
use crate::translate::memory::builtin_variable::BuiltinPlace;
use crate::translate::{Origin, Translator};

/// What is known of the function being written.
#[derive(Default)]
pub struct Body<'m, 'c> {
    /// By the block's index; an unreachable block has none.
    blocks: Vec<Option<Block<'c>>>,
    /// By the block's index.
    pub terminators: Vec<Option<Value<'c>>>,
    /// The index of the block being written.
    pub current: usize,
    /// With the index of the block that each is in.
    phis: Vec<(Value<'c>, usize, Instruction<'m>)>,
    /// The instructions that give a loop hints, with the index of the block that each is in.
    pub loops: Vec<(usize, Instruction<'m>)>,
    /// The constants whose values are instructions of this function.
    pub computed_constants: Vec<Id>,
    /// For a pointer into a built-in variable, or what was loaded through one.
    pub builtin_places: FxHashMap<Id, BuiltinPlace<'c>>,
    pub provenance: FxHashMap<Id, Provenance>,
    /// The variables that may be read before they are written, if that needs a value.
    pub read_unset: FxHashSet<Id>,
    /// The pointers that lead into a packed struct.
    pub unaligned: FxHashSet<Id>,
    /// Room to list the accesses of one load or store, kept so that each need not allocate.
    pub accesses: Vec<(Value<'c>, bool)>,
    /// Instructions to remove if nothing comes to use them.
    pub scaffolding: Vec<Value<'c>>,
}

impl<'m, 'c> Translator<'m, 'c> {
    pub fn define_function(&mut self, function: &Function) -> Result<()> {
        let (source, context, value) = (self.source, self.out.context, self.value(function.id)?);
        for (id, parameter) in function.parameters.iter().zip(value.parameters()) {
            self.values[id.index()] = Some(parameter);
        }
        let append = |label| context.append_block(value, source.name(label).unwrap_or_default());
        self.body.blocks = function
            .blocks
            .iter()
            .map(|block| block.reachable.then(|| append(block.label)))
            .collect();
        self.body.terminators = vec![None; function.blocks.len()];
        self.out.enter(self.block(function.blocks[0].label));
        self.begin_debug_function(function.id, value);
        let ties = self.ties(function);
        if self.out.is_total {
            self.body.read_unset = crate::translate::undefined::read_unset(source, function);
        }
        for &index in &function.order {
            let block = &function.blocks[index as usize];
            self.body.current = index as usize;
            self.out.builder.at_end(self.block(block.label));
            for instruction in source.instructions(block) {
                if instruction.offset == block.terminator {
                    self.tie(function, &ties, index);
                }
                self.define(instruction)
                    .map_err(|error| source.blame(instruction.offset, error))?;
                self.track_debug(instruction);
                if self.traces {
                    self.trace(instruction);
                }
            }
            self.body.terminators[index as usize] = self.out.builder.block().terminator();
        }
        self.complete_phis(function)?;
        self.refuse_lost_layouts(function)?;
        self.describe_loops(function)?;
        let body = std::mem::take(&mut self.body);
        body.computed_constants.iter().for_each(|id| self.values[id.index()] = None);
        let unused = body.scaffolding.into_iter().rev().filter(|one| one.users().next().is_none());
        unused.for_each(Value::erase);
        Ok(())
    }

    /// Translates an instruction, and records its result under its id and name.
    fn define(&mut self, instruction: Instruction<'m>) -> Result<()> {
        self.expansion.start_instruction();
        self.out.offset.set(instruction.offset);
        let value = match self.shader.flags {
            Some(flags) => self.fragment_instruction(flags, instruction)?,
            None => self.instruction(instruction)?,
        };
        let (Some(value), Some(id)) = (value, instruction.result) else {
            return Ok(());
        };
        let value = if value.is_constant() { self.folded(value)? } else { value };
        self.values[id.index()] = Some(value);
        self.describe_result(id, value);
        // A result may be a constant or an earlier value, which keep their own names.
        if let Some(name) = self.source.name(id)
            && value.opcode().is_some()
            && !value.ty().is_void()
            && !value.has_name()
        {
            value.set_name(name);
        }
        Ok(())
    }

    /// Tags what an instruction has just become, unless that is nothing new.
    fn trace(&self, instruction: Instruction) {
        let result = instruction.result.map_or(0, |id| id.0);
        let made = match instruction.op {
            Op::Variable | Op::UntypedVariableKHR => self.values[result as usize],
            _ => None,
        };
        let (context, last) = (self.out.context, self.out.builder.block().last_instruction());
        for value in made.into_iter().chain(last).filter(|it| it.opcode().is_some()) {
            if Origin::of(context, value).is_none() {
                Origin { offset: instruction.offset, result }.attach(context, value);
            }
        }
    }

    pub fn block(&self, label: Id) -> Block<'c> {
        self.body.blocks[self.source.block_index(label)].expect("a branch leads to it")
    }

    pub fn terminator(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let operand = match instruction.op {
            Op::BranchConditional | Op::Switch | Op::ReturnValue => {
                Some(self.value(instruction.id(0))?)
            }
            _ => None,
        };
        let (b, target) = (&self.out.builder, |at| self.block(instruction.id(at)));
        Ok(match (instruction.op, operand) {
            (Op::Branch, _) => b.jump(target(0)),
            (Op::BranchConditional, Some(condition)) => {
                let branch = b.branch(condition, target(1), target(2));
                self.weigh(branch, &instruction.operands[3..]);
                branch
            }
            (Op::Switch, Some(selector)) => {
                let case = |(value, label)| (selector.ty().const_int(value), self.block(label));
                b.switch(
                    selector,
                    target(1),
                    &self.source.cases(instruction).map(case).collect::<Vec<_>>(),
                )
            }
            (Op::Return | Op::ReturnValue, result) => b.ret(result),
            _ => b.unreachable(),
        })
    }

    fn weigh(&self, branch: Value<'c>, weights: &[u32]) {
        let context = self.out.context;
        if let &[yes, no] = weights {
            let [yes, no] = [yes, no].map(|weight| context.number(weight));
            context.attach(
                branch,
                "prof",
                context.node(&[context.text("branch_weights"), yes, no]),
            );
        }
    }

    /// Its inputs may not exist yet, so they are added once the whole body does.
    pub fn phi(&mut self, instruction: Instruction<'m>) -> Result<Value<'c>> {
        let ty = self.ty(instruction.ty())?;
        let phi = self.out.builder.phi(ty, &[]);
        self.body.phis.push((phi, self.body.current, instruction));
        Ok(phi)
    }

    /// SPIR-V has one input for each parent block, and LLVM one for each edge.
    fn complete_phis(&mut self, function: &Function) -> Result<()> {
        let (source, phis) = (self.source, std::mem::take(&mut self.body.phis));
        if phis.is_empty() {
            return Ok(());
        }
        let mut edges = FxHashMap::<_, u64>::default();
        for block in function.reachable_blocks() {
            for target in source.successors(block) {
                *edges.entry((block.label, source.block_index(target))).or_default() += 1;
            }
        }
        let mut seen = FxHashSet::default();
        for (phi, block, instruction) in phis {
            seen.clear();
            self.expansion.start_instruction();
            self.expansion.allow(instruction.incoming().count() as u64);
            // Producers repeat a parent that has several edges.
            for (id, parent) in instruction.incoming().filter(|&(_, parent)| seen.insert(parent)) {
                let Some(from) = self.body.terminators[source.block_index(parent)] else {
                    continue;
                };
                let blame = |error| source.blame(instruction.offset, error);
                let value = self.value(id).map_err(blame)?;
                let count = edges.get(&(parent, block)).copied().unwrap_or_default();
                self.expansion.spend(count).map_err(blame)?;
                for _ in 0..count {
                    phi.add_incoming(value, from.block());
                }
            }
        }
        Ok(())
    }
}
