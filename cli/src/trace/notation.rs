//! Works out which columns hold numbers, and which decimal mark the file uses.

use super::error::{Location, TraceError};
use super::number::{self, DecimalMark, Form};
use super::printable::printable;
use super::table::TextColumn;

/// What programs write in place of a number. These do not make a column text.
const PLACEHOLDERS: [&str; 9] =
    ["", "nan", "nan(ind)", "inf", "infinity", "na", "n/a", "null", "none"];

/// Counts of the kinds of cell in one column.
#[derive(Default)]
pub(super) struct ColumnSurvey {
    pub filled: usize,
    pub numbers: usize,
    words: usize,
    pub evidence: MarkEvidence,
}

/// The first cell of each form that says something about the decimal mark. Each array is indexed by
/// [`DecimalMark`].
#[derive(Default)]
pub(super) struct MarkEvidence {
    needs: [Option<Sample>; 2],
    ambiguous: [Option<Sample>; 2],
    /// Whether some number has a point or comma that can only separate thousands.
    has_thousands: bool,
}

struct Sample {
    location: Location,
    text: String,
}

impl ColumnSurvey {
    pub fn of(column: &TextColumn, lines: &[u64]) -> Self {
        let mut survey = Self::default();
        for (cell, &line) in column.cells().zip(lines).filter(|(c, _)| !c.is_empty()) {
            survey.filled += 1;
            let Some(form) = number::form(cell) else {
                survey.words += usize::from(!is_placeholder(cell));
                continue;
            };
            survey.numbers += 1;
            let evidence = &mut survey.evidence;
            let first = match form {
                Form::Plain => continue,
                Form::Ambiguous(mark) => &mut evidence.ambiguous[mark as usize],
                Form::Needs(mark) => {
                    evidence.has_thousands |= cell.contains(mark.other().symbol());
                    &mut evidence.needs[mark as usize]
                }
            };
            first.get_or_insert_with(|| Sample {
                location: column.heading.location(line),
                text: cell.to_owned(),
            });
        }
        survey
    }

    /// Whether the column is meant to hold numbers, so that any other cell is a mistake.
    pub fn is_numeric(&self) -> bool {
        self.numbers > 0 && self.numbers >= self.words
    }
}

fn is_placeholder(cell: &str) -> bool {
    let bare = cell.trim_start_matches(['-', '+']);
    let is_spreadsheet_error = cell == "#N/A" || cell.starts_with('#') && cell.ends_with('!');
    is_spreadsheet_error || PLACEHOLDERS.iter().any(|p| bare.eq_ignore_ascii_case(p))
}

impl MarkEvidence {
    pub fn merge(&mut self, other: Self) {
        let mine = self.needs.iter_mut().chain(&mut self.ambiguous);
        for (mine, theirs) in mine.zip(other.needs.into_iter().chain(other.ambiguous)) {
            *mine = mine.take().or(theirs);
        }
        self.has_thousands |= other.has_thousands;
    }

    /// The file's decimal mark. Any reading of an ambiguous number that could surprise is noted.
    pub fn decide(
        mut self,
        separator: u8,
        notes: &mut Vec<String>,
    ) -> Result<DecimalMark, TraceError> {
        let (mark, proven) = match self.needs {
            [Some(point), Some(comma)] => {
                return Err(TraceError::MixedMarks {
                    point_location: point.location.into(),
                    point: point.text,
                    comma_location: comma.location.into(),
                    comma: comma.text,
                });
            }
            [Some(_), None] => (DecimalMark::Point, true),
            [None, Some(_)] => (DecimalMark::Comma, true),
            [None, None] if separator == b';' => (DecimalMark::Comma, false),
            [None, None] => (DecimalMark::Point, false),
        };
        let mut note = |Sample { location, text }, mark: DecimalMark, meaning: &str| {
            let (text, mark) = (printable(&text), mark.name());
            notes.push(format!(
                "{location}: \"{text}\" is ambiguous; the {mark} in such numbers is read as {meaning}"
            ));
        };
        if let Some(sample) = self.ambiguous[mark.other() as usize].take() {
            if !self.has_thousands {
                return Err(TraceError::Ambiguous {
                    location: sample.location,
                    text: sample.text,
                    mark: mark.other().name(),
                });
            }
            note(sample, mark.other(), "a thousands separator, as elsewhere in the file");
        }
        let is_settled = proven || separator == b',';
        if let Some(sample) = self.ambiguous[mark as usize].take().filter(|_| !is_settled) {
            note(sample, mark, "a decimal mark");
        }
        Ok(mark)
    }
}
