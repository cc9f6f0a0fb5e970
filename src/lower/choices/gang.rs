//! The work-items that run at once: a *gang* is a block of *parts*, each one vector of lanes.

use std::fmt;

use crate::llvm::Type;
use crate::lower::analysis::ShapeScope;
use crate::primitive::Axis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gang {
    /// Parts along the lanes' own axis.
    pub columns: u32,
    /// Parts along the next axis.
    pub rows: u32,
}

impl Gang {
    pub const SINGLE: Self = Self { columns: 1, rows: 1 };

    pub fn parts(self) -> usize {
        (self.columns * self.rows) as usize
    }

    /// The column and the row of a part.
    pub fn place(self, part: usize) -> [u32; 2] {
        [part as u32 % self.columns, part as u32 / self.columns]
    }

    /// In code of one lane: how many neighbouring parts keep their vectors of this type in one register.
    pub fn parts_in_register(self, ty: Type<'_>, register_bits: u32) -> u32 {
        match ty.lanes().zip(ty.bits()).map(|(count, bits)| count * bits) {
            Some(bits @ (128 | 256)) => {
                (register_bits / bits).clamp(1, 1 << self.columns.trailing_zeros())
            }
            _ => 1,
        }
    }

    pub fn scope(self) -> ShapeScope {
        if self == Self::SINGLE { ShapeScope::Part } else { ShapeScope::Parts }
    }
}

impl fmt::Display for Gang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.columns, self.rows)
    }
}

/// The axes of the three work-item loops, from the innermost out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes {
    pub lanes: Axis,
    pub rows: Axis,
    pub planes: Axis,
}

impl Axes {
    /// The two axes must differ.
    pub fn new(lanes: Axis, rows: Axis) -> Self {
        Self { lanes, rows, planes: Axis::ALL[3 - lanes as usize - rows as usize] }
    }

    pub fn in_order(self) -> [Axis; 3] {
        [self.lanes, self.rows, self.planes]
    }

    /// The loop that counts along an axis, from the innermost out.
    pub fn position(self, axis: Axis) -> usize {
        self.in_order().iter().take_while(|&&other| other != axis).count()
    }
}
