//! How a call fails: a code for the program, and an explanation for its author.

use crate::{opengl, server};
use fermisim_sim::{Cause, Error, ErrorKind};
use std::io;

pub type Status<T = ()> = Result<T, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    DeviceNotFound = -1,
    MemObjectAllocationFailure = -4,
    OutOfResources = -5,
    OutOfHostMemory = -6,
    ProfilingInfoNotAvailable = -7,
    MemCopyOverlap = -8,
    ImageFormatMismatch = -9,
    ImageFormatNotSupported = -10,
    BuildProgramFailure = -11,
    MisalignedSubBufferOffset = -13,
    ExecStatusErrorForEventsInWaitList = -14,
    CompileProgramFailure = -15,
    LinkProgramFailure = -17,
    KernelArgInfoNotAvailable = -19,
    InvalidValue = -30,
    InvalidDeviceType = -31,
    InvalidPlatform = -32,
    InvalidDevice = -33,
    InvalidContext = -34,
    InvalidQueueProperties = -35,
    InvalidCommandQueue = -36,
    InvalidHostPtr = -37,
    InvalidMemObject = -38,
    InvalidImageFormatDescriptor = -39,
    InvalidImageSize = -40,
    InvalidSampler = -41,
    InvalidBinary = -42,
    InvalidBuildOptions = -43,
    InvalidProgram = -44,
    InvalidProgramExecutable = -45,
    InvalidKernelName = -46,
    InvalidKernel = -48,
    InvalidArgIndex = -49,
    InvalidArgValue = -50,
    InvalidArgSize = -51,
    InvalidKernelArgs = -52,
    InvalidWorkDimension = -53,
    InvalidWorkGroupSize = -54,
    InvalidWorkItemSize = -55,
    InvalidGlobalOffset = -56,
    InvalidEventWaitList = -57,
    InvalidEvent = -58,
    InvalidOperation = -59,
    InvalidGlObject = -60,
    InvalidBufferSize = -61,
    InvalidMipLevel = -62,
    InvalidGlobalWorkSize = -63,
    InvalidProperty = -64,
    InvalidImageDescriptor = -65,
    InvalidCompilerOptions = -66,
    InvalidLinkerOptions = -67,
    InvalidGlSharegroupReferenceKhr = -1000,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub code: Code,
    /// `None` for an answer that programs ask for on purpose, which the user is not told of.
    pub reason: Option<Error>,
}

impl Code {
    pub fn because(self, reason: impl Into<String>) -> Failure {
        self.with(Error::input(reason))
    }

    pub fn with(self, reason: Error) -> Failure {
        Failure { code: self, reason: Some(reason) }
    }

    /// As in `CL_INVALID_VALUE`.
    pub fn name(self) -> String {
        let spelt = format!("{self:?}");
        let letters = spelt.chars().flat_map(|letter| {
            letter.is_uppercase().then_some('_').into_iter().chain(letter.to_uppercase())
        });
        "CL".chars().chain(letters).collect()
    }
}

impl From<Code> for Failure {
    fn from(code: Code) -> Self {
        Self { code, reason: None }
    }
}

/// Whatever stops a kernel is `CL_OUT_OF_RESOURCES`, as with NVIDIA's driver.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let is_input = error.kind() == ErrorKind::Input && error.cause() != Some(Cause::Abandoned);
        if is_input { Code::InvalidValue } else { Code::OutOfResources }.with(error)
    }
}

/// The socket fails only when the program has gone, so there is nobody to give a reason to.
impl From<io::Error> for Failure {
    fn from(_: io::Error) -> Self {
        Code::OutOfHostMemory.into()
    }
}

impl From<opengl::Refusal> for Failure {
    fn from(opengl::Refusal(problem, reason): opengl::Refusal) -> Self {
        let code = match problem {
            opengl::Problem::Context => Code::InvalidContext,
            opengl::Problem::Object => Code::InvalidGlObject,
            opengl::Problem::Target => Code::InvalidValue,
            opengl::Problem::Format => Code::InvalidImageFormatDescriptor,
        };
        code.because(reason)
    }
}

impl server::Failure for Failure {
    fn invalid_value() -> Self {
        Code::InvalidValue.into()
    }

    fn out_of_memory() -> Self {
        Code::OutOfHostMemory.into()
    }
}

/// `problem` says what is so if the condition does not hold.
pub fn require(holds: bool, code: Code, problem: &str) -> Status {
    if holds { Ok(()) } else { Err(code.because(problem)) }
}
