//! Vector loads, stores, shuffles and selects.

use spirv::FPRoundingMode;
use spirv::OpenclStd100Op::*;

use super::Operation::OpenCl as C;
use super::*;

#[test]
fn vectors_of_three_are_packed() {
    let mut memory = [0_u16, 1, 2, 3, 4, 5, 6, 7];
    let load = Compiled::new(C(vloadn), "i64 p -> i16x3");
    assert_eq!(load.call(&[1, address(&mut memory[1])]), [4, 5, 6]);
    let store = Compiled::new(C(vstoren), "i16x3 i64 p -> void");
    store.call(&[10, 11, 12, 1, address(&mut memory)]);
    Compiled::new(C(prefetch), "p i64 -> void").call(&[address(&mut memory), 8]);
    assert_eq!(memory, [0, 1, 2, 10, 11, 12, 6, 7]);
}

#[test]
fn halves_load_from_their_place() {
    let mut memory: Vec<_> = (0..8).map(|x| HALF.encode(x.into()) as u16).collect();
    let cases: [(_, _, &[f64]); 3] = [
        (vload_half, "T", &[1.]),
        (vload_halfn, "Tx3", &[3., 4., 5.]),
        (vloada_halfn, "Tx3", &[4., 5., 6.]),
    ];
    for (op, result, expected) in cases {
        for format in [SINGLE, DOUBLE] {
            let code = Compiled::new(C(op), &format.spell(&format!("i64 p -> {result}")));
            let got = code.call(&[1, address(&mut memory[..])]);
            assert_eq!(got.into_iter().map(|x| format.decode(x)).collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
fn halves_store_in_their_mode() {
    let (up, one) = (Some(FPRoundingMode::RTP), 0x3C00);
    let cases = [
        (vstore_half, None, 1, 1..2),
        (vstore_half_r, up, 1, 1..2),
        (vstore_halfn, None, 3, 3..6),
        (vstore_halfn_r, up, 3, 3..6),
        (vstorea_halfn, None, 3, 4..7),
        (vstorea_halfn_r, up, 3, 4..7),
    ];
    for (op, mode, count, written) in cases {
        for format in [SINGLE, DOUBLE] {
            let constants = mode.iter().map(|&mode| mode as u32).collect();
            let signature =
                format.spell(if count == 1 { "T i64 p -> void" } else { "Tx3 i64 p -> void" });
            let code =
                Compiled::on(&Cpu::host(), &Builtin { constants, ..builtin(C(op)) }, &signature);
            let (mut memory, mut expected) = ([0_u16; 8], [0; 8]);
            code.call(
                &[vec![format.encode(1.0001); count], vec![1, address(&mut memory)]].concat(),
            );
            expected[written.clone()].fill(one + u16::from(mode.is_some()));
            assert_eq!(memory, expected, "{op:?}");
        }
    }
}

#[test]
fn shuffles_ignore_the_high_bits_of_an_index() {
    let one = Compiled::new(C(shuffle), "f32x4 i32x2 -> f32x2");
    assert_eq!(one.call(&[10, 11, 12, 13, 2, 0xFFFF_FFF5]), [12, 11]);
    let two = Compiled::new(C(shuffle2), "i8x2 i8x2 i8x4 -> i8x4");
    assert_eq!(two.call(&[10, 11, 12, 13, 3, 0, 6, 129]), [13, 10, 12, 11]);
}

#[test]
fn vectors_select_by_the_top_bit() {
    let code = Compiled::new(C(select), "f32x2 f32x2 i32x2 -> f32x2");
    assert_eq!(code.call(&[10, 11, 20, 21, 1, 1 << 31]), [10, 21]);
    let code = Compiled::new(C(bitselect), "f64 f64 f64 -> f64");
    assert_eq!(code.call_floats(DOUBLE, &[2.5, -1.0, -0.0]), [-2.5]);
}
