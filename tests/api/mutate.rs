//! Changes a module a little, in ways that often leave it plausible enough to get past the parser.

use std::sync::LazyLock;

use fastrand::Rng;
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::assemble::{bytes, words};

const NUMBERS: &[u32] =
    &[0, 1, 2, 3, 4, 5, 7, 8, 16, 17, 32, 33, 64, 128, 255, 1 << 16, 1 << 24, 1 << 31, u32::MAX];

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
        match rng.u8(..20) {
            0 => drop(self.instructions.remove(index)),
            1 => self.instructions.swap(index, near),
            2 => self.repeat(index, if rng.bool() { near } else { rng.usize(..count) }),
            3 => self.instructions[index].push(*rng.choice(NUMBERS)?),
            4 if self.instructions[index].len() > 1 => drop(self.instructions[index].pop()),
            5..=6 => self.decorate(index, rng)?,
            7..=10 => self.change_opcode(index, rng)?,
            _ => self.change_operand(index, rng)?,
        }
        Some(())
    }

    fn repeat(&mut self, index: usize, place: usize) {
        let mut copy = self.instructions[index].clone();
        if let Some(position) = result_position(&copy) {
            copy[position] = self.header[3];
            self.header[3] = self.header[3].saturating_add(1);
        }
        self.instructions.insert(place, copy);
    }

    fn decorate(&mut self, index: usize, rng: &mut Rng) -> Option<()> {
        let target = result(&self.instructions[index])?;
        let vendors =
            [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap, Decoration::NonUniform];
        let decoration = Decoration::from_u32(rng.u32(..50)).or(rng.choice(vendors))?;
        let mut instruction = match rng.u8(..4) {
            0 => vec![Op::MemberDecorate as u32, target, rng.u32(..2), decoration as u32],
            _ => vec![Op::Decorate as u32, target, decoration as u32],
        };
        for _ in rspirv::dr::Operand::Decoration(decoration).additional_operands() {
            instruction.push(if rng.bool() { rng.u32(..45) } else { *rng.choice(NUMBERS)? });
        }
        self.instructions.insert(0, instruction);
        Some(())
    }

    /// Takes another opcode with the same operands, or another extended instruction.
    fn change_opcode(&mut self, index: usize, rng: &mut Rng) -> Option<()> {
        let instruction = &mut self.instructions[index];
        if instruction[0] == Op::ExtInst as u32 {
            *instruction.get_mut(4)? = rng.u32(..205);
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
