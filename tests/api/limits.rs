//! Modules past a limit are refused by its name, and large ones below them are read.

use std::process::Command;

use spirl::{ErrorKind, Limits, Module, Specialization, TranslateOptions};

use crate::assemble::{assemble, kernel, refusal};
use crate::support::{Folder, with_status};

type Field = fn(&mut Limits) -> &mut u64;

/// Defines `%c0`, a number that only a linker knows.
const ADDRESS: &str =
    "%g = OpVariable %pointer CrossWorkgroup; %c0 = OpSpecConstantOp %long ConvertPtrToU %g;";

fn shader(globals: &str, body: &str) -> Vec<u8> {
    let text = format!(
        r#"OpCapability Shader; OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %main "main"
        %void = OpTypeVoid; %bool = OpTypeBool; %int = OpTypeInt 32 0; %signature = OpTypeFunction %void
        %1i = OpConstant %int 1
        {globals}
        %main = OpFunction %void None %signature; %entry = OpLabel; {body}; OpReturn; OpFunctionEnd"#
    );
    assemble(&text.replace(';', "\n"))
}

/// Types `%t1` to `%tN`, each of which is a struct of the one before and of `rest`, in which `#` is
/// that one's number. The constants `%c1` to `%cN` are alike.
fn nested(depth: usize, rest: [&str; 2]) -> String {
    repeat(depth, |i, j| {
        let [ty, value] = rest.map(|rest| rest.replace('#', &i.to_string()));
        format!("%t{j} = OpTypeStruct %t{i} {ty}; %c{j} = OpConstantComposite %t{j} %c{i} {value}")
    })
}

fn variable(ty: &str, storage: &str, initializer: &str) -> String {
    format!("%vp = OpTypePointer {storage} {ty}; %v = OpVariable %vp {storage} {initializer};")
}

fn text(module: &[u8], optimize: bool) -> spirl::Result<String> {
    let mut options = TranslateOptions::default();
    options.optimize = optimize;
    Ok(Module::parse(module).unwrap().translate(&options)?.text())
}

fn repeat(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1) + ";").collect()
}

