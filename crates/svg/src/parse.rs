//! Bytes to usvg's tree, with the images that it links to or embeds. All of them share one file's limits.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use imagesize::ImageType;
use usvg::{FontResolver, ImageHrefResolver, ImageKind, Resolvers, Tree, roxmltree};

use super::lift::Lifted;
use super::links::Sandbox;
use super::report::{Report, lock};
use super::{Error, LimitError, Options, expansion, structure, unsupported, with_stack_for, xml};
use drypoint_codecs::file;

/// How deep SVG images may lie in SVG images.
const MAX_IMAGE_DEPTH: u32 = 8;

type Bytes = Arc<Vec<u8>>;

pub(super) struct Parser<'a> {
    options: &'a Options,
    fonts: &'a dyn FontResolver,
    report: &'a Report,
    spent: Mutex<Spent>,
}

/// What a file and its images have taken so far.
#[derive(Default)]
struct Spent {
    expansion_bytes: u64,
    linked_bytes: u64,
    image_pixels: u64,
    files: HashMap<PathBuf, Bytes>,
    /// The raster image that each link of the document has led to.
    linked_images: HashMap<String, ImageKind>,
    /// Equal images are kept once, so that they are counted and decoded once.
    images: HashSet<Bytes>,
}

impl<'a> Parser<'a> {
    pub fn new(options: &'a Options, fonts: &'a dyn FontResolver, report: &'a Report) -> Self {
        Self { options, fonts, report, spent: Mutex::default() }
    }

    /// The files that have been read.
    pub fn links(&self) -> Vec<PathBuf> {
        lock(&self.spent).files.keys().cloned().collect()
    }

    /// Parses a document that lies inside `depth` others.
    pub fn tree(&self, source: &str, lifted: Option<&Lifted>, sandbox: Sandbox, depth: u32) -> Result<Tree, Error> {
        let limits = &self.options.limits;
        let options = self.usvg_options(depth);
        let (text, paths) = lifted.map_or((source, &[][..]), |lifted| (&lifted.text, &lifted.paths));
        // Stand-ins move the columns, so the place of an error comes from the source.
        let document = xml::parse(text, limits).map_err(|error| match error {
            Error::Xml(_) if lifted.is_some() => xml::parse(source, limits).err().unwrap_or(error),
            error => error,
        })?;
        structure::check(&document, limits)?;
        unsupported::report(&document, self.report);

        let expanded = expansion::measure(&document, paths, options.style_sheet.as_deref(), limits)?;
        // An image is parsed anew for each use, so all of it is expansion.
        let growth =
            if depth == 0 { expanded.saturating_sub(source.len() as u64) } else { expanded.max(source.len() as u64) };
        spend(&mut lock(&self.spent).expansion_bytes, growth, limits.expansion_bytes, LimitError::Expansion)?;

        let image_href = ImageHrefResolver {
            resolve_data: Box::new(|kind, bytes, _, _| {
                self.resolve(|| self.image(bytes, &format!("an embedded image of type {kind}"), depth))
            }),
            resolve_string: Box::new(|link, _, _| self.resolve(|| self.linked_image(link, sandbox, depth))),
        };
        let resolvers = Resolvers { image_href, font: self.fonts };
        // usvg unwraps some results of arithmetic on a file's numbers. One such file must not end a batch.
        let tree = catch_unwind(AssertUnwindSafe(|| Tree::from_xmltree(&document, &options, &resolvers)));
        tree.map_err(|_| Error::Parser)?.map_err(|error| match error {
            usvg::Error::InvalidSize => Error::Size,
            usvg::Error::ParsingFailed(error) if error != roxmltree::Error::NodesLimitReached => Error::Xml(error),
            _ => LimitError::Elements(limits.depth).into(),
        })
    }

    fn usvg_options(&self, depth: u32) -> usvg::Options {
        let Options { dpi, viewport: [width, height], languages, stylesheet, fonts, limits, .. } = self.options;
        let defaults = usvg::Options::default();
        usvg::Options {
            dpi: *dpi,
            default_size: usvg::Size::from_wh(*width, *height).unwrap_or(defaults.default_size),
            languages: languages.clone(),
            style_sheet: stylesheet
                .as_ref()
                .filter(|_| depth == 0)
                .map(|css| css.trim_start_matches('\u{feff}').into()),
            font_family: fonts.default_family.clone().unwrap_or_else(|| "serif".into()),
            font_size: fonts.default_size,
            max_depth: limits.depth,
            ..defaults
        }
    }

