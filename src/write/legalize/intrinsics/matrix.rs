//! Clang's matrices, which are vectors that hold one column after another.

use super::{Expansion, Intrinsic};
use crate::Result;
use crate::llvm::{Type, Value};
use crate::write::legalize::alignment_at;

impl<'c> Intrinsic<'_, 'c> {
    pub(super) fn matrix(self, name: &str) -> Expansion<'c> {
        let (b, ty) = (self.b, self.result);
        let number = |index| self.literal(index) as usize;
        Ok(Some(match name {
            "matrix.transpose" => {
                let (cells, rows, columns) = (self.lanes(self.arguments[0])?, number(1), number(2));
                b.compose(
                    ty,
                    (0..rows * columns).map(|at| cells[at % columns * rows + at / columns]),
                )
            }
            "matrix.multiply" => self.matrix_product([number(2), number(3), number(4)])?,
            "matrix.column.major.load" => {
                let load = |(pointer, alignment)| {
                    self.volatile(b.load_aligned(ty.element(), pointer, alignment), 2)
                };
                b.compose(ty, self.cells(ty, 0)?.into_iter().map(load))
            }
            "matrix.column.major.store" => {
                let matrix = self.arguments[0];
                for (cell, (pointer, alignment)) in
                    self.lanes(matrix)?.into_iter().zip(self.cells(matrix.ty(), 1)?)
                {
                    self.volatile(b.store_aligned(cell, pointer, alignment), 3);
                }
                self.it.nothing()
            }
            _ => return Ok(None),
        }))
    }

    /// Makes an access volatile if the argument at this place says so.
    fn volatile(self, access: Value<'c>, flag: usize) -> Value<'c> {
        access.set_volatile(self.literal(flag) != 0);
        access
    }

    fn matrix_product(self, [rows, inner, columns]: [usize; 3]) -> Result<Value<'c>> {
        self.it.spend((rows * inner * columns) as u64)?;
        let (left, right) = (self.lanes(self.arguments[0])?, self.lanes(self.arguments[1])?);
        let (times, plus) =
            if self.result.element().is_float() { ("fmul", "fadd") } else { ("mul", "add") };
        let mut cells = Vec::new();
        for (row, column) in (0..rows * columns).map(|at| (at % rows, at / rows)) {
            let product =
                |at| self.fold(times, vec![left[at * rows + row], right[column * inner + at]]);
            cells.push(self.fold(plus, (0..inner).map(product).collect::<Result<_>>()?)?);
        }
        Ok(self.b.compose(self.result, cells))
    }

    /// The address and the alignment of each cell. From `first` on, the arguments are the pointer, the
    /// distance between columns, a flag, and the number of rows.
    fn cells(self, matrix: Type<'c>, first: usize) -> Result<Vec<(Value<'c>, u32)>> {
        let (b, element, layout) = (self.b, matrix.element(), self.it.module.layout());
        let (pointer, stride, rows) =
            (self.arguments[first], self.arguments[first + 1], self.literal(first + 3));
        let stated = self.call.map_or(1, |call| call.argument_alignment(first as u32));
        let alignment = alignment_at(stated as u32, layout.size(element));
        self.it.spend(matrix.member_count())?;
        let cell = |at: u64| {
            let index = b.add(
                b.mul(stride, stride.ty().const_int(at / rows)),
                stride.ty().const_int(at % rows),
            );
            (b.gep(element, pointer, &[index]), alignment)
        };
        Ok((0..matrix.member_count()).map(cell).collect())
    }
}
