//! The fonts that are installed on this machine, and the aliases that it is configured with.
//!
//! Scanning them takes longer than drawing a usual file, so the result is kept in the user's cache folder. A cache that
//! cannot be read or written only costs that time.

use std::env;
use std::path::PathBuf;

use drypoint_cache::{Cache, CacheKey};
use fontconfig_parser::FontConfig;
use serde::{Deserialize, Serialize};

use crate::index::Index;

/// Changes whenever the layout of [`SystemFonts`] does.
const CACHE_VERSION: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct SystemFonts {
    pub index: Index,
    /// Names in lower case, each with the installed families that fontconfig prefers for it, best first.
    pub aliases: Vec<(String, Vec<String>)>,
}

impl SystemFonts {
    pub fn load() -> Self {
        let Some(cache) = Cache::user() else { return Self::scan() };
        // The key holds all that decides where fonts are looked for.
        let key =
            CacheKey::new(&("fonts", CACHE_VERSION, fontconfig_file(), env::home_dir(), variable("XDG_DATA_HOME")));
        let cached = cache.get(key).and_then(|bytes| postcard::from_bytes::<Self>(&bytes).ok());
        cached.filter(|fonts| fonts.index.is_current()).unwrap_or_else(|| {
            let fonts = Self::scan();
            if let Ok(bytes) = postcard::to_allocvec(&fonts) {
                cache.put(key, &bytes);
            }
            fonts
        })
    }

    fn scan() -> Self {
        let mut fonts = Self::default();
        let mut config = FontConfig::default();
        let main_file = fontconfig_file();
        let _ = config.merge_config(&main_file);
        for path in config.config_files.iter().chain([&main_file, &main_file.with_file_name("conf.d")]) {
            fonts.index.watch(path);
        }
        let configured: Vec<PathBuf> = config.dirs.iter().map(|folder| expand_home(&folder.path)).collect();
        fonts.index.add_folders(&if configured.is_empty() { usual_folders() } else { configured });

        let installed = || fonts.index.faces.iter().flat_map(|face| &face.families);
        for mut alias in config.aliases {
            alias.prefer.retain(|family| installed().any(|known| known.eq_ignore_ascii_case(family)));
            let name = alias.alias.to_lowercase();
            match fonts.aliases.iter_mut().find(|(known, _)| *known == name) {
                Some((_, families)) => families.append(&mut alias.prefer),
                None if !alias.prefer.is_empty() => fonts.aliases.push((name, alias.prefer)),
                None => {}
            }
        }
        fonts
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn fontconfig_file() -> PathBuf {
    variable("FONTCONFIG_FILE").unwrap_or_else(|| "/etc/fonts/fonts.conf".into())
}

fn expand_home(path: &std::path::Path) -> PathBuf {
    path.strip_prefix("~").ok().zip(env::home_dir()).map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

/// Where each operating system keeps its fonts, for machines with no fontconfig.
fn usual_folders() -> Vec<PathBuf> {
    if cfg!(windows) {
        let system = variable("SYSTEMROOT").map(|root| root.join("Fonts"));
        let user = variable("LOCALAPPDATA").map(|root| root.join(r"Microsoft\Windows\Fonts"));
        return system.into_iter().chain(user).collect();
    }
    let folders: &[&str] = if cfg!(target_os = "macos") {
        &["/System/Library/Fonts", "/Library/Fonts", "/Network/Library/Fonts", "~/Library/Fonts"]
    } else {
        &["/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"]
    };
    folders.iter().map(|folder| expand_home(folder.as_ref())).collect()
}
