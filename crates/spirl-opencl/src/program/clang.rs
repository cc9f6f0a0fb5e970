//! Compiles OpenCL C to SPIR-V, with clang as a child process.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};
use std::process::{Command, ExitStatus};
use std::{env, fs, io};

use tempfile::TempDir;

use super::options::Options;
use super::{addresses, prelude};
use crate::device::features::{EXTENSIONS, FEATURES};

/// What every program is compiled with.
const FIXED: &[&str] = &[
    "--target=spirv64v1.4",
    "-fno-crash-diagnostics",
    "-fno-color-diagnostics",
    "-D__OPENCL_VERSION__=300",
    // LLVM's optimiser writes IR that its SPIR-V back end cannot take.
    "-O0",
    // Older compilers only warn of these, and programs rely on that.
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
];

/// A file that a program includes, and its contents.
pub type Header<'a> = (&'a [u8], &'a [u8]);

fn program() -> OsString {
    env::var_os("SPIRL_CLANG").filter(|name| !name.is_empty()).unwrap_or_else(|| "clang-22".into())
}

pub fn has_compiler() -> bool {
    let program = program();
    if program.as_bytes().contains(&b'/') {
        return Path::new(&program).is_file();
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(&program).is_file())
}

/// A program's files, and how to compile them.
pub struct Job<'a> {
    folder: TempDir,
    options: &'a Options,
}

impl<'a> Job<'a> {
    pub fn new(source: &[u8], headers: &[Header], options: &'a Options) -> Result<Self, String> {
        let write = || {
            let folder = tempfile::Builder::new().prefix("spirl").tempdir()?;
            fs::write(folder.path().join("program.cl"), source)?;
            fs::write(folder.path().join("prelude.h"), prelude::text())?;
            // Of two headers with one name, the first counts.
            for &(name, contents) in headers.iter().rev() {
                let path = folder.path().join("headers").join(header_path(name)?);
                fs::create_dir_all(path.parent().unwrap_or(&path))?;
                fs::write(path, contents)?;
            }
            io::Result::Ok(Self { folder, options })
        };
        write().map_err(|error| format!("cannot write the program's files for clang: {error}"))
    }

    /// The module. Clang's messages go to the log, whether or not it succeeds.
    pub fn spirv(&self, log: &mut String) -> Result<Vec<u8>, String> {
        let module = self.run(&["-c"], log)?;
        Ok(addresses::mend(&module).unwrap_or(module))
    }

    /// LLVM IR as text, which has what SPIR-V lacks of the kernels' parameters.
    pub fn annotated_ir(&self) -> Result<String, String> {
        let text = self.run(&["-S", "-emit-llvm", "-cl-kernel-arg-info"], &mut String::new())?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    fn run(&self, output: &[&str], log: &mut String) -> Result<Vec<u8>, String> {
        let (program, file) = (program(), |name| self.folder.path().join(name));
        let offered: String =
            EXTENSIONS.iter().chain(FEATURES).map(|name| format!(",+{name}")).collect();
        let mut command = Command::new(&program);
        command.args(FIXED).arg(format!("-cl-std={}", self.options.standard));
        command.args(["-Xclang", &format!("-cl-ext=-all{offered}")]);
        command.arg("-include").arg(file("prelude.h")).arg("-I").arg(file("headers"));
        command.args(&self.options.for_clang).args(output).args(["-o", "-", "-x", "cl", "-"]);
        let (status, [result, messages]) = self
            .wait_for(command)
            .map_err(|error| format!("cannot run {}: {error}", program.display()))?;
        log.push_str(&String::from_utf8_lossy(&messages).replace("<stdin>", "<source>"));
        match status {
            Some(status) if !status.success() => {
                Err(format!("{} failed ({status})", program.display()))
            }
            None if result.is_empty() => Err(format!("{} failed", program.display())),
            _ => Ok(result),
        }
    }

    /// Gives standard output and standard error. The status is lost if the application ignores
    /// `SIGCHLD`, or waits for every child itself.
    fn wait_for(&self, mut command: Command) -> io::Result<(Option<ExitStatus>, [Vec<u8>; 2])> {
        let [source, result, messages] =
            ["program.cl", "result", "messages"].map(|name| self.folder.path().join(name));
        // Standard input keeps the folder's name out of messages, and a file cannot raise SIGPIPE.
        command.stdin(File::open(source)?);
        command.stdout(File::create(&result)?).stderr(File::create(&messages)?);
        let status = command.spawn()?.wait().ok();
        Ok((status, [fs::read(result)?, fs::read(messages)?]))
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
