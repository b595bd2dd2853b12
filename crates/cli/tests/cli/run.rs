//! `drypoint devices`, `drypoint run` and `drypoint shader validate --device`.

use std::fs;
use std::io::Write;
use std::path::Path;

use drypoint_codecs::npy::{Array, Dtype};
use drypoint_codecs::png::{Depth, Pixels};

use crate::Sandbox;

/// A sandbox that holds the example kernels and their inputs.
fn examples() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/kernels")).unwrap() {
        let entry = entry.unwrap();
        sandbox.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    sandbox
}

/// The ids of the devices whose entry in `devices --json` has a true or non-zero value at `pointer`.
fn devices_with(sandbox: &Sandbox, pointer: &str) -> Vec<String> {
    let listed = sandbox.run("devices --json").succeeds().json();
    let suits = |device: &&serde_json::Value| device.pointer(pointer).is_some_and(|it| *it != false && *it != 0);
    let ids: Vec<String> = listed["devices"]
        .as_array()
        .unwrap()
        .iter()
        .filter(suits)
        .map(|it| it["id"].as_str().unwrap().into())
        .collect();
    if ids.is_empty() {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs a device with {pointer}");
        // This goes past the test harness's capture.
        let _ = writeln!(std::io::stderr(), "skipped: no device has {pointer}");
    }
    ids
}

/// Runs the command that an example's header gives, on each device that suits and on `auto`, and checks each result.
fn run_example(name: &str, needs: &str, check: impl Fn(&Sandbox)) {
    let sandbox = examples();
    let source = String::from_utf8(sandbox.read(name)).unwrap();
    let command = source.lines().find_map(|line| line.strip_prefix("//     drypoint ")).unwrap();
    let devices = devices_with(&sandbox, needs);
    for device in devices.iter().map(String::as_str).chain(devices.first().map(|_| "auto")) {
        sandbox.run(&format!("{command} --device {device}")).succeeds();
        check(&sandbox);
    }
}

/// The shape and elements of a file of `float32`.
fn floats(sandbox: &Sandbox, name: &str) -> (Vec<usize>, Vec<f32>) {
    let Array { element, shape, data } = Array::decode(&sandbox.read(name)).unwrap();
    assert_eq!(element, Dtype::F32);
    (shape, data.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect())
}

#[test]
fn the_saxpy_examples_run() {
    for (name, needs) in [("saxpy.comp", "/compute"), ("saxpy.frag", "/fragment")] {
        run_example(name, needs, |sandbox| {
            assert_eq!(floats(sandbox, "saxpy.npy"), (vec![1000], (0..1000).map(|i| 2.0 * i as f32 + 1.0).collect()));
        });
    }
}

#[test]
fn the_matrix_product_example_runs() {
    run_example("matmul.comp", "/compute", |sandbox| {
        let ((_, a), (_, b)) = (floats(sandbox, "a.npy"), floats(sandbox, "b.npy"));
        let product = (0..20 * 17).map(|at| (0..24).map(|i| a[at / 17 * 24 + i] * b[i * 17 + at % 17]).sum()).collect();
        assert_eq!(floats(sandbox, "c.npy"), (vec![20, 17], product));
    });
}

#[test]
fn the_reduction_example_runs() {
    run_example("reduce.comp", "/compute", |sandbox| {
        assert_eq!(floats(sandbox, "sum.npy"), (vec![1], vec![499_500.0]))
    });
}

#[test]
fn the_blur_example_runs() {
    run_example("blur.comp", "/limits/image_bindings", |sandbox| {
        let [source, blurred] = ["checks.png", "blurred.png"].map(|name| Pixels::decode(&sandbox.read(name)).unwrap());
        assert_eq!((blurred.width, blurred.height, blurred.channels), (48, 32, 4));
        for (at, &found) in blurred.data.iter().enumerate() {
            let (x, y, channel) = (at / 4 % 48, at / 4 / 48, at % 4);
            let taps = |centre: usize, last: usize| [centre.saturating_sub(1), centre, centre, last.min(centre + 1)];
            let sample = |x: usize, y: usize| {
                if channel == 3 { 255 } else { u32::from(source.data[(y * 48 + x) * 3 + channel]) }
            };
            let sum: u32 = taps(y, 31).into_iter().flat_map(|y| taps(x, 47).map(|x| sample(x, y))).sum();
            assert!(u32::from(found).abs_diff(sum / 16) <= 1, "({x}, {y}) is {found}, not {}", sum / 16);
        }
    });
}

#[test]
fn a_grey_picture_stays_grey_through_a_fragment_kernel() {
    let sandbox = Sandbox::new();
    let mut png = Vec::new();
    Pixels { width: 3, height: 1, channels: 1, depth: Depth::Eight, data: vec![0, 55, 255] }.write(&mut png).unwrap();
    let invert = "uniform sampler2D grey; out vec3 inverse; void main() { inverse = 1.0 - tensorFetch(grey, tensorIndex()).rgb; }";
    sandbox.write("GREY.PNG", png).write("INVERT.FRAG", format!("\u{feff}#version 330\r\n{invert}\r\n"));
    for device in devices_with(&sandbox, "/fragment") {
        sandbox
            .run(&format!("run INVERT.FRAG --in grey=GREY.PNG --out inverse=OUT.PNG --size 3,1 --device {device}"))
            .succeeds();
        assert_eq!(Pixels::decode(&sandbox.read("OUT.PNG")).unwrap().data, [255, 255, 255, 200, 200, 200, 0, 0, 0]);
    }
}

