//! The Itanium name mangling of OpenCL C's types, as clang writes it for SPIR.

use std::fmt::Write;

use super::Sign;
use crate::llvm::{Context, Type};

/// The type of a parameter, as C sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CType {
    Void,
    Bool,
    Int {
        bits: u32,
        signed: bool,
    },
    Float {
        bits: u32,
    },
    BrainFloat,
    Vector(Box<CType>, u32),
    Pointer(Box<CType>),
    Qualified(Box<CType>, Qualifiers),
    Atomic(Box<CType>),
    /// A struct or an enum.
    Named(String),
    /// An image, an event or the like: a name in OpenCL C, and another type in `__spirv_` functions.
    Opaque {
        opencl: String,
        spirv: Box<CType>,
    },
    /// `void (^)(void)`.
    Block,
}

/// What a pointer says of its pointee.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Qualifiers {
    pub space: u32,
    pub volatile: bool,
    pub constant: bool,
}

impl CType {
    pub const INT: Self = Self::Int { bits: 32, signed: true };
    pub const UINT: Self = Self::Int { bits: 32, signed: false };
    pub const CHAR: Self = Self::Int { bits: 8, signed: true };

    pub fn named(name: &str) -> Self {
        Self::Named(name.to_owned())
    }

    pub fn pointer(self, qualifiers: Qualifiers) -> Self {
        let plain = qualifiers == Qualifiers::default();
        let pointee = if plain { self } else { Self::Qualified(self.into(), qualifiers) };
        Self::Pointer(pointee.into())
    }

    /// A pointer to this type in an address space.
    pub fn pointer_in(self, space: u32) -> Self {
        self.pointer(Qualifiers { space, ..Qualifiers::default() })
    }

    /// This scalar, as a vector if there is a length.
    pub fn with_length(self, length: Option<u32>) -> Self {
        match length {
            Some(length) => Self::Vector(self.into(), length),
            None => self,
        }
    }

    /// The element of a vector; any other type is its own.
    pub fn component(&self) -> &Self {
        if let Self::Vector(element, _) = self { element } else { self }
    }

    /// What a pointer points at, less its qualifiers and `_Atomic`.
    pub fn pointee(&self) -> Option<&Self> {
        let Self::Pointer(pointee) = self else { return None };
        let mut pointee = &**pointee;
        while let Self::Qualified(inner, _) | Self::Atomic(inner) = pointee {
            pointee = inner;
        }
        Some(pointee)
    }

    /// The scalar or the vector with a name such as `uint4`.
    pub fn from_opencl_name(name: &str) -> Option<Self> {
        let scalar = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let length = match &name[scalar.len()..] {
            "" => None,
            digits @ ("2" | "3" | "4" | "8" | "16") => digits.parse().ok(),
            _ => return None,
        };
        let ints =
            [8, 16, 32, 64].map(|bits| [true, false].map(|signed| Self::Int { bits, signed }));
        let floats = [16, 32, 64].map(|bits| Self::Float { bits });
        let found =
            ints.into_iter().flatten().chain(floats).find(|ty| ty.opencl_name() == scalar)?;
        Some(found.with_length(length))
    }

    /// LLVM's type for a number, or for a vector of numbers.
    pub fn number_type<'c>(&self, context: &'c Context) -> Option<Type<'c>> {
        match *self {
            Self::Int { bits, .. } => Some(context.int(bits)),
            Self::Float { bits } => Some(context.float(bits)),
            Self::Vector(ref element, length @ 2..=16) => {
                let element = element.number_type(context)?;
                element.lanes().is_none().then(|| element.vector(length))
            }
            _ => None,
        }
    }

    /// Gives the integers in a type their sign, and a pointer its `const`.
    pub fn with_sign(mut self, sign: Sign) -> Self {
        let mut inner = &mut self;
        while let Self::Vector(next, _) | Self::Pointer(next) | Self::Qualified(next, _) = inner {
            inner = next;
        }
        if let Self::Int { signed, .. } = inner {
            *signed = sign.signed;
        }
        match self {
            Self::Pointer(pointee) if sign.constant => {
                let (pointee, qualifiers) = match *pointee {
                    Self::Qualified(pointee, qualifiers) => (*pointee, qualifiers),
                    plain => (plain, Qualifiers::default()),
                };
                pointee.pointer(Qualifiers { constant: true, ..qualifiers })
            }
            _ => self,
        }
    }

    /// The name of a scalar or a vector in OpenCL C, such as `uint4`.
    pub fn opencl_name(&self) -> String {
        match *self {
            Self::Bool => "bool".into(),
            Self::Int { bits, signed } => {
                let sign = if signed { "" } else { "u" };
                match bits {
                    8 => format!("{sign}char"),
                    16 => format!("{sign}short"),
                    32 => format!("{sign}int"),
                    64 => format!("{sign}long"),
                    _ => format!("{sign}int{bits}_t"),
                }
            }
            Self::Float { bits: 16 } => "half".into(),
            Self::Float { bits: 32 } => "float".into(),
            Self::Float { .. } => "double".into(),
            Self::BrainFloat => "bfloat16".into(),
            Self::Vector(ref element, length) => format!("{}{length}", element.opencl_name()),
            Self::Named(ref name) => name.clone(),
            _ => "void".into(),
        }
    }

    /// The code of a type that is never abbreviated.
    fn fundamental_code(&self) -> Option<&'static str> {
        Some(match *self {
            Self::Void => "v",
            Self::Bool => "b",
            Self::Int { bits, signed } => {
                let width = [8, 16, 32, 64, 128].iter().position(|&width| width == bits)?;
                [["h", "c"], ["t", "s"], ["j", "i"], ["m", "l"], ["o", "n"]][width][signed as usize]
            }
            Self::Float { bits: 16 } => "Dh",
            Self::Float { bits: 32 } => "f",
            Self::Float { .. } => "d",
            Self::BrainFloat => "DF16b",
            _ => return None,
        })
    }
}

