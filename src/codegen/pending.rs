//! The lowering stage's interface, which refuses every kernel until that stage exists.

use crate::abi::{Facts, Interface, Signature};
use crate::llvm::{self, Context, Machine};
use crate::lower::Cpu;
use crate::model::EntryPoint;
use crate::{Error, Module, Result};

pub const VARIABLES_SYMBOL: &str = "spirl_variables";

pub struct Request<'a> {
    pub entry: &'a EntryPoint,
    pub signature: &'a Signature,
    pub facts: &'a Facts,
    pub width: Option<u32>,
    pub cpu: &'a Cpu,
    pub machine: &'a Machine,
    pub symbol: &'a str,
}

pub struct Lowered<'c> {
    pub module: llvm::Module<'c>,
    pub interface: Interface,
    pub explanation: String,
}

pub fn lower<'c>(_: &'c Context, _: &Module, _: &Request) -> Result<Lowered<'c>> {
    Err(Error::unsupported("lowering"))
}

pub fn variables<'c>(_: &'c Context, _: &Module, _: &Machine) -> Result<Option<llvm::Module<'c>>> {
    Ok(None)
}

pub fn symbols() -> Vec<(&'static str, usize)> {
    Vec::new()
}
