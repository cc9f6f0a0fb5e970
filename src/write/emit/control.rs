//! Phis, branches, calls and the hints of loops.

use rspirv::dr::Operand;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LoopControl, Op, StorageClass, Word};

use super::Writer;
use super::constant::literal;
use super::universal_limits::MOST_CASES;
use crate::llvm::{Block, Item, Opcode, Value};
use crate::translate::{LOOP_CONTROLS, Takes};
use crate::write::place::blame;
use crate::{Limits, Result};

/// A pointer that a phi takes at another type.
pub(super) struct EdgeCast<'c> {
    pointer: Value<'c>,
    ty: Word,
    id: Word,
}

/// The operands of an `OpLoopMerge`.
pub(super) type Loop = Vec<Word>;

impl<'c> Writer<'_, 'c> {
    /// Chooses the operands of each phi, since a block that casts for one may be written before it.
    pub(super) fn plan_phis(&mut self, blocks: &[Block<'c>]) -> Result<()> {
        for phi in blocks.iter().flat_map(|block| block.phis()) {
            self.plan_phi(phi).map_err(|error| blame(phi, error))?;
        }
        Ok(())
    }

    fn plan_phi(&mut self, phi: Value<'c>) -> Result<()> {
        let (ty, mut operands, mut seen) = (self.type_of(phi)?, Vec::new(), FxHashSet::default());
        // LLVM names a block once for each edge, and SPIR-V once.
        for (pointer, from) in phi.incoming().filter(|&(_, from)| seen.insert(from)) {
            let id = self.value_without_cast(pointer, ty)?.unwrap_or_else(|| {
                let id = self.out.id();
                self.body.edge_casts.entry(from).or_default().push(EdgeCast { pointer, ty, id });
                id
            });
            operands.extend([id, self.local(from.as_value())]);
        }
        self.body.phis.insert(phi, operands);
        Ok(())
    }

    /// A kernel's control flow has no structure, so only a loop with hints is marked.
    pub(super) fn plan_loops(&mut self, blocks: &[Block<'c>]) {
        let places: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let targets = |block: Block<'c>| block.terminator().into_iter().flat_map(Value::successors);
        let mut merges = FxHashSet::default();
        for (place, &latch) in blocks.iter().enumerate().rev() {
            let hints = latch.terminator().and_then(|it| self.context.attached(it, "llvm.loop"));
            let header =
                targets(latch).filter(|target| places[target] <= place).max_by_key(|it| places[it]);
            let (Some(hints), Some(header)) = (hints, header) else { continue };
            let is_branch = header.terminator().and_then(Value::opcode) == Some(Opcode::Br);
            if !is_branch || self.body.loops.contains_key(&header) {
                continue;
            }
            let controls = self.loop_controls(&hints);
            if controls[0] == 0 {
                continue;
            }
            // No two loops may name one merge block.
            let exit = targets(latch)
                .chain(targets(header))
                .find(|&it| places[&it] > place && merges.insert(it));
            let merge = match exit {
                Some(exit) => self.local(exit.as_value()),
                None => {
                    let spare = self.out.id();
                    self.body.spare_blocks.push(spare);
                    spare
                }
            };
            let operands = [vec![merge, self.local(latch.as_value())], controls].concat();
            self.body.loops.insert(header, operands);
        }
    }

    /// The mask and its parameters. A hint that the module may not have is left out.
    fn loop_controls(&mut self, hints: &[Item<'c>]) -> Vec<Word> {
        let mut stated = FxHashMap::default();
        for hint in hints {
            if let &Item::Node(node) = hint
                && let [Item::Text(name), rest @ ..] = &self.context.items(node)[..]
            {
                stated.insert(
                    name.replace("unroll.full", "unroll.enable"),
                    rest.first().and_then(Item::number),
                );
            }
        }
        if stated.get("llvm.loop.unroll.count") == Some(&Some(1)) {
            stated.insert("llvm.loop.unroll.disable".into(), None);
        }
        // These contradict `DontUnroll`.
        if stated.contains_key("llvm.loop.unroll.disable") {
            let others =
                ["llvm.loop.unroll.enable", "llvm.loop.unroll.count", "llvm.loop.peel.count"];
            stated.retain(|name, _| !others.contains(&name.as_str()));
        }
        let mut words = vec![0];
        for (control, takes, name) in LOOP_CONTROLS {
            let parameter = match (takes, stated.get(*name)) {
                (Takes::Nothing, Some(_)) => None,
                (Takes::Number, Some(&Some(number))) if number != 0 => Some(number),
                _ => continue,
            };
            if self.allows_control(*control) {
                words[0] |= control.bits();
                words.extend(parameter);
            }
        }
        words
    }

    fn allows_control(&mut self, control: LoopControl) -> bool {
        match control {
            LoopControl::UNROLL | LoopControl::DONT_UNROLL => true,
            LoopControl::DEPENDENCY_INFINITE | LoopControl::DEPENDENCY_LENGTH => {
                self.needs.try_version(1)
            }
            _ if control.bits() <= LoopControl::PARTIAL_COUNT.bits() => self.needs.try_version(4),
            _ => self.needs.try_any_of(&Operand::LoopControl(control).required_capabilities()),
        }
    }

    pub(super) fn terminator(&mut self, terminator: Value<'c>) -> Result<()> {
        let block = terminator.block();
        for EdgeCast { pointer, ty, id } in self.body.edge_casts.remove(&block).unwrap_or_default()
        {
            self.cast(pointer, ty, id)?;
        }
        let targets: Vec<_> = terminator.successors().map(|it| self.local(it.as_value())).collect();
        let (op, operands) = match (terminator.opcode(), &targets[..]) {
            (Some(Opcode::Unreachable), _) => (Op::Unreachable, Vec::new()),
            (Some(Opcode::Return), _) if terminator.operand_count() == 0 => {
                (Op::Return, Vec::new())
            }
            (Some(Opcode::Return), _) => {
                let ty = self.result_type(block.function())?;
                (Op::ReturnValue, vec![self.value_as(terminator.operand(0), ty)?])
            }
            (Some(Opcode::Switch), _) => {
                Limits::check("the number of cases", targets.len() as u64 - 1, MOST_CASES)?;
                let mut operands = vec![self.value(terminator.operand(0))?, targets[0]];
                for ((value, _), &target) in terminator.cases().zip(&targets[1..]) {
                    operands.extend(literal(value).into_iter().chain([target]));
                }
                (Op::Switch, operands)
            }
            (_, &[yes, no]) if yes != no => {
                (Op::BranchConditional, vec![self.value(terminator.operand(0))?, yes, no])
            }
            _ => (Op::Branch, vec![targets[0]]),
        };
        if let Some(operands) = self.body.loops.remove(&block) {
            self.statement(Op::LoopMerge, &operands)?;
        }
        self.statement(op, &operands)
    }

    pub(super) fn function_call(&mut self, call: Value<'c>, callee: Value<'c>) -> Result<()> {
        let mut operands = vec![self.symbol(callee)];
        self.body.reach.uses.push(operands[0]);
        for (argument, parameter) in call.arguments().zip(callee.parameters()) {
            let ty = self.type_of(parameter)?;
            operands.push(self.value_as(argument, ty)?);
        }
        self.define(call, Op::FunctionCall, &operands).map(drop)
    }

    pub(super) fn indirect_call(&mut self, call: Value<'c>) -> Result<()> {
        self.needs.instruction(Op::FunctionPointerCallINTEL)?;
        let types: Vec<_> = [call]
            .into_iter()
            .chain(call.arguments())
            .map(|it| self.type_of(it))
            .collect::<Result<_>>()?;
        let ty = self.declare(Op::TypeFunction, None, &types)?;
        let ty = self.pointer(StorageClass::Function, ty)?;
        let operands =
            [vec![self.value_as(call.callee(), ty)?], self.values(call.arguments())?].concat();
        self.body.reach.is_exact = true;
        self.define(call, Op::FunctionPointerCallINTEL, &operands).map(drop)
    }
}
