//! Drawing glyphs into a scene.

mod color_glyph;

use std::sync::Arc;

use drypoint_scene::kurbo::{Affine, BezPath};
use drypoint_scene::{Color, Error, PathId, Scene};
use foldhash::HashMap;

use crate::{Glyph, GlyphArt, Shaper};

/// What a scene takes for one draw and for one segment of a path, roughly.
const DRAW_BYTES: u64 = 160;
const SEGMENT_BYTES: u64 = 40;

enum Stored {
    Blank,
    Outline(PathId),
    Color(Arc<GlyphArt>),
}

/// Draws the glyphs of one [`Shaper`] into one [`Scene`], in which it stores each outline once.
#[derive(Default)]
pub struct GlyphPainter {
    /// By face and glyph.
    glyphs: HashMap<(u32, u32), Stored>,
    /// The outlines that the layers of colour glyphs are made of, in their fonts' units.
    layers: HashMap<(u32, u32), PathId>,
    bytes: u64,
}

impl GlyphPainter {
    /// Fills `glyph` with `color`, or draws it in its own colours with the opacity of `color`.
    ///
    /// `transform` leads from the ems of its cluster to the scene's space. The scene's own transform is replaced.
    pub fn fill(
        &mut self,
        shaper: &Shaper,
        scene: &mut Scene,
        glyph: &Glyph,
        transform: Affine,
        color: Color,
    ) -> Result<(), Error> {
        let key = (glyph.face, glyph.id);
        let stored = match self.glyphs.get(&key) {
            Some(stored) => stored,
            None => {
                let art = shaper.art(glyph);
                let stored = match &*art {
                    GlyphArt::Outline(outline) | GlyphArt::Svg { outline, .. } if outline.is_empty() => Stored::Blank,
                    GlyphArt::Outline(outline) | GlyphArt::Svg { outline, .. } => {
                        Stored::Outline(self.store(scene, outline)?)
                    }
                    GlyphArt::Bitmap(image, _) => {
                        self.bytes += size_of_val(image.pixels.pixels()) as u64;
                        Stored::Color(art)
                    }
                    GlyphArt::Layers => Stored::Color(art),
                };
                self.glyphs.entry(key).or_insert(stored)
            }
        };
        let transform = glyph.place(transform);
        match stored {
            Stored::Blank => Ok(()),
            Stored::Outline(path) => {
                self.bytes += DRAW_BYTES;
                scene.set_transform(transform)?;
                scene.fill(*path, color)
            }
            Stored::Color(art) => {
                let art = art.clone();
                self.bytes += 3 * DRAW_BYTES;
                scene.push_layer(drypoint_scene::Layer::new().with_opacity(color.a))?;
                if let GlyphArt::Bitmap(image, frame) = &*art {
                    scene.set_transform(transform)?;
                    scene.fill(frame, image.clone())?;
                } else {
                    color_glyph::paint(self, shaper.face(glyph), scene, glyph, transform, color.with_alpha(1.0))?;
                }
                scene.pop_layer()
            }
        }
    }

    /// About how many bytes have been added to the scene since the last call, for callers that bound its size.
    pub fn take_bytes(&mut self) -> u64 {
        std::mem::take(&mut self.bytes)
    }

    fn store(&mut self, scene: &mut Scene, outline: &BezPath) -> Result<PathId, Error> {
        self.bytes += SEGMENT_BYTES * outline.elements().len() as u64;
        scene.add_path(outline.iter())
    }
}
