//! Modules past a limit are refused by its name, and large ones below them are read.

use spirl::{ErrorKind, Limits, Module, Specialization};

use crate::assemble::{kernel, refusal};

type Field = fn(&mut Limits) -> &mut u64;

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
        (types(300, ""), "", "the depth of a type"),
        (types(100, "%t#"), "%x = OpUndef %t100", "parts in a value"),
        (format!("{huge} OpDecorate %q FuncParamAttr ByVal; %big = OpTypePointer Function %row; %takes = OpTypeFunction %void %big
            %f = OpFunction %void None %takes; %q = OpFunctionParameter %big; OpFunctionEnd"), "", "passed by value"),
(addresses, "", "the depth of a constant"),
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
