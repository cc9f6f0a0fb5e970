//! The inexact functions against their limits, over their whole domain.
//!
//! The reference is the C library in doubles. That is exact for halves and floats, and for doubles
//! its own error counts against ours.

use std::f64::consts::PI;

use spirv::GlslStd450Op as Glsl;
use spirv::OpenclStd100Op::{self as OpenCl, *};

use super::*;

type Reference = fn(&[f64]) -> f64;

/// Each function, its count of operands, OpenCL's limit in ULPs and its reference.
const LIMITS: &[(OpenCl, usize, f64, Reference)] = &[
    (acos, 1, 4.0, |x| x[0].acos()),
    (acosh, 1, 4.0, |x| c::acosh(x[0])),
    (acospi, 1, 5.0, |x| x[0].acos() / PI),
    (asin, 1, 4.0, |x| x[0].asin()),
    (asinh, 1, 4.0, |x| c::asinh(x[0])),
    (asinpi, 1, 5.0, |x| x[0].asin() / PI),
    (atan, 1, 5.0, |x| x[0].atan()),
    (atan2, 2, 6.0, |x| x[0].atan2(x[1])),
    (atan2pi, 2, 6.0, |x| x[0].atan2(x[1]) / PI),
    (atanh, 1, 5.0, |x| c::atanh(x[0])),
    (atanpi, 1, 5.0, |x| x[0].atan() / PI),
    (cbrt, 1, 2.0, |x| cube_root(x[0])),
    (cos, 1, 4.0, |x| x[0].cos()),
    (cosh, 1, 4.0, |x| x[0].cosh()),
    (cospi, 1, 4.0, |x| cos_pi(x[0])),
    (degrees, 1, 2.0, |x| x[0].to_degrees()),
    (erf, 1, 16.0, |x| c::erf(x[0])),
    (erfc, 1, 16.0, |x| c::erfc(x[0])),
    (exp, 1, 3.0, |x| x[0].exp()),
    (exp2, 1, 3.0, |x| x[0].exp2()),
    (exp10, 1, 3.0, |x| 10_f64.powf(x[0])),
    (expm1, 1, 3.0, |x| x[0].exp_m1()),
    (hypot, 2, 4.0, |x| x[0].hypot(x[1])),
    (lgamma, 1, 16.0, |x| c::lgamma(x[0])),
    (log, 1, 3.0, |x| x[0].ln()),
    (log2, 1, 3.0, |x| x[0].log2()),
    (log10, 1, 3.0, |x| x[0].log10()),
    (log1p, 1, 2.0, |x| x[0].ln_1p()),
    (pow, 2, 16.0, |x| x[0].powf(x[1])),
    (powr, 2, 16.0, pow_r),
    (radians, 1, 2.0, |x| x[0].to_radians()),
    (rsqrt, 1, 2.0, |x| 1.0 / x[0].sqrt()),
    (sin, 1, 4.0, |x| x[0].sin()),
    (sinh, 1, 4.0, |x| x[0].sinh()),
    (sinpi, 1, 4.0, |x| sin_pi(x[0])),
    (sqrt, 1, 0.5, |x| x[0].sqrt()),
    (tan, 1, 5.0, |x| x[0].tan()),
    (tanh, 1, 5.0, |x| x[0].tanh()),
    (tanpi, 1, 6.0, |x| sin_pi(x[0]) / cos_pi(x[0])),
    (tgamma, 1, 16.0, |x| c::tgamma(x[0])),
];

/// glibc's own error can pass OpenCL's limit, so a step of Newton's with an exact residue mends it.
fn cube_root(x: f64) -> f64 {
    if !x.cbrt().is_normal() {
        return x.cbrt();
    }
    // Scaled so that the residue does not underflow.
    let scale = 2_f64.powi(if x.abs() < 1.0 { 100 } else { -100 });
    let (root, cube) = (x.cbrt() * scale, x * scale.powi(3));
    let square = root * root;
    let residue = square.mul_add(root, -cube) + root.mul_add(root, -square) * root;
    (root - residue / (3.0 * square)) / scale
}

