//! Splits a function into its parameters and blocks.

use std::sync::OnceLock;

use rspirv::grammar::reflect::is_block_terminator;
use spirv::Op;

use super::check_form;
use super::constant::ConstantReader;
use super::types::TypeReader;
use crate::model::{Block, Definition, Function, Id, Instruction, Module, Quirk};
use crate::{Error, Result};

/// Reads the function whose `OpFunction` is at `start`.
pub(super) fn read(module: &mut Module, start: u32) -> Result<()> {
    let header = module.instruction_at(start);
    let mut function = Function {
        id: header.result_id(),
        ty: module.expect_type(header.id(1))?,
        result: module.expect_type(header.ty().into())?,
        #[cfg(feature = "llvm")]
        control: super::known(spirv::FunctionControl::from_bits(header.word(0))),
        parameters: Vec::new(),
        blocks: Vec::new(),
        order: Vec::new(),
        callees: Vec::new(),
        globals: OnceLock::new(),
        words: start..module.next_offset(start),
    };
    loop {
        let offset = function.words.end;
        if offset as usize == module.words.len() {
            return Err(Error::invalid(
                "the module is cut off before this function's OpFunctionEnd",
            ));
        }
        function.words.end = module.next_offset(offset);
        let instruction = module.instruction_at(offset);
        let (op, result) = (instruction.op, instruction.result);
        let definition =
            add(module, &mut function, instruction).map_err(|error| module.blame(offset, error))?;
        if let Some(id) = result {
            module.ids[id.index()].definition = definition;
        }
        match op {
            Op::FunctionEnd => break,
            Op::CooperativeMatrixLengthKHR if module.allows(Quirk::MatrixLengthOfValue) => {
                name_matrix_type(module, offset)
            }
            _ => {}
        }
    }
    function.callees.sort_unstable();
    function.callees.dedup();
    module.ids[function.id.index()].definition =
        Definition::Function(module.functions.len() as u32);
    module.functions.push(function);
    Ok(())
}

/// Adds an instruction to the end of `function`, and says what its result is.
fn add(module: &Module, function: &mut Function, instruction: Instruction) -> Result<Definition> {
    check_form(module, instruction)?;
    let is_semantic = !module.is_non_semantic(instruction);
    if is_semantic && let Some(ty) = instruction.result_type {
        module.expect_type(ty.into())?;
    }
    let (end, count) = (function.words.end, function.blocks.len() as u32);
    let open_block = function.blocks.last_mut().filter(|block| block.terminator == 0);
    match (instruction.op, open_block) {
        (Op::Label | Op::FunctionEnd | Op::Function, Some(block)) => {
            Err(Error::invalid(format_args!("block {} has no terminator", block.label)))
        }
        (Op::FunctionEnd, None) => Ok(Definition::Other),
        (Op::Label, None) => {
            function.blocks.push(Block {
                label: instruction.result_id(),
                words: end..end,
                terminator: 0,
                reachable: false,
            });
            Ok(Definition::Block(count))
        }
        (Op::FunctionParameter, _) if count == 0 => {
            function.parameters.push(instruction.result_id());
            Ok(Definition::Parameter)
        }
        _ if !is_semantic => Ok(Definition::Other),
        (_, None) => Err(Error::invalid("this instruction is not in a block")),
        (op, Some(block)) => {
            if is_declaration(op) {
                return Err(Error::invalid("this instruction cannot stand in a block"));
            } else if op == Op::FunctionCall {
                function.callees.push(Id(instruction.word(0)));
            } else if is_block_terminator(op) {
                (block.terminator, block.words.end) = (instruction.offset, end);
            }
            Ok(if instruction.result_type.is_some() {
                Definition::Local(count - 1)
            } else {
                Definition::Other
            })
        }
    }
}

/// If the first operand is a value, puts its type in its place.
fn name_matrix_type(module: &mut Module, offset: u32) {
    let matrix = module.instruction_at(offset).id(0);
    if let Some(ty) = module.defining(matrix).and_then(|matrix| matrix.result_type) {
        module.words[offset as usize + 3] = ty.0;
    }
}

fn is_declaration(op: Op) -> bool {
    TypeReader::takes(op)
        || (ConstantReader::takes(op) && op != Op::Undef)
        || op.is_annotation()
        || op.is_debug()
        || matches!(
            op,
            Op::Capability
                | Op::Extension
                | Op::ExtInstImport
                | Op::MemoryModel
                | Op::EntryPoint
                | Op::ExecutionMode
                | Op::ExecutionModeId
                | Op::FunctionParameter
        )
}
