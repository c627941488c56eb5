//! The errors and warnings of a program's run: shown as they come, and kept for its results.

use fermisim_sim::{Cause, Error, Gpu};
use std::collections::HashSet;
use std::sync::Arc;

/// How many different failed calls are shown, and how many are kept for the results.
const SHOWN_CALLS: usize = 20;
const KEPT_CALLS: usize = 1000;

/// The terminal, which the simulator shares with the program.
pub trait Console: Send + Sync {
    fn warn(&self, text: &str);
    /// Clears the progress bar, since the program is about to go on and may print.
    fn make_way(&self);
}

pub struct Messages {
    console: Arc<dyn Console>,
    errors: Vec<Error>,
    warnings: Vec<Error>,
    /// Programs make their mistakes in loops, so each text is told once.
    told: HashSet<String>,
    failed_calls: usize,
    told_defects: usize,
    last_fault: Option<Error>,
    /// Whether the device has been stopped for good. The program must not hear of that.
    pub is_abandoned: bool,
}

impl Messages {
    pub fn new(console: Arc<dyn Console>) -> Self {
        let (errors, warnings, told) = Default::default();
        let (failed_calls, told_defects, last_fault, is_abandoned) = Default::default();
        Self {
            console,
            errors,
            warnings,
            told,
            failed_calls,
            told_defects,
            last_fault,
            is_abandoned,
        }
    }

    pub fn has_fault(&self) -> bool {
        self.last_fault.is_some()
    }

    pub fn has_hit_limit(&self) -> bool {
        self.last_fault.as_ref().is_some_and(Error::is_limit)
    }

    /// Takes the errors and the warnings. The checkers' defects are not among them.
    pub fn take(&mut self) -> (Vec<Error>, Vec<Error>) {
        (std::mem::take(&mut self.errors), std::mem::take(&mut self.warnings))
    }

    /// Tells what has gone wrong on the device since the last time.
    pub fn tell_trouble(&mut self, gpu: &mut Gpu) {
        self.console.make_way();
        for defect in &gpu.driver().defects()[self.told_defects..] {
            self.console.warn(&format!("error: {}", defect.error));
            self.told_defects += 1;
        }
        for warning in gpu.take_warnings() {
            self.tell_warning(warning);
        }
        if let Some(fault) = gpu.driver().failure() {
            self.tell_fault(&fault);
        }
    }

    pub fn tell_warning(&mut self, warning: Error) {
        let text = format!("warning: {warning}");
        if self.told.insert(text.clone()) {
            self.console.warn(&text);
            self.warnings.push(warning);
        }
    }

    pub fn tell_fault(&mut self, fault: &Error) {
        // A run is abandoned by a signal or the debugger, which gives its own message.
        self.is_abandoned |= fault.cause() == Some(Cause::Abandoned);
        if self.last_fault.as_ref() == Some(fault) || fault.cause() == Some(Cause::Abandoned) {
            return;
        }
        let is_assertion = fault.cause() == Some(Cause::Assertion);
        self.console.warn(&format!("{}{fault}", if is_assertion { "" } else { "error: " }));
        self.errors.push(fault.clone());
        self.last_fault = Some(fault.clone());
    }

    pub fn tell_failed_call(&mut self, error: Error) {
        let text = format!("error: {error}");
        if self.failed_calls == KEPT_CALLS || !self.told.insert(text.clone()) {
            return;
        }
        match self.failed_calls {
            ..SHOWN_CALLS => self.console.warn(&text),
            SHOWN_CALLS => self.console.warn("note: further calls that fail are not shown"),
            _ => {}
        }
        self.failed_calls += 1;
        let cause = error.cause().unwrap_or(Cause::FailedCall);
        self.errors.push(error.because(cause));
    }
}
