//! A scene refuses bad numbers by name, and is still whole afterwards.

use drypoint_scene::encoding::Command;
use drypoint_scene::{
    Color, Error, Fill, Gradient, ItemStyle, Layer, Mask, PathId, Rgba8, Scene, Stroke, Surface, SurfaceMut,
};
use kurbo::{Affine, BezPath, Circle, Line, PathEl, Point, Rect};

const SQUARE: Rect = Rect::new(0.0, 0.0, 10.0, 10.0);

#[test]
fn bad_input_is_named_and_draws_nothing() {
    let mut scene = Scene::new();
    let bad_path =
        [PathEl::MoveTo(Point::ZERO), PathEl::LineTo((1.0, 1.0).into()), PathEl::LineTo((f64::NAN, 2.0).into())];
    let stops = [(0.0, Color::BLACK), (1.0, Color::WHITE)];
    let foreign = Scene::new().add_path([]).unwrap();
    let results = [
        (scene.fill(foreign, Color::BLACK), "the path was not added to this scene"),
        (scene.add_path(bad_path).map(drop), "element 2 of the path has a coordinate that is not finite: (NaN, 2)"),
        (
            scene.fill(&Circle::new((0.0, 0.0), f64::INFINITY), Color::BLACK),
            "a shape's coordinate must be finite, not -inf",
        ),
        (scene.fill(&SQUARE, Color::rgba(2.0, 0.0, 0.0, 1.0)), "a colour's channel must be from 0 to 1, not 2"),
        (
            scene.fill(&SQUARE, Gradient::radial((0.0, 0.0), -1.0, stops)),
            "a gradient's radius must be finite and not negative, not -1",
        ),
        (
            scene.stroke(&SQUARE, Stroke::new(-3.0), Color::BLACK),
            "a stroke's width must be finite and not negative, not -3",
        ),
        (
            scene.stroke(&SQUARE, Stroke::new(1.0).with_dashes(f64::NAN, [1.0]), Color::BLACK),
            "a dash offset must be finite, not NaN",
        ),
        (scene.set_transform(Affine::scale(f64::INFINITY)), "a transform must be finite, not inf"),
        (scene.push_layer(Layer::new().with_opacity(f32::NAN)), "a layer's opacity must be from 0 to 1, not NaN"),
        (scene.push_mask(Mask::Alpha), "push_mask needs an open layer: call push_layer first"),
        (scene.pop_layer(), "pop_layer needs an open layer: call push_layer first"),
    ];
    for (result, message) in results {
        assert_eq!(result.unwrap_err().to_string(), message);
    }
    assert!(scene.encoding().unwrap().commands.is_empty());
    scene.fill(&SQUARE, Color::BLACK).unwrap();
    assert_eq!(scene.bounds(), Some(SQUARE));
}

#[test]
fn a_stored_path_reads_back_as_it_was_given() {
    let path = BezPath::from_svg("M1 2L3 4Q5 6 7 8C9 1 2 3 4 5ZL6 6M0 0M8 8L9 9").unwrap();
    let mut scene = Scene::new();
    scene.fill(&path, Color::BLACK).unwrap();
    let paths = &scene.encoding().unwrap().paths;
    let stored: Vec<_> = paths.contours(0).iter().flat_map(|contour| paths.segments(contour, false)).collect();
    assert_eq!(stored, path.segments().collect::<Vec<_>>());
}

#[test]
fn bounds_follow_pens_transforms_and_clips() {
    let mut scene = Scene::new();
    assert_eq!(scene.bounds(), None);
    scene.set_transform(Affine::scale(2.0)).unwrap();
    scene.push_clip(&SQUARE, Fill::NON_ZERO).unwrap();
    scene.stroke(&Line::new((5.0, 5.0), (50.0, 5.0)), Stroke::new(2.0).with_miter_limit(1.0), Color::BLACK).unwrap();
    scene.pop_layer().unwrap();
    assert_eq!(scene.bounds(), Some(Rect::new(8.0, 8.0, 20.0, 12.0)));
}

#[test]
fn faded_layers_round_one_draw_become_that_draw() {
    let mut scene = Scene::new();
    (0..2).try_for_each(|_| scene.push_layer(Layer::new().with_opacity(0.5))).unwrap();
    scene.fill(&SQUARE, Color::BLACK).unwrap();
    (0..2).try_for_each(|_| scene.pop_layer()).unwrap();
    assert!(
        matches!(scene.encoding().unwrap().commands[..], [Command::Draw(draw)] if draw.opacity == 0.25 && draw.layer.is_none())
    );
}

