//! Drawing many markers, lines, polygons or rectangles in one call.
//!
//! Each call checks all its input before it adds anything, so one that fails leaves the image as it was.

use crate::command::Brush;
use crate::error::{self, Error};
use crate::{Color, Fill, Outline, PathId, Polygons, Scene, Stroke, Style};
use kurbo::{Affine, Cap, PathEl, Point, Rect};

/// Either one value for all the items of a call, or one value for each. A value or a slice converts into it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PerItem<'a, T> {
    /// The value of every item.
    All(T),
    /// As many values as there are items.
    Each(&'a [T]),
}

impl<T> From<T> for PerItem<'_, T> {
    fn from(value: T) -> Self {
        Self::All(value)
    }
}

impl<'a, T> From<&'a [T]> for PerItem<'a, T> {
    fn from(values: &'a [T]) -> Self {
        Self::Each(values)
    }
}

impl<T: Copy> PerItem<'_, T> {
    /// Returns the value for `item`. Panics if this is a slice and the index is out of range.
    #[inline]
    pub fn get(&self, item: usize) -> T {
        match self {
            Self::All(value) => *value,
            Self::Each(values) => values[item],
        }
    }

    /// The values, if they suit this many items. `what` names them in the error.
    #[doc(hidden)]
    pub fn checked(&self, what: &'static str, items: usize) -> Result<&[T], Error> {
        match self {
            Self::All(value) => Ok(std::slice::from_ref(value)),
            Self::Each(values) if values.len() == items => Ok(values),
            Self::Each(values) => Err(Error::Count { what, given: values.len(), items }),
        }
    }
}

/// How the items of a call are painted. Each is filled and then stroked, before the next is drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct ItemStyle<'a> {
    /// The fill colours, or `None` for no fill.
    pub fill: Option<PerItem<'a, Color>>,
    /// The stroke colours, or `None` for no stroke.
    pub stroke: Option<PerItem<'a, Color>>,
    /// The widths of the strokes, in the units of the items' positions.
    pub widths: PerItem<'a, f64>,
    /// The caps, joins and dashes of the strokes. Its width is ignored: `widths` is used instead.
    pub pen: Stroke,
}

impl<'a> ItemStyle<'a> {
    /// Fills the items, and does not stroke them.
    pub fn filled(colors: impl Into<PerItem<'a, Color>>) -> Self {
        Self { fill: Some(colors.into()), stroke: None, widths: PerItem::All(1.0), pen: Stroke::new(1.0) }
    }

    /// Strokes the items, and does not fill them.
    pub fn stroked(colors: impl Into<PerItem<'a, Color>>, widths: impl Into<PerItem<'a, f64>>) -> Self {
        Self { fill: None, stroke: Some(colors.into()), widths: widths.into(), pen: Stroke::new(1.0) }
    }

    /// Adds a stroke to the style.
    pub fn with_stroke(self, colors: impl Into<PerItem<'a, Color>>, widths: impl Into<PerItem<'a, f64>>) -> Self {
        Self { stroke: Some(colors.into()), widths: widths.into(), ..self }
    }

    /// Sets the caps, joins and dashes of the strokes.
    pub fn with_pen(self, pen: Stroke) -> Self {
        Self { pen, ..self }
    }

    fn validate(&self, items: usize) -> Result<(), Error> {
        for colors in self.fill.iter().chain(&self.stroke) {
            colors.checked("colours", items)?.iter().try_for_each(|color| color.validate())?;
        }
        error::length("a stroke's width", self.widths.checked("widths", items)?.iter().copied())?;
        self.pen.clone().normalized().map(drop)
    }

    /// The pen of an item whose path is magnified by `scale`, in the units of that path.
    #[inline]
    fn pen(&self, item: usize, scale: f64) -> Stroke {
        let shrunk = |length: f64| length / scale;
        Stroke {
            width: shrunk(self.widths.get(item)),
            dashes: self.pen.dashes.iter().copied().map(shrunk).collect(),
            dash_offset: shrunk(self.pen.dash_offset),
            ..self.pen
        }
    }
}

