//! Finds data races in a launch whose groups run one after the other.
//!
//! Each word of shared memory remembers its last write and two reads. Two accesses conflict if they share a
//! byte, one writes, and one is no atomic. That is a race unless a barrier lies between them, or each side
//! has used an atomic there, as locks and flags do. The last rule is generous, so that no race is invented.

use rustc_hash::FxHashMap;
use spirv::StorageClass;

use super::Kernel;
use super::bound::BoundCode;
use crate::ParameterKind;
use crate::abi::{Content, Launch};
use crate::model::Id;

const PAGE_WORDS: u64 = 256;

/// Two accesses that nothing orders, the earlier first.
pub(super) struct Race {
    pub object: Id,
    pub offset: u64,
    pub racers: [Racer; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Racer {
    pub item: [u64; 3],
    pub site: u32,
    pub writes: bool,
}

#[derive(Clone, Copy, Default)]
struct Access {
    /// Groups are numbered through all launches, from 1, so that no launch need clear the words.
    group: u32,
    time: u32,
    site: u32,
    /// The work-item's place in its group.
    item: u16,
    /// A bit for each byte of the word.
    bytes: u8,
    is_atomic: bool,
}

#[derive(Clone, Copy, Default)]
struct Word {
    write: Access,
    /// Of the value that was written, or 0 if that is unknown. It is even once several have written the same.
    digest: u32,
    reads: [Access; 2],
}

/// The last times at which a work-item of the running group synchronised.
#[derive(Clone, Copy, Default)]
struct Item {
    barriers: u32,
    atomic: u32,
    /// The same in all of a sub-group, and in no other.
    sub_group_barrier: u32,
}

#[derive(Clone, Copy)]
struct Object {
    /// Where its words are kept. Buffers go by their addresses, since two parameters may be one.
    start: u64,
    is_local: bool,
}

/// Who has synchronised with whom.
#[derive(Default)]
struct Order {
    /// It ticks at each barrier and atomic.
    clock: u32,
    /// The number of the first group of this launch, and for each group since its index and last atomic.
    first_group: u32,
    groups: Vec<(u64, u32)>,
    items: Vec<Item>,
    barriers: u32,
    last_barrier: u32,
}

#[derive(Default)]
pub(super) struct RaceFinder {
    pub first: Option<Race>,
    /// Some conflict was no race only because its work-items wrote the same value or used atomics.
    pub has_excuses: bool,
    objects: FxHashMap<u32, Object>,
    pages: FxHashMap<u64, Box<[Word]>>,
    order: Order,
    launch: Option<Launch>,
    /// The global id of the running group's first work-item, and the size of a group.
    origin: [u64; 3],
    size: [u64; 3],
}

enum Relation {
    Ordered,
    Excused,
    Unordered,
}

impl Order {
    fn tick(&mut self) -> u32 {
        self.clock = self.clock.saturating_add(1);
        self.clock
    }

    fn relation(&self, earlier: Access, later: Access, is_local: bool) -> Relation {
        let is_current = earlier.group >= self.first_group && self.clock != u32::MAX;
        if earlier.bytes & later.bytes == 0 || !is_current || earlier.is_atomic && later.is_atomic {
            return Relation::Ordered;
        }
        let atomics = if earlier.group == later.group {
            let [first, second] = [earlier, later].map(|it| self.items[usize::from(it.item)]);
            let is_in_step = first.sub_group_barrier == second.sub_group_barrier
                && first.sub_group_barrier > earlier.time;
            if earlier.item == later.item || earlier.time < self.last_barrier || is_in_step {
                return Relation::Ordered;
            }
            [first.atomic, second.atomic]
        } else if is_local {
            return Relation::Ordered;
        } else {
            [earlier, later].map(|it| self.groups[(it.group - self.first_group) as usize].1)
        };
        if atomics.iter().all(|&time| time > earlier.time) {
            Relation::Excused
        } else {
            Relation::Unordered
        }
    }
}

impl RaceFinder {
    pub fn start_launch(&mut self, kernel: &Kernel, code: &BoundCode) {
        // No address has these high bits.
        let own = |id: Id, is_local| {
            (id.0, Object { start: (1 << 31 | u64::from(id.0)) << 32, is_local })
        };
        let parameters = kernel.parameters().iter().filter_map(|it| match it.kind {
            // The elements of an array of descriptors have one id, and cannot be told apart.
            _ if it.array_index.is_some() => None,
            ParameterKind::Buffer => {
                Some((it.id.0, Object { start: code.block.buffer_address(it), is_local: false }))
            }
            ParameterKind::Local => Some(own(it.id, true)),
            _ => None,
        });
        let variables =
            kernel.program.module().variables.iter().filter_map(|it| match it.storage {
                StorageClass::CrossWorkgroup => Some(own(it.id, false)),
                StorageClass::Workgroup
                | StorageClass::Output
                | StorageClass::TaskPayloadWorkgroupEXT => Some(own(it.id, true)),
                _ => None,
            });
        let is_grouped = kernel.signature().stage.as_ref().is_none_or(|stage| stage.is_grouped);
        self.objects.clear();
        self.objects.extend(variables.filter(|_| is_grouped).chain(parameters));
        let order = &mut self.order;
        order.first_group += order.groups.drain(..).len() as u32 + 1;
        (order.clock, self.first, self.has_excuses) = (0, None, false);
        (self.launch, self.size) = (Some(code.launch), code.launch.group_size);
    }

    pub fn start_group(&mut self, index: u64) {
        self.origin = self.origin_of(index);
        let order = &mut self.order;
        order.groups.push((index, 0));
        order.items.clear();
        order.items.resize(self.size.iter().product::<u64>() as usize, Item::default());
        (order.barriers, order.last_barrier) = (0, 0);
    }

    fn origin_of(&self, group: u64) -> [u64; 3] {
        let launch = self.launch.as_ref().expect("a launch has started");
        let ids = spread(group, launch.group_count);
        [0, 1, 2].map(|axis| ids[axis] * self.size[axis] + launch.global_offset[axis])
    }

    fn place_in_group(&self, id: [u64; 3]) -> usize {
        let [x, y, z] =
            [0, 1, 2].map(|axis| id[axis].wrapping_sub(self.origin[axis]).min(self.size[axis] - 1));
        ((z * self.size[1] + y) * self.size[0] + x) as usize
    }

    pub fn barrier(&mut self, id: [u64; 3]) {
        let (place, order) = (self.place_in_group(id), &mut self.order);
        order.items[place].barriers += 1;
        // All have arrived by the time that the first goes on.
        if order.items[place].barriers > order.barriers {
            (order.barriers, order.last_barrier) = (order.barriers + 1, order.tick());
        }
    }

    pub fn start_sub_group_barrier(&mut self) {
        self.order.tick();
    }

    pub fn sub_group_barrier(&mut self, id: [u64; 3]) {
        let place = self.place_in_group(id);
        self.order.items[place].sub_group_barrier = self.order.clock;
    }

    pub fn access(
        &mut self,
        id: [u64; 3],
        site: u32,
        writes: bool,
        [object, offset, bytes, content]: [u64; 4],
    ) {
        let Some(&Object { start, is_local }) =
            self.objects.get(&(object as u32)).filter(|_| self.first.is_none())
        else {
            return;
        };
        let (item, order) = (self.place_in_group(id), &mut self.order);
        let (group, is_atomic) =
            (order.first_group + order.groups.len() as u32 - 1, content == Content::ATOMIC);
        let mut new =
            Access { group, time: order.clock, site, item: item as u16, bytes: 0, is_atomic };
        if is_atomic {
            order.items[item].atomic = order.tick();
            order.groups.last_mut().expect("a group has started").1 = order.clock;
        }
        let digest = if content & 1 == 0 { 0 } else { (content >> 32) as u32 | 3 };
        let (first, end) = (start + offset, start + offset + bytes);
        for index in (first / 4..end.div_ceil(4)).filter(|_| bytes != 0) {
            let (low, high) = (first.saturating_sub(4 * index), (end - 4 * index).min(4));
            new.bytes = (1 << high) - (1 << low);
            let page = self.pages.entry(index / PAGE_WORDS);
            let page = page.or_insert_with(|| vec![Word::default(); PAGE_WORDS as usize].into());
            let word = &mut page[(index % PAGE_WORDS) as usize];
            let relation = |earlier| self.order.relation(earlier, new, is_local);
            let outcome =
                if writes { word.write(new, digest, relation) } else { word.read(new, relation) };
            match outcome {
                Ok(is_excused) => self.has_excuses |= is_excused,
                Err((old, was_write)) => {
                    let racers = [self.racer(old, was_write), Racer { item: id, site, writes }];
                    let offset = (4 * index).max(first) - start;
                    self.first = Some(Race { object: Id(object as u32), offset, racers });
                    return;
                }
            }
        }
    }

    fn racer(&self, access: Access, writes: bool) -> Racer {
        let origin =
            self.origin_of(self.order.groups[(access.group - self.order.first_group) as usize].0);
        let local = spread(access.item.into(), self.size);
        Racer { item: [0, 1, 2].map(|axis| origin[axis] + local[axis]), site: access.site, writes }
    }
}

/// The coordinates of an index that counts with x fastest.
fn spread(index: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [index % width, index / width % height, index / width / height]
}

/// Whether a conflict was excused, or else the access that races and whether it wrote.
type Outcome = Result<bool, (Access, bool)>;

impl Word {
    fn read(&mut self, new: Access, relation: impl Fn(Access) -> Relation) -> Outcome {
        let is_excused = match relation(self.write) {
            Relation::Ordered => false,
            // Several have written the same, and the reader is likely one of them.
            Relation::Unordered if self.digest & 3 != 2 => return Err((self.write, true)),
            _ => true,
        };
        // The latest read, and one by another work-item. A later write conflicts with at least one of them.
        if (self.reads[0].group, self.reads[0].item) != (new.group, new.item) {
            self.reads[1] = self.reads[0];
        }
        self.reads[0] = new;
        Ok(is_excused)
    }

    fn write(
        &mut self,
        new: Access,
        digest: u32,
        relation: impl Fn(Access) -> Relation,
    ) -> Outcome {
        let is_same = digest != 0 && digest == self.digest | 1 && new.bytes == self.write.bytes;
        let (mut is_excused, mut is_repeated) = (false, false);
        for (old, was_write) in [(self.write, true), (self.reads[0], false), (self.reads[1], false)]
        {
            match relation(old) {
                Relation::Ordered => {}
                Relation::Excused => is_excused = true,
                Relation::Unordered if was_write && is_same || is_repeated => {
                    (is_excused, is_repeated) = (true, true)
                }
                Relation::Unordered => return Err((old, was_write)),
            }
        }
        (self.write, self.digest) = (new, digest & !u32::from(is_repeated));
        Ok(is_excused)
    }
}
