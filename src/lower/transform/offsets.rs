//! The offsets of pointers into small objects, as 32-bit arithmetic beside the pointers' own.

use rustc_hash::FxHashMap;

use crate::llvm::{Builder, Linear, Opcode, Value, gep_terms};
use crate::lower::Job;
use crate::lower::analysis::{Graph, Roots};

pub(super) struct Offsets<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    pub builder: Builder<'c>,
    sums: FxHashMap<Value<'c>, Linear<'c>>,
    /// Terms are added in the order of their definitions, so that invariant ones can be hoisted.
    order: FxHashMap<Value<'c>, usize>,
}

/// A longer sum is computed once and then counts as one term, so that chains cost linear time.
const MOST_TERMS: usize = 8;

impl<'a, 'c, 'm> Offsets<'a, 'c, 'm> {
    pub fn new(job: &'a Job<'c, 'm>, graph: &Graph<'c>, roots: &Roots<'c>) -> Self {
        let function = graph.function();
        let instructions: Vec<_> = graph.instructions().map(|(_, it)| it).collect();
        let order = function.parameters().chain(instructions.iter().copied()).zip(0..).collect();
        let mut this = Self { job, builder: job.builder(), sums: FxHashMap::default(), order };
        let rooted = instructions
            .into_iter()
            .filter(|&it| it.ty().is_pointer() && roots.small_object(it).is_some());
        let rooted: Vec<_> = rooted.collect();
        rooted.iter().for_each(|&pointer| this.follow(pointer));
        for &phi in rooted.iter().filter(|it| it.is_phi()) {
            this.complete(phi);
        }
        this
    }

    fn follow(&mut self, pointer: Value<'c>) {
        self.builder.before(pointer);
        let whole = match pointer.opcode() {
            Some(Opcode::Phi) => self.builder.phi(self.job.context.int(32), &[]),
            Some(Opcode::Select) => {
                let [yes, no] = [1, 2].map(|index| self.emit(&self.sum(pointer.operand(index))));
                self.builder.select(pointer.operand(0), yes, no)
            }
            _ => match self.sum(pointer) {
                sum if sum.terms.len() > MOST_TERMS => self.emit(&sum),
                sum => return self.sums.extend([(pointer, sum)]),
            },
        };
        self.order.insert(whole, self.order[&pointer]);
        self.sums.insert(pointer, Linear { terms: vec![(whole, 1)], constant: 0 });
    }

    fn complete(&self, phi: Value<'c>) {
        let mut by_block = FxHashMap::default();
        for (pointer, from) in phi.incoming() {
            self.builder.before(from.terminator().expect("the function is complete"));
            let offset = *by_block.entry(from).or_insert_with(|| self.emit(&self.sum(pointer)));
            self.sums[&phi].terms[0].0.add_incoming(offset, from);
        }
    }

    /// The offset of a pointer into a small object, exact in its low 32 bits.
    pub fn sum(&self, pointer: Value<'c>) -> Linear<'c> {
        if let Some(sum) = self.sums.get(&pointer) {
            return sum.clone();
        }
        if !pointer.is_gep() {
            return Linear::default();
        }
        let mut sum = self.sum(pointer.operand(0));
        let step = gep_terms(pointer, self.job.module.layout());
        sum.constant = sum.constant.wrapping_add(step.constant);
        step.terms.iter().for_each(|&(index, size)| sum.add_low_word(index, size));
        sum
    }

    pub fn emit(&self, sum: &Linear<'c>) -> Value<'c> {
        let (builder, int) = (&self.builder, self.job.context.int(32));
        let mut terms = sum.terms.clone();
        terms.sort_by_key(|term| self.order.get(&term.0));
        let constant = (sum.constant != 0).then(|| int.const_int(sum.constant as u64));
        let product = |(value, factor): (Value<'c>, i64)| match factor {
            1 => builder.resize(value, int, true),
            _ => builder.mul(builder.resize(value, int, true), int.const_int(factor as u64)),
        };
        let terms = terms.into_iter().filter(|term| term.1 as i32 != 0).map(product);
        terms.chain(constant).reduce(|all, term| builder.add(all, term)).unwrap_or(int.zero())
    }
}
