//! Threads do not affect one another, and a module reaches nothing of its host.

use std::sync::Barrier;
use std::thread;

use spirl::runtime::{Argument, Grid};
use spirl::{CodeForm, Compiler, ErrorKind, Export, Module, TranslateOptions};

use crate::assemble::assemble;
use crate::support::{Folder, launch, only_kernel, program, sample};

/// Of the C library, of what lowered code calls, of LLVM, and of ours.
const NAMES: [&str; 7] = [
    "system",
    "memcpy",
    "sinf",
    "llvm.trap",
    "spirl_run",
    "spirl.OpControlBarrier",
    "spirl_import_f",
];

const CALLED: &str = "%symbol = OpFunction %int None %getter; OpFunctionEnd";
const DEFINED: &str =
    "%symbol = OpFunction %int DontInline %getter; %1 = OpLabel; OpReturnValue %7; OpFunctionEnd";
const CALL: &str = "OpFunctionCall %int %symbol";

/// A kernel that stores the result of `using` the symbol.
fn module(name: &str, linkage: &str, symbol: &str, using: &str) -> Module {
    let text = format!(
        r#"OpCapability Addresses; OpCapability Kernel; OpCapability Linkage
        OpMemoryModel Physical64 OpenCL; OpEntryPoint Kernel %main "main"
        OpDecorate %symbol LinkageAttributes "{name}" {linkage}
        %void = OpTypeVoid; %int = OpTypeInt 32 0; %7 = OpConstant %int 7
        %pair = OpTypeVector %int 2; %zeros = OpConstantNull %pair
        %pointer = OpTypePointer CrossWorkgroup %int; %signature = OpTypeFunction %void %pointer
        %getter = OpTypeFunction %int; %of_pair = OpTypeFunction %int %pair
        {symbol}
        %main = OpFunction %void None %signature; %out = OpFunctionParameter %pointer; %entry = OpLabel
        %value = {using}; OpStore %out %value; OpReturn; OpFunctionEnd"#
    );
    Module::parse(&assemble(&text.replace(';', "\n"))).unwrap()
}

fn lower(compiler: Compiler, module: &Module) -> spirl::Result<spirl::Lowering> {
    compiler.lower(module, None, None, CodeForm::Object)
}

#[test]
fn an_import_that_the_embedder_does_not_name_is_unresolved() {
    let variable = "%symbol = OpVariable %pointer CrossWorkgroup";
    let functions = NAMES.map(|name| (name, CALLED, CALL));
    for (name, symbol, using) in
        functions.into_iter().chain([("f", variable, "OpLoad %int %symbol")])
    {
        let module = module(name, "Import", symbol, using);
        let error = lower(Compiler::default().with_import("f"), &module).unwrap_err();
        assert!(error.problem().starts_with(&format!("{name:?} is imported, and no")), "{error}");
        assert_eq!(bundle(&module, &[]).unwrap_err().problem(), error.problem());
    }
}

/// The kernel and these other exports, as an object.
fn bundle(module: &Module, others: &[Export]) -> spirl::Result<Vec<u8>> {
    let exports =
        [&[Export::EntryPoint { name: "main".into(), group_size: None }], others].concat();
    Ok(Compiler::default().bundle(module, &exports, CodeForm::Object)?.code)
}

/// The symbols that an object defines for others, and those that it needs.
fn symbols(object: &[u8]) -> [String; 2] {
    let folder = Folder::new();
    folder.write("code.o", object);
    let list = |kind| folder.tool(&format!("nm --extern-only --just-symbols {kind} code.o"));
    ["--defined-only", "--undefined-only"].map(|kind| list(kind).trim().replace('\n', " "))
}

