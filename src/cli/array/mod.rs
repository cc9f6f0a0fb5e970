//! Arrays: the buffers that the command line reads, makes and saves.

mod npy;
mod number;
mod png;
mod record;

use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Field};
use spirl::Scalar;
use spirl::runtime::Memory;

use crate::input;
use crate::output::Outputs;
pub use number::{is_alike, is_number, parse_numbers, parse_type, stands_for};

/// Elements in C order and in this machine's byte order.
pub struct Array {
    dtype: DType,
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
        Ok(Self { dtype, shape, data })
    }

    pub fn zeros(element: Scalar, shape: Vec<u64>) -> Result<Self> {
        Self::zeroed(number::dtype(element), shape)
    }

    /// `count` copies of a row of numbers.
    pub fn rows(element: Scalar, row: &[u8], count: u64) -> Result<Self> {
        let length = row.len() as u64 / u64::from(element.bits() / 8);
        let mut array =
            Self::zeros(element, if count == 1 { vec![length] } else { vec![count, length] })?;
        array.data.chunks_mut(row.len().max(1)).for_each(|to| to.copy_from_slice(row));
        Ok(array)
    }

    /// Zeros of this array's type.
    pub fn like(&self, shape: Vec<u64>) -> Result<Self> {
        Self::zeroed(self.dtype.clone(), shape)
    }

    /// Zeroed records of `bytes`, with a field for each offset, type and count, and padding between.
    pub fn records(fields: &[(u64, Scalar, u64)], bytes: u64, shape: Vec<u64>) -> Result<Self> {
        let padding = |bytes: u64| {
            let ty = format!("|V{bytes}").parse().ok().filter(|_| bytes > 0)?;
            Some(Field { name: String::new(), dtype: DType::Plain(ty) })
        };
        let (mut record, mut end) = (Vec::new(), 0);
        for (index, &(offset, scalar, count)) in fields.iter().enumerate() {
            let one = number::dtype(scalar);
            let dtype = if count == 1 { one } else { DType::Array(count, one.into()) };
            record.extend(padding(offset - end));
            record.push(Field { name: format!("f{index}"), dtype });
            end = offset + count * u64::from(scalar.bits() / 8);
        }
        record.extend(padding(bytes - end));
        Self::zeroed(DType::Record(record), shape)
    }

    pub fn item_bytes(&self) -> u64 {
        self.dtype.num_bytes().unwrap_or(0) as u64
    }

    /// Its type and shape, for a message.
    pub fn describe(&self) -> String {
        let elements = match self.scalar() {
            Some(ty) if u64::from(ty.bits() / 8) < self.item_bytes() => format!("complex {ty}"),
            Some(ty) => ty.to_string(),
            None => format!("records of {} bytes", self.item_bytes()),
        };
        format!("{elements} of the shape {:?}", self.shape)
    }

    /// The offset and type of each number in an element. An array with no bytes has none.
    pub fn fields(&self) -> Vec<(u64, Scalar)> {
        let mut fields = Vec::new();
        if !self.data.is_empty() {
            npy::visit(&self.dtype, 0, &mut |ty, start| {
                if let Some(number) = number::of_part(ty) {
                    let bytes = start..start + ty.num_bytes().unwrap_or(0);
                    let offsets = bytes.step_by(number.bits() as usize / 8);
                    fields.extend(offsets.map(|offset| (offset as u64, number)));
                }
            });
        }
        fields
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

    /// A copy whose last dimension is cut to `channels`, or filled up to that with the element `fill`.
    pub fn with_channels(&self, channels: u64, fill: &[u8]) -> Result<Self> {
        let (&old, outer) = self.shape.split_last().context("it has no dimensions")?;
        let mut copy = Self::zeroed(self.dtype.clone(), [outer, &[channels]].concat())?;
        let row = |length: u64| (length * self.item_bytes()).max(1) as usize;
        for (to, from) in copy.data.chunks_mut(row(channels)).zip(self.data.chunks(row(old))) {
            for (to, from) in to.iter_mut().zip(from.iter().chain(fill.iter().cycle())) {
                *to = *from;
            }
        }
        Ok(copy)
    }

    /// The type of its numbers, unless its elements are records or text.
    pub fn scalar(&self) -> Option<Scalar> {
        number::scalar(&self.dtype)
    }

    /// Fails for rows of three numbers, which a pointer to vectors of three would misread.
    pub fn check_room_of_four(&self) -> Result<()> {
        ensure!(
            self.scalar().is_none() || self.shape.last() != Some(&3),
            "behind a pointer, a vector of three takes the room of four; add a fourth column"
        );
        Ok(())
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
        let element = self.item_bytes().max(1) as usize;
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
