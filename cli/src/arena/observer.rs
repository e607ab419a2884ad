//! Compares what the bots draw with the server's positions. That needs both in one process.

mod history;

use glam::DVec3;
use tickwire::{
    movement::{Proxy, collision::Collision},
    prelude::*,
};

use super::{
    bot::Bot,
    bot_pool::BotPool,
    game::{
        Game, RANGE,
        actors::{Ball, Door, Pickup, Rocket},
        map::{Map, ground_distance},
        player_pose::PlayerPose,
    },
    host::{ActorKind, ActorPosition},
    meter::SocketTraffic,
};
use crate::{
    histogram::Histogram,
    report::{ActorSample, Block, Correction, Label, Point, Report, ReportConfig, Viewer},
};
use history::PositionHistory;

/// How long the server's positions are kept, which is longer than any client draws behind it.
const HISTORY_SECONDS: f64 = 5.0;

/// An actor at rest that is drawn within this, in metres, is left out of the error.
const EXACT: f64 = 0.01;

/// How far around its client the playback shows the server's actors, in metres.
const SURROUNDINGS: f64 = RANGE * 1.4;

/// Platforms are not actors. Their ids in the playback count down from here.
const FIRST_PLATFORM: u64 = u64::MAX;

/// What the server did in one tick.
pub struct ServerTick {
    pub now: Time,
    pub tick: Tick,
    pub is_play: bool,
    /// The actors that may have moved; in the first tick, all of them.
    pub moved: Vec<ActorPosition>,
    /// The name of each player's actor. A client may not have been sent it yet.
    pub names: Vec<(NetId, String)>,
    pub traffic: Vec<(ClientId, SocketTraffic)>,
}

pub struct Observer {
    pub errors: Histogram,
    /// The report, which follows the first bot.
    pub report: Option<Report>,
    history: PositionHistory,
    /// The ticks of the play so far.
    ticks: u64,
}

impl Observer {
    pub fn new(game: &Game, report: Option<Report>) -> Self {
        let history = PositionHistory::new(game.ticks_in(HISTORY_SECONDS));
        Self { errors: Histogram::new(1e-9), report, history, ticks: 0 }
    }

    /// Measures one tick. Call it after the bots' frame for that tick.
    pub fn observe(&mut self, server: &ServerTick, pool: &BotPool) {
        self.history.extend(server.tick, &server.moved);
        let Some(map) = pool.map.as_deref().filter(|_| server.is_play) else { return };
        // One bot a tick, in turn: drawing all of them would cost more than the match.
        if let Some(bot) = pool.player(self.ticks as usize) {
            self.measure_error(bot, server.now, map);
        }
        if let Some((report, bot)) = self.report.as_mut().zip(pool.player(0)) {
            let own = server.traffic.iter().find(|(client, _)| Some(*client) == bot.client.id());
            let SocketTraffic { sent, received } = own.map(|own| own.1).unwrap_or_default();
            report.bytes(sent.payload_bytes, Some(received.payload_bytes));
            if let Some([from, to]) = bot.correction.map(|ends| ends.map(from_above)) {
                report.correction(Correction { tick: self.ticks, from, to });
            }
            if report.wants_frame(self.ticks) {
                record_frame(report, self.ticks, bot, server, map, &self.history);
            }
        }
        self.ticks += 1;
    }

    fn measure_error(&mut self, bot: &Bot, now: Time, map: &Map) {
        let Some(moment) = bot.client.render_time(now) else { return };
        for id in bot.client.ids().filter(|&id| !bot.client.owns(id)) {
            let Some(actor) = self.history.by_id.get(&id) else { continue };
            let Some(((truth, is_moving), seen)) =
                actor.at(moment).zip(drawn(&bot.client, id, actor.kind, now, map))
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
    let reach = map.play_area() + RANGE / 2.0;
    let is_near =
        |block: &&[DVec3; 2]| block.iter().all(|corner| corner.x.abs().max(corner.z.abs()) < reach);
    let blocks = map.blocks.iter().filter(is_near);
    Report::new(ReportConfig {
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
fn record_frame(
    report: &mut Report,
    tick: u64,
    bot: &Bot,
    server: &ServerTick,
    map: &Map,
    history: &PositionHistory,
) {
    let (client, predictor, now) = (&bot.client, &bot.predictor, server.now);
    let Some((moment, eye)) = client.render_time(now).zip(predictor.drawn(now)) else { return };
    let (eye, mut samples) = (DVec3::from(eye.position()), Vec::new());
    for (&id, actor) in &history.by_id {
        let is_near = actor.newest().is_some_and(|at| ground_distance(at, eye) < SURROUNDINGS);
        let (truth, seen) = if client.owns(id) {
            // The bot's own character is ahead of the server, not behind it.
            (actor.newest(), Some(eye))
        } else if is_near || client.contains(id) {
            (actor.at(moment).map(|at| at.0), drawn(client, id, actor.kind, now, map))
        } else {
            continue;
        };
        if truth.or(seen).is_some() {
            let (truth, seen) = (truth.map(from_above), seen.map(from_above));
            samples.push(ActorSample { id: id.to_bits(), kind: actor.kind as usize, truth, seen });
        }
    }
    for cell in map.cells_near(eye, RANGE) {
        let pose = map.scene.pose_at(Map::platform(cell), moment);
        let at = pose.map(|pose| pose.position().into());
        let Some(at) = at.filter(|&at| ground_distance(at, eye) < RANGE) else { continue };
        let at = Some(from_above(at));
        let id = FIRST_PLATFORM - cell as u64;
        samples.push(ActorSample { id, kind: usize::MAX, truth: at, seen: at });
    }
    let viewer = Viewer { position: from_above(eye), range: Some(RANGE) };
    report.frame(tick, Some(viewer), samples, |bits| {
        let found = NetId::from_bits(bits).and_then(|id| Some((id, history.by_id.get(&id)?.kind)));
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
fn drawn(client: &Client, id: NetId, kind: ActorKind, now: Time, map: &Map) -> Option<DVec3> {
    Some(DVec3::from(match kind {
        ActorKind::Player => {
            let mut proxy = Proxy::<PlayerPose>::new(client.subobject(id).ok()?);
            proxy.update(now, client, &map.scene).ok()??.drawn.position()
        }
        ActorKind::Rocket => client.sample::<Rocket>(id, now).ok()?.position,
        ActorKind::Ball => client.sample::<Ball>(id, now).ok()?.position,
        ActorKind::Door => client.sample::<Door>(id, now).ok()?.position,
        ActorKind::Pickup => client.sample::<Pickup>(id, now).ok()?.position,
    }))
}

fn from_above(point: DVec3) -> Point {
    [point.x, point.z]
}
