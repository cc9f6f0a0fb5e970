//! What the tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use spirl::Module;
use spirl::runtime::{Argument, Grid, Kernel, Options, Program, Runtime};
use tempfile::TempDir;

use crate::produce;

pub const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/spirv-samples");

/// A temporary folder to run the command in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder whose `module.spv` is built from a source in the language of `suffix`.
    pub fn with_module(suffix: &str, source: &str) -> Self {
        let folder = Self::new();
        let path = folder.write(&format!("source.{suffix}"), source);
        produce::build(&path, &[], folder.0.path()).unwrap();
        folder
    }

    /// A folder with a copy of each sample.
    pub fn with_samples() -> Self {
        let folder = Self::new();
        for entry in fs::read_dir(SAMPLES).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs another program here, and gives its output.
    pub fn tool(&self, line: &str) -> String {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        String::from_utf8(with_status(command.args(words).current_dir(self.0.path()), 0).stdout)
            .unwrap()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    /// `spirl` with the words of a shell's line, and no cache.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirl"));
        command
            .args(shlex::split(line).unwrap())
            .env("SPIRL_CACHE", "off")
            .current_dir(self.0.path());
        command
    }

    /// The output of a command that must succeed.
    pub fn succeed(&self, line: &str) -> String {
        String::from_utf8(with_status(&mut self.command(line), 0).stdout).unwrap()
    }

    /// The message of a command that must end with status 1.
    pub fn fail(&self, line: &str) -> String {
        String::from_utf8(with_status(&mut self.command(line), 1).stderr).unwrap()
    }
}

pub fn with_status(command: &mut Command, status: i32) -> Output {
    let output = command.output().unwrap();
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output
}

/// A folder whose module is a compute shader.
pub fn shader(source: &str) -> Folder {
    Folder::with_module("comp", &format!("#version 450\n{source}"))
}

pub fn opencl(source: &str) -> Module {
    Module::parse(&Folder::with_module("cl", source).read(produce::MODULE)).unwrap()
}

pub fn sample(name: &str) -> Module {
    Module::parse(&sample_bytes(name)).unwrap()
}

pub fn sample_bytes(name: &str) -> Vec<u8> {
    fs::read(Path::new(SAMPLES).join(name).with_extension("spv")).unwrap()
}

/// A program on three threads, with whatever else `change` sets.
pub fn program(module: Module, change: impl FnOnce(&mut Options)) -> Program {
    let mut options = Options::default();
    options.threads = 3;
    change(&mut options);
    Program::new(&Runtime::new(options).unwrap(), module).unwrap()
}

pub fn only_kernel(module: Module) -> Kernel {
    program(module, |_| {}).kernel(None).unwrap()
}

#[allow(unsafe_code)]
pub fn launch(kernel: &Kernel, grid: Grid, arguments: &[Argument]) {
    // SAFETY: each test gives its kernel live buffers that are large enough.
    unsafe { kernel.prepare(grid, arguments).unwrap().run() }.unwrap();
}

/// How many entries a cache holds.
pub fn cache_entries(cache: &Folder) -> usize {
    let shards = fs::read_dir(cache.path("")).unwrap();
    shards.map(|shard| fs::read_dir(shard.unwrap().path()).unwrap().count()).sum()
}
