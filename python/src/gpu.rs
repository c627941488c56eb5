//! A GPU. Whatever may simulate runs without the interpreter's lock.

use crate::bound::Given;
use crate::device::Device;
use crate::errors::{OrRaise, exception};
use crate::module::{Kernel, Module};
use fermisim::binding::Interface;
use fermisim::session::{Compilation, Language, Results, Session, Settings, address_as_pointer};
use fermisim::{Arg, Launch, Options, Result, Stream};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Looking for Ctrl-C takes the interpreter's lock, which another thread may hold for 5 ms.
const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(100);

#[pyclass(frozen)]
pub struct Gpu {
    /// Boxed, since Python aligns its objects less than the simulator's parts need.
    session: Box<Mutex<Session>>,
    /// What a signal's handler has raised while a kernel ran.
    interruption: Arc<Mutex<Option<PyErr>>>,
    /// Arrays die at any time, even while the session is locked.
    garbage: Mutex<Vec<u64>>,
}

#[pyclass(frozen)]
pub struct Event(fermisim::Event);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct GpuSettings {
    jobs: Option<NonZeroUsize>,
    functional: bool,
    sample: bool,
    kernels: Option<String>,
    max_cycles: Option<u64>,
    max_instructions: Option<u64>,
    maxrregcount: Option<u32>,
    memory: bool,
    race: bool,
    record: Option<PathBuf>,
    interval: Option<NonZeroU64>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct CompileSettings {
    defines: Vec<String>,
    include_dirs: Vec<PathBuf>,
    fast_math: bool,
    clang: Option<PathBuf>,
    clang_flags: Vec<String>,
}

/// Sizes, the number of dimensions that they were written with, shared bytes, and the stream.
type Configuration = ([u32; 3], [u32; 3], u32, u32, u32);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An address comes as a tuple of one, to tell it from a number.
fn argument(value: &Bound<'_, PyAny>) -> PyResult<Arg> {
    if let Ok(float) = value.cast::<pyo3::types::PyFloat>() {
        Ok(Arg::Float(float.value()))
    } else if let Ok(bytes) = value.cast::<pyo3::types::PyBytes>() {
        Ok(Arg::Bytes(bytes.as_bytes().to_vec()))
    } else if let Ok(tuple) = value.cast::<pyo3::types::PyTuple>() {
        Ok(address_as_pointer(tuple.get_item(0)?.extract()?).into())
    } else {
        value.extract().map(Arg::Integer)
    }
}

impl Gpu {
    /// Does `work`, passes on what kernels have said meanwhile, and raises what went wrong.
    fn run<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Session) -> Result<R> + Send,
    ) -> PyResult<R> {
        let (result, failure, printed, warnings) = py.detach(|| {
            let mut session = locked(&self.session);
            let garbage = std::mem::take(&mut *locked(&self.garbage));
            let result = session.release(garbage).and_then(|()| work(&mut session));
            (result, session.recover(), session.gpu.take_printed(), session.take_warnings())
        });
        if !printed.is_empty() || !warnings.is_empty() {
            py.import("fermisim.errors")?
                .call_method1("tell", (String::from_utf8_lossy(&printed), warnings))?;
        }
        let interruption = locked(&self.interruption).take();
        interruption.map_or_else(|| failure.map_or(result, Err).or_raise(py), Err)
    }

    fn peek(
        &self,
        py: Python<'_>,
        address: u64,
        bytes: usize,
        use_bytes: impl FnOnce(&mut [u8]) -> PyResult<()>,
    ) -> PyResult<()> {
        let session = self.session.lock_py_attached(py);
        let moved =
            session.unwrap_or_else(PoisonError::into_inner).peek(address, bytes as u64, use_bytes);
        moved.or_raise(py)?
    }
}

#[pymethods]
impl Gpu {
    #[new]
    fn new(py: Python<'_>, device: &Device, given: GpuSettings) -> PyResult<Self> {
        let mut options = Options::default();
        options.jobs = given.jobs.map_or(options.jobs, usize::from);
        (options.functional, options.sample) = (given.functional, given.sample);
        options.kernels = given.kernels.map(|list| list.parse()).transpose().or_raise(py)?;
        (options.max_cycles, options.max_instructions) = (given.max_cycles, given.max_instructions);
        options.max_registers = given.maxrregcount;
        let settings = Settings {
            options,
            checks_memory: given.memory,
            checks_races: given.race,
            record: given.record,
            interval: given.interval.map(u64::from),
        };
        let mut session = Session::new(&device.0, &settings).or_raise(py)?;

        let interruption = Arc::new(Mutex::new(None));
        let (raised, mut last_check) = (Arc::clone(&interruption), Instant::now());
        session.stop_if(move || {
            if last_check.elapsed() < BETWEEN_SIGNAL_CHECKS {
                return false;
            }
            let signalled = Python::try_attach(|py| py.check_signals().err()).flatten();
            last_check = Instant::now();
            signalled.map(|error| *locked(&raised) = Some(error)).is_some()
        });
        let session = Box::new(Mutex::new(session));
        Ok(Self { session, interruption, garbage: Mutex::default() })
    }

