//! Vello's compute renderer, with area anti-aliasing.

use crate::peer::Gpu;
use crate::{Canvas, Outcome};
use anyhow::{Result, anyhow};
use peer_scene::{Paint, Step};
use vello::kurbo::{Affine, Rect};
use vello::peniko::{BrushRef, Color, Fill, Mix};
use vello::{AaConfig, AaSupport, RenderParams, Renderer, RendererOptions, Scene};

pub struct Vello(Renderer);

impl Vello {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let options = RendererOptions { antialiasing_support: AaSupport::area_only(), ..Default::default() };
        Renderer::new(&gpu.device, options).map(Self).map_err(|error| anyhow!("{error}"))
    }

    pub fn run(&mut self, gpu: &Gpu, steps: &[Step], canvas: &Canvas) -> Result<Outcome> {
        let scenes: Vec<Scene> = canvas.views.iter().map(|&view| scene(steps, view, canvas)).collect();
        let &Canvas { width, height, .. } = canvas;
        let parameters = RenderParams { base_color: Color::WHITE, width, height, antialiasing_method: AaConfig::Area };
        gpu.run(canvas, wgpu::TextureUsages::STORAGE_BINDING, |view, target| {
            let drawn = self.0.render_to_texture(&gpu.device, &gpu.queue, &scenes[view], target, &parameters);
            drawn.map_err(|error| anyhow!("{error}"))
        })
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