fn sin_pi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let size = ((turn % 1.0).min(1.0 - turn % 1.0) * PI).sin();
    (if turn > 1.0 { -size } else { size }) * x.signum()
}

fn cos_pi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    ((0.5 - if turn > 1.0 { 2.0 - turn } else { turn }) * PI).sin()
}

fn pow_r(x: &[f64]) -> f64 {
    if (x[0].ln() * x[1]).is_nan() { f64::NAN } else { x[0].abs().powf(x[1]) }
}

/// The error in ULPs. A zero, an infinity or a NaN that is the true result must be met exactly.
fn error(format: Float, got: f64, exact: f64) -> f64 {
    let vanished = format == DOUBLE && exact == 0.0 && got != 0.0;
    if same(got, format.round(exact)) {
        0.0
    } else if !(got - exact).is_finite() || exact == 0.0 && !vanished {
        f64::INFINITY
    } else {
        (got - exact).abs() / format.ulp(exact)
    }
}

/// Checks the worst of these errors, each with its operands, on each CPU and in each format.
fn sweep(
    op: OpenCl,
    signature: &str,
    limit: f64,
    errors: impl Fn(&Compiled, Float) -> Vec<(f64, Vec<f64>)>,
) {
    for (cpu, format) in cpus().iter().flat_map(|cpu| FLOATS.map(|format| (cpu, format))) {
        let code = Compiled::on(cpu, &builtin(Operation::OpenCl(op)), &format.spell(signature));
        let (worst, at) =
            errors(&code, format).into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let report = format!("{op:?} f{} on {}: {worst:.2} ULP at {at:?}", format.bits, cpu.name);
        println!("{report}");
        assert!(worst <= if format == HALF { 1.0 } else { limit }, "{report}");
    }
}

#[test]
fn functions_keep_opencls_limits() {
    for &(op, count, limit, reference) in LIMITS {
        sweep(op, &format!("{}-> T", "T ".repeat(count)), limit, |code, format| {
            let measure =
                |x: Vec<f64>| (error(format, code.call_floats(format, &x)[0], reference(&x)), x);
            format.operands(count).into_iter().map(measure).collect()
        });
    }
}

/// The error of a logarithm counts most where the base is near 1 and the result near an end of
/// the range.
#[test]
fn extreme_powers_keep_opencls_limits() {
    sweep(pow, "T T -> T", 16.0, |code, format| {
        let mut random = Random(1);
        let measure = |_| {
            let x = format.round(0.5 + 1.5 * random.unit());
            let y = format.round(f64::from(format.bias) * (2.1 * random.unit() - 1.05) / x.log2());
            (error(format, code.call_floats(format, &[x, y])[0], x.powf(y)), vec![x, y])
        };
        (0..samples()).map(measure).collect()
    });
}

#[test]
fn integer_powers_and_roots_keep_opencls_limits() {
    let root: Reference = |x| match (x[0], x[1]) {
        (_, 0.0) => f64::NAN,
        (x, n) if n % 2.0 == 0.0 && x < 0.0 => f64::NAN,
        (x, n) => {
            // The reciprocal's rounding error is made good to first order.
            let (y, size) = (1.0 / n, x.abs());
            let lost = if size > 0.0 && size.is_finite() {
                y.mul_add(-n, 1.0) / n * size.ln()
            } else {
                0.0
            };
            size.powf(y) * (1.0 + lost) * if n % 2.0 == 0.0 { 1.0 } else { x.signum() }
        }
    };
    for (op, reference) in [(pown, (|x| x[0].powf(x[1])) as Reference), (rootn, root)] {
        sweep(op, "T i32 -> T", 16.0, |code, format| {
            let mut random = Random(2);
            let measure = |x: Vec<f64>| {
                let n = random.next() as i32 >> (random.next() % 32);
                let got = format.decode(code.call(&[format.encode(x[0]), n as u64])[0]);
                (error(format, got, reference(&[x[0], n.into()])), vec![x[0], n.into()])
            };
            format.operands(2).into_iter().map(measure).collect()
        });
    }
}

