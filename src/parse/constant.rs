//! Decodes constants, and gives specialisation constants their values.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, SamplerAddressingMode, SamplerFilterMode};

use super::body::continued;
use super::fold::Folder;
use super::{Specialization, known};
use crate::model::number::truncate;
use crate::model::{
    Constant, ConstantValue, Definition, Id, Instruction, Module, Operand, Quirk, Type, TypeId,
    validate,
};
use crate::{Error, Limits, Result};

pub(super) struct ConstantReader<'s> {
    specialization: &'s Specialization,
    /// The `SpecId`s met so far.
    spec_ids: FxHashSet<u32>,
    /// How deeply each constant with an unfolded expression in it nests. Any other constant nests no
    /// deeper than its type, which has a limit of its own.
    depths: FxHashMap<Id, u64>,
    parts_made: u64,
    /// The offsets of the constants that wait for a later constant.
    postponed: Vec<u32>,
    /// How often a constant may still be put off.
    rounds_left: u32,
}

/// A constant that names a later one is put off, and read again in a further round. So a chain of
/// this many forward references can be resolved.
const MOST_ROUNDS: u32 = 8;

impl<'s> ConstantReader<'s> {
    pub fn new(specialization: &'s Specialization) -> Self {
        Self {
            specialization,
            spec_ids: FxHashSet::default(),
            depths: FxHashMap::default(),
            parts_made: 0,
            postponed: Vec::new(),
            rounds_left: MOST_ROUNDS,
        }
    }

    pub fn takes(op: Op) -> bool {
        op.is_constant()
            || matches!(op, Op::Undef | Op::ConstantPipeStorage | Op::ConstantFunctionPointerINTEL)
    }

    pub fn read(&mut self, module: &mut Module, offset: u32) -> Result<()> {
        let instruction = module.instruction_at(offset);
        // An instruction with no result continues a composite, which has taken its operands.
        let Some(id) = instruction.result else { return Ok(()) };
        let ty = module.expect_type(instruction.ty().into())?;
        let mut value = decode(module, instruction, ty)?;
        let mut specializable = matches!(
            instruction.op,
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
        );
        let mut given_id = None;
        if specializable && let Some(spec_id) = module.decoration_value(id, Decoration::SpecId) {
            self.spec_ids.insert(spec_id);
            if let Some(given) = self.specialization.value(spec_id, module.ty(ty))? {
                (value, given_id) = (given, Some(spec_id));
            }
        }
        // An expression that gives or takes an address cannot be folded. It is validated with the rest
        // of the module, since a pointer type that is declared forward may have no pointee yet.
        let (mut depth, mut has_address) = (0, module.storage(ty).is_some());
        for part in parts(module, instruction, &value) {
            specializable |= module.constant(part).is_some_and(|part| part.specializable);
            if module.definition(part) == Definition::Undefined {
                has_address = true;
                if module.allows(Quirk::ForwardConstants)
                    && self.rounds_left > 0
                    && module.defining(part).is_some_and(|it| Self::takes(it.op))
                {
                    self.postponed.push(offset);
                    return Ok(());
                }
            }
            // LLVM walks an expression as a tree, so an operand that comes twice counts twice.
            let inner = self.depth(module, part)?;
            depth =
                if value == ConstantValue::Expression { depth + inner } else { depth.max(inner) };
        }
        if value == ConstantValue::Expression && !has_address {
            validate::expression(module, id)?;
            value = Folder { module, parts_made: &mut self.parts_made, specializable }.fold(id)?;
        }
        let is_composite =
            matches!(value, ConstantValue::Composite(_) | ConstantValue::Replicated(_));
        if value == ConstantValue::Expression || (is_composite && depth > 0) {
            Limits::check("the depth of a constant", depth + 1, module.limits.chain_depth())?;
            self.depths.insert(id, depth + 1);
        }
        module.ids[id.index()].definition = Definition::Constant(module.constants.len() as u32);
        module.given_spec_ids.extend(given_id);
        module.constants.push(Constant { id, ty, value, specializable });
        Ok(())
    }

