//! Routes each instruction, and writes those that compute a value from values.

use spirv::{Op, Word};

use super::Writer;
use crate::llvm::{FastMath, FloatPredicate, IntPredicate, Opcode, Value};
use crate::{Error, Result};

/// The instruction that takes the same operands, and the one for booleans where that differs.
#[rustfmt::skip]
fn counterpart(opcode: Opcode, is_boolean: bool) -> Option<Op> {
    use Opcode::*;
    Some(match opcode {
        And if is_boolean => Op::LogicalAnd, Or if is_boolean => Op::LogicalOr, Xor if is_boolean => Op::LogicalNotEqual,
        And => Op::BitwiseAnd, Or => Op::BitwiseOr, Xor => Op::BitwiseXor,
        Add => Op::IAdd, Sub => Op::ISub, Mul => Op::IMul,
        UDiv => Op::UDiv, SDiv => Op::SDiv, URem => Op::UMod, SRem => Op::SRem,
        Shl => Op::ShiftLeftLogical, LShr => Op::ShiftRightLogical, AShr => Op::ShiftRightArithmetic,
        FAdd => Op::FAdd, FSub => Op::FSub, FMul => Op::FMul, FDiv => Op::FDiv, FRem => Op::FRem, FNeg => Op::FNegate,
        Trunc | ZExt => Op::UConvert, SExt => Op::SConvert, FPTrunc | FPExt => Op::FConvert,
        FPToUI => Op::ConvertFToU, FPToSI => Op::ConvertFToS, UIToFP => Op::ConvertUToF, SIToFP => Op::ConvertSToF,
        PtrToInt => Op::ConvertPtrToU, IntToPtr => Op::ConvertUToPtr, BitCast => Op::Bitcast,
        _ => return None,
    })
}

#[rustfmt::skip]
fn int_comparison(predicate: IntPredicate, is_boolean: bool) -> Op {
    use IntPredicate::*;
    match predicate {
        EQ if is_boolean => Op::LogicalEqual, NE if is_boolean => Op::LogicalNotEqual,
        EQ => Op::IEqual, NE => Op::INotEqual,
        UGT => Op::UGreaterThan, UGE => Op::UGreaterThanEqual, ULT => Op::ULessThan, ULE => Op::ULessThanEqual,
        SGT => Op::SGreaterThan, SGE => Op::SGreaterThanEqual, SLT => Op::SLessThan, SLE => Op::SLessThanEqual,
    }
}

/// `None` for the two predicates that compare nothing.
#[rustfmt::skip]
fn float_comparison(predicate: FloatPredicate) -> Option<Op> {
    use FloatPredicate::*;
    Some(match predicate {
        OEQ => Op::FOrdEqual, ONE => Op::FOrdNotEqual, OGT => Op::FOrdGreaterThan, OGE => Op::FOrdGreaterThanEqual,
        OLT => Op::FOrdLessThan, OLE => Op::FOrdLessThanEqual, ORD => Op::Ordered,
        UEQ => Op::FUnordEqual, UNE => Op::FUnordNotEqual, UGT => Op::FUnordGreaterThan,
        UGE => Op::FUnordGreaterThanEqual, ULT => Op::FUnordLessThan, ULE => Op::FUnordLessThanEqual, UNO => Op::Unordered,
        PredicateFalse | PredicateTrue => return None,
    })
}

