//! Files that ask for too much are refused by name, and their modest kin are read.

use std::io::Write;

use drypoint_svg::{Document, Error, LimitError, Limits, Loader, Options};

fn svg(content: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="10" height="10">{content}</svg>"#)
}

fn parse(limits: Limits, bytes: impl AsRef<[u8]>) -> Result<Document, Error> {
    Loader::new(Options { limits, ..Options::default() })?.parse(bytes.as_ref())
}

#[track_caller]
fn refusal(limits: Limits, bytes: impl AsRef<[u8]>) -> LimitError {
    match parse(limits, bytes) {
        Err(Error::Limit(limit)) => limit,
        other => panic!("expected a limit, got {:?}", other.map(|document| document.area)),
    }
}

/// `levels` definitions, each made by `level` from its own number and the number below it.
fn tower(levels: usize, level: impl Fn(usize, usize) -> String) -> String {
    (1..=levels).map(|number| level(number, number - 1)).collect()
}

fn data_url(bytes: &[u8]) -> String {
    bytes.iter().fold("data:,".into(), |url, byte| url + &format!("%{byte:02x}"))
}

const EXPANSION: LimitError = LimitError::Expansion(Limits::DEFAULT.expansion_bytes);

#[test]
fn svgz_is_inflated_only_up_to_the_limit() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(svg(&" ".repeat(100_000)).as_bytes()).unwrap();
    let svgz = encoder.finish().unwrap();
    assert!(parse(Limits::DEFAULT, &svgz).is_ok());
    assert_eq!(refusal(Limits { file_bytes: 50_000, ..Limits::DEFAULT }, &svgz), LimitError::FileBytes(50_000));
    assert!(matches!(parse(Limits::DEFAULT, &svgz[..svgz.len() / 2]), Err(Error::Gzip(_))));
}

#[test]
fn entities_are_measured_before_they_are_replaced() {
    let limit = LimitError::EntityBytes(Limits::DEFAULT.file_bytes);
    let nested = |levels| {
        let entities = tower(levels, |this, below| format!("<!ENTITY e{this} '{}'>", format!("&e{below};").repeat(10)));
        format!("<!DOCTYPE svg [<!ENTITY e0 'ha'>{entities}]>{}", svg(&format!("<desc>&e{levels};</desc>")))
    };
    assert!(parse(Limits::DEFAULT, nested(2)).is_ok());
    assert_eq!(refusal(Limits::DEFAULT, nested(9)), limit);
    let wide = format!("<!DOCTYPE svg [<!ENTITY e \"{}\">]>{}", "a".repeat(100_000), svg(&"&e;".repeat(100_000)));
    assert_eq!(refusal(Limits::DEFAULT, wide), limit);
}

