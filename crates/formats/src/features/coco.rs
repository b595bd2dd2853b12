//! The images and segmentations of COCO annotation files.

use super::Record;
use drypoint_scene::ItemBuilder;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use std::fmt;
use std::path::{Component, Path, PathBuf};

/// What names an image: a number in COCO itself, and often text in files modelled on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(untagged, expecting = "an id must be a whole number or text")]
#[allow(missing_docs)]
pub enum Id {
    Number(i64),
    Text(String),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// An image of a COCO file.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Image {
    /// What its annotations call it.
    pub id: Id,
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// The name of its file, if given.
    pub file_name: Option<String>,
}

impl Image {
    /// A path for its masks that cannot leave the folder it is joined to: its file name, or else its id, with
    /// `extension` in place of its own.
    pub fn output_name(&self, extension: &str) -> PathBuf {
        let name = self.file_name.clone().unwrap_or_else(|| format!("{}.{extension}", self.id)).replace('\\', "/");
        let path: PathBuf = Path::new(&name).components().filter(|part| matches!(part, Component::Normal(_))).collect();
        if path.as_os_str().is_empty() {
            Self { file_name: None, ..self.clone() }.output_name(extension)
        } else {
            path.with_extension(extension)
        }
    }
}

#[derive(Debug)]
pub(super) enum Segmentation {
    /// The parts, each as x, y, x, y and so on.
    Rings(Vec<Vec<f64>>),
    Runs(Box<Record>),
}

impl Segmentation {
    /// Real data sets hold parts of one or two points. They cover nothing.
    pub fn add_rings(rings: &[Vec<f64>], item: &mut ItemBuilder) -> Result<(), String> {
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
