//! LLVM's back ends compile what is written for them.

use std::process::Command;

use spirl::{Gpu, Module, TranslateOptions};

use crate::support::{Folder, opencl, sample, with_status};

/// Each target, with what marks a kernel in its assembly.
const TARGETS: [(&str, &str, &str); 4] = [
    ("nvptx64", "sm_70", ".entry"),
    ("nvptx64", "sm_90", ".entry"),
    ("amdgcn", "gfx90a", ".amdhsa_kernel"),
    ("amdgcn", "gfx1100", ".amdhsa_kernel"),
];

/// The assembly for each of [`TARGETS`].
fn compile(module: &Module) -> Vec<String> {
    let (folder, mut assemblies) = (Folder::new(), Vec::new());
    for ((target, processor, mark), optimize) in TARGETS.into_iter().zip([false, true, false, true])
    {
        let mut options = TranslateOptions::default();
        options.optimize = optimize;
        let gpu = Gpu::new(target, Some(processor)).unwrap();
        let text = module.translate_for(&gpu, &options).unwrap().text();
        for declaration in text.lines().filter(|line| line.starts_with("declare")) {
            let is_known =
                ["@llvm.", "@__nv_", "@__ocml_"].iter().any(|it| declaration.contains(it));
            assert!(is_known, "{processor}: {declaration}");
        }
        let mut llc = Command::new("llc-22");
        llc.arg(folder.write("kernel.ll", text)).args([&format!("-mcpu={processor}"), "-o", "-"]);
        let assembly = String::from_utf8(with_status(&mut llc, 0).stdout).unwrap();
        if target == "nvptx64" {
            let mut ptxas =
                Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/target/venv/bin/ptxas"));
            ptxas.arg(folder.write("kernel.ptx", &assembly)).arg("-o").arg(folder.path("kernel.o"));
            with_status(ptxas.args(["--compile-only", "--gpu-name", processor]), 0);
        }
        for entry in module.reflect().entry_points {
            assert!(
                assembly.contains(&format!("{mark} {}", entry.name)),
                "{processor}: {assembly}"
            );
        }
        assemblies.push(assembly);
    }
    assemblies
}

#[test]
fn an_update_across_devices_keeps_its_scope_in_ptx() {
    let assemblies = compile(&opencl(
        "#define ALL memory_order_acq_rel, memory_scope_all_svm_devices
        kernel void k(global atomic_int *i, global atomic_uint *u, global atomic_float *f, global int *old) {
            old[0] = atomic_fetch_sub_explicit(i, old[0], ALL);
            old[1] = atomic_fetch_max_explicit(u, old[1], ALL);
            old[2] = atomic_exchange_explicit(f, old[2], ALL);
        }",
    ));
    for ptx in &assemblies[..2] {
        let atomics: Vec<_> = ptx.lines().filter(|line| line.contains("atom.")).collect();
        assert!(atomics.len() >= 3 && atomics.iter().all(|it| it.contains(".sys.")), "{ptx}");
    }
}

#[test]
fn the_samples_compile() {
    for name in ["histogram", "life", "mandelbrot", "matmul", "saxpy", "scale", "sum"] {
        compile(&sample(name));
    }
}

#[test]
fn operations_across_groups_compile() {
    compile(&opencl(
        "kernel void groups(global long *wide, global float *real, local float *own) {
            size_t i = get_global_linear_id();
            event_t copied = async_work_group_copy(own, real, 64, 0);
            wait_group_events(1, &copied);
            wide[i] = sub_group_scan_exclusive_add(wide[i]) + work_group_reduce_max(wide[i]);
            real[i] = work_group_scan_inclusive_add(own[0]) + sub_group_broadcast(real[i], 3);
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            wide[i] += work_group_any(i & 1) + get_sub_group_size() + work_group_broadcast(i, 0);
        }",
    ));
}

#[test]
fn calls_variables_and_the_device_library_compile() {
    compile(&opencl(
        "struct Table { double values[5]; };
        constant int order[3] = {2, 0, 1};
        global int count, *global counter = &count;
        __attribute__((noinline)) double pick(struct Table table, int *index) {
            table.values[*index] += to_local(index) != 0;
            return table.values[order[*index]];
        }
        kernel void first(global double *out, struct Table table, int index) {
            int sign;
            *out = sin(pick(table, &index)) + lgamma_r(*out, &sign) * sign + remainder(*out, 3);
        }
        kernel void second(global float4 *out) {
            *out = pow(*out, (float4)atomic_inc(counter));
        }",
    ));
}
