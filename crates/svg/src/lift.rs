//! Taking path data out of a file before usvg sees it.
//!
//! In a map, a plot or a page of glyphs, most of the time goes to path data: the XML parser copies it, and usvg parses
//! it again for each `use` and stores it as `f32`. So each `d` attribute is replaced by a short stand-in that holds its
//! number. usvg resolves styles and structure as ever, and the data goes once, in `f64`, straight into the scene.
//!
//! That is sound only if nothing else depends on a path's geometry. Where anything might, the file is left as it is.

use std::fmt::Write;

use memchr::{memchr, memchr_iter, memchr3, memmem};
use svgtypes::{Length, LengthUnit, ViewBox};
use usvg::tiny_skia_path::Path;

use super::{Area, Options};

/// Elements that may depend on the bounds, the vertices or the length of a path.
const GEOMETRY_ELEMENTS: [&str; 6] = ["linearGradient", "radialGradient", "pattern", "mask", "marker", "textPath"];

/// Words of the properties and selectors that may, and entities, which could hide any of them.
const GEOMETRY_WORDS: [&str; 5] = ["filter", "pathLength", "objectBoundingBox", "[d", "<!ENTITY"];

/// A stand-in is a line from x = its number, and is told from real lines by this y.
const STAND_IN_Y: f32 = -7e-23;
const STAND_IN_END: &str = " -7e-23V1";

/// A file without its path data, and that data.
pub(super) struct Lifted<'a> {
    /// The file with stand-ins. Its lines have their old numbers.
    pub text: String,
    pub paths: Vec<&'a str>,
}

impl<'a> Lifted<'a> {
    /// Lifts the path data of `source`, if that cannot change its picture.
    pub fn new(source: &'a str, options: &Options) -> Option<Self> {
        let mut lifted = Self { text: String::new(), paths: Vec::new() };
        let mut tags = StartTags(source);
        // A root with no size takes it from the bounds of its paths.
        if options.area != Area::Page || !has_size(tags.next()?) {
            return None;
        }
        let mut copied = 0;
        for tag in tags {
            let name = tag.split([' ', '\t', '\r', '\n', '/', '>']).next()?;
            if GEOMETRY_ELEMENTS.iter().any(|element| name.ends_with(element)) {
                return None;
            } else if name != "path" {
                continue;
            }
            // Arcs and character references are left to usvg.
            let Some(data) = attribute(tag, "d").filter(|data| memchr3(b'a', b'A', b'&', data.as_bytes()).is_none())
            else {
                continue;
            };
            let start = data.as_ptr().addr() - source.as_ptr().addr();
            let quote = &source[start - 1..start];
            write!(lifted.text, "{}M{}{STAND_IN_END}{quote}", source.get(copied..start)?, lifted.paths.len()).ok()?;
            lifted.text.extend(std::iter::repeat_n('\n', memchr_iter(b'\n', data.as_bytes()).count()));
            lifted.paths.push(data);
            copied = start + data.len() + 1;
        }
        // The numbers of stand-ins must be exact in `f32`.
        if !(1..1 << f32::MANTISSA_DIGITS).contains(&lifted.paths.len()) {
            return None;
        }
        lifted.text.push_str(&source[copied..]);
        let texts = [lifted.text.as_str(), options.stylesheet.as_deref().unwrap_or_default()];
        let is_used = |word: &&str| texts.iter().any(|text| memmem::find(text.as_bytes(), word.as_bytes()).is_some());
        (!GEOMETRY_WORDS.iter().any(is_used)).then_some(lifted)
    }
}

/// The number that `path` holds, if it is a stand-in.
pub(super) fn number_of_path(path: &Path) -> Option<usize> {
    path.points().first().filter(|start| start.y == STAND_IN_Y).map(|start| start.x as usize)
}

/// The number that an attribute's value holds, if it is a stand-in.
pub(super) fn number_of_attribute(value: &str) -> Option<usize> {
    value.strip_suffix(STAND_IN_END)?.strip_prefix('M')?.parse().ok()
}

fn has_size(root: &str) -> bool {
    let is_absolute = |name| {
        attribute(root, name)
            .and_then(|text| text.parse::<Length>().ok())
            .is_some_and(|length| length.unit != LengthUnit::Percent)
    };
    let has_view_box = attribute(root, "viewBox").is_some_and(|text| text.parse::<ViewBox>().is_ok());
    has_view_box || (is_absolute("width") && is_absolute("height"))
}

/// The value, as it is written, of an attribute of a start tag.
fn attribute<'a>(mut tag: &'a str, name: &str) -> Option<&'a str> {
    loop {
        let open = memchr3(b'"', b'\'', b'>', tag.as_bytes()).filter(|&open| tag.as_bytes()[open] != b'>')?;
        let close = open + 1 + memchr(tag.as_bytes()[open], &tag.as_bytes()[open + 1..])?;
        let before_name = tag[..open].trim_ascii_end().strip_suffix('=')?.trim_ascii_end().strip_suffix(name);
        if before_name.is_some_and(|text| text.ends_with(char::is_whitespace)) {
            return Some(&tag[open + 1..close]);
        }
        tag = &tag[close + 1..];
    }
}

/// The text from after the `<` of each start tag up to the next `<`. It checks nothing: the XML parser will.
struct StartTags<'a>(&'a str);

impl<'a> Iterator for StartTags<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        const UNPARSED: [(&str, &str); 3] = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        loop {
            let rest = &self.0[memchr(b'<', self.0.as_bytes())? + 1..];
            let end = match UNPARSED.iter().find(|(start, _)| rest.starts_with(start)) {
                Some((_, end)) => memmem::find(rest.as_bytes(), end.as_bytes())?,
                None => memchr(b'<', rest.as_bytes()).unwrap_or(rest.len()),
            };
            self.0 = &rest[end..];
            if !rest.starts_with(['!', '?', '/']) {
                return Some(&rest[..end]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lift(root: &str, content: &str) -> Option<(String, Vec<String>)> {
        let source = format!("<?xml version='1.0'?><svg {root}>{content}</svg>");
        Lifted::new(&source, &Options::default())
            .map(|lifted| (lifted.text, lifted.paths.iter().map(|&data| data.into()).collect()))
    }

    #[test]
    fn only_the_data_of_real_path_elements_is_lifted() {
        let decoys =
            r#"<!-- <path d="M1 1"/> --><![CDATA[<path d="M2 2"/>]]><paths d="M3 3"/><path id="d='M4 4'"/> d="M5 5""#;
        let (text, paths) =
            lift("viewBox='0 0 1 1'", &format!("{decoys}<path id='>' d = 'M6\n6'/><path d='M7 7A'/>")).unwrap();
        assert_eq!(paths, ["M6\n6"]);
        assert!(
            text.ends_with(&format!("{decoys}<path id='>' d = 'M0 -7e-23V1'\n/><path d='M7 7A'/></svg>")),
            "{text}"
        );
    }

    #[test]
    fn files_that_depend_on_geometry_are_left_alone() {
        assert!(lift("width='1' height='1'", "<path d='M0 0'/>").is_some());
        assert!(lift("width='1' height='1'", "<path d='M0 0'/><s:marker/>").is_none());
        assert!(lift("width='1' height='100%'", "<path d='M0 0'/>").is_none());
        assert!(lift("width='1' height='1'", "<path d='M0 0' style='filter: blur(1px)'/>").is_none());
    }
}
