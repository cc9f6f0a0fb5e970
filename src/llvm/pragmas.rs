//! Loop hints in the vocabulary of `#pragma clang loop`, and the metadata that clang gives them.
//!
//! LLVM applies transformations in a fixed order: full unrolling, distribution, vectorising,
//! unroll-and-jam, unrolling and pipelining. The loop's node asks for the first that is wanted, and holds
//! the hints for the loop that results as its *follow-up*, and so on. Each method here adds one step and
//! calls the next.

use super::{Context, LoopHints};

/// What is asked of one nest of loops. A switch is `None` where nothing is said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pragmas {
    pub unroll_fully: bool,
    pub distribute: Option<bool>,
    pub vectorize: Option<bool>,
    pub vectorize_width: Option<u32>,
    pub vectorize_scalable: Option<bool>,
    pub vectorize_predicate: Option<bool>,
    pub interleave_count: Option<u32>,
    pub unroll_and_jam: Option<bool>,
    pub unroll_and_jam_count: Option<u32>,
    pub unroll: Option<bool>,
    pub unroll_count: Option<u32>,
    pub pipeline: Option<bool>,
    pub initiation_interval: Option<u32>,
    pub align: Option<u32>,
}

impl Pragmas {
    pub fn vectorizes(&self) -> bool {
        let switches = [self.vectorize, self.vectorize_scalable, self.vectorize_predicate];
        switches.iter().any(Option::is_some)
            || self.vectorize_width.or(self.interleave_count).is_some()
    }

    fn jams(&self) -> bool {
        self.unroll_and_jam == Some(true) || self.unroll_and_jam_count.is_some()
    }

    /// The hints of the innermost loop and of the one around it. Each starts from the hints
    /// that the caller already has for it.
    pub fn nest<'c>(&self, [mut inner, mut outer]: [LoopHints<'c>; 2]) -> [LoopHints<'c>; 2] {
        inner.number("llvm.loop.align", self.align);
        if self.unroll_and_jam == Some(false) {
            outer.add("llvm.loop.unroll_and_jam.disable", &[]);
        }
        if !self.jams() {
            return [self.fully_unrolled(inner), outer];
        }
        outer.number("llvm.loop.unroll_and_jam.count", self.unroll_and_jam_count);
        if self.unroll_and_jam.is_some() {
            outer.add("llvm.loop.unroll_and_jam.enable", &[]);
        }
        // Unrolling and pipelining come after unroll-and-jam, so they go in its follow-up.
        let Self { unroll, unroll_count, pipeline, initiation_interval, .. } = *self;
        let late = Self {
            unroll: unroll.filter(|&it| it),
            unroll_count,
            pipeline,
            initiation_interval,
            ..Self::default()
        };
        let early = Self {
            unroll: unroll.filter(|&it| !it),
            unroll_count: None,
            pipeline: None,
            initiation_interval: None,
            ..*self
        };
        let mut jammed = LoopHints::new(outer.context);
        if self.vectorizes() {
            jammed.add("llvm.loop.isvectorized", &[]);
        }
        outer.follow("llvm.loop.unroll_and_jam.followup_inner", late.unrolled(jammed));
        [early.fully_unrolled(inner), outer]
    }

    fn fully_unrolled<'c>(&self, mut hints: LoopHints<'c>) -> LoopHints<'c> {
        if self.unroll_fully {
            hints.transform("llvm.loop.unroll.full", &[]);
            return hints;
        }
        if self.unroll == Some(false) {
            hints.add("llvm.loop.unroll.disable", &[]);
        }
        self.distributed(hints)
    }

    fn distributed<'c>(&self, mut hints: LoopHints<'c>) -> LoopHints<'c> {
        if self.distribute != Some(true) {
            hints.switch("llvm.loop.distribute.enable", self.distribute);
            return self.vectorized(hints);
        }
        let next = self.vectorized(hints.clone());
        hints.transform("llvm.loop.distribute.enable", &[hints.context.bool(true)]);
        hints.follow("llvm.loop.distribute.followup_all", next);
        hints
    }

    fn vectorized<'c>(&self, mut hints: LoopHints<'c>) -> LoopHints<'c> {
        if !self.vectorizes() {
            return self.unrolled(hints);
        }
        let next = self.unrolled(hints.with("llvm.loop.isvectorized"));
        let width = if self.vectorize == Some(false) { Some(1) } else { self.vectorize_width };
        let is_implied = self.vectorize_scalable == Some(true)
            || width != Some(1)
                && (self.vectorize_predicate == Some(true) || self.vectorize_scalable.is_some());
        hints.switch("llvm.loop.vectorize.predicate.enable", self.vectorize_predicate);
        hints.number("llvm.loop.vectorize.width", width);
        hints.switch("llvm.loop.vectorize.scalable.enable", self.vectorize_scalable);
        hints.number("llvm.loop.interleave.count", self.interleave_count);
        hints.switch(
            "llvm.loop.vectorize.enable",
            (self.vectorize == Some(true) || is_implied).then_some(true),
        );
        hints.follow("llvm.loop.vectorize.followup_all", next);
        hints.transforms = true;
        hints
    }

    fn unrolled<'c>(&self, mut hints: LoopHints<'c>) -> LoopHints<'c> {
        if self.unroll != Some(true) && self.unroll_count.is_none() {
            return self.pipelined(hints);
        }
        let next = self.pipelined(hints.with("llvm.loop.unroll.disable"));
        hints.number("llvm.loop.unroll.count", self.unroll_count);
        if self.unroll.is_some() {
            hints.add("llvm.loop.unroll.enable", &[]);
        }
        hints.follow("llvm.loop.unroll.followup_all", next);
        hints.transforms = true;
        hints
    }

    fn pipelined<'c>(&self, mut hints: LoopHints<'c>) -> LoopHints<'c> {
        hints.switch("llvm.loop.pipeline.disable", (self.pipeline == Some(false)).then_some(true));
        if let Some(interval) = self.initiation_interval {
            hints.transform(
                "llvm.loop.pipeline.initiationinterval",
                &[hints.context.i32(interval as i32)],
            );
        }
        hints
    }
}

impl<'c> LoopHints<'c> {
    fn with(&self, name: &str) -> Self {
        let mut copy = self.clone();
        copy.add(name, &[]);
        copy
    }

    fn transform(&mut self, name: &str, constants: &[super::Value<'c>]) {
        self.add(name, constants);
        self.transforms = true;
    }

    fn switch(&mut self, name: &str, setting: Option<bool>) {
        if let Some(is_on) = setting {
            self.add(name, &[self.context.bool(is_on)]);
        }
    }

    fn number(&mut self, name: &str, setting: Option<u32>) {
        if let Some(number) = setting {
            self.add(name, &[self.context.i32(number as i32)]);
        }
    }

    /// Adds the hints for the loop that a transformation leaves, if they ask for another.
    fn follow(&mut self, name: &str, next: Self) {
        if next.transforms {
            self.add_nodes(name, &next.hints);
        }
    }
}

impl Context {
    /// A new group for `!llvm.access.group`. The C API has no constructor for an empty distinct node.
    pub fn access_group(&self) -> super::Metadata<'_> {
        self.parse_metadata("!nodes = !{!0}\n!0 = distinct !{}").expect("the text is metadata")[0]
    }
}
