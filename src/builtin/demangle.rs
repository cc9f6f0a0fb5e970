//! Reads the symbols that `mangle` writes, and the same from other producers.

use super::{CType, Qualifiers};

/// No built-in's parameter nests deeper, and none has more parameters.
const MOST_DEPTH: usize = 8;
const MOST_PARAMETERS: usize = 32;

/// The name in a symbol and, if they are types that OpenCL C has, its parameters.
///
/// The `...` of a variadic function is left out. A nested name gives its last part.
pub(super) fn demangle(symbol: &str) -> Option<(&str, Option<Vec<CType>>)> {
    let mut reader =
        Reader { rest: symbol.strip_prefix("_Z")?, seen: Vec::new(), arguments: Vec::new() };
    let name = reader.name()?;
    // SYCL declares its built-ins as templates.
    let is_read = !name.starts_with("__spirv_") || reader.template(name).is_some();
    Some((name, is_read.then(|| reader.parameters()).flatten()))
}

struct Reader<'s> {
    rest: &'s str,
    /// The types read so far, which later ones refer to by their place here.
    seen: Vec<CType>,
    /// Those of a template.
    arguments: Vec<CType>,
}

impl<'s> Reader<'s> {
    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<u32> {
        let end = self.rest.find(|letter: char| !letter.is_ascii_digit())?;
        let (digits, rest) = self.rest.split_at(end);
        self.rest = rest;
        digits.parse().ok()
    }

    /// A number, and the `_` that ends it.
    fn closed_number(&mut self) -> Option<u32> {
        self.number().filter(|_| self.skip("_"))
    }

