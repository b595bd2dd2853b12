//! wgpu's side: with no validation layer, and with its bind groups and its read-back buffer made beforehand.

use anyhow::{Context, Result};
use drypoint_device::DeviceInfo;
use pollster::block_on;
use wgpu::{BindGroup, Buffer, BufferUsages, ComputePipeline, Device, Queue};

use crate::{CHAIN, Contender, LARGE_TRANSFER, SAXPY_GROUP, Saxpy};

const COUNT: &str = "
    @group(0) @binding(0) var<storage, read_write> counter: u32;
    @compute @workgroup_size(1) fn main() { counter += 1u; }";
const SAXPY: &str = "
    @group(0) @binding(0) var<storage, read> x: array<f32>;
    @group(0) @binding(1) var<storage, read_write> y: array<f32>;
    @compute @workgroup_size(GROUP) fn main(@builtin(global_invocation_id) i: vec3u) { y[i.x] += 2.0 * x[i.x]; }";

/// Opens the adapter with this name, or the first, through OpenGL if `api` is that and else through Vulkan.
pub fn open(api: &str, name: &str) -> Result<(Device, Queue, wgpu::AdapterInfo)> {
    let backends = if api.starts_with("gl") { wgpu::Backends::GL } else { wgpu::Backends::VULKAN };
    let flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        flags,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapters = block_on(instance.enumerate_adapters(backends));
    let adapter =
        adapters.iter().find(|it| it.get_info().name == name).or(adapters.first()).context("wgpu finds no adapter")?;
    let (device, queue) = block_on(
        adapter.request_device(&wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() }),
    )?;
    Ok((device, queue, adapter.get_info()))
}

pub struct Wgpu {
    pub description: String,
    device: Device,
    queue: Queue,
    size: Saxpy,
    count: (ComputePipeline, BindGroup),
    saxpy: (ComputePipeline, BindGroup),
    counter: Buffer,
    y: Buffer,
    transferred: Buffer,
    read_back: Buffer,
}

fn bind(device: &Device, pipeline: &ComputePipeline, buffers: &[&Buffer]) -> BindGroup {
    let entries =
        (0..).zip(buffers).map(|(binding, it)| wgpu::BindGroupEntry { binding, resource: it.as_entire_binding() });
    let entries: Vec<_> = entries.collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries,
    })
}

fn kernel(device: &Device, source: &str, buffers: &[&Buffer]) -> (ComputePipeline, BindGroup) {
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let group = bind(device, &pipeline, buffers);
    (pipeline, group)
}

impl Wgpu {
    pub fn new(info: &DeviceInfo, size: Saxpy) -> Result<Self> {
        let (device, queue, adapter) = open(info.api.name(), &info.name)?;
        let buffer = |size: usize, usage| {
            let usage = usage | BufferUsages::COPY_DST;
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: size as u64,
                usage,
                mapped_at_creation: false,
            })
        };
        let sizes = [4, size.length * 4, size.length * 4, LARGE_TRANSFER];
        let [counter, x, y, transferred] =
            sizes.map(|size| buffer(size, BufferUsages::STORAGE | BufferUsages::COPY_SRC));
        queue.write_buffer(&x, 0, bytemuck::cast_slice(&vec![0.5_f32; size.length]));
        Ok(Self {
            description: format!("{} ({})", adapter.backend, adapter.name),
            count: kernel(&device, COUNT, &[&counter]),
            saxpy: kernel(&device, &SAXPY.replace("GROUP", &SAXPY_GROUP.to_string()), &[&x, &y]),
            read_back: buffer(LARGE_TRANSFER, BufferUsages::MAP_READ),
            device,
            queue,
            size,
            counter,
            y,
            transferred,
        })
    }

    fn wait(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    fn run(&self, pipeline: &ComputePipeline, bindings: &BindGroup, groups: usize, times: usize) -> Result<()> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, bindings, &[]);
        (0..times).for_each(|_| pass.dispatch_workgroups(groups as u32, 1, 1));
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.wait()
    }

    fn read(&self, buffer: &Buffer, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let (mut encoder, size) = (self.device.create_command_encoder(&Default::default()), bytes.len() as u64);
        encoder.copy_buffer_to_buffer(buffer, offset, &self.read_back, 0, size);
        self.queue.submit([encoder.finish()]);
        // A failure to map shows in `get_mapped_range`.
        self.read_back.map_async(wgpu::MapMode::Read, ..size, drop);
        self.wait()?;
        bytes.copy_from_slice(&self.read_back.get_mapped_range(..size)?);
        self.read_back.unmap();
        Ok(())
    }
}

impl Contender for Wgpu {
    fn dispatch(&mut self) -> Result<()> {
        self.run(&self.count.0, &self.count.1, 1, 1)
    }

    fn bind_and_dispatch(&mut self) -> Result<()> {
        self.run(&self.count.0, &bind(&self.device, &self.count.0, &[&self.counter]), 1, 1)
    }

    fn chain(&mut self) -> Result<()> {
        self.run(&self.count.0, &self.count.1, 1, CHAIN)
    }

    fn saxpy(&mut self) -> Result<()> {
        self.run(&self.saxpy.0, &self.saxpy.1, self.size.length / SAXPY_GROUP, self.size.repeats)
    }

    fn upload(&mut self, bytes: &[u8]) -> Result<()> {
        self.queue.write_buffer(&self.transferred, 0, bytes);
        self.queue.submit([]);
        self.wait()
    }

    fn download(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.read(&self.transferred, 0, bytes)
    }

    fn results(&mut self) -> Result<(u32, f32)> {
        let [mut counter, mut last] = [[0; 4]; 2];
        self.read(&self.counter, 0, &mut counter)?;
        self.read(&self.y, self.y.size() - 4, &mut last)?;
        Ok((u32::from_ne_bytes(counter), f32::from_ne_bytes(last)))
    }
}