#[test]
fn a_few_words_cannot_ask_for_much() {
    let types = |count, rest: &str| {
        "%t0 = OpTypeStruct;".to_owned()
            + &repeat(count, |i, j| {
                format!("%t{j} = OpTypeStruct %t{i} {}", rest.replace('#', &i.to_string()))
            })
    };
    let addresses = "%c0 = OpVariable %pointer CrossWorkgroup;".to_owned()
        + &repeat(300, |i, j| {
            format!("%c{j} = OpSpecConstantOp %pointer PtrAccessChain %c{i} %1i")
        });
    let huge = "%n = OpConstant %int 0xffffffff; %row = OpTypeArray %int %n; %zeros = OpConstantNull %row;";
    for (globals, body, cause) in [
        (types(600, ""), "", "the depth of a type"),
        (types(100, "%t#"), "%x = OpUndef %t100", "parts in a value"),
        (format!("{huge} OpDecorate %q FuncParamAttr ByVal; %big = OpTypePointer Function %row; %takes = OpTypeFunction %void %big
            %f = OpFunction %void None %takes; %q = OpFunctionParameter %big; OpFunctionEnd"), "", "passed by value"),
(addresses, "", "the depth of a constant"),
("%t = OpTypeVector %int 1025".to_owned(), "", "the number of components"),
(format!("{ADDRESS} {}", repeat(20, |i, j| format!("%c{j} = OpSpecConstantOp %long IAdd %c{i} %c{i}"))), "", "the depth of a constant"),
(repeat(2000, |i, _| format!("OpDecorate %p Location {i}")), "", "decorations of one id"),
        (format!("{huge} %table = OpTypeArray %row %n"), "", "the size of a type"),
        (
            format!("{huge} %c = OpSpecConstantOp %row CompositeInsert %1i %zeros 0"),
            "",
            "parts in folded constants",
        ),
    ] {
        assert_eq!(refusal(&kernel(&globals, body), cause).kind(), ErrorKind::Limit);
    }
}

#[test]
fn limits_can_be_changed() {
    let group = "OpDecorate %g Restrict; OpDecorate %g Volatile; %g = OpDecorationGroup; OpGroupDecorate %g %p %main";
    let module = kernel(group, "");
    let fields: [(Field, _); 3] = [
        (|limits| &mut limits.module_bytes, module.len() as u64),
        (|limits| &mut limits.group_decorations, 4),
        (|limits| &mut limits.nesting_depth, 3),
    ];
    for (field, needed) in fields {
        let parse = |limit| {
            let mut limits = Limits::default();
            *field(&mut limits) = limit;
            Module::parse_with(&module, &Specialization::default(), &limits)
                .map(drop)
                .map_err(|error| error.kind())
        };
        assert_eq!((parse(needed), parse(needed - 1)), (Ok(()), Err(ErrorKind::Limit)));
    }
}

#[test]
fn a_long_chain_of_blocks_needs_no_stack() {
    let chain =
        repeat(30_000, |i, j| format!("%b{i} = OpLabel; OpBranchConditional %true %b{j} %b0"));
    Module::parse(&kernel("", &format!("OpBranch %b0; {chain} %b30000 = OpLabel"))).unwrap();
}

#[test]
fn a_few_words_cannot_expand_to_much() {
    let array = |length, element| {
        format!("%n = OpConstant %int {length}; %row = OpTypeArray {element} %n;")
    };
    let buffer = array(1 << 19, "%int")
        + "OpDecorate %row ArrayStride 16; %block = OpTypeStruct %row; OpMemberDecorate %block 0 Offset 0;"
        + &variable("%block", "StorageBuffer", "");
    let truths = format!("%two = OpTypeVector %bool 2; {}", array(300_000, "%two"))
        + &variable("%row", "Private", "");
    let tree =
        format!("%t0 = OpTypeStruct; %c0 = OpConstantNull %t0; {}", nested(40, ["%t#", "%c#"]))
            + &variable("%t40", "CrossWorkgroup", "%c40");
    let cases: String = (0..1000).map(|case| format!(" {case} %next")).collect();
    let phis = repeat(1000, |i, _| format!("%x{i} = OpPhi %int %1i %entry"));
    let named = format!(
        "OpName %v \"{}\"; {}",
        "v".repeat(200_000),
        variable("%int", "CrossWorkgroup", "")
    );
    for module in [
        shader(&buffer, "%x = OpLoad %block %v"),
        shader(&truths, "%x = OpLoad %row %v"),
        kernel(&tree, ""),
        kernel("", &format!("OpSwitch %1i %next {cases}; %next = OpLabel; {phis}")),
        kernel(&named, &"OpStore %v %1i;".repeat(200)),
    ] {
        let error = text(&module, false).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Limit && error.problem().contains("expand to"),
            "{error}"
        );
    }
}

#[test]
fn a_phi_that_spells_out_its_edges_is_no_expansion() {
    let cases: String = (0..600).map(|case| format!(" {case} %next")).collect();
    let phis = repeat(600, |i, _| format!("%x{i} = OpPhi %int{}", " %1i %entry".repeat(601)));
    let module = kernel("", &format!("OpSwitch %1i %next {cases}; %next = OpLabel; {phis}"));
    text(&module, false).unwrap();
}

#[test]
fn the_optimiser_gets_nothing_that_it_would_blow_up() {
    let function = |name, body: &str| {
        format!(
            "%f{name} = OpFunction %void Inline %signature; %l{name} = OpLabel; {body} OpReturn; OpFunctionEnd;"
        )
    };
    let call = |result: String, callee| format!("%{result} = OpFunctionCall %void %f{callee};");
    let doubling = function(0, "")
        + &repeat(40, |i, j| function(j, &(call(format!("a{i}"), i) + &call(format!("b{i}"), i))));
    let zeros =
        "%n = OpConstant %int 16000; %row = OpTypeArray %int %n; %zeros = OpConstantNull %row
        %own = OpTypePointer Function %row; %cell = OpTypePointer Function %int";
    let variable = "%v = OpVariable %own Function %zeros";
    let indexed = format!(
        "{variable}; %first = OpAccessChain %cell %v %1i; %at = OpLoad %int %first Volatile
        %any = OpAccessChain %cell %v %at; %x = OpLoad %int %any Volatile"
    );
    let filled = text(&shader(zeros, &indexed), true).unwrap();
    assert!(filled.contains("@llvm.memset") && !filled.contains("store i32"), "{filled}");
    for (module, cause) in [
        (shader(&doubling, &call("x".into(), 40)), "after inlining"),
        (shader(zeros, &format!("{variable}; %x = OpLoad %row %v")), "expand to"),
    ] {
        text(&module, false).unwrap();
        assert!(text(&module, true).unwrap_err().problem().contains(cause));
    }
}

#[test]
fn what_is_shared_is_not_spelled_out() {
    let sums = repeat(60, |i, j| format!("%c{j} = OpIAdd %long %c{i} %c{i}"));
    let truths = "%t0 = OpTypeVector %bool 2;".to_owned()
        + &repeat(30, |i, j| format!("%t{j} = OpTypeStruct %t{i} %t{i}"))
        + &variable("%t30", "Private", "");
    for module in [
        kernel(
            &(ADDRESS.to_owned() + &variable("%long", "CrossWorkgroup", "")),
            &(sums + "OpStore %v %c60"),
        ),
        shader(&truths, ""),
    ] {
        assert!(text(&module, false).unwrap().len() < 50_000);
    }
}

/// A test's thread has the 2 MiB of stack that Rust gives any thread.
#[test]
fn the_deepest_modules_fit_a_thread() {
    let depth = Limits::default().nesting_depth as usize - 2;
    let types = format!(
        "%t0 = OpTypeVector %bool 2; %c0 = OpConstantNull %t0; {}",
        nested(depth, ["%int", "%1i"])
    ) + &variable(&format!("%t{depth}"), "Private", &format!("%c{depth}"));
    let sums = ADDRESS.to_owned()
        + &repeat(255, |i, j| format!("%c{j} = OpSpecConstantOp %long IAdd %c{i} %1l"))
        + &variable("%long", "CrossWorkgroup", "%c255");
    let steps = repeat(20_000, |i, j| format!("%g{j} = OpPtrAccessChain %pointer %g{i} %1i"));
    for module in [
        shader(&types, &format!("%x = OpLoad %t{depth} %v; OpStore %v %x")),
        kernel(&sums, ""),
        kernel("%g0 = OpVariable %pointer CrossWorkgroup", &(steps + "OpStore %g20000 %1i")),
    ] {
        text(&module, false).unwrap();
    }
}

#[test]
fn a_chain_of_addresses_that_is_cut_still_leads_to_its_element() {
    let globals =
        "%n = OpConstant %int 200; %row = OpTypeArray %int %n; %near = OpTypePointer Workgroup %int
        %150i = OpConstant %int 150;"
            .to_owned()
            + &variable("%row", "Workgroup", "");
    let steps = repeat(150, |i, j| format!("%g{j} = OpPtrAccessChain %near %g{i} %1i"));
    let body = format!(
        "%g0 = OpBitcast %near %v; {steps} OpStore %g150 %2i
        %same = OpAccessChain %near %v %150i; %x = OpLoad %int %same; OpStore %p %x"
    );
    let folder = Folder::new();
    folder.write("chain.spv", kernel(&globals, &body));
    assert!(folder.succeed("translate chain.spv").contains("freeze ptr"));
    assert_eq!(folder.succeed("run chain.spv --global 1 --arg zeros:i32:1 --save 0=-"), "2\n");
}

#[test]
fn many_variables_are_lowered_in_two_gigabytes() {
    let cells = repeat(20_000, |i, _| format!("%v{i} = OpVariable %pointer CrossWorkgroup %2i"));
    let table = (0..20_000).map(|i| format!(" %v{i}")).collect::<String>();
    let globals = format!(
        "{cells} %n = OpConstant %int 20000; %row = OpTypeArray %pointer %n
        %all = OpConstantComposite %row{table}; %entry_of = OpTypePointer CrossWorkgroup %pointer;"
    ) + &variable("%row", "CrossWorkgroup", "%all");
    let body = "%at = OpAccessChain %entry_of %v %1i; %cell = OpLoad %pointer %at
        %x = OpLoad %int %cell; OpStore %p %x";
    let folder = Folder::new();
    folder.write("many.spv", kernel(&globals, body));
    let run = folder.command("run many.spv --global 1 --arg zeros:i32:1 --save 0=- --threads 1");
    let mut limited = Command::new("prlimit");
    limited.arg("--as=2147483648").arg(run.get_program()).args(run.get_args());
    let output = with_status(limited.current_dir(folder.path("")).env("SPIRL_CACHE", "off"), 0);
    assert_eq!(output.stdout, b"2\n");
}
