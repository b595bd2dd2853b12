//! Fonts and the layout of `<text>`.

use drypoint_scene::kurbo::Rect;
use drypoint_svg::{FontOptions, Loader, Options};

use crate::support::*;

const DEJAVU: &str = "DejaVu Sans";

fn text(attributes: &str, content: &str) -> String {
    format!(
        r#"<g font-family="{DEJAVU}" font-size="20" transform="translate(20 50)"><text {attributes}>{content}</text></g>"#
    )
}

#[test]
fn embedded_fonts_are_read_in_every_format_with_no_font_installed() {
    let options = Options { fonts: FontOptions { system: false, ..FontOptions::default() }, ..Options::default() };
    let files = [
        include_str!("../cases/font-face-ttf.svg"),
        include_str!("../cases/font-face-woff.svg"),
        include_str!("../cases/font-face-woff2-with-fallback.svg"),
    ];
    let documents = files.map(|file| read_with(options.clone(), file));
    for document in &documents {
        assert_eq!((&document.fonts[..], document.warnings.len()), (&["Mine".to_owned()][..], 0));
        assert_eq!(render(document).get(30, 45), Some([0, 0, 0, 255]));
        assert_eq!(difference(&render(document), &render(&documents[0])), 0);
    }
}

#[test]
fn a_woff_file_can_be_given_as_a_font_or_linked_to() {
    let file = include_str!("../cases/font-face-woff2-with-fallback.svg");
    let (before, rest) = file.split_once("data:font/woff2;base64,").unwrap();
    let (data, after) = rest.split_at(rest.find(')').unwrap());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.WOFF2");
    std::fs::write(&path, base64_simd::STANDARD.decode_to_vec(data).unwrap()).unwrap();
    let expected = render(&read(file));

    let fonts = FontOptions { system: false, files: vec![path], ..FontOptions::default() };
    let given =
        read_with(Options { fonts, ..Options::default() }, svg(r#"<text x="10" y="60" font-size="40">X</text>"#));
    assert_eq!(difference(&render(&given), &expected), 0);
    let linked = read_with(
        Options { allowed_folders: vec![folder.path().into()], ..Options::default() },
        format!("{before}mine.WOFF2{after}"),
    );
    assert_eq!((difference(&render(&linked), &expected), linked.links.len()), (0, 1));
}

#[test]
fn a_font_face_serves_only_its_unicode_range() {
    if has_fonts(&[DEJAVU]) {
        let file = include_str!("../cases/font-face-ttf.svg")
            .replace(r#"font-family="Mine""#, r#"font-family="Mine, DejaVu Sans""#);
        let with_range =
            |range: &str| render(&read(file.replace("@font-face{", &format!("@font-face{{unicode-range:{range};"))));
        assert_eq!(difference(&with_range("U+5?"), &render(&read(&file))), 0);
        assert_eq!(
            difference(
                &with_range("U+0-57"),
                &draw(r#"<text x="10" y="60" font-size="40" font-family="DejaVu Sans">X</text>"#)
            ),
            0
        );
    }
}

#[test]
fn families_mean_what_they_mean_in_a_browser() {
    if has_fonts(&["Liberation Sans", "Liberation Serif", "Liberation Mono", DEJAVU])
        && Loader::new(Options::default()).is_ok_and(|loader| !loader.font_families().contains(&"Arial"))
    {
        for (families, used) in [
            ("Arial", "Liberation Sans"),
            ("helvetica, serif", "Liberation Sans"),
            ("No Such Font, Sans-Serif", "Liberation Sans"),
            ("'Courier New'", "Liberation Mono"),
            ("serif", "Liberation Serif"),
            ("dejavu   SANS", DEJAVU),
        ] {
            assert_eq!(read(svg(&format!(r#"<text font-family="{families}">a</text>"#))).fonts, [used], "{families}");
        }
    }
}

#[test]
fn each_grapheme_cluster_falls_back_on_its_own() {
    if has_fonts(&["Liberation Sans", "Noto Sans Devanagari", "Noto Color Emoji"]) {
        let fonts = |content| read(svg(&format!(r#"<text font-family="Liberation Sans">{content}</text>"#))).fonts;
        assert_eq!(fonts("a हिन्दी"), ["Liberation Sans", "Noto Sans Devanagari"]);
        assert_eq!(fonts("hi 👩‍💻"), ["Liberation Sans", "Noto Color Emoji"]);
        // The three characters of the sequence are one square image in colour.
        let picture = draw(r#"<text y="60" font-size="40" font-family="Liberation Sans">👩‍💻</text>"#);
        assert!(ink(&picture).width() < 55.0 && picture.pixels().iter().any(|pixel| pixel[0] > 200 && pixel[2] < 100));
    }
}

#[test]
fn properties_of_text_equal_their_plain_forms() {
    if !has_fonts(&[DEJAVU]) {
        return;
    }
    for (styled, plain) in [
        (text("", "\n  a \t b  "), text("", "a b")),
        (text(r#"style="white-space: pre""#, " a  b"), text("", "\u{a0}a\u{a0}\u{a0}b")),
        (text(r#"xml:space="preserve""#, " a\nb"), text("", "\u{a0}a b")),
        (text(r#"style="text-transform: uppercase""#, "straße"), text("", "STRASSE")),
        (text(r#"style="text-transform: capitalize""#, "it's on"), text("", "It's On")),
        (text(r#"style="font: bold 30px/2 DejaVu Sans""#, "a"), text(r#"font-weight="700" font-size="30""#, "a")),
        (text(r#"font-size="initial""#, "a"), text(r#"font-size="16""#, "a")),
        (text(r#"direction="rtl" unicode-bidi="bidi-override" text-anchor="end""#, "abc"), text("", "cba")),
        (text(r#"direction="rtl" x="100""#, "abc!"), text(r#"text-anchor="end" x="100""#, "!abc")),
        (text(r#"x="0 40" dy="5 6""#, "ab"), text(r#"y="5""#, "a") + &text(r#"x="40" y="11""#, "b")),
        (text("", r#"<tspan baseline-shift="50%">a</tspan>"#), text(r#"y="-10""#, "a")),
        (text(r#"baseline-shift="4""#, "a"), text(r#"y="-4""#, "a")),
        (text("", r#"<tspan opacity=".5">a</tspan>"#), text(r#"fill-opacity=".5""#, "a")),
        (text(r#"style="text-shadow: 0 20px red""#, "a"), text(r#"y="20" fill="red""#, "a") + &text("", "a")),
        (text("", r#"<textPath path="M10 5H200" startOffset="5">ab</textPath>"#), text(r#"x="15" y="5""#, "ab")),
        (text(r#"writing-mode="tb" dominant-baseline="alphabetic""#, "ab"), text(r#"transform="rotate(90)""#, "ab")),
        (text(r#"textLength="100""#, "ll"), text("", "l") + &text(r#"x="100" text-anchor="end""#, "l")),
    ] {
        assert_same(&styled, &plain);
    }
}

#[test]
fn a_glyph_has_the_size_that_its_font_gives_it_and_is_stored_once() {
    if has_fonts(&[DEJAVU]) {
        // In DejaVu Sans the stem of an H starts at 201 of 2,048 units, the letter ends at 1,339, and it is 1,493 high.
        let picture = draw(r#"<text y="90" font-size="102.4" font-family="DejaVu Sans">H</text>"#);
        assert_eq!(ink(&picture), Rect::new(10.0, 15.0, 67.0, 90.0));
        assert_eq!(
            read(svg(&text("", "HHHH").repeat(9))).scene.point_count(),
            read(svg(&text("", "H"))).scene.point_count()
        );
    }
}

#[test]
fn the_stroke_of_text_can_ignore_the_scale() {
    if !has_fonts(&["Liberation Sans"]) {
        return;
    }
    let text = r#"<text font-family="Liberation Sans" fill="none" stroke="red" stroke-width="2""#;
    assert_same(
        &format!(r#"{text} y="8" font-size="8" transform="scale(10)" vector-effect="non-scaling-stroke">H</text>"#),
        &format!(r#"{text} y="80" font-size="80">H</text>"#),
    );
}
