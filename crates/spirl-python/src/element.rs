//! Maps and reductions.

use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::PyString;
use spirl::array::{Extent, Results};
use spirl::element::{Call, Feed, Operand, Pipeline, Reducer};
use spirl::runtime::{Argument, Task};

use crate::array::{self, Array};
use crate::error::{Result, usage};
use crate::kernel::Detached;
use crate::module::Module;
use crate::runtime::Runtime;
use crate::value;

/// A function's name, and for each parameter a word or an object with how it is fed.
type GivenCall<'py> = (String, Vec<(String, Bound<'py, PyAny>)>);

/// The combiner, and the functions that start and finish.
type GivenReducer = (String, Option<String>, Option<String>);

enum Loaded<'py> {
    Array(Array<'py>),
    Value(Vec<u8>),
}

/// Gives the array of results, and the type of its integers if that is a guess which matters.
#[pyfunction]
#[allow(unsafe_code)]
pub fn apply<'py>(
    runtime: &Bound<'py, Runtime>,
    module: &Module,
    calls: Vec<GivenCall<'py>>,
    reducer: Option<GivenReducer>,
    shape: Option<Vec<u64>>,
    dtype: Option<Bound<'py, PyArrayDescr>>,
) -> Result<(Bound<'py, PyAny>, Option<String>)> {
    let (py, runtime) = (runtime.py(), runtime.get());
    let expansion = pipeline(&calls, reducer)?.expand(&module.0)?;
    let mut extent = Extent::default();
    shape.map(|shape| extent.agree(&shape, "shape".into())).transpose()?;
    let objects = calls.iter().flat_map(|it| &it.1).filter(|it| it.0 != "word");
    let operands = expansion.operands().iter().zip(objects);
    let loaded = operands
        .map(|(operand, it)| load(operand, &it.1, &mut extent))
        .collect::<Result<Vec<_>>>()?;

    let lengths = extent
        .shape()
        .ok_or_else(|| usage("no argument is an array, so shape must give the items"))?;
    let inputs = loaded
        .iter()
        .filter_map(|it| if let Loaded::Array(array) = it { array.scalar() } else { None });
    let stated = dtype.map(|it| array::item(&it)).transpose()?.and_then(|it| it.scalar());
    let results = Results::new(expansion.result(), stated, &Vec::from_iter(inputs))?;
    let lengths = if expansion.reduces() { &[] } else { lengths };
    let result =
        Array::zeros(py, &results.item, &[lengths, results.last_axis.as_slice()].concat())?;

    let arguments = loaded.iter().map(|it| match it {
        Loaded::Array(array) => Argument::Buffer(array.bytes()),
        Loaded::Value(bytes) => Argument::Value(bytes),
    });
    let arguments = &Detached(arguments.chain([Argument::Buffer(result.bytes())]).collect());
    runtime.launch(py, |should_stop| {
        let (&result, operands) = arguments.list().split_last().expect("the result is there");
        let task = Task::new(&runtime.inner, &expansion, extent.along_axes(), operands, result)?;
        // SAFETY: as for the call of a kernel.
        unsafe { task.run_until(should_stop) }
    })?;
    for it in &loaded {
        if let Loaded::Array(array) = it {
            array.copy_back()?;
        }
    }
    let guess = results.doubtful_type(result.view().data());
    Ok((result.given().clone().into_any(), guess.map(|it| it.numpy_name())))
}

fn pipeline(given: &[GivenCall], reducer: Option<GivenReducer>) -> Result<Pipeline> {
    let feed = |(kind, object): &(String, Bound<PyAny>)| match kind.as_str() {
        "array" => Ok(Feed::Array),
        "uniform" => Ok(Feed::Uniform),
        "data" => Ok(Feed::Data),
        _ => Feed::named(object.cast::<PyString>().map_err(PyErr::from)?.to_str()?).ok_or_else(
            || usage(format_args!("`{object}` is not _, out, x, y, z, size-x, size-y or size-z")),
        ),
    };
    let call = |(name, feeds): &GivenCall| {
        Ok(Call::new(name, feeds.iter().map(feed).collect::<Result<Vec<_>>>()?))
    };
    let mut calls = given.iter().map(call).collect::<Result<Vec<_>>>()?;
    let last = calls.pop().ok_or_else(|| usage("there is nothing to call"))?;
    let Some((combine, init, finish)) = reducer else {
        return Ok(Pipeline::map([calls, vec![last]].concat()));
    };
    let mut reducer = Reducer::new(last, combine);
    (reducer.init, reducer.finish) = (init, finish);
    Ok(Pipeline::reduce(calls, reducer))
}

fn load<'py>(
    operand: &Operand,
    object: &Bound<'py, PyAny>,
    extent: &mut Extent,
) -> Result<Loaded<'py>> {
    let name = format!("parameter {} of {}", operand.parameter, operand.function);
    let numbers = operand
        .element
        .plain()
        .filter(|_| operand.feed == Feed::Uniform && !operand.element.is_record);
    if let Some(run) = numbers {
        let items = object.extract::<Vec<Bound<PyAny>>>().unwrap_or_else(|_| vec![object.clone()]);
        if items.len() as u64 != run.count {
            return Err(operand.refuse(format_args!("{} numbers", items.len())).into());
        }
        let mut bytes = Vec::new();
        for item in items {
            let number = value::number(run.scalar, &item).map_err(|it| it.about(&name))?;
            bytes.extend(&number[..run.scalar.bytes() as usize]);
        }
        return Ok(Loaded::Value(operand.padded(&bytes)));
    }
    // A function may write through a pointer to data, which is aligned as its widest type is.
    let is_data = operand.feed == Feed::Data;
    let alignment = 1 << operand.element.bytes.trailing_zeros().min(if is_data { 7 } else { 3 });
    let array = Array::new(object, alignment, is_data).map_err(|it| it.about(&name))?;
    Ok(match array.view().operand(operand, "an array", extent)? {
        Argument::Value(bytes) => Loaded::Value(operand.padded(bytes)),
        _ => Loaded::Array(array),
    })
}
