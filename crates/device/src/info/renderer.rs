//! Parses the vendor, model and family out of a driver's renderer string.

use std::fmt;

use serde::{Serialize, Serializer};

/// The maker of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are the makers'")]
pub enum Vendor {
    Nvidia,
    /// Radeon, Instinct, and Samsung's Xclipse.
    Amd,
    Intel,
    Apple,
    /// Adreno.
    Qualcomm,
    /// Mali and Immortalis.
    Arm,
    PowerVr,
    /// A renderer that runs on the CPU.
    Software,
    Unknown,
}

impl fmt::Display for Vendor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Nvidia => "NVIDIA",
            Self::Amd => "AMD",
            Self::Intel => "Intel",
            Self::Apple => "Apple",
            Self::Qualcomm => "Qualcomm",
            Self::Arm => "Arm",
            Self::PowerVr => "PowerVR",
            Self::Software => "software",
            Self::Unknown => "unknown",
        })
    }
}

impl Serialize for Vendor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The hardware that a renderer string describes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gpu {
    /// The maker.
    pub vendor: Vendor,
    /// The product, without the maker's name and the driver's notes: `Mali-G720`, `GeForce RTX 4090`.
    pub model: Option<String>,
    /// The series or architecture, where the model's number gives it: `Adreno 700`, `Valhall`, `Apple M`.
    pub family: Option<String>,
}

/// The words that mark each vendor. Software is first, since it may name the host's processor too.
const MARKS: [(Vendor, &[&str]); 8] = [
    (Vendor::Software, &["llvmpipe", "lavapipe", "softpipe", "swiftshader", "swrast", "software", "basic"]),
    (Vendor::Qualcomm, &["adreno", "qualcomm"]),
    (Vendor::Arm, &["mali", "mali400", "mali450", "immortalis"]),
    (Vendor::PowerVr, &["powervr"]),
    (Vendor::Nvidia, &["nvidia", "geforce", "quadro", "tesla", "tegra"]),
    (Vendor::Amd, &["amd", "radeon", "ati", "xclipse"]),
    (Vendor::Intel, &["intel"]),
    (Vendor::Apple, &["apple"]),
];

/// Words that are no part of a model's name.
const NOISE: [&str; 11] =
    ["nvidia", "amd", "ati", "intel", "apple", "samsung", "mesa", "dri", "opengl", "engine", "gpu"];

/// Valhall's models with two digits. The others with two are Bifrost.
const EARLY_VALHALL: [u32; 4] = [57, 68, 77, 78];

impl Gpu {
    /// Reads a renderer string of OpenGL, or a device name of Vulkan or CUDA.
    ///
    /// ```
    /// let gpu = drypoint_device::Gpu::parse("Mali-G720 MC7");
    /// assert_eq!((gpu.model.as_deref(), gpu.family.as_deref()), (Some("Mali-G720"), Some("5th generation")));
    /// ```
    pub fn parse(renderer: &str) -> Self {
        let text =
            ["(R)", "(r)", "(TM)", "(tm)"].iter().fold(renderer.to_owned(), |text, mark| text.replace(mark, " "));
        let text = unwrapped(&text);
        let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let position =
            |marks: &[&str]| words.iter().position(|word| marks.iter().any(|m| m.eq_ignore_ascii_case(word)));
        let marked = MARKS.iter().find_map(|&(vendor, marks)| Some((vendor, &words[position(marks)?..])));
        let (vendor, from_mark) = marked.unwrap_or_else(|| (by_chip_name(text), &words));
        let numbered = match vendor {
            Vendor::Qualcomm => adreno(from_mark),
            Vendor::Arm => mali(from_mark),
            _ => None,
        };
        let family = match vendor {
            Vendor::Apple => apple_family(from_mark),
            Vendor::PowerVr => powervr_family(from_mark),
            _ => None,
        };
        let (model, family) = numbered.map_or((product(text), family), |(model, family)| (Some(model), Some(family)));
        Self { vendor, model: model.filter(|_| vendor != Vendor::Unknown), family }
    }
}

