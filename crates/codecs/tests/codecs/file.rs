use std::fs;
use std::io::{self, Write};

use drypoint_codecs::file;

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.bin");
    file::write(&path, b"old").unwrap();
    let error = file::write_with(&path, |output| {
        output.write_all(&[0; 1 << 20])?;
        Err(io::Error::other("the disk is full"))
    });
    assert_eq!(error.unwrap_err().to_string(), format!("cannot write {}", path.display()));
    assert_eq!(file::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive_and_a_read_only_file_is_refused() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("target"), folder.path().join("link"));
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, &link).unwrap();
    file::write(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);

    fs::set_permissions(&target, fs::Permissions::from_mode(0o440)).unwrap();
    assert!(file::write(&link, b"newer").is_err());
    assert_eq!(fs::read(&target).unwrap(), b"new");
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_owner_and_loses_setuid_and_setgid() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.bin");
    fs::write(&path, "old").unwrap();
    if chown(&path, Some(1234), Some(5678)).is_err() {
        eprintln!("skipped: only root can give a file to another user");
    }
    fs::set_permissions(&path, fs::Permissions::from_mode(0o6750)).unwrap();
    let old = fs::metadata(&path).unwrap();
    file::write(&path, b"").unwrap();
    let new = fs::metadata(&path).unwrap();
    assert_eq!((new.uid(), new.gid(), new.mode() & 0o7777, new.len()), (old.uid(), old.gid(), 0o750, 0));
}

#[cfg(unix)]
#[test]
fn a_path_that_names_a_descriptor_shares_its_position() {
    use std::io::Seek;
    use std::os::fd::AsRawFd;
    use std::path::PathBuf;

    let folder = tempfile::tempdir().unwrap();
    let mut unlinked = tempfile::tempfile().unwrap();
    let (path, link) = (PathBuf::from(format!("/dev/fd/{}", unlinked.as_raw_fd())), folder.path().join("link.png"));
    std::os::unix::fs::symlink(&path, &link).unwrap();
    unlinked.write_all(b"one ").unwrap();
    file::write(&path, b"two ").unwrap();
    file::write(&link, b"three ").unwrap();
    unlinked.write_all(b"four").unwrap();
    unlinked.seek(io::SeekFrom::Start(1)).unwrap();
    assert_eq!(file::read(&path).unwrap(), b"ne two three four");
    assert!(file::write("/dev/fd/987654".as_ref(), b"").is_err());
}

#[cfg(target_os = "linux")]
#[test]
fn an_unfinished_file_has_no_name() {
    let folder = tempfile::tempdir().unwrap();
    let mut output = file::Output::create(&folder.path().join("out.bin")).unwrap();
    output.write_all(&[0; 1 << 20]).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    output.commit().unwrap();
    assert_eq!(fs::metadata(folder.path().join("out.bin")).unwrap().len(), 1 << 20);
}
