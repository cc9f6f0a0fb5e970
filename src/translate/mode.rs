//! Who will read the IR. Every difference between two translations of one module is asked of this.

use spirv::ExecutionModel;

use super::{Dialect, TranslateOptions};
use crate::model::Module;

pub enum Mode {
    /// Kernels for a client, who links them with its own library of built-ins.
    Kernel {
        dialect: Dialect,
        /// LLVM's optimiser will run on the IR before the client sees it.
        is_optimized: bool,
        /// The client asks for built-in variables as globals, in the dialects that can have them.
        wants_builtin_globals: bool,
    },
    /// Shaders for a client, as `docs/shader-ir.md` defines them.
    Shader,
    /// One entry point for our own lowering, to run on a CPU.
    Cpu { model: ExecutionModel, options: CpuOptions },
    /// Entry points for our own back end for GPUs.
    Gpu,
}

/// What the lowering asks of a translation.
#[derive(Clone, Default)]
pub(crate) struct CpuOptions {
    /// The imports that the embedder defines.
    pub host_imports: Vec<String>,
    /// The code will be checked as it runs, so each instruction is tagged with its
    /// [`Origin`](super::Origin).
    pub is_traced: bool,
    /// The invocations that share a cooperative matrix.
    pub sub_group_size: u32,
    /// What SPIR-V leaves undefined gets other values than it usually does.
    pub varies_undefined: bool,
    /// Instructions have their source positions, though no function has a subprogram.
    pub keeps_lines: bool,
    /// Variables are shown to a debugger too; see [`SHOW`](super::SHOW).
    pub shows_variables: bool,
}

impl Mode {
    pub fn for_client(source: &Module, options: &TranslateOptions) -> Self {
        if !source.is_kernel() {
            return Self::Shader;
        }
        Self::Kernel {
            dialect: options.dialect,
            is_optimized: options.optimize,
            wants_builtin_globals: options.builtin_globals,
        }
    }

    /// Whether we compile the IR ourselves, so that each built-in is declared beside its meaning.
    pub fn is_native(&self) -> bool {
        matches!(self, Self::Cpu { .. } | Self::Gpu)
    }

    pub fn is_cpu(&self) -> bool {
        matches!(self, Self::Cpu { .. })
    }

    pub fn is_gpu(&self) -> bool {
        matches!(self, Self::Gpu)
    }

    /// Whether a client reads the IR as that of a shader. A shader that we compile is native.
    pub fn is_shader(&self) -> bool {
        matches!(self, Self::Shader)
    }

    /// How a client's kernel spells its built-ins.
    pub fn dialect(&self) -> Option<Dialect> {
        match *self {
            Self::Kernel { dialect, .. } => Some(dialect),
            _ => None,
        }
    }

    /// Whether built-ins are the functions of OpenCL C.
    pub fn is_opencl_c(&self) -> bool {
        matches!(self.dialect(), Some(Dialect::OpenCl12 | Dialect::OpenCl20))
    }

    /// Whether LLVM's SPIR-V back end will read the IR.
    pub fn is_for_back_end(&self) -> bool {
        self.dialect() == Some(Dialect::BackEnd)
    }

    /// Whether images and their like are `target("spirv.*")` types. Otherwise each is a pointer, and a
    /// sampled image is a pair of them.
    pub fn has_target_types(&self) -> bool {
        !self.is_native() && !self.is_opencl_c()
    }

    /// Whether a kernel's built-in variables are globals, and not calls.
    pub fn has_builtin_globals(&self) -> bool {
        matches!(self, Self::Kernel { wants_builtin_globals: true, .. }) && !self.is_opencl_c()
    }

    /// Whether what SPIR-V leaves undefined is some value, and never LLVM's `undef` or poison. Only a
    /// kernel's plain IR does without this, since its readers expect what `llvm-spirv` writes.
    pub fn is_total(&self) -> bool {
        !matches!(self, Self::Kernel { is_optimized: false, .. })
    }

    pub fn cpu_options(&self) -> Option<&CpuOptions> {
        if let Self::Cpu { options, .. } = self { Some(options) } else { None }
    }

    pub fn is_traced(&self) -> bool {
        self.cpu_options().is_some_and(|it| it.is_traced)
    }

    /// Whether a shader's invocations will be the lanes of vectors, which must reconverge where its
    /// structured control flow says.
    pub fn runs_shader_in_lanes(&self) -> bool {
        matches!(self, Self::Cpu { model, .. } if *model != ExecutionModel::Kernel)
    }

    /// Whether the code runs as a stage of a pipeline, which is given its built-in inputs as variables.
    pub fn has_stage_inputs(&self) -> bool {
        self.runs_shader_in_lanes()
            && !matches!(self, Self::Cpu { model: ExecutionModel::GLCompute, .. })
    }

    pub fn host_imports(&self) -> &[String] {
        self.cpu_options().map_or(&[], |it| &it.host_imports)
    }
}
