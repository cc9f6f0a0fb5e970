//! Matches the objects of a call with what a kernel takes.

use std::ptr;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyString, PyTuple};
use spirl::array::{Levels, Texture};
use spirl::runtime::{Argument, Sampler};
use spirl::{Parameter, ParameterKind};

use crate::array::{self, Array};
use crate::error::{Result, usage};
use crate::kernel::Kernel;
use crate::runtime::ADDRESSED_SET;
use crate::value::{self, Packed};

pub struct Arguments<'k, 'py> {
    kernel: &'k Kernel,
    /// By parameter.
    given: Vec<Option<Given<'py>>>,
    /// The arrays whose addresses stand in blocks.
    addressed: Vec<Array<'py>>,
}

enum Given<'py> {
    Array(Array<'py>),
    Number([u8; 8]),
    Packed(Packed),
    /// With the array of its first level.
    Texture(Box<(Texture, Option<Sampler>)>, Array<'py>),
    Other(Argument<'static>),
}

/// The fields of `spirl.Image`.
#[derive(FromPyObject)]
struct Image<'py> {
    array: Bound<'py, PyAny>,
    format: Option<String>,
    mips: Bound<'py, PyAny>,
    sampler: Option<String>,
}

pub fn is_addressed(parameter: &Parameter) -> bool {
    parameter.binding.is_some_and(|it| it.set == ADDRESSED_SET)
}

/// Whether a key is the name or the binding of a parameter, or of the array of descriptors that it is in.
fn is_called(parameter: &Parameter, key: &str) -> bool {
    let is_own = |name: &str| {
        name.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
    };
    let place = parameter.binding.filter(|_| key.starts_with(|it: char| it.is_ascii_digit()));
    let place =
        place.map(|it| parameter.array_index.map_or(it.to_string(), |at| format!("{it}[{at}]")));
    is_own(&parameter.name) || place.is_some_and(|it| is_own(&it))
}

impl<'k, 'py> Arguments<'k, 'py> {
    pub fn new(
        kernel: &'k Kernel,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> Result<Self> {
        let parameters = kernel.inner.parameters();
        let given = parameters.iter().map(|_| None).collect();
        let mut this = Self { kernel, given, addressed: Vec::new() };
        let mut indices = (0..parameters.len()).filter(|&it| !is_addressed(&parameters[it]));
        for object in args {
            let too_many =
                || usage(format_args!("{} arguments are too many\n{}", args.len(), kernel.inner));
            this.give(indices.next().ok_or_else(too_many)?, &object)?;
        }
        for (key, object) in kwargs.into_iter().flatten() {
            this.give_named(key.cast::<PyString>().map_err(PyErr::from)?.to_str()?, &object)?;
        }
        this.check_copies().map(|()| this)
    }

    fn give_named(&mut self, key: &str, object: &Bound<'py, PyAny>) -> Result<()> {
        let parameters = self.kernel.inner.parameters();
        let mut called =
            (0..parameters.len()).filter(|&it| is_called(&parameters[it], key)).peekable();
        match called.peek() {
            None => self.give_member(key, object).map_err(|error| error.about(key)),
            Some(&first)
                if parameters[first].array_index.is_some() && object.is_instance_of::<PyList>() =>
            {
                let (called, count) = (Vec::from_iter(called), object.len()?);
                if called.len() != count {
                    return Err(usage(format_args!(
                        "{key} has {} elements, and was given {count}",
                        called.len()
                    )));
                }
                called
                    .into_iter()
                    .enumerate()
                    .try_for_each(|(at, it)| self.give(it, &object.get_item(at)?))
            }
            Some(_) => called.try_for_each(|index| self.give(index, object)),
        }
    }

    fn give_member(&mut self, name: &str, object: &Bound<'py, PyAny>) -> Result<()> {
        let kernel = &self.kernel.inner;
        let others =
            || kernel.parameters().iter().filter(|it| !is_addressed(it)).map(|it| it.name.clone());
        let (index, member) =
            kernel.member(name, &[]).or_else(|_| kernel.member(name, &Vec::from_iter(others())))?;
        if self.given[index].is_none() {
            self.given[index] = Some(Given::Packed(self.zeros(index)?));
        }
        let Some(Given::Packed(block)) = &mut self.given[index] else {
            return Err(usage("its block is given as an array too"));
        };
        block.fill(member, object, &mut self.addressed)
    }

    /// Memory for a value that is no array, and so cannot take results.
    fn zeros(&self, index: usize) -> Result<Packed> {
        let parameter = &self.kernel.inner.parameters()[index];
        if self.kernel.is_written[index] {
            return Err(usage("the kernel may write it, so it takes an array"));
        }
        let contents =
            self.kernel.inner.contents(parameter).filter(|_| !self.kernel.inner.is_shader());
        Ok(Packed::of_length(contents.map_or(0, |it| it.bytes()).max(parameter.bytes)))
    }

    fn give(&mut self, index: usize, object: &Bound<'py, PyAny>) -> Result<()> {
        let given = match self.given[index] {
            Some(_) => Err(usage("it is given twice")),
            None => self.convert(index, object),
        };
        self.given[index] =
            Some(given.map_err(|it| it.about(&self.kernel.inner.parameters()[index]))?);
        Ok(())
    }

    fn convert(&mut self, index: usize, object: &Bound<'py, PyAny>) -> Result<Given<'py>> {
        let kernel = &self.kernel.inner;
        let parameter = &kernel.parameters()[index];
        let array = |object| {
            Array::new(object, self.kernel.alignments[index], self.kernel.is_written[index])
        };
        let is_value = parameter.kind == ParameterKind::Value;
        Ok(match (parameter.kind, parameter.element) {
            (ParameterKind::Local, _) => Given::Other(Argument::Local(object.extract()?)),
            (ParameterKind::Sampler, _) => {
                Given::Other(kernel.sampler(object.extract::<String>()?.parse()?))
            }
            (kind, _) if kind.image_axes().is_some() => self.texture(index, object)?,
            (_, Some(ty)) if is_value && parameter.components == Some(1) && ty.bits() <= 64 => {
                Given::Number(value::number(ty, object)?)
            }
            _ if object.is_none() && !kernel.is_shader() && !is_value => {
                Given::Other(Argument::Buffer(ptr::slice_from_raw_parts_mut(ptr::null_mut(), 0)))
            }
            _ if !(is_value && parameter.components.is_some())
                && array::shared(object)?.is_some() =>
            {
                Given::Array(array(object)?)
            }
            _ => match kernel
                .contents(parameter)
                .filter(|_| is_value || parameter.components.is_none())
            {
                Some(contents) => {
                    let mut packed = self.zeros(index)?;
                    packed.fill(contents, object, &mut self.addressed)?;
                    Given::Packed(packed)
                }
                None => Given::Array(array(object)?),
            },
        })
    }

    fn texture(&self, index: usize, object: &Bound<'py, PyAny>) -> Result<Given<'py>> {
        let Image { array, format, mips, sampler } = match object.hasattr("mips")? {
            true => object.extract()?,
            false => Image {
                array: object.clone(),
                format: None,
                mips: PyTuple::empty(object.py()).into_any(),
                sampler: None,
            },
        };
        let first =
            Array::new(&array, self.kernel.alignments[index], self.kernel.is_written[index])?;
        let later = match mips.is_instance_of::<PyBool>() {
            true => Vec::new(),
            false => {
                mips.try_iter()?.map(|it| Array::new(&it?, 1, false)).collect::<Result<_>>()?
            }
        };
        let views: Vec<_> = later.iter().map(Array::view).collect();
        let levels = if views.is_empty() && mips.is_truthy()? {
            Levels::Made
        } else {
            Levels::Given(&views)
        };
        let (parameter, format) =
            (&self.kernel.inner.parameters()[index], format.map(|it| it.parse()));
        let texture = Texture::new(parameter, first.view(), levels, format.transpose()?)?;
        Ok(Given::Texture(Box::new((texture, sampler.map(|it| it.parse()).transpose()?)), first))
    }

    /// Each array with its name, and whether the launch has a copy of it.
    fn arrays(&self) -> impl Iterator<Item = (&str, &Array<'py>, bool)> + Clone {
        let own = self.kernel.inner.parameters().iter().zip(&self.given);
        let own = own.filter_map(|(parameter, given)| match given {
            Some(Given::Array(array)) => Some((&*parameter.name, array, array.is_copy())),
            Some(Given::Texture(texture, array)) => {
                Some((&*parameter.name, array, array.is_copy() || texture.0.is_copy()))
            }
            _ => None,
        });
        own.chain(self.addressed.iter().map(|it| ("an address", it, it.is_copy())))
    }

    /// A copy would not see what is written through another argument, or would undo it.
    fn check_copies(&self) -> Result<()> {
        for (name, copy, _) in self.arrays().filter(|it| it.2) {
            let shares = copy.given().py().import("numpy")?.getattr("shares_memory")?;
            for (other_name, other, _) in self.arrays().filter(|it| !ptr::eq(it.1, copy)) {
                if (copy.is_written || other.is_written)
                    && shares.call1((copy.given(), other.given()))?.is_truthy()?
                {
                    return Err(usage(format_args!(
                        "{name} shares memory with {other_name}, and cannot be used in place; make it contiguous and aligned"
                    )));
                }
            }
        }
        Ok(())
    }

    /// An argument for each of the kernel's parameters.
    pub fn all(&self) -> Result<Vec<Argument<'_>>> {
        let (kernel, mut addressed) = (&self.kernel.inner, self.addressed.iter().map(Array::bytes));
        let argument = |(index, parameter): (usize, &Parameter)| {
            Ok(match &self.given[index] {
                Some(Given::Array(array)) => array
                    .view()
                    .argument(kernel, index)
                    .map_err(|it| usage(format_args!("{parameter}: {it}")))?,
                Some(Given::Number(bytes)) => Argument::Value(&bytes[..parameter.bytes as usize]),
                Some(Given::Packed(it)) if parameter.kind == ParameterKind::Value => {
                    Argument::Value(it.bytes())
                }
                Some(Given::Packed(it)) => Argument::Buffer(ptr::from_ref(it.bytes()).cast_mut()),
                Some(Given::Texture(it, _)) => it.0.argument(parameter, it.1),
                Some(Given::Other(argument)) => *argument,
                None if is_addressed(parameter) => Argument::Buffer(
                    addressed.next().unwrap_or(ptr::slice_from_raw_parts_mut(ptr::null_mut(), 0)),
                ),
                None => return Err(usage(format_args!("{parameter} was not given\n{kernel}"))),
            })
        };
        kernel.parameters().iter().enumerate().map(argument).collect()
    }

    /// Brings what the launch has written to copies into the caller's arrays.
    #[allow(unsafe_code)]
    pub fn copy_back(&self) -> Result<()> {
        for given in &self.given {
            if let Some(Given::Texture(texture, array)) = given
                && array.is_written
            {
                // SAFETY: the array is live, writable and not empty, and the launch has ended.
                texture.0.copy_back(unsafe { &mut *array.bytes() });
            }
        }
        self.arrays().try_for_each(|it| it.1.copy_back())
    }
}
