//! The front end for OpenCL C, which the command and the driver share: clang, as a child process.
//!
//! Clang runs none of LLVM's passes, since those would exploit undefined values before spirl has
//! defined them. It gives bitcode, which [`Ir::write`] makes a module of.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};
use std::process::{Command, ExitStatus};
use std::{env, fs, io};

use crate::{Error, Ir, Result};

/// The extensions of OpenCL C that run. A program sees a macro for each.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_create_command_queue",
    "cl_khr_depth_images",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];

/// The optional features of OpenCL C 3.0.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// The versions of OpenCL C, as `-cl-std` names them.
pub const STANDARDS: &[&str] = &["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"];

/// The clang whose bitcode this build can read.
const PROGRAM: &str = if cfg!(feature = "llvm19") { "clang-19" } else { "clang-22" };

/// What every program is compiled with.
const FIXED: &[&str] = &[
    "--target=spir64",
    "-c",
    "-emit-llvm",
    "-cl-kernel-arg-info",
    "-fno-crash-diagnostics",
    "-fno-color-diagnostics",
    "-D__OPENCL_VERSION__=300",
    // At -O0 a C99 inline function has no body, and every other is marked as never to be inlined.
    // At -O1 each loop is marked as never to be unrolled.
    "-O2",
    "-Xclang",
    "-disable-llvm-passes",
    // What that level adds for the optimiser, and SPIR-V does not keep.
    "-Xclang",
    "-disable-lifetime-markers",
    "-fno-strict-aliasing",
    // Older compilers only warn of these, and programs rely on that.
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
];

/// A program in OpenCL C.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// Messages name it, and its `#include`s start from its folder.
    File(&'a Path),
    /// Messages call it `<source>`.
    Text(&'a [u8]),
}

/// How to compile OpenCL C. It takes `clang-22` on `PATH`, or the program that `SPIRL_CLANG` names.
///
/// ```
/// use spirl::source::{Clang, Source};
///
/// let mut clang = Clang::default();
/// clang.arguments.push("-DVALUE=7".into());
/// let source = Source::Text(b"kernel void fill(global int *out) { *out = VALUE; }");
/// let module = clang.compile(source, &mut String::new())?.write(&Default::default())?;
/// assert_eq!(module.reflect().entry_points[0].name, "fill");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Clang<'a> {
    /// One of [`STANDARDS`]. As in OpenCL, the default is `CL1.2`.
    pub standard: Option<&'a str>,
    /// More arguments for clang, such as `-DN=4`, `-Iinclude` or `-cl-fast-relaxed-math`.
    pub arguments: Vec<OsString>,
    /// Files that the program may include, each a relative name and its contents. Of two with one name,
    /// the first counts.
    pub headers: &'a [(&'a [u8], &'a [u8])],
    /// Keeps source lines, which errors and faults then give.
    pub keeps_lines: bool,
}

fn program() -> OsString {
    env::var_os("SPIRL_CLANG").filter(|name| !name.is_empty()).unwrap_or_else(|| PROGRAM.into())
}

impl Clang<'_> {
    /// Says what to do if there is no clang to run.
    pub fn require() -> Result<()> {
        let (program, path) = (program(), env::var_os("PATH").unwrap_or_default());
        let is_found = if program.as_bytes().contains(&b'/') {
            Path::new(&program).is_file()
        } else {
            env::split_paths(&path).any(|folder| folder.join(&program).is_file())
        };
        is_found.then_some(()).ok_or_else(|| {
            let name = PROGRAM.replace('-', " ");
            Error::system(format_args!(
                "OpenCL C needs {name}: put {PROGRAM} on PATH, or name it in SPIRL_CLANG"
            ))
        })
    }

    /// Clang's messages are added to `log`, whether or not it succeeds.
    pub fn compile(&self, source: Source, log: &mut String) -> Result<Ir> {
        Self::require()?;
        let cannot_write = |error| {
            Error::system(format_args!("cannot write the program's files for clang: {error}"))
        };
        let folder = tempfile::Builder::new().prefix("spirl").tempdir().map_err(cannot_write)?;
        let command = self.command(source, folder.path()).map_err(cannot_write)?;
        let program = program();
        let (status, [bitcode, messages]) = wait_for(command, folder.path()).map_err(|error| {
            Error::system(format_args!("cannot run {}: {error}", program.display()))
        })?;
        log.push_str(&String::from_utf8_lossy(&messages).replace("<stdin>", "<source>"));
        match status {
            Some(status) if !status.success() => {
                Err(Error::invalid(format_args!("{} failed ({status})", program.display())))
            }
            None if bitcode.is_empty() => {
                Err(Error::invalid(format_args!("{} failed", program.display())))
            }
            _ => Ir::parse(&bitcode),
        }
    }

    /// Writes what clang reads into `folder`.
    fn command(&self, source: Source, folder: &Path) -> io::Result<Command> {
        let mut command = Command::new(program());
        command.args(FIXED).arg(format!("-cl-std={}", self.standard.unwrap_or("CL1.2")));
        let offered: String =
            EXTENSIONS.iter().chain(FEATURES).map(|name| format!(",+{name}")).collect();
        command.args(["-Xclang", &format!("-cl-ext=-all{offered}")]);
        // Clang has no macro for some of them.
        command.args(EXTENSIONS.iter().map(|name| format!("-D{name}=1")));
        command.args(self.keeps_lines.then_some("-gline-tables-only"));
        for &(name, contents) in self.headers.iter().rev() {
            let path = folder.join("headers").join(header_path(name)?);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, contents)?;
        }
        command.arg("-I").arg(folder.join("headers"));
        command.args(&self.arguments).args(["-o", "-", "-x", "cl"]);
        match source {
            // Clang would take the name for an option.
            Source::File(path) if path.as_os_str().as_bytes().starts_with(b"-") => {
                command.arg(Path::new(".").join(path))
            }
            Source::File(path) => command.arg(path),
            Source::Text(text) => {
                // Standard input keeps the folder's name out of messages, and a file cannot raise SIGPIPE.
                let path = folder.join("program.cl");
                fs::write(&path, text)?;
                command.arg("-").stdin(File::open(path)?)
            }
        };
        Ok(command)
    }
}

/// Gives standard output and standard error. The status is lost if the application ignores `SIGCHLD`,
/// or waits for every child itself.
fn wait_for(mut command: Command, folder: &Path) -> io::Result<(Option<ExitStatus>, [Vec<u8>; 2])> {
    let [result, messages] = ["result", "messages"].map(|name| folder.join(name));
    command.stdout(File::create(&result)?).stderr(File::create(&messages)?);
    let status = command.spawn()?.wait().ok();
    Ok((status, [fs::read(result)?, fs::read(messages)?]))
}

/// A header's name, which must keep it inside the job's folder.
fn header_path(name: &[u8]) -> io::Result<&Path> {
    let path = Path::new(OsStr::from_bytes(name));
    if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(io::Error::other(format!(
            "the header's name {path:?} is absolute or has `..`"
        )));
    }
    Ok(path)
}
