//! A batch of polygons, with what their file says of them.

use super::coco::{AnnotatedImage, ImageId};
use super::record::FeatureRecord;
use super::{Error, contour, wkb};
use crate::Value;
use drypoint_scene::Polygons;
use std::collections::HashMap;

/// The features, annotations or shapes of a file, in their order.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Features {
    /// An item for each feature. One with no geometry is empty.
    pub polygons: Polygons,
    /// The images of a COCO file, or the one image of a LabelMe file.
    pub images: Option<Vec<AnnotatedImage>>,
    /// Whether coordinates are shares of the image's width and height, as YOLO's are.
    pub(super) is_normalised: bool,
    /// An entry for each item up to the last that is an annotation.
    annotations: Vec<Annotation>,
    /// An entry for each item up to the last that has the property that was asked for.
    #[cfg_attr(feature = "serde", serde(skip))]
    values: Vec<Value>,
}

/// What an annotation says beside its shape. Sizes are a width and a height.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Annotation {
    pub image_id: Option<ImageId>,
    /// Known if the file lists its images.
    pub image_size: Option<[u32; 2]>,
    /// That of its run lengths.
    pub bitmap_size: Option<[u32; 2]>,
    pub lacks_segmentation: bool,
}

impl From<Polygons> for Features {
    fn from(polygons: Polygons) -> Self {
        Self { polygons, ..Self::default() }
    }
}

impl Features {
    /// Adds one geometry, feature, annotation or shape.
    pub fn push(&mut self, record: FeatureRecord) -> Result<(), Error> {
        let item = self.polygons.len();
        record.add_to(&mut self.polygons)?;
        let (bitmap_size, lacks_segmentation) = (record.bitmap_size(), record.lacks_segmentation());
        let annotation = Annotation { image_id: record.image_id, image_size: None, bitmap_size, lacks_segmentation };
        if annotation != Annotation::default() {
            self.annotations.resize_with(item, Annotation::default);
            self.annotations.push(annotation);
        }
        if let Some(value) = record.value {
            self.set_last_value(value);
        }
        Ok(())
    }

    /// Adds a geometry in well-known binary: ISO's, or PostGIS's extended form.
    pub fn push_wkb(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let index = self.polygons.len();
        let mut item = self.polygons.item();
        wkb::read(bytes, &mut item).map_err(|cause| Error::Feature { index, cause })?;
        item.finish_or_leave_empty();
        Ok(())
    }

    /// Adds a contour as OpenCV finds it. Its points are the indices of pixels, and it has the pixels on its outline as
    /// well as those inside.
    pub fn push_contour(&mut self, pixels: &[[i32; 2]]) -> Result<(), Error> {
        let index = self.polygons.len();
        let rectangles = contour::rectangles(pixels).map_err(|cause| Error::Feature { index, cause })?;
        Ok(self.polygons.push_mosaic(rectangles)?)
    }

    pub(super) fn set_last_value(&mut self, value: Value) {
        self.values.resize(self.polygons.len() - 1, Value::Missing);
        self.values.push(value);
    }

    /// Each item's value of the property `key`, with which the features must have been read.
    pub fn values(&self, key: &str) -> Result<Vec<Value>, Error> {
        if self.values.is_empty() && !self.polygons.is_empty() {
            return Err(Error::NoSuchKey(key.into()));
        }
        let mut values = self.values.clone();
        values.resize(self.polygons.len(), Value::Missing);
        Ok(values)
    }

    /// Gives each annotation the size of its image, once both have been read.
    pub fn link_images(&mut self) -> Result<(), Error> {
        let Some(images) = &self.images else { return Ok(()) };
        self.annotations.resize_with(self.polygons.len(), Annotation::default);
        for (image, items) in images.iter().zip(self.by_image()?) {
            items.into_iter().for_each(|item| self.annotations[item].image_size = Some([image.width, image.height]));
        }
        Ok(())
    }

    /// For each of [`Self::images`], the indices of its annotations.
    pub fn by_image(&self) -> Result<Vec<Vec<usize>>, Error> {
        let images = self.images.as_deref().unwrap_or_default();
        let mut positions = HashMap::new();
        for (position, image) in images.iter().enumerate() {
            if positions.insert(&image.id, position).is_some() {
                return Err(Error::SharedId(image.id.clone()));
            }
        }
        let mut groups = vec![Vec::new(); images.len()];
        for index in 0..self.polygons.len() {
            let (annotation, fault) = (self.annotation(index), |cause| Error::Feature { index, cause });
            let position = match &annotation.image_id {
                Some(id) => *positions.get(id).ok_or_else(|| fault(format!("no image has the id {id}")))?,
                None if images.len() == 1 => 0,
                None => return Err(fault("it has no image_id".into())),
            };
            let AnnotatedImage { width, height, .. } = images[position];
            if let Some([columns, rows]) = annotation.bitmap_size.filter(|&size| size != [width, height]) {
                let cause = format!("its run lengths are for {columns} x {rows}, but its image is {width} x {height}");
                return Err(fault(cause));
            }
            groups[position].push(index);
        }
        Ok(groups)
    }

    /// The largest number of annotations that one image has. If the file lists no images, it is the number of features.
    pub fn most_in_one_image(&self) -> Result<usize, Error> {
        if self.images.is_none() {
            return Ok(self.polygons.len());
        }
        Ok(self.by_image()?.iter().map(Vec::len).max().unwrap_or(0))
    }

    /// A copy of some items, without the list of images and the values. Panics if one does not exist.
    pub fn select(&self, items: &[usize]) -> Self {
        let annotated = if self.annotations.is_empty() { &[] } else { items };
        Self {
            polygons: self.polygons.select(items.iter().copied()),
            is_normalised: self.is_normalised,
            annotations: annotated.iter().map(|&item| self.annotation(item).clone()).collect(),
            ..Self::default()
        }
    }

    pub(super) fn annotation(&self, item: usize) -> &Annotation {
        const NONE: &Annotation =
            &Annotation { image_id: None, image_size: None, bitmap_size: None, lacks_segmentation: false };
        self.annotations.get(item).unwrap_or(NONE)
    }
}
