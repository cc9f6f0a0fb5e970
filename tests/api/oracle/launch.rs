//! A random launch, and how the compiled kernel runs it: in a child process, between guard pages.
#![allow(unsafe_code)]

use std::{array, ptr, slice};

use fastrand::Rng;
use spirl::runtime::{Argument, Dispatch, Grid};
use spirl::{Compiler, Module};

use super::arrays::{ARRAYS, Array, MOST_GROUP_ITEMS, PACKED, Role, Space, TWIN};
use super::generate::Kernel;
use super::machine::Machine;

/// A multiple of every page size.
const GUARD_BYTES: usize = 1 << 16;
/// A kernel that computes for this long is in an endless loop.
const PATIENCE: libc::itimerval = libc::itimerval {
    it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
    it_value: libc::timeval { tv_sec: 0, tv_usec: 250_000 },
};

#[derive(Clone, Debug)]
pub struct Launch {
    cpu: &'static str,
    width: Option<u32>,
    pub dimensions: usize,
    pub size: [u64; 3],
    pub group_size: [u64; 3],
    pub offset: [u64; 3],
    /// The elements of each input array.
    pub length: u64,
    pub scalars: [u32; 2],
    pub aliases: bool,
    /// Compiles for the exact sizes and scalars.
    eager: bool,
    /// Otherwise the grid is one group, whose size the compiler does not learn.
    gives_group_size: bool,
    /// Otherwise the compiler knows nothing of the buffers.
    gives_buffer_sizes: bool,
    /// Whether the guard pages follow the buffers or precede them.
    guards_end: bool,
}

fn cpus() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("x86-64", true),
        ("x86-64-v3", is_x86_feature_detected!("avx2")),
        ("x86-64-v4", is_x86_feature_detected!("avx512vl")),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [];
    levels.into_iter().filter_map(|(name, runs)| runs.then_some(name)).chain(["native"]).collect()
}

impl Launch {
    pub fn new(rng: &mut Rng) -> Self {
        let width = rng.bool().then(|| 1 << rng.u32(0..7));
        let lanes = u64::from(width.unwrap_or_else(|| 4 << rng.u32(0..5)));
        let along = [1, 3, lanes.max(2) - 1, lanes, lanes, lanes, lanes + 1, 2 * lanes];
        let (dimensions, mut room) = (rng.choice([1, 1, 2, 2, 3]).unwrap(), MOST_GROUP_ITEMS);
        let group_size = array::from_fn(|axis| {
            let sizes = if axis == 0 { along } else { [1, 2, 2, 3, 4, 4, 8, 16] };
            let size = if axis < dimensions { rng.choice(sizes).unwrap().min(room) } else { 1 };
            room /= size;
            size
        });
        let (gives_group_size, is_ragged, is_offset) =
            (rng.u8(..6) > 0, rng.u8(..3) == 0, rng.u8(..3) == 0);
        let size = array::from_fn(|axis| match axis < dimensions && gives_group_size {
            true => {
                let missing = if is_ragged { rng.u64(..group_size[axis]) } else { 0 };
                group_size[axis] * rng.u64(1..=3 - axis as u64) - missing
            }
            false => group_size[axis],
        });
        let offsets = [0, 1, 5, 250, (1 << 31) - 7, (1 << 32) - 9];
        Self {
            cpu: rng.choice(cpus()).unwrap(),
            width,
            dimensions,
            size,
            group_size,
            offset: array::from_fn(|axis| {
                if is_offset && axis < dimensions { rng.choice(offsets).unwrap() } else { 0 }
            }),
            length: rng.u64(1..3 * size.iter().product::<u64>() + 300),
            scalars: [rng.u32(..8), rng.u32(..=size[0] as u32 + 2)],
            aliases: rng.u8(..3) == 0,
            eager: rng.bool(),
            gives_group_size,
            gives_buffer_sizes: rng.u8(..5) > 0,
            guards_end: rng.bool(),
        }
    }

    /// What an array holds at the start.
    pub fn contents(&self, array: usize) -> Vec<u8> {
        let Array { space, role, bits, slots, .. } = ARRAYS[array];
        let elements = match (role, space) {
            (Role::Input, _) => self.length,
            (Role::Counters, _) => slots,
            (_, Space::Global) => slots * self.size.iter().product::<u64>(),
            _ => slots * self.group_size.iter().product::<u64>(),
        };
        let mut bytes = vec![0; (elements * u64::from(bits / 8)) as usize];
        Rng::with_seed(array as u64).fill(&mut bytes);
        bytes
    }

