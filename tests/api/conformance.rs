//! `spirl diff` and `spirl roundtrip`.

use std::fs;

use serde_json::Value;

use crate::support::{Folder, SAMPLES, with_status};

/// A folder with `a.spv` and `b.spv`, which are built from a source with `X` defined in two ways.
fn pair(suffix: &str, source: &str, [first, second]: [&str; 2]) -> Folder {
    let version = if suffix == "cl" { "" } else { "#version 450\n" };
    let build = |x| Folder::with_module(suffix, &format!("{version}#define X {x}\n{source}"));
    let folder = Folder::new();
    folder.write("a.spv", build(first).read("module.spv"));
    folder.write("b.spv", build(second).read("module.spv"));
    folder
}

fn output(folder: &Folder, line: &str, status: i32) -> String {
    String::from_utf8(with_status(&mut folder.command(line), status).stdout).unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in:\n{text}");
}

fn verdicts(report: &str) -> Vec<(String, String)> {
    let report: Value = serde_json::from_str(report).unwrap();
    let row = |it: &Value| ["verdict", "reason"].map(|key| it[key].as_str().unwrap().into()).into();
    report["modules"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_difference_comes_with_its_place_and_the_command_that_repeats_it() {
    let source = "kernel void k(global int *out, int n) { int i = get_global_id(0); out[i] = X; }";
    let folder = pair("cl", source, ["i + 7", "i == 5 ? -1 : i + 7"]);
    let report = output(&folder, "diff a.spv b.spv --seed 3", 1);
    assert_has(&report, &["argument 0 (out) differs at index 5: 12 in the first module and -1 in"]);
    let command = report.split_once("to repeat: spirl ").unwrap().1.lines().next().unwrap();
    assert_eq!(output(&folder, command, 1), report);
    folder.succeed("diff a.spv b.spv --global 5 --arg zeros:i32:5 --arg i32:0 --require same");
    folder.fail("diff a.spv b.spv --global 6 --arg zeros:i32:6 --arg i32:0");
}

#[test]
fn floats_match_within_the_tolerance_even_behind_a_byte_pointer() {
    let source = "kernel void k(global char *out) { ((global float *)out)[get_global_id(0)] = X; }";
    let folder = pair("cl", source, ["1.0f", "0x1.000004p0f"]);
    assert_has(
        &folder.fail("diff a.spv b.spv --ulp 1"),
        &["1.0 in the first module and 1.0000002"],
    );
    for tolerance in ["--ulp 2", "--abs 1e-6", "--rel 1e-6"] {
        folder.succeed(&format!("diff a.spv b.spv --require same {tolerance}"));
    }
}

#[test]
fn a_signed_overflow_of_the_first_module_is_no_difference() {
    let source = "kernel void k(global int *out, int n) { *out = X; }";
    let folder = Folder::new();
    let forms = [("a", "n + 1 > n"), ("b", "1"), ("c", "(int)(n + 1u) > n")];
    for (name, x) in forms {
        folder.write(&format!("{name}.cl"), source.replace('X', x));
    }
    folder.succeed("diff a.cl b.cl --require same");
    let inputs = "--global 1 --arg zeros:i32:1 --arg i32:2147483647";
    assert_has(&folder.fail(&format!("diff a.cl b.cl {inputs}")), &["undefined"]);
    assert_has(&folder.fail(&format!("diff c.cl b.cl {inputs}")), &["0 in the first module"]);
}

#[test]
fn a_race_is_no_difference_and_silence_is_no_evidence() {
    let source = "kernel __attribute__((reqd_work_group_size(8, 1, 1)))
        void k(global int *out) { *out = get_local_id(0) + X; }";
    let report = output(&pair("cl", source, ["0", "1"]), "diff a.spv b.spv", 1);
    assert_has(&report, &["the order of work-items", "interface-only"]);

    let folder = pair("cl", "kernel void k(global int *out) { X; }", ["", "*out = 77"]);
    assert_has(&folder.succeed("diff a.spv a.spv --accept interface-only"), &["it writes nothing"]);
    folder.fail("diff a.spv a.spv");
    folder.fail("diff a.spv b.spv --accept interface-only");
}

#[test]
fn a_fault_of_the_second_module_alone_is_a_difference() {
    let source = "kernel void k(global int *a) { a[get_local_id(0) + X] = 1; }";
    let folder = pair("cl", source, ["0", "-1"]);
    assert_has(&folder.fail("diff a.spv b.spv"), &["only the second module faults", "offset -4"]);
    assert_has(
        &output(&folder, "diff b.spv a.spv", 1),
        &["the first module faults", "interface-only"],
    );
}

#[test]
fn a_kernel_that_only_the_second_module_cannot_run_is_a_difference() {
    let source = "int absent(void);
        kernel void good(global int *out) { *out = 77; }
        kernel void other(global int *out) { *out = X; }";
    let folder = pair("cl", source, ["77", "absent()"]);
    assert_has(
        &folder.fail("diff a.spv b.spv"),
        &["only the second module cannot be run", "absent"],
    );
    assert_has(&output(&folder, "diff b.spv b.spv", 1), &["other: not compared", "partly"]);
}

#[test]
fn some_runs_have_a_global_offset() {
    let source = "kernel void k(global int *out) { out[get_global_id(0)] = X; }";
    let from_group = "get_group_id(0) * get_local_size(0) + get_local_id(0)";
    let folder = pair("cl", source, ["get_global_id(0)", from_group]);
    assert_has(&folder.fail("diff a.spv b.spv"), &["index 5: 5 in the first", "--offset 5,0,0"]);
    let source = "kernel void k(global int *out) { *out = X; }";
    pair("cl", source, ["get_global_offset(2)", "0"]).fail("diff a.spv b.spv");
}

#[test]
fn both_modules_see_the_same_addresses() {
    let source = "kernel void k(global ulong *out) { *out = (ulong)out + X; }";
    pair("cl", source, ["0", "0"]).succeed("diff a.spv b.spv --require same");
}

#[test]
fn the_address_of_a_variable_is_no_result() {
    let source = "kernel void k(global ulong *out) { volatile int own[X]; *out = (ulong)own; }";
    let report = output(&pair("cl", source, ["1", "999"]), "diff a.spv b.spv", 1);
    assert_has(&report, &["addresses of its variables", "interface-only"]);
}

#[test]
fn each_run_starts_from_the_first_values_of_variables() {
    let source = "global int count = X; kernel void k(global int *out) { *out = ++count; }";
    let folder = pair("cl", source, ["1", "2"]);
    assert_has(&folder.fail("diff a.spv b.spv"), &["2 in the first module and 3 in the second"]);
}

#[test]
fn interfaces_are_compared_by_what_a_client_would_notice() {
    let of =
        |parameters| pair("cl", "kernel void k(global int *out, X) { *out = 77; }", parameters);
    let renamed = of(["global char *p", "global float *q"]);
    assert_has(
        &renamed.succeed("diff a.spv b.spv"),
        &["note: the name of parameter 1 of k was p, and is q"],
    );
    renamed.fail("diff a.spv b.spv --strict-interface");
    assert_has(
        &of(["int n", "long n"]).fail("diff a.spv b.spv"),
        &["parameter 1 of k was int, and is long"],
    );
    of(["global int *p", "global float *p"]).fail("diff a.spv b.spv");
    of(["global int *p", "local int *p"]).fail("diff a.spv b.spv");

    let source = "layout(binding = 0) buffer B { X int v[]; }; void main() { v[0] = 77; }";
    let moved = pair("comp", source, ["layout(offset = 4)", "layout(offset = 8)"]);
    assert_has(&moved.fail("diff a.spv b.spv"), &["binding 0.0", "laid out differently"]);
    let source = "layout(binding = 0) buffer B { int v; }; X\nvoid main() { v = 77; }";
    let dropped = pair("comp", source, ["layout(binding = 1) buffer U { int u; };", ""]);
    assert_has(&dropped.succeed("diff a.spv b.spv"), &["note: binding 0.1"]);
}

#[test]
fn specialisation_constants_leave_their_defaults() {
    let source = "layout(constant_id = 4) const int N = 3; layout(binding = 0) buffer B { int v; };
        void main() { v = v * X + N; }";
    let folder = pair("comp", source, ["N", "3"]);
    assert_has(&folder.fail("diff a.spv b.spv"), &["--spec 4="]);
    folder.succeed("diff a.spv b.spv --spec 4=3 --require same");
}

#[test]
fn stages_are_compared_by_their_outputs_and_discards() {
    let source = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
        void main() { if (uv.x > X) discard; colour = vec4(0); }";
    assert_has(&pair("frag", source, ["0.5", "0.6"]).fail("diff a.spv b.spv"), &["discarded"]);
    let source = "layout(location = 0) in vec4 at; void main() { gl_Position = X; }";
    assert_has(
        &pair("vert", source, ["at", "at.xywz"]).fail("diff a.spv b.spv"),
        &["gl_Position differs at index 2"],
    );
    pair("vert", source, ["at * 2.0", "at + at"]).succeed("diff a.spv b.spv --require same");
}

#[test]
fn every_kernel_sample_comes_back_the_same() {
    let sources = fs::read_dir(SAMPLES).unwrap().map(|entry| entry.unwrap().path());
    let kernels = sources.filter(|path| path.extension().is_some_and(|suffix| suffix == "cl"));
    let kernels = kernels.filter(|path| fs::read_to_string(path).unwrap().contains("kernel void"));
    let kernels: Vec<_> = kernels.map(|path| path.with_extension("spv")).collect();
    let folder = Folder::new();
    let back_end = cfg!(feature = "llvm22").then_some("--writer llvm");
    for way in ["", "-O"].into_iter().chain(back_end) {
        let mut command = folder.command(&format!("roundtrip --json --accept partly {way}"));
        let output = with_status(command.args(&kernels), 0);
        let verdicts = verdicts(&String::from_utf8(output.stdout).unwrap());
        assert_eq!(verdicts.len(), kernels.len());
        // Only a range of 2³¹ work-items would take `matmul` past its loop.
        for (verdict, reason) in verdicts {
            assert!(verdict == "same" || reason.starts_with("matmul: the same"), "{way}: {reason}");
        }
    }
    assert!(kernels.len() > 5);
}

#[test]
#[cfg(feature = "llvm22")]
fn each_writer_is_given_what_it_can_read() {
    let source = "struct Pair { int count; float weight; };
        kernel void vectors(global float *x) {
            vstore4(vload4(get_global_id(0), x).wzyx, get_global_id(0), x);
        }
        kernel void bits(global uint *x) { x[get_global_id(0)] = popcount(x[get_global_id(0)]); }
        kernel void counts(global int *x) { atomic_inc(x); atomic_dec(x + 1); }
        kernel void members(global struct Pair *x, global float *unused) { x[get_global_id(0)].count += 1; }
        kernel void sizes(read_only image2d_t image, global int2 *x) { *x = get_image_dim(image); }
        kernel void votes(global int4 *x, global int *y) { *y = all(x[0] > 1) + 2 * any(x[1] > 1); }
        kernel void texels(read_only image2d_t from, write_only image2d_t to, sampler_t how) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imageui(to, at, read_imageui(from, at) / 3 + read_imageui(from, how, (float2)0.5f));
        }";
    let folder = Folder::with_module("cl", source);
    for writer in ["llvm", "spirl"] {
        let report = folder.succeed(&format!("roundtrip module.spv --json --writer {writer}"));
        assert_eq!(verdicts(&report), [("same".into(), String::new())], "{writer}");
    }
}

#[test]
fn a_tool_is_blamed_for_each_way_to_fail() {
    let folder =
        pair("cl", "int f(void); kernel void k(global int *out) { *out = X; }", ["77", "78"]);
    let importer =
        Folder::with_module("cl", "int f(void); kernel void k(global int *out) { *out = f(); }");
    folder.write("imports.spv", importer.read("module.spv"));
    folder.write("junk.spv", "junk");
    for (tool, status, verdict, reason) in [
        ("cp {in} {out}", 0, "same", ""),
        ("sh -c 'cp b.spv $1' {in} {out}", 1, "differs", "77 in the first module and 78"),
        ("sh -c 'cp imports.spv $1' {in} {out}", 1, "failed", "a new import, f"),
        ("sh -c 'cp junk.spv $1' {in} {out}", 1, "failed", "the result"),
        ("true {in} {out}", 1, "failed", "true wrote no module"),
        ("sh -c 'echo no >&2; exit 3' {in} {out}", 1, "failed", "sh ended with status 3: no"),
        ("sh -c 'kill -KILL $$' {in} {out}", 1, "failed", "sh crashed"),
    ] {
        let found =
            verdicts(&output(&folder, &format!("roundtrip a.spv --json --via \"{tool}\""), status));
        assert!(found[0].0 == verdict && found[0].1.contains(reason), "{tool}: {found:?}");
    }
    let slow = "roundtrip a.spv --timeout 0.2 --via \"sh -c 'exec sleep 60' {in} {out}\"";
    assert_has(&output(&folder, slow, 1), &["timed out"]);
    assert_has(
        &folder.fail("roundtrip a.spv --via 'no-such-tool {in} {out}'"),
        &["cannot run no-such-tool"],
    );
}

#[test]
fn reports_baselines_and_kept_failures() {
    let folder = pair("cl", "kernel void k(global int *out) { *out = X; }", ["77", "78"]);
    folder.write("<junk>.spv", "junk");
    let (copy, spoil) = ("--via 'cp {in} {out}'", "--via \"sh -c 'cp b.spv $1' {in} {out}\"");
    folder.write(
        "good.json",
        folder.succeed(&format!("roundtrip . {copy} --json --accept unsupported")),
    );
    folder.fail(&format!("roundtrip . {copy} --require same"));
    let bad = output(
        &folder,
        &format!("roundtrip . {spoil} --json --junit r.xml --accept unsupported"),
        1,
    );
    let names: Vec<_> = verdicts(&bad).into_iter().map(|it| it.0).collect();
    assert_eq!(names, ["unsupported", "differs", "same"]);
    let junit = String::from_utf8(folder.read("r.xml")).unwrap();
    assert_has(&junit, &[r#"tests="3" failures="1" errors="0" skipped="1""#, "&#60;junk&#62;.spv"]);

    folder.write("bad.json", bad);
    folder.succeed(&format!("roundtrip a.spv {spoil} --baseline bad.json -o out.spv"));
    assert_eq!(folder.read("out.spv"), folder.read("b.spv"));
    folder.fail("roundtrip a.spv -o out.spv --via \"sh -c 'head -c 40 $0 >$1' {in} {out}\"");
    assert_eq!(folder.read("out.spv"), folder.read("b.spv"));
    folder.fail(&format!("roundtrip a.spv {spoil} --baseline good.json --keep kept"));
    let script = String::from_utf8(folder.read("kept/a.spv.failure/repeat.sh")).unwrap();
    assert_has(&script, &["spirl diff original.spv result.spv"]);
    folder.fail("diff kept/a.spv.failure/original.spv kept/a.spv.failure/result.spv");
}

#[test]
fn a_new_race_differs_and_results_of_an_old_one_do_not_count() {
    let source = "kernel void k(global int *out) {
        local int tile[64];
        tile[get_local_id(0)] = out[get_global_id(0)];
        X;
        out[get_global_id(0)] = tile[0];
    }";
    let folder = pair("cl", source, ["barrier(CLK_LOCAL_MEM_FENCE)", ""]);
    assert_has(
        &output(&folder, "diff a.spv b.spv", 1),
        &["only the second module has a data race"],
    );

    let source = "kernel void k(global int *out, global int *last) {
        out[get_global_id(0)] = X * get_local_id(0), *last = get_global_id(0);
    }";
    let folder = pair("cl", source, ["1", "2"]);
    assert_has(&folder.succeed("diff a.spv a.spv"), &["thrown away: its results depend on a race"]);
    assert_has(&output(&folder, "diff a.spv b.spv", 1), &["argument 0 (out) differs"]);
}

#[test]
fn a_change_behind_a_rare_value_a_level_or_a_wide_group_is_found() {
    const OUT: &str = "layout(binding = 0) buffer Out { int value[]; };\n";
    for source in [
        "layout(push_constant) uniform P { int mode; }; void main() { value[0] = mode == 4711 ? X : 0; }",
        "void main() { value[1] = 9; switch (value[0]) { case 90210: value[2] = X; } }",
        "layout(binding = 1) uniform isampler2D t; void main() { value[0] = textureLod(t, vec2(0.4), X).x; }",
        "layout(binding = 1) uniform sampler2D t; void main() { value[0] = int(99 * textureLod(t, vec2(0.4), X + 1).x); }",
        "layout(local_size_x_id = 0) in; void main() { value[gl_LocalInvocationIndex] = int(gl_WorkGroupSize.x / 128) * X + 1; }",
    ] {
        let folder = pair("comp", &format!("{OUT}{source}"), ["1", "2"]);
        assert_has(&folder.fail("diff a.spv b.spv"), &["the modules differ"]);
    }
}

#[test]
fn what_no_pipeline_can_tell_is_no_difference() {
    let source = "struct Inner { vec4 shift; }; layout(binding = 0) uniform Block { X; };
        void main() { gl_Position = SHIFT; }";
    let sides = ["vec4 shift\n#define SHIFT shift", "Inner inner\n#define SHIFT inner.shift"];
    pair("vert", source, sides).succeed("diff a.spv b.spv --require same");
    let source = "void main() { gl_Position = vec4(X); }";
    pair("vert", source, ["gl_InstanceIndex", "abs(gl_InstanceIndex)"])
        .succeed("diff a.spv b.spv --require same");
}

#[test]
fn code_that_never_ran_is_named_and_is_not_the_same() {
    // One number in 2³² has this cube, and none near it comes close.
    let source = "layout(binding = 0) buffer B { uint v; };
        void main() { if (v * v * v == 0x9E3779B1u) { v = X; } else { v += 1; } }";
    let folder = pair("comp", source, ["7", "8"]);
    let report: Value =
        serde_json::from_str(&output(&folder, "diff a.spv b.spv --json", 1)).unwrap();
    assert_eq!(report["verdict"], "partly");
    let count = |key| report["evidence"][key].as_u64().unwrap();
    assert_eq!((count("blocks"), count("covered")), (8, 6));
    assert_eq!(report["evidence"]["missed"].as_array().unwrap().len(), 2);
    folder.succeed("diff a.spv b.spv --accept partly");
}

#[test]
fn reordered_arithmetic_is_rounding_and_a_small_error_is_not() {
    let source = "layout(binding = 0) buffer B { float a, b, c, sum; }; void main() { sum = X; }";
    let folder = pair("comp", source, ["(a + b) + c", "a + (b + c)"]);
    assert_has(&output(&folder, "diff a.spv b.spv", 1), &["but for rounding of up to"]);
    folder.succeed("diff a.spv b.spv --accept rounding");
    let folder = pair("comp", source, ["(a + b) + c", "(a + b) + c * 1.001"]);
    assert_has(&folder.fail("diff a.spv b.spv --accept rounding"), &["the modules differ"]);
}

#[test]
fn the_kept_commands_show_the_difference() {
    let source =
        "kernel void k(global int *out, int n) { out[get_global_id(0)] = n == 4711 ? X : 1; }";
    let folder = pair("cl", source, ["1234567", "7654321"]);
    let report = output(&folder, "diff a.spv b.spv --keep kept", 1);
    let commands = report.lines().filter_map(|line| line.trim().strip_prefix("spirl "));
    let results: Vec<_> = commands.map(|command| folder.succeed(command)).collect();
    assert!(results[0].contains("1234567") && results[1].contains("7654321"), "{results:?}");
}

#[test]
fn a_baseline_of_the_first_format_still_passes() {
    let source =
        "kernel void k(global uint *v) { if (*v * *v * *v == 0x9E3779B1u) v[1] = X; v[2] = 5; }";
    let folder = pair("cl", source, ["7", "7"]);
    let old = r#"{"modules": [{"file": "a.spv", "verdict": "same", "reason": ""}]}"#;
    folder.write("old.json", old);
    let line = "roundtrip a.spv --via 'cp {in} {out}'";
    assert_has(&output(&folder, line, 1), &["partly"]);
    folder.succeed(&format!("{line} --baseline old.json"));
    folder.write("new.json", old.replacen('{', r#"{"version": 2, "#, 1));
    folder.fail(&format!("{line} --baseline new.json"));
}

#[test]
fn shards_share_the_modules() {
    let folder = pair("cl", "kernel void k(global int *out) { *out = X; }", ["77", "78"]);
    let shard = |part| folder.succeed(&format!("roundtrip . --shard {part}/2"));
    let (first, second) = (shard(1), shard(2));
    assert!(first.contains("a.spv") && !first.contains("b.spv"), "{first}");
    assert!(second.contains("b.spv") && !second.contains("a.spv"), "{second}");
}
