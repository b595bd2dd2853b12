//! Modules, launches and graphs.

use std::ffi::{CStr, c_char};
use std::slice;
use std::sync::Arc;

use super::{Failure, NOT_FOUND, give, require};
use crate::driver::{Driver, FIRST_CONTEXT, Node, Object, object};
use crate::ptx::{Launch, Module};
use crate::stream::Operation;

const MEMORY_TYPE_UNIFIED: u32 = 4;
const MOST_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const MOST_THREADS: [u32; 3] = [1024, 1024, 64];

/// `CUDA_KERNEL_NODE_PARAMS_v2`
#[repr(C)]
struct KernelNode {
    function: usize,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    parameters: *const *const u8,
    extra: usize,
    kernel: usize,
    context: usize,
}

/// The source or the destination in a `CUDA_MEMCPY3D`.
#[repr(C)]
struct CopyEnd {
    /// x, y, z and the level of detail.
    origin: [usize; 4],
    memory_type: u32,
    host: usize,
    device: u64,
    array: usize,
    reserved: usize,
    pitch: usize,
    height: usize,
}

/// `CUDA_MEMCPY3D`
#[repr(C)]
struct CopyNode {
    ends: [CopyEnd; 2],
    size: [usize; 3],
}

/// `CUDA_MEMSET_NODE_PARAMS`
#[repr(C)]
struct FillNode {
    to: u64,
    pitch: usize,
    value: u32,
    element_size: u32,
    width: usize,
    height: usize,
}

/// Checks a launch, and copies its parameter.
unsafe fn launch(driver: &mut Driver, asked: &KernelNode) -> Result<Launch, Failure> {
    driver.check_is_current(asked.function)?;
    let module = object!(driver, Module, asked.function)?.clone();
    let fits = |size: [u32; 3], most: [u32; 3]| size.iter().zip(most).all(|(size, most)| (1..=most).contains(size));
    require(fits(asked.grid, MOST_BLOCKS), "the grid is empty or too large")?;
    require(fits(asked.block, MOST_THREADS), "the block is empty or too large")?;
    require(asked.block.iter().product::<u32>() <= MOST_THREADS[0], "the block has too many threads")?;
    require(asked.block == module.block, "the block's size is not the one in .reqntid")?;
    require(asked.shared_bytes == 0 && asked.extra == 0, "dynamic shared memory and `extra` are not modelled")?;
    // SAFETY: the caller gives a pointer to each parameter that the kernel declares.
    let parameter = unsafe { slice::from_raw_parts(*asked.parameters, module.parameter_size) }.to_vec();
    Ok(Launch { module, grid: asked.grid, parameter })
}

unsafe fn add_node(
    driver: &mut Driver,
    node: *mut usize,
    graph: usize,
    (after, count): (*const usize, usize),
    operation: Operation,
) -> Result<(), Failure> {
    // SAFETY: the caller gives `count` handles.
    let dependencies = if count == 0 { Vec::new() } else { unsafe { slice::from_raw_parts(after, count) }.to_vec() };
    let handle = driver.new_handle();
    let nodes = object!(driver, Graph, graph)?;
    let is_known = |dependency: &usize| nodes.iter().any(|node| node.handle == *dependency);
    require(dependencies.iter().all(is_known), "a dependency is not in the graph")?;
    nodes.push(Node { handle, dependencies, operation });
    // SAFETY: the caller gives room for a handle.
    unsafe { give(node, handle) }
}

/// An order that keeps the dependencies and no more: each node comes as early as it can, before older ones.
fn in_running_order(nodes: &[Node]) -> Vec<Node> {
    let mut ordered: Vec<Node> = Vec::new();
    for node in nodes {
        let last_needed = ordered.iter().rposition(|other| node.dependencies.contains(&other.handle));
        ordered.insert(last_needed.map_or(0, |last| last + 1), node.clone());
    }
    ordered
}

fn check_context(driver: &Driver, context: usize) -> Result<(), Failure> {
    require(context == FIRST_CONTEXT + driver.current()?, "the node is for another context")
}

