//! What the IR is written for. No other part of the translator holds such a number or name.

use std::collections::BTreeMap;

use spirv::StorageClass;

use crate::llvm::Machine;
use crate::model::Module;
use crate::{Error, Result};

/// A triple with its data layout, address spaces and calling conventions.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub triple: String,
    pub layout: String,
    /// The width of a pointer, and of OpenCL's `size_t`.
    pub pointer_bits: u32,
    pub spaces: Spaces,
    pub kernel_convention: u32,
    pub function_convention: u32,
}

/// The address space of each storage class.
#[derive(Clone, Debug)]
pub(crate) enum Spaces {
    /// Everything is in address space 0.
    Flat,
    /// A storage class that is not listed is not supported.
    Listed(Vec<(StorageClass, u32)>),
}

/// SPIR's numbers, with those that LLVM's SPIR-V target adds.
const SPIR_SPACES: &[(StorageClass, u32)] = &[
    (StorageClass::Function, 0),
    (StorageClass::CodeSectionINTEL, 0),
    (StorageClass::CrossWorkgroup, 1),
    (StorageClass::UniformConstant, 2),
    (StorageClass::Workgroup, 3),
    (StorageClass::Generic, 4),
    (StorageClass::DeviceOnlyALTERA, 5),
    (StorageClass::HostOnlyALTERA, 6),
    (StorageClass::Input, 7),
    (StorageClass::Output, 8),
    (StorageClass::Private, 10),
    (StorageClass::StorageBuffer, 11),
    (StorageClass::Uniform, 12),
    (StorageClass::PushConstant, 13),
];

/// LLVM has no numbers for these.
const VULKAN_SPACES: &[(StorageClass, u32)] = &[
    (StorageClass::PhysicalStorageBuffer, 1),
    (StorageClass::Image, 20),
    (StorageClass::AtomicCounter, 21),
    (StorageClass::TileImageEXT, 22),
    (StorageClass::TaskPayloadWorkgroupEXT, 23),
    (StorageClass::RayPayloadKHR, 24),
    (StorageClass::IncomingRayPayloadKHR, 25),
    (StorageClass::HitAttributeKHR, 26),
    (StorageClass::CallableDataKHR, 27),
    (StorageClass::IncomingCallableDataKHR, 28),
    (StorageClass::ShaderRecordBufferKHR, 29),
    (StorageClass::HitObjectAttributeNV, 30),
    (StorageClass::HitObjectAttributeEXT, 31),
];

const VULKAN_LAYOUT: &str = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10";

const SPIR_LAYOUT: &str = "i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-\
    v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-\
    v256:256:256-v512:512:512-v1024:1024:1024-G1";

const LAST_SPACE: u32 = (1 << 24) - 1;

/// LLVM's numbers for calling conventions.
const C_CONVENTION: u32 = 0;
const SPIR_FUNC: u32 = 75;
pub(crate) const SPIR_KERNEL: u32 = 76;

pub(crate) fn spir_layout(pointer_bits: u32) -> String {
    format!("e-p:{pointer_bits}:{pointer_bits}:{pointer_bits}-{SPIR_LAYOUT}")
}

impl Target {
    pub fn for_client(source: &Module) -> Self {
        if source.is_kernel() {
            Self::spir(8 * source.pointer_bytes() as u32)
        } else {
            Self::vulkan()
        }
    }

    /// `spir` or `spir64`, as OpenCL runtimes expect it.
    fn spir(pointer_bits: u32) -> Self {
        let architecture = if pointer_bits == 32 { "spir" } else { "spir64" };
        Self {
            triple: format!("{architecture}-unknown-unknown"),
            layout: spir_layout(pointer_bits),
            pointer_bits,
            spaces: Spaces::Listed(SPIR_SPACES.to_vec()),
            kernel_convention: SPIR_KERNEL,
            function_convention: SPIR_FUNC,
        }
    }

    /// The target that LLVM has for Vulkan, with room in a pointer for a buffer's address.
    fn vulkan() -> Self {
        Self {
            triple: "spirv-unknown-vulkan".into(),
            layout: VULKAN_LAYOUT.into(),
            pointer_bits: 64,
            spaces: Spaces::Listed([SPIR_SPACES, VULKAN_SPACES].concat()),
            kernel_convention: C_CONVENTION,
            function_convention: C_CONVENTION,
        }
    }

    /// A 64-bit CPU.
    pub fn cpu(machine: &Machine) -> Self {
        Self {
            triple: machine.triple(),
            layout: machine.layout(),
            pointer_bits: 64,
            spaces: Spaces::Flat,
            kernel_convention: C_CONVENTION,
            function_convention: C_CONVENTION,
        }
    }

    /// A GPU as code sees it through generic pointers, before its variables are given their places.
    pub fn gpu(layout: &str) -> Self {
        Self {
            triple: String::new(),
            layout: layout.into(),
            pointer_bits: 64,
            spaces: Spaces::Flat,
            kernel_convention: C_CONVENTION,
            function_convention: C_CONVENTION,
        }
    }

    /// The target with each address space that is a key of `map` under its new number.
    pub fn renumbered(mut self, map: &BTreeMap<u32, u32>) -> Result<Self> {
        let Spaces::Listed(spaces) = &mut self.spaces else { return Ok(self) };
        if let Some(space) = map.values().find(|&&space| space > LAST_SPACE) {
            return Err(Error::usage(format_args!(
                "LLVM has no address space {space}; its last is {LAST_SPACE}"
            )));
        }
        let new = |space| map.get(&space).copied().unwrap_or(space);
        for (storage, space) in spaces {
            // Functions stay in address space 0.
            if *storage != StorageClass::CodeSectionINTEL {
                *space = new(*space);
            }
        }
        // A layout ends in the space of globals, as `-G1`, and names the stack's before it unless that is 0.
        if let Some((rest, globals)) = self.layout.rsplit_once("-G")
            && let Ok(globals) = globals.parse()
        {
            let stack = if new(0) == 0 { String::new() } else { format!("-A{}", new(0)) };
            self.layout = format!("{rest}{stack}-G{}", new(globals));
        }
        Ok(self)
    }

    pub fn space(&self, storage: StorageClass) -> Option<u32> {
        match &self.spaces {
            Spaces::Flat => Some(0),
            Spaces::Listed(spaces) => find_space(spaces, storage),
        }
    }
}

/// The number that `kernel_arg_addr_space` gives a storage class on every target.
pub(super) fn opencl_space(storage: StorageClass) -> u32 {
    find_space(SPIR_SPACES, storage).unwrap_or_default()
}

fn find_space(spaces: &[(StorageClass, u32)], storage: StorageClass) -> Option<u32> {
    spaces.iter().find(|&&(listed, _)| listed == storage).map(|&(_, space)| space)
}
