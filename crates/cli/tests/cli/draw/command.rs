//! Sizes, outputs and failures of one file.

use std::fs;

use super::{BLUE, CLEAR, Picture, RED, draw, run, svg};
use crate::Sandbox;

const EXAMPLE: &str = include_str!("../../../../../examples/lake.svg");

const FORM: &str =
    r#"<foreignObject width="9" height="9"><input xmlns="http://www.w3.org/1999/xhtml"/></foreignObject>"#;

#[test]
fn size_options_keep_the_proportions() {
    let file = svg(30, 20, "");
    let sizes =
        [("", (30, 20)), ("-w 100", (100, 67)), ("-h 10", (15, 10)), ("-w 60 -h 10", (15, 10)), ("-z 2.5", (75, 50))];
    for (options, size) in sizes.into_iter().chain([("-z 10 -w 60", (60, 40))]) {
        assert_eq!(draw(&file, options).size(), size, "{options}");
    }
    assert_eq!(draw(r#"<svg width="1in" height="36pt"/>"#, "--dpi 300").size(), (300, 150));
}

#[test]
fn the_background_lies_beneath_the_drawing() {
    assert_eq!(draw(svg(2, 1, r#"<rect width="1" height="1" fill="red"/>"#), "-b blue").pixels(), [RED, BLUE]);
    assert_eq!(draw(svg(1, 1, ""), "").pixels(), [CLEAR]);
}

#[test]
fn the_example_is_the_same_file_on_any_number_of_threads() {
    let one = run(EXAMPLE, "--strict --threads 1").succeeds().stdout;
    assert!(one == run(EXAMPLE, "--threads 5").succeeds().stdout);
    assert!(one == run(EXAMPLE, "--threads 0").succeeds().stdout);
    assert_eq!(Picture::decode(&one).at(760, 262), [0xff, 0xf1, 0xc9, 255], "the middle of the sun");
}

#[test]
fn the_extension_chooses_the_format() {
    let sandbox = Sandbox::new();
    sandbox.write("in.svg", svg(3, 2, ""));
    let starts: [(_, &[u8]); 5] =
        [("PNG", b"\x89PNG"), ("tga", b"\0\0\x02"), ("npy", b"\x93NUMPY"), ("jpeg", b"\xff\xd8"), ("webp", b"RIFF")];
    for (extension, start) in starts {
        sandbox.run(&format!("draw in.svg -o out.{extension}")).succeeds();
        assert!(sandbox.read(&format!("out.{extension}")).starts_with(start), "{extension}");
        assert!(sandbox.run(&format!("draw in.svg -o - --format {extension}")).stdout.starts_with(start));
    }
    sandbox.run("draw in.svg -o out.bmp").fails(2, "end out.bmp with .png");
    sandbox.run("draw in.svg -o in.svg --format png").fails(2, "the output in.svg is also the input");
    sandbox.run("draw in.svg -o out.tga -w 70000").fails(1, "1 to 65535 pixels a side");
    sandbox.run("draw in.svg -o out.png -z nan").fails(2, "above zero");
}

#[test]
fn a_bad_file_is_named_and_the_old_output_survives() {
    let dashes = svg(100, 100, r#"<path d="M0 0L99 99" stroke="red" stroke-dasharray="1e-7"/>"#);
    let blur = svg(500, 500, r#"<rect width="500" height="500" filter="blur(99px)"/>"#);
    let faults = [
        ("", "", "not valid XML"),
        (&EXAMPLE[..2000], "", "not valid XML"),
        ("<html/>", "", "it is an HTML page"),
        (&svg(0, 10, ""), "", "no area"),
        (&svg(2_000_000, 1, ""), "", "limit of 1048576 pixels a side"),
        (&svg(200_000, 200_000, ""), "", "--max-pixels"),
        (&svg(10, 10, ""), "--max-pixels 99", "limit of 99 pixels"),
        (&dashes, "", "dashes"),
        (&blur, "--max-texture-bytes 1000", "filters, patterns and images"),
        (&svg(9, 9, FORM), "", "line 1: <input> cannot be drawn (--lenient"),
        (&svg(9, 9, r#"<image href="data:image/bmp,BM"/>"#), "", "cannot be decoded: it is not a valid PNG"),
        (&svg(9, 9, r#"<image href="gone.png"/>"#), "--strict", "the image 'gone.png' is left out"),
        (&svg(9, 9, "<g style='backdrop-filter : blur(1px)'/>"), "--strict", "'backdrop-filter' is not drawn"),
        (&svg(9, 9, "<text>a</text>"), "--skip-system-fonts", "pass --use-font-file or --use-fonts-dir"),
        (&svg(9, 9, ""), "--export-id ghost", "the id 'ghost'"),
    ];
    for (file, options, message) in faults {
        let sandbox = Sandbox::new();
        sandbox.write("in.svg", file).write("out.png", "old");
        sandbox.run(&format!("draw in.svg -o out.png {options}")).fails(1, message).fails(1, "error: in.svg: ");
        assert_eq!(sandbox.read("out.png"), b"old");
        assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 2);
    }
}

#[test]
fn files_that_cannot_be_read_or_written_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("in.svg", svg(1, 1, ""));
    sandbox.run("draw gone.svg -o out.png").fails(1, "cannot read gone.svg");
    sandbox.run("draw in.svg -o gone/out.png").fails(1, "cannot write gone/out.png");
    sandbox.run("draw in.svg -o out.png --use-fonts-dir gone").fails(1, "cannot use gone");
    sandbox
        .run("draw in.svg -o out.png --use-font-file in.svg")
        .fails(1, "in.svg is not a TrueType, OpenType, WOFF or WOFF2 font");
}

#[test]
fn a_shape_with_numbers_that_are_not_finite_spoils_nothing_else() {
    for shape in ["M0 0LNaN 1L1 1z", "M0 0L1e999 1L1 1z", "M0 0Linf 1L1 1z"] {
        let content = format!(r#"<path d="{shape}"/><rect x="1" width="1" height="1" fill="red"/>"#);
        assert_eq!(draw(svg(2, 1, &content), "").pixels(), [CLEAR, RED], "{shape}");
    }
}

#[test]
fn what_is_passed_over_is_a_warning() {
    let file = svg(9, 9, &format!(r#"<image href="gone.png"/><rect width="wide" height="1"/>{FORM}"#));
    let messages = run(&file, "--lenient").succeeds().stderr;
    for part in ["warning: standard input: line 1: the image 'gone.png'", "value of 'width'", "<input>"] {
        assert!(messages.contains(part), "{messages}");
    }
    assert_eq!(run(&file, "--lenient --quiet").succeeds().stderr, "");
}

#[test]
fn bench_times_each_stage() {
    let sandbox = Sandbox::new();
    sandbox.write("in.svg", EXAMPLE);
    let report = sandbox.run("bench in.svg -w 100 --repeats 3 --json").succeeds().json();
    assert_eq!((&report["device"], &report["height"]), (&"cpu".into(), &40.into()));
    for stage in ["parse", "draw", "encode"] {
        let (median, spread) = (report[format!("{stage}_ms")].as_f64().unwrap(), &report["spread"][stage]);
        assert!(median > 0.0 && median <= spread["max_ms"].as_f64().unwrap() && spread["runs"] == 3, "{report}");
    }
    assert!(sandbox.run("bench in.svg -w 100 --repeats 1").succeeds().text().starts_with("100 x 40 pixels on cpu"));
}

#[test]
fn a_picture_never_replaces_what_it_is_made_from() {
    let (sandbox, photo) = (Sandbox::new(), run(svg(1, 1, ""), "-b red").stdout);
    sandbox.write("art/photo.png", &photo).write("art/photo.svg", svg(5, 5, r#"<image href="photo.png"/>"#));
    sandbox.run("draw art -o art/").fails(1, "photo.png is an image that the file links to");
    assert_eq!(sandbox.read("art/photo.png"), photo);
}

#[cfg(unix)]
#[test]
fn an_output_that_is_a_link_is_followed() {
    let sandbox = Sandbox::new();
    sandbox.write("in.svg", svg(1, 1, ""));
    for (link, target) in [("source.png", "in.svg"), ("latest.png", "new.png")] {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    sandbox.run("draw in.svg -o source.png").fails(2, "is also the input");
    sandbox.run("draw in.svg -o latest.png").succeeds();
    assert!(sandbox.read("new.png").starts_with(b"\x89PNG"));
    assert!(sandbox.run("draw in.svg -o /dev/stdout").succeeds().stdout.starts_with(b"\x89PNG"));
}

#[test]
fn the_default_family_may_be_a_generic_one() {
    let text = |attributes| svg(40, 20, &format!("<text y='15' {attributes}>Wig</text>"));
    for family in ["monospace", "sans-serif"] {
        let named = draw(text(format!("font-family='{family}'")), "");
        assert!(draw(text(String::new()), &format!("--strict --font-family {family}")) == named, "{family}");
    }
}
