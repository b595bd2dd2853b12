//! One thing that makes one mask.

use super::coco::ImageId;
use super::geojson::{self, Coordinates};
use super::member::{Look, Member, Whole};
use super::run_lengths::Counts;
use super::{Error, labelme};
use crate::Value;
use crate::precision::MAX_DEPTH;
use drypoint_scene::{ItemBuilder, Polygons};
use serde::de::{DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt;

/// A GeoJSON geometry or feature, a COCO annotation or run-length encoding, or a LabelMe shape. Which of these it is
/// depends on the members that it has.
#[derive(Debug, Default)]
pub struct FeatureRecord {
    kind: Option<String>,
    coordinates: Option<Coordinates>,
    /// The geometry of a feature, or those of a collection.
    geometries: Vec<FeatureRecord>,
    segmentation: Option<Segmentation>,
    /// Whether it has a member that only COCO's annotations have.
    is_annotation: bool,
    counts: Option<Counts>,
    /// The width and height of the run lengths.
    size: Option<[u32; 2]>,
    shape_type: Option<String>,
    points: Option<Coordinates>,
    pub(super) image_id: Option<ImageId>,
    /// The property that was asked for.
    pub(super) value: Option<Value>,
}

/// The shape of a COCO annotation.
#[derive(Debug)]
enum Segmentation {
    /// The parts, each as x, y, x, y and so on. JSON has `null` for a number that is not finite.
    Rings(Vec<Vec<Option<f64>>>),
    Runs(Box<FeatureRecord>),
}

impl FeatureRecord {
    /// Reads one from any `serde` source, and keeps its property `key`: from its `properties`, or else from the record
    /// itself, as `category_id` is in an annotation.
    pub fn read<'de, D: Deserializer<'de>>(source: D, key: Option<&str>) -> Result<Self, D::Error> {
        RecordReader::new(key).deserialize(source)
    }

    pub(super) fn add_to(&self, polygons: &mut Polygons) -> Result<(), Error> {
        let index = polygons.len();
        let fault = |cause| Error::Feature { index, cause };
        if let Some(Segmentation::Runs(runs)) = &self.segmentation {
            return runs.add_to(polygons);
        }
        if let Some(counts) = &self.counts {
            let [width, height] =
                self.size.ok_or_else(|| fault("run lengths need a size of [height, width]".into()))?;
            return Ok(polygons.push_mosaic(counts.rectangles([height, width]).map_err(fault)?)?);
        }
        let mut item = polygons.item();
        self.add_shapes(&mut item).map_err(fault)?;
        item.finish_or_leave_empty();
        Ok(())
    }

    /// The width and height of its run-length encoding, if it has one.
    pub(super) fn bitmap_size(&self) -> Option<[u32; 2]> {
        match &self.segmentation {
            Some(Segmentation::Runs(runs)) => runs.bitmap_size(),
            _ => self.counts.as_ref().and(self.size),
        }
    }

    /// Whether it is an annotation for detection alone.
    pub(super) fn lacks_segmentation(&self) -> bool {
        // Tools that export only boxes write an empty list, or one whose polygon is too short to have an area.
        let is_empty = |found: &Segmentation| matches!(found, Segmentation::Rings(rings) if rings.iter().all(|ring| ring.len() < 6));
        let has_shape =
            !self.segmentation.as_ref().is_none_or(is_empty) || self.counts.is_some() || self.points.is_some();
        self.is_annotation && !has_shape && self.coordinates.is_none() && self.geometries.is_empty()
    }

    fn add_shapes(&self, item: &mut ItemBuilder) -> Result<(), String> {
        match (&self.segmentation, self.kind.as_deref(), &self.points) {
            (Some(Segmentation::Rings(rings)), ..) => add_coco_rings(rings, item),
            _ if self.lacks_segmentation() => Ok(()),
            (_, Some("Feature" | "GeometryCollection"), _) => {
                self.geometries.iter().try_for_each(|part| part.add_shapes(item))
            }
            (_, Some(kind), _) => geojson::add_geometry(kind, self.coordinates.as_ref(), item),
            (_, None, Some(points)) => labelme::add_shape(self.shape_type.as_deref(), points, item),
            (_, None, None) => Err("it has no GeoJSON \"type\", COCO \"segmentation\" or LabelMe \"points\"".into()),
        }
    }
}

/// Real data sets hold parts of one or two points. They cover nothing.
fn add_coco_rings(rings: &[Vec<Option<f64>>], item: &mut ItemBuilder) -> Result<(), String> {
    for (index, ring) in rings.iter().enumerate() {
        let (points, []) = ring.as_chunks() else {
            return Err(format!("polygon {index} has an odd number of coordinates, {}", ring.len()));
        };
        item.shell(points.iter().map(|&[x, y]| (x.unwrap_or(f64::NAN), y.unwrap_or(f64::NAN))));
    }
    Ok(())
}

/// Reads a record that lies inside `depth` others.
#[derive(Clone, Copy)]
pub(super) struct RecordReader<'a> {
    key: Option<&'a str>,
    depth: usize,
}

