//! Checks a function: its signature, its edges and phis, and that values dominate their uses.

use spirv::{FunctionParameterAttribute as Attribute, LinkageType, Op};

use super::operands::{self, TypeCheck, check_value_type, has_type};
use super::{check_types, control, memory};
use crate::model::flow::Flow;
use crate::model::{Block, Definition, Function, Id, Instruction, Module, Quirk, Type, TypeId};
use crate::{Error, Limits, Result};

pub(super) fn check_signature(module: &Module, function: &Function) -> Result<()> {
    let Type::Function { result, ref parameters } = *module.ty(function.ty) else {
        return Err(module.unexpected(function.ty.into(), "a function type"));
    };
    if !module.same_type(result, function.result) {
        return Err(module.unexpected(function.result.into(), module.describe(result)));
    }
    check_result_type(module, result)?;
    let (needed, given) = (parameters.len(), function.parameters.len());
    if needed != given {
        return Err(Error::invalid(format_args!(
            "its type has {needed} parameters, but it declares {given}"
        )));
    }
    for (&id, &ty) in function.parameters.iter().zip(parameters) {
        parameter(module, id, ty).map_err(|error| module.blame_id(id, error))?;
    }
    let is_imported = matches!(module.linkage(function.id), Some((_, LinkageType::Import)));
    if function.blocks.is_empty() && !is_imported {
        return Err(Error::invalid("the function has no body and is not imported"));
    }
    Ok(())
}

fn parameter(module: &Module, id: Id, ty: TypeId) -> Result<()> {
    has_type(module, id, ty)?;
    check_value_type(module, ty)?;
    if module.has_attribute(id, Attribute::ByVal) || module.has_attribute(id, Attribute::Sret) {
        passed_object(module, id)?;
    }
    Ok(())
}

/// Checks a pointer that is `ByVal` or `Sret`.
pub(crate) fn passed_object(module: &Module, id: Id) -> Result<()> {
    let pointee = module.pointee(module.type_of(id));
    let pointee =
        pointee.ok_or_else(|| module.unexpected(id, "a typed pointer, for ByVal or Sret"))?;
    let size = module.size_of(memory::sized(module, pointee)?);
    // The object lies in private memory, and LLVM cannot pass one of 4 GiB or more.
    let limit = module.limits.private_bytes.min(u32::MAX.into());
    Limits::check("the size of an object passed by value", size, limit)
}

fn check_result_type(module: &Module, ty: TypeId) -> Result<()> {
    if *module.ty(ty) == Type::Void { Ok(()) } else { check_value_type(module, ty) }
}

/// Returns the reachable blocks in reverse post-order.
pub(super) fn check_body(module: &Module, function: &Function) -> Result<Vec<u32>> {
    if function.blocks.is_empty() {
        return Ok(Vec::new());
    }
    for block in &function.blocks {
        edges(module, function, block).map_err(|error| module.blame(block.terminator, error))?;
    }
    let flow = Flow::of(module, function);
    let mut body = BodyChecker {
        module,
        function,
        flow: &flow,
        predecessors: vec![Predecessor::default(); function.blocks.len()],
        values: Vec::new(),
    };
    for (block, index) in function.blocks.iter().zip(0..) {
        body.block(block, index)?;
    }
    Ok(flow.order)
}

fn edges(module: &Module, function: &Function, block: &Block) -> Result<()> {
    // The selector's type may not have been known when the form of a switch was first checked.
    module.operands(module.instruction_at(block.terminator)).finish()?;
    for target in module.successors(block) {
        if label(module, function, target)? == 0 {
            return Err(Error::invalid("it branches to the first block of its function"));
        }
    }
    Ok(())
}

fn label(module: &Module, function: &Function, id: Id) -> Result<u32> {
    match module.definition(id) {
        Definition::Block(index) => check_ownership(module, function, id).map(|()| index),
        _ => Err(module.unexpected(id, "a label")),
    }
}

fn check_ownership(module: &Module, function: &Function, id: Id) -> Result<()> {
    if function.words.contains(&module.ids[id.index()].offset) {
        return Ok(());
    }
    Err(Error::invalid(format_args!("{id} belongs to another function")))
}

struct BodyChecker<'a> {
    module: &'a Module,
    function: &'a Function,
    flow: &'a Flow,
    /// Marks on each block, so that checking a phi takes time in proportion to its own length.
    predecessors: Vec<Predecessor>,
    values: Vec<Id>,
}

