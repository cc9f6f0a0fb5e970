//! MLIR's view of an array, and a packed copy of one that a shader cannot use where it lies.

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

    /// Writes back only what the shader changed, so that an input may be read-only, repeat its
    /// elements, or share them with an output.
    ///
    /// # Safety
    /// The view's memory is live, and nothing else uses what the shader changed.
    pub unsafe fn unpack(mut self) {
        // SAFETY: the words hold these bytes, and the shader is done with them.
        let results = unsafe { &*self.bytes(1) };
        if *results == *self.original {
            return;
        }
        self.view.each_run(|run, offset| {
            let pairs =
                results[offset..][..self.view.run_bytes].iter().zip(&self.original[offset..]);
            for (index, (&new, _)) in pairs.enumerate().filter(|(_, (new, old))| new != old) {
                // SAFETY: the byte is inside the run, which the caller vouches for.
                unsafe { run.add(index).write(new) };
            }
        });
    }
}
