//! Whether a GPU would end an image sooner than the CPU, judged from the scene alone so that the answer never varies.
//!
//! Reading the scene, stroking, filtering and encoding the file cost the same on both, so they are left out. What a GPU
//! saves is the painting; what it adds is opening it, and bringing the pixels back.

use drypoint_scene::encoding::{Brush, Command, Contour, Encoding, Shape};
use drypoint_scene::kurbo::{Affine, Rect};
use drypoint_scene::{Antialias, View};

/// Seconds to open a driver and build the kernels from its cache.
const OPEN: f64 = 0.3;
/// Seconds to bring one pixel back from the device.
const READ_BACK: f64 = 0.5e-9;
/// How many of the CPU's threads a modest GPU paints as fast as.
const GPU_THREADS: f64 = 32.0;

// Seconds on one CPU thread for a pixel of an outline's length, and for one of a shape's bounds by its paint.
const EDGE: f64 = 3.0e-9;
const SOLID: f64 = 0.01e-9;
const SHADED: f64 = 0.25e-9;
/// What `seamless` multiplies these by.
const SEAMLESS: f64 = 3.0;

pub fn gpu_pays(scene: &Encoding, view: &View, [width, height]: [u32; 2], threads: usize) -> bool {
    let canvas = Rect::new(0.0, 0.0, width.into(), height.into());
    let painting: f64 = scene.commands.iter().map(|command| seconds(scene, command, view.transform, canvas)).sum();
    let painting = painting * if view.antialias == Antialias::Seamless { SEAMLESS } else { 1.0 };
    OPEN + READ_BACK * canvas.area() + painting / GPU_THREADS < painting / threads as f64
}

fn seconds(scene: &Encoding, command: &Command, view: Affine, canvas: Rect) -> f64 {
    let Command::Draw(draw) = command else { return 0.0 };
    let bounds = view.transform_rect_bbox(scene.bounds(&draw.shape));
    let seen = bounds.intersect(canvas);
    let per_pixel = match draw.brush {
        Brush::Solid(_) => SOLID,
        Brush::Gradient(_) | Brush::Texture(_) => SHADED,
    };
    let sides = if draw.shape.stroke.is_some() { 2.0 } else { 1.0 };
    let edges = EDGE * sides * outline_length(scene, &draw.shape, view) * seen.area() / bounds.area().max(1.0);
    edges + if draw.shape.stroke.is_some() { 0.0 } else { per_pixel * seen.area() }
}

/// The length in pixels of the lines through a shape's control points, going along the axes.
fn outline_length(scene: &Encoding, shape: &Shape, view: Affine) -> f64 {
    let contour_length = |contour: &Contour| -> f64 {
        let count = scene.paths.verbs(contour).iter().map(|verb| verb.points()).sum();
        let points = &scene.paths.points[contour.first_point as usize..][..count];
        points.array_windows().map(|[from, to]| (to[0] - from[0]).abs() + (to[1] - from[1]).abs()).sum()
    };
    let scale = (view * scene.transforms[shape.transform as usize]).determinant().abs().sqrt();
    scale * scene.paths.contours(shape.path).iter().map(contour_length).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use drypoint_scene::{Color, Gradient, Scene};

    fn washes(count: usize) -> Scene {
        let (mut scene, stops) = (Scene::new(), [(0.0, Color::TRANSPARENT), (1.0, Color::BLACK)]);
        for _ in 0..count {
            scene.fill(&Rect::new(0.0, 0.0, 1.0, 1.0), Gradient::radial((0.5, 0.5), 0.5, stops)).unwrap();
        }
        scene
    }

    #[test]
    fn a_gpu_pays_only_for_much_painting_on_few_threads() {
        let pays = |count, side: u32, threads| {
            gpu_pays(washes(count).encoding().unwrap(), &View::new(Affine::scale(side.into())), [side; 2], threads)
        };
        assert!(pays(2000, 4096, 4));
        assert!(!pays(2000, 256, 4), "opening it takes longer than the image");
        assert!(!pays(1, 100_000, 4), "reading back takes longer than painting");
        assert!(!pays(2000, 4096, 64));
    }
}
