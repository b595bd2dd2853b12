//! SVG's features, each against a value worked out from the specification.

use super::{BLUE, CLEAR, Picture, RED, assert_near, draw, run, svg};
use crate::Sandbox;

/// The pixels of an image that is four wide and one tall.
#[track_caller]
fn row(content: &str) -> Vec<[u8; 4]> {
    draw(svg(4, 1, content), "--strict").pixels().to_vec()
}

const RED_BAR: &str = r#"width="4" height="1" fill="red""#;

#[test]
fn clips_intersect_and_their_shapes_unite() {
    let clips = r##"<clipPath id="ends"><rect width="2" height="1"/><rect x="3" width="1" height="1"/></clipPath>
        <clipPath id="both" clip-path="url(#ends)"><rect width="3" height="1" transform="translate(1)"/></clipPath>"##;
    assert_eq!(row(&format!(r##"{clips}<rect {RED_BAR} clip-path="url(#both)"/>"##)), [CLEAR, RED, CLEAR, RED]);
}

#[test]
fn masks_go_by_luminance_or_alpha() {
    let masked = |kind| {
        let shapes = r#"<rect width="1" height="1" fill="lime"/><rect x="1" width="1" height="1" opacity=".4"/>"#;
        let pixels =
            row(&format!(r##"<mask id="m" mask-type="{kind}">{shapes}</mask><rect {RED_BAR} mask="url(#m)"/>"##));
        pixels.iter().map(|pixel| pixel[3]).collect::<Vec<_>>()
    };
    assert_near(&masked("luminance"), &[182, 0, 0, 0], 1);
    assert_near(&masked("alpha"), &[255, 102, 0, 0], 1);
}

#[test]
fn blending_stops_at_an_isolated_group() {
    let screen = r#"<rect width="4" height="1" fill="blue" style="mix-blend-mode: screen"/>"#;
    assert_eq!(row(&format!("<rect {RED_BAR}/><g>{screen}</g>"))[0], [255, 0, 255, 255]);
    assert_eq!(row(&format!(r#"<rect {RED_BAR}/><g style="isolation: isolate">{screen}</g>"#))[0], BLUE);
}

#[test]
fn patterns_repeat_from_their_corner() {
    let tile = r#"<pattern id="p" x="1" width="2" height="1" patternUnits="userSpaceOnUse"><rect width="1" height="1" fill="red"/></pattern>"#;
    assert_eq!(row(&format!(r##"{tile}<rect width="4" height="1" fill="url(#p)"/>"##)), [CLEAR, RED, CLEAR, RED]);
}

#[test]
fn gradients_can_run_in_linear_light() {
    let ramp = r#"<linearGradient id="g" color-interpolation="linearRGB"><stop/><stop offset="1" stop-color="red"/></linearGradient>"#;
    let reds: Vec<_> =
        row(&format!(r##"{ramp}<rect width="4" height="1" fill="url(#g)"/>"##)).iter().map(|pixel| pixel[0]).collect();
    assert_near(&reds, &[99, 165, 207, 240], 1);
}

#[test]
fn filters_work_at_the_resolution_of_the_picture() {
    let filter = r#"<filter id="f" width="9"><feOffset dx="2"/></filter>"#;
    let picture =
        draw(svg(4, 1, &format!(r##"{filter}<rect width="1" height="1" fill="red" filter="url(#f)"/>"##)), "-z 10");
    assert_eq!([19, 20, 29, 30].map(|x| picture.at(x, 5)), [CLEAR, RED, RED, CLEAR]);
}

#[test]
fn a_convolution_in_error_draws_nothing() {
    let convolved = |attributes| {
        row(&format!(
            r##"<filter id="f"><feConvolveMatrix order="1" {attributes}/></filter><rect {RED_BAR} filter="url(#f)"/>"##
        ))[0]
    };
    assert_eq!(convolved("kernelMatrix='1'"), RED);
    assert_eq!(["kernelMatrix='1 1'", "kernelMatrix='1' targetX='1'"].map(convolved), [CLEAR; 2]);
}

#[test]
fn paint_order_and_shape_rendering_are_obeyed() {
    let shape = r#"x="1" y="-5" width="9" height="9" fill="red" stroke="blue" stroke-width="2""#;
    assert_eq!(row(&format!("<rect {shape}/>"))[..2], [BLUE, BLUE]);
    assert_eq!(row(&format!(r#"<rect {shape} paint-order="stroke"/>"#))[..2], [BLUE, RED]);
    assert_eq!(
        row(r#"<rect x=".7" width="2" height="1" fill="red" shape-rendering="crispEdges"/>"#),
        [CLEAR, RED, RED, CLEAR]
    );
}

#[test]
fn images_of_every_format_are_averaged_when_scaled_down() {
    let sandbox = Sandbox::new();
    let stripes: String = (0..32).map(|index| format!(r#"<rect x="{}" width="1" height="64"/>"#, 2 * index)).collect();
    sandbox.write("stripes.svg", svg(64, 64, &format!(r#"<rect width="64" height="64" fill="white"/>{stripes}"#)));
    for name in ["stripes.png", "stripes.jpg", "stripes.webp"] {
        sandbox.run(&format!("draw stripes.svg -o {name}")).succeeds();
        sandbox.write("page.svg", svg(5, 5, &format!(r#"<image href="{name}" width="5" height="5"/>"#)));
        let picture = Picture::decode(&sandbox.run("draw page.svg -o - --strict").succeeds().stdout);
        assert_near(&picture.at(2, 2), &[128, 128, 128, 255], 4);
    }
    // One red pixel at the right of a canvas of 2 x 1.
    let gif = "data:,GIF89a%02%00%01%00%80%00%00%ff%00%00%00%00%00,%01%00%00%00%01%00%01%00%00%02%02%44%01%00;";
    assert_eq!(row(&format!(r#"<image href="{gif}"/>"#)), [CLEAR, RED, CLEAR, CLEAR]);
    let inner =
        "data:image/svg+xml,%3Csvg width='1' height='1'%3E%3Crect width='9' height='9' fill='red'/%3E%3C/svg%3E";
    assert_eq!(row(&format!(r#"<image x="1" href="{inner}"/>"#)), [CLEAR, RED, CLEAR, CLEAR]);
}

#[test]
fn an_element_or_the_drawing_can_be_exported() {
    let bar = r#"<g transform="scale(2)"><path id="bar" d="M3 4h5" stroke="red" stroke-width="2"/></g>"#;
    let file = svg(40, 30, &format!(r#"{bar}<rect x="20" y="20" width="1" height="1" fill="blue"/>"#));
    let alone = draw(&file, "--export-id bar");
    assert_eq!((alone.size(), alone.pixels()), ((10, 4), &[RED; 40][..]));
    assert_eq!(draw(&file, "--export-id bar -w 100").size(), (100, 40));
    let in_place = draw(&file, "--export-id bar --export-area-page");
    assert_eq!((in_place.size(), in_place.at(6, 6), in_place.at(20, 20)), ((40, 30), RED, CLEAR));
    let cropped = draw(&file, "--export-area-drawing");
    assert_eq!((cropped.size(), cropped.at(0, 0), cropped.at(14, 14)), ((15, 15), RED, BLUE));
}

#[test]
fn a_stylesheet_and_languages_choose_what_is_drawn() {
    let sandbox = Sandbox::new();
    let choice =
        r#"<switch><rect systemLanguage="de" width="1" height="1"/><rect x="1" width="1" height="1"/></switch>"#;
    sandbox.write("in.svg", svg(2, 1, choice)).write("red.css", "\u{feff}rect { fill: red }\r\n");
    let pixels = |options| {
        Picture::decode(&sandbox.run(&format!("draw in.svg -o - {options}")).succeeds().stdout).pixels().to_vec()
    };
    assert_eq!(pixels("--stylesheet red.css"), [CLEAR, RED]);
    assert_eq!(pixels("--stylesheet red.css --languages fr,de"), [RED, CLEAR]);
}

#[test]
fn paths_far_from_the_origin_keep_their_fractions() {
    let file = r#"<svg viewBox="16777216 0 2 1"><path d="M16777216.25 0h1.25v1h-1.25z"/></svg>"#;
    assert_near(&draw(file, "").alphas(), &[191, 128], 1);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let file = svg(4, 4, "\n<path d='M0 0\nL4 1\nL1 4'/>\n");
    assert!(draw(format!("\u{feff}{}", file.replace('\n', "\r\n")), "") == draw(file, ""));
}

#[test]
fn text_in_a_missing_family_is_drawn_with_a_warning() {
    let outcome = run(svg(60, 30, r#"<text y="20" font-size="20" font-family="No Such Family">Text</text>"#), "");
    if outcome.stderr.contains("there are no fonts") && std::env::var_os("CI").is_none() {
        return eprintln!("skipped: no font is installed");
    }
    assert!(outcome.stderr.contains("No Such Family") && outcome.stderr.starts_with("warning"), "{}", outcome.stderr);
    assert!(Picture::decode(&outcome.stdout).alphas().iter().filter(|&&alpha| alpha > 128).count() > 50);
}

#[test]
fn a_long_sheet_of_classes_cascades_as_a_short_one_does() {
    let rules = ".r{fill:red}.b{fill:blue}.none{display:none}";
    let shapes = r#"<rect class="b r" width="1" height="1"/><g class="r"><rect x="1" width="1" height="1"/></g>
        <rect class="b" x="2" width="1" height="1" fill="lime" style="fill:red"/><rect class="none" x="3" width="1" height="1"/>"#;
    for unused in [0, 300] {
        assert_eq!(
            row(&format!("<style>{}{rules}</style>{shapes}", ".z{fill:lime}".repeat(unused))),
            [BLUE, RED, RED, CLEAR]
        );
    }
}
