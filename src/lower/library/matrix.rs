//! Matrices, which are arrays of column vectors.

use super::Expr;
use super::call::{Call, Outcome, Refusal, promote, require};
use super::geometry::sum_of_products;
use crate::llvm::TypeKind;

/// Elements by column and then by row.
type Columns<'a> = Vec<Vec<Expr<'a>>>;

/// The elements of a matrix, or of a vector as one column.
fn columns(matrix: Expr<'_>) -> Result<Columns<'_>, Refusal> {
    let is_matrix = matches!(matrix.ty().kind(), TypeKind::Array { length: 1..=4 });
    let columns = if is_matrix { matrix.members() } else { vec![matrix] };
    require(columns[0].is_float())?;
    Ok(columns.into_iter().map(|column| promote(column).members()).collect())
}

fn operands<const N: usize>(call: Call<'_>) -> Result<[Columns<'_>; N], Refusal> {
    let all: Result<Vec<_>, _> = call.operands.iter().copied().map(columns).collect();
    all?.try_into().map_err(|_| Refusal::Types)
}

/// The result with these elements: a matrix, or a vector of them all.
fn result<'a>(call: Call<'a>, elements: Columns<'a>) -> Outcome<'a> {
    if !call.result.is_aggregate() {
        return call.gather(call.result, elements.concat());
    }
    require(call.result.member_count() == elements.len() as u64)?;
    let column = |elements| call.gather(call.result.member(0), elements);
    let columns: Result<Vec<_>, _> = elements.into_iter().map(column).collect();
    Ok(call.body.compose(call.result, &columns?))
}

fn tabulate<'a>(
    (columns, rows): (usize, usize),
    element: impl Fn(usize, usize) -> Expr<'a>,
) -> Columns<'a> {
    (0..columns).map(|column| (0..rows).map(|row| element(column, row)).collect()).collect()
}

fn transposed<'a>(m: &Columns<'a>) -> Columns<'a> {
    tabulate((m[0].len(), m.len()), |column, row| m[row][column])
}

fn product<'a>(call: Call<'a>, left: &Columns<'a>, right: &Columns<'a>) -> Outcome<'a> {
    require(left.len() == right[0].len())?;
    let element = |column: usize, row: usize| {
        sum_of_products(left.iter().zip(&right[column]).map(|(each, &factor)| (each[row], factor)))
    };
    result(call, tabulate((right.len(), left[0].len()), element))
}

pub fn transpose(call: Call<'_>) -> Outcome<'_> {
    let [m] = operands(call)?;
    result(call, transposed(&m))
}

pub fn times(call: Call<'_>) -> Outcome<'_> {
    let [left, right] = operands(call)?;
    product(call, &left, &right)
}

pub fn vector_times(call: Call<'_>) -> Outcome<'_> {
    let [vector, m] = operands(call)?;
    product(call, &transposed(&vector), &m)
}

pub fn outer_product(call: Call<'_>) -> Outcome<'_> {
    let [left, right] = operands(call)?;
    product(call, &left, &transposed(&right))
}

pub fn times_scalar(call: Call<'_>) -> Outcome<'_> {
    let [m, factor] = operands(call)?;
    result(call, tabulate((m.len(), m[0].len()), |column, row| m[column][row] * factor[0][0]))
}

fn square(call: Call<'_>) -> Result<Columns<'_>, Refusal> {
    let [m] = operands(call)?;
    require(m.len() == m[0].len() && m.len() > 1)?;
    Ok(m)
}

/// The signed determinant of a matrix less one column and row. LLVM merges the repeated minors.
fn cofactor<'a>(m: &Columns<'a>, column: usize, row: usize) -> Expr<'a> {
    let skip = |index, gap| index + usize::from(index >= gap);
    let minor = tabulate((m.len() - 1, m.len() - 1), |c, r| m[skip(c, column)][skip(r, row)]);
    if (column + row).is_multiple_of(2) { expand(&minor) } else { -expand(&minor) }
}

/// Laplace's expansion of a determinant along the first column.
fn expand<'a>(m: &Columns<'a>) -> Expr<'a> {
    match m.len() {
        1 => m[0][0],
        size => sum_of_products((0..size).map(|row| (m[0][row], cofactor(m, 0, row)))),
    }
}

pub fn determinant(call: Call<'_>) -> Outcome<'_> {
    call.gather(call.result, [expand(&square(call)?)])
}

pub fn inverse(call: Call<'_>) -> Outcome<'_> {
    let m = square(call)?;
    let scale = 1.0 / expand(&m);
    result(call, tabulate((m.len(), m.len()), |column, row| cofactor(&m, row, column) * scale))
}
