//! Expressions of floats and of short vectors: each is text together with its meaning.

use std::rc::Rc;

use super::expression::{Expression, Meaning};
use super::float;
use super::language::Language;
use super::machine::Machine;
use super::operations::{Comparison, NUMBER, Operation, expand};
use super::types::{Type, signed, truncate};

/// A scalar counts as a vector of one component.
#[derive(Clone)]
pub struct Vector {
    pub text: String,
    pub ty: Type,
    /// The bits of each component, for a work-item.
    pub value: Meaning<Vec<u64>>,
}

/// The names that pick these components of a vector of that length.
pub fn selector(picks: &[usize], length: usize) -> String {
    match length <= 4 && picks.len() <= 4 {
        true => picks.iter().map(|&at| ['x', 'y', 'z', 'w'][at]).collect(),
        false => picks.iter().fold("s".into(), |text, at| format!("{text}{at:x}")),
    }
}

impl From<&Expression> for Vector {
    fn from(integer: &Expression) -> Self {
        let Expression { text, bits, value } = integer.unfolded();
        Self::new(text, Type::integer(bits), move |m, i| vec![value(m, i)])
    }
}

impl Vector {
    /// `text` must bind as tightly as a call.
    pub fn new(
        text: String,
        ty: Type,
        value: impl Fn(&Machine, usize) -> Vec<u64> + 'static,
    ) -> Self {
        let value = Rc::new(move |machine: &Machine, item| {
            value(machine, item).into_iter().map(|it| truncate(it, ty.bits)).collect()
        });
        Self { text, ty, value }
    }

    /// The scalar with these bits.
    pub fn constant(language: Language, ty: Type, pattern: u64) -> Self {
        let text = format!("{}({pattern:#x}ul)", ty.unsigned());
        let bits = Self::from(&Expression::new(text, ty.bits, move |_, _| pattern));
        if ty.is_float { bits.as_floats(language) } else { bits }
    }

    /// A vector of these scalars, or of one that is repeated.
    pub fn compose(length: usize, scalars: Vec<Self>) -> Self {
        let ty = scalars[0].ty.with_length(length);
        let texts: Vec<_> = scalars.iter().map(|it| it.text.as_str()).collect();
        Self::new(format!("{ty}({})", texts.join(", ")), ty, move |m, i| {
            scalars.iter().map(|it| (it.value)(m, i)[0]).cycle().take(length).collect()
        })
    }

    /// The same shape, with `meaning` applied to each component.
    fn map(&self, text: String, ty: Type, meaning: impl Fn(u64) -> u64 + 'static) -> Self {
        let value = self.value.clone();
        Self::new(text, ty, move |m, i| value(m, i).into_iter().map(&meaning).collect())
    }

    /// The operands have one type. The language must have the operation.
    pub fn apply(language: Language, operation: Operation, operands: &[Self]) -> Self {
        let (ty, operands) = (operands[0].ty, operands.to_vec());
        let texts: Vec<_> = operands.iter().map(|it| it.text.as_str()).collect();
        let text = expand(language.spell(operation.spelling()).unwrap(), ty, &texts);
        Self::new(format!("({text})"), ty, move |m, i| {
            let mut components = vec![[0; 3]; ty.length];
            for (place, operand) in operands.iter().enumerate() {
                for (component, value) in components.iter_mut().zip((operand.value)(m, i)) {
                    component[place] = value;
                }
            }
            components.into_iter().map(|it| operation.evaluate(it, ty.bits)).collect()
        })
    }

    pub fn with(&self, language: Language, operation: Operation) -> Self {
        Self::apply(language, operation, std::slice::from_ref(self))
    }

    /// Each component is that of `yes` where those of `left` and `right` compare so, else of `no`.
    pub fn select(language: Language, comparison: Comparison, operands: [Self; 4]) -> Self {
        let ([left, right, yes, no], ty) = (operands.each_ref().map(|it| &it.text), operands[0].ty);
        let text = match language {
            Language::Glsl if ty.length > 1 => {
                format!("mix({no}, {yes}, {}({left}, {right}))", comparison.function)
            }
            _ => format!("({left} {} {right} ? {yes} : {no})", comparison.operator),
        };
        Self::new(text, ty, move |m, i| {
            let [left, right, yes, no] = operands.each_ref().map(|it| (it.value)(m, i));
            let holds = |at: usize| comparison.holds([left[at], right[at]], ty);
            (0..ty.length).map(|at| if holds(at) { yes[at] } else { no[at] }).collect()
        })
    }

    /// One of two whole vectors.
    pub fn choose(condition: Expression, yes: Self, no: Self) -> Self {
        let text = format!("(bool({}) ? {} : {})", condition.text, yes.text, no.text);
        Self::new(text, yes.ty, move |m, i| {
            if condition.holds(m, i) { (yes.value)(m, i) } else { (no.value)(m, i) }
        })
    }

