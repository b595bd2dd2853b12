//! The value that each item gets in a label image, checked against the image's type.

use crate::number::{CellValue, Scalar, with_scalar};
use crate::{Error, Items, MaskJob, Masker, Warning};
use drypoint_codecs::npy::Dtype;
use std::collections::HashMap;

/// An item's label, as a file or a table gives it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// The item is left out.
    #[default]
    Missing,
    /// A number, or a boolean as 0 or 1.
    Number(CellValue),
    /// A number written as text, such as the county code `"06037"`, or the name of a class.
    Text(String),
}

/// How the labels of items that share a pixel are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Merge {
    /// The label of the last item is kept.
    #[default]
    Replace,
    /// They are added. This is done on the CPU, whatever the masker's device.
    Add,
}

/// What the pixels of a label image hold before any item is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Background {
    /// Zero. It is then an error for an item to have the label 0, because it could not be seen.
    #[default]
    Unstated,
    /// This number. An item may have it too.
    Number(CellValue),
    /// The values that are already in the image.
    Existing,
}

/// How values become labels.
#[derive(Clone, Copy, Debug, Default)]
pub struct LabelOptions<'a> {
    /// The type of the label image. By default it is `i32` if there are `classes`, and otherwise `value_dtype`.
    /// With neither, it is `i64` if all the values are integers, and otherwise `f64`. If the background is NaN or a
    /// fraction, `f64` replaces a default that is not a floating-point type.
    pub element: Option<Dtype>,
    /// The type of the array or column that the values come from, if it is known.
    pub value_dtype: Option<Dtype>,
    /// The value of pixels that no item covers.
    pub background: Background,
    /// How labels are combined where items overlap.
    pub merge: Merge,
    /// Class names. If this is not empty, each value must be one of them, and its label is its position in the list,
    /// counted from 1.
    pub classes: &'a [String],
}

/// A label for each item. Every label is known to fit the type of the label image.
#[derive(Clone, Debug)]
pub struct Labels {
    element: Dtype,
    background: Background,
    merge: Merge,
    /// `None` for an item that is left out.
    numbers: Vec<Option<CellValue>>,
    /// Whether they stand for positions, which a selection of items counts afresh.
    is_numbered: bool,
}

impl Labels {
    /// Makes labels from a value for each item. A floating-point type may round a fraction. Any other value that does
    /// not fit the type is an error.
    pub fn new(values: impl IntoIterator<Item = Value>, options: &LabelOptions) -> Result<Self, Error> {
        let LabelOptions { element, value_dtype, background, merge, classes } = *options;
        let classes: HashMap<&str, i128> = classes.iter().map(String::as_str).zip(1..).collect();
        let numbers = values.into_iter().enumerate().map(|(item, value)| to_number(item, value, &classes));
        let numbers: Vec<Option<CellValue>> = numbers.collect::<Result<_, _>>()?;
        let stated = if let Background::Number(number) = background { Some(number) } else { None };
        let element = element.unwrap_or_else(|| {
            let is_whole = numbers.iter().chain([&stated]).all(|number| !matches!(number, Some(CellValue::Float(_))));
            let needs_float = matches!(stated, Some(CellValue::Float(float)) if float.fract() != 0.0);
            match if classes.is_empty() { value_dtype } else { Some(Dtype::I32) } {
                Some(dtype @ (Dtype::F16 | Dtype::F32)) => dtype,
                Some(dtype) if !needs_float => dtype,
                None if is_whole => Dtype::I64,
                _ => Dtype::F64,
            }
        });

        let fits = |number: CellValue| with_scalar!(element, T => T::for_label(number).is_some());
        if let Some(number) = stated.filter(|&number| !fits(number)) {
            return Err(Error::Background { label: number.to_string(), element });
        }
        for (item, number) in numbers.iter().enumerate().filter_map(|(item, number)| Some((item, (*number)?))) {
            if !fits(number) {
                return Err(Error::Label { item, label: number.to_string(), element });
            } else if background == Background::Unstated && merge == Merge::Replace && number.to_f64() == 0.0 {
                return Err(Error::LabelIsBackground { item });
            }
        }
        Ok(Self { element, background, merge, numbers, is_numbered: false })
    }

