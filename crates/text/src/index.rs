//! The names and styles of the fonts in some files and folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashSet;
use read_fonts::model::Font;
use read_fonts::model::attribute::Style;
use read_fonts::model::name::NameId;
use read_fonts::types::Tag;
use serde::{Deserialize, Serialize};

use crate::matching::Attributes;
use crate::{FontStyle, font_file};

/// One face of one font file.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FaceRecord {
    pub path: PathBuf,
    /// Its place in a collection.
    pub index: u32,
    /// The families that it belongs to, in every language. The first is its typographic family, in English.
    pub families: Vec<String>,
    /// Its PostScript name and its full name, by which `local()` finds it.
    pub names: [String; 2],
    pub attributes: Attributes,
}

/// Faces, with the times of change that show whether the list is still true.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Index {
    pub faces: Vec<FaceRecord>,
    /// Each folder or configuration file that was looked at, and when it last changed, if it exists.
    stamps: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Index {
    /// Adds the faces of a font file. Any other file adds nothing.
    pub fn add_file(&mut self, path: &Path) {
        let describe = |index| Some(describe(&font_file::open(path, index)?, path, index));
        self.faces.extend((0..font_file::font_count(path)).filter_map(describe));
    }

    /// Adds the font files under `folders`, at any depth, in the order of their names.
    pub fn add_folders(&mut self, folders: &[PathBuf]) {
        let mut pending: Vec<PathBuf> = folders.iter().rev().cloned().collect();
        let mut visited = HashSet::default();
        while let Some(folder) = pending.pop() {
            self.watch(&folder);
            // Symbolic links may lead to one folder twice, or in a circle.
            if !folder.canonicalize().is_ok_and(|real| visited.insert(real)) {
                continue;
            }
            let mut paths: Vec<_> = fs::read_dir(&folder).into_iter().flatten().flatten().map(|e| e.path()).collect();
            paths.sort();
            paths.iter().filter(|path| has_font_extension(path) && path.is_file()).for_each(|path| self.add_file(path));
            pending.extend(paths.into_iter().rev().filter(|path| path.is_dir()));
        }
    }

    /// Makes the index out of date once `path` changes, appears or disappears.
    pub fn watch(&mut self, path: &Path) {
        self.stamps.push((path.into(), time_of_change(path)));
    }

    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(|(path, time)| time_of_change(path) == *time)
    }
}

fn time_of_change(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

fn has_font_extension(path: &Path) -> bool {
    const EXTENSIONS: [&str; 6] = ["ttf", "otf", "ttc", "otc", "woff", "woff2"];
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

fn describe(font: &Font, path: &Path, index: u32) -> FaceRecord {
    let names = font.names();
    let mut families: Vec<String> = Vec::new();
    for name in [NameId::TYPOGRAPHIC_FAMILY_NAME, NameId::FAMILY_NAME].into_iter().filter_map(|id| names.get(id)) {
        for family in name.english_or_first().into_iter().chain(name.iter()).map(|name| name.name().to_string()) {
            if !families.contains(&family) {
                families.push(family);
            }
        }
    }
    let english = |id| names.get(id).and_then(|name| name.english_or_first()).map(|name| name.name().to_string());
    let names = [NameId::POSTSCRIPT_NAME, NameId::FULL_NAME].map(|id| english(id).unwrap_or_default());
    FaceRecord { path: path.into(), index, families, names, attributes: attributes(font) }
}

/// What `font` says of its own weight, width and style.
pub(crate) fn attributes(font: &Font) -> Attributes {
    let declared = font.default_attributes();
    let range = |tag, fixed: f32| {
        font.axes().get_by_tag(Tag::new(tag)).map_or([fixed; 2], |axis| [axis.min_value(), axis.max_value()])
    };
    Attributes {
        weight: range(b"wght", declared.weight.value()),
        stretch: range(b"wdth", declared.width.percentage()),
        style: match declared.style {
            Style::Normal => FontStyle::Normal,
            Style::Italic => FontStyle::Italic,
            Style::Oblique(_) => FontStyle::Oblique,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_goes_out_of_date_when_a_folder_appears() {
        let root = tempfile::tempdir().unwrap();
        let mut index = Index::default();
        index.add_folders(&[root.path().join("fonts")]);
        assert!(index.is_current());
        fs::create_dir(root.path().join("fonts")).unwrap();
        assert!(!index.is_current());
    }
}
