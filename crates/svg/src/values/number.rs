//! Reading decimal numbers into `f64`, exactly and in one pass over the bytes.

/// Reads a number and the separator after it.
#[inline(always)]
pub(crate) fn number_in_list(text: &mut &[u8]) -> Option<f64> {
    let value = number(text)?;
    skip_separator(text);
    Some(value)
}

/// Skips white space, with at most one comma in it.
#[inline(always)]
pub(crate) fn skip_separator(text: &mut &[u8]) {
    let rest = text.trim_ascii_start();
    *text = rest.strip_prefix(b",").map_or(rest, <[u8]>::trim_ascii_start);
}

/// Reads the number at the start of `text`, and moves past it. It must fit in `f32`, as it must in browsers.
#[inline(always)]
pub(crate) fn number(text: &mut &[u8]) -> Option<f64> {
    /// Up to this many digits and the power of ten that divides them are exact, so their quotient is rounded rightly.
    const EXACT_DIGITS: usize = 15;
    const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

    let (whole, sign) = (*text, *text.first()?);
    let mut rest = &whole[usize::from(sign == b'-' || sign == b'+')..];
    let mut digits = 0;
    let before_point = append_digits(&mut rest, &mut digits);
    let mut after_point = 0;
    if let [b'.', fraction @ ..] = rest {
        rest = fraction;
        after_point = append_digits(&mut rest, &mut digits);
    }
    let value = if (1..=EXACT_DIGITS).contains(&(before_point + after_point)) && !matches!(rest, [b'e' | b'E', ..]) {
        (digits as i64 as f64 / POWERS_OF_TEN[after_point]).copysign(if sign == b'-' { -1.0 } else { 1.0 })
    } else {
        long_number(whole, &mut rest)?
    };
    *text = rest;
    Some(value)
}

/// Reads a number that starts `whole` and whose exponent, if it has one, starts `rest`.
#[cold]
fn long_number(whole: &[u8], rest: &mut &[u8]) -> Option<f64> {
    if let [b'e' | b'E', b'-' | b'+', exponent @ ..] | [b'e' | b'E', exponent @ ..] = *rest
        && exponent.first().is_some_and(u8::is_ascii_digit)
    {
        *rest = exponent;
        append_digits(rest, &mut 0);
    }
    let value: f64 = str::from_utf8(&whole[..whole.len() - rest.len()]).ok()?.parse().ok()?;
    (value as f32).is_finite().then_some(value)
}

/// Moves the decimal digits at the start of `text` onto the end of `value`, and returns how many there were.
#[inline(always)]
fn append_digits(text: &mut &[u8], value: &mut u64) -> usize {
    let length = text.len();
    while let [digit @ b'0'..=b'9', rest @ ..] = *text {
        *value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        *text = rest;
    }
    length - text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_numbers_are_rounded_as_the_standard_library_rounds_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let mut digits = |counts| (0..random.usize(counts)).map(|_| random.digit(10)).collect::<String>();
            let (whole, fraction) = (digits(0..10), digits(1..12));
            let sign = random.choice(["", "-", "+"]).unwrap();
            let exponent = random.choice(["", "", "e3", "E-20", "e+07"]).unwrap();
            let text = format!("{sign}{whole}.{fraction}{exponent}");
            let with_unit = format!("{text}em");
            let mut rest = with_unit.as_bytes();
            assert_eq!((number(&mut rest), rest), (text.parse().ok(), &b"em"[..]), "{text}");
        }
    }
}
