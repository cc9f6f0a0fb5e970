//! Arrays: the buffers that the command line reads, makes and saves.

mod item;
mod npy;
mod number;
mod png;

use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::DType;
use spirl::Scalar;
use spirl::array::{Item, View};
use spirl::runtime::Memory;

use crate::input;
use crate::output::Outputs;
pub use number::{is_number, parse_numbers, parse_type};

/// Elements in C order and in this machine's byte order.
pub struct Array {
    dtype: DType,
    pub item: Item,
    pub shape: Vec<u64>,
    pub data: Memory,
}

impl Array {
    fn zeroed(dtype: DType, shape: Vec<u64>) -> Result<Self> {
        let element = dtype.num_bytes().context("its elements have no fixed size")?;
        let bytes =
            shape.iter().try_fold(element as u64, |bytes, &length| bytes.checked_mul(length));
        let bytes = bytes.context("its size does not fit in 64 bits")?;
        let data = Memory::zeroed(bytes as usize)
            .with_context(|| format!("cannot allocate {bytes} bytes"))?;
        Ok(Self { item: item::of(&dtype), dtype, shape, data })
    }

    pub fn zeros(element: Scalar, shape: Vec<u64>) -> Result<Self> {
        Self::zeroed(number::dtype(element), shape)
    }

    /// `count` copies of a row of numbers.
    pub fn rows(element: Scalar, row: &[u8], count: u64) -> Result<Self> {
        let length = row.len() as u64 / element.bytes();
        let mut array =
            Self::zeros(element, if count == 1 { vec![length] } else { vec![count, length] })?;
        array.data.chunks_mut(row.len().max(1)).for_each(|to| to.copy_from_slice(row));
        Ok(array)
    }

    /// Zeros of any type.
    pub fn of(item: &Item, shape: Vec<u64>) -> Result<Self> {
        Self::zeroed(item::dtype(item), shape)
    }

    #[allow(unsafe_code)]
    pub fn view(&self) -> View<'_> {
        // SAFETY: the memory is ours, and only a launch writes it, during which no view is used.
        unsafe { View::from_raw(self.bytes(), &self.item, &self.shape) }
    }

    /// Reads a `.npy` or `.png` file, whatever its name says.
    pub fn load(path: &Path) -> Result<Self> {
        input::read_with(path, Self::read)
    }

    fn read(mut file: impl Read) -> Result<Self> {
        let mut magic = Vec::new();
        file.by_ref().take(4).read_to_end(&mut magic)?;
        let whole = magic.as_slice().chain(file);
        match magic.as_slice() {
            b"\x93NUM" => npy::read(whole),
            b"\x89PNG" => png::read(whole),
            b"" => bail!("it is empty"),
            [b'P', b'K', ..] => {
                bail!("it is a zip or .npz archive; save one array with numpy.save")
            }
            _ => bail!("it is neither a .npy nor a .png file"),
        }
    }

    /// Its memory, for a kernel to read and write.
    pub fn bytes(&self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.data.address(), self.data.len())
    }

    pub fn copy(&self) -> Result<Self> {
        let mut copy = Self::zeroed(self.dtype.clone(), self.shape.clone())?;
        copy.data.copy_from_slice(&self.data);
        Ok(copy)
    }

    /// The type of its numbers, unless its elements are records or text.
    pub fn scalar(&self) -> Option<Scalar> {
        self.item.scalar()
    }

    /// Fails if [`Array::save`] would for the array's form, so that no run is wasted.
    pub fn check_savable(&self, path: &Path) -> Result<()> {
        if input::has_suffix(path, "png") {
            return png::format(self).map(drop);
        }
        let is_npy = path.extension().is_none() || input::has_suffix(path, "npy");
        ensure!(is_npy, "an array is saved as .npy or .png, or printed with -");
        Ok(())
    }

    /// Writes a `.png` or `.npy` file, or prints the numbers for `-`.
    pub fn save(&self, path: &Path, outputs: &mut Outputs) -> Result<()> {
        outputs.add_with(path, |out| {
            if input::is_standard(path) {
                self.print(out)
            } else if input::has_suffix(path, "png") {
                png::write(self, out)
            } else {
                npy::write(self, out)
            }
        })
    }

    /// The contents of a `.npy` file.
    pub fn to_npy(&self) -> io::Result<Vec<u8>> {
        let mut file = Vec::new();
        npy::write(self, &mut file).map(|()| file)
    }

    /// Prints a line for each run of the last dimension, or for each record.
    fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let element = self.item.bytes().max(1) as usize;
        let columns = self.shape.last().filter(|_| matches!(self.dtype, DType::Plain(_)));
        for row in self.data.chunks(element.saturating_mul(*columns.unwrap_or(&1) as usize).max(1))
        {
            let mut words = Vec::new();
            for element in row.chunks(element) {
                npy::visit(&self.dtype, 0, &mut |ty, offset| {
                    words.extend(number::spell(ty, &element[offset..]));
                });
            }
            writeln!(out, "{}", words.join(" "))?;
        }
        Ok(())
    }
}
