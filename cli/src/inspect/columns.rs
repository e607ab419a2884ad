//! Which column of the exported trace each value of each type goes in.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use tickwire::{Field, Schema, codec::lanes::Encoding};

use super::{capture::Capture, cells, options::Options};
use crate::trace::printable;

/// The names that a trace gives a meaning, in the order of their columns after `tick`, `id` and `type`.
const MOTION: [&str; 15] =
    ["x", "y", "z", "vx", "vy", "vz", "qx", "qy", "qz", "qw", "wx", "wy", "wz", "yaw", "pitch"];
const POSITION: usize = 0;
const VELOCITY: usize = 3;
const ROTATION: usize = 6;
const SPIN: usize = 10;
const YAW: usize = 13;
const PITCH: usize = 14;

/// `tickwire measure` reads no more columns of numbers than this.
const MAX_MEASURED: usize = 200;
/// A spreadsheet opens no more columns than this.
const MAX_COLUMNS: usize = 16_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Position,
    Rotation,
    /// An angle with so many degrees in one of its units.
    Degrees(f64),
    Other,
}

/// For each of a type's cells, its column, unless it is left out.
pub type CellColumns = Vec<Option<(usize, Meaning)>>;

pub struct Columns {
    pub names: Vec<String>,
    /// The columns of each exported type's cells, by the type's name.
    pub cell_columns: HashMap<String, CellColumns>,
    /// How many of the first columns are the position's.
    pub axes: usize,
}

/// The columns other than those in `MOTION`.
#[derive(Default)]
struct ExtraColumns {
    names: Vec<String>,
    /// Types share a column where they have a number, or a text, of the same name.
    shared: HashMap<(String, bool), usize>,
    /// How often each name has been used, as a trace compares names.
    uses: HashMap<String, usize>,
    numbers: usize,
}

impl Columns {
    pub fn of(capture: &Capture, options: &Options) -> Result<Self> {
        let has_position = |schema: &&Schema| schema.fields().iter().any(Field::is_position);
        let all = capture
            .client()
            .protocol()
            .schemas()
            .iter()
            .filter(|schema| options.shows(schema.name()));
        let (schemas, left_out): (Vec<_>, Vec<_>) =
            all.partition(|schema| has_position(schema) || !options.types.is_empty());
        ensure!(
            !schemas.is_empty(),
            "no type has a position, so there is no trace to export; name the types to export with --type"
        );

        let mut extras = ExtraColumns::default();
        extras
            .uses
            .extend(MOTION.iter().chain(&["tick", "id", "type"]).map(|&name| (name.into(), 1)));
        let mut cell_columns: HashMap<_, _> =
            schemas.iter().map(|schema| (schema.name().to_owned(), extras.place(schema))).collect();
        ensure!(
            extras.names.len() <= MAX_COLUMNS,
            "the types have more than {MAX_COLUMNS} values; choose some with --type"
        );

        let names: Vec<_> = MOTION.iter().map(|&name| name.into()).chain(extras.names).collect();
        let mut used: Vec<_> =
            cell_columns.values().flatten().flatten().map(|&(column, _)| column).collect();
        used.sort_unstable();
        used.dedup();
        for (column, _) in cell_columns.values_mut().flatten().flatten() {
            *column = used.partition_point(|used| used < column);
        }

        if !left_out.is_empty() {
            let names: Vec<_> =
                left_out.iter().take(20).map(|schema| printable(schema.name())).collect();
            eprintln!(
                "note: types without a position are exported only with --type: {}",
                names.join(", ")
            );
        }
        if !schemas.iter().all(has_position) {
            eprintln!("note: `tickwire measure` cannot read rows without a position");
        } else if extras.numbers + used.partition_point(|&column| column < MOTION.len())
            > MAX_MEASURED
        {
            eprintln!(
                "note: `tickwire measure` reads at most {MAX_MEASURED} columns of numbers; choose fewer types with --type"
            );
        }
        let axes = used.partition_point(|&column| column < VELOCITY);
        Ok(Self {
            names: used.into_iter().map(|column| names[column].clone()).collect(),
            cell_columns,
            axes,
        })
    }
}

impl ExtraColumns {
    fn place(&mut self, schema: &Schema) -> CellColumns {
        let fields = schema.fields();
        let position = fields.iter().find(|field| field.is_position());
        let rotation = fields.iter().find(|field| {
            matches!(field.encodings(), [Encoding::Rotation(_) | Encoding::Quaternion(_)])
        });
        let [velocity, spin] = [position, rotation].map(|field| field.and_then(Field::rate_name));
        let mut cell_columns = CellColumns::new();
        for field in fields {
            let name = Some(field.name());
            let motion = match field.encodings() {
                _ if field.is_position() => Some((POSITION, Meaning::Position)),
                _ if name == velocity => Some((VELOCITY, Meaning::Other)),
                _ if name == rotation.map(Field::name) => Some((ROTATION, Meaning::Rotation)),
                _ if name == spin => Some((SPIN, Meaning::Other)),
                [Encoding::Angle(angle)] if matches!(field.name(), "yaw" | "pitch") => Some((
                    if field.name() == "yaw" { YAW } else { PITCH },
                    Meaning::Degrees(360.0 / angle.turn()),
                )),
                _ => None,
            };
            let count = cells::encodings(field).count();
            cell_columns.extend(cells::encodings(field).enumerate().map(|(index, encoding)| {
                match motion {
                    Some((first, meaning)) => Some((first + index, meaning)),
                    None if count == 1 => self.column(field.name().into(), encoding),
                    None => self.column(format!("{}[{index}]", field.name()), encoding),
                }
            }));
        }
        cell_columns
    }

    fn column(&mut self, name: String, encoding: &Encoding) -> Option<(usize, Meaning)> {
        let is_text = cells::is_text(encoding) || *encoding == Encoding::Reference;
        if encoding.lanes() == 0 && !is_text {
            return None;
        }
        let key = (name, is_text);
        if !self.shared.contains_key(&key) {
            let name = self.unused(&key.0);
            self.shared.insert(key.clone(), MOTION.len() + self.names.len());
            self.names.push(name);
            self.numbers += usize::from(!is_text);
        }
        Some((self.shared[&key], Meaning::Other))
    }

    fn unused(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        loop {
            let compared = name
                .trim_start_matches(['#', '\''])
                .replace(char::is_whitespace, "")
                .to_lowercase();
            let uses = self.uses.entry(compared).or_default();
            *uses += 1;
            if *uses == 1 {
                return name;
            }
            name = format!("{name} ({uses})");
        }
    }
}
