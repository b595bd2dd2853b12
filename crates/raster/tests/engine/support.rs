//! The engines under test, and exact answers to compare them with.

use drypoint_raster::cpu::{Level, Renderer};
use drypoint_raster::{Error, Limits};
use drypoint_scene::{Antialias, Pixel, Rgba8, RgbaF32, Scene, Surface, SurfaceMut, View};
use kurbo::{BezPath, Point, Vec2};

/// One way of drawing. Its name is printed when it is first used, so that a failure shows which one it was.
pub enum Engine {
    Cpu(Box<Renderer>),
    #[cfg(feature = "gpu")]
    Gpu(Box<crate::devices::Lent>),
}

/// Every engine that this machine has.
pub fn engines() -> impl Iterator<Item = Engine> {
    let engines = levels().into_iter().map(|level| {
        println!("engine: cpu, {level:?}");
        Engine::Cpu(Box::new(Renderer::new().with_level(level)))
    });
    #[cfg(feature = "gpu")]
    let engines = engines.chain(crate::devices::renderers().map(Box::new).map(Engine::Gpu));
    engines
}

/// Every set of vector instructions that this processor has.
pub fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = [
        best.as_avx512().and(best.as_avx2()).map(Level::Avx2),
        best.as_avx2().and(best.as_sse4_2()).map(Level::Sse4_2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [None];
    [Some(best), Some(Level::baseline())].into_iter().chain(lower).flatten().collect()
}

impl Engine {
    pub fn draw<P: Pixel>(&mut self, scene: &Scene, view: &View, target: SurfaceMut<'_, P>) -> Result<(), Error> {
        match self {
            Self::Cpu(renderer) => renderer.draw(scene, view, target),
            #[cfg(feature = "gpu")]
            Self::Gpu(renderer) => renderer.draw(scene, view, target),
        }
    }

    /// Calls `work` with other limits than the default ones.
    pub fn with_limits<T>(&mut self, limits: Limits, work: impl FnOnce(&mut Self) -> T) -> T {
        let set = |engine: &mut Self, limits| match engine {
            Self::Cpu(renderer) => **renderer = std::mem::take(&mut **renderer).with_limits(limits),
            #[cfg(feature = "gpu")]
            Self::Gpu(renderer) => renderer.change(|renderer| renderer.with_limits(limits)),
        };
        set(self, limits);
        let result = work(self);
        set(self, Limits::default());
        result
    }

    pub fn render<P: Pixel>(&mut self, scene: &Scene, view: &View, width: u32, height: u32) -> Surface<P> {
        let mut surface = Surface::new(width, height).unwrap();
        self.draw(scene, view, (&mut surface).into()).unwrap();
        surface
    }

    /// The 8-bit alpha of each pixel under the default view.
    pub fn alphas(&mut self, scene: &Scene, width: u32, height: u32) -> Vec<u8> {
        alphas(&self.render(scene, &View::default(), width, height))
    }

    /// The sum of alpha over all pixels.
    pub fn area(&mut self, scene: &Scene, view: &View, width: u32, height: u32) -> f64 {
        self.render::<RgbaF32>(scene, view, width, height).pixels().iter().map(|pixel| f64::from(pixel[3])).sum()
    }

    /// Checks both kinds of surface against the premultiplied colour that `expected` gives for each pixel's centre.
    /// `tolerance` is in 8-bit levels, and where there is no expected colour anything goes.
    #[track_caller]
    pub fn check(
        &mut self,
        scene: &Scene,
        view: &View,
        size: u32,
        tolerance: f32,
        expected: impl Fn(Point) -> Option<[f32; 4]>,
    ) {
        let (bytes, floats) =
            (self.render::<Rgba8>(scene, view, size, size), self.render::<RgbaF32>(scene, view, size, size));
        for (centre, (byte, float)) in centres(size, size).zip(bytes.pixels().iter().zip(floats.pixels())) {
            let Some(expected) = expected(centre) else { continue };
            for drawn in [byte.channels(), *float] {
                let is_near =
                    drawn.iter().zip(expected).all(|(drawn, expected)| (drawn - expected).abs() * 255.0 <= tolerance);
                assert!(is_near, "at {centre:?}: drew {drawn:?}, expected {expected:?}");
            }
        }
    }

    /// Checks, without anti-aliasing, that the pixels whose centres are more than `tolerance` deep in a shape are
    /// covered, and that those as far outside are not. `depth` is negative outside.
    #[track_caller]
    pub fn check_depth(&mut self, scene: &Scene, view: &View, size: u32, tolerance: f64, depth: impl Fn(Point) -> f64) {
        let drawn = alphas(&self.render(scene, &view.with_antialias(Antialias::None), size, size));
        for (centre, alpha) in centres(size, size).zip(drawn) {
            let depth = depth(centre);
            assert!(
                depth.abs() <= tolerance || alpha == if depth > 0.0 { 255 } else { 0 },
                "{alpha} at {centre:?}, {depth} deep"
            );
        }
    }
}

pub fn alphas(surface: &Surface<Rgba8>) -> Vec<u8> {
    surface.pixels().iter().map(|pixel| pixel[3]).collect()
}

/// The centre of each pixel, row after row.
pub fn centres(width: u32, height: u32) -> impl Iterator<Item = Point> {
    (0..height).flat_map(move |y| (0..width).map(move |x| Point::new(f64::from(x) + 0.5, f64::from(y) + 0.5)))
}

/// The greatest difference of any channel.
pub fn worst_difference(a: &[Rgba8], b: &[Rgba8]) -> u8 {
    assert_eq!(a.len(), b.len());
    a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0)
}

