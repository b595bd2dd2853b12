//! `cargo xtask bench shapes`, after Blend2D's own benchmark: many small shapes of one kind, size and paint, at random
//! places and in translucent colours, on one thread. Every contender starts from the same plain numbers on each frame, so
//! Drypoint's time includes building its scene.

use crate::instructions::Instructions;
use crate::race::{Contender, Frame, Peer, race};
use crate::{blend2d, vello};
use anyhow::{Context, Result};
use drypoint_raster::cpu::Renderer;
use drypoint_scene::kurbo::{Affine, Circle, PathEl, Point, Rect, Vec2};
use drypoint_scene::{
    Color, Fill, Gradient, Image, Paint, Rgba8, Sampling, Scene, Stroke, Style, Surface, SurfaceMut, View,
};
use std::sync::Arc;
use std::time::Duration;
use xtask_report::{Goal, Table, milliseconds};

const CANVAS: [u32; 2] = [512, 600];
const SIZES: [u32; 6] = [8, 16, 32, 64, 128, 256];
const TURN: Duration = Duration::from_millis(3);
/// The width of the pen, in pixels.
pub const PEN: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    AlignedRectangle,
    Rectangle,
    TurnedRectangle,
    Circle,
    Triangle,
    /// Ten random corners, so it crosses itself.
    Polygon,
    StrokedRectangle,
    StrokedPolygon,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ink {
    Flat,
    Linear,
    Radial,
    /// An image of the shape's own size, read bilinearly.
    Pattern,
}

pub enum Figure {
    Rectangle(Rect),
    Circle(Circle),
    Polygon(Vec<Point>),
}

pub struct Item {
    pub figure: Figure,
    /// The square that the paint is fitted to.
    pub square: Rect,
    /// With straight alpha. A flat shape has the first, and a gradient all three at [`OFFSETS`].
    pub colors: [Rgba8; 3],
}

pub const OFFSETS: [f32; 3] = [0.0, 0.5, 1.0];

/// All that one row draws.
pub struct Batch {
    pub items: Vec<Item>,
    pub is_stroked: bool,
    pub ink: Ink,
    pub image: Arc<Surface>,
}

pub fn run(instructions: Instructions, blend2d: Option<&blend2d::Library>) -> Result<()> {
    use Kind::*;
    let kinds =
        [AlignedRectangle, Rectangle, TurnedRectangle, Circle, Triangle, Polygon, StrokedRectangle, StrokedPolygon];
    let frame = Frame { width: CANVAS[0], height: CANVAS[1], threads: 1, instructions };
    let mut table = Table::new(["shape", "paint", "size", "Drypoint, ms", "vello_cpu, ms", "Blend2D, ms", "ratio"]);
    let mut all = Goal::new("shapes");
    let mut goals = Vec::new();
    for ink in [Ink::Flat, Ink::Linear, Ink::Radial, Ink::Pattern] {
        let mut goal = Goal::new(format!("{ink:?}"));
        for (kind, size) in kinds.into_iter().flat_map(|kind| SIZES.map(|size| (kind, size))) {
            let batch = Batch::new(kind, ink, size)?;
            let vellos = vello::modes(1).map(|workers| (Peer::Vello, vello::shapes(&batch, frame, workers)));
            let blend2ds =
                blend2d::modes(1).filter_map(|count| Some((Peer::Blend2d, blend2d?.shapes(&batch, frame, count))));
            let row = race(frame, TURN, ours(&batch, frame), vellos.chain(blend2ds).collect());
            let fastest = row.fastest_peer().with_context(|| {
                format!("{ink:?} {kind:?} of {size} px differs from every peer's image by {:.2}", row.difference)
            })?;
            goal.add(row.ours, fastest);
            let labels = [format!("{kind:?}"), format!("{ink:?}"), size.to_string()];
            let times = [milliseconds(row.ours), row.cell(Peer::Vello), row.cell(Peer::Blend2d)];
            table.row(labels.into_iter().chain(times).chain([all.add(row.ours, fastest)]));
        }
        goals.push(goal);
    }
    println!("{table}\ninstructions: {}", instructions.name());
    goals.iter().for_each(|goal| println!("{goal}"));
    println!("{all}");
    Ok(())
}

