//! Holds what the bots draw against the server's truth, which only one process with both can do.

mod tracks;

use glam::DVec3;
use tickwire::{
    movement::{Proxy, collision::Collision},
    prelude::*,
};

use super::{
    bot::Bot,
    crowd::Crowd,
    game::{
        Game, RANGE,
        actors::{Ball, Door, Pickup, Rocket},
        figure::Figure,
        map::{Map, ground_distance},
    },
    host::{Body, Kind},
    meter::Exchange,
};
use crate::{
    histogram::Histogram,
    report::{Block, Correction, Label, Point, Report, Setting, Sighting, Viewer},
};
use tracks::Tracks;

/// Longer than any client draws behind the server.
const MEMORY_SECONDS: f64 = 5.0;

/// An actor at rest that is drawn within this, in metres, is left out of the error.
const EXACT: f64 = 0.01;

/// How far around its client the playback shows the server's actors, in metres.
const SURROUNDINGS: f64 = RANGE * 1.4;

/// Platforms are not actors. Their ids in the playback count down from here.
const FIRST_PLATFORM: u64 = u64::MAX;

/// What the server did in one tick.
pub struct Truth {
    pub now: Time,
    pub tick: Tick,
    pub is_play: bool,
    /// In the first tick, all of them.
    pub moved: Vec<Body>,
    /// The name of each player's actor. A client may not have been sent it yet.
    pub names: Vec<(NetId, String)>,
    pub exchanged: Vec<(ClientId, Exchange)>,
}

pub struct Witness {
    pub errors: Histogram,
    /// It follows the first bot.
    pub report: Option<Report>,
    tracks: Tracks,
    /// Those of the play so far.
    ticks: u64,
}

impl Witness {
    pub fn new(game: &Game, report: Option<Report>) -> Self {
        let tracks = Tracks::new(game.ticks_in(MEMORY_SECONDS));
        Self { errors: Histogram::new(1e-9), report, tracks, ticks: 0 }
    }

    /// After the bots' frame for that tick.
    pub fn watch(&mut self, truth: &Truth, crowd: &Crowd) {
        self.tracks.extend(truth.tick, &truth.moved);
        let Some(map) = crowd.map.as_deref().filter(|_| truth.is_play) else { return };
        // One bot a tick, in turn: drawing all of them would cost more than the match.
        if let Some(bot) = crowd.player(self.ticks as usize) {
            self.measure_error(bot, truth.now, map);
        }
        if let Some((report, bot)) = self.report.as_mut().zip(crowd.player(0)) {
            let own = truth.exchanged.iter().find(|(client, _)| Some(*client) == bot.client.id());
            let Exchange { sent, received } = own.map(|own| own.1).unwrap_or_default();
            report.bytes(sent.payload_bytes, Some(received.payload_bytes));
            if let Some([from, to]) = bot.correction.map(|ends| ends.map(from_above)) {
                report.correction(Correction { tick: self.ticks, from, to });
            }
            if report.wants_frame(self.ticks) {
                film(report, self.ticks, bot, truth, map, &self.tracks);
            }
        }
        self.ticks += 1;
    }

    fn measure_error(&mut self, bot: &Bot, now: Time, map: &Map) {
        let Some(moment) = bot.client.render_time(now) else { return };
        for id in bot.client.ids().filter(|&id| !bot.client.owns(id)) {
            let Some(track) = self.tracks.by_id.get(&id) else { continue };
            let Some(((truth, is_moving), seen)) =
                track.at(moment).zip(drawn(&bot.client, id, track.kind, now, map))
            else {
                continue;
            };
            let error = truth.distance(seen);
            if is_moving || error > EXACT {
                self.errors.record(error);
                self.report.iter_mut().for_each(|report| report.error(error));
            }
        }
    }
}

pub fn new_report(game: &Game, map: &Map, budget: usize) -> Report {
    let reach = map.yard() + RANGE / 2.0;
    let is_near =
        |block: &&[DVec3; 2]| block.iter().all(|corner| corner.x.abs().max(corner.z.abs()) < reach);
    let blocks = map.blocks.iter().filter(is_near);
    Report::new(Setting {
        tick_rate: game.protocol.tick_rate(),
        first_tick: 0,
        budget: Some(budget),
        unit: "m".into(),
        position_step: 0.01,
        axes: ["x", "z"],
        scenery: blocks.map(|&[from, to]| Block(from_above(from), from_above(to))).collect(),
    })
}

/// Adds a frame: what the bot draws, and where the server had that at the moment which is drawn.
fn film(report: &mut Report, tick: u64, bot: &Bot, server: &Truth, map: &Map, tracks: &Tracks) {
    let (client, predictor, now) = (&bot.client, &bot.predictor, server.now);
    let Some((moment, eye)) = client.render_time(now).zip(predictor.drawn(now)) else { return };
    let (eye, mut sightings) = (DVec3::from(eye.position()), Vec::new());
    for (&id, track) in &tracks.by_id {
        let is_near = track.newest().is_some_and(|at| ground_distance(at, eye) < SURROUNDINGS);
        let (truth, seen) = if client.owns(id) {
            // The bot's own character is ahead of the server, not behind it.
            (track.newest(), Some(eye))
        } else if is_near || client.contains(id) {
            (track.at(moment).map(|at| at.0), drawn(client, id, track.kind, now, map))
        } else {
            continue;
        };
        if truth.or(seen).is_some() {
            let (truth, seen) = (truth.map(from_above), seen.map(from_above));
            sightings.push(Sighting { id: id.to_bits(), kind: track.kind as usize, truth, seen });
        }
    }
    for cell in map.cells_near(eye, RANGE) {
        let pose = map.scene.pose_at(Map::platform(cell), moment);
        let at = pose.map(|pose| pose.position().into());
        let Some(at) = at.filter(|&at| ground_distance(at, eye) < RANGE) else { continue };
        let at = Some(from_above(at));
        let id = FIRST_PLATFORM - cell as u64;
        sightings.push(Sighting { id, kind: usize::MAX, truth: at, seen: at });
    }
    let viewer = Viewer { position: from_above(eye), range: Some(RANGE) };
    report.frame(tick, Some(viewer), sightings, |bits| {
        let found = NetId::from_bits(bits).and_then(|id| Some((id, tracks.by_id.get(&id)?.kind)));
        let Some((id, kind)) = found else {
            return Label {
                type_name: "Platform".into(),
                name: (FIRST_PLATFORM - bits).to_string(),
            };
        };
        let player = server.names.iter().find(|(player, _)| *player == id);
        let name = player.map_or_else(|| id.to_string(), |(_, name)| name.clone());
        Label { type_name: format!("{kind:?}"), name }
    });
}

/// Where a client draws an actor that it does not predict.
fn drawn(client: &Client, id: NetId, kind: Kind, now: Time, map: &Map) -> Option<DVec3> {
    Some(DVec3::from(match kind {
        Kind::Player => {
            let mut proxy = Proxy::<Figure>::new(client.subobject(id).ok()?);
            proxy.update(now, client, &map.scene).ok()??.drawn.position()
        }
        Kind::Rocket => client.sample::<Rocket>(id, now).ok()?.position,
        Kind::Ball => client.sample::<Ball>(id, now).ok()?.position,
        Kind::Door => client.sample::<Door>(id, now).ok()?.position,
        Kind::Pickup => client.sample::<Pickup>(id, now).ok()?.position,
    }))
}

fn from_above(point: DVec3) -> Point {
    [point.x, point.z]
}