    /// Makes labels for items that have no values. Each gets its index plus one. With [`Merge::Add`] each gets 1, so
    /// that the image counts the items. The type is `i32` by default.
    pub fn numbered(count: usize, options: &LabelOptions) -> Result<Self, Error> {
        let label = |number: usize| if options.merge == Merge::Add { 1 } else { number as i128 };
        let options = LabelOptions { value_dtype: Some(Dtype::I32), classes: &[], ..*options };
        let values = (1..=count).map(|number| Value::Number(CellValue::Integer(label(number))));
        Ok(Self { is_numbered: true, ..Self::new(values, &options)? })
    }

    /// The type of the image.
    pub fn element(&self) -> Dtype {
        self.element
    }

    /// Returns the labels of some items, for a separate image. Numbered labels start again from 1, so `self` needs only
    /// as many as the largest selection. Panics if it has too few.
    pub fn select(&self, items: &[usize]) -> Self {
        let number = |(position, &item): (usize, &usize)| self.numbers[if self.is_numbered { position } else { item }];
        Self { numbers: items.iter().enumerate().map(number).collect(), ..*self }
    }

    /// Returns a warning that names the items with no label, if there are any.
    pub fn warning(&self) -> Option<Warning> {
        Items::of((0..self.numbers.len()).filter(|&item| self.numbers[item].is_none())).map(Warning::NoLabel)
    }

    /// Draws the labels into `image`, which is the bytes of an array of their [`element`](Self::element) type. It must
    /// be filled with zeros, unless the background is [`Background::Existing`].
    pub fn burn(&self, masker: &mut Masker, job: &MaskJob, image: &mut [u8]) -> Result<(), Error> {
        let mut job = job.for_labels(self.numbers.len())?;
        let present;
        if self.numbers.contains(&None) {
            present =
                job.polygons.select_or_empty(self.numbers.iter().enumerate().map(|(item, it)| it.and(Some(item))));
            job.polygons = &present;
        }
        with_scalar!(self.element, T => {
            let image = bytemuck::try_cast_slice_mut::<u8, T>(image).map_err(|_| Error::Misaligned(self.element))?;
            self.burn_as(masker, &job, image)
        })
    }

    fn burn_as<T: Scalar>(&self, masker: &mut Masker, job: &MaskJob, image: &mut [T]) -> Result<(), Error> {
        let stored = |number: Option<CellValue>| number.and_then(T::for_label).unwrap_or(T::zeroed());
        let values: Vec<T> = self.numbers.iter().copied().map(stored).collect();
        if let Background::Number(number) = self.background
            && number.to_f64() != 0.0
        {
            image.fill(stored(Some(number)));
            if self.merge == Merge::Add {
                // Sums start from zero, not from a background such as -9999.
                masker.label(job, &vec![T::zeroed(); values.len()], image)?;
            }
        }
        if self.merge == Merge::Replace {
            return masker.label(job, &values, image);
        }
        masker.paint(job, image, |item, pixels| {
            for pixel in pixels {
                *pixel = pixel.checked_add(values[item]).ok_or(Error::Overflow { item, element: self.element })?;
            }
            Ok(())
        })
    }
}

fn to_number(item: usize, value: Value, classes: &HashMap<&str, i128>) -> Result<Option<CellValue>, Error> {
    let class = |label: String| {
        classes.get(&*label).map(|&it| CellValue::Integer(it)).ok_or(Error::UnknownClass { item, label })
    };
    Ok(Some(match value {
        Value::Missing => return Ok(None),
        Value::Number(number) if classes.is_empty() => number,
        Value::Number(number) => class(number.to_string())?,
        Value::Text(text) if text.trim().is_empty() => return Ok(None),
        Value::Text(text) if classes.is_empty() => {
            // Words such as "Nan" and "Infinity" are names here.
            let number = text.parse::<CellValue>().ok().filter(|number| number.to_f64().is_finite());
            number.ok_or(Error::TextLabel { item, label: text })?
        }
        Value::Text(text) => class(text)?,
    }))
}
