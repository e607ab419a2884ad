//! Reads the words, numbers and names of a description, which may come from anyone.

use alloc::{format, string::String, vec::Vec};
use core::str::FromStr;

use super::{names::Names, text::is_in_word};

/// The longest description, in bytes.
pub const MAX_DESCRIPTION_LEN: usize = 1024 * 1024;

/// How deeply the structs, options and collections of a description may lie within each other.
pub const MAX_DESCRIPTION_DEPTH: usize = 64;

/// Why a text is no description.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} of the description: {problem}")]
pub struct DescriptionError {
    line: usize,
    problem: String,
}

pub(super) type Parsed<T> = Result<T, DescriptionError>;

/// Reads a description word by word. Spaces and line ends between words do not count.
#[derive(Debug)]
pub struct Parser<'a> {
    text: &'a str,
    pub(super) rest: &'a str,
    pub(super) is_full: bool,
    pub(super) depth: usize,
    /// How many derived types lie around the present place.
    pub(super) derived: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, is_full: bool) -> Parsed<Self> {
        let rest = text.trim_start_matches('\u{feff}');
        let parser = Self { text, rest, is_full, depth: 0, derived: 0 };
        if text.len() > MAX_DESCRIPTION_LEN {
            return Err(parser.error(format!("it is longer than {MAX_DESCRIPTION_LEN} bytes")));
        }
        Ok(parser)
    }

    /// A parser that has read a first line with this title and version.
    pub fn document(text: &'a str, title: &str, version: u32) -> Parsed<Self> {
        let mut parser = Self::new(text, true)?;
        parser.expect(title)?;
        match parser.number::<u32>()? {
            found if found == version => Ok(parser),
            found => {
                Err(parser.error(format!("version {found} needs a newer release of tickwire")))
            }
        }
    }

    /// Reads the word that ends a document. Without it, one that was cut off could pass for whole.
    pub fn finish(&mut self) -> Parsed<()> {
        self.expect("end")?;
        self.expect_nothing()
    }

    pub(super) fn expect_nothing(&self) -> Parsed<()> {
        if self.rest.trim_start().is_empty() { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    /// An error at the present place.
    pub fn error(&self, problem: impl Into<String>) -> DescriptionError {
        // Errors in the short form are thrown away, and are too many to count lines for.
        let read = if self.is_full { self.text.len() - self.rest.len() } else { 0 };
        let line = self.text[..read].matches('\n').count() + 1;
        DescriptionError { line, problem: problem.into() }
    }

    /// The error for finding something else than `what`.
    pub fn expected(&self, what: &str) -> DescriptionError {
        let next = self.rest.trim_start().chars().take_while(|letter| !letter.is_control());
        match &*next.take(20).collect::<String>() {
            "" => self.error(format!("expected {what}")),
            next => self.error(format!("expected {what} before `{next}`")),
        }
    }

    /// Moves past `words` if they come next.
    pub fn eat(&mut self, words: &str) -> bool {
        self.rest = self.rest.trim_start();
        let ends_there =
            |rest: &&str| !(words.ends_with(is_in_word) && rest.starts_with(is_in_word));
        self.rest.strip_prefix(words).filter(ends_there).map(|rest| self.rest = rest).is_some()
    }

    /// Moves past `words`, which must come next.
    pub fn expect(&mut self, words: &str) -> Parsed<()> {
        if self.eat(words) { Ok(()) } else { Err(self.expected(&format!("`{words}`"))) }
    }

    /// Reads a number in decimal notation.
    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.rest = self.rest.trim_start();
        let (digits, rest) = self.rest.split_at(number_len(self.rest));
        let number = digits.parse().map_err(|_| self.expected("a number that fits"))?;
        self.rest = rest;
        Ok(number)
    }

    /// Reads what [`Quoted`](super::Quoted) wrote.
    pub fn name(&mut self) -> Parsed<String> {
        if !self.eat("\"") {
            let word = self.word().ok_or_else(|| self.expected("a name"))?;
            return Ok(word.into());
        }
        let mut name = String::new();
        loop {
            let end = self.rest.find(['"', '\\']).ok_or_else(|| self.error("a quote is open"))?;
            let (plain, rest) = self.rest.split_at(end);
            name += plain;
            self.rest = &rest[1..];
            if rest.starts_with('"') {
                return Ok(name);
            } else if self.rest.starts_with(['"', '\\']) {
                name += &self.rest[..1];
                self.rest = &self.rest[1..];
            } else {
                let letter = char::from_u32(self.number()?);
                name.push(letter.ok_or_else(|| self.error("no character has this number"))?);
                self.expect(";")?;
            }
        }
    }

    /// Reads what [`Names::with_attributes`] wrote. `other` reads one attribute that is no alias.
    pub fn names(&mut self, mut other: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<Names> {
        let mut names = Names { name: self.name()?, aliases: Vec::new() };
        if self.eat("(") {
            self.separated(")", |this| match this.eat("alias") {
                true => this.name().map(|alias| names.aliases.push(alias)),
                false => other(this),
            })?;
        }
        Ok(names)
    }

    /// Fails if two of a list have a name or an alias in common.
    pub fn check_distinct<'n>(&self, list: impl IntoIterator<Item = &'n Names>) -> Parsed<()> {
        let repeated = Names::repeated(list).map(|name| name.chars().take(64).collect::<String>());
        repeated.map_or(Ok(()), |name| Err(self.error(format!("{name:?} names two things"))))
    }

    pub(super) fn word(&mut self) -> Option<&'a str> {
        self.rest = self.rest.trim_start();
        let word;
        (word, self.rest) = self.rest.split_at(word_len(self.rest));
        Some(word).filter(|word| !word.is_empty())
    }

    /// Reads items up to `close`, with a comma between two and perhaps after the last.
    pub(super) fn separated<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") {
                return self.expect(close).map(|()| items);
            }
        }
        Ok(items)
    }

    /// Runs `read`, and goes back to where it started if it finds nothing.
    pub(super) fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.rest;
        let found = read(self);
        self.rest = if found.is_some() { self.rest } else { start };
        found
    }

    /// Reads a number if one comes next. This makes no error, which would count the lines so far.
    pub(super) fn optional_number<T: FromStr>(&mut self) -> Option<T> {
        let next = self.rest.trim_start();
        let (digits, rest) = next.split_at(number_len(next));
        digits.parse().ok().inspect(|_| self.rest = rest)
    }
}

pub(super) fn word_len(text: &str) -> usize {
    text.find(|letter| !is_in_word(letter)).unwrap_or(text.len())
}

/// The length of the sign, the digits and the decimals with which `text` starts.
fn number_len(text: &str) -> usize {
    let digits_from = |at: usize| at + text[at..].bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits_from(usize::from(text.starts_with('-')));
    let has_point = text[whole..].starts_with('.') && !text[whole..].starts_with("..");
    if has_point { digits_from(whole + 1) } else { whole }
}
