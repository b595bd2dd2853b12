//! Vello on Vulkan, with area anti-aliasing.

use crate::{Canvas, Outcome, TURN};
use anyhow::{Context, Result, anyhow, ensure};
use drypoint_scene::Surface;
use peer_scene::{Paint, Step};
use vello::kurbo::{Affine, Rect};
use vello::peniko::{BrushRef, Color, Fill, Mix};
use vello::{AaConfig, AaSupport, RenderParams, Renderer, RendererOptions, Scene};
use xtask_report::median_time;

pub struct Vello {
    pub name: String,
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
}

/// A texture to draw on, and the memory that it is read through.
struct Target {
    texture: wgpu::Texture,
    view: wgpu::TextureView,
    buffer: wgpu::Buffer,
    row_bytes: u32,
}

impl Vello {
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
        let options = RendererOptions { antialiasing_support: AaSupport::area_only(), ..Default::default() };
        let renderer = Renderer::new(&device, options).map_err(|error| anyhow!("{error}"))?;
        Ok(Self { name: adapter.get_info().name, device, queue, renderer })
    }

    pub fn run(&mut self, steps: &[Step], canvas: &Canvas) -> Result<Outcome> {
        let target = self.target(canvas)?;
        let scenes: Vec<Scene> = canvas.views.iter().map(|&view| scene(steps, view, canvas)).collect();
        let mut pictures = [Surface::new(canvas.width, canvas.height)?, Surface::new(canvas.width, canvas.height)?];
        for (picture, scene) in pictures.iter_mut().zip([&scenes[scenes.len() - 1], &scenes[0]]) {
            let fresh = self.target(canvas)?;
            self.draw(scene, &fresh).and_then(|()| self.read(&fresh, picture))?;
            ensure!(
                picture.pixels().iter().all(|pixel| pixel[3] == u8::MAX),
                "Vello overflows its buffers, and draws nothing"
            );
        }
        let mut turn = 0;
        let frame = median_time(TURN, || {
            turn += 1;
            self.draw(&scenes[turn % scenes.len()], &target).and_then(|()| self.wait()).expect("it was drawn before");
        });
        let new = median_time(TURN, || {
            self.draw(&scenes[0], &target)
                .and_then(|()| self.read(&target, &mut pictures[1]))
                .expect("it was drawn before");
        });
        Ok(Outcome { frame, new, pictures })
    }

    fn target(&self, &Canvas { width, height, .. }: &Canvas) -> Result<Target> {
        ensure!(width.max(height) <= self.device.limits().max_texture_dimension_2d, "it is too large for a texture");
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_SRC,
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

    fn draw(&mut self, scene: &Scene, Target { texture, view, .. }: &Target) -> Result<()> {
        let (width, height) = (texture.width(), texture.height());
        let parameters = RenderParams { base_color: Color::WHITE, width, height, antialiasing_method: AaConfig::Area };
        self.renderer
            .render_to_texture(&self.device, &self.queue, scene, view, &parameters)
            .map_err(|error| anyhow!("{error}"))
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

fn scene(steps: &[Step], view: Affine, canvas: &Canvas) -> Scene {
    let (mut scene, everything) = (Scene::new(), Rect::new(0.0, 0.0, canvas.width.into(), canvas.height.into()));
    for step in steps {
        match step {
            Step::Fill(shape, rule, paint) => {
                let (brush, placement) = brush(paint);
                scene.fill(*rule, view * shape.transform, brush, placement, &shape.path);
            }
            Step::Stroke(shape, stroke, paint) => {
                let (brush, placement) = brush(paint);
                scene.stroke(stroke, view * shape.transform, brush, placement, &shape.path);
            }
            Step::Push { opacity: 1.0, clip: Some((shape, rule)) } => {
                scene.push_clip_layer(*rule, view * shape.transform, &shape.path)
            }
            Step::Push { opacity, clip: Some((shape, rule)) } => {
                scene.push_layer(*rule, Mix::Normal, *opacity, view * shape.transform, &shape.path);
            }
            Step::Push { opacity, clip: None } => {
                scene.push_layer(Fill::NonZero, Mix::Normal, *opacity, Affine::IDENTITY, &everything)
            }
            Step::Pop => scene.pop_layer(),
        }
    }
    scene
}

fn brush(paint: &Paint) -> (BrushRef<'_>, Option<Affine>) {
    match paint {
        Paint::Solid(color) => ((*color).into(), None),
        Paint::Gradient(gradient, transform) => (gradient.into(), Some(*transform)),
    }
}
