//! A bounded cache of byte strings on disk, which any number of threads and processes may share.
//!
//! An entry is one file, named after its key, that holds a checksum and then the value. It is written under a temporary
//! name and renamed, so a reader sees all of it or none. A damaged entry fails its checksum and counts as a miss.
//! Failures of the cache are never errors: the caller just does the work again.

use std::fs::{self, DirBuilder, File};
use std::hash::Hash;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fmt};

use xxhash_rust::xxh3::{Xxh3, xxh3_128_with_seed};

/// Only files with this extension are ever removed, whatever else the folder holds.
const EXTENSION: &str = "drypoint-cache";
const CHECKSUM_BYTES: usize = size_of::<u128>();
/// What a small file takes on disk.
const BLOCK_BYTES: u64 = 4096;
/// The folder is measured about this many times while as many bytes as the limit are written. It is then cut to three
/// quarters of the limit, so the chance that it passes the limit before the next time is e^-16.
const TRIMS_PER_LIMIT: u64 = 64;

/// A 128-bit hash of everything that a cached value depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct CacheKey(u128);

impl CacheKey {
    /// Hashes `inputs`: usually a tuple that starts with the kind of value and the version of whatever makes it.
    pub fn new(inputs: &(impl Hash + ?Sized)) -> Self {
        let mut hasher = Xxh3::new();
        inputs.hash(&mut hasher);
        Self(hasher.digest128())
    }

    fn checksum(self, value: &[u8]) -> [u8; CHECKSUM_BYTES] {
        xxh3_128_with_seed(value, self.0 as u64).to_le_bytes()
    }
}

impl fmt::Display for CacheKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

/// A folder of cached values, from which the least recently used are removed as it nears its limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    folder: PathBuf,
    limit_bytes: u64,
}

impl Cache {
    /// The limit of [`Cache::user`], unless `DRYPOINT_CACHE_MB` gives another.
    pub const DEFAULT_LIMIT_BYTES: u64 = 128 << 20;

    /// A cache in `folder`, which is made when the first value is stored.
    pub fn new(folder: impl Into<PathBuf>, limit_bytes: u64) -> Self {
        Self { folder: folder.into(), limit_bytes }
    }

    /// The user's cache: `DRYPOINT_CACHE_DIR`, else `drypoint` in `XDG_CACHE_HOME` or in `~/.cache`.
    /// `None` if there is no such place, or `DRYPOINT_CACHE_MB` is 0.
    pub fn user() -> Option<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let folder = variable("DRYPOINT_CACHE_DIR").or_else(|| Some(shared()?.join("drypoint")))?;
        let mebibytes = env::var("DRYPOINT_CACHE_MB").ok().and_then(|text| text.parse::<u64>().ok());
        let limit_bytes = mebibytes.map_or(Self::DEFAULT_LIMIT_BYTES, |mebibytes| mebibytes.saturating_mul(1 << 20));
        (limit_bytes > 0).then_some(Self { folder, limit_bytes })
    }

    /// The folder that holds the entries.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn path(&self, key: CacheKey) -> PathBuf {
        self.folder.join(format!("{key}.{EXTENSION}"))
    }

    /// The value last stored under `key`, if it is still there and whole.
    pub fn get(&self, key: CacheKey) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)).ok()?;
        let mut checksum = [0; CHECKSUM_BYTES];
        let mut value = Vec::with_capacity(file.metadata().ok()?.len().min(self.limit_bytes) as usize);
        file.read_exact(&mut checksum).ok()?;
        (&file).take(self.limit_bytes).read_to_end(&mut value).ok()?;
        // The modification time records the last use. Failing to set it is ignored, so a read-only cache still works.
        let _ = file.set_modified(SystemTime::now());
        (checksum == key.checksum(&value)).then_some(value)
    }

    /// Stores `value` under `key`, if the disk allows and it takes no more than a quarter of the limit.
    pub fn put(&self, key: CacheKey, value: &[u8]) {
        let cost = on_disk((CHECKSUM_BYTES + value.len()) as u64);
        if cost > self.limit_bytes / 4 {
            return;
        }
        let checksum = key.checksum(value);
        // The checksum serves as a random number, so that processes need share no count of the bytes written.
        if (u128::from_le_bytes(checksum) as u64) % (self.limit_bytes / TRIMS_PER_LIMIT) < cost {
            let _ = self.trim();
        }
        let _ = self.write(key, &[&checksum, value].concat());
    }

    fn write(&self, key: CacheKey, entry: &[u8]) -> io::Result<()> {
        // The temporary file has the entries' extension, so that one left behind by a killed process is eventually
        // removed.
        let suffix = format!(".{EXTENSION}");
        let create = || tempfile::Builder::new().suffix(&suffix).tempfile_in(&self.folder);
        let mut draft = create().or_else(|_| create_private_folder(&self.folder).and_then(|()| create()))?;
        draft.write_all(entry)?;
        draft.persist(self.path(key))?;
        Ok(())
    }

    fn trim(&self) -> io::Result<()> {
        let described = fs::read_dir(&self.folder)?.filter_map(|entry| {
            let path =
                Some(entry.ok()?.path()).filter(|path| path.extension().is_some_and(|found| found == EXTENSION))?;
            let metadata = fs::metadata(&path).ok()?;
            Some((metadata.modified().ok()?, on_disk(metadata.len()), path))
        });
        let mut entries: Vec<_> = described.collect();
        entries.sort_unstable();
        let mut kept = 0;
        for (_, cost, path) in entries.into_iter().rev() {
            kept += cost;
            if kept > self.limit_bytes / 4 * 3 {
                // Another process may have removed it first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn on_disk(bytes: u64) -> u64 {
    bytes.next_multiple_of(BLOCK_BYTES)
}

/// Entries can hold the user's source text.
fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
