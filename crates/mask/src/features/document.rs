//! The outermost object or array of a JSON file.

use super::coco::{AnnotatedImage, ImageId, ListedImage};
use super::member::Whole;
use super::record::{FeatureRecord, RecordReader};
use super::{Error, Features};
use serde::de::{DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt;

impl Features {
    /// Adds a whole document from any `serde` source, as [`Self::decode`] does from a file. Call
    /// [`Self::link_images`] after the last.
    pub fn read<'de, D: Deserializer<'de>>(&mut self, source: D, key: Option<&str>) -> Result<(), D::Error> {
        Document { features: self, key }.deserialize(source)
    }
}

/// Adds records to the features as it reads them, so that only one is held at a time.
pub struct Document<'a> {
    pub features: &'a mut Features,
    /// The property to keep.
    pub key: Option<&'a str>,
}

impl<'de> DeserializeSeed<'de> for Document<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Document<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("GeoJSON, or COCO or LabelMe annotations")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        loop {
            let index = self.features.polygons.len();
            let named = |cause: A::Error| A::Error::custom(Error::Feature { index, cause: cause.to_string() });
            let Some(record) = records.next_element_seed(RecordReader::new(self.key)).map_err(named)? else {
                return Ok(());
            };
            self.features.push(record).map_err(A::Error::custom)?;
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let (mut alone, mut is_collection) = (FeatureRecord::default(), false);
        let (mut width, mut height, mut file_name) = (None, None, None);
        while let Some(name) = members.next_key::<String>()? {
            match name.as_str() {
                "features" | "annotations" | "shapes" => {
                    is_collection = true;
                    members.next_value_seed(List(Document { features: self.features, key: self.key }))?;
                }
                "images" => {
                    is_collection = true;
                    let images: Vec<ListedImage> = members.next_value()?;
                    self.features.images.get_or_insert_default().extend(images.into_iter().map(AnnotatedImage::from));
                }
                "imageWidth" => width = members.next_value()?,
                "imageHeight" => height = members.next_value()?,
                "imagePath" => file_name = members.next_value()?,
                _ if is_collection => drop(members.next_value::<IgnoredAny>()?),
                _ => RecordReader::new(self.key).read_member(&mut alone, &name, &mut members)?,
            }
        }
        if let (Some(Whole(width)), Some(Whole(height))) = (width, height) {
            self.features.images.get_or_insert_default().push(AnnotatedImage {
                id: ImageId::Number(1),
                width,
                height,
                file_name,
            });
        }
        if is_collection { Ok(()) } else { self.features.push(alone).map_err(A::Error::custom) }
    }
}

/// A document's list of records. It cannot be an object, so documents do not nest.
struct List<'a>(Document<'a>);

impl<'de> DeserializeSeed<'de> for List<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self.0)
    }
}
