//! Devices, and their occupancy.

use crate::errors::OrRaise;
use fermisim::report::json;
use fermisim::{BlockResources, Error, files};
use pyo3::prelude::*;

#[pyclass(frozen)]
pub struct Device(pub fermisim::Device);

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python<'_>, name: Option<String>) -> PyResult<Self> {
        files::forget_files();
        files::find_device(&name.unwrap_or_else(files::default_device)).map(Self).or_raise(py)
    }

    #[staticmethod]
    fn boards() -> Vec<Self> {
        fermisim::Device::boards().into_iter().map(Self).collect()
    }

    #[staticmethod]
    fn with_capability(py: Python<'_>, text: &str) -> PyResult<Self> {
        let board = text.parse().ok().and_then(fermisim::Device::with_capability);
        let unknown = || Error::input(format!("no board has compute capability `{text}`"));
        board.map(Self).ok_or_else(unknown).or_raise(py)
    }

    fn changed(&self, py: Python<'_>, key: &str, value: &str) -> PyResult<Self> {
        let mut device = self.0.clone();
        device.set(key, value).map(|()| Self(device)).or_raise(py)
    }

    fn file(&self) -> String {
        files::device_file(&self.0)
    }

    fn occupancy(&self, threads: u32, registers: u32, shared_bytes: u32) -> String {
        json(&fermisim::occupancy(&self.0, BlockResources::new(threads, registers, shared_bytes)))
    }
}
