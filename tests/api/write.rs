//! Writing LLVM IR as SPIR-V, and OpenCL C as an input. `tests/write` has what the modules hold.

use std::fmt::Write;
use std::fs;

use spirl::{ErrorKind, Ir, Limits, Module, Result};

use crate::support::{Folder, SAMPLES, with_status};

const TRIPLE: &str = "target triple = \"spir64-unknown-unknown\"\n";

const TRIPLE_IT: &str = "\
    kernel void triple(global int *data) {\n\
    \x20 data[get_global_id(0)] = 3 * get_global_id(0);\n\
    }\n";

fn write(text: &str) -> Result<Module> {
    Ir::parse(format!("{TRIPLE}{text}").as_bytes())?.write(&Default::default())
}

fn kernel(body: &str) -> String {
    format!("define spir_kernel void @k(ptr addrspace(1) %p, i32 %n) {{\n{body}\nret void\n}}\n")
}

/// A folder with `k.cl`, and what the clang of this LLVM makes of that as `k.ll` and `k.bc`.
fn compiled(source: &str, flags: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.cl", source);
    let clang = format!("clang-{} -target spir64 -emit-llvm {flags} k.cl", spirl::llvm_version().0);
    folder.tool(&format!("{clang} -c"));
    folder.tool(&format!("{clang} -S"));
    folder
}

