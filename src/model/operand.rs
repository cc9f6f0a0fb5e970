//! Tells an instruction's operands apart by the grammar, for code that treats all opcodes alike.

use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use spirv::NonsemanticShaderDebuginfo100Op::DebugLocalVariable;
use spirv::{Decoration, LoopControl, MemoryAccess, Op};

use super::instruction::string_words;
use super::{Extended, Id, Instruction, InstructionSet, Module, Quirk, grammar};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand<'m> {
    Id(Id),
    /// The id of a scope or of memory semantics.
    Scope(Id),
    /// One word of a number, or a word whose meaning the grammar does not give.
    Literal(u32),
    /// An enumerant or a mask. The parameters of a mask follow it, lowest bit first.
    Enumerant(OperandKind, u32),
    String(&'m [u32]),
}

impl Operand<'_> {
    /// The id that this operand is, unless it is a scope or memory semantics.
    pub fn id(self) -> Option<Id> {
        match self {
            Self::Id(id) => Some(id),
            _ => None,
        }
    }
}

const fn any_number_of(kind: OperandKind) -> LogicalOperand {
    LogicalOperand { kind, quantifier: OperandQuantifier::ZeroOrMore }
}

const LITERALS: &[LogicalOperand] = &[any_number_of(OperandKind::LiteralInteger)];
const IDS: &[LogicalOperand] = &[any_number_of(OperandKind::IdRef)];

/// An iterator over operands. It stops early at a malformed one, which `finish` then reports.
pub(crate) struct Operands<'m> {
    module: &'m Module,
    instruction: Instruction<'m>,
    /// The ids that come first, which are most operands and need no look at the grammar.
    ids: std::slice::Iter<'m, u32>,
    words: &'m [u32],
    expected: &'static [LogicalOperand],
    /// The rest of a pair, or the parameters of an enumerant.
    queue: &'static [OperandKind],
    /// The bits of the last mask whose parameters are still to come.
    mask: (OperandKind, u32),
    malformed: Option<OperandKind>,
}

impl Module {
    /// The operands of a whole instruction. Those of `OpExtInst` start with its set and number.
    #[inline]
    pub(crate) fn operands<'m>(&'m self, instruction: Instruction<'m>) -> Operands<'m> {
        let form = grammar::form(instruction.op as u32).expect("the grammar has every `Op`");
        let (ids, words) =
            instruction.operands.split_at(form.leading_ids.min(instruction.operands.len()));
        Operands {
            module: self,
            instruction,
            ids: ids.iter(),
            words,
            expected: &form.operands[ids.len()..],
            queue: &[],
            mask: (OperandKind::LiteralInteger, 0),
            malformed: None,
        }
    }

    /// Whether this is a `DebugLocalVariable` with a [`Quirk::LiteralArgumentNumber`].
    ///
    /// One literal may happen to be a constant's id, so the module as a whole decides.
    pub(crate) fn ends_in_literal_argument(&self, instruction: Instruction) -> bool {
        let argument = |one: Instruction| match (self.extended(one)?, one.operands) {
            (Extended::Other(InstructionSet::ShaderDebugInfo, number), &[.., last]) => {
                (number == DebugLocalVariable as u32 && one.operands.len() == 10)
                    .then_some(Id(last))
            }
            _ => None,
        };
        let any_is_literal =
            || self.all_instructions().filter_map(argument).any(|id| self.constant(id).is_none());
        self.allows(Quirk::LiteralArgumentNumber)
            && argument(instruction).is_some()
            && *self.literal_arguments.get_or_init(any_is_literal)
    }
}

impl<'m> Operands<'m> {
    /// Takes the memory operands off the end if they are an alignment alone, as on most loads and
    /// stores. This is a fast path: the grammar is not consulted for them.
    #[inline]
    pub fn take_alignment(&mut self) -> Option<u32> {
        let ([only], &[mask, alignment]) = (self.expected, self.words) else { return None };
        if only.kind != OperandKind::MemoryAccess || mask != MemoryAccess::ALIGNED.bits() {
            return None;
        }
        (self.expected, self.words) = (&[], &[]);
        Some(alignment)
    }

    /// Checks that the instruction has as many words as the grammar asks for.
    #[inline]
    pub fn finish(mut self) -> Result<()> {
        self.by_ref().for_each(drop);
        match (self.malformed, self.words.len()) {
            (Some(OperandKind::LiteralString), _) => Err(Error::invalid("a string does not end")),
            (Some(_), _) => Err(Error::invalid("an operand is missing")),
            (None, 0) => Ok(()),
            (None, _) => Err(Error::invalid("it has too many operands")),
        }
    }

