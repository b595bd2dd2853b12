//! Paths that name an open file descriptor.
//!
//! On Linux `/dev/stdout` is a link to whatever file standard output is. Opening that path again would start at the
//! file's beginning and lose its append mode, replacing it would destroy a log, and neither works for a socket or for a
//! file that has no name.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// An open descriptor of this process or of another.
pub(super) struct Descriptor {
    path: PathBuf,
    /// Its number, if it belongs to this process.
    own_number: Option<i32>,
}

impl Descriptor {
    /// The descriptor that `path` names, directly or through symbolic links.
    pub fn named_by(path: &Path) -> Option<Self> {
        /// Linux follows no more than this many either.
        const MAX_LINKS: usize = 40;
        let follow = |link: &PathBuf| Some(link.with_file_name(fs::read_link(link).ok()?));
        std::iter::successors(Some(path.into()), follow).take(MAX_LINKS).find_map(Self::at)
    }

    /// The descriptor at `path`, if that is a number in a folder of descriptors.
    fn at(path: PathBuf) -> Option<Self> {
        let number: u32 = path.file_name()?.to_str()?.parse().ok()?;
        let folder = super::folder::folder_of(&path).canonicalize().ok()?;
        let is_own = match folder.to_str()?.split('/').collect::<Vec<_>>()[..] {
            ["", "dev", "fd"] => true,
            // In a container, `/proc` may know this process by another number than `process::id` gives.
            ["", "proc", process, "fd"] | ["", "proc", process, "task", _, "fd"] => {
                fs::read_link("/proc/self").ok()? == Path::new(process)
            }
            _ => return None,
        };
        Some(Self { path, own_number: number.try_into().ok().filter(|_| is_own) })
    }

    pub fn open_for_reading(self) -> io::Result<File> {
        self.duplicate().unwrap_or_else(|| File::open(&self.path))
    }

    /// Another process's descriptor cannot be shared, so its file is appended to.
    pub fn open_for_writing(self) -> io::Result<File> {
        self.duplicate().unwrap_or_else(|| File::options().append(true).open(&self.path))
    }

    #[cfg(unix)]
    #[allow(unsafe_code, reason = "the standard library takes a descriptor by its number in no other way")]
    fn duplicate(&self) -> Option<io::Result<File>> {
        // SAFETY: the number is not negative, and is borrowed for one `fcntl`, which fails if it is not open.
        let borrowed = unsafe { std::os::fd::BorrowedFd::borrow_raw(self.own_number?) };
        Some(borrowed.try_clone_to_owned().map(File::from))
    }

    #[cfg(not(unix))]
    fn duplicate(&self) -> Option<io::Result<File>> {
        self.own_number.and(None)
    }
}
