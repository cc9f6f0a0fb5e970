//! Integer functions, against arithmetic in 128 bits.

use spirv::OpenclStd100Op::*;
use spirv::{GlslStd450Op as Glsl, Op};

use super::Operation::{Core, Glsl as G, OpenCl as C};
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
    (&[], &[C(popcount), Core(Op::BitCount)], 1, |x, _, _| x[0].count_ones().into()),
    (&[], &[Core(Op::BitReverse)], 1, |x, bits, _| x[0].reverse_bits() >> (128 - bits)),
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

/// Compares with a reference at each width, which stands for `T`. Results are cut to that width.
fn check(
    operation: Operation,
    signature: &str,
    signed: bool,
    reference: impl Fn(&[i128], u32) -> Vec<i128>,
) {
    let mut random = Random(5);
    for bits in [8, 16, 32, 64] {
        let code = Compiled::new(operation, &signature.replace('T', &format!("i{bits}")));
        for _ in 0..300 {
            let words: Vec<_> = (0..code.inputs).map(|_| random.integer(bits)).collect();
            let x: Vec<_> = words.iter().map(|&word| number(word, bits, signed)).collect();
            let cut = |result| number(result as u64, bits, false) as u64;
            let expected: Vec<_> = reference(&x, bits).into_iter().map(cut).collect();
            assert_eq!(code.call(&words), expected, "{operation:?} of {x:?} in {bits} bits");
        }
    }
}

#[test]
fn functions_are_right_at_every_width() {
    for &(signed, unsigned, count, reference) in FUNCTIONS {
        for (operations, signed) in [(signed, true), (unsigned, false)] {
            let signature = format!("{}-> T", "T ".repeat(count));
            for &operation in operations {
                check(operation, &signature, signed, |x, bits| vec![reference(x, bits, signed)]);
            }
        }
    }
}

#[test]
fn carries_and_high_halves_are_kept() {
    let both = |x: &[i128], bits| vec![x[0].wrapping_mul(x[1]), high(x, bits)];
    check(Core(Op::SMulExtended), "T T -> T,T", true, both);
    check(Core(Op::UMulExtended), "T T -> T,T", false, both);
    check(Core(Op::IAddCarry), "T T -> T,T", false, |x, bits| {
        vec![x[0] + x[1], (x[0] + x[1]) >> bits]
    });
    check(Core(Op::ISubBorrow), "T T -> T,T", false, |x, _| {
        vec![x[0] - x[1], (x[0] < x[1]).into()]
    });
}

#[test]
fn bit_fields_may_be_empty_or_whole() {
    let insert = Compiled::new(Core(Op::BitFieldInsert), "i16 i16 i32 i8 -> i16");
    let signed = Compiled::new(Core(Op::BitFieldSExtract), "i16 i32 i32 -> i16");
    let unsigned = Compiled::new(Core(Op::BitFieldUExtract), "i16 i32 i32 -> i16");
    let (base, new) = (0xB5C3, 0x4E39);
    for (offset, count) in
        (0..=16).flat_map(|offset| (0..=16 - offset).map(move |count| (offset, count)))
    {
        let mask = (1 << count) - 1;
        let field = base >> offset & mask;
        assert_eq!(
            insert.call(&[base, new, offset, count]),
            [base & !(mask << offset) | (new & mask) << offset]
        );
        assert_eq!(unsigned.call(&[base, offset, count]), [field]);
        let extension = if field > mask / 2 { 0xFFFF & !mask } else { 0 };
        assert_eq!(signed.call(&[base, offset, count]), [field | extension]);
    }
}

#[test]
fn worked_examples() {
    const CASES: &[(Operation, &str, &[i64], i32)] = &[
        (C(s_upsample), "i16 i16 -> i32", &[-2, -1], -0x1_0001),
        (C(u_upsample), "i8 i8 -> i16", &[0x81, 0x82], 0x8182),
        (Core(Op::SMod), "i32 i32 -> i32", &[-7, 3], 2),
        (Core(Op::SMod), "i32 i32 -> i32", &[7, -3], -2),
        (Core(Op::SDot), "i8x2 i8x2 -> i32", &[-128, 2, -128, -3], 16378),
        (Core(Op::UDot), "i32 i32 -> i32", &[0xFF00_0002, 0xFF01_0003], 65031),
        (Core(Op::SUDot), "i32 i32 -> i32", &[0xFF00_0002, 0xFF01_0003], -249),
        (Core(Op::SDotAccSat), "i8x2 i8x2 i32 -> i32", &[1, 2, 3, 4, 0x7FFF_FFFA], i32::MAX),
        (Core(Op::UDotAccSat), "i8x2 i8x2 i32 -> i32", &[1, 2, 3, 4, -5], -1),
        (Core(Op::SUDotAccSat), "i8x2 i8x2 i32 -> i32", &[-1, 0, 255, 0, -0x7FFF_FFFA], i32::MIN),
        (Core(Op::Any), "i1x3 -> i1", &[0, 0, 1], 1),
        (Core(Op::Any), "i1x3 -> i1", &[0, 0, 0], 0),
        (Core(Op::All), "i1x3 -> i1", &[1, 0, 1], 0),
        (Core(Op::All), "i1x3 -> i1", &[1, 1, 1], 1),
    ];
    for &(operation, signature, operands, expected) in CASES {
        let words: Vec<_> = operands.iter().map(|&x| x as u64).collect();
        assert_eq!(
            Compiled::new(operation, signature).call(&words)[0] as i32,
            expected,
            "{operation:?}"
        );
    }
}
