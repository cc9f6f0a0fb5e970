//! The functions of floats that have one right result.

use spirv::OpenclStd100Op::*;
use spirv::{GlslStd450Op as Glsl, Op};

use super::Operation::{Core, Glsl as G, OpenCl as C};
use super::*;

/// A result, or `None` where the specification leaves it open.
type Reference = fn(&[f64]) -> Option<f64>;

/// The operands, unless a NaN or a second zero among them leaves their order open.
fn ordered(x: &[f64]) -> Option<&[f64]> {
    (!x.iter().any(|x| x.is_nan()) && x.iter().filter(|&&x| x == 0.0).count() < 2).then_some(x)
}

/// The larger or the smaller by a C function, which may give either of two zeros.
fn either(x: &[f64], choose: fn(f64, f64) -> f64) -> Option<f64> {
    let chosen = if x[0].is_nan() {
        x[1]
    } else if x[1].is_nan() {
        x[0]
    } else {
        choose(x[0], x[1])
    };
    (x[0] != 0.0 || x[1] != 0.0).then_some(chosen)
}

fn by_size(x: &[f64], choose: fn(f64, f64) -> f64) -> Option<f64> {
    match choose(x[0].abs(), x[1].abs()) {
        _ if ordered(x).is_none() || x[0].abs() == x[1].abs() => either(x, choose),
        size => Some(if size == x[0].abs() { x[0] } else { x[1] }),
    }
}

const FUNCTIONS: &[(&[Operation], usize, Reference)] = &[
    (&[C(ceil), G(Glsl::Ceil)], 1, |x| Some(x[0].ceil())),
    (&[C(floor), G(Glsl::Floor)], 1, |x| Some(x[0].floor())),
    (&[C(trunc), G(Glsl::Trunc)], 1, |x| Some(x[0].trunc())),
    (&[C(rint), G(Glsl::RoundEven), G(Glsl::Round)], 1, |x| Some(x[0].round_ties_even())),
    (&[C(round)], 1, |x| Some(x[0].round())),
    (&[C(fabs), G(Glsl::FAbs)], 1, |x| Some(x[0].abs())),
    (&[G(Glsl::Fract)], 1, |x| Some(x[0] - x[0].floor())),
    (&[C(logb)], 1, |x| Some(c::logb(x[0]))),
    (&[C(native_recip), C(half_recip)], 1, |x| Some(1.0 / x[0])),
    (&[C(sign), G(Glsl::FSign)], 1, |x| {
        Some(if x[0].is_nan() {
            0.0
        } else if x[0] == 0.0 {
            x[0]
        } else {
            x[0].signum()
        })
    }),
    (&[C(native_divide), C(half_divide)], 2, |x| Some(x[0] / x[1])),
    (&[C(copysign)], 2, |x| Some(x[0].copysign(x[1]))),
    (&[C(fdim)], 2, |x| Some(if x[0] <= x[1] { 0.0 } else { x[0] - x[1] })),
    (&[C(fmax), G(Glsl::NMax)], 2, |x| either(x, f64::max)),
    (&[C(fmin), G(Glsl::NMin)], 2, |x| either(x, f64::min)),
    (&[C(fmax_common), G(Glsl::FMax)], 2, |x| ordered(x).map(|x| x[0].max(x[1]))),
    (&[C(fmin_common), G(Glsl::FMin)], 2, |x| ordered(x).map(|x| x[0].min(x[1]))),
    (&[C(maxmag)], 2, |x| by_size(x, f64::max)),
    (&[C(minmag)], 2, |x| by_size(x, f64::min)),
    (&[C(fmod), Core(Op::FRem)], 2, |x| Some(x[0] % x[1])),
    (&[Core(Op::FMod)], 2, |x| Some((x[0] * x[1].signum()).rem_euclid(x[1].abs()).copysign(x[1]))),
    (&[C(remainder)], 2, |x| Some(c::remainder(x[0], x[1]))),
    (&[C(step), G(Glsl::Step)], 2, |x| Some(if x[1] < x[0] { 0.0 } else { 1.0 })),
    (&[C(fclamp), G(Glsl::FClamp), G(Glsl::NClamp)], 3, |x| {
        let low = ordered(&x[1..]).filter(|ends| ends[0] <= ends[1]).map(|ends| ends[0])?;
        if x[0].is_nan() { Some(low) } else { ordered(x).map(|x| x[0].clamp(low, x[2])) }
    }),
];

/// Runs a check on the code for each CPU and format.
fn for_all(operation: Operation, signature: &str, check: impl Fn(&Compiled, Float)) {
    for cpu in cpus() {
        for format in FLOATS {
            println!("{operation:?} f{} on {}", format.bits, cpu.name);
            check(&Compiled::on(&cpu, &builtin(operation), &format.spell(signature)), format);
        }
    }
}

fn expect(format: Float, operands: &[f64], got: u64, exact: f64) {
    let (got, expected) = (format.decode(got), format.round(exact));
    assert!(same(got, expected), "{operands:?} gave {got:e}, not {expected:e}");
}

fn encoded(format: Float, operands: &[f64], more: &[u64]) -> Vec<u64> {
    operands.iter().map(|&x| format.encode(x)).chain(more.iter().copied()).collect()
}

#[test]
fn functions_are_exact() {
    for &(operations, count, reference) in FUNCTIONS {
        for &operation in operations {
            for_all(operation, &format!("{}-> T", "T ".repeat(count)), |code, format| {
                for x in format.operands(count).iter().step_by(count) {
                    if let Some(exact) = reference(x) {
                        expect(format, x, code.call(&encoded(format, x, &[]))[0], exact);
                    }
                }
            });
        }
    }
}

