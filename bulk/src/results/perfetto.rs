//! The timeline in the Trace Event JSON format, which Perfetto and `chrome://tracing` open.

use super::outcome::Outcome;
use super::series::{METRICS, rounded};
use super::timeline::{RANGES, engine_name, spans, why};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{self, Write};

const ENGINES: u32 = 1;
const STREAMS: u32 = 2;
const HOST: u32 = 3;
const COUNTERS: u32 = 4;

#[derive(Serialize)]
struct Timeline<'a> {
    #[serde(rename = "traceEvents", serialize_with = "events")]
    outcome: &'a Outcome,
}

pub fn write(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    Ok(serde_json::to_writer(out, &Timeline { outcome })?)
}

/// A counter keeps its value until its next event, so each is set to zero where the chip falls idle.
fn add_counters<S: SerializeSeq>(outcome: &Outcome, events: &mut S) -> Result<(), S::Error> {
    let (intervals, device) = (&outcome.series.intervals, &outcome.device);
    for metric in &METRICS {
        if !intervals.iter().any(|interval| (metric.of)(interval, device).is_some()) {
            continue;
        }
        let mut set = |cycle: u64, value: f64| {
            events.serialize_element(&json!({
                "name": metric.name, "ph": "C", "pid": COUNTERS,
                "ts": cycle as f64 / device.shader_mhz, "args": { "value": rounded(value) },
            }))
        };
        for (at, interval) in intervals.iter().enumerate() {
            set(interval.start, (metric.of)(interval, device).unwrap_or(0.0))?;
            if intervals.get(at + 1).is_none_or(|next| next.start > interval.end) {
                set(interval.end, 0.0)?;
            }
        }
    }
    Ok(())
}

/// Every kernel and copy appears twice: on its engine's track and on its stream's.
fn events<S: Serializer>(outcome: &Outcome, serializer: S) -> Result<S::Ok, S::Error> {
    let history = &outcome.report;
    let (mut events, mut tracks) = (serializer.serialize_seq(None)?, BTreeMap::new());
    for span in spans(history) {
        let waited =
            span.waited.map(|wait| why(wait.reason, wait.on.as_deref().unwrap_or("earlier work")));
        let engine_track =
            (ENGINES, 1 + u64::from(span.engine) + span.row as u64, engine_name(span.engine));
        let stream_track =
            (STREAMS, 1000 + u64::from(span.stream), format!("stream {}", span.stream));
        let places = match span.engine {
            RANGES => vec![(HOST, engine_track.1, engine_track.2)],
            _ => vec![engine_track, stream_track],
        };
        for (process, track, name) in places {
            tracks.insert((process, track), name);
            events.serialize_element(&json!({
                "name": span.name, "ph": "X", "pid": process, "tid": track,
                "ts": span.start_us, "dur": span.end_us - span.start_us,
                "args": { "id": span.id(), "stream": span.stream, "waited": waited },
            }))?;
        }
    }
    add_counters(outcome, &mut events)?;
    let mut estimate = history.sampled.map_or(String::new(), |sampled| format!(" ({sampled})"));
    estimate.extend(history.partial.then_some(" (partial)"));
    let processes =
        [(ENGINES, format!("{}: engines", history.device)), (STREAMS, "streams".into())];
    let host = (!history.ranges.is_empty()).then(|| (HOST, "host".into()));
    let counters = (!outcome.series.intervals.is_empty()).then(|| (COUNTERS, "counters".into()));
    for (process, name) in processes.into_iter().chain(host).chain(counters) {
        let name = name + &estimate;
        events.serialize_element(
            &json!({ "name": "process_name", "ph": "M", "pid": process, "args": { "name": name } }),
        )?;
    }
    for ((process, track), name) in tracks {
        events.serialize_element(&json!({ "name": "thread_name", "ph": "M", "pid": process, "tid": track, "args": { "name": name } }))?;
    }
    events.end()
}
