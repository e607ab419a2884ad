//! Keeps a spreadsheet from running text in a CSV file as a formula.
//!
//! A spreadsheet may split a line at another separator than the file's, and then ignores its quotes. So
//! a cell may start anywhere in a text after a separator, and each such place gets its own guard.

const FORMULA_STARTS: [char; 10] = ['=', '+', '-', '@', '＝', '＋', '－', '＠', '\t', '\r'];

/// Puts an apostrophe wherever a spreadsheet could find the start of a formula. A plain number stays.
pub fn guard(text: &str) -> String {
    if text.parse().is_ok_and(f64::is_finite) {
        return text.into();
    }
    let guarded =
        pieces(text).flat_map(|(piece, is_formula)| [if is_formula { "'" } else { "" }, piece]);
    guarded.collect()
}

/// Undoes [`guard`].
pub(super) fn unguard(text: &str) -> String {
    pieces(text)
        .map(|(piece, is_formula)| piece.strip_prefix('\'').filter(|_| is_formula).unwrap_or(piece))
        .collect()
}

/// The parts of a text that could each be a cell, and whether a formula could start there. It looks past
/// apostrophes, so that text which only seems guarded gets a guard of its own.
fn pieces(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_separator = |c: char| matches!(c, ',' | ';' | '|') || c.is_whitespace();
    text.split_inclusive(is_separator).enumerate().map(move |(index, piece)| {
        let bare = piece.trim_start_matches(['\'', '"']);
        (piece, bare.starts_with(FORMULA_STARTS) || (index == 0 && continues_number(bare, text)))
    })
}

/// Whether a text that begins with `start` could call a function or a program when it follows a negative
/// number and a comma. With decimal commas, the two cells `-1,5+F(x)` are one formula.
fn continues_number(start: &str, text: &str) -> bool {
    let after_exponent = start.strip_prefix(['e', 'E']).unwrap_or(start);
    !after_exponent.starts_with(|c: char| c.is_alphabetic() || c == '#')
        && text.contains(['(', '|', '!'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_restored() {
        for (text, guarded) in [
            ("=1+1", "'=1+1"),
            ("+a", "'+a"),
            ("-inf", "'-inf"),
            ("@a", "'@a"),
            ("\ta", "'\ta"),
            ("\ra", "'\ra"),
            ("'=a", "''=a"),
            ("'-5", "''-5"),
            ("a;=1+1;", "a;'=1+1;"),
            ("a; \"=1", "a; '\"=1"),
            ("e5+F(1)", "'e5+F(1)"),
        ] {
            assert_eq!(guard(text), guarded);
            assert_eq!(unguard(guarded), text);
        }
    }

    #[test]
    fn ordinary_names_and_numbers_stay_as_they_are() {
        for text in ["'tis", "-5.5", "Smith, J", "Jean-Luc", "#2 (2)", "Eve (2)", "9f3a-77"] {
            assert_eq!([guard(text), unguard(text)], [text; 2]);
        }
    }

    #[test]
    fn any_text_is_restored() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<_> = "'\"=-;| \t(5ea".chars().collect();
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(..7)).flat_map(|_| random.choice(&alphabet)).collect();
            assert_eq!(unguard(&guard(&text)), text);
        }
    }
}
