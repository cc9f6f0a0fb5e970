//! Which liberties LLVM may take with each floating-point operation.

use spirv::{Capability, Decoration, ExecutionMode, FPFastMathMode as Mode};

use crate::llvm::FastMath;
use crate::model::{EntryPoint, Instruction, Module, Type, TypeId};

pub(crate) const FAST_MATH_FLAGS: [(Mode, FastMath); 7] = [
    (Mode::NOT_NAN, FastMath::NO_NANS),
    (Mode::NOT_INF, FastMath::NO_INFINITIES),
    (Mode::NSZ, FastMath::NO_SIGNED_ZEROS),
    (Mode::ALLOW_RECIP, FastMath::RECIPROCAL),
    (Mode::FAST, FastMath::ALL),
    (Mode::ALLOW_CONTRACT, FastMath::CONTRACT),
    (Mode::ALLOW_REASSOC, FastMath::REASSOCIATE),
];

const WIDTHS: [u32; 3] = [16, 32, 64];
const IGNORE_ZEROS: Mode = Mode::NSZ.union(Mode::FAST);

/// What the entry points allow where an instruction does not say.
pub struct FloatRules {
    /// For each of [`WIDTHS`].
    defaults: [Mode; 3],
    /// For each of [`WIDTHS`], whether an entry point asks that the sign of a zero be kept.
    signed_zeros: [bool; 3],
    /// What an `FPFastMathMode` decoration allows without saying so.
    implied: Mode,
    /// For each of [`WIDTHS`], whether an entry point flushes subnormal numbers to zero, and whether all do.
    flushes: [(bool, bool); 3],
}

impl FloatRules {
    /// Allows what all of `entries` do. A client learns of contraction from the module's metadata,
    /// so it is a flag only where `flag_contraction`.
    pub fn new(source: &Module, entries: &[&EntryPoint], flag_contraction: bool) -> Self {
        let contracts = flag_contraction && may_contract(source, entries);
        let usual = if contracts { Mode::ALLOW_CONTRACT } else { Mode::NONE };
        let default = |entry: &EntryPoint, width| {
            let modes = source.modes_of(entry.function).iter();
            let mut stated =
                modes.filter(|mode| mode.kind == ExecutionMode::FPFastMathDefault).peekable();
            // An entry point that states one default allows nothing for the types that it leaves out.
            let otherwise = if stated.peek().is_some() { Mode::NONE } else { usual };
            stated
                .find(|mode| float_width(source, TypeId(mode.values[0])) == Some(width))
                .map_or(otherwise, |mode| Mode::from_bits_retain(mode.values[1]))
        };
        let common = |width| entries.iter().map(|entry| default(entry, width)).reduce(|a, b| a & b);
        let is_explicit = source.has_capability(Capability::FloatControls2);
        let flushes = |width| {
            let flush = |entry: &&EntryPoint| {
                source.modes_of(entry.function).iter().any(|mode| {
                    mode.kind == ExecutionMode::DenormFlushToZero && mode.values == [width]
                })
            };
            (entries.iter().any(flush), entries.iter().all(flush))
        };
        let keeps_zeros = |entry: &EntryPoint, width| {
            source.modes_of(entry.function).iter().any(|mode| match mode.kind {
                ExecutionMode::SignedZeroInfNanPreserve => mode.values == [width],
                ExecutionMode::FPFastMathDefault => !default(entry, width).intersects(IGNORE_ZEROS),
                _ => false,
            })
        };
        Self {
            signed_zeros: WIDTHS.map(|width| entries.iter().any(|entry| keeps_zeros(entry, width))),
            flushes: WIDTHS.map(flushes),
            defaults: WIDTHS.map(|width| common(width).unwrap_or(Mode::NONE)),
            implied: if is_explicit { Mode::NONE } else { usual },
        }
    }

    /// LLVM has one attribute for `float` and one for the rest, and `dynamic` where those differ.
    pub fn denormal_attributes(&self) -> Vec<(&'static str, &'static str)> {
        let mode = |(any, all)| match (any, all) {
            (false, _) => "ieee,ieee",
            (true, true) => "preserve-sign,preserve-sign",
            (true, false) => "dynamic,dynamic",
        };
        let [half, single, double] = self.flushes;
        if !(half.0 || single.0 || double.0) {
            return Vec::new();
        }
        let rest = (half.0 || double.0, half.1 && double.1);
        vec![("denormal-fp-math", mode(rest)), ("denormal-fp-math-f32", mode(single))]
    }

    /// Whether a shader's instruction must tell -0 from +0, which Vulkan by default leaves open.
    pub fn keeps_signed_zeros(&self, source: &Module, instruction: Instruction) -> bool {
        match source.decoration_value(instruction.result_id(), Decoration::FPFastMathMode) {
            Some(bits) => !Mode::from_bits_retain(bits).intersects(IGNORE_ZEROS),
            None => {
                let width = float_width(source, instruction.ty());
                WIDTHS
                    .into_iter()
                    .zip(self.signed_zeros)
                    .any(|(it, keeps)| keeps && Some(it) == width)
            }
        }
    }

    /// The flags of an instruction that has a result.
    pub fn flags(&self, source: &Module, instruction: Instruction) -> FastMath {
        // A comparison's floats are its operands.
        let operand = || source.ids.get(instruction.optional(0)? as usize).map(|id| TypeId(id.ty));
        let width =
            float_width(source, instruction.ty()).or_else(|| float_width(source, operand()?));
        let Some(width) = WIDTHS.iter().position(|&listed| Some(listed) == width) else {
            return FastMath::default();
        };
        let id = instruction.result_id();
        if source.has_decoration(id, Decoration::NoContraction) {
            return FastMath::default();
        }
        let stated = source.decoration_value(id, Decoration::FPFastMathMode);
        let mode =
            stated.map_or(self.defaults[width], |bits| Mode::from_bits_retain(bits) | self.implied);
        // A comparison has nothing to contract.
        let mode = if float_width(source, instruction.ty()).is_none() {
            mode - Mode::ALLOW_CONTRACT
        } else {
            mode
        };
        let allowed = FAST_MATH_FLAGS.iter().filter(|(bit, _)| mode.contains(*bit));
        allowed.fold(FastMath::default(), |flags, &(_, flag)| flags | flag)
    }
}

pub fn may_contract(source: &Module, entries: &[&EntryPoint]) -> bool {
    entries.iter().all(|entry| source.mode(entry.function, ExecutionMode::ContractionOff).is_none())
}

/// The width of a float, or of those in a vector or a matrix.
fn float_width(source: &Module, ty: TypeId) -> Option<u32> {
    match *source.ty(source.as_type(ty.into())?) {
        Type::Float { width, .. } => Some(width),
        Type::Vector { element, .. } | Type::Matrix { column: element, .. } => {
            float_width(source, element)
        }
        _ => None,
    }
}
