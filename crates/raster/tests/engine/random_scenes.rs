//! Random calls on the whole scene API: no engine panics, and all draw the same image.
//!
//! `DRYPOINT_TEST_SEEDS=100..20000` turns the test into a long fuzzing run.

use crate::support::*;
use drypoint_scene::filter::{self, Filter, GaussianBlur, Input, Node, Offset, Primitive};
use drypoint_scene::{
    Antialias, Blend, Cap, Color, Fill, Gradient, Image, Join, Layer, Mask, Paint, Pattern, Rgba8, RgbaF32, Sampling,
    Scene, Spread, Stroke, Surface, View,
};
use drypoint_scene::{Error, Pixel};
use fastrand::Rng;
use kurbo::{Affine, BezPath, Circle, Point, Rect, Shape};

const WIDTH: u32 = 70;
const HEIGHT: u32 = 52;

struct Dice(Rng);

impl Dice {
    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.0.usize(..N)]
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.0.u8(..count) == 0
    }

    /// Most are on the canvas, many on the borders of pixels and tiles, and some far away.
    fn coordinate(&mut self) -> f64 {
        match self.0.u8(..16) {
            0..3 => f64::from(self.0.i8(-1..6)) * 16.0,
            3..6 => f64::from(self.0.i8(-4..76)),
            6 => between(&mut self.0, -1.0, 1.0) * self.pick([1e-9, 300.0, 1e4, 1e7]),
            _ => between(&mut self.0, -8.0, 78.0),
        }
    }

    fn point(&mut self) -> Point {
        Point::new(self.coordinate(), self.coordinate())
    }

    fn transform(&mut self) -> Affine {
        let about_centre = |transform| Affine::translate((35.0, 26.0)) * transform * Affine::translate((-35.0, -26.0));
        match self.0.u8(..8) {
            0 => about_centre(Affine::rotate(between(&mut self.0, 0.0, 7.0))),
            1 => about_centre(Affine::scale_non_uniform(self.pick([-1.0, 0.3, 5.0]), self.pick([1.0, 0.1, 40.0]))),
            2 => about_centre(Affine::new([(); 6].map(|()| between(&mut self.0, -2.0, 2.0)))),
            _ => Affine::IDENTITY,
        }
    }

    fn path(&mut self) -> BezPath {
        match self.0.u8(..6) {
            0 => return Rect::from_points(self.point(), self.point()).to_path(0.01),
            1 => return Circle::new(self.point(), self.coordinate().abs().min(1e4)).to_path(0.01),
            _ => {}
        }
        let (mut path, mut last) = (BezPath::new(), self.point());
        path.move_to(last);
        for _ in 0..self.0.u8(..6) {
            let [a, b, c] = [(); 3].map(|()| if self.one_in(8) { last } else { self.point() });
            match self.0.u8(..10) {
                0 => path.move_to(c),
                1 => path.close_path(),
                2..4 => path.quad_to(a, c),
                4..6 => path.curve_to(a, b, c),
                _ => path.line_to(c),
            }
            last = c;
        }
        path
    }

    fn color(&mut self) -> Color {
        Color::rgba8(self.0.u8(..), self.0.u8(..), self.0.u8(..), self.pick([255, 255, 255, 160, 60, 0]))
    }

    fn fill(&mut self) -> Fill {
        let fill = self.pick([Fill::NON_ZERO, Fill::EVEN_ODD]).with_antialias(!self.one_in(8));
        if self.one_in(8) { fill.inverted() } else { fill }
    }

    fn pen(&mut self) -> Stroke {
        let pen = Stroke::new(self.pick([0.0, 0.4, 2.0, 7.0, 90.0]))
            .with_cap(self.pick([Cap::Butt, Cap::Round, Cap::Square]))
            .with_join(self.pick([Join::Miter, Join::MiterClip, Join::Round, Join::Bevel]))
            .with_miter_limit(self.pick([1.0, 4.0, 100.0]));
        let dashes = [self.pick([0.0, 3.0, 20.0]), self.pick([5.0, 13.0])];
        if self.one_in(3) { pen.with_dashes(self.coordinate(), dashes) } else { pen }
    }

    fn paint(&mut self, depth: u8) -> Paint {
        let stops: Vec<_> = (0..self.0.u8(1..5)).map(|_| (self.0.f32(), self.color())).collect();
        let gradient = match self.0.u8(..10) {
            0 => Gradient::linear(self.point(), self.point(), stops),
            1 => {
                let [start, end] = [(); 2].map(|()| Circle::new(self.point(), self.coordinate().abs()));
                Gradient::two_point(start, end, stops)
            }
            2 => {
                let (width, height) = (self.0.u32(..40), self.0.u32(1..40));
                let pixels = (0..width * height).map(|_| Rgba8::from_channels(self.color().premultiplied())).collect();
                let image = Image::new(Surface::from_pixels(pixels, width, height).unwrap());
                let sampling = self.pick([Sampling::Nearest, Sampling::Bilinear, Sampling::Bicubic]);
                // No pixel's centre then lies on a border of texels, where either could be the nearest.
                let transform = self.transform() * Affine::translate((0.013, 0.017));
                return image.with_sampling(sampling).with_transform(transform).into();
            }
            3 if depth > 0 => {
                let size = (self.pick([0.0, 9.5, 32.0, 3000.0]), self.pick([7.0, 40.0]));
                return Pattern::new(self.scene(depth - 1), size).with_transform(self.transform()).into();
            }
            _ => return self.color().into(),
        };
        gradient.with_spread(self.pick([Spread::Pad, Spread::Reflect, Spread::Repeat])).into()
    }

    fn call(&mut self, scene: &mut Scene, depth: u8) -> Result<(), Error> {
        use Blend::*;
        match self.0.u8(..16) {
            0 => scene.set_transform(self.transform()),
            1 => scene.push_clip(&self.path(), self.fill()),
            2 => {
                // The other modes turn a difference of one level into a large one.
                let blend = self.pick([Normal, Multiply, Screen, Overlay, Darken, HardLight, Difference, PlusLighter]);
                scene.push_layer(Layer::new().with_opacity(self.pick([0.0, 0.5, 1.0, 1.0])).with_blend(blend))
            }
            3 => scene.push_mask(self.pick([Mask::Alpha, Mask::Luminance, Mask::LinearLuminance])),
            4 | 5 => scene.pop_layer(),
            6 if depth > 0 => {
                let [x, y] = [(); 2].map(|()| self.pick([0.0, 1.5, 6.0]));
                let blur = Primitive::GaussianBlur(GaussianBlur { std_dev_x: x, std_dev_y: y, ..Default::default() });
                let primitive = if self.0.bool() { blur } else { Primitive::Offset(Offset { dx: x, dy: y }) };
                let mut filter = Filter::new(filter::Rect::new(self.pick([-20.0, 9.3]), -20.0, 100.0, 80.0));
                filter.push(Node::new(primitive, [Input::SourceGraphic]));
                scene.draw_filtered(self.scene(depth - 1), vec![filter])
            }
            7..11 => scene.stroke(&self.path(), self.pen(), self.paint(depth)),
            _ => scene.draw(&self.path(), self.fill(), self.paint(depth)),
        }
    }

    /// A scene whose paints and filters hold others, `depth` deep.
    fn scene(&mut self, depth: u8) -> Scene {
        let mut scene = Scene::new();
        for _ in 0..self.0.u8(1..12) {
            let outcome = self.call(&mut scene, depth);
            assert!(matches!(outcome, Ok(()) | Err(Error::NoOpenLayer(_))), "{outcome:?}");
        }
        while scene.pop_layer().is_ok() {}
        scene
    }

    fn view(&mut self) -> View {
        let antialias = self.pick([Antialias::Area, Antialias::Area, Antialias::Seamless, Antialias::None]);
        let view = View::new(self.transform()).with_antialias(antialias).with_background(self.color());
        if self.one_in(4) { view.over_existing() } else { view }
    }
}

