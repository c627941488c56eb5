//! Modules and their kernels.

use crate::errors::OrRaise;
use fermisim::session::{self, Compiled};
use pyo3::prelude::*;

#[pyclass(frozen)]
pub struct Module(pub Compiled);

#[pyclass(frozen)]
pub struct Kernel {
    pub kernel: fermisim::Kernel,
    pub is_opencl: bool,
}

#[pymethods]
impl Module {
    fn ptx(&self) -> &str {
        &self.0.ptx
    }

    fn kernel_names(&self) -> Vec<String> {
        self.0.module.kernel_names().into_iter().map(session::plain_name).collect()
    }

    fn kernel(&self, py: Python<'_>, name: &str) -> PyResult<Kernel> {
        let kernel = py.detach(|| self.0.module.kernel(name)).or_raise(py)?;
        Ok(Kernel { kernel, is_opencl: self.0.is_opencl })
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

    fn parameters(&self) -> Option<Vec<(String, bool, Option<String>)>> {
        let all = session::parameters(&self.kernel)?.into_iter();
        Some(all.map(|it| (it.name, it.is_pointer, it.element)).collect())
    }
}
