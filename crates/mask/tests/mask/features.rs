//! GeoJSON and COCO.

use drypoint_mask::features::{Features, RunLengths};
use drypoint_mask::{CellValue, Value};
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
        (r#"{"type": "Point", "coordinates": [[1, 2]]}"#, "not an [x, y] position"),
        (r#"{"type": "Topology"}"#, "TopoJSON"),
        (r#"{"shape_type": "mask", "points": []}"#, "shape type"),
        (r#"{"type": "Polygon"}"#, "no coordinates"),
        (r#"{"type": "Polygon", "coordinates": [[0, 0], [1, 1]]}"#, "not nested deeply enough"),
        (r#"{"type": "Polygon", "coordinates": [[[0, 0], [1, 1]]]}"#, "at least 3 positions"),
        (r#"{"type": "Polygon", "coordinates": [[[0, 0], [1], [2, 2]]]}"#, "needs an x and a y at line 1"),
        (r#"{"type": "Polygon", "coordinates": [[[0, 0], [1e999, 1], [2, 2]]]}"#, "out of range"),
        (r#"{"segmentation": [[0, 0, 1, 1, 2]]}"#, "odd number"),
        (r#"{"segmentation": {"size": [2, 2], "counts": [1, 2]}}"#, "add up to 3"),
        (r#"{"segmentation": {"size": [2, 2], "counts": "1~"}}"#, "damaged"),
        (r#"{"bbox": [0, 0, 1, 1]}"#, "no GeoJSON"),
        ("7", "expected a geometry"),
    ] {
        let error = Features::decode(format!("[{TRIANGLE}, {bad}]").as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with("feature 1: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn run_lengths_go_down_the_columns_in_both_encodings() {
    // The text is what pycocotools makes of these counts.
    for counts in ["[2, 40, 1, 3, 4]", "[2.0, 40.0, 1.0, 3.0, 4.0]", r#""2X11kN3""#] {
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
    assert_eq!(values(text, "category_id").unwrap(), [Value::Number(CellValue::Integer(7))]);

    let lost = Features::decode(text.replacen("\"b\"", "5", 1).as_bytes());
    assert_eq!(lost.unwrap_err().to_string(), "feature 0: no image has the id 5");
}

fn values(text: &str, key: &str) -> Result<Vec<Value>, String> {
    let features = Features::decode_file(text.as_bytes(), Path::new(""), Some(key));
    features.and_then(|features| features.values(key)).map_err(|error| error.to_string())
}

#[test]
fn run_lengths_are_compressed_as_pycocotools_does() {
    assert_eq!(RunLengths { width: 10, height: 5, counts: vec![2, 40, 1, 3, 4] }.compress(), "2X11kN3");
}

#[test]
fn a_feature_to_a_line_is_read_with_or_without_record_separators() {
    assert_eq!(rings(&format!("{TRIANGLE}\r\n\r\n{TRIANGLE}\n")), [[4], [4]]);
    assert_eq!(rings(&format!("\x1e{TRIANGLE}\n\x1e{TRIANGLE}\n")), [[4], [4]]);
    assert!(Features::decode(format!("{TRIANGLE} rubbish").as_bytes()).is_err());
}

#[test]
fn numbers_that_are_not_finite_are_missing_but_text_is_left_alone() {
    let feature = |value| format!(r#"{{"type": "Feature", "properties": {{"v": {value}}}, "geometry": {TRIANGLE}}}"#);
    let text = ["NaN", "-Infinity", r#""a \" NaN""#, "true"].map(feature).join("\n");
    let expected =
        [Value::Missing, Value::Missing, Value::Text("a \" NaN".into()), Value::Number(CellValue::Integer(1))];
    assert_eq!(values(&text, "v").unwrap(), expected);
    assert_eq!(values(&text, "w").unwrap_err(), "no feature has a property named \"w\"");

    for coordinate in ["Infinity", "null"] {
        let text = format!("[{}, {TRIANGLE}]", TRIANGLE.replace('4', coordinate));
        assert_eq!(rings(&text), [vec![], vec![4]]);
        assert!(Features::decode(text.as_bytes()).unwrap().polygons.was_not_finite(0));
    }
}

#[test]
fn an_id_is_the_same_as_a_float_or_as_text() {
    let text = r#"{"images": [{"id": "1", "width": 2, "height": 2}, {"id": "01", "width": "2", "height": 2}],
        "annotations": [{"image_id": 1.0, "segmentation": null}, {"image_id": "01"}, {"image_id": 1}]}"#;
    assert_eq!(Features::decode(text.as_bytes()).unwrap().by_image().unwrap(), [vec![0, 2], vec![1]]);
}

#[test]
fn other_formats_are_named_with_the_way_round() {
    for (start, name) in [
        (&b"\0\0\x27\x0a\0\0"[..], "a Shapefile"),
        (b"SQLite format 3\0\x10", "a GeoPackage"),
        (b"PAR1\x15", "a GeoParquet file"),
    ] {
        let error = Features::decode(start).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("ogr2ogr"), "{error}");
    }
}

#[test]
fn nesting_without_end_is_refused() {
    let text = r#"{"type": "GeometryCollection", "geometries": ["#.repeat(50_000);
    assert!(Features::decode(text.as_bytes()).unwrap_err().to_string().contains("nested more than 32 deep"));
    let wkb = [1, 7, 0, 0, 0, 1, 0, 0, 0].repeat(50_000);
    assert_eq!(
        Features::default().push_wkb(&wkb).unwrap_err().to_string(),
        "feature 0: it is nested more than 32 deep"
    );
}

#[test]
fn wkb_that_is_cut_short_or_claims_too_much_is_refused() {
    let line = [&[0, 0, 0, 0, 2, 0, 0, 0, 2][..], &[1.0, 2.0, 3.0, 4.0].map(f64::to_be_bytes).concat()].concat();
    let mut features = Features::default();
    assert!((0..line.len()).all(|end| features.push_wkb(&line[..end]).is_err()));
    assert!(features.push_wkb(&[1, 3, 0, 0, 0, 255, 255, 255, 255, 255, 255, 255, 255]).is_err());
    features.push_wkb(&line).unwrap();
    assert_eq!((features.polygons.len(), features.polygons.bounds(0)), (1, Some(Rect::new(1.0, 2.0, 3.0, 4.0))));
}

#[test]
fn yolo_has_boxes_and_polygons_with_or_without_a_confidence() {
    let text = "3 0.5 0.5 0.5 0.25\r\n\r\n0 0.5 0.5 0.5 0.25 0.9\n1 0 0 1 0 0 1\n1 0 0 1 0 0 1 0.8\n";
    assert_eq!(rings(text), [[4], [4], [3], [3]]);
    assert_eq!(rings(&text.replace('\n', "\r")), rings(text));
    assert_eq!(
        Features::decode(text.as_bytes()).unwrap().polygons.bounds(1),
        Some(Rect::new(0.25, 0.375, 0.75, 0.625))
    );
    assert_eq!(values(text, "class").unwrap(), [3, 0, 1, 1].map(|class| Value::Number(CellValue::Integer(class))));
    assert!(Features::decode_file(b"", Path::new("a.TXT"), None).unwrap().polygons.is_empty());
    assert!(Features::decode_file(b"", Path::new("a.geojson"), None).is_err());
    let error = Features::decode(b"0 0 0 1 1\n0 320 240 50 50").unwrap_err().to_string();
    assert!(error.starts_with("line 2") && error.contains("320 is not a share"), "{error}");
}
