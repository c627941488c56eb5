//! Text to trace.

use super::events::Event;
use super::fields::{Fields, choice, number};
use super::{COPIES, SIGNATURE, STREAM_KINDS, TOPICS, VERSION};
use crate::builder::Builder;
use crate::lines::Lines;
use fermisim_sim::trace::{
    Call, CopyKind, KernelQuestion, LaneMask, LaunchCall, Migration, Query, Question,
};
use fermisim_sim::{Error, Result};
use std::ops::RangeInclusive;

/// The most events that ranges of blocks and warps may expand to. Each warp counts as one too.
const MAX_REPEATED_EVENTS: u64 = 100_000_000;
/// The registers of a launch that states none.
const DEFAULT_REGISTERS: u32 = 8;

type Numbers = RangeInclusive<u64>;

/// A range of blocks, kept until it is complete and can be written out for each.
struct Template {
    blocks: Numbers,
    warps: Vec<(Numbers, Vec<Event>)>,
}

struct Reader<'a, 'out> {
    builder: &'a mut Builder<'out>,
    template: Option<Template>,
    /// The block and warp whose events are written as they are read, being only one of each.
    streaming: Option<(u64, u64)>,
    position: u64,
    repeated: u64,
    events: u32,
}

/// `lines` stands at the signature.
pub fn read(lines: &mut Lines, builder: &mut Builder<'_>) -> Result<()> {
    let mut header = Fields::new(lines.text())?;
    let (signature, version) =
        (header.word("the signature")?, header.word("the format's version")?);
    if signature != SIGNATURE || version != VERSION {
        return Err(Error::input(format!(
            "text traces of version `{version}` cannot be read, only of version {VERSION}"
        ))
        .hint("upgrade fermisim"));
    }
    let mut reader =
        Reader { builder, template: None, streaming: None, position: 0, repeated: 0, events: 0 };
    while lines.advance()? {
        if let Some(ptx) = lines.untrimmed().trim_start().strip_prefix('|') {
            let (_, text) = reader
                .builder
                .program
                .modules
                .last_mut()
                .ok_or_else(|| Error::input("PTX must follow a `module` line"))?;
            text.extend([ptx.strip_prefix(' ').unwrap_or(ptx), "\n"]);
            if text.len() > fermisim_isa::limits::MODULE_BYTES {
                return Err(Error::input("the module is over the limit on PTX"));
            }
            continue;
        }
        let mut fields = Fields::new(lines.text())?;
        if let Some(word) = fields.word_if(|_| true) {
            reader.line(&word, &mut fields)?;
            fields.finish()?;
        }
    }
    reader.write_template()?;
    reader.builder.end_launch()
}

fn dimensions(text: &str) -> Result<[u32; 3]> {
    let extents: Vec<u32> = text.split(',').map(number).collect::<Result<_>>()?;
    (extents.len() <= 3)
        .then(|| std::array::from_fn(|axis| extents.get(axis).copied().unwrap_or(1)))
        .ok_or_else(|| Error::input("a size has up to three dimensions"))
}

/// `3`, `0-7`, or `*` for all `count`.
fn numbers(text: &str, count: u64) -> Result<Numbers> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = if text == "*" { 0..=count - 1 } else { number(first)?..=number(last)? };
    (!range.is_empty() && *range.end() < count)
        .then_some(range)
        .ok_or_else(|| Error::input(format!("`{text}` is not within 0-{}", count - 1)))
}

fn prefers_l1(fields: &mut Fields) -> Result<bool> {
    let choices = [("l1", true), ("shared", false)];
    fields.value("cache").map_or(Ok(false), |cache| choice(&cache, "a preference", &choices))
}

