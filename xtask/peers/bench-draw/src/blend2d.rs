//! Blend2D 0.21, through its C interface. Red and blue are swapped in every colour, so that its pixels read as ours.

use crate::race::{Contender, Frame};
use crate::shapes::{Batch, Figure, Ink, Item, OFFSETS, PEN};
use drypoint_scene::Rgba8;
use drypoint_scene::kurbo::{self, Affine, BezPath, Cap, Join, PathEl, Stroke};
use peer_scene::{Paint, Shape, Step};
use std::ffi::c_void;
use std::ptr::null;
use vello_cpu::color::{AlphaColor, Srgb};
use vello_cpu::peniko::{Extend, Fill, GradientKind};

/// The handle of any Blend2D object.
type Object = [u64; 2];
type Pointer = *const c_void;

const FORMAT_PRGB32: u32 = 1;
const ACCESS_READ_WRITE: u32 = 3;
const TRANSFORM_RESET: u32 = 0;
const TRANSFORM_ASSIGN: u32 = 1;
const FLUSH_SYNC: u32 = 1 << 31;
/// An isolated JIT runtime, with the processor's features overridden.
const CREATE_WITH_FEATURES: u32 = 0x0200_0000 | 0x0800_0000;
const GRADIENT_LINEAR: u32 = 0;
const GRADIENT_RADIAL: u32 = 1;
const EXTEND_PAD: u32 = 0;
const GEOMETRY_RECT_I: u32 = 3;
const GEOMETRY_RECT_D: u32 = 4;
const GEOMETRY_CIRCLE: u32 = 5;
const GEOMETRY_POLYGON_D: u32 = 16;

crate::library::functions! {
    "BLEND2D_LIB";
    bl_path_init(&mut Object) -> u32;
    bl_path_move_to(&mut Object, f64, f64) -> u32;
    bl_path_line_to(&mut Object, f64, f64) -> u32;
    bl_path_quad_to(&mut Object, f64, f64, f64, f64) -> u32;
    bl_path_cubic_to(&mut Object, f64, f64, f64, f64, f64, f64) -> u32;
    bl_path_close(&mut Object) -> u32;
    bl_gradient_init_as(&mut Object, u32, &[f64; 6], u32, *const Stop, usize, &[f64; 6]) -> u32;
    bl_image_init_as_from_data(&mut Object, i32, i32, u32, *mut c_void, isize, u32, Pointer, Pointer) -> u32;
    bl_context_init_as(&mut Object, &mut Object, &[u32; 8]) -> u32;
    bl_context_clear_all(&mut Object) -> u32;
    bl_context_flush(&mut Object, u32) -> u32;
    bl_context_save(&mut Object, Pointer) -> u32;
    bl_context_restore(&mut Object, Pointer) -> u32;
    bl_context_apply_transform_op(&mut Object, u32, &[f64; 6]) -> u32;
    bl_context_clip_to_rect_d(&mut Object, &[f64; 4]) -> u32;
    bl_context_set_fill_rule(&mut Object, u32) -> u32;
    bl_context_set_stroke_width(&mut Object, f64) -> u32;
    bl_context_set_stroke_miter_limit(&mut Object, f64) -> u32;
    bl_context_set_stroke_caps(&mut Object, u32) -> u32;
    bl_context_set_stroke_join(&mut Object, u32) -> u32;
    bl_context_fill_rect_d_rgba32(&mut Object, &[f64; 4], u32) -> u32;
    bl_context_fill_path_d_rgba32(&mut Object, &[f64; 2], &Object, u32) -> u32;
    bl_context_fill_path_d_ext(&mut Object, &[f64; 2], &Object, &Object) -> u32;
    bl_context_stroke_path_d_rgba32(&mut Object, &[f64; 2], &Object, u32) -> u32;
    bl_context_stroke_path_d_ext(&mut Object, &[f64; 2], &Object, &Object) -> u32;
    bl_context_fill_geometry_rgba32(&mut Object, u32, Pointer, u32) -> u32;
    bl_context_fill_geometry_ext(&mut Object, u32, Pointer, &Object) -> u32;
    bl_context_stroke_geometry_rgba32(&mut Object, u32, Pointer, u32) -> u32;
    bl_context_stroke_geometry_ext(&mut Object, u32, Pointer, &Object) -> u32;
    bl_pattern_init_as(&mut Object, &Object, Pointer, u32, &[f64; 6]) -> u32;
    bl_var_destroy(&mut Object) -> u32;
}

