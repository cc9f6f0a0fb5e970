//! The front end for OpenCL C, which the command and the driver share: clang, as a child process.
//!
//! Clang runs none of LLVM's passes, since those would exploit undefined values before spirl has
//! defined them. It gives bitcode, which [`Ir::write`] makes a module of.
//!
//! `offer` lists what programs may use. `cached` keeps what was built, for as long as its `inputs` stay.

mod cached;
mod inputs;
mod offer;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs, io};

use tempfile::TempDir;

use crate::{Error, Ir, Result};
pub use cached::{Built, Declaration};
pub use offer::{EXTENSIONS, FEATURES, STANDARDS};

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

/// The file that [`program`] names.
fn find() -> Option<PathBuf> {
    let program = program();
    if program.as_bytes().contains(&b'/') {
        return Some(PathBuf::from(program)).filter(|path| path.is_file());
    }
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).map(|folder| folder.join(&program)).find(|path| path.is_file())
}

/// A run of clang that has ended.
struct Job {
    folder: TempDir,
    /// It is lost if the application ignores `SIGCHLD`, or waits for every child itself.
    status: Option<ExitStatus>,
    bitcode: Vec<u8>,
    messages: String,
}

impl Job {
    // The names in its folder.
    const PRELUDE: &str = "prelude.h";
    const HEADERS: &str = "headers";
    const DEPENDENCIES: &str = "dependencies";

    fn run(mut command: Command, folder: TempDir) -> io::Result<Self> {
        let [result, messages] = ["result", "messages"].map(|name| folder.path().join(name));
        command.stdout(File::create(&result)?).stderr(File::create(&messages)?);
        let status = command.spawn()?.wait().ok();
        let messages = String::from_utf8_lossy(&fs::read(messages)?)
            .replace("<stdin>", "<source>")
            .replace(&format!("{}/", folder.path().join(Self::HEADERS).display()), "")
            .replace(&format!("{}/", folder.path().display()), "");
        Ok(Self { status, bitcode: fs::read(result)?, messages, folder })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn ir(&self) -> Result<Ir> {
        match self.status {
            Some(status) if !status.success() => {
                Err(Error::invalid(format_args!("{} failed ({status})", program().display())))
            }
            None if self.bitcode.is_empty() => {
                Err(Error::invalid(format_args!("{} failed", program().display())))
            }
            _ => Ir::parse(&self.bitcode),
        }
    }
}

impl Clang<'_> {
    /// Says what to do if there is no clang to run.
    pub fn require() -> Result<()> {
        find().map(drop).ok_or_else(|| {
            let name = PROGRAM.replace('-', " ");
            Error::system(format_args!(
                "OpenCL C needs {name}: put {PROGRAM} on PATH, or name it in SPIRL_CLANG"
            ))
        })
    }

    /// Clang's messages are added to `log`, whether or not it succeeds.
    pub fn compile(&self, source: Source, log: &mut String) -> Result<Ir> {
        let job = self.run(source, &[])?;
        log.push_str(&job.messages);
        job.ir()
    }

    /// A program that uses one of the names in `poison` fails.
    fn run(&self, source: Source, poison: &[&str]) -> Result<Job> {
        Self::require()?;
        let cannot_write = |error| {
            Error::system(format_args!("cannot write the program's files for clang: {error}"))
        };
        let folder = tempfile::Builder::new().prefix("spirl").tempdir().map_err(cannot_write)?;
        let command = self.command(source, poison, folder.path()).map_err(cannot_write)?;
        Job::run(command, folder).map_err(|error| {
            Error::system(format_args!("cannot run {}: {error}", program().display()))
        })
    }

    /// Writes what clang reads into `folder`.
    fn command(&self, source: Source, poison: &[&str], folder: &Path) -> io::Result<Command> {
        let mut command = Command::new(program());
        command.args(FIXED).arg(format!("-cl-std={}", self.standard.unwrap_or("CL1.2")));
        let offered: String =
            EXTENSIONS.iter().chain(FEATURES).map(|name| format!(",+{name}")).collect();
        command.args(["-Xclang", &format!("-cl-ext=-all{offered}")]);
        // Clang has no macro for some of them.
        command.args(EXTENSIONS.iter().map(|name| format!("-D{name}=1")));
        if self.keeps_lines {
            command.args(["-gline-tables-only", "-fno-discard-value-names"]);
        }
        for &(name, contents) in self.headers.iter().rev() {
            let path = folder.join(Job::HEADERS).join(header_path(name)?);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, contents)?;
        }
        command.arg("-I").arg(folder.join(Job::HEADERS));
        let prelude =
            format!("{}#pragma GCC poison {}\n", include_str!("prelude.h"), poison.join(" "));
        fs::write(folder.join(Job::PRELUDE), prelude)?;
        command.arg("-include").arg(folder.join(Job::PRELUDE));
        command.args(["-MD", "-MT", "program", "-MF"]).arg(folder.join(Job::DEPENDENCIES));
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
