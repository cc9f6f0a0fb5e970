//! The options of every command that expands a kernel.

use std::path::Path;

use anyhow::Result;
use spirl::{CodeForm, Compiler};

use super::values::{Size, count};
use crate::{Usage, input};

#[derive(clap::Args)]
pub struct CompilerOptions {
    /// The entry point, if the module has several
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// The work-items in a group
    #[arg(long, value_name = "X[,Y[,Z]]")]
    pub local: Option<Size>,
    #[command(flatten)]
    pub cpu: CpuOptions,
}

#[derive(clap::Args)]
pub struct CpuOptions {
    /// The work-items that run as SIMD lanes, a power of two [default: the compiler's choice]
    #[arg(long, value_name = "N", value_parser = count::<u32>)]
    width: Option<u32>,
    /// The size of a sub-group, a power of two up to 64 [default: the lanes of the CPU's vectors]
    #[arg(long, value_name = "N", value_parser = count::<u32>)]
    pub sub_group_size: Option<u32>,
    /// Choices to make in place of the planner: any part of the last line of --explain
    #[arg(long, value_name = "TEXT")]
    plan: Option<String>,
    /// The CPU to compile for, such as x86-64-v3 or znver4 [default: native]
    #[arg(long, value_name = "NAME", env = "SPIRL_CPU")]
    cpu: Option<String>,
    /// Keep source lines for gdb and perf, and with --width 1 variables too [env: SPIRL_DEBUG=1]
    #[arg(short = 'g', long)]
    debug: bool,
}

impl CompilerOptions {
    pub fn group_size(&self) -> Option<[u64; 3]> {
        self.local.as_ref().map(|Size(size)| [0, 1, 2].map(|axis| *size.get(axis).unwrap_or(&1)))
    }
}

impl CpuOptions {
    /// Whether the user has had a say in the size of a sub-group.
    pub fn chooses_lanes(&self) -> bool {
        self.sub_group_size.or(self.width).is_some() || self.plan.is_some()
    }

    pub fn compiler(&self) -> Result<Compiler> {
        self.for_target(None)
    }

    pub fn for_target(&self, triple: Option<&str>) -> Result<Compiler> {
        let cpu = self.cpu.as_deref().filter(|name| !name.is_empty());
        let compiler = match triple {
            Some(triple) => Compiler::for_target(triple, cpu),
            None => Compiler::for_cpu(cpu.unwrap_or("native")),
        };
        let compiler = match self.width {
            Some(width) => compiler.and_then(|compiler| compiler.with_width(width)),
            None => compiler,
        };
        let compiler = compiler.and_then(|it| {
            self.sub_group_size.into_iter().try_fold(it, Compiler::with_sub_group_size)
        });
        let compiler = compiler.and_then(|it| it.with_plan(self.plan.as_deref().unwrap_or("")));
        let compiler = compiler.map_err(|error| Usage(error.to_string()))?;
        let is_debugged = self.debug || Compiler::is_debugging_asked_for();
        Ok(if is_debugged { compiler.with_debug_information() } else { compiler })
    }
}

/// What a file's suffix asks for.
pub fn code_form(path: &Path) -> Result<CodeForm> {
    let forms = [("ll", CodeForm::Ir), ("s", CodeForm::Assembly), ("o", CodeForm::Object)];
    match forms.into_iter().find(|(suffix, _)| input::has_suffix(path, suffix)) {
        Some((_, form)) => Ok(form),
        None if path.extension().is_none() => Ok(CodeForm::Ir),
        None => Err(Usage(format!("{} does not end in .ll, .s or .o", path.display())).into()),
    }
}
