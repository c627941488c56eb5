//! The driver API's contexts. Each owns what is made while it is current. All are views of the one
//! device, and can use each other's memory.

use super::calls::Api;
use super::status::{Code, Status};
use super::{Call, devices};
use crate::server::{Handles, new_handle};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Contexts {
    /// Every context, with its count of users.
    all: Handles<u32>,
    /// The runtime API's context. It is current on a thread that has no other.
    primary: Option<u64>,
    /// How often the driver API has retained the primary context.
    primary_users: u32,
    stacks: BTreeMap<u64, Vec<u64>>,
}

pub fn register(api: &mut Api) {
    api.add("cuCtxCreate cuGLCtxCreate", create);
    api.add("cuCtxCreate_v4", |call: &mut Call<'_>, context, _: u64, flags, device| {
        create(call, context, flags, device)
    });
    api.add("cuCtxDestroy", destroy);
    api.add("cuCtxAttach", attach);
    api.add("cuCtxDetach", detach);
    api.add("cuCtxPushCurrent", push);
    api.add("cuCtxPopCurrent", pop);
    api.add("cuCtxSetCurrent", set_current);
    api.add("cuCtxGetCurrent", current);
    api.add("cuDevicePrimaryCtxRetain", retain_primary);
    api.add("cuDevicePrimaryCtxRelease", release_primary);
    api.add("cuDevicePrimaryCtxReset", |call: &mut Call<'_>, device| {
        devices::check(device).and_then(|()| call.empty_primary_context())
    });
    api.add("cuCtxGetDevice", |call: &mut Call<'_>, device| {
        call.context()?;
        call.client.write(device, 0_i32)
    });
    api.add("cuCtxSynchronize", |call: &mut Call<'_>| {
        call.context()?;
        call.synchronize()
    });
}

impl Call<'_> {
    fn context_stack(&mut self) -> &mut Vec<u64> {
        self.process.contexts.stacks.entry(self.thread).or_default()
    }

    fn context_users(&mut self, context: u64) -> Status<&mut u32> {
        self.process.contexts.all.get_mut(context).map_err(|_| Code::DeviceUninitialized.into())
    }

    fn primary_context(&mut self) -> u64 {
        *self.process.contexts.primary.get_or_insert_with(new_handle)
    }

    fn current_context(&mut self) -> u64 {
        match self.context_stack().last().copied() {
            Some(context) => context,
            None if self.process.uses_runtime_api => self.primary_context(),
            None => 0,
        }
    }

    /// The context that will own what this call makes.
    pub fn context(&mut self) -> Status<u64> {
        match self.current_context() {
            0 => Err(Code::DeviceUninitialized.because("this thread has no current context")),
            context => Ok(context),
        }
    }

    /// Releases what `context` owns. With the last context the device's settings go too.
    fn empty_context(&mut self, context: u64) -> Status {
        let status = self.release_contexts(|owner| owner == context);
        let Contexts { all, primary, primary_users, .. } = &self.process.contexts;
        let is_primary_in_use = *primary_users > 0 || self.process.uses_runtime_api;
        if all.is_empty() && (*primary == Some(context) || !is_primary_in_use) {
            self.reset_settings()?;
        }
        status
    }

    fn empty_primary_context(&mut self) -> Status {
        let primary = self.primary_context();
        self.empty_context(primary)
    }
}

fn create(call: &mut Call<'_>, context: u64, flags: u32, device: i32) -> Status {
    devices::check(device)?;
    devices::check_flags(flags)?;
    let handle = call.process.contexts.all.add(1);
    call.context_stack().push(handle);
    call.client.write(context, handle)
}

fn destroy(call: &mut Call<'_>, context: u64) -> Status {
    call.context_users(context)?;
    let contexts = &mut call.process.contexts;
    contexts.all.remove(context)?;
    for stack in contexts.stacks.values_mut() {
        stack.retain(|&other| other != context);
    }
    call.empty_context(context)
}

fn attach(call: &mut Call<'_>, context: u64) -> Status {
    let handle = call.current_context();
    if call.process.contexts.primary != Some(handle) {
        *call.context_users(handle)? += 1;
    }
    call.client.write(context, handle)
}

fn detach(call: &mut Call<'_>, context: u64) -> Status {
    if call.process.contexts.primary == Some(context) {
        return Ok(());
    }
    let users = call.context_users(context)?;
    *users -= 1;
    if *users == 0 { destroy(call, context) } else { Ok(()) }
}

fn push(call: &mut Call<'_>, context: u64) -> Status {
    if call.process.contexts.primary != Some(context) {
        call.context_users(context)?;
    }
    call.context_stack().push(context);
    Ok(())
}

fn pop(call: &mut Call<'_>, context: u64) -> Status {
    let handle = call.current_context();
    call.context_stack().pop();
    if handle == 0 {
        return Err(Code::DeviceUninitialized.into());
    }
    call.client.write_if_wanted(context, handle)
}

fn set_current(call: &mut Call<'_>, context: u64) -> Status {
    let replaced = call.context_stack().pop();
    let status = if context == 0 { Ok(()) } else { push(call, context) };
    call.context_stack().extend(replaced.filter(|_| status.is_err()));
    status
}

fn current(call: &mut Call<'_>, context: u64) -> Status {
    let handle = call.current_context();
    call.client.write(context, handle)
}

fn retain_primary(call: &mut Call<'_>, context: u64, device: i32) -> Status {
    devices::check(device)?;
    let handle = call.primary_context();
    call.process.contexts.primary_users += 1;
    call.client.write(context, handle)
}

fn release_primary(call: &mut Call<'_>, device: i32) -> Status {
    devices::check(device)?;
    let users = &mut call.process.contexts.primary_users;
    *users = users.checked_sub(1).ok_or(Code::DeviceUninitialized)?;
    if *users > 0 || call.process.uses_runtime_api { Ok(()) } else { call.empty_primary_context() }
}
