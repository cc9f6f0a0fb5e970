//! MLIR's view of an array, and a packed copy of one that a shader cannot use where it lies.

use std::ops::Range;
use std::ptr;

use crate::failure::Result;

/// A memref's descriptor. The offset and the strides count elements.
#[repr(C)]
pub struct MemRef<const RANK: usize> {
    allocated: *mut u8,
    aligned: *mut u8,
    offset: i64,
    sizes: [i64; RANK],
    strides: [i64; RANK],
}

/// Runs of adjacent bytes in the caller's memory, which a shader sees end to end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct View {
    start: *mut u8,
    run_bytes: usize,
    /// The count of runs along each axis, and the bytes from one to the next. The last varies fastest.
    axes: [(usize, isize); 3],
}

const UNIT_AXIS: (usize, isize) = (1, 0);

impl<const RANK: usize> MemRef<RANK> {
    pub fn view(&self, element_bytes: usize) -> Result<View> {
        if let Some(size) = self.sizes.iter().find(|&&size| size < 0) {
            return Err(format!("one of its sizes is {size}").into());
        }
        if self.sizes.contains(&0) {
            return View::contiguous(ptr::null_mut(), 0);
        }
        let bytes = |factors: &[i64]| {
            let product = factors.iter().copied().try_fold(element_bytes as i64, i64::checked_mul);
            product.map(|bytes| bytes as isize).ok_or("it does not fit in memory")
        };
        bytes(&self.sizes)?;
        let mut view = View::contiguous(self.aligned, element_bytes)?;
        view.start = view.start.wrapping_offset(bytes(&[self.offset])?);
        for axis in (0..RANK).rev().filter(|&axis| self.sizes[axis] != 1) {
            let (count, step) = (self.sizes[axis] as usize, bytes(&[self.strides[axis]])?);
            bytes(&[self.strides[axis], self.sizes[axis]])?;
            if view.is_contiguous() && step == view.run_bytes as isize {
                view.run_bytes *= count;
            } else {
                view.axes[axis] = (count, step);
            }
        }
        Ok(view)
    }
}

impl View {
    pub fn contiguous(start: *mut u8, bytes: usize) -> Result<Self> {
        if start.is_null() && bytes != 0 {
            return Err("its data is null".into());
        }
        Ok(Self { start, run_bytes: bytes, axes: [UNIT_AXIS; 3] })
    }

    fn is_contiguous(&self) -> bool {
        self.axes == [UNIT_AXIS; 3]
    }

    /// Its memory, if that is contiguous and made of whole, aligned numbers of this size.
    pub fn in_place(&self, unit: usize) -> Option<*mut [u8]> {
        (self.is_contiguous() && (self.start.addr() | self.run_bytes).is_multiple_of(unit))
            .then(|| ptr::slice_from_raw_parts_mut(self.start, self.run_bytes))
    }

    /// From its lowest address to past its highest.
    fn extent(&self) -> Range<usize> {
        let mut extent = self.start.addr()..self.start.addr().saturating_add(self.run_bytes);
        for (count, step) in self.axes {
            let reach = (count - 1) * step.unsigned_abs();
            if step < 0 {
                extent.start = extent.start.saturating_sub(reach);
            } else {
                extent.end = extent.end.saturating_add(reach);
            }
        }
        extent
    }

    /// Whether two views may share a byte. They may also only interleave.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (one, other) = (self.extent(), other.extent());
        one.start.max(other.start) < one.end.min(other.end)
    }

    /// Whether a byte may be in two of its runs, since a step is less than what the smaller ones span.
    pub fn may_repeat(&self) -> bool {
        let mut axes = self.axes.map(|(count, step)| (step.unsigned_abs(), count));
        axes.sort_unstable();
        let mut span = self.run_bytes;
        axes.into_iter().filter(|&(_, count)| count > 1).any(|(step, count)| {
            let repeats = step < span;
            span = span.saturating_add(step * (count - 1));
            repeats
        })
    }

    /// Visits each run, with its offset in a packed copy.
    fn each_run(&self, mut visit: impl FnMut(*mut u8, usize)) {
        let steps = |from: *mut u8, (count, step): (usize, isize)| {
            (0..count as isize).map(move |index| from.wrapping_offset(index * step))
        };
        let [slices, rows, columns] = self.axes;
        let runs = steps(self.start, slices)
            .flat_map(|slice| steps(slice, rows))
            .flat_map(|row| steps(row, columns));
        runs.enumerate().for_each(|(index, run)| visit(run, index * self.run_bytes));
    }
}

