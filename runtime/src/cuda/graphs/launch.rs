//! Runs a graph: each chain of nodes in a stream, with events between the chains.

use super::{Action, Graph, Node};
use crate::cuda::Call;
use crate::cuda::calls::{Api, Queue};
use crate::cuda::status::{Code, Status};
use fermisim_sim::Event;
use fermisim_sim::driver::StreamKind;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Further chains share these streams. No board runs more kernels at once.
const MOST_CHAINS: usize = 16;

/// A graph as it was when it was instantiated.
#[derive(Clone)]
pub struct Executable {
    pub(super) nodes: Arc<Vec<Node>>,
    /// Each node's number and its chain, in an order in which they can be issued.
    plan: Arc<[(usize, usize)]>,
    chains: usize,
}

pub fn register(api: &mut Api) {
    api.add("cudaGraphInstantiate cudaGraphInstantiateWithFlags", instantiate);
    api.add("cudaGraphExecUpdate", update);
    api.add("cudaGraphLaunch", launch);
    api.add("cudaGraphUpload", |call: &mut Call<'_>, executable| {
        call.executable(executable).map(drop)
    });
    api.add("cudaGraphExecDestroy", |call: &mut Call<'_>, executable| {
        Ok(call.process.graphs.executables.remove(executable).map(drop)?)
    });
}

impl Executable {
    pub(super) fn new(Graph { nodes, .. }: &Graph) -> Status<Self> {
        let mut followers = vec![Vec::new(); nodes.len()];
        for (number, node) in nodes.iter().enumerate() {
            node.after.iter().for_each(|&before| followers[before].push(number));
        }
        let mut awaited: Vec<usize> = nodes.iter().map(|node| node.after.len()).collect();
        let mut ready: BTreeSet<usize> =
            (0..nodes.len()).filter(|&node| awaited[node] == 0).collect();
        // The last node of each chain.
        let (mut plan, mut tails) = (Vec::new(), Vec::new());
        while let Some(node) = ready.pop_first() {
            let continued = tails.iter().position(|tail| nodes[node].after.contains(tail));
            let chain = continued.unwrap_or(if tails.len() < MOST_CHAINS {
                tails.len()
            } else {
                node % MOST_CHAINS
            });
            tails.resize(tails.len().max(chain + 1), node);
            tails[chain] = node;
            plan.push((node, chain));
            for &follower in &followers[node] {
                awaited[follower] -= 1;
                ready.extend((awaited[follower] == 0).then_some(follower));
            }
        }
        if plan.len() < nodes.len() {
            return Err(Code::InvalidValue.because("the graph's dependencies form a cycle"));
        }
        Ok(Self { nodes: Arc::new(nodes.clone()), plan: plan.into(), chains: tails.len() })
    }
}

impl Call<'_> {
    pub(super) fn executable(&mut self, handle: u64) -> Status<&mut Executable> {
        self.require_feature("graphs", |device| device.graphs)?;
        Ok(self.process.graphs.executables.get_mut(handle)?)
    }

    fn branch_queue(&mut self, number: usize) -> Status<Queue> {
        while self.process.graphs.branch_streams.len() <= number {
            let handle = self.add_stream(StreamKind::NonBlocking)?;
            self.process.graphs.branch_streams.push(handle);
        }
        Ok(Queue::Stream(self.process.graphs.branch_streams[number]))
    }

    /// The first chain runs in `queue`, and the others in the branch streams from `first_branch` on.
    fn issue_graph(&mut self, graph: &Executable, queue: Queue, first_branch: usize) -> Status {
        let branches = first_branch..first_branch + graph.chains.saturating_sub(1);
        let mut queues = vec![queue];
        for branch in branches.clone() {
            queues.push(self.branch_queue(branch)?);
        }
        let streams: Vec<_> =
            queues.iter().map(|&queue| self.named_stream(queue)).collect::<Status<_>>()?;
        for &branch in &streams[1..] {
            let start = self.gpu.record_event(streams[0]);
            self.gpu.wait_event(branch, &start);
        }
        let mut ends: Vec<Option<(usize, Event)>> = vec![None; graph.nodes.len()];
        for &(number, chain) in graph.plan.iter() {
            let Node { action, after, .. } = &graph.nodes[number];
            let awaited = after.iter().filter_map(|&before| ends[before].as_ref());
            for (_, end) in awaited.filter(|(other, _)| *other != chain) {
                self.gpu.wait_event(streams[chain], end);
            }
            match *action {
                Action::Empty => {}
                Action::Kernel(ref kernel) => self.issue_launch(kernel.clone(), streams[chain])?,
                Action::Copy { to, from, extent } => self.copy(to, from, extent, queues[chain])?,
                Action::Fill { to, value, extent } => {
                    self.fill(to, value, extent, queues[chain])?
                }
                Action::Host { function, data } => {
                    self.launch_host_function(function, data, queues[chain])?
                }
                Action::Child(ref child) => self.issue_graph(child, queues[chain], branches.end)?,
            }
            ends[number] =
                (graph.chains > 1).then(|| (chain, self.gpu.record_event(streams[chain])));
        }
        for &branch in &streams[1..] {
            let end = self.gpu.record_event(branch);
            self.gpu.wait_event(streams[0], &end);
        }
        Ok(())
    }
}

fn instantiate(call: &mut Call<'_>, made: u64, graph: u64) -> Status {
    call.require_feature("graphs", |device| device.graphs)?;
    let executable = Executable::new(call.process.graphs.graphs.get(graph)?)?;
    let handle = call.process.graphs.executables.add(executable);
    call.client.write(made, handle)
}

/// Takes over the nodes of a graph of the same shape, and writes a `cudaGraphExecUpdateResultInfo`.
fn update(call: &mut Call<'_>, handle: u64, graph: u64, result: u64) -> Status {
    const TOPOLOGY_CHANGED: u64 = 2;
    let new = Executable::new(call.process.graphs.graphs.get(graph)?)?;
    let old = call.executable(handle)?;
    let shape = |node: &Node| (std::mem::discriminant(&node.action), node.after.clone());
    if !old.nodes.iter().map(shape).eq(new.nodes.iter().map(shape)) {
        call.client.write_if_wanted(result, TOPOLOGY_CHANGED)?;
        return Err(Code::GraphExecUpdateFailure.into());
    }
    *old = new;
    call.client.write_if_wanted(result, 0_u64)
}

fn launch(call: &mut Call<'_>, handle: u64, queue: Queue) -> Status {
    let (graph, stream) = (call.executable(handle)?.clone(), call.stream(queue)?);
    if call.is_capturing(stream) {
        return call.capture(stream, Action::Child(graph));
    }
    call.gpu.driver().set_in_graph(true);
    call.process.graphs.is_launching = true;
    let status = call.issue_graph(&graph, queue, 0);
    call.process.graphs.is_launching = false;
    call.gpu.driver().set_in_graph(false);
    status
}
