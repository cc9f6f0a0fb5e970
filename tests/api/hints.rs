//! Loop hints, against what clang writes for the same pragmas and what LLVM then does.

use std::collections::HashMap;

use regex_lite::Regex;

use crate::support::Folder;

const KERNEL: &str = "kernel void twice(global float *a, global const float *b) {
    size_t at = get_global_id(1) * 1024 + get_global_id(0);
    a[at] = 2 * b[at];
}";

/// The nodes of a module's loops, spelled out, less what only one of the two producers says.
fn loops(ir: &str) -> Vec<String> {
    fn spell(id: &str, nodes: &HashMap<&str, &str>) -> String {
        let operands = nodes[id].split(", ").filter(|operand| *operand != id);
        let spelled =
            operands.map(|it| if nodes.contains_key(it) { spell(it, nodes) } else { it.into() });
        let mut kept: Vec<_> = spelled
            .filter(|it| {
                !it.starts_with("{!\"llvm.loop.parallel")
                    && !it.starts_with("{!\"llvm.loop.mustprogress")
            })
            .collect();
        kept.sort_by_key(|it| (!it.starts_with("!\""), it.clone()));
        format!("{{{}}}", kept.join(" "))
    }
    let node = Regex::new(r"(?m)^(!\d+) = (?:distinct )?!\{(.*)\}$").unwrap();
    let nodes =
        node.captures_iter(ir).map(|it| it.extract().1).map(|[id, body]| (id, body)).collect();
    let uses = Regex::new(r"!llvm.loop (!\d+)").unwrap();
    let mut loops: Vec<_> =
        uses.captures_iter(ir).map(|it| spell(&it[1], &nodes)).filter(|it| it != "{}").collect();
    loops.sort();
    loops
}

fn lower(folder: &Folder, hints: &str) -> String {
    let options: String = hints.split(' ').map(|hint| format!(" --loop-hint {hint}")).collect();
    folder.succeed(&format!("lower module.spv --width 1 --cpu x86-64-v3{options}"))
}

#[test]
fn hints_are_the_metadata_that_clang_writes() {
    let cases = [
        ("vectorize", "", "clang loop vectorize(enable)"),
        ("vectorize=disable", "", "clang loop vectorize(disable)"),
        (
            "vectorize_width=8 interleave_count=2",
            "",
            "clang loop vectorize_width(8) interleave_count(2)",
        ),
        ("vectorize_width=4,scalable", "", "clang loop vectorize_width(4, scalable)"),
        ("vectorize_predicate", "", "clang loop vectorize_predicate(enable)"),
        ("unroll", "", "clang loop unroll(enable)"),
        ("unroll=full", "", "clang loop unroll(full)"),
        ("unroll=disable distribute=disable", "", "clang loop unroll(disable) distribute(disable)"),
        ("pipeline=disable", "", "clang loop pipeline(disable)"),
        (
            "unroll_count=3 distribute vectorize_width=4 pipeline_initiation_interval=5",
            "",
            "clang loop distribute(enable) vectorize_width(4) unroll_count(3) pipeline_initiation_interval(5)",
        ),
        ("unroll_and_jam", "unroll_and_jam", ""),
        ("unroll_and_jam=disable", "nounroll_and_jam", ""),
        (
            "unroll_and_jam_count=2 unroll_count=4",
            "unroll_and_jam(2)",
            "clang loop unroll_count(4)",
        ),
    ];
    let folder = Folder::with_module("cl", KERNEL);
    let compare = |hints: &str, outer: &str, inner: &str| {
        let source = format!(
            "void f(float *a, int n) {{\n{outer}\nfor (int y = 0; y < n; y++)\n{inner}\nfor (int x = 0; x < n; x++) a[y * n + x] = 0; }}"
        );
        folder.write("loop.c", source);
        let theirs =
            folder.tool("clang-22 -O2 -Xclang -disable-llvm-passes -S -emit-llvm loop.c -o -");
        assert!(!loops(&theirs).is_empty());
        assert_eq!(loops(&lower(&folder, hints)), loops(&theirs), "{hints}");
    };
    let pragma =
        |text: &str| if text.is_empty() { String::new() } else { format!("#pragma {text}") };
    cases.iter().for_each(|(hints, outer, inner)| compare(hints, &pragma(outer), &pragma(inner)));
    compare("align=64", "", "[[clang::code_align(64)]]");
}

#[test]
fn llvm_follows_the_hints() {
    let folder = Folder::with_module("cl", KERNEL);
    let optimised = |hints, passes| {
        folder.write("loops.ll", lower(&folder, hints));
        folder.tool(&format!("opt-22 -S -passes={passes} loops.ll"))
    };
    // The buffers may overlap, so only the access group lets it do without a check.
    let vectorised = optimised("vectorize_width=4 interleave_count=1", "loop-vectorize");
    assert_eq!(vectorised.matches("store <4 x float>").count(), 1, "{vectorised}");
    assert!(!vectorised.contains("memcheck"));
    let chained = optimised(
        "vectorize_width=4 interleave_count=1 unroll_count=2",
        "loop-vectorize,loop-unroll",
    );
    assert!(chained.matches("store <4 x float>").count() >= 2, "{chained}");
    assert!(optimised("unroll_count=4", "loop-unroll").matches("store float").count() >= 4);
}
