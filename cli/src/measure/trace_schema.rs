//! A trace's columns as a replicated type. Its values are in the order of the columns.

use std::ops::Range;

use anyhow::{Result, ensure};
use tickwire::{
    Field, Schema,
    codec::{
        AngleQuantiser, IntegerRange, RotationQuantiser, ScalarQuantiser,
        lanes::{Encoding, Value},
    },
};

use super::options::Options;
use crate::trace::{self, Column, Role, Trace, printable};

pub const TYPE_NAME: &str = "Entity";

/// The precision of a column of reals that has no flag of its own.
const OTHER_STEP: f64 = 0.01;

pub struct TraceSchema {
    pub schema: Schema,
    /// Each encoding, with the columns that it covers.
    pub encodings: Vec<(Range<usize>, Encoding)>,
    /// The columns of each field. The position is first.
    pub fields: Vec<Range<usize>>,
}

impl TraceSchema {
    /// Fails if a value of the trace cannot be replicated at the precision asked for.
    pub fn of(trace: &Trace, options: &Options) -> Result<Self> {
        let groups: Vec<_> = trace
            .columns()
            .chunk_by(|a, b| vector_name(a).is_some_and(|name| vector_name(b) == Some(name)))
            .collect();
        let (mut builder, mut encodings, mut fields, mut names) =
            (Schema::builder(TYPE_NAME), Vec::new(), Vec::new(), Vec::new());
        for group in &groups {
            let start = fields.last().map_or(0, |field: &Range<usize>| field.end);
            let encoding = encoding(group[0].role, options)?;
            let places = (start..start + group.len()).step_by(encoding.lanes());
            encodings
                .extend(places.clone().map(|at| (at..at + encoding.lanes(), encoding.clone())));
            fields.push(start..start + group.len());

            let field =
                Field::new(unique_name(&group[0], &mut names), places.map(|_| encoding.clone()));
            let tolerance =
                options.tolerance.filter(|_| matches!(group[0].role, Role::Position(_)));
            let field = tolerance.into_iter().fold(field, Field::tolerance);
            builder = builder.field(match group[0].role {
                Role::Position(_) if has_rate(&groups, "velocity", 1..group.len() + 1) => {
                    field.position().rate("velocity")
                }
                Role::Position(_) => field.position(),
                Role::Rotation(_) if has_rate(&groups, "spin", 3..4) => field.rate("spin"),
                _ => field,
            });
        }
        let layout = Self { schema: builder.build()?, encodings, fields };
        layout.check(trace)?;
        Ok(layout)
    }

    /// Quantises a row into `lanes`, and returns the columns of the first value that did not fit.
    pub fn quantise(&self, row: &[trace::Value], lanes: &mut [i64]) -> Option<Range<usize>> {
        let mut out_of_range = None;
        for (columns, encoding) in &self.encodings {
            let values: [_; 4] =
                std::array::from_fn(|at| value(row[(columns.start + at).min(columns.end - 1)]));
            if !encoding.quantise(&values, &mut lanes[columns.clone()]) {
                out_of_range.get_or_insert(columns.clone());
            }
        }
        out_of_range
    }

    fn check(&self, trace: &Trace) -> Result<()> {
        let mut lanes = vec![0; trace.columns().len()];
        for row in trace.rows() {
            let Some(columns) = self.quantise(row.values, &mut lanes) else { continue };
            let (line, name) = (row.line, printable(&trace.columns()[columns.start].name));
            ensure!(
                columns.len() == 1,
                "line {line}, column `{name}`: qx, qy, qz and qw are not a rotation"
            );
            anyhow::bail!(
                "line {line}, column `{name}`: {:e} is more than 2^50 steps from zero",
                value(row.values[columns.start]).real()
            );
        }
        Ok(())
    }
}

pub fn value(cell: trace::Value) -> Value {
    match cell {
        trace::Value::Integer(integer) => integer.into(),
        trace::Value::Real(real) => real.into(),
    }
}

fn vector_name(column: &Column) -> Option<&'static str> {
    match column.role {
        Role::Position(_) => Some("position"),
        Role::Velocity(_) => Some("velocity"),
        Role::Rotation(_) => Some("rotation"),
        Role::Spin(_) => Some("spin"),
        _ => None,
    }
}

/// Whether the vector `name` has a fitting number of axes, from x on without a gap.
fn has_rate(groups: &[&[Column]], name: &str, lengths: Range<usize>) -> bool {
    let in_place = |(at, column): (usize, &Column)| matches!(column.role, Role::Velocity(axis) | Role::Spin(axis) if axis as usize == at);
    groups.iter().any(|group| {
        vector_name(&group[0]) == Some(name)
            && lengths.contains(&group.len())
            && group.iter().enumerate().all(in_place)
    })
}

fn encoding(role: Role, options: &Options) -> Result<Encoding> {
    let stepped = |step| ScalarQuantiser::with_step(step).map(Encoding::Scalar);
    Ok(match role {
        Role::Position(_) => stepped(options.position_step)?,
        Role::Velocity(_) => stepped(options.velocity_step)?,
        Role::Spin(_) => stepped(options.spin_step)?,
        Role::Rotation(_) => Encoding::Rotation(RotationQuantiser::new(options.rotation_bits)?),
        Role::Yaw | Role::Pitch => Encoding::Angle(AngleQuantiser::degrees(options.angle_bits)?),
        Role::Integer => Encoding::Integer(IntegerRange::FULL),
        Role::Real => stepped(OTHER_STEP)?,
    })
}

/// A field's name for a column. The column's own may be taken, as `position` is, or too long.
fn unique_name(column: &Column, taken: &mut Vec<String>) -> String {
    let wanted: String = vector_name(column)
        .map_or_else(|| printable(&column.name).chars().take(30).collect(), Into::into);
    let mut candidates =
        std::iter::once(wanted.clone()).chain((2..).map(|number| format!("{wanted} ({number})")));
    let name = candidates.find(|name| !taken.contains(name)).expect("there is no last candidate");
    taken.push(name.clone());
    name
}
