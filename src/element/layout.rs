//! How an element lies in an array.

use std::fmt;
use std::ops::Range;

use crate::abi::Scalar;
use crate::model::{Module, Type, TypeId, spell};

/// A type with more runs than this is only described by its size.
const MOST_RUNS: usize = 256;
/// The same goes for a type that takes more steps than this to walk: a few nested structs can hold
/// billions of members.
const MOST_STEPS: u32 = 1 << 16;
/// Signs are looked up for no more integers than this.
const MOST_SIGNS: usize = 1 << 16;

/// The type of an array's elements. A vector is packed, so a `float3` takes 12 bytes; a struct is laid
/// out as in OpenCL C; a `bool` is a byte.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Element {
    /// The distance between two in an array.
    pub bytes: u64,
    /// Its numbers, in order. SPIR-V's kernels do not record signs, so every integer counts as signed.
    pub runs: Vec<Run>,
    /// It is a struct or an array, and no scalar or vector.
    pub is_record: bool,
    /// Whether its integers are signed, if the module says the same of them all; see [`Element::sign_at`].
    pub is_signed: Option<bool>,
    /// The offset of each integer whose sign is known, in order, and whether it is signed.
    signs: Vec<(u64, bool)>,
    spelling: String,
}

/// Numbers of one type, side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The offset of the first, in bytes.
    pub offset: u64,
    /// Their type.
    pub scalar: Scalar,
    /// How many there are.
    pub count: u64,
}

impl Run {
    /// The offset of each of its numbers.
    pub fn offsets(self) -> impl Iterator<Item = u64> {
        (0..self.count).map(move |index| self.offset + index * self.scalar.bytes())
    }

    fn end(self) -> u64 {
        self.offset + self.count * self.scalar.bytes()
    }
}

impl Element {
    pub(super) fn of(module: &Module, ty: TypeId) -> Self {
        let runs = runs(module, ty, &mut { MOST_STEPS }).unwrap_or_default();
        let bytes = match (module.ty(ty), &runs[..]) {
            (Type::Vector { .. }, [run]) => run.end(),
            _ => module.size_of(ty),
        };
        let is_record = matches!(module.ty(ty), Type::Struct { .. } | Type::Array { .. });
        Self {
            bytes,
            runs,
            is_record,
            is_signed: None,
            signs: Vec::new(),
            spelling: spell(module, ty),
        }
    }

    /// Asks for the sign of each integer, by its offset in bytes and its width in bits.
    pub(super) fn set_signs(&mut self, sign: impl Fn(u64, u32) -> Option<bool>) {
        let integers = self.runs.iter().filter(|run| !run.scalar.is_float());
        let all: Vec<_> = integers
            .flat_map(|run| run.offsets().map(|at| (at, sign(at, run.scalar.bits()))))
            .take(MOST_SIGNS)
            .collect();
        let first = all.first().and_then(|it| it.1);
        self.is_signed = first.filter(|_| all.iter().all(|it| it.1 == first));
        self.signs = all.into_iter().filter_map(|(at, sign)| Some((at, sign?))).collect();
    }

    /// Whether the integer at this offset is signed, if the module says. It does for a result that has
    /// debug information, or that is returned as a `char` or a `short`.
    pub fn sign_at(&self, offset: u64) -> Option<bool> {
        let found = self.signs.binary_search_by_key(&offset, |it| it.0).ok();
        found.map(|index| self.signs[index].1).or(self.is_signed)
    }

    /// The bytes that hold its value, and are no padding.
    pub(crate) fn spans(&self) -> Vec<Range<u64>> {
        let mut spans: Vec<_> = self.runs.iter().map(|run| run.offset..run.end()).collect();
        if spans.is_empty() {
            spans.push(0..self.bytes);
        }
        spans
    }

    /// How many numbers of a type it is, if it is nothing else.
    pub fn holds(&self, given: Scalar) -> Option<u64> {
        self.plain().filter(|run| given.stands_for(run.scalar)).map(|run| run.count)
    }

    /// Whether it can take a number at an offset. A `u8` is a raw byte, and padding takes anything.
    pub fn takes(&self, offset: u64, given: Scalar) -> bool {
        let overlaps = |run: &&Run| run.offset < offset + given.bytes() && offset < run.end();
        let mut met = self.runs.iter().filter(overlaps);
        given == Scalar::Unsigned(8) || met.all(|run| given.stands_for(run.scalar))
    }

    /// Its only run, if that fills it.
    pub fn plain(&self) -> Option<Run> {
        self.runs.first().copied().filter(|run| run.offset == 0 && run.end() == self.bytes)
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}

fn append(runs: &mut Vec<Run>, new: Run) -> Option<()> {
    match runs.last_mut() {
        Some(last) if last.scalar == new.scalar && last.end() == new.offset => {
            last.count += new.count
        }
        _ => runs.push(new),
    }
    (runs.len() <= MOST_RUNS).then_some(())
}

/// Where each member of a struct starts, as far as they have a size.
pub(super) fn member_offsets(module: &Module, ty: TypeId) -> impl Iterator<Item = u64> {
    let is_packed = module.has_decoration(ty, spirv::Decoration::CPacked);
    module.members(ty).iter().scan(0u64, move |end, &member| {
        let layout = module.layout(member)?;
        let start = end.next_multiple_of(if is_packed { 1 } else { layout.align });
        *end = start + layout.size;
        Some(start)
    })
}

/// `None` for a type that is too intricate, or that holds more than numbers.
fn runs(module: &Module, ty: TypeId, steps: &mut u32) -> Option<Vec<Run>> {
    *steps = steps.checked_sub(1)?;
    let mut all = Vec::new();
    let mut place = |runs: &[Run], start: u64| {
        runs.iter().try_for_each(|&run| append(&mut all, Run { offset: start + run.offset, ..run }))
    };
    match *module.ty(ty) {
        Type::Struct { ref members } => {
            module.layout(ty)?;
            let mut placed = members.iter().zip(member_offsets(module, ty));
            placed.try_for_each(|(&member, start)| place(&runs(module, member, steps)?, start))?;
        }
        Type::Vector { element, .. } | Type::Array { element, .. } => {
            let (count, size) = (module.ty(ty).part_count()?, module.layout(element)?.size);
            match runs(module, element, steps)?[..] {
                [run] if run.offset == 0 && run.end() == size => {
                    place(&[Run { count: run.count * count, ..run }], 0)?
                }
                _ if count > MOST_RUNS as u64 => return None,
                ref inner => (0..count).try_for_each(|at| place(inner, at * size))?,
            }
        }
        _ => place(&[Run { offset: 0, scalar: Scalar::of(module, ty)?, count: 1 }], 0)?,
    }
    Some(all)
}