/// The symbol of an overloaded function.
pub(crate) fn mangle<'t>(name: &str, parameters: impl IntoIterator<Item = &'t CType>) -> String {
    let (symbol, is_spirv) = (format!("_Z{}{name}", name.len()), name.starts_with("__spirv_"));
    let mut mangler = Mangler { symbol, seen: Vec::new(), is_spirv };
    let bare = mangler.symbol.len();
    parameters.into_iter().for_each(|parameter| mangler.write(parameter));
    if mangler.symbol.len() == bare {
        mangler.symbol.push('v');
    }
    mangler.symbol
}

struct Mangler<'t> {
    symbol: String,
    /// The types written so far, which later ones refer to by their place here.
    seen: Vec<&'t CType>,
    is_spirv: bool,
}

impl<'t> Mangler<'t> {
    fn write(&mut self, ty: &'t CType) {
        if let Some(code) = ty.fundamental_code() {
            return self.symbol.push_str(code);
        }
        if let (CType::Opaque { spirv, .. }, true) = (ty, self.is_spirv) {
            return self.write(spirv);
        }
        if let Some(place) = self.seen.iter().position(|&seen| seen == ty) {
            return self.refer(place);
        }
        match ty {
            CType::Int { bits, signed } => {
                let _ = write!(self.symbol, "D{}{bits}_", if *signed { 'B' } else { 'U' });
            }
            CType::Vector(element, length) => self.wrap(&format!("Dv{length}_"), element),
            CType::Pointer(pointee) => self.wrap("P", pointee),
            CType::Atomic(value) => self.wrap("U7_Atomic", value),
            CType::Qualified(pointee, qualifiers) => self.wrap(&qualifiers.code(), pointee),
            CType::Named(name) | CType::Opaque { opencl: name, .. } => {
                let _ = write!(self.symbol, "{}{name}", name.len());
            }
            _ => {
                self.symbol.push_str("U13block_pointerFvvE");
                // The function type inside takes a place too.
                self.seen.push(&CType::Void);
            }
        }
        self.seen.push(ty);
    }

    fn wrap(&mut self, prefix: &str, inner: &'t CType) {
        self.symbol.push_str(prefix);
        self.write(inner);
    }

    /// `S_`, `S0_` … `SZ_`, `S10_`: the place less one, in base 36.
    fn refer(&mut self, place: usize) {
        self.symbol.push('S');
        let start = self.symbol.len();
        let mut rest = place.checked_sub(1);
        while let Some(number) = rest {
            self.symbol.insert(start, b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[number % 36].into());
            rest = (number >= 36).then_some(number / 36);
        }
        self.symbol.push('_');
    }
}

impl Qualifiers {
    fn code(self) -> String {
        let mut code = String::new();
        if self.space != 0 {
            let space = format!("AS{}", self.space);
            code = format!("U{}{space}", space.len());
        }
        code + if self.volatile { "V" } else { "" } + if self.constant { "K" } else { "" }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected symbols are those that clang gives OpenCL C's declarations.
    #[test]
    fn agrees_with_clang() {
        let float4 = CType::Float { bits: 32 }.with_length(Some(4));
        let order = CType::named("memory_order");
        let volatile = Qualifiers { space: 4, volatile: true, constant: false };
        let sizes = CType::Int { bits: 64, signed: false }
            .pointer(Qualifiers { constant: true, ..Qualifiers::default() });
        let exchange = vec![
            CType::Atomic(CType::INT.into()).pointer(volatile),
            CType::INT.pointer_in(4),
            CType::INT,
            order.clone(),
            order,
        ];
        for (name, parameters, symbol) in [
            ("get_work_dim", vec![], "_Z12get_work_dimv"),
            ("fma", vec![float4.clone(); 3], "_Z3fmaDv4_fS_S_"),
            ("fract", vec![float4.clone(), float4.pointer_in(1)], "_Z5fractDv4_fPU3AS1S_"),
            ("ndrange_2D", vec![sizes; 3], "_Z10ndrange_2DPKmS0_S0_"),
            ("f", exchange, "_Z1fPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_"),
            ("f", vec![CType::Int { bits: 24, signed: false }; 2], "_Z1fDU24_S_"),
            ("f", vec![CType::INT.pointer_in(11)], "_Z1fPU4AS11i"),
        ] {
            assert_eq!(mangle(name, &parameters), symbol);
        }
    }

    #[test]
    fn references_count_in_base_36() {
        let mut types: Vec<_> = (0..38).map(|index| CType::Named(format!("t{index}"))).collect();
        types.extend([types[11].clone(), types[36].clone(), types[37].clone()]);
        assert!(mangle("f", &types).ends_with("3t37SA_SZ_S10_"));
    }
}
