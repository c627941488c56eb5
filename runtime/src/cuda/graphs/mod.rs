//! Graphs: work and its dependencies, described once and launched many times.

mod capture;
mod launch;
mod nodes;

pub use capture::Point;

use super::Call;
use super::calls::Api;
use super::launches::KernelCall;
use super::status::{Code, Status, require};
use super::transfer::End;
use crate::server::Handles;
use capture::Capture;
use fermisim_sim::Stream;
use fermisim_sim::driver::{Extent, Rows};
use launch::Executable;
use std::collections::BTreeMap;

#[derive(Clone)]
pub enum Action {
    Empty,
    Kernel(KernelCall),
    Copy { to: End, from: End, extent: Extent },
    Fill { to: Rows, value: [u8; 4], extent: Extent },
    Host { function: u64, data: u64 },
    Child(Executable),
}

#[derive(Clone)]
struct Node {
    handle: u64,
    action: Action,
    /// The numbers of the nodes that it waits for.
    after: Vec<usize>,
}

#[derive(Clone, Default)]
struct Graph {
    nodes: Vec<Node>,
    /// Whether a call that cannot be captured was made while it was being captured.
    is_spoilt: bool,
}

/// All that a process has of graphs.
#[derive(Default)]
pub struct Graphs {
    graphs: Handles<Graph>,
    /// Each node's graph, and its number there.
    nodes: Handles<(u64, usize)>,
    executables: Handles<Executable>,
    captures: BTreeMap<Stream, Capture>,
    /// The handles of the streams in which branches run.
    branch_streams: Vec<u64>,
    pub is_launching: bool,
}

pub fn register(api: &mut Api) {
    api.add("cudaGraphCreate", create);
    api.add("cudaGraphClone", clone);
    api.add("cudaGraphDestroy", |call: &mut Call<'_>, graph| call.process.graphs.destroy(graph));
    capture::register(api);
    launch::register(api);
    nodes::register(api);
}

impl Graphs {
    /// Adds a node, and returns its number and its handle.
    fn add_node(&mut self, graph: u64, action: Action, after: Vec<usize>) -> Status<(usize, u64)> {
        let nodes = &mut self.graphs.get_mut(graph)?.nodes;
        let (number, handle) = (nodes.len(), self.nodes.add((graph, nodes.len())));
        nodes.push(Node { handle, action, after });
        Ok((number, handle))
    }

    fn destroy(&mut self, graph: u64) -> Status {
        for node in self.graphs.remove(graph)?.nodes {
            self.nodes.remove(node.handle)?;
        }
        Ok(())
    }
}

impl Call<'_> {
    fn new_graph(&mut self) -> Status<u64> {
        self.require_feature("graphs", |device| device.graphs)?;
        Ok(self.process.graphs.graphs.add(Graph::default()))
    }
}

fn create(call: &mut Call<'_>, made: u64, flags: u32) -> Status {
    require(made != 0 && flags == 0, Code::InvalidValue)?;
    let graph = call.new_graph()?;
    call.client.write(made, graph)
}

fn clone(call: &mut Call<'_>, made: u64, original: u64) -> Status {
    let (nodes, graph) =
        (call.process.graphs.graphs.get(original)?.nodes.clone(), call.new_graph()?);
    for Node { action, after, .. } in nodes {
        call.process.graphs.add_node(graph, action, after)?;
    }
    call.client.write(made, graph)
}
