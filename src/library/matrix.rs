//! Determinants and inverses of square matrices, which are arrays of column vectors.

use super::Expr;
use super::call::{Call, Outcome, Refusal, promote, require};
use super::geometry::sum_of_products;

/// Elements by column and then by row.
type Matrix<'a> = Vec<Vec<Expr<'a>>>;

fn operand(call: Call<'_>) -> Result<Matrix<'_>, Refusal> {
    let [matrix] = call.take()?;
    let (size, first) = (matrix.ty().member_count(), matrix.at(0));
    require(size <= 4 && first.is_float() && first.ty().lanes() == Some(size as u32))?;
    Ok(matrix.members().into_iter().map(|column| promote(column).members()).collect())
}

/// The signed determinant of a matrix less one column and row. LLVM merges the repeated minors.
fn cofactor<'a>(m: &Matrix<'a>, column: usize, row: usize) -> Expr<'a> {
    let mut minor = m.clone();
    minor.remove(column);
    for elements in &mut minor {
        elements.remove(row);
    }
    if (column + row).is_multiple_of(2) { expand(&minor) } else { -expand(&minor) }
}

/// Laplace's expansion of a determinant along the first column.
fn expand<'a>(m: &Matrix<'a>) -> Expr<'a> {
    match m.len() {
        1 => m[0][0],
        size => sum_of_products((0..size).map(|row| (m[0][row], cofactor(m, 0, row)))),
    }
}

pub fn determinant(call: Call<'_>) -> Outcome<'_> {
    call.gather(call.result, [expand(&operand(call)?)])
}

pub fn inverse(call: Call<'_>) -> Outcome<'_> {
    let m = operand(call)?;
    require(call.result == call.operands[0].ty())?;
    let scale = 1.0 / expand(&m);
    let column = |column| {
        call.gather(
            call.result.member(0),
            (0..m.len()).map(|row| cofactor(&m, row, column) * scale),
        )
    };
    Ok(call.body.compose(call.result, &(0..m.len()).map(column).collect::<Result<Vec<_>, _>>()?))
}
