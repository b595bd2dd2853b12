//! Clip paths, and the basic shapes of `clip-path`.
//!
//! The children of a `clipPath` are one shape, with no seam where two of them meet. One child is a layer's own clip, and so
//! are several convex ones, which are joined into one path. Any others are added up in a mask.

use drypoint_scene::kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape, Size, Vec2};
use drypoint_scene::{Blend, Fill, Layer, Mask, PathId};

use super::effects::Target;
use super::{Mode, Reader, State};
use crate::css::Style;
use crate::dom::{Element, Tag};
use crate::error::Result;
use crate::geometry::{self, Outline};
use crate::limits::cost;
use crate::values::{BasicShape, ClipPath, Display, Units};

/// How a `clipPath` is drawn.
#[derive(Clone, Copy)]
enum Form {
    /// It has no shape, so it hides everything.
    Empty,
    /// One path, and the transform from its space to that of the `clipPath`.
    Path(PathId, Fill, Affine),
    /// Its children must be drawn into a mask.
    Mask,
}

pub(super) struct StoredClip {
    form: Form,
    /// What its percentages referred to.
    viewport: Size,
}

/// The clips of one element: those that are paths with their transforms, and the `clipPath` elements that need masks.
#[derive(Default)]
struct Clips<'a> {
    paths: Vec<(PathId, Fill, Affine)>,
    masks: Vec<(Element<'a>, Style, Affine)>,
}

impl<'a> Reader<'a> {
    /// Draws `content` inside the clips of `target`, and in `layer` if there is one.
    pub(super) fn with_clip(
        &mut self,
        target: &Target<'a, '_>,
        mut layer: Option<Layer>,
        content: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let Some(clips) = self.clips(target)? else { return Ok(()) };
        let mut open_layers = clips.paths.len();
        for (path, fill, transform) in clips.paths {
            self.canvas.scene.set_transform(transform)?;
            self.canvas.scene.push_layer(layer.take().unwrap_or_default().with_clip(path, fill))?;
        }
        if layer.is_some() || open_layers == 0 && !clips.masks.is_empty() {
            self.canvas.scene.push_layer(layer.unwrap_or_default())?;
            open_layers += 1;
        }
        content(self)?;
        for (clip, style, transform) in clips.masks {
            let state = State { mode: Mode::Coverage, ..self.descend(target.state)?.referenced(transform) };
            self.enter(clip, |reader| {
                reader.canvas.scene.push_mask(Mask::Alpha)?;
                for child in clip.children() {
                    reader.canvas.scene.push_layer(Layer::new().with_blend(Blend::PlusLighter))?;
                    reader.session.charge(cost::ELEMENT)?;
                    reader.element(child, &style, &state)?;
                    reader.canvas.scene.pop_layer()?;
                }
                Ok(reader.canvas.scene.pop_layer()?)
            })?;
        }
        (0..open_layers).try_for_each(|_| Ok(self.canvas.scene.pop_layer()?))
    }

