//! Interleave groups: neighbouring accesses of one work-item that vector code makes together.
//!
//! The components of a `float4`, or the members of a struct, are each a strided access across the lanes.
//! As a group they are a few whole vectors and shuffles, and not a gather each. A load that has no
//! neighbour is a group of one.

use super::address::SplitAddress;
use super::drift::Drifts;
use super::{AddressForm, BlockId, Divergence, Graph, Pattern, Roots, Stride, Table};
use crate::llvm::{Effect, Value};
use crate::lower::{Job, Rule};
use crate::primitive::Item;

/// How far back a group's members and their hazards are looked for, in accesses.
const HORIZON: usize = 96;
/// The most bytes of one lane's data that a group may span, if its stride is unknown or likely zero.
const SCATTERED_BYTES: u64 = 16;

#[derive(Clone, Copy)]
pub struct GroupMember<'c> {
    pub access: Value<'c>,
    /// From the first byte of the group.
    pub offset: u64,
}

pub struct InterleaveGroup<'c> {
    /// In the order of the code.
    pub members: Vec<GroupMember<'c>>,
    /// The member at whose place the group is emitted: the first load, or the last store.
    pub leader: GroupMember<'c>,
    pub block: BlockId,
    pub is_store: bool,
    /// The bytes from one lane's data to the next's.
    pub stride: Stride,
    /// The size of one *field*: that of a member, or of a word that narrow members fill.
    pub field_bytes: u64,
    /// For each field of one lane's data, whether it is accessed. The first and the last are.
    pub is_used: Vec<bool>,
    /// For loads at no constant stride, if the size of their object is known.
    pub table: Option<Table>,
    /// For loads with no stride: the likely distance in bytes between the data of neighbouring lanes.
    pub drift: Option<f64>,
}

impl<'c> InterleaveGroup<'c> {
    /// The longest stride that a group can fill, in fields.
    pub const MOST_FIELDS: u64 = 16;

    /// The leader's address.
    pub fn pointer(&self) -> Value<'c> {
        self.leader.access.operand(self.is_store.into())
    }

    /// The span of one lane's data.
    pub fn bytes(&self) -> u64 {
        self.is_used.len() as u64 * self.field_bytes
    }

    /// The bytes that the data of all lanes cover, if they lie in a pattern.
    pub fn span(&self, pattern: Pattern) -> u64 {
        pattern.reach() + self.bytes()
    }

    pub fn used_fields(&self) -> impl Iterator<Item = usize> {
        (0..self.is_used.len()).filter(|&field| self.is_used[field])
    }

    pub fn has_gaps(&self) -> bool {
        self.is_used.contains(&false)
    }

    /// Whether each field is aligned to its size.
    pub fn is_aligned(&self) -> bool {
        self.members.iter().all(|member| {
            u64::from(member.access.alignment()) >= self.field_bytes
                && member.offset.is_multiple_of(self.field_bytes)
        })
    }

    /// Whether a lane's data are read as words that each span two of memory: its fields are not aligned, or
    /// are narrow and several.
    pub fn straddles_words(&self, is_aligned: bool) -> bool {
        !is_aligned || self.field_bytes < 4 && self.is_used.len() > 1
    }

    /// The fields that each gather or scatter moves. A gather costs by the lane and hardly by the size of
    /// an element, so two neighbouring 32-bit fields move as one 64-bit element.
    pub fn gathered_pieces(&self) -> Vec<std::ops::Range<usize>> {
        let mut pieces: Vec<std::ops::Range<usize>> = Vec::new();
        for field in self.used_fields() {
            match pieces.last_mut() {
                Some(last) if self.field_bytes == 4 && last.start + 1 == field => last.end += 1,
                _ => pieces.push(field..field + 1),
            }
        }
        pieces
    }
}

