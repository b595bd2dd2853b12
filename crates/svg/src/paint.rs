//! usvg's colours, gradients, pens and geometry in the scene's terms.

use std::f32::consts::PI;

use drypoint_scene::kurbo::{Affine, Circle, PathEl, Point, Rect};
use drypoint_scene::{Blend, Cap, Color, Fill, Gradient, Join, Sampling, Spread, Stop, Stroke};
use usvg::tiny_skia_path::{self, PathSegment};

/// Reads a CSS colour, such as `white`, `#fff8` or `rgb(0, 64, 128)`.
pub fn parse_color(text: &str) -> Option<Color> {
    let svgtypes::Color { red, green, blue, alpha } = text.parse().ok()?;
    Some(Color::rgba8(red, green, blue, alpha))
}

/// Reads path data, such as `M0 0H4V4Z`. Unlike in a file, any fault in it is an error.
pub fn parse_path(data: &str) -> Result<Vec<PathEl>, svgtypes::Error> {
    use svgtypes::SimplePathSegment::*;
    let element = |segment| match segment {
        MoveTo { x, y } => PathEl::MoveTo((x, y).into()),
        LineTo { x, y } => PathEl::LineTo((x, y).into()),
        Quadratic { x1, y1, x, y } => PathEl::QuadTo((x1, y1).into(), (x, y).into()),
        CurveTo { x1, y1, x2, y2, x, y } => PathEl::CurveTo((x1, y1).into(), (x2, y2).into(), (x, y).into()),
        ClosePath => PathEl::ClosePath,
    };
    svgtypes::SimplifyingPathParser::from(data).map(|segment| segment.map(element)).collect()
}

pub(super) fn color(color: usvg::Color, opacity: f32) -> Color {
    Color::rgb8(color.red, color.green, color.blue).with_alpha(opacity)
}

pub(super) fn linear_gradient(source: &usvg::LinearGradient, opacity: f32) -> Gradient {
    let (start, end) = (point(source.x1(), source.y1()), point(source.x2(), source.y2()));
    placed(Gradient::linear(start, end, stops(source, opacity)), source)
}

pub(super) fn radial_gradient(source: &usvg::RadialGradient, opacity: f32) -> Gradient {
    let focus = Circle::new(point(source.fx(), source.fy()), source.fr().get().into());
    let rim = Circle::new(point(source.cx(), source.cy()), source.r().get().into());
    placed(Gradient::two_point(focus, rim, stops(source, opacity)), source)
}

fn placed(gradient: Gradient, source: &usvg::BaseGradient) -> Gradient {
    gradient.with_transform(affine(source.transform())).with_spread(match source.spread_method() {
        usvg::SpreadMethod::Pad => Spread::Pad,
        usvg::SpreadMethod::Reflect => Spread::Reflect,
        usvg::SpreadMethod::Repeat => Spread::Repeat,
    })
}

fn stops(source: &usvg::BaseGradient, opacity: f32) -> Vec<Stop> {
    let stop = |stop: &usvg::Stop| Stop {
        offset: stop.offset().get(),
        color: color(stop.color(), stop.opacity().get() * opacity),
    };
    let stops: Vec<Stop> = source.stops().iter().map(stop).collect();
    match source.color_interpolation() {
        usvg::ColorInterpolation::SRGB => stops,
        usvg::ColorInterpolation::LinearRGB => {
            stops.windows(2).flat_map(|pair| in_linear_light(pair[0], pair[1])).collect()
        }
    }
}

/// Stops whose interpolation in sRGB follows that of `from` and `to` in linear light.
fn in_linear_light(from: Stop, to: Stop) -> impl Iterator<Item = Stop> {
    const STEPS: u8 = 32;
    let decode = |value: f32| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    let encode = |value: f32| if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    (0..=STEPS).map(move |step| {
        // The curve bends most near black, which can only be at an end, so the steps crowd there.
        let share = 0.5 - 0.5 * (PI * f32::from(step) / f32::from(STEPS)).cos();
        let mix = |a: f32, b: f32| (a + (b - a) * share).clamp(0.0, 1.0);
        let light = |a, b| encode(mix(decode(a), decode(b))).min(1.0);
        let (a, b) = (from.color, to.color);
        let color = Color::rgba(light(a.r, b.r), light(a.g, b.g), light(a.b, b.b), mix(a.a, b.a));
        Stop { offset: mix(from.offset, to.offset), color }
    })
}

