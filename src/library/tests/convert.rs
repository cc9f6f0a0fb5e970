//! Conversions in every rounding mode, with and without saturation.

use spirv::FPRoundingMode::{self, RTE, RTN, RTP, RTZ};
use spirv::{GlslStd450Op as Glsl, Op};

use super::*;

type Round = fn(f64) -> f64;

const MODES: [(FPRoundingMode, Round); 4] =
    [(RTE, f64::round_ties_even), (RTZ, f64::trunc), (RTP, f64::ceil), (RTN, f64::floor)];

fn conversion(op: Op, rounding: Option<FPRoundingMode>, saturate: bool) -> Builtin {
    Builtin { rounding, saturate, ..builtin(Operation::Core(op)) }
}

/// A rounded number that may be too large for the format, as its mode treats an overflow.
fn overflow(format: Float, rounded: f64, mode: FPRoundingMode) -> f64 {
    let inwards = mode == RTZ || mode == if rounded < 0.0 { RTP } else { RTN };
    let capped = rounded.clamp(-format.largest(), format.largest());
    if inwards && rounded.is_finite() { capped } else { format.round(rounded) }
}

#[test]
fn floats_become_integers() {
    let targets = [8, 16, 32, 64].into_iter().flat_map(|bits| [(bits, true), (bits, false)]);
    for (index, (bits, signed)) in targets.enumerate() {
        let op = if signed { Op::ConvertFToS } else { Op::ConvertFToU };
        let (low, high) = range(bits, signed);
        for (format, (mode, round)) in
            FLOATS.into_iter().flat_map(|format| MODES.map(|mode| (format, mode)))
        {
            let (cpus, saturate) = (cpus(), mode != RTP);
            let signature = format.spell(&format!("T -> i{bits}"));
            let code = Compiled::on(
                &cpus[index / 2 % cpus.len()],
                &conversion(op, Some(mode), saturate),
                &signature,
            );
            let ends = [low, high].map(|end| format.round(end as f64));
            for x in format.operands(1).concat().into_iter().take(400).chain(ends) {
                let whole = round(x) as i128;
                if saturate || !x.is_nan() && (low..=high).contains(&whole) {
                    let got = number(code.call(&[format.encode(x)])[0], bits, signed);
                    assert_eq!(got, whole.clamp(low, high), "{signature} {op:?} {mode:?} of {x}");
                }
            }
        }
    }
}

#[test]
fn integers_become_floats() {
    let mut random = Random(6);
    for (bits, signed) in [8, 16, 32, 64].into_iter().flat_map(|bits| [(bits, true), (bits, false)])
    {
        let op = if signed { Op::ConvertSToF } else { Op::ConvertUToF };
        for (format, (mode, round)) in
            FLOATS.into_iter().flat_map(|format| MODES.map(|mode| (format, mode)))
        {
            let signature = format.spell(&format!("i{bits} -> T"));
            let code = Compiled::on(&Cpu::host(), &conversion(op, Some(mode), false), &signature);
            for _ in 0..200 {
                let word = random.integer(bits);
                let x = number(word, bits, signed);
                // A multiple of two steps is set aside, so that the rest is exact in a double.
                let step = 1_i128 << (x.abs().max(1).ilog2() as i32 - format.mantissa).max(0);
                let rest = x % (2 * step);
                let rounded = x - rest + round(rest as f64 / step as f64) as i128 * step;
                let (got, expected) =
                    (format.decode(code.call(&[word])[0]), overflow(format, rounded as f64, mode));
                assert!(same(got, expected), "{signature} {mode:?} of {x}: {got}, not {expected}");
            }
        }
    }
}

#[test]
fn integers_saturate() {
    const OPS: [(Op, bool, bool); 4] = [
        (Op::SConvert, true, true),
        (Op::UConvert, false, false),
        (Op::SatConvertSToU, true, false),
        (Op::SatConvertUToS, false, true),
    ];
    let mut random = Random(7);
    for (op, from_signed, to_signed) in OPS {
        for (from, to) in
            [(8, 8), (8, 32), (16, 8), (32, 16), (32, 32), (32, 64), (64, 8), (64, 64)]
        {
            let builtin = conversion(op, None, from_signed == to_signed);
            let code = Compiled::on(&Cpu::host(), &builtin, &format!("i{from} -> i{to}"));
            let (low, high) = range(to, to_signed);
            for word in (0..200).map(|_| random.integer(from)) {
                let expected = number(word, from, from_signed).clamp(low, high);
                assert_eq!(
                    number(code.call(&[word])[0], to, to_signed),
                    expected,
                    "{op:?} {from} {to}"
                );
            }
        }
    }
}

