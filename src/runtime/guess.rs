//! Code that is compiled before a kernel's first launch, for the facts that most launches have.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use spirv::{ImageChannelDataType as Channel, ImageChannelOrder as Order};

use super::source::{KernelSource, Variant};
use super::{Addressing, Filter, Sampler, lock};
use crate::Result;
use crate::abi::{ArgumentFact, Facts, Format, Interface, Parameter, ParameterKind};
use crate::codegen::{Cancelled, Compiled};

/// Code for any group size is slower than code for one. Up to this many work-items, a launch seldom loses as
/// much by it as by waiting for the compiler.
const MOST_ITEMS: u64 = 1 << 16;

pub(super) struct Guess {
    facts: Facts,
    /// Held while compiling. The code is not linked until a launch wants it, since most guesses of a
    /// large program are never run.
    code: Mutex<Option<Compiled>>,
    /// The kernel has other code, so the guess would come too late.
    is_abandoned: AtomicBool,
}

impl Guess {
    pub fn new(source: &KernelSource) -> Self {
        let group_size = source.signature.required_group_size.map(|size| size.map(u64::from));
        let facts = Facts {
            global_offset: Some([0; 3]),
            small_grid: true,
            group_size,
            whole_groups: group_size.is_some(),
            arguments: source.signature.parameters.iter().map(likely_argument).collect(),
            ..Facts::default()
        };
        Self { facts, code: Mutex::default(), is_abandoned: AtomicBool::default() }
    }

    /// Compiles it, unless that is done or of no more use. A launch will report any error.
    pub fn make(&self, source: &KernelSource, cancelled: Cancelled<'_>) {
        let is_late = || self.is_abandoned.load(Relaxed) || cancelled();
        if !is_late() {
            _ = self.interface_unless(source, &is_late);
        }
    }

    pub fn interface(&self, source: &KernelSource) -> Result<Interface> {
        self.interface_unless(source, &|| false)
    }

    fn interface_unless(
        &self,
        source: &KernelSource,
        cancelled: Cancelled<'_>,
    ) -> Result<Interface> {
        let mut code = lock(&self.code);
        let compiled = match code.take() {
            Some(compiled) => compiled,
            None => source.loader.compile(&source.job(&self.facts), "", cancelled)?,
        };
        Ok(code.insert(compiled).interface.clone())
    }

    /// Whether a launch of this class does better with the guess than by compiling.
    pub fn suits(&self, exact: &Facts, class: &Facts) -> bool {
        let is_short =
            exact.global_size.is_none_or(|size| size.iter().product::<u64>() <= MOST_ITEMS);
        exact.implies(&self.facts) && (is_short || class.group_size == self.facts.group_size)
    }

    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// Its code if that is in memory or in the cache, or once the thread that is compiling it has finished.
    pub fn load(&self, source: &KernelSource) -> Option<Variant> {
        match &*lock(&self.code) {
            Some(compiled) => source.link(&self.facts, "", compiled).ok(),
            None => source.load_cached(&self.facts, ""),
        }
    }

    pub fn abandon(&self) {
        self.is_abandoned.store(true, Relaxed);
    }
}

/// Code for any format and any sampler would be slow to compile and to run, so those are guessed too.
fn likely_argument(parameter: &Parameter) -> ArgumentFact {
    let sampler = Sampler::new(Filter::Nearest, Addressing::ClampToEdge, false).bits();
    let image = |sampler| {
        let has_integers = parameter.element.is_some_and(|it| !it.is_float());
        let channel = if has_integers { Channel::UnsignedInt32 } else { Channel::Float };
        let format =
            Format::new(Order::RGBA, channel).expect("every device has this format").bits();
        ArgumentFact::Image { format, sampler, small: true, disjoint: true }
    };
    match parameter.kind {
        ParameterKind::Buffer => ArgumentFact::Buffer { bytes: None, small: true, disjoint: true },
        ParameterKind::Image(_) => image(None),
        ParameterKind::SampledImage(_) => image(Some(sampler)),
        ParameterKind::Sampler => ArgumentFact::Sampler(sampler),
        ParameterKind::Local | ParameterKind::Value => ArgumentFact::Unknown,
    }
}
