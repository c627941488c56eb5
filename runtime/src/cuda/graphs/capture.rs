//! Stream capture: what a stream is given goes into a graph, and does not run.

use super::Action;
use crate::cuda::Call;
use crate::cuda::calls::{Api, Queue};
use crate::cuda::status::{Code, Status, require};
use fermisim_sim::Stream;
use fermisim_sim::driver::StreamKind;

/// A place in a graph that is being captured: after these nodes.
#[derive(Clone)]
pub struct Point {
    graph: u64,
    after: Vec<usize>,
}

pub struct Capture {
    point: Point,
    /// Whether it began in this stream. Others join it by waiting for an event.
    is_origin: bool,
}

pub fn register(api: &mut Api) {
    api.add("cudaStreamBeginCapture", begin);
    api.add("cudaStreamEndCapture", end);
    api.add("cudaStreamIsCapturing", status);
}

impl Call<'_> {
    pub fn is_capturing(&self, stream: Stream) -> bool {
        self.process.graphs.captures.contains_key(&stream)
    }

    pub fn point_in_capture(&self, stream: Stream) -> Option<Point> {
        self.process.graphs.captures.get(&stream).map(|capture| capture.point.clone())
    }

    /// Adds `action` to the graph that `stream` is capturing.
    pub fn capture(&mut self, stream: Stream, action: Action) -> Status {
        let Point { graph, after } = self.point_in_capture(stream).ok_or(Code::IllegalState)?;
        let graphs = &mut self.process.graphs;
        require(!graphs.graphs.get(graph)?.is_spoilt, Code::StreamCaptureInvalidated)?;
        let (node, _) = graphs.add_node(graph, action, after)?;
        graphs.captures.entry(stream).and_modify(|capture| capture.point.after = vec![node]);
        Ok(())
    }

    /// Makes `stream` wait for a captured event, and so a part of that capture.
    pub fn join_capture(&mut self, stream: Stream, point: Point) -> Status {
        let captures = &mut self.process.graphs.captures;
        if stream == Stream::DEFAULT
            || captures.values().all(|open| open.point.graph != point.graph)
        {
            return Err(Code::CapturedEvent
                .because("the event was recorded in a capture that this stream cannot join"));
        }
        let empty = Point { graph: point.graph, after: Vec::new() };
        let own =
            &mut captures.entry(stream).or_insert(Capture { point: empty, is_origin: false }).point;
        if own.graph != point.graph {
            return self.spoil(
                stream,
                Code::StreamCaptureMerge,
                "the event belongs to another capture",
            );
        }
        own.after.extend(point.after);
        own.after.sort_unstable();
        own.after.dedup();
        Ok(())
    }

    /// If `stream` is capturing, this call fails, and so will the capture.
    fn spoil(&mut self, stream: Stream, code: Code, why: &str) -> Status {
        let Some(Point { graph, .. }) = self.point_in_capture(stream) else { return Ok(()) };
        self.process.graphs.graphs.get_mut(graph)?.is_spoilt = true;
        Err(code.because(why))
    }

    pub fn refuse_in_capture(&mut self, stream: Stream) -> Status {
        self.spoil(stream, Code::StreamCaptureUnsupported, "it cannot be captured in a graph")
    }

    pub fn refuse_in_any_capture(&mut self) -> Status {
        let capturing = self.process.graphs.captures.keys().next().copied();
        capturing.map_or(Ok(()), |stream| self.refuse_in_capture(stream))
    }

    pub fn refuse_uncaptured_event(&mut self, stream: Stream) -> Status {
        let why = "a graph cannot wait for an event that was recorded outside its capture";
        self.spoil(stream, Code::StreamCaptureIsolation, why)
    }

    /// Work in the default stream would have to wait for a blocking stream that is capturing.
    pub fn check_implicit_capture(&mut self, stream: Stream) -> Status {
        let mut capturing =
            self.process.graphs.captures.keys().filter(|_| stream == Stream::DEFAULT);
        let blocks =
            |other: &&Stream| self.gpu.driver().stream_kind(**other) != StreamKind::NonBlocking;
        let why = "the default stream cannot be used while a stream that it waits for is capturing";
        match capturing.find(blocks) {
            Some(&other) => self.spoil(other, Code::StreamCaptureImplicit, why),
            None => Ok(()),
        }
    }
}

fn begin(call: &mut Call<'_>, queue: Queue, mode: u32) -> Status {
    call.require_feature("graphs", |device| device.graphs)?;
    let stream = call.named_stream(queue)?;
    require(mode <= 2, Code::InvalidValue)?;
    if stream == Stream::DEFAULT {
        return Err(Code::StreamCaptureUnsupported.because("the default stream cannot capture"));
    } else if call.is_capturing(stream) {
        return Err(Code::IllegalState.because("the stream is capturing already"));
    }
    let point = Point { graph: call.new_graph()?, after: Vec::new() };
    call.process.graphs.captures.insert(stream, Capture { point, is_origin: true });
    Ok(())
}

fn end(call: &mut Call<'_>, queue: Queue, made: u64) -> Status {
    call.client.write(made, 0_u64)?;
    call.require_feature("graphs", |device| device.graphs)?;
    let stream = call.named_stream(queue)?;
    let graphs = &mut call.process.graphs;
    let Point { graph, after } = match graphs.captures.get(&stream) {
        Some(Capture { point, is_origin: true }) => point.clone(),
        Some(_) => {
            return Err(Code::StreamCaptureUnmatched.because("the capture began in another stream"));
        }
        None => return Err(Code::IllegalState.because("the stream is not capturing")),
    };
    graphs.captures.retain(|_, capture| capture.point.graph != graph);
    let captured = graphs.graphs.get(graph)?;
    let mut is_awaited = vec![false; captured.nodes.len()];
    let awaited = captured.nodes.iter().flat_map(|node| &node.after).chain(&after);
    awaited.for_each(|&node| is_awaited[node] = true);
    let failure = if captured.is_spoilt {
        Code::StreamCaptureInvalidated.because("an earlier call has spoilt the capture")
    } else if is_awaited.contains(&false) {
        Code::StreamCaptureUnjoined
            .because("this stream has not waited for all that joined its capture")
    } else {
        return call.client.write(made, graph);
    };
    graphs.destroy(graph).and(Err(failure))
}

/// Writes a `cudaStreamCaptureStatus`.
fn status(call: &mut Call<'_>, queue: Queue, status: u64) -> Status {
    let stream = call.named_stream(queue)?;
    let value = match call.point_in_capture(stream) {
        Some(point) => 1 + u32::from(call.process.graphs.graphs.get(point.graph)?.is_spoilt),
        None => 0,
    };
    call.client.write(status, value)
}
