//! The form of each load and store.
//!
//! Neighbouring accesses of one work-item, such as the components of a `float4` or the members of a
//! struct, form a *bundle*: together they are a few wide accesses and shuffles, not a gather each.

use rustc_hash::FxHashMap;

use super::Windows;
use crate::llvm::Value;
use crate::lower::analysis::{Divergence, Effect, Graph, Stride, accessed, effect, gep_terms};
use crate::lower::prepare::Objects;
use crate::lower::primitive::Primitive;
use crate::lower::{Job, Scalar};

/// How far back a bundle's members and their hazards are looked for, in accesses.
const HORIZON: usize = 96;
/// The longest stride that is worth loading whole, in fields.
const MOST_FIELDS: u64 = 16;
/// How much of one lane's data a bundle moves at once, where nothing is known of the lanes' places.
const ROW_BYTES: u64 = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::lower) enum Form {
    /// The lanes' data lie this many bytes apart, close enough for whole vectors to cover them.
    Run(i64),
    /// So they do, or they coincide, in most gangs. A test picks between that and `Scattered`.
    Likely(i64),
    /// They lie in a known pattern, which a few vectors cover.
    Windows(Windows),
    Scattered,
}

pub(in crate::lower) struct Bundle<'c> {
    /// Each access, with its offset from the first byte of the bundle.
    pub members: Vec<(Value<'c>, u64)>,
    /// The pointer of the access at whose place the bundle is emitted, and its offset likewise.
    pub pointer: Value<'c>,
    pub pointer_offset: u64,
    /// The size of one *field*: that of a member, or of a word that narrow members fill.
    pub field_bytes: u64,
    pub bytes: u64,
    pub form: Form,
    pub is_in_loop: bool,
}

/// By access: its bundle, or `None` where it is emitted with another member.
pub(in crate::lower) type Bundles<'c> = FxHashMap<Value<'c>, Option<Bundle<'c>>>;

/// Anything that touches memory.
struct Touch<'c> {
    instruction: Value<'c>,
    writes: bool,
    /// `None` for what nothing may be moved across.
    place: Option<Place<'c>>,
    /// The place in the block where it is emitted.
    position: usize,
}

#[derive(Clone, Copy)]
struct Place<'c> {
    /// A base and a variable offset. Only places with equal keys have a known distance.
    key: (Value<'c>, Option<Value<'c>>),
    displacement: i64,
    size: u64,
    /// The object, if it overlaps no other.
    object: Option<Value<'c>>,
}

impl<'c> Touch<'c> {
    fn conflicts(&self, other: &Self) -> bool {
        let Some((a, b)) = self.place.zip(other.place) else { return true };
        let overlaps = match a.object.zip(b.object) {
            _ if a.key == b.key => {
                a.displacement < b.displacement + b.size as i64
                    && b.displacement < a.displacement + a.size as i64
            }
            Some((first, second)) => first == second,
            None => true,
        };
        overlaps && (self.writes || other.writes)
    }
}

struct Planner<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    shapes: &'a Divergence<'c>,
    objects: Objects<'c>,
}

/// Bundles every plain access of a scalar whose address differs between lanes.
pub(super) fn bundle<'c>(
    job: &Job<'c, '_>,
    scalar: &Scalar<'c>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
) -> Bundles<'c> {
    let planner = Planner { job, shapes, objects: Objects::new(job, scalar) };
    let mut bundles = Bundles::default();
    for node in &graph.nodes {
        let touching = node.block.instructions().filter(|&it| effect(it) != Effect::Pure);
        let mut touches: Vec<_> =
            touching.enumerate().map(|(at, it)| planner.touch(it, at)).collect();
        // Stores sink to their last member and loads rise to their first, so loads look last.
        for writes in [true, false] {
            for members in planner.gather_members(&touches, writes) {
                let leader = members[if writes { members.len() - 1 } else { 0 }];
                bundles.extend(members.iter().map(|&at| (touches[at].instruction, None)));
                bundles.insert(
                    touches[leader].instruction,
                    planner.describe(&touches, &members, leader, node.depth > 0),
                );
                members.iter().for_each(|&at| touches[at].position = leader);
            }
        }
    }
    bundles
}

