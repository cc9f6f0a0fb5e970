//! The threads and the compiler's settings, and programs on them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use spirl::runtime::{self, Attachments, Renderer, Target};
use spirl::{Binding, Compiler};

use crate::error::Result;
use crate::kernel::Kernel;
use crate::module::Module;

/// Checked code follows an address only into a parameter, so arrays that are given by address are bound here.
pub const ADDRESSED_SET: u32 = u16::MAX as u32;

/// The fields of `spirl.Options`.
#[derive(FromPyObject)]
pub struct Options {
    checked: bool,
    races: bool,
    robust: bool,
    steps: u32,
    threads: Option<usize>,
    cpu: Option<String>,
    width: Option<u32>,
    sub_group_size: Option<u32>,
    plan: String,
    events: Option<u32>,
    debug: bool,
}

impl Options {
    pub fn unchecked_compiler(&self) -> spirl::Result<Compiler> {
        let mut compiler = Compiler::for_cpu(self.cpu.as_deref().unwrap_or("native"))?;
        compiler = self.width.into_iter().try_fold(compiler, Compiler::with_width)?;
        compiler =
            self.sub_group_size.into_iter().try_fold(compiler, Compiler::with_sub_group_size)?;
        compiler = self.events.into_iter().fold(compiler, Compiler::with_event_count);
        if self.debug {
            compiler = compiler.with_debug_information();
        }
        if self.robust {
            compiler = compiler.with_robust_buffers();
        }
        compiler.with_plan(&self.plan)
    }
}

#[pyclass(frozen, module = "spirl._native")]
pub struct Runtime {
    pub inner: runtime::Runtime,
    /// What `printf` has printed, and `sys.stdout` has not been given.
    printed: Arc<Mutex<Vec<u8>>>,
}

#[pymethods]
impl Runtime {
    #[new]
    fn new(given: Options, lengths: Vec<((u32, u32), u32)>, addressed: u32) -> Result<Self> {
        let mut compiler = given.unchecked_compiler()?;
        for ((set, binding), length) in BTreeMap::from_iter(lengths) {
            compiler = compiler.with_descriptor_count(Binding { set, binding }, length);
        }
        let addressed = (0..addressed).map(|binding| Binding { set: ADDRESSED_SET, binding });
        let mut options = runtime::Options::for_application();
        options.threads = given.threads.unwrap_or(options.threads);
        options.compiler = match addressed.fold(compiler.clone(), Compiler::with_addressed_buffer) {
            checked if given.races => checked.with_race_checks(given.steps),
            checked if given.checked && !given.robust => checked.with_checks(given.steps),
            _ => compiler,
        };
        let printed = Arc::<Mutex<Vec<u8>>>::default();
        let sink = Arc::clone(&printed);
        options.printer =
            Some(Arc::new(move |text| sink.lock().expect("no panic holds it").extend(text)));
        Ok(Self { inner: runtime::Runtime::new(options)?, printed })
    }
}

impl Runtime {
    /// Runs a launch while other threads run Python. It gets what tells it that a signal's handler has raised.
    pub fn launch(
        &self,
        py: Python,
        launch: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> spirl::Result<()> + Send,
    ) -> Result<()> {
        let raised = std::sync::OnceLock::new();
        let should_stop = || {
            let outcome = Python::attach(|py| self.flush(py).and_then(|()| py.check_signals()));
            outcome.map_err(|error| raised.set(error)).is_err()
        };
        let outcome = py.detach(|| launch(&should_stop));
        self.flush(py)?;
        raised.into_inner().map_or_else(|| Ok(outcome?), |error| Err(error.into()))
    }

    fn flush(&self, py: Python) -> PyResult<()> {
        let text = std::mem::take(&mut *self.printed.lock().expect("no panic holds it"));
        if !text.is_empty() {
            py.import("sys")?
                .getattr("stdout")?
                .call_method1("write", (String::from_utf8_lossy(&text),))?;
        }
        Ok(())
    }
}

#[pyclass(frozen, module = "spirl._native")]
pub struct Program {
    inner: runtime::Program,
    runtime: Py<Runtime>,
}

#[pymethods]
impl Program {
    #[new]
    fn new(runtime: Py<Runtime>, module: &Module) -> Result<Self> {
        Ok(Self {
            inner: runtime::Program::new(&runtime.get().inner, Arc::clone(&module.0))?,
            runtime,
        })
    }

    fn kernel(&self, py: Python, name: Option<&str>) -> Result<Kernel> {
        Ok(Kernel::new(self.inner.kernel(name)?, None, self.runtime.clone_ref(py)))
    }

    fn fragment(&self, py: Python, name: Option<&str>) -> Result<Kernel> {
        Ok(Kernel::new(Renderer::shader(&self.inner, name)?, None, self.runtime.clone_ref(py)))
    }

    /// A target without a location is the depth.
    fn renderer(
        &self,
        py: Python,
        name: Option<&str>,
        location: Option<u32>,
        constants: Vec<String>,
        per_pixel: Vec<String>,
    ) -> Result<Kernel> {
        let mut attachments = Attachments::default();
        attachments.targets = vec![location.map_or(Target::Depth, Target::Colour)];
        (attachments.constants, attachments.per_pixel) = (constants, per_pixel);
        let renderer = Renderer::with(&self.inner, name, attachments)?;
        Ok(Kernel::new(renderer.kernel().clone(), Some(renderer), self.runtime.clone_ref(py)))
    }
}
