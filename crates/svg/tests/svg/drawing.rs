//! Structure, paint servers, markers, clips and filters, each against a simpler file that means the same.

use drypoint_raster::cpu::Renderer;
use drypoint_scene::View;
use drypoint_scene::kurbo::{Affine, Rect};
use drypoint_svg::{Area, Options};

use crate::support::*;

#[test]
fn the_page_takes_its_size_from_the_root() {
    for (attributes, size) in [
        (r#"width="2in" height="3em""#, (192.0, 48.0)),
        (r#"viewBox="5 5 40 30""#, (40.0, 30.0)),
        (r#"width="100%" viewBox="0 0 40 30""#, (40.0, 30.0)),
        (r#"height="60" viewBox="0 0 40 30""#, (80.0, 60.0)),
        ("", (12.0, 7.0)),
    ] {
        let document = read(format!(r#"<svg {attributes}><rect x="2" width="10" height="7"/></svg>"#));
        assert_eq!(document.area.size(), size.into(), "{attributes}");
    }
    assert_eq!(render(&read(r#"<svg width="2" height="2" style="background: green"/>"#)).pixels(), [GREEN; 4]);
}

#[test]
fn a_symbol_is_fitted_and_clipped_to_its_use() {
    assert_same(
        r##"<symbol id="s" viewBox="0 0 2 1"><rect x="1" width="9" height="9"/></symbol><use href="#s" x="10" width="40" height="40"/>"##,
        r#"<rect x="30" y="10" width="20" height="30"/>"#,
    );
}

#[test]
fn a_shape_that_is_used_many_times_is_stored_once() {
    let points = |uses: usize| {
        let shapes = r#"<defs><g id="s"><circle r="1"/><path d="M0 0h1v1z"/></g></defs>"#;
        read(svg(&(shapes.to_owned() + &r##"<use href="#s" x="5"/>"##.repeat(uses)))).scene.point_count()
    };
    assert_eq!(points(100), points(1));
}

#[test]
fn references_in_a_circle_draw_what_is_outside_the_circle() {
    let content = r##"<g id="a"><rect width="5" height="5"/><use href="#b"/></g><g id="b"><use href="#a"/></g>
        <pattern id="p" width="1" height="1"><rect width="1" height="1" fill="url(#p)"/></pattern>
        <marker id="m"><path d="M0 0h0" marker-end="url(#m)"/></marker><path d="M0 0h0" marker-end="url(#m)" fill="url(#p)"/>"##;
    let document = read_with(Options::default(), svg(content));
    assert_eq!(ink(&render(&document)), Rect::new(0.0, 0.0, 5.0, 5.0));
    assert!(document.warnings.iter().all(|warning| warning.contains("refers to itself")), "{:?}", document.warnings);
}

#[test]
fn markers_follow_the_path_and_take_its_paint() {
    let marker = r#"<marker id="m" orient="auto-start-reverse" overflow="visible"><rect y="-1" width="5" height="2" fill="context-stroke"/></marker>"#;
    let path = r#"d="M50 20v30a20 20 0 0 0 20 20" fill="none" stroke="green" stroke-width="2" stroke-opacity="0""#;
    assert_same(
        &format!(r##"{marker}<path {path} style="marker: url(#m)"/>"##),
        r#"<g fill="green"><rect x="48" y="10" width="4" height="10"/><rect x="48" y="50" width="4" height="10"/><rect x="70" y="68" width="10" height="4"/></g>"#,
    );
}

#[test]
fn a_gradient_inherits_from_its_template_and_fits_the_bounds_of_a_curve() {
    let stops = r#"<stop stop-color="red"/><stop offset="100%" stop-color="blue"/>"#;
    let shape = r##"<path d="M0 0C0 80 90 80 90 0z" fill="url(#g)"/>"##;
    assert_same(
        &format!(
            r##"<radialGradient id="t">{stops}</radialGradient><linearGradient id="g" href="#t" x2="0" y2="1"/>{shape}"##
        ),
        &format!(
            r#"<linearGradient id="g" gradientUnits="userSpaceOnUse" x2="0" y2="60">{stops}</linearGradient>{shape}"#
        ),
    );
}

#[test]
fn strokes_can_ignore_the_scale_and_follow_a_stated_length() {
    assert_same(
        r#"<path d="M1 2H9" stroke="red" stroke-width="4" transform="scale(10 20)" vector-effect="non-scaling-stroke"/>"#,
        r#"<rect x="10" y="38" width="80" height="4" fill="red"/>"#,
    );
    assert_same(
        r#"<path d="M0 5H80" stroke="red" stroke-width="2" pathLength="4" stroke-dasharray="1 9"/>"#,
        r#"<rect y="4" width="20" height="2" fill="red"/>"#,
    );
}

#[test]
fn a_non_scaling_stroke_keeps_its_width_at_any_size_of_output() {
    let map = read(
        r#"<svg viewBox="0 0 1e6 5e5"><clipPath id="c"><circle r="2e6"/></clipPath><g clip-path="url(#c)" opacity=".9">
        <path d="M1e5 2e5H9e5" stroke="red" stroke-width="4" stroke-dasharray="10 999" vector-effect="non-scaling-stroke"/>
        </g></svg>"#,
    );
    let view = View::new(Affine::scale(2e-4));
    let drawn = Renderer::new().render(&map.scene, &view, 200, 100).unwrap();
    assert_eq!(ink(&drawn), Rect::new(20.0, 38.0, 30.0, 42.0));
}

#[test]
fn the_children_of_a_clip_path_meet_without_a_seam() {
    let right_halves = [
        r#"<rect x="10.5" width="9.5" height="20"/>"#,
        r#"<path d="M10.5 0v20H20V0z"/>"#,
        r#"<path d="M10.5 0H20v20H10.5zM12 2h1v1z"/>"#,
        r##"<use href="#r"/>"##,
    ];
    for right in right_halves {
        let clip = format!(
            r#"<defs><rect id="r" x="10.5" width="9.5" height="20"/></defs><clipPath id="c"><rect width="10.5" height="20"/>{right}</clipPath>"#
        );
        assert_same(
            &format!(r##"{clip}<rect width="99" height="99" clip-path="url(#c)"/>"##),
            r#"<rect width="20" height="20"/>"#,
        );
    }
}

#[test]
fn a_filter_can_take_the_backdrop_and_the_paint() {
    let filtered = |input: &str| {
        let filter = format!(
            r#"<filter id="f" filterUnits="userSpaceOnUse" x="0" y="0" width="40" height="10"><feOffset in="{input}" dx="20"/></filter>"#
        );
        format!(
            r##"{filter}<g enable-background="new"><rect width="10" height="10" fill="red"/><path d="M0 0h1v1z" fill="blue" filter="url(#f)"/></g>"##
        )
    };
    let red = r#"<rect width="10" height="10" fill="red"/>"#;
    assert_same(&filtered("BackgroundImage"), &format!(r#"{red}<rect x="20" width="10" height="10" fill="red"/>"#));
    assert_same(&filtered("FillPaint"), &format!(r#"{red}<rect x="20" width="20" height="10" fill="blue"/>"#));
}

#[test]
fn everything_is_drawn_alike_far_from_the_origin() {
    let file = |x: f64, y: f64| {
        let at = |dx: f64, dy: f64| format!("{} {}", x + dx, y + dy);
        format!(
            r##"<svg width="100" height="100" viewBox="{} 10 10">
            <linearGradient id="g" gradientUnits="userSpaceOnUse" x1="{x}" x2="{}"><stop/><stop offset="1" stop-color="red"/></linearGradient>
            <pattern id="p" patternUnits="userSpaceOnUse" width="2" height="2"><rect width="1" height="2"/></pattern>
            <marker id="m" markerUnits="userSpaceOnUse"><circle cx=".3" cy=".3" r=".3"/></marker>
            <path d="M{}A3.9 3.9 0 0 1 {}z" fill="url(#g)" marker-start="url(#m)"/>
            <circle cx="{}" cy="{}" r="1.7" fill="url(#p)"/>
            <rect id="r" x="{}" y="{}" width="1" height="1" filter="drop-shadow(.33px .21px .1px blue)"/><use href="#r" x="1.37"/></svg>"##,
            at(0.0, 0.0),
            x + 9.3,
            at(1.1, 5.2),
            at(8.9, 5.2),
            x + 2.13,
            y + 7.77,
            x + 5.11,
            y + 7.23,
        )
    };
    assert!(difference(&render(&read(file(0.0, 0.0))), &render(&read(file(500_000.0, 4_100_000.0)))) <= 1);
}

#[test]
fn a_large_circle_is_round_to_a_tenth_of_a_pixel() {
    // The rim crosses the image a sixteenth of a turn from an axis, near where a quarter curve is furthest off.
    let radius = 100_000.0_f64;
    let (sine, cosine) = std::f64::consts::FRAC_PI_8.sin_cos();
    let circle = format!(r#"<circle cx="{}" cy="{}" r="{radius}"/>"#, 100.5 - radius * cosine, 50.5 - radius * sine);
    assert!(draw(&circle).get(100, 50).unwrap()[3].abs_diff(128) < 26);
}

#[test]
fn ids_are_measured_with_their_strokes_and_ancestors() {
    let file = svg(
        r#"<g id="g" transform="scale(2)"><path id="bar" d="M3 4h5" stroke="red" stroke-width="2"/><rect x="20" width="1" height="1"/></g>"#,
    );
    let document = read_with(Options { measure_ids: true, area: Area::Drawing, ..Options::default() }, file);
    assert_eq!(
        document.bounds,
        [("g".into(), Rect::new(6.0, 0.0, 42.0, 10.0)), ("bar".into(), Rect::new(6.0, 6.0, 16.0, 10.0))]
    );
    assert_eq!(document.area, document.bounds[0].1);
}