#[test]
fn every_form_of_a_kernel_runs() {
    let folder = compiled(TRIPLE_IT, "-O2");
    for name in ["k.cl", "k.ll"] {
        let text = String::from_utf8(folder.read(name)).unwrap();
        folder.write(&format!("windows_{name}"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    folder.write("no_suffix", folder.read("k.bc"));
    for name in ["k.cl", "k.ll", "k.bc", "windows_k.cl", "windows_k.ll", "no_suffix"] {
        let result = folder.succeed(&format!("run {name} --global 3 --arg zeros:i32:3 --save 0=-"));
        assert_eq!(result.trim(), "0 3 6", "{name}");
    }
    assert!(folder.succeed("inspect k.cl").contains("triple"));
    assert!(folder.succeed("lower k.bc --explain").contains("region 0"));
    assert!(folder.succeed("translate k.cl").contains("define spir_kernel void @triple("));
    folder.succeed("diff k.cl k.bc --require same");
    folder.succeed("roundtrip k.ll --require same");
}

#[test]
fn opencl_c_takes_macros_folders_and_a_standard() {
    let folder = Folder::new();
    fs::create_dir(folder.path("my headers")).unwrap();
    folder.write("my headers/far.h", "#define FAR 20\n");
    folder.write("near.h", "#define NEAR 3\n");
    folder.write(
        "k.cl",
        "#include <far.h>\n#include \"near.h\"\n\
        kernel void k(global int *out) { *out = __OPENCL_C_VERSION__ + FAR + NEAR + GIVEN; }",
    );
    let run = "run k.cl --global 1 --arg zeros:i32:1 --save 0=- -I 'my headers'";
    for (flags, sum) in [("-DGIVEN", "144"), ("-D GIVEN=1000 -cl-std=CL3.0", "1323")] {
        assert_eq!(folder.succeed(&format!("{run} {flags}")).trim(), sum);
    }
    let message = folder.fail(run);
    assert!(message.contains("k.cl:3:77: error: use of undeclared identifier"), "{message}");

    let mut without_clang = folder.command(run);
    let output = with_status(without_clang.env("SPIRL_CLANG", "absent"), 1);
    assert!(String::from_utf8_lossy(&output.stderr).contains("OpenCL C needs clang"));
}

#[test]
fn the_samples_mean_the_same_at_every_level() {
    for (name, flags) in
        [("saxpy", "-O0"), ("matmul", "-O1"), ("mandelbrot", "-O2"), ("histogram", "-O3 -g")]
    {
        let source = fs::read_to_string(format!("{SAMPLES}/{name}.cl")).unwrap();
        let folder = compiled(&source, &format!("-cl-std=CL1.2 {flags}"));
        folder.succeed("translate k.bc -o k.spv");
        folder.tool("spirv-val k.spv");
        // Only a range of 2³¹ work-items would take `matmul` past its loop.
        let accept = if name == "matmul" { " --accept partly" } else { "" };
        folder.succeed(&format!("diff {SAMPLES}/{name}.spv k.spv{accept}"));
    }
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let source = fs::read_to_string(format!("{SAMPLES}/matmul.cl")).unwrap();
    let folder = compiled(&source, "-O3 -g");
    let own = Ir::parse(&folder.read("k.bc")).unwrap().write(&Default::default()).unwrap();
    // Each process has other addresses, on which no order may depend.
    for _ in 0..4 {
        folder.succeed("translate k.bc -o k.spv");
        assert!(folder.read("k.spv") == own.to_bytes());
    }
}

#[test]
fn bad_input_gives_its_cause_and_no_file() {
    let folder = compiled(TRIPLE_IT, "-O2");
    let bitcode = folder.read("k.bc");
    let use_before_definition = kernel("%a = add i32 %b, 1\n%b = add i32 %a, 1");
    for (name, contents, cause) in [
        ("cut.bc", bitcode[..bitcode.len() / 2].to_vec(), "the bitcode is damaged, cut off"),
        ("empty.bc", Vec::new(), "the file is empty"),
        ("zeros.bc", vec![0; 64], "neither bitcode nor text"),
        ("typo.ll", format!("{TRIPLE}\ndefin void @f()").into(), "3:1: expected top-level entity"),
        ("order.ll", format!("{TRIPLE}{use_before_definition}").into(), "does not dominate"),
        ("host.ll", "target triple = \"x86_64-pc-linux-gnu\"".into(), "x86_64-pc-linux-gnu"),
        ("nowhere.ll", kernel("").into(), "spir64"),
    ] {
        folder.write(name, contents);
        let message = folder.fail(&format!("translate {name} -o out.spv"));
        assert!(message.contains(name) && message.contains(cause), "{name}: {message}");
        assert!(!folder.path("out.spv").exists());
    }
}

/// A few of these make LLVM's reader fault or abort.
#[test]
fn bitcode_with_a_wrong_bit_never_crashes_the_command() {
    let folder = compiled(TRIPLE_IT, "-O2 -g -fdebug-compilation-dir=.");
    let bitcode = folder.read("k.bc");
    let mut faults = 0;
    for bit in (32..8 * bitcode.len()).step_by(97) {
        let mut damaged = bitcode.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        folder.write("damaged.bc", damaged);
        let output = folder.command("translate damaged.bc -o - --emit spv").output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        let is_refused = output.status.code() == Some(1) && message.contains("spirl: damaged.bc: ");
        assert!(output.status.success() || is_refused, "bit {bit}: {} {message}", output.status);
        faults += usize::from(message.contains("LLVM cannot read it"));
    }
    assert!(faults > 0, "no damage reached the guard");
}

#[test]
fn what_spirv_cannot_say_is_refused_by_name() {
    for (text, cause) in [
        (kernel("%x = load fp128, ptr addrspace(1) %p\n%y = fneg fp128 %x"), "fp128"),
        (kernel("%x = load <vscale x 2 x i32>, ptr addrspace(1) %p"), "vscale"),
        (kernel("%x = load i8, ptr addrspace(77) null"), "address space 77"),
        (kernel("%x = call i32 @llvm.amdgcn.workitem.id.x()"), "llvm.amdgcn.workitem.id.x"),
        ("define void @f(...) { ret void }".into(), "@f: a variadic function"),
        ("@t = thread_local addrspace(1) global i32 0".into(), "@t: a thread-local variable"),
        ("module asm \"nop\"".into(), "assembly language"),
    ] {
        let error = write(&text).expect_err(&text);
        assert!(error.to_string().contains(cause), "{text}: {error}");
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    }
}

#[test]
fn a_few_lines_cannot_ask_for_much() {
    let mut nested = "%t0 = type { i8 }\n".to_owned();
    let mut doubled = nested.clone();
    for (inner, outer) in (0..600).zip(1..) {
        writeln!(nested, "%t{outer} = type {{ %t{inner} }}").unwrap();
    }
    for (inner, outer) in (0..30).zip(1..) {
        writeln!(doubled, "%t{outer} = type {{ %t{inner}, %t{inner} }}").unwrap();
    }
    let load = |ty: &str| kernel(&format!("%x = load {ty}, ptr addrspace(1) %p"));
    let square = "%x = load i65536, ptr addrspace(1) %p\n%y = mul i65536 %x, %x\n\
        store i65536 %y, ptr addrspace(1) %p";
    for (text, cause) in [
        (nested + &load("%t600"), "the depth of a type"),
        (doubled + &load("%t30"), "parts in a value"),
        (load(&format!("{}i8{}", "{".repeat(9999), "}".repeat(9999))), "the depth of brackets"),
        (load("i1000000"), "the width of an integer"),
        (load("<100000 x i8>"), "the number of components"),
        (kernel("%x = alloca [4000000000 x [4000000000 x i8]]"), "the size of a type"),
        (kernel(square), "parts that large values expand to"),
    ] {
        let error = write(&text).unwrap_err();
        assert!(error.to_string().contains(cause), "{cause}: {error}");
        assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
    }
    let mut limits = Limits::default();
    limits.module_bytes = 10;
    assert_eq!(Ir::parse_with(TRIPLE.as_bytes(), &limits).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn the_universal_limits_of_spirv_are_kept() {
    fn list(count: usize, separator: &str, item: fn(usize) -> String) -> String {
        (0..count).map(item).collect::<Vec<_>>().join(separator)
    }
    let cases = |count| {
        let cases = list(count, " ", |i| format!("i32 {i}, label %end"));
        kernel(&format!("switch i32 %n, label %end [{cases}]\nend:"))
    };
    let parameters =
        |count| format!("define void @f({}) {{ ret void }}", list(count, ", ", |_| "i32".into()));
    let variable = |ty: String| {
        format!(
            "@v = external addrspace(1) constant {ty}\n@p = addrspace(1) global ptr addrspace(1) @v"
        )
    };
    let members = |count| variable(format!("{{{}}}", list(count, ", ", |_| "i32".into())));
    let nested = |depth| variable(format!("{}i32{}", "{".repeat(depth), "}".repeat(depth)));
    let shapes: [(&dyn Fn(usize) -> String, usize); 4] =
        [(&cases, 16_383), (&parameters, 255), (&members, 16_383), (&nested, 255)];
    let folder = Folder::new();
    for (shape, limit) in shapes {
        folder.write("most.spv", write(&shape(limit)).unwrap().to_bytes());
        folder.tool("spirv-val most.spv");
        let error = write(&shape(limit + 1)).unwrap_err();
        assert!(error.to_string().contains(&format!("past the limit of {limit}")), "{error}");
    }
}

#[test]
fn long_chains_need_no_stack() {
    const LENGTH: usize = 20_000;
    let mut blocks =
        "%c = icmp eq i32 %n, 0\n%p0 = getelementptr i8, ptr addrspace(1) %p\n".to_owned();
    let mut calls = format!("define internal void @f{LENGTH}(ptr %p) {{ ret void }}\n");
    for (i, next) in (0..LENGTH).zip(1..) {
        writeln!(blocks, "br label %b{i}\nb{i}:").unwrap();
        writeln!(blocks, "%p{next} = select i1 %c, ptr addrspace(1) %p{i}, ptr addrspace(1) %p")
            .unwrap();
        writeln!(calls, "define void @f{i}(ptr %p) {{ call void @f{next}(ptr %p) ret void }}")
            .unwrap();
    }
    writeln!(blocks, "store float 1.0, ptr addrspace(1) %p{LENGTH}").unwrap();
    for text in [kernel(&blocks), calls] {
        let bytes = write(&text).unwrap().to_bytes().len();
        assert!((8 * LENGTH..200 * LENGTH).contains(&bytes), "{bytes}");
    }
}

#[test]
fn an_array_of_unknown_length_links_with_its_definition() {
    let folder = Folder::new();
    folder.write("table.cl", "constant int primes[3] = {2, 3, 5};");
    folder.write(
        "user.cl",
        "extern constant int primes[]; kernel void k(global int *out) { *out = primes[2]; }",
    );
    folder.succeed("translate user.cl table.cl --link -o both.spv");
    folder.tool("spirv-val both.spv");
    let result = folder.succeed("run both.spv --global 1 --arg zeros:i32:1 --save 0=- --checked");
    assert_eq!(result.trim(), "5");
}
