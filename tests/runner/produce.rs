//! Builds a source file into a module, with the producers that users have.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The name of the module in the test's folder.
pub const MODULE: &str = "module.spv";

/// Writes [`MODULE`] into `folder`. The flags follow the producer's defaults, and so override them.
pub fn build(source: &Path, flags: &[String], folder: &Path) -> Result<(), String> {
    let run = |command: &str, flags: &[String], input: &Path, output: &str| {
        let mut words = command.split(' ');
        let program = words.next().unwrap();
        let path = if program == "spirl" { env!("CARGO_BIN_EXE_spirl") } else { program };
        let result = Command::new(path)
            .args(words)
            .args(flags)
            .arg(input)
            .args(["-o", output])
            .current_dir(folder)
            .output()
            .map_err(|error| format!("cannot start {program} ({error}); run scripts/setup"))?;
        let errors = String::from_utf8_lossy(&result.stderr);
        if result.status.success() { Ok(()) } else { Err(format!("{program}: {errors}")) }
    };
    match (source.extension().and_then(|suffix| suffix.to_str()).unwrap_or_default(), flags) {
        (_, [first, flags @ ..]) if first == "writer" => {
            run("spirl translate", flags, source, MODULE)?;
            validate(&folder.join(MODULE))
        }
        ("cl", [first, flags @ ..]) if first == "clang+writer" => {
            let version = spirl::llvm_version().0;
            let clang = format!("clang-{version} -c -target spir64 -cl-std=CL2.0 -emit-llvm");
            run(&clang, flags, source, "module.bc")?;
            run("spirl translate", &[], Path::new("module.bc"), MODULE)?;
            validate(&folder.join(MODULE))
        }
        // The commands tell LLVM IR by its contents.
        ("ll", _) => fs::copy(source, folder.join(MODULE)).map(drop).map_err(|it| it.to_string()),
        // A current `spirv-as` refuses an option that is given twice.
        ("spvasm", _) if flags.iter().any(|flag| flag.starts_with("--target-env")) => {
            run("spirv-as", flags, source, MODULE)
        }
        ("spvasm", _) => run("spirv-as --target-env spv1.2", flags, source, MODULE),
        ("cl", [first, flags @ ..]) if first == "clang-22" => {
            run("clang-22 -c --target=spirv64 -cl-std=CL2.0 -O2", flags, source, MODULE)
        }
        ("cl", _) => {
            let (back, front): (Vec<_>, Vec<_>) =
                flags.iter().cloned().partition(|flag| flag.starts_with("--spirv"));
            let clang = "clang-15 -c -target spir64 -cl-std=CL2.0 -O2 -emit-llvm \
                -Xclang -no-opaque-pointers -fno-discard-value-names";
            run(clang, &front, source, "module.bc")?;
            run("llvm-spirv-15", &back, Path::new("module.bc"), MODULE)
        }
        (_, [first, flags @ ..]) if first == "glslang" => {
            run("glslangValidator --target-env vulkan1.1", flags, source, MODULE)
        }
        _ => run("glslc --target-env=vulkan1.1", flags, source, MODULE),
    }
}

/// What `spirv-val` says against a module.
pub fn validate(module: &Path) -> Result<(), String> {
    let verdict = Command::new("spirv-val").arg(module).output().map_err(|it| it.to_string())?;
    let errors = String::from_utf8_lossy(&verdict.stderr);
    if verdict.status.success() { Ok(()) } else { Err(format!("spirv-val: {errors}")) }
}
