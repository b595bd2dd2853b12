//! Paths into and out of their flat arrays.

use crate::Error;
use crate::bounds::enclosing;
use kurbo::{CubicBez, Line, PathEl, PathSeg, Point, QuadBez, Rect};
use std::ops::Range;
use std::sync::OnceLock;

/// Spare points after the last path's; see [`Paths::points`].
const TRAILING: usize = 2;

/// The outlines of a scene.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Paths {
    /// One for each path.
    pub records: Vec<PathRecord>,
    /// The contours of all paths.
    pub contours: Vec<Contour>,
    /// The segments of all contours.
    pub verbs: Vec<Verb>,
    /// The points that the verbs consume. One spare point leads and two trail, so that any segment can be read as
    /// four points from the one before its own.
    pub points: Vec<[f64; 2]>,
}

/// A path.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PathRecord {
    /// Indices into [`Paths::contours`].
    pub contours: Range<u32>,
    /// Holds every point, control points too.
    pub bounds: Rect,
    /// The greatest diagonal of the bounds of one curve; 0 if all segments are lines.
    pub longest_curve: f32,
    /// The path is exactly its bounds.
    pub is_rectangle: bool,
    /// It is one contour that every ray from the centre of its bounds crosses once, so its fill does not overlap itself.
    pub is_star_shaped: bool,
    /// See [`Paths::retracing`].
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) retracing: OnceLock<Retracing>,
    pub(crate) is_drawn: bool,
    /// An index into [`Encoding::repeats`](crate::encoding::Encoding::repeats).
    pub(crate) latest_repeat: Option<u32>,
}

/// Whether a path draws some stretch more than once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Retracing {
    /// Twice in the same direction. Passes in opposite directions cancel in a fill.
    pub fill: bool,
    /// Twice in either direction.
    pub stroke: bool,
}

/// A [`Verb::Move`], at least one segment, and a last line back to the start that the stroke of an open contour skips.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Contour {
    /// Indices into [`Paths::verbs`].
    pub verbs: Range<u32>,
    /// The index of the starting point in [`Paths::points`].
    pub first_point: u32,
    /// Its stroke has a join at the start, and no caps.
    pub closed: bool,
}

/// A kind of segment. Its number is its degree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(u8)]
pub enum Verb {
    /// Starts a contour at one point.
    Move = 0,
    /// A line to one point.
    Line = 1,
    /// A quadratic curve by one point to a second.
    Quad = 2,
    /// A cubic curve by two points to a third.
    Cubic = 3,
}

impl Verb {
    /// How many points the verb consumes.
    #[inline]
    pub fn points(self) -> usize {
        (self as usize).max(1)
    }
}

impl Default for Paths {
    fn default() -> Self {
        Self { records: Vec::new(), contours: Vec::new(), verbs: Vec::new(), points: vec![[0.0; 2]; 1 + TRAILING] }
    }
}

impl Paths {
    /// The verbs of `contour`.
    #[inline]
    pub fn verbs(&self, contour: &Contour) -> &[Verb] {
        &self.verbs[contour.verbs.start as usize..contour.verbs.end as usize]
    }

    /// The contours of the path with this index.
    #[inline]
    pub fn contours(&self, path: u32) -> &[Contour] {
        let range = &self.records[path as usize].contours;
        &self.contours[range.start as usize..range.end as usize]
    }

    /// The segments of `contour`. The line back to its start is among them if it is closed, or if `close` is set.
    #[inline]
    pub fn segments(&self, contour: &Contour, close: bool) -> impl Iterator<Item = PathSeg> {
        let verbs = self.verbs(contour);
        let mut at = contour.first_point as usize;
        verbs[1..verbs.len() - usize::from(!(close || contour.closed))].iter().map(move |&verb| {
            let [a, b, c, d] = [0, 1, 2, 3].map(|i| Point::new(self.points[at + i][0], self.points[at + i][1]));
            at += verb.points();
            match verb {
                Verb::Move | Verb::Line => Line::new(a, b).into(),
                Verb::Quad => QuadBez::new(a, b, c).into(),
                Verb::Cubic => CubicBez::new(a, b, c, d).into(),
            }
        })
    }

    /// How many verbs the path with this index has.
    #[inline]
    pub fn verb_count(&self, path: u32) -> u64 {
        let contours = self.contours(path);
        contours.first().zip(contours.last()).map_or(0, |(first, last)| u64::from(last.verbs.end - first.verbs.start))
    }

