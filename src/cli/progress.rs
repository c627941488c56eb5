//! What a run shows while it lasts: a progress bar, if it takes more than a moment and stderr is a
//! terminal, and where the warps stood if a signal ends it.

use super::terminal::warn;
use crate::Gpu;
use crate::report::{count, plain};
use fermisim_runtime::Console;
use fermisim_toolchain::cleanup::{self, LastWords};
use indicatif::{ProgressBar, ProgressStyle};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const QUIET_START: Duration = Duration::from_millis(500);
/// The least time between two bars, when a host program takes the terminal back in between.
const PAUSE: Duration = Duration::from_millis(100);
/// A run looks long once its kernel seems to need this much time, or it has taken that.
const LONG_RUN: Duration = Duration::from_secs(10);

/// Clears the bar when dropped.
pub struct Shown {
    pub bar: Arc<Bar>,
    _last_words: LastWords,
}

pub struct Bar(Mutex<State>);

struct State {
    drawn: Option<ProgressBar>,
    /// Nothing is drawn before then.
    quiet_until: Instant,
}

impl Drop for Shown {
    fn drop(&mut self) {
        self.bar.make_way();
    }
}

impl Bar {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn draw(&self, progress: &crate::Progress, started: Instant, could_sample: bool) {
        let mut state = self.state();
        if Instant::now() < state.quiet_until {
            return;
        }
        let bar = state.drawn.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(
                "{bar:30} {human_pos}/{human_len} blocks {elapsed} {wide_msg}",
            );
            let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
            bar.with_elapsed(started.elapsed())
        });
        bar.update(|state| {
            state.set_len(progress.blocks);
            state.set_pos(progress.finished_blocks);
        });
        let is_long = could_sample
            && looks_long(started.elapsed(), progress.finished_blocks, progress.blocks);
        // It comes first, since the end of a long line is cut off.
        let hint = if is_long { "(--sample is faster) " } else { "" };
        bar.set_message(format!(
            "{hint}{}, {} cycles",
            plain(&progress.kernel),
            count(progress.cycles)
        ));
    }
}

fn looks_long(elapsed: Duration, finished_blocks: u64, blocks: u64) -> bool {
    let times = if finished_blocks == 0 { 1.0 } else { blocks as f64 / finished_blocks as f64 };
    elapsed >= LONG_RUN / 5 && elapsed.as_secs_f64() * times >= LONG_RUN.as_secs_f64()
}

impl Console for Bar {
    fn warn(&self, text: &str) {
        self.make_way();
        warn(text);
    }

    fn make_way(&self) {
        let mut state = self.state();
        if let Some(bar) = state.drawn.take() {
            bar.finish_and_clear();
            state.quiet_until = Instant::now() + PAUSE;
        }
    }
}

pub fn show(gpu: &mut Gpu) -> Shown {
    let started = Instant::now();
    let bar = Arc::new(Bar(Mutex::new(State { drawn: None, quiet_until: started + QUIET_START })));
    if !ProgressBar::no_length().is_hidden() {
        let (bar, options) = (Arc::clone(&bar), gpu.options());
        let could_sample = !options.sample && !options.functional;
        gpu.on_progress(move |progress| bar.draw(progress, started, could_sample));
    }
    let (doorbell, to_clear) = (gpu.driver().doorbell(), Arc::clone(&bar));
    let last_words = cleanup::last_words(move || {
        let whereabouts = doorbell.stop(Duration::from_secs(1));
        to_clear.make_way();
        let lines = whereabouts.as_deref().unwrap_or("no kernel was running").lines().map(plain);
        format!("interrupted: {}", lines.collect::<Vec<_>>().join("\n"))
    });
    Shown { bar, _last_words: last_words }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_looks_long_by_its_age_or_by_the_blocks_that_are_left() {
        let looks_long =
            |seconds, finished| looks_long(Duration::from_secs(seconds), finished, 100);
        assert!(looks_long(3, 10) && looks_long(10, 0) && looks_long(10, 100));
        assert!(!looks_long(1, 1) && !looks_long(3, 0) && !looks_long(3, 50));
    }
}
