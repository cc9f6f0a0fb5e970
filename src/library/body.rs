//! The function being written: its constants, composites and branches.

use super::{Expr, Features};
use crate::llvm::{Block, Builder, Context, Type, Value};

/// Writes the body of one function for one processor.
pub(crate) struct Routine<'a> {
    pub ir: Builder<'a>,
    pub features: &'a Features<'a>,
}

impl<'a> Routine<'a> {
    /// Starts the body of a declared function.
    pub fn new(context: &'a Context, function: Value<'a>, features: &'a Features<'a>) -> Self {
        let ir = Builder::new(context);
        ir.at_end(context.append_block(function, ""));
        Self { ir, features }
    }

    pub fn context(&self) -> &'a Context {
        self.ir.context
    }

    pub fn expr(&'a self, value: Value<'a>) -> Expr<'a> {
        Expr { body: self, value, signed: true }
    }

    pub fn bool(&'a self, value: bool) -> Expr<'a> {
        self.expr(self.context().bool(value))
    }

    pub fn i32(&'a self, value: i32) -> Expr<'a> {
        self.expr(self.context().i32(value))
    }

    /// A vector, an array or a struct of these members.
    pub fn compose(&'a self, ty: Type<'a>, members: &[Expr<'a>]) -> Expr<'a> {
        self.expr(self.ir.compose(ty, members.iter().map(|member| member.value)))
    }

    /// A vector of these components, or the only one.
    pub fn vector(&'a self, components: &[Expr<'a>]) -> Expr<'a> {
        match components {
            [scalar] => *scalar,
            _ => self.compose(components[0].ty().vector(components.len() as u32), components),
        }
    }

    /// Branches to the arm of the case that equals `selector`, or else to that of the last case.
    /// All arms yield values of the same types.
    pub fn switch<Case: Copy>(
        &'a self,
        selector: Expr<'a>,
        cases: &[(u32, Case)],
        mut arm: impl FnMut(Case) -> Vec<Expr<'a>>,
    ) -> Vec<Expr<'a>> {
        let label = |&(number, _): &(u32, Case)| {
            (selector.ty().const_int(number.into()), self.ir.new_block(""))
        };
        let labels: Vec<_> = cases.iter().map(label).collect();
        let ((_, default), others) = labels.split_last().expect("a switch has a case");
        self.ir.switch(selector.value, *default, others);
        let blocks: Vec<_> = labels.iter().map(|&(_, block)| block).collect();
        self.join(&blocks, |index| arm(cases[index].1))
    }

    /// Branches on a condition, and writes `arm(true)` and `arm(false)`.
    pub fn branch(
        &'a self,
        condition: Expr<'a>,
        mut arm: impl FnMut(bool) -> Vec<Expr<'a>>,
    ) -> Vec<Expr<'a>> {
        let blocks = [self.ir.new_block(""), self.ir.new_block("")];
        self.ir.branch(condition.value, blocks[0], blocks[1]);
        self.join(&blocks, |index| arm(index == 0))
    }

    /// `usual`, but what `exact` computes where a condition holds that hardly ever does.
    pub fn rarely(
        &'a self,
        condition: Expr<'a>,
        usual: Expr<'a>,
        exact: impl Fn() -> Expr<'a>,
    ) -> Expr<'a> {
        let (context, blocks) =
            (self.context(), [self.ir.new_block("rare"), self.ir.new_block("")]);
        let branch = self.ir.branch(condition.value, blocks[0], blocks[1]);
        let [rare, often] = [1, 2000].map(|weight| context.i32(weight).as_metadata());
        context.attach(
            branch,
            "prof",
            context.node(&[context.text("branch_weights"), rare, often]),
        );
        self.join(&blocks, |index| vec![if index == 0 { exact() } else { usual }])[0]
    }

    /// Writes an arm in each block, and merges what they yield.
    fn join(
        &'a self,
        blocks: &[Block<'a>],
        mut arm: impl FnMut(usize) -> Vec<Expr<'a>>,
    ) -> Vec<Expr<'a>> {
        let end = self.ir.new_block("");
        let write = |(index, &block)| {
            self.ir.at_end(block);
            let values = arm(index);
            (values, self.ir.jump(end).block())
        };
        let arms: Vec<_> = blocks.iter().enumerate().map(write).collect();
        self.ir.at_end(end);
        let merge = |(index, first): (usize, &Expr<'a>)| {
            let incoming: Vec<_> =
                arms.iter().map(|(all, from)| (all[index].value, *from)).collect();
            first.with(self.ir.phi(first.ty(), &incoming))
        };
        arms[0].0.iter().enumerate().map(merge).collect()
    }
}
