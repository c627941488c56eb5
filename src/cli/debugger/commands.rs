//! What each command does.

use super::breakpoints::{Trigger, watched_value};
use super::expression::Expression;
use super::focus::COORDINATES;
use super::format::or_missing;
use super::motion::{Motion, Stop};
use super::places::Place;
use super::scope::{check_name, names_in, variable_named};
use super::symbols::KernelSymbols;
use super::value::{Contents, Failure, Value};
use super::walk::{Stride, Walk};
use super::{Next, Session, print, say, show, tables};
use crate::{Error, Result};
use fermisim_isa::address_map::space_of;
use fermisim_isa::machine::Space;
use fermisim_sim::probe::Paused;
use fermisim_toolchain::description::{Home, Type};

/// Each command's names, its arguments, and what it does.
const COMMANDS: [(&str, &str, &str); 31] = [
    (
        "break b",
        "[PLACE] [if CONDITION]",
        "stop at 14, file.cu:14, ptx:40, *12, a kernel or a function; with no place, wherever the condition holds",
    ),
    ("tbreak tb", "[PLACE] [if CONDITION]", "the same, once"),
    ("watch", "EXPRESSION", "stop when its value changes"),
    ("delete d", "[NUMBER]", "remove a breakpoint, or all"),
    ("run r", "", "start again, and go on to the first stop"),
    ("continue c", "", "go on to a breakpoint, a fault or the end"),
    ("step s", "[COUNT]", "until this warp comes to another line"),
    ("next n", "[COUNT]", "the same, over calls"),
    ("finish fin", "", "until it has left this function"),
    ("stepi si nexti ni", "[COUNT]", "until this warp has issued an instruction"),
    ("until u advance", "PLACE", "until this warp comes there"),
    ("cycle", "[COUNT]", "that many cycles on, or with a minus back"),
    ("goto", "CYCLE", "to that cycle"),
    (
        "reverse-step rs reverse-next rn",
        "[COUNT]",
        "back to where this warp came to its line, or to the one before",
    ),
    (
        "reverse-stepi rsi",
        "[COUNT]",
        "back to where it came to its instruction, or to the one before",
    ),
    ("reverse-continue rc", "", "back to the last breakpoint"),
    ("back", "", "undo the last move"),
    (
        "cuda",
        "[block B] [thread T] [warp W] [lane L] [sm S] [kernel K]",
        "show or switch the focus; `cuda` can be left out",
    ),
    (
        "print p",
        "[/FORMAT] EXPRESSION[@COUNT]",
        "as in `p sum`, `p p->x`, `p tile[0][3]`, `p y[i]@8`, `p/f $r3`; formats are d, u, x, t and f",
    ),
    ("lanes", "[/FORMAT] EXPRESSION", "its value in each lane of this warp"),
    ("whatis ptype", "EXPRESSION", "its type"),
    ("display", "[/FORMAT] EXPRESSION", "print it at every stop; with none, stop printing them"),
    (
        "x",
        "[/COUNT FORMAT SIZE] ADDRESS",
        "show memory, as in `x/8f shared+32` or `x/4xg 0x1000000`",
    ),
    (
        "info i",
        "TOPIC",
        "locals, args, registers, stack, warps (and why each waits), lanes, blocks, kernels, buffers or breakpoints",
    ),
    ("backtrace bt where", "", "the reconvergence stack, and this thread's calls"),
    ("frame f", "[NUMBER]", "look at the variables of one of those calls"),
    ("up", "[COUNT]", "at those of the caller"),
    ("down", "[COUNT]", "at those of the function that it has called"),
    ("list l", "[[FILE:]LINE]", "the source around this warp"),
    ("disassemble disas", "", "the lowered instructions around it"),
    ("quit q exit", "", ""),
];
const HELP: [&str; 2] = ["help", "h"];

fn help() -> String {
    let line = |(names, arguments, meaning): (&str, &str, &str)| {
        let mut names = names.split(' ');
        let usage = format!("{} {arguments}", names.next().unwrap_or_default());
        let short = names.next().map_or(String::new(), |name| format!("({name}) "));
        let gap = if usage.len() > 28 { format!("\n{:29}", "") } else { " ".into() };
        format!("{usage:<28}{gap}{short}{meaning}\n")
    };
    COMMANDS.map(line).concat()
        + "Expressions are C's, over the source's variables, threadIdx.x and its like, a workload's buffers,\n\
           $r0, $p0, $arg0, $cycle, $lane, $warp, $sm, and `shared`, `local` and `constant` as arrays of words."
}

