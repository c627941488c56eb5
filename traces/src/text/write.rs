//! Trace to text.

use super::{
    ACCESSES, COPIES, OPERATIONS, SIGNATURE, SPACES, STREAM_KINDS, TOPICS, VERSION, name_of,
};
use crate::Trace;
use fermisim_sim::trace::{
    Call, Group, Instruction, KernelCode, KernelQuestion, LaunchCall, Migration, Query, Question,
    TraceSource, WarpReader,
};
use fermisim_sim::{Error, Result};

/// Hands the text to `emit` a line at a time, without the line ends.
pub fn dump(trace: &Trace, emit: &mut dyn FnMut(&str) -> Result<()>) -> Result<()> {
    let (program, source) = (&trace.program, trace.source());
    emit(&format!("{SIGNATURE} {VERSION}"))?;
    if !program.device.is_empty() {
        emit(&format!("device {}", quote(&program.device)))?;
    }
    program.max_registers.iter().try_for_each(|limit| emit(&format!("maxrregcount {limit}")))?;
    for (name, ptx) in &program.modules {
        emit(&format!("module {}", quote(name)))?;
        ptx.lines().try_for_each(|line| {
            emit(&format!("| {}", line.replace(|c: char| c.is_control() && c != '\t', " ")))
        })?;
    }
    let mut launches = 0..;
    for call in &program.calls {
        match *call {
            Call::Copy { kind, bytes, is_pinned, stream } => {
                let start =
                    name_of(&COPIES, &kind).map_or("memset".into(), |to| format!("copy to={to}"));
                emit(&format!(
                    "{start} bytes={bytes} stream={stream}{}",
                    if is_pinned { "" } else { " pageable" }
                ))?;
            }
            Call::RecordEvent { stream } => emit(&format!("event stream={stream}"))?,
            Call::WaitEvent { stream, event } => {
                emit(&format!("wait event={event} stream={stream}"))?
            }
            Call::Synchronize { event } => emit(&format!("synchronize event={event}"))?,
            Call::Pause { nanoseconds } => emit(&format!("pause ns={nanoseconds}"))?,
            Call::Map { address, bytes } => {
                emit(&format!("map address={address:#x} bytes={bytes}"))?
            }
            Call::Stack { bytes } => emit(&format!("stack bytes={bytes}"))?,
            Call::Stream { stream, kind } => {
                let kind = name_of(&STREAM_KINDS, &kind).unwrap_or_default();
                emit(&format!("stream stream={stream} kind={kind}"))?
            }
            Call::Priority { stream } => emit(&format!("priority stream={stream}"))?,
            Call::Spill { registers } => emit(&format!("spill registers={registers}"))?,
            Call::Migrate { migration, stream } => {
                let Migration { is_to_host, is_prefetch, pages, bytes } = migration;
                let word = if is_prefetch { "prefetch" } else { "faults" };
                let to = if is_to_host { "host" } else { "device" };
                emit(&format!("{word} to={to} pages={pages} bytes={bytes} stream={stream}"))?
            }
            Call::Graph { begins } => emit(if begins { "graph begin" } else { "graph end" })?,
            Call::Callback { stream } => emit(&format!("callback stream={stream}"))?,
            Call::BeginRange { ref name } => emit(&format!("range {}", quote(name)))?,
            Call::EndRange { range } => emit(&format!("end range={range}"))?,
            Call::Query(ref query) => emit(&query_line(query))?,
            Call::Launch(launch) => {
                let kernel = program
                    .kernels
                    .get(launch.kernel as usize)
                    .ok_or_else(|| Error::input("the trace is corrupt: it lacks a kernel"))?;
                emit(&launch_line(&kernel.name, &kernel.code, launch))?;
                blocks(&*source, launches.next().unwrap_or_default(), launch, &kernel.code, emit)?;
            }
        }
    }
    Ok(())
}

fn quote(text: &str) -> String {
    shlex::try_quote(&text.replace(char::is_control, " ")).unwrap_or_default().into_owned()
}

fn query_line(Query { call, name, question, answer }: &Query) -> String {
    let question = match *question {
        Question::Attribute(number) => format!("attribute={number}"),
        Question::Memory => "memory".into(),
        Question::Kernel(ref kernel, question) => {
            let KernelQuestion { topic, threads, dynamic_shared_bytes, prefers_l1 } = question;
            format!(
                "kernel={} about={} threads={threads} shared={dynamic_shared_bytes}{}",
                quote(kernel),
                name_of(&TOPICS, &topic).unwrap_or_default(),
                if prefers_l1 { " cache=l1" } else { "" }
            )
        }
    };
    format!("query {} {} {question} answer={answer}", quote(call), quote(name))
}