fn draw<P: Pixel>(engine: &mut Engine, scene: &Scene, view: &View) -> Result<Vec<[f32; 4]>, drypoint_raster::Error> {
    let pixels = vec![P::from_channels([0.2, 0.4, 0.0, 0.6]); (WIDTH * HEIGHT) as usize];
    let mut surface = Surface::from_pixels(pixels, WIDTH, HEIGHT)?;
    engine.draw(scene, view, (&mut surface).into())?;
    Ok(surface.pixels().iter().map(|pixel| pixel.channels()).collect())
}

/// How far a channel may be from what the other image has at or beside its pixel.
const TOLERANCE: f32 = 0.1;
/// Where a sliver is thinner than the space between samples, one engine may hit it and another miss it.
const MOST_STRAY_PIXELS: usize = 8;

/// The pixels of either image with a channel outside the range that the other has within one pixel. Curves are
/// flattened in each engine's own way, and a sample may fall on either side of an edge, so an edge may move that far.
fn stray_pixels(a: &[[f32; 4]], b: &[[f32; 4]]) -> Vec<(u32, u32)> {
    let strays = |(x, y): (u32, u32), own: &[[f32; 4]], other: &[[f32; 4]]| {
        let around = |at: u32, length: u32| at.saturating_sub(1)..(at + 2).min(length);
        (0..4).any(|channel| {
            let value = own[(y * WIDTH + x) as usize][channel];
            let mut near =
                around(y, HEIGHT).flat_map(|y| around(x, WIDTH).map(move |x| other[(y * WIDTH + x) as usize][channel]));
            !(near.clone().any(|near| near <= value + TOLERANCE) && near.any(|near| near >= value - TOLERANCE))
        })
    };
    // An edge that moves can leave the image, so its border is not judged.
    let pixels = (1..HEIGHT - 1).flat_map(|y| (1..WIDTH - 1).map(move |x| (x, y)));
    pixels.filter(|&pixel| strays(pixel, a, b) || strays(pixel, b, a)).collect()
}

