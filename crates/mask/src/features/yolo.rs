//! YOLO's label files: a line for each object, with coordinates as shares of the image's width and height.

use super::{Error, Features};
use crate::{CellValue, Value};
use kurbo::{Point, Rect};

/// The names under which an object's class can be asked for.
const CLASS_KEYS: [&str; 2] = ["class", "category_id"];
/// Objects overhang an image a little. Coordinates beyond this are pixels, or the visibility flags of keypoints.
const PLAUSIBLE: std::ops::RangeInclusive<f64> = -0.5..=1.5;

pub fn read(text: &str, key: Option<&str>) -> Result<Features, Error> {
    let mut features = Features::default();
    features.is_normalised = true;
    for (line, text) in
        (1..).zip(text.lines().flat_map(|line| line.split('\r'))).filter(|(_, text)| !text.trim().is_empty())
    {
        let (class, ring) = read_object(text).map_err(|cause| Error::Line { line, cause })?;
        features.polygons.push(ring)?;
        if key.is_some_and(|key| CLASS_KEYS.contains(&key)) {
            features.set_last_value(Value::Number(CellValue::Integer(class)));
        }
    }
    Ok(features)
}

/// A class, then a box's centre and size or the corners of a polygon, and in predictions a confidence.
fn read_object(line: &str) -> Result<(i128, Vec<Point>), String> {
    let parse = |word: &str| word.parse::<f64>().map_err(|_| format!("{word:?} is not a number"));
    let numbers: Vec<f64> = line.split_whitespace().map(parse).collect::<Result<_, _>>()?;
    let class = CellValue::Float(numbers[0]).to_integer().ok_or("the class is not a whole number")?;
    let (pairs, _confidence) = numbers[1..].as_chunks();
    if let Some(far) = pairs.as_flattened().iter().find(|number| !PLAUSIBLE.contains(number)) {
        return Err(format!("{far} is not a share of the image, from 0 to 1; pixels and keypoints cannot be read"));
    }
    match *pairs {
        [] | [_] => Err(format!("a class and at least 4 numbers are needed, not {}", numbers.len() - 1)),
        [[x, y], [width, height]] => {
            let Rect { x0, y0, x1, y1 } = Rect::from_center_size((x, y), (width, height));
            Ok((class, [(x0, y0), (x1, y0), (x1, y1), (x0, y1)].map(Point::from).into()))
        }
        _ => Ok((class, pairs.iter().map(|&[x, y]| Point::new(x, y)).collect())),
    }
}
