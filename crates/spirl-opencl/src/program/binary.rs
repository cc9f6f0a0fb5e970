//! Program binaries. Applications store them, so every release opens those of every earlier one.
//!
//! One is a header and then SPIR-V, as `docs/opencl.md` lays out. With no machine code, it suits any CPU.

use std::collections::HashMap;
use std::sync::Arc;

use opencl_sys::*;
use spirl::Module;
use spirl::source::Declaration;

const MAGIC: &[u8] = b"SPIRLBIN";
const VERSION: u32 = 1;
const WHOLE_GROUPS: u32 = 1;

/// How the source declares each kernel, by its name.
pub type Declarations = HashMap<String, Declaration>;

/// A compiled object, a library or an executable.
#[derive(Clone)]
pub struct Binary {
    pub kind: cl_program_binary_type,
    pub module: Arc<Module>,
    pub needs_whole_groups: bool,
    /// These come only from source, and are not stored.
    pub declarations: Declarations,
    /// It is not stored.
    pub debugging: super::options::Debugging,
}

impl Binary {
    pub fn encode(&self) -> Vec<u8> {
        let module = self.module.to_bytes();
        let flags = if self.needs_whole_groups { WHOLE_GROUPS } else { 0 };
        let header = [VERSION, self.kind, flags, module.len() as u32].map(u32::to_le_bytes);
        [MAGIC, header.as_flattened(), &module].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let rest = bytes.strip_prefix(MAGIC).ok_or("it is not a binary of spirl's")?;
        let (header, module) = rest.split_first_chunk::<16>().ok_or("the binary is cut short")?;
        let [version, kind, flags, size] =
            std::array::from_fn(|index| u32::from_le_bytes(header.as_chunks().0[index]));
        if version != VERSION {
            return Err(format!(
                "the binary has version {version}, and this driver reads {VERSION}"
            ));
        }
        let kinds = [
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            CL_PROGRAM_BINARY_TYPE_LIBRARY,
            CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        ];
        if !kinds.contains(&kind) || flags & !WHOLE_GROUPS != 0 || size as usize != module.len() {
            return Err("the binary is damaged or cut short".to_owned());
        }
        Ok(Self {
            kind,
            module: Module::parse(module).map_err(|error| error.to_string())?.into(),
            needs_whole_groups: flags & WHOLE_GROUPS != 0,
            declarations: Declarations::new(),
            debugging: Default::default(),
        })
    }
}
