//! Changes a module a little, in ways that often leave it plausible enough to get past the parser.

use std::sync::LazyLock;

use fastrand::Rng;
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::assemble::{bytes, words};

const NUMBERS: &[u32] =
    &[0, 1, 2, 3, 4, 5, 7, 8, 16, 17, 32, 33, 64, 128, 255, 1 << 16, 1 << 24, 1 << 31, u32::MAX];

/// Names that mean something to LLVM, to a library or to the format of some output.
const NAMES: &[&[u8]] = &[
    b"",
    b"main",
    b"printf",
    b"llvm.used",
    b"llvm.global_ctors",
    b"llvm.memcpy",
    b"llvm.fabs.f32",
    b"_Z13get_global_idj",
    b"_Z7barrierj",
    b"__spirv_BuiltInGlobalInvocationId",
    b"__translate_sampler_initializer",
    b"OpenCL.std",
    b"GLSL.std.450",
    b"OpenCL.DebugInfo.100",
    b"NonSemantic.Shader.DebugInfo.100",
    b"NonSemantic.Shader.DebugInfo.200",
    b"\x01\"\\\n\xff",
];

const LINKAGE: u32 = Decoration::LinkageAttributes as u32;

static DECORATIONS: LazyLock<Vec<Decoration>> =
    LazyLock::new(|| (0..7000).filter_map(Decoration::from_u32).collect());

static GRAMMAR: LazyLock<FxHashMap<u32, &grammar::Instruction>> =
    LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode as u32, entry)).collect());

/// An instruction's opcode, without the word count, and then its other words.
type Instruction = Vec<u32>;

#[derive(Clone)]
pub struct Mutable {
    header: Vec<u32>,
    instructions: Vec<Instruction>,
}

/// Where the result id is, if the instruction has one.
fn result_position(instruction: &Instruction) -> Option<usize> {
    let operands = GRAMMAR.get(&instruction[0])?.operands;
    let position = operands.iter().position(|operand| operand.kind == OperandKind::IdResult)? + 1;
    (position < instruction.len()).then_some(position)
}

fn result(instruction: &Instruction) -> Option<u32> {
    Some(instruction[result_position(instruction)?])
}

fn result_type(instruction: &Instruction) -> Option<u32> {
    (result_position(instruction)? == 2).then(|| instruction[1])
}

fn name(rng: &mut Rng) -> Vec<u32> {
    let mut text = NAMES[rng.usize(..NAMES.len())].to_vec();
    text.resize((text.len() + 1).next_multiple_of(4), 0);
    words(&text)
}

fn number(rng: &mut Rng) -> u32 {
    if rng.bool() { rng.u32(..45) } else { NUMBERS[rng.usize(..NUMBERS.len())] }
}

impl Mutable {
    /// Splits a well-formed, little-endian module.
    pub fn new(module: &[u8]) -> Self {
        let words = words(module);
        let (header, mut rest) = words.split_at(5);
        let mut instructions = Vec::new();
        while let [first, ..] = rest {
            let (instruction, after) = rest.split_at((first >> 16) as usize);
            instructions.push([&[first & 0xffff], &instruction[1..]].concat());
            rest = after;
        }
        Self { header: header.to_vec(), instructions }
    }

