//! The shader tools on files: reading a module in any form, and compiling many at once.

use std::collections::HashMap;
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use drypoint_codecs::batch::{self, FilePair};
use drypoint_codecs::file;
use drypoint_raster::threads;
use drypoint_shader::{Compiled, Diagnostic, InputKind, Options, Source, depfile_rule, glsl_version, stage_of_path};

/// The largest file that the shader tools read.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// A shader file could not be read, compiled or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    File(#[from] file::Error),
    #[error(transparent)]
    Shader(#[from] drypoint_shader::Error),
    #[error("{} is larger than the limit of {} MiB", file::input_name(path), MAX_FILE_BYTES >> 20)]
    TooLarge { path: PathBuf },
    #[error("{} is source text, and the output would replace it", path.display())]
    ReplacesSource { path: PathBuf },
}

/// The result of compiling one file in [`compile_all`].
#[derive(Clone, Debug)]
pub struct Built {
    /// The compiler's warnings.
    pub warnings: Vec<Diagnostic>,
    /// The file's rule in a dependency file for Make or Ninja.
    pub depfile_rule: Vec<u8>,
    /// Whether the module came from the cache.
    pub from_cache: bool,
}

/// Reads a file or standard input. Returns the name to use for it in messages, and its contents.
pub fn read(path: &Path) -> Result<(&Path, Vec<u8>), Error> {
    let bytes = file::read_at_most(path, MAX_FILE_BYTES + 1)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::TooLarge { path: path.into() });
    }
    Ok((if file::is_standard_stream(path) { Path::new("<stdin>") } else { path }, bytes))
}

/// Reads a binary module, assembly text, GLSL or WGSL from a file or from standard input.
pub fn load(path: &Path, options: &Options) -> Result<Compiled, Error> {
    let (name, bytes) = read(path)?;
    Ok(drypoint_shader::load(name, &bytes, options)?)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted))
}

/// Lists the shader files among `inputs`. A folder is searched for modules, assembly text and source files.
pub fn find(inputs: &[PathBuf]) -> Result<Vec<PathBuf>, batch::Error> {
    let accepts = |path: &Path| {
        stage_of_path(path).is_some() || ["spv", "spvasm", "wgsl"].iter().any(|it| has_extension(path, it))
    };
    Ok(inputs.iter().map(|root| batch::find(root, accepts)).collect::<Result<Vec<_>, _>>()?.concat())
}

/// Pairs each input with its output, for [`compile_all`]. `output` may be a file if there is one input file, and
/// otherwise is a folder.
///
/// In a folder, `a.frag` and `a.frag.glsl` become `a.frag.spv`, and `a.wgsl` becomes `a.spv`. Plain `.glsl` files in an
/// input folder are assumed to be headers and are skipped, unless the options name a stage.
pub fn plan(inputs: &[PathBuf], output: &Path, options: &Options) -> Result<Vec<FilePair>, batch::Error> {
    let accepts = |path: &Path| {
        stage_of_path(path).is_some()
            || has_extension(path, "wgsl")
            || (options.stage.is_some() && has_extension(path, "glsl"))
    };
    let rename = |path: &Path| {
        let names_stage = stage_of_path(path).is_some() && !has_extension(path, "glsl");
        if names_stage { path.with_added_extension("spv") } else { path.with_extension("spv") }
    };
    match inputs {
        [input] if !input.is_dir() && !batch::is_folder(output) => {
            Ok(vec![FilePair { input: input.clone(), output: output.into() }])
        }
        _ => batch::plan(inputs, output, accepts, rename),
    }
}

/// Does `work` on each item, on at most `limit` threads (by default, all), and returns the results in order. `path`
/// gives the shader file that an item's work loads.
#[doc(hidden)]
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    path: impl Fn(&T) -> &Path + Sync,
    limit: Option<NonZeroUsize>,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut workers = vec![(); limit.map_or_else(threads::available, usize::from).min(items.len()).max(1)];
    let mut versions = vec![None; items.len()];
    if items.len() > workers.len() && workers.len() > 1 {
        let peek = |_: &mut (), (item, version): (&T, &mut _)| *version = peek_at_version(path(item));
        threads::for_each(&mut workers, items.iter().zip(&mut versions), peek);
    }
    // The first shader of a version takes a hundred times as long as the rest, which wait for it. So the firsts go
    // first, side by side, and then each version's others in the order in which they are likely to be ready.
    let mut ranks = HashMap::new();
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let mut queue: Vec<_> = (items.iter().zip(&mut results).zip(versions))
        .map(|(job, version)| {
            let (is_later, next_rank) = (ranks.contains_key(&version), ranks.len());
            ((is_later, *ranks.entry(version).or_insert(next_rank)), job)
        })
        .collect();
    queue.sort_by_key(|&(order, _)| order);
    threads::for_each(&mut workers, queue.into_iter(), |(), (_, (item, result))| *result = Some(work(item)));
    results.into_iter().flatten().collect()
}

/// Only a regular file can be read twice.
fn peek_at_version(path: &Path) -> Option<u32> {
    const HEAD_BYTES: u64 = 4096;
    let is_glsl_file = stage_of_path(path).is_some() && path.is_file() && !file::is_descriptor(path);
    let head = is_glsl_file.then(|| file::read_at_most(path, HEAD_BYTES))?.ok()?;
    glsl_version(&Source::from_bytes(path, &head))
}

/// Replacing a file makes the file system flush it, which takes longer than compiling a usual shader. An output
/// that is already right needs only a new time, for Make.
fn touch_if_same(path: &Path, bytes: &[u8]) -> bool {
    let is_same = || path.is_file() && file::read_at_most(path, bytes.len() as u64 + 1).is_ok_and(|old| old == bytes);
    let touch = || File::options().write(true).open(path)?.set_modified(SystemTime::now());
    !file::is_descriptor(path) && is_same() && touch().is_ok()
}

/// Compiles each input to its output, in parallel. If a file fails, its output is left unchanged and the others
/// continue.
pub fn compile_all(jobs: &[FilePair], options: &Options, threads: Option<NonZeroUsize>) -> Vec<Result<Built, Error>> {
    in_parallel(
        jobs,
        |job| &job.input,
        threads,
        |job| {
            let (name, bytes) = read(&job.input)?;
            if job.overwrites_input() && InputKind::of(name, &bytes) != InputKind::Binary {
                return Err(Error::ReplacesSource { path: job.input.clone() });
            }
            let Compiled { module, warnings, includes, from_cache } = drypoint_shader::load(name, &bytes, options)?;
            let bytes = module.to_bytes();
            if !touch_if_same(&job.output, &bytes) {
                job.write(&bytes)?;
            }
            let inputs = [&job.input].into_iter().filter(|input| !file::is_standard_stream(input)).chain(&includes);
            Ok(Built { warnings, depfile_rule: depfile_rule(&job.output, inputs.map(PathBuf::as_path)), from_cache })
        },
    )
}