export! {
    fn cuModuleLoadDataEx(driver, module: *mut usize, text: *const c_char, _count: u32, _options: usize, _values: usize) {
        let parsed = Module::parse(&CStr::from_ptr(text).to_string_lossy())?;
        give(module, driver.add(Object::Module(Arc::new(parsed)))?)
    }

    fn cuModuleGetFunction(driver, function: *mut usize, module: usize, name: *const c_char) {
        let is_entry = object!(driver, Module, module)?.entry.as_bytes() == CStr::from_ptr(name).to_bytes();
        if is_entry { give(function, module) } else { Err(NOT_FOUND) }
    }

    fn cuModuleUnload(driver, module: usize) {
        let loaded = object!(driver, Module, module)?.clone();
        require(!driver.streams.iter().any(|stream| stream.will_run(&loaded)), "the module is in flight")?;
        Ok(driver.remove(module)?)
    }

    fn cuLaunchKernel(
        driver,
        function: usize,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: u32,
        stream: usize,
        parameters: *const *const u8,
        extra: usize,
    ) {
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let asked = KernelNode { function, grid, block, shared_bytes, parameters, extra, kernel: 0, context: 0 };
        let (stream, launch) = (driver.stream(stream)?, launch(driver, &asked)?);
        driver.enqueue(stream, Operation::Launch(launch));
        Ok(())
    }

    fn cuGraphCreate(driver, graph: *mut usize, flags: u32) {
        require(flags == 0, "the flags must be zero")?;
        give(graph, driver.add(Object::Graph(Vec::new()))?)
    }

    fn cuGraphDestroy(driver, graph: usize) {
        object!(driver, Graph, graph)?;
        Ok(driver.remove(graph)?)
    }

    fn cuGraphAddKernelNode_v2(
        driver, node: *mut usize, graph: usize, after: *const usize, count: usize, asked: *const KernelNode,
    ) {
        let operation = Operation::Launch(launch(driver, &*asked)?);
        add_node(driver, node, graph, (after, count), operation)
    }

    fn cuGraphAddMemcpyNode(
        driver, node: *mut usize, graph: usize, after: *const usize, count: usize, asked: *const CopyNode, context: usize,
    ) {
        check_context(driver, context)?;
        let CopyNode { ends: [from, to], size: [size, height, depth] } = &*asked;
        let is_plain = |end: &CopyEnd| end.origin == [0; 4] && end.memory_type == MEMORY_TYPE_UNIFIED && end.reserved == 0;
        require(is_plain(from) && is_plain(to) && (*height, *depth) == (1, 1), "this kind of copy is not modelled")?;
        add_node(driver, node, graph, (after, count), Operation::Copy { to: to.device, from: from.device, size: *size })
    }

    fn cuGraphAddMemsetNode(
        driver, node: *mut usize, graph: usize, after: *const usize, count: usize, asked: *const FillNode, context: usize,
    ) {
        check_context(driver, context)?;
        let FillNode { to, value: word, element_size, width, height, .. } = *asked;
        require((element_size, height) == (4, 1), "this kind of fill is not modelled")?;
        add_node(driver, node, graph, (after, count), Operation::Fill { to, word, count: width })
    }

    fn cuGraphInstantiateWithFlags(driver, executable: *mut usize, graph: usize, flags: u64) {
        require(flags == 0, "flags are not modelled")?;
        let nodes = in_running_order(object!(driver, Graph, graph)?);
        give(executable, driver.add(Object::Executable(nodes))?)
    }

    fn cuGraphExecDestroy(driver, executable: usize) {
        object!(driver, Executable, executable)?;
        Ok(driver.remove(executable)?)
    }

    fn cuGraphExecKernelNodeSetParams_v2(driver, executable: usize, node: usize, asked: *const KernelNode) {
        let holds_node = |(_, object): &(usize, Object)| {
            matches!(object, Object::Graph(nodes) if nodes.iter().any(|it| it.handle == node))
        };
        require(driver.objects.values().any(holds_node), "the node's graph has been destroyed")?;
        let launch = launch(driver, &*asked)?;
        match object!(driver, Executable, executable)?.iter_mut().find(|it| it.handle == node) {
            Some(Node { operation: Operation::Launch(old), .. }) => *old = launch,
            _ => return Err("the executable graph has no such kernel node".into()),
        }
        Ok(())
    }

    fn cuGraphLaunch(driver, executable: usize, stream: usize) {
        let stream = driver.stream(stream)?;
        for Node { operation, .. } in object!(driver, Executable, executable)?.clone() {
            if let Operation::Launch(Launch { module, .. }) = &operation {
                let is_it = |(_, object): &(usize, Object)| matches!(object, Object::Module(it) if Arc::ptr_eq(it, module));
                require(driver.objects.values().any(is_it), "a node's module has been unloaded")?;
            }
            driver.enqueue(stream, operation);
        }
        Ok(())
    }
}
