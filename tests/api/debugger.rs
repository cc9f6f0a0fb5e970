//! `-g`: gdb, perf's map and DWARF in objects.

use std::fs;
use std::process::Command;

use crate::support::Folder;

const KERNEL: &str = "float twice(float x) {
    return x + x;
}
kernel void fill(global float *out, int stride) {
    int id = get_global_id(0);
    float2 pair = (float2)(id, twice(id));
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id * stride] = pair.x + pair.y;
}";

const SHADER: &str = "#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint values[]; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    uint square = id * id;
    values[id] = square + 1;
}";

/// What gdb says when it runs `spirl run` with these options, and then takes these commands.
fn debug(folder: &Folder, options: &str, commands: &[&str]) -> String {
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", "-batch"]).args(["-ex", "set breakpoint pending on"]);
    gdb.args(commands.iter().flat_map(|it| ["-ex", it]));
    gdb.args(["--args", env!("CARGO_BIN_EXE_spirl"), "run", "--threads=1"])
        .args(options.split(' '));
    let output = gdb.current_dir(folder.path("")).env("SPIRL_CACHE", "off").output().unwrap();
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in:\n{text}");
}

#[test]
fn a_breakpoint_in_a_kernel_stops_and_its_variables_print() {
    let folder = Folder::new();
    folder.write("k.cl", KERNEL);
    let options = "k.cl -g --width=1 --global=4 --local=4 --arg=zeros:f32:4 --arg=i32:1";
    let commands = ["break k.cl:8", "ignore 1 2", "run", "print id", "print pair"];
    assert_has(
        &debug(&folder, options, &commands),
        &["fill () at k.cl:8", "$1 = 2", "$2 = {2, 4}"],
    );
}

#[test]
fn a_breakpoint_in_a_shader_stops_with_lines_alone_and_with_full_information() {
    for flag in ["-g", "-gVS"] {
        let folder = Folder::new();
        folder.write("s.comp", SHADER);
        folder.tool(&format!("glslangValidator -V {flag} s.comp -o s.spv"));
        let options = "s.spv -g --width=1 --groups=1 --bind=0.0=zeros:u32:4";
        let commands = ["break s.comp:7", "ignore 1 3", "run", "print square"];
        assert_has(&debug(&folder, options, &commands), &["at s.comp:7", "$1 = 9"]);
    }
}

#[test]
fn a_shaders_structs_matrices_and_booleans_print() {
    let source = "#version 450
struct Light { bool is_on; vec3 colour; float range; };
layout(binding = 0) buffer Out { float value; };
void main() {
    Light light = Light(true, vec3(1, 2, 3), 4); mat2x3 turn = mat2x3(1, 2, 3, 4, 5, 6); bvec2 both = bvec2(false, true);
    value = light.range + turn[1][2] + float(both.y);
}";
    let light = "$3 = {is_on = true, colour = {1, 2, 3}, range = 4}";
    for (flag, more) in [("-g", &[][..]), ("-gVS", &[light])] {
        let folder = Folder::new();
        folder.write("s.comp", source);
        folder.tool(&format!("glslangValidator -V {flag} s.comp -o s.spv"));
        let options = "s.spv -g --width=1 --groups=1 --bind=0.0=zeros:f32:1";
        let commands = ["break s.comp:6", "run", "print turn", "print both", "print light"];
        let said = debug(&folder, options, &commands);
        assert_has(&said, &["$1 = {{1, 2, 3}, {4, 5, 6}}", "$2 = {false, true}"]);
        assert_has(&said, more);
    }
}

#[test]
fn a_crash_of_vector_code_has_names_and_lines() {
    let folder = Folder::new();
    folder.write("k.cl", KERNEL);
    let options = "k.cl -g --global=16 --local=16 --arg=zeros:f32:4 --arg=i32:1024";
    let said = debug(&folder, options, &["run", "backtrace"]);
    assert_has(&said, &["SIGSEGV", "fill () at k.cl:8", "fill.region.1", "fill.groups"]);
}

#[test]
fn the_variable_gives_perf_the_names_of_regions() {
    let folder = Folder::new();
    folder.write("k.cl", KERNEL);
    let mut command = folder.command("run k.cl --global=4 --arg=zeros:f32:4 --arg=i32:1");
    let mut child = command.env("SPIRL_DEBUG", "1").spawn().unwrap();
    assert!(child.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", child.id());
    assert_has(&fs::read_to_string(&path).unwrap(), &[" fill.region.0\n", " fill.region.1\n"]);
    fs::remove_file(path).unwrap();
}

#[test]
fn an_object_has_dwarf_and_a_plan_cites_lines() {
    let folder = Folder::new();
    folder.write("k.cl", KERNEL);
    folder.succeed("compile k.cl -g -o k.o");
    folder.tool("llvm-dwarfdump-22 --verify k.o");
    assert_has(&folder.tool("llvm-dwarfdump-22 k.o"), &["DW_TAG_inlined_subroutine", "\"twice\""]);
    assert_has(&folder.succeed("lower k.cl --explain --width 8"), &["argument 0", "(k.cl:8)"]);
    folder.write("loop.cl", "kernel void k(global int *a) {\n    for (int at = get_global_id(0); a[at]; at = a[at]) a[at + 1]++;\n}");
    assert_has(
        &folder.succeed("lower loop.cl --explain --width 8"),
        &["divergent loop (loop.cl:2)"],
    );
    assert!(!folder.succeed("lower k.cl").contains("!dbg"));
}
