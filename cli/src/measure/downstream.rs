//! The server moves the entities, and a client sees them.

use anyhow::{Result, bail};
use tickwire::{Actor, ClientEvent, Record, Schema, Tick, Traffic};

use super::{
    flow::{self, Ends, Flow, fill},
    screen::Screen,
};
use crate::trace::Row;

pub struct Downstream {
    ends: Ends,
    blank: Record,
    /// By entity, for those that have appeared.
    actors: Vec<Actor<Record>>,
}

impl Downstream {
    pub fn new(ends: Ends, schema: &Schema) -> Self {
        Self { ends, blank: Record::new(schema), actors: Vec::new() }
    }
}

impl Flow for Downstream {
    fn ends(&self) -> &Ends {
        &self.ends
    }

    fn ends_mut(&mut self) -> &mut Ends {
        &mut self.ends
    }

    fn perform(&mut self, row: &Row) -> Result<Actor<Record>> {
        let server = self.ends.harness.server_mut();
        if row.entity == self.actors.len() {
            self.actors.push(server.spawn(self.blank.clone())?);
        }
        fill(server.get_mut(self.actors[row.entity])?, row);
        Ok(self.actors[row.entity])
    }

    fn retire(&mut self, actor: Actor<Record>) -> Result<()> {
        Ok(self.ends.harness.server_mut().despawn(actor)?)
    }

    fn tick(&mut self, screen: &mut Screen, received: flow::Receiver) -> Result<()> {
        let Ends { harness, peer, .. } = &mut self.ends;
        harness.tick_with_frames(screen.frame_rate(), |_, client, now| {
            let motions =
                client.drawn::<Record>(now).filter_map(|actor| client.motion(actor, now).ok());
            screen.frame(now, client.render_time(now).unwrap_or_default(), motions);
        });
        let client = harness.client_mut(*peer);
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Spawned { id, tick, .. } | ClientEvent::Changed { id, tick, .. } => {
                    received(id.into(), tick, &client.get_at(id, tick)?)?
                }
                ClientEvent::Disconnected { reason, .. } => bail!("the connection ended: {reason}"),
                _ => {}
            }
        }
        Ok(())
    }

    fn packets(&self) -> (Vec<&[u8]>, usize) {
        let Ends { harness, peer, .. } = &self.ends;
        (harness.sent_to(*peer).collect(), harness.sent_by(*peer).map(<[u8]>::len).sum())
    }

    fn traffic(&self) -> Result<Traffic> {
        Ok(self.ends.harness.server().traffic(self.ends.client)?)
    }

    fn estimate(&self, actor: Actor<Record>, tick: Tick) -> Option<Record> {
        self.ends.harness.client(self.ends.peer).estimate(actor, tick).ok()
    }

    fn has_caught_up(&mut self, end: Tick) -> bool {
        self.ends.harness.client(self.ends.peer).complete_tick() >= Some(end)
    }

    fn newest(&self, actor: Actor<Record>) -> Option<Record> {
        self.ends.harness.client(self.ends.peer).get(actor).ok()
    }
}
