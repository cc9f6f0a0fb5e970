//! The GPUs, as data.

use spirv::Scope;

use crate::{Error, Result};

/// A GPU to write IR for.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(super) family: &'static Architecture,
    pub(super) processor: &'static str,
    /// The size of a sub-group.
    pub(super) lanes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Vendor {
    Nvidia,
    Amd,
}

#[derive(Debug)]
pub(super) struct Architecture {
    pub vendor: Vendor,
    /// What a triple starts with.
    pub architecture: &'static str,
    pub triple: &'static str,
    /// Without the address spaces of the stack and of globals.
    pub layout: &'static str,
    pub stack_space: u32,
    pub kernel_convention: u32,
    /// LLVM's names for an invocation, a sub-group, a work-group and the device.
    scopes: [&'static str; 4],
    /// The default, then the others, by the size of their sub-groups.
    processors: &'static [(u32, &'static str)],
}

/// Both families number these alike. Address space 0 is generic on both.
pub(super) const GLOBAL_SPACE: u32 = 1;
pub(super) const LOCAL_SPACE: u32 = 3;
pub(super) const MOST_GROUP_ITEMS: u32 = 1024;

const FAMILIES: &[Architecture] = &[
    Architecture {
        vendor: Vendor::Nvidia,
        architecture: "nvptx64",
        triple: "nvptx64-nvidia-cuda",
        layout: "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        stack_space: 0,
        kernel_convention: 71,
        scopes: ["singlethread", "block", "block", "device"],
        // PTX has had a memory model since sm_70.
        processors: &[(
            32,
            "sm_75 sm_70 sm_72 sm_80 sm_86 sm_87 sm_89 sm_90 sm_100 sm_103 sm_120 sm_121",
        )],
    },
    Architecture {
        vendor: Vendor::Amd,
        architecture: "amdgcn",
        triple: "amdgcn-amd-amdhsa",
        layout: "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-\
            p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-\
            v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-ni:7:8:9",
        stack_space: 5,
        kernel_convention: 91,
        scopes: ["singlethread", "wavefront", "workgroup", "agent"],
        processors: &[
            (64, "gfx90a gfx900 gfx906 gfx908 gfx90c gfx942 gfx950"),
            (32, "gfx1010 gfx1030 gfx1031 gfx1032 gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151"),
            (32, "gfx1200 gfx1201"),
        ],
    },
];

impl Gpu {
    /// A processor of `nvptx64` or `amdgcn`, such as `sm_90` or `gfx90a`, or that family's default.
    pub fn new(architecture: &str, processor: Option<&str>) -> Result<Self> {
        if cfg!(feature = "llvm19") {
            return Err(Error::unsupported("a GPU target in a build with LLVM 19"));
        }
        let family = FAMILIES.iter().find(|family| family.architecture == architecture);
        let family = family.ok_or_else(|| {
            Error::usage(format_args!("{architecture:?} is no GPU target; try nvptx64 or amdgcn"))
        })?;
        let all = family.processors.iter().flat_map(|&(lanes, names)| {
            names.split(' ').map(move |processor| Self { family, processor, lanes })
        });
        all.clone().find(|it| processor.is_none_or(|name| it.processor == name)).ok_or_else(|| {
            let (name, known) = (processor.unwrap_or_default(), all.map(|it| it.processor));
            let known = known.collect::<Vec<_>>().join(", ");
            Error::usage(format_args!("{architecture} has no processor {name:?}; it has {known}"))
        })
    }

    pub(super) fn vendor(&self) -> Vendor {
        self.family.vendor
    }

    pub(super) fn refuse(&self, what: impl std::fmt::Display) -> Error {
        Error::unsupported(format_args!("{what} on {}", self.processor))
    }

    /// LLVM's name for a scope. The whole system has an empty one.
    pub(super) fn scope(&self, scope: Scope) -> &'static str {
        let [invocation, sub_group, work_group, device] = self.family.scopes;
        match scope {
            Scope::Invocation => invocation,
            Scope::Subgroup => sub_group,
            Scope::Workgroup => work_group,
            Scope::Device | Scope::QueueFamily | Scope::ShaderCallKHR => device,
            Scope::CrossDevice => "",
        }
    }

    /// The device library's name for one of the C library's functions, without its `f`.
    pub(super) fn library_symbol(&self, name: &str, bits: u32) -> String {
        match self.vendor() {
            Vendor::Nvidia => format!("__nv_{name}{}", if bits == 32 { "f" } else { "" }),
            Vendor::Amd => format!("__ocml_{name}_f{bits}"),
        }
    }
}
