//! A temporary file that takes the place of its destination once it is whole.
//!
//! On Linux it has no name until then, so it vanishes however the process ends. On other systems, and on file systems
//! that lack `O_TMPFILE`, it is named `.drypoint-*`, and a program's signal handler can remove it.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::folder::folder_of;

/// A temporary file, which is removed on drop unless it has been published.
pub(super) struct Draft {
    file: Arc<File>,
    /// Its path, if it has one.
    temporary: Option<PathBuf>,
    destination: PathBuf,
}

impl Draft {
    /// Starts a file in the folder of `destination`. `replaced` describes the file that is there now.
    pub fn new(destination: PathBuf, replaced: Option<&Metadata>) -> io::Result<Self> {
        let folder = folder_of(&destination);
        let (file, temporary) = match unnamed::create(folder) {
            Some(file) => (file, None),
            None => create_named(folder, replaced.is_some()).map(|(file, path)| (file, Some(path)))?,
        };
        let draft = Self { file: file.into(), temporary, destination };
        replaced.map_or(Ok(()), |old| copy_ownership(old, &draft.file))?;
        Ok(draft)
    }

    /// The file to write to.
    pub fn file(&self) -> Arc<File> {
        self.file.clone()
    }

    /// Moves the file to its destination in one step.
    pub fn publish(mut self) -> io::Result<()> {
        let Some(temporary) = &self.temporary else { return unnamed::publish(&self.file, &self.destination) };
        fs::rename(temporary, &self.destination)?;
        named_drafts().paths.retain(|path| path != temporary);
        self.temporary = None;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            let _ = fs::remove_file(temporary);
            named_drafts().paths.retain(|path| path != temporary);
        }
    }
}

/// Calls `make` with unused temporary paths in `folder` until it succeeds.
fn with_temporary_name<T>(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<tempfile::NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".drypoint-").make_in(folder, make)
}

/// A draft that `is_private` can be opened by its owner alone, until it is given the permissions of the old file.
#[cfg_attr(not(unix), allow(unused_variables))]
fn create_named(folder: &Path, is_private: bool) -> io::Result<(File, PathBuf)> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if is_private { 0o600 } else { 0o666 });
    let mut drafts = named_drafts();
    if let Some(hook) = drafts.hook.take() {
        hook();
    }
    let (file, path) = with_temporary_name(folder, |path| options.open(path))?.keep()?;
    drafts.paths.push(path.clone());
    Ok((file, path))
}

/// Gives `file` the owner, group and permissions of `old`, as far as this process may.
#[cfg(unix)]
fn copy_ownership(old: &Metadata, file: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    const READ_WRITE_EXECUTE: u32 = 0o777;
    let mut mode = old.mode() & READ_WRITE_EXECUTE;
    if fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid()))).is_err() {
        // The file now belongs to another group, which gets no more than everyone had.
        mode &= 0o707 | ((mode & 0o007) << 3);
    }
    file.set_permissions(fs::Permissions::from_mode(mode))
}

#[cfg(not(unix))]
fn copy_ownership(old: &Metadata, file: &File) -> io::Result<()> {
    file.set_permissions(old.permissions())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    use super::{File, Path, folder_of, io, with_temporary_name};

    /// An unnamed file can be given a name only through this folder.
    const DESCRIPTORS: &str = "/proc/self/fd";

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Path::new(DESCRIPTORS).exists().then(|| open(folder, flags, Mode::from(0o666)).ok())?.map(File::from)
    }

    pub fn publish(file: &File, destination: &Path) -> io::Result<()> {
        let source = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        let link = |path: &Path| linkat(CWD, &source, CWD, path, AtFlags::SYMLINK_FOLLOW).map_err(io::Error::from);
        match link(destination) {
            // A link cannot replace a file, so the draft has a temporary name between two system calls.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Ok(with_temporary_name(folder_of(destination), link)?.persist(destination)?)
            }
            outcome => outcome,
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn publish(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

struct NamedDrafts {
    /// Those of this process that have been neither published nor removed.
    paths: Vec<PathBuf>,
    hook: Option<fn()>,
}

fn named_drafts() -> MutexGuard<'static, NamedDrafts> {
    static DRAFTS: Mutex<NamedDrafts> = Mutex::new(NamedDrafts { paths: Vec::new(), hook: None });
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has `hook` called before the first [`Output`](super::Output) that needs a temporary name, which on Linux few do.
/// A program can put off installing its signal handlers until then. The hook must not start an output itself.
pub fn on_first_named_draft(hook: fn()) {
    named_drafts().hook = Some(hook);
}

/// Removes every unfinished [`Output`](super::Output) that has a temporary name, then calls `end_process` while no new
/// one can start. It is for a thread that handles signals.
pub fn discard_unfinished(end_process: impl FnOnce()) {
    let mut drafts = named_drafts();
    for path in drafts.paths.drain(..) {
        let _ = fs::remove_file(path);
    }
    end_process();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_draft_is_published_or_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let start = |name: &str| {
            let (file, temporary) = create_named(folder.path(), false).unwrap();
            Draft { file: file.into(), temporary: Some(temporary), destination: folder.path().join(name) }
        };
        start("whole").publish().unwrap();
        drop(start("failed"));
        let interrupted = start("interrupted");
        discard_unfinished(|| {});
        let names: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!(names, ["whole"]);
        assert!(interrupted.publish().is_err());
    }
}
