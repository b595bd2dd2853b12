//! The walk over the tree, which draws each element into the scene as it reaches it.
//!
//! The same walk also measures: in [`Mode::Measure`] each shape adds to a rectangle and not to the scene. So there is one
//! definition of what an element holds, and bounds cost nothing unless something asks for them.

mod clip;
mod decode_ahead;
mod effects;
mod filter;
mod gradient;
mod html;
mod image;
mod marker;
mod paint;
mod pattern;
mod primitives;
mod root;
mod shape;
mod structure;
mod text;

use std::rc::Rc;
use std::sync::Arc;

use drypoint_scene::kurbo::{Affine, Rect, Shape, Size};
use drypoint_scene::{Fill, Scene, Stop};
use drypoint_text::GlyphPainter;
pub(crate) use effects::Content;
use foldhash::{HashMap, HashSet};
pub(crate) use image::Picture;
pub(crate) use paint::{FindBounds, Ink, Side};
pub(crate) use root::document;

use crate::LimitError;
use crate::css::{Cascade, Fonts, Style};
use crate::dom::{Dom, Element, ElementId, Tag};
use crate::error::Result;
use crate::geometry::{self, PathWalker};
use crate::limits::{MAX_SCENE_DEPTH, cost};
use crate::links::Sandbox;
use crate::report::excerpt;
use crate::session::Session;
use crate::values::{Axis, Length, Link};

/// What a walk is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Paint,
    /// Fills shapes with white, and nothing else, for a clip path.
    Coverage,
    Measure(Bounds),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bounds {
    /// SVG's object bounding box, of geometry alone.
    Fill,
    /// Geometry and strokes.
    Stroke,
    /// All that is visible, with markers and filter regions.
    Ink,
}

/// Which part of the tree a walk draws. The ancestors of the element that it names give only their transforms and styles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    All,
    Only(ElementId),
    /// All that comes before this element, which is its backdrop.
    Before(ElementId),
}

/// What an element gets from the walk above it, apart from its style.
#[derive(Clone, Copy)]
pub(crate) struct State<'s> {
    /// From the user space to the space of the scene that is being built.
    pub transform: Affine,
    /// What percentages refer to.
    pub viewport: Size,
    pub mode: Mode,
    pub scope: Scope,
    /// How many elements and references lead here.
    pub depth: u32,
    /// True if a reference leads here, so that the file's length does not account for the work.
    pub is_copy: bool,
    /// The width and height that a `use` gives the `svg` or `symbol` that it refers to.
    pub use_size: [Option<f64>; 2],
    pub context: Option<&'s paint::ContextPaint<'s>>,
    pub backdrop: Option<&'s filter::Backdrop<'s>>,
}

impl State<'_> {
    /// The state in which the element that a reference names is drawn, under `transform`.
    pub fn referenced(&self, transform: Affine) -> Self {
        Self { transform, scope: Scope::All, is_copy: true, use_size: [None; 2], backdrop: None, ..*self }
    }

    /// The same state in the space that `transform` leads from to this user space.
    #[inline]
    pub fn within(&self, transform: Affine) -> Self {
        Self { transform: self.transform * transform, ..*self }
    }

    pub fn is_measuring(&self) -> bool {
        matches!(self.mode, Mode::Measure(_))
    }
}

/// One scene that is being built, and what has been stored in it to be used again.
#[derive(Default)]
pub(crate) struct Canvas {
    pub scene: Scene,
    /// From this scene's space to the page's.
    pub to_page: Affine,
    pub glyphs: GlyphPainter,
    outlines: HashMap<ElementId, shape::StoredOutline>,
    clips: HashMap<ElementId, clip::StoredClip>,
}

/// Draws one document.
pub(crate) struct Reader<'a> {
    pub session: &'a Session<'a>,
    pub dom: &'a Dom<'a>,
    pub fonts: &'a Fonts<'a>,
    pub cascade: Cascade<'a>,
    pub canvas: Canvas,
    pub text_paths: HashMap<ElementId, Rc<PathWalker>>,
    /// Whether the text of the file has the words for floats or grids in it.
    pub mentions_unsupported_layout: std::cell::OnceCell<bool>,
    sandbox: Sandbox<'a>,
    /// How many SVG images this document lies inside.
    image_depth: u32,
    /// What the root element inherits.
    outer_style: Style,
    /// The bounds that a measuring walk has found so far.
    measured: Option<Rect>,
    /// While it is `Some`, a measuring walk lists the bounds of each element that has an id.
    id_bounds: Option<Vec<(ElementId, Rect)>>,
    /// The elements whose references are being followed, so that a reference back to one of them is a cycle.
    active: HashSet<ElementId>,
    /// Whether `context-fill` or `context-stroke` stands anywhere in the file.
    has_context_paint: bool,
    /// The styles that elements have where they stand in the tree, which is what gradients, masks and their kin inherit.
    tree_styles: HashMap<ElementId, Style>,
    gradients: HashMap<ElementId, Rc<gradient::GradientElement>>,
    stops: HashMap<ElementId, Rc<[Stop]>>,
    tiles: HashMap<pattern::TileKey, Arc<Scene>>,
    images: image::Images<'a>,
}

