//! The backgrounds, borders and shadows of boxes.

use drypoint_scene::kurbo::{BezPath, Insets, Line, PathEl, Point, Rect, Shape, Vec2};
use drypoint_scene::{Color, Fill, Paint, Stop, Stroke};

use crate::css::Style;
use crate::draw::{Reader, State};
use crate::error::Result;
use crate::geometry::Outline;
use crate::values::{BorderCollapse, ColorValue, Display, LineStyle, Shadow};

/// The colour of an inset or outset border that names none.
const SHADED_BORDER: Color = Color::rgb8(238, 238, 238);

impl Style {
    /// The widths of the top, right, bottom and left borders.
    pub fn border_widths(&self) -> [f64; 4] {
        self.borders().map(|border| border.width)
    }

    /// The room that the border and the padding take on the left and on the right.
    pub fn inline_edges(&self) -> [f64; 2] {
        let [_, right, _, left] = self.border_widths();
        [left + self.layout.padding_left.0.pixels, right + self.layout.padding_right.0.pixels]
    }

    pub fn inline_margins(&self) -> [f64; 2] {
        [self.layout.margin_left, self.layout.margin_right].map(|margin| margin.0.unwrap_or_default().pixels)
    }

    fn borders(&self) -> [Border; 4] {
        let frame = &*self.frame;
        let sides = [
            (frame.top_width, frame.top_style, frame.top_color),
            (frame.right_width, frame.right_style, frame.right_color),
            (frame.bottom_width, frame.bottom_style, frame.bottom_color),
            (frame.left_width, frame.left_style, frame.left_color),
        ];
        let is_of_table = matches!(self.effects.display, Display::Table | Display::InlineTable | Display::TableCell);
        let collapses = is_of_table && self.text.border_collapse == BorderCollapse::Collapse;
        sides.map(|(width, line, color)| {
            let is_shaded = matches!(line, LineStyle::Inset | LineStyle::Outset);
            let has_default_color = is_shaded && !is_of_table && color == ColorValue::Current;
            Border {
                width: if line == LineStyle::None { 0.0 } else { width.0 },
                line: if is_shaded && collapses { LineStyle::Solid } else { line },
                color: if has_default_color { SHADED_BORDER } else { color.resolve(self.color()) },
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Border {
    width: f64,
    line: LineStyle,
    color: Color,
}

/// A rectangle with round corners.
#[derive(Clone, Copy)]
pub(super) struct Rounded {
    rect: Rect,
    radii: [Vec2; 4],
    coarse_radius: f64,
}

impl Rounded {
    /// The outer edge of the border of a box. Browsers put it on whole pixels.
    pub fn new(reader: &Reader, style: &Style, rect: Rect, state: &State) -> Self {
        let rect = rect.round();
        Self { rect, radii: style.frame.radii.within(rect), coarse_radius: reader.coarse_radius(state) }
    }

    /// The same shape with its top, right, bottom and left moved inwards.
    pub fn inset(self, [top, right, bottom, left]: [f64; 4]) -> Self {
        let rect = self.rect - Insets::new(left, top, right, bottom);
        let rect = Rect { x1: rect.x1.max(rect.x0), y1: rect.y1.max(rect.y0), ..rect };
        let insets = [(left, top), (right, top), (right, bottom), (left, bottom)];
        let radii = [0, 1, 2, 3].map(|corner| {
            let radius = self.radii[corner] - Vec2::from(insets[corner]);
            if radius.x > 0.0 && radius.y > 0.0 && self.radii[corner] != Vec2::ZERO { radius } else { Vec2::ZERO }
        });
        Self { rect, radii, ..self }
    }

    pub fn to_path(self) -> BezPath {
        let outline = if self.radii == [Vec2::ZERO; 4] {
            Outline::Rect(self.rect)
        } else {
            Outline::Rounded(self.rect, self.radii)
        };
        outline.to_path(self.coarse_radius)
    }
}

impl<'a> Reader<'a> {
    /// Paints or measures one shape.
    pub(super) fn paint_area(
        &mut self,
        area: &impl Shape,
        style: impl Into<drypoint_scene::Style>,
        paint: impl Into<Paint>,
        state: &State,
    ) -> Result {
        self.session.charge(2 * crate::limits::cost::ELEMENT)?;
        if state.is_measuring() {
            self.add_bounds(Some(area.bounding_box()), state);
            return Ok(());
        }
        self.canvas.scene.set_transform(state.transform)?;
        Ok(self.canvas.scene.draw(area, style, paint)?)
    }

    /// Fills `area` with the background of `style`, whose gradients are laid over `frame`.
    pub fn background(&mut self, style: &Style, frame: Rect, area: &impl Shape, state: &State) -> Result {
        let color = style.frame.background_color.resolve(style.color());
        if color.a > 0.0 {
            self.paint_area(area, Fill::NON_ZERO, color, state)?;
        }
        for image in style
            .frame
            .background_images
            .iter()
            .flat_map(|images| images.iter().rev())
            .filter(|_| !frame.is_zero_area())
        {
            self.charge_list::<Stop>(image.most_stops())?;
            self.paint_area(area, Fill::NON_ZERO, image.within(frame), state)?;
        }
        Ok(())
    }

    /// Paints the shadows, the background and the border of a box.
    pub(super) fn paint_frame(&mut self, style: &Style, rect: Rect, state: &State) -> Result {
        if std::rc::Rc::ptr_eq(&style.frame, &self.cascade.initial.frame) || !style.is_visible() {
            return Ok(());
        }
        let outer = Rounded::new(self, style, rect, state);
        let inner = outer.inset(style.border_widths());
        let shadows = style.frame.shadows.as_deref().unwrap_or_default();
        let of_kind =
            |is_inset| shadows.iter().copied().filter(|shadow| shadow.is_inset == is_inset).collect::<Vec<_>>();
        self.outer_shadows(&of_kind(false), outer, style.color(), state)?;
        self.background(style, inner.rect, &outer.to_path(), state)?;
        self.inner_shadows(&of_kind(true), inner, style.color(), state)?;
        self.borders(style.borders(), outer, inner, state)
    }

    fn outer_shadows(&mut self, shadows: &[Shadow], outer: Rounded, current: Color, state: &State) -> Result {
        let Some(reach) = shadows.iter().map(reach).reduce(f64::max) else { return Ok(()) };
        // They show only outside the box.
        self.clipped_to(Some(&ring(outer.inset([-reach; 4]), outer)), state, |reader| {
            reader.shadows(shadows, current, state, &|reader, shadow, color, state| {
                reader.paint_area(
                    &outer.inset([-shadow.spread.unwrap_or(0.0); 4]).to_path(),
                    Fill::NON_ZERO,
                    color,
                    state,
                )
            })
        })
    }

    fn inner_shadows(&mut self, shadows: &[Shadow], inner: Rounded, current: Color, state: &State) -> Result {
        if shadows.is_empty() || state.is_measuring() {
            return Ok(());
        }
        self.clipped_to(Some(&inner.to_path()), state, |reader| {
            reader.shadows(shadows, current, state, &|reader, shadow, color, state| {
                let around = ring(inner.inset([-reach(shadow); 4]), inner.inset([shadow.spread.unwrap_or(0.0); 4]));
                reader.paint_area(&around, Fill::NON_ZERO, color, state)
            })
        })
    }

    fn borders(&mut self, borders: [Border; 4], outer: Rounded, inner: Rounded, state: &State) -> Result {
        if borders.iter().all(|border| border.width == 0.0) {
            return Ok(());
        }
        if borders.iter().all(|border| border.line == LineStyle::Solid && border.color == borders[0].color) {
            return self.paint_area(&ring(outer, inner), Fill::NON_ZERO, borders[0].color, state);
        }
        let corners =
            |Rect { x0, y0, x1, y1 }| [Point::new(x0, y0), Point::new(x1, y0), Point::new(x1, y1), Point::new(x0, y1)];
        let (outside, inside) = (corners(outer.rect), corners(inner.rect));
        let is_round = outer.radii != [Vec2::ZERO; 4];
        self.clipped_to(is_round.then(|| outer.to_path()).as_ref(), state, |reader| {
            for (side, Border { width, line, color }) in
                borders.into_iter().enumerate().filter(|(_, border)| border.width > 0.0)
            {
                let next = (side + 1) % 4;
                if let LineStyle::Dashed | LineStyle::Dotted = line {
                    let middle = Line::new(outside[side].midpoint(inside[side]), outside[next].midpoint(inside[next]));
                    let dashes = if line == LineStyle::Dashed { [3.0 * width, 2.0 * width] } else { [width; 2] };
                    reader.paint_area(&middle, Stroke::new(width).with_dashes(0.0, dashes), color, state)?;
                    continue;
                }
                // Light falls from the top left, so the sides that face away from it are darker.
                let is_top_or_left = side == 0 || side == 3;
                let color = match line {
                    LineStyle::Inset | LineStyle::Outset => shaded(color, is_top_or_left == (line == LineStyle::Inset)),
                    _ => color,
                };
                let [first, rest @ ..] = [outside[side], outside[next], inside[next], inside[side]];
                let trapezoid: BezPath =
                    std::iter::once(PathEl::MoveTo(first)).chain(rest.map(PathEl::LineTo)).collect();
                reader.paint_area(&trapezoid, Fill::NON_ZERO, color, state)?;
            }
            Ok(())
        })
    }
}

/// The colour of the dark or the light sides of an inset or outset border, as measured in Chromium.
fn shaded(color: Color, is_dark: bool) -> Color {
    const STEP: f32 = 0.33;
    let value = color.r.max(color.g).max(color.b);
    // A colour that is too dark to be darkened is made lighter on all sides, and a very light one is not lightened.
    let steps = match (value < 0.15, is_dark) {
        (true, true) => 1.0,
        (true, false) => 2.0,
        (false, true) => -1.0,
        (false, false) => f32::from(value < 0.9),
    };
    let target = (value + steps * STEP).clamp(0.0, 1.0);
    let [r, g, b] =
        [color.r, color.g, color.b].map(|channel| if value > 0.0 { channel / value * target } else { target });
    Color::rgba(r, g, b, color.a)
}

/// How far from its box a shadow may be seen.
fn reach(shadow: &Shadow) -> f64 {
    shadow.offset.hypot() + 1.5 * shadow.blur + shadow.spread.unwrap_or(0.0).abs() + 1.0
}

/// The area between two shapes, by the non-zero rule.
fn ring(outer: Rounded, inner: Rounded) -> BezPath {
    outer.to_path().into_iter().chain(inner.to_path().reverse_subpaths()).collect()
}
