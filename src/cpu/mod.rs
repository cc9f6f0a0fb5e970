//! The CPUs that code is compiled for: what each can do, and at what [`Prices`].
//!
//! A new CPU is one row of [`NAMED`], and a new class of them one more table in `prices.rs`. A new set of
//! vector instructions is also a [`Level`].

mod prices;

use self::prices::Class;
pub(crate) use self::prices::{Prices, Timing};
use crate::llvm::{Failure, Machine};

/// In bytes, on every CPU here.
pub(crate) const CACHE_LINE: u64 = 64;

/// A CPU to compile for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cpu {
    /// LLVM's name for it.
    pub name: String,
    pub vector_bits: u32,
    /// How many vector registers it has.
    pub registers: u32,
    /// Masks have their own registers, and any operation takes one.
    pub has_masks: bool,
    /// Loads and stores of 32- and 64-bit elements take a mask.
    pub has_masked_memory: bool,
    pub has_fma: bool,
    /// `floor`, `ceil`, `trunc` and `rint` are instructions.
    pub has_rounding: bool,
    /// Conversions between half and float are instructions.
    pub has_f16c: bool,
    /// The instructions of [`crate::library::Avx512`].
    pub has_avx512: bool,
    class: Class,
    level: Level,
    /// The features to add to those that its name implies, or to remove, as in `+avx2,-avx512f`.
    features: String,
}

/// A family of CPUs with the same vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Level {
    Sse2,
    Sse4,
    Avx2,
    Avx512,
    Neon,
}

const NAMED: &[(&str, Level, Class)] = &[
    ("x86-64", Level::Sse2, Class::Sse),
    ("x86-64-v2", Level::Sse4, Class::Sse),
    ("x86-64-v3", Level::Avx2, Class::Avx2),
    ("x86-64-v4", Level::Avx512, Class::Avx512FastGather),
    ("haswell", Level::Avx2, Class::Avx2SlowGather),
    ("skylake", Level::Avx2, Class::Avx2FastGather),
    ("alderlake", Level::Avx2, Class::Avx2FastGather),
    ("skylake-avx512", Level::Avx512, Class::Avx512FastGather),
    ("cascadelake", Level::Avx512, Class::Avx512FastGather),
    ("icelake-server", Level::Avx512, Class::Avx512FastGather),
    ("sapphirerapids", Level::Avx512, Class::Avx512FastGather),
    ("emeraldrapids", Level::Avx512, Class::Avx512FastGather),
    ("graniterapids", Level::Avx512, Class::Avx512FastGather),
    ("znver1", Level::Avx2, Class::Avx2SlowGather),
    ("znver2", Level::Avx2, Class::Avx2SlowGather),
    ("znver3", Level::Avx2, Class::Avx2SlowGather),
    ("znver4", Level::Avx512, Class::Avx512Zen),
    ("znver5", Level::Avx512, Class::Avx512Zen),
    ("aarch64", Level::Neon, Class::Neon),
    ("neoverse-n1", Level::Neon, Class::Neon),
    ("neoverse-v2", Level::Neon, Class::Neon),
];

impl Level {
    /// The best level whose instructions are all among `features`.
    fn of(features: &str) -> Self {
        if cfg!(target_arch = "aarch64") {
            return Self::Neon;
        }
        let has =
            |names: &[&str]| names.iter().all(|name| features.split(',').any(|has| has == *name));
        if !has(&["+sse4.2", "+popcnt"]) {
            Self::Sse2
        } else if !has(&["+avx2", "+fma", "+f16c", "+bmi2"]) {
            Self::Sse4
        } else if !has(&["+avx512f", "+avx512bw", "+avx512dq", "+avx512vl", "+avx512cd"]) {
            Self::Avx2
        } else {
            Self::Avx512
        }
    }

    fn runs_on(self, host: Self) -> bool {
        (self == Self::Neon) == (host == Self::Neon) && self as u8 <= host as u8
    }
}

/// Whether the microcode mitigates Gather Data Sampling, which makes a gather several times slower.
/// Neither the CPU's name nor its features show that, so Linux is asked.
fn microcode_slows_gathers() -> bool {
    let state =
        std::fs::read_to_string("/sys/devices/system/cpu/vulnerabilities/gather_data_sampling");
    state.is_ok_and(|state| state.starts_with("Mitigation: Microcode"))
}

