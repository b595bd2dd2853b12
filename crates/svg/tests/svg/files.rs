//! Files as they are saved, and files that are not SVG.

use drypoint_scene::Cancel;
use drypoint_svg::{Error, Loader, Options};

use crate::support::*;

fn error(bytes: &[u8]) -> String {
    Loader::new(Options::default()).unwrap().parse(bytes).unwrap_err().to_string()
}

#[test]
fn every_encoding_gives_the_same_document() {
    let text = svg("<style>.é { fill: green }</style>\r\n<rect class='&#233;' width='9' height='9'/>");
    let declared = |name: &str| format!("<?xml version='1.0' encoding='{name}'?>{text}");
    let utf16 = |text: String, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let files = [
        format!("\u{feff}{text}").into_bytes(),
        declared("ISO-8859-1").chars().map(|character| character as u8).collect(),
        declared("UTF-16").into_bytes(),
        utf16(format!("\u{feff}{text}"), u16::to_le_bytes),
        utf16(format!("\u{feff}{}", declared("UTF-16")), u16::to_be_bytes),
        utf16(declared("UTF-16LE"), u16::to_le_bytes),
    ];
    for (index, file) in files.iter().enumerate() {
        assert_eq!(render(&read(file)).get(1, 1), Some(GREEN), "file {index}");
    }
}

#[test]
fn a_file_of_another_kind_is_named() {
    assert_eq!(error(b"%PDF-1.7\n%\xe2\xe3"), "not an SVG file: it is a PDF document");
    assert_eq!(error(b"\x89PNG\r\n\x1a\n"), "not an SVG file: it is a PNG image");
    assert_eq!(error(b"\n<!doctype html><p>Not found"), "not an SVG file: it is an HTML page");
    assert!(error(b"<svg>\n<text>\xe9</text></svg>").starts_with("line 2 is not valid UTF-8"));
    assert!(error(b"<?xml version='1.0' encoding='martian'?><svg/>").contains("'martian'"));
}

#[test]
fn a_jpeg_is_turned_as_its_exif_data_says() {
    let picture = render(&read(include_str!("../cases/image-exif.svg")));
    let is_near = |x, y, color: [u8; 4]| picture.get(x, y).unwrap().iter().zip(color).all(|(a, b)| a.abs_diff(b) < 8);
    assert!(is_near(30, 20, RED) && is_near(70, 20, RED) && is_near(30, 80, BLUE) && is_near(10, 50, CLEAR));
}

#[test]
fn reading_stops_when_it_is_cancelled() {
    let cancel = Cancel::new();
    cancel.cancel();
    let result =
        Loader::new(Options::default()).unwrap().parse_with(svg(&"<g/>".repeat(1000)).as_bytes(), None, &cancel);
    assert!(matches!(result, Err(Error::Cancelled(_))));
}
