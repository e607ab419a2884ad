//! Keeps users' text from acting on a terminal or a spreadsheet.

use std::borrow::Cow;

const SHOWN_CHARS: usize = 60;
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Text from a file, cut short and with control and invisible characters escaped.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    let mut chars = text.chars();
    for c in chars.by_ref().take(SHOWN_CHARS) {
        match c {
            '\'' | '"' | '\\' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    if chars.next().is_some() {
        shown.push_str("...");
    }
    shown
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
pub(super) fn guard(text: &str) -> Cow<'_, str> {
    if is_formula(text) && !is_plain_number(text) { format!("'{text}").into() } else { text.into() }
}

/// Undoes [`guard`].
pub(super) fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

/// Looks past apostrophes, so that text which only seems guarded gets a guard of its own.
fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(FORMULA_STARTS)
}

fn is_plain_number(text: &str) -> bool {
    text.parse().is_ok_and(f64::is_finite)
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
            ("'tis", "'tis"),
            ("-5.5", "-5.5"),
        ] {
            assert_eq!(guard(text), guarded);
            assert_eq!(unguard(guarded), text);
        }
    }

    #[test]
    fn shown_text_is_escaped_and_short() {
        assert_eq!(printable("é\x1b\u{9b}\u{202e}"), r"é\u{1b}\u{9b}\u{202e}");
        assert_eq!(printable(&"a".repeat(99)), "a".repeat(60) + "...");
    }
}
