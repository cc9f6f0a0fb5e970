//! Each way into lowering refuses what is past a limit by its name, and takes large values whole.

use spirl::element::{Call, Feed, Pipeline};
use spirl::{CodeForm, Compiler, ErrorKind, Export, Gpu, Limits, Module, Result, Specialization};

use crate::assemble::kernel;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Kernel,
    Map,
    Function,
    Gpu,
}

const ALL: &[Way] = &[Way::Kernel, Way::Map, Way::Function, Way::Gpu];

/// A function `%fN` of the integer `%xN` and the pointer `%qN`, whose body computes `%rN`.
fn function(n: usize, body: &str) -> String {
    let (next, head) = (n + 1, "%f# = OpFunction %int None %fn; %x# = OpFunctionParameter %int");
    format!("{head}; %q# = OpFunctionParameter %pointer; %e# = OpLabel; {body}; OpReturnValue %r#; OpFunctionEnd;")
        .replace("NEXT", &format!("%f{next}"))
        .replace('#', &n.to_string())
}

/// Functions that each call the next as `body` says.
fn calls(count: usize, body: &str) -> String {
    let callers: String = (0..count).map(|n| function(n, body)).collect();
    callers + &function(count, "%square = OpIMul %int %x# %x#; %r# = OpIAdd %int %square %1i")
}

/// Lowers `%f0` in one way.
fn lower(way: Way, (globals, functions): (&str, &str), limits: &Limits) -> Result<()> {
    let module = kernel(
        &format!(
            r#"OpDecorate %f0 LinkageAttributes "f" Export; OpName %f1 "g"
            %fn = OpTypeFunction %int %int %pointer; {globals}; {functions}"#
        ),
        "%in = OpLoad %int %p; %out = OpFunctionCall %int %f0 %in %p; OpStore %p %out",
    );
    let module = Module::parse_with(&module, &Specialization::default(), limits).unwrap();
    let pipeline = Pipeline::map([Call::new("f", [Feed::Array, Feed::Data])]);
    let export = match way {
        Way::Kernel => Export::EntryPoint { name: "main".into(), group_size: None },
        Way::Map => Export::Pipeline { name: "map".into(), pipeline },
        Way::Function => Export::Function { old: "f".into(), new: "f".into() },
        Way::Gpu => {
            return module.translate_for(&Gpu::new("amdgcn", None)?, &Default::default()).map(drop);
        }
    };
    Compiler::default().bundle(&module, &[export], CodeForm::Object).map(drop)
}

fn available(ways: &[Way]) -> impl Iterator<Item = Way> {
    ways.iter().copied().filter(|&way| way != Way::Gpu || !cfg!(feature = "llvm19"))
}

#[track_caller]
fn refused(ways: &[Way], code: (&str, &str), kind: ErrorKind, cause: &str) {
    for way in available(ways) {
        let error = lower(way, code, &Limits::default()).expect_err(cause);
        assert!(error.kind() == kind && error.problem().contains(cause), "{way:?}: {error}");
    }
}

fn array(length: u32, storage: &str) -> String {
    format!(
        "%length = OpConstant %int {length}; %array = OpTypeArray %int %length; %zeros = OpConstantNull %array
        %to_array = OpTypePointer {storage} %array; %to_int = OpTypePointer {storage} %int;"
    )
}

const INDEX: &str = "%at = OpAccessChain %to_int %v %x0; OpStore %at %x0
    %first = OpAccessChain %to_int %v %0i; %r0 = OpLoad %int %first";

#[test]
fn recursion_is_refused_on_a_gpu_with_its_cycle() {
    let call = |callee| format!("%r# = OpFunctionCall %int {callee} %x# %q#");
    let functions = function(0, &call("%f1")) + &function(1, &call("%f0"));
    refused(
        &[Way::Gpu],
        ("", &functions),
        ErrorKind::Unsupported,
        "recursion on a GPU, as in f -> g -> f,",
    );
}

#[test]
fn the_depth_of_calls_counts_the_longest_chain() {
    // The walk meets the end of the chain before its start.
    let first = "%t = OpFunctionCall %int %f3 %x0 %q0; %r0 = OpFunctionCall %int %f1 %t %q0";
    let next = "%r# = OpFunctionCall %int NEXT %x# %q#";
    let rest = calls(5, next).replacen(&function(0, next), "", 1);
    let functions = function(0, first) + &rest;
    for way in available(ALL) {
        let with_depth = |depth| {
            let mut limits = Limits::default();
            limits.call_depth = depth + u64::from(way != Way::Function);
            lower(way, ("", &functions), &limits).map_err(|error| error.kind())
        };
        assert_eq!((with_depth(5), with_depth(4)), (Ok(()), Err(ErrorKind::Limit)), "{way:?}");
    }
}

#[test]
fn a_tree_of_calls_is_not_inlined_into_a_million_million_instructions() {
    let twice = "%t# = OpFunctionCall %int NEXT %x# %q#; %r# = OpFunctionCall %int NEXT %t# %q#";
    let code = ("", &*calls(40, twice));
    available(ALL).for_each(|way| lower(way, code, &Limits::default()).unwrap());
}

