//! The array that holds the results, and the signs of its integers.

use super::{Field, Item};
use crate::element::Element;
use crate::{Error, Result, Scalar};

/// Numbers of one type, side by side in a result.
#[derive(Clone, Copy, Debug)]
struct Span {
    offset: u64,
    scalar: Scalar,
    count: u64,
    /// They are integers, and neither the user nor the module gives their sign.
    is_guessed: bool,
}

impl Span {
    fn end(self) -> u64 {
        self.offset + self.count * self.scalar.bytes()
    }
}

/// The type of the array that a map or a reduction fills.
#[derive(Clone, Debug)]
pub struct Results {
    /// Its items.
    pub item: Item,
    /// The length of one more axis, for a result that is a vector.
    pub last_axis: Option<u64>,
    spans: Vec<Span>,
    /// The size of one result.
    bytes: u64,
}

impl Results {
    /// Its numbers have the `stated` type, if there is one.
    ///
    /// Where neither the caller nor the module gives an integer a sign, it takes that of the first of the `inputs`
    /// of its width; without one, bytes are unsigned and the rest signed.
    pub fn new(element: &Element, stated: Option<Scalar>, inputs: &[Scalar]) -> Result<Self> {
        if let Some(stated) = stated
            && !element.runs.iter().any(|run| stated.is_like(run.scalar))
        {
            return Err(Error::usage(format_args!(
                "the result is {element}, which holds no {stated}"
            )));
        }
        let (spans, bytes) = (spans(element, stated, inputs), element.bytes);
        let field = |(index, span): (usize, &Span)| {
            let one = Item::Number(span.scalar);
            let item = if span.count == 1 { one } else { Item::Array(span.count, one.into()) };
            Field { name: format!("f{index}"), offset: span.offset, item }
        };
        let (item, last_axis) = match spans[..] {
            [] => (Item::Number(Scalar::Unsigned(8)), Some(bytes)),
            [only] if only.offset == 0 && only.end() == bytes => {
                (Item::Number(only.scalar), (only.count > 1).then_some(only.count))
            }
            _ => (
                Item::Record { fields: spans.iter().enumerate().map(field).collect(), bytes },
                None,
            ),
        };
        Ok(Self { item, last_axis, spans, bytes })
    }

    /// The type that was guessed for some integer among these results whose value depends on that guess.
    pub fn doubtful_type(&self, results: &[u8]) -> Option<Scalar> {
        let has_top_bit = |span: Span, result: &[u8]| {
            let numbers = &result[span.offset as usize..span.end() as usize];
            let mut numbers = numbers.chunks(span.scalar.bytes() as usize);
            numbers.any(|number| number.last().is_some_and(|&top| top >= 0x80))
        };
        let results = || results.chunks(self.bytes as usize);
        let mut guessed = self.spans.iter().filter(|span| span.is_guessed);
        guessed.find(|&&span| results().any(|it| has_top_bit(span, it))).map(|it| it.scalar)
    }
}

/// An element's runs, cut where the sign changes.
fn spans(element: &Element, stated: Option<Scalar>, inputs: &[Scalar]) -> Vec<Span> {
    let mut spans = Vec::<Span>::new();
    for run in &element.runs {
        let (own, bits) = (run.scalar, run.scalar.bits());
        let alike = |&other: &Scalar| other.is_like(own);
        let fallback = if bits == 8 { Scalar::Unsigned(8) } else { own };
        let guess = inputs.iter().copied().find(alike).unwrap_or(fallback);
        let with_sign =
            |is_signed| if is_signed { Scalar::Signed(bits) } else { Scalar::Unsigned(bits) };
        let certain = own.is_float().then_some(own).or(stated.filter(alike));
        for offset in run.offsets() {
            let known = certain.or_else(|| element.sign_at(offset).map(with_sign));
            let (scalar, is_guessed) = (known.unwrap_or(guess), known.is_none());
            match spans.last_mut() {
                Some(last) if last.scalar == scalar && last.end() == offset => {
                    last.count += 1;
                    last.is_guessed |= is_guessed;
                }
                _ => spans.push(Span { offset, scalar, count: 1, is_guessed }),
            }
        }
    }
    spans
}