impl<'c> Writer<'_, 'c> {
    pub(super) fn instruction(&mut self, it: Value<'c>) -> Result<()> {
        use Opcode::*;
        match it.opcode().expect("it is an instruction") {
            Return | Br | Switch | Unreachable => self.terminator(it),
            Phi => {
                let operands = self.body.phis.remove(&it).expect("phis are planned first");
                self.define(it, Op::Phi, &operands).map(drop)
            }
            Call => match it.called_function() {
                Some(callee) if let Some(name) = callee.intrinsic_name() => {
                    self.intrinsic(it, name)
                }
                Some(callee) if let Some(meaning) = self.legal.builtins.of_function(callee) => {
                    self.builtin(it, meaning)
                }
                Some(callee) => self.function_call(it, callee),
                None => self.indirect_call(it),
            },
            Alloca => self.allocation(it),
            Load => self.load(it),
            Store => self.store(it),
            GetElementPtr => self.access_chain(it),
            AddrSpaceCast => self.space_cast(it),
            ICmp | FCmp => self.comparison(it),
            Select => self.select(it),
            ExtractValue | InsertValue | ExtractElement | InsertElement | ShuffleVector => {
                self.composite(it)
            }
            opcode => self.arithmetic(it, opcode),
        }
    }

    fn arithmetic(&mut self, it: Value<'c>, opcode: Opcode) -> Result<()> {
        let op = counterpart(opcode, it.ty().bits() == Some(1));
        let op = op.ok_or_else(|| Error::internal("no step has legalised this instruction"))?;
        if op == Op::Bitcast && self.type_of(it)? == self.type_of(it.operand(0))? {
            return self.copy(it, it.operand(0));
        }
        let operands = self.values(it.operands())?;
        let id = self.define(it, op, &operands)?;
        if matches!(op, Op::FAdd | Op::FSub | Op::FMul)
            && !it.fast_math().contains(FastMath::CONTRACT)
        {
            self.body.reach.is_exact = true;
        }
        match op {
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem => self.describe_fast_math(id, it),
            _ => self.describe_wrapping(id, it),
        }
    }

    fn comparison(&mut self, it: Value<'c>) -> Result<()> {
        let op = match it.opcode() {
            Some(Opcode::ICmp) => {
                Some(int_comparison(it.int_predicate(), it.operand(0).ty().bits() == Some(1)))
            }
            _ => float_comparison(it.float_predicate()),
        };
        let Some(op) = op else {
            let holds = it.float_predicate() == FloatPredicate::PredicateTrue;
            return self.copy(it, it.ty().const_int(holds.into()));
        };
        let operands = self.values(it.operands())?;
        self.define(it, op, &operands).map(drop)
    }

    /// Writes an instruction as another name for a value.
    pub(super) fn copy(&mut self, it: Value<'c>, value: Value<'c>) -> Result<()> {
        let ty = self.type_of(it)?;
        let value = self.value_as(value, ty)?;
        self.define(it, Op::CopyObject, &[value]).map(drop)
    }

    fn select(&mut self, it: Value<'c>) -> Result<()> {
        let ty = self.type_of(it)?;
        let operands = [
            self.value(it.operand(0))?,
            self.value_as(it.operand(1), ty)?,
            self.value_as(it.operand(2), ty)?,
        ];
        self.define(it, Op::Select, &operands).map(drop)
    }

    fn composite(&mut self, it: Value<'c>) -> Result<()> {
        let (whole, opcode) = (self.value(it.operand(0))?, it.opcode());
        let last = it.operand(it.operand_count() - 1);
        let path = match opcode {
            Some(Opcode::ShuffleVector) => {
                // An undefined lane may become poison in a consumer, and any lane will do.
                let picks = it.picks().map(Option::unwrap_or_default);
                let operands: Vec<_> =
                    [whole, self.value(last)?].into_iter().chain(picks).collect();
                return self.define(it, Op::VectorShuffle, &operands).map(drop);
            }
            Some(Opcode::ExtractValue | Opcode::InsertValue) => Some(it.member_path()),
            _ => match last.as_unsigned() {
                Some(lane) if lane >= it.operand(0).ty().member_count() => {
                    return self.copy(it, it.ty().undef());
                }
                lane => lane.map(|lane| vec![lane as Word]),
            },
        };
        if matches!(opcode, Some(Opcode::InsertValue | Opcode::InsertElement)) {
            let ty = self.ty(it.operand(1).ty())?;
            let part = self.value_as(it.operand(1), ty)?;
            let (op, operands) = match path {
                Some(path) => (Op::CompositeInsert, [vec![part, whole], path].concat()),
                None => (Op::VectorInsertDynamic, vec![whole, part, self.value(last)?]),
            };
            return self.define(it, op, &operands).map(drop);
        }
        let (op, operands) = match path {
            Some(path) => (Op::CompositeExtract, [vec![whole], path].concat()),
            None => (Op::VectorExtractDynamic, vec![whole, self.value(last)?]),
        };
        self.define(it, op, &operands).map(drop)
    }
}
