//! `info`: registers by lane, the reconvergence stack, and what each warp waits for.

use super::Session;
use super::format::scalar;
use super::print::{self, by_lane};
use super::scope::{Scope, register};
use super::show::{mask, place, triple};
use super::thread::path_of;
use super::value::integer_type;
use crate::report::{Table, summary};
use crate::{Error, Result};
use fermisim_isa::machine::Reg;
use fermisim_sim::probe::{Stall, Waiting, WarpView};
use std::collections::BTreeMap;

const TOPICS: [&str; 12] = [
    "registers",
    "stack",
    "warps",
    "lanes",
    "threads",
    "blocks",
    "kernels",
    "breakpoints",
    "buffers",
    "watchpoints",
    "locals",
    "args",
];

pub fn info(session: &Session, scope: &Scope<'_>, text: &str) -> Result<String> {
    let mut words = text
        .split([' ', '\t', '/'])
        .filter(|word| !word.is_empty())
        .skip_while(|&word| word == "cuda");
    let word = words.next().unwrap_or_default();
    let topic = TOPICS.into_iter().find(|topic| !word.is_empty() && topic.starts_with(word));
    match if word == "b" { Some("breakpoints") } else { topic } {
        Some("registers") => registers(scope, words),
        Some("stack") => Ok(stack(scope.thread()?.0)),
        Some("warps") => warps(scope),
        Some("locals") => print::variables(scope, false),
        Some("args") => print::variables(scope, true),
        Some("lanes") if words.next().is_some() => {
            print::lanes(scope, text.split_once(word).unwrap_or_default().1.trim())
        }
        Some("lanes" | "threads") => Ok(lanes(scope.thread()?)),
        Some("blocks") => Ok(blocks(scope)),
        Some("kernels") => Ok(kernels(scope)),
        Some("buffers") => {
            let mut table = Table::new(["buffer", "type", "elements", "address"], 2..);
            for (name, buffer) in &scope.buffers.by_name {
                table.row([
                    name.clone(),
                    buffer.element.to_string(),
                    buffer.len.to_string(),
                    format!("{:#x}", buffer.device.address()),
                ]);
            }
            Ok(table.to_string())
        }
        Some(_) if session.breakpoints.list.is_empty() => {
            Ok("There are no breakpoints; faults always stop it".into())
        }
        Some(_) => Ok(session
            .breakpoints
            .list
            .iter()
            .map(|each| format!("{}  {}\n", each.number, each.text))
            .collect()),
        None => Err(Error::input(format!("there is no topic `{word}`"))
            .help(format!("there are {}", TOPICS.join(", ")))),
    }
}

/// Shows the registers that `words` name, or else all that have been written.
fn registers<'a>(scope: &Scope<'_>, words: impl Iterator<Item = &'a str>) -> Result<String> {
    let ((warp, _), mut format, mut chosen) = (scope.thread()?, None, Vec::new());
    for word in words {
        match register(word).filter(|&reg| warp.register(reg).is_some()) {
            Some(reg) => chosen.push(reg),
            None if ["d", "u", "x", "f"].contains(&word) => format = word.chars().next(),
            None => return Err(Error::input(format!("the kernel has no register `{word}`"))),
        }
    }
    if chosen.is_empty() {
        chosen.extend(
            (0..Reg::PREDICATES + warp.kernel.registers())
                .map(Reg)
                .filter(|&reg| warp.writer(reg).is_some()),
        );
    }
    let mut text = String::new();
    for reg in chosen {
        let writer =
            warp.writer(reg).map(|pc| (pc, warp.kernel.compiled().ops[pc as usize].to_string()));
        let origin = writer
            .as_ref()
            .map_or("never written".into(), |(pc, op)| format!("from {}, {op}", place(warp, *pc)));
        let pending =
            if warp.is_under_way(reg, scope.device.now) { " (still under way)" } else { "" };
        let is_float = writer.is_some_and(|(pc, _)| writes_float(warp, pc));
        let word = |lane| scope.device.register(&warp, reg, lane).unwrap_or_default();
        let words: [u32; 32] = std::array::from_fn(word);
        text += &format!("{:<4} {origin}{pending}\n", reg.to_string());
        text += &match reg.0 < Reg::PREDICATES {
            true => {
                format!("     {}\n", mask((0..32).fold(0, |bits, lane| bits | words[lane] << lane)))
            }
            false => {
                let (ty, format) = (integer_type(4, true), format.or(is_float.then_some('f')));
                by_lane(&words.map(|word| Some(scalar(&ty, word.into(), format))), warp.path.lanes)
            }
        };
    }
    Ok(if text.is_empty() { "No register has been written yet".into() } else { text })
}

