//! Choosing fonts for text. They are loaded when text first needs one, and kept for later files.
//!
//! While there is any font at all, every piece of text gets one.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use skrifa::{FontRef, MetadataProvider};
use usvg::fontdb::{self, Database, FaceInfo};
use usvg::{Font, FontData, FontFamily, FontKey, FontResolver};

use super::report::{Report, lock};
use super::{Error, FontOptions};

const GENERIC: [FontFamily; 5] =
    [FontFamily::Serif, FontFamily::SansSerif, FontFamily::Monospace, FontFamily::Cursive, FontFamily::Fantasy];

// What each generic family means unless the options say: the first of these that is installed.
const SERIF: &[&str] = &["Times New Roman", "Liberation Serif", "Times", "Noto Serif", "DejaVu Serif", "FreeSerif"];
const SANS_SERIF: &[&str] = &["Arial", "Liberation Sans", "Helvetica", "Noto Sans", "DejaVu Sans", "FreeSans"];
const MONOSPACE: &[&str] =
    &["Courier New", "Liberation Mono", "Menlo", "Noto Sans Mono", "DejaVu Sans Mono", "FreeMono"];
const CURSIVE: &[&str] = &["Comic Sans MS", "Comic Neue", "Apple Chancery", "Z003"];
const FANTASY: &[&str] = &["Impact", "Papyrus"];

pub(super) fn is_font_file(path: &Path) -> bool {
    !Database::new().load_font_source(fontdb::Source::File(path.into())).is_empty()
}

/// The fonts that a [`Loader`](super::Loader) can use.
pub(super) struct Library {
    database: Database,
    /// The faces, indexed by [`FontKey`], each with its file once that has been read.
    faces: Vec<(fontdb::ID, OnceLock<Option<FontData>>)>,
    /// Each family's name by its lower case, since CSS matches them so.
    families: HashMap<String, String>,
    /// The faces that have a character, for those that were missing from some font.
    coverage: Mutex<HashMap<char, Vec<FontKey>>>,
}

impl Library {
    fn load(options: &FontOptions) -> Self {
        let mut database = Database::new();
        options.files.iter().for_each(|file| drop(database.load_font_source(fontdb::Source::File(file.clone()))));
        options.folders.iter().for_each(|folder| database.load_fonts_dir(folder));
        if options.system {
            database.load_system_fonts();
        }
        // Folders list in any order, and the choice of a fallback must not depend on it.
        let mut faces: Vec<_> = database.faces().collect();
        faces.sort_by_key(|face| &face.post_script_name);
        let names = faces.iter().flat_map(|face| &face.families);
        let families = names.map(|(name, _)| (name.to_lowercase(), name.clone())).collect();
        let faces = faces.into_iter().map(|face| (face.id, OnceLock::new())).collect();
        Self { database, faces, families, coverage: Mutex::default() }
    }

    fn installed(&self, family: &str) -> Option<&str> {
        self.families.get(&family.to_lowercase()).map(String::as_str)
    }

    /// The installed family that `family` stands for.
    fn resolve(&self, family: &FontFamily, options: &FontOptions) -> Option<&str> {
        let (chosen, common, of_system) = match family {
            FontFamily::Named(name) => return self.installed(name),
            FontFamily::Serif => (&options.serif, SERIF, fontdb::Family::Serif),
            FontFamily::SansSerif => (&options.sans_serif, SANS_SERIF, fontdb::Family::SansSerif),
            FontFamily::Monospace => (&options.monospace, MONOSPACE, fontdb::Family::Monospace),
            FontFamily::Cursive => (&options.cursive, CURSIVE, fontdb::Family::Cursive),
            FontFamily::Fantasy => (&options.fantasy, FANTASY, fontdb::Family::Fantasy),
        };
        match chosen {
            Some(name) => self.installed(name),
            None => common.iter().chain([&self.database.family_name(&of_system)]).find_map(|name| self.installed(name)),
        }
    }

    /// A family for text whose own are all missing: a generic one, or else one with Latin letters, or else any.
    fn substitute(&self, options: &FontOptions) -> Option<&str> {
        GENERIC[..3].iter().find_map(|family| self.resolve(family, options)).or_else(|| {
            let key = self.faces_with('a').first().copied().unwrap_or(FontKey(0));
            Some(&self.face(key)?.families.first()?.0)
        })
    }

    fn face(&self, key: FontKey) -> Option<&FaceInfo> {
        self.database.face(self.faces.get(key.0 as usize)?.0)
    }

    fn faces_with(&self, character: char) -> Vec<FontKey> {
        let has_it = |data: &[u8], index| {
            FontRef::from_index(data, index).is_ok_and(|font| font.charmap().map(character).is_some())
        };
        let search = || {
            let faces =
                (0..).zip(&self.faces).filter(|(_, (id, _))| self.database.with_face_data(*id, has_it) == Some(true));
            faces.map(|(index, _)| FontKey(index)).collect()
        };
        lock(&self.coverage).entry(character).or_insert_with(search).clone()
    }
}

/// Chooses the fonts of one file, and reports each substitution.
pub(super) struct Chooser<'a> {
    pub options: &'a FontOptions,
    pub library: &'a OnceLock<Library>,
    pub report: &'a Report,
}

impl Chooser<'_> {
    fn library(&self) -> &Library {
        self.library.get_or_init(|| Library::load(self.options))
    }
}

impl FontResolver for Chooser<'_> {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        let library = self.library();
        // usvg passes the default family on as a name, even when it is a generic one.
        let resolve = |family: &FontFamily| {
            let is_meant =
                |generic: &&FontFamily| matches!(family, FontFamily::Named(name) if generic.to_string() == *name);
            library.resolve(GENERIC.iter().find(is_meant).unwrap_or(family), self.options)
        };
        let family = font.families().iter().find_map(resolve).or_else(|| {
            let Some(substitute) = library.substitute(self.options) else {
                self.report.fail(Error::NoFonts);
                return None;
            };
            let wanted: Vec<_> = font.families().iter().map(ToString::to_string).collect();
            self.report
                .warn(&format!("no font of the family {} is installed: using {substitute}", wanted.join(" or ")));
            Some(substitute)
        })?;
        let id = library.database.query(&fontdb::Query {
            families: &[fontdb::Family::Name(family)],
            weight: fontdb::Weight(font.weight()),
            stretch: font.stretch().into(),
            style: font.style().into(),
        })?;
        library.faces.iter().position(|face| face.0 == id).map(|index| FontKey(index as u64))
    }

    fn select_fallback(&self, character: char, _: &Font, used: &[FontKey]) -> Option<FontKey> {
        let library = self.library();
        let first = library.face(*used.first()?)?;
        let difference = |&key: &FontKey| {
            library.face(key).map(|face| {
                let weight = face.weight.0.abs_diff(first.weight.0);
                (face.style != first.style, face.stretch != first.stretch, weight, face.monospaced != first.monospaced)
            })
        };
        library.faces_with(character).into_iter().filter(|key| !used.contains(key)).min_by_key(difference)
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        let library = self.library();
        let (id, data) = library.faces.get(key.0 as usize)?;
        let read = || library.database.with_face_data(*id, |file, index| FontData::new(file.to_vec(), index));
        data.get_or_init(read).clone().or_else(|| {
            self.report.fail(Error::UnreadableFont(library.face(key)?.post_script_name.clone()));
            None
        })
    }
}
