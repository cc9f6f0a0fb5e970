//! Names, linkage and decorations.

use rspirv::dr::Operand;
use rspirv::grammar::OperandQuantifier;
use spirv::{
    Capability, Decoration, FPFastMathMode, FunctionParameterAttribute, LinkageType, Word,
};

use super::Writer;
use crate::llvm::{AttributePlace, FastMath, Item, Linkage, Value};
use crate::model::{encode_string, grammar};
use crate::translate::FAST_MATH_FLAGS;
use crate::write::target::is_kernel;
use crate::{Error, Result};

const NO_WRAP: &str = "SPV_KHR_no_integer_wrap_decoration";

/// The decorations that the IR says better itself, where metadata repeats them.
#[rustfmt::skip]
const EXPRESSED: &[Decoration] = {
    use Decoration::*;
    &[Alignment, LinkageAttributes, FuncParamAttr, NoSignedWrap, NoUnsignedWrap, FPFastMathMode,
        SaturatedConversion, BuiltIn, Constant]
};

impl<'c> Writer<'_, 'c> {
    pub(super) fn decorate(
        &mut self,
        id: Word,
        decoration: Decoration,
        operands: &[Word],
    ) -> Result<()> {
        self.needs.enumerant(Operand::Decoration(decoration))?;
        self.out.decorate([&[id, decoration as Word], operands].concat())
    }

    /// The name, the linkage and the stated decorations of a function or a variable.
    pub(super) fn describe_symbol(&mut self, id: Word, symbol: Value<'c>) -> Result<()> {
        let name = symbol.name();
        self.out.name(id, &name)?;
        self.stated_decorations(id, symbol)?;
        let linkage = match symbol.linkage() {
            _ if symbol.is_declaration() => LinkageType::Import,
            // The body of a C99 inline function is as good as the definition that may be elsewhere.
            Linkage::Internal | Linkage::Private | Linkage::AvailableExternally => return Ok(()),
            _ if is_kernel(symbol) || name.is_empty() => return Ok(()),
            Linkage::External | Linkage::Appending => LinkageType::Export,
            _ if self.needs.try_extension("SPV_KHR_linkonce_odr") => LinkageType::LinkOnceODR,
            _ => LinkageType::Export,
        };
        let operands = [encode_string(&name), vec![linkage as Word]].concat();
        self.decorate(id, Decoration::LinkageAttributes, &operands)
    }

    /// How a function takes a parameter, or gives its result.
    pub(super) fn describe_passing(
        &mut self,
        id: Word,
        function: Value<'c>,
        place: AttributePlace,
    ) -> Result<()> {
        use FunctionParameterAttribute::*;
        let attributes = [
            ("zeroext", Zext),
            ("signext", Sext),
            ("byval", ByVal),
            ("sret", Sret),
            ("noalias", NoAlias),
            ("readonly", NoWrite),
            ("readnone", NoReadWrite),
        ];
        let mut present: Vec<_> = attributes
            .iter()
            .filter(|row| function.attribute(place, row.0).is_some())
            .map(|row| row.1)
            .collect();
        if let AttributePlace::Parameter(index) = place {
            present.extend(function.never_captures(index).then_some(NoCapture));
            if let Some(bytes) =
                function.attribute_number(place, "align").and_then(|it| it.try_into().ok())
            {
                self.decorate(id, Decoration::Alignment, &[bytes])?;
            }
        } else {
            present.retain(|attribute| matches!(attribute, Zext | Sext));
        }
        present
            .into_iter()
            .try_for_each(|it| self.decorate(id, Decoration::FuncParamAttr, &[it as Word]))
    }

    /// What `!spirv.Decorations` says of a symbol or an instruction.
    pub(super) fn stated_decorations(&mut self, id: Word, value: Value<'c>) -> Result<()> {
        let list = self.context.attached(value, "spirv.Decorations").unwrap_or_default();
        self.decoration_list(id, list)
    }

    /// Each item is a node of a decoration's number and its operands.
    pub(super) fn decoration_list(&mut self, id: Word, list: Vec<Item<'c>>) -> Result<()> {
        let malformed = || Error::invalid("its metadata of decorations is malformed");
        for item in list {
            let Item::Node(node) = item else { return Err(malformed()) };
            let items = self.context.items(node);
            let words = words(&items).ok_or_else(malformed)?;
            let (&number, operands) = words.split_first().ok_or_else(malformed)?;
            let decoration = Decoration::from_u32(number);
            let decoration = decoration
                .ok_or_else(|| Error::unsupported(format_args!("the decoration {number}")))?;
            match decoration {
                _ if EXPRESSED.contains(&decoration) => continue,
                _ if grammar::takes_ids(Operand::Decoration(decoration)) => {
                    return Err(Error::unsupported(format_args!("{decoration:?} in metadata")));
                }
                _ if items.len() - 1
                    != Operand::Decoration(decoration).additional_operands().len()
                    && !takes_any_number(decoration) =>
                {
                    return Err(malformed());
                }
                Decoration::MaxByteOffset if !self.needs.try_version(1) => continue,
                Decoration::UserSemantic | Decoration::NonWritable
                    if !self.needs.try_version(4) =>
                {
                    continue;
                }
                Decoration::Uniform if !self.needs.try_version(6) => continue,
                _ => self.decorate(id, decoration, operands)?,
            }
        }
        Ok(())
    }

    /// In LLVM an overflow only spoils the result, and in SPIR-V the whole program. So an optimiser's
    /// promises are passed on only where the extension for them is asked for.
    pub(super) fn describe_wrapping(&mut self, id: Word, instruction: Value<'c>) -> Result<()> {
        let (signed, unsigned) = instruction.no_wrap();
        if (signed || unsigned)
            && !self.legal.frozen.contains(&instruction)
            && self.needs.try_extension(NO_WRAP)
        {
            for (holds, decoration) in
                [(signed, Decoration::NoSignedWrap), (unsigned, Decoration::NoUnsignedWrap)]
            {
                if holds {
                    self.decorate(id, decoration, &[])?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn describe_fast_math(&mut self, id: Word, instruction: Value<'c>) -> Result<()> {
        let flags = instruction.fast_math();
        if flags == FastMath::default() {
            return Ok(());
        }
        let mut mode = FAST_MATH_FLAGS
            .iter()
            .filter(|row| flags.contains(row.1))
            .map(|row| row.0)
            .collect::<FPFastMathMode>();
        if self.legal.frozen.contains(&instruction) {
            mode -= FPFastMathMode::NOT_NAN | FPFastMathMode::NOT_INF | FPFastMathMode::FAST;
        }
        let later = FPFastMathMode::ALLOW_CONTRACT | FPFastMathMode::ALLOW_REASSOC;
        let with_later = [Capability::FPFastMathModeINTEL, Capability::FloatControls2];
        if mode.contains(FPFastMathMode::FAST)
            || mode.intersects(later) && !self.needs.try_any_of(&with_later)
        {
            mode -= later;
        }
        if mode.is_empty() {
            Ok(())
        } else {
            self.decorate(id, Decoration::FPFastMathMode, &[mode.bits()])
        }
    }
}

fn takes_any_number(decoration: Decoration) -> bool {
    let operands = Operand::Decoration(decoration).additional_operands();
    operands.iter().any(|operand| operand.quantifier != OperandQuantifier::One)
}

/// The words of numbers and strings.
pub(super) fn words(items: &[Item<'_>]) -> Option<Vec<Word>> {
    let words =
        |item: &Item<'_>| item.text().map(encode_string).or_else(|| Some(vec![item.number()?]));
    Some(items.iter().map(words).collect::<Option<Vec<_>>>()?.concat())
}
