//! What is particular to OpenGL: old contexts, and the driver's own compiler.

use std::thread::Builder;

use drypoint_device::shader::Stage;
use drypoint_device::{Api, Arguments, Device, DeviceInfo, Error, Grid};

use crate::{DEVICES, SAXPY, alone, fails, kernel, on_devices, run_child, skip};

/// Holds Mesa's contexts to the oldest versions that are supported, with none of the later features.
const OLDEST: [(&str, &str); 4] = [
    ("MESA_GL_VERSION_OVERRIDE", "3.3"),
    ("MESA_GLSL_VERSION_OVERRIDE", "330"),
    ("MESA_GLES_VERSION_OVERRIDE", "3.0"),
    (
        "MESA_EXTENSION_OVERRIDE",
        "-GL_ARB_compute_shader -GL_ARB_shader_storage_buffer_object -GL_ARB_shading_language_420pack",
    ),
];

fn is_opengl(info: &DeviceInfo) -> bool {
    matches!(info.api, Api::Gl | Api::Gles)
}

fn is_mesa(info: &DeviceInfo) -> bool {
    is_opengl(info) && info.driver.contains("Mesa")
}

#[test]
fn the_oldest_contexts_refuse_compute_kernels() {
    alone(&OLDEST, || {
        on_devices(is_mesa, |device| {
            assert_eq!(device.info().version, if device.info().api == Api::Gl { "3.3" } else { "3.0" });
            fails(kernel(device, SAXPY), &["compute kernels", "4.3", "fragment kernel"]);
            fails(device.driver_shader(Stage::Compute, ""), &["compute shaders"]);
            Ok(())
        });
    });
}

#[test]
fn the_oldest_contexts_run_fragment_kernels_and_copy_memory() {
    if !DEVICES.iter().any(is_mesa) {
        return skip("it all: only Mesa can be held to a version");
    }
    run_child(&["fragment::", "memory::", "textures::partial", "textures::buffers"], &OLDEST);
}

#[test]
fn an_incomplete_framebuffer_names_the_format_and_the_extension() {
    let without_float_targets = [OLDEST[2], ("MESA_EXTENSION_OVERRIDE", "-GL_EXT_color_buffer_float")];
    alone(&without_float_targets, || {
        let lacks_them = |info: &DeviceInfo| {
            info.api == Api::Gles && !info.extensions.iter().any(|it| it == "GL_EXT_color_buffer_float")
        };
        on_devices(lacks_them, |device| {
            let texture =
                device.texture(drypoint_device::TextureFormat::new(drypoint_device::Channel::F32, 4), [2, 2])?;
            fails(texture.to_vec::<f32>(), &["rgba32f", "incomplete", "EXT_color_buffer_float"]);
            Ok(())
        });
    });
}

fn header(device: &Device) -> &'static str {
    if device.info().api == Api::Gles { "#version 320 es\nprecision highp float;\n" } else { "#version 430\n\n" }
}

#[test]
fn the_driver_compiles_every_stage_and_shows_its_failures() {
    let stages = [
        (Stage::Vertex, ""),
        (Stage::TessellationControl, "layout(vertices = 3) out;"),
        (Stage::TessellationEvaluation, "layout(triangles) in;"),
        (Stage::Geometry, "layout(points) in; layout(points, max_vertices = 1) out;"),
        (Stage::Fragment, ""),
        (Stage::Compute, "layout(local_size_x = 1) in;"),
    ];
    on_devices(is_opengl, |device| {
        for (stage, layout) in stages {
            device.driver_shader(stage, &format!("{}{layout} void main() {{}}", header(device)))?;
            let broken =
                device.driver_shader(stage, &format!("{}{layout}\nvoid main() {{ oops = 1; }}", header(device)));
            let error = fails(broken, &[stage.name(), "   4 | void main() { oops = 1; }"]);
            assert!(matches!(error, Error::DriverShader { log, .. } if log.contains("oops")));
        }
        fails(device.driver_shader(Stage::Mesh, ""), &["mesh shaders"]);
        Ok(())
    });
}

#[test]
fn a_context_passes_between_its_own_thread_and_callers_with_large_stacks() {
    on_devices(
        |info| is_opengl(info) && info.compute,
        |device| {
            let (count, total) =
                (kernel(device, "buffer B { uint b; }; void main() { b++; }")?, device.tensor(&[0_u32])?);
            let work = || (0..50).try_for_each(|_| count.run(Grid::size([1]), &Arguments::new().set("b", &total)));
            std::thread::scope(|scope| {
                let start =
                    |mebibytes: usize| Builder::new().stack_size(mebibytes << 20).spawn_scoped(scope, work).unwrap();
                [1, 16, 16].map(start).into_iter().try_for_each(|thread| thread.join().unwrap())
            })?;
            assert_eq!(total.to_vec::<u32>()?, [150]);
            Ok(())
        },
    );
}

#[test]
fn a_warning_is_no_failure() {
    on_devices(is_opengl, |device| {
        let source =
            format!("#version 300 es\n#extension GL_no_such_thing : warn\nvoid main() {{}} // {}", fastrand::u64(..));
        assert!(device.driver_shader(Stage::Vertex, &source)?.log().contains("GL_no_such_thing"));
        Ok(())
    });
}
