//! Which liberties LLVM may take with each floating-point operation.

use spirv::{Capability, Decoration, ExecutionMode, FPFastMathMode as Allowed};

use crate::llvm::FastMath;
use crate::model::{EntryPoint, Instruction, Module, Type, TypeId};
use crate::translate::Mode;
use crate::translate::declaration::attributes::DenormalAttributes;

pub(crate) const FAST_MATH_FLAGS: [(Allowed, FastMath); 7] = [
    (Allowed::NOT_NAN, FastMath::NO_NANS),
    (Allowed::NOT_INF, FastMath::NO_INFINITIES),
    (Allowed::NSZ, FastMath::NO_SIGNED_ZEROS),
    (Allowed::ALLOW_RECIP, FastMath::RECIPROCAL),
    (Allowed::FAST, FastMath::ALL),
    (Allowed::ALLOW_CONTRACT, FastMath::CONTRACT),
    (Allowed::ALLOW_REASSOC, FastMath::REASSOCIATE),
];

const WIDTHS: [u32; 3] = [16, 32, 64];
const IGNORE_ZEROS: Allowed = Allowed::NSZ.union(Allowed::FAST);

/// What the entry points allow where an instruction does not say.
pub struct FloatRules {
    /// For each of [`WIDTHS`].
    defaults: [Allowed; 3],
    /// For each of [`WIDTHS`], whether an entry point asks that the sign of a zero be kept.
    signed_zeros: [bool; 3],
    /// What an `FPFastMathMode` decoration allows without saying so.
    implied: Allowed,
    /// For each of [`WIDTHS`], which entry points flush subnormal numbers to zero.
    flushing: [Flushing; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flushing {
    None,
    Some,
    All,
}

impl Flushing {
    fn of(source: &Module, entries: &[&EntryPoint], width: u32) -> Self {
        let flushes =
            |entry: &&&EntryPoint| has_mode(source, entry, ExecutionMode::DenormFlushToZero, width);
        match entries.iter().filter(flushes).count() {
            0 => Self::None,
            count if count == entries.len() => Self::All,
            _ => Self::Some,
        }
    }

    fn attribute_value(self) -> &'static str {
        match self {
            Self::None => "ieee,ieee",
            Self::Some => "dynamic,dynamic",
            Self::All => "preserve-sign,preserve-sign",
        }
    }
}

impl FloatRules {
    /// Allows what all of `entries` do.
    pub fn new(source: &Module, entries: &[&EntryPoint], mode: &Mode) -> Self {
        // The client of a kernel learns of contraction from the module's metadata, and not from flags.
        let contracts = !matches!(mode, Mode::Kernel { .. }) && may_contract(source, entries);
        let usual = if contracts { Allowed::ALLOW_CONTRACT } else { Allowed::NONE };
        let common_default = |width| {
            let defaults =
                entries.iter().map(|entry| stated_default(source, entry, width).unwrap_or(usual));
            defaults.reduce(|all, one| all & one).unwrap_or(Allowed::NONE)
        };
        let any_keeps_zeros =
            |width| entries.iter().any(|entry| asks_for_signed_zeros(source, entry, width));
        let is_explicit = source.has_capability(Capability::FloatControls2);
        Self {
            defaults: WIDTHS.map(common_default),
            signed_zeros: WIDTHS.map(any_keeps_zeros),
            implied: if is_explicit { Allowed::NONE } else { usual },
            flushing: WIDTHS.map(|width| Flushing::of(source, entries, width)),
        }
    }

    /// LLVM has one attribute for `float` and one for the other widths, which is `dynamic` if they differ.
    pub fn denormal_attributes(&self) -> DenormalAttributes {
        if self.flushing == [Flushing::None; 3] {
            return Vec::new();
        }
        let [half, single, double] = self.flushing;
        let others = if half == double { half } else { Flushing::Some };
        vec![
            ("denormal-fp-math", others.attribute_value()),
            ("denormal-fp-math-f32", single.attribute_value()),
        ]
    }

    /// Whether a shader's instruction must tell -0 from +0, which Vulkan by default leaves open.
    pub fn keeps_signed_zeros(&self, source: &Module, instruction: Instruction) -> bool {
        match source.decoration_value(instruction.result_id(), Decoration::FPFastMathMode) {
            Some(bits) => !Allowed::from_bits_retain(bits).intersects(IGNORE_ZEROS),
            None => width_index(float_width(source, instruction.ty()))
                .is_some_and(|at| self.signed_zeros[at]),
        }
    }

    /// The flags of an instruction that has a result.
    pub fn flags(&self, source: &Module, instruction: Instruction) -> FastMath {
        // A comparison's floats are its operands.
        let operand = || source.ids.get(instruction.optional(0)? as usize).map(|id| TypeId(id.ty));
        let result_width = float_width(source, instruction.ty());
        let Some(width) = width_index(result_width.or_else(|| float_width(source, operand()?)))
        else {
            return FastMath::default();
        };
        let id = instruction.result_id();
        if source.has_decoration(id, Decoration::NoContraction) {
            return FastMath::default();
        }
        let mut allowed = match source.decoration_value(id, Decoration::FPFastMathMode) {
            Some(bits) => Allowed::from_bits_retain(bits) | self.implied,
            None => self.defaults[width],
        };
        // A comparison has nothing to contract.
        if result_width.is_none() {
            allowed -= Allowed::ALLOW_CONTRACT;
        }
        let rows = FAST_MATH_FLAGS.iter().filter(|(bit, _)| allowed.contains(*bit));
        rows.fold(FastMath::default(), |flags, &(_, flag)| flags | flag)
    }
}

pub fn may_contract(source: &Module, entries: &[&EntryPoint]) -> bool {
    entries.iter().all(|entry| source.mode(entry.function, ExecutionMode::ContractionOff).is_none())
}

/// What an entry point allows for floats of this width, if it has any `FPFastMathDefault`. Such an
/// entry point allows nothing for the types that it leaves out.
fn stated_default(source: &Module, entry: &EntryPoint, width: u32) -> Option<Allowed> {
    let mut default = None;
    for mode in source.modes_of(entry.function) {
        if mode.kind != ExecutionMode::FPFastMathDefault {
            continue;
        }
        if float_width(source, TypeId(mode.values[0])) == Some(width) {
            return Some(Allowed::from_bits_retain(mode.values[1]));
        }
        default = Some(Allowed::NONE);
    }
    default
}

fn asks_for_signed_zeros(source: &Module, entry: &EntryPoint, width: u32) -> bool {
    has_mode(source, entry, ExecutionMode::SignedZeroInfNanPreserve, width)
        || stated_default(source, entry, width)
            .is_some_and(|allowed| !allowed.intersects(IGNORE_ZEROS))
}

/// Whether an entry point has an execution mode for floats of this width.
fn has_mode(source: &Module, entry: &EntryPoint, kind: ExecutionMode, width: u32) -> bool {
    source.modes_of(entry.function).iter().any(|mode| mode.kind == kind && mode.values == [width])
}

/// The place of a width in [`WIDTHS`].
fn width_index(width: Option<u32>) -> Option<usize> {
    WIDTHS.iter().position(|&listed| Some(listed) == width)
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
