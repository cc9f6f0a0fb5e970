//! Threads do not affect one another, and a module reaches nothing of its host.

use std::sync::Barrier;
use std::thread;

use spirl::runtime::{Argument, Grid};
use spirl::{CodeForm, Compiler, ErrorKind, Module, TranslateOptions};

use crate::assemble::assemble;
use crate::support::{launch, only_kernel, program, sample};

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
    }
}

#[test]
fn a_function_stays_the_modules_own_whatever_its_name() {
    let defined = "%symbol = OpFunction %int DontInline %getter; %1 = OpLabel; OpReturnValue %7; OpFunctionEnd";
    for name in NAMES {
        let (kernel, mut out) = (only_kernel(module(name, "Export", defined, CALL)), [0]);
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
