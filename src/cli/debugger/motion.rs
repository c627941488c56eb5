//! Deciding, slot by slot, whether the device has come to where it was sent.

use super::breakpoints::arrivals;
use super::focus::Focus;
use super::places::Place;
use super::walk::Walk;
use super::{Next, Session, say};
use crate::Error;
use crate::cli::terminal;
use fermisim_sim::probe::{Journal, Paused, Trouble};
use std::collections::VecDeque;

/// With nothing to look for, the device still runs no longer than this before Ctrl-C is heard.
const LONGEST_SKIP: u64 = 4096;

#[derive(Clone, Debug, Default)]
pub struct Stop {
    /// `u64::MAX` after the end.
    pub cycle: u64,
    pub focus: Option<Focus>,
    /// Which of that thread's calls is in view.
    pub frame: usize,
    pub news: String,
    pub breakpoint: Option<u32>,
    pub is_fatal: bool,
}

#[derive(Default)]
pub enum Motion {
    /// Run to the first instruction of the first warp.
    #[default]
    Start,
    Continue,
    Step(Walk, u64),
    Until(Focus, Place),
    ToCycle(u64),
    /// Run again from the start, to an earlier stop.
    Return(Stop),
    /// Run again up to a cycle, to find the last `count` strides of a walk or hits of a breakpoint.
    Search {
        before: u64,
        walk: Option<Walk>,
        count: usize,
        found: VecDeque<Stop>,
    },
}

fn stop_at(device: &Paused<'_>, focus: Option<Focus>, news: &str) -> Stop {
    Stop { cycle: device.now, focus, news: news.into(), ..Stop::default() }
}

fn stop_for(device: &Paused<'_>, trouble: &Trouble) -> Stop {
    let warp = device.warps().find(|warp| warp.id == trouble.warp);
    let focus = warp.map(|warp| Focus { lane: trouble.lane, ..Focus::on(&warp) });
    let news = format!("error: {}", trouble.error);
    Stop { is_fatal: trouble.is_fatal, ..stop_at(device, focus, &news) }
}

impl Session {
    /// The first cycle at which the device must be looked at.
    pub(super) fn skips_until(&self) -> u64 {
        let wanted = match &self.motion {
            Motion::Return(stop) => stop.cycle,
            Motion::Continue if self.breakpoints.list.is_empty() => u64::MAX,
            _ => 0,
        };
        let defect = self.defects.get(self.defects_passed).map_or(u64::MAX, |stop| stop.cycle);
        wanted.min(defect).min(self.seen + LONGEST_SKIP)
    }

    /// Keeps what the real device's checkers have found. Those of a repeat lack what the host told them.
    pub(super) fn note_defects(&mut self, device: &Paused<'_>) {
        let defect = device.troubles.iter().find(|trouble| !trouble.is_fatal);
        self.defects.extend(defect.map(|trouble| stop_for(device, trouble)));
        self.has_faulted |= !device.troubles.is_empty();
    }

    /// Forgets what belongs to the present, and returns the journal to repeat.
    pub(super) fn start_again(&mut self) -> Journal {
        self.breakpoints.forget_values();
        (self.seen, self.defects_passed) = (0, 0);
        self.journal.clone()
    }

    pub(super) fn give_up_going_back(&mut self, error: &Error, present: u64) {
        terminal::warn(&format!("error: {error}"));
        self.motion = Motion::Return(Stop { cycle: present, ..self.stop.clone() });
    }

    fn trouble(&mut self, device: &Paused<'_>) -> Option<Stop> {
        let ahead = &self.defects[self.defects_passed..];
        let passed = &ahead[..ahead.partition_point(|stop| stop.cycle <= device.now)];
        self.defects_passed += passed.len();
        let fault = device.troubles.iter().find(|trouble| trouble.is_fatal);
        let defect = || passed.last().filter(|stop| stop.cycle == device.now).cloned();
        fault.map(|fault| stop_for(device, fault)).or_else(defect)
    }

    fn hits(&mut self, device: &Paused<'_>) -> VecDeque<Stop> {
        let hits = self.breakpoints.hits(device, &self.buffers, &self.symbols).into_iter();
        hits.map(|hit| Stop {
            breakpoint: Some(hit.number),
            frame: hit.frame,
            ..stop_at(device, hit.focus, &hit.news)
        })
        .collect()
    }

