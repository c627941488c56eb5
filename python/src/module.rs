//! Modules and their kernels.

use crate::errors::OrRaise;
use fermisim::binding::{self, Interface};
use fermisim::session::{self, Compiled};
use pyo3::prelude::*;

#[pyclass(frozen)]
pub struct Module(pub Compiled);

#[pyclass(frozen)]
pub struct Kernel {
    pub kernel: fermisim::Kernel,
    pub is_opencl: bool,
    pub interface: Option<Interface>,
}

#[pymethods]
impl Module {
    fn ptx(&self) -> &str {
        &self.0.ptx
    }

    fn kernel_names(&self) -> Vec<String> {
        binding::kernel_names(&self.0.module).into_iter().map(session::plain_name).collect()
    }

    fn kernel(&self, py: Python<'_>, name: &str) -> PyResult<Kernel> {
        let kernel = py.detach(|| self.0.module.kernel(name)).or_raise(py)?;
        Ok(Kernel { interface: binding::interface(&kernel), kernel, is_opencl: self.0.is_opencl })
    }

    /// Its address and its size.
    fn symbol(&self, py: Python<'_>, name: &str) -> PyResult<(u64, u64)> {
        self.0.module.symbol(name).map(|(pointer, bytes)| (pointer.address(), bytes)).or_raise(py)
    }
}

#[pymethods]
impl Kernel {
    /// Its name, its registers, and its shared and local bytes.
    fn resources(&self) -> (String, u32, u32, u32) {
        let Self { kernel, .. } = self;
        (kernel.display_name(), kernel.registers(), kernel.shared_bytes(), kernel.local_bytes())
    }

    /// Empty unless its launches are bound.
    fn language(&self) -> &str {
        match self.interface {
            Some(Interface::Shader(_)) => "hlsl",
            Some(Interface::Brook(_)) => "brook",
            None => "",
        }
    }

    /// The names for which an array means its numbers, and not a buffer.
    fn constant_names(&self) -> Vec<&str> {
        self.interface.iter().flat_map(Interface::constant_names).collect()
    }

    fn stream_parameter_names(&self) -> Vec<&str> {
        let Some(Interface::Brook(kernel)) = &self.interface else { return Vec::new() };
        kernel.parameters.iter().map(|parameter| parameter.name.as_str()).collect()
    }

    fn parameters(&self) -> Option<Vec<(String, bool, Option<String>)>> {
        let all = session::parameters(&self.kernel)?.into_iter();
        Some(all.map(|it| (it.name, it.is_pointer, it.element)).collect())
    }
}