pub fn path(svg: &str) -> BezPath {
    BezPath::from_svg(svg).unwrap()
}

pub fn polyline(points: &[Point]) -> BezPath {
    let mut path = BezPath::new();
    path.move_to(points[0]);
    points[1..].iter().for_each(|&point| path.line_to(point));
    path
}

pub fn between(rng: &mut fastrand::Rng, low: f64, high: f64) -> f64 {
    low + rng.f64() * (high - low)
}

pub fn random_point(rng: &mut fastrand::Rng, low: f64, high: f64) -> Point {
    Point::new(between(rng, low, high), between(rng, low, high))
}

/// A polygon that does not cross itself: its corners go once round `centre`, one way or the other.
pub fn random_polygon(rng: &mut fastrand::Rng, centre: Point, radius: f64) -> Vec<Point> {
    let count = rng.usize(4..24);
    let step = std::f64::consts::TAU / count as f64 * if rng.bool() { 1.0 } else { -1.0 };
    (0..count)
        .map(|i| centre + Vec2::from_angle((i as f64 + rng.f64() * 0.9) * step) * radius * between(rng, 0.05, 1.0))
        .collect()
}

/// The area of a simple polygon within the pixel round `centre`, by clipping it to each side in turn.
pub fn exact_coverage(polygon: &[Point], centre: Point) -> f64 {
    let mut corners: Vec<Vec2> = polygon.iter().map(|&point| point - centre).collect();
    for normal in [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)].map(Vec2::from) {
        let mut kept = Vec::new();
        for (&a, &b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let (depth_a, depth_b) = (0.5 - a.dot(normal), 0.5 - b.dot(normal));
            kept.extend((depth_a >= 0.0).then_some(a));
            kept.extend(((depth_a >= 0.0) != (depth_b >= 0.0)).then(|| a.lerp(b, depth_a / (depth_a - depth_b))));
        }
        corners = kept;
    }
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(a, b)| 0.5 * a.cross(*b)).sum::<f64>().abs()
}

/// A scene with something of everything but textures, about `size` pixels wide.
pub fn medley(seed: u64, size: f64, draws: usize) -> Scene {
    use drypoint_scene::kurbo::{Circle, CubicBez};
    use drypoint_scene::{Blend, Cap, Color, Fill, Gradient, Layer, Stroke};

    let (mut scene, rng) = (Scene::new(), &mut fastrand::Rng::with_seed(seed));
    let color =
        |rng: &mut fastrand::Rng| Color::rgba8(rng.u8(..), rng.u8(..), rng.u8(..), rng.u8(..).saturating_mul(2));
    for index in 0..draws {
        let [a, b, c, d] = [(); 4].map(|()| random_point(rng, -0.1 * size, 1.1 * size));
        let (curve, stops) = (CubicBez::new(a, b, c, d), [(0.0, color(rng)), (0.4, color(rng)), (1.0, color(rng))]);
        let pen = Stroke::new(between(rng, 0.3, 9.0));
        match index % 20 {
            5 => scene.push_clip(&Circle::new(a, 0.6 * size), Fill::NON_ZERO),
            8 => scene.push_layer(Layer::new().with_opacity(0.7).with_blend(Blend::Multiply)),
            12 | 16 => scene.pop_layer(),
            1 | 9 => scene.fill(&curve, Gradient::linear(a, c, stops)),
            2 => scene.fill(&Circle::new(a, 0.2 * size), Gradient::radial(a, 0.15 * size, stops)),
            3 | 10 => scene.stroke(&curve, pen.with_cap(Cap::Round).with_dashes(0.0, [17.0, 12.0]), color(rng)),
            4 | 6 | 13 => scene.stroke(&curve, pen, color(rng)),
            7 | 14 => scene.draw(&curve, Fill::EVEN_ODD, color(rng)),
            _ => scene.fill(&polyline(&random_polygon(rng, a, 0.2 * size)), color(rng)),
        }
        .unwrap();
    }
    while scene.pop_layer().is_ok() {}
    scene
}
