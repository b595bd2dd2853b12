//! Choosing a face for each grapheme cluster: from the text's own families first, and then from every font.

use std::cell::OnceCell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use read_fonts::model::Font;
use unicode_script::UnicodeScript;

use crate::face::Face;
use crate::library::InstalledFace;
use crate::matching::Attributes;
use crate::{Error, Family, FontLibrary, FontSpec, FontStyle, GenericFamily, Metrics, font_file, index, unicode};

/// A document's fonts may have this many bytes together once they are decompressed.
const MAX_WEB_FONT_BYTES: usize = 256 << 20;

/// A [`FontSpec`] whose families a [`Shaper`](crate::Shaper) has looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FontId(pub(crate) u32);

/// Where a [`WebFont`] may be found.
#[derive(Debug)]
pub enum WebFontSource {
    /// The bytes of a TrueType, OpenType, WOFF or WOFF2 file.
    Data(Vec<u8>),
    /// The PostScript name or full name of an installed face.
    Local(String),
}

/// A font that a document brings with it, as CSS's `@font-face` does.
#[derive(Debug)]
pub struct WebFont {
    /// The family that it joins. It hides any installed family of that name.
    pub family: String,
    /// The first of these that can be read is used.
    pub sources: Vec<WebFontSource>,
    /// The lowest and highest weight that it serves. `None` leaves that to the font.
    pub weight: Option<[f32; 2]>,
    /// The lowest and highest width that it serves, as percentages. `None` leaves that to the font.
    pub stretch: Option<[f32; 2]>,
    /// The style that it serves. `None` leaves that to the font.
    pub style: Option<FontStyle>,
    /// The code points that it serves. An empty list means all of them.
    pub unicode_ranges: Vec<RangeInclusive<u32>>,
}

/// A way in which text will not look as its author asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Substitution {
    /// None of the text's families is there.
    Family {
        /// The first that it asked for.
        wanted: String,
        /// The one that takes its place.
        used: String,
    },
    /// No source of a [`WebFont`] of this family is a font that can be read.
    WebFont(String),
    /// No font has this character.
    Character(char),
}

impl std::fmt::Display for Substitution {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Family { wanted, used } => write!(f, "the font '{wanted}' is not installed, so '{used}' is used"),
            Self::WebFont(family) => write!(f, "no source of the @font-face '{family}' can be read"),
            Self::Character(character) => {
                write!(f, "no font has the character '{character}' (U+{:04X})", u32::from(*character))
            }
        }
    }
}

struct DeclaredFont {
    declared: WebFont,
    /// The font, and what it offers.
    loaded: OnceCell<Option<(Font, Attributes)>>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Installed(&'a InstalledFace),
    Web(usize),
}

/// A face that text's own families lead to.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    source: Source<'a>,
    /// Its index among the faces, once it has been used.
    face: Option<u32>,
}

pub(crate) struct SelectedFont<'a> {
    pub spec: FontSpec,
    /// The face that gives the text its metrics and its missing glyph.
    pub primary: u32,
    /// A bit for each ASCII character that is known to come from the primary face.
    ascii_in_primary: u128,
    candidates: Vec<Candidate<'a>>,
    chosen: HashMap<Box<str>, u32>,
}

/// The fonts and faces that one document uses.
pub(crate) struct Selection<'a> {
    library: &'a FontLibrary,
    web_fonts: Vec<DeclaredFont>,
    /// The web fonts of each family, by its name in lower case.
    web_families: HashMap<String, Vec<usize>>,
    web_font_bytes: usize,
    pub fonts: Vec<SelectedFont<'a>>,
    font_ids: HashMap<SpecKey, Vec<FontId>>,
    pub faces: Vec<Arc<Face>>,
    face_ids: HashMap<*const Face, u32>,
    /// Characters that have been looked for in every font in vain.
    missing: HashSet<char>,
    pub substitutions: Vec<Substitution>,
    /// How many faces have been considered, which measures the time spent.
    pub steps: u64,
}

