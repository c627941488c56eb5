//! How a call fails: a code for the program, and an explanation for its author.

use crate::opengl;
use crate::server::{self, UnknownHandle};
use fermisim_sim::{Cause, Error, ErrorKind};
use std::io;

pub type Status<T = ()> = Result<T, Failure>;

/// `cudaError_t`, without its prefix. The toolchain's `runtime_errors.inc` has them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    InvalidValue = 1,
    MemoryAllocation = 2,
    InitializationError = 3,
    InvalidConfiguration = 9,
    InvalidPitchValue = 12,
    InvalidSymbol = 13,
    InvalidDevicePointer = 17,
    InvalidTexture = 18,
    InvalidTextureBinding = 19,
    InvalidChannelDescriptor = 20,
    InvalidMemcpyDirection = 21,
    InvalidFilterSetting = 26,
    InvalidNormSetting = 27,
    InvalidSurface = 37,
    InvalidDeviceFunction = 98,
    InvalidDevice = 101,
    InvalidKernelImage = 200,
    DeviceUninitialized = 201,
    AlreadyMapped = 208,
    NoKernelImageForDevice = 209,
    NotMapped = 211,
    NotMappedAsArray = 212,
    NotMappedAsPointer = 213,
    EccUncorrectable = 214,
    UnsupportedLimit = 215,
    InvalidPtx = 218,
    InvalidGraphicsContext = 219,
    FileNotFound = 301,
    OperatingSystem = 304,
    InvalidResourceHandle = 400,
    IllegalState = 401,
    SymbolNotFound = 500,
    NotReady = 600,
    LaunchOutOfResources = 701,
    PeerAccessNotEnabled = 705,
    Assert = 710,
    HostMemoryAlreadyRegistered = 712,
    HostMemoryNotRegistered = 713,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
    NotSupported = 801,
    StreamCaptureUnsupported = 900,
    StreamCaptureInvalidated = 901,
    StreamCaptureMerge = 902,
    StreamCaptureUnmatched = 903,
    StreamCaptureUnjoined = 904,
    StreamCaptureIsolation = 905,
    StreamCaptureImplicit = 906,
    CapturedEvent = 907,
    GraphExecUpdateFailure = 910,
    Unknown = 999,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub code: Code,
    pub reason: Option<Error>,
}

impl Code {
    pub fn because(self, reason: impl Into<String>) -> Failure {
        self.with(Error::input(reason))
    }

    pub fn with(self, reason: Error) -> Failure {
        Failure { code: self, reason: Some(reason) }
    }

    /// The driver API shares the runtime API's numbers, but lacks its finer ones.
    pub fn for_driver_api(self) -> Self {
        match self {
            Self::InvalidDeviceFunction => Self::NoKernelImageForDevice,
            _ if (4..100).contains(&(self as u32)) => Self::InvalidValue,
            _ => self,
        }
    }
}

impl From<Code> for Failure {
    fn from(code: Code) -> Self {
        Self { code, reason: None }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match (error.cause(), error.kind()) {
            (Some(Cause::Assertion), _) => Code::Assert,
            (Some(Cause::Ecc), _) => Code::EccUncorrectable,
            (Some(Cause::Abandoned), _) => Code::LaunchFailure,
            (_, ErrorKind::Input) => Code::InvalidValue,
            _ => Code::LaunchFailure,
        };
        code.with(error)
    }
}

/// The socket fails only when the program has gone, so there is nobody to give a reason to.
impl From<io::Error> for Failure {
    fn from(_: io::Error) -> Self {
        Code::Unknown.into()
    }
}

impl From<UnknownHandle> for Failure {
    fn from(_: UnknownHandle) -> Self {
        Code::InvalidResourceHandle.into()
    }
}

impl From<opengl::Refusal> for Failure {
    fn from(opengl::Refusal(problem, reason): opengl::Refusal) -> Self {
        match problem {
            opengl::Problem::Context => Code::InvalidGraphicsContext.because(reason),
            _ => Code::InvalidValue.because(reason),
        }
    }
}

impl server::Failure for Failure {
    fn invalid_value() -> Self {
        Code::InvalidValue.into()
    }

    fn out_of_memory() -> Self {
        Code::MemoryAllocation.into()
    }
}

pub fn require(holds: bool, code: Code) -> Status {
    if holds { Ok(()) } else { Err(code.into()) }
}
