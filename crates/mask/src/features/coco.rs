//! The images of COCO annotation files.

use serde::Deserialize;
use serde::de::{Deserializer, Error as _, Unexpected};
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
    #[serde(deserialize_with = "whole")]
    pub width: u32,
    /// Rows.
    #[serde(deserialize_with = "whole")]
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

/// Reads a number of pixels, which many tools write as `640.0`.
fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let number = f64::deserialize(deserializer)?;
    let fault = || D::Error::invalid_value(Unexpected::Float(number), &"a whole number of pixels");
    Some(number as u32).filter(|&whole| f64::from(whole) == number).ok_or_else(fault)
}
