//! vello_cpu, on its 8-bit pipeline.

use crate::{Contender, Frame};
use peer_scene::{Paint, Step};
use vello_cpu::peniko::Fill;
use vello_cpu::{PixmapMut, RenderContext, RenderSettings, Resources};

pub fn contender(steps: &[Step], frame: Frame, workers: usize) -> Contender<'_> {
    let (width, height) = (frame.width as u16, frame.height as u16);
    let settings = RenderSettings { num_threads: workers as u16, ..Default::default() };
    let (mut context, mut resources) = (RenderContext::new_with(width, height, settings), Resources::new());
    // For each open group, whether it is a layer; a clip alone needs none.
    let mut is_layer = Vec::new();
    Box::new(move |pixels| {
        context.reset();
        for step in steps {
            match step {
                Step::Fill(shape, rule, paint) => {
                    context.set_transform(frame.view * shape.transform);
                    context.set_fill_rule(*rule);
                    set_paint(&mut context, paint);
                    match &shape.rectangle {
                        Some(rectangle) => context.fill_rect(rectangle),
                        None => context.fill_path(&shape.path),
                    }
                }
                Step::Stroke(shape, stroke, paint) => {
                    context.set_transform(frame.view * shape.transform);
                    context.set_stroke(stroke.clone());
                    set_paint(&mut context, paint);
                    context.stroke_path(&shape.path);
                }
                Step::Push { opacity, clip } => {
                    context.set_transform(clip.as_ref().map_or(frame.view, |(shape, _)| frame.view * shape.transform));
                    context.set_fill_rule(clip.as_ref().map_or(Fill::NonZero, |(_, rule)| *rule));
                    let clip = clip.as_ref().map(|(shape, _)| shape);
                    is_layer.push(*opacity < 1.0 || clip.is_none());
                    match clip.filter(|_| *opacity == 1.0).map(|shape| (shape, shape.rectangle)) {
                        Some((_, Some(rectangle))) => context.push_clip_rect(&rectangle),
                        Some((shape, None)) => context.push_clip_path(&shape.path),
                        None => context.push_layer(clip.map(|shape| &shape.path), None, Some(*opacity), None, None),
                    }
                }
                Step::Pop if is_layer.pop() == Some(true) => context.pop_layer(),
                Step::Pop => context.pop_clip(),
            }
        }
        context.flush();
        context
            .render(PixmapMut::new(width, height, pixels.as_flattened_mut()).expect("the pixels fit"), &mut resources);
    })
}

fn set_paint(context: &mut RenderContext, paint: &Paint) {
    match paint {
        Paint::Solid(color) => context.set_paint(*color),
        Paint::Gradient(gradient, transform) => {
            context.set_paint(gradient.clone());
            context.set_paint_transform(*transform);
        }
    }
}