    fn next_by_grammar(&mut self) -> Option<Operand<'m>> {
        use OperandKind as Kind;
        if self.malformed.is_some() {
            return None;
        }
        let kind = self.next_kind()?;
        let length = if kind == Kind::LiteralString { string_words(self.words) } else { Some(1) };
        let Some((words, rest)) = length.and_then(|length| self.words.split_at_checked(length))
        else {
            self.malformed = Some(kind);
            return None;
        };
        self.words = rest;
        let word = words[0];
        if kind == Kind::IdRef {
            return Some(Operand::Id(Id(word)));
        }
        self.look_ahead(kind, word);
        Some(match kind {
            Kind::PairIdRefIdRef | Kind::PairIdRefLiteralInteger => Operand::Id(Id(word)),
            Kind::IdScope | Kind::IdMemorySemantics => Operand::Scope(Id(word)),
            Kind::LiteralString => Operand::String(words),
            Kind::LiteralInteger
            | Kind::LiteralFloat
            | Kind::LiteralContextDependentNumber
            | Kind::LiteralExtInstInteger
            | Kind::LiteralSpecConstantOpInteger
            | Kind::PairLiteralIntegerIdRef => Operand::Literal(word),
            _ => Operand::Enumerant(kind, word),
        })
    }

    fn next_kind(&mut self) -> Option<OperandKind> {
        while self.queue.is_empty() && self.mask.1 != 0 {
            let bit = 1 << self.mask.1.trailing_zeros();
            self.queue = grammar::mask_parameters(self.mask.0, bit);
            self.mask.1 ^= bit;
        }
        if let Some((&kind, rest)) = self.queue.split_first() {
            self.queue = rest;
            return Some(kind);
        }
        let (operand, rest) = self.expected.split_first()?;
        if operand.quantifier != OperandQuantifier::ZeroOrMore {
            self.expected = rest;
        }
        (operand.quantifier == OperandQuantifier::One || !self.words.is_empty())
            .then_some(operand.kind)
    }

    /// Notes what an operand says about those after it.
    fn look_ahead(&mut self, kind: OperandKind, word: u32) {
        use OperandKind as Kind;
        match kind {
            Kind::PairIdRefIdRef => self.queue = &[Kind::IdRef],
            Kind::PairIdRefLiteralInteger => self.queue = &[Kind::LiteralInteger],
            Kind::PairLiteralIntegerIdRef => {
                match self.module.case_words(self.instruction) {
                    1 => self.queue = &[Kind::IdRef],
                    2 => self.queue = &[Kind::LiteralInteger, Kind::IdRef],
                    // Validation refuses such a switch.
                    _ => self.expected = LITERALS,
                }
            }
            Kind::LiteralContextDependentNumber => self.expected = LITERALS,
            Kind::LiteralSpecConstantOpInteger => {
                self.expected = grammar::form(word).map_or(LITERALS, |form| form.operands);
            }
            Kind::LiteralExtInstInteger => {
                let operands = match self.module.extended(self.instruction) {
                    Some(Extended::OpenCl(_)) => grammar::opencl_operands(word),
                    Some(Extended::Glsl(_)) => grammar::glsl_operands(word),
                    Some(Extended::Other(set, _)) if set.is_semantic() => Some(IDS),
                    _ => None,
                };
                self.expected = operands.unwrap_or(LITERALS);
            }
            Kind::Decoration | Kind::ExecutionMode => {
                let takes_ids = matches!(self.instruction.op, Op::DecorateId | Op::ExecutionModeId);
                self.expected = if takes_ids { IDS } else { LITERALS };
                if kind == Kind::Decoration {
                    self.queue = Decoration::from_u32(word).map_or(&[], decoration_parameters);
                }
            }
            _ if grammar::is_mask(kind) => {
                self.mask = (kind, word);
                // The vendors' loop controls have parameter lists of varying length.
                if kind == Kind::LoopControl
                    && word >= LoopControl::INITIATION_INTERVAL_ALTERA.bits()
                {
                    self.expected = LITERALS;
                }
            }
            _ => {}
        }
    }
}

/// The parameters of a decoration that are not plain numbers.
fn decoration_parameters(decoration: Decoration) -> &'static [OperandKind] {
    match decoration {
        Decoration::BuiltIn => &[OperandKind::BuiltIn],
        Decoration::FuncParamAttr => &[OperandKind::FunctionParameterAttribute],
        Decoration::FPRoundingMode => &[OperandKind::FPRoundingMode],
        Decoration::LinkageAttributes => &[OperandKind::LiteralString, OperandKind::LinkageType],
        Decoration::UserSemantic | Decoration::UserTypeGOOGLE => &[OperandKind::LiteralString],
        _ => &[],
    }
}

impl<'m> Iterator for Operands<'m> {
    type Item = Operand<'m>;

    #[inline]
    fn next(&mut self) -> Option<Operand<'m>> {
        match self.ids.next() {
            Some(&id) => Some(Operand::Id(Id(id))),
            None if self.expected.is_empty() && self.queue.is_empty() && self.mask.1 == 0 => None,
            None => self.next_by_grammar(),
        }
    }
}