    /// Compiles and runs a module, and compares every buffer with what `kernel` means.
    pub fn check(&self, module: Module, kernel: &Kernel) -> Result<(), String> {
        let is_taken = |array: &Array| kernel.source.contains(&array.declaration());
        let arrays =
            || ARRAYS.iter().enumerate().filter(|(_, it)| it.is_parameter() && is_taken(it));
        let buffers: Vec<_> =
            arrays().map(|(at, _)| Guarded::new(&self.contents(at), self.guards_end)).collect();
        let argument = |(at, array): (usize, &Array)| {
            let bytes = buffers[if at == TWIN && self.aliases { PACKED } else { at }].bytes;
            match array.space {
                Space::Passed => Argument::Local(bytes.len() as u64),
                _ if self.gives_buffer_sizes => Argument::Buffer(bytes),
                _ => Argument::Pointer(bytes.cast()),
            }
        };
        let scalars = [self.length as u32, self.scalars[0], self.scalars[1]].map(u32::to_ne_bytes);
        let scalars = scalars.iter().map(|bytes| Argument::Value(bytes));
        let arguments: Vec<_> = arrays().map(argument).chain(scalars).collect();
        let dispatch = self.prepare(module, &arguments).map_err(|error| error.to_string())?;
        run_apart(&dispatch)?;

        let expected =
            Machine::run(&kernel.meaning, self, dispatch.interface().sub_group_size as usize);
        for (at, array) in arrays().filter(|(_, it)| it.space == Space::Global) {
            // SAFETY: the mapping is live, and the child that wrote to it has ended.
            let (found, size) = (unsafe { &*buffers[at].bytes }, array.bits as usize / 8);
            let mut pairs = found.chunks(size).zip(expected[at].chunks(size)).enumerate();
            if let Some((index, (found, expected))) = pairs.find(|(_, pair)| pair.0 != pair.1) {
                return Err(format!("{}[{index}] is {found:?}, not {expected:?}", array.name));
            }
        }
        Ok(())
    }

    fn prepare(&self, module: Module, arguments: &[Argument]) -> spirl::Result<Dispatch> {
        let compiler = Compiler::for_cpu(self.cpu)?;
        let compiler = self.width.map_or(Ok(compiler.clone()), |it| compiler.with_width(it))?;
        let program = crate::support::program(module, |options| {
            (options.compiler, options.threads, options.eager) = (compiler, 1, self.eager);
        });
        let [size, group_size, offset] =
            [&self.size, &self.group_size, &self.offset].map(|it| &it[..self.dimensions]);
        let grid = Grid::items(size).with_offset(offset);
        let grid = if self.gives_group_size { grid.with_group_size(group_size) } else { grid };
        program.kernel(None)?.prepare(grid, arguments)
    }
}

/// Runs all groups in a child process, so that a fault or an endless loop is only a failed case.
fn run_apart(dispatch: &Dispatch) -> Result<(), String> {
    let scratch = Guarded::new(&vec![0xa5; dispatch.scratch_bytes()], true);
    let mut status = 0;
    // SAFETY: the child takes no lock, and whatever the kernel does to its memory ends with it.
    unsafe {
        let child = libc::fork();
        assert!(child >= 0, "cannot fork");
        if child == 0 {
            libc::setitimer(libc::ITIMER_VIRTUAL, &PATIENCE, ptr::null_mut());
            let result = dispatch.run_groups(0..dispatch.groups(), &mut *scratch.bytes);
            libc::_exit(result.is_err().into());
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    if status == 0 { Ok(()) } else { Err(format!("the run ended with wait status {status}")) }
}

/// Bytes that a child process shares, with pages that fault next to one of their ends.
struct Guarded {
    mapping: *mut [u8],
    bytes: *mut [u8],
}

impl Guarded {
    fn new(contents: &[u8], guards_end: bool) -> Self {
        let usable = contents.len().next_multiple_of(GUARD_BYTES);
        let (length, flags) = (usable + 2 * GUARD_BYTES, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
        // SAFETY: all of this stays within the fresh mapping.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), length, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(start, libc::MAP_FAILED);
            let inner = start.add(GUARD_BYTES);
            assert_eq!(libc::mprotect(inner, usable, libc::PROT_READ | libc::PROT_WRITE), 0);
            let first = inner.add(if guards_end { usable - contents.len() } else { 0 });
            let bytes = slice::from_raw_parts_mut(first.cast(), contents.len());
            bytes.copy_from_slice(contents);
            Self { mapping: ptr::slice_from_raw_parts_mut(start.cast(), length), bytes }
        }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing uses it any more.
        unsafe { libc::munmap(self.mapping.cast(), self.mapping.len()) };
    }
}
