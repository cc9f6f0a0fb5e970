//! Derives cases from others.
//!
//! Most changes are to a *column*: one member of all the elements of a buffer, or one input of all records.
//! Whichever element the code reads, it then sees the change.

use std::rc::Rc;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::case::{Case, Range};
use super::contents::Field;
use super::generate::{DISTINCT, Generator, RECIPES, resize};
use super::input::InputKind;
use super::rig::{MOST_ADDRESSED_BYTES, Rig};
use super::tolerance::{nearest, read};
use crate::abi::{Fault, Offence};
use crate::runtime::{Inequality, Operands};
use crate::{ParameterKind, Port, Result};

const MOST_ITEMS: u64 = 2048;
/// A buffer grows to this to hold an access, unless its elements are so large that it has only a few.
const MOST_GROWN_BYTES: usize = 8 << 20;
const MOST_GROWN_ELEMENTS: usize = 4;
/// A value is looked for among this many first numbers of each input.
const MOST_SEARCHED: usize = 2048;

pub(super) struct Mutator<'a> {
    rig: &'a Rig,
    rng: &'a mut Rng,
    pub case: Case,
    /// The numbers that it has read and written.
    pub cost: u64,
}

impl<'a> Mutator<'a> {
    pub fn new(rig: &'a Rig, rng: &'a mut Rng, case: &Case) -> Self {
        Self { rig, rng, case: case.clone(), cost: 0 }
    }

    /// The slots whose numbers are ours to choose.
    fn free_slots(&self) -> Vec<usize> {
        let is_free = |&at: &usize| {
            let slot = &self.rig.slots[at];
            let is_output =
                slot.parameter.has_records() && slot.parameter.port != Some(Port::Input);
            slot.given.is_none()
                && !is_output
                && slot.contents.fields(self.case.inputs[at].bytes.len()).next().is_some()
        };
        (0..self.rig.slots.len()).filter(is_free).collect()
    }

    fn any_column(&mut self) -> Option<(usize, Field)> {
        let slot = self.rng.choice(self.free_slots())?;
        let contents = &self.rig.slots[slot].contents;
        // The few settings of a block matter more than the many numbers of its arrays and matrices.
        let settings: Vec<_> = contents
            .head
            .iter()
            .take(MOST_SEARCHED)
            .filter(|it| !it.ty.is_float() && it.is_single)
            .collect();
        let setting = self.rng.choice(settings).filter(|_| self.rng.bool());
        let index = self.rng.usize(..contents.head.len() + contents.element.len());
        Some((
            slot,
            *setting
                .or(contents.head.get(index))
                .unwrap_or_else(|| &contents.element[index - contents.head.len()]),
        ))
    }

    /// Replaces the numbers of a slot that `new` gives another for.
    pub fn rewrite(
        &mut self,
        slot: usize,
        mut new: impl FnMut(Field, u64, &mut Rng) -> Option<u64>,
    ) {
        let bytes = &mut Rc::make_mut(&mut self.case.inputs[slot]).bytes;
        for field in self.rig.slots[slot].contents.fields(bytes.len()) {
            self.cost += 1;
            if let Some(bits) = new(field, field.read(bytes), self.rng) {
                field.write(bytes, bits);
            }
        }
    }

    /// Applies a function to a column, or to about half of it. Addresses stay, and so does what would not be finite.
    fn map_column(&mut self, (slot, like): (usize, Field), function: impl Fn(f64) -> f64) {
        let is_partial = !like.is_single && self.rng.u8(..4) == 0;
        self.rewrite(slot, |field, bits, rng| {
            let is_meant = field.column == like.column
                && field.target.is_none()
                && (!is_partial || rng.bool());
            let new = is_meant.then(|| nearest(field.ty, function(field.ty.value(bits))))?;
            field.ty.value(new).is_finite().then_some(new)
        });
    }

    /// Draws the numbers that `is_meant` accepts by any one recipe.
    fn redraw(&mut self, slot: usize, is_meant: impl Fn(Field) -> bool) {
        let (supplies, side) = (&self.rig.supplies, self.case.range.global[0]);
        let recipe = RECIPES[self.rng.usize(..RECIPES.len())];
        self.rewrite(slot, |field, _, rng| {
            is_meant(field).then(|| Generator { supplies, rng, recipe, side }.number(field))
        });
    }

