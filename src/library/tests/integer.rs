//! Integer functions, against arithmetic in 128 bits.

use spirv::GlslStd450Op as Glsl;
use spirv::OpenclStd100Op::*;

use super::Operation::{Glsl as G, OpenCl as C};
use super::*;

/// A result from the operands, their width and their sign.
type Reference = fn(&[i128], u32, bool) -> i128;

fn fit(x: i128, bits: u32, signed: bool) -> i128 {
    let (low, high) = range(bits, signed);
    x.clamp(low, high)
}

/// The high half of a product. The bits that it keeps are right although the product may wrap.
fn high(x: &[i128], bits: u32) -> i128 {
    x[0].wrapping_mul(x[1]) >> bits
}

/// The signed instructions, the unsigned ones, their count of operands and their reference.
const FUNCTIONS: &[(&[Operation], &[Operation], usize, Reference)] = &[
    (&[C(s_abs), G(Glsl::SAbs)], &[C(u_abs)], 1, |x, _, _| x[0].abs()),
    (&[G(Glsl::SSign)], &[], 1, |x, _, _| x[0].signum()),
    (&[], &[C(clz)], 1, |x, bits, _| (x[0].leading_zeros() + bits - 128).into()),
    (&[], &[C(ctz)], 1, |x, bits, _| x[0].trailing_zeros().min(bits).into()),
    (&[], &[C(popcount)], 1, |x, _, _| x[0].count_ones().into()),
    (
        &[],
        &[G(Glsl::FindILsb)],
        1,
        |x, _, _| if x[0] == 0 { -1 } else { x[0].trailing_zeros().into() },
    ),
    (&[G(Glsl::FindSMsb)], &[G(Glsl::FindUMsb)], 1, |x, _, _| {
        x[0].max(!x[0]).checked_ilog2().map_or(-1, i128::from)
    }),
    (&[C(s_abs_diff)], &[C(u_abs_diff)], 2, |x, _, _| (x[0] - x[1]).abs()),
    (&[C(s_add_sat)], &[C(u_add_sat)], 2, |x, bits, signed| fit(x[0] + x[1], bits, signed)),
    (&[C(s_sub_sat)], &[C(u_sub_sat)], 2, |x, bits, signed| fit(x[0] - x[1], bits, signed)),
    (&[C(s_hadd)], &[C(u_hadd)], 2, |x, _, _| (x[0] + x[1]) >> 1),
    (&[C(s_rhadd)], &[C(u_rhadd)], 2, |x, _, _| (x[0] + x[1] + 1) >> 1),
    (&[C(s_max), G(Glsl::SMax)], &[C(u_max), G(Glsl::UMax)], 2, |x, _, _| x[0].max(x[1])),
    (&[C(s_min), G(Glsl::SMin)], &[C(u_min), G(Glsl::UMin)], 2, |x, _, _| x[0].min(x[1])),
    (&[C(s_mul_hi)], &[C(u_mul_hi)], 2, |x, bits, _| high(x, bits)),
    (&[C(s_mul24)], &[C(u_mul24)], 2, |x, _, _| x[0].wrapping_mul(x[1])),
    (&[], &[C(rotate)], 2, |x, bits, _| {
        let count = x[1] as u32 % bits;
        x[0] << count | x[0] >> (bits - count)
    }),
    (&[C(s_clamp), G(Glsl::SClamp)], &[C(u_clamp), G(Glsl::UClamp)], 3, |x, _, _| {
        x[0].max(x[1]).min(x[2])
    }),
    (&[C(s_mad24)], &[C(u_mad24)], 3, |x, _, _| x[0].wrapping_mul(x[1]).wrapping_add(x[2])),
    (&[C(s_mad_hi)], &[C(u_mad_hi)], 3, |x, bits, _| high(x, bits) + x[2]),
    (&[C(s_mad_sat)], &[C(u_mad_sat)], 3, |x, bits, signed| {
        fit(x[0].saturating_mul(x[1]).saturating_add(x[2]), bits, signed)
    }),
    (&[], &[C(bitselect)], 3, |x, _, _| x[0] & !x[2] | x[1] & x[2]),
    (&[], &[C(select)], 3, |x, _, _| if x[2] == 0 { x[0] } else { x[1] }),
];

fn check(operation: Operation, count: usize, signed: bool, reference: Reference) {
    let mut random = Random(5);
    for bits in [8, 16, 32, 64] {
        let code =
            Compiled::new(operation, &format!("{}-> i{bits}", format!("i{bits} ").repeat(count)));
        for _ in 0..300 {
            let words: Vec<_> = (0..count).map(|_| random.integer(bits)).collect();
            let x: Vec<_> = words.iter().map(|&word| number(word, bits, signed)).collect();
            let expected = number(reference(&x, bits, signed) as u64, bits, false) as u64;
            assert_eq!(code.call(&words), [expected], "{operation:?} of {x:?} in {bits} bits");
        }
    }
}

#[test]
fn functions_are_right_at_every_width() {
    for &(signed, unsigned, count, reference) in FUNCTIONS {
        signed.iter().for_each(|&operation| check(operation, count, true, reference));
        unsigned.iter().for_each(|&operation| check(operation, count, false, reference));
    }
}

#[test]
fn upsample_joins_two_halves() {
    assert_eq!(
        Compiled::new(C(s_upsample), "i16 i16 -> i32").call(&[0xFFFE, 0x8001]),
        [0xFFFE_8001]
    );
    assert_eq!(Compiled::new(C(u_upsample), "i8 i8 -> i16").call(&[0x81, 0x82]), [0x8182]);
}
