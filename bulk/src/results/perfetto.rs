//! The timeline in the Trace Event JSON format, which Perfetto and `chrome://tracing` open.

use super::timeline::{RANGES, engine_name, spans, why};
use fermisim_sim::driver::History;
use serde::{Serialize, Serializer};
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{self, Write};

const ENGINES: u32 = 1;
const STREAMS: u32 = 2;
const HOST: u32 = 3;

#[derive(Serialize)]
struct Timeline<'a> {
    #[serde(rename = "traceEvents", serialize_with = "events")]
    history: &'a History,
}

pub fn write(out: &mut dyn Write, history: &History) -> io::Result<()> {
    Ok(serde_json::to_writer(out, &Timeline { history })?)
}

/// Every kernel and copy appears twice: on its engine's track and on its stream's.
fn events<S: Serializer>(history: &History, serializer: S) -> Result<S::Ok, S::Error> {
    use serde::ser::SerializeSeq;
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
    let estimate = history.sampled.map_or(String::new(), |sampled| format!(" ({sampled})"));
    let processes =
        [(ENGINES, format!("{}: engines", history.device)), (STREAMS, "streams".into())];
    let host = (!history.ranges.is_empty()).then(|| (HOST, "host".into()));
    for (process, name) in processes.into_iter().chain(host) {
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
