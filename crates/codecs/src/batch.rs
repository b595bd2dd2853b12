//! Planning a batch: listing the input files, and mirroring their tree under an output folder.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::file;

/// Why a batch cannot start.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("{} and {} would both be written to {}", first.display(), second.display(), output.display())]
    Clash { first: PathBuf, second: PathBuf, output: PathBuf },
    #[error("the output {} is also an input", .0.display())]
    Overwrite(PathBuf),
    #[error("standard input has no name, so it cannot be written to a folder")]
    StandardInput,
    #[error("{} holds no input files", .0.display())]
    Empty(PathBuf),
}

/// An input file, and the output file that is made from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePair {
    /// The file to read.
    pub input: PathBuf,
    /// The file to write.
    pub output: PathBuf,
}

impl FilePair {
    /// Creates the folders that the output lies in.
    pub fn create_output_folder(&self) -> Result<(), file::Error> {
        let created = self.output.parent().map_or(Ok(()), fs::create_dir_all);
        created.map_err(|source| file::Error::Write { path: self.output.clone(), source })
    }

    /// Writes the output, in folders that are created as needed.
    pub fn write(&self, bytes: &[u8]) -> Result<(), file::Error> {
        self.create_output_folder()?;
        file::write(&self.output, bytes)
    }

    /// Returns true if the output and the input are the same file, even by different paths.
    pub fn overwrites_input(&self) -> bool {
        let real = |path: &Path| fs::canonicalize(path).ok().filter(|_| !file::is_standard_stream(path));
        real(&self.output).is_some_and(|output| Some(output) == real(&self.input))
    }
}

/// Whether `output` asks for a folder: it is one, or it ends with a slash.
pub fn is_folder(output: &Path) -> bool {
    output.to_string_lossy().ends_with(std::path::is_separator) || output.is_dir()
}

/// The jobs that write `inputs` under `folder`, in order of name. It writes nothing itself.
///
/// A file goes to the top of `folder`. A folder gives each file under it that `is_input` accepts, and their tree is
/// mirrored; links to files are followed, and links to folders are not. `rename` turns an input's relative path into
/// its output's. What cannot be read still makes a job, so that it fails alone and by name.
pub fn plan(
    inputs: &[PathBuf],
    folder: &Path,
    is_input: impl Fn(&Path) -> bool,
    rename: impl Fn(&Path) -> PathBuf,
) -> Result<Vec<FilePair>, Error> {
    let mut jobs = Vec::new();
    let mut sources = HashMap::new();
    for root in inputs {
        if file::is_standard_stream(root) {
            return Err(Error::StandardInput);
        }
        for input in find(root, &is_input)? {
            let base = if input == *root { root.parent().unwrap_or(root) } else { root };
            let output = folder.join(rename(input.strip_prefix(base).unwrap_or(&input)));
            match sources.insert(output.clone(), input.clone()) {
                None => jobs.push(FilePair { input, output }),
                Some(first) if first == input => {}
                Some(first) => return Err(Error::Clash { first, second: input, output }),
            }
        }
    }
    let read: HashSet<_> = sources.values().collect();
    match jobs.iter().find(|job| read.contains(&job.output)) {
        Some(job) => Err(Error::Overwrite(job.output.clone())),
        None => Ok(jobs),
    }
}

/// The files under the folder `root` that `is_input` accepts, in order of name; or `root` itself if it cannot be listed.
pub fn find(root: &Path, is_input: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    match collect(root, &is_input, &mut files) {
        Ok(()) if files.is_empty() => return Err(Error::Empty(root.into())),
        Ok(()) => files.sort(),
        Err(_) => files.push(root.into()),
    }
    Ok(files)
}

fn collect(folder: &Path, is_input: &impl Fn(&Path) -> bool, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        let wanted = if kind.is_dir() {
            collect(&path, is_input, files).is_err()
        } else {
            // Reading a pipe or a device could wait for ever. A broken link is a job, which will fail.
            is_input(&path) && (kind.is_file() || path.metadata().map_or(true, |target| target.is_file()))
        };
        if wanted {
            files.push(path);
        }
    }
    Ok(())
}