    /// The module after one change or a few.
    pub fn mutant(&self, rng: &mut Rng) -> Vec<u8> {
        let mut copy = self.clone();
        for _ in 0..[1, 1, 1, 2, 2, 4][rng.usize(..6)] {
            copy.change(rng);
        }
        let mut words = copy.header;
        for instruction in copy.instructions {
            words.push((instruction.len() as u32) << 16 | instruction[0]);
            words.extend(&instruction[1..]);
        }
        if rng.u8(..20) == 0 {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let mut module = bytes(&words);
        let position = rng.usize(..module.len());
        match rng.u8(..50) {
            0 => module.truncate(position),
            1 => module[position] = rng.u8(..),
            _ => {}
        }
        module
    }

    fn change(&mut self, rng: &mut Rng) -> Option<()> {
        let count = self.instructions.len();
        // Names and decorations can outnumber the instructions that matter most.
        let is_dull = |index: usize| {
            Op::from_u32(self.instructions[index][0])
                .is_some_and(|op| op.is_debug() || op.is_annotation() || op == Op::Capability)
        };
        let index = rng.choice(0..count)?;
        let index = if is_dull(index) { rng.usize(..count) } else { index };
        let near = (index + rng.usize(..9)).saturating_sub(4).min(count - 1);
        match rng.u8(..26) {
            0 => drop(self.instructions.remove(index)),
            1 => self.instructions.swap(index, near),
            2 => self.repeat(index, if rng.bool() { near } else { rng.usize(..count) }),
            3 => self.instructions[index].push(*rng.choice(NUMBERS)?),
            4 if self.instructions[index].len() > 1 => drop(self.instructions[index].pop()),
            5..=6 => self.decorate(index, rng)?,
            7..=10 => self.change_opcode(index, rng)?,
            11 => self.rename(rng)?,
            12 => self.make_specializable(index, rng)?,
            13..=15 => self.invent(index, rng)?,
            _ => self.change_operand(index, rng)?,
        }
        Some(())
    }

    fn fresh_id(&mut self) -> u32 {
        let id = self.header[3];
        self.header[3] = id.saturating_add(1);
        id
    }

    fn repeat(&mut self, index: usize, place: usize) {
        let mut copy = self.instructions[index].clone();
        if let Some(position) = result_position(&copy) {
            copy[position] = self.fresh_id();
        }
        self.instructions.insert(place, copy);
    }

    fn decorate(&mut self, index: usize, rng: &mut Rng) -> Option<()> {
        let target = result(&self.instructions[index])?;
        let core = Decoration::from_u32(rng.u32(..70));
        let decoration = core.or(rng.choice(&*DECORATIONS).copied())?;
        let mut instruction = match rng.u8(..4) {
            0 => vec![Op::MemberDecorate as u32, target, rng.u32(..2), decoration as u32],
            _ => vec![Op::Decorate as u32, target, decoration as u32],
        };
        for operand in rspirv::dr::Operand::Decoration(decoration).additional_operands() {
            match operand.kind {
                OperandKind::LiteralString => instruction.extend(name(rng)),
                OperandKind::LinkageType | OperandKind::FPRoundingMode => {
                    instruction.push(rng.u32(..3))
                }
                OperandKind::FunctionParameterAttribute => instruction.push(rng.u32(..8)),
                _ => instruction.push(number(rng)),
            }
        }
        self.instructions.insert(0, instruction);
        Some(())
    }

    /// Gives something another name or symbol, or a function or a variable a linkage.
    fn rename(&mut self, rng: &mut Rng) -> Option<()> {
        let text_start = |instruction: &Instruction| match Op::from_u32(instruction[0])? {
            Op::Name | Op::String | Op::ExtInstImport | Op::TypeOpaque => Some(Some(2)),
            Op::EntryPoint => Some(Some(3)),
            Op::Decorate if instruction.get(2) == Some(&LINKAGE) => Some(Some(3)),
            Op::Function | Op::Variable => Some(None),
            _ => None,
        };
        let named = (self.instructions.iter().enumerate())
            .filter_map(|(index, instruction)| Some((index, text_start(instruction)?)));
        let (index, start) = rng.choice(named.collect::<Vec<_>>())?;
        let instruction = &mut self.instructions[index];
        let Some(start) = start else {
            let head = vec![Op::Decorate as u32, result(instruction)?, LINKAGE];
            self.instructions.insert(0, [head, name(rng), vec![rng.u32(..3)]].concat());
            return Some(());
        };
        let last = instruction.get(start..)?.iter().position(|word| word >> 24 == 0)?;
        instruction.splice(start..=start + last, name(rng));
        Some(())
    }

    /// Gives a constant a `SpecId`, or has `OpSpecConstantOp` do an instruction's work on constants.
    fn make_specializable(&mut self, index: usize, rng: &mut Rng) -> Option<()> {
        let old = self.instructions[index].clone();
        let (ty, id) = (result_type(&old)?, result(&old)?);
        if old[0] == Op::Constant as u32 {
            self.instructions[index][0] = Op::SpecConstant as u32;
            let spec_id = vec![Op::Decorate as u32, id, Decoration::SpecId as u32, rng.u32(..3)];
            self.instructions.insert(0, spec_id);
            return Some(());
        }
        let globals =
            self.instructions[..index].iter().position(|it| it[0] == Op::Function as u32)?;
        self.instructions.remove(index);
        let mut made = Vec::new();
        let mut expression = vec![Op::SpecConstantOp as u32, ty, id, old[0]];
        for &word in &old[3..] {
            let local = self.instructions[globals..].iter().find(|it| result(it) == Some(word));
            expression.push(match local.and_then(result_type) {
                None => word,
                Some(ty) => {
                    let alike = self.instructions[..globals]
                        .iter()
                        .filter(|it| result_type(it) == Some(ty));
                    rng.choice(alike.filter_map(result).collect::<Vec<_>>()).unwrap_or_else(|| {
                        made.push(vec![Op::ConstantNull as u32, ty, self.fresh_id()]);
                        made[made.len() - 1][2]
                    })
                }
            });
        }
        made.push(expression);
        self.instructions.splice(globals..globals, made);
        Some(())
    }

    /// Adds an instruction of any opcode, whose operands are earlier values.
    fn invent(&mut self, index: usize, rng: &mut Rng) -> Option<()> {
        let core_only = rng.bool();
        let entries = INSTRUCTION_TABLE.iter().filter(|it| !core_only || (it.opcode as u32) < 4096);
        let entry = rng.choice(entries.collect::<Vec<_>>())?;
        let id = self.fresh_id();
        let is_value =
            |it: &&Instruction| result_type(it).is_some() && it[0] != Op::Function as u32;
        let values: Vec<_> = self.instructions[..index].iter().filter(is_value).collect();
        // Operands that repeat often have the types that an instruction wants.
        let mut value = *rng.choice(&values)?;
        let mut instruction = vec![entry.opcode as u32];
        for operand in entry.operands {
            if operand.quantifier != OperandQuantifier::One && rng.bool() {
                break;
            }
            if rng.u8(..3) == 0 {
                value = rng.choice(&values)?;
            }
            instruction.push(match operand.kind {
                OperandKind::IdResultType => value[1],
                OperandKind::IdResult => id,
                OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => {
                    value[2]
                }
                _ => rng.u32(..4),
            });
        }
        self.instructions.insert(index, instruction);
        Some(())
    }

    /// Takes another opcode with the same operands, or another extended instruction.
    fn change_opcode(&mut self, index: usize, rng: &mut Rng) -> Option<()> {
        let instruction = &mut self.instructions[index];
        if instruction[0] == Op::ExtInst as u32 {
            // The sets have about this many instructions: those for debugging, GLSL's and OpenCL's.
            let count = rng.choice([36, 110, 82, 205])?;
            *instruction.get_mut(4)? = rng.u32(..count);
            return Some(());
        }
        let (operands, core_only) = (GRAMMAR.get(&instruction[0])?.operands, rng.bool());
        let alike = INSTRUCTION_TABLE
            .iter()
            .filter(|other| other.operands == operands)
            .map(|other| other.opcode as u32);
        instruction[0] =
            rng.choice(alike.filter(|&opcode| !core_only || opcode < 4096).collect::<Vec<_>>())?;
        Some(())
    }

    /// Takes a number, or another id: any, or one of the same type or opcode as the old one.
    fn change_operand(&mut self, index: usize, rng: &mut Rng) -> Option<()> {
        let position = rng.choice(1..self.instructions[index].len())?;
        let old = self.instructions[index][position];
        let definition = self.instructions.iter().find(|other| result(other) == Some(old));
        let is_type = |other: &Instruction| Op::from_u32(other[0]).is_some_and(Op::is_type);
        let ids = |accepts: &dyn Fn(&Instruction) -> bool| -> Vec<u32> {
            self.instructions.iter().filter(|other| accepts(other)).filter_map(result).collect()
        };
        let candidates = match (rng.u8(..8), definition) {
            (0, _) => NUMBERS.to_vec(),
            (1, _) => vec![old ^ 1 << rng.u32(..32), old.wrapping_add(1), old.wrapping_sub(1)],
            (2, _) | (_, None) => (0..20).collect(),
            (3, _) => ids(&|_| true),
            (4 | 5, Some(old)) => ids(&|other| other[0] == old[0]),
            (_, Some(old)) => ids(&|other| {
                (is_type(other), result_type(other)) == (is_type(old), result_type(old))
            }),
        };
        self.instructions[index][position] = rng.choice(candidates)?;
        Some(())
    }
}