/// Groups every plain access of a number whose address differs between lanes, in the order of the leaders.
pub fn interleave_groups<'c>(
    job: &Job<'c, '_>,
    item: &Item<'c>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
    addressing: AddressForm,
) -> Vec<InterleaveGroup<'c>> {
    let mut groups = Vec::new();
    if job.lanes == 1 {
        return groups;
    }
    let roots = Roots::new(job, item, graph);
    let mut drifts = Drifts::new(shapes);
    let mut place = |access: Value<'c>| {
        let is_plain = matches!(access.effect(), Effect::Load | Effect::Store);
        let (operand, ty) = access.accessed().filter(|_| is_plain)?;
        let pointer = access.operand(operand);
        let address = SplitAddress::of(job, &roots, shapes, addressing, pointer);
        let is_number =
            ty.is_pointer() || !ty.is_composite() && matches!(ty.bits(), Some(8 | 16 | 32 | 64));
        let may_drift = access.effect() == Effect::Load
            && address.stride == Stride::Unknown
            && shapes.shape(address.base()).exact() == Some(0);
        let drift = may_drift.then(|| {
            let terms = address.terms().iter();
            terms.map(|&(term, factor)| Some(drifts.of(term)? * (factor as f64).abs())).sum()
        });
        Some(Location {
            drift: drift.flatten(),
            is_groupable: is_number && address.stride != Stride::Exact(0),
            size: job.module.layout().stored_size(ty),
            object: roots.distinct_object(pointer),
            object_bytes: roots.small_object_bytes(job, address.base()),
            address,
        })
    };
    for (id, node) in graph.nodes() {
        let impure = node.block.instructions().filter(|it| it.effect() != Effect::Pure);
        let effects = impure.enumerate().map(|(position, instruction)| MemoryEffect {
            instruction,
            writes: instruction.effect() != Effect::Load,
            location: place(instruction),
            position,
        });
        groups.extend(BlockGrouper { job, block: id, effects: effects.collect() }.run());
    }
    groups
}

/// An instruction that reads or writes memory.
struct MemoryEffect<'c> {
    instruction: Value<'c>,
    writes: bool,
    /// `None` for anything but a plain load or store. No access may be moved past such an instruction.
    location: Option<Location<'c>>,
    /// Its index among the block's effects or, once it is in a group, that of the group's leader.
    position: usize,
}

struct Location<'c> {
    address: SplitAddress<'c>,
    size: u64,
    /// The object, if it overlaps no other.
    object: Option<Value<'c>>,
    /// The size of a small object that starts at the address's base.
    object_bytes: Option<u64>,
    drift: Option<f64>,
    is_groupable: bool,
}

impl Location<'_> {
    fn may_overlap(&self, other: &Self) -> bool {
        if self.address.has_known_distance(&other.address) {
            let [own, others] = [self, other].map(|it| it.address.displacement);
            return own < others + other.size as i64 && others < own + self.size as i64;
        }
        self.object.zip(other.object).is_none_or(|(own, others)| own == others)
    }
}

impl MemoryEffect<'_> {
    fn conflicts(&self, other: &Self) -> bool {
        match (&self.location, &other.location) {
            (Some(own), Some(others)) => (self.writes || other.writes) && own.may_overlap(others),
            _ => true,
        }
    }
}

/// Groups the accesses of one block. A group in the making is a list of indices into `effects`.
struct BlockGrouper<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    block: BlockId,
    effects: Vec<MemoryEffect<'c>>,
}

impl<'c> BlockGrouper<'_, 'c, '_> {
    fn run(mut self) -> impl Iterator<Item = InterleaveGroup<'c>> + use<'c> {
        let mut groups = Vec::new();
        // A group of stores is emitted at its last member, and one of loads at its first. The stores are
        // grouped first, since a load may not be hoisted above the new position of a store that it depends on.
        for writes in [true, false] {
            for members in self.partition(writes) {
                let leader = members[if writes { members.len() - 1 } else { 0 }];
                groups.push((leader, self.describe(&members, leader)));
                for member in members {
                    self.effects[member].position = leader;
                }
            }
        }
        groups.sort_by_key(|&(leader, _)| leader);
        groups.into_iter().map(|(_, group)| group)
    }

