//! Recorded commands as a CUDA graph: a chain with one node for each.
//!
//! The nodes are added one by one. Capturing a stream would be shorter, but fails if any thread of the process, in any
//! library, synchronises the context meanwhile.

use std::ptr::{null, null_mut};
use std::sync::Mutex;

use super::context::{Current, Owned, Stream};
use super::driver::{call, fetch, functions, sys};
use super::memory::address;
use super::pipeline::{Launch, with_launch};
use crate::Result;
use crate::activity::count;
use crate::backend::Command;
use crate::memory::Span;
use crate::sync::lock;

pub(super) struct Graph {
    executable: Owned<sys::CUgraphExec>,
    /// An update names a node of the graph that the executable one was made from.
    _source: Owned<sys::CUgraph>,
    kernels: Mutex<Vec<KernelNode>>,
}

struct KernelNode {
    raw: sys::CUgraphNode,
    /// The arguments that the node currently has.
    arguments: Vec<u8>,
}

// SAFETY: a node is a handle into its graph, and like it belongs to no thread.
unsafe impl Send for KernelNode {}

impl Graph {
    pub fn new(current: &Current<'_>, commands: &[Command]) -> Result<Self> {
        count(|activity| activity.recordings += 1);
        // SAFETY: the flags must be zero.
        let source = unsafe { current.own(fetch!(cuGraphCreate(_, 0))?, functions().cuGraphDestroy) };
        let (mut last, mut kernels) = (None, Vec::new());
        for command in commands {
            if let Some(raw) = add_node(current, source.raw, last.as_slice(), command)? {
                last = Some(raw);
                if let Command::Dispatch(dispatch) = command {
                    kernels.push(KernelNode { raw, arguments: Launch::new(dispatch)?.arguments.block });
                }
            }
        }
        // SAFETY: the graph is whole, and the context is current.
        let executable = unsafe {
            current.own(fetch!(cuGraphInstantiateWithFlags(_, source.raw, 0))?, functions().cuGraphExecDestroy)
        };
        Ok(Self { executable, _source: source, kernels: Mutex::new(kernels) })
    }

    /// Updates the graph with the new values in the same commands. Launches that are already queued keep the old
    /// values, which they would not if the values were in a shared buffer.
    pub fn update(&self, current: &Current<'_>, commands: &[Command]) -> Result<()> {
        let dispatches = commands.iter().filter_map(|command| match command {
            Command::Dispatch(dispatch) => Some(dispatch),
            _ => None,
        });
        for (node, dispatch) in lock(&self.kernels).iter_mut().zip(dispatches) {
            let mut launch = Launch::new(dispatch)?;
            if node.arguments != launch.arguments.block {
                // SAFETY: the node is a kernel node of the source graph, and its function stays the same.
                with_launch(current, &mut launch, |launch| unsafe {
                    call!(cuGraphExecKernelNodeSetParams_v2(self.executable.raw, node.raw, launch))
                })?;
                node.arguments = launch.arguments.block;
            }
        }
        Ok(())
    }

    pub fn launch(&self, _: &Current<'_>, stream: &Stream) -> Result<()> {
        // SAFETY: the queue keeps all that the commands use alive until they have finished. The graph itself may be
        // destroyed in flight.
        unsafe { call!(cuGraphLaunch(self.executable.raw, stream.raw)) }
    }
}

/// Adds a command's node, which waits for those in `after`. A barrier needs none.
fn add_node(
    current: &Current<'_>,
    graph: sys::CUgraph,
    after: &[sys::CUgraphNode],
    command: &Command,
) -> Result<Option<sys::CUgraphNode>> {
    let (count, after) = (after.len(), if after.is_empty() { null() } else { after.as_ptr() });
    let context = current.context.raw;
    // SAFETY: the nodes in `after` are of this graph, the driver copies the parameters, and spans lie in their blocks.
    let node = unsafe {
        match command {
            Command::Barrier => return Ok(None),
            Command::Dispatch(dispatch) => with_launch(current, &mut Launch::new(dispatch)?, |launch| {
                fetch!(cuGraphAddKernelNode_v2(_, graph, after, count, launch))
            }),
            Command::Copy { from, to } => {
                fetch!(cuGraphAddMemcpyNode(_, graph, after, count, &copy(from, to), context))
            }
            Command::Fill { to, word } => {
                fetch!(cuGraphAddMemsetNode(_, graph, after, count, &fill(to, *word), context))
            }
            Command::Texture(_) => unreachable!("the device makes no textures"),
        }
    };
    node.map(Some)
}

/// A copy of one row, between unified addresses. A pitch or height of zero stands for the copy's own.
fn copy(from: &Span, to: &Span) -> sys::CUDA_MEMCPY3D {
    sys::CUDA_MEMCPY3D {
        srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
        srcDevice: address(from),
        dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
        dstDevice: address(to),
        WidthInBytes: from.size,
        Height: 1,
        Depth: 1,
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcHost: null(),
        srcArray: null_mut(),
        reserved0: null_mut(),
        srcPitch: 0,
        srcHeight: 0,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstHost: null_mut(),
        dstArray: null_mut(),
        reserved1: null_mut(),
        dstPitch: 0,
        dstHeight: 0,
    }
}

fn fill(to: &Span, word: u32) -> sys::CUDA_MEMSET_NODE_PARAMS {
    let (width, element) = (to.size / size_of_val(&word), size_of_val(&word) as u32);
    sys::CUDA_MEMSET_NODE_PARAMS { dst: address(to), pitch: 0, value: word, elementSize: element, width, height: 1 }
}
