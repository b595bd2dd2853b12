//! ThorVG 1, through its C interface. It is built for one level of instructions, which cannot be changed here.

use crate::race::{Contender, Frame};
use drypoint_scene::kurbo::{Affine, Cap, Join, PathEl, QuadBez, Stroke};
use peer_scene::{Paint, Shape, Step};
use std::ffi::c_void;
use std::ptr::null_mut;
use vello_cpu::peniko::{Extend, Fill, Gradient, GradientKind};

/// The handle of any ThorVG object.
type Handle = *mut c_void;

const COLORSPACE_ABGR8888: u32 = 0;
/// Without smart rendering, which would draw only what has changed.
const ENGINE_OPTION_DEFAULT: u32 = 1;

crate::library::functions! {
    "THORVG_LIB";
    tvg_engine_init(u32) -> u32;
    tvg_engine_term() -> u32;
    tvg_swcanvas_create(u32) -> Handle;
    tvg_swcanvas_set_target(Handle, *mut c_void, u32, u32, u32, u32) -> u32;
    tvg_canvas_add(Handle, Handle) -> u32;
    tvg_canvas_update(Handle) -> u32;
    tvg_canvas_draw(Handle, bool) -> u32;
    tvg_canvas_sync(Handle) -> u32;
    tvg_canvas_destroy(Handle) -> u32;
    tvg_scene_new() -> Handle;
    tvg_scene_add(Handle, Handle) -> u32;
    tvg_paint_set_transform(Handle, &[f32; 9]) -> u32;
    tvg_paint_set_opacity(Handle, u8) -> u32;
    tvg_paint_set_clip(Handle, Handle) -> u32;
    tvg_shape_new() -> Handle;
    tvg_shape_move_to(Handle, f32, f32) -> u32;
    tvg_shape_line_to(Handle, f32, f32) -> u32;
    tvg_shape_cubic_to(Handle, f32, f32, f32, f32, f32, f32) -> u32;
    tvg_shape_close(Handle) -> u32;
    tvg_shape_set_fill_rule(Handle, u32) -> u32;
    tvg_shape_set_fill_color(Handle, u8, u8, u8, u8) -> u32;
    tvg_shape_set_gradient(Handle, Handle) -> u32;
    tvg_shape_set_stroke_color(Handle, u8, u8, u8, u8) -> u32;
    tvg_shape_set_stroke_gradient(Handle, Handle) -> u32;
    tvg_shape_set_stroke_width(Handle, f32) -> u32;
    tvg_shape_set_stroke_cap(Handle, u32) -> u32;
    tvg_shape_set_stroke_join(Handle, u32) -> u32;
    tvg_shape_set_stroke_miterlimit(Handle, f32) -> u32;
    tvg_shape_set_stroke_dash(Handle, *const f32, u32, f32) -> u32;
    tvg_linear_gradient_new() -> Handle;
    tvg_linear_gradient_set(Handle, f32, f32, f32, f32) -> u32;
    tvg_radial_gradient_new() -> Handle;
    tvg_radial_gradient_set(Handle, f32, f32, f32, f32, f32, f32) -> u32;
    tvg_gradient_set_color_stops(Handle, *const Stop, u32) -> u32;
    tvg_gradient_set_spread(Handle, u32) -> u32;
    tvg_gradient_set_transform(Handle, &[f32; 9]) -> u32;
}

#[repr(C)]
struct Stop {
    offset: f32,
    rgba: [u8; 4],
}

/// The engine, and a canvas that owns all the paints.
struct Canvas<'a>(Handle, &'a Library);

impl Drop for Canvas<'_> {
    fn drop(&mut self) {
        // SAFETY: the engine was started for this canvas, and nothing uses either afterwards.
        unsafe {
            (self.1.tvg_canvas_destroy)(self.0);
            (self.1.tvg_engine_term)();
        }
    }
}

