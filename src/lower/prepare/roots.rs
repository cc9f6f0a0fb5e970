//! Which object each pointer points into, and at which 32-bit offset.

use rustc_hash::FxHashMap;

use crate::llvm::{Builder, Opcode, Value};
use crate::lower::analysis::{Graph, Linear, gep_terms};
use crate::lower::job::Object;
use crate::lower::{Job, Scalar};

/// The objects that one function can name.
pub(in crate::lower) struct Objects<'c> {
    parameters: FxHashMap<Value<'c>, Object>,
}

impl<'c> Objects<'c> {
    pub fn new(job: &Job<'c, '_>, scalar: &Scalar<'c>) -> Self {
        let objects = scalar.parameters().filter_map(|(input, it)| Some((it, job.object(input)?)));
        Self { parameters: objects.collect() }
    }

    /// The object that a pointer is the start of. No type is large, as the model limits their size.
    pub fn get(&self, pointer: Value<'c>) -> Option<Object> {
        let is_own = pointer.opcode() == Some(Opcode::Alloca) || pointer.is_global_variable();
        let own = is_own.then_some(Object { small: true, distinct: true });
        own.or_else(|| self.parameters.get(&pointer).copied())
    }
}

/// For the pointers that can only point into one small object, that object.
pub(super) struct Roots<'c> {
    objects: Objects<'c>,
    /// `None` where it can be any of several, or an unknown one.
    roots: FxHashMap<Value<'c>, Option<Value<'c>>>,
}

fn is_gep(value: Value<'_>) -> bool {
    value.opcode().or(value.expression_opcode()) == Some(Opcode::GetElementPtr)
}

impl<'c> Roots<'c> {
    pub fn new(job: &Job<'c, '_>, scalar: &Scalar<'c>, graph: &Graph<'c>) -> Self {
        let mut this = Self { objects: Objects::new(job, scalar), roots: FxHashMap::default() };
        let mut first_round = true;
        loop {
            let mut changed = false;
            for (_, pointer) in graph.instructions().filter(|(_, it)| it.ty().is_pointer()) {
                let root = this.common_root(pointer, first_round);
                changed |= this.roots.insert(pointer, root) != Some(root);
            }
            if !changed {
                return this;
            }
            first_round = false;
        }
    }

    fn common_root(&self, pointer: Value<'c>, hopeful: bool) -> Option<Value<'c>> {
        let sources = match pointer.opcode()? {
            Opcode::Alloca => return Some(pointer),
            Opcode::GetElementPtr => 0..1,
            Opcode::Select => 1..3,
            Opcode::Phi => 0..pointer.operand_count(),
            _ => return None,
        };
        let is_pending =
            |it: Value<'c>| hopeful && it.opcode().is_some() && !self.roots.contains_key(&it);
        let sources = sources.map(|index| pointer.operand(index));
        let mut roots =
            sources.filter(|&it| !is_pending(it) && !it.is_undefined()).map(|it| self.of(it));
        let first = roots.next()??;
        roots.all(|root| root == Some(first)).then_some(first)
    }

    pub fn of(&self, pointer: Value<'c>) -> Option<Value<'c>> {
        match self.roots.get(&pointer) {
            Some(&root) => root,
            None if pointer.is_constant() && is_gep(pointer) => self.of(pointer.operand(0)),
            None => self.objects.get(pointer).filter(|object| object.small).map(|_| pointer),
        }
    }
}

/// The offsets of rooted pointers, as 32-bit arithmetic beside the pointers' own.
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
        let function = graph.nodes[0].block.function();
        let instructions: Vec<_> = graph.instructions().map(|(_, it)| it).collect();
        let order = function.parameters().chain(instructions.iter().copied()).zip(0..).collect();
        let mut this = Self { job, builder: job.builder(), sums: FxHashMap::default(), order };
        let rooted =
            instructions.into_iter().filter(|&it| it.ty().is_pointer() && roots.of(it).is_some());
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

    /// The offset of a rooted pointer, exact in its low 32 bits.
    pub fn sum(&self, pointer: Value<'c>) -> Linear<'c> {
        if let Some(sum) = self.sums.get(&pointer) {
            return sum.clone();
        }
        if !is_gep(pointer) {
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
