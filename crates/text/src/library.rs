//! The fonts that are installed or that the user names, and what family names mean among them.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use read_fonts::model::Font;

use crate::face::{Face, Synthesis};
use crate::index::{FaceRecord, Index};
use crate::system::SystemFonts;
use crate::{Error, Family, FontSpec, GenericFamily, font_file};

/// Families with the same glyph widths. When one is missing, any other keeps the layout that its author saw.
const METRIC_COMPATIBLE: [&[&str]; 6] = [
    &["Arial", "Helvetica", "Liberation Sans", "Arimo"],
    &["Times New Roman", "Times", "Liberation Serif", "Tinos"],
    &["Courier New", "Courier", "Liberation Mono", "Cousine"],
    &["Calibri", "Carlito"],
    &["Cambria", "Caladea"],
    &["Georgia", "Gelasio"],
];

/// Where fonts come from, and what the generic families mean. A family left as `None` is the one that a browser takes.
#[derive(Clone, Debug)]
pub struct FontOptions {
    /// Whether the fonts installed on this machine are used.
    pub system: bool,
    /// Font files to use.
    pub files: Vec<PathBuf>,
    /// Folders whose fonts, at any depth, are used.
    pub folders: Vec<PathBuf>,
    /// The family of text that names none.
    pub default_family: Option<String>,
    /// The size of text that gives none, in pixels.
    pub default_size: f32,
    /// What `serif` means.
    pub serif: Option<String>,
    /// What `sans-serif` and `system-ui` mean.
    pub sans_serif: Option<String>,
    /// What `monospace` means.
    pub monospace: Option<String>,
    /// What `cursive` means.
    pub cursive: Option<String>,
    /// What `fantasy` means.
    pub fantasy: Option<String>,
}

impl Default for FontOptions {
    fn default() -> Self {
        Self {
            system: true,
            files: Vec::new(),
            folders: Vec::new(),
            default_family: None,
            default_size: 16.0,
            serif: None,
            sans_serif: None,
            monospace: None,
            cursive: None,
            fantasy: None,
        }
    }
}

/// The fonts that text can use. They are listed when text first needs one, and each is read when it is first used.
pub struct FontLibrary {
    options: FontOptions,
    catalog: OnceLock<Catalog>,
}

impl FontLibrary {
    /// A library of the fonts that `options` name. It is an error if one of their files or folders is missing.
    pub fn new(mut options: FontOptions) -> Result<Self, Error> {
        for path in options.files.iter_mut().chain(&mut options.folders) {
            *path = path.canonicalize().map_err(|source| Error::Setup { path: path.clone(), source })?;
        }
        match options.files.iter().find(|path| font_file::open(path, 0).is_none()) {
            Some(path) => Err(Error::NotAFont(path.clone())),
            None => Ok(Self { options, catalog: OnceLock::new() }),
        }
    }

    /// The options that it was made with.
    pub fn options(&self) -> &FontOptions {
        &self.options
    }

    /// The family of every font, in alphabetical order.
    pub fn families(&self) -> Vec<&str> {
        let mut families: Vec<&str> = self.catalog().faces.iter().map(InstalledFace::family).collect();
        families.sort_unstable();
        families.dedup();
        families
    }

    fn catalog(&self) -> &Catalog {
        self.catalog.get_or_init(|| Catalog::new(&self.options))
    }

    /// The face of `family` that is nearest to `spec`, if that family or a substitute for it is installed.
    pub(crate) fn find(&self, family: &Family, spec: &FontSpec) -> Option<&InstalledFace> {
        let catalog = self.catalog();
        let family = match family {
            Family::Named(name) => catalog.family(name).or_else(|| self.substitute(name)),
            Family::Generic(generic) => self.generic(*generic),
        };
        catalog.best_face(family?, spec)
    }

    /// The face that has this PostScript name or full name.
    pub(crate) fn find_by_name(&self, name: &str) -> Option<&InstalledFace> {
        self.catalog().faces.iter().find(|face| face.record.names.iter().any(|known| known.eq_ignore_ascii_case(name)))
    }

    /// The face nearest to `spec` of every family, in the order in which to look for a character that text's own
    /// families lack. Families whose names hold one of `hints` come before other uncommon ones.
    pub(crate) fn fallbacks(&self, spec: &FontSpec, hints: &[&str]) -> impl Iterator<Item = &InstalledFace> {
        const GENERAL_PURPOSE: [&str; 2] = ["Noto Sans", "DejaVu Sans"];
        let catalog = self.catalog();
        let general = self.generic(GenericFamily::SystemUi).into_iter();
        let general = general.chain(GENERAL_PURPOSE.into_iter().filter_map(|name| catalog.family(name)));
        let hinted = catalog.by_preference().iter().filter(move |name| hints.iter().any(|hint| name.contains(hint)));
        let rest = hinted.chain(catalog.by_preference()).filter_map(|name| catalog.family(name));
        general.chain(rest).filter_map(move |family| catalog.best_face(family, spec))
    }

    /// The faces that are named for emoji.
    pub(crate) fn emoji_faces(&self) -> impl Iterator<Item = &InstalledFace> {
        self.catalog().faces.iter().filter(|face| face.family().contains("Emoji"))
    }

    fn substitute(&self, name: &str) -> Option<&[usize]> {
        let catalog = self.catalog();
        let compatible = || {
            let group = METRIC_COMPATIBLE.iter().find(|group| group.iter().any(|f| f.eq_ignore_ascii_case(name)))?;
            catalog.first_family(group)
        };
        // "Sans" is fontconfig's short name for its sans-serif family, and Inkscape writes it.
        let sans = || name.eq_ignore_ascii_case("sans").then(|| self.generic(GenericFamily::SystemUi))?;
        catalog.alias(name).or_else(compatible).or_else(sans)
    }

