//! The two things that can be debugged: a workload, and a host program. Each runs only once.

use super::past::SharedSession;
use crate::cli::terminal;
use crate::workload::{Buffers, Workload};
use crate::{ErrorKind, Gpu, Result};
use fermisim_runtime::{Console, Finished, Settings};
use fermisim_toolchain::BuildOptions;
use std::process::{Command, ExitStatus};
use std::sync::Arc;

impl SharedSession {
    pub fn run_workload(&self, workload: &Workload, mut gpu: Gpu) -> Result<u8> {
        let buffers = workload.set_up(&mut gpu)?;
        self.lock().buffers = buffers.clone();
        let ran = workload.issue(&mut gpu, &buffers).and_then(|()| gpu.synchronize());
        if self.lock().ending.is_none() {
            let (news, has_failed) = verdict(workload, &mut gpu, &buffers, ran)?;
            self.lock().has_faulted |= has_failed;
            self.stay_at_the_end(&mut gpu, &news);
        }
        self.exit_code(0)
    }

    pub fn run_program(
        &self,
        program: Command,
        gpu: Gpu,
        real_clocks: bool,
        kernels: BuildOptions,
        code_of: fn(ExitStatus) -> u8,
    ) -> Result<u8> {
        self.lock().is_program = true;
        let console = Arc::new(Stderr(self.clone()));
        let settings = Settings { real_clocks, console, is_debugged: true, kernels };
        let Finished { status, mut gpu, is_complete, .. } =
            fermisim_runtime::run(program, gpu, settings)?;
        let mut code = 0;
        if self.lock().ending.is_none() {
            code = code_of(status);
            self.lock().has_faulted |= !is_complete && code == 0;
            terminal::print(&gpu.take_printed())?;
            let how = match status.code() {
                Some(code) => format!("has exited with code {code}"),
                None => "has been killed".into(),
            };
            self.stay_at_the_end(&mut gpu, &format!("[The program {how}]"));
        }
        // The device stays locked, so that nothing which the program has left behind is answered.
        std::mem::forget(gpu);
        self.exit_code(code)
    }

    fn stay_at_the_end(&self, gpu: &mut Gpu, news: &str) {
        gpu.driver().at_rest(|device| {
            _ = self.attend(device, u64::MAX, |session| session.reach_the_end(device, news));
        });
    }

    fn exit_code(&self, programs_own: u8) -> Result<u8> {
        let mut session = self.lock();
        session.ending.take().unwrap_or(Ok(()))?;
        Ok(if session.has_faulted { 1 } else { programs_own })
    }
}

/// What the workload came to, in words, and whether that is a failure.
fn verdict(
    workload: &Workload,
    gpu: &mut Gpu,
    buffers: &Buffers,
    ran: Result<()>,
) -> Result<(String, bool)> {
    let printed = String::from_utf8_lossy(&gpu.take_printed()).into_owned();
    let checked = ran.and_then(|()| workload.check(gpu, buffers));
    match checked.map(|checks| checks.into_iter().find_map(|check| check.failure)) {
        Ok(None) => Ok((printed + "[The workload has ended]", false)),
        Err(error) if error.kind() == ErrorKind::Input => Err(error),
        Ok(Some(error)) | Err(error) => {
            Ok((format!("{printed}error: {error}\n[The workload has ended]"), true))
        }
    }
}

/// There is no progress bar to make way for.
struct Stderr(SharedSession);

impl Console for Stderr {
    fn warn(&self, text: &str) {
        // The session has stopped at a fault before the program hears of it.
        if self.0.lock().stop.news.trim_end() != text.trim_end() {
            terminal::warn(text);
        }
    }

    fn make_way(&self) {}
}
