//! Where a warp is.

use super::commands::whole_number;
use super::places::is_same_file;
use super::print::print;
use super::scope::Scope;
use super::thread::{Call, active_lanes};
use super::{Session, say};
use crate::Result;
use fermisim_isa::machine::{Opcode, Space};
use fermisim_sim::probe::{Line, Paused, WarpView};

const CONTEXT: u32 = 5;

pub fn triple([x, y, z]: [u32; 3]) -> String {
    format!("({x},{y},{z})")
}

/// `banks.cu:14`.
pub fn place(warp: WarpView<'_>, pc: u32) -> String {
    short(warp.kernel.line(pc))
}

fn short(line: Line<'_>) -> String {
    Line { file: line.file.rsplit('/').next().unwrap_or_default(), ..line }.to_string()
}

/// A mask of lanes as text, with lane 0 first.
pub fn mask(lanes: u32) -> String {
    let marks = |byte: u8| {
        (0..8).map(|bit| if byte >> bit & 1 == 1 { '#' } else { '.' }).collect::<String>()
    };
    lanes.to_le_bytes().map(marks).join(" ")
}

fn instruction(warp: WarpView<'_>, pc: u32) -> String {
    let op = &warp.kernel.compiled().ops[pc as usize];
    let marker = if pc == warp.path.pc { "=>" } else { "  " };
    format!(
        "{marker} {pc:>4}  {:<44} {}, ptx:{}",
        op.to_string(),
        place(warp, pc),
        op.origin.position.line
    )
}

pub fn instructions(warp: WarpView<'_>) -> String {
    let end = (warp.path.pc + 3 * CONTEXT).min(warp.kernel.compiled().ops.len() as u32);
    (warp.path.pc.saturating_sub(2 * CONTEXT)..end).map(|pc| instruction(warp, pc) + "\n").collect()
}

/// The functions that the thread is in, if it is in more than its kernel.
pub fn calls(scope: &Scope<'_>) -> String {
    let calls = scope.calls();
    let row = |(number, call): (usize, &Call<'_>)| {
        let marker = if number == scope.frame { '*' } else { ' ' };
        let name = call.frame.described.map_or("?", |described| described.function());
        format!("{marker} frame {number}  {name} at {}\n", short(call.frame.line))
    };
    calls.iter().enumerate().filter(|_| calls.len() > 1).map(row).collect()
}

/// The line that is in view: the warp's, or that of one of the calls that it is in.
fn line_in_view<'a>(scope: &'a Scope<'_>, warp: WarpView<'a>) -> Line<'a> {
    let call = scope.call().filter(|_| scope.frame > 0);
    call.map_or(warp.kernel.line(warp.path.pc), |call| call.frame.line)
}

/// A store of an earlier line that the compiler has moved below the warp's next operation.
fn store_put_off(scope: &Scope<'_>, warp: WarpView<'_>) -> Option<u32> {
    let symbols = scope.symbols.as_ref().filter(|found| found.descriptions().next().is_some())?;
    let (ops, here) = (&warp.kernel.compiled().ops, warp.path.pc);
    symbols.stops.rest_of_block(here).find(|&pc| {
        let (op, next) = (&ops[pc as usize], ops[here as usize].origin);
        matches!(op.opcode, Opcode::Store(access) if access.space != Space::Frame)
            && op.origin.instance < next.instance
            && op.origin.source != next.source
    })
}

impl Session {
    pub(super) fn scope<'a>(&'a self, device: &'a Paused<'a>) -> Scope<'a> {
        let thread = self.focus().and_then(|focus| Some((focus.warp(device)?, focus.lane)));
        Scope { frame: self.stop.frame, ..Scope::new(device, &self.buffers, &self.symbols, thread) }
    }

    /// The file that a line's number alone is taken to be in.
    pub(super) fn file_in_view(&self, device: &Paused<'_>) -> Option<String> {
        let scope = self.scope(device);
        Some(line_in_view(&scope, scope.thread?.0).file.to_owned())
    }

    pub(super) fn show_stop(&self, device: &Paused<'_>, with_focus: bool) {
        let scope = self.scope(device);
        if let Some((warp, lane)) = scope.thread {
            if with_focus {
                let (block, thread) = (triple(warp.block_index), triple(warp.thread_index(lane)));
                let (name, id) = (warp.kernel.display_name(), warp.id);
                say(&format!(
                    "[kernel {} {name}, block {block}, thread {thread}, warp {}, lane {lane}, on SM {}]",
                    id.launch, id.warp, warp.sm
                ));
            }
            let (pc, line, active) =
                (warp.path.pc, line_in_view(&scope, warp), active_lanes(&warp));
            let source = self.sources.text(warp.kernel, line).unwrap_or_default();
            say(&format!("{}  {}", short(line), source.trim()));
            let inactive = match active >> lane & 1 {
                1 => String::new(),
                _ => format!(" (lane {lane} is inactive)"),
            };
            let op = &warp.kernel.compiled().ops[pc as usize];
            say(&format!(
                "  cycle {}, lanes {}{inactive}, at {pc}: {op}",
                device.now,
                mask(active)
            ));
            if let Some(store) = store_put_off(&scope, warp) {
                say(&format!(
                    "  {} has yet to store: the compiler has put that off",
                    place(warp, store)
                ));
            }
        } else if self.stop.cycle != u64::MAX {
            say(&format!("  cycle {}, with no warp running", device.now));
        }
        for text in &self.displays {
            say(&print(&scope, text).unwrap_or_else(|error| format!("{text}: {}", error.message())));
        }
    }

    /// `middle` is `14` or `file.cu:14`, or empty for the line in view.
    pub(super) fn source_around(&self, scope: &Scope<'_>, middle: &str) -> Result<String> {
        let (warp, _) = scope.thread()?;
        let here = line_in_view(scope, warp);
        let (listed, number) = match middle.rsplit_once(':') {
            Some(("ptx", number)) => (Line { is_ptx: true, ..here }, number),
            Some((file, number)) if !is_same_file(file, here.file) => {
                (Line { file, number: 0, is_ptx: false }, number)
            }
            other => (here, other.map_or(middle, |(_, number)| number)),
        };
        let middle = if middle.is_empty() { here.number } else { whole_number(number)? };
        let show = |number: u32| {
            let marker = if (Line { number, ..listed }) == here { "=>" } else { "  " };
            Some(format!(
                "{marker} {number:>4}  {}\n",
                self.sources.text(warp.kernel, Line { number, ..listed })?
            ))
        };
        let lines: Option<String> = (middle.saturating_sub(CONTEXT).max(1)
            ..=middle.saturating_add(CONTEXT))
            .map(show)
            .collect();
        Ok(lines.unwrap_or_else(|| {
            format!("`{}` was not found; `disassemble` needs no source", listed.file)
        }))
    }
}