/// By the PTX instruction's first type, which is that of its result.
fn writes_float(warp: WarpView<'_>, pc: u32) -> bool {
    let text = warp.kernel.ptx_text(warp.kernel.compiled().ops[pc as usize].origin.position.line);
    let mnemonic = text.split(' ').find(|word| !word.starts_with('@')).unwrap_or_default();
    mnemonic.split('.').find(|part| part.ends_with(['8', '6', '2', '4']) && !part.starts_with('v'))
        == Some("f32")
}

pub fn stack(warp: WarpView<'_>) -> String {
    let mut table = Table::new(["", "lanes", "at", "until they reconverge at"], 0..0);
    let located = |pc: u32| format!("{} (*{pc})", place(warp, pc));
    for (depth, path) in [warp.path].into_iter().chain(warp.waiting_paths()).enumerate() {
        let state = format!("#{depth} {}", if depth == 0 { "running" } else { "waiting" });
        table.row([
            state,
            mask(path.lanes),
            located(path.pc),
            path.reconverges_at.map_or(String::new(), located),
        ]);
    }
    table.to_string()
}

fn why(warp: WarpView<'_>, now: u64) -> String {
    match warp.waiting(now) {
        Waiting::Ready => "ready".into(),
        Waiting::Barrier { number, arrived, expected } => {
            format!("at barrier {number}, which {arrived} of {expected} warps have reached")
        }
        Waiting::For { reason, register, until } => {
            let mut text = summary::meaning(Stall::NAMES[reason as usize]).to_owned();
            text.extend(register.map(|reg| format!(": {reg}")));
            text.extend(
                register
                    .and_then(|reg| warp.writer(reg))
                    .map(|pc| format!(" from {}", place(warp, pc))),
            );
            text.extend(until.map(|cycle| format!(", for {} more cycles", cycle - now)));
            text
        }
    }
}

fn warps(scope: &Scope<'_>) -> Result<String> {
    let (focus, _) = scope.thread()?;
    let mut table = Table::new(["", "place", "block", "warp", "lanes", "at", "state"], 1..2);
    for warp in scope.device.warps().filter(|warp| warp.sm == focus.sm) {
        table.row([
            if warp.id == focus.id { "*" } else { "" }.into(),
            warp.slot.0.to_string(),
            triple(warp.block_index),
            warp.id.warp.to_string(),
            format!("{:#010x}", warp.path.lanes),
            place(warp, warp.path.pc),
            why(warp, scope.device.now),
        ]);
    }
    Ok(format!("SM {} at cycle {}\n{table}", focus.sm, scope.device.now))
}

fn lanes((warp, focus): (WarpView<'_>, usize)) -> String {
    let mut table = Table::new(["", "lane", "thread", "state", "at"], 1..2);
    let threads = warp.block.iter().product::<u32>() as usize - 32 * usize::from(warp.id.warp);
    for lane in 0..threads.min(32) {
        let (state, pc) = match path_of(&warp, lane) {
            _ if warp.path.lanes >> lane & 1 == 1 => ("active", Some(warp.path.pc)),
            Some(path) => ("divergent", Some(path.pc)),
            None => ("exited", None),
        };
        let (marker, at) =
            (if lane == focus { "*" } else { "" }, pc.map_or(String::new(), |pc| place(warp, pc)));
        table.row([marker, &lane.to_string(), &triple(warp.thread_index(lane)), state, &at]);
    }
    table.to_string()
}

/// For each key, its first warp and how many there are.
fn grouped<'a, K: Ord>(
    scope: &Scope<'a>,
    key: impl Fn(&WarpView<'a>) -> K,
) -> impl Iterator<Item = (WarpView<'a>, usize)> {
    let mut groups = BTreeMap::new();
    scope.device.warps().for_each(|warp| groups.entry(key(&warp)).or_insert((warp, 0)).1 += 1);
    groups.into_values()
}

fn blocks(scope: &Scope<'_>) -> String {
    let mut table = Table::new(["kernel", "block", "SM", "warps"], 2..);
    for (warp, count) in grouped(scope, |warp| (warp.id.launch, warp.id.block)) {
        table.row([
            warp.id.launch.to_string(),
            triple(warp.block_index),
            warp.sm.to_string(),
            count.to_string(),
        ]);
    }
    table.to_string()
}

fn kernels(scope: &Scope<'_>) -> String {
    let mut table = Table::new(["kernel", "name", "grid", "block", "warps"], 4..);
    for (warp, count) in grouped(scope, |warp| warp.id.launch) {
        table.row([
            warp.id.launch.to_string(),
            warp.kernel.display_name(),
            triple(warp.grid),
            triple(warp.block),
            count.to_string(),
        ]);
    }
    table.to_string()
}
