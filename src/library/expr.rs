//! Values with operators, so that the library's maths reads as maths.

use std::ops;

use super::Routine;
use crate::llvm::{FloatPredicate, IntPredicate, Opcode, Type, Value};

/// A value in the function being written. Each operation on it appends an instruction.
///
/// Nothing here sets a fast-math flag, so a result is the same at every vector width.
#[derive(Clone, Copy)]
pub(crate) struct Expr<'a> {
    pub body: &'a Routine<'a>,
    pub value: Value<'a>,
    /// How an integer divides, shifts, compares and converts. A result inherits it from the left.
    pub signed: bool,
}

/// An expression, or a literal that takes the type of the expression beside it.
pub(crate) trait Operand<'a>: Copy {
    fn like(self, other: Expr<'a>) -> Expr<'a>;
}

impl<'a> Operand<'a> for Expr<'a> {
    fn like(self, _: Self) -> Self {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn like(self, other: Expr<'a>) -> Expr<'a> {
        other.with(other.ty().const_float(self))
    }
}

impl<'a> Operand<'a> for i64 {
    fn like(self, other: Expr<'a>) -> Expr<'a> {
        let mut words = vec![(self >> 63) as u64; other.width().div_ceil(64) as usize];
        words[0] = self as u64;
        other.with(other.ty().const_words(&words))
    }
}

/// Each row gives an operator's instruction for floats, signed integers and unsigned ones.
macro_rules! operators {
    ($($operator:ident $method:ident: $float:ident $signed:ident $unsigned:ident;)*) => {$(
        impl<'a, Right: Operand<'a>> ops::$operator<Right> for Expr<'a> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                let opcode = self.by_kind(Opcode::$float, Opcode::$signed, Opcode::$unsigned);
                self.with(self.body.ir.binary(opcode, self.value, right.like(self).value))
            }
        }

        operators!(literal $operator $method f64);
        operators!(literal $operator $method i64);
    )*};
    (literal $operator:ident $method:ident $literal:ty) => {
        impl<'a> ops::$operator<Expr<'a>> for $literal {
            type Output = Expr<'a>;

            fn $method(self, right: Expr<'a>) -> Expr<'a> {
                ops::$operator::$method(self.like(right), right)
            }
        }
    };
}

operators! {
    Add add: FAdd Add Add;
    Sub sub: FSub Sub Sub;
    Mul mul: FMul Mul Mul;
    Div div: FDiv SDiv UDiv;
    Rem rem: FRem SRem URem;
    BitAnd bitand: And And And;
    BitOr bitor: Or Or Or;
    BitXor bitxor: Xor Xor Xor;
    Shl shl: Shl Shl Shl;
    Shr shr: AShr AShr LShr;
}

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.is_float() { self.with(self.body.ir.fneg(self.value)) } else { 0 - self }
    }
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.with(self.body.ir.not(self.value))
    }
}

/// As in C, only `ne` holds for a NaN.
macro_rules! comparisons {
    ($($method:ident: $float:ident $signed:ident $unsigned:ident;)*) => {$(
        pub fn $method(self, right: impl Operand<'a>) -> Self {
            let (ir, right) = (&self.body.ir, right.like(self).value);
            let integer = if self.signed { IntPredicate::$signed } else { IntPredicate::$unsigned };
            self.with(match self.is_float() {
                true => ir.fcmp(FloatPredicate::$float, self.value, right),
                false => ir.icmp(integer, self.value, right),
            })
        }
    )*};
}

impl<'a> Expr<'a> {
    comparisons! {
        eq: OEQ EQ EQ;
        ne: UNE NE NE;
        lt: OLT SLT ULT;
        le: OLE SLE ULE;
        gt: OGT SGT UGT;
        ge: OGE SGE UGE;
    }

    pub fn with(self, value: Value<'a>) -> Self {
        Self { value, ..self }
    }

    pub fn with_sign(self, signed: bool) -> Self {
        Self { signed, ..self }
    }

    pub fn unsigned(self) -> Self {
        self.with_sign(false)
    }

    /// A literal of this expression's type.
    pub fn constant(self, literal: impl Operand<'a>) -> Self {
        literal.like(self)
    }

