//! The size of a document's image, and the document's place on it.

use std::borrow::Cow;
use std::str::FromStr;

use drypoint_scene::kurbo::{Affine, Rect, Vec2};
use drypoint_scene::{Fill, Scene};

use super::error::{Error, MAX_SIDE};

/// What to do when the requested width and height do not have the document's aspect ratio.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FitMode {
    /// The image keeps the document's aspect ratio, and is as large as fits in the requested size.
    #[default]
    Contain,
    /// The image has exactly the requested size. The whole document is centred in it, with margins on two sides.
    Pad,
    /// The image has exactly the requested size. The document fills it, and is cropped on two sides.
    Cover,
    /// The image has exactly the requested size. The whole document is stretched to fill it.
    Stretch,
}

impl FromStr for FitMode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "contain" => Ok(Self::Contain),
            "pad" => Ok(Self::Pad),
            "cover" => Ok(Self::Cover),
            "stretch" => Ok(Self::Stretch),
            _ => Err(Error::Fit("the ways to fit are contain, pad, cover and stretch")),
        }
    }
}

/// How large to draw a document. With nothing set, a CSS pixel is one pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    /// The width in pixels. If a height or a zoom is also set, it is a maximum.
    pub width: Option<u32>,
    /// The height in pixels. If a width or a zoom is also set, it is a maximum.
    pub height: Option<u32>,
    /// The number of pixels for each CSS pixel. If a width or a height is also set, it is a maximum.
    pub zoom: Option<f32>,
    /// The vertical zoom, if it differs from the horizontal one.
    pub vertical_zoom: Option<f32>,
    /// How to fit the document to the size. Every mode but the default needs both a width and a height.
    pub mode: FitMode,
    /// The width and height of a page. If it is set, the image has this size, and the drawing is placed on it.
    pub page: Option<[u32; 2]>,
    /// How far right and down the document is moved, in pixels.
    pub offset: [f32; 2],
}

/// An image's size, and the place of a document on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Canvas {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// The transform from the document's coordinates to pixels.
    pub transform: Affine,
    /// The pixels that show the document. The rest of the image is margins.
    pub content: Rect,
}

impl Fit {
    /// Fits the document to this width in pixels.
    pub fn width(width: u32) -> Self {
        Self { width: Some(width), ..Self::default() }
    }

    /// Fits the document to this size. The image has exactly this size unless `mode` is [`FitMode::Contain`].
    pub fn size(width: u32, height: u32, mode: FitMode) -> Self {
        Self { width: Some(width), height: Some(height), mode, ..Self::default() }
    }

    /// Returns a copy of this fit for each entry of the lists, with that entry's width, height and zoom. A list with
    /// one entry applies to every copy, and an empty list leaves its field unchanged.
    pub fn series(self, widths: &[u32], heights: &[u32], zooms: &[f32]) -> Result<Vec<Self>, Error> {
        fn entry<T: Copy>(list: &[T], index: usize) -> Option<T> {
            list.get(index).or(list.first()).copied()
        }
        let lengths = [widths.len(), heights.len(), zooms.len()];
        let count = lengths.into_iter().fold(1, usize::max);
        if lengths.iter().any(|&length| length > 1 && length != count) {
            return Err(Error::Fit("lists of widths, heights and zooms must be equally long, or have one entry"));
        }
        let size = |index| Self {
            width: entry(widths, index).or(self.width),
            height: entry(heights, index).or(self.height),
            zoom: entry(zooms, index).or(self.zoom),
            ..self
        };
        (0..count).map(size).map(|fit| fit.check().map(|()| fit)).collect()
    }

    /// The zoom across and down, if there is one.
    pub(super) fn zooms(self) -> Option<Vec2> {
        let across = self.zoom.or(self.vertical_zoom.map(|_| 1.0))?;
        Some(Vec2::new(across.into(), self.vertical_zoom.unwrap_or(across).into()))
    }