fn query(fields: &mut Fields) -> Result<Query> {
    let (call, name) = (fields.word("the function's name")?, fields.word("the value's name")?);
    let question = if fields.word_if(|word| word == "memory").is_some() {
        Question::Memory
    } else if let Some(kernel) = fields.value("kernel") {
        let question = KernelQuestion {
            topic: choice(&fields.required("about")?, "what can be asked of a kernel", &TOPICS)?,
            threads: number(&fields.required("threads")?)?,
            dynamic_shared_bytes: fields.number("shared")?.unwrap_or(0),
            prefers_l1: prefers_l1(fields)?,
        };
        Question::Kernel(kernel, question)
    } else {
        Question::Attribute(number(&fields.required("attribute")?)?)
    };
    Ok(Query { call, name, question, answer: number(&fields.required("answer")?)? })
}

fn size(numbers: &Numbers) -> u64 {
    numbers.end() - numbers.start() + 1
}

impl Reader<'_, '_> {
    fn line(&mut self, word: &str, fields: &mut Fields) -> Result<()> {
        match word {
            "device" => self.builder.program.device = fields.word("the device's name")?,
            "maxrregcount" => {
                self.builder.program.max_registers = Some(number(&fields.word("a number")?)?)
            }
            "module" => self
                .builder
                .program
                .modules
                .push((fields.word("the module's name")?, String::new())),
            "block" => {
                self.write_template()?;
                let blocks =
                    numbers(&fields.word("its number")?, self.builder.current_launch()?.blocks())?;
                self.charge(size(&blocks) - 1)?;
                if size(&blocks) == 1 {
                    self.builder.block(*blocks.start())?;
                }
                self.template = Some(Template { blocks, warps: Vec::new() });
            }
            "warp" => self.warp(&fields.word("its number")?)?,
            "copy" | "memset" | "event" | "wait" | "synchronize" | "launch" | "pause" | "map"
            | "stack" | "stream" | "priority" | "spill" | "prefetch" | "faults" | "graph"
            | "callback" | "range" | "end" | "query" => {
                self.write_template()?;
                self.call(word, fields)?;
            }
            _ => self.event(word, fields)?,
        }
        Ok(())
    }

    fn call(&mut self, word: &str, fields: &mut Fields) -> Result<()> {
        let has_stream = !matches!(
            word,
            "synchronize"
                | "pause"
                | "map"
                | "stack"
                | "spill"
                | "graph"
                | "range"
                | "end"
                | "query"
        );
        let stream = if has_stream { fields.number("stream")?.unwrap_or(0) } else { 0 };
        let recorded = self.events;
        let event = |fields: &mut Fields| match number(&fields.required("event")?)? {
            event if event < recorded => Ok(event),
            event => Err(Error::input(format!("event {event} has not been recorded"))
                .hint("`event` lines are numbered from 0")),
        };
        let call = match word {
            "launch" => return self.launch(fields, stream),
            "event" => {
                self.events += 1;
                Call::RecordEvent { stream }
            }
            "wait" => Call::WaitEvent { stream, event: event(fields)? },
            "synchronize" => Call::Synchronize { event: event(fields)? },
            "pause" => Call::Pause { nanoseconds: number(&fields.required("ns")?)? },
            "map" => Call::Map {
                address: number(&fields.required("address")?)?,
                bytes: number(&fields.required("bytes")?)?,
            },
            "stream" => {
                let kind = choice(&fields.required("kind")?, "a kind of stream", &STREAM_KINDS)?;
                Call::Stream { stream, kind }
            }
            "stack" => Call::Stack { bytes: number(&fields.required("bytes")?)? },
            "priority" => Call::Priority { stream },
            "spill" => Call::Spill { registers: number(&fields.required("registers")?)? },
            "prefetch" | "faults" => {
                let sides = [("host", true), ("device", false)];
                let migration = Migration {
                    is_to_host: choice(&fields.required("to")?, "where pages can go", &sides)?,
                    is_prefetch: word == "prefetch",
                    pages: number(&fields.required("pages")?)?,
                    bytes: number(&fields.required("bytes")?)?,
                };
                Call::Migrate { migration, stream }
            }
            "graph" => {
                let (word, ends) =
                    (fields.word("`begin` or `end`")?, [("begin", true), ("end", false)]);
                Call::Graph { begins: choice(&word, "what a graph can do", &ends)? }
            }
            "query" => Call::Query(query(fields)?),
            "callback" => Call::Callback { stream },
            "range" => Call::BeginRange { name: fields.word("the range's name")? },
            "end" => Call::EndRange { range: number(&fields.required("range")?)? },
            _ => Call::Copy {
                kind: if word == "memset" {
                    CopyKind::Memset
                } else {
                    choice(&fields.required("to")?, "where a copy can go", &COPIES)?
                },
                bytes: number(&fields.required("bytes")?)?,
                is_pinned: fields.word_if(|word| word == "pageable").is_none(),
                stream,
            },
        };
        self.builder.call(call)
    }