fn pointer_of(access: Value<'_>) -> Value<'_> {
    access.operand(accessed(access).map_or(0, |(operand, _)| operand))
}

impl<'c> Planner<'_, 'c, '_> {
    fn touch(&self, instruction: Value<'c>, position: usize) -> Touch<'c> {
        let is_plain = matches!(effect(instruction), Effect::Load | Effect::Store);
        let place = accessed(instruction).filter(|_| is_plain).map(|(operand, ty)| {
            self.place(instruction.operand(operand), self.job.module.layout().stored_size(ty))
        });
        Touch { instruction, writes: effect(instruction) != Effect::Load, place, position }
    }

    fn place(&self, mut pointer: Value<'c>, size: u64) -> Place<'c> {
        let base = |it: &Value<'c>| it.gep_base();
        let mut displacement = 0;
        while let Some(inner) = base(&pointer) {
            let step = gep_terms(pointer, self.job.module.layout());
            if !step.terms.is_empty() || step.constant.unsigned_abs() > 1 << 30 {
                break;
            }
            (pointer, displacement) = (inner, displacement + step.constant);
        }
        let mut key = (pointer, None);
        if self.job.primitives.of(pointer) == Some(Primitive::Address) {
            key = (pointer.operand(0), Some(pointer.operand(1)));
            displacement += pointer.operand(2).as_signed().unwrap_or(0);
        }
        let root = std::iter::successors(Some(key.0), base).take(8).last();
        let object = root.filter(|&it| self.objects.get(it).is_some_and(|object| object.distinct));
        Place { key, displacement, size, object }
    }

    fn stride(&self, touch: &Touch<'c>) -> Stride {
        self.shapes.shape(pointer_of(touch.instruction)).stride
    }

    /// The place of an access that vectors can hold.
    fn candidate(&self, touch: &Touch<'c>) -> Option<Place<'c>> {
        let (_, ty) = accessed(touch.instruction)?;
        let fits =
            ty.is_pointer() || !ty.is_composite() && matches!(ty.bits(), Some(8 | 16 | 32 | 64));
        touch.place.filter(|_| fits && self.stride(touch) != Stride::Exact(0))
    }

    /// The positions of each bundle's members, in order.
    fn gather_members(&self, touches: &[Touch<'c>], writes: bool) -> Vec<Vec<usize>> {
        let mut bundles: Vec<Vec<usize>> = Vec::new();
        for (at, touch) in touches.iter().enumerate() {
            if touch.writes != writes || self.candidate(touch).is_none() {
                continue;
            }
            let mut recent =
                bundles.iter_mut().rev().take(HORIZON).filter(|members| at - members[0] <= HORIZON);
            match recent
                .find(|members| self.fits(touches, members, at) && can_move(touches, members, at))
            {
                Some(members) => members.push(at),
                None => bundles.push(vec![at]),
            }
        }
        bundles
    }

    fn fits(&self, touches: &[Touch<'c>], members: &[usize], new: usize) -> bool {
        let Some((first, place)) = touches[members[0]].place.zip(touches[new].place) else {
            return false;
        };
        let is_sibling = first.key == place.key
            && first.size == place.size
            && (first.displacement - place.displacement) % place.size as i64 == 0;
        let stride = self.stride(&touches[new]).expected().map(i64::unsigned_abs);
        let whole_row =
            (u64::from(self.job.lanes) * place.size).min((self.job.cpu.vector_bits / 8).into());
        let row =
            if stride.is_some_and(|it| it != 0) { whole_row.max(ROW_BYTES) } else { ROW_BYTES };
        let window =
            stride.filter(|&it| it != 0 && it <= MOST_FIELDS * 4.max(place.size)).unwrap_or(row);
        let mut places = members.iter().filter_map(|&at| touches[at].place);
        is_sibling
            && places.all(|it| it.displacement.abs_diff(place.displacement) + place.size <= window)
    }

    fn describe(
        &self,
        touches: &[Touch<'c>],
        members: &[usize],
        leader: usize,
        is_in_loop: bool,
    ) -> Option<Bundle<'c>> {
        let places =
            || members.iter().filter_map(|&at| Some((touches[at].instruction, touches[at].place?)));
        let start = places().map(|(_, place)| place.displacement).min()?;
        let members: Vec<_> =
            places().map(|(it, place)| (it, place.displacement.abs_diff(start))).collect();
        let Place { size, displacement, .. } = touches[leader].place?;
        let bytes = members.iter().map(|member| member.1 + size).max()?;

        let stride = self.stride(&touches[leader]);
        let covers = |offset| members.iter().any(|member| member.1 == offset);
        let fills_words = |word: &u64| {
            let word_start = |member: &(_, u64)| member.1 / word * word;
            let fills = |start: u64| (start..start + word).step_by(size as usize).all(covers);
            *word > size
                && members.iter().map(word_start).all(fills)
                && stride.expected().is_none_or(|it| it % *word as i64 == 0)
        };
        let field_bytes = [4, 2].into_iter().find(fills_words).unwrap_or(size);

        let mut fields: Vec<_> = members.iter().map(|it| (it.1 / field_bytes) as i64).collect();
        fields.sort_unstable();
        fields.dedup();
        let form = self.form(stride, touches[leader].writes, field_bytes, &fields);
        let (pointer, pointer_offset) =
            (pointer_of(touches[leader].instruction), displacement.abs_diff(start));
        Some(Bundle { members, pointer, pointer_offset, field_bytes, bytes, form, is_in_loop })
    }

    /// `fields` are those that each lane accesses, ascending from 0.
    fn form(&self, stride: Stride, writes: bool, field_bytes: u64, fields: &[i64]) -> Form {
        let (used, has_masks) = (fields.len() as u64, self.job.cpu.masks_memory(field_bytes));
        let is_run = |stride: i64| {
            let apart = stride.unsigned_abs() / field_bytes;
            stride.unsigned_abs().is_multiple_of(field_bytes)
                && fields.iter().all(|&field| (field as u64) < apart)
                && apart <= MOST_FIELDS.min(self.job.lanes.into()).min(8 * used)
                && (!writes || used == apart || has_masks)
        };
        match stride {
            Stride::Exact(stride) if is_run(stride) => Form::Run(stride),
            Stride::Likely(stride) if is_run(stride) => Form::Likely(stride),
            Stride::Likely(0) if !writes => Form::Likely(0),
            Stride::Pattern(pattern) if has_masks || !writes => {
                Windows::new(pattern, field_bytes, fields)
                    .filter(|windows| !(writes && windows.overlaps))
                    .map_or(Form::Scattered, Form::Windows)
            }
            _ => Form::Scattered,
        }
    }
}

/// Whether a bundle and a new member can be brought together without passing what they depend on.
fn can_move(touches: &[Touch<'_>], members: &[usize], new: usize) -> bool {
    if touches[new].writes {
        let passed = &touches[members[members.len() - 1] + 1..=new];
        return !members.iter().any(|&at| passed.iter().any(|it| it.conflicts(&touches[at])));
    }
    let earlier = &touches[members[0].saturating_sub(HORIZON)..new];
    !earlier.iter().any(|it| it.position > members[0] && it.conflicts(&touches[new]))
}