impl Cpu {
    /// The CPU that runs this process.
    pub fn host() -> Self {
        let (name, features) = Machine::host_cpu();
        let level = Level::of(features);
        let row = NAMED.iter().find(|row| row.0 == *name && row.1 == level);
        let row = row.or_else(|| NAMED.iter().find(|row| row.1 == level));
        let class = row.expect("each level has a row").2;
        let class = if microcode_slows_gathers() { class.with_slow_gathers() } else { class };
        Self::new(name.clone(), level, class, features.clone())
    }

    /// One of [`Cpu::names`]. LLVM ends the process on some names that it does not know.
    pub fn named(name: &str) -> Option<Self> {
        let &(name, level, class) = NAMED.iter().find(|row| row.0 == name)?;
        Some(Self::new(name.into(), level, class, String::new()))
    }

    pub fn prices(&self) -> &'static Prices {
        self.class.prices()
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMED.iter().map(|row| row.0)
    }

    fn new(name: String, level: Level, class: Class, features: String) -> Self {
        let (vector_bits, registers) = match level {
            Level::Sse2 | Level::Sse4 => (128, 16),
            Level::Avx2 => (256, 16),
            Level::Avx512 => (512, 32),
            Level::Neon => (128, 32),
        };
        let modern = !matches!(level, Level::Sse2 | Level::Sse4);
        Self {
            name,
            vector_bits,
            registers,
            has_masks: level == Level::Avx512,
            has_masked_memory: matches!(level, Level::Avx2 | Level::Avx512),
            has_fma: modern,
            has_rounding: level != Level::Sse2,
            has_f16c: modern,
            has_avx512: level == Level::Avx512,
            class,
            level,
            features,
        }
    }

    /// This CPU, without the extensions that the host lacks. `None` if the host lacks its vector instructions.
    pub fn runnable(mut self) -> Option<Self> {
        let (_, host) = Machine::host_cpu();
        if self.features.is_empty() {
            let lacking: Vec<_> = host.split(',').filter(|name| name.starts_with('-')).collect();
            self.features = lacking.join(",");
        }
        self.level.runs_on(Level::of(host)).then_some(self)
    }

    /// Whether loads and stores of elements of this size take a mask.
    pub fn masks_memory(&self, bytes: u64) -> bool {
        self.has_masks || self.has_masked_memory && bytes >= 4
    }

    /// Whether one instruction permutes the words of a register by a vector of indices.
    pub fn has_permutes(&self) -> bool {
        matches!(self.level, Level::Avx2 | Level::Avx512)
    }

    pub fn machine(&self) -> Result<Machine, Failure> {
        let triple = match self.level {
            Level::Neon => "aarch64-unknown-linux-gnu",
            _ => "x86_64-unknown-linux-gnu",
        };
        let name = if self.name == "aarch64" { "generic" } else { &self.name };
        // The plan decides where to gather. For AVX2, LLVM would take a gather apart unless it is "fast".
        let gathers = if self.level == Level::Avx2 { "+fast-gather," } else { "" };
        Machine::new(triple, name, &format!("{gathers}{}", self.features))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::{Context, Module};

    #[test]
    fn every_named_cpu_generates_code() {
        for name in Cpu::names() {
            let machine = Cpu::named(name).unwrap().machine().unwrap();
            let context = Context::new();
            let module = Module::new(&context, name, &machine.triple(), &machine.layout());
            assert!(machine.object(&module).unwrap().starts_with(b"\x7fELF"), "{name}");
        }
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn the_host_runs_its_own_level_and_lower_ones() {
        let runs = |name| Cpu::named(name).unwrap().runnable().is_some();
        assert!(runs("x86-64") && !runs("aarch64"));
        assert_eq!(runs("x86-64-v3"), is_x86_feature_detected!("avx2"));
        assert_eq!(runs("x86-64-v4"), is_x86_feature_detected!("avx512vl"));
        assert_eq!(Cpu::host().has_masks, is_x86_feature_detected!("avx512vl"));
    }
}
