//! `.npy` and `.png` files in the forms that people have them.

use std::io::Cursor;

use png::{BitDepth, ColorType, Encoder};

use crate::support::Folder;

const RUN: &str = "run module.spv --global 1";

fn folder() -> Folder {
    Folder::with_module("cl", "kernel void keep(global uchar *bytes) {}")
}

fn npy(version: u8, descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let length = &(header.len() as u32).to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
}

fn picture(colours: ColorType, depth: BitDepth, data: &[u8], palette: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, 2, 1);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    if !palette.is_empty() {
        encoder.set_palette(palette);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

/// A grey picture of 1, 2 over 3, 4, in Adam7's order.
fn interlaced() -> Vec<u8> {
    let (mut file, mut info) = (Vec::new(), png::Info::with_size(2, 2));
    info.interlaced = true;
    let mut writer = Encoder::with_info(&mut file, info).unwrap().write_header().unwrap();
    // One stored zlib block with three passes, each after its filter byte, and then the Adler-32.
    writer
        .write_chunk(
            png::chunk::IDAT,
            &[0x78, 1, 1, 7, 0, !7, !0, 0, 1, 0, 2, 0, 3, 4, 0, 31, 0, 11],
        )
        .unwrap();
    drop(writer);
    file
}

#[test]
fn every_form_has_its_values_and_keeps_them_when_saved() {
    let folder = folder();
    let record = "[('größe', '>u2'), ('', '|V2'), ('pair', '|i1', (2,))]";
    for (file, expected) in [
        (npy(1, "'<i2'", false, "(2, 2)", &[1, 0, 2, 0, 3, 0, 252, 255]), "1 2\n3 -4\n"),
        (npy(2, "'>i2'", false, "(2, 2)", &[0, 1, 0, 2, 0, 3, 255, 252]), "1 2\n3 -4\n"),
        (npy(1, "'|u1'", true, "(2, 1, 3)", &[1, 4, 2, 5, 3, 6]), "1 2 3\n4 5 6\n"),
        (npy(1, "'|S2'", false, "(1,)", b"ab"), "97 98\n"),
(npy(1, "'|b1'", false, "(2,)", &[1, 0]), "1 0\n"),
        (npy(1, "'>f2'", false, "(2,)", &[0x3e, 0, 0xfc, 0]), "1.5 -inf\n"),
        (npy(1, "'>c8'", false, "(1,)", &[0x3f, 0x80, 0, 0, 0x40, 0, 0, 0]), "1 2\n"),
        (npy(1, "'<f8'", false, "()", &0.1_f64.to_le_bytes()), "0.1\n"),
        (npy(1, "'<f4'", false, "(0, 3)", &[]), ""),
        (npy(3, record, false, "(1,)", &[1, 0, 9, 9, 2, 255]), "256 2 -1\n"),
        (npy(1, "[(('x', 's0'), '|u1'), (('y', 's1'), '|u1')]", false, "(1L,)", &[1, 2]), "1 2\n"),
        (npy(1, r"[('L \'(((((((((((', '|u1')]", false, "(1,)", &[3]), "3\n"),
        (b"\x93NUMPY\x01\0\x3e\0{'descr': [('\xe9', '|u1')], 'fortran_order': False, 'shape': ()}\x05".to_vec(), "5\n"),
        (picture(ColorType::Grayscale, BitDepth::Eight, &[1, 2], &[]), "1 2\n"),
        (picture(ColorType::Grayscale, BitDepth::One, &[0x80], &[]), "255 0\n"),
        (
            picture(ColorType::GrayscaleAlpha, BitDepth::Sixteen, &[1, 0, 0, 2, 0, 3, 0, 4], &[]),
            "256 2\n3 4\n",
        ),
        (
            picture(ColorType::Indexed, BitDepth::Four, &[0x10], &[1, 2, 3, 4, 5, 6]),
            "4 5 6\n1 2 3\n",
        ),
        (interlaced(), "1 2\n3 4\n"),
    ] {
        let suffix = if file[0] == 0x89 { "PNG" } else { "NPY" };
        folder.write("an entrée", file);
        assert_eq!(
            folder.succeed(&format!("{RUN} --arg 'an entrée' --save 0=- --save 0=out.{suffix}")),
            expected
        );
        assert_eq!(folder.succeed(&format!("{RUN} --arg out.{suffix} --save 0=-")), expected);
    }
}

#[test]
fn other_readers_take_what_is_saved() {
    let folder = folder();
    folder.write("in.npy", npy(1, "'>u2'", false, "(1, 2)", &[1, 2, 3, 4]));
    folder.succeed(&format!("{RUN} --arg in.npy --save 0=out.npy --save 0=out.png"));

    let array = npyz::NpyFile::new(Cursor::new(folder.read("out.npy"))).unwrap();
    assert_eq!(array.shape(), [1, 2]);
    assert_eq!(array.into_vec::<u16>().unwrap(), [0x102, 0x304]);
    let mut pixels = [0; 4];
    let mut reader = png::Decoder::new(Cursor::new(folder.read("out.png"))).read_info().unwrap();
    assert_eq!(reader.next_frame(&mut pixels).unwrap().bit_depth, BitDepth::Sixteen);
    assert_eq!(pixels, [1, 2, 3, 4]);
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let folder = folder();
    for (file, cause) in [
        (Vec::new(), "it is empty"),
        (b"1,2,3\n".to_vec(), "neither a .npy nor a .png"),
        (b"PK\x03\x04".to_vec(), ".npz"),
        (b"\x93NUMPY\x01\0\xff".to_vec(), "header is not understood"),
        (npy(1, &"[(".repeat(30), false, "(1,)", &[]), "nest more than"),
        (npy(1, "'|O'", false, "(1,)", &[0; 8]), "Python objects"),
        (npy(1, "'<U1'", false, "(1,)", b"1\0\0\0"), "it holds text"),
        (npy(1, "'<M8[s]'", false, "(1,)", &[0; 8]), "it holds times"),
        (npy(1, "'<f4'", false, "(3,)", &[0; 8]), "12 bytes"),
        (npy(1, "'<f4'", false, "(4294967296, 4294967296, 4294967296)", &[]), "in.npy"),
        (npy(1, "'<f4'", false, "(1000000000000000,)", &[]), "4000000000000000 bytes"),
        (interlaced()[..45].to_vec(), "PNG is damaged"),
    ] {
        folder.write("in.npy", file);
        let message = folder.fail(&format!("{RUN} --arg in.npy"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_records_fields_must_be_the_members_of_their_names() {
    let shader = "#version 450
        struct Pair { int tag; float weight; };
        layout(binding = 0) buffer Pairs { Pair pairs[]; };
        void main() { pairs[0].weight += pairs[0].tag; }";
    let folder = Folder::with_module("comp", shader);
    let line = |descr| {
        folder.write("in.npy", npy(1, descr, false, "(2,)", &[0; 16]));
        "run module.spv --groups 1 --bind 0.0=in.npy"
    };
    folder.succeed(line("[('tag', '<u4'), ('weight', '<f4')]"));
    for (descr, problem) in [
        ("[('weight', '<f4'), ('tag', '<i4')]", "\"weight\" is at byte 0, and the member at 4"),
        ("[('tag', '<i4'), ('weight', '<i4')]", "it is i32, and the member is f32"),
    ] {
        let error = folder.fail(line(descr));
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn records_are_expected_by_their_numbers_and_not_their_padding() {
    let folder = folder();
    let write = |name, padding: u8, value: f32| {
        let record = [[1, padding, padding, padding], value.to_le_bytes()].concat();
        let descr = "[('flag', '|u1'), ('', '|V3'), ('value', '<f4')]";
        folder.write(name, npy(1, descr, false, "(1,)", &record));
    };
    write("in.npy", 0, 1.0);
    write("answer.npy", 9, 1.25);
    let line = format!("{RUN} --arg in.npy --expect 0=answer.npy");
    assert!(
        folder.fail(&line).contains("at byte 4 of record 0: it is 1.0, and answer.npy has 1.25")
    );
    folder.succeed(&format!("{line} --abs 0.25"));
}

#[test]
fn rows_of_three_are_not_taken_for_vectors_of_three() {
    let folder = Folder::with_module("cl", "kernel void keep(global float3 *points) {}");
    assert!(folder.fail(&format!("{RUN} --arg zeros:f32:8x3")).contains("the room of four"));
    folder.succeed(&format!("{RUN} --arg zeros:f32:8x4"));
}