fn full_name(word: &str) -> Result<&'static str> {
    let names = || COMMANDS.iter().map(|(names, ..)| names.split(' '));
    let exact = names().find(|names| names.clone().any(|name| name == word));
    let mut started = names().filter(|names| names.clone().any(|name| name.starts_with(word)));
    let only = || started.next().filter(|_| started.next().is_none());
    exact.or_else(only).and_then(|mut names| names.next()).ok_or_else(|| {
        Error::input(format!("there is no command `{word}`"))
            .help(fermisim_isa::did_you_mean(word, names().flatten().filter(|name| name.len() > 3)))
            .hint("`help` lists them")
    })
}

pub fn whole_number<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| Error::input(format!("`{text}` is not a whole number that fits here")))
}

fn count(text: &str) -> Result<u64> {
    if text.is_empty() {
        Ok(1)
    } else {
        whole_number::<std::num::NonZeroU32>(text).map(|count| count.get().into())
    }
}

/// Whether `name` is a variable that has no value at operation `pc`.
fn is_gone(symbols: &KernelSymbols, pc: u32, frame: usize, name: &str) -> bool {
    let frame = symbols.frames(pc)[frame];
    let Some((variable, described)) = variable_named(frame, name).zip(frame.described) else {
        return false;
    };
    let Home::Pieces(pieces) = &variable.home else { return false };
    symbols.has_passed_a_change(pc, frame, variable)
        || pieces.iter().all(|piece| symbols.find(pc, described.instance, piece.number).is_none())
}

impl Session {
    pub(super) fn obey(&mut self, device: &Paused<'_>, line: &str) -> Result<Next> {
        let (word, rest) = line.split_at(line.find([' ', '\t', '/']).unwrap_or(line.len()));
        let (name, rest) = match word {
            _ if COORDINATES.contains(&word) => ("cuda", line),
            _ if HELP.contains(&word) => ("help", rest),
            _ => (full_name(word)?, rest.trim()),
        };
        let takes_none = COMMANDS.iter().any(|(names, arguments, _)| {
            names.split(' ').next() == Some(name) && arguments.is_empty()
        });
        if takes_none && !rest.is_empty() {
            return Err(Error::input(format!("`{name}` takes no argument")));
        }
        let scope = &self.scope(device);
        let text = match name {
            "quit" => return Ok(Next::Quit),
            "help" => help(),
            "print" => print::print(scope, rest)?,
            "lanes" => print::lanes(scope, rest)?,
            "whatis" => print::type_of(scope, rest)?,
            "x" => print::examine(scope, rest)?,
            "info" => tables::info(self, scope, rest)?,
            "backtrace" => tables::stack(scope.thread()?.0) + &show::calls(scope),
            "disassemble" => show::instructions(scope.thread()?.0),
            "list" => self.source_around(scope, rest)?,
            "break" | "tbreak" => self.add_breakpoint(device, rest, name == "tbreak")?,
            "watch" => self.add_watchpoint(device, rest)?,
            "delete" => self.delete(rest)?,
            "display" => self.add_display(device, rest)?,
            "cuda" => return self.switch(device, rest),
            "frame" | "up" | "down" => return self.choose_frame(device, name, rest),
            _ => {
                self.console.may_repeat(if name == "run" { "" } else { line });
                return self.set_off(device, name, rest);
            }
        };
        say(&text);
        Ok(Next::Prompt)
    }

    fn place(&self, device: &Paused<'_>, text: &str) -> Result<Place> {
        let (thread, file) = (self.scope(device).thread, self.file_in_view(device));
        Place::parse(
            text,
            &self.symbols.all(),
            thread.map(|(warp, _)| warp.kernel).zip(file.as_deref()),
        )
    }

