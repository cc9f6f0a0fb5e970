//! `spirl stub`.

use std::process::Command;

use crate::support::{shader, with_status};

const BUFFERS: &str = "layout(set = 1, binding = 0) buffer Grid { float grid[][4]; };
    layout(binding = 2) buffer Unused { uint unused[]; };
    layout(binding = 1) buffer Mixed { int count; float mean; };
    layout(binding = 0) buffer Row { float row[]; };
    void main() { grid[count][0] = row[0]; }";

#[test]
fn a_stub_binds_each_buffer_by_its_type() {
    let folder = shader(BUFFERS);
    let binders = |options: &str| {
        let text = folder.succeed(&format!("stub module.spv {options}"));
        let pattern = r"call void @bindMemRef(\w+)\(ptr %\w+, i32 (\d), i32 (\d)";
        let pattern = regex_lite::Regex::new(pattern).unwrap();
        let calls =
            pattern.captures_iter(&text).map(|it| format!("{}.{} {}", &it[2], &it[3], &it[1]));
        calls.collect::<Vec<_>>().join(", ")
    };
    assert_eq!(binders(""), "0.0 1DFloat, 0.1 1DInt8, 0.2 1DInt32, 1.0 2DFloat");
    assert_eq!(
        binders("--memref 0.1=3:f16 --memref 1.0=1:f32"),
        "0.0 1DFloat, 0.1 3DHalf, 0.2 1DInt32, 1.0 1DFloat"
    );
    assert!(folder.fail("stub module.spv --memref 5.5=1:i8").contains("no buffer at 5.5"));
}

#[test]
fn a_stubs_header_is_c_and_cpp() {
    let folder = shader(BUFFERS);
    folder.succeed("stub module.spv -o first.bc --header first.h");
    folder.succeed("stub module.spv -o second.o --header second.h --name second");
    assert!(
        folder.read("first.bc").starts_with(b"BC")
            && folder.read("second.o").starts_with(b"\x7fELF")
    );
    let source = "#include \"first.h\"\n#include \"second.h\"
        int use(void) { return launch_main(1, 1, 1, 0, 0, 0, 0) + second(1, 1, 1, 0, 0, 0, 0); }\n";
    let source = folder.write("use.c", source);
    for language in ["c", "c++"] {
        let flags = ["-Wall", "-Wpedantic", "-Werror", "-fsyntax-only", "-x", language];
        with_status(Command::new("cc").args(flags).arg(&source), 0);
    }
    for name in ["int", "initVulkan", "'a(); b'", "''"] {
        assert!(folder.fail(&format!("stub module.spv --name {name}")).contains("no free name"));
    }
}

#[test]
fn a_stub_names_what_it_cannot_carry() {
    for (source, message) in [
        (
            "layout(push_constant) uniform Push { int n; }; shared int s; void main() { s = n; }",
            "push constants, Push",
        ),
        (
            "layout(binding = 3, r32i) uniform iimage1D line; void main() { imageStore(line, 0, ivec4(1)); }",
            "0.3, line",
        ),
        (
            "layout(binding = 0) buffer Wide { double wide[]; }; void main() { wide[0] = 1; }",
            "0.0, Wide",
        ),
    ] {
        let error = shader(source).fail("stub module.spv");
        assert!(error.contains(message), "{error}");
    }
}
