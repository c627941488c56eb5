//! Where commands come from: a script, the command line, then a terminal or a pipe.

use super::say;
use crate::cli::terminal;
use crate::files;
use crate::{Error, Result};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::collections::VecDeque;
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const PROMPT: &str = "(fermisim) ";
const LONGEST_LINE: u64 = 1 << 16;
/// A kernel that runs hears Ctrl-C sooner than this.
const PATIENCE: Duration = Duration::from_secs(1);

struct Scripted {
    file: String,
    number: u32,
    text: String,
}

#[derive(Default)]
enum Input {
    #[default]
    None,
    Pipe,
    Terminal(Box<DefaultEditor>),
}

#[derive(Default)]
pub struct Prompt {
    scripted: VecDeque<Scripted>,
    /// The scripted line being obeyed.
    current: Option<Scripted>,
    input: Input,
    /// What an empty line repeats.
    previous: String,
    /// Set by Ctrl-C.
    interrupt: Arc<AtomicBool>,
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::input(format!("cannot read commands: {error}"))
}

/// Has Ctrl-C set `interrupt`. Host code does not look at that, so there a second one quits.
fn catch_ctrl_c(interrupt: Arc<AtomicBool>) -> io::Result<()> {
    fermisim_toolchain::cleanup::leave_ctrl_c_alone();
    let mut signals = Signals::new([SIGINT])?;
    std::thread::spawn(move || {
        for _ in signals.forever() {
            if interrupt.swap(true, Relaxed) {
                _ = signal_hook::low_level::raise(SIGTERM);
            }
            let is_heard = |_| {
                std::thread::sleep(PATIENCE / 100);
                !interrupt.load(Relaxed)
            };
            if !(0..100).any(is_heard) {
                terminal::warn(
                    "\nNo kernel is running, so the next one will stop. Ctrl-C again quits.",
                );
            }
        }
    });
    Ok(())
}

impl Prompt {
    pub fn new(script: Option<&Path>, commands: &[String], then_prompts: bool) -> Result<Self> {
        let mut scripted = VecDeque::new();
        let mut add = |file: &str, lines: &mut dyn Iterator<Item = &str>| {
            let line = |(number, text): (u32, &str)| Scripted {
                file: file.into(),
                number,
                text: text.into(),
            };
            scripted.extend((1..).zip(lines).map(line));
        };
        if let Some(path) = script {
            add(
                &path.display().to_string(),
                &mut files::read_text(path)?.trim_start_matches('\u{feff}').lines(),
            );
        }
        add("--ex", &mut commands.iter().map(String::as_str));
        let input = match then_prompts || (script.is_none() && commands.is_empty()) {
            false => Input::None,
            true if io::stdin().is_terminal() => {
                Input::Terminal(Box::new(DefaultEditor::new().map_err(unreadable)?))
            }
            true => Input::Pipe,
        };
        let prompt = Self { scripted, input, ..Self::default() };
        if prompt.is_terminal() {
            catch_ctrl_c(Arc::clone(&prompt.interrupt))
                .map_err(|error| Error::input(format!("cannot catch Ctrl-C: {error}")))?;
        }
        Ok(prompt)
    }

    /// Whether Ctrl-C has been pressed since the last time.
    pub fn take_interrupt(&self) -> bool {
        self.interrupt.swap(false, Relaxed)
    }

    pub fn reads_pipe(&self) -> bool {
        matches!(self.input, Input::Pipe)
    }

    fn is_terminal(&self) -> bool {
        matches!(self.input, Input::Terminal(_))
    }

    /// The next command, without comments; `None` when there are no more.
    pub fn next_line(&mut self) -> Result<Option<String>> {
        loop {
            self.current = self.scripted.pop_front();
            let is_typed = self.current.is_none() && self.is_terminal();
            let Some(line) = self.read()? else { return Ok(None) };
            let command = line.split('#').next().unwrap_or_default().trim();
            if !command.is_empty() {
                if !is_typed {
                    say(&format!("{PROMPT}{command}"));
                }
                return Ok(Some(command.to_owned()));
            }
        }
    }

    fn read(&mut self) -> Result<Option<String>> {
        if let Some(scripted) = &self.current {
            return Ok(Some(scripted.text.clone()));
        }
        match &mut self.input {
            Input::None => Ok(None),
            Input::Pipe => {
                let mut line = Vec::new();
                io::stdin()
                    .lock()
                    .take(LONGEST_LINE)
                    .read_until(b'\n', &mut line)
                    .map_err(unreadable)?;
                if line.len() as u64 == LONGEST_LINE {
                    return Err(unreadable("a line is too long"));
                }
                Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned()))
            }
            Input::Terminal(editor) => match editor.readline(PROMPT) {
                Ok(line) if line.trim().is_empty() => Ok(Some(self.previous.clone())),
                Ok(line) => {
                    editor.add_history_entry(&line).map_err(unreadable)?;
                    self.previous.clear();
                    Ok(Some(line))
                }
                Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
                Err(ReadlineError::Eof) => Ok(None),
                Err(error) => Err(unreadable(error)),
            },
        }
    }

    /// Lets an empty line stand for `command`.
    pub fn may_repeat(&mut self, command: &str) {
        self.previous = command.to_owned();
    }

    /// A mistake ends a script, and is only shown to someone who types.
    pub fn complain(&self, error: Error) -> Result<()> {
        if let Some(Scripted { file, number, text }) = &self.current {
            return Err(error.at_line(file, *number, text));
        }
        terminal::warn(&format!("error: {error}"));
        Ok(())
    }
}
