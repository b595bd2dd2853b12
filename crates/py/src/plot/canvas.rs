//! The pixels of a figure, the scene that has yet to be drawn on them, and its clip.

use super::arguments::State;
use crate::coded_path::{should_snap, snap};
use crate::error::Result;
use drypoint::kurbo::{Affine, PathEl, Rect};
use drypoint::raster::Limits;
use drypoint::{Antialias, Cancel, Color, Fill, Image, Layer, Pattern, Renderer, Sampling, Scene, Surface, View};

/// The scene is drawn and emptied once it has this many segments, so that a figure of any size needs little memory.
const MOST_PENDING_SEGMENTS: usize = 1 << 17;

/// Where a call may draw, in pixels.
#[derive(Clone, PartialEq)]
struct Clip {
    /// Whole pixels of the canvas.
    area: Rect,
    path: Option<Vec<PathEl>>,
}

pub struct Canvas {
    /// It is stale until [`Self::flush`].
    pub surface: Surface,
    pub dpi: f64,
    pub cancel: Cancel,
    pub(super) scene: Scene,
    /// How many times the scene has been emptied. A path that it stored is lost each time.
    pub(super) generation: u64,
    pub(super) hatch: Option<HatchTile>,
    /// Scratch for the path that is being drawn.
    pub(super) elements: Vec<PathEl>,
    pending_segments: usize,
    /// Nothing has been drawn on the surface since it was cleared, so its bytes mean nothing.
    is_blank: bool,
    antialias: Antialias,
    clip: Clip,
    /// The layers that the clip holds open in the scene.
    open_layers: usize,
    renderer: Renderer,
}

impl Canvas {
    pub fn new(width: u32, height: u32, dpi: f64) -> Result<Self> {
        // A figure is its caller's own data, however long it takes.
        let limits = Limits { work: u64::MAX, dashes: u64::MAX, geometry_bytes: 4 << 30, ..Limits::default() };
        Ok(Self {
            surface: Surface::new(width, height)?,
            dpi,
            cancel: Cancel::new(),
            scene: Scene::new(),
            generation: 0,
            hatch: None,
            elements: Vec::new(),
            pending_segments: 0,
            is_blank: true,
            antialias: Antialias::Area,
            clip: Clip { area: Rect::new(0.0, 0.0, width.into(), height.into()), path: None },
            open_layers: 0,
            renderer: Renderer::new().with_limits(limits),
        })
    }

    /// Makes the image transparent.
    pub fn clear(&mut self) {
        self.empty_scene();
        self.clip = Clip { area: self.area(), path: None };
        self.is_blank = true;
    }

    /// Draws the scene on the surface.
    pub fn flush(&mut self) -> Result<()> {
        self.close_clip()?;
        let view = View::default().with_antialias(self.antialias);
        let view = if self.is_blank { view } else { view.over_existing() };
        self.renderer.set_cancel(self.cancel.clone());
        let outcome = self.renderer.draw(&self.scene, &view, &mut self.surface);
        self.is_blank = false;
        self.empty_scene();
        self.open_clip()?;
        Ok(outcome?)
    }

    /// Counts segments that have been added to the scene, and flushes it if they are many.
    #[inline]
    pub(super) fn account(&mut self, segments: usize) -> Result<()> {
        self.pending_segments += segments;
        if self.pending_segments < MOST_PENDING_SEGMENTS { Ok(()) } else { self.flush() }
    }

    /// All its pixels.
    pub(super) fn area(&self) -> Rect {
        Rect::new(0.0, 0.0, self.surface.width().into(), self.surface.height().into())
    }

    /// The whole pixels that the current call may draw on.
    pub(super) fn clip_area(&self) -> Rect {
        self.clip.area
    }

    /// From Matplotlib's pixels to the surface's, in which y grows downwards.
    pub(super) fn flip(&self) -> Affine {
        Affine::new([1.0, 0.0, 0.0, -1.0, 0.0, self.surface.height().into()])
    }

    pub(super) fn pixels_per_point(&self) -> f64 {
        self.dpi / 72.0
    }

    /// Starts a call. Consecutive calls with one clip share its layers.
    pub(super) fn begin(&mut self, state: &State<'_>, antialias: Antialias) -> Result<()> {
        if antialias != self.antialias {
            self.flush()?;
            self.antialias = antialias;
        }
        let flip = self.flip();
        let rounded = |Rect { x0, y0, x1, y1 }| {
            let [x0, y0, x1, y1] = [x0, y0, x1, y1].map(|value| (value + 0.5).floor());
            Rect::new(x0, y0, x1, y1)
        };
        let flipped = |Rect { x0, y0, x1, y1 }| Rect::from_points((x0, self.area().y1 - y0), (x1, self.area().y1 - y1));
        let area = state.clip_box.map_or(self.area(), |clip| self.area().intersect(rounded(flipped(clip))));
        let path = state.clip_path.map(|(path, transform)| {
            let mut elements: Vec<PathEl> = path.elements(flip * transform).collect();
            if should_snap(state.snap, path.len(), &elements) {
                snap(&mut elements, 0.0);
            }
            elements
        });
        let clip = Clip { area: if area.is_zero_area() { Rect::ZERO } else { area }, path };
        if clip != self.clip {
            self.close_clip()?;
            self.clip = clip;
            self.open_clip()?;
        }
        Ok(())
    }

    /// Draws `pixels` at their own size, with their top left corner on a whole pixel.
    pub(super) fn paste(&mut self, pixels: Surface, [left, top]: [f64; 2], opacity: f32) -> Result<()> {
        /// An image counts as a segment for this many of its pixels, which take about as much memory.
        const PIXELS_IN_A_SEGMENT: usize = 64;
        let frame = Rect::from_origin_size((left, top), (f64::from(pixels.width()), f64::from(pixels.height())));
        let segments = pixels.pixels().len() / PIXELS_IN_A_SEGMENT;
        self.scene.set_transform(Affine::IDENTITY)?;
        self.scene.push_layer(Layer::new().with_opacity(opacity))?;
        let outcome = self.scene.image(Image::new(pixels).with_sampling(Sampling::Nearest), frame);
        self.scene.pop_layer()?;
        outcome?;
        self.account(segments)
    }

    fn open_clip(&mut self) -> Result<()> {
        self.scene.set_transform(Affine::IDENTITY)?;
        if self.clip.area != self.area() {
            self.scene.push_clip(&self.clip.area, Fill::NON_ZERO)?;
            self.open_layers += 1;
        }
        if let Some(elements) = &self.clip.path {
            self.scene.push_clip(&elements.as_slice(), Fill::NON_ZERO)?;
            self.open_layers += 1;
        }
        Ok(())
    }

    fn close_clip(&mut self) -> Result<()> {
        Ok((0..std::mem::take(&mut self.open_layers)).try_for_each(|_| self.scene.pop_layer())?)
    }

    fn empty_scene(&mut self) {
        self.scene.clear();
        self.generation += 1;
        self.pending_segments = 0;
        self.open_layers = 0;
    }
}

/// The last hatch that was drawn, as a paint.
pub struct HatchTile {
    pub vertices: Vec<[f64; 2]>,
    pub color: Color,
    pub width: f64,
    pub pattern: Pattern,
}
