//! GeoJSON and COCO.

use drypoint_mask::features::{self, Features};
use drypoint_scene::kurbo::Rect;
use std::path::Path;

const TRIANGLE: &str = r#"{"type": "Polygon", "coordinates": [[[0, 0], [4, 0], [0, 4], [0, 0]]]}"#;

/// For each ring of each item, its number of points; negative for a hole.
fn rings(text: &str) -> Vec<Vec<isize>> {
    let polygons = Features::decode(text.as_bytes()).unwrap().polygons;
    let signed = |ring: drypoint_scene::Ring| ring.points.len() as isize * if ring.is_hole { -1 } else { 1 };
    (0..polygons.len()).map(|item| polygons.rings(item).map(signed).collect()).collect()
}

#[test]
fn every_kind_of_geojson_with_area_is_read() {
    let holed = "[[[0,0,9],[4,0,9],[0,4,9]], [[1,1],[2,1],[1,2],[1,1]]]";
    let text = format!(
        r#"{{"features": [
            {{"type": "Feature", "properties": null, "geometry": {TRIANGLE}}},
            {{"type": "Feature", "geometry": null}},
            {{"geometry": {{"coordinates": [{holed}, {holed}], "type": "MultiPolygon"}}, "type": "Feature"}},
            {{"type": "Feature", "geometry": {{"type": "GeometryCollection", "geometries": [{TRIANGLE}, {TRIANGLE}]}}}}
        ], "type": "FeatureCollection"}}"#
    );
    let expected = [vec![4], vec![], vec![3, -4, 3, -4], vec![4, 4]];
    assert_eq!(rings(&text), expected);
    assert_eq!(rings(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), expected);
    assert_eq!(rings(TRIANGLE), [[4]]);
    assert_eq!(rings(r#"{"type": "FeatureCollection", "features": []}"#).len(), 0);
}

#[test]
fn a_bad_feature_is_named_by_its_index() {
    for (bad, cause) in [
        (r#"{"type": "Point", "coordinates": [1, 2]}"#, "a Point has no area"),
        (r#"{"type": "Polygon"}"#, "no coordinates"),
        (r#"{"type": "Polygon", "coordinates": [[0, 0], [1, 1]]}"#, "not nested deeply enough"),
        (r#"{"type": "Polygon", "coordinates": [[[0, 0], [1, 1]]]}"#, "at least 3 positions"),
        (r#"{"type": "Polygon", "coordinates": [[[0, 0], [1], [2, 2]]]}"#, "needs an x and a y at line 1"),
        (r#"{"type": "Polygon", "coordinates": [[[0, 0], [NaN, 1], [2, 2]]]}"#, "at line 1"),
        (r#"{"type": "Polygon", "coordinates": [[[0, 0], [1e999, 1], [2, 2]]]}"#, "out of range"),
        (r#"{"segmentation": [[0, 0, 1, 1, 2]]}"#, "odd number"),
        (r#"{"segmentation": {"size": [2, 2], "counts": [1, 2]}}"#, "add up to 3"),
        (r#"{"segmentation": {"size": [2, 2], "counts": "1~"}}"#, "damaged"),
        (r#"{"bbox": [0, 0, 1, 1]}"#, "neither"),
        ("7", "expected a geometry"),
    ] {
        let error = Features::decode(format!("[{TRIANGLE}, {bad}]").as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with("feature 1: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn run_lengths_go_down_the_columns_in_both_encodings() {
    // The text is what pycocotools makes of these counts.
    for counts in ["[2, 40, 1, 3, 4]", r#""2X11kN3""#] {
        let text = format!(r#"{{"size": [5, 10], "counts": {counts}}}"#);
        let polygons = Features::decode(text.as_bytes()).unwrap().polygons;
        let found: Vec<Rect> =
            polygons.rings(0).map(|ring| Rect::from_points(ring.points[0], ring.points[2])).collect();
        let expected = [[0, 2, 1, 5], [1, 0, 8, 5], [8, 0, 9, 2], [8, 3, 9, 5], [9, 0, 10, 1]];
        assert_eq!(found, expected.map(|it| it.map(f64::from)).map(|[x0, y0, x1, y1]| Rect::new(x0, y0, x1, y1)));
    }
}

#[test]
fn annotations_find_their_images_whose_names_stay_in_the_folder() {
    let text = r#"{"annotations": [{"image_id": "b", "segmentation": [], "category_id": 7}],
        "images": [{"id": 1, "width": 2, "height": 3, "file_name": "/../x\\..\\a.b.JPG"}, {"id": "b", "width": 2, "height": 3}]}"#;
    let coco = Features::decode(text.as_bytes()).unwrap();
    assert_eq!(coco.by_image().unwrap(), [vec![], vec![0]]);
    let names: Vec<_> = coco.images.unwrap().iter().map(|image| image.output_name("npy")).collect();
    assert_eq!(names, [Path::new("x/a.b.npy"), Path::new("b.npy")]);
    assert_eq!(features::values(text.as_bytes(), "category_id").unwrap(), [7.0]);

    let lost = Features::decode(text.replacen("\"b\"", "5", 1).as_bytes()).unwrap();
    assert_eq!(lost.by_image().unwrap_err().to_string(), "feature 0: no image has the id 5");
}