#[test]
fn a_long_chain_of_instructions_does_not_need_the_callers_stack() {
    let twice = "%t# = OpFunctionCall %int NEXT %x# %q#; %r# = OpFunctionCall %int NEXT %t# %q#";
    let functions = calls(13, twice);
    let compile = move || lower(Way::Kernel, ("", &functions), &Limits::default());
    let thread = std::thread::Builder::new().stack_size(400 << 10).spawn(compile);
    thread.unwrap().join().unwrap().unwrap();
}

#[test]
fn too_much_private_or_local_memory_is_refused() {
    let body = function(0, &format!("%v = OpVariable %to_array Function %zeros; {INDEX}"));
    refused(ALL, (&array(5 << 20, "Function"), &body), ErrorKind::Limit, "private memory");
    let local = array(17 << 20, "Workgroup") + "%v = OpVariable %to_array Workgroup";
    let ways = [Way::Kernel, Way::Map, Way::Gpu];
    refused(&ways, (&local, &function(0, INDEX)), ErrorKind::Limit, "local memory");
}

#[test]
fn a_million_numbers_move_as_one_value() {
    let globals = array(1_000_000, "Function") + "%to_buffer = OpTypePointer CrossWorkgroup %array";
    let body = format!(
        "%v = OpVariable %to_array Function %zeros; %buffer = OpBitcast %to_buffer %q0; {INDEX}
        %old = OpLoad %array %v; %new = OpCompositeInsert %array %r0 %old 5; OpStore %buffer %new"
    );
    let code = (&*globals, &*function(0, &body));
    available(ALL).for_each(|way| lower(way, code, &Limits::default()).unwrap());
}

#[test]
fn a_very_wide_integer_or_vector_is_refused() {
    let body = "%at = OpBitcast %to_wide %q0; %w = OpLoad %wide %at; %square = OpIMul %wide %w %w
        OpStore %at %square; %r0 = OpCopyObject %int %x0";
    for (ty, cause) in [
        ("OpTypeInt 65536 0", "the width of an integer, 65536,"),
        ("OpTypeVector %int 1024", "the length of a vector, 1024,"),
    ] {
        let globals = format!("%wide = {ty}; %to_wide = OpTypePointer CrossWorkgroup %wide");
        refused(ALL, (&globals, &function(0, body)), ErrorKind::Limit, cause);
    }
}

#[test]
fn thousands_of_arguments_are_refused() {
    let parameters: String =
        (0..4097).map(|n| format!("%a{n} = OpFunctionParameter %int;")).collect();
    let globals = format!(
        r#"OpEntryPoint Kernel %many "many"; %takes = OpTypeFunction %void {}
        %many = OpFunction %void None %takes; {parameters} %e = OpLabel; OpReturn; OpFunctionEnd"#,
        "%int ".repeat(4097)
    );
    let module = Module::parse(&kernel(&globals, "")).unwrap();
    let error = Compiler::default().lower(&module, Some("many"), None, CodeForm::Ir).unwrap_err();
    assert_eq!(error.problem(), "the number of arguments, 4097, is past the limit of 4096");
}

#[test]
fn an_element_of_billions_of_members_is_described_by_its_size() {
    let structs: String =
        (0..36).map(|n| format!("%s{} = OpTypeStruct %s{n} %s{n};", n + 1)).collect();
    let module = kernel(
        &format!(
            r#"OpDecorate %f LinkageAttributes "f" Export; %s0 = OpTypeStruct %int; {structs}
            %data = OpTypePointer CrossWorkgroup %s36; %fn = OpTypeFunction %int %data
            %f = OpFunction %int None %fn; %q = OpFunctionParameter %data; %e = OpLabel
            OpReturnValue %1i; OpFunctionEnd"#
        ),
        "",
    );
    let pipeline = Pipeline::map([Call::new("f", [Feed::Data])]);
    let expansion = pipeline.expand(&Module::parse(&module).unwrap()).unwrap();
    let element = &expansion.operands()[0].element;
    assert_eq!((element.bytes, &element.runs[..]), (4 << 36, &[][..]));
}

#[test]
fn an_initialiser_holds_only_what_a_linker_can_write() {
    let variable = |ty: &str, value: &str| {
        format!(
            "%g = OpVariable %pointer CrossWorkgroup; %h = OpVariable %pointer CrossWorkgroup
            %a = OpSpecConstantOp %long ConvertPtrToU %g; %b = OpSpecConstantOp %long ConvertPtrToU %h
            %value = OpSpecConstantOp {ty} {value}
            %place = OpTypePointer CrossWorkgroup {ty}; %v = OpVariable %place CrossWorkgroup %value"
        )
    };
    let reader = function(0, "%word = OpBitcast %pointer %v; %r# = OpLoad %int %word");
    for (ty, value) in [
        ("%int", "ConvertPtrToU %g"),
        ("%int", "UConvert %a"),
        ("%long", "IAdd %a %b"),
        ("%long", "ISub %1l %a"),
        ("%long", "BitwiseXor %a %1l"),
    ] {
        let code = (&*variable(ty, value), &*reader);
        refused(ALL, code, ErrorKind::Unsupported, "only running code can compute");
    }
    for value in ["IAdd %1l %a", "ISub %a %1l"] {
        for way in available(ALL) {
            lower(way, (&variable("%long", value), &reader), &Limits::default()).unwrap();
        }
    }
}
