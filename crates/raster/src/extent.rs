//! Where each layer can show under a view, and which layers make no difference.

use crate::outline::transformed_bounds;
use drypoint_scene::Blend;
use drypoint_scene::encoding::{Composite, Encoding, Shape};
use kurbo::{Affine, Rect};

/// How far flattening and rounding can take an outline beyond its bounds, in pixels.
const SLACK: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct LayerExtent {
    /// Whole pixels outside which neither the layer nor anything in it shows; `None` if there are none.
    pub pixels: Option<Rect>,
    /// Its content can be drawn straight onto its parent, with the same result.
    pub is_redundant: bool,
}

/// The extents of a scene's layers within a window.
#[derive(Default)]
pub struct Extents {
    window: Rect,
    layers: Vec<LayerExtent>,
}

impl Extents {
    /// Works them out for `view`, which leads from the scene to the pixels of `window`.
    pub fn update(&mut self, scene: &Encoding, view: Affine, window: Rect) {
        self.window = window;
        self.layers.clear();
        for layer in &scene.layers {
            let mut extent = LayerExtent { pixels: self.inside(layer.parent), is_redundant: false };
            if let Composite::Over { opacity, blend, clip } = layer.composite {
                let content = transformed_bounds(view, layer.bounds);
                extent.pixels = extent.pixels.filter(|_| opacity > 0.0).and_then(|outer| touched(content, outer));
                let mut clip_cuts = false;
                if let Some(clip) = &clip {
                    let transform = view * scene.transforms[clip.transform as usize];
                    let bounds = transformed_bounds(transform, scene.local_bounds(clip));
                    extent.pixels = extent.pixels.and_then(|outer| shape_extent(clip, bounds, outer));
                    let [_, skew_y, skew_x, ..] = transform.as_coeffs();
                    let is_upright =
                        scene.paths.records[clip.path as usize].is_rectangle && (skew_x, skew_y) == (0.0, 0.0);
                    // A clip's edge inside a pixel thins all of that pixel, so the clip must hold whole pixels.
                    let holds = |pixels| bounds.inflate(1e-4, 1e-4).contains_rect(pixels);
                    clip_cuts = clip.fill.inverted || !is_upright || !touched(content, window).is_some_and(holds);
                }
                extent.is_redundant = opacity == 1.0 && blend == Blend::Normal && !layer.isolates && !clip_cuts;
            }
            self.layers.push(extent);
        }
    }

    pub fn layer(&self, index: u32) -> LayerExtent {
        self.layers[index as usize]
    }

    /// The pixels in which what is drawn in `layer` can show.
    #[inline]
    pub fn inside(&self, layer: Option<u32>) -> Option<Rect> {
        layer.map_or(Some(self.window), |index| self.layers[index as usize].pixels)
    }
}

/// The whole pixels of `outer` that `shape` can cover, given the bounds of its outline.
#[inline]
pub fn shape_extent(shape: &Shape, bounds: Rect, outer: Rect) -> Option<Rect> {
    if shape.fill.inverted { Some(outer) } else { touched(bounds, outer) }
}

/// The whole pixels of `outer` that something within `bounds` can touch. A bound that is NaN rules nothing out.
#[inline]
pub fn touched(bounds: Rect, outer: Rect) -> Option<Rect> {
    let at_least = |value: f64, bound: f64| if value > bound { value } else { bound };
    let at_most = |value: f64, bound: f64| if value < bound { value } else { bound };
    let (x0, y0) = (at_least(bounds.x0 - SLACK, outer.x0), at_least(bounds.y0 - SLACK, outer.y0));
    let (x1, y1) = (at_most(bounds.x1 + SLACK, outer.x1), at_most(bounds.y1 + SLACK, outer.y1));
    // Windows start at or after 0, where a cast rounds down without a call into the C library.
    let floor = |value: f64| value as i64 as f64;
    let ceil = |value: f64| floor(value) + f64::from(floor(value) < value);
    (x0 < x1 && y0 < y1).then(|| Rect::new(floor(x0), floor(y0), ceil(x1), ceil(y1)))
}
