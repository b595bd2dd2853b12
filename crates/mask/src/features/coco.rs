//! The images of COCO annotation files.

use super::member::{Look, Whole};
use crate::Value;
use serde::de::{DeserializeSeed, Deserializer, Error as _};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::{Component, Path, PathBuf};

/// The id of an image. It is a number in COCO itself, and often text in files that follow COCO's format.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum ImageId {
    Number(i64),
    Text(String),
}

impl ImageId {
    /// Tools write one id as `1`, `1.0` and `"1"`, even within a file.
    pub(super) fn from_value(value: &Value) -> Result<Self, &'static str> {
        let text = match value {
            Value::Number(number) => number.to_integer().map(|integer| integer.to_string()),
            Value::Text(text) => Some(text.clone()),
            Value::Missing => None,
        };
        let text = text.ok_or("an id must be a whole number or text")?;
        let number = text.parse::<i64>().ok().filter(|number| number.to_string() == text);
        Ok(number.map_or(Self::Text(text), Self::Number))
    }
}

impl fmt::Display for ImageId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// An image of a COCO or a LabelMe file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnnotatedImage {
    /// The id that its annotations refer to.
    pub id: ImageId,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// The name of its file, if given.
    pub file_name: Option<String>,
}

impl AnnotatedImage {
    /// Returns a relative path for its masks: its file name, or else its id, with the given `extension`. The path
    /// cannot lead out of the folder that it is joined to.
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

/// An image as a COCO file lists it.
#[derive(Deserialize)]
#[serde(expecting = "an image")]
pub struct ListedImage {
    #[serde(deserialize_with = "read_id")]
    id: ImageId,
    width: Whole<u32>,
    height: Whole<u32>,
    file_name: Option<String>,
}

impl From<ListedImage> for AnnotatedImage {
    fn from(ListedImage { id, width, height, file_name }: ListedImage) -> Self {
        Self { id, width: width.0, height: height.0, file_name }
    }
}

fn read_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ImageId, D::Error> {
    ImageId::from_value(&Look::Outside.deserialize(deserializer)?.into_value()).map_err(D::Error::custom)
}
