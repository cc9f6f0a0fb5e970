//! The user's values for specialisation constants.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::model::number::{Float, truncate};
use crate::model::{ConstantValue, Type};
use crate::{Error, Result};

/// Values for specialisation constants, by their `SpecId`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specialization {
    values: BTreeMap<u32, GivenValue>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum GivenValue {
    Text(String),
    Bits(u64),
}

impl Specialization {
    /// Sets a constant from text, which is read as the constant's type: `true`, `-3`, `0x10`, `1e-3`.
    pub fn set(&mut self, spec_id: u32, value: impl ToString) -> &mut Self {
        self.values.insert(spec_id, GivenValue::Text(value.to_string()));
        self
    }

    /// Sets a constant from its bits, as OpenCL and Vulkan pass them. Any but 0 make a bool true.
    pub fn set_bits(&mut self, spec_id: u32, bits: u64) -> &mut Self {
        self.values.insert(spec_id, GivenValue::Bits(bits));
        self
    }

    /// Those of the values that `module` has a constant for.
    pub fn for_module(&self, module: &crate::Module) -> Self {
        let id =
            |it: &crate::model::Constant| module.decoration_value(it.id, spirv::Decoration::SpecId);
        let has: FxHashSet<_> = module.constants.iter().filter_map(id).collect();
        let mut kept = self.clone();
        kept.values.retain(|id, _| has.contains(id));
        kept
    }

    #[cfg(feature = "llvm")]
    pub(crate) fn has(&self, spec_id: u32) -> bool {
        self.values.contains_key(&spec_id)
    }

    /// The value given for `spec_id`, as a constant of type `ty`.
    pub(super) fn value(&self, spec_id: u32, ty: &Type) -> Result<Option<ConstantValue>> {
        let Some(given) = self.values.get(&spec_id) else { return Ok(None) };
        let (value, expected) = match *ty {
            Type::Int { width: width @ ..=64, signed } => {
                let sign = if signed { "signed " } else { "" };
                (
                    given.integer(width, signed).map(ConstantValue::Int),
                    format!("a {sign}{width}-bit integer"),
                )
            }
            Type::Float { width, encoding } => (
                given.float(width, Float::new(width, encoding)).map(ConstantValue::Float),
                format!("a {width}-bit float"),
            ),
            Type::Bool => (given.boolean().map(ConstantValue::Bool), "true or false".to_owned()),
            _ => return Err(Error::unsupported("a value for an integer of more than 64 bits")),
        };
        let shown = match given {
            GivenValue::Text(text) => format!("{text:?}"),
            GivenValue::Bits(bits) => format!("{bits:#x}"),
        };
        let problem = || {
            Error::usage(format_args!(
                "specialisation constant {spec_id} takes {expected}, not {shown}"
            ))
        };
        value.map(Some).ok_or_else(problem)
    }

    /// Refuses a value for a constant that is not among those that the module `has`.
    pub(super) fn check_ids(&self, has: &FxHashSet<u32>) -> Result<()> {
        let Some(missing) = self.values.keys().find(|id| !has.contains(id)) else { return Ok(()) };
        let mut has: Vec<_> = has.iter().collect();
        has.sort_unstable();
        let has = if has.is_empty() {
            "none".to_owned()
        } else {
            has.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        };
        Err(Error::usage(format_args!(
            "the module has no specialisation constant {missing}; it has {has}"
        )))
    }
}

impl GivenValue {
    fn boolean(&self) -> Option<bool> {
        match self {
            Self::Bits(bits) => Some(*bits != 0),
            Self::Text(text) => match text.trim().to_ascii_lowercase().as_str() {
                "true" | "1" => Some(true),
                "false" | "0" => Some(false),
                _ => None,
            },
        }
    }

    /// A type without a sign takes negative values too, since a kernel's integers are all of that kind.
    fn integer(&self, width: u32, signed: bool) -> Option<u64> {
        let (value, is_pattern) = match self {
            Self::Bits(bits) => (i128::from(*bits), true),
            Self::Text(text) => {
                let text = text.trim().to_ascii_lowercase();
                match text.split_once("0x") {
                    Some((sign @ ("" | "-" | "+"), digits)) => {
                        let magnitude = i128::from(u64::from_str_radix(digits, 16).ok()?);
                        (if sign == "-" { -magnitude } else { magnitude }, true)
                    }
                    _ => (text.parse().ok()?, false),
                }
            }
        };
        // A bit pattern may fill the width, so `0xff` is -1 as a signed byte, while `255` is out of range.
        let end = 1 << (width - u32::from(signed && !is_pattern));
        (-(1 << (width - 1))..end).contains(&value).then_some(truncate(value as u64, width))
    }

    fn float(&self, width: u32, format: Float) -> Option<u64> {
        let text = match self {
            Self::Bits(_) => return self.integer(width, false),
            Self::Text(text) => text.trim(),
        };
        let bits = match format {
            Float::Single => text.parse::<f32>().ok()?.to_bits().into(),
            _ => format.encode(text.parse().ok()?),
        };
        // A number too large for the type is a mistake, and not a way to write infinity.
        (!format.decode(bits).is_infinite() || text.to_ascii_lowercase().contains("inf"))
            .then_some(bits)
    }
}
