//! Polygons from GeoJSON and from COCO annotations.
//!
//! The readers take any `serde` source, so objects in memory follow the same rules as files.
//!
//! ```
//! use drypoint_mask::features::Features;
//!
//! let text = br#"{"type": "Polygon", "coordinates": [[[0, 0], [4, 0], [0, 4], [0, 0]]]}"#;
//! assert_eq!(Features::decode(text)?.polygons.len(), 1);
//! # Ok::<(), drypoint_mask::features::Error>(())
//! ```

mod coco;
mod geojson;
mod record;
mod run_lengths;

pub use coco::{Id, Image};
pub use record::Record;

use drypoint_scene::{PolygonError, Polygons};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use std::collections::HashMap;
use std::fmt;

/// Why a file or an object does not give polygons.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("the text is not UTF-8, which JSON must be")]
    Encoding(#[from] std::str::Utf8Error),
    #[error(transparent)]
    Polygon(#[from] PolygonError),
    #[error("feature {index}: {cause}")]
    Feature { index: usize, cause: String },
    #[error("two images have the id {0}")]
    SharedId(Id),
}

/// The features of a GeoJSON file, or the annotations of a COCO file, in their order.
#[derive(Clone, Debug, Default)]
pub struct Features {
    /// An item for each feature. One with no geometry is empty.
    pub polygons: Polygons,
    /// The images of a COCO file.
    pub images: Option<Vec<Image>>,
    links: Vec<Link>,
}

/// What an annotation says of its image.
#[derive(Clone, Debug)]
struct Link {
    image_id: Option<Id>,
    /// Height and width.
    size: Option<[u32; 2]>,
}

impl Features {
    /// Reads a JSON file: GeoJSON of any type, a COCO file, or an array of geometries, features or annotations.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Ok(serde_json::from_str(text(bytes)?)?)
    }

    /// Adds one geometry, feature or annotation.
    pub fn push(&mut self, record: Record) -> Result<(), Error> {
        record.add_to(&mut self.polygons)?;
        self.links.push(Link { size: record.bitmap_size(), image_id: record.image_id });
        Ok(())
    }

    /// For each of [`Self::images`], the indices of its annotations.
    pub fn by_image(&self) -> Result<Vec<Vec<usize>>, Error> {
        let images = self.images.as_deref().unwrap_or_default();
        let mut positions = HashMap::new();
        for (position, image) in images.iter().enumerate() {
            if positions.insert(&image.id, position).is_some() {
                return Err(Error::SharedId(image.id.clone()));
            }
        }
        let mut groups = vec![Vec::new(); images.len()];
        for (index, link) in self.links.iter().enumerate() {
            let fault = |cause| Error::Feature { index, cause };
            let id = link.image_id.as_ref().ok_or_else(|| fault("it has no image_id".into()))?;
            let position = *positions.get(id).ok_or_else(|| fault(format!("no image has the id {id}")))?;
            let Image { width, height, .. } = images[position];
            if let Some([rows, columns]) = link.size.filter(|&size| size != [height, width]) {
                return Err(fault(format!(
                    "its run lengths are for {columns} x {rows}, but its image is {width} x {height}"
                )));
            }
            groups[position].push(index);
        }
        Ok(groups)
    }
}

/// For each feature of the file that [`Features::decode`] reads, the number under `key`: in its `properties`, or else
/// in the feature itself, as `category_id` is in an annotation.
pub fn values(bytes: &[u8], key: &str) -> Result<Vec<f64>, Error> {
    #[derive(serde::Deserialize)]
    struct Collection<'a> {
        #[serde(borrow, alias = "annotations")]
        features: Option<Vec<&'a serde_json::value::RawValue>>,
    }
    let text = text(bytes)?.trim_start();
    let listed = if text.starts_with('[') {
        serde_json::from_str(text)?
    } else {
        serde_json::from_str::<Collection>(text)?.features
    };
    let features = listed.map_or(vec![text], |features| features.iter().map(|feature| feature.get()).collect());
    let value = |(index, feature)| {
        let feature: Value = serde_json::from_str(feature)?;
        let (number, fault) =
            (feature["properties"].get(key).unwrap_or(&feature[key]), |cause| Error::Feature { index, cause });
        if number.as_number().and_then(|number| number.as_i128()).is_some_and(|whole| whole as f64 as i128 != whole) {
            return Err(fault(format!("its {key} {number} is past 2^53, where labels lose digits")));
        }
        number.as_f64().ok_or_else(|| fault(format!("it has no number named {key:?}")))
    };
    features.into_iter().enumerate().map(value).collect()
}

fn text(bytes: &[u8]) -> Result<&str, Error> {
    Ok(str::from_utf8(bytes)?.trim_start_matches('\u{feff}'))
}

impl<'de> Deserialize<'de> for Features {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut features = Self::default();
        deserializer.deserialize_any(Reader(&mut features))?;
        Ok(features)
    }
}

/// Adds a list of records to the features as it reads them, so that only one is held at a time.
struct Reader<'a>(&'a mut Features);

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("GeoJSON or COCO annotations")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        loop {
            let index = self.0.polygons.len();
            let named = |cause: A::Error| A::Error::custom(Error::Feature { index, cause: cause.to_string() });
            let Some(record) = records.next_element().map_err(named)? else { return Ok(()) };
            self.0.push(record).map_err(A::Error::custom)?;
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let (mut alone, mut is_collection) = (Record::default(), false);
        while let Some(key) = members.next_key::<String>()? {
            match key.as_str() {
                "features" | "annotations" => {
                    is_collection = true;
                    members.next_value_seed(Reader(self.0))?;
                }
                "images" => self.0.images = Some(members.next_value()?),
                _ if is_collection => drop(members.next_value::<IgnoredAny>()?),
                _ => alone.read_member(&key, &mut members)?,
            }
        }
        if is_collection || self.0.images.is_some() { Ok(()) } else { self.0.push(alone).map_err(A::Error::custom) }
    }
}