#[test]
fn floats_narrow_and_widen() {
    let pairs = [(DOUBLE, SINGLE), (DOUBLE, HALF), (SINGLE, HALF), (HALF, SINGLE), (HALF, DOUBLE)];
    for (cpu, (from, to)) in cpus().iter().flat_map(|cpu| pairs.map(|pair| (cpu, pair))) {
        // Beside a tie, rounding twice goes wrong.
        let tie = from.encode(1.0 + to.ulp(1.0) / 2.0);
        let ties = [tie - 1, tie, tie + 1].map(|bits| from.decode(bits));
        for (mode, round) in MODES {
            let signature = format!("f{} -> f{}", from.bits, to.bits);
            let code = Compiled::on(cpu, &conversion(Op::FConvert, Some(mode), false), &signature);
            for x in from.operands(1).concat().into_iter().chain(ties) {
                let got = to.decode(code.call(&[from.encode(x)])[0]);
                let expected = overflow(to, to.round_by(x, round), mode);
                assert!(
                    same(got, expected),
                    "{signature} {mode:?} of {x:e}: {got:e}, not {expected:e}"
                );
            }
        }
    }
}

/// No instruction of the library is a bare `fptrunc` from double to half, but a kernel's may be.
#[test]
fn the_routine_from_double_to_half_rounds_once() {
    let code = Compiled::new(Operation::OpenCl(spirv::OpenclStd100Op::fabs), "f64 -> f16");
    for x in DOUBLE.operands(1).concat().into_iter().chain([1.000_488_281_250_1, 65519.9, 65520.0])
    {
        assert!(same(HALF.decode(code.call(&[x.to_bits()])[0]), HALF.round(x.abs())), "{x}");
    }
}

#[test]
fn vectors_pack_and_unpack() {
    type Case = ([Glsl; 2], &'static [f64], u64, &'static [f64]);
    const CASES: &[Case] = &[
        (
            [Glsl::PackUnorm4x8, Glsl::UnpackUnorm4x8],
            &[-1.0, 0.2, 1.0, 7.0],
            0xFFFF_3300,
            &[0.0, 0.2, 1.0, 1.0],
        ),
        (
            [Glsl::PackSnorm4x8, Glsl::UnpackSnorm4x8],
            &[-2.0, 0.0, 0.25, 1.0],
            0x7F20_0081,
            &[-1.0, 0.0, 32.0 / 127.0, 1.0],
        ),
        ([Glsl::PackUnorm2x16, Glsl::UnpackUnorm2x16], &[0.2, 1.0], 0xFFFF_3333, &[0.2, 1.0]),
        ([Glsl::PackSnorm2x16, Glsl::UnpackSnorm2x16], &[-1.0, 1.0], 0x7FFF_8001, &[-1.0, 1.0]),
        ([Glsl::PackHalf2x16, Glsl::UnpackHalf2x16], &[1.0, -2.5], 0xC100_3C00, &[1.0, -2.5]),
    ];
    for &([pack, unpack], vector, word, unpacked) in CASES {
        let code = Compiled::new(Operation::Glsl(pack), &format!("f32x{} -> i32", vector.len()));
        assert_eq!(
            code.call(&vector.iter().map(|&x| SINGLE.encode(x)).collect::<Vec<_>>()),
            [word]
        );
        let code = Compiled::new(Operation::Glsl(unpack), &format!("i32 -> f32x{}", vector.len()));
        for (got, &expected) in
            code.call(&[word]).into_iter().map(|x| SINGLE.decode(x)).zip(unpacked)
        {
            assert!((got - expected).abs() <= 1e-7 * expected.abs().fract(), "{unpack:?}: {got}");
        }
    }
    let pack = Compiled::new(Operation::Glsl(Glsl::PackDouble2x32), "i32x2 -> f64");
    assert_eq!(pack.call(&[1, 2]), [2 << 32 | 1]);
    let unpack = Compiled::new(Operation::Glsl(Glsl::UnpackDouble2x32), "f64 -> i32x2");
    assert_eq!(unpack.call(&[2 << 32 | 1]), [1, 2]);
}
