//! `drypoint mask`.

use drypoint_codecs::npy::{Array, Dtype};
use drypoint_codecs::png::Pixels;

use crate::Sandbox;

const FIELDS: &str = r#"{"type": "FeatureCollection", "features": [
    {"type": "Feature", "properties": {"crop": 300},
     "geometry": {"type": "Polygon", "coordinates": [[[0, 0], [1.75, 0], [1.75, 1], [0, 1], [0, 0]]]}},
    {"type": "Feature", "properties": {"crop": 7},
     "geometry": {"type": "Polygon", "coordinates": [[[1.25, 0], [1.25, 2], [2, 2], [2, 0], [1.25, 0]]]}}]}"#;

const COCO: &str = r#"{
    "images": [{"id": 1, "width": 2, "height": 2, "file_name": "a.jpg"}, {"id": 2, "width": 3, "height": 1, "file_name": "b.jpg"}],
    "annotations": [
        {"image_id": 1, "category_id": 5, "segmentation": [[0, 0, 2, 0, 0, 2]]},
        {"image_id": 1, "category_id": 9, "segmentation": {"size": [2, 2], "counts": [2, 1, 1]}}]}"#;

fn array(sandbox: &Sandbox, name: &str) -> Array {
    Array::decode(&sandbox.read(name)).unwrap()
}

#[test]
fn geojson_becomes_a_stack_a_union_or_labels() {
    let sandbox = Sandbox::new();
    sandbox.write("f.geojson", FIELDS);
    let mask = |options: &str| {
        sandbox.run(&format!("mask f.geojson -o m.npy --size 2x2 {options}")).succeeds();
        array(&sandbox, "m.npy")
    };
    let data = [1.0, 0.75, 0.0, 0.0, 0.0, 0.75, 0.0, 0.75].map(f32::to_ne_bytes).concat();
    assert_eq!(mask(""), Array { element: Dtype::F32, shape: vec![2, 2, 2], data });
    assert_eq!(
        mask("--mode union --dtype u8"),
        Array { element: Dtype::U8, shape: vec![2, 2], data: vec![255, 255, 0, 191] }
    );
    assert_eq!(mask("--mode union --dtype u8 --bounds -1,0,1,2").data, [0, 0, 0, 255]);
    assert_eq!(mask("--mode union --dtype u8 --binary 0.8").data, [1, 1, 0, 0]);
    assert_eq!(mask("--mode labels").data, [1, 2, 0, 2].map(i32::to_ne_bytes).concat());
    assert_eq!(mask("--mode labels --values crop --dtype u16").data, [300, 7, 0, 7].map(u16::to_ne_bytes).concat());
}

#[test]
fn coco_becomes_a_file_for_each_image() {
    let sandbox = Sandbox::new();
    sandbox.write("coco.json", COCO).run("mask coco.json -o out/ --dtype u8").succeeds();
    assert_eq!(array(&sandbox, "out/a.npy").data, [255, 128, 128, 0, 0, 255, 0, 0]);
    assert_eq!(array(&sandbox, "out/b.npy").shape, [0, 1, 3]);

    sandbox.run("mask coco.json -o out/ --dtype u8 --size 1x1").succeeds();
    assert_eq!(array(&sandbox, "out/a.npy").data, [128, 64]);
    sandbox.run("mask coco.json -o out/ --mode labels --values category_id --binary touch --png").succeeds();
    assert_eq!(Pixels::decode(&sandbox.read("out/a.png")).unwrap().data, [5, 9, 5, 0]);
}

#[test]
fn a_failure_is_explained_and_harms_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write("f.geojson", FIELDS).write("bad.geojson", FIELDS.replace("[2, 2]", "[2]")).write("m.npy", "old");
    sandbox.write("clash.json", COCO.replace("b.jpg", "a.png"));
    sandbox.run("mask bad.geojson -o m.npy --size 2x2").fails(1, "bad.geojson: feature 1: a position needs");
    sandbox
        .run("mask f.geojson -o m.npy --size 2x2 --mode labels --values crop --dtype u8")
        .fails(1, "300 does not fit uint8");
    sandbox.run("mask clash.json -o out/").fails(1, "images 1 and 2 would both be written");
    sandbox.run("mask f.geojson -o m.npy").fails(2, "--size");
    sandbox.run("mask f.geojson -o m.npy --size 0x2").fails(2, "0 x 2");
    sandbox.run("mask f.geojson -o m.npy --size 2x2 --bounds 0,0,0,1").fails(2, "x0 < x1");
    sandbox.run("mask f.geojson -o m.png --size 2x2").fails(2, "not a stack");
    sandbox.run("mask f.geojson -o f.geojson --size 2x2").fails(2, "not a .npy file");
    assert_eq!(sandbox.read("m.npy"), b"old");
}

#[test]
fn an_id_is_never_rounded() {
    let sandbox = Sandbox::new();
    let labels = |id: &str, dtype: &str| {
        sandbox.write("f.geojson", FIELDS.replace("300", id));
        sandbox.run(&format!("mask f.geojson -o m.npy --size 1x1 --mode labels --values crop --dtype {dtype}"))
    };
    labels("16777217", "f32").fails(1, "16777217 does not fit float32");
    labels("9007199254740993", "f64").fails(1, "does not fit float64: choose another --dtype");
    labels("9007199254740993", "i64").succeeds();
    assert_eq!(array(&sandbox, "m.npy").data, 9_007_199_254_740_993_i64.to_ne_bytes());
    labels("36061000100", "i64").succeeds();
    assert_eq!(array(&sandbox, "m.npy").data, 36_061_000_100_i64.to_ne_bytes());
    labels("0.1", "f32").succeeds();
    assert_eq!(array(&sandbox, "m.npy").data, 0.1_f32.to_ne_bytes());
}

