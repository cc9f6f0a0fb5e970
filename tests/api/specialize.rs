//! Values for specialisation constants, and the folding of expressions over them.

use spirl::reflect::ConstantType;
use spirl::{ErrorKind, Limits, Module, Specialization};

use crate::assemble::kernel;

/// The value of the 32-bit constant `%x`, read back as a work-group size.
fn folded(globals: &str) -> u32 {
    let globals = format!(
        "OpExecutionModeId %main LocalSizeId %x %1i %1i; %7i = OpConstant %int 7; %m7 = OpSpecConstantOp %int SNegate %7i
        %m2 = OpSpecConstantOp %int SNegate %2i; %3i = OpConstant %int 3; %3f = OpConstant %float 3; {globals}"
    );
    let module =
        Module::parse(&kernel(&globals, "")).unwrap_or_else(|error| panic!("{globals}: {error}"));
    module.reflect().entry_points[0].group_size.unwrap()[0]
}

#[test]
fn integer_operations_fold() {
    for (expression, value) in [
        ("IAdd %m7 %2i", -5),
        ("ISub %2i %7i", -5),
        ("IMul %m7 %m2", 14),
        ("SDiv %m7 %2i", -3),
        ("UDiv %m7 %2i", 0x7fff_fffc),
        ("UDiv %7i %0i", 0),
        ("SRem %m7 %3i", -1),
        ("SMod %m7 %3i", 2),
        ("SMod %7i %m2", -1),
        ("UMod %m7 %7i", 4),
        ("ShiftLeftLogical %m7 %1l", -14),
        ("ShiftRightLogical %m7 %1i", 0x7fff_fffc),
        ("ShiftRightArithmetic %m7 %1i", -4),
        ("BitwiseXor %7i %2i", 5),
        ("Not %7i", -8),
        ("CompositeExtract %ints 1", 2),
        ("CompositeExtract %both 0", 0),
    ] {
        assert_eq!(
            folded(&format!("%x = OpSpecConstantOp %int {expression}")) as i32,
            value,
            "{expression}"
        );
    }
}

#[test]
fn comparisons_fold() {
    for (expression, value) in [
        ("SLessThan %m7 %2i", 1),
        ("ULessThan %m7 %2i", 0),
        ("LogicalNot %true", 0),
        ("IEqual %2i %2i", 1),
    ] {
        let globals = format!(
            "%b = OpSpecConstantOp %bool {expression}; %x = OpSpecConstantOp %int Select %b %1i %0i"
        );
        assert_eq!(folded(&globals), value, "{expression}");
    }
}

#[test]
fn float_operations_fold() {
    for (expression, value) in [
        ("FDiv %1f %3f", 1.0 / 3.0),
        ("FSub %1f %3f", -2.0),
        ("FRem %minus %3f", -1.0),
        ("FMod %minus %3f", 2.0),
        ("ConvertUToF %m7", 4294967296.0),
        ("QuantizeToF16 %tiny", 0f32),
    ] {
        let globals = format!(
            "%minus = OpSpecConstantOp %float ConvertSToF %m7; %tiny = OpConstant %float 1e-5
            %f = OpSpecConstantOp %float {expression}; %x = OpSpecConstantOp %int Bitcast %f"
        );
        assert_eq!(folded(&globals), value.to_bits(), "{expression}");
    }
}

#[test]
fn composites_fold() {
    let globals = "%square = OpSpecConstantOp %int2 IMul %ints %ints
        %mixed = OpSpecConstantOp %int2 VectorShuffle %ints %square 3 1
        %rows = OpTypeArray %int2 %3i; %zeros = OpConstantNull %rows
        %row = OpSpecConstantOp %rows CompositeInsert %mixed %zeros 2
        %cell = OpSpecConstantOp %rows CompositeInsert %7i %row 2 1";
    for (path, value) in [("2 0", 4), ("2 1", 7), ("1 1", 0)] {
        assert_eq!(
            folded(&format!("{globals}; %x = OpSpecConstantOp %int CompositeExtract %cell {path}")),
            value
        );
    }
}

#[test]
fn reflection_gives_the_type_and_the_bits_of_a_constant() {
    for (declaration, text, ty, printed, bits) in [
        ("OpTypeInt 8 1", "-2", ConstantType::Int { width: 8, signed: true }, "i8", 0xFE),
        ("OpTypeInt 32 0", "7", ConstantType::Int { width: 32, signed: false }, "i32", 7),
        ("OpTypeFloat 16", "1", ConstantType::Float { width: 16, encoding: None }, "f16", 0x3C00),
    ] {
        let globals =
            format!("OpDecorate %c SpecId 9; %t = {declaration}; %c = OpSpecConstant %t 3");
        let module = Module::parse(&kernel(&globals, "")).unwrap();
        let module = module.specialize(Specialization::default().set(9, text)).unwrap();
        let constant = &module.reflect().spec_constants[0];
        assert_eq!((constant.ty, &*constant.ty.to_string(), constant.bits), (ty, printed, bits));
    }
}

/// The value that a constant of type `ty` has once it is set to `text`.
fn set(ty: &str, text: &str) -> Result<String, ErrorKind> {
    let constant = if ty == "OpTypeBool" { "OpSpecConstantTrue %t" } else { "OpSpecConstant %t 1" };
    let module = kernel(&format!("OpDecorate %c SpecId 9; %t = {ty}; %c = {constant}"), "");
    let module =
        Module::parse_with(&module, Specialization::default().set(9, text), &Limits::default());
    Ok(module.map_err(|error| error.kind())?.reflect().spec_constants[0].value.clone())
}

#[test]
fn text_is_read_as_the_type_of_the_constant() {
    for (ty, text, value) in [
        ("OpTypeBool", "false", "false"),
        ("OpTypeInt 8 0", "-1", "255"),
        ("OpTypeInt 8 1", "0xff", "-1"),
        ("OpTypeInt 64 0", "18446744073709551615", "18446744073709551615"),
        ("OpTypeFloat 16", "0.1", "0.099975586"),
        ("OpTypeFloat 32", "-inf", "-inf"),
        ("OpTypeFloat 64", "1e-3", "0.001"),
    ] {
        assert_eq!(set(ty, text).as_deref(), Ok(value));
    }
    for (ty, text) in [
        ("OpTypeBool", "2"),
        ("OpTypeInt 8 0", "256"),
        ("OpTypeInt 8 1", "128"),
        ("OpTypeInt 32 0", "1.5"),
        ("OpTypeFloat 16", "1e6"),
    ] {
        assert_eq!(set(ty, text), Err(ErrorKind::Usage), "{ty} {text}");
    }
}

#[test]
fn a_specialised_module_is_validated_again() {
    let globals = "OpDecorate %n SpecId 0; %n = OpSpecConstant %int 4; %array = OpTypeArray %int %n; %a = OpUndef %array";
    let module = Module::parse(&kernel(globals, "%x = OpCompositeExtract %int %a 3")).unwrap();
    module.specialize(Specialization::default().set_bits(0, 5)).unwrap();
    let error = module.specialize(Specialization::default().set_bits(0, 3)).unwrap_err();
    assert!(error.problem().contains("index 3 is past the 3 parts"), "{error}");
    let error = module.specialize(Specialization::default().set(1, 3)).unwrap_err();
    assert_eq!(error.problem(), "the module has no specialisation constant 1; it has 0");
}