/// A view's bytes with no gaps.
pub struct Packed {
    pub view: View,
    /// What the shader works on, in words for their alignment.
    words: Vec<u64>,
    original: Vec<u8>,
}

impl Packed {
    /// # Safety
    /// The view's memory is live.
    pub unsafe fn new(view: View) -> Result<Self> {
        let bytes = view.axes.iter().fold(view.run_bytes, |bytes, axis| bytes * axis.0);
        let (mut words, mut original) = (Vec::new(), Vec::new());
        words.try_reserve_exact(bytes.div_ceil(8))?;
        original.try_reserve_exact(bytes)?;
        words.resize(bytes.div_ceil(8), 0_u64);
        view.each_run(|run, _| {
            // SAFETY: the caller vouches for the run.
            original.extend_from_slice(unsafe { std::slice::from_raw_parts(run, view.run_bytes) })
        });
        // SAFETY: both hold that many bytes.
        unsafe { words.as_mut_ptr().cast::<u8>().copy_from(original.as_ptr(), bytes) };
        Ok(Self { view, words, original })
    }

    /// The copy, filled up with zeros to whole numbers of this size. MLIR reaches narrow elements through
    /// 32-bit words.
    pub fn bytes(&mut self, unit: usize) -> *mut [u8] {
        let length = self.original.len().next_multiple_of(unit).min(size_of_val(&*self.words));
        ptr::slice_from_raw_parts_mut(self.words.as_mut_ptr().cast(), length)
    }

    /// What the shader has left in the copy.
    fn results(&self) -> &[u8] {
        // SAFETY: the words hold these bytes, and no shader runs while the copy is borrowed.
        unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), self.original.len()) }
    }

    fn has_changed(&self) -> bool {
        self.results() != self.original
    }

    /// Visits each byte that the shader changed, with its place in the view.
    fn each_change(&self, mut visit: impl FnMut(*mut u8, u8)) {
        if !self.has_changed() {
            return;
        }
        self.view.each_run(|run, offset| {
            let results = &self.results()[offset..][..self.view.run_bytes];
            let pairs = results.iter().zip(&self.original[offset..]);
            for (index, (&new, _)) in pairs.enumerate().filter(|(_, (new, old))| new != old) {
                visit(run.wrapping_add(index), new);
            }
        });
    }

    /// Writes back only what the shader changed, so that an input may be read-only.
    ///
    /// # Safety
    /// The view's memory is live, and nothing else uses what the shader changed.
    pub unsafe fn unpack(self) {
        // SAFETY: the byte is inside the view, which the caller vouches for.
        self.each_change(|place, new| unsafe { place.write(new) });
    }
}

/// A copy in which the shader changed a byte that is also elsewhere among the copies. It did not see the
/// change there, so its results may be wrong.
pub fn changed_where_shared(copies: &[Packed]) -> Option<&Packed> {
    let may_share = |copy: &&Packed| {
        let overlaps =
            |other: &Packed| other.view != copy.view && other.view.may_overlap(&copy.view);
        copy.view.may_repeat() || copies.iter().any(overlaps)
    };
    let sharers: Vec<_> = copies.iter().filter(may_share).collect();
    if !sharers.iter().any(|copy| copy.has_changed()) {
        return None;
    }
    let shared = shared_ranges(sharers.iter().map(|copy| copy.view));
    let is_shared = |address: usize| {
        let next = shared.partition_point(|range| range.end <= address);
        shared.get(next).is_some_and(|range| range.contains(&address))
    };
    sharers.into_iter().find(|copy| {
        let mut is_found = false;
        copy.each_change(|place, _| is_found |= is_shared(place.addr()));
        is_found
    })
}

/// The addresses that lie in more than one run, as disjoint ranges in order.
fn shared_ranges(views: impl Iterator<Item = View>) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    for view in views {
        view.each_run(|run, _| runs.push(run.addr()..run.addr() + view.run_bytes));
    }
    runs.sort_by_key(|run| run.start);
    let (mut shared, mut covered) = (Vec::<Range<usize>>::new(), 0);
    for run in runs {
        let start = shared.last().map_or(run.start, |last| last.end.max(run.start));
        let twice = start..covered.min(run.end);
        covered = covered.max(run.end);
        if !twice.is_empty() {
            shared.push(twice);
        }
    }
    shared
}