    pub fn ty(self) -> Type<'a> {
        self.value.ty()
    }

    pub fn is_float(self) -> bool {
        self.ty().scalar().is_float()
    }

    /// The bits of a number, or of each in a vector.
    pub fn width(self) -> u32 {
        self.ty().bits().expect("only numbers are asked for their width")
    }

    fn by_kind<T>(self, float: T, signed: T, unsigned: T) -> T {
        match (self.is_float(), self.signed) {
            (true, _) => float,
            (false, true) => signed,
            (false, false) => unsigned,
        }
    }

    /// `yes` if this condition holds, and else `no`.
    pub fn select(self, yes: Self, no: impl Operand<'a>) -> Self {
        yes.with(self.body.ir.select(self.value, yes.value, no.like(yes).value))
    }

    /// This value, but `other` where the condition holds.
    pub fn unless(self, condition: Self, other: impl Operand<'a>) -> Self {
        condition.select(other.like(self).with_sign(self.signed), self)
    }

    /// The smaller; of floats, this one if either is a NaN, which makes it one instruction.
    pub fn min(self, other: impl Operand<'a>) -> Self {
        self.unless(other.like(self).with_sign(self.signed).lt(self), other)
    }

    /// The larger; of floats, this one if either is a NaN.
    pub fn max(self, other: impl Operand<'a>) -> Self {
        self.unless(other.like(self).with_sign(self.signed).gt(self), other)
    }

    /// A NaN stays one.
    pub fn clamp(self, low: impl Operand<'a>, high: impl Operand<'a>) -> Self {
        self.max(low).min(high)
    }

    pub fn abs(self) -> Self {
        if self.is_float() { self.apply("llvm.fabs", []) } else { self.with_flag("llvm.abs") }
    }

    /// Calls an intrinsic that is overloaded on this, its first argument.
    pub fn apply<const N: usize>(self, intrinsic: &str, others: [Self; N]) -> Self {
        let arguments: Vec<_> = [self].iter().chain(&others).map(|each| each.value).collect();
        self.with(self.body.ir.apply(intrinsic, &arguments))
    }

    /// Calls an intrinsic whose second argument would make an edge case poison.
    pub fn with_flag(self, intrinsic: &str) -> Self {
        self.apply(intrinsic, [self.body.bool(false)])
    }

    /// Converts a number as C would. A float that fits no integer gives poison.
    pub fn to(self, ty: Type<'a>) -> Self {
        let signed = self.signed && self.width() > 1;
        let opcode = match (self.is_float(), ty.scalar().is_float()) {
            (false, false) => return self.with(self.body.ir.resize(self.value, ty, signed)),
            (true, true) if ty.bits() > self.ty().bits() => Opcode::FPExt,
            (true, true) => Opcode::FPTrunc,
            (true, false) if signed => Opcode::FPToSI,
            (true, false) => Opcode::FPToUI,
            (false, true) if signed => Opcode::SIToFP,
            (false, true) => Opcode::UIToFP,
        };
        self.with(self.body.ir.cast(opcode, self.value, ty))
    }

    pub fn to_int(self, bits: u32) -> Self {
        self.to(self.body.context().int(bits).shaped_like(self.ty()))
    }

    pub fn to_float(self, bits: u32) -> Self {
        self.to(self.body.context().float(bits).shaped_like(self.ty()))
    }

    pub fn bitcast(self, ty: Type<'a>) -> Self {
        self.with(self.body.ir.bitcast(self.value, ty))
    }

    /// The integer with a number's bits.
    pub fn bits(self) -> Self {
        self.bitcast(self.body.context().int(self.width()).shaped_like(self.ty()))
    }

    /// The float with an integer's bits.
    pub fn as_float(self) -> Self {
        self.bitcast(self.body.context().float(self.width()).shaped_like(self.ty())).with_sign(true)
    }

    /// Any value in place of poison.
    pub fn freeze(self) -> Self {
        self.with(self.body.ir.freeze(self.value))
    }

    /// A member of a vector, an array or a struct; a scalar is each of its own.
    pub fn at(self, index: usize) -> Self {
        if self.ty().member_count() == 0 {
            return self;
        }
        self.with(self.body.ir.extract(self.value, index as u32))
    }

    /// All members, or a scalar itself.
    pub fn members(self) -> Vec<Self> {
        (0..self.ty().member_count().max(1) as usize).map(|index| self.at(index)).collect()
    }

    /// This pointer, moved by a count of elements.
    pub fn step(self, element: Type<'a>, count: Self) -> Self {
        self.with(self.body.ir.gep(element, self.value, &[count.to_int(64).value]))
    }

    /// Loads a number or a vector, which is aligned only as its components are.
    pub fn load(self, ty: Type<'a>) -> Self {
        self.with(self.body.ir.load_aligned(ty, self.value, component_bytes(ty)))
    }

    /// Stores a number or a vector, which is aligned only as its components are.
    pub fn store(self, data: Self) -> Value<'a> {
        self.body.ir.store_aligned(data.value, self.value, component_bytes(data.ty()))
    }
}

fn component_bytes(ty: Type<'_>) -> u32 {
    ty.bits().map_or(1, |bits| bits.div_ceil(8).next_power_of_two())
}