    /// A length, and then that many letters.
    fn name(&mut self) -> Option<&'s str> {
        let length = self.number()?;
        let (name, rest) = self.rest.split_at_checked(length as usize)?;
        self.rest = rest;
        Some(name)
    }

    /// The arguments of a template and its result, if the name is that of one.
    fn template(&mut self, name: &str) -> Option<()> {
        if !self.skip("I") {
            return Some(());
        }
        self.seen.push(CType::named(name));
        while !self.skip("E") && self.arguments.len() < MOST_PARAMETERS {
            let argument = self.ty(MOST_DEPTH)?;
            self.arguments.push(argument);
        }
        self.ty(MOST_DEPTH).map(drop)
    }

    fn parameters(&mut self) -> Option<Vec<CType>> {
        let mut parameters = Vec::new();
        while !matches!(self.rest, "" | "v" | "z") {
            if parameters.len() == MOST_PARAMETERS {
                return None;
            }
            parameters.push(self.ty(MOST_DEPTH)?);
        }
        Some(parameters)
    }

    fn ty(&mut self, depth: usize) -> Option<CType> {
        let depth = depth.checked_sub(1)?;
        if let Some(fundamental) = self.fundamental() {
            return Some(fundamental);
        }
        if self.skip("S") {
            return self.reference();
        }
        let ty = if self.skip("Dv") {
            let length = self.closed_number()?;
            CType::Vector(self.ty(depth)?.into(), length)
        } else if self.skip("P") {
            CType::Pointer(self.ty(depth)?.into())
        } else if self.skip("U7_Atomic") {
            CType::Atomic(self.ty(depth)?.into())
        } else if self.skip("U13block_pointerFvvE") {
            // The function type inside takes a place too.
            self.seen.push(CType::Void);
            CType::Block
        } else if self.rest.starts_with(['U', 'V', 'K', 'r']) {
            let qualifiers = self.qualifiers()?;
            CType::Qualified(self.ty(depth)?.into(), qualifiers)
        } else if self.skip("T") {
            let place = self.place()?;
            self.arguments.get(place)?.clone()
        } else if self.skip("N") {
            return self.nested_name();
        } else {
            CType::named(self.name()?)
        };
        self.seen.push(ty.clone());
        Some(ty)
    }

    fn fundamental(&mut self) -> Option<CType> {
        let int = |bits, signed| CType::Int { bits, signed };
        let codes = [
            ("v", CType::Void),
            ("b", CType::Bool),
            ("c", int(8, true)),
            ("a", int(8, true)),
            ("h", int(8, false)),
            ("s", int(16, true)),
            ("t", int(16, false)),
            ("i", int(32, true)),
            ("j", int(32, false)),
            ("l", int(64, true)),
            ("m", int(64, false)),
            ("x", int(64, true)),
            ("y", int(64, false)),
            ("Dh", CType::Float { bits: 16 }),
            ("DF16_", CType::Float { bits: 16 }),
            ("DF16b", CType::BrainFloat),
            ("f", CType::Float { bits: 32 }),
            ("d", CType::Float { bits: 64 }),
        ];
        codes.into_iter().find(|(code, _)| self.skip(code)).map(|(_, ty)| ty)
    }

    /// Producers differ in the order of these.
    fn qualifiers(&mut self) -> Option<Qualifiers> {
        let mut qualifiers = Qualifiers::default();
        loop {
            if self.skip("V") {
                qualifiers.volatile = true;
            } else if self.skip("K") {
                qualifiers.constant = true;
            } else if !self.rest.starts_with("U7_Atomic") && self.skip("U") {
                qualifiers.space = self.name()?.strip_prefix("AS")?.parse().ok()?;
            } else if !self.skip("r") {
                return Some(qualifiers);
            }
        }
    }

    /// What follows the `S` of `S_`, `S0_` … `SZ_`, `S10_`.
    fn reference(&mut self) -> Option<CType> {
        let place = self.place()?;
        self.seen.get(place).cloned()
    }

    /// Nothing for the first, and else the place less one, in base 36.
    fn place(&mut self) -> Option<usize> {
        let (digits, rest) = self.rest.split_once('_')?;
        self.rest = rest;
        if digits.is_empty() {
            Some(0)
        } else {
            usize::from_str_radix(digits, 36).ok()?.checked_add(1)
        }
    }

    /// What follows the `N` of a name such as `N5__spv5Scope4FlagE`, each prefix of which takes a place.
    fn nested_name(&mut self) -> Option<CType> {
        let mut last = if self.skip("S") { self.reference() } else { None };
        while !self.skip("E") {
            last = Some(CType::named(self.name()?));
            self.seen.extend(last.clone());
        }
        last
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtin::mangle;

    /// The symbols are those that clang gives OpenCL C's declarations.
    #[test]
    fn reads_what_mangling_writes_again() {
        for symbol in [
            "_Z12get_work_dimv",
            "_Z3fmaDv4_fS_S_",
            "_Z5fractDv4_fPU3AS1S_",
            "_Z10ndrange_2DPKmS0_S0_",
            "_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f",
            "_Z12vstore_half4Dv4_dmPU3AS3Dh",
            "_Z1fPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_",
        ] {
            let (name, parameters) = demangle(symbol).unwrap();
            assert_eq!(mangle(name, &parameters.unwrap()), symbol);
        }
    }

    #[test]
    fn a_nested_name_gives_its_last_part() {
        let symbol = "_Z1fN5__spv5Scope4FlagES1_NS_19MemorySemanticsMask4FlagEj";
        let flag = CType::named("Flag");
        let expected = vec![flag.clone(), flag.clone(), flag, CType::UINT];
        assert_eq!(demangle(symbol), Some(("f", Some(expected))));
    }

    #[test]
    fn a_template_of_sycl_has_its_arguments_filled_in() {
        let (_, parameters) =
            demangle("_Z20__spirv_SampledImageI14ocl_image1d_roPvET0_T_S0_").unwrap();
        assert_eq!(parameters, Some(vec![CType::named("ocl_image1d_ro"); 2]));
    }

    #[test]
    fn what_is_cut_short_or_foreign_has_no_parameters() {
        assert_eq!(demangle("sin"), None);
        assert_eq!(demangle("_Z9sinf"), None);
        for symbol in ["_Z3sinDv4", "_Z3sinS0_", "_Z3sinP", "_Z3sinIfET_", "_Z3sinPPPPPPPPPf"] {
            assert_eq!(demangle(symbol), Some(("sin", None)), "{symbol}");
        }
    }
}
