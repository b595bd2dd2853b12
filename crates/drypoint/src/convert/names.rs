//! Names for the images of several sizes or several files.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::Error;
use super::canvas::{Canvas, Fit};

const PLACEHOLDERS: [(&str, Part); 7] = [
    ("{name}", Part::Name),
    ("{width}", Part::Width),
    ("{w}", Part::Width),
    ("{height}", Part::Height),
    ("{h}", Part::Height),
    ("{zoom}", Part::Zoom),
    ("{z}", Part::Zoom),
];

/// An output path with placeholders, such as `icons/{name}-{width}.png`. It is an error if two images get the same
/// path.
///
/// `{width}`, `{height}` and `{zoom}`, or `{w}`, `{h}` and `{z}`, are replaced by the requested values. If one was not
/// requested, the image's own width or height is used, or a zoom of 1. `{name}` is the input's name without its
/// extension.
#[derive(Debug)]
pub struct NamePattern {
    parts: Vec<Part>,
    given: Mutex<HashSet<PathBuf>>,
}

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Character(char),
    Name,
    Width,
    Height,
    Zoom,
}

impl NamePattern {
    /// Reads `path` as a pattern. Returns `None` if it has no placeholder or is not Unicode. Other braces are kept as
    /// they are.
    pub fn parse(path: &Path) -> Option<Self> {
        let (mut rest, mut parts) = (path.to_str()?, Vec::new());
        while let Some(first) = rest.chars().next() {
            let placeholder = PLACEHOLDERS.into_iter().find(|(text, _)| rest.starts_with(text));
            let (length, part) =
                placeholder.map_or((first.len_utf8(), Part::Character(first)), |(text, part)| (text.len(), part));
            parts.push(part);
            rest = &rest[length..];
        }
        let has_placeholder = parts.iter().any(|part| !matches!(part, Part::Character(_)));
        has_placeholder.then(|| Self { parts, given: Mutex::default() })
    }

    /// Returns true if it has `{name}`, which is needed for several inputs.
    pub fn has_name(&self) -> bool {
        self.parts.contains(&Part::Name)
    }

    /// Returns true if it has a width, a height or a zoom, which is needed for several sizes.
    pub fn has_size(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Width | Part::Height | Part::Zoom))
    }

    /// The path of one image. It is an error if an earlier image got the same.
    pub(super) fn claim(&self, name: &Path, fit: Fit, canvas: &Canvas) -> Result<PathBuf, Error> {
        let mut path = OsString::new();
        for part in &self.parts {
            match part {
                Part::Character(character) => path.push(character.encode_utf8(&mut [0; 4])),
                Part::Name => path.push(name),
                Part::Width => path.push(fit.width.unwrap_or(canvas.width).to_string()),
                Part::Height => path.push(fit.height.unwrap_or(canvas.height).to_string()),
                Part::Zoom => path.push(fit.zoom.unwrap_or(1.0).to_string()),
            }
        }
        let path = PathBuf::from(path);
        let is_new = self.given.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone());
        if is_new { Ok(path) } else { Err(Error::SameName(path)) }
    }
}
