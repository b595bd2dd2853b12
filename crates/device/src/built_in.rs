//! Drypoint's built-in kernels, compiled ahead of time so that running them needs no C++ library.
//!
//! A crate describes each variant of its kernels as a [`Recipe`]. `cargo xtask kernels` compiles them into one
//! [`Archive`] for that crate, which is committed, and a test checks that it is up to date. An archive is a Brotli
//! stream of entries. Each entry is a key (a hash of its recipe), then the length and the bytes of its SPIR-V, then
//! those of its GLSL.
//!
//! This module is for Drypoint's crates alone: nothing checks a built-in kernel's module or its indices.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Mutex, OnceLock};

use brotli_decompressor::Decompressor;
use drypoint_spirv::Module;
use xxhash_rust::xxh3::Xxh3;

use crate::program::BuiltIn;
use crate::sync::lock;
use crate::{Program, Result};

/// The source and the options from which one kernel is compiled.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// The name of its file.
    pub name: &'static str,
    /// Its GLSL.
    pub text: &'static str,
    /// The name and the text of each file that it may include.
    pub headers: &'static [(&'static str, &'static str)],
    /// The name and the value of each macro.
    pub defines: Vec<(&'static str, String)>,
    /// True if its indices must be clamped after all, because the driver may end its loops early.
    pub clamps_indices: bool,
}

impl Recipe {
    /// A hash that is the same on every machine, whichever line endings the checkout has.
    fn key(&self) -> u128 {
        let mut hasher = Xxh3::new();
        let defines = self.defines.iter().map(|(name, value)| (*name, &value[..]));
        for (name, text) in self.headers.iter().copied().chain(defines).chain([(self.name, self.text)]) {
            for line in [name].into_iter().chain(text.lines()) {
                hasher.update(line.as_bytes());
                hasher.update(b"\n");
            }
        }
        hasher.update(&[self.clamps_indices.into()]);
        hasher.digest128()
    }

    fn program(&self, Compiled { spirv, glsl }: Compiled) -> Result<Program> {
        let built_in = BuiltIn { glsl, clamps_indices: self.clamps_indices };
        Program::from_built_in(self.name, Module::from_bytes(&spirv)?, built_in)
    }

    #[cfg(feature = "compiler")]
    fn compile(&self) -> Result<Compiled> {
        use drypoint_shader::{Options, Source};
        let options = Options {
            defines: self.defines.iter().map(|(name, value)| (name.to_string(), value.clone())).collect(),
            headers: self.headers.iter().map(|&(name, text)| Source::new(name, text)).collect(),
            ..Options::default()
        };
        let checked = Program::compile(&Source::new(self.name, self.text), &options)?;
        let spirv: Vec<u8> = checked.module().words().iter().flat_map(|word| word.to_le_bytes()).collect();
        let glsl = crate::gl::portable_glsl(&self.program(Compiled { spirv: spirv.clone(), glsl: String::new() })?)?;
        Ok(Compiled { spirv, glsl })
    }

    #[cfg(not(feature = "compiler"))]
    fn compile(&self) -> Result<Compiled> {
        let reason = "its source has changed since it was compiled; run `cargo xtask kernels`".into();
        Err(crate::Error::NotAKernel { name: self.name.into(), reason })
    }
}

#[derive(Clone)]
struct Compiled {
    spirv: Vec<u8>,
    glsl: String,
}

/// The compiled kernels of one crate.
pub struct Archive {
    compressed: &'static [u8],
    reader: OnceLock<Mutex<Reader>>,
}

/// Decompresses only as far as the entries that are asked for.
struct Reader {
    rest: Decompressor<&'static [u8]>,
    entries: HashMap<u128, Compiled>,
}

impl Reader {
    fn find(&mut self, key: u128) -> Option<Compiled> {
        while !self.entries.contains_key(&key) {
            let found = u128::from_le_bytes(self.bytes(size_of::<u128>())?.try_into().ok()?);
            let compiled = Compiled { spirv: self.part()?, glsl: String::from_utf8(self.part()?).ok()? };
            self.entries.insert(found, compiled);
        }
        self.entries.get(&key).cloned()
    }

    fn part(&mut self) -> Option<Vec<u8>> {
        let length = u32::from_le_bytes(self.bytes(size_of::<u32>())?.try_into().ok()?);
        self.bytes(length as usize)
    }

    fn bytes(&mut self, count: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; count];
        self.rest.read_exact(&mut bytes).ok().map(|()| bytes)
    }
}

impl Archive {
    /// Takes the contents of an archive's file.
    pub const fn new(compressed: &'static [u8]) -> Self {
        Self { compressed, reader: OnceLock::new() }
    }

    /// Returns the program for a recipe. If the recipe has been edited since the archive was made, it is compiled now,
    /// provided that this build has the compiler.
    pub fn program(&self, recipe: &Recipe) -> Result<Program> {
        const INPUT_BUFFER: usize = 16 << 10;
        let start = || Reader { rest: Decompressor::new(self.compressed, INPUT_BUFFER), entries: HashMap::new() };
        let found = lock(self.reader.get_or_init(|| Mutex::new(start()))).find(recipe.key());
        recipe.program(found.map_or_else(|| recipe.compile(), Ok)?)
    }
}

/// Compiles recipes into the uncompressed contents of an archive. Put the most used first, since an archive is
/// decompressed in order.
#[cfg(feature = "compiler")]
pub fn pack(recipes: impl IntoIterator<Item = Recipe>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for recipe in recipes {
        let Compiled { spirv, glsl } = recipe.compile()?;
        bytes.extend(recipe.key().to_le_bytes());
        for part in [&spirv, glsl.as_bytes()] {
            bytes.extend((part.len() as u32).to_le_bytes());
            bytes.extend(part);
        }
    }
    Ok(bytes)
}

/// This crate's own kernels.
pub fn recipes() -> Vec<Recipe> {
    vec![loop_cap_probe()]
}

/// The kernel behind [`Device::loop_cap`](crate::Device::loop_cap).
pub(crate) fn loop_cap_probe() -> Recipe {
    Recipe { name: "loop_cap.comp", text: include_str!("loop_cap.comp"), ..Recipe::default() }
}
