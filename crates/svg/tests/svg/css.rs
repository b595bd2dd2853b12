//! Selectors, the cascade and values, each against what the CSS specifications say.

use drypoint_scene::kurbo::Rect;
use drypoint_svg::{ColorScheme, Options, parse_color};

use crate::support::*;

const TREE: &str = r##"<g id="outer" class="a b" lang="en-GB"><circle/><g data-kind="left right"><path/>
    <rect id="it" class="c" data-name="node-7-end" width="200" height="100" fill="red"/></g></g>"##;

#[track_caller]
fn color_under(css: &str) -> [u8; 4] {
    render(&read_with(Options::default(), svg(&format!("<style>{css}</style>{TREE}")))).get(5, 5).unwrap()
}

#[test]
fn selectors_match_what_they_should() {
    let matching = [
        "*",
        "rect",
        "#it",
        ".c",
        "g .c",
        ".a.b rect",
        "g > rect",
        "path + rect",
        "path ~ rect",
        "circle + g > rect",
        "circle ~ g rect",
        ":root rect",
        "[data-name]",
        "[data-name=node-7-end]",
        "[data-name^=node]",
        "[data-name$=end]",
        "[data-name*='7']",
        "[data-name|=node]",
        "[data-name='NODE-7-END' i]",
        "[data-kind~=right] *",
        ":last-child",
        ":nth-child(2)",
        ":nth-child(even)",
        "rect:first-of-type",
        ":nth-of-type(1)",
        ":nth-child(1 of .c)",
        ":not(.a)",
        ":is(.x, .c)",
        ":where(#outer) .c",
        "g:has(> path) rect",
        "g:has(circle) .c",
        ":is(:has(g > .c)) rect",
        ":is(#outer:has(g .c), .x) > * > .c",
        ":is(path, circle) + :is([data-name*=-7-], [data-name*=e-7])",
        ":lang(en) rect",
        ":empty",
        "a:hover, rect",
        "p::before, rect",
        ":is(:unknown, rect)",
    ];
    let failing = [
        "RECT",
        "circle + rect",
        ".a > rect",
        "rect:hover",
        "rect:first-child",
        "rect:not(.c)",
        "[data-name^=end]",
        "rect::before",
        "rect, :unknown",
        "g:has(> rect) > circle",
        ":lang(de) rect",
        "[data-name*='']",
        "[data-name*=NODE]",
    ];
    for selector in matching {
        assert_eq!(color_under(&format!("{selector} {{ fill: green }}")), GREEN, "{selector}");
    }
    for selector in failing {
        assert_eq!(color_under(&format!("{selector} {{ fill: green }}")), RED, "{selector}");
    }
}

#[test]
fn the_strongest_valid_declaration_wins() {
    for css in [
        "#it { fill: green } rect.c { fill: blue }",
        "rect { fill: blue } rect { FILL: GREEN }",
        "rect { fill: green !important } #it { fill: blue }",
        "rect { fill: green; fill: no-such-colour }",
        ":where(#it) { fill: blue } rect { fill: green }",
        "rect { fill: green } @layer base { #it { fill: blue } }",
        "@layer one, two; @layer two { rect { fill: green } } @layer one { #it { fill: blue } }",
        "@layer one { rect { fill: green !important } } #it { fill: blue !important }",
        "@layer one { rect { fill: green } @layer inner { #it { fill: blue } } }",
        ".a { fill: blue; &amp; .c { fill: green } }",
        ".a { g { > rect { fill: green } } }",
        "rect { fill: blue; @media screen { fill: green } }",
        "#outer { fill: green } rect { fill: inherit }",
        "#outer { color: blue; fill: currentColor } rect { color: green; fill: unset }",
        "@keyframes k { to { fill: blue } } rect { fill: green } @unknown { rect { fill: blue } }",
    ] {
        assert_eq!(color_under(css), GREEN, "{css}");
    }
}

