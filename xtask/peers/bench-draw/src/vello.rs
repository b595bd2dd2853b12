//! vello_cpu, on its 8-bit pipeline.

use crate::race::{Contender, Frame};
use crate::shapes::{Batch, Figure, Ink, Item, OFFSETS, PEN, polygon};
use drypoint_scene::kurbo::{Affine, BezPath, Join, Shape, Stroke};
use peer_scene::{Paint, Step};
use std::sync::Arc;
use vello_cpu::color::{AlphaColor, Srgb};
use vello_cpu::peniko::{Fill, Gradient, ImageQuality, ImageSampler, InterpolationAlphaSpace};
use vello_cpu::{Image, ImageSource, Pixmap, PixmapMut, RenderContext, RenderSettings, Resources};

/// Its counts of workers that use this many threads. It does not count the caller's.
pub fn modes(threads: usize) -> impl Iterator<Item = usize> {
    [threads - 1].into_iter().chain((threads > 1).then_some(threads))
}

/// Calls `draw` on an empty context, and renders that.
fn contender<'a>(frame: Frame, workers: usize, mut draw: impl FnMut(&mut RenderContext) + 'a) -> Contender<'a> {
    let (width, height) = (frame.width as u16, frame.height as u16);
    let settings = RenderSettings { num_threads: workers as u16, level: frame.instructions.level };
    let (mut context, mut resources) = (RenderContext::new_with(width, height, settings), Resources::new());
    Box::new(move |pixels| {
        context.reset();
        draw(&mut context);
        context.flush();
        let target = PixmapMut::new(width, height, pixels.as_flattened_mut()).expect("the pixels fit");
        context.render(target, &mut resources);
    })
}

pub fn shapes(batch: &Batch, frame: Frame, workers: usize) -> Contender<'_> {
    let mut pixmap = Pixmap::new(batch.image.width() as u16, batch.image.height() as u16);
    pixmap.data_as_u8_slice_mut().copy_from_slice(batch.image.pixels().as_flattened());
    let sampler = ImageSampler { quality: ImageQuality::Medium, ..Default::default() };
    let image = Image { image: ImageSource::Pixmap(Arc::new(pixmap)), sampler };
    let mut path = BezPath::new();
    contender(frame, workers, move |context| {
        context.set_stroke(Stroke::new(PEN).with_join(Join::Miter));
        for Item { figure, square, colors } in &batch.items {
            let color = |index: usize| {
                let [r, g, b, a] = colors[index];
                AlphaColor::<Srgb>::from_rgba8(r, g, b, a)
            };
            let with_stops = |gradient: Gradient| {
                let gradient = gradient.with_stops([0, 1, 2].map(|index| (OFFSETS[index], color(index))));
                gradient.with_interpolation_alpha_space(InterpolationAlphaSpace::Unpremultiplied)
            };
            match batch.ink {
                Ink::Flat => context.set_paint(color(0)),
                Ink::Linear => {
                    context.set_paint(with_stops(Gradient::new_linear(square.origin(), (square.x1, square.y1))))
                }
                Ink::Radial => {
                    context.set_paint(with_stops(Gradient::new_radial(square.center(), 0.5 * square.width() as f32)))
                }
                Ink::Pattern => {
                    context.set_paint(image.clone());
                    context.set_paint_transform(Affine::translate(square.origin().to_vec2()));
                }
            }
            match figure {
                Figure::Rectangle(rectangle) if batch.is_stroked => context.stroke_rect(rectangle),
                Figure::Rectangle(rectangle) => context.fill_rect(rectangle),
                Figure::Circle(circle) => {
                    path.truncate(0);
                    path.extend(circle.path_elements(0.1));
                    context.fill_path(&path);
                }
                Figure::Polygon(corners) => {
                    path.truncate(0);
                    path.extend(polygon(corners));
                    if batch.is_stroked { context.stroke_path(&path) } else { context.fill_path(&path) }
                }
            }
        }
    })
}

pub fn picture(steps: &[Step], view: Affine, frame: Frame, workers: usize) -> Contender<'_> {
    // For each open group, whether it is a layer; a clip alone needs none.
    let mut is_layer = Vec::new();
    contender(frame, workers, move |context| {
        for step in steps {
            match step {
                Step::Fill(shape, rule, paint) => {
                    context.set_transform(view * shape.transform);
                    context.set_fill_rule(*rule);
                    set_paint(context, paint);
                    match &shape.rectangle {
                        Some(rectangle) => context.fill_rect(rectangle),
                        None => context.fill_path(&shape.path),
                    }
                }
                Step::Stroke(shape, stroke, paint) => {
                    context.set_transform(view * shape.transform);
                    context.set_stroke(stroke.clone());
                    set_paint(context, paint);
                    context.stroke_path(&shape.path);
                }
                Step::Push { opacity, clip } => {
                    context.set_transform(clip.as_ref().map_or(view, |(shape, _)| view * shape.transform));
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
