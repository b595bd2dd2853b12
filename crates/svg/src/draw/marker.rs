//! Markers at the vertices of shapes.

use drypoint_scene::kurbo::{Affine, Point, Rect, Size};

use super::{Reader, State};
use crate::css::Style;
use crate::dom::{Element, Tag};
use crate::error::Result;
use crate::geometry::{self, Outline};
use crate::limits::cost;
use crate::values::{Angle, Axis, Length, Link, Overflow};

#[derive(Clone, Copy)]
enum Orientation {
    /// A fixed angle in radians.
    Fixed(f64),
    /// Along the path, turned by this many radians at the path's start.
    Automatic { at_start: f64 },
}

/// A `marker` element, as it is for one shape.
struct Marker<'a> {
    element: Element<'a>,
    style: Style,
    orientation: Orientation,
    /// Its viewport, and the transform from there to a space that has the vertex at its origin.
    frame: Rect,
    to_vertex: Affine,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn markers(&mut self, element: Element<'a>, style: &Style, outline: Outline, state: &State) -> Result {
        let markers = &*style.markers;
        let links = [&markers.start, &markers.middle, &markers.end];
        if links.iter().all(|link| link.is_none()) {
            Ok(())
        } else {
            self.draw_markers(element, style, links, outline, state)
        }
    }

    fn draw_markers(
        &mut self,
        element: Element<'a>,
        style: &Style,
        links: [&Option<Link>; 3],
        outline: Outline,
        state: &State,
    ) -> Result {
        let vertices = outline.vertices(self.coarse_radius(state));
        let Some(last) = vertices.len().checked_sub(1) else { return Ok(()) };
        let shape = |reader: &mut Self, state: &State| reader.shape(element, style, state);
        let draw = |reader: &mut Self, state: &State| {
            for (link, places) in links.into_iter().zip([0..1, 1..last.max(1), last..last + 1]) {
                let Some(link) = link else { continue };
                let Some(marker) = reader.marker(element, style, link, state)? else { continue };
                let is_clipped = marker.style.effects.overflow == Overflow::Hidden;
                reader.enter(marker.element, |reader| {
                    for (index, vertex) in places.clone().zip(&vertices[places]) {
                        let angle = match marker.orientation {
                            Orientation::Fixed(angle) => angle,
                            Orientation::Automatic { at_start } => {
                                vertex.angle() + if index == 0 { at_start } else { 0.0 }
                            }
                        };
                        let placed = Affine::rotate(angle).then_translate(vertex.point.to_vec2()) * marker.to_vertex;
                        let inner = reader.descend(state)?.referenced(state.transform * placed);
                        reader.charge_copy(marker.element)?;
                        reader.session.charge(if is_clipped { 2 * cost::ELEMENT } else { 0 })?;
                        reader.children_in_frame(marker.element, &marker.style, marker.frame, is_clipped, &inner)?;
                    }
                    Ok(())
                })?;
            }
            Ok(())
        };
        self.with_context_paint(style, state, &shape, &draw)
    }

    fn marker(
        &mut self,
        user: Element<'a>,
        user_style: &Style,
        link: &Link,
        state: &State,
    ) -> Result<Option<Marker<'a>>> {
        let Some(element) = self.follow(user, link, "marker", |tag| tag == Tag::Marker) else { return Ok(None) };
        let style = self.tree_style(element)?;
        let side = |name, axis| self.length(element, name, axis, &style, state).unwrap_or(3.0);
        let frame = Size::new(side("markerWidth", Axis::X), side("markerHeight", Axis::Y)).to_rect();
        let view_box = self.view_box(element, &style).unwrap_or(frame);
        let ratio = self.cascade.attribute(element, "preserveAspectRatio", &style).unwrap_or_default();
        let reference = |name, axis: Axis| match element.attribute(name) {
            Some("left" | "top") => 0.0,
            Some("center") => Length::HALF.along(axis, view_box.size()),
            Some("right" | "bottom") => Length::WHOLE.along(axis, view_box.size()),
            _ => self.length(element, name, axis, &style, state).unwrap_or(0.0),
        };
        let anchor =
            geometry::fit(view_box, frame, ratio) * Point::new(reference("refX", Axis::X), reference("refY", Axis::Y));
        let scale = match element.attribute("markerUnits") {
            Some("userSpaceOnUse") => 1.0,
            _ => user_style.painting.stroke_width.0.along(Axis::Diagonal, state.viewport),
        };
        let orientation = match element.attribute("orient") {
            Some("auto") => Orientation::Automatic { at_start: 0.0 },
            Some("auto-start-reverse") => Orientation::Automatic { at_start: std::f64::consts::PI },
            _ => Orientation::Fixed(
                self.cascade.attribute(element, "orient", &style).map_or(0.0, |Angle(degrees)| degrees.to_radians()),
            ),
        };
        let to_vertex = Affine::scale(scale).pre_translate(-anchor.to_vec2());
        Ok(Some(Marker { element, style, orientation, frame, to_vertex }))
    }
}