#[test]
fn conditions_describe_a_light_screen_of_the_size_of_the_picture() {
    let holding = [
        "@media screen",
        "@media not print",
        "@media print, all",
        "@media (min-width: 200px)",
        "@media (100px &lt; width &lt;= 200px)",
        "@media (prefers-color-scheme: light)",
        "@media screen and (orientation: landscape)",
        "@media (aspect-ratio: 2/1)",
        "@supports (fill: oklch(1 0 0))",
        "@supports not (fill: 3px)",
        "@supports selector(:is(a))",
    ];
    let failing = [
        "@media print",
        "@media (max-width: 199px)",
        "@media (prefers-color-scheme: dark)",
        "@media (hover)",
        "@supports (no: such)",
    ];
    for (rules, color) in [(&holding[..], GREEN), (&failing, RED)] {
        rules
            .iter()
            .for_each(|rule| assert_eq!(color_under(&format!("{rule} {{ rect {{ fill: green }} }}")), color, "{rule}"));
    }
}

#[test]
fn a_dark_scheme_is_taken_where_the_file_allows_it() {
    let color = |css: &str, color_scheme| {
        let file = svg(&format!("<style>{css}</style>{TREE}"));
        render(&read_with(Options { color_scheme, ..Options::default() }, file)).get(5, 5).unwrap()
    };
    let both = ":root { color-scheme: light dark } rect { fill: light-dark(green, blue) }";
    assert_eq!([color(both, ColorScheme::Light), color(both, ColorScheme::Dark)], [GREEN, BLUE]);
    assert_eq!(color("rect { fill: light-dark(green, blue) }", ColorScheme::Dark), GREEN);
    assert_eq!(color("@media (prefers-color-scheme: dark) { rect { fill: blue } }", ColorScheme::Dark), BLUE);
}

#[test]
fn variables_are_inherited_and_an_invalid_one_unsets_its_property() {
    for css in [
        ":root { --c: green } rect { fill: var(--c) }",
        "rect { fill: var(--missing, var(--other, green)) }",
        "rect { fill: rgb(0 var(--half) 0); --half: calc(var(--whole) / 2); --whole: 256 }",
        "#outer { fill: green } rect { fill: blue; fill: var(--missing) }",
        "rect { --a: var(--b); --b: var(--a); fill: var(--a, green) }",
    ] {
        assert_eq!(color_under(css), GREEN, "{css}");
    }
    assert_same(
        r##"<defs><rect id="r" width="var(--w)" height="9" fill="var(--c)"/></defs>
            <use href="#r" style="--c: red; --w: 5px"/><use href="#r" y="9" style="--c: blue; --w: 20px"/>"##,
        r#"<rect width="5" height="9" fill="red"/><rect y="9" width="20" height="9" fill="blue"/>"#,
    );
}

#[test]
fn colours_have_the_values_that_css_color_4_and_5_give() {
    let bytes =
        |text: &str| parse_color(text).map(|color| color.to_array().map(|channel| (channel * 255.0).round() as u8));
    for (text, expected) in [
        ("#f008", [255, 0, 0, 136]),
        ("RebeccaPurple", [102, 51, 153, 255]),
        ("rgb(10 20 30 / 40%)", [10, 20, 30, 102]),
        ("rgba(100%, 0%, 200%, .2)", [255, 0, 255, 51]),
        ("hsl(.5turn 100 25)", [0, 128, 128, 255]),
        ("hwb(120 20% 40%)", [51, 153, 51, 255]),
        ("lab(46.2775% -47.5621 48.5837)", [0, 128, 0, 255]),
        ("oklch(62.7955% 0.257683 29.2339)", [255, 0, 0, 255]),
        ("color(srgb-linear 0.21586 0 1)", [128, 0, 255, 255]),
        ("color(display-p3 0.216 0.494 0.131)", [0, 128, 0, 255]),
        ("color-mix(in srgb, red 20%, blue)", [51, 0, 204, 255]),
        ("color-mix(in srgb, red 10%, blue 30%)", [64, 0, 191, 102]),
        ("color-mix(in hsl longer hue, red, blue)", [0, 255, 0, 255]),
        ("color-mix(in srgb, red 40%, transparent)", [255, 0, 0, 102]),
        ("rgb(from #102030 b g calc(r * 2) / calc(alpha / 5))", [48, 32, 32, 51]),
        (
            "color(from color(from white srgb-linear clamp(0, (r - .2) * 1e9, 1) 0 0) srgb calc(1 + -0.8 * r) 0 0)",
            [51, 0, 0, 255],
        ),
    ] {
        let found = bytes(text).unwrap_or_else(|| panic!("{text} is refused"));
        assert!(found.iter().zip(expected).all(|(&a, b)| a.abs_diff(b) <= 1), "{text} is {found:?}");
    }
    for text in ["", "#12345", "rgb(1, 2 3)", "rgb(1, 2%, 3)", "rgb(1 2)", "color(no 1 1 1)", "red blue"] {
        assert_eq!(bytes(text), None, "{text}");
    }
}

