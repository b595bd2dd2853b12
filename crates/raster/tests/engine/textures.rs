//! Images, patterns and filters.

use crate::support::*;
use drypoint_scene::filter::{self, Filter, GaussianBlur, Input, Node, Offset, Primitive};
use drypoint_scene::{Color, Image, Paint, Pattern, Pixel, Rgba8, Sampling, Scene, Surface, View};
use kurbo::{Affine, Point, Rect};

fn covered_with(paint: impl Into<Paint>) -> Scene {
    let mut scene = Scene::new();
    scene.fill(&Rect::new(-1e4, -1e4, 1e4, 1e4), paint).unwrap();
    scene
}

fn grey_image(size: u32, level: impl Fn(Point) -> u8) -> Image {
    let pixels = centres(size, size).map(level).map(|level| [level, level, level, 255]).collect();
    Image::new(Surface::from_pixels(pixels, size, size).unwrap())
}

fn grey(level: f64) -> [f32; 4] {
    [level as f32, level as f32, level as f32, 1.0]
}

#[test]
fn an_image_at_its_own_size_is_copied() {
    let level = |centre: Point| (centre.x * centre.y * 7.0) as u32 as u8;
    let scene = covered_with(grey_image(40, level).with_transform(Affine::translate((-3.0, -2.0))));
    for mut engine in engines() {
        engine.check(&scene, &View::default(), 37, 0.01, |centre| {
            Some(grey(f64::from(level(centre + (3.0, 2.0))) / 255.0))
        });
    }
}

#[test]
fn an_enlarged_ramp_is_a_ramp_or_steps() {
    let image = grey_image(16, |centre| (centre.x * 10.0 + centre.y * 4.0) as u8);
    let transform = Affine::rotate_about(0.3, (30.0, 30.0)) * Affine::scale(4.3);
    for mut engine in engines() {
        for sampling in [Sampling::Nearest, Sampling::Bilinear, Sampling::Bicubic] {
            let scene = covered_with(image.clone().with_sampling(sampling).with_transform(transform));
            engine.check(&scene, &View::default(), 64, 1.1, |centre| {
                let point = transform.inverse() * centre;
                let is_clear = Rect::new(2.0, 2.0, 14.0, 14.0).contains(point)
                    && (point - point.round()).x.abs().min((point - point.round()).y.abs()) > 1e-3;
                let point = if sampling == Sampling::Nearest { point.floor() + (0.5, 0.5) } else { point };
                is_clear.then(|| grey((point.x * 10.0 + point.y * 4.0) / 255.0))
            });
        }
    }
}

#[test]
fn a_reduced_checkerboard_is_grey() {
    let image = grey_image(600, |centre| (centre.x + centre.y) as u32 as u8 % 2 * 255);
    let scene = covered_with(image.with_transform(Affine::scale_non_uniform(0.071, 0.13)));
    engines().for_each(|mut engine| engine.check(&scene, &View::default(), 40, 2.0, |_| Some(grey(0.5))));
}

#[test]
fn a_pattern_repeats_and_stays_sharp_at_any_zoom() {
    let mut tile = Scene::new();
    tile.fill(&Rect::new(-5.0, -5.0, 2.0, 1.0), Color::WHITE).unwrap();
    let scene = covered_with(Pattern::new(tile, (5.0, 3.0)));
    for mut engine in engines() {
        for zoom in [1.0, 3.0, 10_000.0] {
            let view = View::new(Affine::scale(zoom).then_translate((20.0, 30.0).into()));
            engine.check(&scene, &view, 50, 0.0, |centre| {
                let point = view.transform.inverse() * centre;
                Some([f32::from(point.x.rem_euclid(5.0) < 2.0 && point.y.rem_euclid(3.0) < 1.0); 4])
            });
        }
    }
}

fn filtered(content: Rect, primitive: Primitive<std::sync::Arc<Scene>>) -> Scene {
    let (mut scene, mut source) = (Scene::new(), Scene::new());
    source.fill(&content, Color::BLACK).unwrap();
    let mut filter = Filter::new(filter::Rect::new(-500.0, -500.0, 1000.0, 1000.0));
    filter.push(Node::new(primitive, [Input::SourceGraphic]));
    scene.draw_filtered(source, vec![filter]).unwrap();
    scene
}

#[test]
fn a_filter_works_in_its_own_space_and_sees_beyond_the_canvas() {
    let scene = filtered(Rect::new(-98.0, 2.0, -90.0, 6.0), Primitive::Offset(Offset { dx: 100.0, dy: 1.0 }));
    let turned = Affine::new([0.0, 2.0, -3.0, 0.0, 30.0, 0.0]);
    for mut engine in engines() {
        for transform in [Affine::scale(2.0), turned, Affine::new([-2.0, 0.0, 0.0, 2.0, 30.0, 0.0])] {
            let moved = transform.transform_rect_bbox(Rect::new(2.0, 3.0, 10.0, 7.0));
            engine.check(&scene, &View::new(transform), 32, 0.0, |centre| {
                Some([0.0, 0.0, 0.0, f32::from(moved.contains(centre))])
            });
        }
    }
}

