//! The command, started under the name `llvm-spirv`.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{Folder, with_status};

const SOURCE: &str = r#"
    OpCapability Addresses OpCapability Kernel OpCapability Int64
    OpExtension "SPV_KHR_non_semantic_info"
    %aux = OpExtInstImport "NonSemantic.AuxData"
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k" %id
    %key = OpString "colour"
    %value = OpString "red"
    %types = OpString "kernel_arg_type.k.Pair<a,b>*,"
    OpDecorate %id BuiltIn GlobalLinearId
    OpDecorate %count SpecId 3
    OpDecorate %scale SpecId 8
    OpDecorate %flag SpecId 1
    %void = OpTypeVoid
    %bool = OpTypeBool
    %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0
    %float = OpTypeFloat 32
    %out = OpTypePointer CrossWorkgroup %float
    %in = OpTypePointer Input %long
    %count = OpSpecConstant %int 1
    %scale = OpSpecConstant %float 1
    %flag = OpSpecConstantTrue %bool
    %id = OpVariable %in Input
    %signature = OpTypeFunction %void %out
    %metadata = OpExtInst %void %aux 0 %k %key %value
    %attribute = OpExtInst %void %aux 1 %k %key %value
    %k = OpFunction %void None %signature
    %base = OpFunctionParameter %out
    %entry = OpLabel
    %index = OpLoad %long %id
    %own = OpPtrAccessChain %out %base %index
    %place = OpPtrAccessChain %out %own %count
    OpStore %place %scale
    OpReturn
    OpFunctionEnd"#;

fn folder() -> Folder {
    let folder = Folder::with_module("spvasm", SOURCE);
    symlink(env!("CARGO_BIN_EXE_spirl"), folder.path("llvm-spirv-19")).unwrap();
    folder
}

/// What the command prints: its output, or its message if it must fail.
fn run(folder: &Folder, line: &str, status: i32) -> String {
    let mut command = Command::new(folder.path("llvm-spirv-19"));
    command.args(shlex::split(line).unwrap()).current_dir(folder.path(""));
    let output = with_status(&mut command, status);
    String::from_utf8(if status == 0 { output.stdout } else { output.stderr }).unwrap()
}

/// The IR, as read by the tools of the LLVM that spirl is built with.
fn translate(folder: &Folder, flags: &str) -> String {
    run(folder, &format!("-r {flags} module.spv"), 0);
    let mut disassemble = Command::new(format!("llvm-dis-{}", spirl::llvm_version().0));
    disassemble.arg(folder.path("module.bc")).args(["-o", "-"]);
    String::from_utf8(with_status(&mut disassemble, 0).stdout).unwrap()
}