    /// Makes one change at random. `other` is a case to take an input from.
    pub fn havoc(&mut self, other: &Case) {
        let choice = self.rng.u8(..16);
        let Some((slot, like)) = self.any_column().filter(|_| choice != 0) else {
            let range = self.any_range();
            return self.set_range(range);
        };
        let number = f64::from(self.rng.i32(-2..=8));
        match choice {
            1..=2 => self.redraw(slot, |_| true),
            3 => self.redraw(slot, |it| it.ty.is_float() == like.ty.is_float()),
            4..=6 => self.redraw(slot, |it| it.column == like.column),
            7 => self.redraw(slot, |it| it.offset == like.offset),
            8 if !self.rig.slots[slot].parameter.has_records() => {
                self.case.inputs[slot] = Rc::clone(&other.inputs[slot])
            }
            9 => self.map_column((slot, like), |it| -it),
            10 => self.map_column((slot, like), |it| it + number),
            11 => self.map_column((slot, like), |it| it * (number - 3.0).exp2()),
            12 => self.map_column((slot, like), |_| number.exp2()),
            13 => self.rewrite(slot, |field, bits, _| {
                field.ty.is_float().then(|| {
                    nearest(field.ty, field.ty.value(bits).clamp(-1e3, 1e3) * (number - 5.0).exp2())
                })
            }),
            _ => self.map_column((slot, like), |_| number.max(0.0)),
        }
    }

    /// Tries to give a comparison its other result, or a switch the selector `right`.
    pub fn aim(&mut self, Operands { left, right }: Operands) {
        let (from, to) = if self.rng.u8(..4) == 0 { (right, left) } else { (left, right) };
        let is_whole = from.fract() == 0.0 && to.fract() == 0.0;
        let step = if is_whole && self.rng.u8(..4) != 0 {
            1.0
        } else {
            (to.abs() / 64.0).max(1e-4) * self.rng.f64()
        };
        let to = to + step * f64::from(self.rng.i8(-1..=1));
        if self.rng.u8(..4) != 0
            && let Some(column) = self.column_with(from)
        {
            let replaces_all = self.rng.bool();
            return self.map_column(column, |it| if replaces_all || it == from { to } else { it });
        }
        let choice = self.rng.u8(..8);
        let Some(column) = self.any_column().filter(|_| choice != 0) else {
            return self.reach_id(to);
        };
        match choice {
            1..=2 => self.map_column(column, |_| to),
            3..=4 => self.map_column(column, |it| it + (to - from)),
            5 => self.map_column(column, |it| it - (to - from)),
            6 => self.map_column(column, |it| it * to / from),
            _ => self.map_column(column, |it| it * from / to),
        }
    }

    /// Makes tests for equality succeed all at once, as a shader that checks its own results needs. Where the
    /// inputs hold one operand, they get the other in its place. It says whether they held any.
    pub fn equalize(&mut self, inequalities: &[Inequality]) -> bool {
        let (slots, prefers_left) = (self.free_slots(), self.rng.bool());
        let mut places = FxHashMap::<_, Vec<_>>::default();
        for bytes in
            [1, 2, 4, 8].into_iter().filter(|&it| inequalities.iter().any(|test| test.bytes == it))
        {
            for &slot in &slots {
                for (index, number) in
                    self.case.inputs[slot].bytes.chunks_exact(bytes).take(MOST_SEARCHED).enumerate()
                {
                    places.entry((bytes, read(number))).or_default().push((slot, index * bytes));
                    self.cost += 8;
                }
            }
        }
        let mut has_changed = false;
        for &Inequality { bytes, bits: [left, right] } in inequalities {
            let ways = if prefers_left {
                [(left, right), (right, left)]
            } else {
                [(right, left), (left, right)]
            };
            // A value that stands in many places is likely none of them.
            let found =
                ways.into_iter().filter_map(|(old, new)| Some((places.get(&(bytes, old))?, new)));
            let Some((places, new)) = found.min_by_key(|it| it.0.len()) else { continue };
            let (slot, offset) =
                places[if self.rng.bool() { 0 } else { self.rng.usize(..places.len()) }];
            Rc::make_mut(&mut self.case.inputs[slot]).bytes[offset..][..bytes]
                .copy_from_slice(&new.to_le_bytes()[..bytes]);
            has_changed = true;
        }
        has_changed
    }

    /// Gives some inputs numbers that differ from all others, so that [`Self::equalize`] can tell where an
    /// operand came from.
    pub fn distinguish(&mut self) {
        let (supplies, keeps_integers) = (&self.rig.supplies, self.rng.bool());
        for slot in self.free_slots() {
            let is_kept = keeps_integers && self.rng.bool();
            self.rewrite(slot, |field, _, rng| {
                let mut generator = Generator { supplies, rng, recipe: DISTINCT, side: 1 };
                (field.ty.is_float() || !is_kept).then(|| generator.number(field))
            });
        }
    }

