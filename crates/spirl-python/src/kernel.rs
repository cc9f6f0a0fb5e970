//! An entry point that Python can call.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyTuple};
use spirl::runtime::{self, Argument, Grid, Renderer};

use crate::arguments::{Arguments, is_addressed};
use crate::error::{Result, usage};
use crate::runtime::Runtime;

/// An entry point. Call it with a range and then its arguments, by position or by name.
///
/// The range is a number of work-items, a tuple of up to three, or a `Grid`. Arrays are used in place, and the
/// call returns when the launch has ended.
#[pyclass(frozen, module = "spirl")]
pub struct Kernel {
    pub(crate) inner: runtime::Kernel,
    renderer: Option<Renderer>,
    runtime: Py<Runtime>,
    /// By parameter.
    pub(crate) is_written: Vec<bool>,
    pub(crate) alignments: Vec<u64>,
}

/// The fields of `spirl.Grid`.
#[derive(Default)]
struct Range {
    size: Vec<u64>,
    counts_groups: bool,
    local: Option<Vec<u64>>,
    offset: Option<Vec<u64>>,
}

/// Arguments on their way to a launch, which touches their memory without the interpreter.
pub struct Detached<'a>(pub Vec<Argument<'a>>);

// SAFETY: the memory belongs to objects that the calling thread holds until the launch has ended.
#[allow(unsafe_code)]
unsafe impl Sync for Detached<'_> {}

impl Kernel {
    pub fn new(inner: runtime::Kernel, renderer: Option<Renderer>, runtime: Py<Runtime>) -> Self {
        let alignments = inner.parameters().iter().map(|it| inner.alignment(it)).collect();
        Self { is_written: inner.written_parameters(), alignments, inner, renderer, runtime }
    }
}

#[pymethods]
impl Kernel {
    #[pyo3(signature = (range, /, *args, **kwargs))]
    #[allow(unsafe_code)]
    fn __call__<'py>(
        &self,
        range: &Bound<'py, PyAny>,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> Result<()> {
        let given = Arguments::new(self, args, kwargs)?;
        let (extent, arguments) =
            (Range::of(range).map_err(|it| it.about("the range"))?, Detached(given.all()?));
        let arguments = &arguments;
        let outcome = self.runtime.get().launch(range.py(), |should_stop| {
            let dispatch = match &self.renderer {
                Some(renderer) => renderer.prepare(arguments.list())?,
                None => self.inner.prepare(extent.grid(), arguments.list())?,
            };
            // SAFETY: the memory is live and aligned, and checks keep the kernel inside it unless the caller has
            // turned them off, and so vouches for it.
            unsafe { dispatch.run_until(should_stop) }
        });
        given.copy_back().and(outcome)
    }

    /// The name of the entry point.
    #[getter]
    fn name(&self) -> &str {
        self.inner.name()
    }

    /// What a launch takes, in order.
    #[getter]
    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let class = py.import("spirl._types")?.getattr("Parameter")?;
        let all = self.inner.parameters().iter().zip(&self.is_written);
        let describe = |(it, is_written): (&spirl::Parameter, _)| {
            let (binding, dtype) =
                (it.binding.map(|it| (it.set, it.binding)), it.element.map(|it| it.numpy_name()));
            let is_input = it.port == Some(spirl::Port::Input);
            class.call1((
                &it.name,
                it.to_string(),
                dtype,
                it.components,
                binding,
                is_input,
                is_written,
            ))
        };
        all.filter(|it| !is_addressed(it.0)).map(describe).collect()
    }

    fn __repr__(&self) -> String {
        self.inner.to_string()
    }
}

impl<'a> Detached<'a> {
    pub fn list(&self) -> &[Argument<'a>] {
        &self.0
    }
}

fn lengths(object: &Bound<PyAny>) -> PyResult<Vec<u64>> {
    match object.is_instance_of::<PyTuple>() || object.is_instance_of::<PyList>() {
        true => object.extract(),
        false => Ok(vec![object.extract()?]),
    }
}

impl Range {
    fn of(object: &Bound<PyAny>) -> Result<Self> {
        let py = object.py();
        let is_plain = object.is_instance_of::<PyInt>() || object.is_instance_of::<PyTuple>();
        if is_plain || !object.hasattr(intern!(py, "groups"))? {
            return Ok(Self { size: lengths(object)?, ..Self::default() });
        }
        let field = |name| {
            object.getattr(name).and_then(|it| (!it.is_none()).then(|| lengths(&it)).transpose())
        };
        let (size, counts_groups) =
            match (field(intern!(py, "items"))?, field(intern!(py, "groups"))?) {
                (Some(items), None) => (items, false),
                (None, Some(groups)) => (groups, true),
                _ => return Err(usage("a Grid has either items or groups")),
            };
        Ok(Self {
            size,
            counts_groups,
            local: field(intern!(py, "local"))?,
            offset: field(intern!(py, "offset"))?,
        })
    }

    fn grid(&self) -> Grid<'_> {
        let grid =
            if self.counts_groups { Grid::groups(&self.size) } else { Grid::items(&self.size) };
        let grid = self.local.as_deref().into_iter().fold(grid, Grid::with_group_size);
        self.offset.as_deref().into_iter().fold(grid, Grid::with_offset)
    }
}
