//! The masks of a COCO file: a file for each of its images.

use std::collections::HashMap;
use std::path::Path;

use crate::features::{AnnotatedImage, Features};
use crate::{MaskJob, Masker, PixelGrid, Rule};
use drypoint_codecs::batch;
use drypoint_codecs::npy::Dtype;
use drypoint_raster::threads;
use drypoint_scene::FillRule;
use drypoint_scene::kurbo::Point;

use super::write::{Content, FileError, write};

/// A set of annotated images, and the masks to write for each image.
#[derive(Clone, Copy, Debug)]
pub struct Dataset<'a> {
    /// The annotations and their images.
    pub features: &'a Features,
    /// The size that every image is resized to, or `None` to keep each image's own.
    pub size: Option<&'a PixelGrid>,
    /// How the value of a pixel is decided.
    pub rule: Rule,
    /// The fill rule for rings that cross themselves.
    pub fill_rule: FillRule,
    /// What a file holds. Any labels are those of all the annotations.
    pub content: Content<'a>,
    /// The type of a file's elements.
    pub element: Dtype,
}

impl Dataset<'_> {
    /// Writes the masks of the annotations with the indices `items`, which belong to `image`.
    pub fn write_image(
        &self,
        masker: &mut Masker,
        image: &AnnotatedImage,
        items: &[usize],
        path: &Path,
    ) -> Result<(), FileError> {
        let grid = self.size.cloned().map_or_else(|| PixelGrid::new(image.width, image.height), Ok)?;
        let grid = grid.stretched(Point::new(image.width.into(), image.height.into()))?;
        let own_labels;
        let content = match self.content {
            Content::Labels(all) => {
                own_labels = all.select(items);
                Content::Labels(&own_labels)
            }
            other => other,
        };
        let polygons = self.features.polygons.select(items.iter().copied());
        let job = MaskJob { polygons: &polygons, grid: &grid, rule: self.rule, fill_rule: self.fill_rule };
        write(masker, &job, content, self.element, path).map_err(|error| error.renumber(|item| items[item]))
    }

    /// Writes a file with this extension for each image, using one thread for each of `maskers`. `failed` is called for
    /// each image that fails, and the others continue.
    ///
    /// Nothing is written if two images would share an output, or if an image beside the `annotations` file would be
    /// replaced.
    pub fn write_folder(
        &self,
        maskers: &mut [Masker],
        annotations: &Path,
        folder: &Path,
        extension: &str,
        failed: impl Fn(&AnnotatedImage, FileError) + Sync,
    ) -> Result<(), FileError> {
        let images = self.features.images.as_deref().unwrap_or_default();
        let job = |image: &AnnotatedImage| batch::FilePair {
            input: annotations.with_file_name("").join(image.file_name.as_deref().unwrap_or_default()),
            output: folder.join(image.output_name(extension)),
        };
        let jobs: Vec<batch::FilePair> = images.iter().map(job).collect();
        let mut owners = HashMap::new();
        for (image, job) in images.iter().zip(&jobs) {
            if let Some(first) = owners.insert(&job.output, &image.id) {
                return Err(FileError::Clash { images: [first.clone(), image.id.clone()], output: job.output.clone() });
            } else if job.overwrites_input() {
                return Err(FileError::OwnImage(job.output.clone()));
            }
        }
        let work = images.iter().zip(self.features.by_image()?).zip(&jobs);
        threads::for_each(maskers, work, |masker, ((image, items), job)| {
            let created = job.create_output_folder().map_err(FileError::from);
            if let Err(error) = created.and_then(|()| self.write_image(masker, image, &items, &job.output)) {
                failed(image, error);
            }
        });
        Ok(())
    }
}
