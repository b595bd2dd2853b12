//! Telling what a file is, and reading it.

use super::document::Document;
use super::{Error, Features, yolo};
use serde::de::DeserializeSeed;
use std::borrow::Cow;
use std::path::Path;

const CONVERT: &str = "convert it with `ogr2ogr out.geojson FILE`, or in Python pass `geopandas.read_file(FILE)`";
const CONVERT_PARQUET: &str =
    "convert it with `ogr2ogr out.geojson FILE`, or in Python pass `geopandas.read_parquet(FILE)`";

/// How the files of other formats start, what they are, and the way round.
const OTHER_FORMATS: [(&[u8], &str, &str); 9] = [
    (b"\0\0\x27\x0a", "a Shapefile", CONVERT),
    (b"SQLite format 3\0", "a GeoPackage or another SQLite database", CONVERT),
    (b"PAR1", "a GeoParquet file", CONVERT_PARQUET),
    (b"fgb\x03", "a FlatGeobuf file", CONVERT),
    (b"PK\x03\x04", "a ZIP archive, such as a zipped Shapefile or a KMZ file", CONVERT),
    (b"<", "XML, such as KML or GML", CONVERT),
    (b"\x1f\x8b", "compressed with gzip", "decompress it first"),
    (b"\xff\xfe", "UTF-16 text", "save it as UTF-8"),
    (b"\xfe\xff", "UTF-16 text", "save it as UTF-8"),
];

/// Starts each text of a GeoJSON sequence (RFC 8142).
const RECORD_SEPARATOR: char = '\x1e';

impl Features {
    /// Reads GeoJSON of any type, whole or a feature to a line; a COCO or a LabelMe file; an array of geometries,
    /// features or annotations; or YOLO's labels.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Self::decode_file(bytes, Path::new(""), None)
    }

    /// Like [`Self::decode`], and keeps each feature's property `key` for [`Self::values`]. The file's `name` only
    /// tells whether an empty file is YOLO's way of saying that an image shows nothing.
    pub fn decode_file(bytes: &[u8], name: &Path, key: Option<&str>) -> Result<Self, Error> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        if let Some(&(_, format, remedy)) = OTHER_FORMATS.iter().find(|(start, ..)| bytes.starts_with(start)) {
            return Err(Error::Format { format, remedy });
        }
        let text = str::from_utf8(bytes)?;
        let is_text_file = name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("txt"));
        match text.trim_start().chars().next() {
            None if !is_text_file => return Err(Error::Empty),
            None | Some('0'..='9') => return yolo::read(text, key),
            Some(_) => {}
        }

        let (text, mut features) = (standard_json(text), Self::default());
        let mut json = serde_json::Deserializer::from_str(&text);
        loop {
            Document { features: &mut features, key }.deserialize(&mut json)?;
            if json.end().is_ok() {
                break;
            }
        }
        features.link_images()?;
        Ok(features)
    }
}

/// Replaces what Python's `json` writes for numbers that are not finite with `null`, and record separators with spaces.
fn standard_json(text: &str) -> Cow<'_, str> {
    if !(text.contains("NaN") || text.contains("Infinity") || text.contains(RECORD_SEPARATOR)) {
        return text.into();
    }
    const REPLACEMENTS: [(&str, &str); 4] =
        [("NaN", "null"), ("Infinity", "null    "), ("-Infinity", "null     "), ("\x1e", " ")];

    let (mut standard, mut copied) = (String::with_capacity(text.len()), 0);
    let (mut is_in_string, mut is_escaped) = (false, false);
    for (at, byte) in text.bytes().enumerate() {
        if is_in_string {
            is_in_string = is_escaped || byte != b'"';
            is_escaped = !is_escaped && byte == b'\\';
        } else if byte == b'"' {
            is_in_string = true;
        } else if at >= copied
            && matches!(byte, b'N' | b'I' | b'-' | 0x1e)
            && let Some((word, replacement)) = REPLACEMENTS.iter().find(|(word, _)| text[at..].starts_with(word))
        {
            standard.extend([&text[copied..at], replacement]);
            copied = at + word.len();
        }
    }
    (standard + &text[copied..]).into()
}
