//! Expressions of unsigned integers: each is text together with its meaning.

use std::rc::Rc;

use super::machine::{Address, Machine};
use super::types::{signed, signed_type, truncate};

pub type Meaning<T> = Rc<dyn Fn(&Machine, usize) -> T>;

#[derive(Clone)]
pub struct Expression {
    pub text: String,
    pub bits: u32,
    /// Its value for a work-item.
    pub value: Meaning<u64>,
}

/// A scalar in memory.
#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub bits: u32,
    pub address: Meaning<Address>,
}

/// A pattern and its meaning. In the pattern `A` and `B` are the operands, `U` is their type, `S` its
/// signed twin, and `N` its width less one.
pub type Operator = (&'static str, fn(u64, u64, u32) -> u64);

pub const ADD: Operator = ("A + B", |a, b, _| a.wrapping_add(b));
pub const SUBTRACT: Operator = ("A - B", |a, b, _| a.wrapping_sub(b));
pub const MULTIPLY: Operator = ("1u * A * B", |a, b, _| a.wrapping_mul(b));
pub const AND: Operator = ("A & B", |a, b, _| a & b);
pub const OR: Operator = ("A | B", |a, b, _| a | b);
pub const XOR: Operator = ("A ^ B", |a, b, _| a ^ b);
pub const MIN: Operator = ("min(A, B)", |a, b, _| a.min(b));
pub const MAX: Operator = ("max(A, B)", |a, b, _| a.max(b));
pub const SIGNED_MIN: Operator =
    ("min(S(A), S(B))", |a, b, bits| signed(a, bits).min(signed(b, bits)) as u64);
pub const SIGNED_MAX: Operator =
    ("max(S(A), S(B))", |a, b, bits| signed(a, bits).max(signed(b, bits)) as u64);
pub const SHIFT_RIGHT: Operator = ("A >> (B & U(N))", |a, b, bits| a >> (b % u64::from(bits)));
pub const BELOW: Operator = ("A < B", |a, b, _| (a < b).into());
pub const AT_LEAST: Operator = ("A >= B", |a, b, _| (a >= b).into());
pub const EQUAL: Operator = ("A == B", |a, b, _| (a == b).into());
/// Only for a divisor that is not 0.
pub const REMAINDER: Operator = ("A % B", |a, b, _| a % b);

pub const ARITHMETIC: &[Operator] = &[
    ADD,
    ADD,
    SUBTRACT,
    MULTIPLY,
    AND,
    OR,
    XOR,
    XOR,
    MIN,
    MAX,
    SIGNED_MIN,
    SIGNED_MAX,
    SHIFT_RIGHT,
    ("1u * A << (B & U(N))", |a, b, bits| a << (b % u64::from(bits))),
    ("S(A) >> (B & U(N))", |a, b, bits| (signed(a, bits) >> (b % u64::from(bits))) as u64),
    ("U(popcount(A)) + B", |a, b, _| u64::from(a.count_ones()).wrapping_add(b)),
    ("bool(B) ? U(A / B) : U(1)", |a, b, _| a.checked_div(b).unwrap_or(1)),
    ("A % (B | U(1))", |a, b, _| a % (b | 1)),
    ("S(B) > S(0) ? S(S(A) / S(B)) : S(2)", |a, b, bits| match signed(b, bits) {
        by @ 1.. => (signed(a, bits) / by) as u64,
        _ => 2,
    }),
    ("uint(float(A & U(255)) * float(B & U(255)))", |a, b, _| (a & 255) * (b & 255)),
];

/// GLSL has no remainder of negative numbers.
pub const SIGNED_REMAINDER: Operator =
    ("S(B) < -1 ? S(A) % S(B) : 3", |a, b, bits| match signed(b, bits) {
        by @ ..-1 => (signed(a, bits) % by) as u64,
        _ => 3,
    });

pub const COMPARISONS: &[Operator] = &[
    BELOW,
    EQUAL,
    ("A != B", |a, b, _| (a != b).into()),
    AT_LEAST,
    ("S(A) < S(B)", |a, b, bits| (signed(a, bits) < signed(b, bits)).into()),
    ("S(A) > S(B)", |a, b, bits| (signed(a, bits) > signed(b, bits)).into()),
];

pub const CONNECTIVES: &[Operator] = &[
    ("bool(A) && bool(B)", |a, b, _| (a != 0 && b != 0).into()),
    ("bool(A) || bool(B)", |a, b, _| (a != 0 || b != 0).into()),
];

impl Expression {
    /// `text` must bind as tightly as a call, and have the unsigned type of that width.
    pub fn new(text: String, bits: u32, value: impl Fn(&Machine, usize) -> u64 + 'static) -> Self {
        let value = Rc::new(move |machine: &Machine, item| truncate(value(machine, item), bits));
        Self { text, bits, value }
    }

    pub fn number(value: u64) -> Self {
        Self::new(format!("{}u", value as u32), 32, move |_, _| value)
    }

    /// The same value, which glslang does not take for a constant.
    pub fn unfolded(&self) -> Self {
        Self { text: format!("unfolded({})", self.text), ..self.clone() }
    }

    pub fn resize(&self, bits: u32) -> Self {
        let value = self.value.clone();
        match bits == self.bits {
            true => self.clone(),
            false => {
                Self::new(format!("u{}({})", signed_type(bits), self.text), bits, move |m, i| {
                    value(m, i)
                })
            }
        }
    }

    pub fn sign_extend(&self, bits: u32) -> Self {
        let (value, from) = (self.value.clone(), self.bits);
        let text = format!("u{}({}({}))", signed_type(bits), signed_type(from), self.text);
        Self::new(text, bits, move |m, i| signed(value(m, i), from) as u64)
    }

    /// The result has this operand's type, and the other is converted to it.
    pub fn apply(&self, (pattern, meaning): Operator, other: &Self) -> Self {
        let (bits, other, ty) = (self.bits, other.resize(self.bits), signed_type(self.bits));
        let expand = |letter| match letter {
            'A' => self.text.clone(),
            'B' => other.text.clone(),
            'S' => ty.into(),
            'U' => format!("u{ty}"),
            'N' => (bits - 1).to_string(),
            _ => letter.into(),
        };
        let text = format!("U({pattern})").chars().map(expand).collect();
        let (a, b) = (self.value.clone(), other.value);
        Self::new(text, bits, move |m, i| meaning(a(m, i), b(m, i), bits))
    }

    pub fn with(&self, operator: Operator, number: u64) -> Self {
        self.apply(operator, &Self::number(number))
    }

    /// Evaluates only the one that this condition chooses.
    pub fn choose(&self, yes: &Self, no: &Self) -> Self {
        let (condition, yes, no) = (self.clone(), yes.clone(), no.resize(yes.bits));
        let text =
            format!("u{}(bool({}) ? {} : {})", signed_type(yes.bits), self.text, yes.text, no.text);
        Self::new(text, yes.bits, move |m, i| {
            (if condition.holds(m, i) { &yes } else { &no }.value)(m, i)
        })
    }

    pub fn holds(&self, machine: &Machine, item: usize) -> bool {
        (self.value)(machine, item) != 0
    }
}

impl Place {
    pub fn load(&self) -> Expression {
        let (address, bits) = (self.address.clone(), self.bits);
        Expression::new(self.text.clone(), bits, move |m, i| m.read(i, address(m, i), bits))
    }

    /// An element of the array of `bits` that starts here, in the address space `space`.
    pub fn view(&self, space: &str, bits: u32, index: &Expression) -> Self {
        let text = format!("(({space} u{} *)&{})[{}]", signed_type(bits), self.text, index.text);
        let (start, index) = (self.address.clone(), index.value.clone());
        let address = Rc::new(move |m: &Machine, i| {
            let (array, offset) = start(m, i);
            (array, offset + index(m, i) as usize * bits as usize / 8)
        });
        Self { text, bits, address }
    }
}