/// The parts of a [`FontSpec`] that usually differ, with its numbers as bits.
type SpecKey = (Arc<[Family]>, [u32; 2], FontStyle);

impl<'a> Selection<'a> {
    pub fn new(library: &'a FontLibrary) -> Self {
        Self {
            library,
            web_fonts: Vec::new(),
            web_families: HashMap::default(),
            web_font_bytes: 0,
            fonts: Vec::new(),
            font_ids: HashMap::default(),
            faces: Vec::new(),
            face_ids: HashMap::default(),
            missing: HashSet::default(),
            substitutions: Vec::new(),
            steps: 0,
        }
    }

    pub fn add_web_font(&mut self, declared: WebFont) {
        self.web_families.entry(declared.family.to_lowercase()).or_default().push(self.web_fonts.len());
        self.web_fonts.push(DeclaredFont { declared, loaded: OnceCell::new() });
    }

    pub fn metrics(&self, font: FontId) -> &Metrics {
        &self.faces[self.fonts[font.0 as usize].primary as usize].metrics
    }

    pub fn font(&mut self, spec: &FontSpec) -> Result<FontId, Error> {
        let key = (spec.families.clone(), [spec.weight, spec.stretch].map(f32::to_bits), spec.style);
        let similar = self.font_ids.get(&key).map_or(&[][..], Vec::as_slice);
        self.steps += (similar.len() + spec.families.len()) as u64;
        if let Some(&known) = similar.iter().find(|id| self.fonts[id.0 as usize].spec == *spec) {
            return Ok(known);
        }
        let default = self.library.options().default_family.as_deref().map(Family::from_name);
        let families = if spec.families.is_empty() { default.as_slice() } else { &spec.families };
        let mut candidates: Vec<_> = families.iter().flat_map(|family| self.candidates(family, spec)).collect();
        let own = self.first_with(&mut candidates, spec, |this, source| this.serves(source, ' '));
        let primary = match own.or_else(|| self.first_with(&mut candidates, spec, |_, _| true)) {
            Some(face) => face,
            None => self.last_resort(families.first(), spec, &mut candidates)?,
        };
        let id = FontId(self.fonts.len() as u32);
        let chosen = HashMap::default();
        self.fonts.push(SelectedFont { spec: spec.clone(), primary, ascii_in_primary: 0, candidates, chosen });
        self.font_ids.entry(key).or_default().push(id);
        Ok(id)
    }

    /// Whether `text` is ASCII that the primary face of `font` draws, as nearly all text is.
    pub fn is_plain(&mut self, font: FontId, text: &str) -> bool {
        let index = font.0 as usize;
        text.is_ascii()
            && text.bytes().enumerate().all(|(offset, byte)| {
                if self.fonts[index].ascii_in_primary >> byte & 1 == 0 {
                    let is_primary = self.face_for(font, &text[offset..=offset]) == self.fonts[index].primary;
                    self.fonts[index].ascii_in_primary |= u128::from(is_primary && !byte.is_ascii_control()) << byte;
                }
                self.fonts[index].ascii_in_primary >> byte & 1 == 1
            })
    }

    /// The face that draws one grapheme cluster.
    pub fn face_for(&mut self, font: FontId, grapheme: &str) -> u32 {
        let selected = &mut self.fonts[font.0 as usize];
        if let Some(&face) = selected.chosen.get(grapheme) {
            return face;
        }
        let spec = selected.spec.clone();
        let primary = selected.primary;
        let mut candidates = std::mem::take(&mut selected.candidates);
        let base = &grapheme[..grapheme.chars().next().map_or(0, char::len_utf8)];
        let face = self.search(&mut candidates, &spec, grapheme).or_else(|| self.search(&mut candidates, &spec, base));
        // The shaper makes up the spaces that a font lacks.
        if let Some(character) = base.chars().find(|character| face.is_none() && !character.is_whitespace())
            && self.missing.insert(character)
        {
            self.substitutions.push(Substitution::Character(character));
        }
        let selected = &mut self.fonts[font.0 as usize];
        selected.candidates = candidates;
        selected.chosen.insert(grapheme.into(), face.unwrap_or(primary));
        face.unwrap_or(primary)
    }

