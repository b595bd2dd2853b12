//! Painting a tree of boxes that has been laid out.

use std::cell::RefCell;
use std::ops::Range;

use drypoint_scene::kurbo::{Affine, Circle, Insets, Line as Segment, Point, Rect, Size, Vec2};
use drypoint_scene::{Color, Fill, Stroke};
use taffy::NodeId;

use super::frame::Rounded;
use super::inline::{Inline, ItemKind, Marker, ShapedMarker, Span};
use super::lines::{Line, Lines, SLACK};
use super::tree::{Kind, Tree};
use crate::css::Style;
use crate::draw::text::PlacedGlyph;
use crate::draw::{Bounds, Mode, Reader, State};
use crate::error::Result;
use crate::geometry;
use crate::limits::cost;
use crate::session::with_stack;
use crate::values::{self, AspectRatio, LineStyle, ListStyle, Overflow, Position, TextOverflow};

pub(super) fn paint<'a>(reader: &mut Reader<'a>, tree: Tree<'a>, root: NodeId, state: &State) -> Result {
    Painter { tree: tree.into() }.node(reader, root, Point::ORIGIN, state)
}

struct Painter<'a> {
    /// The boxes in lines of text are laid out once more as they are painted, at the width that their lines ended up with.
    tree: RefCell<Tree<'a>>,
}

impl<'a> Painter<'a> {
    /// Paints a box whose border has its top left corner at `origin`.
    fn node(&self, reader: &mut Reader<'a>, id: NodeId, origin: Point, state: &State) -> Result {
        let tree = self.tree.borrow();
        let node = &tree[id];
        let rect =
            Rect::from_origin_size(origin, Size::new(node.layout.size.width.into(), node.layout.size.height.into()));
        let own = (!node.is_anonymous).then(|| (node.element, node.style.clone()));
        drop(tree);
        let content = |reader: &mut Reader<'a>, state: &State| with_stack(|| self.content(reader, id, rect, state));
        let Some((element, style)) = own.filter(|_| rect.is_finite()) else {
            return if rect.is_finite() { content(reader, state) } else { Ok(()) };
        };
        let mut state = *state;
        if let Some(transform) = style.transform(|| None) {
            let center = style.transforms.origin.0.unwrap_or(Position::CENTER).within(rect);
            state.transform *= values::about(transform.resolve(rect.size()), center);
        }
        if geometry::is_invertible(state.transform) {
            reader.with_effects(element, &style, &state, &content)
        } else {
            Ok(())
        }
    }

    fn content(&self, reader: &mut Reader<'a>, id: NodeId, rect: Rect, state: &State) -> Result {
        if let Mode::Measure(Bounds::Fill | Bounds::Stroke) = state.mode {
            reader.add_bounds(Some(rect), state);
            return Ok(());
        }
        let tree = self.tree.borrow();
        let node = &tree[id];
        let element = node.element;
        let style = node.style.clone();
        let kind = node.kind.clone();
        let clip =
            node.clips().then(|| Rounded::new(reader, &style, rect, state).inset(style.border_widths()).to_path());
        let inside = rect.origin() + Vec2::new(0.0, node.content_shift.into());
        let in_flow = node.children.iter().filter(|&&child| !tree[child].box_style.position.is_out_of_flow());
        let place = |&child: &NodeId| {
            (child, inside + Vec2::new(tree[child].layout.location.x.into(), tree[child].layout.location.y.into()))
        };
        let mut children: Vec<(NodeId, Point)> = in_flow.chain(&node.positioned).map(place).collect();
        if !node.is_anonymous {
            reader.paint_frame(&style, rect, state)?;
        }
        if let Kind::Cells(grid) = &kind {
            for (cell, &(_, origin)) in grid.cells.iter().zip(&children) {
                let size = tree[cell.node].layout.size;
                let area = Rect::from_origin_size(origin, Size::new(size.width.into(), size.height.into())).round();
                grid.rows[cell.rows.start].iter().try_for_each(|row| reader.background(row, area, &area, state))?;
            }
        }
        children.sort_by_key(|&(child, _)| tree[child].stacking_level());
        drop(tree);

        reader.clipped_to(clip.as_ref(), state, |reader| match &kind {
            Kind::Lines(inline) => self.lines(reader, inline, rect, state),
            Kind::Turned => {
                let turn = Affine::translate((rect.x1, rect.y0)) * values::rotation(90.0);
                self.node(reader, children[0].0, Point::ORIGIN, &state.within(turn))
            }
            Kind::Replaced(picture, _) => {
                let [top, _, bottom, _] = style.border_widths();
                let [left, right] = style.inline_edges();
                let frame = rect
                    - Insets::new(
                        left,
                        top + style.layout.padding_top.0.pixels,
                        right,
                        bottom + style.layout.padding_bottom.0.pixels,
                    );
                match picture {
                    Some(picture) if style.is_visible() => {
                        reader.draw_picture(picture, frame, AspectRatio { align: None, slices: false }, &style, state)
                    }
                    None if element.tag() == crate::dom::Tag::Svg => {
                        let inner = reader.descend(state)?;
                        reader.children_in_frame(element, &style, frame, false, &inner)
                    }
                    _ => Ok(()),
                }
            }
            Kind::Block | Kind::Flex | Kind::Cells(_) => {
                children.iter().try_for_each(|&(child, origin)| self.node(reader, child, origin, state))
            }
        })
    }

