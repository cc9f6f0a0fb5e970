//! What a runtime may advertise, and a check of a module against what it does advertise.
//!
//! The lists are in `table`. The file tests hold them to the modules that translate and run.

mod table;

use std::ops::RangeInclusive;

use spirv::{Capability, Op};

use crate::{Error, Module, Result};

/// Versions, capabilities and extensions of SPIR-V.
///
/// No stage refuses a module for what it merely declares. A runtime that must do so takes one of
/// these lists, removes what it does not offer, and calls [`Support::check`].
///
/// ```
/// let module = spirl::Module::parse(&std::fs::read("spirv-samples/saxpy.spv")?)?;
/// let mut allowed = spirl::Support::running();
/// allowed.check(&module)?;
/// allowed.capabilities.retain(|&capability| capability != 11);
/// assert!(allowed.check(&module).unwrap_err().problem().contains("Int64"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Support {
    /// As [`Module::version`] gives them.
    pub versions: RangeInclusive<(u8, u8)>,
    /// By the specification's numbers.
    pub capabilities: Vec<u32>,
    /// Such as `SPV_KHR_linkonce_odr`.
    pub extensions: Vec<String>,
}

impl Support {
    /// What translates to LLVM IR.
    pub fn translating() -> Self {
        Self::of(&[table::RUNNING_KERNELS, table::RUNNING_SHADERS, table::ONLY_TRANSLATING])
    }

    /// What also runs on a CPU.
    pub fn running() -> Self {
        Self::of(&[table::RUNNING_KERNELS, table::RUNNING_SHADERS])
    }

    /// The part of that which an OpenCL kernel may use.
    pub fn running_kernels() -> Self {
        Self::of(&[table::RUNNING_KERNELS])
    }

    fn of(lists: &[table::List]) -> Self {
        let capabilities = lists.iter().flat_map(|list| list.capabilities);
        let extensions = lists.iter().flat_map(|list| list.extensions.split_whitespace());
        Self {
            versions: (1, 0)..=(1, 6),
            capabilities: capabilities.map(|&capability| capability as u32).collect(),
            extensions: extensions.map(|name| format!("SPV_{name}")).collect(),
        }
    }

    /// Refuses a module of another version, or one that declares what is not listed.
    pub fn check(&self, module: &Module) -> Result<()> {
        let (major, minor) = module.version();
        if !self.versions.contains(&(major, minor)) {
            return Err(Error::unsupported(format_args!("SPIR-V {major}.{minor}")));
        }
        for instruction in module.all_instructions() {
            let refused = match instruction.op {
                Op::Capability if !self.capabilities.contains(&instruction.word(0)) => {
                    match Capability::from_u32(instruction.word(0)) {
                        Some(name) => format!("the capability {name:?}"),
                        None => format!("the capability {}", instruction.word(0)),
                    }
                }
                Op::Extension if !self.extensions.contains(&instruction.string(0).0) => {
                    format!("the extension {}", instruction.string(0).0)
                }
                _ => continue,
            };
            return Err(module.blame(instruction.offset, Error::unsupported(refused)));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_extension_in_the_manual_is_listed() {
        let (manual, _refused) =
            include_str!("../../docs/supported.md").split_once("## Refused").unwrap();
        let (listed, mut vendor) = (Support::translating().extensions, "");
        for word in manual.split([' ', ',', '\n']) {
            // The manual writes `SPV_AMD_one, _other`.
            let name = match word.match_indices('_').nth(1) {
                Some((end, _)) if word.starts_with("SPV_") => {
                    vendor = &word[..end];
                    word.to_owned()
                }
                _ if word.starts_with('_') => format!("{vendor}{word}"),
                _ => continue,
            };
            let is_listed = |extension: &String| {
                extension.starts_with(vendor) && extension.ends_with(&name[vendor.len()..])
            };
            assert!(listed.iter().any(is_listed), "{name}");
        }
    }

    #[test]
    fn a_capability_that_needs_an_extension_comes_with_one() {
        for Support { capabilities, extensions, .. } in [Support::running(), Support::translating()]
        {
            // An extension of AMD's also brings `Groups`, which SPIR-V always had.
            let all = capabilities.into_iter().filter_map(Capability::from_u32);
            for capability in all.filter(|&it| it != Capability::Groups) {
                let bringing = rspirv::dr::Operand::Capability(capability).required_extensions();
                let is_listed = |name: &&str| extensions.iter().any(|it| it == name);
                assert!(bringing.is_empty() || bringing.iter().any(is_listed), "{capability:?}");
            }
        }
    }

    #[test]
    fn nothing_is_listed_twice() {
        let Support { capabilities, extensions, .. } = Support::translating();
        let names: Vec<_> = capabilities.iter().map(u32::to_string).chain(extensions).collect();
        for (index, name) in names.iter().enumerate() {
            assert!(!names[..index].contains(name), "{name}");
        }
    }
}
