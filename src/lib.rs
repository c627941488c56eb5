//! A cycle-approximate simulator of NVIDIA's G80, GT200 and Fermi GPUs.
//!
//! Load PTX, allocate, launch, read back:
//!
//! ```
//! use fermisim::{Device, Gpu, Launch};
//!
//! let mut gpu = Gpu::new(&Device::named("GTX 280")?)?;
//! let module = gpu.load("saxpy.ptx", include_str!("../examples/saxpy.ptx"))?;
//! let x = gpu.upload("x", &[1.0_f32; 1000])?;
//! let y = gpu.upload("y", &[5.0_f32; 1000])?;
//!
//! let launch = Launch::new(4, 256).arg(1000).arg(2.0).arg(x).arg(y);
//! gpu.launch(&module.kernel("saxpy")?, &launch)?;
//!
//! assert_eq!(gpu.read::<f32>(y, 1000)?, [7.0; 1000]);
//! let kernel = &gpu.report()?.kernels[0];
//! println!("{} cycles at {:.0}% occupancy", kernel.cycles, 100.0 * kernel.occupancy.occupancy);
//! # Ok::<(), fermisim::Error>(())
//! ```
//!
//! Occupancy needs no GPU, and any device can be changed into one that never existed:
//!
//! ```
//! use fermisim::{BlockResources, Device, occupancy};
//!
//! let (mut g80, block) = (Device::named("8800gtx")?, BlockResources::new(256, 16, 0));
//! assert_eq!(occupancy(&g80, block).blocks_per_sm, 2);
//! g80.set("registers", "16384")?;
//! assert_eq!(occupancy(&g80, block).blocks_per_sm, 3);
//! # Ok::<(), fermisim::Error>(())
//! ```
//!
//! The default cargo feature, `cli`, is the `fermisim` command. With `default-features = false`,
//! all of the above builds without it, and without a C compiler.
#![warn(missing_docs)]

#[cfg(feature = "proptest")]
pub mod strategies;

// The rest has no stable interface yet, so it is hidden.
#[cfg(feature = "workloads")]
#[doc(hidden)]
pub mod binding;
#[cfg(feature = "workloads")]
mod build_error;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "reports")]
#[doc(hidden)]
pub mod compare;
#[cfg(feature = "workloads")]
#[doc(hidden)]
pub mod files;
#[cfg(feature = "reports")]
#[doc(hidden)]
pub mod gpgpu_sim;
#[cfg(feature = "workloads")]
#[doc(hidden)]
pub mod replay;
#[cfg(feature = "reports")]
#[doc(hidden)]
pub mod report;
#[cfg(feature = "reports")]
#[doc(hidden)]
pub mod session;
#[cfg(feature = "workloads")]
#[doc(hidden)]
pub mod sources;
#[cfg(feature = "workloads")]
#[doc(hidden)]
pub mod subject;
#[cfg(feature = "validation")]
#[doc(hidden)]
pub mod validate;
#[cfg(feature = "workloads")]
#[doc(hidden)]
pub mod workload;
#[cfg(feature = "workloads")]
#[doc(hidden)]
pub use fermisim_bulk::results::outcome;

pub use fermisim_sim::policies;
pub use fermisim_sim::{AddressMode, ChannelType, Filter, Texture, TextureLayout};
pub use fermisim_sim::{
    Arg, BitFlips, BlockResources, ComputeCapability, CopyReport, Device, Dim3, Error, ErrorKind,
    Event, Finding, Gpu, HotLine, Kernel, KernelReport, Launch, Launches, Limiter, MigrationReport,
    Module, Occupancy, Options, Parameter, Pointer, Progress, RangeReport, Report, Result, Sampled,
    Simd, Stream, Wait, occupancy,
};
