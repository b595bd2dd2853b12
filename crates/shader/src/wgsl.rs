//! Compiles WGSL to SPIR-V, with naga.

use drypoint_spirv::{Scalar, ScalarKind, ScalarValue, SpecConstant};
use naga::back::{PipelineConstants, pipeline_constants, spv};
use naga::valid::{Capabilities, ModuleInfo, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator};

use crate::{Compiled, Diagnostic, Error, Location, MAX_SOURCE_BYTES, Module, Options, Severity, Source};

/// naga recurses on nested expressions and statements, up to its own limits.
const STACK_BYTES: usize = 64 << 20;

/// An `override` declaration of WGSL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Override {
    /// Its name, type and `@id`. A declaration with no `@id` gets a number above the largest possible one. Its default
    /// is zero unless it is a literal.
    pub constant: SpecConstant,
    /// Whether the source gives it a value.
    pub has_default: bool,
}

/// Compiles every entry point of a WGSL module. It keeps its names.
///
/// Of the options, `defines` set `override` declarations by name; `preamble` goes after the text, where a declaration
/// serves as well as before it; and `target_env`, `debug_info` and `optimize` apply as they do to GLSL.
pub fn compile_wgsl(source: &Source, options: &Options) -> Result<Compiled, Error> {
    let source = with_preamble(source, options)?;
    let words = stacker::grow(STACK_BYTES, || {
        let (parsed, info) = parse(&source)?;
        let constants = options.defines.iter().map(|(name, value)| override_value(&source, &parsed, name, value));
        let constants = constants.collect::<Result<PipelineConstants, _>>()?;
        let (module, info) = pipeline_constants::process_overrides(&parsed, &info, None, &constants)
            .map_err(|error| failure(&source, causes(&error), None))?;
        write(&source, &module, &info, options)
    })?;
    let module = Module::from_words(words).map_err(|cause| Error::Module { file: source.name(), cause })?;
    Compiled::new(module).optimized(options, true)
}

/// The `override` declarations of a WGSL module. SPIR-V from naga has none left: they are set when it is compiled.
pub fn wgsl_overrides(source: &Source, options: &Options) -> Result<Vec<Override>, Error> {
    let source = with_preamble(source, options)?;
    let (module, _) = stacker::grow(STACK_BYTES, || parse(&source))?;
    let described = module.overrides.iter().zip(u32::from(u16::MAX) + 1..).filter_map(|((_, declared), spare_id)| {
        let naga::Scalar { kind, width } = module.types[declared.ty].inner.scalar()?;
        let scalar = match kind {
            naga::ScalarKind::Bool => Scalar { kind: ScalarKind::Bool, bits: 32 },
            naga::ScalarKind::Sint => Scalar { kind: ScalarKind::Signed, bits: 8 * u32::from(width) },
            naga::ScalarKind::Uint => Scalar { kind: ScalarKind::Unsigned, bits: 8 * u32::from(width) },
            _ => Scalar { kind: ScalarKind::Float, bits: 8 * u32::from(width) },
        };
        let bits = match declared.init.map(|value| &module.global_expressions[value]) {
            Some(&naga::Expression::Literal(naga::Literal::Bool(value))) => value.into(),
            Some(&naga::Expression::Literal(naga::Literal::U32(value))) => value,
            Some(&naga::Expression::Literal(naga::Literal::I32(value))) => value.cast_unsigned(),
            Some(&naga::Expression::Literal(naga::Literal::F32(value))) => value.to_bits(),
            _ => 0,
        };
        let default = ScalarValue { scalar, bits: bits.into() };
        let spec_id = declared.id.map_or(spare_id, u32::from);
        let constant = SpecConstant { spec_id, id: 0, name: declared.name.clone()?, scalar, default };
        Some(Override { constant, has_default: declared.init.is_some() })
    });
    Ok(described.collect())
}

fn with_preamble(source: &Source, options: &Options) -> Result<Source, Error> {
    source.check_is_text()?;
    if source.text().len() + options.preamble.len() > MAX_SOURCE_BYTES {
        return Err(Error::TooLong { file: source.name() });
    }
    let separator = if options.preamble.is_empty() { "" } else { "\n" };
    Ok(Source::new(source.path(), [source.text(), separator, &options.preamble].concat()).without_returns())
}