#[repr(C)]
struct Stop {
    offset: f64,
    argb64: u64,
}

/// An object that is destroyed when it is dropped.
struct Owned<'a>(Object, &'a Library);

impl Drop for Owned<'_> {
    fn drop(&mut self) {
        // SAFETY: every `Owned` is initialised as soon as it is made.
        unsafe { (self.1.bl_var_destroy)(&mut self.0) };
    }
}

enum Style<'a> {
    Color(u32),
    Gradient(Owned<'a>),
}

enum Call<'a> {
    Transform(Affine),
    Rule(Fill),
    Pen(&'a Stroke),
    FillRectangle([f64; 4], u32),
    Fill(Owned<'a>, Style<'a>),
    Stroke(Owned<'a>, Style<'a>),
    Clip([f64; 4]),
    Restore,
}

/// Its thread counts that use this many threads. With 1 it queues its calls, and with 0 it carries each out at once.
pub fn modes(threads: usize) -> impl Iterator<Item = usize> {
    (threads == 1).then_some(0).into_iter().chain([threads])
}

impl Library {
    /// `None` if a clip is not an upright rectangle. Blend2D also lacks dashes and layers, and is let off both: it is
    /// given the dashes ready cut, and fades the members of a group one by one.
    pub fn picture<'a>(
        &'a self,
        steps: &'a [Step],
        view: Affine,
        frame: Frame,
        threads: usize,
    ) -> Option<Contender<'a>> {
        let calls = self.calls(steps, view)?;
        // SAFETY: the context is initialised.
        let draw = move |context: &mut Object| calls.iter().for_each(|call| unsafe { self.make(context, call) });
        Some(self.contender(frame, threads, draw))
    }

    pub fn shapes<'a>(&'a self, batch: &'a Batch, frame: Frame, threads: usize) -> Contender<'a> {
        // SAFETY: the batch outlives the image, and Blend2D only reads a pattern's pixels.
        let image =
            unsafe { self.image(batch.image.pixels().as_ptr().cast_mut(), batch.image.width(), batch.image.height()) };
        // SAFETY: the context and the image are initialised.
        self.contender(frame, threads, move |context| unsafe {
            (self.bl_context_set_stroke_width)(context, PEN);
            (self.bl_context_set_stroke_join)(context, pen_codes(&Stroke::new(PEN).with_join(Join::Miter)).1);
            batch.items.iter().for_each(|item| self.draw_item(context, batch, item, &image));
        })
    }

    /// Clears the pixels, and calls `draw` with a context on them.
    fn contender<'a>(&'a self, frame: Frame, threads: usize, draw: impl Fn(&mut Object) + 'a) -> Contender<'a> {
        let features = frame.instructions.blend2d_features;
        let flags = if features.is_some() { CREATE_WITH_FEATURES } else { 0 };
        let settings = [flags, threads as u32, features.unwrap_or(0), 0, 0, 0, 0, 0];
        let mut context = None;
        Box::new(move |pixels| {
            // SAFETY: the pixels are as many as the frame has, are the same on every call, and are written only until
            // the flush. All objects are initialised.
            unsafe {
                let Owned(context, _) = context.get_or_insert_with(|| {
                    let mut image = self.image(pixels.as_mut_ptr(), frame.width, frame.height);
                    let mut context = Owned([0; 2], self);
                    (self.bl_context_init_as)(&mut context.0, &mut image.0, &settings);
                    context
                });
                (self.bl_context_clear_all)(context);
                draw(context);
                (self.bl_context_flush)(context, FLUSH_SYNC);
            }
        })
    }

    /// # Safety
    ///
    /// `pixels` has this size, and lasts as long as Blend2D uses the image.
    unsafe fn image(&self, pixels: *mut Rgba8, width: u32, height: u32) -> Owned<'_> {
        let (mut image, stride) = (Owned([0; 2], self), 4 * width as isize);
        let (width, height, data) = (width as i32, height as i32, pixels.cast());
        // SAFETY: the caller answers for the pixels.
        unsafe {
            let init = self.bl_image_init_as_from_data;
            init(&mut image.0, width, height, FORMAT_PRGB32, data, stride, ACCESS_READ_WRITE, null(), null());
        }
        image
    }

    /// # Safety
    ///
    /// `context` is an initialised context.
    unsafe fn draw_item(&self, context: &mut Object, batch: &Batch, item: &Item, image: &Owned<'_>) {
        let (whole, numbers, view);
        let (geometry, data): (u32, Pointer) = match &item.figure {
            Figure::Rectangle(r) if f64::from(r.x0 as i32) == r.x0 => {
                whole = [r.x0, r.y0, r.width(), r.height()].map(|value| value as i32);
                (GEOMETRY_RECT_I, whole.as_ptr().cast())
            }
            Figure::Rectangle(r) => {
                numbers = [r.x0, r.y0, r.width(), r.height()];
                (GEOMETRY_RECT_D, numbers.as_ptr().cast())
            }
            Figure::Circle(circle) => {
                numbers = [circle.center.x, circle.center.y, circle.radius, 0.0];
                (GEOMETRY_CIRCLE, numbers.as_ptr().cast())
            }
            Figure::Polygon(corners) => {
                // kurbo's points are two `f64`, as Blend2D's are.
                view = [corners.as_ptr().expose_provenance(), corners.len()];
                (GEOMETRY_POLYGON_D, view.as_ptr().cast())
            }
        };
        let (with_color, with_style) = match batch.is_stroked {
            true => (self.bl_context_stroke_geometry_rgba32, self.bl_context_stroke_geometry_ext),
            false => (self.bl_context_fill_geometry_rgba32, self.bl_context_fill_geometry_ext),
        };
        let (square, colors) = (item.square, item.colors.map(u32::from_le_bytes));
        // SAFETY: `data` has the layout of its geometry, and the style is initialised before it is used or dropped.
        unsafe {
            if batch.ink == Ink::Flat {
                with_color(context, geometry, data, colors[0]);
                return;
            }
            let mut style = Owned([0; 2], self);
            if batch.ink == Ink::Pattern {
                let place = Affine::translate(square.origin().to_vec2()).as_coeffs();
                (self.bl_pattern_init_as)(&mut style.0, &image.0, null(), EXTEND_PAD, &place);
            } else {
                let stops = [0, 1, 2].map(|at| Stop { offset: OFFSETS[at].into(), argb64: argb64(colors[at]) });
                let centre = square.center();
                let (kind, values) = match batch.ink {
                    Ink::Linear => (GRADIENT_LINEAR, [square.x0, square.y0, square.x1, square.y1, 0.0, 0.0]),
                    _ => (GRADIENT_RADIAL, [centre.x, centre.y, centre.x, centre.y, 0.5 * square.width(), 0.0]),
                };
                let identity = Affine::IDENTITY.as_coeffs();
                (self.bl_gradient_init_as)(
                    &mut style.0,
                    kind,
                    &values,
                    EXTEND_PAD,
                    stops.as_ptr(),
                    stops.len(),
                    &identity,
                );
            }
            with_style(context, geometry, data, &style.0);
        }
    }

    /// The calls for one frame, with no change of state that is not needed.
    fn calls<'a>(&'a self, steps: &'a [Step], view: Affine) -> Option<Vec<Call<'a>>> {
        let (mut calls, mut transform, mut rule, mut pen) = (Vec::new(), None, None, None);
        // For each open group: the opacity inside it, and whether it clips.
        let mut groups: Vec<(f32, bool)> = Vec::new();
        for step in steps {
            let alpha = groups.last().map_or(1.0, |&(alpha, _)| alpha);
            if let Step::Fill(shape, ..) | Step::Stroke(shape, ..) = step
                && transform.replace(shape.transform) != Some(shape.transform)
            {
                calls.push(Call::Transform(view * shape.transform));
            }
            match step {
                Step::Fill(Shape { rectangle: Some(r), .. }, _, Paint::Solid(color)) => {
                    calls.push(Call::FillRectangle(
                        [r.x0, r.y0, r.width(), r.height()],
                        argb32(color.multiply_alpha(alpha)),
                    ));
                }
                Step::Fill(shape, fill, paint) => {
                    calls.extend((rule.replace(*fill) != Some(*fill)).then_some(Call::Rule(*fill)));
                    calls.push(Call::Fill(self.path(&shape.path), self.style(paint, alpha)?));
                }
                Step::Stroke(shape, stroke, paint) => {
                    calls.extend((pen.replace(stroke) != Some(stroke)).then_some(Call::Pen(stroke)));
                    let path = match &stroke.dash_pattern[..] {
                        [] => self.path(&shape.path),
                        dashes => self.path(&kurbo::dash(shape.path.iter(), stroke.dash_offset, dashes).collect()),
                    };
                    calls.push(Call::Stroke(path, self.style(paint, alpha)?));
                }
                Step::Push { opacity, clip } => {
                    groups.push((alpha * opacity, clip.is_some()));
                    if let Some((shape, _)) = clip {
                        let rectangle = shape.rectangle.filter(|_| shape.transform.as_coeffs()[1..3] == [0.0; 2])?;
                        let r = (view * shape.transform).transform_rect_bbox(rectangle);
                        calls.push(Call::Clip([r.x0, r.y0, r.width(), r.height()]));
                        transform = None;
                    }
                }
                Step::Pop if groups.pop()?.1 => {
                    calls.push(Call::Restore);
                    (transform, rule, pen) = (None, None, None);
                }
                Step::Pop => {}
            }
        }
        Some(calls)
    }

    /// # Safety
    ///
    /// `context` is an initialised context.
    unsafe fn make(&self, context: &mut Object, call: &Call<'_>) {
        const ORIGIN: &[f64; 2] = &[0.0; 2];
        // SAFETY: the caller answers for the context, and `Owned` for the other objects.
        unsafe {
            match call {
                Call::Transform(transform) => {
                    (self.bl_context_apply_transform_op)(context, TRANSFORM_ASSIGN, &transform.as_coeffs())
                }
                Call::Rule(rule) => (self.bl_context_set_fill_rule)(context, (*rule == Fill::EvenOdd).into()),
                Call::Pen(pen) => {
                    let (cap, join) = pen_codes(pen);
                    (self.bl_context_set_stroke_width)(context, pen.width);
                    (self.bl_context_set_stroke_miter_limit)(context, pen.miter_limit);
                    (self.bl_context_set_stroke_caps)(context, cap);
                    (self.bl_context_set_stroke_join)(context, join)
                }
                Call::FillRectangle(rectangle, color) => {
                    (self.bl_context_fill_rect_d_rgba32)(context, rectangle, *color)
                }
                Call::Fill(path, Style::Color(color)) => {
                    (self.bl_context_fill_path_d_rgba32)(context, ORIGIN, &path.0, *color)
                }
                Call::Fill(path, Style::Gradient(style)) => {
                    (self.bl_context_fill_path_d_ext)(context, ORIGIN, &path.0, &style.0)
                }
                Call::Stroke(path, Style::Color(color)) => {
                    (self.bl_context_stroke_path_d_rgba32)(context, ORIGIN, &path.0, *color)
                }
                Call::Stroke(path, Style::Gradient(style)) => {
                    (self.bl_context_stroke_path_d_ext)(context, ORIGIN, &path.0, &style.0)
                }
                Call::Clip(rectangle) => {
                    (self.bl_context_save)(context, null());
                    (self.bl_context_apply_transform_op)(context, TRANSFORM_RESET, &[0.0; 6]);
                    (self.bl_context_clip_to_rect_d)(context, rectangle)
                }
                Call::Restore => (self.bl_context_restore)(context, null()),
            };
        }
    }

    fn path(&self, elements: &BezPath) -> Owned<'_> {
        let mut owned = Owned([0; 2], self);
        let path = &mut owned.0;
        // SAFETY: the path is initialised first.
        unsafe {
            (self.bl_path_init)(path);
            for element in elements {
                match element {
                    PathEl::MoveTo(p) => (self.bl_path_move_to)(path, p.x, p.y),
                    PathEl::LineTo(p) => (self.bl_path_line_to)(path, p.x, p.y),
                    PathEl::QuadTo(a, p) => (self.bl_path_quad_to)(path, a.x, a.y, p.x, p.y),
                    PathEl::CurveTo(a, b, p) => (self.bl_path_cubic_to)(path, a.x, a.y, b.x, b.y, p.x, p.y),
                    PathEl::ClosePath => (self.bl_path_close)(path),
                };
            }
        }
        owned
    }

    fn style(&self, paint: &Paint, alpha: f32) -> Option<Style<'_>> {
        let (gradient, transform) = match paint {
            Paint::Solid(color) => return Some(Style::Color(argb32(color.multiply_alpha(alpha)))),
            Paint::Gradient(gradient, transform) => (gradient, transform),
        };
        let (kind, values) = match gradient.kind {
            GradientKind::Linear(line) => {
                (GRADIENT_LINEAR, [line.start.x, line.start.y, line.end.x, line.end.y, 0.0, 0.0])
            }
            GradientKind::Radial(circles) => {
                let (end, focus) = (circles.end_center, circles.start_center);
                (
                    GRADIENT_RADIAL,
                    [end.x, end.y, focus.x, focus.y, circles.end_radius.into(), circles.start_radius.into()],
                )
            }
            GradientKind::Sweep(_) => return None,
        };
        let extend = match gradient.extend {
            Extend::Pad => EXTEND_PAD,
            Extend::Repeat => 1,
            Extend::Reflect => 2,
        };
        let stops: Vec<Stop> = gradient
            .stops
            .iter()
            .map(|stop| Stop {
                offset: stop.offset.into(),
                argb64: argb64(argb32(stop.color.to_alpha_color().multiply_alpha(alpha))),
            })
            .collect();
        let mut owned = Owned([0; 2], self);
        // SAFETY: the stops are as many as is said, and Blend2D copies them.
        unsafe {
            (self.bl_gradient_init_as)(
                &mut owned.0,
                kind,
                &values,
                extend,
                stops.as_ptr(),
                stops.len(),
                &transform.as_coeffs(),
            )
        };
        Some(Style::Gradient(owned))
    }
}

fn argb32(color: AlphaColor<Srgb>) -> u32 {
    u32::from_le_bytes(color.to_rgba8().to_u8_array())
}

fn argb64(argb32: u32) -> u64 {
    argb32.to_be_bytes().iter().fold(0, |all, &byte| (all << 16) | (u64::from(byte) * 0x101))
}

/// Blend2D's numbers for a pen's cap and join.
fn pen_codes(pen: &Stroke) -> (u32, u32) {
    let cap = match pen.start_cap {
        Cap::Butt => 0,
        Cap::Square => 1,
        Cap::Round => 2,
    };
    let join = match pen.join {
        Join::Miter => 1,
        Join::Bevel => 3,
        Join::Round => 4,
    };
    (cap, join)
}
