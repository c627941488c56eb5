//! The one platform, and how its one device is found.

use super::Call;
use super::calls::Api;
use super::info::{ListIn, ListOut, Request, text, unknown};
use super::status::{Code, Status, require};

pub const VERSION: &str = concat!("OpenCL 1.2 fermisim ", env!("CARGO_PKG_VERSION"));
pub const EXTENSIONS: &str = "cl_khr_icd cl_khr_gl_sharing";

const DEVICE_TYPE_DEFAULT: u64 = 1;
pub const DEVICE_TYPE_GPU: u64 = 4;
const DEVICE_TYPES: u64 = 31;
const DEVICE_TYPE_ALL: u64 = 0xffff_ffff;

pub fn register(api: &mut Api) {
    api.add("clGetPlatformIDs", platforms);
    api.add("clGetPlatformInfo", describe);
    api.add("clGetDeviceIDs", devices);
    api.add("clRetainDevice clReleaseDevice", |call: &mut Call<'_>, device| {
        call.check_device_id(device)
    });
    api.add("clCreateSubDevices", |call: &mut Call<'_>, device| {
        call.check_device_id(device)?;
        Err(Code::InvalidValue.because("the device cannot be partitioned"))
    });
    api.add("clUnloadCompiler", |_: &mut Call<'_>| Ok(()));
    api.add("clUnloadPlatformCompiler", |call: &mut Call<'_>, platform| {
        call.check_platform(platform)
    });
}

impl Call<'_> {
    fn roots(&mut self) -> Status<[u64; 2]> {
        let roots = match self.process.roots {
            Some(roots) => roots,
            None => [self.new_object()?, self.new_object()?],
        };
        Ok(*self.process.roots.insert(roots))
    }

    pub fn platform(&mut self) -> Status<u64> {
        Ok(self.roots()?[0])
    }

    pub fn device_id(&mut self) -> Status<u64> {
        Ok(self.roots()?[1])
    }

    pub fn check_platform(&mut self, platform: u64) -> Status {
        require(platform == self.platform()?, Code::InvalidPlatform, "that is not the platform")
    }

    pub fn check_device_id(&mut self, device: u64) -> Status {
        require(device == self.device_id()?, Code::InvalidDevice, "that is not the device")
    }

    /// Returns whether the list has any.
    pub fn check_device_list(&mut self, list: ListIn) -> Status<bool> {
        let devices = self.read_list(list, Code::InvalidValue)?;
        devices.iter().try_for_each(|&device| self.check_device_id(device))?;
        Ok(!devices.is_empty())
    }
}

/// Whether the device is of one of these types.
pub fn check_device_type(types: u64) -> Status {
    let is_valid =
        types & DEVICE_TYPE_ALL == DEVICE_TYPE_ALL || (1..=DEVICE_TYPES).contains(&types);
    require(is_valid, Code::InvalidDeviceType, "that is no type of device")?;
    match types & (DEVICE_TYPE_DEFAULT | DEVICE_TYPE_GPU) {
        0 => Err(Code::DeviceNotFound.into()),
        _ => Ok(()),
    }
}

fn check_list(list: ListOut) -> Status {
    require(list.items != 0 || list.count != 0, Code::InvalidValue, "both pointers are null")?;
    require(list.items == 0 || list.room > 0, Code::InvalidValue, "the list has room for nothing")
}

fn platforms(call: &mut Call<'_>, list: ListOut) -> Status {
    check_list(list)?;
    let platform = call.platform()?;
    call.answer_list(list, &[platform])
}

fn describe(call: &mut Call<'_>, platform: u64, request: Request) -> Status {
    if platform != 0 {
        call.check_platform(platform)?;
    }
    let value = match request.name {
        0x900 => "FULL_PROFILE",
        0x901 => VERSION,
        0x902 | 0x903 => "fermisim", // NAME, VENDOR
        0x904 => EXTENSIONS,
        0x920 => "FERMISIM", // ICD_SUFFIX_KHR
        _ => return unknown(),
    };
    call.answer(request, &text(value))
}

fn devices(call: &mut Call<'_>, platform: u64, types: u64, list: ListOut) -> Status {
    if platform != 0 {
        call.check_platform(platform)?;
    }
    check_list(list)?;
    call.client.write_if_wanted(list.count, 0_u32)?;
    check_device_type(types)?;
    let device = call.device_id()?;
    call.answer_list(list, &[device])
}
