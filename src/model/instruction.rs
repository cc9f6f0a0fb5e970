//! Instructions, as views of the module's words.

use std::ops::Range;

use spirv::{GlslStd450Op, Op, OpenclStd100Op};

use super::{Definition, Id, Module, TypeId, grammar};

/// One instruction. Its operands are counted in words, from after the result type and the result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'m> {
    pub op: Op,
    /// Where it starts in the module, in words.
    pub offset: u32,
    pub result_type: Option<TypeId>,
    pub result: Option<Id>,
    pub operands: &'m [u32],
}

impl<'m> Instruction<'m> {
    /// The result type, of an instruction that has one.
    pub fn ty(&self) -> TypeId {
        self.result_type.expect("the instruction has a result type")
    }

    /// The result, of an instruction that has one.
    pub fn result_id(&self) -> Id {
        self.result.expect("the instruction has a result")
    }

    /// Whether it compares two integers or two floats.
    #[cfg(feature = "llvm")]
    pub fn is_comparison(&self) -> bool {
        (Op::IEqual as u32..=Op::FUnordGreaterThanEqual as u32).contains(&(self.op as u32))
    }

    pub fn word(&self, index: usize) -> u32 {
        self.operands[index]
    }

    pub fn id(&self, index: usize) -> Id {
        Id(self.operands[index])
    }

    /// An operand that may be left out.
    pub fn optional(&self, index: usize) -> Option<u32> {
        self.operands.get(index).copied()
    }

    /// The operands from `start` on, all of which are ids.
    pub fn ids(&self, start: usize) -> impl ExactSizeIterator<Item = Id> + Clone + use<'m> {
        self.operands[start..].iter().copied().map(Id)
    }

    /// The instruction without its first `count` operands.
    pub fn skip(self, count: usize) -> Self {
        Self { operands: &self.operands[count..], ..self }
    }

    /// The string at `index`, and the words that follow it.
    pub fn string(&self, index: usize) -> (String, &'m [u32]) {
        decode_string(&self.operands[index..])
    }

    /// The values and parent blocks of an `OpPhi`.
    pub fn incoming(&self) -> impl Iterator<Item = (Id, Id)> + use<'m> {
        self.operands.chunks_exact(2).map(|pair| (Id(pair[0]), Id(pair[1])))
    }
}

/// The number of words that the string at the start of `words` takes, if it ends.
pub(super) fn string_words(words: &[u32]) -> Option<usize> {
    words.iter().position(|word| word.to_le_bytes().contains(&0)).map(|last| last + 1)
}

/// The string at the start of `words`, and the words after it. Bytes that are not UTF-8 become U+FFFD.
pub(crate) fn decode_string(words: &[u32]) -> (String, &[u32]) {
    let (text, rest) = words.split_at(string_words(words).unwrap_or(words.len()));
    let mut bytes: Vec<u8> = text.iter().flat_map(|word| word.to_le_bytes()).collect();
    bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    (text, rest)
}

/// An extended instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstructionSet {
    OpenCl,
    Glsl,
    /// `OpenCL.DebugInfo.100`, whose numbers are literals.
    KernelDebugInfo,
    /// `NonSemantic.Shader.DebugInfo.*`, whose numbers are constants.
    ShaderDebugInfo,
    /// `DebugInfo` and `SPIRV.debug`, which came before those two. They are skipped.
    LegacyDebugInfo,
    /// Any other set that may be skipped without changing what the module computes.
    NonSemantic,
    /// A set with a meaning that the model does not know. [`Module::name`] gives its name.
    Unknown,
}

impl InstructionSet {
    pub fn named(name: &str) -> Self {
        match name {
            "OpenCL.std" => Self::OpenCl,
            "GLSL.std.450" => Self::Glsl,
            "OpenCL.DebugInfo.100" => Self::KernelDebugInfo,
            "DebugInfo" | "SPIRV.debug" => Self::LegacyDebugInfo,
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => Self::ShaderDebugInfo,
            _ if name.starts_with("NonSemantic.") => Self::NonSemantic,
            _ => Self::Unknown,
        }
    }

    pub fn is_semantic(self) -> bool {
        matches!(self, Self::OpenCl | Self::Glsl | Self::Unknown)
    }
}

/// What an `OpExtInst` does. Its own operands are those of `instruction.skip(2)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extended {
    OpenCl(OpenclStd100Op),
    Glsl(GlslStd450Op),
    /// An instruction of another set, by its number.
    Other(InstructionSet, u32),
}

impl Module {
    /// The instruction that starts at `offset`.
    #[inline(always)]
    pub(crate) fn instruction_at(&self, offset: u32) -> Instruction<'_> {
        let words = &self.words[offset as usize..];
        let words = &words[..(words[0] >> 16) as usize];
        let form = grammar::form(words[0] & 0xffff).expect("opcodes are checked first");
        let head = form.head_words();
        Instruction {
            op: form.op,
            offset,
            result_type: form.has_type.then(|| TypeId(words[1])),
            result: form.has_result.then(|| Id(words[head - 1])),
            operands: &words[head..],
        }
    }

    /// Where the instruction after the one at `offset` starts.
    pub(crate) fn next_offset(&self, offset: u32) -> u32 {
        offset + (self.words[offset as usize] >> 16)
    }

    pub(crate) fn instructions_in(
        &self,
        mut range: Range<u32>,
    ) -> impl Iterator<Item = Instruction<'_>> {
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let instruction = (!range.is_empty()).then(|| self.instruction_at(range.start))?;
                range.start = self.next_offset(range.start);
                Some(instruction)
            },
        )
    }

    /// Every instruction of the module, in the order of the file.
    pub(crate) fn all_instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.instructions_in(Self::HEADER_WORDS..self.words.len() as u32)
    }

    /// Whether the module has one of these instructions. This reads all of it.
    #[cfg(feature = "llvm")]
    pub(crate) fn uses_any(&self, ops: &[Op]) -> bool {
        self.all_instructions().any(|it| ops.contains(&it.op))
    }

    /// What `instruction` does, if it is an extended one.
    pub(crate) fn extended(&self, instruction: Instruction) -> Option<Extended> {
        let (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[set, number, ..]) =
            (instruction.op, instruction.operands)
        else {
            return None;
        };
        match self.definition(Id(set)) {
            Definition::InstructionSet(InstructionSet::OpenCl) => {
                OpenclStd100Op::from_u32(number).map(Extended::OpenCl)
            }
            Definition::InstructionSet(InstructionSet::Glsl) => {
                GlslStd450Op::from_u32(number).map(Extended::Glsl)
            }
            Definition::InstructionSet(set) => Some(Extended::Other(set, number)),
            _ => None,
        }
    }

    /// Whether `instruction` can be skipped without changing what the module computes.
    pub(crate) fn is_non_semantic(&self, instruction: Instruction) -> bool {
        matches!(instruction.op, Op::Nop | Op::Line | Op::NoLine)
            || matches!(self.extended(instruction), Some(Extended::Other(set, _)) if !set.is_semantic())
    }
}

/// The words of a literal string. A zero byte would end it, and is left out.
#[cfg(feature = "llvm")]
pub(crate) fn encode_string(text: &str) -> Vec<u32> {
    let mut bytes: Vec<_> = text.bytes().filter(|&byte| byte != 0).collect();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