#[test]
fn references_that_multiply_are_refused() {
    let shape = r#"<path d="M0 0L1 1L2 0L3 1L4 0L5 1L6 0L7 1L8 0L9 1L10 0L11 1""#;
    let tenfold = |property: &str, below| format!(r##"{shape} {property}="url(#n{below})"/>"##).repeat(10);
    type Level<'a> = &'a dyn Fn(usize, usize) -> String;
    let bombs: [(&str, Level); 6] = [
        (r##"<use href="#n@"/>"##, &|this, below| {
            format!(r#"<g id="n{this}">{}</g>"#, format!(r##"<use href="#n{below}"/>"##).repeat(10))
        }),
        (r#"<path d="M0 0L1 1L2 0" marker-mid="url(#n@)"/>"#, &|this, below| {
            format!(r#"<g marker-mid="url(#n{below})"><marker id="n{this}">{shape}/></marker></g>"#)
        }),
        (r#"<path class="c@" d="M0 0L1 1L2 0"/>"#, &|this, below| {
            let style = format!("<style>.c{this} {{ marker: url(#n{this}) }}</style>");
            format!(r#"{style}<marker id="n{this}">{shape} class="c{below}"/></marker>"#)
        }),
        (r#"<rect width="9" height="9" fill="url(#n@)"/>"#, &|this, below| {
            let size = r#"width="1" height="1" patternUnits="userSpaceOnUse""#;
            format!(r#"<pattern id="n{this}" {size}>{}</pattern>"#, tenfold("fill", below))
        }),
        (r#"<rect width="9" height="9" style="mask: url('#n@')"/>"#, &|this, below| {
            format!(r#"<mask id="n{this}">{}</mask>"#, tenfold("mask", below))
        }),
        (r#"<rect width="9" height="9" clip-path="url(#n@)"/>"#, &|this, below| {
            format!(r#"<clipPath id="n{this}">{}</clipPath>"#, tenfold("clip-path", below))
        }),
    ];
    for (user, level) in bombs {
        let file = |levels: usize| {
            svg(&format!("<defs>{}</defs>{}", tower(levels, level), user.replace('@', &levels.to_string())))
        };
        assert!(parse(Limits::DEFAULT, file(3)).is_ok(), "{user}");
        // A pattern's tile is built once however often it is used, so only the engine's limit on work applies to it.
        let limits = Limits { expansion_bytes: 16 << 20, ..Limits::DEFAULT };
        for levels in [7, 12] {
            match parse(limits, file(levels)) {
                Ok(_) => assert!(user.contains("fill="), "{user}"),
                Err(error) => assert!(matches!(error, Error::Limit(LimitError::Expansion(_))), "{user}"),
            }
        }
    }
}

#[test]
fn an_id_that_a_file_repeats_is_no_expansion() {
    let clipped = "<clipPath id='c'><path d='M0 0h5v5'/></clipPath><path d='M0 0h9v9' clip-path='url(#c)'/>";
    assert!(parse(Limits::DEFAULT, svg(&clipped.repeat(4000))).is_ok());
}

#[test]
fn a_large_path_cannot_be_used_without_bound() {
    let path = format!(r#"<path id="p" d="M0 0{}"/>"#, "l1 1".repeat(100_000));
    assert_eq!(refusal(Limits::DEFAULT, svg(&(path + &r##"<use href="#p"/>"##.repeat(1000)))), EXPANSION);
}

#[test]
fn long_values_and_gradients_count_for_each_shape() {
    let shapes = "<path d='M0 0h9v9'/>".repeat(5000);
    let (dashes, stops) = ("1 2 ".repeat(20_000), "<stop/>".repeat(5000));
    for content in [
        format!("<g stroke='red' stroke-dasharray='{dashes}'>{shapes}</g>"),
        format!("<style>path {{ stroke-dasharray: {dashes} }}</style>{shapes}"),
        format!(
            "<linearGradient id='a'>{stops}</linearGradient><radialGradient id='b' href='#a'/><g fill='url(#b)'>{shapes}</g>"
        ),
    ] {
        let limits = Limits { expansion_bytes: 16 << 20, ..Limits::DEFAULT };
        assert_eq!(refusal(limits, svg(&content)), LimitError::Expansion(16 << 20));
    }
}

#[test]
fn attributes_and_namespaces_are_counted_before_they_are_parsed() {
    let limits = Limits { file_bytes: 100_000, ..Limits::DEFAULT };
    assert_eq!(refusal(limits, svg(&"<g a='' b=''/>".repeat(2000))), LimitError::Attributes(100_000));
    let prefixes = tower(300, |number, _| format!("<g xmlns:p{number}='u'/>"));
    assert_eq!(refusal(limits, svg(&prefixes)), LimitError::Attributes(100_000));
    assert!(parse(limits, svg(&"<g xmlns:p='u'/>".repeat(2000))).is_ok());
}

#[test]
fn one_text_or_filter_is_limited_in_size() {
    assert_eq!(
        refusal(Limits::DEFAULT, svg(&format!("<text>{}</text>", "a".repeat(50_001)))),
        LimitError::TextBytes(50_000)
    );
    for primitives in
        ["<feOffset/>".repeat(1025), format!("<feConvolveMatrix order='41 25' kernelMatrix='{}'/>", "1 ".repeat(1025))]
    {
        assert_eq!(
            refusal(
                Limits::DEFAULT,
                svg(&format!("<filter id='f'>{primitives}</filter><path d='M0 0h5v5' filter='url(#f)'/>"))
            ),
            LimitError::FilterSteps(1024)
        );
    }
}

#[test]
fn nesting_is_read_up_to_the_limit_on_a_small_stack() {
    let groups =
        |depth| svg(&format!("{}<path d='M0 0h5v5'/>{}", "<g opacity='.9'>".repeat(depth), "</g>".repeat(depth)));
    let masks = |depth| {
        let mask = |this, below| format!("<mask id='m{this}'><path d='M0 0h5v5' mask='url(#m{below})'/></mask>");
        svg(&format!("{}<path d='M0 0h5v5' mask='url(#m{depth})'/>", tower(depth, mask)))
    };
    assert!(parse(Limits::DEFAULT, groups(1020)).is_ok());
    assert!(parse(Limits::DEFAULT, masks(500)).is_ok());
    assert_eq!(refusal(Limits::DEFAULT, groups(100_000)), LimitError::Depth(1024));
    let spans = format!("<text>{}{}</text>", "<tspan>".repeat(100_000), "</tspan>".repeat(100_000));
    assert_eq!(refusal(Limits::DEFAULT, svg(&spans)), LimitError::Depth(1024));
    assert_eq!(refusal(Limits::DEFAULT, masks(20_000)), LimitError::Depth(1024));
    assert!(parse(Limits { depth: 4000, ..Limits::DEFAULT }, groups(3000)).is_ok());
}

#[test]
fn filters_and_patterns_nest_only_as_deep_as_the_engines_can_follow() {
    let filters =
        |depth| svg(&format!("{}<path d='M0 0h5v5'/>{}", "<g filter='blur(1px)'>".repeat(depth), "</g>".repeat(depth)));
    // Each tile is first used on its own, so that none is built inside another.
    let patterns = |depth| {
        svg(&tower(depth, |this, below| {
            let tile = format!("<path d='M0 0h5v5' fill='url(#p{below}) red'/>");
            let size = "width='5' height='5' patternUnits='userSpaceOnUse'";
            format!("<pattern id='p{this}' {size}>{tile}</pattern><path d='M0 0h5v5' fill='url(#p{this})'/>")
        }))
    };
    for nested in [filters, patterns] {
        assert!(parse(Limits::DEFAULT, nested(64)).is_ok());
        assert_eq!(refusal(Limits::DEFAULT, nested(65)), LimitError::SceneDepth(64));
    }
}

#[test]
fn more_than_four_million_nodes_are_refused() {
    assert_eq!(refusal(Limits::DEFAULT, svg(&"<g/>".repeat(4_000_100))), LimitError::Nodes(4_000_000));
}

#[test]
fn small_files_that_once_took_gigabytes_are_read_within_a_megabyte_or_refused() {
    let limits = Limits { expansion_bytes: 1 << 20, ..Limits::DEFAULT };
    assert!(parse(limits, include_str!("../cases/circle10.svg")).unwrap().scene.point_count() < 2000);
    assert!(parse(limits, include_str!("../cases/css_deep.svg")).is_ok());
    if crate::support::has_fonts(&["Noto Naskh Arabic"]) {
        assert_eq!(refusal(limits, include_str!("../cases/glyph_fan.svg")), LimitError::Expansion(1 << 20));
    }
}

#[test]
fn a_rule_of_any_kind_for_each_element_takes_linear_work() {
    const COUNT: usize = 3000;
    // Trying every rule on every element would take nine million steps.
    let limits = Limits { expansion_bytes: 600 * COUNT as u64, ..Limits::DEFAULT };
    let content =
        tower(COUNT, |n, _| format!("<g class='g{n}'><path id='p{n}' class='c{n}' data-n='a{n}z'/><rect/></g>"));
    let kinds = "#p@|.c@|path.c@|.g@ path|.g@>*|.c@+rect|.c@~rect|[data-n=a@z]|[data-n^=a@z]|[data-n$=a@z]|g:nth-child(@)|:where(.g@) rect|g:has(>.c@)|g:has(.c@)|:is(.c@,.g@ rect)|[data-n*=a@z]";
    for kind in kinds.split('|') {
        let rules = tower(COUNT, |number, _| kind.replace('@', &number.to_string()) + "{fill:red}");
        assert!(parse(limits, svg(&format!("<style>{rules}</style>{content}"))).is_ok(), "{kind}");
    }
}

#[test]
fn style_sheets_that_multiply_are_refused() {
    let limits = Limits { expansion_bytes: 1 << 20, ..Limits::DEFAULT };
    let variables = tower(40, |this, below| format!("--v{this}: var(--v{below}) var(--v{below});"));
    for content in [
        format!("<g style='--v0: 1; {variables}'/>"),
        format!("<style>{}</style>{}", ":not(x){fill:red}".repeat(1000), "<g/>".repeat(1000)),
    ] {
        assert_eq!(refusal(limits, svg(&content)), LimitError::Expansion(1 << 20));
    }
    let nested = format!("<style>g{{{}fill:red{}}}</style><g/>", "&amp;&amp;{".repeat(60), "}".repeat(60));
    assert!(parse(limits, svg(&nested)).unwrap().warnings[0].contains("parts"));
}

#[test]
fn images_are_measured_by_their_headers_and_counted_once() {
    let image = |side: u32| {
        let mut file = Vec::new();
        png::Encoder::new(&mut file, side, side).write_header().unwrap();
        format!("<image href='{}'/>", data_url(&file))
    };
    assert_eq!(refusal(Limits::DEFAULT, svg(&image(50_000))), LimitError::ImagePixels(1 << 27));
    let limits = Limits { image_pixels: 150, ..Limits::DEFAULT };
    assert_eq!(refusal(limits, svg(&(image(10) + &image(9)))), LimitError::ImagePixels(150));
    // Within the limit, these get as far as the decoder, which finds no pixels.
    assert!(matches!(parse(limits, svg(&image(10).repeat(5))), Err(Error::Unsupported(_))));
}

#[test]
fn svg_images_share_the_limits_of_their_file() {
    let embed = |inner: &str| svg(&format!("<image href='{}'/>", data_url(inner.as_bytes())));
    let deep = svg(&format!("{}{}", "<g>".repeat(30), "</g>".repeat(30)));
    assert_eq!(refusal(Limits { depth: 20, ..Limits::DEFAULT }, embed(&deep)), LimitError::Depth(20));
    assert_eq!(refusal(Limits::DEFAULT, (0..9).fold(svg(""), |inner, _| embed(&inner))), LimitError::ImageDepth(8));
}
