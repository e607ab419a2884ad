//! What `--tick` prints.

use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::{Serialize, Serializer};
use tickwire::{Client, NetId, Record, Role, Tick};

use super::{
    capture::{Capture, take_events},
    cells::{self, Cell},
    options::Options,
};
use crate::{table, trace::printable};

#[derive(Serialize)]
pub struct WorldAtTick {
    tick: u64,
    objects: Vec<Object>,
}

#[derive(Serialize)]
struct Object {
    id: String,
    r#type: String,
    parent: Option<String>,
    owned: bool,
    autonomous: bool,
    #[serde(serialize_with = "as_map")]
    fields: Vec<(String, FieldValue)>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum FieldValue {
    One(Cell),
    Many(Vec<Cell>),
}

fn as_map<S: Serializer>(
    fields: &[(String, FieldValue)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fields.iter().map(|(name, value)| (name, value)))
}

impl WorldAtTick {
    pub fn at(capture: &mut Capture, tick: Tick, options: &Options) -> Result<Self> {
        let ticks = capture.ticks().context("the capture has no ticks")?;
        ensure!(
            ticks.contains(&tick),
            "there is no tick {tick}; the capture has ticks {} to {}",
            ticks.start(),
            ticks.end()
        );
        take_events(capture);
        capture.seek(tick)?;
        let mut ids: Vec<_> = capture.client().ids().collect();
        ids.sort_unstable();
        let mut objects = ids
            .into_iter()
            .map(|id| Object::of(capture.client(), id))
            .collect::<Result<Vec<_>>>()?;
        objects.retain(|object| options.shows(&object.r#type));
        Ok(Self { tick: tick.get(), objects })
    }
}

impl Object {
    fn of(client: &Client, id: NetId) -> Result<Self> {
        let record: Record = client.get(id)?;
        let mut all = cells::of(&record).into_iter();
        let fields = record.schema().fields().iter().map(|field| {
            let own: Vec<_> = all.by_ref().take(cells::encodings(field).count()).collect();
            let value = <[Cell; 1]>::try_from(own)
                .map_or_else(FieldValue::Many, |[one]| FieldValue::One(one));
            (field.name().into(), value)
        });
        Ok(Self {
            id: id.to_string(),
            r#type: record.schema().name().into(),
            parent: client.parent(id)?.map(|parent| parent.to_string()),
            owned: client.owns(id),
            autonomous: client.role(id) == Ok(Role::AutonomousProxy),
            fields: fields.collect(),
        })
    }
}

impl fmt::Display for WorldAtTick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "The world at tick {}: {} objects", self.tick, self.objects.len())?;
        for Object { id, r#type, parent, owned, autonomous, fields } in &self.objects {
            let parent = parent.as_ref().map(|parent| format!(" of {parent}")).unwrap_or_default();
            let role = if *autonomous {
                ", autonomous"
            } else if *owned {
                ", owned"
            } else {
                ""
            };
            writeln!(f, "\n{id} {}{parent}{role}", printable(r#type))?;
            let row = |(name, value): &(String, FieldValue)| match value {
                FieldValue::One(cell) => [printable(name), cell.to_string()],
                FieldValue::Many(cells) => [
                    printable(name),
                    cells.iter().map(Cell::to_string).collect::<Vec<_>>().join(", "),
                ],
            };
            f.write_str(&table::render(2, 0..0, fields.iter().map(row)))?;
        }
        Ok(())
    }
}
