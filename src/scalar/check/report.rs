//! The [`Event`]s of checked code: accesses and barriers to find races by, and blocks and comparisons to
//! guide a search for inputs.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::bounds::Bound;
use super::{Enforcer, Subject};
use crate::abi::{Comparison, Content, Event, Offence, Scalar};
use crate::llvm::{AtomicOrdering, Builder, Opcode, Type, Value};
use crate::model::{Id, Module};
use crate::primitive::{Input, Passing, Primitive};
use crate::scalar::stage::scalars;
use crate::translate::Origin;

/// A comparison of longer vectors reports only their first components.
const MOST_COMPONENTS: u32 = 4;
/// A stored value of more numbers than this gets no digest.
const MOST_DIGESTED: u64 = 16;

/// Has one of the module's own functions report its blocks and comparisons.
pub(super) fn coverage<'c>(subject: &Subject<'c, '_>, source: &Module, function: Value<'c>) {
    let (b, context) = (&Builder::new(subject.context), subject.context);
    for instruction in function.instructions().collect::<Vec<_>>() {
        let Some(Origin { offset: site @ 1.., .. }) = Origin::of(context, instruction) else {
            continue;
        };
        let report = |event, operands: &[Value<'c>]| {
            let operands = [&[context.i32(site as i32)], operands].concat();
            subject.primitives.call(b, Primitive::Report(event), context.void(), &operands);
        };
        let original = source.instruction_at(site);
        let op = original.op;
        match instruction.opcode() {
            _ if instruction.next().is_none()
                && rspirv::grammar::reflect::is_block_terminator(op) =>
            {
                b.before(instruction);
                report(Event::Block, &[]);
                if op == Op::Switch {
                    let selector = instruction.operand(0);
                    report(
                        Event::Switch,
                        &operands(b, [selector, selector.ty().zero(), context.bool(false)], op),
                    );
                }
            }
            Some(Opcode::ICmp | Opcode::FCmp) if original.is_comparison() => {
                b.after(instruction);
                for at in 0..instruction.ty().lanes().unwrap_or(1).min(MOST_COMPONENTS) {
                    let values = [instruction.operand(0), instruction.operand(1), instruction]
                        .map(|it| if it.ty().lanes().is_some() { b.extract(it, at) } else { it });
                    report(Event::Comparison, &operands(b, values, op));
                }
            }
            _ => {}
        }
    }
}

/// Those of an [`Event::Comparison`].
fn operands<'c>(b: &Builder<'c>, [left, right, result]: [Value<'c>; 3], op: Op) -> [Value<'c>; 3] {
    use Op::*;
    let bits = left.ty().bits().unwrap_or(64).min(64);
    let ty = match op {
        _ if left.ty().is_float() => Scalar::Float(bits),
        UGreaterThan | UGreaterThanEqual | ULessThan | ULessThanEqual => Scalar::Unsigned(bits),
        _ => Scalar::Signed(bits),
    };
    let is_equality =
        matches!(op, IEqual | INotEqual | FOrdEqual | FUnordEqual | FOrdNotEqual | FUnordNotEqual);
    let [left, right, result] = [left, right, result].map(|it| word(b, it));
    [
        left,
        right,
        b.or(result, result.ty().const_int(Comparison { ty, is_equality, result: false }.word())),
    ]
}

/// The low 64 bits of a number. Anything else gives 0.
fn word<'c>(b: &Builder<'c>, number: Value<'c>) -> Value<'c> {
    let long = b.context.int(64);
    number
        .ty()
        .bits()
        .map_or(long.zero(), |bits| b.resize(b.bitcast(number, b.context.int(bits)), long, false))
}

/// How many numbers a type has, unless it has anything else.
fn count_numbers(ty: Type<'_>) -> Option<u64> {
    match ty.member_count() {
        0 => ty.bits().filter(|&bits| bits <= 64).map(|_| 1),
        count @ ..=MOST_DIGESTED => (0..count as u32).map(|at| count_numbers(ty.member(at))).sum(),
        _ => None,
    }
}