#[test]
fn big_endian_fortran_arrays_pipes_and_timing_work() {
    let sandbox = examples();
    let header = format!("{:<117}\n", "{'descr': '>f4', 'fortran_order': True, 'shape': (2, 3), }");
    let columns = [1.0_f32, 4.0, 2.0, 5.0, 3.0, 6.0].map(f32::to_be_bytes).concat();
    let input = [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &columns].concat();
    let line = "run saxpy.comp --set a=-0.5 --in 0=- --out Y=-:3x2 --groups 1 --time";
    let outcome = sandbox.run_with(line.split(' '), &input).succeeds();
    sandbox.write("out.npy", &outcome.stdout);
    assert_eq!(floats(&sandbox, "out.npy"), (vec![3, 2], vec![-0.5, -1.0, -1.5, -2.0, -2.5, -3.0]));
    assert!(
        ["device: ", "kernel: ", "upload: "].iter().all(|part| outcome.stderr.contains(part)),
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_fault_is_named_and_leaves_the_old_output() {
    let sandbox = examples();
    sandbox.write("old.npy", "old").write("junk.npy", "junk").write("bad.comp", "void main() { oops; }");
    let run = |rest: &str| sandbox.run(&format!("run saxpy.comp --out y=old.npy {rest}"));
    run("--set a=1 --size 4").fails(1, "`x` is missing");
    run("--set a=1 --in z=x.npy --size 4").fails(1, "`z` is not one of the kernel's, which are: x, y, a");
    run("--set a=1 --in x=junk.npy --size 4").fails(1, "junk.npy");
    run("--set a=1 --in x=checks.png --size 4").fails(1, "float32");
    run("--set a=1 --in x=x.npy --size 0").fails(1, "at least 1");
    run("--set a=1 --in x=x.npy --groups 99999999999").fails(1, "99999999999");
    run("--set a=1 --in x=x.npy --size 4 --device vulkan:99").fails(1, "vulkan");
    run("--set a=one --size 4").fails(2, "`one` is not a number");
    run("--set a=1 --size 4 --groups 1").fails(2, "--groups");
    run("--set a=1").fails(2, "--size");
    run("--out x=saxpy.comp --size 4").fails(2, ".npy, .png");
    run("--out x=./old.npy --size 4").fails(2, "two outputs");
    sandbox.run("run saxpy.comp --set a=1 --in x=x.npy --out y=old.png --size 4").fails(1, "(height, width)");
    sandbox.run("run bad.comp --size 1").fails(1, "bad.comp:1");
    assert_eq!((sandbox.read("old.npy"), sandbox.path("old.png").exists()), (b"old".to_vec(), false));
}

#[test]
fn every_api_is_listed_or_explained() {
    let sandbox = Sandbox::new();
    let (listed, table) = (sandbox.run("devices --json").succeeds().json(), sandbox.run("devices").succeeds());
    let [devices, unavailable] = ["devices", "unavailable"].map(|key| listed[key].as_array().unwrap());
    for api in ["cuda", "vulkan", "gl", "gles", "cpu"] {
        let [is_present, is_explained] = [devices, unavailable].map(|list| list.iter().any(|it| it["api"] == api));
        assert!(is_present != is_explained && table.text().contains(&format!("{api}:")), "{api}");
    }
    for device in devices {
        assert!(device["name"].is_string() && device["vendor"].is_string() && device["software"].is_boolean());
        assert!(device["limits"]["workgroup_size"].is_array() && device["extensions"].is_array());
    }
    assert!(unavailable.iter().all(|it| table.text().contains(it["reason"].as_str().unwrap())));
}

#[test]
fn a_driver_validates_with_its_own_compiler() {
    let sandbox = Sandbox::new();
    sandbox.write("a.vert", "#version 300 es\nvoid main() {\n    gl_Position = vec4(DEPTH);\n}\n");
    sandbox.run("shader validate a.vert --device vulkan").fails(2, "gl or gles");
    for device in devices_with(&sandbox, "/fragment").into_iter().filter(|device| device.starts_with("gl")) {
        let failed = sandbox.run(&format!("shader validate a.vert --device {device}")).fails(1, "a.vert");
        failed.fails(1, "   3 |     gl_Position = vec4(DEPTH);");
        assert_eq!(
            sandbox.run(&format!("shader validate a.vert -D DEPTH=1 --device {device}")).succeeds().text(),
            "a.vert: valid\n"
        );
    }
}

#[test]
fn a_timeout_stops_one_long_workgroup_or_very_many_short_ones() {
    let sandbox = Sandbox::new();
    let kernel = |body| format!("layout(local_size_x = 1) in; buffer B {{ uint b[4]; }}; void main() {{ {body} }}");
    sandbox.write("long.comp", kernel("while (b[0] == 0) b[1]++;")).write("many.comp", kernel("b[1]++;"));
    for job in ["long.comp --groups 1", "many.comp --groups 65535,65535,99"] {
        sandbox.run(&format!("run {job} --device cpu --out b=b.npy --timeout 0.05")).fails(1, "its time limit");
    }
    assert!(!sandbox.path("b.npy").exists());
}