#[test]
fn features_that_all_miss_the_grid_are_a_warning() {
    let sandbox = Sandbox::new();
    let messages =
        |bounds| sandbox.run(&format!("mask f.geojson -o m.npy --size 2x2 --bounds {bounds}")).succeeds().stderr;
    sandbox.write("f.geojson", FIELDS);
    assert_eq!(messages("5,5,9,9"), "warning: f.geojson: no feature meets the grid: they lie in --bounds 0,0,2,2\n");
    assert_eq!(messages("1,1,9,9"), "");
}

#[test]
fn a_mask_never_replaces_its_image() {
    let sandbox = Sandbox::new();
    sandbox.write("set/c.json", COCO.replace("a.jpg", "a.png").replace("3,", "3.0,")).write("set/a.png", "photo");
    sandbox.run("mask set/c.json -o set/ --png --mode union").fails(1, "a.png is one of the annotated images");
    assert_eq!(sandbox.read("set/a.png"), b"photo");
}

#[test]
fn a_label_of_zero_needs_a_background_that_is_stated() {
    let sandbox = Sandbox::new();
    let command = "mask f.geojson -o m.npy --size 2x2 --mode labels --values crop --dtype u8";
    sandbox.write("f.geojson", FIELDS.replace("300", "0")).run(command).fails(1, "--background");
    sandbox.run(&format!("{command} --background 255")).succeeds();
    assert_eq!(array(&sandbox, "m.npy").data, [0, 7, 255, 7]);
    sandbox.run(&format!("{command} --background -1")).fails(1, "background -1 does not fit uint8");
}

#[test]
fn labels_may_be_text_missing_or_added() {
    let sandbox = Sandbox::new();
    let labels = |first: &str, options: &str| {
        sandbox.write("f.geojson", FIELDS.replace("300", first));
        let run = sandbox.run(&format!("mask f.geojson -o m.npy --size 2x2 --mode labels --dtype u8 {options}"));
        (run.succeeds().stderr, array(&sandbox, "m.npy").data)
    };
    assert_eq!(labels("\"037\"", "--values crop").1, [37, 7, 0, 7]);
    assert_eq!(labels("\"rye\"", "--values crop --classes 7,rye").1, [2, 1, 0, 1]);
    assert_eq!(labels("3", "--values crop --merge add --background 99").1, [3, 10, 99, 7]);
    assert_eq!(labels("3", "--merge add").1, [1, 2, 0, 1]);
    let warning = "warning: f.geojson: feature 0: left out, as the label is missing\n";
    assert_eq!(labels("null", "--values crop"), (warning.into(), vec![0, 7, 0, 7]));
}

#[test]
fn a_resolution_makes_the_grid_and_says_where_it_lies() {
    let sandbox = Sandbox::new();
    sandbox.write("f.geojson", FIELDS);
    let grid = |options: &str| {
        let messages = sandbox.run(&format!("mask f.geojson -o m.npy --mode union {options}")).succeeds().stderr;
        (messages, array(&sandbox, "m.npy").shape)
    };
    assert_eq!(grid("--resolution 0.75"), ("the grid is --size 3x3 --bounds 0,0,2.25,2.25\n".into(), vec![3, 3]));
    assert_eq!(grid("--resolution 0.5,1 --bounds 0,0,2,2"), (String::new(), vec![2, 4]));
    assert_eq!(grid("--resolution 0.1 --bounds 0.1,0,0.4,0.7").1, [7, 3]);
    sandbox.run("mask f.geojson -o m.npy --resolution 0").fails(2, "above 0");
}

#[test]
fn yolo_and_labelme_files_lie_on_their_images() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "4 0.75 0.5 0.5 1\n");
    sandbox.run("mask a.txt -o m.npy --size 4x1 --mode labels --values class --dtype u8").succeeds();
    assert_eq!(array(&sandbox, "m.npy").data, [0, 0, 4, 4]);

    let shapes = r#"[{"label": "cat", "shape_type": "rectangle", "points": [[2, 1], [0, 0]]},
        {"label": "dog", "shape_type": "circle", "points": [[2.5, 0.5], [3, 0.5]]}]"#;
    sandbox.write("a.json", format!(r#"{{"shapes": {shapes}, "imageHeight": 1, "imageWidth": 3}}"#));
    sandbox.run("mask a.json -o m.npy --dtype u8").succeeds();
    assert_eq!(array(&sandbox, "m.npy").data, [255, 255, 0, 0, 0, 200]);
    sandbox.run("mask a.json -o m.npy --mode labels --values label").fails(1, "--classes");
}

#[test]
fn a_json_file_gets_run_lengths_at_the_size_of_each_image() {
    let sandbox = Sandbox::new();
    sandbox.write("coco.json", COCO.replacen("\"image_id\": 1", "\"image_id\": 2", 1));
    sandbox.run("mask coco.json -o runs.json").succeeds();
    assert_eq!(
        sandbox.read("runs.json"),
        b"[{\"size\":[1,3],\"counts\":\"012\"},{\"size\":[2,2],\"counts\":\"211\"}]\n"
    );
}