#[test]
fn fma_rounds_once() {
    for_all(C(fma), "T T T -> T", |code, format| {
        // The last two sums are just short of a tie, which a wider format rounds them to.
        let (tiny, ulp) = (format.ulp(1.0) / 2.0, format.ulp(1.0));
        let ties = [1.0, -1.0].map(|s| vec![s * tiny * (1.0 + ulp), 1.0 - ulp, s * (1.0 + ulp)]);
        for x in format.operands(3).into_iter().chain(ties) {
            let exact = match format {
                SINGLE => (x[0] as f32).mul_add(x[1] as f32, x[2] as f32).into(),
                _ => x[0].mul_add(x[1], x[2]),
            };
            expect(format, &x, code.call(&encoded(format, &x, &[]))[0], exact);
        }
    });
}

#[test]
fn nextafter_steps_once() {
    for_all(C(nextafter), "T T -> T", |code, format| {
        for x in format.operands(2) {
            let (bits, towards) = (format.encode(x[0]), x[1]);
            let next = match x[0] {
                from if from.is_nan() || towards.is_nan() => f64::NAN,
                from if from == towards => towards,
                0.0 => format.decode(1).copysign(towards),
                from => format.decode(if (from < towards) == (from > 0.0) {
                    bits + 1
                } else {
                    bits - 1
                }),
            };
            expect(format, &x, code.call(&encoded(format, &x, &[]))[0], next);
        }
    });
}

/// Checks a function of floats with two results, in a struct or with the second through a pointer.
fn check_pairs(operation: Operation, signature: &str, check: impl Fn(Float, &[f64], u64, u64)) {
    for_all(operation, signature, |code, format| {
        let by_pointer = signature.contains('p');
        for x in format.operands(code.inputs - usize::from(by_pointer)) {
            let mut second = 0_u64;
            let pointer = [address(&mut second)];
            let results = code.call(&encoded(format, &x, &pointer[..by_pointer.into()]));
            check(format, &x, results[0], *results.get(1).unwrap_or(&second));
        }
    });
}

#[test]
fn floats_split_into_their_parts() {
    for (operation, signature) in
        [(C(frexp), "T p -> T"), (G(Glsl::Frexp), "T p -> T"), (G(Glsl::FrexpStruct), "T -> T,i32")]
    {
        check_pairs(operation, signature, |format, x, fraction, exponent| {
            let mut expected = 0;
            expect(format, x, fraction, c::frexp(x[0], &mut expected));
            assert_eq!(exponent as i32, expected, "{x:?}");
        });
    }
    for (operation, signature) in
        [(C(modf), "T p -> T"), (G(Glsl::Modf), "T p -> T"), (G(Glsl::ModfStruct), "T -> T,T")]
    {
        check_pairs(operation, signature, |format, x, fraction, whole| {
            expect(
                format,
                x,
                fraction,
                if x[0].is_infinite() { 0.0 } else { x[0].fract() }.copysign(x[0]),
            );
            expect(format, x, whole, x[0].trunc());
        });
    }
    check_pairs(C(fract), "T p -> T", |format, x, fraction, whole| {
        let expected = match x[0] {
            x if x.is_nan() || x == 0.0 => x,
            x if x.is_infinite() => 0_f64.copysign(x),
            x => (x - x.floor()).min(format.decode(format.encode(1.0) - 1)),
        };
        expect(format, x, fraction, expected);
        expect(format, x, whole, x[0].floor());
    });
}

#[test]
fn remquo_gives_seven_bits() {
    check_pairs(C(remquo), "T T p -> T", |format, x, rest, quotient| {
        let expected = c::remainder(x[0], x[1]);
        expect(format, x, rest, expected);
        if expected.is_nan() || (x[0] / x[1]).abs() < 1e14 {
            let whole = (x[0] / x[1] - expected / x[1]).round() as i64;
            assert_eq!(i64::from(quotient as i32), whole % 128, "{x:?}");
        }
    });
}

#[test]
fn exponents_are_read_and_added() {
    for_all(C(ilogb), "T -> i32", |code, format| {
        for x in format.operands(1) {
            let expected = if x[0].is_nan() { i32::MAX } else { c::logb(x[0]) as i32 };
            assert_eq!(code.call(&encoded(format, &x, &[]))[0] as i32, expected, "{x:?}");
        }
    });
    for operation in [C(ldexp), G(Glsl::Ldexp)] {
        for_all(operation, "T i32 -> T", |code, format| {
            let mut random = Random(4);
            for x in format.operands(1) {
                let n = random.next() as i32 >> [0, 19, 22, 26][random.next() as usize % 4];
                let got = code.call(&encoded(format, &x, &[n as u64]))[0];
                expect(format, &[x[0], n.into()], got, c::ldexp(x[0], n));
            }
        });
    }
}

#[test]
fn nan_is_quiet_and_carries_its_code() {
    assert_eq!(Compiled::new(C(nan), "i16 -> f16").call(&[5]), [0x7E05]);
    assert_eq!(Compiled::new(C(nan), "i32 -> f32").call(&[5]), [0x7FC0_0005]);
    assert_eq!(Compiled::new(C(nan), "i64 -> f64").call(&[5]), [0x7FF8_0000_0000_0005]);
}
