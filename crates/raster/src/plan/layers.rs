//! Where each layer is visible under a view, and which layers can be skipped without changing the result.

use super::pixels::touched;
use crate::outline::transformed_bounds;
use drypoint_scene::Blend;
use drypoint_scene::encoding::{Composite, Encoding};
use kurbo::{Affine, Rect};

#[derive(Clone, Copy, Default)]
pub struct LayerExtent {
    /// The pixel bounds of the layer and everything in it, or `None` if nothing of it is visible.
    pub pixels: Option<Rect>,
    /// True if the layer's content can be drawn directly onto its parent with the same result.
    pub is_redundant: bool,
    /// True if this layer and all that enclose it are redundant, so that its content is drawn directly onto the
    /// surface.
    pub is_on_surface: bool,
}

/// The extents of a scene's layers within a window.
#[derive(Default)]
pub struct Layers {
    window: Rect,
    /// One for each layer of the scene. Those that are not listed in `shown` have no pixels.
    extents: Vec<LayerExtent>,
    shown: Vec<u32>,
}

impl Layers {
    /// Computes the extents of `candidates`, in which parents come before their children. All other layers are
    /// invisible.
    pub fn update(&mut self, scene: &Encoding, view: Affine, window: Rect, candidates: impl Iterator<Item = u32>) {
        self.window = window;
        for index in self.shown.drain(..) {
            self.extents[index as usize] = LayerExtent::default();
        }
        self.extents.resize(scene.layers.len().max(self.extents.len()), LayerExtent::default());
        for index in candidates {
            if let Some(extent) = self.find_extent(scene, view, index) {
                self.extents[index as usize] = extent;
                self.shown.push(index);
            }
        }
    }

    fn find_extent(&self, scene: &Encoding, view: Affine, index: u32) -> Option<LayerExtent> {
        let layer = &scene.layers[index as usize];
        let outer = self.inside(layer.parent)?;
        let Composite::Over { opacity, blend, clip } = layer.composite else {
            return Some(LayerExtent { pixels: Some(outer), ..LayerExtent::default() });
        };
        if opacity == 0.0 && !blend.is_unbounded() {
            return None;
        }
        let content = transformed_bounds(view, layer.bounds).inflate(scene.pixel_reach, scene.pixel_reach);
        let mut pixels = touched(content, outer)?;
        let mut clip_cuts = clip.is_some();
        if let Some(clip) = clip.filter(|clip| !clip.fill.inverted) {
            let transform = view * scene.transforms[clip.transform as usize];
            let bounds = transformed_bounds(transform, scene.local_bounds(&clip));
            pixels = touched(bounds, pixels)?;
            let [_, skew_y, skew_x, ..] = transform.as_coeffs();
            let is_upright = scene.paths.records[clip.path as usize].is_rectangle && (skew_x, skew_y) == (0.0, 0.0);
            // A clip's edge inside a pixel lowers the alpha of the whole pixel, so the clip must contain whole pixels.
            clip_cuts = !(is_upright && bounds.inflate(1e-4, 1e-4).contains_rect(touched(content, self.window)?));
        }
        let isolates = layer.isolates && !layer.shares_backdrop;
        let is_redundant = opacity == 1.0 && blend == Blend::Normal && !isolates && !clip_cuts;
        let is_on_surface = is_redundant && self.is_on_surface(layer.parent);
        Some(LayerExtent { pixels: Some(pixels), is_redundant, is_on_surface })
    }

    /// The bounds of the buffer that the layer with this index needs, or `None` if it needs none.
    pub fn own_pixels(&self, index: u32) -> Option<Rect> {
        let extent = &self.extents[index as usize];
        extent.pixels.filter(|_| !extent.is_redundant)
    }

    /// The pixels in which the content of `layer` can be visible.
    #[inline]
    pub fn inside(&self, layer: Option<u32>) -> Option<Rect> {
        layer.map_or(Some(self.window), |index| self.extents[index as usize].pixels)
    }

    /// Whether what is drawn in `layer` goes straight onto the surface.
    pub fn is_on_surface(&self, layer: Option<u32>) -> bool {
        layer.is_none_or(|index| self.extents[index as usize].is_on_surface)
    }
}
