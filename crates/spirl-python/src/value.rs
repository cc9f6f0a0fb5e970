//! Packs Python's numbers, sequences and dicts as the members of a block or a struct lie.

use half::f16;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use spirl::Scalar;
use spirl::runtime::Member;

use crate::array::Array;
use crate::error::{Result, usage};

/// Zeroed bytes that grow as they are written, aligned for any type.
#[derive(Default)]
pub struct Packed {
    chunks: Vec<Chunk>,
    length: usize,
}

#[derive(Clone, Copy)]
#[repr(align(128))]
struct Chunk([u8; 128]);

/// The bytes of a number. An integer may have either sign where the type does not tell.
pub fn number(ty: Scalar, object: &Bound<PyAny>) -> Result<[u8; 8]> {
    let does_not_fit = || usage(format_args!("{object} does not fit {ty}"));
    if !ty.is_float() {
        let (value, half) = (object.extract::<i128>()?, 1_i128 << (ty.bits() - 1).min(63));
        let least = if let Scalar::Unsigned(_) = ty { 0 } else { -half };
        return (least..2 * half)
            .contains(&value)
            .then_some((value as u64).to_le_bytes())
            .ok_or_else(does_not_fit);
    }
    let value: f64 = object.extract()?;
    let (bits, is_finite) = match ty.bits() {
        16 => (f16::from_f64(value).to_bits().into(), f16::from_f64(value).is_finite()),
        32 => ((value as f32).to_bits().into(), (value as f32).is_finite()),
        _ => (value.to_bits(), value.is_finite()),
    };
    (is_finite == value.is_finite()).then_some(bits.to_le_bytes()).ok_or_else(does_not_fit)
}

type Fields<'py> = Vec<(String, Bound<'py, PyAny>)>;

/// The named parts of a dict, or of one of NumPy's records.
fn fields<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Fields<'py>>> {
    let names = match object.cast::<PyDict>() {
        Ok(dict) => dict.keys().extract()?,
        Err(_) if object.hasattr("dtype")? && object.getattr("ndim")?.eq(0)? => {
            object.getattr("dtype")?.getattr("names")?.extract::<Option<Vec<String>>>()?
        }
        Err(_) => None,
    };
    let field = |name: String| object.get_item(&name).map(|it| (name, it));
    names.map(|names| names.into_iter().map(field).collect()).transpose()
}

impl Packed {
    pub fn of_length(length: u64) -> Self {
        let mut this = Self::default();
        this.write(length, &[]);
        this
    }

    #[allow(unsafe_code)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the chunks are bytes without padding, and hold at least so many.
        unsafe { std::slice::from_raw_parts(self.chunks.as_ptr().cast(), self.length) }
    }

    pub fn write(&mut self, offset: u64, bytes: &[u8]) {
        self.length = self.length.max(offset as usize + bytes.len());
        self.chunks.resize(self.length.div_ceil(size_of::<Chunk>()), Chunk([0; _]));
        for (at, &byte) in (offset as usize..).zip(bytes) {
            self.chunks[at / size_of::<Chunk>()].0[at % size_of::<Chunk>()] = byte;
        }
    }

    /// Writes an object where a member lies. Arrays whose addresses that takes are added to `addressed`.
    pub fn fill<'py>(
        &mut self,
        member: Member,
        object: &Bound<'py, PyAny>,
        addressed: &mut Vec<Array<'py>>,
    ) -> Result<()> {
        if member.offset > u32::MAX.into() {
            return Err(usage("it lies past 4 GiB; give an array"));
        }
        if let Some(ty) = member.scalar() {
            self.write(member.offset, &number(ty, object)?[..ty.bytes().min(8) as usize]);
        } else if member.is_address() {
            addressed
                .extend((!object.is_none()).then(|| Array::new(object, 16, true)).transpose()?);
            let array = addressed.last().filter(|_| !object.is_none());
            self.write(
                member.offset,
                &array.map_or(0, |it| it.bytes().expose_provenance()).to_le_bytes(),
            );
        } else if let Some(fields) = fields(object)? {
            for (name, field) in fields {
                self.fill(member.named(&name)?, &field, addressed).map_err(|it| it.about(name))?;
            }
        } else {
            let items = match object.len() {
                Ok(_) if !object.is_instance_of::<PyString>() => {
                    object.try_iter()?.collect::<PyResult<_>>()?
                }
                _ => vec![object.clone()],
            };
            for (part, item) in parts(member, &items)?.into_iter().zip(&items) {
                self.fill(part, item, addressed)?;
            }
        }
        Ok(())
    }
}

/// What the items of a sequence stand for: all the numbers of a member, or else its own parts.
fn parts<'m>(member: Member<'m>, items: &[Bound<PyAny>]) -> Result<Vec<Member<'m>>> {
    if items.iter().all(|it| it.len().is_err() || it.is_instance_of::<PyString>()) {
        return Ok(member.numbers(items.len())?);
    }
    let parts: Vec<_> = match (member.stride(), member.length()) {
        (None, _) => member.members().into_iter().map(|it| it.1).collect(),
        (_, length) => {
            // As with a dict, the structs that are left out of an array are zeros.
            let may_end = fields(&items[0])?.is_some();
            let length = length.filter(|_| !may_end).unwrap_or(items.len() as u64);
            (0..length.min(items.len() as u64 + 1))
                .map_while(|index| member.element(index))
                .collect()
        }
    };
    if parts.len() != items.len() {
        let own = member.length().unwrap_or(parts.len() as u64);
        return Err(usage(format_args!("it has {own} parts, and was given {}", items.len())));
    }
    Ok(parts)
}