#[test]
fn an_object_neither_defines_nor_needs_a_name_of_the_modules_choice() {
    for name in NAMES {
        let export = Export::Function { old: name.into(), new: "seven".into() };
        let object = bundle(&module(name, "Export", DEFINED, CALL), &[export]).unwrap();
        assert_eq!(
            symbols(&object),
            ["seven spv_main spv_main_count spv_main_groups", ""],
            "{name}"
        );
    }
}

#[test]
fn a_stub_has_the_modules_names_only_as_data() {
    let text = r#"OpCapability Shader; OpCapability Linkage; OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "*/ ??/NEWLINE#error" %buffer; OpExecutionMode %main LocalSize 1 1 1
        OpName %buffer "*/ ??/NEWLINE#error"; OpDecorate %buffer Binding 0; OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0; OpDecorate %system LinkageAttributes "system" Import
        %void = OpTypeVoid; %int = OpTypeInt 32 0; %block = OpTypeStruct %int; %signature = OpTypeFunction %void
        %pointer = OpTypePointer StorageBuffer %block; %buffer = OpVariable %pointer StorageBuffer
        %system = OpFunction %void None %signature; OpFunctionEnd
        %main = OpFunction %void None %signature; %entry = OpLabel
        %called = OpFunctionCall %void %system; OpReturn; OpFunctionEnd"#;
    let module = assemble(&text.replace(';', "\n").replace("NEWLINE", "\n"));
    let stub = Module::parse(&module).unwrap().stub(&Default::default()).unwrap();
    let [defined, needed] = symbols(&stub.object);
    assert_eq!(defined, "launch_________error");
    assert!(needed.contains("runOnVulkan") && !needed.contains("system"), "{needed}");
    let folder = Folder::new();
    folder.write("stub.h", &stub.header);
    folder.tool("cc -std=c11 -Wall -Werror -fsyntax-only -include stub.h -x c /dev/null");
}

#[test]
fn a_function_stays_the_modules_own_whatever_its_name() {
    for name in NAMES {
        let (kernel, mut out) = (only_kernel(module(name, "Export", DEFINED, CALL)), [0]);
        launch(&kernel, Grid::items(&[1]), &[Argument::buffer(&mut out)]);
        assert_eq!(out, [7], "{name}");
    }
}

#[test]
fn an_import_that_the_embedder_names_is_its_function() {
    extern "C" fn nine() -> i32 {
        9
    }
    let program = program(module("memcpy", "Import", CALLED, CALL), |options| {
        options.imports.insert("memcpy".into(), nine as *const () as usize);
    });
    let mut out = [0];
    launch(&program.kernel(None).unwrap(), Grid::items(&[1]), &[Argument::buffer(&mut out)]);
    assert_eq!(out, [9]);
}

#[test]
fn the_embedders_function_cannot_have_a_type_that_c_passes_otherwise() {
    let symbol =
        "%symbol = OpFunction %int None %of_pair; %1 = OpFunctionParameter %pair; OpFunctionEnd";
    let module = module("f", "Import", symbol, "OpFunctionCall %int %symbol %zeros");
    let error = lower(Compiler::default().with_import("f"), &module).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
}

#[test]
fn sixteen_threads_give_the_same_bytes_as_one() {
    let modules = ["saxpy", "sum", "life", "hello"].map(sample);
    let compile = |index: usize| {
        let module = &modules[index % modules.len()];
        let bitcode = module.translate(&TranslateOptions::default()).unwrap().bitcode();
        (bitcode, lower(Compiler::default(), module).unwrap().code)
    };
    let start = Barrier::new(16);
    let together = thread::scope(|scope| {
        let (start, compile) = (&start, &compile);
        let work = |index| {
            scope.spawn(move || {
                start.wait();
                compile(index)
            })
        };
        std::array::from_fn::<_, 16, _>(work).map(|thread| thread.join().unwrap())
    });
    let alone: Vec<_> = (0..modules.len()).map(compile).collect();
    for (index, outputs) in together.iter().enumerate() {
        assert!(*outputs == alone[index % modules.len()], "thread {index}");
    }
}