impl<'a> RecordReader<'a> {
    pub fn new(key: Option<&'a str>) -> Self {
        Self { key, depth: 0 }
    }

    /// Reads the value of the member `name` into `record`, or skips it.
    pub fn read_member<'de, A: MapAccess<'de>>(
        self,
        record: &mut FeatureRecord,
        name: &str,
        members: &mut A,
    ) -> Result<(), A::Error> {
        let inner = Inner(Self { key: None, depth: self.depth + 1 });
        record.is_annotation |= matches!(name, "segmentation" | "image_id" | "category_id");
        match (name, self.key) {
            ("coordinates", _) => record.coordinates = members.next_value()?,
            ("points", _) => record.points = members.next_value()?,
            ("geometry" | "geometries", _) => record.geometries = members.next_value_seed(inner)?,
            ("segmentation", _) => record.segmentation = members.next_value_seed(SegmentationReader(inner.0))?,
            ("counts", _) => record.counts = members.next_value()?,
            ("properties", Some(key)) => {
                if let Member::Object(Some(value)) = members.next_value_seed(Look::ForEntry(key))? {
                    record.value = Some(value);
                }
            }
            _ if self.key == Some(name) || matches!(name, "type" | "shape_type" | "image_id" | "size") => {
                let member = members.next_value_seed(Look::IntoList)?;
                match (name, &member) {
                    ("type", Member::Plain(Value::Text(text))) => record.kind = Some(text.clone()),
                    ("shape_type", Member::Plain(Value::Text(text))) => record.shape_type = Some(text.clone()),
                    ("size", Member::List(sides)) => record.size = size_of_bitmap(sides),
                    ("image_id", Member::Plain(value)) if *value != Value::Missing => {
                        record.image_id = Some(ImageId::from_value(value).map_err(A::Error::custom)?);
                    }
                    _ => {}
                }
                if self.key == Some(name) {
                    record.value.get_or_insert(member.into_value());
                }
            }
            _ => drop(members.next_value::<IgnoredAny>()?),
        }
        Ok(())
    }
}

fn size_of_bitmap(sides: &[Value]) -> Option<[u32; 2]> {
    let [height, width] = sides else { return None };
    Some([Whole::of(width)?.0, Whole::of(height)?.0])
}

impl<'de> DeserializeSeed<'de> for RecordReader<'_> {
    type Value = FeatureRecord;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<FeatureRecord, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for RecordReader<'_> {
    type Value = FeatureRecord;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a geometry, a feature or an annotation")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<FeatureRecord, A::Error> {
        if self.depth > MAX_DEPTH {
            let cause = format_args!("it is nested more than {MAX_DEPTH} deep, or contains itself");
            return Err(A::Error::custom(cause));
        }
        let mut record = FeatureRecord::default();
        while let Some(name) = members.next_key::<String>()? {
            self.read_member(&mut record, &name, &mut members)?;
        }
        Ok(record)
    }
}

/// Reads the geometries inside a record: none, one, or a list.
struct Inner<'a>(RecordReader<'a>);

impl<'de> DeserializeSeed<'de> for Inner<'_> {
    type Value = Vec<FeatureRecord>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Inner<'_> {
    type Value = Vec<FeatureRecord>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a geometry, or a list of them")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Self::Value, A::Error> {
        Ok(vec![self.0.visit_map(members)?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| records.next_element_seed(self.0).transpose()).collect()
    }
}

struct SegmentationReader<'a>(RecordReader<'a>);

impl<'de> DeserializeSeed<'de> for SegmentationReader<'_> {
    type Value = Option<Segmentation>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for SegmentationReader<'_> {
    type Value = Option<Segmentation>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of polygons, or run lengths")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rings: A) -> Result<Self::Value, A::Error> {
        let rings = std::iter::from_fn(|| rings.next_element().transpose()).collect::<Result<_, _>>()?;
        Ok(Some(Segmentation::Rings(rings)))
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Self::Value, A::Error> {
        Ok(Some(Segmentation::Runs(self.0.visit_map(members)?.into())))
    }
}