#[test]
fn each_flag_shows_in_the_bitcode() {
    let folder = folder();
    let plain = translate(&folder, "--spirv-ext=-all,+SPV_KHR_non_semantic_info");
    for (flags, expected) in [
        ("--spec-const='3:i32:7 8:f32:1.5 '", "store float 1.500000e+00"),
        ("-spec-const '3:i32:7'", ", i32 7"),
        ("--spec-const=8:i32:1073741824", "store float 2.000000e+00"),
        ("-spirv-target-env=SPV-IR", "@_Z29__spirv_BuiltInGlobalLinearIdv("),
        (
            "--spirv-target-env=SPV-IR --spirv-builtin-format=global",
            "@__spirv_BuiltInGlobalLinearId = external addrspace(7) constant i64",
        ),
        ("--preserve-ocl-kernel-arg-type-metadata-through-string", r#"!{!"Pair<a,b>*"}"#),
        ("--spirv-preserve-auxdata", r#""colour"="red""#),
        ("--spirv-preserve-auxdata --spirv-gen-kernel-arg-name-md", "!colour !"),
    ] {
        let text = translate(&folder, flags);
        assert!(text.contains(expected) && !plain.contains(expected), "{flags}: {text}");
    }
}

#[test]
fn flags_for_writing_change_nothing() {
    let folder = folder();
    let flags = "-spirv-debug-info-version ocl-100 --spirv-allow-unknown-intrinsics=llvm.genx. \
        --spirv-allow-extra-diexpressions";
    assert_eq!(translate(&folder, flags), translate(&folder, ""));
}

#[test]
fn constants_are_listed_as_runtimes_parse_them() {
    assert_eq!(
        run(&folder(), "--spec-const-info module.spv", 0),
        "Number of scalar specialization constants in the module = 3\n\
         Spec const id = 3, size in bytes = 4, type = i32\n\
         Spec const id = 8, size in bytes = 4, type = f32\n\
         Spec const id = 1, size in bytes = 1, type = i1\n"
    );
}

#[test]
fn without_r_it_writes() {
    let folder = folder();
    folder.write(
        "swap.ll",
        r#"target triple = "spir64"
        declare spir_func i32 @_Z17sub_group_shuffleij(i32, i32)
        define linkonce_odr spir_func i32 @swap(i32 %x) {
          %y = call spir_func i32 @_Z17sub_group_shuffleij(i32 %x, i32 1)
          ret i32 %y
        }"#,
    );
    folder.tool(&format!("llvm-as-{} swap.ll", spirl::llvm_version().0));
    let message = run(&folder, "swap.bc --spirv-max-version=1.2", 1);
    assert!(message.contains("SPIR-V 1.3") && !folder.path("swap.spv").exists(), "{message}");
    for (flags, is_once) in
        [("", false), ("-spirv-ext=+all", true), ("--spirv-ext=+all,-all", false)]
    {
        run(&folder, &format!("swap.bc {flags}"), 0);
        folder.tool("spirv-val swap.spv");
        assert_eq!(folder.tool("spirv-dis swap.spv").contains("LinkOnceODR"), is_once, "{flags}");
    }
}

#[test]
fn contraction_can_be_forbidden() {
    let folder = folder();
    folder.write("k.ll", "target triple = \"spir64\"\ndefine spir_kernel void @k() { ret void }");
    for (flag, is_off) in [("", false), ("--spirv-fp-contract=off", true)] {
        run(&folder, &format!("k.ll {flag}"), 0);
        assert_eq!(folder.tool("spirv-dis k.spv").contains("ContractionOff"), is_off);
    }
}

#[test]
fn a_refusal_says_why_and_writes_nothing() {
    let folder = folder();
    for (flags, expected) in [
        ("", "not LLVM IR: this is SPIR-V"),
        ("-r --spirv-max-version=1.1", "SPIR-V 1.2 is past --spirv-max-version=1.1"),
        ("-r --spirv-ext=+all,-SPV_KHR_non_semantic_info", "refuses SPV_KHR_non_semantic_info"),
        ("-r --spec-const=4:i32:1", "has no specialisation constant 4"),
        ("-r --spec-const=3:i64:1", "does not fit a constant of type i32"),
        ("-r --spec-const=8:f32:1e99", "is not a number, a type and a value"),
    ] {
        let message = run(&folder, &format!("{flags} module.spv"), 1);
        assert!(message.contains(expected), "{flags}: {message}");
        assert!(!folder.path("module.bc").exists());
    }
}

#[test]
fn auxiliary_metadata_cannot_hold_a_symbolic_constant() {
    let source = SOURCE.replace("%aux 0 %k %key %value", "%aux 0 %k %key %count");
    let module = spirl::Module::parse(&crate::assemble::assemble(&source)).unwrap();
    let mut options = spirl::TranslateOptions::default();
    options.auxiliary_data = true;
    assert!(module.translate(&options).unwrap().text().contains("!colour"));
    options.keep_spec = true;
    let error = module.translate(&options).unwrap_err().to_string();
    assert!(error.contains("expected a string or a number"), "{error}");
}
