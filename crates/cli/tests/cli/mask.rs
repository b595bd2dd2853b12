//! `drypoint mask`.

use drypoint::codecs::npy::{Array, Element};
use drypoint::codecs::png::Pixels;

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
    assert_eq!(mask(""), Array { element: Element::F32, shape: vec![2, 2, 2], data });
    assert_eq!(
        mask("--mode union --dtype u8"),
        Array { element: Element::U8, shape: vec![2, 2], data: vec![255, 255, 0, 191] }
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
    labels("9007199254740993", "i64").fails(1, "past 2^53");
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
