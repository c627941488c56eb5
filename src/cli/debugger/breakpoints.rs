//! Breakpoints, conditions and watchpoints.

use super::expression::Expression;
use super::focus::Focus;
use super::format::Printer;
use super::places::Place;
use super::scope::Scope;
use super::symbols::Symbols;
use super::thread::NOT_SET;
use super::thread::active_lanes;
use super::value::{Failure, Outcome};
use crate::workload::Buffers;
use fermisim_sim::probe::{Paused, Waiting, WarpView};

pub enum Trigger {
    /// A breakpoint. One with no place is tested at every instruction.
    Break { place: Option<Place>, condition: Option<Expression> },
    /// As seen by one thread. The last value is kept as text, in which a NaN equals itself.
    Watch { expression: Expression, focus: Option<Focus>, last: Option<String> },
}

pub struct Breakpoint {
    pub number: u32,
    pub text: String,
    pub trigger: Trigger,
    pub is_temporary: bool,
}

pub struct Hit {
    pub number: u32,
    pub focus: Option<Focus>,
    pub frame: usize,
    pub news: String,
}

#[derive(Default)]
pub struct Breakpoints {
    pub list: Vec<Breakpoint>,
    made: u32,
}

/// The warps that have just come to an instruction. One at a barrier has not.
pub fn arrivals<'a>(device: &'a Paused<'a>) -> impl Iterator<Item = WarpView<'a>> {
    let warps = device.moved.iter().filter_map(|&(sm, slot)| device.warp_at(sm, slot));
    warps.filter(|warp| !matches!(warp.waiting(device.now), Waiting::Barrier { .. }))
}

pub fn watched_value(scope: &Scope<'_>, expression: &Expression) -> Outcome<String> {
    Printer::new(scope, None).show(&scope.evaluate(expression)?)
}

/// The first of `lanes` that is to stop, with what to add to the news. If a condition at a place
/// cannot be tested, it is better to stop than to miss the thread that it was meant for.
fn stopping_lane(
    scope: &Scope<'_>,
    lanes: u32,
    condition: Option<&Expression>,
    has_place: bool,
) -> Option<(usize, String)> {
    let mut untested = None;
    for lane in (0..32).filter(|lane| lanes >> lane & 1 == 1) {
        let why =
            match condition.map_or(Ok(true), |condition| scope.for_lane(lane).holds(condition)) {
                Ok(true) => return Some((lane, String::new())),
                // A name that this kernel lacks, or an index out of range, is no reason to stop.
                Ok(false) | Err(Failure::Absent(_)) => continue,
                // Nor is a loop's counter, before the first round.
                Err(Failure::Missing(NOT_SET)) => continue,
                Err(Failure::Missing(why)) => format!("a value is {why}"),
                Err(Failure::Mistake(error)) => error.message().to_owned(),
            };
        untested.get_or_insert_with(|| (lane, format!("\nThe condition cannot be tested: {why}")));
    }
    untested.filter(|_| has_place)
}

impl Breakpoints {
    pub fn add(&mut self, text: String, trigger: Trigger, is_temporary: bool) -> u32 {
        self.made += 1;
        self.list.push(Breakpoint { number: self.made, text, trigger, is_temporary });
        self.made
    }

    /// Forgets the watched values, which mean nothing once the run starts again.
    pub fn forget_values(&mut self) {
        for breakpoint in &mut self.list {
            if let Trigger::Watch { last, .. } = &mut breakpoint.trigger {
                *last = None;
            }
        }
    }

    /// What has set a breakpoint off since the last slot.
    pub fn hits(&mut self, device: &Paused<'_>, buffers: &Buffers, symbols: &Symbols) -> Vec<Hit> {
        let mut hits = Vec::new();
        for Breakpoint { number, text, trigger, .. } in &mut self.list {
            let (number, scope) = (*number, |thread| Scope::new(device, buffers, symbols, thread));
            match trigger {
                Trigger::Break { place, condition } => {
                    for warp in arrivals(device) {
                        let there =
                            |place: &mut Place| place.frame_of(&warp, &symbols.of(warp.kernel));
                        let Some(frame) = place.as_mut().map_or(Some(0), there) else { continue };
                        let scope = Scope { frame, ..scope(Some((warp, 0))) };
                        let found = stopping_lane(
                            &scope,
                            active_lanes(&warp),
                            condition.as_ref(),
                            place.is_some(),
                        );
                        hits.extend(found.map(|(lane, remark)| Hit {
                            number,
                            focus: Some(Focus { lane, ..Focus::on(&warp) }),
                            frame,
                            news: format!("Breakpoint {number}, {text}{remark}"),
                        }));
                    }
                }
                Trigger::Watch { expression, focus, last } if !device.moved.is_empty() => {
                    let thread = focus.and_then(|focus| Some((focus.warp(device)?, focus.lane)));
                    let Ok(new) = watched_value(&scope(thread), expression) else { continue };
                    if let Some(old) = last.replace(new.clone()).filter(|old| *old != new) {
                        let news = format!("Watchpoint {number}, {text}: was {old}, is {new}");
                        hits.push(Hit { number, focus: *focus, frame: 0, news });
                    }
                }
                Trigger::Watch { .. } => {}
            }
        }
        hits.sort_by_key(|hit| hit.focus.map(|focus| focus.id));
        hits
    }
}
