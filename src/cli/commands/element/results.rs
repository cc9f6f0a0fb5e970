//! The array that holds the results, and the signs of its integers.

use anyhow::{Result, ensure};
use spirl::Scalar;
use spirl::element::Element;

use crate::Usage;
use crate::array::{Array, is_alike};

/// Numbers of one type, side by side in a result.
#[derive(Clone, Copy)]
struct Field {
    offset: u64,
    scalar: Scalar,
    count: u64,
    /// They are integers, and neither the user nor the module gives their sign.
    is_guessed: bool,
}

impl Field {
    fn number_bytes(self) -> u64 {
        u64::from(self.scalar.bits() / 8)
    }

    fn end(self) -> u64 {
        self.offset + self.count * self.number_bytes()
    }
}

pub struct Results {
    pub array: Array,
    fields: Vec<Field>,
    /// The size of one result.
    bytes: u64,
}

impl Results {
    /// Zeros, whose numbers have the `stated` type if there is one.
    ///
    /// Where neither the user nor the module gives an integer a sign, it takes that of the first input of
    /// its width; without one, bytes are unsigned and the rest signed.
    pub fn new(
        element: &Element,
        lengths: &[u64],
        stated: Option<Scalar>,
        inputs: &[Scalar],
    ) -> Result<Self> {
        if let Some(stated) = stated {
            let fits = element.runs.iter().any(|run| is_alike(stated, run.scalar));
            ensure!(fits, Usage(format!("the result is {element}, which holds no {stated}")));
        }
        let fields = fields(element, stated, inputs);
        let array = match fields[..] {
            [] => Array::zeros(Scalar::Unsigned(8), [lengths, &[element.bytes]].concat()),
            [only] if only.offset == 0 && only.end() == element.bytes => {
                let last_axis = (only.count > 1).then_some(only.count);
                Array::zeros(only.scalar, lengths.iter().copied().chain(last_axis).collect())
            }
            _ => {
                let fields: Vec<_> =
                    fields.iter().map(|it| (it.offset, it.scalar, it.count)).collect();
                Array::records(&fields, element.bytes, lengths.to_vec())
            }
        }?;
        Ok(Self { array, fields, bytes: element.bytes })
    }

    /// The type that was guessed for some integer whose value depends on that guess.
    pub fn doubtful_type(&self) -> Option<Scalar> {
        let has_top_bit = |field: Field, result: &[u8]| {
            let numbers = &result[field.offset as usize..field.end() as usize];
            let mut numbers = numbers.chunks(field.number_bytes() as usize);
            numbers.any(|number| number.last().is_some_and(|&top| top >= 0x80))
        };
        let results = || self.array.data.chunks(self.bytes as usize);
        let mut guessed = self.fields.iter().filter(|field| field.is_guessed);
        guessed.find(|&&field| results().any(|it| has_top_bit(field, it))).map(|it| it.scalar)
    }
}

/// An element's runs, cut where the sign changes.
fn fields(element: &Element, stated: Option<Scalar>, inputs: &[Scalar]) -> Vec<Field> {
    let mut fields = Vec::<Field>::new();
    for run in &element.runs {
        let (own, bits) = (run.scalar, run.scalar.bits());
        let alike = |&other: &Scalar| is_alike(other, own);
        let fallback = if bits == 8 { Scalar::Unsigned(8) } else { own };
        let guess = inputs.iter().copied().find(alike).unwrap_or(fallback);
        let with_sign =
            |is_signed| if is_signed { Scalar::Signed(bits) } else { Scalar::Unsigned(bits) };
        let certain = own.is_float().then_some(own).or(stated.filter(alike));
        for offset in run.offsets() {
            let known = certain.or_else(|| element.sign_at(offset).map(with_sign));
            let (scalar, is_guessed) = (known.unwrap_or(guess), known.is_none());
            match fields.last_mut() {
                Some(last) if last.scalar == scalar && last.end() == offset => {
                    last.count += 1;
                    last.is_guessed |= is_guessed;
                }
                _ => fields.push(Field { offset, scalar, count: 1, is_guessed }),
            }
        }
    }
    fields
}