    /// Any column in which a number has this value.
    fn column_with(&mut self, wanted: f64) -> Option<(usize, Field)> {
        let mut found = Vec::new();
        for slot in self.free_slots() {
            let bytes = &self.case.inputs[slot].bytes;
            let fields = self.rig.slots[slot].contents.fields(bytes.len()).take(MOST_SEARCHED);
            let equal = fields
                .inspect(|_| self.cost += 1)
                .filter(|it| it.ty.value(it.read(bytes)) == wanted);
            found.extend(self.rng.choice(equal.collect::<Vec<_>>()).map(|field| (slot, field)));
        }
        self.rng.choice(found)
    }

    /// Makes the range hold an id of this value along some axis.
    fn reach_id(&mut self, id: f64) {
        let (rules, mut range, id) = (self.rig.rules, self.case.range, id.max(0.0) as u64);
        let axis = self.rng.usize(..if rules.is_ungrouped { 1 } else { rules.dimensions.max(1) });
        if rules.takes_offset() && self.rng.bool() && id < 1 << 20 {
            range.offset[axis] = id.saturating_sub(1);
        } else {
            let (mut groups, mut size) = ([1; 3], range.local);
            if self.rng.bool() {
                size[axis] = id.clamp(1, 256)
            }
            groups[axis] = (id / rules.required.unwrap_or(size)[axis] + 1).min(MOST_ITEMS);
            range = rules.range(groups, size);
        }
        self.set_range(range);
    }

    fn any_range(&mut self) -> Range {
        let (rules, rng) = (self.rig.rules, &mut *self.rng);
        let used = if rules.is_ungrouped { 1 } else { rules.dimensions.max(1) };
        let groups = [0, 1, 2].map(|axis| if axis < used { rng.u64(1..=5) } else { 1 });
        let size =
            [0, 1, 2].map(|axis| if axis < used { 1 << rng.u32(..=8 / used as u32) } else { 1 });
        let mut range = rules.range(groups, size);
        if rules.takes_offset() && rng.bool() {
            range.offset[..used].iter_mut().for_each(|it| *it = rng.u64(..8));
        }
        range
    }

    /// A range that is too large, or that would break a quad, changes nothing.
    pub fn set_range(&mut self, range: Range) {
        let (rules, least) = (self.rig.rules, self.rig.rules.least());
        let is_fixed =
            self.rig.slots.iter().any(|it| it.given.is_some() && it.parameter.has_records());
        if is_fixed
            || range.items() > MOST_ITEMS.max(4 * least.items())
            || !range.items().is_multiple_of(least.items())
        {
            return;
        }
        self.case.range = range;
        for (slot, input) in self.rig.slots.iter().zip(&mut self.case.inputs) {
            if slot.parameter.has_records() {
                resize(&mut Rc::make_mut(input).bytes, 0, slot.least_bytes * rules.records(&range));
            }
        }
    }

    /// Makes the buffer or the local memory that an access has run past large enough, and gives its slot.
    pub fn grow(&mut self, fault: &Fault) -> Result<Option<usize>> {
        let first = self.rig.side(super::rig::Side::First)?;
        let is_past = matches!(fault.offence, Offence::Read | Offence::Write) && fault.offset >= 0;
        let parameters = first.kernel.parameters().iter().zip(&first.slots);
        let mut grown = None;
        for (parameter, &at) in
            parameters.filter(|it| is_past && u64::from(it.0.id.0) == fault.object)
        {
            let (slot, end) =
                (&self.rig.slots[at], (fault.offset as u64).saturating_add(fault.amount) as usize);
            let (start, stride) = (slot.contents.start, slot.contents.stride.max(1));
            let most = if slot.is_addressed() {
                MOST_ADDRESSED_BYTES
            } else {
                MOST_GROWN_BYTES.max(MOST_GROWN_ELEMENTS * stride)
            };
            let is_open = parameter.kind == ParameterKind::Local
                || parameter.kind == ParameterKind::Buffer && slot.contents.stride != 0;
            let room = most.saturating_sub(start) / stride * stride + start;
            if slot.given.is_some() || parameter.has_records() || !is_open || end > room {
                continue;
            }
            let bytes =
                (start + (end.saturating_sub(start) * 4).next_multiple_of(stride)).min(room);
            let input = Rc::make_mut(&mut self.case.inputs[at]);
            match &mut input.kind {
                InputKind::Local(size) => *size = bytes as u64,
                _ => resize(&mut input.bytes, start, bytes),
            }
            grown = Some(at);
        }
        Ok(grown)
    }
}