    /// Answers one of usvg's requests for an image. It cannot be told of an error, so the report keeps that.
    fn resolve(&self, load: impl FnOnce() -> Result<Option<ImageKind>, Error>) -> Option<ImageKind> {
        if self.report.has_failed() {
            return None;
        }
        load().map_err(|error| self.report.fail(error)).ok()?
    }

    fn linked_image(&self, link: &str, sandbox: Sandbox, depth: u32) -> Result<Option<ImageKind>, Error> {
        if let Some(known) = lock(&self.spent).linked_images.get(link).filter(|_| depth == 0) {
            return Ok(Some(known.clone()));
        }
        let Some(path) = sandbox.find(link) else {
            let why = match depth {
                0 => "it is not a file under the SVG's own folder or one given with --allow-dir",
                _ => "an SVG image cannot link to other files",
            };
            self.report.warn(&format!("the image '{link}' is left out: {why}"));
            return Ok(None);
        };
        let known = lock(&self.spent).files.get(&path).cloned();
        let bytes = known.map_or_else(|| self.read(path), Ok)?;
        let image = self.image(bytes, &format!("the image '{link}'"), depth)?;
        // An SVG image is drawn anew for each use, so each must be counted.
        if let Some(raster) = image.as_ref().filter(|image| !matches!(image, ImageKind::SVG(_))) {
            lock(&self.spent).linked_images.insert(link.into(), raster.clone());
        }
        Ok(image)
    }

    fn read(&self, path: PathBuf) -> Result<Bytes, Error> {
        let (limit, mut spent) = (self.options.limits.file_bytes, lock(&self.spent));
        let bytes = Arc::new(file::read_at_most(&path, limit.saturating_sub(spent.linked_bytes).saturating_add(1))?);
        spend(&mut spent.linked_bytes, bytes.len() as u64, limit, LimitError::LinkedBytes)?;
        spent.files.insert(path, bytes.clone());
        Ok(bytes)
    }

    /// Goes by what the bytes are, as browsers do, and not by the type or the extension that they claim.
    fn image(&self, bytes: Bytes, name: &str, depth: u32) -> Result<Option<ImageKind>, Error> {
        let kind = match imagesize::image_type(&bytes) {
            Ok(ImageType::Png) => ImageKind::PNG,
            Ok(ImageType::Jpeg) => ImageKind::JPEG,
            Ok(ImageType::Gif) => ImageKind::GIF,
            Ok(ImageType::Webp) => ImageKind::WEBP,
            _ => return self.svg_image(&bytes, name, depth + 1),
        };
        let Some(size) = imagesize::blob_size(&bytes).ok().filter(|size| size.width > 0 && size.height > 0) else {
            self.report.omit(&format!("{name} cannot be decoded: its header is damaged"));
            return Ok(None);
        };
        let (limits, mut spent) = (&self.options.limits, lock(&self.spent));
        if let Some(known) = spent.images.get(&bytes) {
            return Ok(Some(kind(known.clone())));
        }
        let pixels = (size.width as u64).saturating_mul(size.height as u64);
        spend(&mut spent.image_pixels, pixels, limits.image_pixels, LimitError::ImagePixels)?;
        spent.images.insert(bytes.clone());
        Ok(Some(kind(bytes)))
    }

    fn svg_image(&self, bytes: &[u8], name: &str, depth: u32) -> Result<Option<ImageKind>, Error> {
        if depth > MAX_IMAGE_DEPTH {
            return Err(LimitError::ImageDepth(MAX_IMAGE_DEPTH).into());
        }
        let limits = &self.options.limits;
        match with_stack_for(limits, || self.tree(&xml::text(bytes, limits)?, None, Sandbox::CLOSED, depth)) {
            Ok(tree) => return Ok(Some(ImageKind::SVG(tree))),
            Err(error @ Error::Limit(_)) => return Err(error),
            Err(Error::Size) => self.report.warn(&format!("{name} has no area")),
            Err(_) => self.report.omit(&format!("{name} is not a valid PNG, JPEG, GIF, WebP or SVG file")),
        }
        Ok(None)
    }
}

fn spend(spent: &mut u64, amount: u64, limit: u64, error: fn(u64) -> LimitError) -> Result<(), LimitError> {
    *spent = spent.saturating_add(amount);
    if *spent > limit { Err(error(limit)) } else { Ok(()) }
}
