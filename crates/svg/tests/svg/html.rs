//! HTML in `<foreignObject>`, against boxes and text that are placed by hand.

use drypoint_scene::kurbo::Rect;
use drypoint_svg::{Error, Loader, Options};

use crate::support::*;

fn html(style: &str, content: &str) -> String {
    let body = format!(r#"<div xmlns="http://www.w3.org/1999/xhtml" style="{style}">{content}</div>"#);
    format!(
        r#"<foreignObject width="200" height="100" font-family="DejaVu Sans" font-size="20">{body}</foreignObject>"#
    )
}

/// DejaVu Sans at 20 px has an ascent of 19 px and a descent of 5 px, once they are rounded.
fn text(attributes: &str, content: &str) -> String {
    format!(r#"<text font-family="DejaVu Sans" font-size="20" {attributes}>{content}</text>"#)
}

const SQUARE: &str = r#"<div style="width: 20px; height: 10px; background: red"/>"#;

#[test]
fn boxes_are_placed_as_css_says() {
    let two = SQUARE.repeat(2);
    for (style, content, expected) in [
        ("margin: 5px 7px; padding: 1px 2px", SQUARE, Rect::new(9.0, 6.0, 29.0, 16.0)),
        (
            "display: flex; height: 100%; align-items: center; justify-content: center; gap: 4px",
            &two,
            Rect::new(78.0, 45.0, 122.0, 55.0),
        ),
        ("display: flex; flex-direction: column; align-items: flex-end", &two, Rect::new(180.0, 0.0, 200.0, 20.0)),
        (
            "display: flex; width: 2px; height: 2px; margin: 49px; align-items: unsafe center; justify-content: unsafe center",
            r#"<div><div style="width: 20px; height: 10px; background: red"/></div>"#,
            Rect::new(40.0, 45.0, 60.0, 55.0),
        ),
        ("position: absolute; right: 10px; bottom: 10%", SQUARE, Rect::new(170.0, 80.0, 190.0, 90.0)),
        ("display: table-cell; background: blue; padding: 3px", SQUARE, Rect::new(0.0, 0.0, 26.0, 16.0)),
        ("width: 8px; overflow: hidden", SQUARE, Rect::new(0.0, 0.0, 8.0, 10.0)),
        ("width: 50px; box-sizing: border-box; border: 4px solid", SQUARE, Rect::new(0.0, 0.0, 50.0, 18.0)),
        ("width: 20px; transform: rotate(90deg); margin: 20px", SQUARE, Rect::new(25.0, 15.0, 35.0, 35.0)),
    ] {
        assert_eq!(ink(&draw(&html(style, content))), expected, "{style}");
    }
}

#[test]
fn table_cells_share_columns_and_span_them() {
    let rows = format!(
        r#"<tr><td>{SQUARE}</td><td width="50" bgcolor="blue"/></tr><tr><td colspan="2" bgcolor="green" height="8"/></tr>"#
    );
    assert_same(
        &html("", &format!(r#"<table cellpadding="0" cellspacing="4">{rows}</table>"#)),
        r#"<rect x="4" y="4" width="20" height="10" fill="red"/><rect x="28" y="4" width="50" height="10" fill="blue"/>
           <rect x="4" y="18" width="74" height="8" fill="green"/>"#,
    );
}

#[test]
fn lines_wrap_and_align() {
    if !has_fonts(&["DejaVu Sans"]) {
        return;
    }
    let two_lines = |attributes: &str, [first, second]: [&str; 2]| {
        text(&format!(r#"y="19" {attributes}"#), first) + &text(&format!(r#"y="43" {attributes}"#), second)
    };
    for (style, content, expected) in [
        ("width: 60px", "  one\n two ", two_lines("", ["one", "two"])),
        ("text-align: right", "one <br/> two", two_lines(r#"x="200" text-anchor="end""#, ["one", "two"])),
        ("width: 60px; text-align: center", "one two", two_lines(r#"x="30" text-anchor="middle""#, ["one", "two"])),
        ("white-space: pre", "a\nb", two_lines("", ["a", "b"])),
        ("width: 30px; overflow-wrap: break-word", "aabb", two_lines("", ["aa", "bb"])),
        ("width: 10px; white-space: nowrap", "one two", text(r#"y="19""#, "one two")),
        ("width: 10px", "a/b", text(r#"y="19""#, "a/b")),
        (
            "line-height: 2",
            r#"<font color="red"><b>a</b></font>"#,
            text(r#"y="27" fill="red" font-weight="bold""#, "a"),
        ),
        ("", "<span><p>a</p></span>", text(r#"y="39""#, "a")),
        ("list-style: none", "<li>a</li><li>b</li>", two_lines("", ["a", "b"])),
        ("list-style: inside upper-roman", "<li>a</li><li>b</li>", two_lines("", ["I. a", "II. b"])),
    ] {
        assert_same(&html(style, content), &expected);
    }
}

#[test]
fn a_label_of_draw_io_is_centred_on_its_point() {
    if has_fonts(&["DejaVu Sans"]) {
        let outer = "display: flex; align-items: unsafe center; justify-content: unsafe center; width: 1px; height: 2px; padding-top: 49px; margin-left: 100px";
        let label = r#"<div style="font-size: 0"><div style="display: inline-block; font-size: 20px; line-height: 1.2; white-space: nowrap">a b</div></div>"#;
        let expected = draw(&text(r#"x="100.5" y="57" text-anchor="middle""#, "a b"));
        assert!(difference(&draw(&html(outer, label)), &expected) < 8);
    }
}

#[test]
fn backgrounds_can_be_gradients() {
    let picture = |image: &str| draw(&html(&format!("height: 100%; background: {image}"), ""));
    let conic = picture("conic-gradient(from 90deg, red 0 25%, green 0 180deg, blue 0)");
    assert_eq!([(150, 75), (50, 75), (50, 25)].map(|(x, y)| conic.get(x, y).unwrap()), [RED, GREEN, BLUE]);
    let linear = picture("linear-gradient(to right, red 50px, transparent 150px)");
    let [red, _, _, alpha] = linear.get(100, 9).unwrap();
    assert!(
        linear.get(9, 9) == Some(RED) && linear.get(190, 9) == Some(CLEAR) && red == alpha && alpha.abs_diff(127) <= 2
    );
    let radial = picture("radial-gradient(circle closest-side, red 100%, blue 0)");
    assert_eq!([145, 155].map(|x| radial.get(x, 50).unwrap()), [RED, BLUE]);
}

#[test]
fn what_cannot_be_laid_out_takes_the_fallback_or_is_reported() {
    let fallback = r#"<rect width="9" height="9" fill="green"/>"#;
    for content in ["<input/>", r#"<div style="display: grid"/>"#] {
        assert_same(&format!("<switch>{}{fallback}</switch>", html("", content)), fallback);
    }
    assert_same(
        &format!("<switch>{}{fallback}</switch>", html("", SQUARE)),
        r#"<rect width="20" height="10" fill="red"/>"#,
    );
    let result = Loader::new(Options::default()).unwrap().parse(svg(&html("", "<input/>")).as_bytes());
    assert!(matches!(result, Err(Error::Unsupported(message)) if message == "line 1: <input> cannot be drawn"));
    assert!(read_with(Options::default(), svg(&html("float: left", SQUARE))).warnings[0].contains("a float"));
}

#[test]
fn before_and_after_hold_their_content() {
    let sheet = "<style>
        p { margin: 0 }
        p::before, b:after { content: ''; display: block; width: 20px; height: 10px; background: red }
        p::after { display: block; height: 50px; background: blue }
        p:hover::before { background: blue }
    </style>";
    assert_same(&format!("{sheet}{}", html("", "<p/>")), r#"<rect width="20" height="10" fill="red"/>"#);
    if has_fonts(&["DejaVu Sans"]) {
        let sheet = "<style>span::before { content: 'a' 'b'; color: red } span { content: 'x' }</style>";
        let expected = text(r#"y="19""#, r#"<tspan fill="red">ab</tspan>c"#);
        assert_same(&format!("{sheet}{}", html("", "<span>c</span>")), &expected);
        let first_letter = format!("<style>div::first-letter {{ color: red }}</style>{}", html("", "a"));
        assert!(read_with(Options::default(), svg(&first_letter)).warnings[0].contains("::first-letter"));
    }
}

#[test]
fn a_line_that_is_cut_off_ends_with_an_ellipsis() {
    if has_fonts(&["DejaVu Sans"]) {
        let style = "width: 50px; overflow: hidden; white-space: nowrap; text-overflow: ellipsis";
        assert_same(&html(style, "nnnnnn"), &text(r#"y="19""#, "nn…"));
        assert_same(&html(style, "nnn"), &text(r#"y="19""#, "nnn"));
    }
}

#[test]
fn z_index_orders_siblings() {
    let square = |style: &str| format!(r#"<div style="position: absolute; width: 9px; height: 9px; {style}"/>"#);
    let both = square("z-index: 2; background: green") + &square("background: red");
    assert_same(&html("", &both), r#"<rect width="9" height="9" fill="green"/>"#);
}

#[test]
fn borders_of_tables_have_the_shades_that_chromium_gives_them() {
    let left_and_right = |style: &str| {
        let table = format!(r#"<table border="1" width="40" style="{style}"><tr><td>{SQUARE}</td></tr></table>"#);
        let picture = draw(&html("", &table));
        [0, 39].map(|x| picture.get(x, 7).unwrap())
    };
    assert_eq!(left_and_right(""), [[168, 168, 168, 255], [84, 84, 84, 255]]);
    assert_eq!(left_and_right("color: red"), [RED, [171, 0, 0, 255]]);
    assert_eq!(left_and_right("color: blue; border-collapse: collapse"), [BLUE; 2]);
}

#[test]
fn an_inline_block_can_hang_from_the_top_of_its_line() {
    let block = |style: &str| format!(r#"<div style="display: inline-block; width: 10px; {style}"/>"#);
    let line = block("height: 60px") + &block("height: 10px; vertical-align: top; background: red");
    assert_eq!(ink(&draw(&html("font-size: 0", &line))), Rect::new(10.0, 0.0, 20.0, 10.0));
}