    /// The clip of `target`, that clip's own clip, and so on. The result is `None` if they hide everything.
    fn clips(&mut self, target: &Target<'a, '_>) -> Result<Option<Clips<'a>>> {
        let state = target.state;
        let mut clips = Clips::default();
        let mut followed = Vec::new();
        let mut next = target.style.effects.clip_path.clone();
        while let Some(clip_path) = next.take() {
            let link = match clip_path {
                ClipPath::Url(link) => link,
                ClipPath::Shape(shape, reference) => {
                    let Some(frame) = self.reference_box(reference, state, target.content)? else { return Ok(None) };
                    let (path, fill) = basic_shape(&shape, frame, self.coarse_radius(state));
                    self.session.charge(cost::SEGMENT * path.elements().len() as u64)?;
                    clips.paths.push((self.canvas.scene.add_path(path)?, fill, state.transform));
                    break;
                }
            };
            let Some(clip) = self.follow(target.element, &link, "clip path", |tag| tag == Tag::ClipPath) else { break };
            if followed.contains(&clip.id) || self.active.contains(&clip.id) {
                self.warn(clip, "<clipPath> refers to itself");
                break;
            }
            self.session.charge(cost::ELEMENT * followed.len() as u64)?;
            followed.push(clip.id);

            let style = self.tree_style(clip)?;
            let units = self.cascade.attribute(clip, "clipPathUnits", &style).unwrap_or(Units::UserSpace);
            let Some(to_user) = target.units_to_user(self, units)? else { return Ok(None) };
            let own = self.transform(clip, "transform", &style, state, target.content)?.unwrap_or_default();
            let inner = state.referenced(state.transform * own * to_user);
            match self.clip_form(clip, &style, &inner)? {
                Form::Path(path, fill, transform) if geometry::is_invertible(inner.transform * transform) => {
                    clips.paths.push((path, fill, inner.transform * transform));
                }
                Form::Mask => clips.masks.push((clip, style.clone(), inner.transform)),
                Form::Path(..) | Form::Empty => return Ok(None),
            }
            next.clone_from(&style.effects.clip_path);
        }
        Ok(Some(clips))
    }

    fn clip_form(&mut self, clip: Element<'a>, style: &Style, state: &State) -> Result<Form> {
        if let Some(stored) = self.canvas.clips.get(&clip.id).filter(|stored| stored.viewport == state.viewport) {
            return Ok(stored.form);
        }
        let form = self.find_clip_form(clip, style, state)?;
        self.canvas.clips.insert(clip.id, StoredClip { form, viewport: state.viewport });
        Ok(form)
    }

    fn find_clip_form(&mut self, clip: Element<'a>, clip_style: &Style, state: &State) -> Result<Form> {
        let mut shapes = Vec::new();
        for child in clip.children() {
            self.charge_copy(child)?;
            match child.tag() {
                Tag::Text | Tag::Use => return Ok(Form::Mask),
                tag if !tag.is_shape() || !self.meets_conditions(child) => continue,
                _ => {}
            }
            let style = self.cascade.compute(child, clip_style)?;
            if style.effects.clip_path.is_some() {
                return Ok(Form::Mask);
            }
            if style.effects.display != Display::None && style.is_visible() {
                let content = |reader: &mut Self, state: &State| reader.shape(child, &style, state);
                let transform = self.transform(child, "transform", &style, state, &content)?.unwrap_or_default();
                shapes.push((child, style, transform));
            }
        }
        if let [(child, style, transform)] = &shapes[..] {
            let Some(outline) = self.outline(*child, style, state) else { return Ok(Form::Empty) };
            let path = self.store_outline(*child, style, outline, &state.within(*transform))?;
            return Ok(Form::Path(path, style.painting.fill_with(style.painting.clip_rule), *transform));
        }

        // Convex shapes that all wind the same way cannot cancel one another.
        let mut union = BezPath::new();
        for (child, style, transform) in &shapes {
            let Some(outline) = self.outline(*child, style, state) else { continue };
            let path = *transform * outline.to_path(self.coarse_radius(&state.within(*transform)));
            if !is_convex(&path) {
                return Ok(Form::Mask);
            }
            union.extend(if path.area() < 0.0 { path.reverse_subpaths() } else { path });
        }
        self.session.charge(cost::SEGMENT * union.elements().len() as u64)?;
        let fill = clip_style.painting.fill_with(drypoint_scene::FillRule::NonZero);
        Ok(if union.is_empty() {
            Form::Empty
        } else {
            Form::Path(self.canvas.scene.add_path(union)?, fill, Affine::IDENTITY)
        })
    }
}

/// Whether `path` is one closed contour whose points, with its control points, make a convex polygon.
fn is_convex(path: &BezPath) -> bool {
    let [PathEl::MoveTo(start), segments @ .., PathEl::ClosePath] = path.elements() else { return false };
    let mut points = vec![*start];
    for segment in segments {
        match *segment {
            PathEl::LineTo(end) => points.push(end),
            PathEl::QuadTo(control, end) => points.extend([control, end]),
            PathEl::CurveTo(first, second, end) => points.extend([first, second, end]),
            PathEl::MoveTo(_) | PathEl::ClosePath => return false,
        }
    }
    points.push(*start);
    let sides: Vec<Vec2> = points.windows(2).map(|pair| pair[1] - pair[0]).filter(|&side| side != Vec2::ZERO).collect();
    // A convex polygon turns one way only, and once around.
    let turns =
        sides.iter().zip(sides.iter().cycle().skip(1)).map(|(from, to)| from.cross(*to).atan2(from.dot(*to)).abs());
    turns.sum::<f64>() < std::f64::consts::TAU + 1e-6
}

fn basic_shape(shape: &BasicShape, frame: Rect, coarse_radius: f64) -> (BezPath, Fill) {
    let with_rule = |rule| Fill { rule, ..Fill::NON_ZERO };
    match shape {
        BasicShape::Inset([top, right, bottom, left], radii) => {
            let corner = Point::new(frame.x0 + left.of(frame.width()), frame.y0 + top.of(frame.height()));
            let far = Point::new(frame.x1 - right.of(frame.width()), frame.y1 - bottom.of(frame.height()));
            let inner = Rect::new(corner.x, corner.y, far.x.max(corner.x), far.y.max(corner.y));
            (Outline::Rounded(inner, radii.within(inner)).to_path(coarse_radius), Fill::NON_ZERO)
        }
        BasicShape::Ellipse(ellipse) => {
            let (center, radii) = ellipse.within(frame);
            (Outline::Ellipse(center, radii).to_path(coarse_radius), Fill::NON_ZERO)
        }
        BasicShape::Polygon(rule, points) => {
            let start = points.first().map(|point| PathEl::MoveTo(point.within(frame)));
            (
                start.into_iter().chain(points.iter().map(|point| PathEl::LineTo(point.within(frame)))).collect(),
                with_rule(*rule),
            )
        }
        BasicShape::Path(rule, data) => (
            Affine::translate(frame.origin().to_vec2()) * Outline::Path(&data.0).to_path(coarse_radius),
            with_rule(*rule),
        ),
    }
}
