//! The reference's floats. It computes in doubles, and rounds each result to its own type.
//!
//! A double has more than twice the digits of a float or a half. So the second rounding of a sum, a
//! product, a quotient or a square root gives what a single one would.

use fastrand::Rng;

const HALF_INFINITY: u64 = 0x7c00;
const HALF_NAN: u64 = 0x7e00;

/// The number that these bits of a float of that width stand for.
pub fn decode(pattern: u64, bits: u32) -> f64 {
    match bits {
        16 => decode_half(pattern),
        32 => f32::from_bits(pattern as u32).into(),
        _ => f64::from_bits(pattern),
    }
}

/// The bits of the nearest float of that width.
pub fn encode(number: f64, bits: u32) -> u64 {
    match bits {
        16 => encode_half(number),
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// Rounds only once, though a long has more digits than a double.
pub fn from_integer(number: i128, bits: u32) -> u64 {
    if bits == 32 { (number as f32).to_bits().into() } else { encode(number as f64, bits) }
}

/// Rounds only once: for halves, a double holds every sum that lies near a tie exactly.
pub fn fused([a, b, c]: [f64; 3], bits: u32) -> f64 {
    if bits == 32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) }
}

fn decode_half(pattern: u64) -> f64 {
    let (exponent, fraction) = ((pattern >> 10 & 31) as i32, (pattern & 1023) as f64);
    let size = match exponent {
        0 => fraction * power_of_two(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * power_of_two(exponent - 25),
    };
    if pattern >> 15 == 0 { size } else { -size }
}

fn encode_half(number: f64) -> u64 {
    if number.is_nan() {
        return HALF_NAN;
    }
    let exponent = ((number.to_bits() >> 52 & 2047) as i32 - 1023).clamp(-14, 16);
    let units = (number.abs() / power_of_two(exponent - 10)).round_ties_even().min(2048.0);
    // The leading bit of a normal number adds one to the exponent's field.
    let size = (((exponent + 14) as u64) << 10) + units as u64;
    size.min(HALF_INFINITY) | u64::from(number.is_sign_negative()) << 15
}

pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Mostly numbers with all their digits that neither overflow nor vanish soon, and some edge cases.
/// A NaN is quiet, since what a signalling one does to a minimum is not specified.
pub fn draw(rng: &mut Rng, bits: u32) -> u64 {
    let sign = u64::from(rng.bool()) << (bits - 1);
    let infinity = encode(f64::INFINITY, bits);
    let size = match rng.u8(..16) {
        0 => rng.choice([0, 1, 77, infinity - 1, infinity, encode(f64::NAN, bits)]).unwrap(),
        1 => encode(power_of_two(rng.choice([7, 8, 15, 16, 31, 32, 63, 64]).unwrap()), bits),
        2..5 => encode(f64::from(rng.u8(..20)) / 2.0, bits),
        _ => encode((1.0 + rng.f64()) * power_of_two(rng.i32(-4..8)), bits),
    };
    sign | size
}

#[test]
fn halves_round_to_the_nearest_and_ties_to_even() {
    assert_eq!([0x3c00, 0xc100, 0x7bff].map(decode_half), [1.0, -2.5, 65504.0]);
    for lower in 0..HALF_INFINITY {
        let above = if lower + 1 == HALF_INFINITY { 65536.0 } else { decode_half(lower + 1) };
        let tie = (decode_half(lower) + above) / 2.0;
        let rounded = [decode_half(lower), tie.next_down(), tie, tie.next_up()].map(encode_half);
        assert_eq!(rounded, [lower, lower, lower.next_multiple_of(2), lower + 1]);
    }
}
