//! `spirl compile`: objects that a C program links and runs, here and on AArch64.

use crate::assemble::assemble;
use crate::support::Folder;

const SOURCE: &str = "
global int calls = 40;
typedef struct { int low, high; } Span;
int next_call(int by) { return calls += by; }
float square(float x) { return x * x; }
float lift(float x, float by, int y) { return x + by * y; }
void widen(Span *span, int x) { span->low = min(span->low, x), span->high = max(span->high, x); }
void join(Span *span, const Span *other) { widen(span, other->low), widen(span, other->high); }
void start(Span *span) { *span = (Span){1000, 1000}; }
void width(int *width, const Span *span) { *width = span->high - span->low; }

kernel void mirror(global int *a, local int *tile, int4 add, Span span) {
    size_t own = get_local_id(0);
    tile[own] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = tile[get_local_size(0) - 1 - own] + add.w + span.high + calls;
}
kernel void free(global float *a, global half *out, double x) {
    vstore_half(tgamma(a[0]) + floor(x), get_global_id(0), out);
}";

const PROGRAM: &str = r#"
#include <stdio.h>
#include "kernels.h"
#include "chain.h"
#include "span.h"

int main(void) {
    int a[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, add[4] = {0, 0, 0, 100}, span[2] = {0, 1000};
    spirl_range range = {1, {10}, {4}, {0}}, none = {0, {0}, {0}, {0}};
    printf("%d %d ", advance(2), (int)mirror_count(&range));
    printf("%u ", mirror_groups(&range, 1, 99, a, 16, add, span));
    printf("%u ", mirror_groups(&range, 0, 1, a, 16, add, span));
    printf("%d\n", mirror(&none, a, 16, add, span) == SPIRL_BAD_RANGE);
    for (int i = 0; i < 10; i++) printf("%d ", a[i]);

    /* 2^64 groups are too many to count, and a range with no items is done at once. */
    spirl_range vast = {2, {1ull << 32, 1ull << 32}, {1, 1}, {0}}, empty = {3, {1ull << 40, 1ull << 40, 0}, {0}, {0}};
    if (mirror(&vast, a, 16, add, span) != SPIRL_BAD_RANGE || mirror(&empty, a, 256, add, span)) return 1;

    float four = 4;
    uint16_t halves[10];
    spv_free(&range, &four, halves, 2.5);
    printf("%x\n", halves[9]);

    /* Part of a picture whose rows are padded. */
    float in[3][40], out[3][50] = {{0}};
    for (int i = 0; i < 120; i++) in[i / 40][i % 40] = i % 40;
    chain(2, 37, 1, 3, 0, 1, 40, 3, 1, in[0], sizeof in[0], 0, 0.5f, out[0], sizeof out[0], 0);
    printf("%g %g %g %g %g\n", out[0][2], out[1][1], out[1][2], out[2][36], out[2][37]);

    int values[100], result, parts[2][2];
    for (int i = 0; i < 100; i++) values[i] = 990 + i;
    spread(0, 100, 0, 1, 0, 1, 100, 1, 1, values, 0, 0, &result);
    printf("%d ", result);
    for (int i = 0; i < 2; i++) {
        spread_init(parts[i]);
        spread_accumulate(5 + 40 * i, 45 + 40 * i, 0, 1, 0, 1, 100, 1, 1, values, 0, 0, parts[i]);
    }
    spread_combine(parts[0], parts[1]);
    spread_finish(&result, parts[0]);
    printf("%d\n", result);
}"#;

const EXPECTED: &str = "42 3 0 0 1
1145 1144 1143 1142 1149 1148 1147 1146 1151 1150 4800
0 0 4.5 1297 0
99 79
";

fn check(target: &str, compiler: &str, program: &str) {
    let folder = Folder::with_module("cl", SOURCE);
    for (name, options) in [
        ("kernels", "--export next_call=advance"),
        ("chain", "--call square f32 --call lift _ uniform:f32 y --name chain"),
        ("span", "--accumulate widen i32 --combine join --init start --finish width --name spread"),
    ] {
        folder.succeed(&format!(
            "compile module.spv {options} -o {name}.o --header {name}.h {target}"
        ));
    }
    folder.write("main.c", PROGRAM);
    folder.tool(&format!(
        "{compiler} -std=c11 -Wall -Werror main.c kernels.o chain.o span.o -lm -o main"
    ));
    assert_eq!(folder.tool(program), EXPECTED);
}

#[test]
fn a_c_program_runs_the_code_for_this_cpu() {
    check("--cpu native", "cc", "./main");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_c_program_runs_the_code_for_the_baseline() {
    check("--target x86_64-linux-gnu", "cc", "./main");
}

#[test]
fn a_c_program_runs_the_code_for_aarch64() {
    check(
        "--target aarch64-unknown-linux-gnu",
        "aarch64-linux-gnu-gcc -static",
        "qemu-aarch64 ./main",
    );
}

#[test]
fn a_reduction_from_no_identity_has_its_own_status() {
    let source = "void add(int *sum, int x) { *sum += x; }
        void zero(int *sum) { *sum = 0; }
        void five(int *sum) { *sum = 5; }";
    let folder = Folder::with_module("cl", source);
    for init in ["zero", "five"] {
        folder.succeed(&format!(
            "compile module.spv --accumulate add i32 --combine add --init {init} --name from_{init} \
             -o {init}.o --header {init}.h"
        ));
    }
    let program = r#"
#include <stdio.h>
#include "five.h"
#include "zero.h"

int main(void) {
    int values[3] = {1, 2, 3}, sum, ignored;
    int good = from_zero(0, 3, 0, 1, 0, 1, 3, 1, 1, values, 0, 0, &sum);
    int bad = from_five(0, 3, 0, 1, 0, 1, 3, 1, 1, values, 0, 0, &ignored);
    printf("%d %d %d", sum, good == SPIRL_DONE, bad == SPIRL_BAD_INIT);
}"#;
    folder.write("main.c", program);
    folder.tool("cc -std=c11 -Wall -Werror main.c zero.o five.o -o main");
    assert_eq!(folder.tool("./main"), "6 1 1");
}

/// Each would end a comment or a line, mean something to C or C++, or replace a function of the C library.
const NAMES: [&str; 22] = [
    "a b",
    "a_b",
    "a_b_count",
    "int",
    "9",
    "*/ #error",
    "é",
    "memcpy",
    "_Bool",
    "exit",
    "__",
    "??/\n#error",
    "class",
    "std",
    "getenv",
    "fopen",
    "y1",
    "isnan",
    "NULL",
    "uint8_t",
    "spirl",
    "not_UTF_8",
];

#[test]
fn any_name_becomes_an_identifier_of_its_own() {
    let lines = |line: &str| -> String {
        let fill =
            |(at, name): (usize, &&str)| line.replace('@', &at.to_string()).replace("NAME", name);
        NAMES.iter().enumerate().map(fill).collect()
    };
    let mut module = assemble(&format!(
        "OpCapability Addresses\nOpCapability Kernel\nOpMemoryModel Physical64 OpenCL\n{}{}
        %void = OpTypeVoid\n%int = OpTypeInt 32 0\n%odd = OpTypeInt 24 0\n%type = OpTypeFunction %void {} %odd
        %main = OpFunction %void None %type\n{}%last = OpFunctionParameter %odd
        %entry = OpLabel\nOpReturn\nOpFunctionEnd",
        lines("OpEntryPoint Kernel %main \"NAME\"\n"),
        lines("OpName %p@ \"NAME\"\n"),
        lines("%int "),
        lines("%p@ = OpFunctionParameter %int\n"),
    ));
    while let Some(at) = module.windows(5).position(|it| it == b"UTF_8") {
        module[at] = 0xff;
    }
    let folder = Folder::new();
    folder.write("module.spv", module);
    folder.succeed("compile module.spv -o names.o --header names.h");
    let includes = ["math.h", "stdio.h", "stdlib.h", "string.h", "names.h"].join(" -include ");
    for language in ["cc -std=c11 -x c", "cc -std=gnu2x -x c", "cc -std=c++20 -x c++"] {
        folder
            .tool(&format!("{language} -Wall -Werror -fsyntax-only -include {includes} /dev/null"));
    }
    let symbols = folder.tool("nm --defined-only --extern-only --just-symbols names.o");
    let header = String::from_utf8(folder.read("names.h")).unwrap();
    assert_eq!(symbols.lines().count(), 3 * NAMES.len(), "{symbols}");
    symbols.lines().for_each(|symbol| {
        assert_eq!(header.matches(&format!("_t {symbol}(")).count(), 1, "{symbol}")
    });
}

#[test]
fn what_needs_a_runtime_is_refused() {
    let folder = Folder::with_module("cl", r#"kernel void hello() { printf("hello %d\n", 1); }"#);
    assert!(
        folder
            .fail("compile module.spv -o hello.o")
            .contains("printf in code that is compiled ahead of time")
    );
    assert!(!folder.path("hello.o").exists());
}

#[test]
fn a_cpu_gets_gather_instructions_unless_they_are_slow() {
    let source = "kernel void look_up(global const int *table, global int *data) {
        data[get_global_id(0)] = table[data[get_global_id(0)]];
    }";
    let folder = Folder::with_module("cl", source);
    for (cpu, gathers) in [("x86-64-v3", true), ("skylake", true), ("znver3", false)] {
        folder.succeed(&format!("lower module.spv --cpu {cpu} --local 64 -o code.s"));
        let code = String::from_utf8(folder.read("code.s")).unwrap();
        assert_eq!(code.contains("vpgather") || code.contains("vgather"), gathers, "{cpu}");
    }
}
