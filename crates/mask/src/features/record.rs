//! One thing that makes one mask.

use super::coco::Id;
use super::geojson::{self, Coordinates};
use super::{Error, run_lengths};
use drypoint_scene::{ItemBuilder, Polygons};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt;

/// A GeoJSON geometry or feature, a COCO annotation, or a COCO run-length encoding. Its members tell which.
#[derive(Debug, Default)]
pub struct Record {
    kind: Option<String>,
    coordinates: Option<Coordinates>,
    /// The geometry of a feature, or those of a collection.
    geometries: Vec<Record>,
    segmentation: Option<Segmentation>,
    counts: Option<run_lengths::Counts>,
    /// Read only as far as any JSON is, since other formats have members of this name.
    size: Option<serde_json::Value>,
    pub(super) image_id: Option<Id>,
}

impl Record {
    /// Reads the value of the member `key`, or skips it.
    pub(super) fn read_member<'de, A: MapAccess<'de>>(&mut self, key: &str, members: &mut A) -> Result<(), A::Error> {
        match key {
            "type" => self.kind = members.next_value::<serde_json::Value>()?.as_str().map(String::from),
            "coordinates" => self.coordinates = members.next_value()?,
            "geometry" => self.geometries.extend(members.next_value::<Option<Self>>()?),
            "geometries" => self.geometries = members.next_value()?,
            "segmentation" => self.segmentation = members.next_value()?,
            "counts" => self.counts = members.next_value()?,
            "size" => self.size = members.next_value()?,
            "image_id" => self.image_id = members.next_value()?,
            _ => drop(members.next_value::<IgnoredAny>()?),
        }
        Ok(())
    }

    pub(super) fn add_to(&self, polygons: &mut Polygons) -> Result<(), Error> {
        let index = polygons.len();
        let fault = |cause| Error::Feature { index, cause };
        if let Some(Segmentation::Runs(runs)) = &self.segmentation {
            return runs.add_to(polygons);
        }
        if let Some(counts) = &self.counts {
            let size = self.bitmap_size().ok_or_else(|| fault("run lengths need a size of [height, width]".into()))?;
            return Ok(polygons.push_mosaic(counts.rectangles(size).map_err(fault)?)?);
        }
        let mut item = polygons.item();
        self.add_rings(&mut item).map_err(fault)?;
        Ok(item.finish()?)
    }

    /// The height and width of its run-length encoding, if it has one.
    pub(super) fn bitmap_size(&self) -> Option<[u32; 2]> {
        match &self.segmentation {
            Some(Segmentation::Runs(runs)) => runs.bitmap_size(),
            _ => self.counts.as_ref().and_then(|_| Deserialize::deserialize(self.size.as_ref()?).ok()),
        }
    }

    fn add_rings(&self, item: &mut ItemBuilder) -> Result<(), String> {
        let coordinates = || self.coordinates.as_ref().ok_or("the geometry has no coordinates");
        match (&self.segmentation, self.kind.as_deref()) {
            (Some(Segmentation::Rings(rings)), _) => Segmentation::add_rings(rings, item),
            (_, Some("Polygon")) => geojson::add_polygon(coordinates()?, item),
            (_, Some("MultiPolygon")) => {
                coordinates()?.list()?.iter().try_for_each(|part| geojson::add_polygon(part, item))
            }
            (_, Some("Feature" | "GeometryCollection")) => {
                self.geometries.iter().try_for_each(|part| part.add_rings(item))
            }
            (_, Some(kind @ ("Point" | "MultiPoint" | "LineString" | "MultiLineString" | "LinearRing"))) => {
                Err(format!("a {kind} has no area; only a Polygon or a MultiPolygon makes a mask"))
            }
            (_, Some(kind)) => {
                Err(format!("the type {kind:?} is not Polygon, MultiPolygon, GeometryCollection or Feature"))
            }
            (_, None) => Err("it has neither a GeoJSON \"type\" nor a COCO \"segmentation\"".into()),
        }
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Record {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a geometry, a feature or an annotation")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            self.read_member(&key, &mut members)?;
        }
        Ok(self)
    }
}

/// The shape of a COCO annotation.
#[derive(Debug)]
enum Segmentation {
    /// The parts, each as x, y, x, y and so on.
    Rings(Vec<Vec<f64>>),
    Runs(Box<Record>),
}

impl Segmentation {
    /// Real data sets hold parts of one or two points. They cover nothing.
    fn add_rings(rings: &[Vec<f64>], item: &mut ItemBuilder) -> Result<(), String> {
        for (index, ring) in rings.iter().enumerate() {
            let (points, []) = ring.as_chunks() else {
                return Err(format!("polygon {index} has an odd number of coordinates, {}", ring.len()));
            };
            item.shell(points.iter().map(|&[x, y]| (x, y)));
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Segmentation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SegmentationReader)
    }
}

struct SegmentationReader;

impl<'de> Visitor<'de> for SegmentationReader {
    type Value = Segmentation;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of polygons, or run lengths")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, rings: A) -> Result<Segmentation, A::Error> {
        Deserialize::deserialize(SeqAccessDeserializer::new(rings)).map(Segmentation::Rings)
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Segmentation, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(members)).map(Segmentation::Runs)
    }
}