    fn location(&self, member: usize) -> &Location<'c> {
        self.effects[member].location.as_ref().expect("a member is a plain access")
    }

    /// Puts each store, or each load, into the latest group that can take it.
    fn partition(&self, writes: bool) -> Vec<Vec<usize>> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let horizon = if self.job.uses(Rule::InterleaveGroups) { HORIZON } else { 0 };
        for (new, effect) in self.effects.iter().enumerate() {
            if effect.writes != writes
                || !effect.location.as_ref().is_some_and(|it| it.is_groupable)
            {
                continue;
            }
            let mut recent =
                groups.iter_mut().rev().take(horizon).filter(|members| new - members[0] <= HORIZON);
            match recent
                .find(|members| self.is_neighbour(members, new) && self.can_join(members, new))
            {
                Some(members) => members.push(new),
                None => groups.push(vec![new]),
            }
        }
        groups
    }

    fn is_neighbour(&self, members: &[usize], new: usize) -> bool {
        let (first, new) = (self.location(members[0]), self.location(new));
        let distance =
            |other: &Location<'c>| other.address.displacement.abs_diff(new.address.displacement);
        let widest = self.widest_span(new);
        first.address.has_known_distance(&new.address)
            && first.size == new.size
            && distance(first).is_multiple_of(new.size)
            && members.iter().all(|&member| distance(self.location(member)) + new.size <= widest)
    }

    /// The most bytes of one lane's data that a group with this member may span.
    fn widest_span(&self, member: &Location<'c>) -> u64 {
        let register = u64::from(self.job.cpu.vector_bits / 8);
        match member.address.stride.expected().map(i64::unsigned_abs) {
            None | Some(0) => SCATTERED_BYTES,
            Some(stride) if stride <= InterleaveGroup::MOST_FIELDS * member.size.max(4) => stride,
            // Each lane has a long row, of which a square block is transposed at a time.
            Some(_) => (u64::from(self.job.lanes) * member.size).min(register).max(SCATTERED_BYTES),
        }
    }

    /// Whether a group and a new member can be brought together without passing what they depend on.
    fn can_join(&self, members: &[usize], new: usize) -> bool {
        let effects = &self.effects;
        if effects[new].writes {
            let passed = &effects[members[members.len() - 1] + 1..=new];
            return !members
                .iter()
                .any(|&member| passed.iter().any(|it| it.conflicts(&effects[member])));
        }
        let earlier = &effects[members[0].saturating_sub(HORIZON)..new];
        !earlier.iter().any(|it| it.position > members[0] && it.conflicts(&effects[new]))
    }

    fn describe(&self, members: &[usize], leader: usize) -> InterleaveGroup<'c> {
        let displacement = |member: usize| self.location(member).address.displacement;
        let start = members.iter().map(|&it| displacement(it)).fold(i64::MAX, i64::min);
        let member = |index: usize| GroupMember {
            access: self.effects[index].instruction,
            offset: displacement(index).abs_diff(start),
        };
        let members: Vec<_> = members.iter().map(|&index| member(index)).collect();
        let Location { size, address: SplitAddress { stride, .. }, .. } = *self.location(leader);
        let fits = |&word: &u64| {
            word > size
                && fills_words(&members, size, word)
                && stride.expected().is_none_or(|it| it % word as i64 == 0)
        };
        let field_bytes = [4, 2].into_iter().find(fits).unwrap_or(size);
        let bytes = members.iter().map(|it| it.offset + size).fold(0, u64::max);
        let mut is_used = vec![false; (bytes / field_bytes) as usize];
        for member in &members {
            is_used[(member.offset / field_bytes) as usize] = true;
        }
        let (block, is_store) = (self.block, self.effects[leader].writes);
        let Location { address, object_bytes, drift, .. } = self.location(leader);
        let table = object_bytes
            .filter(|_| !is_store && !matches!(stride, Stride::Exact(_)))
            .and_then(|whole| Table::of(address, start, [bytes, field_bytes], whole));
        InterleaveGroup {
            table,
            drift: *drift,
            members,
            leader: member(leader),
            block,
            is_store,
            stride,
            field_bytes,
            is_used,
        }
    }
}

/// Whether each word that holds a member of `size` bytes is full of members.
fn fills_words(members: &[GroupMember<'_>], size: u64, word: u64) -> bool {
    let is_member = |offset| members.iter().any(|member| member.offset == offset);
    let mut starts = members.iter().map(|member| member.offset / word * word);
    starts.all(|start| (start..start + word).step_by(size as usize).all(is_member))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::analysis::testing::{analyse, names};

    /// The groups of two loads of one lane's four words, with something between them.
    fn load_groups(between: &str, check: impl FnOnce(Vec<&InterleaveGroup<'_>>)) {
        let body = format!(
            "%p = getelementptr [4 x i32], ptr %a, i32 %x
    %q = getelementptr i32, ptr %p, i32 2
    %third = load i32, ptr %q
    {between}
    %first = load i32, ptr %p
    ret void"
        );
        analyse(&body, |it| {
            let groups =
                interleave_groups(it.job, it.item, &it.graph, &it.shapes, AddressForm::Anticipated);
            check(groups.iter().filter(|group| !group.is_store).collect());
        });
    }

    #[test]
    fn neighbours_form_a_group_at_the_first_load() {
        load_groups("store i32 0, ptr %b", |groups| {
            let [group] = groups[..] else { panic!("{} groups", groups.len()) };
            assert_eq!(names(group.members.iter().map(|it| it.access)), ["third", "first"]);
            assert_eq!((group.leader.offset, group.stride), (8, Stride::Exact(16)));
            assert_eq!(group.is_used, [true, false, true]);
        });
    }

    #[test]
    fn no_load_rises_past_what_may_write_it() {
        for (between, count) in [
            ("store i32 0, ptr %q", 1),
            ("store i32 0, ptr %p", 2),
            ("store i32 0, ptr %c", 2),
            ("fence seq_cst", 2),
        ] {
            load_groups(between, |groups| assert_eq!(groups.len(), count, "{between}"));
        }
    }
}
