//! Turns the library's errors into the package's exceptions.

use std::fmt::Display;

use pyo3::prelude::*;

pub type Result<T> = std::result::Result<T, Error>;

/// Either side's error, so that `?` takes both.
pub struct Error(PyErr);

/// The exception for a request that does not fit the module.
pub fn usage(problem: impl Display) -> Error {
    exception("Usage", &problem.to_string(), None)
}

fn exception(kind: &str, message: &str, place: Option<&spirl::Place>) -> Error {
    let place = place.map(|it| {
        let source = it.source.as_ref();
        (&it.instruction, &it.function, source.map(|it| &it.file), source.map(|it| it.line))
    });
    Error(Python::attach(|py| {
        let made = py
            .import("spirl._errors")
            .and_then(|it| it.call_method1("of_kind", (kind, message, place)));
        made.map_or_else(|error| error, PyErr::from_value)
    }))
}

impl Error {
    /// The same error, with what a compiler has said of it.
    pub fn with_log(self, log: &str) -> Self {
        exception(
            "Invalid",
            &format!("{}\n{log}", Python::attach(|py| self.0.value(py).to_string())),
            None,
        )
    }

    /// The same problem, as one of what is named. An interruption stays as it is.
    pub fn about(self, name: impl Display) -> Self {
        Python::attach(|py| match self.0.is_instance_of::<pyo3::exceptions::PyException>(py) {
            true => usage(format_args!("{name}: {}", self.0.value(py))),
            false => self,
        })
    }
}

impl From<spirl::Error> for Error {
    fn from(error: spirl::Error) -> Self {
        exception(&format!("{:?}", error.kind()), &error.to_string(), error.place())
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}
