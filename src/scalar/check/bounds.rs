//! The object of each pointer, and its 64-bit offset there, as integers beside the pointer.
//!
//! A pointer that is loaded from memory or made from an integer has lost its object. It is *loose*,
//! and its object is looked up by address at each access.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use super::mark::variable_bytes;
use crate::abi::Fault;
use crate::llvm::{Block, Builder, IntPredicate, Opcode, Value, gep_terms};
use crate::model::Id;
use crate::primitive::{Input, Item, Passing, Primitive};
use crate::translate::Origin;

/// Where a pointer points. All are `i64`s.
#[derive(Clone, Copy)]
pub(super) struct Bound<'c> {
    /// As in a [`Fault`].
    pub object: Value<'c>,
    pub offset: Value<'c>,
    pub size: Value<'c>,
    /// The size again, or 0 if the object is constant.
    pub writable: Value<'c>,
    /// The address of a buffer, which the caller may have misaligned; else 0.
    pub start: Value<'c>,
}

impl<'c> Bound<'c> {
    fn parts(self) -> [Value<'c>; 5] {
        [self.object, self.offset, self.size, self.writable, self.start]
    }

    fn from_parts([object, offset, size, writable, start]: [Value<'c>; 5]) -> Self {
        Self { object, offset, size, writable, start }
    }

    fn fixed(subject: &Subject<'c, '_>, object: u32, size: u64, is_writable: bool) -> Self {
        let parts = [object.into(), 0, size, if is_writable { size } else { 0 }, 0];
        Self::from_parts(parts.map(|part| subject.context.i64(part as i64)))
    }

    fn select(builder: &Builder<'c>, condition: Value<'c>, yes: Self, no: Self) -> Self {
        let (yes, no) = (yes.parts(), no.parts());
        Self::from_parts(std::array::from_fn(|at| builder.select(condition, yes[at], no[at])))
    }
}

/// The start of each object that a loose pointer can point into.
pub(super) struct Starts<'c>(Vec<(Value<'c>, Bound<'c>)>);

impl<'c> Starts<'c> {
    /// The builder stands before the first instruction of the item's function that is no variable.
    pub fn new(
        subject: &Subject<'c, '_>,
        builder: &Builder<'c>,
        item: &Item<'c>,
        places: &[(Value<'c>, Option<Input>)],
        ids: &FxHashMap<Value<'c>, Id>,
    ) -> Self {
        let inputs: FxHashMap<_, _> = item.parameters().collect();
        let of_global = |global: Value<'c>| {
            let size = subject.module.layout().size(global.value_type());
            let id = ids.get(&global).map_or(Fault::UNNAMED, |id| id.0);
            Bound::fixed(subject, id, size, !global.is_read_only())
        };
        let mut reachable = Vec::new();
        for (index, parameter) in subject.parameters.iter().enumerate() {
            let pointer = inputs[&Input::Argument(index)];
            let fixed =
                |size, is_writable| Bound::fixed(subject, parameter.id.0, size, is_writable);
            let size = inputs[&Input::ArgumentBytes(index)];
            let sized = |size| Bound { size, writable: size, ..fixed(0, true) };
            let place = match subject.passing[index] {
                Passing::Buffer => {
                    let start = builder.cast(Opcode::PtrToInt, pointer, size.ty());
                    let is_null = builder.icmp(IntPredicate::EQ, start, size.ty().zero());
                    Some(Bound { start, ..sized(builder.select(is_null, start, size)) })
                }
                Passing::Local => Some(sized(size)),
                Passing::InPlace => Some(fixed(parameter.bytes, false)),
                Passing::Value => None,
            };
            reachable.extend(place.map(|place| (pointer, place)));
        }
        for &(global, input) in places {
            if let Some(input @ (Input::Local(_) | Input::Program(_))) = input {
                reachable.push((inputs[&input], of_global(global)));
            }
        }
        let is_used_constant = |it: &Value<'c>| {
            it.is_read_only() && !it.is_declaration() && it.users().next().is_some()
        };
        let moved: FxHashSet<_> = places.iter().map(|place| place.0).collect();
        let constants = subject.module.globals().filter(is_used_constant);
        reachable.extend(constants.filter(|it| !moved.contains(it)).map(|it| (it, of_global(it))));

        let variables = item.function.blocks().take(1).flat_map(Block::instructions);
        for variable in variables.collect::<Vec<_>>() {
            let Some(size) = variable_bytes(subject, variable) else { continue };
            let id = Origin::of(subject.context, variable).map_or(Fault::UNNAMED, |it| it.result);
            reachable.push((variable, Bound::fixed(subject, id, size, true)));
            // Moves it up: the search for a loose pointer compares with every variable, so each must
            // dominate all accesses.
            builder.take(variable);
        }
        Self(reachable)
    }
}

pub(super) struct Bounds<'a, 'c, 'm> {
    subject: &'a Subject<'c, 'm>,
    reachable: Vec<(Value<'c>, Bound<'c>)>,
    /// For the pointers that are instructions or objects, and not loose.
    places: FxHashMap<Value<'c>, Bound<'c>>,
    loose_accesses: usize,
}

