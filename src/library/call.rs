//! A built-in's operands, checked and taken apart for the routine that computes it.

use std::array;

use super::{Expr, Routine};
use crate::builtin::Builtin;
use crate::llvm::Type;

/// Why a built-in gets no body.
pub enum Refusal {
    Unknown,
    /// Its operands or its result are not of the count and types that it takes.
    Types,
    /// It is not implemented with this.
    Feature(String),
    /// LLVM's verifier rejects the body that was written for it.
    Broken,
}

/// What a built-in returns. One that returns nothing gives [`Call::nothing`].
pub type Outcome<'a> = Result<Expr<'a>, Refusal>;

pub fn require(well_typed: bool) -> Result<(), Refusal> {
    if well_typed { Ok(()) } else { Err(Refusal::Types) }
}

/// A half as a float, in which it is computed; any other number as it is.
pub fn promote(x: Expr<'_>) -> Expr<'_> {
    if x.is_float() && x.width() == 16 { x.to_float(32) } else { x }
}

/// One built-in at one signature.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub body: &'a Routine<'a>,
    pub builtin: &'a Builtin,
    pub operands: &'a [Expr<'a>],
    pub result: Type<'a>,
}

impl<'a> Call<'a> {
    pub fn nothing(self) -> Expr<'a> {
        self.body.expr(self.body.context().structure(&[], false).poison())
    }

    pub fn constant(self, index: usize) -> Result<u32, Refusal> {
        self.builtin.constants.get(index).copied().ok_or(Refusal::Types)
    }

    pub fn take<const N: usize>(self) -> Result<[Expr<'a>; N], Refusal> {
        self.operands.try_into().map_err(|_| Refusal::Types)
    }

    /// Checks that the operands at these places, or all that exist, are floats or integers.
    pub fn expect(self, floats: bool, places: std::ops::Range<usize>) -> Result<Self, Refusal> {
        let mut chosen = self.operands.iter().take(places.end).skip(places.start);
        require(chosen.all(|each| each.ty().bits().is_some() && each.is_float() == floats))?;
        Ok(self)
    }

    /// Applies a routine to each component. A scalar among vectors stands for all of its own.
    fn map<const N: usize, T>(
        self,
        routine: impl Fn([Expr<'a>; N]) -> T,
    ) -> Result<Vec<T>, Refusal> {
        let operands = self.take::<N>()?;
        let length = operands.iter().filter_map(|each| each.ty().lanes()).max().unwrap_or(1);
        let fits = |ty: Type<'_>| ty.bits().is_some() && ty.lanes().is_none_or(|own| own == length);
        require(operands.iter().all(|each| fits(each.ty())))?;
        Ok((0..length as usize).map(|at| routine(operands.map(|each| each.at(at)))).collect())
    }

    /// Components as a value of a type, narrowed or widened to it.
    pub fn gather(
        self,
        ty: Type<'a>,
        components: impl IntoIterator<Item = Expr<'a>>,
    ) -> Outcome<'a> {
        require(ty.bits().is_some())?;
        let components: Vec<_> = components.into_iter().map(|each| each.to(ty.scalar())).collect();
        Ok(self.body.vector(&components))
    }

    /// A function of numbers at their own types, component by component.
    pub fn each<const N: usize>(self, routine: impl Fn([Expr<'a>; N]) -> Expr<'a>) -> Outcome<'a> {
        self.gather(self.result, self.map(routine)?)
    }

    /// A function of floats at their own type, component by component.
    pub fn floats<const N: usize>(
        self,
        routine: impl Fn([Expr<'a>; N]) -> Expr<'a>,
    ) -> Outcome<'a> {
        self.expect(true, 0..N)?.each(routine)
    }

    /// A function of floats, component by component, which computes halves as floats.
    pub fn reals<const N: usize>(self, routine: impl Fn([Expr<'a>; N]) -> Expr<'a>) -> Outcome<'a> {
        self.floats(|operands| routine(operands.map(promote)))
    }

    /// [`Call::reals`] for a routine that can take whole vectors, which code of one lane then keeps. Short ones are
    /// still taken apart: they end across the lanes, and LLVM would take their loops for small enough to unroll.
    pub fn real_vectors<const N: usize>(
        self,
        routine: impl Fn([Expr<'a>; N]) -> Expr<'a>,
    ) -> Outcome<'a> {
        match self.expect(true, 0..N)?.take()? {
            all if self.result.lanes() >= Some(8)
                && all.iter().all(|each| each.ty() == self.result) =>
            {
                Ok(routine(all.map(promote)).to(self.result))
            }
            _ => self.reals(routine),
        }
    }

    /// [`Call::reals`] of one operand.
    pub fn real(self, routine: impl Fn(Expr<'a>) -> Expr<'a>) -> Outcome<'a> {
        self.reals(|[x]| routine(x))
    }

    /// A function of a float and a signed integer, component by component.
    pub fn real_and_int(self, routine: impl Fn(Expr<'a>, Expr<'a>) -> Expr<'a>) -> Outcome<'a> {
        self.expect(true, 0..1)?.expect(false, 1..2)?.each(|[x, n]| routine(promote(x), n))
    }

    /// A function of signed integers, component by component.
    pub fn signed<const N: usize>(
        self,
        routine: impl Fn([Expr<'a>; N]) -> Expr<'a>,
    ) -> Outcome<'a> {
        self.expect(false, 0..N)?.each(routine)
    }

    /// A function of unsigned integers, component by component.
    pub fn unsigned<const N: usize>(
        self,
        routine: impl Fn([Expr<'a>; N]) -> Expr<'a>,
    ) -> Outcome<'a> {
        self.signed(|operands| routine(operands.map(Expr::unsigned)))
    }

    /// A function of floats with two results, which it returns as a struct.
    pub fn paired<const N: usize>(
        self,
        routine: impl Fn([Expr<'a>; N]) -> [Expr<'a>; 2],
    ) -> Outcome<'a> {
        require(self.result.is_aggregate() && self.result.member_count() == 2)?;
        let pairs = self.expect(true, 0..N)?.map(routine)?;
        let [first, second] = array::from_fn(|at| {
            self.gather(self.result.member(at as u32), pairs.iter().map(|pair| pair[at]))
        });
        Ok(self.body.compose(self.result, &[first?, second?]))
    }

    /// A function of floats with two results, the second of which goes where the last operand
    /// points: an `i32`, or a float like the first.
    pub fn with_output<const N: usize>(
        self,
        routine: impl Fn([Expr<'a>; N]) -> [Expr<'a>; 2],
    ) -> Outcome<'a> {
        let (pointer, operands) = self.operands.split_last().ok_or(Refusal::Types)?;
        let pairs = Self { operands, ..self }.expect(true, 0..N)?.map(routine)?;
        let int = self.body.context().int(32);
        let stored = if pairs[0][1].is_float() { self.result } else { int };
        pointer.store(self.gather(stored, pairs.iter().map(|pair| pair[1]))?);
        self.gather(self.result, pairs.iter().map(|pair| pair[0]))
    }

    /// A function of whole vectors of floats, which computes halves as floats.
    pub fn geometric<const N: usize>(
        self,
        routine: impl Fn([Expr<'a>; N]) -> Expr<'a>,
    ) -> Outcome<'a> {
        let operands = self.expect(true, 0..N)?.take::<N>()?;
        self.gather(self.result, routine(operands.map(promote)).members())
    }
}