    fn launch(&mut self, fields: &mut Fields, stream: u32) -> Result<()> {
        let (name, module) = (fields.word("the kernel's name")?, fields.number::<u32>("module")?);
        if module.is_some_and(|module| module as usize >= self.builder.program.modules.len()) {
            return Err(
                Error::input("there is no such module").hint("`module` lines are numbered from 0")
            );
        }
        let launch = LaunchCall {
            kernel: 0,
            grid: dimensions(&fields.required("grid")?)?,
            block: dimensions(&fields.required("block")?)?,
            dynamic_shared_bytes: fields.number("shared")?.unwrap_or(0),
            registers: fields
                .number("registers")?
                .or(module.is_none().then_some(DEFAULT_REGISTERS)),
            prefers_l1: prefers_l1(fields)?,
            stream,
        };
        self.builder.launch(&name, module, launch)
    }

    fn warp(&mut self, text: &str) -> Result<()> {
        let warps = numbers(text, self.builder.current_launch()?.warps_per_block())?;
        let template =
            self.template.as_mut().ok_or_else(|| Error::input("a warp must follow its block"))?;
        let (block, copies) =
            (*template.blocks.start(), size(&template.blocks).saturating_mul(size(&warps)));
        (self.position, self.streaming) = (0, (copies == 1).then_some((block, *warps.start())));
        match self.streaming {
            Some((_, warp)) => return self.builder.warp(warp),
            None => template.warps.push((warps, Vec::new())),
        }
        self.charge(copies)
    }

    fn event(&mut self, word: &str, fields: &mut Fields) -> Result<()> {
        let event = Event::parse(word, fields, self.position, self.builder)?;
        self.position += 1;
        if let Some((block, warp)) = self.streaming {
            return event.write(self.builder, block, warp, self.threads_of(warp)?);
        }
        let Some((blocks, (warps, events))) = self
            .template
            .as_mut()
            .and_then(|template| Some((&template.blocks, template.warps.last_mut()?)))
        else {
            return Err(Error::input("an instruction must follow its warp")
                .hint("start with `block *` and `warp *`"));
        };
        events.push(event);
        let copies = size(blocks).saturating_mul(size(warps));
        self.charge(copies)
    }

    fn charge(&mut self, events: u64) -> Result<()> {
        self.repeated = self.repeated.saturating_add(events);
        let too_many = || {
            Error::input(format!(
                "ranges of blocks and warps stand for over {MAX_REPEATED_EVENTS} lines"
            ))
        };
        (self.repeated <= MAX_REPEATED_EVENTS).then_some(()).ok_or_else(too_many)
    }

    fn threads_of(&self, warp: u64) -> Result<LaneMask> {
        let threads: u32 = self.builder.current_launch()?.block.iter().product();
        Ok(LaneMask::range(0, (threads - 32 * warp as u32).min(32)))
    }

    fn write_template(&mut self) -> Result<()> {
        self.streaming = None;
        let Some(Template { blocks, warps }) = self.template.take() else { return Ok(()) };
        for block in blocks.clone() {
            if size(&blocks) > 1 {
                self.builder.block(block)?;
            }
            for (warp, events) in warps
                .iter()
                .flat_map(|(warps, events)| warps.clone().map(move |warp| (warp, events)))
            {
                self.builder.warp(warp)?;
                let present = self.threads_of(warp)?;
                events
                    .iter()
                    .try_for_each(|event| event.write(self.builder, block, warp, present))?;
            }
        }
        Ok(())
    }
}
