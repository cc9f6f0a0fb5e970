//! The version, the capabilities and the extensions that a module needs, and whether it may have them.
//!
//! The grammar says which capabilities an instruction or an enumerant needs, and which extension
//! brings each. `rspirv`'s copy of it has no versions, so those are here.

use rspirv::dr::Operand;
use spirv::Capability::{self, *};

use spirv::Op;

use super::WriteOptions;
use crate::model::grammar;
use crate::{Error, Result};

/// How a module comes by a capability.
#[derive(Clone, Copy)]
struct Route {
    /// The least minor version.
    version: u8,
    extension: Option<&'static str>,
}

/// The minor version of the first core specification that has a capability.
fn core_version(capability: Capability) -> Option<u8> {
    match capability {
        SubgroupDispatch | NamedBarrier | PipeStorage => Some(1),
        _ if (GroupNonUniform as u32..=GroupNonUniformQuad as u32)
            .contains(&(capability as u32)) =>
        {
            Some(3)
        }
        DenormPreserve
        | DenormFlushToZero
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | RoundingModeRTZ => Some(4),
        UniformDecoration
        | DotProduct
        | DotProductInputAll
        | DotProductInput4x8Bit
        | DotProductInput4x8BitPacked => Some(6),
        _ => ((capability as u32) < SubgroupDispatch as u32).then_some(0),
    }
}

/// The capabilities that declaring this one declares too.
fn implied(capability: Capability) -> Vec<Capability> {
    Operand::Capability(capability).required_capabilities()
}

fn is_for_shaders(capability: Capability) -> bool {
    matches!(capability, Shader | Matrix) || implied(capability).into_iter().any(is_for_shaders)
}

impl WriteOptions {
    pub(super) fn allows_version(&self, minor: u8) -> bool {
        (1, minor) <= self.max_version
    }

    pub(super) fn allows_extension(&self, name: &str) -> bool {
        self.rule_for(name) == Some(true)
    }

    pub(super) fn allows(&self, capability: Capability) -> bool {
        self.route(capability).is_some()
    }

    /// An extension that is allowed spares the module a later version.
    fn route(&self, capability: Capability) -> Option<Route> {
        let mut extensions = Operand::Capability(capability).required_extensions().into_iter();
        let core = core_version(capability);
        let extension = extensions.find(|name| core != Some(0) && self.allows_extension(name));
        let mut version = match extension {
            Some(_) if capability == FloatControls2 => 2,
            Some(_) => 0,
            None => core?,
        };
        for parent in implied(capability) {
            version = version.max(self.route(parent)?.version);
        }
        let is_allowed = self.allows_version(version) && !is_for_shaders(capability);
        is_allowed.then_some(Route { version, extension })
    }
}

pub(super) struct Requirements<'o> {
    pub options: &'o WriteOptions,
    /// The minor version.
    pub version: u8,
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<&'static str>,
}

impl<'o> Requirements<'o> {
    pub fn new(options: &'o WriteOptions) -> Self {
        Self { options, version: 0, capabilities: vec![Addresses, Kernel], extensions: Vec::new() }
    }

    pub fn capability(&mut self, capability: Capability) -> Result<()> {
        self.any_of(&[capability])
    }

    /// Declares one of these capabilities, unless the list is empty or one is declared already.
    pub fn any_of(&mut self, choices: &[Capability]) -> Result<()> {
        if self.try_any_of(choices) {
            return Ok(());
        }
        let Some(&wanted) = choices.iter().find(|&&it| !is_for_shaders(it)) else {
            return Err(Error::unsupported("in a kernel, what only shaders have"));
        };
        let mut ways =
            Vec::from_iter(core_version(wanted).map(|minor| format!("SPIR-V 1.{minor}")));
        ways.extend(
            Operand::Capability(wanted).required_extensions().into_iter().map(str::to_owned),
        );
        Err(not_allowed(&format!("the capability {wanted:?}, and so {}", ways.join(" or "))))
    }

    /// The same for a hint, which is left out where this fails.
    pub fn try_any_of(&mut self, choices: &[Capability]) -> bool {
        if choices.is_empty() || choices.iter().any(|it| self.capabilities.contains(it)) {
            return true;
        }
        let routes = choices.iter().filter_map(|&it| Some((it, self.options.route(it)?)));
        let Some((capability, route)) = routes.min_by_key(|(_, route)| route.extension.is_some())
        else {
            return false;
        };
        self.capabilities.push(capability);
        self.version = self.version.max(route.version);
        route.extension.is_none_or(|name| self.try_extension(name))
    }

    /// Declares what an instruction needs whatever its operands.
    pub fn instruction(&mut self, op: Op) -> Result<()> {
        self.any_of(grammar::form(op as u32).map_or(&[], |form| form.capabilities))
    }

    /// Declares what an enumerant needs.
    pub fn enumerant(&mut self, enumerant: Operand) -> Result<()> {
        self.any_of(&enumerant.required_capabilities())
    }

    pub fn version(&mut self, minor: u8) -> Result<()> {
        if self.try_version(minor) {
            Ok(())
        } else {
            Err(not_allowed(&format!("SPIR-V 1.{minor}")))
        }
    }

    pub fn try_version(&mut self, minor: u8) -> bool {
        let is_allowed = self.options.allows_version(minor);
        if is_allowed {
            self.version = self.version.max(minor);
        }
        is_allowed
    }

    pub fn extension(&mut self, name: &'static str) -> Result<()> {
        if self.try_extension(name) { Ok(()) } else { Err(not_allowed(name)) }
    }

    pub fn try_extension(&mut self, name: &'static str) -> bool {
        let is_declared = self.extensions.contains(&name);
        if !is_declared && self.options.allows_extension(name) {
            self.extensions.push(name);
            return true;
        }
        is_declared
    }
}

fn not_allowed(what: &str) -> Error {
    Error::new(
        crate::ErrorKind::Unsupported,
        format_args!("this needs {what}, which is not allowed"),
    )
}
