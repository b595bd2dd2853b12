//! What the compute engine asks of each driver. With no GPU to time, these counts are what holds its speed.

use crate::devices::renderers;
use drypoint_device::{Activity, Api};
use drypoint_raster::gpu::{DeviceSurface, Format, Renderer};
use drypoint_scene::{Antialias, Color, Fill, Rgba8, Scene, View};
use kurbo::{Affine, Circle, Rect};

fn discs() -> Scene {
    let mut scene = Scene::new();
    for x in [10.0, 20.0] {
        scene.fill(&Circle::new((x, 16.0), 9.0), Color::rgba8(200, 40, 40, 128)).unwrap();
    }
    scene
}

#[test]
fn a_steady_frame_is_one_submission_of_kernels_alone() {
    for mut renderer in renderers() {
        let mut scene = renderer.upload(discs()).unwrap();
        let mut surface = DeviceSurface::new(renderer.device(), Format::Rgba8, 32, 32).unwrap();
        let [.., (frame, wait)] = [0.0, 0.5, 1.0, 1.5].map(|shift| {
            let view = View::new(Affine::translate((shift, 0.0)));
            let ((), frame) = Activity::during(|| renderer.draw_frame(&mut scene, &view, &mut surface).unwrap());
            (frame, Activity::during(|| renderer.wait().unwrap()).1)
        });
        let Activity { submissions, dispatches, barriers, wide_barriers, copies, waits, allocations, .. } = frame;
        assert_eq!([submissions, dispatches, barriers], [1, 8, 7]);
        assert_eq!([wide_barriers, copies, waits, allocations, frame.recordings, frame.builds], [0; 6]);
        assert_eq!([wait.submissions, wait.copies, wait.waits], [0, 0, 1]);
        let most = match renderer.device().info().api {
            Api::Cpu => [0, 0],
            // Seven kernels take the frame's new values; then the graph, its event, and the context's push and pop.
            Api::Cuda => [11, 0],
            Api::Vulkan => [1, 0],
            Api::Gl | Api::Gles => [64, 1],
        };
        assert!(frame.driver_calls <= most[0] && frame.error_checks <= most[1], "{frame:?}");
    }
}

#[test]
fn a_picture_for_the_host_takes_one_wait_and_no_new_memory() {
    let scene = discs();
    for mut renderer in renderers() {
        let [.., picture] = [(); 4]
            .map(|()| Activity::during(|| renderer.render::<Rgba8>(&scene, &View::default(), 32, 32).unwrap()).1);
        // Up goes the scene and down come the pixels, unless the device shares the host's memory.
        assert!(picture.copies <= 2 && picture.submissions <= 3, "{picture:?}");
        assert_eq!([picture.waits, picture.dispatches, picture.builds, picture.allocations], [1, 8, 0, 0]);
        assert!(renderer.device().info().api != Api::Cuda || picture.recordings == 0, "one run needs no graph");
    }
}

/// The washes are hidden, which the kernels find out only after they have counted them.
#[test]
fn a_frame_with_too_much_to_paint_is_drawn_in_several_passes() {
    let (mut scene, all) = (Scene::new(), Rect::new(-8.0, -8.0, 264.0, 264.0));
    for _ in 0..1100 {
        scene.fill(&all, Color::rgba8(0, 0, 255, 9)).unwrap();
    }
    scene.fill(&all, Color::WHITE).unwrap();
    scene.draw(&Rect::new(0.0, 0.0, 256.0, 128.0), Fill::NON_ZERO.inverted(), Color::BLACK).unwrap();
    let view = View::default().with_antialias(Antialias::Seamless);
    for warm in renderers().take(1) {
        let mut renderer = Renderer::new(warm.device()).unwrap();
        let mut scene = renderer.upload(scene.clone()).unwrap();
        let mut surface = DeviceSurface::new(warm.device(), Format::Rgba8, 256, 256).unwrap();
        let [_, steady] = [(); 2].map(|()| {
            Activity::during(|| renderer.draw_frame(&mut scene, &view, &mut surface).and_then(|()| renderer.wait()))
        });
        assert_eq!((steady.0, steady.1.dispatches), (Ok(()), 2 * 8));
        let picture = surface.read::<Rgba8>().unwrap();
        assert_eq!([picture.get(9, 127), picture.get(9, 128)], [Some([255; 4]), Some([0, 0, 0, 255])]);
    }
}

#[test]
fn straightening_divides_by_alpha_as_the_host_does() {
    let pixels: Vec<Rgba8> = (0..=255_u8).flat_map(|alpha| [[alpha / 2, alpha, 0, alpha], [alpha / 3; 4]]).collect();
    let surface = drypoint_scene::Surface::from_pixels(pixels.clone(), 32, 16).unwrap();
    let divide = |channel: u8, alpha: u8| (f64::from(channel) * 255.0 / f64::from(alpha.max(1))).round() as u8;
    let expected: Vec<u8> =
        pixels.iter().flat_map(|&[r, g, b, a]| [divide(r, a), divide(g, a), divide(b, a), a]).collect();
    for mut renderer in renderers() {
        let uploaded = DeviceSurface::upload(renderer.device(), &surface).unwrap();
        assert_eq!(renderer.straighten(uploaded).unwrap().to_vec::<u8>().unwrap(), expected);
    }
}
