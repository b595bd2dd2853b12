//! Raster images and SVG images, embedded or linked.

use std::rc::Rc;
use std::sync::Arc;

use drypoint_codecs::decode::{self, Header};
use drypoint_scene::kurbo::{Affine, Insets, Rect, Size};
use drypoint_scene::{Image, Surface};
use foldhash::HashMap;

use super::decode_ahead::DecodedAhead;
use super::root::with_reader;
use super::{Bounds, Mode, Reader, Scope, State};
use crate::css::Style;
use crate::dom::{Element, ElementId, Tag};
use crate::error::Result;
use crate::geometry;
use crate::limits::{MAX_IMAGE_DEPTH, cost};
use crate::links::{self, Sandbox};
use crate::report::excerpt;
use crate::session::with_stack;
use crate::values::{AspectRatio, Axis, ClipInsets};
use crate::{Error, LimitError};

/// How far after an image others are looked for, to be decoded at the same time.
const ELEMENTS_AHEAD: usize = 1000;

#[derive(Clone)]
pub(crate) enum Picture {
    Raster(Arc<Surface>),
    /// The bytes of a document, which is read anew for each use, and its size.
    Svg(Rc<[u8]>, Size),
}

impl Picture {
    pub fn size(&self) -> Size {
        match self {
            Self::Raster(pixels) => Size::new(pixels.width().into(), pixels.height().into()),
            Self::Svg(_, size) => *size,
        }
    }
}

/// The pictures that have been loaded, with `None` for those that cannot be.
#[derive(Default)]
pub(super) struct Images<'a> {
    /// A data URL can be megabytes long, so each element's is compared with the others only once.
    by_element: HashMap<ElementId, Option<Picture>>,
    by_link: HashMap<&'a str, Option<Picture>>,
    ahead: DecodedAhead<'a>,
}

impl<'a> Reader<'a> {
    pub(super) fn image(&mut self, element: Element<'a>, style: &Style, state: &State) -> Result {
        if !style.is_visible() && !matches!(state.mode, Mode::Measure(Bounds::Fill | Bounds::Stroke)) {
            return Ok(());
        }
        let Some(picture) = self.picture(element, element.href(), state)? else { return Ok(()) };
        // A side that is not given follows the other in the picture's proportions.
        let natural = picture.size();
        let width = self.geometry_length(element, style.geometry.width.length(), "width", Axis::X, style, state);
        let height = self.geometry_length(element, style.geometry.height.length(), "height", Axis::Y, style, state);
        let scale =
            width.map(|width| width / natural.width).or(height.map(|height| height / natural.height)).unwrap_or(1.0);
        let size = [width.unwrap_or(natural.width * scale), height.unwrap_or(natural.height * scale)];
        let Some(frame) = self.geometry_frame(element, style, state, size.map(Some)) else { return Ok(()) };
        let ratio = self.cascade.attribute(element, "preserveAspectRatio", style).unwrap_or_default();
        let clip = style
            .effects
            .clip
            .0
            .map(|ClipInsets([top, right, bottom, left])| frame - Insets::new(left, top, right, bottom));
        self.clipped_to(clip.as_ref(), state, |reader| reader.draw_picture(&picture, frame, ratio, style, state))
    }

    /// Draws `picture`, fitted into `frame` and cut off at it.
    pub fn draw_picture(
        &mut self,
        picture: &Picture,
        frame: Rect,
        ratio: AspectRatio,
        style: &Style,
        state: &State,
    ) -> Result {
        let whole = picture.size().to_rect();
        let fit = geometry::fit(whole, frame, ratio);
        let visible = fit.transform_rect_bbox(whole).intersect(frame);
        match picture {
            _ if state.is_measuring() => self.add_bounds(Some(frame), state),
            _ if !geometry::is_invertible(state.transform * fit) => {}
            Picture::Raster(pixels) => {
                let image =
                    Image::new(pixels.clone()).with_sampling(style.painting.image_rendering).with_transform(fit);
                self.canvas.scene.set_transform(state.transform)?;
                self.canvas.scene.fill(&visible, image)?;
            }
            Picture::Svg(bytes, _) => self.clipped_to(Some(&visible), state, |reader| {
                reader.draw_document(bytes, &state.within(fit), |inner, state| inner.page(state))
            })?,
        }
        Ok(())
    }

    /// Draws the element `glyphN` of a font's SVG document.
    pub fn draw_svg_glyph(&mut self, document: &[u8], glyph: u32, state: &State) -> Result {
        let drawn = self.draw_document(document, state, |inner, state| {
            let Some(element) = inner.dom.by_id(&format!("glyph{glyph}")) else { return Ok(()) };
            let parent = element.parent().map_or(Ok(inner.outer_style.clone()), |parent| inner.tree_style(parent))?;
            inner.element(element, &parent, state)
        });
        // A damaged glyph is left out, as it is from any other kind of font.
        drawn.or_else(|error| if error.stops_the_file() { Err(error) } else { Ok(()) })
    }

