//! Reading whole files, and writing files that appear whole or not at all. The path `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("cannot read {}", input_name(path))]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}", output_name(path))]
    Write { path: PathBuf, source: io::Error },
}

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What a message calls the input `path`.
pub fn input_name(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".into() } else { path.display().to_string() }
}

fn output_name(path: &Path) -> String {
    if is_standard_stream(path) { "standard output".into() } else { path.display().to_string() }
}

/// Reads all of a file or of standard input.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    read_at_most(path, u64::MAX)
}

/// Reads the first `limit` bytes of a file or of standard input, or all of it if it is shorter.
pub fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let read = || {
        let mut bytes = Vec::new();
        if is_standard_stream(path) {
            io::stdin().lock().take(limit).read_to_end(&mut bytes)?;
        } else {
            let file = File::open(path)?;
            bytes.try_reserve_exact(file.metadata()?.len().min(limit) as usize)?;
            file.take(limit).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    };
    read().map_err(|source| Error::Read { path: path.into(), source })
}

/// Writes `bytes` to a file or to standard output, as [`Output`] does.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    write_with(path, |output| output.write_all(bytes))
}

/// Writes what `fill` produces to a file or to standard output, as [`Output`] does.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut Output) -> io::Result<()>) -> Result<(), Error> {
    let mut output = Output::create(path)?;
    fill(&mut output).map_err(|source| Error::Write { path: path.into(), source })?;
    output.commit()
}

/// A buffered file that is written under a temporary name and takes its place on [`commit`](Self::commit).
///
/// Dropped before that, it leaves nothing behind and the old file as it was. A symbolic link is followed, and a file
/// that is replaced keeps its permissions. Standard output, devices and pipes are written directly.
pub struct Output {
    path: PathBuf,
    writer: BufWriter<Box<dyn Write + Send>>,
    draft: Option<Draft>,
}

impl Output {
    /// Starts the file at `path`.
    pub fn create(path: &Path) -> Result<Self, Error> {
        const BUFFER_BYTES: usize = 64 << 10;
        let (writer, draft) = open(path).map_err(|source| Error::Write { path: path.into(), source })?;
        Ok(Self { path: path.into(), writer: BufWriter::with_capacity(BUFFER_BYTES, writer), draft })
    }

    /// Finishes the file and puts it in place.
    pub fn commit(self) -> Result<(), Error> {
        let Self { path, mut writer, draft } = self;
        let flushed = writer.flush();
        drop(writer);
        flushed.and_then(|()| draft.map_or(Ok(()), Draft::rename)).map_err(|source| Error::Write { path, source })
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

fn open(path: &Path) -> io::Result<(Box<dyn Write + Send>, Option<Draft>)> {
    if is_standard_stream(path) {
        return Ok((Box::new(io::stdout()), None));
    }
    let (file, draft) = match fs::metadata(path) {
        Ok(old) if !old.is_file() => return Ok((Box::new(File::create(path)?), None)),
        Ok(old) if old.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(old) => {
            let (file, draft) = Draft::beside(fs::canonicalize(path)?)?;
            file.set_permissions(old.permissions())?;
            (file, draft)
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => match fs::read_link(path) {
            Ok(target) => return open(&path.with_file_name(target)),
            Err(_) => Draft::beside(path.into())?,
        },
        Err(error) => return Err(error),
    };
    Ok((Box::new(file), Some(draft)))
}

/// The temporary files of this process that have been neither renamed nor removed.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every unfinished [`Output`], then calls `end_process` while no new one can start. For signal handlers.
pub fn discard_unfinished(end_process: impl FnOnce()) {
    let mut drafts = drafts();
    for path in drafts.drain(..) {
        let _ = fs::remove_file(path);
    }
    end_process();
}

/// A temporary file, removed on drop unless it has been renamed to its destination.
struct Draft {
    temporary: PathBuf,
    destination: PathBuf,
    renamed: bool,
}

impl Draft {
    fn beside(destination: PathBuf) -> io::Result<(File, Self)> {
        let folder = destination.parent().unwrap_or(Path::new("."));
        let mut drafts = drafts();
        // `File::create_new` obeys the umask, where `tempfile`'s own files are private to their owner.
        let named = tempfile::Builder::new().prefix(".drypoint-").make_in(folder, |path| File::create_new(path))?;
        let (file, temporary) = named.keep()?;
        drafts.push(temporary.clone());
        Ok((file, Self { temporary, destination, renamed: false }))
    }

    fn rename(mut self) -> io::Result<()> {
        fs::rename(&self.temporary, &self.destination)?;
        self.renamed = true;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.renamed {
            let _ = fs::remove_file(&self.temporary);
        }
        drafts().retain(|path| *path != self.temporary);
    }
}
