//! The calls that build a graph node by node, and that look at its nodes.
#![allow(clippy::too_many_arguments, reason = "they are CUDA's")]

use super::{Action, Executable};
use crate::cuda::Call;
use crate::cuda::calls::Api;
use crate::cuda::copies;
use crate::cuda::status::{Code, Status, require};
use crate::cuda::transfer::Side;
use fermisim_sim::driver::{Extent, Rows};
use std::sync::Arc;

/// Makes a node's action from the argument that describes it.
type Reader = fn(&mut Call<'_>, u64) -> Status<Action>;

const KINDS: [(&str, Reader); 6] = [
    ("Empty", |_, _| Ok(Action::Empty)),
    ("Kernel", |call, address| call.read_kernel_node(address).map(Action::Kernel)),
    ("Memcpy", read_copy),
    ("Memset", read_fill),
    ("Host", |call, address| {
        let [function, data] = call.client.read(address)?;
        Ok(Action::Host { function, data })
    }),
    ("ChildGraph", |call, graph| {
        Executable::new(call.process.graphs.graphs.get(graph)?).map(Action::Child)
    }),
];

pub fn register(api: &mut Api) {
    for (kind, read) in KINDS {
        let add = move |call: &mut Call<'_>, made, graph, after, count, described| {
            call.require_feature("graphs", |device| device.graphs)?;
            let action = read(call, described)?;
            add_node(call, made, graph, after, count, action)
        };
        api.add(&format!("cudaGraphAdd{kind}Node"), add);
    }
    for (kind, read) in &KINDS[1..5] {
        api.add(
            &format!("cudaGraph{kind}NodeSetParams"),
            |call: &mut Call<'_>, node, described| {
                let (action, &(graph, number)) =
                    (read(call, described)?, call.process.graphs.nodes.get(node)?);
                call.process.graphs.graphs.get_mut(graph)?.nodes[number].action = action;
                Ok(())
            },
        );
        api.add(
            &format!("cudaGraphExec{kind}NodeSetParams"),
            |call: &mut Call<'_>, executable, node: u64, described| {
                let action = read(call, described)?;
                let nodes = Arc::make_mut(&mut call.executable(executable)?.nodes);
                nodes
                    .iter_mut()
                    .find(|known| known.handle == node)
                    .ok_or(Code::InvalidValue)?
                    .action = action;
                Ok(())
            },
        );
    }
    api.add("cudaGraphAddMemcpyNode1D", add_linear_copy);
    api.add("cudaGraphAddDependencies", add_dependencies);
    api.add("cudaGraphGetNodes", list_nodes);
}

fn read_copy(call: &mut Call<'_>, address: u64) -> Status<Action> {
    copies::read_volume(call, address).map(|(to, from, extent)| Action::Copy { to, from, extent })
}

/// From a `cudaMemsetParams`.
fn read_fill(call: &mut Call<'_>, address: u64) -> Status<Action> {
    let [start, pitch, value_and_size, width, height]: [u64; 5] = call.client.read(address)?;
    let (bytes, size) = (value_and_size.to_le_bytes(), value_and_size >> 32);
    require(matches!(size, 1 | 2 | 4), Code::InvalidValue)?;
    let extent = Extent { width: width.saturating_mul(size), height, depth: 1 };
    require(height <= 1 || pitch >= extent.width, Code::InvalidPitchValue)?;
    let value = std::array::from_fn(|at| bytes[at % size as usize]);
    Ok(Action::Fill { to: Rows { start, pitch, slice_pitch: 0 }, value, extent })
}

/// The numbers in `graph` of the `count` nodes whose handles are at `address`.
fn read_nodes(call: &mut Call<'_>, graph: u64, address: u64, count: u64) -> Status<Vec<usize>> {
    let mut numbers = Vec::new();
    for index in 0..count {
        let handle = call.client.read(address.wrapping_add(8 * index))?;
        match *call.process.graphs.nodes.get(handle)? {
            (owner, number) if owner == graph => numbers.push(number),
            _ => return Err(Code::InvalidValue.because("a node belongs to another graph")),
        }
    }
    Ok(numbers)
}

fn add_node(
    call: &mut Call<'_>,
    made: u64,
    graph: u64,
    after: u64,
    count: u64,
    action: Action,
) -> Status {
    let after = read_nodes(call, graph, after, count)?;
    let (_, handle) = call.process.graphs.add_node(graph, action, after)?;
    call.client.write(made, handle)
}

fn add_linear_copy(
    call: &mut Call<'_>,
    made: u64,
    graph: u64,
    after: u64,
    count: u64,
    to: u64,
    from: u64,
    bytes: u64,
    kind: u32,
) -> Status {
    let (to_side, from_side) = Side::of_kind(kind)?;
    let action = Action::Copy {
        to: to_side.at(to),
        from: from_side.at(from),
        extent: Extent::linear(bytes),
    };
    add_node(call, made, graph, after, count, action)
}

fn add_dependencies(call: &mut Call<'_>, graph: u64, from: u64, to: u64, count: u64) -> Status {
    let (from, to) = (read_nodes(call, graph, from, count)?, read_nodes(call, graph, to, count)?);
    let nodes = &mut call.process.graphs.graphs.get_mut(graph)?.nodes;
    from.into_iter().zip(to).for_each(|(from, to)| nodes[to].after.push(from));
    Ok(())
}

/// With no `list`, it only counts them.
fn list_nodes(call: &mut Call<'_>, graph: u64, list: u64, count: u64) -> Status {
    let nodes = &call.process.graphs.graphs.get(graph)?.nodes;
    let mut handles: Vec<u64> = nodes.iter().map(|node| node.handle).collect();
    if list != 0 {
        handles.truncate(call.client.read::<u64>(count)? as usize);
        call.client.write_bytes(list, bytemuck::cast_slice(&handles))?;
    }
    call.client.write(count, handles.len() as u64)
}
