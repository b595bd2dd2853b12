//! Deciding which files a conversion reads, and where each image goes.

use std::path::{Path, PathBuf};

use drypoint_codecs::batch::{self, FilePair};
use drypoint_codecs::encode::ImageFormat;
use drypoint_codecs::file;
use drypoint_svg::{self as svg, Loader};

use super::{Converted, Converter, Error, Fit, NamePattern, Series};

/// The inputs and the output of a conversion do not go together.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// There are several inputs, or a folder of them, and the output names only one file.
    #[error("a folder or several inputs need a folder for output, or {{name}} in it")]
    SeveralInputs,
    /// There are several sizes, and the output names only one file for each input.
    #[error("several sizes need a folder for output, or a pattern with a size in it")]
    SeveralSizes,
    /// There are several sizes, and no pattern can be made from the output's path.
    #[error("several sizes need an output in Unicode")]
    NotUnicode,
    /// No format was given, and this output's extension names none.
    #[error("the extension of {} names no image format", .0.display())]
    UnknownFormat(PathBuf),
    /// The inputs cannot be listed, or their outputs would collide.
    #[error(transparent)]
    Batch(#[from] batch::Error),
}

/// The SVG files to convert, and the names, sizes and format of their images. [`Converter::run`] carries it out.
#[derive(Debug)]
pub struct Plan {
    files: Vec<FilePair>,
    naming: Naming,
    sizes: Vec<Fit>,
    format: ImageFormat,
}

#[derive(Debug)]
enum Naming {
    /// There is one input, and its output was named directly.
    File,
    /// The inputs are mirrored under a folder.
    Folder,
    /// The `output` of each file is what `{name}` stands for.
    Pattern(NamePattern),
}

impl Plan {
    /// Plans a conversion as `drypoint draw` does. It lists folders, but reads and writes no file.
    ///
    /// `inputs` are SVG files, folders of them, or `-` for standard input. `output` is a file, a folder, a
    /// [`NamePattern`], or `-` for standard output. Each input is drawn at each of `sizes`. If `format` is `None`, the
    /// output's extension chooses it; folders and streams default to PNG.
    pub fn new(
        inputs: &[PathBuf],
        output: &Path,
        sizes: Vec<Fit>,
        format: Option<ImageFormat>,
    ) -> Result<Self, PlanError> {
        let only_file = match inputs {
            [input] if !input.is_dir() => Some(input),
            _ => None,
        };
        let pattern = NamePattern::parse(output);
        let has_name = pattern.as_ref().is_some_and(NamePattern::has_name);
        let lacks_size = sizes.len() > 1 && !pattern.as_ref().is_some_and(NamePattern::has_size);
        let names_a_file = file::is_standard_stream(output) || ImageFormat::of_path(output).is_ok();
        let is_folder = batch::is_folder(output) || (only_file.is_none() && !names_a_file && !has_name);
        if only_file.is_none() && !is_folder && !has_name {
            return Err(PlanError::SeveralInputs);
        }
        if lacks_size && !is_folder {
            return Err(PlanError::SeveralSizes);
        }

        let format = match format {
            Some(format) => format,
            None if is_folder => ImageFormat::default(),
            None => format_of_file(output)?,
        };
        let extension = format.extension();
        let pattern = if is_folder && (pattern.is_some() || sizes.len() > 1) {
            let stem = if lacks_size { "{name}-{width}x{height}" } else { "{name}" };
            Some(NamePattern::parse(&output.join(format!("{stem}.{extension}"))).ok_or(PlanError::NotUnicode)?)
        } else {
            pattern
        };
        let list = |folder, extension| {
            batch::plan(inputs, folder, svg::has_extension, |path: &Path| path.with_extension::<&str>(extension))
        };
        let (files, naming) = match (pattern, only_file) {
            (Some(pattern), Some(input)) if !pattern.has_name() => {
                (vec![FilePair { input: input.clone(), output: PathBuf::new() }], Naming::Pattern(pattern))
            }
            (Some(pattern), _) => (list(Path::new(""), "")?, Naming::Pattern(pattern)),
            (None, Some(input)) if !is_folder => {
                (vec![FilePair { input: input.clone(), output: output.into() }], Naming::File)
            }
            (None, _) => (list(output, extension)?, Naming::Folder),
        };
        Ok(Self { files, naming, sizes, format })
    }

    /// The number of SVG files to read.
    pub fn input_count(&self) -> usize {
        self.files.len()
    }

    /// The input and the output, if the plan converts one file to an output that was named directly.
    pub fn single_file(&self) -> Option<&FilePair> {
        self.files.first().filter(|_| matches!(self.naming, Naming::File))
    }

    /// The format of the images.
    pub fn format(&self) -> ImageFormat {
        self.format
    }
}

/// Standard output, devices and pipes take PNG unless their names say otherwise.
fn format_of_file(output: &Path) -> Result<ImageFormat, PlanError> {
    let is_stream =
        || file::is_standard_stream(output) || output.is_symlink() || (output.exists() && !output.is_file());
    let format = ImageFormat::of_path(output).ok().or_else(|| is_stream().then_some(ImageFormat::Png));
    format.ok_or_else(|| PlanError::UnknownFormat(output.into()))
}

impl Converter {
    /// Carries out `plan`. For each input, `done` is called with its path and the result for each size, on the thread
    /// that converted it. If the plan has no sizes, [`Settings::fit`](super::Settings::fit) is used.
    pub fn run(&mut self, loader: &Loader, plan: &Plan, done: impl Fn(&Path, Vec<Result<Converted, Error>>) + Sync) {
        let Plan { files, naming, sizes, format } = plan;
        let own_fit = self.settings.fit;
        let sizes = if sizes.is_empty() { &[own_fit][..] } else { sizes };
        self.settings.fit = sizes[0];
        match naming {
            Naming::File => done(&files[0].input, vec![self.convert(loader, &files[0], *format)]),
            Naming::Folder => self.convert_all(loader, files, *format, |file, image| done(&file.input, vec![image])),
            Naming::Pattern(names) => {
                let series = Series { sizes, names, format: *format };
                self.convert_series(loader, files, series, |file, images| done(&file.input, images));
            }
        }
        self.settings.fit = own_fit;
    }
}
