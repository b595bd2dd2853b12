//! The coordinates of GeoJSON geometries (RFC 7946).

use drypoint_scene::ItemBuilder;
use drypoint_scene::kurbo::Point;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, SeqAccess, Visitor};
use std::fmt;

/// Nested arrays of numbers. How deep they should be is known only from the type, which may come after them.
#[derive(Debug)]
pub enum Coordinates {
    Number(f64),
    /// An array of numbers. Heights and measures are dropped.
    Position(Point),
    List(Vec<Coordinates>),
}

impl Coordinates {
    pub fn list(&self) -> Result<&[Self], String> {
        match self {
            Self::List(list) => Ok(list),
            _ => Err("the coordinates are not nested deeply enough for the type".into()),
        }
    }

    fn position(&self) -> Option<Point> {
        if let Self::Position(point) = self { Some(*point) } else { None }
    }

    pub fn positions(&self) -> Result<impl Iterator<Item = Point>, String> {
        let list = self.list()?;
        if list.iter().any(|element| element.position().is_none()) {
            return Err("the coordinates are not lists of [x, y] positions, nested as the type needs".into());
        }
        Ok(list.iter().filter_map(Self::position))
    }
}

/// Adds a geometry of any type but a collection.
pub fn add_geometry(kind: &str, coordinates: Option<&Coordinates>, item: &mut ItemBuilder) -> Result<(), String> {
    let add = match kind.strip_prefix("Multi").unwrap_or(kind) {
        "Polygon" => add_polygon,
        "LineString" | "LinearRing" => add_line,
        "Point" => add_point,
        "Topology" => {
            return Err(
                "it is TopoJSON, which Drypoint does not read: convert it with `ogr2ogr out.geojson FILE`".into()
            );
        }
        _ => return Err(format!("the type {kind:?} is not that of a GeoJSON geometry or feature")),
    };
    let coordinates = coordinates.ok_or("the geometry has no coordinates")?;
    if kind.starts_with("Multi") {
        coordinates.list()?.iter().try_for_each(|part| add(part, item))
    } else {
        add(coordinates, item)
    }
}

/// Adds a list of rings, of which all but the first are holes.
fn add_polygon(rings: &Coordinates, item: &mut ItemBuilder) -> Result<(), String> {
    for (index, ring) in rings.list()?.iter().enumerate() {
        if let count @ (1 | 2) = ring.list()?.len() {
            return Err(format!("ring {index} needs at least 3 positions, but has {count}"));
        }
        item.ring(ring.positions()?, index > 0);
    }
    Ok(())
}

fn add_line(positions: &Coordinates, item: &mut ItemBuilder) -> Result<(), String> {
    positions.positions().map(|points| item.line(points))
}

fn add_point(position: &Coordinates, item: &mut ItemBuilder) -> Result<(), String> {
    match position {
        Coordinates::Position(point) => item.line([*point]),
        Coordinates::List(list) if list.is_empty() => {}
        _ => return Err("a point's coordinates are not an [x, y] position".into()),
    }
    Ok(())
}

impl<'de> Deserialize<'de> for Coordinates {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Nested { depth: 0 }.deserialize(deserializer)
    }
}

/// Reads coordinates that lie inside `depth` arrays.
#[derive(Clone, Copy)]
struct Nested {
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Nested {
    type Value = Coordinates;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Coordinates, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Nested {
    type Value = Coordinates;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a coordinate, or an array of them")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Coordinates, E> {
        Ok(Coordinates::Number(number))
    }

    /// JSON has `null` for a number that is not finite.
    fn visit_unit<E>(self) -> Result<Coordinates, E> {
        Ok(Coordinates::Number(f64::NAN))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Coordinates, E> {
        Ok(Coordinates::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Coordinates, E> {
        Ok(Coordinates::Number(number as f64))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Coordinates, A::Error> {
        const MULTIPOLYGON_DEPTH: usize = 4;
        if self.depth == MULTIPOLYGON_DEPTH {
            return Err(A::Error::custom("the coordinates are nested too deeply"));
        }
        let mut list = Vec::new();
        while let Some(element) = elements.next_element_seed(Self { depth: self.depth + 1 })? {
            if let (Coordinates::Number(x), true) = (&element, list.is_empty()) {
                let y: Option<f64> =
                    elements.next_element()?.ok_or_else(|| A::Error::custom("a position needs an x and a y"))?;
                while elements.next_element::<IgnoredAny>()?.is_some() {}
                return Ok(Coordinates::Position(Point::new(*x, y.unwrap_or(f64::NAN))));
            }
            list.push(element);
        }
        Ok(Coordinates::List(list))
    }
}
