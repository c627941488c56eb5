//! The places that a breakpoint can name, and the operations that they stand for.

use super::symbols::{CodeId, KernelSymbols};
use crate::{Error, Kernel, Result};
use fermisim_sim::probe::WarpView;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone)]
enum Named {
    /// An operation of the kernel with this name.
    Instruction(String, u32),
    Line {
        file: String,
        number: u32,
    },
    Function(String),
}

/// Operations, each with the number of the frame that is meant there.
pub type Spots = BTreeMap<u32, usize>;

/// It is looked up in each kernel as that comes to run, since a launch may have one compiled anew.
#[derive(Clone)]
pub struct Place {
    named: Named,
    pub text: String,
    spots: HashMap<CodeId, Spots>,
}

pub fn is_same_file(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| Path::new(name.trim_start_matches("./")));
    one.ends_with(other) || other.ends_with(one)
}

/// Each operation at which a line of `file` starts, with that line and its frame's number.
fn lines_in(symbols: &KernelSymbols, file: &str) -> Vec<(u32, u32, usize)> {
    let ops = &symbols.kernel.compiled().ops;
    let mut starts = Vec::new();
    if file == "ptx" || is_same_file(&symbols.kernel.ptx().name, file) {
        let mut first_of_each = BTreeMap::new();
        for (pc, op) in (0..).zip(ops).filter(|(_, op)| op.origin.instance > 0) {
            first_of_each.entry(op.origin.instance).or_insert((op.origin.position.line, pc, 0));
        }
        return first_of_each.into_values().collect();
    }
    for (&pc, numbers) in &symbols.stops.frames {
        let frames = symbols.frames(pc);
        let own = numbers.iter().filter(|&&number| is_same_file(frames[number].line.file, file));
        starts.extend(own.map(|&number| (frames[number].line.number, pc, number)));
    }
    starts
}

fn is_called(full_name: &str, name: &str) -> bool {
    let plain = full_name.split('<').next().unwrap_or_default();
    [full_name, plain, plain.rsplit("::").next().unwrap_or_default()].contains(&name)
}

/// Where the kernel starts, if it has this name; else the first line of each call of the function.
fn entries(symbols: &KernelSymbols, name: &str) -> Spots {
    let KernelSymbols { kernel, stops, .. } = symbols;
    if kernel.name() == name || is_called(&kernel.display_name(), name) {
        // With `-G`, the arguments are in their places by the first line.
        let has_anchors = symbols.descriptions().any(|description| description.has_anchors);
        let first_line = stops.frames.range(stops.rest_of_block(0)).next().filter(|_| has_anchors);
        return [(first_line.map_or(0, |(&pc, _)| pc), 0)].into();
    }
    // Descriptions name a member function without its class.
    let own_name =
        name.rsplit_once("::").filter(|_| !name.contains('<')).map_or(name, |(_, own)| own);
    let mut calls = BTreeMap::<_, BTreeMap<u32, Spots>>::new();
    for (&pc, numbers) in &stops.frames {
        let frames = symbols.frames(pc);
        for &number in numbers {
            if let Some(call) =
                frames[number].described.filter(|call| is_called(call.function(), own_name))
            {
                let lines = calls.entry((call.instance, call.outermost)).or_default();
                lines.entry(frames[number].line.number).or_default().insert(pc, number);
            }
        }
    }
    calls
        .into_values()
        .filter_map(|mut lines| lines.pop_first())
        .flat_map(|(_, spots)| spots)
        .collect()
}

impl Place {
    /// `text` is `14`, `file.cu:14`, `ptx:40`, `*12` or the name of a kernel or a function. A line
    /// with no code stands for the next that has some. `current` is a kernel and a file.
    pub fn parse(
        text: &str,
        all: &[Arc<KernelSymbols>],
        current: Option<(&Kernel, &str)>,
    ) -> Result<Self> {
        let first = all.first().map(|symbols| (&symbols.kernel, symbols.kernel.line(0).file));
        let (kernel, file) =
            current.or(first).ok_or_else(|| Error::input("no kernel has been loaded"))?;
        // A library's kernel may be in view, while a line is meant to be in the user's own code.
        let own_file = all
            .iter()
            .filter(|symbols| symbols.descriptions().next().is_some())
            .find_map(|symbols| {
                let mut lines = symbols.stops.frames.keys().map(|&pc| symbols.kernel.line(pc));
                lines.find(|line| !line.is_ptx).map(|line| line.file)
            });
        let file = own_file.filter(|_| file == kernel.ptx().name).unwrap_or(file);
        let (file, line) = text.rsplit_once(':').unwrap_or((file, text));
        let (named, text) = match (text.strip_prefix('*'), line.parse()) {
            (Some(number), _) => instruction(kernel, number)?,
            (None, Ok(line)) => {
                let lines = all.iter().flat_map(|symbols| lines_in(symbols, file));
                let number = lines.map(|(number, ..)| number).filter(|&other| other >= line).min();
                let number = number.ok_or_else(|| {
                    Error::input(format!("`{file}` has no code at or after line {line}"))
                        .hint("only device code can be stopped in; `list` shows the source, and `ptx:LINE` names a line of the PTX")
                })?;
                (Named::Line { file: file.into(), number }, format!("{file}:{number}"))
            }
            _ if all.iter().any(|symbols| !entries(symbols, text).is_empty()) => {
                (Named::Function(text.into()), format!("the start of {text}"))
            }
            _ => {
                let kernels = all.iter().map(|symbols| symbols.kernel.display_name());
                return Err(Error::input(format!("`{text}` is neither a line nor a kernel, nor a device function with code of its own"))
                    .help(fermisim_isa::did_you_mean(text, kernels))
                    .hint("write `14`, `file.cu:14`, `ptx:40`, `*12` or a name; host code cannot be stopped in"));
            }
        };
        Ok(Self { named, text, spots: HashMap::new() })
    }

    pub fn spots(&mut self, symbols: &KernelSymbols) -> &Spots {
        self.spots.entry(CodeId::of(&symbols.kernel)).or_insert_with(|| match &self.named {
            Named::Instruction(name, pc) => {
                let is_there = name == symbols.kernel.name()
                    && (*pc as usize) < symbols.kernel.compiled().ops.len();
                is_there.then_some((*pc, 0)).into_iter().collect()
            }
            Named::Line { file, number } => {
                let starts =
                    lines_in(symbols, file).into_iter().filter(|(line, ..)| line == number);
                starts.map(|(_, pc, frame)| (pc, frame)).collect()
            }
            Named::Function(name) => entries(symbols, name),
        })
    }

    /// If `warp` has come here, the number of the frame that is meant.
    pub fn frame_of(&mut self, warp: &WarpView<'_>, symbols: &KernelSymbols) -> Option<usize> {
        let spots = self.spots(symbols);
        let passed = || warp.paired().filter(|pc| spots.contains_key(pc)).map(|_| 0);
        spots.get(&warp.path.pc).copied().or_else(passed)
    }
}

fn instruction(kernel: &Kernel, number: &str) -> Result<(Named, String)> {
    let pc =
        number.trim().parse().ok().filter(|&pc: &u32| (pc as usize) < kernel.compiled().ops.len());
    let pc = pc.ok_or_else(|| {
        Error::input(format!("the kernel has no instruction {number}"))
            .hint("`disassemble` numbers them")
    })?;
    let text = format!("instruction {pc} of {}", kernel.display_name());
    Ok((Named::Instruction(kernel.name().into(), pc), text))
}