impl Library {
    /// Only one may exist at a time, since the number of threads belongs to the whole library.
    pub fn picture<'a>(&'a self, steps: &[Step], view: Affine, frame: Frame) -> Contender<'a> {
        // SAFETY: the engine is started first, and every paint is new and is given to one owner.
        let (canvas, root) = unsafe {
            (self.tvg_engine_init)(if frame.threads == 1 { 0 } else { frame.threads as u32 });
            let (canvas, root) = (Canvas((self.tvg_swcanvas_create)(ENGINE_OPTION_DEFAULT), self), self.scene(steps));
            (self.tvg_canvas_add)(canvas.0, root);
            (canvas, root)
        };
        let (mut target, mut nudge) = (null_mut(), 0.0);
        Box::new(move |pixels| {
            let Canvas(canvas, _) = &canvas;
            // ThorVG keeps the spans of a shape that has not moved, so each frame is moved by next to nothing.
            nudge = 1e-3 - nudge;
            // SAFETY: the pixels are as many as the frame has, and are written only until the sync.
            unsafe {
                if std::mem::replace(&mut target, pixels.as_mut_ptr()).is_null() {
                    let Frame { width, height, .. } = frame;
                    (self.tvg_swcanvas_set_target)(*canvas, target.cast(), width, width, height, COLORSPACE_ABGR8888);
                }
                (self.tvg_paint_set_transform)(root, &matrix(view.then_translate((nudge, 0.0).into())));
                (self.tvg_canvas_update)(*canvas);
                (self.tvg_canvas_draw)(*canvas, true);
                (self.tvg_canvas_sync)(*canvas);
            }
        })
    }

    fn scene(&self, steps: &[Step]) -> Handle {
        // SAFETY: every handle is new, and is given to one owner.
        unsafe {
            let mut groups = vec![(self.tvg_scene_new)()];
            for step in steps {
                let parent = groups[groups.len() - 1];
                let paint = match step {
                    Step::Fill(shape, rule, paint) => self.painted(self.shape(shape, *rule), paint, None),
                    Step::Stroke(shape, pen, paint) => self.painted(self.shape(shape, Fill::NonZero), paint, Some(pen)),
                    Step::Push { opacity, clip } => {
                        let group = (self.tvg_scene_new)();
                        (self.tvg_paint_set_opacity)(group, (opacity * 255.0).round() as u8);
                        if let Some((shape, rule)) = clip {
                            (self.tvg_paint_set_clip)(group, self.shape(shape, *rule));
                        }
                        groups.push(group);
                        group
                    }
                    Step::Pop => {
                        groups.pop();
                        continue;
                    }
                };
                (self.tvg_scene_add)(parent, paint);
            }
            groups[0]
        }
    }

    fn shape(&self, shape: &Shape, rule: Fill) -> Handle {
        // SAFETY: the handle is new.
        unsafe {
            let handle = (self.tvg_shape_new)();
            let mut current = Default::default();
            for element in &shape.path {
                let cubic_to = |points: [_; 3]| {
                    let [a, b, p] = points.map(|point: drypoint_scene::kurbo::Point| (point.x as f32, point.y as f32));
                    (self.tvg_shape_cubic_to)(handle, a.0, a.1, b.0, b.1, p.0, p.1)
                };
                match element {
                    PathEl::MoveTo(p) => (self.tvg_shape_move_to)(handle, p.x as f32, p.y as f32),
                    PathEl::LineTo(p) => (self.tvg_shape_line_to)(handle, p.x as f32, p.y as f32),
                    PathEl::QuadTo(a, p) => {
                        let cubic = QuadBez::new(current, a, p).raise();
                        cubic_to([cubic.p1, cubic.p2, p])
                    }
                    PathEl::CurveTo(a, b, p) => cubic_to([a, b, p]),
                    PathEl::ClosePath => (self.tvg_shape_close)(handle),
                };
                current = element.end_point().unwrap_or(current);
            }
            (self.tvg_shape_set_fill_rule)(handle, (rule == Fill::EvenOdd).into());
            (self.tvg_paint_set_transform)(handle, &matrix(shape.transform));
            handle
        }
    }

    /// # Safety
    ///
    /// `shape` is a shape.
    unsafe fn painted(&self, shape: Handle, paint: &Paint, pen: Option<&Stroke>) -> Handle {
        let (set_color, set_gradient) = match pen {
            None => (self.tvg_shape_set_fill_color, self.tvg_shape_set_gradient),
            Some(_) => (self.tvg_shape_set_stroke_color, self.tvg_shape_set_stroke_gradient),
        };
        // SAFETY: the caller answers for the shape. The dashes are as many as is said, and ThorVG copies them.
        unsafe {
            if let Some(pen) = pen {
                let cap = [Cap::Butt, Cap::Round, Cap::Square].iter().position(|&cap| cap == pen.start_cap);
                let join = [Join::Miter, Join::Round, Join::Bevel].iter().position(|&join| join == pen.join);
                let dashes: Vec<f32> = pen.dash_pattern.iter().map(|&length| length as f32).collect();
                (self.tvg_shape_set_stroke_width)(shape, pen.width as f32);
                (self.tvg_shape_set_stroke_cap)(shape, cap.unwrap_or(0) as u32);
                (self.tvg_shape_set_stroke_join)(shape, join.unwrap_or(0) as u32);
                (self.tvg_shape_set_stroke_miterlimit)(shape, pen.miter_limit as f32);
                if !dashes.is_empty() {
                    (self.tvg_shape_set_stroke_dash)(
                        shape,
                        dashes.as_ptr(),
                        dashes.len() as u32,
                        pen.dash_offset as f32,
                    );
                }
            }
            match paint {
                Paint::Solid(color) => {
                    let [r, g, b, a] = color.to_rgba8().to_u8_array();
                    set_color(shape, r, g, b, a)
                }
                Paint::Gradient(gradient, transform) => set_gradient(shape, self.gradient(gradient, *transform)),
            };
        }
        shape
    }

    fn gradient(&self, gradient: &Gradient, transform: Affine) -> Handle {
        let rgba = |stop: &vello_cpu::peniko::ColorStop| {
            stop.color.to_alpha_color::<vello_cpu::color::Srgb>().to_rgba8().to_u8_array()
        };
        let stops: Vec<Stop> =
            gradient.stops.iter().map(|stop| Stop { offset: stop.offset, rgba: rgba(stop) }).collect();
        let spread =
            [Extend::Pad, Extend::Reflect, Extend::Repeat].iter().position(|&extend| extend == gradient.extend);
        // SAFETY: the handle is new. The stops are as many as is said, and ThorVG copies them.
        unsafe {
            let handle;
            match gradient.kind {
                GradientKind::Linear(line) => {
                    let [x0, y0, x1, y1] = [line.start.x, line.start.y, line.end.x, line.end.y].map(|v| v as f32);
                    handle = (self.tvg_linear_gradient_new)();
                    (self.tvg_linear_gradient_set)(handle, x0, y0, x1, y1);
                }
                GradientKind::Radial(circles) => {
                    let (end, focus) = (circles.end_center, circles.start_center);
                    let [x, y, focus_x, focus_y] = [end.x, end.y, focus.x, focus.y].map(|v| v as f32);
                    handle = (self.tvg_radial_gradient_new)();
                    (self.tvg_radial_gradient_set)(
                        handle,
                        x,
                        y,
                        circles.end_radius,
                        focus_x,
                        focus_y,
                        circles.start_radius,
                    );
                }
                GradientKind::Sweep(_) => unreachable!("pictures with conic gradients are not compared"),
            }
            (self.tvg_gradient_set_color_stops)(handle, stops.as_ptr(), stops.len() as u32);
            (self.tvg_gradient_set_spread)(handle, spread.unwrap_or(0) as u32);
            (self.tvg_gradient_set_transform)(handle, &matrix(transform));
            handle
        }
    }
}

fn matrix(transform: Affine) -> [f32; 9] {
    let [a, b, c, d, e, f] = transform.as_coeffs().map(|value| value as f32);
    [a, c, e, b, d, f, 0.0, 0.0, 1.0]
}