    fn check(self) -> Result<(), Error> {
        if self.mode != FitMode::Contain && (self.width.is_none() || self.height.is_none()) {
            Err(Error::Fit("pad, cover and stretch need both a width and a height"))
        } else if matches!(self.mode, FitMode::Cover | FitMode::Stretch) && self.zooms().is_some() {
            Err(Error::Fit("cover and stretch take no zoom"))
        } else if !self.offset.iter().all(|distance| distance.is_finite()) {
            Err(Error::Fit("an offset must be finite"))
        } else {
            Ok(())
        }
    }

    /// Works out the size of the image that shows `area`, and the transform to it.
    pub fn canvas(self, area: Rect) -> Result<Canvas, Error> {
        self.check()?;
        let drawn = self.drawn_size(area.size().to_vec2());
        if !(drawn.x > 0.0 && drawn.y > 0.0) {
            return Err(Error::Empty);
        }
        let whole = Vec2::new(whole_pixels(drawn.x), whole_pixels(drawn.y));
        let frame = match (self.mode, self.width.zip(self.height)) {
            (FitMode::Contain, _) | (_, None) => whole,
            (_, Some((width, height))) => Vec2::new(width.into(), height.into()),
        };
        let size = self.page.map_or(frame, |[width, height]| Vec2::new(width.into(), height.into()));
        if size.x.max(size.y) > MAX_SIDE.into() || !drawn.is_finite() {
            return Err(Error::Side { width: size.x as f32, height: size.y as f32 });
        }

        // The document is centred by whole pixels, so that edges which lie on the pixel grid stay sharp.
        let centring = ((frame - whole) / 2.0).trunc();
        let offset = Vec2::new(self.offset[0].into(), self.offset[1].into());
        let rect = |corner: Vec2, size: Vec2| Rect::from_origin_size(corner.to_point(), size.to_size());
        let content = (rect(centring, whole).intersect(rect(Vec2::ZERO, frame)) + offset).expand();
        let scale = Affine::scale_non_uniform(drawn.x / area.width(), drawn.y / area.height());
        Ok(Canvas {
            width: size.x as u32,
            height: size.y as u32,
            transform: scale.pre_translate(-area.origin().to_vec2()).then_translate(centring + offset),
            content: content.intersect(rect(Vec2::ZERO, size)),
        })
    }

    /// The size in pixels at which a document of the size `own` is drawn.
    fn drawn_size(self, own: Vec2) -> Vec2 {
        let zoomed = self.zooms().map_or(own, |zoom| Vec2::new(own.x * zoom.x, own.y * zoom.y));
        let across = self.width.map(|width| f64::from(width) / zoomed.x);
        let down = self.height.map(|height| f64::from(height) / zoomed.y);
        match (self.mode, across.zip(down)) {
            (FitMode::Stretch, Some((across, down))) => Vec2::new(zoomed.x * across, zoomed.y * down),
            (FitMode::Cover, Some((across, down))) => zoomed * across.max(down),
            _ => {
                zoomed * [across, down, self.zooms().map(|_| 1.0)].into_iter().flatten().reduce(f64::min).unwrap_or(1.0)
            }
        }
    }
}

/// Rounds a length in pixels up, unless the last row or column would be almost empty. This allows for files that round
/// their own sizes: 460.8 pt by 345.6 pt, or 16.933 cm by 12.7 cm, is not exactly 4:3.
pub fn whole_pixels(length: f64) -> f64 {
    const SLIVER: f64 = 0.02;
    (length * (1.0 - 2.0 * f64::from(f32::EPSILON)) - SLIVER).ceil().max(1.0)
}

impl Canvas {
    /// Returns the width times the height.
    pub fn pixels(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Returns the scene to draw on this canvas. A scene may extend beyond its document's area, so if the canvas has
    /// margins, the result is a copy that is clipped to [`content`](Self::content).
    pub fn clip<'a>(&self, scene: &'a Scene) -> Result<Cow<'a, Scene>, drypoint_raster::Error> {
        if self.content.area() == self.pixels() as f64 {
            return Ok(Cow::Borrowed(scene));
        }
        let mut clipped = Scene::new();
        let area = self.transform.inverse().transform_rect_bbox(self.content);
        clipped.push_non_isolating_clip(&area, Fill::NON_ZERO.with_antialias(false))?;
        clipped.append(scene)?;
        clipped.pop_layer()?;
        Ok(Cow::Owned(clipped))
    }
}