    /// Fails if `name` can have no value where a condition is to be tested.
    fn check_name(&self, name: &str, mut place: Option<&mut Place>) -> Result<()> {
        let (mut known, mut may_have_value) = (Vec::new(), false);
        for symbols in self.symbols.all() {
            let Some(place) = &mut place else {
                known.extend(names_in(&symbols, None));
                may_have_value = true;
                continue;
            };
            for (&pc, &frame) in place.spots(&symbols) {
                known.extend(names_in(&symbols, Some(symbols.frames(pc)[frame])));
                may_have_value |= !is_gone(&symbols, pc, frame, name);
            }
        }
        check_name(name, &self.buffers, known)?;
        if let Some(place) = place.filter(|_| !may_have_value) {
            let message = format!("`{name}` is optimised away, or not set yet, at {}", place.text);
            return Err(Error::input(message)
                .hint("`-G` keeps every variable; a line sets its own after the stop"));
        }
        Ok(())
    }

    fn add_breakpoint(
        &mut self,
        device: &Paused<'_>,
        text: &str,
        is_temporary: bool,
    ) -> Result<String> {
        let spaced = format!(" {}", text.replace('\t', " ").replacen("if(", "if (", 1));
        let (place, condition) = spaced
            .split_once(" if ")
            .map_or((text, None), |(place, rest)| (place.trim(), Some(rest.trim())));
        let mut place = match (place, condition) {
            ("", Some(_)) => None,
            ("", None) => {
                Some(self.place(device, &format!("*{}", self.scope(device).thread()?.0.path.pc))?)
            }
            _ => Some(self.place(device, place)?),
        };
        let mut described = place.as_ref().map_or("anywhere".into(), |place| place.text.clone());
        described.extend(condition.map(|condition| format!(" if {condition}")));
        let condition = condition.map(Expression::parse).transpose()?;
        for name in condition.iter().flat_map(Expression::names) {
            self.check_name(&name, place.as_mut())?;
        }
        let number = self.breakpoints.add(
            described.clone(),
            Trigger::Break { place, condition },
            is_temporary,
        );
        Ok(format!("Breakpoint {number}: {described}"))
    }

    fn add_watchpoint(&mut self, device: &Paused<'_>, text: &str) -> Result<String> {
        let (mut expression, scope) = (Expression::parse(text)?, self.scope(device));
        // A number in device memory is watched where it is, even after this thread has ended.
        if let Ok(found @ Value { contents: Contents::At(address), .. }) =
            scope.evaluate(&expression)
            && space_of(address) == Space::Global
            && !matches!(found.ty, Type::Record { .. })
            && !text.contains('$')
        {
            expression = Expression::Literal(found);
        }
        let value = or_missing(watched_value(&scope, &expression)).map_err(Failure::into_error)?;
        let trigger = Trigger::Watch { expression, focus: self.focus(), last: Some(value.clone()) };
        Ok(format!(
            "Watchpoint {}: {text}, now {value}",
            self.breakpoints.add(text.into(), trigger, false)
        ))
    }

    fn delete(&mut self, text: &str) -> Result<String> {
        let number: Option<u32> = (!text.is_empty()).then(|| whole_number(text)).transpose()?;
        let before = self.breakpoints.list.len();
        self.breakpoints.list.retain(|each| number.is_some_and(|number| number != each.number));
        match before - self.breakpoints.list.len() {
            0 if number.is_some() => Err(Error::input(format!("there is no breakpoint {text}"))),
            deleted => Ok(format!("Deleted {deleted}")),
        }
    }

    fn add_display(&mut self, device: &Paused<'_>, text: &str) -> Result<String> {
        if text.is_empty() {
            self.displays.clear();
            return Ok("Nothing is displayed now".into());
        }
        let shown = print::print(&self.scope(device), text)?;
        self.displays.push(text.to_owned());
        Ok(shown)
    }

    fn switch(&mut self, device: &Paused<'_>, text: &str) -> Result<Next> {
        self.scope(device).thread()?;
        // As in cuda-gdb, coordinates without numbers ask where the focus is.
        if text.contains(|c: char| c.is_ascii_digit())
            || !text.split_whitespace().all(|word| COORDINATES.contains(&word))
        {
            self.stop.focus = self.focus().map(|focus| focus.switch(device, text)).transpose()?;
            self.stop.frame = 0;
        }
        self.show_stop(device, true);
        Ok(Next::Prompt)
    }

