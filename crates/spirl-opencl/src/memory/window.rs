//! Boxes of bytes. Every read, write, copy and fill is one or two of these, whatever it is made on.

use opencl_sys::*;

use super::Memory;
use crate::ffi::{Address, Object, Ref, Result, require};
use crate::queue::Command;

/// The bytes of a row, the rows of a slice, and the slices.
pub type Extent = [usize; 3];
/// The bytes from one row to the next, and from one slice to the next.
pub type Pitches = [usize; 2];

/// Rows that lie in rising order, and inside the memory that they were cut from.
pub struct Window {
    pub start: Address,
    pub extent: Extent,
    pub pitches: Pitches,
    /// Keeps an object's bytes for as long as a command needs them.
    _owner: Option<Ref<Memory>>,
}

/// Memory to cut a window from.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// The application's, which it keeps valid until the command has ended.
    Host(Address),
    Object(&'a Object<Memory>),
}

/// The pitches that the application gave, in which 0 means no gap.
pub fn settle_pitches([width, height, _]: Extent, [row, slice]: Pitches) -> Option<Pitches> {
    let or_packed =
        |given, packed| if given == 0 { Some(packed) } else { (given >= packed).then_some(given) };
    let row = or_packed(row, width)?;
    Some([row, or_packed(slice, row.checked_mul(height)?)?])
}

/// The bytes up to a place in a box.
pub fn distance([x, y, z]: [usize; 3], [row, slice]: Pitches) -> Option<usize> {
    z.checked_mul(slice)?.checked_add(y.checked_mul(row)?)?.checked_add(x)
}

impl Place<'_> {
    pub fn line(self, offset: usize, bytes: usize) -> Result<Window> {
        self.cut(offset, bytes, [bytes, 1, 1], [bytes; 2])
    }

    pub fn window(self, origin: [usize; 3], extent: Extent, pitches: Pitches) -> Result<Window> {
        require(!extent.contains(&0), CL_INVALID_VALUE)?;
        let pitches = settle_pitches(extent, pitches).ok_or(CL_INVALID_VALUE)?;
        let span = distance([extent[0], extent[1] - 1, extent[2] - 1], pitches);
        let (offset, span) = distance(origin, pitches).zip(span).ok_or(CL_INVALID_VALUE)?;
        self.cut(offset, span, extent, pitches)
    }

    /// A window with no gaps, whose sizes have been checked as another's.
    pub fn packed(self, offset: usize, extent: Extent) -> Result<Window> {
        self.window([offset, 0, 0], extent, [0; 2])
    }

    fn cut(self, offset: usize, span: usize, extent: Extent, pitches: Pitches) -> Result<Window> {
        let (base, size, owner) = match self {
            Self::Host(address) => (address, isize::MAX as usize, None),
            Self::Object(memory) => (memory.address, memory.size, Some(memory.share())),
        };
        let is_inside = offset.checked_add(span).is_some_and(|end| end <= size);
        require(!base.is_null() && is_inside, CL_INVALID_VALUE)?;
        Ok(Window { start: base.offset(offset), extent, pitches, _owner: owner })
    }
}

impl Window {
    fn rows(&self) -> impl Iterator<Item = Address> {
        let (start, [_, rows, slices], [row, slice]) = (self.start, self.extent, self.pitches);
        (0..slices).flat_map(move |z| (0..rows).map(move |y| start.offset(z * slice + y * row)))
    }

    /// Whether a byte is in both of two windows whose rows are alike.
    fn overlaps(&self, other: &Self) -> bool {
        let (mut ours, mut theirs) = (self.rows().peekable(), other.rows().peekable());
        while let Some((&our, &their)) = ours.peek().zip(theirs.peek()) {
            if our.0.addr().abs_diff(their.0.addr()) < self.extent[0] {
                return true;
            }
            let _passed = if our < their { ours.next() } else { theirs.next() };
        }
        false
    }

    /// Copies in a window whose rows are as many and as long.
    pub fn copy_from(&self, source: &Self) {
        for (to, from) in self.rows().zip(source.rows()) {
            // SAFETY: both rows are inside live memory.
            unsafe { to.0.copy_from(from.0, self.extent[0]) };
        }
    }

    /// A copy between this and the host, which may name the very same bytes.
    pub fn transfer(self, kind: cl_command_type, target: Self) -> Command {
        Command::new(kind, move || target.copy_from(&self))
    }

    pub fn copy(self, kind: cl_command_type, target: Self) -> Result<Command> {
        require(!self.overlaps(&target), CL_MEM_COPY_OVERLAP)?;
        Ok(self.transfer(kind, target))
    }

    /// Repeats a pattern, whose size is a power of two that divides the rows'.
    pub fn fill(self, kind: cl_command_type, pattern: &[u8]) -> Command {
        const BLOCK_BYTES: usize = 16 << 10;
        let block = pattern.repeat(self.extent[0].min(BLOCK_BYTES).div_ceil(pattern.len()));
        Command::new(kind, move || {
            let (window, width) = (&self, self.extent[0]);
            for row in window.rows() {
                for done in (0..width).step_by(BLOCK_BYTES) {
                    let bytes = block.len().min(width - done);
                    // SAFETY: the row is inside live memory.
                    unsafe { row.offset(done).0.copy_from_nonoverlapping(block.as_ptr(), bytes) };
                }
            }
        })
    }
}