/// The [`Content`] of an access.
pub(super) fn content<'c>(b: &Builder<'c>, access: Value<'c>) -> Value<'c> {
    let long = b.context.int(64);
    let stored = match access.opcode() {
        Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => return long.const_int(Content::ATOMIC),
        Some(Opcode::Load | Opcode::Store) if access.ordering() != AtomicOrdering::NotAtomic => {
            return long.const_int(Content::ATOMIC);
        }
        Some(Opcode::Store) => Some(access.operand(0)),
        _ => None,
    };
    let Some(value) =
        stored.filter(|it| count_numbers(it.ty()).is_some_and(|count| count <= MOST_DIGESTED))
    else {
        return long.const_int(Content::UNKNOWN);
    };
    let digest = scalars(b, value).into_iter().fold(long.zero(), |digest, number| {
        b.mul(b.xor(digest, word(b, number)), long.const_int(0x9E37_79B9_7F4A_7C15))
    });
    b.or(digest, long.const_int(1))
}

/// The objects that more than one work-item can reach.
pub(super) struct SharedObjects<'c> {
    ids: FxHashSet<u64>,
    written: FxHashSet<u64>,
    /// The report of each read, with the objects that it may be of.
    reads: Vec<(Value<'c>, Vec<u64>)>,
}

impl<'c> SharedObjects<'c> {
    pub fn new(
        subject: &Subject<'c, '_>,
        places: &[(Value<'c>, Option<Input>)],
        ids: &FxHashMap<Value<'c>, Id>,
    ) -> Self {
        let parameters = subject.parameters.iter().zip(subject.passing);
        let parameters = parameters.filter(|(it, passing)| {
            matches!(passing, Passing::Buffer | Passing::Local) && !it.has_records()
        });
        let variables =
            places.iter().filter(|it| matches!(it.1, Some(Input::Local(_) | Input::Program(_))));
        let variables = variables.filter_map(|it| ids.get(&it.0).copied());
        let ids = parameters.map(|it| it.0.id).chain(variables).map(|id| id.0.into());
        Self {
            ids: ids.filter(|&id| id != 0).collect(),
            written: FxHashSet::default(),
            reads: Vec::new(),
        }
    }

    /// Those that a [`Bound::object`] may be.
    fn candidates(&self, object: Value<'c>) -> Vec<u64> {
        let (mut pending, mut seen, mut found) = (vec![object], FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            match value.as_unsigned() {
                _ if !seen.insert(value) => {}
                Some(id) => found.extend(self.ids.get(&id)),
                None => pending.extend(value.operands().skip(usize::from(!value.is_phi()))),
            }
        }
        found
    }

    /// What nothing writes cannot be raced for.
    pub fn drop_reads_of_constants(self) {
        for (report, objects) in self.reads {
            if !objects.iter().any(|it| self.written.contains(it)) {
                report.erase();
            }
        }
    }
}

impl<'c> Enforcer<'_, 'c, '_> {
    fn report(&self, event: Event, details: &[Value<'c>]) -> Value<'c> {
        let (context, b) = (self.subject.context, &self.builder);
        let ids = self.item_id.map(|id| b.resize(id, context.int(64), false));
        let operands = [&[self.site], &ids[..], details].concat();
        self.subject.primitives.call(b, Primitive::Report(event), context.void(), &operands)
    }

    pub(super) fn report_access(&mut self, mark: Value<'c>, offence: Offence, place: Bound<'c>) {
        let Some(mut shared) = self.shared.take() else { return };
        let objects = shared.candidates(place.object);
        let details = [place.object, place.offset, mark.operand(1), mark.operand(3)];
        if !objects.is_empty() && offence == Offence::Write {
            self.report(Event::Write, &details);
            shared.written.extend(objects);
        } else if !objects.is_empty() {
            shared.reads.push((self.report(Event::Read, &details), objects));
        }
        self.shared = Some(shared);
    }

    pub(super) fn report_barrier(&self, barrier: Value<'c>, event: Event) {
        if self.shared.is_some() {
            self.builder.after(barrier);
            self.report(event, &[]);
            self.builder.before(barrier);
        }
    }
}