pub(super) fn fill(path: &usvg::Path, fill: &usvg::Fill) -> Fill {
    let rule = match fill.rule() {
        usvg::FillRule::NonZero => Fill::NON_ZERO,
        usvg::FillRule::EvenOdd => Fill::EVEN_ODD,
    };
    rule.with_antialias(path.rendering_mode().use_shape_antialiasing())
}

pub(super) fn stroke(path: &usvg::Path, stroke: &usvg::Stroke) -> Stroke {
    let cap = match stroke.linecap() {
        usvg::LineCap::Butt => Cap::Butt,
        usvg::LineCap::Round => Cap::Round,
        usvg::LineCap::Square => Cap::Square,
    };
    let join = match stroke.linejoin() {
        usvg::LineJoin::Miter => Join::Miter,
        usvg::LineJoin::MiterClip => Join::MiterClip,
        usvg::LineJoin::Round => Join::Round,
        usvg::LineJoin::Bevel => Join::Bevel,
    };
    let dashes: Vec<f64> = stroke.dasharray().unwrap_or_default().iter().map(|&length| length.into()).collect();
    Stroke::new(stroke.width().get().into())
        .with_cap(cap)
        .with_join(join)
        .with_miter_limit(stroke.miterlimit().get().into())
        .with_dashes(stroke.dashoffset().into(), dashes)
        .with_antialias(path.rendering_mode().use_shape_antialiasing())
}

pub(super) fn blend(mode: usvg::BlendMode) -> Blend {
    use usvg::BlendMode as Mode;
    match mode {
        Mode::Normal => Blend::Normal,
        Mode::Multiply => Blend::Multiply,
        Mode::Screen => Blend::Screen,
        Mode::Overlay => Blend::Overlay,
        Mode::Darken => Blend::Darken,
        Mode::Lighten => Blend::Lighten,
        Mode::ColorDodge => Blend::ColorDodge,
        Mode::ColorBurn => Blend::ColorBurn,
        Mode::HardLight => Blend::HardLight,
        Mode::SoftLight => Blend::SoftLight,
        Mode::Difference => Blend::Difference,
        Mode::Exclusion => Blend::Exclusion,
        Mode::Hue => Blend::Hue,
        Mode::Saturation => Blend::Saturation,
        Mode::Color => Blend::Color,
        Mode::Luminosity => Blend::Luminosity,
        Mode::PlusLighter => Blend::PlusLighter,
    }
}

pub(super) fn sampling(mode: usvg::ImageRendering) -> Sampling {
    use usvg::ImageRendering as Mode;
    match mode {
        Mode::OptimizeQuality | Mode::HighQuality => Sampling::Bicubic,
        Mode::Smooth => Sampling::Bilinear,
        Mode::OptimizeSpeed | Mode::CrispEdges | Mode::Pixelated => Sampling::Nearest,
    }
}

pub(super) fn elements(path: &tiny_skia_path::Path) -> impl Iterator<Item = PathEl> {
    let at = |p: tiny_skia_path::Point| point(p.x, p.y);
    path.segments().map(move |segment| match segment {
        PathSegment::MoveTo(to) => PathEl::MoveTo(at(to)),
        PathSegment::LineTo(to) => PathEl::LineTo(at(to)),
        PathSegment::QuadTo(by, to) => PathEl::QuadTo(at(by), at(to)),
        PathSegment::CubicTo(first, second, to) => PathEl::CurveTo(at(first), at(second), at(to)),
        PathSegment::Close => PathEl::ClosePath,
    })
}

pub(super) fn affine(transform: usvg::Transform) -> Affine {
    let usvg::Transform { sx, ky, kx, sy, tx, ty } = transform;
    Affine::new([sx, ky, kx, sy, tx, ty].map(f64::from))
}

pub(super) fn rect(rect: usvg::Rect) -> Rect {
    Rect::from_points(point(rect.left(), rect.top()), point(rect.right(), rect.bottom()))
}

/// The rectangle of this size at the origin.
pub(super) fn page(size: usvg::Size) -> Rect {
    Rect::from_points(Point::ORIGIN, point(size.width(), size.height()))
}

fn point(x: f32, y: f32) -> Point {
    Point::new(x.into(), y.into())
}
