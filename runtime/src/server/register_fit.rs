//! Blocks that just miss fitting in the register file.
//!
//! Our count of a kernel's registers is an estimate of what NVIDIA's assembler would use, so a program
//! that ran on the real board must not be refused for our error.

use super::{Call, Process};
use fermisim_sim::driver::registers_that_fit;
use fermisim_sim::{Cause, Error, Kernel, Launch};

/// The share of our count that may be only an error of the estimate.
const DOUBT: f64 = 0.2;
/// The assembler is taken to have found room, by spilling, if it had to give up no more than this
/// share, or could keep more than this many registers.
const MOST_SPILLED: f64 = 0.4;
const AMPLE: u32 = 32;

impl<P: Process> Call<'_, P> {
    /// `launch`, with fewer registers if its block of `threads` needs that and may have it.
    pub fn fit_registers(&mut self, launch: Launch, kernel: &Kernel, threads: u32) -> Launch {
        let options = self.gpu.options();
        let is_count_fixed = !options.forgiving || options.max_registers.is_some();
        let ours = kernel.registers();
        let fitting = registers_that_fit(self.gpu.device(), threads, ours).unwrap_or(ours);
        if fitting == ours || is_count_fixed {
            return launch;
        }
        let given_up = f64::from(ours - fitting) / f64::from(ours);
        let may_spill = given_up <= MOST_SPILLED || fitting > AMPLE;
        let (launch, what) = if given_up <= DOUBT {
            (launch.registers(fitting), format!("runs as if it had {fitting} registers"))
        } else if may_spill && !self.gpu.device().spills_to_fit {
            (launch.spill_to(fitting), format!("spills down to {fitting} registers"))
        } else {
            return launch;
        };
        let name = kernel.display_name();
        let message =
            format!("`{name}` {what}: {threads} threads do not fit with {ours}, our estimate");
        let warning = Error::input(message).hint("`--strict` refuses such a launch");
        self.server.messages.lock().tell_warning(warning.because(Cause::NearMiss));
        launch
    }
}