    /// The first face that has every character of `text`.
    fn search(&mut self, candidates: &mut [Candidate<'a>], spec: &FontSpec, text: &str) -> Option<u32> {
        let needed = || text.chars().filter(|&character| !unicode::is_ignorable(character));
        let has_all = |this: &mut Self, source: Source<'a>| needed().all(|character| this.has(source, character));
        let library = self.library;
        let emoji_faces = || {
            let mut faces: Vec<_> = library.emoji_faces().collect();
            faces.sort_by_key(|face| !face.font().is_some_and(has_color));
            faces
        };
        if text.contains(unicode::EMOJI_SELECTOR) {
            let in_color = |this: &mut Self, source| has_all(this, source) && this.load(source).is_some_and(has_color);
            let own = self.first_with(candidates, spec, in_color);
            if let Some(face) = own.or_else(|| self.first_installed(emoji_faces(), spec, in_color)) {
                return Some(face);
            }
        }
        if let Some(face) = self.first_with(candidates, spec, has_all) {
            return Some(face);
        }
        if needed().any(|character| character.is_whitespace() || self.missing.contains(&character)) {
            return None;
        }
        let script = needed().next()?.script().full_name();
        let hints: Vec<&str> = regional_hint(spec.language.as_deref()).into_iter().chain([script]).collect();
        let emoji = if unicode::is_emoji(text) { emoji_faces() } else { Vec::new() };
        self.first_installed(emoji.into_iter().chain(library.fallbacks(spec, &hints)), spec, has_all)
    }

    fn candidates(&mut self, family: &Family, spec: &FontSpec) -> Vec<Candidate<'a>> {
        let unused = |source| Candidate { source, face: None };
        let declared = match family {
            Family::Named(name) => self.web_families.get(&name.to_lowercase()),
            Family::Generic(_) => None,
        };
        let Some(declared) = declared else {
            return self.library.find(family, spec).map(Source::Installed).map(unused).into_iter().collect();
        };
        // Faces that match equally well share the characters among them, and the last one declared comes first.
        self.steps += declared.len() as u64;
        let distance = |&index: &usize| self.web_fonts[index].declared.attributes(NORMAL).distance(spec);
        let best = declared.iter().map(distance).min();
        declared.iter().rev().filter(|index| Some(distance(index)) == best).map(|&i| unused(Source::Web(i))).collect()
    }

    /// Takes the serif family, or failing that any font, for text whose own families are all missing.
    fn last_resort(
        &mut self,
        wanted: Option<&Family>,
        spec: &FontSpec,
        candidates: &mut Vec<Candidate<'a>>,
    ) -> Result<u32, Error> {
        let library = self.library;
        let serif = library.find(&Family::Generic(GenericFamily::Serif), spec);
        let mut faces = serif.into_iter().chain(library.fallbacks(spec, &[]));
        let source = Source::Installed(faces.find(|face| face.font().is_some()).ok_or(Error::NoFonts)?);
        let face = self.instance(source, spec).ok_or(Error::NoFonts)?;
        *candidates = vec![Candidate { source, face: Some(face) }];
        if let Some(Family::Named(wanted)) = wanted {
            let used = self.faces[face as usize].family.clone();
            self.substitutions.push(Substitution::Family { wanted: wanted.to_string(), used });
        }
        Ok(face)
    }

