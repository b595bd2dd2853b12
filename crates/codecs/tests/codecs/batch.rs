use std::fs;
use std::path::{Path, PathBuf};

use drypoint_codecs::batch::{self, Error, FilePair};

fn plan(root: &Path, files: &[&str], inputs: &[&str]) -> Result<Vec<FilePair>, Error> {
    for file in files.iter().map(|file| root.join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
    }
    let inputs: Vec<PathBuf> = inputs.iter().map(|input| root.join(input)).collect();
    batch::plan(&inputs, Path::new("out"), |path| !path.ends_with("notes.txt"), |path| path.with_extension("png"))
}

#[test]
fn folders_are_mirrored_and_files_go_to_the_top() {
    let root = tempfile::tempdir().unwrap();
    let files = ["in/b.svg", "in/deep/a.v2.svg", "in/notes.txt", "other/c.svg"];
    let jobs = plan(root.path(), &files, &["in", "other/c.svg", "missing.svg", "other/c.svg"]).unwrap();
    let outputs: Vec<_> = jobs.iter().map(|job| job.output.as_path()).collect();
    assert_eq!(outputs, ["out/b.png", "out/deep/a.v2.png", "out/c.png", "out/missing.png"].map(Path::new));
}

#[test]
fn inputs_that_share_an_output_and_empty_folders_are_refused() {
    let root = tempfile::tempdir().unwrap();
    assert!(matches!(plan(root.path(), &["a/x.svg", "a/x.svgz"], &["a"]), Err(Error::Clash { .. })));
    assert!(matches!(plan(root.path(), &["b/x.svg"], &["a/x.svg", "b"]), Err(Error::Clash { .. })));
    assert!(matches!(plan(root.path(), &["c/notes.txt"], &["c"]), Err(Error::Empty(_))));
}
