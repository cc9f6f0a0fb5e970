//! Linking modules.

use std::process::Command;

use spirl::{Module, Specialization};

use crate::assemble::assemble;
use crate::support::{Folder, opencl, with_status};

const KERNEL: &str = "
    struct Node { global struct Node *next; int value; };
    extern global int table[3];
    extern global struct Node nodes[2];
    global int *global second = &table[1];
    int scale(int x);
    global struct Node *after(global struct Node *node);
    kernel void fill(global int *out) {
        out[get_global_id(0)] = scale(get_global_id(0)) + *second + after(nodes)->value;
    }";

const LIBRARY: &str = "
    struct Node { global struct Node *next; int value; };
    global int table[3] = {100, 200, 300};
    global struct Node nodes[2] = {{0, 5000}, {0, 4000}};
    int scale(int x) { return x * 10 + get_global_id(0); }
    global struct Node *after(global struct Node *node) { return node + 1; }";

fn folder_with(sources: [&str; 2]) -> Folder {
    let folder = Folder::new();
    for (name, source) in ["a.spv", "b.spv"].into_iter().zip(sources) {
        folder.write(name, opencl(source).to_bytes());
    }
    folder
}

#[test]
fn the_linked_module_is_valid_and_has_no_imports() {
    let folder = folder_with([KERNEL, LIBRARY]);
    for order in ["a.spv b.spv", "b.spv a.spv"] {
        folder.succeed(&format!("translate {order} --link -o linked.spv"));
        with_status(Command::new("spirv-val").arg(folder.path("linked.spv")), 0);
        assert!(Module::parse(&folder.read("linked.spv")).unwrap().reflect().imports.is_empty());
        let text = folder.succeed(&format!("translate {order} --link"));
        assert!(text.contains("define spir_func i32 @scale("), "{text}");
    }
}

#[test]
fn lists_of_constructors_are_joined() {
    let source = include_str!("../translate/constructors.spvasm");
    let other = source.replace("\"first\"", "\"second\"").replace("\"last\"", "\"end\"");
    let modules = [source, &other].map(|text| Module::parse(&assemble(text)).unwrap());
    let text = Module::link(&modules).unwrap().translate(&Default::default()).unwrap().text();
    assert!(text.contains("@llvm.global_ctors = appending global [4 x "), "{text}");
}

#[test]
fn the_linked_module_runs() {
    let folder = folder_with([KERNEL, LIBRARY]);
    folder.succeed("translate a.spv b.spv --link -o linked.spv");
    let printed = folder.succeed("run linked.spv --global 3 --arg zeros:i32:3 --save 0=-");
    assert_eq!(printed, "4200 4211 4222\n");
}

#[test]
fn an_import_that_nobody_exports_stays() {
    let user = |name| opencl(&format!("int far(int); int {name}(int x) {{ return far(x); }}"));
    let imports = Module::link(&[user("first"), user("second")]).unwrap().reflect().imports;
    assert_eq!(imports.iter().map(|symbol| &symbol.name[..]).collect::<Vec<_>>(), ["far"]);
}

#[test]
fn each_module_may_export_the_body_of_an_intrinsic() {
    let user = |name| opencl(&format!("uint {name}(uint x) {{ return __builtin_bswap32(x); }}"));
    let linked = Module::link(&[user("first"), user("second")]).unwrap();
    let text = linked.translate(&Default::default()).unwrap().text();
    assert_eq!(text.matches("define linkonce_odr spir_func i32 @spirv.llvm_bswap_i32(").count(), 1);
}

#[test]
fn a_conflict_names_its_symbol() {
    const CALLER: &str = "int f(int); int g(void) { return f(1); }";
    const ENTRY: &str = "kernel void k(void) {}";
    for (sources, expected) in [
        (["int f(void) { return 1; }"; 2], r#""f" is defined twice, in modules 1 and 2"#),
        ([ENTRY; 2], r#""k" is defined twice, in modules 1 and 2"#),
        (
            [CALLER, "int f(float x) { return x; }"],
            r#""f" is a function from (i32) to i32 in module 1, but a function from (f32) to i32"#,
        ),
        ([CALLER, "global int f = 3;"], "in module 1, but a variable"),
        (
            ["extern global int v; int g(void) { return v; }", "global long v = 3;"],
            r#""v" is a variable"#,
        ),
    ] {
        let message = folder_with(sources).fail("translate a.spv b.spv --link");
        assert!(message.starts_with("spirl: a.spv + b.spv: "), "{message}");
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn merged_types_and_late_notes_stay_valid() {
    let folder = Folder::new();
    let source = folder.write(
        "a.spvasm",
        r#"OpCapability Addresses OpCapability Kernel
        OpExtension "SPV_KHR_non_semantic_info"
        %notes = OpExtInstImport "NonSemantic.Notes"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %first = OpTypeStruct %int
        %second = OpTypeStruct %int
        %null = OpConstantNull %first
        %signature = OpTypeFunction %void
        %k = OpFunction %void None %signature
        %entry = OpLabel
        %copy = OpCopyLogical %second %null
        OpReturn
        OpFunctionEnd
        %note = OpExtInst %void %notes 1 %k"#,
    );
    let flags = ["--target-env", "spv1.4"].map(String::from);
    crate::produce::build(&source, &flags, &folder.path("")).unwrap();
    folder.succeed("translate module.spv --link -o linked.spv");
    with_status(Command::new("spirv-val").arg(folder.path("linked.spv")), 0);
}

#[test]
fn each_module_keeps_its_specialisation() {
    let source = r#"OpCapability Addresses OpCapability Kernel OpCapability Linkage
        OpMemoryModel Physical64 OpenCL
        OpDecorate %size SpecId 4
        %int = OpTypeInt 32 0
        %size = OpSpecConstant %int 1"#;
    let plain = Module::parse(&Folder::with_module("spvasm", source).read("module.spv")).unwrap();
    let special = plain.specialize(Specialization::default().set(4, 9)).unwrap();
    let constants = Module::link(&[&plain, &special, &plain]).unwrap().reflect().spec_constants;
    assert_eq!(constants.iter().map(|it| &it.value[..]).collect::<Vec<_>>(), ["1", "9"]);
}