    /// Forgets all paths.
    pub(crate) fn clear(&mut self) {
        self.records.clear();
        self.contours.clear();
        self.verbs.clear();
        self.points.clear();
        self.points.resize(1 + TRAILING, [0.0; 2]);
    }

    /// Stores a copy of all the paths of `other`, and returns the index of the first.
    pub(crate) fn append(&mut self, other: &Self) -> Result<u32, Error> {
        let total = (self.points.len() + other.points.len()).max(self.records.len() + other.records.len());
        u32::try_from(total).map_err(|_| Error::TooLarge)?;
        let shifted = |range: &Range<u32>, by: usize| range.start + by as u32..range.end + by as u32;
        let first_path = self.records.len() as u32;
        self.records.extend(other.records.iter().map(|record| PathRecord {
            contours: shifted(&record.contours, self.contours.len()),
            is_drawn: false,
            latest_repeat: None,
            ..record.clone()
        }));
        self.points.truncate(self.points.len() - TRAILING);
        self.contours.extend(other.contours.iter().map(|contour| Contour {
            verbs: shifted(&contour.verbs, self.verbs.len()),
            first_point: contour.first_point + self.points.len() as u32,
            closed: contour.closed,
        }));
        self.verbs.extend_from_slice(&other.verbs);
        self.points.extend_from_slice(&other.points);
        Ok(first_path)
    }

    /// Stores a finite rectangle, as [`Self::add`] would store its path.
    #[inline]
    pub(crate) fn add_rectangle(&mut self, Rect { x0, y0, x1, y1 }: Rect) -> Result<u32, Error> {
        const VERBS: [Verb; 5] = [Verb::Move, Verb::Line, Verb::Line, Verb::Line, Verb::Line];
        let (first_contour, first_verb) = (self.contours.len() as u32, self.verbs.len() as u32);
        let first_point = self.points.len() - TRAILING;
        u32::try_from(self.points.len().max(self.records.len()) + VERBS.len()).map_err(|_| Error::TooLarge)?;
        self.points.truncate(first_point);
        self.points.extend_from_slice(&[[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0], [0.0; 2], [0.0; 2]]);
        self.verbs.extend_from_slice(&VERBS);
        let verbs = first_verb..first_verb + VERBS.len() as u32;
        self.contours.push(Contour { verbs, first_point: first_point as u32, closed: true });
        self.records.push(PathRecord {
            contours: first_contour..first_contour + 1,
            bounds: enclosing(Rect::new(x0, y0, x0, y0), Rect::new(x1, y1, x1, y1)),
            longest_curve: 0.0,
            is_rectangle: true,
            is_star_shaped: true,
            retracing: OnceLock::new(),
            is_drawn: false,
            latest_repeat: None,
        });
        Ok(self.records.len() as u32 - 1)
    }

    /// Stores a path and returns its index. On an error it stores nothing.
    pub(crate) fn add(&mut self, elements: impl IntoIterator<Item = PathEl>) -> Result<u32, Error> {
        let (contours, verbs, points) = (self.contours.len(), self.verbs.len(), self.points.len() - TRAILING);
        self.points.truncate(points);
        let result = PathWriter::new(self).write(elements);
        if result.is_err() {
            self.contours.truncate(contours);
            self.verbs.truncate(verbs);
            self.points.truncate(points);
        }
        self.points.extend([[0.0; 2]; TRAILING]);
        result
    }
}

/// Appends one path to [`Paths`].
struct PathWriter<'a> {
    paths: &'a mut Paths,
    start: Point,
    current: Point,
    /// The first verb and first point of the contour that is being written.
    open: Option<(usize, usize)>,
    /// A move has come, and no segment since.
    moved: bool,
    bounds: Rect,
    longest_curve_squared: f64,
}

impl<'a> PathWriter<'a> {
    #[inline]
    fn new(paths: &'a mut Paths) -> Self {
        let bounds = Rect::new(f64::MAX, f64::MAX, f64::MIN, f64::MIN);
        let origin = Point::ORIGIN;
        Self { paths, start: origin, current: origin, open: None, moved: false, bounds, longest_curve_squared: 0.0 }
    }

