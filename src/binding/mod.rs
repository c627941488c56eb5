//! Does what the runtimes of DirectCompute and Brook+ did: turns the values that a host names into the
//! arguments of launches. Workloads and Python share it.

mod constants;
mod shader;
mod streams;
mod textures;

pub use fermisim_sim::driver::Sampler;
pub use fermisim_toolchain::compiler::interface::{Interface, Shader, StreamKernel};

use crate::{Error, Gpu, Kernel, Launch, Module, Pointer, Result, Stream, Texture};
use fermisim_bulk::values::{Element, Number};
use fermisim_toolchain::compiler::interface::Scalar;
use std::collections::BTreeMap;

/// What a host gives for a resource, a constant or a stream.
#[derive(Clone)]
pub enum Bound {
    Numbers(Vec<Number>),
    Bytes(Vec<u8>),
    Array(Array),
    /// An append or consume buffer, and the word that counts its elements.
    Counted(Array, Pointer),
    Image(Texture),
    Sampler(Sampler),
}

#[derive(Clone)]
pub struct Array {
    pub pointer: Pointer,
    pub bytes: u64,
    /// `None` for structures.
    pub element: Option<Element>,
    /// Height before width, as Brook+ and NumPy write it. Empty if the host gave only a length.
    pub shape: Vec<u64>,
}

/// What binding keeps between launches.
#[derive(Default)]
pub struct Binder {
    /// The counters that the host did not bind, by their buffers' addresses.
    counters: BTreeMap<u64, Pointer>,
    /// For the passes of reductions, by stream and by turn.
    scratch: Vec<(Stream, bool, Pointer, u64)>,
}

/// A value, or why what was given does not fit, in words that follow its name.
type Fitted<T> = std::result::Result<T, String>;

/// How the host wants a launch, apart from its sizes and arguments.
pub type Configure<'a> = &'a dyn Fn(Launch) -> Launch;

impl Binder {
    /// The buffer at `address` is freed. Returns its counter, which can be too.
    pub fn forget(&mut self, address: u64) -> Option<u64> {
        self.counters.remove(&address).map(Pointer::address)
    }
}

/// What a host must know to launch `kernel`, if it is of HLSL or Brook+.
pub fn interface(kernel: &Kernel) -> Option<Interface> {
    Interface::all_in(kernel.module().ptx()).find(|interface| interface.name() == kernel.name())
}

/// The kernels that the source declares, without the other forms that a translation adds.
pub fn kernel_names(module: &Module) -> Vec<&str> {
    let declared: Vec<Interface> = Interface::all_in(module.ptx()).collect();
    let mut names = module.kernel_names();
    names.retain(|&name| declared.is_empty() || declared.iter().any(|it| it.name() == name));
    names
}

impl Array {
    /// How many elements of `bytes` each it holds. `scalar` is their type, if they have only one.
    fn count(&self, bytes: u32, scalar: Option<Scalar>) -> Fitted<u32> {
        use Element::{F32, F64, I32, I64, U64};
        let wanted = match (scalar, self.element) {
            (Some(Scalar::Float), Some(F64 | I32 | I64 | U64)) => Some("32-bit floats"),
            (Some(Scalar::Double), Some(F32 | I32 | I64)) => Some("doubles"),
            (Some(Scalar::Int | Scalar::Uint), Some(F64 | I64)) => Some("32-bit integers"),
            _ => None,
        };
        if let (Some(wanted), Some(given)) = (wanted, self.element) {
            return Err(format!("holds {wanted}, and is given `{given}`"));
        }
        if self.bytes == 0 || !self.bytes.is_multiple_of(bytes.into()) {
            let given = self.bytes;
            return Err(format!("has elements of {bytes} bytes, and is given {given} bytes"));
        }
        let count = i32::try_from(self.bytes / u64::from(bytes));
        count.map(|count| count as u32).map_err(|_| "has over 2³¹ elements".into())
    }
}

fn wrong(kernel: &str, name: &str, problem: impl std::fmt::Display) -> Error {
    Error::input(format!("`{name}` of `{kernel}` {problem}"))
}

fn words(values: &[u32]) -> crate::Arg {
    crate::Arg::Bytes(values.iter().flat_map(|value| value.to_le_bytes()).collect())
}

/// A word of device memory with a value, at no simulated cost and with no wait.
fn new_word(gpu: &mut Gpu, name: &str, value: u32) -> Result<Pointer> {
    let pointer = gpu.allocate(name, 4)?;
    gpu.driver().peek(pointer.address(), 4, |bytes| bytes.copy_from_slice(&value.to_le_bytes()))?;
    Ok(pointer)
}
