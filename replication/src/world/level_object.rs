//! One object of a level.

use foldhash::{HashMap, HashSet};
use tickwire_codec::{NetId, lanes::RowWriter};

use crate::schema::{DynState, Protocol, Row, TypeIndex, record_for_writer};

/// A static actor, or one of its static subobjects, as its level has it.
pub(crate) struct LevelObject {
    pub id: NetId,
    pub parent: Option<NetId>,
    pub kind: TypeIndex,
    pub row: Row,
    pub value: Box<dyn DynState>,
}

impl Clone for LevelObject {
    fn clone(&self) -> Self {
        Self { row: self.row.clone(), value: self.value.duplicate(), ..*self }
    }
}

impl LevelObject {
    /// The objects of a level of the `own` protocol, with the types and rows of an `adopted` one. Those of a
    /// type that this lacks are left out, with their descendants.
    pub fn in_adopted(objects: &[Self], own: &Protocol, adopted: &Protocol) -> Vec<Self> {
        let (mut kinds, mut left_out, mut mapped) =
            (HashMap::default(), HashSet::default(), Vec::new());
        for object in objects {
            let name = own.schema_at(object.kind).name();
            let kind =
                *kinds.entry(name).or_insert_with(|| adopted.find_for_game(|it| it.name() == name));
            match kind.filter(|_| object.parent.is_none_or(|parent| !left_out.contains(&parent))) {
                Some(kind) => {
                    mapped.push(Self { kind, row: object.row_in(adopted, kind), ..object.clone() })
                }
                None => drop(left_out.insert(object.id)),
            }
        }
        mapped
    }

    /// What does not fit stays blank, and the server then finds that the levels differ.
    fn row_in(&self, adopted: &Protocol, kind: TypeIndex) -> Row {
        let schema = adopted.schema_at(kind);
        let (mut row, mut lowered) = (Row::blank(schema), RowWriter::default());
        self.value.lower(&mut lowered);
        if let Ok(Some(record)) = record_for_writer(schema, &lowered, row.as_ref()) {
            lowered.clear();
            record.lower(&mut lowered);
            _ = row.update(schema, &lowered, |_, _| ());
        }
        row
    }
}
