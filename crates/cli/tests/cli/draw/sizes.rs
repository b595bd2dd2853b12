//! Exact sizes, several sizes, and the options that other converters' scripts pass.

use super::{BLUE, CLEAR, Picture, RED, draw, run, svg};
use crate::Sandbox;

/// Two pixels, red and blue, whose shapes go on far beyond the page.
fn two_halves() -> String {
    svg(2, 1, r#"<path d="M-9-9H1V9H-9" fill="red"/><path d="M1-9H9V9H1" fill="blue"/>"#)
}

#[test]
fn a_figure_of_four_by_three_gains_no_row() {
    for size in [r#"width="460.8pt" height="345.6pt""#, r#"width="16.933cm" height="12.7cm""#, r#"viewBox="0 0 .4 .3""#]
    {
        assert_eq!(draw(format!("<svg {size}/>"), "-w 800").size(), (800, 600), "{size}");
    }
    assert_eq!(draw(r#"<svg width="10.25" height="0.001"/>"#, "").size(), (11, 1));
}

#[test]
fn pad_cover_and_stretch_give_the_exact_size() {
    let fitted = |options| draw(two_halves(), options).pixels().to_vec();
    assert_eq!(fitted("-w 2 -h 3 --fit contain"), [RED, BLUE]);
    assert_eq!(fitted("-w 2 -h 3 --fit pad"), [CLEAR, CLEAR, RED, BLUE, CLEAR, CLEAR]);
    assert_eq!(fitted("-w 4 -h 1 --fit pad -b white"), [[255; 4], RED, BLUE, [255; 4]]);
    assert_eq!(fitted("-w 4 -h 2 -z 1 --fit pad"), [[CLEAR, RED, BLUE, CLEAR], [CLEAR; 4]].concat());
    assert_eq!(fitted("-w 4 -h 1 --fit stretch"), [RED, RED, BLUE, BLUE]);
    let middle_third = svg(3, 1, r#"<rect x="1" width="1" height="1" fill="red"/>"#);
    assert_eq!(draw(&middle_third, "-w 2 -h 2 --fit cover").pixels(), [RED; 4]);
    run(two_halves(), "-w 2 --fit pad").fails(2, "need both a width and a height");
}

#[test]
fn margins_are_clear_in_every_strip() {
    let picture = draw(two_halves(), "-w 200 -h 700 --fit pad");
    assert!(picture.alphas().into_iter().eq((0..200 * 700).map(|at| if (300..400).contains(&(at / 200)) {
        255
    } else {
        0
    })));
}

#[test]
fn several_sizes_are_named_by_a_pattern() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.svg", two_halves()).write("in/deep/b.c{w}.svg", svg(1, 1, ""));
    let size = |name| Picture::decode(&sandbox.read(name)).size();
    sandbox.run("draw in/a.svg -w 8,16 -o a-{width}x{height}.png").succeeds();
    assert_eq!([size("a-8x4.png"), size("a-16x8.png")], [(8, 4), (16, 8)]);
    sandbox.run("draw in -z 1,2.5 -o out/{name}@{zoom}x.png").succeeds();
    assert_eq!([size("out/a@2.5x.png"), size("out/deep/b.c{w}@1x.png")], [(5, 3), (1, 1)]);
    sandbox.run("draw in -w 4,6 -h 6 --fit pad -o by-{w}/").succeeds();
    assert_eq!(size("by-4/a.png"), (4, 6));
    sandbox.run("draw in/a.svg -h 2,3 -o plain/").succeeds();
    assert_eq!(size("plain/a-6x3.png"), (6, 3));

    sandbox.run("draw in/a.svg -w 8,16 -o a.png").fails(2, "several sizes need");
    sandbox.run("draw in -w 8,16 -o {width}.png").fails(2, "several inputs need");
    sandbox.run("draw in/a.svg -w 8,16 -h 1,2,3 -o {width}.png").fails(2, "equally long");
    sandbox.run("draw in/a.svg -w 8,16 -o same{zoom}.png").fails(1, "two images would be written to same1.png");
    assert_eq!(size("same1.png"), (8, 4));
}

/// The sizes are those that rsvg-convert 2.54 gives.
#[test]
fn the_options_of_rsvg_convert_are_understood() {
    let sizes = [
        ("-a -w 60 -h 60 --background-color none -u --keep-image-data", (60, 40)),
        ("-w 2in", (192, 128)),
        ("--dpi-x 300 --dpi-y 300 -h 2.54cm -f Png", (450, 300)),
        ("-x 2", (60, 20)),
        ("-x 2 -y 3", (60, 60)),
        ("--page-width 1in --page-height 36pt --top 1mm", (96, 48)),
    ];
    for (options, size) in sizes {
        assert_eq!(draw(svg(30, 20, ""), options).size(), size, "{options}");
    }
    assert_eq!(draw(two_halves(), "--page-width 4 --page-height 1 --left 1").pixels(), [CLEAR, RED, BLUE, CLEAR]);
    let german = svg(1, 1, r#"<rect id="a" width="1" height="1" fill="red" systemLanguage="de"/>"#);
    assert_eq!(draw(german, "--accept-language es-MX,de;q=0.5 -i #a").pixels(), [RED]);
    run(two_halves(), "-d 300 -p 72").fails(2, "must be equal");
}

#[test]
fn files_may_be_named_as_for_rsvg_convert_and_resvg() {
    let sandbox = Sandbox::new();
    sandbox.write("in.svg", two_halves());
    let png = sandbox.run("draw in.svg -o -").succeeds().stdout;
    assert!(sandbox.run("draw in.svg").stdout == png && sandbox.run("draw in.svg -c").stdout == png);
    assert!(sandbox.run_with(["draw"], two_halves().as_bytes()).stdout == png);
    sandbox.run("draw in.svg out.png").succeeds();
    assert!(sandbox.read("out.png") == png);
    sandbox.run("draw in.svg in.svg").fails(2, "need a folder");
}

#[test]
fn rendering_hints_and_the_colour_scheme_are_passed_on() {
    let sliver = svg(1, 1, r#"<rect width="0.75" height="1" fill="red"/>"#);
    assert_eq!(draw(&sliver, "").alphas(), [191]);
    assert_eq!(draw(&sliver, "--shape-rendering crispEdges --text-rendering optimizeSpeed").pixels(), [RED]);
    let style = "<style>@media (prefers-color-scheme: dark) { rect { fill: blue } }</style>";
    let themed = svg(1, 1, &format!(r#"{style}<rect width="1" height="1" fill="red"/>"#));
    assert_eq!(["", "--color-scheme dark"].map(|options| draw(&themed, options).at(0, 0)), [RED, BLUE]);
}
