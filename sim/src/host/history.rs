//! Turns the commands that have ended into a [`History`].

use super::commands::{Command, Work};
use super::timeline::{Migrations, fault_cycles};
use crate::base::Cycle;
use crate::device::Device;
use crate::report::{CopyReport, History, Launched, MigrationReport, Wait};
use crate::trace::{CopyKind, Migration};
use std::sync::Arc;

const KERNELS: usize = 0;
const COPIES: usize = 1;

/// The list in which a command is reported, if it is.
fn list_of(command: &Command) -> Option<usize> {
    match command.work {
        Work::Ended(_) => Some(KERNELS),
        Work::Copy(_) => command.end.map(|_| COPIES),
        _ => None,
    }
}

fn describe(migration: Migration) -> MigrationReport {
    let cause = if migration.is_prefetch { "prefetch" } else { "fault" };
    MigrationReport { cause, pages: migration.pages }
}

/// The launches and copies among `commands` that have ended. The faults of a kernel are reported as
/// a copy just before it.
pub fn history_of(
    device: &Device,
    commands: &[Command],
    migrations: &Migrations,
    timed: bool,
) -> History {
    let us = |cycles: Cycle| if timed { device.microseconds(cycles) } else { 0.0 };
    let migration_of = |number: usize| migrations.of_commands.get(&number).copied();
    let (mut counts, mut indices) = ([0; 2], vec![0_u32; commands.len()]);
    for (number, command) in commands.iter().enumerate() {
        if let Some(list) = list_of(command) {
            indices[number] = counts[list];
            counts[list] += 1;
            counts[COPIES] += u32::from(list == KERNELS && migration_of(number).is_some());
        }
    }
    let name = |number: usize| {
        let list = ["kernels", "copies"][list_of(&commands[number])?];
        Some(format!("{list}[{}]", indices[number]))
    };
    let waited = |&Command { hold, start, unhindered, .. }: &Command| {
        let (reason, on) = match start.saturating_sub(hold.until) > device.quantum() {
            true => ("resources", None),
            false => (hold.reason, hold.on.and_then(name)),
        };
        (timed && !reason.is_empty()).then(|| Wait { us: us(start - unhindered), reason, on })
    };

    let mut history = History {
        kernels: Vec::with_capacity(counts[KERNELS] as usize),
        copies: Vec::with_capacity(counts[COPIES] as usize),
        ..History::empty(device)
    };
    for (number, command) in commands.iter().enumerate() {
        let Some(end) = command.end else { continue };
        let (stream, start_us, end_us) = (command.stream.0, us(command.start), us(end));
        history.time_us = history.time_us.max(end_us);
        match &command.work {
            Work::Ended(record) => {
                let (record, mut waited) = (Arc::clone(record), waited(command));
                if let Some(migration) = migration_of(number) {
                    let on = Some(format!("copies[{}]", history.copies.len()));
                    waited = Some(Wait {
                        us: us(command.start - command.unhindered),
                        reason: "migration",
                        on,
                    });
                    history.copies.push(CopyReport {
                        to: "device",
                        from: "host",
                        bytes: migration.bytes,
                        stream,
                        engine: 0,
                        start_us: us(command.start - fault_cycles(device, migration)),
                        end_us: start_us,
                        waited: None,
                        migration: Some(describe(migration)),
                    });
                }
                history.kernels.push(Launched { record, stream, start_us, end_us, waited });
            }
            Work::Copy(copy) => history.copies.push(CopyReport {
                to: if copy.kind == CopyKind::ToHost { "host" } else { "device" },
                from: match copy.kind {
                    CopyKind::ToDevice => "host",
                    CopyKind::Memset => "value",
                    _ => "device",
                },
                bytes: copy.bytes,
                stream,
                engine: command.engine.into(),
                start_us,
                end_us,
                waited: waited(command),
                migration: migration_of(number).map(describe),
            }),
            _ => {}
        }
    }
    history
}
