//! A kernel apart from its program, which is all that compiling it needs.

use std::sync::Arc;
use std::time::Duration;

use super::schedule::Pace;
use crate::abi::{Facts, Interface, Signature};
use crate::codegen::{Cancelled, Compilation, Compiled, Loader, Standing};
use crate::llvm::Loaded;
use crate::model::EntryPoint;
use crate::{Module, Result};

/// It holds no runtime, so a thread that compiles keeps none alive.
pub(super) struct KernelSource {
    pub module: Arc<Module>,
    pub entry: EntryPoint,
    pub signature: Signature,
    pub loader: Arc<Loader>,
}

/// A kernel, compiled for some facts and loaded.
pub(super) struct Variant {
    pub facts: Facts,
    /// What was asked of the planner, which is nothing at first.
    pub plan: String,
    pub code: Loaded,
    pub interface: Interface,
    /// How long it took to compile.
    pub cost: Duration,
    /// Other plans that may be faster.
    pub alternatives: Vec<String>,
    /// Variants with the same code have the same one.
    pub digest: u128,
    pub pace: Pace,
}

impl KernelSource {
    pub fn job<'a>(&'a self, facts: &'a Facts) -> Compilation<'a> {
        Compilation { module: &self.module, entry: &self.entry, signature: &self.signature, facts }
    }

    /// The planner's own code, from the cache or compiled now.
    pub fn load(&self, facts: &Facts) -> Result<Variant> {
        self.load_plan(facts, "", &|| false)
    }

    pub fn load_plan(
        &self,
        facts: &Facts,
        plan: &str,
        cancelled: Cancelled<'_>,
    ) -> Result<Variant> {
        self.link(facts, plan, &self.loader.compile(&self.job(facts), plan, cancelled)?)
    }

    pub fn load_cached(&self, facts: &Facts, plan: &str) -> Option<Variant> {
        self.link(facts, plan, &self.loader.cached(&self.job(facts), plan)?).ok()
    }

    /// The winner of an earlier process's contest for `facts`, which lie within the class `general`, and
    /// the plans that were tried there.
    pub fn load_winner(&self, facts: &Facts, general: &Facts) -> Option<(Variant, Vec<String>)> {
        let Standing { plan, general_facts_win, tried } = self.loader.standing(&self.job(facts))?;
        Some((self.load_cached(if general_facts_win { general } else { facts }, &plan)?, tried))
    }

    pub fn link(&self, facts: &Facts, plan: &str, compiled: &Compiled) -> Result<Variant> {
        Ok(Variant {
            facts: facts.clone(),
            plan: plan.to_owned(),
            code: self.loader.link(compiled)?,
            interface: compiled.interface.clone(),
            cost: compiled.cost,
            alternatives: self.loader.alternatives(compiled).to_vec(),
            digest: compiled.digest(),
            pace: Pace::default(),
        })
    }
}

#[cfg(test)]
impl Variant {
    /// One that cannot run, and whose digest follows its plan.
    pub fn without_code(facts: &Facts, plan: &str, cost: Duration, alternatives: &[&str]) -> Self {
        use crate::llvm::{Context, Machine, Module};
        let (context, machine) = (Context::new(), Machine::host().unwrap());
        let module = Module::new(&context, "test", &machine.triple(), &machine.layout());
        module.add_global("byte", context.int(8), 0).set_initializer(context.int(8).zero());
        Self {
            facts: facts.clone(),
            plan: plan.to_owned(),
            code: Loaded::new(&[machine.object(&module).unwrap()], "byte", &[], false).unwrap(),
            interface: Interface::from_words(Default::default()),
            cost,
            alternatives: alternatives.iter().map(|&it| it.to_owned()).collect(),
            digest: xxhash_rust::xxh3::xxh3_128(plan.as_bytes()),
            pace: Pace::default(),
        }
    }
}
