//! What stands for each item in an image of labels, checked against the image's type.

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
    /// The last item's is kept.
    #[default]
    Replace,
    /// They are added. This is done on the CPU, whatever the masker's device.
    Add,
}

/// What pixels hold before labels are burnt into them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Background {
    /// Zero, which no item may have as its label, since it would vanish.
    #[default]
    Unstated,
    /// This number. An item may have it too.
    Number(CellValue),
    /// Whatever the image holds already.
    Existing,
}

/// How values become labels.
#[derive(Clone, Copy, Debug, Default)]
pub struct LabelOptions<'a> {
    /// The image's type. By default, `i64` if all the values are integers, and else `f64`.
    pub element: Option<Dtype>,
    /// What pixels that no item has will hold.
    pub background: Background,
    /// What pixels that several items have will hold.
    pub merge: Merge,
    /// If there are any, a value is one of these names, and its label is its position among them, counted from 1.
    pub classes: &'a [String],
}

/// A label for each item, each of which the image's type holds.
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
    /// Labels from a value for each item. A type may round a fraction, and change nothing else.
    pub fn new(values: impl IntoIterator<Item = Value>, options: &LabelOptions) -> Result<Self, Error> {
        let LabelOptions { element, background, merge, classes } = *options;
        let classes: HashMap<&str, i128> = classes.iter().map(String::as_str).zip(1..).collect();
        let numbers = values.into_iter().enumerate().map(|(item, value)| to_number(item, value, &classes));
        let numbers: Vec<Option<CellValue>> = numbers.collect::<Result<_, _>>()?;
        let stated = if let Background::Number(number) = background { Some(number) } else { None };
        let element = element.unwrap_or_else(|| {
            let is_whole = numbers.iter().chain([&stated]).all(|number| !matches!(number, Some(CellValue::Float(_))));
            if is_whole { Dtype::I64 } else { Dtype::F64 }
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

    /// The labels of items that have no values: each one's index plus one, or 1 if they are added, which counts them.
    /// They are `i32` by default.
    pub fn numbered(count: usize, options: &LabelOptions) -> Result<Self, Error> {
        let label = |number: usize| if options.merge == Merge::Add { 1 } else { number as i128 };
        let options = LabelOptions { element: options.element.or(Some(Dtype::I32)), classes: &[], ..*options };
        let values = (1..=count).map(|number| Value::Number(CellValue::Integer(label(number))));
        Ok(Self { is_numbered: true, ..Self::new(values, &options)? })
    }

    /// The type of the image.
    pub fn element(&self) -> Dtype {
        self.element
    }

    /// The labels of some items, as an image of their own. Numbered labels start from 1 again, so there need only be
    /// as many as the largest selection has. Panics if there are too few.
    pub fn select(&self, items: &[usize]) -> Self {
        let number = |(position, &item): (usize, &usize)| self.numbers[if self.is_numbered { position } else { item }];
        Self { numbers: items.iter().enumerate().map(number).collect(), ..*self }
    }

    /// Names the items that are left out, if there are any.
    pub fn warning(&self) -> Option<Warning> {
        Items::of((0..self.numbers.len()).filter(|&item| self.numbers[item].is_none())).map(Warning::NoLabel)
    }

    /// Burns the labels into `image`, which is the bytes of an array of their [`element`](Self::element). Unless the
    /// background is [`Background::Existing`], it must hold zeros.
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
