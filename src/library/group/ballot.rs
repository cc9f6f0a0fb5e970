//! Ballots. SPIR-V has them as four words; a sub-group has at most 64 lanes, so here they are an `i64`.

use spirv::{GroupOperation, Op};

use super::{GroupWriter, Refusal, require};
use crate::llvm::{IntPredicate, Value};
use crate::primitive::{Input, Primitive};

impl<'c> GroupWriter<'_, 'c, '_> {
    pub(super) fn ballot(&self, vote: Value<'c>) -> Value<'c> {
        self.primitive(Primitive::Ballot, self.host.context.int(64), &[vote])
    }

    /// Whether a condition holds in any live lane.
    pub(super) fn any(&self, vote: Value<'c>) -> Value<'c> {
        self.is_set(self.ballot(vote))
    }

    pub(super) fn first_live_lane(&self) -> Value<'c> {
        self.zeros("llvm.cttz", self.ballot(self.host.context.bool(true)))
    }

    pub(super) fn own_bit(&self) -> Value<'c> {
        self.builder
            .shl(self.host.context.i64(1), self.input(Input::Lane, self.host.context.int(64)))
    }

    pub(super) fn bits_below(&self) -> Value<'c> {
        self.builder.sub(self.own_bit(), self.host.context.i64(1))
    }

    pub(super) fn all_bits(&self) -> Value<'c> {
        self.host.context.int(64).const_int(u64::MAX >> (64 - self.host.lanes))
    }

    pub(super) fn ballot_words(&self, bits: Value<'c>) -> Value<'c> {
        let high = self.builder.lshr(bits, self.host.context.i64(32));
        self.builder.compose(
            self.host.context.int(32).vector(4),
            [self.to_int(bits), self.to_int(high), self.int(0), self.int(0)],
        )
    }

    fn is_set(&self, bits: Value<'c>) -> Value<'c> {
        self.builder.icmp(IntPredicate::NE, bits, bits.ty().zero())
    }

    fn zeros(&self, end: &str, bits: Value<'c>) -> Value<'c> {
        self.to_int(self.builder.apply(end, &[bits, self.host.context.bool(false)]))
    }

    /// The instructions that read a ballot.
    pub(super) fn read_ballot(&self, op: Op) -> Result<Value<'c>, Refusal> {
        let (builder, context, wide) =
            (&self.builder, self.host.context, self.host.context.int(64));
        let [words] = self.take()?;
        require(words.ty() == context.int(32).vector(4))?;
        let word = |at| {
            builder.shl(
                builder.resize(builder.extract(words, at), wide, false),
                context.i64(32 * i64::from(at)),
            )
        };
        let bits = builder.and(builder.or(word(0), word(1)), self.all_bits());
        let number = match op {
            Op::GroupNonUniformInverseBallot => {
                return Ok(self.is_set(builder.and(bits, self.own_bit())));
            }
            Op::GroupNonUniformBallotBitExtract => {
                let index =
                    builder.and(builder.resize(self.take::<2>()?[1], wide, false), context.i64(63));
                return Ok(self.is_set(builder.and(bits, builder.shl(context.i64(1), index))));
            }
            Op::GroupNonUniformBallotFindLSB => self.zeros("llvm.cttz", bits),
            Op::GroupNonUniformBallotFindMSB => {
                builder.sub(self.int(63), self.zeros("llvm.ctlz", bits))
            }
            _ => {
                let counted = match GroupOperation::from_u32(self.constant(1)?) {
                    Some(GroupOperation::InclusiveScan) => {
                        builder.or(self.bits_below(), self.own_bit())
                    }
                    Some(GroupOperation::ExclusiveScan) => self.bits_below(),
                    _ => self.all_bits(),
                };
                builder.apply("llvm.ctpop", &[builder.and(bits, counted)])
            }
        };
        Ok(builder.resize(number, self.result, false))
    }
}
