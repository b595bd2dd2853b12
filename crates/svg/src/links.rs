//! Finding what an SVG file links to: data URLs, and files inside the folders that it may read.

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

/// Where the links of one document may lead.
#[derive(Clone, Copy)]
pub(crate) struct Sandbox<'a> {
    /// The document's own file. Bytes and standard input have none.
    pub file: Option<&'a Path>,
    /// A canonical folder that takes the place of the file's.
    pub resources: Option<&'a Path>,
    /// More canonical folders.
    pub allowed: &'a [PathBuf],
}

impl Sandbox<'_> {
    /// Lets nothing be read, which SVG asks of a document that is itself an image in another.
    pub const CLOSED: Sandbox<'static> = Sandbox { file: None, resources: None, allowed: &[] };

    /// The regular file that `link` names, if it is inside the sandbox once every symbolic link is followed.
    ///
    /// A file outside looks the same as one that does not exist, so that a stranger's SVG learns nothing of the disk.
    pub fn find(&self, link: &str) -> Option<PathBuf> {
        let file = self.file.and_then(|file| file.canonicalize().ok()).filter(|file| file.is_file());
        let own = self.resources.or(file.as_deref().and_then(Path::parent));
        let folders = || own.into_iter().chain(self.allowed.iter().map(PathBuf::as_path));
        // Relative links start in the document's folder, or in each allowed one if it has none.
        let starts = folders().take(if own.is_some() { 1 } else { usize::MAX });
        // A link is a URL, but many programs write a plain path.
        let url = link.strip_prefix("file://").unwrap_or(link);
        let url_path = percent_decode_str(url.split(['?', '#']).next().unwrap_or(url)).decode_utf8_lossy();
        starts
            .flat_map(|start| [start.join(link), start.join(&*url_path)])
            .filter_map(|path| without_dots(&path).canonicalize().ok())
            .find(|path| folders().any(|folder| path.starts_with(folder)) && path.is_file())
    }
}

/// Resolves `..` in the text of a path, as a URL does. The disk would only resolve it after a folder that exists.
fn without_dots(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            component => resolved.push(component),
        }
    }
    resolved
}

/// Whether `link` holds its own data.
pub(crate) fn is_data_url(link: &str) -> bool {
    link.as_bytes().first_chunk::<5>().is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"data:"))
}

/// The bytes that a data URL holds, unless it is malformed.
pub(crate) fn decode_data_url(link: &str) -> Option<Vec<u8>> {
    let (header, body) = link.split_once(',')?;
    let is_base64 = header.rsplit(';').next().is_some_and(|last| last.trim().eq_ignore_ascii_case("base64"));
    if !is_base64 {
        return Some(percent_decode_str(body).collect());
    }
    let decode = |body: &[u8]| base64_simd::forgiving_decode_to_vec(body).ok();
    decode(body.as_bytes()).or_else(|| decode(&percent_decode_str(body).collect::<Vec<u8>>()))
}
