//! vello_gpu, which turns paths into strips on the CPU and paints those on the GPU.
//!
//! It makes the strips as its scene is built, and they hold for one view alone, so building its scene is timed.

use crate::peer::Gpu;
use crate::{Canvas, Outcome};
use anyhow::{Result, anyhow};
use peer_scene::{Paint, Step};
use vello::kurbo::Affine;
use vello::peniko::Color;
use vello_gpu::{ClearSettings, RenderSize, RenderTargetConfig, Renderer, Scene, TargetInit, TextureBindings};

pub fn run(gpu: &Gpu, steps: &[Step], canvas: &Canvas) -> Result<Outcome> {
    let (width, height) = (canvas.width.try_into()?, canvas.height.try_into()?);
    let config = RenderTargetConfig { format: wgpu::TextureFormat::Rgba8Unorm, width, height };
    let (mut renderer, mut resources) = Renderer::new(&gpu.device, &config);
    let (size, mut scene, textures) = (RenderSize { width, height }, Scene::new(width, height), TextureBindings::new());
    let depth = Renderer::create_depth_texture_view(&gpu.device, &size);
    gpu.run(canvas, wgpu::TextureUsages::RENDER_ATTACHMENT, |view, target| {
        build(&mut scene, steps, canvas.views[view]);
        let (Gpu { device, queue, .. }, white) =
            (gpu, TargetInit::Clear(ClearSettings::Viewport { color: Color::WHITE }));
        let mut encoder = device.create_command_encoder(&Default::default());
        renderer
            .render(&scene, &mut resources, device, queue, &mut encoder, &size, target, Some(&depth), &textures, white)
            .map_err(|error| anyhow!("{error}"))?;
        queue.submit([encoder.finish()]);
        Ok(())
    })
}

fn build(scene: &mut Scene, steps: &[Step], view: Affine) {
    scene.reset();
    // For each open group, whether it is a layer; a clip alone needs none.
    let mut is_layer = Vec::new();
    for step in steps {
        match step {
            Step::Fill(shape, rule, paint) => {
                set_up(scene, view * shape.transform, paint);
                scene.set_fill_rule(*rule);
                match &shape.rectangle {
                    Some(rectangle) => scene.fill_rect(rectangle),
                    None => scene.fill_path(&shape.path),
                }
            }
            Step::Stroke(shape, stroke, paint) => {
                set_up(scene, view * shape.transform, paint);
                scene.set_stroke(stroke.clone());
                scene.stroke_path(&shape.path);
            }
            Step::Push { opacity, clip } => {
                if let Some((shape, rule)) = clip {
                    scene.set_transform(view * shape.transform);
                    scene.set_fill_rule(*rule);
                }
                let path = clip.as_ref().map(|(shape, _)| &shape.path);
                is_layer.push(*opacity < 1.0 || path.is_none());
                match path.filter(|_| *opacity == 1.0) {
                    Some(path) => scene.push_clip_path(path),
                    None => scene.push_layer(path, None, Some(*opacity), None, None),
                }
            }
            Step::Pop if is_layer.pop() == Some(true) => scene.pop_layer(),
            Step::Pop => scene.pop_clip(),
        }
    }
}

fn set_up(scene: &mut Scene, transform: Affine, paint: &Paint) {
    scene.set_transform(transform);
    match paint {
        Paint::Solid(color) => scene.set_paint(*color),
        Paint::Gradient(gradient, placement) => {
            scene.set_paint(gradient.clone());
            scene.set_paint_transform(*placement);
        }
    }
}
