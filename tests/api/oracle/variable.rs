//! The variables of a work-item, and the statements that assign them.

use std::ops::Range;

use super::expression::Expression;
use super::statement::Statement;
use super::types::{Type, truncate};
use super::vector::Vector;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// Where its components are among those of all variables.
    pub cells: Range<usize>,
}

/// What a work-item can see of one component in an operation across a sub-group or a work-group.
pub struct Peers<'a> {
    /// The values of the work-items that take part, by their places.
    pub values: &'a [(usize, u64)],
    /// Its own place.
    pub own: usize,
    /// Its own value of the operation's other operand.
    pub argument: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Team {
    SubGroup,
    WorkGroup,
}

impl Variable {
    pub fn declare(&self) -> Statement {
        let (cells, Self { name, ty, .. }) = (self.cells.clone(), self);
        Statement::each(format!("{ty} {name} = {ty}(0);"), move |m, i| {
            m.items[i].variables[cells.clone()].fill(0);
        })
    }

    /// Only for a scalar integer, as is [`Self::assign`].
    pub fn read(&self) -> Expression {
        let cell = self.cells.start;
        Expression::new(self.name.clone(), self.ty.bits, move |m, i| m.items[i].variables[cell])
    }

    pub fn assign(&self, value: &Expression) -> Statement {
        let (cell, value) = (self.cells.start, value.resize(self.ty.bits));
        Statement::each(format!("{} = {};", self.name, value.text), move |m, i| {
            m.items[i].variables[cell] = (value.value)(m, i);
        })
    }

    pub fn read_vector(&self) -> Vector {
        let cells = self.cells.clone();
        Vector::new(self.name.clone(), self.ty, move |m, i| {
            m.items[i].variables[cells.clone()].to_vec()
        })
    }

    pub fn assign_vector(&self, value: &Vector) -> Statement {
        let (cells, meaning) = (self.cells.clone(), value.value.clone());
        Statement::each(format!("{} = {};", self.name, value.text), move |m, i| {
            let components = meaning(m, i);
            m.items[i].variables[cells.clone()].copy_from_slice(&components);
        })
    }

    pub fn assign_component(&self, index: &Expression, value: &Vector) -> Statement {
        let (first, index, meaning) = (self.cells.start, index.resize(32), value.value.clone());
        Statement::each(format!("{}[{}] = {};", self.name, index.text, value.text), move |m, i| {
            let cell = first + (index.value)(m, i) as usize;
            m.items[i].variables[cell] = meaning(m, i)[0];
        })
    }

    /// Replaces each component by what `result` makes of those of the work-items that are here.
    pub fn assign_across(
        &self,
        call: &str,
        team: Team,
        argument: &Expression,
        result: impl Fn(&Peers) -> u64 + 'static,
    ) -> Statement {
        let (cells, bits, argument) = (self.cells.clone(), self.ty.bits, argument.value.clone());
        Statement::new(format!("{} = {call};", self.name), move |m, items| {
            let size = if team == Team::SubGroup { m.sub_group_size } else { m.items.len() };
            for members in items.chunk_by(|a, b| a / size == b / size) {
                for cell in cells.clone() {
                    let values: Vec<_> =
                        members.iter().map(|&i| (i % size, m.items[i].variables[cell])).collect();
                    for &i in members {
                        let peers =
                            Peers { values: &values, own: i % size, argument: argument(m, i) };
                        m.items[i].variables[cell] = truncate(result(&peers), bits);
                    }
                }
            }
        })
    }
}
