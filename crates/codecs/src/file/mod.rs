//! Reading whole files, and writing files that appear whole or not at all.
//!
//! The path `-` is standard input or output. A path that names an open descriptor, such as `/dev/stdout` or
//! `/dev/fd/3`, is read or written through that descriptor, from its present position.

mod descriptor;
mod draft;
mod folder;

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use descriptor::Descriptor;
use draft::Draft;
pub use draft::{discard_unfinished, on_first_named_draft};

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

/// Whether `path` is `-` or names an open descriptor, so that reading or writing it moves a position that others share.
pub fn is_descriptor(path: &Path) -> bool {
    is_standard_stream(path) || Descriptor::named_by(path).is_some()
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
            let file = Descriptor::named_by(path).map_or_else(|| File::open(path), Descriptor::open_for_reading)?;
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

/// A buffered file that is written as a draft, and takes its place on [`commit`](Self::commit).
///
/// Dropped before that, it leaves nothing behind and the old file as it was. A symbolic link is followed. A file that
/// is replaced keeps its permissions, but never a setuid or setgid bit, and keeps its owner and group if this process
/// may set them. Standard output, open descriptors, devices and pipes are written directly.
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
        flushed.and_then(|()| draft.map_or(Ok(()), Draft::publish)).map_err(|source| Error::Write { path, source })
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
    if let Some(descriptor) = Descriptor::named_by(path) {
        return Ok((Box::new(descriptor.open_for_writing()?), None));
    }
    let draft = match fs::metadata(path) {
        Ok(old) if !old.is_file() => return Ok((Box::new(File::create(path)?), None)),
        Ok(old) if old.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(old) => Draft::new(fs::canonicalize(path)?, Some(&old))?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => match fs::read_link(path) {
            Ok(target) => return open(&path.with_file_name(target)),
            Err(_) => Draft::new(path.into(), None)?,
        },
        Err(error) => return Err(error),
    };
    Ok((Box::new(draft.file()), Some(draft)))
}