    fn write(mut self, elements: impl IntoIterator<Item = PathEl>) -> Result<u32, Error> {
        let (first_contour, first_point) = (self.paths.contours.len(), self.paths.points.len());
        for (element, item) in elements.into_iter().enumerate() {
            let checked = |p: Point| p.is_finite().then_some(p).ok_or(Error::Coordinate { element, x: p.x, y: p.y });
            match item {
                PathEl::MoveTo(to) => {
                    self.end_contour(false);
                    (self.start, self.current, self.moved) = (checked(to)?, to, true);
                }
                PathEl::LineTo(to) => self.segment(Verb::Line, [checked(to)?]),
                PathEl::QuadTo(by, to) => self.segment(Verb::Quad, [checked(by)?, checked(to)?]),
                PathEl::CurveTo(a, b, to) => self.segment(Verb::Cubic, [checked(a)?, checked(b)?, checked(to)?]),
                PathEl::ClosePath => {
                    // A move that is closed at once is a contour of no length, which has caps.
                    if self.moved {
                        self.segment(Verb::Line, [self.start]);
                    }
                    self.end_contour(true);
                }
            }
        }
        self.end_contour(false);

        let Paths { records, contours, points, .. } = self.paths;
        if u32::try_from(points.len().max(records.len()) + TRAILING).is_err() {
            return Err(Error::TooLarge);
        }
        let is_one_contour = contours.len() == first_contour + 1;
        let is_rectangle = is_one_contour && self.longest_curve_squared == 0.0 && is_rectangle(&points[first_point..]);
        records.push(PathRecord {
            contours: first_contour as u32..contours.len() as u32,
            bounds: if contours.len() == first_contour { Rect::ZERO } else { self.bounds },
            longest_curve: self.longest_curve_squared.sqrt() as f32,
            is_rectangle,
            is_star_shaped: is_rectangle || is_one_contour && is_star_shaped(&points[first_point..], self.bounds),
            retracing: OnceLock::new(),
            is_drawn: false,
            latest_repeat: None,
        });
        Ok(records.len() as u32 - 1)
    }

    #[inline(always)]
    fn segment<const N: usize>(&mut self, verb: Verb, points: [Point; N]) {
        if self.open.is_none() {
            self.open = Some((self.paths.verbs.len(), self.paths.points.len()));
            self.moved = false;
            self.push(Verb::Move, [self.start]);
        }
        let at = |point: Point| Rect::new(point.x, point.y, point.x, point.y);
        let bounds = points.iter().fold(at(self.current), |all, &point| enclosing(all, at(point)));
        self.bounds = enclosing(self.bounds, bounds);
        if verb != Verb::Line {
            self.longest_curve_squared = self.longest_curve_squared.max(bounds.size().to_vec2().hypot2());
        }
        self.push(verb, points);
    }

    #[inline(always)]
    fn push<const N: usize>(&mut self, verb: Verb, points: [Point; N]) {
        self.paths.verbs.push(verb);
        self.paths.points.extend(points.map(|point| [point.x, point.y]));
        self.current = points[N - 1];
    }

    #[inline]
    fn end_contour(&mut self, closed: bool) {
        if let Some((first_verb, first_point)) = self.open.take() {
            self.push(Verb::Line, [self.start]);
            let verbs = first_verb as u32..self.paths.verbs.len() as u32;
            self.paths.contours.push(Contour { verbs, first_point: first_point as u32, closed });
        }
    }
}

/// Whether a polygon, which repeats its first point at least once at its end, is an upright rectangle.
fn is_rectangle(points: &[[f64; 2]]) -> bool {
    let [a, b, c, d, rest @ ..] = points else { return false };
    let (across, down) = ([c[0], a[1]], [a[0], c[1]]);
    rest.iter().all(|point| point == a) && ((*b, *d) == (across, down) || (*b, *d) == (down, across))
}

/// Whether a closed polygon goes exactly once round the centre of `bounds` and never turns back on the way.
///
/// Such a polygon does not cross itself. Neither does a contour that has it as its control polygon, since a ray meets a
/// Bézier curve no more often than it meets the curve's control polygon.
fn is_star_shaped(polygon: &[[f64; 2]], bounds: Rect) -> bool {
    let centre = bounds.center();
    let (mut turns_left, mut turns_right, mut crossings) = (false, false, 0);
    for [from, to] in polygon.array_windows() {
        let (from, to) = (Point::new(from[0], from[1]) - centre, Point::new(to[0], to[1]) - centre);
        let turn = from.cross(to);
        // An edge through the centre has no direction round it, and neither has one that overflows.
        let is_undecided = turn.is_nan() | (turn == 0.0) & (from.dot(to) <= 0.0);
        turns_left |= (turn < 0.0) | is_undecided;
        turns_right |= (turn > 0.0) | is_undecided;
        crossings += u32::from((from.y < 0.0) != (to.y < 0.0));
    }
    turns_left != turns_right && crossings == 2
}