    fn lines(&self, reader: &mut Reader<'a>, inline: &Inline<'a>, rect: Rect, state: &State) -> Result {
        let lines = self.tree.borrow_mut().lines(inline, rect.width());
        self.tree.borrow_mut().take_outcome()?;
        let is_framed = |span: &&Span| !std::rc::Rc::ptr_eq(&span.style.frame, &reader.cascade.initial.frame);
        let framed: Vec<&Span> = inline.spans[1..].iter().filter(is_framed).collect();
        for (index, line) in lines.lines.iter().enumerate() {
            // Browsers put the baseline of horizontal text on a whole pixel.
            let start = Point::new(rect.x0 + line.left, (rect.y0 + line.baseline).round());
            if let Some(marker) = inline.marker.as_ref().filter(|_| index == 0) {
                let end = if marker.inside_width() > 0.0 { start.x } else { rect.x0 };
                paint_marker(reader, marker, Point::new(end - marker.width, start.y), state)?;
            }
            let mut places = place_items(inline, &lines, line, start.x);
            end_with_ellipsis(reader, inline, &mut places, Point::new(rect.x1, start.y), state)?;
            reader.session.charge(cost::STEP * (framed.len() * places.len()) as u64)?;
            for span in &framed {
                paint_span_frame(reader, span, &places, start.y, state)?;
            }
            for run in places.chunk_by(|a, b| inline.items[a.0].span == inline.items[b.0].span) {
                paint_text(reader, inline, run, start.y, state)?;
            }
            for (item, across) in places {
                if let ItemKind::Atomic(index) = inline.items[item].kind {
                    let atomic = lines.atomics[index];
                    let origin = Point::new(across.start + atomic.left_margin, rect.y0 + line.baseline - atomic.top);
                    self.node(reader, inline.atomics[index], origin, state)?;
                }
            }
        }
        Ok(())
    }
}

/// An item of a line, and where it starts and ends along the line.
type Place = (usize, Range<f64>);

/// The items of `line` from left to right, starting at `left`.
fn place_items(inline: &Inline, lines: &Lines, line: &Line, left: f64) -> Vec<Place> {
    let mut pen = left;
    let place = |index: usize| {
        let item = &inline.items[index];
        let width = match item.kind {
            ItemKind::Atomic(atomic) => lines.atomics[atomic].width,
            ItemKind::HangingSpace => item.advance + line.stretch,
            ItemKind::Text | ItemKind::Break => item.advance,
        };
        let start = pen + item.edges[0];
        pen = start + width + item.edges[1];
        (index, start..start + width)
    };
    inline.paragraph.visual_order(line.items.clone()).map(place).collect()
}

/// Where `text-overflow` asks for it, replaces the items that pass the `end` of the baseline with an ellipsis.
fn end_with_ellipsis(
    reader: &mut Reader,
    inline: &Inline,
    places: &mut Vec<Place>,
    end: Point,
    state: &State,
) -> Result {
    let Span { element, style, .. } = &inline.spans[0];
    let is_wanted = style.layout.text_overflow == TextOverflow::Ellipsis && style.effects.overflow != Overflow::Visible;
    if !is_wanted || places.last().is_none_or(|(_, across)| across.end <= end.x + SLACK) {
        return Ok(());
    }
    let ellipsis = ShapedMarker::new(reader, *element, Marker { style: style.clone(), text: "…".into() })?;
    // The first item stays even if there is no room for it.
    places.truncate(places.partition_point(|(_, across)| across.end + ellipsis.width <= end.x).max(1));
    paint_marker(reader, &ellipsis, Point::new(places[places.len() - 1].1.end, end.y), state)
}