    /// Reads what was put off, and refuses a value for a constant that the module does not have.
    pub fn finish(mut self, module: &mut Module) -> Result<()> {
        while !self.postponed.is_empty() {
            self.rounds_left -= 1;
            for offset in std::mem::take(&mut self.postponed) {
                self.read(module, offset).map_err(|error| module.blame(offset, error))?;
            }
        }
        self.specialization.check_ids(&self.spec_ids)
    }

    /// The depth of a part, which must be an address or a constant that has been read. That rules
    /// out cycles among constants.
    fn depth(&self, module: &Module, part: Id) -> Result<u64> {
        let is_allowed = |defining: Instruction| {
            matches!(defining.op, Op::Variable | Op::UntypedVariableKHR | Op::Function)
                || matches!(module.definition(part), Definition::Constant(_) | Definition::Type(_))
        };
        if module.defining(part).is_some_and(is_allowed) {
            return Ok(self.depths.get(&part).copied().unwrap_or(0));
        }
        Err(module.unexpected(part, "a constant or a variable"))
    }
}

/// The ids that a constant is made from.
fn parts(module: &Module, instruction: Instruction, value: &ConstantValue) -> Vec<Id> {
    match *value {
        ConstantValue::Composite(ref parts) => parts.to_vec(),
        ConstantValue::Replicated(part) => vec![part],
        ConstantValue::Expression => module.operands(instruction).filter_map(Operand::id).collect(),
        _ => Vec::new(),
    }
}

fn decode(module: &Module, instruction: Instruction, ty: TypeId) -> Result<ConstantValue> {
    let composite = |continuation| {
        ConstantValue::Composite(
            instruction.ids(0).chain(continued(module, instruction.offset, continuation)).collect(),
        )
    };
    let wrong_type = |expected| {
        Error::invalid(format_args!("its type is {}, expected {expected}", module.describe(ty)))
    };
    Ok(match instruction.op {
        Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            match module.ty(ty) {
                Type::Bool => ConstantValue::Bool(matches!(
                    instruction.op,
                    Op::ConstantTrue | Op::SpecConstantTrue
                )),
                _ => return Err(wrong_type("bool")),
            }
        }
        Op::Constant | Op::SpecConstant => match *module.ty(ty) {
            Type::Int { width: width @ 65.., .. } => {
                ConstantValue::WideInt(literal(instruction, width)?.collect())
            }
            Type::Int { width, .. } => ConstantValue::Int(literal(instruction, width)?.sum()),
            Type::Float { width, .. } => ConstantValue::Float(literal(instruction, width)?.sum()),
            _ => return Err(wrong_type("an integer or a float")),
        },
        Op::ConstantComposite => composite(Op::ConstantCompositeContinuedINTEL),
        Op::SpecConstantComposite => composite(Op::SpecConstantCompositeContinuedINTEL),
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
            ConstantValue::Replicated(instruction.id(0))
        }
        Op::ConstantNull => ConstantValue::Null,
        Op::Undef => ConstantValue::Undef,
        Op::ConstantSampler => ConstantValue::Sampler {
            addressing: known(SamplerAddressingMode::from_u32(instruction.word(0))),
            normalized: instruction.word(1) != 0,
            filter: known(SamplerFilterMode::from_u32(instruction.word(2))),
        },
        Op::ConstantPipeStorage => ConstantValue::PipeStorage {
            packet_size: instruction.word(0),
            packet_align: instruction.word(1),
            capacity: instruction.word(2),
        },
        Op::ConstantFunctionPointerINTEL => ConstantValue::FunctionPointer(instruction.id(0)),
        Op::SpecConstantOp => ConstantValue::Expression,
        _ => return Err(Error::unsupported("this kind of constant")),
    })
}

/// The bits of a number in pieces of 64, without the copies of its sign that fill the last word.
fn literal(instruction: Instruction<'_>, width: u32) -> Result<impl Iterator<Item = u64>> {
    let (given, needed) = (instruction.operands.len(), width.div_ceil(32) as usize);
    if given != needed {
        return Err(Error::invalid(format_args!(
            "a number of {width} bits takes {needed} words, not {given}"
        )));
    }
    let bits_left = (1..=width).rev().step_by(64);
    Ok(instruction.operands.chunks(2).zip(bits_left).map(|(words, bits_left)| {
        let high = words.get(1).map_or(0, |&word| u64::from(word) << 32);
        truncate(high | u64::from(words[0]), bits_left.min(64))
    }))
}