fn launch_line(name: &str, code: &KernelCode, launch: LaunchCall) -> String {
    let LaunchCall {
        grid: [gx, gy, gz],
        block: [x, y, z],
        dynamic_shared_bytes: shared,
        stream,
        ..
    } = launch;
    let mut line = format!(
        "launch {} grid={gx},{gy},{gz} block={x},{y},{z} shared={shared} stream={stream}",
        quote(name)
    );
    if let KernelCode::Ptx { module, .. } = code {
        line += &format!(" module={module}");
    }
    line.extend(launch.registers.map(|registers| format!(" registers={registers}")));
    line + if launch.prefers_l1 { " cache=l1" } else { "" }
}

fn blocks(
    source: &dyn TraceSource,
    number: u32,
    launch: LaunchCall,
    code: &KernelCode,
    emit: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<()> {
    let mut groups = Vec::new();
    for block in 0..launch.blocks() {
        emit(&format!("block {block}"))?;
        for (warp, trace) in source.block(number, block)?.into_iter().enumerate() {
            emit(&format!("warp {warp}"))?;
            let mut reader = WarpReader::new(trace);
            while reader.has_more(source)? {
                let (mut line, has_groups) = event(&mut reader, code)?;
                if has_groups {
                    reader.groups(&mut groups)?;
                    line.extend(groups.iter().map(addresses));
                }
                emit(&line)?;
            }
        }
    }
    Ok(())
}

/// The start of the next event's line, and whether groups follow.
fn event(reader: &mut WarpReader, code: &KernelCode) -> Result<(String, bool)> {
    match code {
        KernelCode::Listing(listing) => {
            let (number, lanes) = reader.instruction(listing.len())?;
            let has_groups = listing[number].operation.has_addresses() && !lanes.is_empty();
            Ok((format!("  {} lanes={:08x}", instruction(&listing[number]), lanes.0), has_groups))
        }
        KernelCode::Ptx { sites, .. } => Ok(match sites[reader.site(sites.len())?] {
            site if site.has_operands => {
                (format!("  operands {}.{}", site.instruction, site.part), true)
            }
            site => (
                format!(
                    "  predicate {}.{} lanes={:08x}",
                    site.instruction,
                    site.part,
                    reader.predicate()?.0
                ),
                false,
            ),
        }),
    }
}

fn instruction(Instruction { pc, operation, name, line, writes, reads }: &Instruction) -> String {
    let mut text = match operation.access() {
        None => name_of(&OPERATIONS, operation).unwrap_or_default().to_owned(),
        Some((space, bytes)) => {
            let access = ACCESSES
                .iter()
                .find(|(_, make)| make(space, bytes) == *operation)
                .map_or("", |(name, _)| name);
            format!("{access}.{}.{bytes}", name_of(&SPACES, &space).unwrap_or_default())
        }
    };
    let register = |number: &u8| format!(" r{number}");
    text.extend(
        writes
            .iter()
            .map(register)
            .chain((!reads.is_empty()).then(|| " <-".into()))
            .chain(reads.iter().map(register)),
    );
    text += &format!(" pc={pc:#x}");
    text.extend((!name.is_empty()).then(|| format!(" name={}", quote(name))));
    text.extend((*line != 0).then(|| format!(" line={line}")));
    text
}

fn addresses(group: &Group) -> String {
    let address = |lane: usize| u64::from(group.page) << 32 | u64::from(group.addresses[lane]);
    let (first, last) = (group.lanes.first(), group.lanes.into_iter().last().unwrap_or_default());
    let stride = address(last).wrapping_sub(address(first)) as i64 / (last - first).max(1) as i64;
    let at =
        |lane: usize| address(first).wrapping_add_signed(stride * (lane as i64 - first as i64));
    let values = match group.lanes.into_iter().all(|lane| address(lane) == at(lane)) {
        true => format!("{:#x}{stride:+}", at(0)),
        false => group
            .lanes
            .into_iter()
            .map(|lane| format!("{:#x}", address(lane)))
            .collect::<Vec<_>>()
            .join(","),
    };
    format!(
        " at={}:{values}/{:08x}",
        name_of(&SPACES, &group.space).unwrap_or_default(),
        group.lanes.0
    )
}