/// Paints the background and the border of the part of an inline element that is on one line.
fn paint_span_frame(reader: &mut Reader, span: &Span, places: &[Place], baseline: f64, state: &State) -> Result {
    let mut own = places.iter().filter(|(item, _)| span.items.contains(item));
    let Some((first, last)) = own.next().map(|first| (first, own.next_back().unwrap_or(first))) else { return Ok(()) };
    let style = &span.style;
    let [left, right] = style.inline_edges();
    let [top, _, bottom, _] = style.border_widths();
    let [ascent, descent] = span.font.map_or([0.0; 2], |font| font.rounded_extent());
    let rect = Rect::new(
        first.1.start - if first.0 == span.items.start { left } else { 0.0 },
        baseline + span.baseline - ascent - top - style.layout.padding_top.0.pixels,
        last.1.end + if last.0 + 1 == span.items.end { right } else { 0.0 },
        baseline + span.baseline + descent + bottom + style.layout.padding_bottom.0.pixels,
    );
    reader.paint_frame(style, rect, state)
}

/// Paints items of one span that are next to one another, with their shadows and decorations.
fn paint_text(reader: &mut Reader, inline: &Inline, run: &[Place], baseline: f64, state: &State) -> Result {
    let span = &inline.spans[inline.items[run[0].0].span];
    let Some(font) = span.font.filter(|_| span.style.is_visible()) else { return Ok(()) };
    let baseline = baseline + span.baseline.round();
    let mut glyphs = Vec::with_capacity(run.len());
    for (item, across) in run {
        let transform = Affine::new([font.size, 0.0, 0.0, font.size, across.start, baseline]);
        let cluster = &inline.paragraph.clusters[*item];
        glyphs.extend(inline.paragraph.glyphs(cluster).iter().map(|&glyph| PlacedGlyph { glyph, transform }));
    }
    let style: &Style = &span.style;
    let faded = |color: Color| color.with_alpha(color.a * span.opacity);
    if let Some(shadows) = &style.text.shadows {
        reader.shadows(shadows, style.color(), state, &|reader, _, color, state| {
            reader.fill_glyphs(&glyphs, faded(color), state)
        })?;
    }
    reader.fill_glyphs(&glyphs, faded(style.color()), state)?;

    // The lines under, over and through the text, by the top edge of each.
    let [ascent, _] = font.rounded_extent();
    for (line, decorator) in style.ambient.decorators.iter().enumerate() {
        let Some(decorator) = decorator else { continue };
        let thickness = decorator.thickness.unwrap_or(font.size / 10.0).floor().max(1.0);
        let tops = [(font.size / 20.0).ceil().max(1.0), -ascent - thickness, (-ascent / 3.0 - thickness / 2.0).round()];
        let middle = baseline + tops[line] + thickness / 2.0;
        let pen = match decorator.line_style {
            LineStyle::Dashed => Stroke::new(thickness).with_dashes(0.0, [3.0 * thickness, 2.0 * thickness]),
            LineStyle::Dotted => Stroke::new(thickness).with_dashes(0.0, [thickness]),
            _ => Stroke::new(thickness),
        };
        let is_text = |place: &Place| !matches!(inline.items[place.0].kind, ItemKind::Atomic(_));
        for text in run.split(|place| !is_text(place)).filter(|text| !text.is_empty()) {
            let line = Segment::new((text[0].1.start, middle), (text[text.len() - 1].1.end, middle));
            reader.paint_area(&line, pen.clone(), faded(decorator.color), state)?;
        }
    }
    Ok(())
}

/// Paints the marker of a list item, from `start` on the baseline.
fn paint_marker(reader: &mut Reader, marker: &ShapedMarker, start: Point, state: &State) -> Result {
    let ShapedMarker { style, font, paragraph, .. } = marker;
    if !style.is_visible() {
        return Ok(());
    }
    // A bullet has the size and the place that Chromium gives it.
    let [ascent, _] = font.rounded_extent();
    let two_thirds = (ascent * 2.0 / 3.0).floor();
    let side = ((two_thirds + 1.0) / 2.0).floor();
    let bullet =
        Rect::from_origin_size((start.x, start.y - ascent + (1.5 * (ascent - two_thirds)).floor()), (side, side));
    let circle = Circle::new(bullet.center(), side / 2.0);
    match paragraph.clusters.is_empty().then_some(style.text.list_style) {
        Some(ListStyle::Disc) => reader.paint_area(&circle, Fill::NON_ZERO, style.color(), state),
        Some(ListStyle::Circle) => reader.paint_area(&circle, Stroke::new(1.0), style.color(), state),
        Some(ListStyle::Square) => reader.paint_area(&bullet, Fill::NON_ZERO, style.color(), state),
        _ => {
            let mut glyphs = Vec::new();
            let mut transform = Affine::translate(start.to_vec2()).pre_scale(font.size);
            for cluster in &paragraph.clusters {
                glyphs.extend(paragraph.glyphs(cluster).iter().map(|&glyph| PlacedGlyph { glyph, transform }));
                transform = transform.pre_translate(Vec2::new(cluster.advance.into(), 0.0));
            }
            reader.fill_glyphs(&glyphs, style.color(), state)
        }
    }
}