    /// `source` is text, or else a path. Also returns the compiler's warnings.
    fn compile(
        &self,
        py: Python<'_>,
        source: &Bound<'_, PyAny>,
        language: Option<&str>,
        given: CompileSettings,
    ) -> PyResult<(Module, String)> {
        let CompileSettings { defines, include_dirs, fast_math, clang, clang_flags: flags } = given;
        let compilation = Compilation { defines, include_dirs, fast_math, clang, flags };
        let (compiled, diagnostics) = match source.extract::<String>() {
            Ok(text) => {
                let language =
                    language.map_or(Ok(Language::of_text(&text)), Language::named).or_raise(py)?;
                self.run(py, |session| Ok(session.compile(&text, language, &compilation)))?
            }
            Err(_) => {
                let path: PathBuf = source.extract()?;
                self.run(py, |session| Ok(session.compile_file(&path, &compilation)))?
            }
        };
        // Ctrl-C ends the compiler too.
        py.check_signals()?;
        let compiled = compiled.map_err(|error| exception(py, &error, &diagnostics))?;
        Ok((Module(compiled), diagnostics))
    }

    fn allocate(&self, py: Python<'_>, name: &str, bytes: u64) -> PyResult<u64> {
        self.run(py, |session| session.allocate(name, bytes))
    }

    fn allocate_pinned(&self, py: Python<'_>, bytes: u64) -> PyResult<u64> {
        self.run(py, |session| Ok(session.gpu.allocate_host("pinned memory", bytes)?.address()))
    }

    fn release(&self, address: u64) {
        locked(&self.garbage).push(address);
    }

    fn wait_for_copy(
        &self,
        py: Python<'_>,
        to_device: bool,
        address: u64,
        bytes: u64,
        stream: u32,
    ) -> PyResult<()> {
        self.run(py, |session| {
            session.wait_for_copy(to_device, address, bytes, Stream::new(stream))
        })
    }

    fn write(&self, py: Python<'_>, address: u64, from: PyBuffer<u8>) -> PyResult<()> {
        self.peek(py, address, from.len_bytes(), |bytes| from.copy_to_slice(py, bytes))
    }

    fn read(&self, py: Python<'_>, address: u64, to: PyBuffer<u8>) -> PyResult<()> {
        self.peek(py, address, to.len_bytes(), |bytes| to.copy_from_slice(py, bytes))
    }

    fn copy(&self, py: Python<'_>, to: u64, from: u64, bytes: u64, stream: u32) -> PyResult<()> {
        self.run(py, |session| session.copy(to, from, bytes, Stream::new(stream)))
    }

    fn launch(
        &self,
        py: Python<'_>,
        kernel: &Kernel,
        configuration: Configuration,
        args: Vec<Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let (grid, block, dimensions, shared_bytes, stream) = configuration;
        let mut launch =
            Launch::new(grid, block).shared_bytes(shared_bytes).stream(Stream::new(stream));
        for arg in &args {
            launch = launch.arg(argument(arg)?);
        }
        let nd_range = kernel.is_opencl.then_some((grid, block, dimensions));
        self.run(py, |session| session.launch(&kernel.kernel, launch, nd_range))
    }

    fn dispatch(
        &self,
        py: Python<'_>,
        kernel: &Kernel,
        groups: [u32; 3],
        given: BTreeMap<String, Given>,
    ) -> PyResult<()> {
        let Some(Interface::Shader(shader)) = &kernel.interface else {
            unreachable!("its class tells its kind")
        };
        let bound = given.into_iter().map(|(name, given)| Ok((name, given.into_bound()?)));
        let bound = bound.collect::<Result<_>>().or_raise(py)?;
        self.run(py, |Session { gpu, binder, .. }| {
            binder.dispatch(gpu, (&kernel.kernel, shader), groups, &bound, &|launch| launch)
        })
    }

    fn call(&self, py: Python<'_>, kernel: &Kernel, given: Vec<Given>) -> PyResult<()> {
        let Some(Interface::Brook(interface)) = &kernel.interface else {
            unreachable!("its class tells its kind")
        };
        let bound =
            given.into_iter().map(Given::into_bound).collect::<Result<Vec<_>>>().or_raise(py)?;
        self.run(py, |Session { gpu, binder, .. }| {
            binder.call(gpu, (&kernel.kernel, interface), &bound, Stream::DEFAULT, &|launch| launch)
        })
    }

    fn record_event(&self, py: Python<'_>, stream: u32) -> PyResult<Event> {
        self.run(py, |session| Ok(Event(session.gpu.record_event(Stream::new(stream)))))
    }

    fn wait_event(&self, py: Python<'_>, stream: u32, event: &Event) -> PyResult<()> {
        self.run(py, |session| {
            session.gpu.wait_event(Stream::new(stream), &event.0);
            Ok(())
        })
    }

    fn has_passed(&self, py: Python<'_>, event: &Event) -> PyResult<bool> {
        self.run(py, |session| Ok(session.has_passed(&event.0)))
    }

    /// Returns when it happened, in microseconds.
    fn synchronize_event(&self, py: Python<'_>, event: &Event) -> PyResult<Option<f64>> {
        self.run(py, |Session { gpu, .. }| {
            gpu.synchronize_event(&event.0).map(|()| gpu.event_time_us(&event.0))
        })
    }

    fn synchronize(&self, py: Python<'_>) -> PyResult<()> {
        self.run(py, |session| session.gpu.synchronize())
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.run(py, Session::close)
    }

    fn results(&self, py: Python<'_>) -> PyResult<[String; 5]> {
        let Results { json, summary, html, counters, timeline } = self.run(py, Session::results)?;
        let [counters, timeline] =
            [counters, timeline].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok([json, summary, html, counters, timeline])
    }
}
