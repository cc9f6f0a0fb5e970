//! NumPy's arrays, and any other object with a buffer, as dense memory.

use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods, npyffi};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use spirl::Scalar;
use spirl::array::{Field, Item, View};

use crate::error::{Result, usage};

pub struct Array<'py> {
    dense: Bound<'py, PyUntypedArray>,
    /// What the caller gave, if that is strided, misaligned or byte-swapped, and `dense` is a copy.
    original: Option<Bound<'py, PyUntypedArray>>,
    pub is_written: bool,
    item: Item,
    shape: Vec<u64>,
}

fn helper<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("spirl._arrays")?.getattr(name)
}

/// The array that shares an object's memory, if it has any to share.
pub fn shared<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyUntypedArray>>> {
    if let Ok(array) = object.cast::<PyUntypedArray>() {
        return Ok(Some(array.clone()));
    }
    Ok(helper(object.py(), "shared")?.call1((object,))?.cast_into().ok())
}

#[allow(unsafe_code)]
fn header<'a>(array: &'a Bound<PyUntypedArray>) -> &'a npyffi::PyArrayObject_fields {
    // SAFETY: the object is a live array, and this thread is attached.
    unsafe { &(*array.as_array_ptr()).fields }
}

impl<'py> Array<'py> {
    pub fn new(object: &Bound<'py, PyAny>, alignment: u64, is_written: bool) -> Result<Self> {
        let Some(given) = shared(object)? else {
            return Err(usage(format_args!(
                "it takes an array, and was given {}",
                object.get_type().name()?
            )));
        };
        if is_written && header(&given).flags & npyffi::NPY_ARRAY_WRITEABLE == 0 {
            return Err(usage("the kernel may write it, and the array is read-only"));
        }
        let dtype = given.dtype();
        let is_native = match dtype.has_fields() {
            true => dtype.getattr("isnative")?.extract()?,
            false => dtype.is_native_byteorder().unwrap_or(true),
        };
        let item = item(&dtype)?;
        let shape = given.shape().iter().map(|&it| it as u64).collect();
        let is_aligned = (header(&given).data.addr() as u64).is_multiple_of(alignment);
        let (dense, original) = if is_native && is_aligned && given.is_c_contiguous() {
            (given, None)
        } else {
            let copy = helper(object.py(), "dense_copy")?.call1((&given,))?;
            (copy.cast_into().map_err(PyErr::from)?, Some(given))
        };
        Ok(Self { dense, original, is_written, item, shape })
    }

    /// Zeros for a launch to fill.
    pub fn zeros(py: Python<'py>, item: &Item, shape: &[u64]) -> Result<Self> {
        Self::new(&py.import("numpy")?.call_method1("zeros", (shape, dtype(py, item)?))?, 1, true)
    }

    pub fn bytes(&self) -> *mut [u8] {
        let length = self.item.bytes() * self.shape.iter().product::<u64>();
        std::ptr::slice_from_raw_parts_mut(header(&self.dense).data.cast(), length as usize)
    }

    #[allow(unsafe_code)]
    pub fn view(&self) -> View<'_> {
        // SAFETY: we hold the array, so NumPy neither frees nor moves its memory.
        unsafe { View::from_raw(self.bytes(), &self.item, &self.shape) }
    }

    pub fn scalar(&self) -> Option<Scalar> {
        self.item.scalar()
    }

    /// What the caller gave.
    pub fn given(&self) -> &Bound<'py, PyUntypedArray> {
        self.original.as_ref().unwrap_or(&self.dense)
    }

    pub fn is_copy(&self) -> bool {
        self.original.is_some()
    }

    pub fn copy_back(&self) -> Result<()> {
        if let Some(original) = self.original.as_ref().filter(|_| self.is_written) {
            original.set_item(original.py().Ellipsis(), &self.dense)?;
        }
        Ok(())
    }
}

pub fn item(dtype: &Bound<PyArrayDescr>) -> Result<Item> {
    let bytes = dtype.itemsize() as u64;
    let bits = 8 * bytes as u32;
    Ok(match dtype.kind() {
        b'i' | b'b' => Item::Number(Scalar::Signed(bits)),
        b'u' => Item::Number(Scalar::Unsigned(bits)),
        b'f' => Item::Number(Scalar::Float(bits)),
        b'c' => Item::Complex(Scalar::Float(bits / 2)),
        b'V' if dtype.has_subarray() => {
            let lengths = dtype.shape().into_iter().rev();
            lengths.fold(item(&dtype.base())?, |inner, length| {
                Item::Array(length as u64, inner.into())
            })
        }
        b'V' if let Some(names) = dtype.names() => {
            let field = |name: String| {
                let (own, offset) = dtype.get_field(&name)?;
                Ok(Field { name, offset: offset as u64, item: item(&own)? })
            };
            let mut fields = names.into_iter().map(field).collect::<Result<Vec<_>>>()?;
            fields.sort_by_key(|it| it.offset);
            Item::Record { fields, bytes }
        }
        b'V' | b'S' => Item::Bytes(bytes),
        _ => return Err(usage(format_args!("an array of {dtype} holds no numbers"))),
    })
}

/// What NumPy takes for the type of an item.
fn dtype<'py>(py: Python<'py>, item: &Item) -> PyResult<Bound<'py, PyAny>> {
    use pyo3::IntoPyObjectExt;
    match item {
        Item::Number(scalar) => scalar.numpy_name().into_bound_py_any(py),
        Item::Complex(_) => format!("c{}", item.bytes()).into_bound_py_any(py),
        Item::Bytes(bytes) => format!("V{bytes}").into_bound_py_any(py),
        Item::Array(length, element) => (dtype(py, element)?, (length,)).into_bound_py_any(py),
        Item::Record { fields, bytes } => {
            let record = PyDict::new(py);
            let formats = fields.iter().map(|it| dtype(py, &it.item));
            record.set_item("names", Vec::from_iter(fields.iter().map(|it| &it.name)))?;
            record.set_item("offsets", Vec::from_iter(fields.iter().map(|it| it.offset)))?;
            record.set_item("formats", formats.collect::<PyResult<Vec<_>>>()?)?;
            record.set_item("itemsize", bytes)?;
            Ok(record.into_any())
        }
    }
}
