//! The disk cache, and compiling through it.

use std::fs;
use std::path::{Path, PathBuf};

use drypoint_shader::{Cache, CacheKey, Client, Options, Source, Stage, TargetEnv, compile};

use crate::{options, write};

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn through(folder: &Path) -> Options {
    Options { cache: Some(Cache::new(folder.join("cache"), 1 << 20)), ..options() }
}

#[test]
fn a_second_compile_comes_from_the_cache_with_its_warnings() {
    let folder = tempfile::tempdir().unwrap();
    let source = Source::new("a.comp", "#version 450\n#extension GL_NO_such : warn\nvoid main() {}");
    let [first, second] = [(); 2].map(|()| compile(&source, &through(folder.path())).unwrap());
    assert_eq!((first.from_cache, second.from_cache, first.warnings.len()), (false, true, 1));
    assert_eq!((first.module.words(), first.warnings), (second.module.words(), second.warnings));
}

#[test]
fn every_option_is_part_of_the_key() {
    let folder = tempfile::tempdir().unwrap();
    let base = || through(folder.path());
    let variants = [
        base(),
        Options { stage: Some(Stage::Vertex), ..base() },
        Options { client: Client::OpenGl, ..base() },
        Options { target_env: Some(TargetEnv::Vulkan1_3), ..base() },
        Options { preamble: "// text".into(), ..base() },
        Options { defines: vec![("AB".into(), "".into())], ..base() },
        Options { defines: vec![("A".into(), "B".into())], ..base() },
        Options { include_dirs: vec!["folder".into()], ..base() },
        Options { headers: vec![Source::new("header", "")], ..base() },
        Options { relaxed_rules: true, ..base() },
        Options { optimize: true, ..base() },
        Options { debug_info: true, ..base() },
    ];
    for options in variants {
        assert!(
            !compile(&Source::new("a.comp", "#version 450\nvoid main() {}"), &options).unwrap().from_cache,
            "{options:?}"
        );
    }
}

#[test]
fn a_changed_shadowed_or_removed_include_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let options = Options { include_dirs: vec![root.join("library")], ..through(root) };
    let source = Source::new(
        root.join("a.comp"),
        "#version 450\n#include \"size\"\nlayout(local_size_x = N) in; void main() {}",
    );
    let run = || {
        compile(&source, &options)
            .map(|it| (it.module.entry_points()[0].workgroup_size.unwrap()[0], it.from_cache))
            .ok()
    };
    let far = write(root, "library/size", "#define N 1");
    assert_eq!([run(), run()], [Some((1, false)), Some((1, true))]);
    write(root, "library/size", "#define N 2");
    assert_eq!(run(), Some((2, false)));
    let near = write(root, "size", "#define N 3");
    assert_eq!(run(), Some((3, false)));
    [near, far].into_iter().for_each(|path| fs::remove_file(path).unwrap());
    assert_eq!(run(), None);
}

#[test]
fn a_damaged_or_misplaced_entry_is_a_miss() {
    let folder = tempfile::tempdir().unwrap();
    let (cache, key, other) = (Cache::new(folder.path(), 1 << 20), CacheKey::new("key"), CacheKey::new("other"));
    cache.put(other, b"another value");
    let others_entry = fs::read(&entries(folder.path())[0]).unwrap();
    fs::remove_file(&entries(folder.path())[0]).unwrap();
    cache.put(key, b"a value");
    let path = &entries(folder.path())[0];
    let whole = fs::read(path).unwrap();
    let flipped = (0..whole.len()).map(|at| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat());
    for damaged in flipped.chain((0..whole.len()).map(|length| whole[..length].to_vec())).chain([others_entry]) {
        fs::write(path, damaged).unwrap();
        assert_eq!(cache.get(key), None);
    }
    cache.put(key, b"a value");
    assert_eq!(cache.get(key).unwrap(), b"a value");
}

#[test]
fn a_cache_that_cannot_be_written_does_no_harm() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "cache", "a file, not a folder");
    assert!(!compile(&Source::new("a.comp", "void main() {}"), &through(folder.path())).unwrap().from_cache);
}

#[test]
fn the_folder_stays_under_its_limit_and_loses_only_its_own_files() {
    const LIMIT: u64 = 1 << 20;
    let folder = tempfile::tempdir().unwrap();
    let users_file = write(folder.path(), "notes.txt", "mine");
    let cache = Cache::new(folder.path(), LIMIT);
    for number in 0..600_u32 {
        cache.put(CacheKey::new(&number), &number.to_le_bytes().repeat(2000));
        assert!(entries(folder.path()).iter().map(|path| path.metadata().unwrap().len()).sum::<u64>() <= LIMIT);
    }
    assert!(
        users_file.exists()
            && cache.get(CacheKey::new(&599_u32)).is_some()
            && cache.get(CacheKey::new(&0_u32)).is_none()
    );
}

#[test]
fn concurrent_writers_never_show_a_mixed_value() {
    let folder = tempfile::tempdir().unwrap();
    let (cache, key) = (Cache::new(folder.path().join("new"), 16 << 20), CacheKey::new("key"));
    std::thread::scope(|scope| {
        for writer in 1..=6_u8 {
            let cache = &cache;
            scope.spawn(move || {
                for _ in 0..100 {
                    cache.put(key, &vec![writer; usize::from(writer) * 5000]);
                    let value = cache.get(key).expect("some writer's value is there");
                    assert_eq!(value, vec![value[0]; usize::from(value[0]) * 5000]);
                }
            });
        }
    });
    assert_eq!(entries(cache.folder()).len(), 1);
}
