//! `Kernel::check` refuses what no launch could run, and says where.

use spirl::{Error, ErrorKind, Module};

use crate::support::{only_kernel, opencl, shader};

#[track_caller]
fn refused(module: Module, kind: ErrorKind, cause: &str, opcode: &str) -> Error {
    let error = only_kernel(module).check().expect_err(cause);
    assert!(error.kind() == kind && error.problem().contains(cause), "{error}");
    assert_eq!(error.place().map(|it| it.opcode.as_str()), Some(opcode), "{error}");
    error
}

/// A kernel that declares the array `a`, and indexes it at run time.
fn with_array(declarations: &str) -> Module {
    opencl(&format!(
        "kernel void k(global int *out, int at) {{ {declarations}; a[at] = 1; *out = a[*out]; }}"
    ))
}

#[test]
fn a_built_in_without_a_body() {
    let folder = shader(
        "layout(binding = 0) buffer Out { float lit; };
        layout(binding = 1) uniform sampler2D picture;
        #extension GL_ARB_sparse_texture2 : require
        void main() { vec4 texel; sparseTextureLodARB(picture, vec2(0), 0, texel); lit = texel.r; }",
    );
    let module = Module::parse(&folder.read("module.spv")).unwrap();
    let error =
        refused(module, ErrorKind::Unsupported, "not supported", "OpImageSparseSampleExplicitLod");
    assert_eq!(error.place().unwrap().function.as_deref(), Some("main"));
}

#[test]
fn a_variable_past_a_limit() {
    for (declarations, cause) in [
        ("int a[40] __attribute__((aligned(4096)))", "alignment of a private variable"),
        ("local int a[40] __attribute__((aligned(4096)))", "alignment of a local variable"),
        ("int a[5000000]", "private memory"),
        ("int a[3000000], b[3000000]; b[at] = 2; out[1] = b[*out]", "private memory"),
        ("local int a[20000000]", "local memory"),
    ] {
        refused(with_array(declarations), ErrorKind::Limit, cause, "OpVariable");
    }
    only_kernel(with_array("int a[40] __attribute__((aligned(128)))")).check().unwrap();
}

#[test]
fn an_odd_size_of_sub_groups() {
    let module = opencl("__attribute__((intel_reqd_sub_group_size(3))) kernel void k(void) {}");
    refused(module, ErrorKind::Unsupported, "a sub-group size of 3", "OpExecutionMode");
}

#[test]
fn what_the_optimiser_does_not_remove() {
    let module = opencl(
        "global int one, other;
        global int *constant table[2] = {&one, &other};
        kernel void k(global int *out) { *out = *table[*out]; }",
    );
    refused(module, ErrorKind::Unsupported, "holds the address of a variable", "OpEntryPoint");
}