/// The operands that a pointer takes its object from.
fn sources(pointer: Value<'_>) -> Option<std::ops::Range<u32>> {
    match pointer.opcode()? {
        Opcode::GetElementPtr => Some(0..1),
        Opcode::Select => Some(1..3),
        Opcode::Phi => Some(0..pointer.operand_count()),
        _ => None,
    }
}

impl<'a, 'c, 'm> Bounds<'a, 'c, 'm> {
    /// The blocks are in reverse post-order.
    pub fn new(subject: &'a Subject<'c, 'm>, objects: Starts<'c>, blocks: &[Block<'c>]) -> Self {
        let Starts(reachable) = objects;
        let places = reachable.iter().copied().collect();
        let mut this = Self { subject, reachable, places, loose_accesses: 0 };
        let instructions = || blocks.iter().flat_map(|block| block.instructions());
        let derived = instructions().filter(|&it| it.ty().is_pointer() && sources(it).is_some());
        let tracked = this.without_loose(derived.collect());

        let builder = Builder::new(subject.context);
        for &pointer in &tracked {
            builder.before(pointer);
            let place = this.derive(&builder, pointer);
            this.places.insert(pointer, place);
        }
        for phi in tracked.into_iter().filter(|it| it.is_phi()) {
            for (value, from) in phi.incoming() {
                let incoming = this.of(&builder, value).parts();
                let parts = this.places[&phi].parts().into_iter().zip(incoming);
                parts.for_each(|(part, value)| part.add_incoming(value, from));
            }
        }
        let marks = instructions().filter(|&it| {
            matches!(subject.primitives.of(it), Some(Primitive::Access(_) | Primitive::BytesLeft))
        });
        this.loose_accesses = marks.filter(|it| this.known(it.operand(0)).is_none()).count();
        this
    }

    /// Drops each pointer that has a loose source.
    fn without_loose(&self, mut derived: Vec<Value<'c>>) -> Vec<Value<'c>> {
        let mut tracked: FxHashSet<_> = derived.iter().copied().collect();
        let has_loose_source = |pointer: &Value<'c>| {
            let mut sources = sources(*pointer).into_iter().flatten().map(|at| pointer.operand(at));
            sources.any(|it| !tracked.contains(&it) && self.known(it).is_none())
        };
        let mut loose: Vec<_> = derived.iter().copied().filter(has_loose_source).collect();
        while let Some(pointer) = loose.pop() {
            if tracked.remove(&pointer) {
                loose.extend(pointer.users());
            }
        }
        derived.retain(|pointer| tracked.contains(pointer));
        derived
    }

    fn derive(&self, builder: &Builder<'c>, pointer: Value<'c>) -> Bound<'c> {
        let wide = self.subject.context.int(64);
        let source = |index| self.of(builder, pointer.operand(index));
        match pointer.opcode() {
            Some(Opcode::Phi) => Bound::from_parts([(); 5].map(|()| builder.phi(wide, &[]))),
            Some(Opcode::Select) => {
                Bound::select(builder, pointer.operand(0), source(1), source(2))
            }
            _ => {
                let (base, step) = (source(0), gep_terms(pointer, self.subject.module.layout()));
                let terms = step.terms.iter().map(|&(index, size)| {
                    builder.mul(builder.resize(index, wide, true), wide.const_int(size as u64))
                });
                let terms = terms.chain([wide.const_int(step.constant as u64)]);
                Bound { offset: terms.fold(base.offset, |sum, it| builder.add(sum, it)), ..base }
            }
        }
    }

    /// The place of a pointer that is not loose.
    pub fn known(&self, mut pointer: Value<'c>) -> Option<Bound<'c>> {
        let mut offset = 0i64;
        while pointer.expression_opcode() == Some(Opcode::GetElementPtr) {
            let step = gep_terms(pointer, self.subject.module.layout());
            step.terms.is_empty().then_some(())?;
            (pointer, offset) = (pointer.operand(0), offset.wrapping_add(step.constant));
        }
        let is_null = pointer.is_constant() && (pointer.is_zero() || pointer.is_undefined());
        let null = is_null.then(|| Bound::fixed(self.subject, Fault::NULL, 0, false));
        let place = null.or_else(|| self.places.get(&pointer).copied())?;
        Some(if offset == 0 {
            place
        } else {
            Bound { offset: self.subject.context.i64(offset), ..place }
        })
    }

    pub fn of(&self, builder: &Builder<'c>, pointer: Value<'c>) -> Bound<'c> {
        self.known(pointer).unwrap_or_else(|| self.search(builder, pointer))
    }

    fn search(&self, builder: &Builder<'c>, pointer: Value<'c>) -> Bound<'c> {
        let address =
            |pointer| builder.cast(Opcode::PtrToInt, pointer, self.subject.context.int(64));
        let nowhere = Bound::fixed(self.subject, Fault::STRAY, 0, false);
        let stray = Bound { offset: address(pointer), ..nowhere };
        self.reachable.iter().fold(stray, |other, &(start, place)| {
            let offset = builder.sub(stray.offset, address(start));
            let is_inside = builder.icmp(IntPredicate::ULT, offset, place.size);
            Bound::select(builder, is_inside, Bound { offset, ..place }, other)
        })
    }

    /// About how many instructions all searches take.
    pub fn search_cost(&self) -> u64 {
        (self.loose_accesses as u64).saturating_mul(8 * self.reachable.len() as u64)
    }
}