    fn first_with(
        &mut self,
        candidates: &mut [Candidate<'a>],
        spec: &FontSpec,
        accepts: impl Fn(&mut Self, Source<'a>) -> bool,
    ) -> Option<u32> {
        candidates.iter_mut().find_map(|candidate| {
            self.steps += 1;
            accepts(self, candidate.source).then_some(())?;
            candidate.face = candidate.face.or_else(|| self.instance(candidate.source, spec));
            candidate.face
        })
    }

    fn first_installed(
        &mut self,
        faces: impl IntoIterator<Item = &'a InstalledFace>,
        spec: &FontSpec,
        accepts: impl Fn(&mut Self, Source<'a>) -> bool,
    ) -> Option<u32> {
        faces.into_iter().find_map(|face| {
            self.first_with(&mut [Candidate { source: Source::Installed(face), face: None }], spec, &accepts)
        })
    }

    /// Whether `character` is in the `unicode-range` of `source`.
    fn serves(&self, source: Source, character: char) -> bool {
        let Source::Web(index) = source else { return true };
        let ranges = &self.web_fonts[index].declared.unicode_ranges;
        ranges.is_empty() || ranges.iter().any(|range| range.contains(&character.into()))
    }

    fn has(&mut self, source: Source<'a>, character: char) -> bool {
        let glyph = self.serves(source, character).then(|| self.load(source)?.charmap().map_unicode(character));
        glyph.flatten().is_some_and(|glyph| glyph.to_u32() != 0)
    }

    fn load(&mut self, source: Source<'a>) -> Option<&Font> {
        let index = match source {
            Source::Installed(face) => return face.font(),
            Source::Web(index) => index,
        };
        let DeclaredFont { declared, loaded } = &mut self.web_fonts[index];
        let loaded = loaded.get_or_init(|| {
            let font = std::mem::take(&mut declared.sources).into_iter().find_map(|source| match source {
                WebFontSource::Local(name) => self.library.find_by_name(&name)?.font().cloned(),
                WebFontSource::Data(_) if self.web_font_bytes > MAX_WEB_FONT_BYTES => None,
                WebFontSource::Data(bytes) => {
                    let (font, size) = font_file::from_bytes(bytes)?;
                    self.web_font_bytes += size;
                    Some(font)
                }
            });
            if font.is_none() {
                self.substitutions.push(Substitution::WebFont(declared.family.clone()));
            }
            font.map(|font| {
                let attributes = declared.attributes(index::attributes(&font));
                (font, attributes)
            })
        });
        loaded.as_ref().map(|(font, _)| font)
    }

    /// The index of the instance of `source` that is nearest to `spec`.
    fn instance(&mut self, source: Source<'a>, spec: &FontSpec) -> Option<u32> {
        self.load(source)?;
        let face = match source {
            Source::Installed(face) => face.instance(spec)?,
            Source::Web(index) => {
                let DeclaredFont { declared, loaded } = &self.web_fonts[index];
                let (font, attributes) = loaded.get()?.as_ref()?;
                Arc::new(Face::new(font, &declared.family, attributes, spec))
            }
        };
        Some(*self.face_ids.entry(Arc::as_ptr(&face)).or_insert_with(|| {
            self.faces.push(face);
            self.faces.len() as u32 - 1
        }))
    }
}

const NORMAL: Attributes = Attributes { weight: [400.0; 2], stretch: [100.0; 2], style: FontStyle::Normal };

impl WebFont {
    /// What it is declared to offer, with `otherwise` for what is not declared.
    fn attributes(&self, otherwise: Attributes) -> Attributes {
        Attributes {
            weight: self.weight.unwrap_or(otherwise.weight),
            stretch: self.stretch.unwrap_or(otherwise.stretch),
            style: self.style.unwrap_or(otherwise.style),
        }
    }
}

fn has_color(font: &Font) -> bool {
    !font.color_glyphs().is_empty() || !font.bitmap_strikes().is_empty()
}

/// The word by which families for Chinese, Japanese or Korean say that they have the forms of this language.
fn regional_hint(language: Option<&str>) -> Option<&'static str> {
    const HINTS: [(&str, &str); 6] =
        [("ja", " JP"), ("ko", " KR"), ("zh-tw", " TC"), ("zh-hant", " TC"), ("zh-hk", " HK"), ("zh", " SC")];
    let language = language?.to_ascii_lowercase();
    HINTS.into_iter().find(|(prefix, _)| language.starts_with(prefix)).map(|(_, hint)| hint)
}
