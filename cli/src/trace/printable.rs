//! Keeps users' text from acting on a terminal.

const SHOWN_CHARS: usize = 60;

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shown_text_is_escaped_and_short() {
        assert_eq!(printable("é\x1b\u{9b}\u{202e}"), r"é\u{1b}\u{9b}\u{202e}");
        assert_eq!(printable(&"a".repeat(99)), "a".repeat(60) + "...");
    }
}
