//! Contexts. Each has the one device.

use super::Call;
use super::calls::Api;
use super::info::{ListIn, Request, uint, unknown, word, words};
use super::objects::Kind;
use super::platform::check_device_type;
use super::status::{Code, Status, require};
use fermisim_sim::Stream;
use fermisim_sim::driver::StreamKind;

const CONTEXT_PLATFORM: u64 = 0x1084;
const CONTEXT_INTEROP_USER_SYNC: u64 = 0x1085;
const GL_CONTEXT_KHR: u64 = 0x2008;
const EGL_DISPLAY_KHR: u64 = 0x2009;
const GLX_DISPLAY_KHR: u64 = 0x200a;

pub struct Context {
    /// As they were given, with their final 0.
    properties: Vec<u64>,
    pub shares_with_opengl: bool,
    /// For the first values of memory objects.
    stream: Option<Stream>,
}

impl Kind for Context {
    const NOUN: &str = "context";
    const INVALID: Code = Code::InvalidContext;
}

pub fn register(api: &mut Api) {
    api.add_maker("clCreateContext", from_devices);
    api.add_maker("clCreateContextFromType", from_type);
    api.add_counting::<Context>("Context");
    api.add("clGetContextInfo", describe);
}

impl Call<'_> {
    /// A context with the properties at `address`.
    pub fn read_context(&mut self, address: u64) -> Status<Context> {
        let (pairs, mut shares_with_opengl) = (self.read_properties(address)?, false);
        for &[name, value] in &pairs {
            match name {
                CONTEXT_PLATFORM => self.check_platform(value)?,
                GL_CONTEXT_KHR => shares_with_opengl = value != 0,
                CONTEXT_INTEROP_USER_SYNC | EGL_DISPLAY_KHR | GLX_DISPLAY_KHR => {}
                _ => return Err(Code::InvalidProperty.because(format!("{name:#x} is no property"))),
            }
        }
        let properties = pairs.into_iter().flatten().chain((address != 0).then_some(0)).collect();
        Ok(Context { properties, shares_with_opengl, stream: None })
    }

    pub fn context_stream(&mut self, context: u64) -> Status<Stream> {
        let Context { stream, .. } = self.process.objects.get_mut(context)?;
        Ok(*stream.get_or_insert_with(|| self.gpu.driver().create_stream(StreamKind::NonBlocking)))
    }
}

/// The function for errors is never called, since the simulator prints them.
pub fn check_notify([function, data]: [u64; 2]) -> Status {
    require(function != 0 || data == 0, Code::InvalidValue, "there is data for no callback")
}

fn from_devices(
    call: &mut Call<'_>,
    properties: u64,
    devices: ListIn,
    notify: [u64; 2],
) -> Status<u64> {
    let context = call.read_context(properties)?;
    check_notify(notify)?;
    require(call.check_device_list(devices)?, Code::InvalidValue, "no device is given")?;
    call.add_object(context, None)
}

fn from_type(call: &mut Call<'_>, properties: u64, types: u64, notify: [u64; 2]) -> Status<u64> {
    let context = call.read_context(properties)?;
    check_notify(notify)?;
    check_device_type(types)?;
    call.add_object(context, None)
}

fn describe(call: &mut Call<'_>, handle: u64, request: Request) -> Status {
    let (device, context) = (call.device_id()?, call.get::<Context>(handle)?);
    let value = match request.name {
        0x1080 => uint(call.process.objects.references(handle)),
        0x1081 => word(device),
        0x1082 => words(&context.properties),
        0x1083 => uint(1_u32), // NUM_DEVICES
        _ => return unknown(),
    };
    call.answer(request, &value)
}