    fn choose_frame(&mut self, device: &Paused<'_>, name: &str, rest: &str) -> Result<Next> {
        self.scope(device).thread()?;
        let (now, calls) = (self.stop.frame, self.scope(device).calls().len());
        let wanted = match name {
            "up" => Some(now + count(rest)? as usize),
            "down" => now.checked_sub(count(rest)? as usize),
            _ if rest.is_empty() => Some(now),
            _ => Some(whole_number(rest)?),
        };
        self.stop.frame = wanted.filter(|&frame| frame < calls).ok_or_else(|| {
            Error::input("this thread has no such frame").hint("`backtrace` lists its calls")
        })?;
        self.show_stop(device, false);
        Ok(Next::Prompt)
    }

    /// The commands that move the device.
    fn set_off(&mut self, device: &Paused<'_>, name: &str, rest: &str) -> Result<Next> {
        let walk = |stride: Stride, is_from_here: bool| {
            let (warp, _) = self.scope(device).thread()?;
            let focus = self.focus().expect("there is a thread");
            let walk = Walk::new(focus, stride);
            Result::Ok(if is_from_here {
                walk.starting_at(&warp, &self.symbols, self.stop.frame)
            } else {
                walk
            })
        };
        let search = |walk: Option<Walk>| {
            let count = count(rest)? as usize;
            Result::Ok(Motion::Search {
                before: self.stop.cycle,
                walk,
                count,
                found: Default::default(),
            })
        };
        let to_cycle = |cycle: u64| match cycle > self.stop.cycle {
            true => Motion::ToCycle(cycle),
            false => Motion::Return(Stop { cycle, focus: self.focus(), ..Stop::default() }),
        };
        let motion = match name {
            "run" | "continue" => Motion::Continue,
            "step" => Motion::Step(walk(Stride::Line, true)?, count(rest)?),
            "next" => Motion::Step(walk(Stride::LineOverCalls, true)?, count(rest)?),
            "finish" => Motion::Step(walk(Stride::Out, true)?, 1),
            "stepi" => Motion::Step(walk(Stride::Instruction, true)?, count(rest)?),
            "until" => {
                self.scope(device).thread()?;
                Motion::Until(self.focus().expect("there is a thread"), self.place(device, rest)?)
            }
            "cycle" => {
                to_cycle(match if rest.is_empty() { 1 } else { whole_number::<i64>(rest)? } {
                    cycles @ 0.. => device.now.saturating_add_signed(cycles),
                    cycles => device.now.saturating_add_signed(cycles) & !1,
                })
            }
            "goto" => to_cycle(whole_number::<u32>(rest)?.into()),
            "reverse-step" => search(Some(walk(Stride::Line, false)?))?,
            "reverse-stepi" => search(Some(walk(Stride::Instruction, false)?))?,
            "reverse-continue" => search(None)?,
            _ => {
                self.journal.check()?;
                self.motion = Motion::Return(
                    self.history.pop().ok_or_else(|| Error::input("there is no move to undo"))?,
                );
                return Ok(Next::Restart);
            }
        };
        // Before the first move, `continue` must stop the warps that stand at a breakpoint already.
        let is_first = name == "continue" && self.history.is_empty() && self.stop.cycle != u64::MAX;
        let restarts = name == "run"
            || is_first
            || matches!(motion, Motion::Return(_) | Motion::Search { .. });
        // A program hears of a fault, and may go on.
        let is_stuck = self.stop.is_fatal && !(self.is_program && name == "continue");
        if restarts {
            self.journal.check()?;
        } else if is_stuck || self.stop.cycle == u64::MAX {
            let why = match (self.stop.is_fatal, self.is_program) {
                (true, _) => "the kernel has faulted",
                (false, true) => "the program has ended",
                (false, false) => "the workload has ended",
            };
            return Err(Error::input(format!("{why}, and cannot go on"))
                .hint("go `back`, `reverse-step` or `run` again"));
        }
        if name == "continue" {
            say("Continuing");
        }
        self.history.push(self.stop.clone());
        self.motion = motion;
        let is_set = |stop: &Stop| {
            self.breakpoints.list.iter().any(|each| Some(each.number) == stop.breakpoint)
        };
        self.queued.retain(|stop| name == "continue" && is_set(stop));
        Ok(match self.queued.pop_front() {
            Some(stop) => self.arrive(device, stop),
            None if restarts => Next::Restart,
            None => Next::Resume,
        })
    }
}
