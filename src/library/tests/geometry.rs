//! Functions of vectors and matrices, on examples that were worked out from their definitions.

use spirv::GlslStd450Op as Glsl;
use spirv::OpenclStd100Op::*;

use super::Operation::{Glsl as G, OpenCl as C};
use super::*;

const INFINITY: f64 = f64::INFINITY;
const SQUARE: &[f64] = &[1., 0., 2., -1., 3., 0., 0., 5., 2., 1., 4., -3., 1., 0., 5., 0.];

/// Instructions, their signature, all their operands' scalars, and their result's.
type Case<'a> = (&'a [Operation], &'a str, &'a [f64], &'a [f64]);

const CASES: &[Case] = &[
    (&[C(mad), G(Glsl::Fma)], "Tx2 Tx2 Tx2 -> Tx2", &[2., 3., 4., 5., 6., 7.], &[14., 22.]),
    (&[C(mix), G(Glsl::FMix)], "T T T -> T", &[2., 10., 0.25], &[4.]),
    (
        &[C(smoothstep), G(Glsl::SmoothStep)],
        "T T Tx3 -> Tx3",
        &[1., 5., 0., 2., 6.],
        &[0., 0.15625, 1.],
    ),
    (&[C(cross), G(Glsl::Cross)], "Tx3 Tx3 -> Tx3", &[1., 2., 3., 4., 5., 6.], &[-3., 6., -3.]),
    (&[C(cross)], "Tx4 Tx4 -> Tx4", &[1., 0., 0., 7., 0., 1., 0., 7.], &[0., 0., 1., 0.]),
    (&[C(length), C(fast_length), G(Glsl::Length)], "Tx3 -> T", &[2., -3., 6.], &[7.]),
    (&[C(length), G(Glsl::Length)], "T -> T", &[-2.], &[2.]),
    (&[C(distance), C(fast_distance), G(Glsl::Distance)], "Tx2 Tx2 -> T", &[1., 1., 4., 5.], &[5.]),
    (
        &[C(normalize), C(fast_normalize), G(Glsl::Normalize)],
        "Tx2 -> Tx2",
        &[3., -4.],
        &[0.6, -0.8],
    ),
    (&[C(normalize), C(fast_normalize)], "Tx2 -> Tx2", &[0., 0.], &[0., 0.]),
    (&[C(normalize)], "Tx3 -> Tx3", &[5., -INFINITY, 1.], &[0., -1., 0.]),
    (&[G(Glsl::FaceForward)], "Tx2 Tx2 Tx2 -> Tx2", &[1., 2., 1., 0., 1., 0.], &[-1., -2.]),
    (&[G(Glsl::FaceForward)], "Tx2 Tx2 Tx2 -> Tx2", &[1., 2., 1., 0., -1., 0.], &[1., 2.]),
    (&[G(Glsl::Reflect)], "Tx2 Tx2 -> Tx2", &[3., -4., 0., 1.], &[3., 4.]),
    (&[G(Glsl::Refract)], "Tx2 Tx2 T -> Tx2", &[0.8, -0.6, 0., 1., 0.75], &[0.6, -0.8]),
    (&[G(Glsl::Refract)], "Tx2 Tx2 T -> Tx2", &[0.8, -0.6, 0., 1., 1.5], &[0., 0.]),
    (&[G(Glsl::Determinant)], "Tx2x2 -> T", &[1., 2., 3., 4.], &[-2.]),
    (&[G(Glsl::Determinant)], "Tx3x3 -> T", &[6., 1., 1., 4., -2., 5., 2., 8., 7.], &[-306.]),
    (&[G(Glsl::Determinant)], "Tx4x4 -> T", SQUARE, &[30.]),
    (&[G(Glsl::MatrixInverse)], "Tx2x2 -> Tx2x2", &[1., 2., 3., 4.], &[-2., 1., 1.5, -0.5]),
];

fn assert_close(operation: Operation, format: Float, got: &[f64], expected: &[f64]) {
    let close = |(&x, &y): (&f64, &f64)| (x - y).abs() <= 3.0 * format.ulp(y);
    let all_close = got.len() == expected.len() && got.iter().zip(expected).all(close);
    assert!(all_close, "{operation:?} in f{}: {got:?}, not {expected:?}", format.bits);
}

#[test]
fn worked_examples() {
    for &(operations, signature, operands, expected) in CASES {
        for (&operation, format) in
            operations.iter().flat_map(|op| FLOATS.map(|format| (op, format)))
        {
            let got =
                Compiled::new(operation, &format.spell(signature)).call_floats(format, operands);
            assert_close(operation, format, &got, expected);
        }
    }
}

#[test]
fn opencls_lengths_survive_the_whole_range() {
    for format in [SINGLE, DOUBLE] {
        let size = Compiled::new(C(length), &format.spell("Tx2 -> T"));
        let direction = Compiled::new(C(normalize), &format.spell("Tx2 -> Tx2"));
        for exponent in 1 - format.bias - format.mantissa..format.bias - 1 {
            let unit = f64::from(exponent).exp2();
            let vector = [3.0 * unit, 4.0 * unit];
            assert_close(C(length), format, &size.call_floats(format, &vector), &[5.0 * unit]);
            assert_close(
                C(normalize),
                format,
                &direction.call_floats(format, &vector),
                &[0.6, 0.8],
            );
        }
    }
}

#[test]
fn a_matrix_times_its_inverse_is_the_identity() {
    for size in [3, 4] {
        let m = &SQUARE[16 - size * size..];
        let code = Compiled::new(
            G(Glsl::MatrixInverse),
            &format!("f64x{size}x{size} -> f64x{size}x{size}"),
        );
        let inverse = code.call_floats(DOUBLE, m);
        for (column, row) in (0..size * size).map(|at| (at / size, at % size)) {
            let sum: f64 = (0..size).map(|k| m[k * size + row] * inverse[column * size + k]).sum();
            assert!((sum - f64::from(column == row)).abs() < 1e-12, "{inverse:?}");
        }
    }
}