impl Batch {
    fn new(kind: Kind, ink: Ink, size: u32) -> Result<Self> {
        let rng = &mut fastrand::Rng::with_seed(size.into());
        // Fewer of the large shapes keep each row to a few milliseconds.
        let count = (32_000 / size).min(1000);
        let items = (0..count).map(|_| Item::new(kind, size.into(), rng)).collect();
        let texel = |index: u32| {
            let (x, y) = (index % size * 255 / size, index / size * 255 / size);
            let alpha = 128 + (x + y) / 4;
            [x, y, 255 - x, 255].map(|channel| (channel * alpha / 255) as u8)
        };
        let image = Arc::new(Surface::from_pixels((0..size * size).map(texel).collect(), size, size)?);
        Ok(Self { items, is_stroked: matches!(kind, Kind::StrokedRectangle | Kind::StrokedPolygon), ink, image })
    }
}

impl Item {
    fn new(kind: Kind, size: f64, rng: &mut fastrand::Rng) -> Self {
        let [x, y] = CANVAS.map(|side| rng.f64() * (f64::from(side) - size));
        let corner = if kind == Kind::AlignedRectangle { Point::new(x, y).round() } else { Point::new(x, y) };
        let square = Rect::from_origin_size(corner, (size, size));
        let angle = rng.f64() * std::f64::consts::TAU;
        let mut random_corners =
            |count| Figure::Polygon((0..count).map(|_| corner + size * Vec2::new(rng.f64(), rng.f64())).collect());
        let figure = match kind {
            Kind::AlignedRectangle | Kind::Rectangle | Kind::StrokedRectangle => Figure::Rectangle(square),
            Kind::TurnedRectangle => {
                let Rect { x0, y0, x1, y1 } = square;
                let turned = |point: (f64, f64)| Affine::rotate_about(angle, square.center()) * Point::from(point);
                Figure::Polygon([(x0, y0), (x1, y0), (x1, y1), (x0, y1)].map(turned).into())
            }
            Kind::Circle => Figure::Circle(Circle::new(square.center(), 0.5 * size)),
            Kind::Triangle => random_corners(3),
            Kind::Polygon | Kind::StrokedPolygon => random_corners(10),
        };
        Self { figure, square, colors: [(); 3].map(|()| rng.u32(..).to_le_bytes()) }
    }
}

impl Figure {
    fn draw(&self, scene: &mut Scene, batch: &Batch, paint: impl Into<Paint>) -> Result<(), drypoint_scene::Error> {
        let style: Style = if batch.is_stroked { Stroke::new(PEN).into() } else { Fill::NON_ZERO.into() };
        match self {
            Self::Rectangle(rectangle) => scene.draw(rectangle, style, paint),
            Self::Circle(circle) => scene.draw(circle, style, paint),
            Self::Polygon(corners) => {
                let path = scene.add_path(polygon(corners))?;
                scene.draw(path, style, paint)
            }
        }
    }
}

pub fn polygon(corners: &[Point]) -> impl Iterator<Item = PathEl> {
    (0..=corners.len()).map(|index| match corners.get(index) {
        Some(&corner) if index == 0 => PathEl::MoveTo(corner),
        Some(&corner) => PathEl::LineTo(corner),
        None => PathEl::ClosePath,
    })
}

fn ours(batch: &Batch, frame: Frame) -> Contender<'_> {
    let mut renderer = Renderer::new().with_threads(frame.threads).with_level(frame.instructions.level);
    let mut scene = Scene::new();
    Box::new(move |pixels| {
        scene.clear();
        for Item { figure, square, colors } in &batch.items {
            let color = |index: usize| {
                let [r, g, b, a] = colors[index];
                Color::rgba8(r, g, b, a)
            };
            let stops = (0..3).map(|index| (OFFSETS[index], color(index)));
            match batch.ink {
                Ink::Flat => figure.draw(&mut scene, batch, color(0)),
                Ink::Linear => {
                    figure.draw(&mut scene, batch, Gradient::linear(square.origin(), (square.x1, square.y1), stops))
                }
                Ink::Radial => {
                    figure.draw(&mut scene, batch, Gradient::radial(square.center(), 0.5 * square.width(), stops))
                }
                Ink::Pattern => {
                    let image = Image::new(batch.image.clone()).with_sampling(Sampling::Bilinear);
                    figure.draw(&mut scene, batch, image.with_transform(Affine::translate(square.origin().to_vec2())))
                }
            }
            .expect("the shape is finite");
        }
        let target = SurfaceMut::new(pixels, frame.width, frame.height, frame.width as usize).expect("the pixels fit");
        renderer.draw(&scene, &View::default(), target).expect("the image is within the limits");
    })
}