#[test]
fn second_results_go_through_the_pointer() {
    let mut cosines = [0.0_f32; 4];
    let angles = [0.5, -2.0, 1e9].map(|x| SINGLE.encode(x));
    let code = Compiled::new(Operation::OpenCl(sincos), "f32x3 p -> f32x3");
    let sines = code.call(&[&angles[..], &[address(&mut cosines)]].concat());
    for ((angle, sine), cosine) in angles.into_iter().zip(sines).zip(cosines) {
        assert!(error(SINGLE, SINGLE.decode(sine), SINGLE.decode(angle).sin()) <= 4.0);
        assert!(error(SINGLE, cosine.into(), SINGLE.decode(angle).cos()) <= 4.0);
    }
    assert_eq!(cosines[3], 0.0);

    let code = Compiled::new(Operation::OpenCl(lgamma_r), "f64 p -> f64");
    for (x, expected) in [(2.5_f64, 1), (-0.5, -1), (-1.5, 1), (-2.0, 0), (0.0, 0)] {
        let mut found = 7_i32;
        assert_eq!(code.call(&[x.to_bits(), address(&mut found)]), [c::lgamma(x).to_bits()]);
        assert_eq!(found, expected);
    }
}

#[test]
fn results_that_programs_count_on_are_exact() {
    const CASES: &[(OpenCl, &[f64], f64)] = &[
        (exp, &[0.0], 1.0),
        (exp2, &[-3.0], 0.125),
        (exp10, &[0.0], 1.0),
        (log2, &[1024.0], 10.0),
        (cos, &[0.0], 1.0),
        (cosh, &[0.0], 1.0),
        (cospi, &[3.0], -1.0),
        (sinpi, &[0.5], 1.0),
        (tanh, &[f64::INFINITY], 1.0),
        (erf, &[f64::INFINITY], 1.0),
        (expm1, &[f64::NEG_INFINITY], -1.0),
        (acospi, &[-1.0], 1.0),
        (atanpi, &[f64::INFINITY], 0.5),
        (atan2pi, &[f64::INFINITY, f64::NEG_INFINITY], 0.75),
        (atan2pi, &[0.0, -0.0], 1.0),
        (atan2pi, &[1.0, -0.0], 0.5),
        (atan2pi, &[f64::NEG_INFINITY, -3.0], -0.5),
        (cbrt, &[-27.0], -3.0),
        (hypot, &[3.0, 4.0], 5.0),
        (pow, &[2.0, 10.0], 1024.0),
        (pow, &[-3.0, 3.0], -27.0),
        (pow, &[10.0, 2.0], 100.0),
        (rsqrt, &[4.0], 0.5),
    ];
    for (&(op, operands, expected), cpu) in
        CASES.iter().flat_map(|case| cpus().into_iter().map(move |cpu| (case, cpu)))
    {
        for format in [SINGLE, DOUBLE] {
            let signature = format.spell(&format!("{}-> T", "T ".repeat(operands.len())));
            let code = Compiled::on(&cpu, &builtin(Operation::OpenCl(op)), &signature);
            assert_eq!(
                code.call_floats(format, operands),
                [expected],
                "{op:?} {signature} {}",
                cpu.name
            );
        }
    }
}