#[test]
fn the_comparison_forgives_a_moved_edge_and_no_missing_line() {
    let rows = |inked: std::ops::Range<u32>| -> Vec<[f32; 4]> {
        (0..WIDTH * HEIGHT).map(|at| [f32::from(inked.contains(&(at / WIDTH))); 4]).collect()
    };
    assert_eq!(stray_pixels(&rows(10..13), &rows(11..13)), []);
    for line in [10..11, 10..13] {
        assert!(stray_pixels(&rows(0..0), &rows(line)).len() > MOST_STRAY_PIXELS);
    }
}

#[test]
fn every_engine_draws_a_random_scene_alike() {
    use drypoint_raster::Error::{Dashes, Geometry, Textures, Work};
    let seeds = std::env::var("DRYPOINT_TEST_SEEDS").unwrap_or_else(|_| "0..100".into());
    let (first, end) = seeds.split_once("..").expect("seeds are written FIRST..END");
    let seeds: std::ops::Range<u64> = first.parse().unwrap()..end.parse().unwrap();
    let mut engines: Vec<_> = engines().collect();
    let (mut faults, mut refused) = (Vec::new(), Vec::new());
    for seed in seeds.clone() {
        let dice = &mut Dice(Rng::with_seed(seed));
        let (scene, view) = (dice.scene(2), dice.view());
        let expected = match draw::<RgbaF32>(&mut engines[0], &scene, &view) {
            // Very long dashed curves and very fine patterns may pass a limit.
            Err(Dashes { .. } | Geometry { .. } | Textures { .. } | Work { .. }) => {
                refused.push(seed);
                continue;
            }
            outcome => outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}")),
        };
        for (index, engine) in engines.iter_mut().enumerate() {
            let drawn = if seed % 2 == 0 { draw::<Rgba8> } else { draw::<RgbaF32> }(engine, &scene, &view);
            match drawn.map(|drawn| stray_pixels(&drawn, &expected)) {
                Ok(strays) if strays.len() <= MOST_STRAY_PIXELS => {}
                Ok(strays) => {
                    faults.push(format!("seed {seed}, engine {index}: {} pixels from {:?}", strays.len(), strays[0]))
                }
                Err(error) => faults.push(format!("seed {seed}, engine {index}: {error}")),
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    println!("{} seeds passed a limit: {refused:?}", refused.len());
    assert!(refused.len() <= seeds.count().div_ceil(50), "over 2% of the scenes were not compared: {refused:?}");
}
