//! Where glslc's rules differ from Drypoint's.

use std::ops::Range;

use drypoint_spirv::Version;
use serde::{Deserialize, Serialize};

use super::directives::{self, GlslVersion};
use crate::{Diagnostic, Severity, Source, Stage};

/// The rules of shaderc's `glslc`, and those of its flags that [`Options`](super::Options) has no field for.
///
/// With these rules the target is Vulkan 1.0 unless it is named; no `#version` means 110; `#pragma shader_stage` comes
/// before a file's extension; `#include "x"` looks only beside its own file and in the include folders; the limits such
/// as `gl_MaxDrawBuffers` are glslc's; and optimising strips names, unless there is debug information.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Glslc {
    /// `-fauto-bind-uniforms`: assign the bindings that the source leaves out.
    pub auto_bind_uniforms: bool,
    /// `-fauto-map-locations`: assign the locations that the source leaves out.
    pub auto_map_locations: bool,
    /// `-fubo-binding-base` and the similar flags, in order. Each is for one stage, or for all.
    pub binding_bases: Vec<(Resource, Option<Stage>, u32)>,
    /// `-std`: a version and a profile, which may be empty, in place of the source's.
    pub version: Option<(u32, String)>,
    /// `--target-spv`: a version of SPIR-V in place of the target's newest.
    pub spirv: Option<Version>,
    /// `-Os`: optimise for size, not speed.
    pub for_size: bool,
    /// `-fpreserve-bindings`: the optimiser keeps descriptors that nothing uses.
    pub preserve_bindings: bool,
    /// `-finvert-y`: negate the y of a vertex shader's position.
    pub invert_y: bool,
    /// `-fhlsl-offsets`: pack the members of blocks as HLSL does.
    pub hlsl_offsets: bool,
}

/// The kinds of descriptor that have a binding base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are those of glslc's flags")]
pub enum Resource {
    Sampler,
    Texture,
    Image,
    Ubo,
    Ssbo,
    Uav,
}

impl Resource {
    pub(super) const ALL: [Self; 6] = [Self::Sampler, Self::Texture, Self::Image, Self::Ubo, Self::Ssbo, Self::Uav];
}

impl Glslc {
    /// What a source with no `#version` has.
    pub(super) fn default_version(&self) -> GlslVersion {
        GlslVersion::numbered(self.version.as_ref().map_or(110, |&(number, _)| number))
    }

    pub(super) fn binding_base(&self, resource: Resource, stage: Stage) -> u32 {
        let mut bases = self.binding_bases.iter();
        bases
            .rfind(|&&(kind, only, _)| kind == resource && only.is_none_or(|it| it == stage))
            .map_or(0, |&(.., base)| base)
    }

    /// The source with the `#version` of `-std` in place of its own, and a warning if the two differ.
    pub(super) fn force_version(&self, source: Source) -> (Source, Option<Diagnostic>) {
        let directives: Vec<_> = directives::scan(source.text()).collect();
        let Some(((number, profile), (_, directive))) = self.version.as_ref().zip(directives::version(&directives))
        else {
            return (source, None);
        };
        let (text, Range { start, end }) = (source.text(), directive.bytes.clone());
        let forced = format!("{number} {profile}");
        let words = text[start..end].split(|letter: char| !letter.is_ascii_alphanumeric());
        let is_meant = |word: &&str| matches!(*word, "es" | "core" | "compatibility") || word.parse::<u32>().is_ok();
        let own = words.filter(is_meant).take(2).collect::<Vec<_>>().join(" ");
        let warning = (own != forced.trim()).then(|| {
            Diagnostic::new(
                Severity::Warning,
                format!("the version is forced to be {}, while the source's is {own}", forced.trim()),
            )
        });
        let line_ends = "\n".repeat(directive.lines.len());
        (Source::new(source.path(), format!("{}#version {forced}{line_ends}{}", &text[..start], &text[end..])), warning)
    }
}
