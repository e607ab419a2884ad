//! The server moves the entities, and a client sees them.

use anyhow::{Result, bail};
use tickwire::{Actor, ActorConfig, ClientEvent, Record, Relevancy, Schema, Tick, Traffic, Viewer};

use super::{
    options::Options,
    render_stats::RenderStats,
    scenario::{self, Endpoints, Scenario, fill},
};
use crate::trace::Row;

pub struct Downstream {
    endpoints: Endpoints,
    blank: Record,
    config: ActorConfig,
    /// The actor of each entity that has appeared.
    actors: Vec<Actor<Record>>,
}

impl Downstream {
    pub fn new(mut endpoints: Endpoints, schema: &Schema, options: &Options) -> Result<Self> {
        let viewer = options.viewer.map(Viewer::at);
        endpoints.harness.server_mut().set_viewers(endpoints.client, viewer.as_slice())?;
        let config = ActorConfig::new().full_detail_distance(options.full_detail);
        let config = if viewer.is_some() { config.relevancy(Relevancy::Always) } else { config };
        Ok(Self { endpoints, blank: Record::new(schema), config, actors: Vec::new() })
    }
}

impl Scenario for Downstream {
    fn endpoints(&self) -> &Endpoints {
        &self.endpoints
    }

    fn endpoints_mut(&mut self) -> &mut Endpoints {
        &mut self.endpoints
    }

    fn apply_row(&mut self, row: &Row) -> Result<Actor<Record>> {
        let server = self.endpoints.harness.server_mut();
        if row.entity == self.actors.len() {
            self.actors.push(server.spawn_with(self.blank.clone(), |_| self.config.clone())?);
        }
        fill(server.get_mut(self.actors[row.entity])?, row);
        Ok(self.actors[row.entity])
    }

    fn end_entity(&mut self, actor: Actor<Record>) -> Result<()> {
        Ok(self.endpoints.harness.server_mut().despawn(actor)?)
    }

    fn tick(&mut self, render_stats: &mut RenderStats, received: scenario::OnState) -> Result<()> {
        let Endpoints { harness, peer, .. } = &mut self.endpoints;
        harness.tick_with_frames(render_stats.frame_rate(), |_, client, now| {
            let motions =
                client.drawn::<Record>(now).filter_map(|actor| client.motion(actor, now).ok());
            render_stats.frame(now, client.render_time(now).unwrap_or_default(), motions);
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
        let Endpoints { harness, peer, .. } = &self.endpoints;
        (harness.sent_to(*peer).collect(), harness.sent_by(*peer).map(<[u8]>::len).sum())
    }

    fn traffic(&self) -> Result<Traffic> {
        Ok(self.endpoints.harness.server().traffic(self.endpoints.client)?)
    }

    fn estimate(&self, actor: Actor<Record>, tick: Tick) -> Option<Record> {
        self.endpoints.harness.client(self.endpoints.peer).estimate(actor, tick).ok()
    }

    fn has_caught_up(&mut self, end: Tick) -> bool {
        self.endpoints.harness.client(self.endpoints.peer).complete_tick() >= Some(end)
    }

    fn newest(&self, actor: Actor<Record>) -> Option<Record> {
        self.endpoints.harness.client(self.endpoints.peer).get(actor).ok()
    }
}