#[test]
fn a_blur_is_the_same_in_every_window() {
    let blur = GaussianBlur { std_dev_x: 5.0, std_dev_y: 5.0, ..Default::default() };
    let scene = filtered(Rect::new(30.0, 30.0, 70.0, 70.0), Primitive::GaussianBlur(blur));
    for mut engine in engines() {
        let whole = engine.render::<Rgba8>(&scene, &View::default(), 100, 100);
        assert!(
            whole.get(30, 50).unwrap()[3].abs_diff(138) < 5,
            "half a pixel inside an edge, the normal distribution is at 0.54"
        );
        let window = engine.render::<Rgba8>(&scene, &View::default().window(0, 73), 100, 27);
        assert!(worst_difference(window.pixels(), &whole.pixels()[7300..]) <= 2);
    }
}

#[test]
fn lighting_after_a_blur_is_the_same_in_every_window() {
    let (mut scene, mut source) = (Scene::new(), Scene::new());
    source.fill(&kurbo::Circle::new((30.0, 30.0), 20.0), Color::BLACK).unwrap();
    let mut filter = Filter::new(filter::Rect::new(1.0, 1.0, 58.0, 58.0));
    let blur = GaussianBlur { std_dev_x: 3.0, std_dev_y: 3.0, ..Default::default() };
    let heights = filter.push(Node::new(Primitive::GaussianBlur(blur), [Input::SourceAlpha]));
    let light_source = filter::LightSource::Point(filter::PointLight { x: 40.0, y: 10.0, z: 20.0 });
    let lighting = filter::DiffuseLighting {
        surface_scale: 5.0,
        light_source,
        diffuse_constant: 1.0,
        kernel_unit_length: None,
        lighting_color: filter::Color::WHITE,
    };
    filter.push(Node::new(Primitive::DiffuseLighting(lighting), [heights]));
    scene.draw_filtered(source, vec![filter]).unwrap();

    let view = View::new(Affine::scale(3.4));
    for mut engine in engines() {
        let whole = engine.render::<Rgba8>(&scene, &view, 200, 200);
        for (left, top) in [(0, 0), (101, 67), (55, 133), (150, 149)] {
            let window = engine.render::<Rgba8>(&scene, &view.window(left.into(), top.into()), 50, 50);
            let part: Vec<Rgba8> = (0..2500).map(|at| whole.get(left + at % 50, top + at / 50).unwrap()).collect();
            assert!(worst_difference(window.pixels(), &part) <= 2);
        }
    }
}

#[test]
fn a_plain_drop_shadow_is_that_of_the_general_filter_graph() {
    use filter::{ColorInterpolation, DropShadow};
    let mut source = Scene::new();
    source.fill(&kurbo::Circle::new((20.0, 20.0), 12.0), Color::rgb8(250, 180, 90)).unwrap();
    source.fill(&Rect::new(25.0, 5.0, 45.0, 30.0), Color::rgba8(120, 200, 250, 160)).unwrap();
    let color = filter::Color { r: 0.6, g: 0.5, b: 0.8, a: 1.0 };
    for (deviation, color_interpolation) in
        [(2.0, ColorInterpolation::LinearRgb), (0.0, ColorInterpolation::LinearRgb), (3.5, ColorInterpolation::Srgb)]
    {
        let shadow = DropShadow { dx: -3.0, dy: 4.0, std_dev_x: deviation, std_dev_y: 1.0, color, opacity: 0.8 };
        // An offset by nothing changes no pixel, but makes the filter a general one.
        let [plain, general] = [false, true].map(|is_general| {
            let (mut scene, mut filter) = (Scene::new(), Filter::new(filter::Rect::new(1.0, 1.0, 50.0, 40.0)));
            let node = Node { color_interpolation, ..Node::new(Primitive::DropShadow(shadow), [Input::SourceGraphic]) };
            let result = filter.push(node);
            if is_general {
                filter.push(Node::new(Primitive::Offset(Offset { dx: 0.0, dy: 0.0 }), [result]));
            }
            scene.draw_filtered(source.clone(), vec![filter]).unwrap();
            drypoint_raster::cpu::Renderer::new().render::<Rgba8>(&scene, &View::default(), 56, 44).unwrap()
        });
        // The general graph rounds to 8 bits of linear light on its way.
        assert!(worst_difference(plain.pixels(), general.pixels()) <= 3);
    }
}

#[test]
fn sampling_an_upright_image_by_rows_gives_the_colours_of_sampling_it_by_points() {
    let rng = &mut fastrand::Rng::with_seed(61);
    for case in 0..24 {
        let (width, height) = (rng.u32(1..60), rng.u32(1..40));
        let pixels = (0..width * height).map(|_| [rng.u8(..), rng.u8(..), rng.u8(..), 255]).collect();
        let image = Image::new(Surface::from_pixels(pixels, width, height).unwrap())
            .with_sampling([Sampling::Bilinear, Sampling::Bicubic][case / 12]);
        let scale = [1.0, 1.0, -1.0, 2.7, 0.97, -1.6][case % 6];
        let place =
            Affine::scale_non_uniform(scale, scale.abs()).then_translate(random_point(rng, 0.0, 30.0).to_vec2());
        let scene = covered_with(image.with_transform(place));
        for mut engine in engines() {
            // A surface of floats is always sampled by points.
            let floats = engine.render::<drypoint_scene::RgbaF32>(&scene, &View::default(), 50, 50);
            let expected: Vec<Rgba8> = floats.pixels().iter().map(|&pixel| Pixel::from_channels(pixel)).collect();
            assert!(worst_difference(engine.render(&scene, &View::default(), 50, 50).pixels(), &expected) <= 1);
        }
    }
}
