//! Many files at once.

use super::{Picture, svg};
use crate::Sandbox;

#[test]
fn a_tree_is_mirrored_and_a_bad_file_stops_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.svg", svg(1, 1, "")).write("in/deep/B.SVG", svg(2, 2, "")).write("in/bad.svg", "<svg");
    sandbox.write("in/notes.txt", "").write("c.svg", svg(3, 3, ""));
    sandbox.run("draw in c.svg -o out").fails(1, "in/bad.svg: not valid XML").fails(1, "1 of 4 files failed");
    for (output, side) in [("out/a.png", 1), ("out/deep/B.png", 2), ("out/c.png", 3)] {
        assert_eq!(Picture::decode(&sandbox.read(output)).size(), (side, side));
    }
    assert!(!sandbox.path("out/bad.png").exists());
    sandbox.run("draw c.svg -o new/ --format npy").succeeds();
    assert!(sandbox.path("new/c.npy").exists());
}

#[test]
fn inputs_that_share_an_output_are_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("a/first.svg", svg(1, 1, "")).write("a/x.svg", svg(1, 1, "")).write("b/x.svg", svg(1, 1, ""));
    sandbox.run("draw a b -o out/").fails(1, "a/x.svg and b/x.svg would both be written to out/x.png");
    sandbox.run("draw a -o out.png").fails(2, "need a folder");
    assert!(!sandbox.path("out").exists());
}