impl<'a> Reader<'a> {
    /// The style that `element` has where it stands in the tree.
    pub fn tree_style(&mut self, element: Element<'a>) -> Result<Style> {
        let lineage = std::iter::successors(Some(element), |element| element.parent());
        let unknown: Vec<_> = lineage.take_while(|element| !self.tree_styles.contains_key(&element.id)).collect();
        let known = unknown.last().map_or(Some(element), |highest| highest.parent());
        let mut style = known.map_or(&self.outer_style, |known| &self.tree_styles[&known.id]).clone();
        for element in unknown.into_iter().rev() {
            style = self.cascade.compute(element, &style)?;
            self.tree_styles.insert(element.id, style.clone());
        }
        Ok(style)
    }

    /// The length in an attribute, in user units.
    #[inline]
    pub fn length(&self, element: Element, name: &str, axis: Axis, style: &Style, state: &State) -> Option<f64> {
        self.cascade.attribute::<Length>(element, name, style).map(|length| length.along(axis, state.viewport))
    }

    /// Charges for reading `element` again.
    pub fn charge_copy(&self, element: Element) -> Result {
        // An image is decoded once, however long its data URL.
        let is_image = element.tag() == Tag::Image || element.tag() == Tag::OtherSvg;
        let attributes = element.node().attributes().filter(|attribute| !is_image || attribute.name() != "href");
        self.session.charge(cost::ELEMENT + attributes.map(|attribute| attribute.value().len() as u64 + 4).sum::<u64>())
    }

    /// The state one level further down.
    #[inline]
    pub fn descend<'s>(&self, state: &State<'s>) -> Result<State<'s>> {
        let limit = self.session.options.limits.depth;
        if state.depth >= limit {
            Err(LimitError::Depth(limit).into())
        } else {
            Ok(State { depth: state.depth + 1, ..*state })
        }
    }

    /// The element that `link` names, if it is of a kind that `accepts` takes. Anything else is reported at `user`.
    pub fn follow(&self, user: Element, link: &Link, kind: &str, accepts: impl Fn(Tag) -> bool) -> Option<Element<'a>> {
        let target = match link {
            Link::Element(id) => self.dom.get(*id),
            Link::Broken(url) => {
                self.warn(user, format_args!("the {kind} {} is not in the file", excerpt(url)));
                return None;
            }
        };
        if !accepts(target.tag()) {
            self.warn(user, format_args!("<{}> cannot be drawn as a {kind}", target.name()));
        }
        accepts(target.tag()).then_some(target)
    }

    /// Runs `draw` while the reference to `target` is being followed. In a cycle it gives `None` instead.
    pub fn enter<T>(&mut self, target: Element, draw: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if !self.active.insert(target.id) {
            self.warn(target, format_args!("<{}> refers to itself", target.name()));
            return Ok(None);
        }
        let result = draw(self);
        self.active.remove(&target.id);
        result.map(Some)
    }

    /// `element` and the elements of a kind that `accepts` takes from which it inherits attributes through `href`.
    fn templates(&self, element: Element<'a>, accepts: impl Fn(Tag) -> bool) -> Result<Vec<Element<'a>>> {
        let mut chain = vec![element];
        self.charge_copy(element)?;
        while let Some(next) = chain[chain.len() - 1].target().filter(|next| accepts(next.tag()))
            && chain.iter().all(|known| known.id != next.id)
        {
            self.charge_copy(next)?;
            chain.push(next);
            let limit = self.session.options.limits.depth;
            if chain.len() > limit as usize {
                return Err(LimitError::Depth(limit).into());
            }
        }
        Ok(chain)
    }

    pub fn warn(&self, element: Element, message: impl std::fmt::Display) {
        self.session.report.warn(element.place(), message);
    }

    /// Builds a scene of its own with `draw`. `transform` leads from its space to that of the scene in hand.
    pub fn nested_scene(&mut self, transform: Affine, draw: impl FnOnce(&mut Self) -> Result) -> Result<Arc<Scene>> {
        self.session.charge(cost::SCENE)?;
        let inner = Canvas { to_page: self.canvas.to_page * transform, ..Canvas::default() };
        let outer = std::mem::replace(&mut self.canvas, inner);
        let result = draw(self);
        let scene = std::mem::replace(&mut self.canvas, outer).scene;
        result?;
        if scene.nesting() >= MAX_SCENE_DEPTH as usize {
            Err(LimitError::SceneDepth(MAX_SCENE_DEPTH).into())
        } else {
            Ok(scene.into())
        }
    }

    /// The bounds of `content` in the user space of `state`.
    pub fn measure(&mut self, bounds: Bounds, state: &State, content: &Content<'a, '_>) -> Result<Option<Rect>> {
        let outer = self.measured.take();
        let id_bounds = self.id_bounds.take();
        let result = content(self, &State { transform: Affine::IDENTITY, mode: Mode::Measure(bounds), ..*state });
        self.id_bounds = id_bounds;
        let measured = std::mem::replace(&mut self.measured, outer);
        result.map(|()| measured)
    }

    /// Adds a rectangle of the user space to what a measuring walk has found.
    pub fn add_bounds(&mut self, bounds: Option<Rect>, state: &State) {
        self.measured =
            geometry::union(self.measured, bounds.map(|bounds| state.transform.transform_rect_bbox(bounds)));
    }

    /// Draws `content` so that it shows only inside `area`, if there is one.
    pub fn clipped_to(
        &mut self,
        area: Option<&impl Shape>,
        state: &State,
        content: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let Some(area) = area.filter(|_| !state.is_measuring()) else { return content(self) };
        self.canvas.scene.set_transform(state.transform)?;
        self.canvas.scene.push_non_isolating_clip(area, Fill::NON_ZERO)?;
        content(self)?;
        Ok(self.canvas.scene.pop_layer()?)
    }
}
