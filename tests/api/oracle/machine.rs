//! The reference: the state of a launch, which each work-item changes by itself.
//!
//! A statement is carried out for one work-item after another before the next begins. That is a
//! valid schedule for a kernel without races, and in it a barrier has nothing to do.

use std::array;

use super::arrays::{Array, PACKED, Space, TWIN};
use super::generate::Program;
use super::launch::Launch;

pub const POINTERS: usize = 3;

/// What a work-item is on its way to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    Break,
    Continue,
    /// The statements that record the variables.
    Finish,
    Return,
}

/// An array and an offset in bytes.
pub type Address = (usize, usize);

pub struct Item {
    pub local: [u64; 3],
    /// The bits of each component of each variable.
    pub variables: Vec<u64>,
    pub pointers: [Address; POINTERS],
    pub flow: Flow,
}

pub struct Machine {
    pub launch: Launch,
    pub sub_group_size: usize,
    pub group: [u64; 3],
    /// The size of this group, which may be a smaller last one.
    pub size: [u64; 3],
    /// In the order of their linear local ids.
    pub items: Vec<Item>,
    arrays: Vec<Array>,
    /// By array. A private one holds each work-item's copy in turn.
    memory: Vec<Vec<u8>>,
}

pub fn from_bytes(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Every place in a box, with x fastest.
fn places([x, y, z]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..x * y * z).map(move |at| [at % x, at / x % y, at / x / y])
}

impl Machine {
    /// The contents of all arrays after a launch that starts with `memory`.
    pub fn run(
        program: &Program,
        launch: &Launch,
        sub_group_size: usize,
        memory: Vec<Vec<u8>>,
    ) -> Vec<Vec<u8>> {
        let mut this = Self {
            launch: launch.clone(),
            sub_group_size,
            group: [0; 3],
            size: [0; 3],
            items: Vec::new(),
            arrays: program.arrays.clone(),
            memory,
        };
        let Launch { size, group_size, .. } = this.launch;
        for group in places(array::from_fn(|axis| size[axis].div_ceil(group_size[axis]))) {
            let left = |axis: usize| size[axis] - group[axis] * group_size[axis];
            (this.group, this.size) = (group, array::from_fn(|it| left(it).min(group_size[it])));
            let item = |local| Item {
                local,
                variables: vec![0; program.cells],
                pointers: [(0, 0); _],
                flow: Flow::Next,
            };
            this.items = places(this.size).map(item).collect();
            let everyone: Vec<_> = (0..this.items.len()).collect();
            (program.meaning.run)(&mut this, &everyone);
        }
        this.memory
    }

    pub fn global_id(&self, item: usize, axis: usize) -> u64 {
        let start = self.launch.offset[axis] + self.group[axis] * self.launch.group_size[axis];
        start + self.items[item].local[axis]
    }

    /// Where a work-item's address leads. Two pointers are equal if this is.
    pub fn resolve(&self, item: usize, (array, offset): Address) -> Address {
        let it = &self.arrays[array];
        match it.space {
            Space::Private => (array, item * it.slots as usize * it.stride() + offset),
            _ if array == TWIN && self.launch.aliases => (PACKED, offset),
            _ => (array, offset),
        }
    }

    pub fn read(&self, item: usize, address: Address, bits: u32) -> u64 {
        let (array, offset) = self.resolve(item, address);
        from_bytes(&self.memory[array][offset..][..bits as usize / 8])
    }

    pub fn write(&mut self, item: usize, address: Address, bits: u32, value: u64) {
        let ((array, offset), length) = (self.resolve(item, address), bits as usize / 8);
        self.memory[array][offset..][..length].copy_from_slice(&value.to_le_bytes()[..length]);
    }

    /// Those of the work-items that have not jumped away.
    pub fn running(&self, items: &[usize]) -> Vec<usize> {
        items.iter().copied().filter(|&item| self.items[item].flow == Flow::Next).collect()
    }

    /// Ends a kind of jump for the work-items that made it.
    pub fn land(&mut self, items: &[usize], jump: Flow) {
        for &item in items {
            if self.items[item].flow == jump {
                self.items[item].flow = Flow::Next;
            }
        }
    }
}
