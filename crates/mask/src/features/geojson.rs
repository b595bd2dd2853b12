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
}

/// Adds a list of rings, of which all but the first are holes.
pub fn add_polygon(rings: &Coordinates, item: &mut ItemBuilder) -> Result<(), String> {
    for (index, ring) in rings.list()?.iter().enumerate() {
        let positions = ring.list()?;
        if positions.iter().any(|position| position.position().is_none()) {
            return Err(format!("ring {index} is not a list of [x, y] positions"));
        }
        if matches!(positions.len(), 1 | 2) {
            return Err(format!("ring {index} needs at least 3 positions, but has {}", positions.len()));
        }
        item.ring(positions.iter().filter_map(Coordinates::position), index > 0);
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
                let y = elements.next_element()?.ok_or_else(|| A::Error::custom("a position needs an x and a y"))?;
                while elements.next_element::<IgnoredAny>()?.is_some() {}
                return Ok(Coordinates::Position(Point::new(*x, y)));
            }
            list.push(element);
        }
        Ok(Coordinates::List(list))
    }
}
