//! The binary form: headers, byte order, and files that are something else.

use spirl::{ErrorKind, Module};

use crate::assemble::{bytes, kernel, refusal, words};

#[test]
fn other_files_are_told_apart() {
    let utf16: Vec<u8> =
        "\u{feff}OpCapability Shader".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &str); 9] = [
        (b"", "the file is empty"),
        (b"\x03\x02", "cut off in its header"),
        (b"\x03\x02\x23\x07\x00\x00\x01\x00", "cut off in its header"),
        (b"; SPIR-V\n; Version: 1.0\n", "assembly text"),
        (&utf16, "assembly text"),
        (b"BC\xc0\xde\x35\x14\x00\x00", "LLVM bitcode"),
        (b"; ModuleID = 'a.cl'\n", "LLVM IR text"),
        (b"#version 450\n", "GLSL source"),
        (b"\x89PNG\r\n\x1a\n", "magic number"),
    ];
    for (file, cause) in cases {
        assert_eq!(refusal(file, cause).kind(), ErrorKind::Invalid);
    }
}

#[test]
fn every_cut_is_refused() {
    let module = kernel("", "OpStore %p %1i");
    for length in 1..module.len() {
        let error = Module::parse(&module[..length]).unwrap_err();
        assert!(error.to_string().contains("cut off"), "at {length} bytes: {error}");
    }
}

#[test]
fn byte_order_does_not_matter() {
    let little = kernel(r#"OpName %p "größe""#, "");
    let big: Vec<u8> = words(&little).into_iter().flat_map(u32::to_be_bytes).collect();
    let [little, big] = [little, big].map(|module| Module::parse(&module).unwrap().reflect());
    assert_eq!(big.entry_points[0].parameters[0].name.as_deref(), Some("größe"));
    assert_eq!(format!("{big:?}"), format!("{little:?}"));
}

#[test]
fn versions_1_0_to_1_6_are_read() {
    let mut module = words(&kernel("", ""));
    for minor in 0..=6 {
        module[1] = u32::from_be_bytes([0, 1, minor, 0]);
        assert_eq!(Module::parse(&bytes(&module)).unwrap().version(), (1, minor));
    }
    module[1] = 0x0001_0700;
    assert_eq!(refusal(&bytes(&module), "SPIR-V 1.7").kind(), ErrorKind::Unsupported);
}

#[test]
fn the_bound_limits_ids_and_costs_nothing() {
    let mut module = words(&kernel("", ""));
    module[3] = u32::MAX;
    Module::parse(&bytes(&module)).unwrap();
    module[3] = 4;
    refusal(&bytes(&module), "the id bound, 4");
}

#[test]
fn malformed_instructions_are_refused() {
    let cases: [(&[u32], &str); 7] = [
        (&[0], "0 words long"),
        (&[0x0001_fff0], "opcode 65520 is not supported"),
        (&[0x0001_0013], "its result is missing"),
        (&[0x0002_0013, 1], "%1 is already defined"),
        (&[0x0003_0005, 1, 0x4141_4141], "a string does not end"),
        (&[0x0003_0011, 1, 1], "too many operands"),
        (&[0x0003_0047, 1, 999_999], "the Decoration 999999 is not supported"),
    ];
    for (instruction, cause) in cases {
        let module = words(&kernel("", ""));
        let error = refusal(&bytes(&[&module, instruction].concat()), cause);
        assert_eq!(error.place().unwrap().offset, module.len());
    }
}

#[test]
fn an_error_has_its_place_and_no_control_characters() {
    let globals = "%file = OpString \"a\u{1b}.cl\"; OpName %main \"b\u{7}\"";
    let module = kernel(globals, "OpLine %file 7 3; %x = OpIAdd %int %1i %1f");
    let error = refusal(&module, "in function b\\u{7}\n  at a\\u{1b}.cl:7:3");
    let place = error.place().unwrap();
    assert_eq!(words(&module)[place.offset], 5 << 16 | spirv::Op::IAdd as u32);
    assert_eq!((place.opcode.as_str(), place.source.as_ref().unwrap().line), ("OpIAdd", 7));
}
