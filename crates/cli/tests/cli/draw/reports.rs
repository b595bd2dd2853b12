//! `draw --json`, `info`, and what an image's file records.

use drypoint_codecs::png::Pixels;
use serde_json::{Value, json};

use super::{run, svg};
use crate::{Outcome, Sandbox};

fn lines(outcome: &Outcome) -> Vec<Value> {
    outcome.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn three_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.svg", svg(3, 2, "")).write("in/b.svg", svg(1, 1, r#"<image href="gone.png"/>"#));
    sandbox.write("in/c.svg", "<svg");
    sandbox
}

#[test]
fn draw_prints_a_line_of_json_for_each_picture() {
    let sandbox = three_files();
    let found = lines(&sandbox.run("draw in -o out/ --json --threads 1").fails(1, "1 of 3 files failed"));
    let first =
        json!({"input": "in/a.svg", "output": "out/a.png", "width": 3, "height": 2, "warnings": [], "error": null});
    assert_eq!((found.len(), &found[0]), (3, &first));
    assert!(found[1]["warnings"][0].as_str().unwrap().contains("gone.png"));
    assert!(found[2]["error"].as_str().unwrap().contains("XML") && found[2]["output"].is_null());

    let sizes = lines(&sandbox.run("draw in/a.svg -w 6,9 -o {w}.png --json").succeeds());
    assert_eq!((&sizes[0]["height"], &sizes[1]["output"]), (&json!(4), &json!("9.png")));
    assert!(lines(&sandbox.run("draw gone.svg -o a.png --json").fails(1, "gone.svg"))[0]["error"].is_string());
    sandbox.run("draw in/a.svg --json").fails(2, "the image needs a file");
}

#[test]
fn info_gives_sizes_and_warnings_without_drawing() {
    let sandbox = three_files();
    sandbox.write("huge.svg", r#"<svg width="1e9" height="1in"/>"#);
    let found = lines(&sandbox.run("info in huge.svg --json").fails(1, "1 of 4 files failed"));
    assert_eq!((&found[0]["input"], found[0]["width"].as_f64()), (&json!("in/a.svg"), Some(3.0)));
    assert!(found[1]["warnings"][0].is_string() && found[2]["error"].is_string());
    assert_eq!((found[3]["width"].as_f64(), found[3]["height"].as_f64()), (Some(1e9), Some(96.0)));
    assert!(sandbox.run("info in/a.svg").succeeds().text().starts_with("in/a.svg: 3 x 2\n"));
}

#[test]
fn an_opaque_background_needs_no_alpha_channel() {
    let channels = |options| Pixels::decode(&run(svg(2, 2, ""), options).succeeds().stdout).unwrap().channels;
    assert_eq!(["", "-b #fff8", "-b white", "-b white --keep-alpha"].map(channels), [4, 4, 3, 4]);
}

#[test]
fn a_resolution_that_is_given_is_recorded() {
    let holds = |options, bytes: &[u8]| {
        run(svg(2, 2, ""), options).succeeds().stdout.windows(bytes.len()).any(|window| window == bytes)
    };
    // 300 pixels an inch are 11,811 a metre.
    for options in ["--dpi 300", "--dpi 300 --colors 4", "--dpi 300 --optimize"] {
        assert!(holds(options, b"pHYs\0\0\x2e\x23\0\0\x2e\x23\x01"), "{options}");
    }
    assert!(holds("--dpi 300 -f jpg", b"\x01\x01\x2c\x01\x2c") && holds("--dpi 300 -f webp", b"EXIF"));
    assert!(!holds("", b"pHYs"));
}

#[test]
fn an_option_that_the_format_cannot_honour_is_an_error() {
    run(svg(1, 1, ""), "-f webp --quality 50").fails(2, "--quality does not apply to WebP");
    run(svg(1, 1, ""), "-f jpg --colors 16").fails(2, "--colors does not apply to JPEG");
    run(svg(1, 1, ""), "-f jpg --keep-alpha").fails(2, "--keep-alpha does not apply to JPEG");
}

#[test]
fn the_view_box_fonts_and_bounds_are_given() {
    let sandbox = Sandbox::new();
    let content = r#"<rect id="box" x="1" y="2" width="3" height="4.25"/><text font-family="DejaVu Sans">a</text>"#;
    sandbox.write("a.svg", format!(r#"<svg width="96" height="48" viewBox="0 0 48 24">{content}</svg>"#));
    let found = sandbox.run("info a.svg --json --bounds").succeeds().json();
    assert_eq!((&found["view_box"], &found["fonts"]), (&json!([0.0, 0.0, 48.0, 24.0]), &json!(["DejaVu Sans"])));
    assert_eq!(found["bounds"], json!({"box": [2.0, 4.0, 6.0, 8.5]}));
    // This is what resvg 0.51 prints.
    assert_eq!(sandbox.run("draw --query-all a.svg").succeeds().text(), "box,2,4,6,8.5\n");
    assert!(sandbox.run("draw --list-fonts").succeeds().text().lines().any(|family| family == "DejaVu Sans"));
}
