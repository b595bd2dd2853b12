//! Reading path data in one pass over its bytes.

use drypoint_scene::kurbo::{PathEl, Point, Vec2};

use super::arc::ArcCurves;
use crate::values::number::{number_in_list, skip_separator};

/// The elements of a `d` attribute, up to its first error, as SVG asks.
pub(crate) struct PathData<'a> {
    /// What follows the last whole element.
    rest: &'a [u8],
    /// The letter of the last element; after a move, that of the line which more numbers would mean.
    command: u8,
    start: Point,
    current: Point,
    /// The last control point, if the last element was a curve.
    control: Point,
    /// The curves of the last arc that have not been given out yet.
    arc: ArcCurves,
    /// See [`ArcCurves::new`].
    coarse_radius: f64,
}

impl<'a> PathData<'a> {
    pub fn new(data: &'a str, coarse_radius: f64) -> Self {
        let origin = Point::ORIGIN;
        Self {
            rest: data.as_bytes().trim_ascii_start(),
            command: 0,
            start: origin,
            current: origin,
            control: origin,
            arc: ArcCurves::default(),
            coarse_radius,
        }
    }

    /// Once the elements have run out, the start of the text that could not be read, if there is any.
    pub fn error(&self) -> Option<String> {
        const QUOTED_BYTES: usize = 30;
        (!self.rest.is_empty()).then(|| String::from_utf8_lossy(&self.rest[..self.rest.len().min(QUOTED_BYTES)]).into())
    }

    /// Whether the last element was one of the curves of an arc, and not its last.
    pub fn is_inside_arc(&self) -> bool {
        !self.arc.is_finished()
    }

    /// Reads the arguments of an arc, and gives its first curve.
    fn start_arc(&mut self, text: &mut &[u8], origin: Vec2) -> Option<PathEl> {
        let radii = Vec2::new(number_in_list(text)?, number_in_list(text)?);
        let rotation = number_in_list(text)?.to_radians();
        let mut flag = || {
            let (digit @ (b'0' | b'1'), rest) = text.split_first()? else { return None };
            *text = rest;
            skip_separator(text);
            Some(*digit == b'1')
        };
        let flags = [flag()?, flag()?];
        let end = point(text, origin)?;
        self.arc = ArcCurves::between(self.current, end, radii, rotation, flags, self.coarse_radius);
        self.current = end;
        Some(self.arc.next().unwrap_or(PathEl::LineTo(end)))
    }

    /// The first control point of a smooth curve: the mirror of the last one, if that was of one of these commands.
    fn mirrored(&self, commands: [u8; 2]) -> Point {
        let follows_its_kind = commands.contains(&self.command.to_ascii_uppercase());
        if follows_its_kind { self.current + (self.current - self.control) } else { self.current }
    }
}

/// Reads a pair of coordinates, which are measured from `origin`.
#[inline(always)]
fn point(text: &mut &[u8], origin: Vec2) -> Option<Point> {
    Some(Point::new(number_in_list(text)?, number_in_list(text)?) + origin)
}

impl Iterator for PathData<'_> {
    type Item = PathEl;

    #[inline]
    fn next(&mut self) -> Option<PathEl> {
        if self.is_inside_arc() {
            return self.arc.next();
        }
        let (&first, after_letter) = self.rest.split_first()?;
        let (mut command, mut text) = match first {
            b'A'.. => (first, after_letter.trim_ascii_start()),
            _ if self.command.eq_ignore_ascii_case(&b'Z') => return None,
            _ => (self.command, self.rest),
        };
        let origin = if command.is_ascii_lowercase() { self.current.to_vec2() } else { Vec2::ZERO };
        let text = &mut text;
        let element = match command.to_ascii_uppercase() {
            b'M' => PathEl::MoveTo(point(text, origin)?),
            _ if self.command == 0 => return None,
            b'L' => PathEl::LineTo(point(text, origin)?),
            b'H' => PathEl::LineTo(Point::new(number_in_list(text)? + origin.x, self.current.y)),
            b'V' => PathEl::LineTo(Point::new(self.current.x, number_in_list(text)? + origin.y)),
            b'C' => PathEl::CurveTo(point(text, origin)?, point(text, origin)?, point(text, origin)?),
            b'S' => PathEl::CurveTo(self.mirrored(*b"CS"), point(text, origin)?, point(text, origin)?),
            b'Q' => PathEl::QuadTo(point(text, origin)?, point(text, origin)?),
            b'T' => PathEl::QuadTo(self.mirrored(*b"QT"), point(text, origin)?),
            b'A' => {
                let first_curve = self.start_arc(text, origin)?;
                (self.command, self.rest) = (command, *text);
                return Some(first_curve);
            }
            b'Z' => PathEl::ClosePath,
            _ => return None,
        };
        match element {
            PathEl::MoveTo(to) => {
                (self.start, self.current) = (to, to);
                command = if command == b'M' { b'L' } else { b'l' };
            }
            PathEl::LineTo(to) => self.current = to,
            PathEl::QuadTo(control, to) | PathEl::CurveTo(_, control, to) => {
                (self.control, self.current) = (control, to)
            }
            PathEl::ClosePath => self.current = self.start,
        }
        (self.command, self.rest) = (command, *text);
        Some(element)
    }
}

