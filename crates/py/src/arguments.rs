//! Small conversions of arguments that scenes and the Matplotlib back end share.

use crate::error::{Result, argument};
use drypoint::kurbo::Rect;

pub fn rect([x0, y0, x1, y1]: [f64; 4]) -> Rect {
    Rect::new(x0, y0, x1, y1)
}

/// The choice that `name` names, as the value of `keyword`.
pub fn named<T: Copy>(keyword: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    choices.iter().find(|(known, _)| *known == name).map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<String> = choices.iter().map(|(known, _)| format!("'{known}'")).collect();
        argument(format!("{keyword} must be one of {}, not '{name}'", names.join(", ")))
    })
}