/// Extracts the underlying GPU's name from a translation layer's string: `zink Vulkan 1.3(NAME)`, `D3D12 (NAME)` or
/// `ANGLE (VENDOR, NAME, API)`.
fn unwrapped(text: &str) -> &str {
    let is_layer = ["zink", "D3D12", "Microsoft Direct3D12", "virgl", "Virtio-GPU", "ANGLE", "Vulkan "];
    match text.split_once('(') {
        Some((layer, inner)) if is_layer.iter().any(|name| layer.starts_with(name)) => {
            let inner = inner.rsplit_once(')').map_or(inner, |(inner, _)| inner);
            let name = if layer.starts_with("ANGLE") { inner.split(", ").nth(1).unwrap_or(inner) } else { inner };
            unwrapped(name.trim_start_matches("ANGLE Metal Renderer: "))
        }
        _ => text,
    }
}

/// Mesa's Nouveau and Freedreno give only a chip's name: `NV137`, `FD630`.
fn by_chip_name(text: &str) -> Vendor {
    let has_number_after = |prefix| text.strip_prefix(prefix).is_some_and(|rest| u32::from_str_radix(rest, 16).is_ok());
    match () {
        () if has_number_after("NV") => Vendor::Nvidia,
        () if has_number_after("FD") => Vendor::Qualcomm,
        () => Vendor::Unknown,
    }
}

/// The name before the driver's notes, without the maker.
fn product(text: &str) -> Option<String> {
    let name = text.split(['(', '/', ',']).next()?.split_whitespace();
    let words = name.take_while(|word| !word.starts_with("Direct3D"));
    let words: Vec<_> = words.filter(|word| !NOISE.iter().any(|noise| noise.eq_ignore_ascii_case(word))).collect();
    (!words.is_empty()).then(|| words.join(" "))
}

/// Cuts a word such as `G78AE` into its leading letters and the number after them.
fn designation(word: &str) -> Option<(&str, u32)> {
    let (letters, rest) = word.split_at(word.find(|c: char| c.is_ascii_digit())?);
    Some((letters, rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?))
}

/// The model and family of an Adreno: `Adreno 740`, `Adreno X1-85`, `FD630`.
fn adreno(words: &[&str]) -> Option<(String, String)> {
    let at = words.iter().position(|word| designation(word).is_some())?;
    match designation(words[at])? {
        ("X", series) => {
            let model: Vec<_> =
                words[at..].iter().take(2).copied().filter(|word| designation(word).is_some()).collect();
            Some((format!("Adreno {}", model.join("-")), format!("Adreno X{series}")))
        }
        (letters, number @ 100..1000) => {
            Some((format!("Adreno {}", &words[at][letters.len()..]), format!("Adreno {}", number / 100 * 100)))
        }
        _ => None,
    }
}

/// The model and architecture of a Mali or an Immortalis.
fn mali(words: &[&str]) -> Option<(String, String)> {
    let (brand, model) = match *words {
        [joined, ..] if designation(joined).is_some() => joined.split_at(designation(joined)?.0.len()),
        [brand, model, ..] => (brand, model),
        _ => return None,
    };
    let family = match designation(model)? {
        ("", _) => "Utgard",
        ("T", _) => "Midgard",
        ("G", ..10) => "5th generation",
        ("G", number @ ..100) if !EARLY_VALHALL.contains(&number) => "Bifrost",
        // Of three digits, the last two count generations: 10 and 15 are Valhall, and 20 starts the fifth.
        ("G", number) if number < 100 || number % 100 < 20 => "Valhall",
        ("G", _) => "5th generation",
        _ => return None,
    };
    Some((format!("{brand}-{model}"), family.into()))
}

fn apple_family(words: &[&str]) -> Option<String> {
    let (series, _) = designation(words.get(1)?)?;
    matches!(series, "A" | "M").then(|| format!("Apple {series}"))
}

fn powervr_family(words: &[&str]) -> Option<String> {
    words.iter().find_map(|&word| match (word.as_bytes(), designation(word)) {
        ([b'S', b'G', b'X', ..], _) => Some("Series5".into()),
        (&[series @ b'A'..=b'E', b'X', _], _) => Some(format!("{}-Series", char::from(series))),
        ([b'G', ..], Some((_, number @ 1000..10_000))) => Some(format!("Series{}", number / 1000)),
        _ => None,
    })
}
