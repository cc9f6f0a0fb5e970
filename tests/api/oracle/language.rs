//! The two languages of generated programs.
//!
//! Most text is the same in both. It has OpenCL C's names and GLSL's way to convert, as in
//! `float3(a, b, c)`, and each language's prelude defines what it lacks of that.

use std::fmt::Write;

use super::types::{FLOAT_BITS, INTEGER_BITS, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    OpenCl,
    Glsl,
}

/// How each language writes an operation.
#[derive(Clone, Copy)]
pub enum Spelling {
    Both(&'static str),
    /// In OpenCL C, and in GLSL.
    Each(&'static str, &'static str),
    OnlyOpenCl(&'static str),
    OnlyGlsl(&'static str),
}

impl Language {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::OpenCl => "cl",
            Self::Glsl => "comp",
        }
    }

    /// Of its vectors, and 1 for scalars.
    pub fn lengths(self) -> &'static [usize] {
        match self {
            Self::OpenCl => &[1, 2, 3, 4, 8, 16],
            Self::Glsl => &[1, 2, 3, 4],
        }
    }

    /// `None` if it has no such operation.
    pub fn spell(self, spelling: Spelling) -> Option<&'static str> {
        match (self, spelling) {
            (_, Spelling::Both(text))
            | (Self::OpenCl, Spelling::Each(text, _) | Spelling::OnlyOpenCl(text))
            | (Self::Glsl, Spelling::Each(_, text) | Spelling::OnlyGlsl(text)) => Some(text),
            _ => None,
        }
    }

    pub fn prelude(self) -> String {
        let mut text = String::from(match self {
            Self::OpenCl => include_str!("prelude_opencl.h"),
            Self::Glsl => include_str!("prelude_glsl.h"),
        });
        for &length in self.lengths() {
            for ty in INTEGER_BITS.map(|bits| Type::integer(bits).with_length(length)) {
                self.define_type(&mut text, &ty.to_string(), ty, "uint");
                self.define_type(&mut text, &ty.signed_name(), ty, "int");
            }
            for ty in FLOAT_BITS.map(|bits| Type::float(bits).with_length(length)) {
                self.define_type(&mut text, &ty.to_string(), ty, "float");
            }
        }
        text
    }

    /// `family` is how GLSL's names for such scalars start.
    fn define_type(self, text: &mut String, name: &str, ty: Type, family: &str) {
        if self == Self::OpenCl {
            return writeln!(text, "#define {name}(...) (({name})(__VA_ARGS__))").unwrap();
        }
        let own = match ty.length {
            1 => format!("{family}{}_t", ty.bits),
            length => format!("{}{}vec{length}", &family[..1], ty.bits),
        };
        writeln!(text, "#define {name} {own}\n#define convert_{name} {own}").unwrap();
        if !ty.is_float {
            writeln!(text, "#define as_{name} {own}").unwrap();
        }
    }
}
