//! Conditionals and loops, written as nested closures.

use super::{Builder, IntPredicate, Value};

impl<'c> Builder<'c> {
    pub fn when(&self, condition: Value<'c>, then: impl FnOnce()) {
        self.choose(condition, then, || ());
    }

    pub fn choose(&self, condition: Value<'c>, yes: impl FnOnce(), no: impl FnOnce()) {
        fn valueless<'c>(arm: impl FnOnce()) -> Vec<Value<'c>> {
            arm();
            Vec::new()
        }
        self.either(condition, || valueless(yes), || valueless(no));
    }

    /// Runs one of two arms, and yields that arm's values. A constant condition writes only its arm.
    pub fn either(
        &self,
        condition: Value<'c>,
        yes: impl FnOnce() -> Vec<Value<'c>>,
        no: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        if let Some(known) = condition.as_unsigned() {
            return if known != 0 { yes() } else { no() };
        }
        let [yes_start, no_start, end] = [(); 3].map(|()| self.new_block(""));
        self.branch(condition, yes_start, no_start);
        self.at_end(yes_start);
        let (yes, yes_end) = (yes(), self.jump(end).block());
        self.at_end(no_start);
        let (no, no_end) = (no(), self.jump(end).block());
        self.at_end(end);
        let join = |(yes, no): (Value<'c>, _)| self.phi(yes.ty(), &[(yes, yes_end), (no, no_end)]);
        yes.into_iter().zip(no).map(join).collect()
    }

    /// `for (i = start; i < end; i += step)`, unsigned, where the addition does not wrap.
    pub fn repeat(
        &self,
        start: Value<'c>,
        end: Value<'c>,
        step: Value<'c>,
        body: impl FnOnce(Value<'c>),
    ) {
        self.counted_loop(start, end, step, body);
    }

    /// [`Self::repeat`], which gives the branch back to the top unless there is only one round.
    pub fn counted_loop(
        &self,
        start: Value<'c>,
        end: Value<'c>,
        step: Value<'c>,
        body: impl FnOnce(Value<'c>),
    ) -> Option<Value<'c>> {
        let bounds = start.as_unsigned().zip(end.as_unsigned()).zip(step.as_unsigned());
        if bounds.is_some_and(|((start, end), step)| start < end && end - start <= step) {
            body(start);
            return None;
        }
        let (before, first, after) = (self.block(), self.new_block(""), self.new_block(""));
        self.branch(self.icmp(IntPredicate::ULT, start, end), first, after);
        self.at_end(first);
        let counter = self.phi(start.ty(), &[(start, before)]);
        body(counter);
        let next = self.add(counter, step);
        next.set_no_wrap(false, true);
        counter.add_incoming(next, self.block());
        let latch = self.branch(self.icmp(IntPredicate::ULT, next, end), first, after);
        self.at_end(after);
        Some(latch)
    }
}
