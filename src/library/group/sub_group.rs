//! Operations across a sub-group, as votes, shuffles and combinations of lanes.

use spirv::{GroupOperation, Op};

use super::{GroupOutcome, GroupWriter, Refusal, combiner};
use crate::llvm::{FloatPredicate, IntPredicate, Value};
use crate::primitive::{Combiner, Input, Primitive, Span};

impl<'c> GroupWriter<'_, 'c, '_> {
    pub(super) fn sub_group(&self, op: Op) -> GroupOutcome<'c> {
        use Op::*;
        let builder = &self.builder;
        let first = || self.take().map(|[first]| first);
        Ok(Some(match op {
            _ if let Some(combiner) = combiner(op) => self.fold(combiner)?,
            GroupNonUniformElect => {
                builder.icmp(IntPredicate::EQ, self.count(Input::Lane), self.first_live_lane())
            }
            GroupAny | GroupNonUniformAny | SubgroupAnyKHR => self.any(first()?),
            GroupAll | GroupNonUniformAll | SubgroupAllKHR => {
                builder.not(self.any(builder.not(first()?)))
            }
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => self.all_equal(first()?),
            GroupNonUniformBallot | SubgroupBallotKHR => self.ballot_words(self.ballot(first()?)),
            GroupNonUniformInverseBallot
            | GroupNonUniformBallotBitExtract
            | GroupNonUniformBallotBitCount
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB => self.read_ballot(op)?,
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => {
                self.shuffle(first()?, self.first_live_lane())
            }
            SubgroupShuffleUpINTEL | SubgroupShuffleDownINTEL => self.shuffle_pair(op)?,
            SubgroupBlockReadINTEL | SubgroupBlockWriteINTEL => return self.block_access(),
            _ => self.shuffle(first()?, self.source_lane(op)?),
        }))
    }

    pub(super) fn combine(&self, value: Value<'c>, combiner: Combiner, span: Span) -> Value<'c> {
        self.each_component(value, |it| {
            self.primitive(Primitive::Combine(combiner, span), it.ty(), &[it])
        })
    }

    fn shuffle(&self, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        self.each_component(value, |it| self.primitive(Primitive::Shuffle, it.ty(), &[it, lane]))
    }

    /// The span of a group operation that has no clusters.
    pub(super) fn span(&self) -> Result<Span, Refusal> {
        match GroupOperation::from_u32(self.constant(1)?).ok_or(Refusal::Types)? {
            GroupOperation::Reduce => Ok(Span::All),
            GroupOperation::InclusiveScan => Ok(Span::Inclusive),
            GroupOperation::ExclusiveScan => Ok(Span::Exclusive),
            other => Err(Refusal::Feature(format!("the group operation {other:?}"))),
        }
    }

    fn fold(&self, combiner: Combiner) -> Result<Value<'c>, Refusal> {
        if self.constant(1)? != GroupOperation::ClusteredReduce as u32 {
            return Ok(self.combine(self.take::<1>()?[0], combiner, self.span()?));
        }
        // The size is a constant at each call, so all but one of these fold away.
        let [value, size] = self.take()?;
        let of_size = |smaller, cluster: u32| {
            let reaches =
                self.builder.icmp(IntPredicate::UGE, self.to_int(size), self.int(cluster));
            let combined = || vec![self.combine(value, combiner, Span::Cluster(cluster))];
            (self.builder.either(reaches, combined, || vec![smaller]))[0]
        };
        Ok((1..=self.host.lanes.ilog2()).map(|step| 1 << step).fold(value, of_size))
    }

    fn all_equal(&self, value: Value<'c>) -> Value<'c> {
        let (builder, first) = (&self.builder, self.shuffle(value, self.first_live_lane()));
        let differs = |(own, first): (Value<'c>, _)| {
            if own.ty().is_float() {
                builder.fcmp(FloatPredicate::UNE, own, first)
            } else {
                builder.icmp(IntPredicate::NE, own, first)
            }
        };
        let differences =
            self.components(value).into_iter().zip(self.components(first)).map(differs);
        builder.not(
            self.any(
                differences.fold(self.host.context.bool(false), |any, it| builder.or(any, it)),
            ),
        )
    }

    /// The lane that a shuffle reads.
    fn source_lane(&self, op: Op) -> Result<Value<'c>, Refusal> {
        use Op::*;
        let (builder, lane) = (&self.builder, self.count(Input::Lane));
        let given = || self.take().map(|[_, index]| self.to_int(self.components(index)[0]));
        let within = |cluster, place| {
            let low_bits = builder.sub(cluster, self.int(1));
            builder.or(builder.and(lane, builder.not(low_bits)), builder.and(place, low_bits))
        };
        Ok(match op {
            GroupBroadcast | GroupNonUniformBroadcast | SubgroupReadInvocationKHR => given()?,
            GroupNonUniformShuffle | SubgroupShuffleINTEL => given()?,
            GroupNonUniformShuffleXor | SubgroupShuffleXorINTEL => builder.xor(lane, given()?),
            GroupNonUniformShuffleUp => builder.sub(lane, given()?),
            GroupNonUniformShuffleDown => builder.add(lane, given()?),
            GroupNonUniformRotateKHR => {
                let cluster =
                    self.operands.get(2).map_or(self.int(self.host.lanes), |&it| self.to_int(it));
                within(cluster, builder.add(lane, given()?))
            }
            GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap if self.host.lanes < 4 => {
                return Err(Refusal::Feature("sub-groups of fewer than four".into()));
            }
            GroupNonUniformQuadBroadcast => within(self.int(4), given()?),
            GroupNonUniformQuadSwap => builder.xor(lane, builder.add(given()?, self.int(1))),
            _ => return Err(Refusal::Unknown),
        })
    }

    /// Intel's shuffles over two values laid end to end.
    fn shuffle_pair(&self, op: Op) -> Result<Value<'c>, Refusal> {
        let (builder, [low, high, delta]) = (&self.builder, self.take()?);
        let (lane, lanes) = (self.count(Input::Lane), self.int(self.host.lanes));
        let place = match op {
            Op::SubgroupShuffleDownINTEL => builder.add(lane, self.to_int(delta)),
            _ => builder.sub(builder.add(lane, lanes), self.to_int(delta)),
        };
        let [low, high] = [low, high].map(|value| self.shuffle(value, place));
        Ok(builder.select(builder.icmp(IntPredicate::ULT, place, lanes), low, high))
    }

    /// Intel's block read, or its write: component `c` of lane `l` lies at `c * lanes + l`.
    fn block_access(&self) -> GroupOutcome<'c> {
        let (builder, [pointer]) = (&self.builder, self.take()?);
        let ty = self.operands.get(1).map_or(self.result, |value| value.ty());
        let place = |component: u32| {
            let index = builder.add(self.count(Input::Lane), self.int(component * self.host.lanes));
            builder.gep(ty.scalar(), pointer, &[index])
        };
        let Some(&value) = self.operands.get(1) else {
            let mut loads =
                (0..ty.lanes().unwrap_or(1)).map(|at| builder.load(ty.scalar(), place(at)));
            return Ok(if ty.lanes().is_some() {
                Some(builder.compose(ty, loads))
            } else {
                loads.next()
            });
        };
        (0..).zip(self.components(value)).for_each(|(at, it)| _ = builder.store(it, place(at)));
        Ok(None)
    }
}
