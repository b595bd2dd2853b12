//! What an SVG file may read.

use std::fs;
use std::path::Path;

use drypoint_codecs::png::{Depth, Pixels};
use drypoint_svg::{Document, Error, LimitError, Limits, Loader, Options, Strictness};

use crate::support::{difference, render, svg};

/// A folder with an image in `site`, where the SVG files are, and another in `site-private` beside it.
fn folders() -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for path in ["site/art/a b.png", "site-private/secret.png"].map(|path| root.path().join(path)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let pixels = Pixels { width: 1, height: 1, channels: 1, depth: Depth::Eight, data: vec![7] };
        pixels.write(fs::File::create(path).unwrap()).unwrap();
    }
    root
}

fn linking(link: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"><image href="{link}"/></svg>"#)
}

fn open(root: &Path, link: &str, options: Options) -> Result<Document, Error> {
    fs::write(root.join("site/page.svg"), linking(link)).unwrap();
    Loader::new(options)?.open(&root.join("site/page.svg"))
}

/// Whether the image was read. If not, a warning must say so.
fn shows(document: Result<Document, Error>) -> bool {
    let document = document.unwrap();
    let left_out = document.warnings.iter().any(|warning| warning.contains("is left out"));
    assert_eq!(left_out, document.scene.bounds().is_none());
    !left_out
}

#[test]
fn a_file_reads_only_under_its_own_folder_and_the_allowed_ones() {
    let root = folders();
    let root = root.path();
    for link in ["art/a b.png", "art/a%20b.png", &format!("file://{}/site/art/a%20b.png", root.display())] {
        assert!(shows(open(root, link, Options::default())), "{link}");
    }
    let secret = root.join("site-private/secret.png").display().to_string();
    for link in ["../site-private/secret.png", "%2e%2e/site-private/secret.png", &secret, &format!("file://{secret}")] {
        assert!(!shows(open(root, link, Options::default())), "{link}");
        let allowed = Options { allowed_folders: vec![root.join("site-private")], ..Options::default() };
        assert!(shows(open(root, link, allowed)), "{link}");
    }
}

#[cfg(unix)]
#[test]
fn symbolic_links_do_not_lead_out() {
    let root = folders();
    let root = root.path();
    std::os::unix::fs::symlink("../site-private/secret.png", root.join("site/file.png")).unwrap();
    std::os::unix::fs::symlink("../site-private", root.join("site/folder")).unwrap();
    std::os::unix::fs::symlink("art/a b.png", root.join("site/inside.png")).unwrap();
    assert!(!shows(open(root, "file.png", Options::default())));
    assert!(!shows(open(root, "folder/secret.png", Options::default())));
    assert!(shows(open(root, "inside.png", Options::default())));
}

#[test]
fn bytes_and_svg_images_read_nothing() {
    let root = folders();
    let root = root.path();
    let absolute = linking(&root.join("site/art/a b.png").display().to_string());
    assert!(!shows(Loader::new(Options::default()).unwrap().parse(absolute.as_bytes())));
    assert!(!shows(Loader::new(Options::default()).unwrap().parse(linking("Cargo.toml").as_bytes())));
    fs::write(root.join("site/inner.svg"), absolute).unwrap();
    assert!(!shows(open(root, "inner.svg", Options::default())));

    let allowed = Loader::new(Options { allowed_folders: vec![root.join("site")], ..Options::default() }).unwrap();
    assert!(shows(allowed.parse(linking("art/a b.png").as_bytes())));
}

#[test]
fn linked_files_are_limited_in_size() {
    let root = folders();
    fs::write(root.path().join("site/large.png"), [0; 2000]).unwrap();
    let options = Options { limits: Limits { file_bytes: 1000, ..Limits::DEFAULT }, ..Options::default() };
    assert!(matches!(open(root.path(), "large.png", options), Err(Error::Limit(LimitError::LinkedBytes(1000)))));
}

#[test]
fn a_link_cannot_tell_which_folders_exist_outside() {
    let root = folders();
    for outside in ["site-private", "absent"] {
        assert!(
            shows(open(root.path(), &format!("../{outside}/../site/art/a b.png"), Options::default())),
            "{outside}"
        );
    }
}

#[test]
fn a_link_may_have_a_query() {
    assert!(shows(open(folders().path(), "art/a%20b.png?v=2", Options::default())));
}

#[test]
fn images_that_are_decoded_ahead_give_the_same_picture_warnings_and_links() {
    let root = tempfile::tempdir().unwrap();
    let mut content = String::new();
    for index in 0..20 {
        let mut file = Vec::new();
        let pixels =
            Pixels { width: 200, height: 200, channels: 1, depth: Depth::Eight, data: vec![10 * index; 40_000] };
        pixels.write(&mut file).unwrap();
        file.truncate(if index == 3 { 50 } else { usize::MAX });
        fs::write(root.path().join(format!("{index}.png")), file).unwrap();
        let display = if index == 5 { "none" } else { "inline" };
        content += &format!(r#"<image href="{index}.png" x="{}" width="10" display="{display}"/>"#, 10 * index);
    }
    fs::write(root.path().join("page.svg"), svg(&content)).unwrap();
    let [alone, together] = [1, 4].map(|threads| {
        let options = Options { threads, strictness: Strictness::Lenient, ..Options::default() };
        let mut document = Loader::new(options).unwrap().open(&root.path().join("page.svg")).unwrap();
        document.links.sort();
        document
    });
    assert_eq!(render(&together).get(195, 5), Some([190, 190, 190, 255]));
    assert_eq!(difference(&render(&alone), &render(&together)), 0);
    assert_eq!((together.warnings.len(), together.links.len()), (1, 19));
    assert_eq!((alone.warnings, alone.links), (together.warnings, together.links));
}