#[test]
fn surfaces_check_their_size() {
    assert_eq!(
        Surface::<Rgba8>::new(u32::MAX, u32::MAX),
        Err(Error::OutOfMemory { width: u32::MAX, height: u32::MAX })
    );
    let mut pixels = [[0u8; 4]; 10];
    assert!(SurfaceMut::new(&mut pixels, 2, 3, 4).is_ok());
    for (width, height, stride) in [(3, 3, 4), (3, 2, 2), (1, 3, usize::MAX)] {
        assert_eq!(
            SurfaceMut::new(&mut pixels, width, height, stride).unwrap_err(),
            Error::Layout { length: 10, width, height, stride }
        );
    }
}

fn add_square(scene: &mut Scene, side: f64) -> PathId {
    scene.add_path(kurbo::Shape::path_elements(&Rect::new(0.0, 0.0, side, side), 0.0)).unwrap()
}

/// The side of the square that `path` draws in a clone of `scene`, or `None` if the id is refused.
fn side_in(scene: &Scene, path: PathId) -> Option<f64> {
    let mut scene = scene.clone();
    match scene.fill(path, Color::BLACK) {
        Ok(()) => scene.bounds().map(|bounds| bounds.width()),
        Err(error) => {
            assert_eq!(error, Error::UnknownPath);
            None
        }
    }
}

#[test]
fn every_call_refuses_a_path_of_another_scene() {
    let mut scene = Scene::new();
    add_square(&mut scene, 1.0);
    let foreign = add_square(&mut Scene::new(), 2.0);
    let results = [
        scene.fill(foreign, Color::BLACK),
        scene.stroke(foreign, Stroke::new(1.0), Color::BLACK),
        scene.push_clip(foreign, Fill::NON_ZERO),
        scene.push_non_isolating_clip(foreign, Fill::NON_ZERO),
        scene.push_layer(Layer::new().with_clip(foreign, Fill::NON_ZERO)),
        scene.markers(foreign, &[[0.0, 0.0]], 1.0, &ItemStyle::filled(Color::BLACK)),
    ];
    assert_eq!(results, [const { Err(Error::UnknownPath) }; 6]);
    assert!(scene.encoding().unwrap().commands.is_empty());
}

#[test]
fn a_clone_shares_only_the_paths_from_before_it_was_made() {
    let mut parent = Scene::new();
    let shared = add_square(&mut parent, 1.0);
    let mut child = parent.clone();
    let of_parent = add_square(&mut parent, 2.0);
    let of_child = add_square(&mut child, 3.0);
    let mut grandchild = child.clone().clone();
    let of_grandchild = add_square(&mut grandchild, 4.0);
    let later_of_child = add_square(&mut child, 5.0);

    let sides = |scene| [shared, of_parent, of_child, of_grandchild, later_of_child].map(|path| side_in(scene, path));
    assert_eq!(sides(&parent), [Some(1.0), Some(2.0), None, None, None]);
    assert_eq!(sides(&child), [Some(1.0), None, Some(3.0), None, Some(5.0)]);
    assert_eq!(sides(&grandchild), [Some(1.0), None, Some(3.0), Some(4.0), None]);
}

#[test]
fn clearing_ends_a_scenes_ids_and_appending_brings_none() {
    let mut scene = Scene::new();
    let old = add_square(&mut scene, 1.0);
    let mut other = scene.clone();
    scene.clear();
    let new = add_square(&mut scene, 2.0);
    assert_eq!(scene.fill(old, Color::BLACK), Err(Error::UnknownPath));
    assert_eq!([side_in(&other, old), side_in(&other, new)], [Some(1.0), None]);

    let appended = add_square(&mut other, 3.0);
    scene.append(&other).unwrap();
    let last = add_square(&mut scene, 4.0);
    assert_eq!([old, new, appended, last].map(|path| side_in(&scene, path)), [None, Some(2.0), None, Some(4.0)]);
}

#[cfg(feature = "serde")]
#[test]
fn a_deserialized_scene_accepts_only_its_own_ids() {
    let mut scene = Scene::new();
    let old = add_square(&mut scene, 1.0);
    let mut copy: Scene = serde_json::from_str(&serde_json::to_string(&scene).unwrap()).unwrap();
    let new = add_square(&mut copy, 2.0);
    add_square(&mut scene, 3.0);
    assert_eq!([side_in(&copy, old), side_in(&copy, new), side_in(&scene, new)], [None, Some(2.0), None]);
}