    /// A comparison of scalars.
    pub fn compare(&self, comparison: Comparison, other: &Self) -> Expression {
        let text = format!("uint({} {} {})", self.text, comparison.operator, other.text);
        let (left, right, ty) = (self.value.clone(), other.value.clone(), self.ty);
        Expression::new(text, 32, move |m, i| {
            comparison.holds([left(m, i)[0], right(m, i)[0]], ty).into()
        })
    }

    pub fn swizzle(&self, picks: Vec<usize>) -> Self {
        if self.ty.length == 1 {
            return Self::compose(picks.len(), vec![self.clone()]);
        }
        let text = format!("{}.{}", self.text, selector(&picks, self.ty.length));
        let value = self.value.clone();
        Self::new(text, self.ty.with_length(picks.len()), move |m, i| {
            let all = value(m, i);
            picks.iter().map(|&at| all[at]).collect()
        })
    }

    /// A component that is chosen at run time. The reference has 0 for one that does not exist.
    pub fn component(&self, index: &Expression) -> Self {
        let Expression { text, value: index, .. } = index.resize(32).unfolded();
        let value = self.value.clone();
        Self::new(format!("{}[{text}]", self.text), self.ty.component(), move |m, i| {
            vec![value(m, i).get(index(m, i) as usize).copied().unwrap_or(0)]
        })
    }

    /// Converts each component, and takes the integers on either side as signed if so told. The
    /// reference saturates a float that does not fit an integer, which the program need not.
    pub fn convert(&self, to: Type, is_signed: bool) -> Self {
        self.convert_by("", to, is_signed)
    }

    /// The same for a scalar float and an integer, as C's cast and not as a built-in.
    pub fn cast(&self, to: Type, is_signed: bool) -> Self {
        let name = if is_signed { to.signed_name() } else { to.to_string() };
        Self { text: format!("{to}({name}({}))", self.text), ..self.convert(to, is_signed) }
    }

    /// OpenCL's conversion of floats to integers that is defined for all of them.
    pub fn saturate(&self, to: Type, is_signed: bool) -> Self {
        self.convert_by("_sat", to, is_signed)
    }

    fn convert_by(&self, suffix: &str, to: Type, is_signed: bool) -> Self {
        let (from, operand) = (self.ty, &self.text);
        let text = match (is_signed, from.is_float, to.is_float) {
            (true, false, _) => format!("convert_{to}(as_{}({operand}))", from.signed_name()),
            (true, true, false) => {
                format!("as_{to}(convert_{}{suffix}({operand}))", to.signed_name())
            }
            _ => format!("convert_{to}{suffix}({operand})"),
        };
        let lowest = if is_signed { -(1 << (to.bits - 1)) } else { 0 };
        let highest = lowest + (1_i128 << to.bits) - 1;
        self.map(text, to, move |pattern| {
            let integer =
                if is_signed { signed(pattern, from.bits).into() } else { pattern.into() };
            let real = || float::decode(pattern, from.bits);
            match (from.is_float, to.is_float) {
                (false, false) => integer as u64,
                (false, true) => float::from_integer(integer, to.bits),
                (true, false) => (real() as i128).clamp(lowest, highest) as u64,
                (true, true) => float::encode(real(), to.bits),
            }
        })
    }

    /// The floats that have the bits of these integers.
    fn as_floats(&self, language: Language) -> Self {
        let ty = Type { is_float: true, ..self.ty };
        let function = match (language, ty.bits) {
            (Language::OpenCl, _) => &format!("as_{ty}"),
            (_, 16) => "uint16BitsToFloat16",
            (_, 32) => "uintBitsToFloat",
            _ => "uint64BitsToDouble",
        };
        self.map(format!("{function}({})", self.text), ty, |pattern| pattern)
    }

    /// Integers that tell all of these floats apart but the NaNs. Integers stay as they are.
    pub fn bits(&self, language: Language) -> Self {
        if !self.ty.is_float {
            return self.clone();
        }
        let (number, ty) = (self.with(language, NUMBER), self.ty.unsigned());
        let function = match (language, ty.bits) {
            (Language::OpenCl, _) => &format!("as_{ty}"),
            (_, 16) => "float16BitsToUint16",
            (_, 32) => "floatBitsToUint",
            _ => "doubleBitsToUint64",
        };
        number.map(format!("{function}({})", number.text), ty, |pattern| pattern)
    }

    /// The bytes of these integers as others, in OpenCL C. Neither type may have three components.
    pub fn regroup(&self, to: Type) -> Self {
        let (value, size) = (self.value.clone(), self.ty.component_bytes());
        Self::new(format!("as_{to}({})", self.text), to, move |m, i| {
            let bytes: Vec<_> =
                value(m, i).iter().flat_map(|it| it.to_le_bytes().into_iter().take(size)).collect();
            bytes.chunks(to.component_bytes()).map(super::machine::from_bytes).collect()
        })
    }

    /// A scalar integer as the other kind of expression.
    pub fn integer(&self) -> Expression {
        assert!(self.ty.is_scalar_integer());
        let value = self.value.clone();
        Expression::new(self.text.clone(), self.ty.bits, move |m, i| value(m, i)[0])
    }
}
