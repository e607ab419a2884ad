//! A game client whose input comes from a script.

mod aim;
mod brain;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use fastrand::Rng;
use glam::DVec3;
use tickwire::{
    DisconnectReason, ResumeTicket,
    codec::encode,
    harness::Conditions,
    movement::Predictor,
    prelude::*,
    transport::{ClientTransport, ConnectConfig, Stats},
};

use super::game::{
    Game,
    actors::{Match, Phase},
    fighter::{Fighter, FighterInput},
    map::Map,
    rpcs::{ComparisonResult, Login, Ready},
    world_dump::{ObjectDump, Redaction, WorldDump},
};
use brain::Brain;

/// How a bot connects and logs in.
pub struct BotConfig {
    pub server: ConnectConfig,
    pub password: String,
    pub timeout: Duration,
    /// A simulated link, which acts on the UDP datagrams.
    pub link: Option<Conditions>,
}

pub struct Bot {
    pub name: String,
    pub client: Client,
    pub predictor: Predictor<Fighter>,
    pub phase: Phase,
    /// From where to where its character was corrected in the last frame.
    pub correction: Option<[DVec3; 2]>,
    /// How many differences the server found between this client and itself, once it has compared them.
    pub differences: Option<u32>,
    pub disconnect_reason: Option<DisconnectReason>,
    pub was_accepted: bool,
    game: Game,
    transport: ClientTransport,
    brain: Brain,
    match_actor: Option<Actor<Match>>,
    map: Option<Arc<Map>>,
    has_reported: bool,
}

impl Bot {
    pub fn join(
        now: Time,
        game: &Game,
        bot_config: &BotConfig,
        name: String,
        ticket: Option<ResumeTicket>,
        mut random: Rng,
    ) -> Result<Self> {
        let login = encode(&Login { name: name.clone(), password: bot_config.password.clone() })?;
        let config = ClientConfig::new()
            .login(login)
            .connection(ConnectionConfig::new().timeout(bot_config.timeout));
        let config = ticket.into_iter().fold(config, ClientConfig::resume);
        let mut client = Client::new(now, &game.protocol, config)?;

        let mut connect = bot_config.server.clone();
        if let Some(link) = &bot_config.link {
            connect = connect.simulate(link.clone(), random.u64(..));
        }
        Ok(Self {
            transport: ClientTransport::connect(&mut client, connect)?,
            predictor: Predictor::new(&game.movement, &game.protocol)?,
            brain: Brain::new(random),
            game: game.clone(),
            name,
            client,
            phase: Phase::Lobby,
            correction: None,
            differences: None,
            disconnect_reason: None,
            was_accepted: false,
            match_actor: None,
            map: None,
            has_reported: false,
        })
    }

    /// Runs one frame. `shared_map` is built by the first bot in the process that learns the map's
    /// settings.
    pub fn frame(&mut self, now: Time, shared_map: &mut Option<Arc<Map>>) -> Result<()> {
        self.transport.receive(now, &mut self.client);
        self.read_events();
        if self.is_connected() {
            self.follow_match(shared_map)?;
            self.play(now)?;
        }
        self.client.update(now);
        self.transport.send(now, &mut self.client);
        self.read_events();
        Ok(())
    }

    /// Between frames, passes on the datagrams that the simulated link has held until `now`.
    pub fn release(&mut self, now: Time) {
        self.transport.send(now, &mut self.client);
    }

    /// Between frames, also reads the socket, so that a datagram's simulated delay starts when it arrives.
    pub fn poll(&mut self, now: Time) {
        self.transport.receive(now, &mut self.client);
    }

    /// Says goodbye. Frames must go on until the bot [is gone](Self::is_gone).
    pub fn leave(&mut self) {
        self.client.disconnect();
    }

    pub fn is_connected(&self) -> bool {
        self.client.id().is_some() && self.disconnect_reason.is_none()
    }

    pub fn is_gone(&self) -> bool {
        self.transport.is_closed() && self.disconnect_reason.is_some()
    }

    pub fn stats(&self) -> Stats {
        self.transport.stats()
    }

    fn read_events(&mut self) {
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Connected { .. } => self.was_accepted = true,
                ClientEvent::Disconnected { reason, .. } => self.disconnect_reason = Some(reason),
                ClientEvent::Spawned { id, .. } if self.match_actor.is_none() => {
                    self.match_actor = self.client.downcast(id);
                }
                // A game with a screen would draw each `Tracer` and `Chat` from here.
                ClientEvent::Rpc { rpc, .. } => {
                    if let Some(ComparisonResult { differences }) = rpc.read() {
                        self.differences = Some(differences);
                        self.leave();
                    }
                }
                _ => {}
            }
        }
    }

    fn follow_match(&mut self, shared_map: &mut Option<Arc<Map>>) -> Result<()> {
        let Some(match_actor) = self.match_actor else { return Ok(()) };
        let Ok(Match { config, phase }) = self.client.get(match_actor) else { return Ok(()) };
        self.phase = phase;
        if self.map.is_none() {
            if shared_map.as_ref().is_none_or(|map| map.config != config) {
                *shared_map = Some(Arc::new(Map::new(config, self.game.protocol.tick_rate())?));
            }
            self.map.clone_from(shared_map);
            self.client.send(&Ready)?;
        }
        Ok(())
    }

    fn play(&mut self, now: Time) -> Result<()> {
        let Self { client, predictor, brain, game, .. } = self;
        let Some(map) = &self.map else { return Ok(()) };
        let is_play = self.phase == Phase::Play;
        let (before, corrections) = (predictor.pose(), predictor.stats().corrections);
        if is_play && let Some((me, pose)) = predictor.actor().zip(before) {
            brain.look(client, now, map, me, pose.position().into())?;
        }

        let (mut replayed, tick) = (None, predictor.moment(now).unwrap_or_default());
        predictor.update(now, client, &map.scene, |state| {
            let view = game.character().view(&state.body, &map.scene, tick);
            // The first state that a frame shows is the one after any replay.
            replayed = replayed.or(view.map(|view| view.position));
            let view = view.filter(|_| is_play);
            view.map_or_else(FighterInput::default, |view| {
                brain.act(&view, &state.body, game.step())
            })
        })?;
        // A game with a screen would play a sound for each predicted event.
        while predictor.poll_event().is_some() {}

        let after = replayed.or(predictor.pose().map(|pose| pose.position()));
        self.correction =
            (before.zip(after).filter(|_| predictor.stats().corrections > corrections))
                .map(|(from, to)| [from.position().into(), to.into()]);
        self.send_world_dump()
    }

    /// Once the client has all of the settled world, sends it back to be compared.
    fn send_world_dump(&mut self) -> Result<()> {
        let (Phase::Settled(tick), client) = (self.phase, &self.client) else { return Ok(()) };
        // The server's answers to moves travel beside the state, and may come after it.
        let is_awaited = client.ids().any(|id| client.owns(id))
            && self.predictor.state().is_none_or(|state| !state.is_frozen);
        if !self.has_reported && client.complete_tick() >= Some(tick) && !is_awaited {
            let objects = client
                .ids()
                .filter_map(|id| Some((id, ObjectDump::of(client, id, Redaction::None)?)))
                .collect();
            self.client.send(&WorldDump { objects, predicted: self.predictor.state().cloned() })?;
            self.has_reported = true;
        }
        Ok(())
    }
}