/// Functions with looser limits, each with its strict twin and the range of each operand on which
/// it must be within 2⁻¹⁸ of that one's reference.
#[test]
fn relaxed_functions_are_close() {
    use Operation::{Glsl as G, OpenCl as C};
    const ANGLE: &[(f64, f64)] = &[(-1000.0, 1000.0)];
    const UNIT: &[(f64, f64)] = &[(-0.999, 0.999)];
    const SMALL: &[(f64, f64)] = &[(-8.0, 8.0)];
    const LARGE: &[(f64, f64)] = &[(1.0, 1e30)];
    type Row = (OpenCl, &'static [(f64, f64)], &'static [Operation]);
    const TWINS: &[Row] = &[
        (sin, ANGLE, &[G(Glsl::Sin), C(native_sin), C(half_sin)]),
        (cos, ANGLE, &[G(Glsl::Cos), C(native_cos), C(half_cos)]),
        (tan, ANGLE, &[G(Glsl::Tan), C(native_tan), C(half_tan)]),
        (asin, UNIT, &[G(Glsl::Asin)]),
        (acos, UNIT, &[G(Glsl::Acos)]),
        (atan, ANGLE, &[G(Glsl::Atan)]),
        (atan2, &[SMALL[0], SMALL[0]], &[G(Glsl::Atan2)]),
        (sinh, SMALL, &[G(Glsl::Sinh)]),
        (cosh, SMALL, &[G(Glsl::Cosh)]),
        (tanh, ANGLE, &[G(Glsl::Tanh)]),
        (asinh, ANGLE, &[G(Glsl::Asinh)]),
        (acosh, LARGE, &[G(Glsl::Acosh)]),
        (atanh, UNIT, &[G(Glsl::Atanh)]),
        (exp, SMALL, &[G(Glsl::Exp), C(native_exp), C(half_exp)]),
        (exp2, &[(-126.0, 127.99)], &[G(Glsl::Exp2), C(native_exp2), C(half_exp2)]),
        (exp10, SMALL, &[C(native_exp10), C(half_exp10)]),
        (log, &[(0.0, 4.0)], &[G(Glsl::Log), C(native_log), C(half_log)]),
        (log2, LARGE, &[G(Glsl::Log2), C(native_log2), C(half_log2)]),
        (log10, LARGE, &[C(native_log10), C(half_log10)]),
        (pow, &[(0.0, 4.0), (0.1, 2.4)], &[G(Glsl::Pow), C(native_powr), C(half_powr)]),
        (sqrt, LARGE, &[G(Glsl::Sqrt), C(native_sqrt), C(half_sqrt)]),
        (rsqrt, LARGE, &[G(Glsl::InverseSqrt), C(native_rsqrt), C(half_rsqrt)]),
        (degrees, ANGLE, &[G(Glsl::Degrees)]),
        (radians, ANGLE, &[G(Glsl::Radians)]),
    ];
    let mut random = Random(3);
    for &(twin, ranges, operations) in TWINS {
        let reference = LIMITS.iter().find(|row| row.0 == twin).unwrap().3;
        for (&operation, cpu) in
            operations.iter().flat_map(|op| cpus().into_iter().map(move |cpu| (op, cpu)))
        {
            let signature = format!("{}-> f32", "f32 ".repeat(ranges.len()));
            let code = Compiled::on(&cpu, &builtin(operation), &signature);
            for turn in 0..300 {
                let mut fraction = || if turn < 2 { turn.into() } else { random.unit() };
                let x: Vec<_> = ranges
                    .iter()
                    .map(|(from, to)| SINGLE.round(from + (to - from) * fraction()))
                    .collect();
                let (got, exact) = (code.call_floats(SINGLE, &x)[0], reference(&x));
                let close = got == exact || (got / exact - 1.0).abs() < 4e-6;
                assert!(close, "{operation:?} of {x:?} on {}: {got}, not {exact}", cpu.name);
            }
        }
    }
}

#[test]
fn a_shaders_exponential_vanishes_and_overflows() {
    for cpu in cpus() {
        let code = Compiled::on(&cpu, &builtin(Operation::Glsl(Glsl::Exp)), "f32x4 -> f32x4");
        let results = code.call_floats(SINGLE, &[f64::NEG_INFINITY, -200.0, 0.0, 89.0]);
        assert_eq!(results, [0.0, 0.0, 1.0, f64::INFINITY]);
    }
}