impl Scene {
    /// Draws `outline` at each point, scaled by that point's size. The outline is stored only once.
    ///
    /// A [`Marker`](crate::Marker) is 1 unit across, so its size is its diameter. A marker whose position or size is
    /// not finite is skipped.
    ///
    /// ```
    /// use drypoint_scene::{Color, ItemStyle, Marker, Scene, kurbo::Rect};
    ///
    /// let mut scene = Scene::new();
    /// let points = [[10.0, 10.0], [f64::NAN, 0.0], [30.0, 20.0]];
    /// scene.markers(Marker::Square, &points, &[4.0, 4.0, 8.0][..], &ItemStyle::filled(Color::BLACK))?;
    /// assert_eq!(scene.bounds(), Some(Rect::new(8.0, 8.0, 34.0, 24.0)));
    /// # Ok::<(), drypoint_scene::Error>(())
    /// ```
    pub fn markers<'a>(
        &mut self,
        outline: impl Outline,
        points: &[[f64; 2]],
        sizes: impl Into<PerItem<'a, f64>>,
        style: &ItemStyle<'_>,
    ) -> Result<(), Error> {
        let path = outline.add_to(self)?;
        self.place_markers(path, points, sizes.into(), style)
    }

    fn place_markers(
        &mut self,
        path: PathId,
        points: &[[f64; 2]],
        sizes: PerItem<'_, f64>,
        style: &ItemStyle<'_>,
    ) -> Result<(), Error> {
        /// A pen could overflow in the units of a smaller marker.
        const SMALLEST: f64 = 1e-100;

        let given = sizes.checked("sizes", points.len())?;
        error::length("a marker's size", given.iter().copied().filter(|size| size.is_finite()))?;
        self.begin_items(points.len(), style)?;
        self.encoding.transforms.reserve(points.len());
        let base = self.transform;
        let outcome = points.iter().enumerate().try_for_each(|(item, &[x, y])| {
            let size = sizes.get(item);
            self.transform = base * Affine::new([size, 0.0, 0.0, size, x, y]);
            if size >= SMALLEST && self.transform.is_finite() { self.add_item(path, item, size, style) } else { Ok(()) }
        });
        self.transform = base;
        outcome
    }

    /// Draws line segments or polylines. Each is one item. A point that is not finite leaves a gap in its line.
    pub fn lines<'a>(
        &mut self,
        lines: impl ExactSizeIterator<Item = &'a [[f64; 2]]>,
        style: &ItemStyle<'_>,
    ) -> Result<(), Error> {
        self.begin_items(lines.len(), style)?;
        self.encoding.paths.records.reserve(lines.len());
        self.encoding.paths.contours.reserve(lines.len());
        lines.enumerate().try_for_each(|(item, points)| {
            let path = self.add_path(polyline(points))?;
            self.add_item(path, item, 1.0, style)
        })
    }

    /// Draws each item of `polygons` as [`Polygons::outline`] gives it. An item's lines and points are stroked with
    /// round caps, in the colour of its stroke or else of its fill.
    pub fn polygons(&mut self, polygons: &Polygons, style: &ItemStyle<'_>) -> Result<(), Error> {
        self.begin_items(polygons.len(), style)?;
        // The border of a mosaic is separate segments, whose square caps make its corners.
        let borders = ItemStyle { fill: None, pen: style.pen.clone().with_cap(Cap::Square), ..*style };
        let insides = ItemStyle { stroke: None, ..style.clone() };
        let round_pen = style.pen.clone().with_cap(Cap::Round);
        let lines = ItemStyle { fill: None, stroke: style.stroke.or(style.fill), pen: round_pen, ..*style };
        (0..polygons.len()).try_for_each(|item| {
            let path = self.add_path(polygons.outline(item))?;
            if polygons.is_mosaic(item) && style.stroke.is_some() {
                self.add_item(path, item, 1.0, &insides)?;
                let border = self.add_path(polygons.mosaic_border(item))?;
                return self.add_item(border, item, 1.0, &borders);
            }
            self.add_item(path, item, 1.0, style)?;
            if polygons.lines(item).next().is_some() {
                let path = self.add_path(polygons.line_path(item))?;
                self.add_item(path, item, 1.0, &lines)?;
            }
            Ok(())
        })
    }

    /// Draws axis-aligned rectangles. A rectangle with a coordinate that is not finite is skipped.
    pub fn rectangles(
        &mut self,
        rectangles: impl ExactSizeIterator<Item = Rect>,
        style: &ItemStyle<'_>,
    ) -> Result<(), Error> {
        self.begin_items(rectangles.len(), style)?;
        rectangles.enumerate().filter(|(_, rectangle)| rectangle.is_finite()).try_for_each(|(item, rectangle)| {
            let path = rectangle.add_to(self)?;
            self.add_item(path, item, 1.0, style)
        })
    }

    /// Checks `style`, and makes room for the draws of this many items.
    fn begin_items(&mut self, items: usize, style: &ItemStyle<'_>) -> Result<(), Error> {
        style.validate(items)?;
        let draws = items * (usize::from(style.fill.is_some()) + usize::from(style.stroke.is_some()));
        self.encoding.commands.reserve(draws);
        self.encoding.work.reserve(draws);
        Ok(())
    }

    #[inline(always)]
    fn add_item(&mut self, path: PathId, item: usize, scale: f64, style: &ItemStyle<'_>) -> Result<(), Error> {
        if let Some(colors) = &style.fill {
            self.add_solid(path, Fill::NON_ZERO.into(), colors.get(item))?;
        }
        if let Some(colors) = &style.stroke {
            self.add_solid(path, style.pen(item, scale).into(), colors.get(item))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn add_solid(&mut self, path: PathId, style: Style, color: Color) -> Result<(), Error> {
        let shape = self.shape(path, style)?;
        self.add_draw(shape, Brush::Solid(color), 1.0, self.encoding.bounds(&shape))
    }
}

/// Returns the path through `points`. A point that is not finite leaves a gap, and starts a new subpath.
pub fn polyline(points: &[[f64; 2]]) -> impl Iterator<Item = PathEl> {
    let mut is_joined = false;
    points.iter().filter_map(move |&[x, y]| {
        let point = Point::new(x, y);
        let continues = std::mem::replace(&mut is_joined, point.is_finite());
        is_joined.then_some(if continues { PathEl::LineTo(point) } else { PathEl::MoveTo(point) })
    })
}
