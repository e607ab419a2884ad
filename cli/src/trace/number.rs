//! Reads one number, in either of the two ways of writing decimals.

use std::borrow::Cow;

/// Thousands separators that cannot be taken for a decimal mark.
const NEUTRAL_SEPARATORS: [char; 5] = ['\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// A decimal mark. The other of the two may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }

    pub fn symbol(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Point => "point",
            Self::Comma => "comma",
        }
    }
}

/// A finite number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Number {
    pub real: f64,
    /// The exact value, if it is a whole number that fits.
    pub whole: Option<i64>,
}

/// What a number shows about its file's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// Nothing: `12`.
    Plain,
    /// It is a number only with this decimal mark: `1.5`, `1,234.5`.
    Needs(DecimalMark),
    /// It contains this mark, which may be for decimals or for thousands: `1.234`.
    Ambiguous(DecimalMark),
}

/// The form of `text`, if it is a number with either mark.
pub(super) fn form(text: &str) -> Option<Form> {
    let reads_with = |mark| standardise(text, mark).and_then(|text| finite(&text));
    match (reads_with(DecimalMark::Point), reads_with(DecimalMark::Comma)) {
        (None, None) => None,
        (Some(_), None) => Some(Form::Needs(DecimalMark::Point)),
        (None, Some(_)) => Some(Form::Needs(DecimalMark::Comma)),
        _ if text.contains('.') => Some(Form::Ambiguous(DecimalMark::Point)),
        _ if text.contains(',') => Some(Form::Ambiguous(DecimalMark::Comma)),
        _ => Some(Form::Plain),
    }
}

/// Reads `text` with `mark` as its decimal mark.
pub(super) fn parse(text: &str, mark: DecimalMark) -> Option<Number> {
    let text = standardise(text, mark)?;
    let real = finite(&text)?;
    let whole = (real.fract() == 0.0).then(|| exact(&text)).flatten();
    // Adding zero turns -0 into 0, so that equal rows are the same in every bit.
    let real = real + 0.0;
    Some(Number { real, whole })
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|real: &f64| real.is_finite())
}

/// Rewrites `text` in Rust's notation. Fails if its thousands are not in groups of three.
fn standardise(text: &str, mark: DecimalMark) -> Option<Cow<'_, str>> {
    let is_standard = |b| match b {
        b'.' => mark == DecimalMark::Point,
        _ => matches!(b, b'0'..=b'9' | b'-' | b'+' | b'e' | b'E'),
    };
    if text.bytes().all(is_standard) {
        return Some(text.into());
    }
    let (sign, unsigned) = match text.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("+", text.strip_prefix('+').unwrap_or(text)),
    };
    let (integer, fraction) = unsigned.split_once(mark.symbol()).unwrap_or((unsigned, ""));
    let is_separator = |c| c == mark.other().symbol() || NEUTRAL_SEPARATORS.contains(&c);
    if let Some((first, rest)) = integer.split_once(is_separator) {
        let is_digits = |group: &str| group.bytes().all(|b| b.is_ascii_digit());
        let is_group = |group: &str| group.len() == 3 && is_digits(group);
        let leads = (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
        if !leads || !rest.split(is_separator).all(is_group) {
            return None;
        }
    }
    let mut standard = String::with_capacity(text.len() + 1);
    standard.push_str(sign);
    standard.extend(integer.split(is_separator));
    if integer.len() < unsigned.len() {
        standard.push('.');
        standard.push_str(fraction);
    }
    Some(standard.into())
}

/// The integer that a valid float literal spells, worked out without rounding through `f64`.
fn exact(text: &str) -> Option<i64> {
    if let Ok(whole) = text.parse() {
        return Some(whole);
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [integer, fraction].concat();
    let significant = digits.trim_end_matches('0');
    if matches!(significant, "" | "-" | "+") {
        return Some(0);
    }
    let exponent = i64::from(exponent.parse::<i32>().ok()?);
    let zeros = exponent + integer.len() as i64 - significant.len() as i64;
    let scale = 10_i64.checked_pow(zeros.try_into().ok()?)?;
    significant.parse::<i64>().ok()?.checked_mul(scale)
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn numbers_read_in_each_notation() {
        for (text, mark, real) in [
            ("-1.5e2", Point, -150.0),
            ("1,5E-01", Comma, 0.15),
            ("−2.5", Point, -2.5),
            ("+,5", Comma, 0.5),
            ("1,234,567.5", Point, 1_234_567.5),
            ("-1.234,5", Comma, -1234.5),
            ("1\u{a0}234,5", Comma, 1234.5),
            ("1'234.5", Point, 1234.5),
        ] {
            assert_eq!(parse(text, mark).unwrap().real, real, "{text}");
        }
    }

    #[test]
    fn whole_numbers_are_exact_however_written() {
        for (text, whole) in [
            ("9007199254740993.0", Some(9_007_199_254_740_993)),
            ("9.007199254740993e15", Some(9_007_199_254_740_993)),
            ("-9223372036854775808", Some(i64::MIN)),
            ("-1200e-2", Some(-12)),
            ("1E+3", Some(1000)),
            ("-0.0", Some(0)),
            ("9007199254740993.5", None),
            ("9223372036854775808", None),
            ("1e-999999999999", None),
        ] {
            assert_eq!(parse(text, Point).unwrap().whole, whole, "{text}");
        }
    }

    #[test]
    fn lookalikes_are_not_numbers() {
        for text in "|-|.|NaN|-inf|1e999|1.2.3|25.12.2026|1,2.5|1 2|−-1|0x1f|5%".split('|') {
            assert_eq!(form(text), None, "{text}");
        }
    }

    #[test]
    fn only_a_possible_thousands_group_is_ambiguous() {
        assert_eq!(form("-1.234"), Some(Form::Ambiguous(Point)));
        assert_eq!(form("12,345"), Some(Form::Ambiguous(Comma)));
        assert_eq!(form("0.234"), Some(Form::Needs(Point)));
        assert_eq!(form("1234,567"), Some(Form::Needs(Comma)));
    }
}
