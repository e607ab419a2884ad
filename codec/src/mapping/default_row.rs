//! A member's default, as the numbers and parts that it has in a row.

use alloc::{format, string::String, sync::Arc, vec::Vec};

use super::{
    comparison::Comparison, difference::MISSING, parts::read_part, plan::NO_DEFAULT, run::failure,
};
use crate::{
    BitReader, DecodeError, Lossless, NetId, Wire,
    lanes::{Items, Value},
    layout::{DefaultValue, Fields, Kind, Layout, Member},
};

pub(super) type OwnedRow = (Vec<Value>, Vec<Arc<Items>>);

/// The default of a member that the writer lacks, or the error for a value that needs it.
pub(super) fn default_row<'a>(
    comparison: &mut Comparison<'a>,
    member: &'a Member,
) -> Result<OwnedRow, String> {
    let mut row = OwnedRow::default();
    match (&member.default, &member.layout.0) {
        (Some(DefaultValue::Row(values, parts)), _) => row = (values.clone(), parts.clone()),
        (Some(DefaultValue::Encoded(Ok(bytes))), Kind::Opaque { .. } | Kind::Boxed(_)) => {
            row.1.push(Arc::new(Items::of([&bytes[..]])));
        }
        (Some(DefaultValue::Encoded(Ok(bytes))), _) => {
            if let Err(error) =
                read_row(comparison, &member.layout, &mut BitReader::new(bytes), &mut row)
            {
                let remedy = format!("its default cannot be used, as {}", error.problem());
                return Err(comparison.refuse(MISSING, &member.layout, &remedy));
            }
        }
        _ => return Err(format!("`{}`: {NO_DEFAULT}", comparison.path.join("."))),
    }
    Ok(row)
}

/// Reads an encoded value onto the end of `row`.
fn read_row<'a>(
    comparison: &mut Comparison<'a>,
    layout: &'a Layout,
    reader: &mut BitReader<'_>,
    row: &mut OwnedRow,
) -> Result<(), DecodeError> {
    comparison.spend(layout.size()).map_err(|error| failure(0, &error))?;
    let width = layout.row_width();
    let (values, parts) = (row.0.len() + width.values, row.1.len() + width.parts);
    match &layout.0 {
        _ if layout.is_part() => row.1.push(Arc::new(read_part(comparison, layout, reader)?)),
        Kind::Bool => row.0.push(i64::from(reader.read_bit()?).into()),
        Kind::Integer(integer) => row.0.push((integer.read(reader)? as i64).into()),
        Kind::Reference => {
            row.0.push((NetId::read_wire(&Lossless, reader)?.to_bits() as i64).into())
        }
        Kind::Reals(reals) => {
            for len in reals.groups() {
                row.0.extend(&reals.form.read_group(len, reader)?.map(Value::Real)[..len]);
            }
        }
        Kind::Array(element, len) => {
            (0..*len).try_for_each(|_| read_row(comparison, element, reader, row))?
        }
        Kind::Struct(fields) => read_members(comparison, fields, reader, row)?,
        Kind::Optional(value) => {
            let is_some = reader.read_bit()?;
            row.0.push(i64::from(is_some).into());
            is_some.then(|| read_row(comparison, value, reader, row)).transpose()?;
        }
        Kind::Enum(variants) => {
            let tag = reader.read_tag(variants.len() as u32)?;
            row.0.push(i64::from(tag).into());
            for member in variants[..tag as usize].iter().flat_map(|it| &it.fields.members) {
                let width = member.layout.row_width();
                pad(row, row.0.len() + width.values, row.1.len() + width.parts);
            }
            read_members(comparison, &variants[tag as usize].fields, reader, row)?;
        }
        _ => return Err(failure(0, "it has no encoding")),
    }
    pad(row, values, parts);
    Ok(())
}

fn read_members<'a>(
    comparison: &mut Comparison<'a>,
    fields: &'a Fields,
    reader: &mut BitReader<'_>,
    row: &mut OwnedRow,
) -> Result<(), DecodeError> {
    fields.members.iter().try_for_each(|member| read_row(comparison, &member.layout, reader, row))
}

/// Fills a row up with the blanks of the variants that are not there.
fn pad(row: &mut OwnedRow, values: usize, parts: usize) {
    row.0.resize(values, Value::Blank);
    row.1.resize_with(parts, Arc::default);
}