#[derive(Clone, Copy, Default)]
struct Predecessor {
    /// The label of the last block that this one was found to branch to.
    leads_to: Option<Id>,
    /// The offset of the last phi that named this block, and the value that it gave.
    last_phi: Option<(u32, Id)>,
}

impl BodyChecker<'_> {
    fn block(&mut self, block: &Block, index: u32) -> Result<()> {
        let module = self.module;
        let mut parents = 0;
        for &parent in self.flow.predecessors.of(index) {
            let is_new = self.predecessors[parent as usize].leads_to.replace(block.label)
                != Some(block.label);
            parents += usize::from(is_new && self.flow.is_reachable(parent));
        }
        let mut at_start = index != 0;
        for instruction in
            module.instructions(block).filter(|&instruction| !module.is_non_semantic(instruction))
        {
            at_start &= instruction.op == Op::Phi;
            let outcome = match instruction.op {
                Op::Phi if at_start => self.phi(instruction, index, parents),
                Op::Phi => Err(Error::invalid(
                    "a phi must be at the start of a block that has predecessors",
                )),
                _ => self.instruction(instruction, index),
            };
            outcome.map_err(|error| module.blame(instruction.offset, error))?;
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: Instruction, block: u32) -> Result<()> {
        let module = self.module;
        if let Some(ty) = instruction.result_type {
            // SPIR-V allows this value, though nothing can use it.
            if instruction.op == Op::Undef && matches!(module.ty(ty), Type::RuntimeArray { .. }) {
                return Ok(());
            }
            check_result_type(module, ty)?;
        }
        let merges = match instruction.op {
            Op::LoopMerge => 2,
            Op::SelectionMerge => 1,
            _ => 0,
        };
        for id in instruction.ids(0).take(merges) {
            label(module, self.function, id)?;
        }
        let mut values = std::mem::take(&mut self.values);
        operands::collect(module, instruction, &mut values, |id| {
            self.check_dominance(id, block, instruction.offset)
        })?;
        let it = TypeCheck { module, instruction, values: &values };
        check_types(&it)?;
        control::check(&it, self.function)?;
        self.values = values;
        Ok(())
    }

    /// Checks that the definition of `id` dominates its use at `offset`, in `block`.
    fn check_dominance(&self, id: Id, block: u32, offset: u32) -> Result<()> {
        check_ownership(self.module, self.function, id)?;
        let Definition::Local(home) = self.module.definition(id) else { return Ok(()) };
        if !self.flow.is_reachable(block) {
            Ok(())
        } else if home == block && self.module.ids[id.index()].offset >= offset {
            Err(Error::invalid(format_args!("{id} is used before it is defined")))
        } else if !self.flow.dominates(home, block) {
            let [home, block] =
                [home, block].map(|index| self.function.blocks[index as usize].label);
            Err(Error::invalid(format_args!(
                "{id} is defined in block {home}, which does not dominate block {block}"
            )))
        } else {
            Ok(())
        }
    }

    /// Checks that a phi has one value for each of the block's `parents` that can be reached.
    fn phi(&mut self, phi: Instruction, block: u32, parents: usize) -> Result<()> {
        let (module, blocks) = (self.module, &self.function.blocks);
        check_value_type(module, phi.ty())?;
        let mut found = 0;
        for (value, parent_label) in phi.incoming() {
            let parent = label(module, self.function, parent_label)?;
            operands::value(module, value, |id| self.check_dominance(id, parent, u32::MAX))?;
            has_type(module, value, phi.ty())?;
            let predecessor = &mut self.predecessors[parent as usize];
            if predecessor.leads_to != Some(blocks[block as usize].label) {
                return Err(Error::invalid(format_args!(
                    "block {parent_label} does not branch here"
                )));
            }
            let earlier = predecessor.last_phi.replace((phi.offset, value));
            match earlier.filter(|&(offset, _)| offset == phi.offset) {
                Some((_, earlier))
                    if earlier == value && module.allows(Quirk::RepeatedPhiParents) => {}
                Some(_) => {
                    return Err(Error::invalid(format_args!(
                        "it has two values for block {parent_label}"
                    )));
                }
                None => found += usize::from(self.flow.is_reachable(parent)),
            }
        }
        if found == parents {
            return Ok(());
        }
        for &parent in self.flow.predecessors.of(block) {
            let last_phi = self.predecessors[parent as usize].last_phi;
            if self.flow.is_reachable(parent)
                && last_phi.is_none_or(|(offset, _)| offset != phi.offset)
            {
                let label = blocks[parent as usize].label;
                return Err(Error::invalid(format_args!("it has no value for block {label}")));
            }
        }
        Ok(())
    }
}
