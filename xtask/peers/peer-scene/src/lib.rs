//! One SVG file for every contender: Drypoint's scene, and the same user-space curves and paints for its peers.

use anyhow::{Context, Result, bail, ensure};
use drypoint_scene::encoding::{self, Command, Composite, Encoding};
use drypoint_scene::kurbo::{self, Affine, BezPath, PathEl, Rect};
use drypoint_scene::{Blend, Color, FillRule, GradientShape, Join, Rgba8, Scene, Spread};
use drypoint_svg::{Document, Loader, Options};
use peniko::color::{AlphaColor, Srgb};
use peniko::{Extend, Fill, Gradient, InterpolationAlphaSpace};
use std::path::{Path, PathBuf};

/// The SVG files in and under `folder`, in the order of their paths.
pub fn svg_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let entry = entry?;
            if entry.file_type()?.is_dir() { folders.push(entry.path()) } else { files.push(entry.path()) }
        }
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")));
    files.sort();
    ensure!(!files.is_empty(), "{} has no SVG files", folder.display());
    Ok(files)
}

pub struct Picture {
    pub scene: Scene,
    pub steps: Vec<Step>,
    area: Rect,
}

pub enum Step {
    Fill(Shape, Fill, Paint),
    Stroke(Shape, kurbo::Stroke, Paint),
    Push { opacity: f32, clip: Option<(Shape, Fill)> },
    Pop,
}

pub struct Shape {
    pub path: BezPath,
    /// From the path's space to the scene's.
    pub transform: Affine,
    /// The path, if it is an upright rectangle, for which peers have faster calls.
    pub rectangle: Option<Rect>,
}

pub enum Paint {
    Solid(AlphaColor<Srgb>),
    /// With the transform from the gradient's space to the path's.
    Gradient(Gradient, Affine),
}

impl Picture {
    /// Reads a file. It is an error if it has more than paths, gradients, clips and groups.
    pub fn open(file: &Path) -> Result<Self> {
        let Document { scene, area, .. } = Loader::new(Options::default())?.open(file)?;
        let encoding = scene.encoding()?;
        let steps = encoding.commands.iter().map(|command| step(encoding, command)).collect::<Result<_>>()?;
        Ok(Self { scene, steps, area })
    }

    /// The view that makes the image `width` pixels wide, and its height then.
    pub fn fit(&self, width: u32) -> (Affine, u32) {
        let scale = f64::from(width) / self.area.width();
        (
            Affine::translate(-self.area.origin().to_vec2()).then_scale(scale),
            (self.area.height() * scale).round().max(1.0) as u32,
        )
    }
}

/// The mean difference of all channels, in 8-bit levels.
pub fn mean_difference(a: &[Rgba8], b: &[Rgba8]) -> f64 {
    let total: u64 = a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| u64::from(a.abs_diff(*b))).sum();
    total as f64 / a.as_flattened().len() as f64
}

fn step(scene: &Encoding, command: &Command) -> Result<Step> {
    let rule =
        |shape: &encoding::Shape| if shape.fill.rule == FillRule::EvenOdd { Fill::EvenOdd } else { Fill::NonZero };
    Ok(match command {
        Command::Draw(draw) => {
            let shape = shape(scene, &draw.shape);
            let paint = paint(scene, draw, shape.transform)?;
            match draw.shape.stroke {
                None => Step::Fill(shape, rule(&draw.shape), paint),
                Some(index) => Step::Stroke(shape, stroke(&scene.strokes[index as usize]), paint),
            }
        }
        Command::Push(index) => match scene.layers[*index as usize].composite {
            Composite::Over { opacity, blend: Blend::Normal, clip } => {
                Step::Push { opacity, clip: clip.map(|clip| (shape(scene, &clip), rule(&clip))) }
            }
            _ => bail!("it has a mask or a blend mode"),
        },
        Command::Pop(_) => Step::Pop,
        Command::Filtered(_) => bail!("it has a filter"),
    })
}

fn shape(scene: &Encoding, shape: &encoding::Shape) -> Shape {
    let mut path = BezPath::new();
    for contour in scene.paths.contours(shape.path) {
        let [x, y] = scene.paths.points[contour.first_point as usize];
        path.move_to((x, y));
        path.extend(scene.paths.segments(contour, false).map(|segment| segment.as_path_el()));
        if contour.closed {
            // The last segment is the line back to the start.
            path.pop();
            path.push(PathEl::ClosePath);
        }
    }
    let record = &scene.paths.records[shape.path as usize];
    Shape {
        path,
        transform: scene.transforms[shape.transform as usize],
        rectangle: record.is_rectangle.then_some(record.bounds),
    }
}

fn stroke(stroke: &drypoint_scene::Stroke) -> kurbo::Stroke {
    let join = match stroke.join {
        Join::Miter | Join::MiterClip => kurbo::Join::Miter,
        Join::Round => kurbo::Join::Round,
        Join::Bevel => kurbo::Join::Bevel,
    };
    let pen = kurbo::Stroke::new(stroke.width).with_caps(stroke.cap).with_join(join);
    pen.with_miter_limit(stroke.miter_limit).with_dashes(stroke.dash_offset, &stroke.dashes)
}

fn paint(scene: &Encoding, draw: &encoding::Draw, to_scene: Affine) -> Result<Paint> {
    let color = |color: Color| AlphaColor::<Srgb>::new(color.to_array()).multiply_alpha(draw.opacity);
    let ours = match draw.brush {
        encoding::Brush::Solid(solid) => return Ok(Paint::Solid(color(solid))),
        encoding::Brush::Gradient(index) => &scene.gradients[index as usize],
        encoding::Brush::Texture(_) => bail!("it has an image or a pattern"),
    };
    let gradient = match ours.shape {
        GradientShape::Linear { start, end } => Gradient::new_linear(start, end),
        GradientShape::Conic { .. } => bail!("it has a conic gradient"),
        GradientShape::Radial { start, end } => {
            Gradient::new_two_point_radial(start.center, start.radius as f32, end.center, end.radius as f32)
        }
    };
    let extend = match ours.spread {
        Spread::Pad => Extend::Pad,
        Spread::Repeat => Extend::Repeat,
        Spread::Reflect => Extend::Reflect,
    };
    let stops: Vec<_> = ours.stops.iter().map(|stop| (stop.offset, color(stop.color))).collect();
    let gradient = gradient
        .with_extend(extend)
        .with_stops(&stops[..])
        .with_interpolation_alpha_space(InterpolationAlphaSpace::Unpremultiplied);
    Ok(Paint::Gradient(gradient, to_scene.inverse() * ours.transform))
}