#[cfg(test)]
mod tests {
    use drypoint_scene::kurbo::BezPath;
    use svgtypes::{SimplePathSegment as Segment, SimplifyingPathParser};

    use super::*;

    fn by_svgtypes(data: &str) -> BezPath {
        let element = |segment| match segment {
            Segment::MoveTo { x, y } => PathEl::MoveTo((x, y).into()),
            Segment::LineTo { x, y } => PathEl::LineTo((x, y).into()),
            Segment::Quadratic { x1, y1, x, y } => PathEl::QuadTo((x1, y1).into(), (x, y).into()),
            Segment::CurveTo { x1, y1, x2, y2, x, y } => {
                PathEl::CurveTo((x1, y1).into(), (x2, y2).into(), (x, y).into())
            }
            Segment::ClosePath => PathEl::ClosePath,
        };
        SimplifyingPathParser::from(data).map_while(Result::ok).map(element).collect()
    }

    #[test]
    fn random_data_with_errors_gives_the_segments_that_svgtypes_does() {
        let numbers = ["1", "-2.5", ".125", "+30", "7.", "1e2", "-3.5E-1", "0.1", "12345.678901234567890", "0042"];
        let commands = [("M", 2), ("L", 2), ("H", 1), ("V", 1), ("C", 6), ("S", 4), ("Q", 4), ("T", 2), ("Z", 0)];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..3000 {
            let mut data = String::from(random.choice(["M1 2", " m1,2 3 4", "M1 2", "L1 2"]).unwrap());
            for _ in 0..8 {
                let (letter, count) = random.choice(commands).unwrap();
                data += &if random.bool() { letter.to_lowercase() } else { format!(" {letter} ") };
                for index in 0..count * random.usize(1..3) {
                    let separators = if index == 0 { &["", "\n"][..] } else { &[" ", ",", " , ", "\r\n\t"] };
                    data.extend([*random.choice(separators).unwrap(), random.choice(numbers).unwrap()]);
                }
                if random.u8(..) < 12 {
                    data += random.choice(["#", ",,", "-", " 5", ".5.5", "x"]).unwrap();
                }
            }
            let ours: Vec<_> =
                PathData::new(&data, 1.0).collect::<BezPath>().segments().map(|segment| segment.to_cubic()).collect();
            let theirs: Vec<_> = by_svgtypes(&data).segments().map(|segment| segment.to_cubic()).collect();
            assert_eq!(ours.len(), theirs.len(), "{data}");
            for (a, b) in ours.iter().zip(theirs) {
                let distances = [(a.p0, b.p0), (a.p1, b.p1), (a.p2, b.p2), (a.p3, b.p3)].map(|(a, b)| a.distance(b));
                assert!(distances.iter().all(|&distance| distance < 1e-9), "{data}");
            }
        }
    }

    #[test]
    fn the_first_error_is_quoted() {
        let mut data = PathData::new("M0 0L1 1L2 1e99Z", 1.0);
        assert_eq!((data.by_ref().count(), data.error()), (2, Some("L2 1e99Z".into())));
    }
}