    fn generic(&self, generic: GenericFamily) -> Option<&[usize]> {
        const SERIF: &[&str] = &["Noto Serif", "DejaVu Serif", "FreeSerif"];
        const SANS_SERIF: &[&str] = &["Noto Sans", "DejaVu Sans", "FreeSans"];
        const MONOSPACE: &[&str] = &["Menlo", "Consolas", "DejaVu Sans Mono", "Noto Sans Mono", "FreeMono"];
        const SYSTEM_UI: &[&str] = &["Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans"];
        let [arial, times, courier, ..] = METRIC_COMPATIBLE;
        let catalog = self.catalog();
        let options = &self.options;
        let chosen = |option: &Option<String>| catalog.family(option.as_ref()?);
        let usual = |names| catalog.first_family(names);
        match generic {
            GenericFamily::Serif => {
                chosen(&options.serif).or_else(|| usual(times)).or_else(|| catalog.alias("serif")).or(usual(SERIF))
            }
            GenericFamily::SansSerif => chosen(&options.sans_serif)
                .or_else(|| usual(arial))
                .or_else(|| catalog.alias("sans-serif"))
                .or_else(|| usual(SANS_SERIF)),
            GenericFamily::Monospace => chosen(&options.monospace)
                .or_else(|| catalog.alias("monospace"))
                .or_else(|| usual(MONOSPACE))
                .or_else(|| usual(courier)),
            GenericFamily::SystemUi => chosen(&options.sans_serif)
                .or_else(|| catalog.alias("sans-serif"))
                .or_else(|| usual(SYSTEM_UI))
                .or_else(|| usual(arial)),
            GenericFamily::Cursive => {
                chosen(&options.cursive).or_else(|| usual(&["Comic Sans MS", "Comic Neue", "Apple Chancery", "Z003"]))
            }
            GenericFamily::Fantasy => chosen(&options.fantasy).or_else(|| usual(&["Impact", "Papyrus"])),
        }
    }
}

/// A face on the disk, with what has been read of it.
pub(crate) struct InstalledFace {
    pub record: FaceRecord,
    font: OnceLock<Option<Font>>,
    /// The face with no variations, for each [`Synthesis`]. These keep their glyphs from one document to the next.
    instances: [OnceLock<Arc<Face>>; Synthesis::COUNT],
}

impl InstalledFace {
    pub fn family(&self) -> &str {
        self.record.families.first().map_or("", String::as_str)
    }

    /// `None` if the file can no longer be read.
    pub fn font(&self) -> Option<&Font> {
        self.font.get_or_init(|| font_file::open(&self.record.path, self.record.index)).as_ref()
    }

    /// The face, varied or thickened or slanted to be as near to `spec` as it can.
    pub fn instance(&self, spec: &FontSpec) -> Option<Arc<Face>> {
        let font = self.font()?;
        let attributes = &self.record.attributes;
        let create = || Arc::new(Face::new(font, self.family(), attributes, spec));
        if font.axes().is_empty() {
            Some(self.instances[Synthesis::needed(attributes, spec).index()].get_or_init(create).clone())
        } else {
            Some(create())
        }
    }
}

struct Catalog {
    /// The user's own files come first, so they win over an installed face that is as good a match.
    faces: Vec<InstalledFace>,
    /// The faces of each family, by its name in lower case.
    families: HashMap<String, Vec<usize>>,
    aliases: Vec<(String, Vec<String>)>,
    by_preference: OnceLock<Vec<String>>,
}

impl Catalog {
    fn new(options: &FontOptions) -> Self {
        let mut own = Index::default();
        options.files.iter().for_each(|file| own.add_file(file));
        own.add_folders(&options.folders);
        let system = if options.system { SystemFonts::load() } else { SystemFonts::default() };

        let mut families = HashMap::<_, Vec<_>>::default();
        let mut faces = Vec::with_capacity(own.faces.len() + system.index.faces.len());
        for record in own.faces.into_iter().chain(system.index.faces) {
            record.families.iter().for_each(|name| families.entry(name.to_lowercase()).or_default().push(faces.len()));
            faces.push(InstalledFace { record, font: OnceLock::new(), instances: Default::default() });
        }
        Self { faces, families, aliases: system.aliases, by_preference: OnceLock::new() }
    }

    fn family(&self, name: &str) -> Option<&[usize]> {
        self.families.get(&name.to_lowercase()).map(Vec::as_slice)
    }

    fn first_family(&self, names: &[&str]) -> Option<&[usize]> {
        names.iter().find_map(|name| self.family(name))
    }

    fn alias(&self, name: &str) -> Option<&[usize]> {
        let (_, families) = self.aliases.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name))?;
        families.iter().find_map(|family| self.family(family))
    }

    fn best_face(&self, family: &[usize], spec: &FontSpec) -> Option<&InstalledFace> {
        family.iter().map(|&index| &self.faces[index]).min_by_key(|face| face.record.attributes.distance(spec))
    }

    /// Every family: sans-serif ones first, and plain names before longer ones such as "Noto Sans Thai Looped".
    fn by_preference(&self) -> &[String] {
        self.by_preference.get_or_init(|| {
            let mut names: Vec<&str> = self.faces.iter().map(InstalledFace::family).collect();
            names.sort_by_cached_key(|&name| (!name.contains("Sans"), name.len(), name));
            names.dedup();
            names.into_iter().map(String::from).collect()
        })
    }
}