    /// Reads another document, and lets `draw` add to the scene in hand with its reader.
    fn draw_document(
        &mut self,
        bytes: &[u8],
        state: &State,
        draw: impl FnOnce(&mut Reader, &State) -> Result,
    ) -> Result {
        let (session, image_depth) = (self.session, self.image_depth);
        let canvas = &mut self.canvas;
        read_image(session, bytes, image_depth, |inner| {
            let inner_state =
                State { transform: state.transform, depth: state.depth, scope: Scope::All, ..inner.root_state() };
            // Its own page is the space of its strokes that do not scale.
            inner.canvas.to_page = Affine::inverse(state.transform);
            std::mem::swap(&mut inner.canvas.scene, &mut canvas.scene);
            let result = draw(inner, &inner_state);
            std::mem::swap(&mut inner.canvas.scene, &mut canvas.scene);
            result
        })
    }

    /// The picture that `element` links to. One that cannot be had is reported.
    pub fn picture(&mut self, element: Element<'a>, link: Option<&'a str>, state: &State) -> Result<Option<Picture>> {
        self.descend(state)?;
        if let Some(known) = self.images.by_element.get(&element.id) {
            return Ok(known.clone());
        }
        let Some(link) = link.and_then(trimmed) else { return Ok(None) };
        let picture = match self.images.by_link.get(link) {
            Some(known) => known.clone(),
            None => {
                let picture = self.load_picture(element, link)?;
                self.images.by_link.entry(link).or_insert(picture).clone()
            }
        };
        Ok(self.images.by_element.entry(element.id).or_insert(picture).clone())
    }

    fn load_picture(&mut self, element: Element, link: &str) -> Result<Option<Picture>> {
        let session = self.session;
        let omit = |why: &dyn std::fmt::Display| {
            session.report.omit(element.place(), format_args!("the image {} cannot be decoded: {why}", excerpt(link)));
            Ok(None)
        };
        let (embedded, linked);
        let bytes: &[u8] = if links::is_data_url(link) {
            let Some(bytes) = links::decode_data_url(link) else { return omit(&"its data URL is not valid") };
            embedded = bytes;
            &embedded
        } else if let Some(path) = self.sandbox.find(link) {
            linked = self.session.read(path)?;
            &linked
        } else {
            let why = match self.image_depth {
                0 => "it is not a file under the SVG's own folder or an allowed one",
                _ => "an SVG image cannot link to other files",
            };
            self.warn(element, format_args!("the image {} is left out: {why}", excerpt(link)));
            return Ok(None);
        };
        match Header::read(bytes) {
            Ok(header) => {
                self.session.charge_pixels(header.pixels())?;
                let dom = self.dom;
                let Images { by_link, ahead, .. } = &mut self.images;
                let nearby = (element.id + 1..dom.len() as ElementId).take(ELEMENTS_AHEAD).map(|id| dom.get(id));
                let following = nearby.filter(|next| next.tag() == Tag::Image).filter_map(|next| trimmed(next.href()?));
                let following = following.filter(|next| !by_link.contains_key(next));
                ahead
                    .decode(link, (header, bytes), following, self.sandbox, session.options)
                    .map_or_else(|error| omit(&error), |pixels| Ok(Some(Picture::Raster(pixels.into()))))
            }
            Err(decode::Error::UnknownFormat) => {
                match read_image(self.session, bytes, self.image_depth, |inner| Ok(inner.cascade.page())) {
                    Ok(size) => Ok(Some(Picture::Svg(bytes.into(), size))),
                    Err(error) if error.stops_the_file() => Err(error),
                    Err(Error::Size) => Ok(None),
                    Err(_) => omit(&"it is not a valid PNG, JPEG, GIF, WebP or SVG file"),
                }
            }
            Err(error) => omit(&error),
        }
    }
}

fn trimmed(link: &str) -> Option<&str> {
    Some(link.trim_ascii()).filter(|link| !link.is_empty())
}

/// Reads an SVG image of a document that is itself inside `outer_depth` others. It may link to nothing.
fn read_image<T>(
    session: &crate::session::Session,
    bytes: &[u8],
    outer_depth: u32,
    draw: impl FnOnce(&mut Reader) -> Result<T>,
) -> Result<T> {
    if outer_depth >= MAX_IMAGE_DEPTH {
        return Err(LimitError::ImageDepth(MAX_IMAGE_DEPTH).into());
    }
    session.charge(4 * cost::SCENE)?;
    with_stack(|| with_reader(session, bytes, Sandbox::CLOSED, outer_depth + 1, draw))
}

impl Error {
    /// True unless it is only a fault in an image, around which the rest of the file can be drawn.
    fn stops_the_file(&self) -> bool {
        matches!(self, Self::Limit(_) | Self::Cancelled(_) | Self::NoFonts | Self::Scene(_))
    }
}
