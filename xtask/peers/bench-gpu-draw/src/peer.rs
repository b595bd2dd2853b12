//! What the two peers share: a Vulkan device through wgpu, and the way in which they are timed.

use crate::{Canvas, Outcome, TURN};
use anyhow::{Context, Result, ensure};
use drypoint_scene::Surface;
use xtask_report::median_time;

pub struct Gpu {
    pub name: String,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

/// A texture to draw on, and the memory that it is read through.
struct Target {
    texture: wgpu::Texture,
    view: wgpu::TextureView,
    buffer: wgpu::Buffer,
    row_bytes: u32,
}

impl Gpu {
    /// On the adapter whose name is in `ours`, or else the first.
    pub fn open(ours: &str) -> Result<Self> {
        let mut adapters = pollster::block_on(wgpu::Instance::default().enumerate_adapters(wgpu::Backends::VULKAN));
        adapters.sort_by_key(|adapter| !ours.contains(&adapter.get_info().name));
        let adapter = adapters.first().context("Vello finds no Vulkan device")?;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wgpu::Features::CLEAR_TEXTURE,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        Ok(Self { name: adapter.get_info().name, device, queue })
    }

    /// Times `draw`, which starts the frame for the view with a number, on a texture that has `usage`.
    pub fn run(
        &self,
        canvas: &Canvas,
        usage: wgpu::TextureUsages,
        mut draw: impl FnMut(usize, &wgpu::TextureView) -> Result<()>,
    ) -> Result<Outcome> {
        let (target, views) = (self.target(canvas, usage)?, canvas.views.len());
        let mut pictures = [Surface::new(canvas.width, canvas.height)?, Surface::new(canvas.width, canvas.height)?];
        for (picture, view) in pictures.iter_mut().zip([views - 1, 0]) {
            let fresh = self.target(canvas, usage)?;
            draw(view, &fresh.view).and_then(|()| self.read(&fresh, picture))?;
            ensure!(
                picture.pixels().iter().all(|pixel| pixel[3] == u8::MAX),
                "it overflows its buffers, and draws nothing"
            );
        }
        let mut turn = 0;
        let frame = median_time(TURN, || {
            turn += 1;
            draw(turn % views, &target.view).and_then(|()| self.wait()).expect("it was drawn before");
        });
        let new = median_time(TURN, || {
            draw(0, &target.view).and_then(|()| self.read(&target, &mut pictures[1])).expect("it was drawn before");
        });
        Ok(Outcome { frame, new, pictures })
    }

    fn target(&self, &Canvas { width, height, .. }: &Canvas, usage: wgpu::TextureUsages) -> Result<Target> {
        ensure!(width.max(height) <= self.device.limits().max_texture_dimension_2d, "it is too large for a texture");
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: usage | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let row_bytes = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(row_bytes) * u64::from(height),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Ok(Target { view: texture.create_view(&Default::default()), texture, buffer, row_bytes })
    }

    fn wait(&self) -> Result<()> {
        Ok(self.device.poll(wgpu::PollType::wait_indefinitely()).map(drop)?)
    }

    fn read(&self, Target { texture, buffer, row_bytes, .. }: &Target, picture: &mut Surface) -> Result<()> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(*row_bytes), rows_per_image: None };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            texture.size(),
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., |outcome| outcome.expect("the buffer can be read"));
        self.wait()?;
        let (mapped, row) = (buffer.get_mapped_range(..)?, 4 * picture.width() as usize);
        for (to, from) in
            picture.pixels_mut().as_flattened_mut().chunks_mut(row).zip(mapped.chunks(*row_bytes as usize))
        {
            to.copy_from_slice(&from[..row]);
        }
        drop(mapped);
        buffer.unmap();
        Ok(())
    }
}