    pub(super) fn decide(&mut self, device: &Paused<'_>) -> Next {
        self.seen = device.now;
        let (trouble, focus) = (self.trouble(device), self.focus());
        let is_fatal = trouble.as_ref().is_some_and(|stop| stop.is_fatal);
        // Watchpoints must see every value, whether or not they may stop the device now.
        let mut hits = self.hits(device);
        let is_interrupted = self.console.take_interrupt();
        let exited = |focus: Focus| {
            focus.warp(device).is_none().then(|| stop_at(device, None, "[The warp has exited]"))
        };
        let in_frame = |focus, frame| Stop { frame, ..stop_at(device, Some(focus), "") };
        let stop = match &mut self.motion {
            _ if is_interrupted && !is_fatal => Some(stop_at(device, focus, "Interrupted")),
            Motion::Search { before, .. } if device.now >= *before => return self.end_search(),
            Motion::Search { walk, count, found, .. } => {
                found.extend(match walk {
                    Some(walk) => {
                        walk.advance(device, &self.symbols).map(|frame| in_frame(walk.focus, frame))
                    }
                    None => trouble.or(hits.pop_front()),
                });
                found.drain(..found.len().saturating_sub(*count));
                None
            }
            Motion::Return(stop) if device.now < stop.cycle => None,
            Motion::Return(stop) if is_fatal || stop.is_fatal => trouble,
            Motion::Return(stop) => Some(stop.clone()),
            _ if trouble.is_some() => trouble,
            Motion::Start => Focus::first(device).map(|first| stop_at(device, Some(first), "")),
            Motion::Continue => {
                let first = hits.pop_front();
                self.queued = hits;
                first
            }
            Motion::ToCycle(cycle) => (device.now >= *cycle).then(|| stop_at(device, focus, "")),
            Motion::Step(walk, count) => {
                let frame = walk.advance(device, &self.symbols);
                *count -= u64::from(frame.is_some());
                exited(walk.focus)
                    .or(frame.filter(|_| *count == 0).map(|at| in_frame(walk.focus, at)))
            }
            Motion::Until(followed, place) => {
                let warp = arrivals(device).find(|warp| warp.id == followed.id);
                let frame =
                    warp.and_then(|warp| place.frame_of(&warp, &self.symbols.of(warp.kernel)));
                exited(*followed).or(frame.map(|frame| in_frame(*followed, frame)))
            }
        };
        stop.map_or(Next::Resume, |stop| self.arrive(device, Stop { cycle: device.now, ..stop }))
    }

    fn end_search(&mut self) -> Next {
        self.motion = match &mut self.motion {
            Motion::Search { found, .. } if !found.is_empty() => Motion::Return(found[0].clone()),
            Motion::Search { walk: Some(_), .. } => Motion::Return(Stop {
                news: "The warp is at its start.".into(),
                ..self.stop.clone()
            }),
            _ => Motion::Return(Stop {
                news: "Nothing earlier stops it; this is the start.".into(),
                ..Stop::default()
            }),
        };
        Next::Restart
    }

    pub(super) fn reach_the_end(&mut self, device: &Paused<'_>, news: &str) -> Next {
        match self.motion {
            Motion::Search { .. } => self.end_search(),
            _ => {
                self.arrive(device, Stop { cycle: u64::MAX, news: news.into(), ..Stop::default() })
            }
        }
    }

    pub(super) fn arrive(&mut self, device: &Paused<'_>, mut stop: Stop) -> Next {
        stop.focus = stop
            .focus
            .filter(|focus| focus.warp(device).is_some())
            .or_else(|| Focus::first(device));
        if let Motion::Continue = self.motion {
            self.breakpoints
                .list
                .retain(|each| !each.is_temporary || Some(each.number) != stop.breakpoint);
        } else {
            self.queued.clear();
        }
        if !stop.news.is_empty() {
            say(&stop.news);
        }
        let is_new_focus = stop.focus != self.focus() || !stop.news.is_empty();
        self.stop = stop;
        self.show_stop(device, is_new_focus);
        Next::Prompt
    }
}
