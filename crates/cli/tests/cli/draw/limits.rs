//! What a stranger's file may ask for, and stopping work.

use drypoint::convert::{Destination, Error, Fit, Settings};
use drypoint::kurbo::Rect;

use super::{run, svg};

const NOISE: &str = r#"<filter id="f"><feTurbulence baseFrequency=".9" numOctaves="8"/></filter>
    <rect width="100%" height="100%" filter="url(#f)"/>"#;

#[test]
fn a_size_that_the_file_chooses_has_lower_limits_than_one_that_is_asked_for() {
    let budget = |fit: Fit, [width, height]: [f64; 2], destination| {
        let canvas = fit.canvas(Rect::new(0.0, 0.0, width, height))?;
        Settings { fit, ..Settings::default() }.budget(&canvas, destination)
    };
    let is_refused = |fit, own, destination| matches!(budget(fit, own, destination), Err(Error::Pixels { .. }));
    let (own, zoom) = (Fit::default(), |zoom| Fit { zoom: Some(zoom), ..Fit::default() });
    assert!(is_refused(own, [100_000.0; 2], Destination::Stream));
    assert!(is_refused(zoom(1.0), [100_000.0; 2], Destination::Stream));
    assert!(is_refused(Fit::width(2000), [1.0, 500.0], Destination::Stream), "the file chooses its proportions");
    assert!(is_refused(own, [10_000.0; 2], Destination::Memory));
    assert!(!is_refused(own, [20_990.0, 29_700.0], Destination::Stream));
    assert!(!is_refused(Fit::width(10_000), [1.0; 2], Destination::Memory));

    let strangers = budget(own, [30_000.0; 2], Destination::Stream).unwrap();
    assert_eq!(strangers, budget(own, [1.0; 2], Destination::Stream).unwrap());
    for fit in [Fit::width(100_000), zoom(100.0)] {
        let asked = budget(fit, [1000.0; 2], Destination::Stream).unwrap();
        assert!(asked.output_bytes > 4 * 100_000 * 100_000 && asked.limits.work > 1000 * strangers.limits.work);
    }
}

#[test]
fn each_refusal_names_its_option() {
    let dashes = svg(100, 100, r#"<path d="M0 0L99 99" stroke="red" stroke-dasharray="1"/>"#);
    let nested = svg(9, 9, &format!("{0}{0}<path d='M0 0H9V9'/><path d='M0 0V9H9'/></g></g>", "<g opacity='.5'>"));
    let refusals = [
        (include_str!("../../cases/canvas_noise.svg"), "", "(--max-pixels)"),
        (&svg(9000, 9000, ""), "--colors 2", "limit of 67108864 pixels (--max-pixels)"),
        (&svg(99, 99, NOISE), "--max-output-bytes 9000", "limit of 9000 bytes (--max-output-bytes)"),
        (&svg(99, 99, NOISE), "--max-work 1000 -w 200", "limit of 1000 units of work (--max-work)"),
        (&svg(99, 99, NOISE), "--max-texture-bytes 1000", "(--max-texture-bytes)"),
        (&dashes, "--max-dashes 9", "(--max-dashes)"),
        (&nested, "--max-layer-depth 1", "(--max-layer-depth)"),
        (&dashes, "--max-file-bytes 9", "(--max-file-bytes)"),
    ];
    for (file, options, message) in refusals {
        run(file, options).fails(1, message);
    }
}

#[test]
fn a_timeout_stops_a_picture_that_would_take_hours() {
    run(svg(9, 9, NOISE), "-w 100000 --timeout 0.05").fails(1, "did not finish within its time limit (--timeout)");
    run(svg(9, 9, NOISE), "--timeout 1e30").succeeds();
}
