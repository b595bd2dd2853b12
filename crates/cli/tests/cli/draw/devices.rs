//! `--device`.

use drypoint::device::{Api, Device};

use super::*;

const CONTENT: &str = r#"
    <linearGradient id="g"><stop stop-color="red"/><stop offset="1" stop-color="blue"/></linearGradient>
    <filter id="f"><feGaussianBlur stdDeviation="2"/></filter>
    <circle cx="20" cy="20" r="15" fill="url(#g)" stroke="black"/>
    <rect x="30" y="5" width="20" height="20" filter="url(#f)"/>"#;

#[test]
fn every_device_draws_the_picture_that_the_cpu_draws() {
    let svg = svg(61, 40, CONTENT);
    let expected = draw(&svg, "-b white --device cpu");
    let ids: Vec<_> =
        Device::list().devices.iter().map(|listed| listed.info.id).filter(|id| id.api != Api::Cpu).collect();
    if ids.is_empty() {
        eprintln!("skipped: there is no driver");
    }
    for id in ids {
        let outcome = run(&svg, &format!("-b white -v --device {id}")).succeeds();
        assert!(outcome.stderr.ends_with(&format!("on {id}\n")), "{}", outcome.stderr);
        let drawn = Picture::decode(&outcome.stdout);
        let total: u32 = drawn.0.data.iter().zip(&expected.0.data).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
        assert!(total < expected.0.data.len() as u32 / 2, "{total} on {id}");
    }
}

#[test]
fn a_batch_and_a_bench_use_the_named_device() {
    let Ok(device) = Device::open("gl") else { return eprintln!("skipped: there is no OpenGL driver") };
    let (sandbox, id) = (Sandbox::new(), device.info().id.to_string());
    for name in ["in/a.svg", "in/b.svg", "in/c.svg"] {
        sandbox.write(name, svg(4, 4, r#"<rect width="4" height="4" fill="red"/>"#));
    }
    let outcome = sandbox.run("draw in -o out/ -v --threads 2 --device gl").succeeds();
    assert_eq!(outcome.stderr.matches(&format!("on {id}")).count(), 3);
    assert_eq!(Picture::decode(&sandbox.read("out/c.png")).pixels(), [RED; 16]);
    assert_eq!(sandbox.run("bench in/a.svg --repeats 1 --json --device gl").succeeds().json()["device"], id);
}

#[test]
fn auto_draws_a_small_picture_on_the_cpu_and_a_named_device_is_never_replaced() {
    let svg = svg(61, 40, CONTENT);
    assert!(run(&svg, "-v").succeeds().stderr.ends_with("on cpu\n"));
    assert!(run(&svg, "--device vulkan:99").fails(1, "vulkan").stdout.is_empty());
    run(&svg, "--device metal").fails(2, "`metal` is not a device");
}