fn parse(source: &Source) -> Result<(naga::Module, ModuleInfo), Error> {
    let module = naga::front::wgsl::parse_str(source.text()).map_err(|error| {
        let labels =
            error.labels().map(|(_, label)| label).filter(|label| !label.is_empty() && *label != error.message());
        let message = [error.message()].into_iter().chain(labels.take(1)).chain(error.notes()).map(String::from);
        failure(source, message.collect(), error.labels().next().map(|(span, _)| span))
    })?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .subgroup_stages(ShaderStages::all())
        .subgroup_operations(SubgroupOperationSet::all())
        .validate(&module)
        // The last span and the last cause are the most particular.
        .map_err(|error| failure(source, causes(error.as_inner()), error.spans().last().map(|&(span, _)| span)))?;
    Ok((module, info))
}

/// A define as naga takes it: by the declaration's `@id` if it has one.
fn override_value(source: &Source, module: &naga::Module, name: &str, value: &str) -> Result<(String, f64), Error> {
    let mut declarations = module.overrides.iter().map(|(_, declared)| declared);
    let declared = declarations.find(|declared| declared.name.as_deref() == Some(name));
    let declared = declared.ok_or_else(|| failure(source, vec![format!("no `override` is named `{name}`")], None))?;
    let number = value.parse().ok().or_else(|| value.parse::<bool>().ok().map(f64::from));
    let number = number
        .ok_or_else(|| failure(source, vec![format!("the value of `{name}`, `{value}`, is not a number")], None))?;
    Ok((declared.id.map_or(name.into(), |id| id.to_string()), number))
}

fn write(source: &Source, module: &naga::Module, info: &ModuleInfo, options: &Options) -> Result<Vec<u32>, Error> {
    let (file_name, source_code) = (&source.name(), source.text());
    let version = options.target_env.unwrap_or(crate::TargetEnv::Vulkan1_1).spirv_version();
    let settings = spv::Options {
        lang_version: (version.major, version.minor),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        // As with GLSL, devices keep indices in range, and the sanitiser reports those that are not.
        bounds_check_policies: naga::proc::BoundsCheckPolicies::default(),
        force_loop_bounding: false,
        debug_info: options.debug_info.then_some(spv::DebugInfo {
            source_code,
            file_name,
            language: spv::SourceLanguage::WGSL,
        }),
        ..spv::Options::default()
    };
    spv::write_vec(module, info, &settings, None).map_err(|error| failure(source, causes(&error), None))
}

/// An error's innermost cause, and then each that wraps it.
fn causes(error: &(impl std::error::Error + 'static)) -> Vec<String> {
    let chain = std::iter::successors(error.source(), |&cause| cause.source());
    let mut messages: Vec<_> = [error.to_string()].into_iter().chain(chain.map(ToString::to_string)).collect();
    messages.reverse();
    messages
}

/// The error whose first message is what is wrong, and whose others add to it.
fn failure(source: &Source, messages: Vec<String>, span: Option<naga::Span>) -> Error {
    let locate = |bytes: std::ops::Range<usize>| {
        let before = source.text().get(..bytes.start)?;
        let (index, column) = (before.matches('\n').count(), bytes.start - before.rfind('\n').map_or(0, |at| at + 1));
        let lines: Vec<_> = source.text().lines().collect();
        let pick = |line: &str| line.floor_char_boundary(column)..line.floor_char_boundary(column + bytes.len());
        Some(Location::in_lines(source.name(), index + 1, &lines, index, pick))
    };
    let (message, rest) = messages.split_first().map_or(("", &[][..]), |(first, rest)| (first, rest));
    let diagnostic = Diagnostic {
        location: span.and_then(naga::Span::to_range).and_then(locate),
        help: (!rest.is_empty()).then(|| rest.join("; ")),
        ..Diagnostic::new(Severity::Error, message)
    };
    Error::Wgsl { file: source.name(), diagnostics: vec![diagnostic] }
}