#[test]
fn lengths_take_every_unit_and_function() {
    for (length, pixels) in [
        ("1in", 96.0),
        ("30PT", 40.0),
        ("2em", 20.0),
        ("2rem", 32.0),
        ("10vw", 20.0),
        ("10vmin", 10.0),
        ("calc(50% - 2 * (3px + 1em))", 74.0),
        ("min(90%, 30px)", 30.0),
        ("max(1px, 5vh)", 5.0),
        ("clamp(10px, 1px, 20px)", 10.0),
        ("round(up, 11px, 5px)", 15.0),
        ("calc(sqrt(16) * cos(60deg) * 4px)", 8.0),
    ] {
        let picture = draw(&format!(r#"<rect height="9" style="font-size: 10px; width: {length}"/>"#));
        assert_eq!(ink(&picture).width(), pixels, "{length}");
    }
}

#[test]
fn css_transforms_and_geometry_override_the_attributes() {
    for (style, expected) in [
        ("transform: translate(1em, 10%)", Rect::new(36.0, 20.0, 76.0, 40.0)),
        ("transform: none", Rect::new(20.0, 10.0, 60.0, 30.0)),
        (
            "transform: rotate(.25turn); transform-box: fill-box; transform-origin: center",
            Rect::new(30.0, 0.0, 50.0, 40.0),
        ),
        ("transform: translateX(50%); transform-box: fill-box", Rect::new(40.0, 10.0, 80.0, 30.0)),
        ("transform: scale(50%); transform-origin: right bottom", Rect::new(110.0, 55.0, 130.0, 65.0)),
        ("transform: none; translate: 5px 6px; scale: 2", Rect::new(45.0, 26.0, 125.0, 66.0)),
        ("x: 0; height: 5px", Rect::new(100.0, 10.0, 140.0, 15.0)),
        ("transform: none; clip-path: inset(5px 25%)", Rect::new(30.0, 15.0, 50.0, 25.0)),
        ("transform: none; clip-path: circle()", Rect::new(30.0, 10.0, 50.0, 30.0)),
        (
            "transform: none; clip-path: polygon(0 0, 30px 0, 30px 20px, 0 20px) view-box",
            Rect::new(20.0, 10.0, 30.0, 20.0),
        ),
    ] {
        let picture = draw(&format!(
            r#"<rect x="20" y="10" width="40" height="20" transform="translate(100)" style="{style}"/>"#
        ));
        assert_eq!(ink(&picture), expected, "{style}");
    }
    assert_same(r#"<path d="M0 0h1v1z" style="d: path('M5 5h9v9z')"/>"#, r#"<path d="M5 5h9v9z"/>"#);
}

#[test]
fn only_what_would_change_the_picture_is_a_warning() {
    let warnings = |content: &str| read_with(Options::default(), svg(content)).warnings;
    for harmless in [
        "<style>rect:hover { fill: 3px } .unused { backdrop-filter: blur(1px) }</style><rect width='1' height='1'/>",
        "<rect width='0' height='1' style='cursor: pointer; transition: all 1s; -inkscape-font-specification: x'/>",
        "<rect width='1' height='1' fill='undefined' style='stroke: 3px; stroke: red; margin: what'/>",
        "<defs><rect fill='3px'/></defs><g display='none'><use href='#missing'/></g>",
    ] {
        assert_eq!(warnings(harmless), [""; 0], "{harmless}");
    }
    for (content, word) in [
        ("\n\n<rect width='1' height='1' fill='3px'/>", "'3px' is not a value of 'fill'"),
        ("\n\n<rect width='1' height='1' style='backdrop-filter: blur(1px)'/>", "'backdrop-filter' is not drawn"),
        ("\n\n<rect width='1' height='1' fill='url(#gone)'/>", "'#gone' is not in the file"),
        ("\n\n<path d='M0 0h5v5x'/>", "error in its data: 'x'"),
        ("\n\n<style>@import 'other.css';</style>", "'other.css' is not read"),
    ] {
        let found = warnings(content);
        assert!(found.len() == 1 && found[0].starts_with("line 3: ") && found[0].contains(word), "{found:?}");
    }
}

#[test]
fn a_registered_variable_has_its_initial_value() {
    let sheet = "<style>@property --paint { syntax: '*'; initial-value: green; inherits: true }</style>";
    let square = |style: &str| format!(r#"<rect width="9" height="9" style="{style}"/>"#);
    assert_same(&format!("{sheet}{}", square("fill: var(--paint, red)")), &square("fill: green"));
    assert_same(&format!("{sheet}{}", square("--paint: blue; fill: var(--paint)")), &square("fill: blue"));
}

#[test]
fn siblings_share_a_style_only_if_all_that_it_depends_on_is_the_same() {
    let square = |x| format!(r#"<rect x="{x}" width="9" height="9" fill="currentColor" style="height: 2em"/>"#);
    assert_same(
        &format!(r#"<g color="red">{}</g><g color="blue" font-size="5">{}{}</g>"#, square(0), square(10), square(20)),
        r#"<path d="M0 0h9v32H0" fill="red"/><path d="M10 0h9v10h-9M20 0h9v10h-9" fill="blue"/>"#,
    );
}

#[test]
fn a_selector_sees_nothing_outside_the_copy_that_use_makes() {
    assert_same(
        r##"<style>svg rect { fill: red } g > .inner { fill: green } a:link { opacity: 0 }</style>
            <defs><g id="g"><rect width="9" height="9"/><rect class="inner" x="9" width="9" height="9"/></g></defs>
            <a href="#"><use href="#g" fill="blue"/></a>"##,
        r#"<rect width="9" height="9" fill="blue"/><rect x="9" width="9" height="9" fill="green"/>"#,
    );
}

#[test]
fn the_root_turns_about_its_centre_and_a_group_with_no_box_has_no_effects() {
    let square = r#"<rect width="10" height="10"/>"#;
    let turned = format!("<style>svg {{ transform: rotate(180deg) }}</style>{square}");
    assert_same(&turned, r#"<rect x="190" y="90" width="10" height="10"/>"#);
    assert_same(&format!(r#"<g display="contents" opacity="0.2">{square}</g>"#), square);
}

#[test]
fn an_animation_whose_last_state_would_stay_is_reported() {
    let warnings = |content: &str| read_with(Options::default(), svg(content)).warnings;
    for content in [
        r#"<path d="M0 0H9" stroke="red" style="stroke-dasharray: 9; stroke-dashoffset: 9; animation: draw 1s forwards"/>"#,
        r#"<rect width="9" height="9" style="transform: scale(0); animation: grow 1s"/>"#,
        r#"<rect height="9"><animate attributeName="width" to="9" dur="1s" fill="freeze"/></rect>"#,
        r#"<rect width="9" height="9"><set attributeName="fill" to="red" begin="0s"/></rect>"#,
    ] {
        assert!(matches!(&warnings(content)[..], [only] if only.contains("before its animation")), "{content}");
    }
    let passing = r#"<rect width="9" height="9" style="animation: spin 1s infinite"><set begin="click"/></rect>"#;
    assert_eq!(warnings(passing), [""; 0]);
}

#[test]
fn a_decoration_can_have_its_own_thickness() {
    if has_fonts(&["DejaVu Sans"]) {
        let picture =
            draw(r#"<text y="50" font-family="DejaVu Sans" style="text-decoration: overline 6px">&#160;&#160;</text>"#);
        assert_eq!(ink(&picture).height(), 6.0);
    }
}
