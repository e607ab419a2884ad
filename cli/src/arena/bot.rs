//! A player's program, with a script in place of the player.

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
    calls::{Login, Ready, Verdict},
    fighter::{Fighter, FighterInput},
    holdings::{Blanks, Holdings, Object},
    map::Map,
};
use brain::Brain;

/// The way to a server.
pub struct Route {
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
    /// The differences that the server found at the end.
    pub verdict: Option<u32>,
    /// Why the connection ended.
    pub ending: Option<DisconnectReason>,
    pub was_accepted: bool,
    game: Game,
    transport: ClientTransport,
    brain: Brain,
    contest: Option<Actor<Match>>,
    map: Option<Arc<Map>>,
    has_reported: bool,
}

impl Bot {
    pub fn join(
        now: Time,
        game: &Game,
        route: &Route,
        name: String,
        ticket: Option<ResumeTicket>,
        mut random: Rng,
    ) -> Result<Self> {
        let login = encode(&Login { name: name.clone(), password: route.password.clone() })?;
        let config = ClientConfig::new()
            .login(login)
            .connection(ConnectionConfig::new().timeout(route.timeout));
        let config = ticket.into_iter().fold(config, ClientConfig::resume);
        let mut client = Client::new(now, &game.protocol, config)?;

        let mut connect = route.server.clone();
        if let Some(link) = &route.link {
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
            verdict: None,
            ending: None,
            was_accepted: false,
            contest: None,
            map: None,
            has_reported: false,
        })
    }

    /// `shared_map` is built by the first bot in the process that learns its plan.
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

    /// The same, and takes what has arrived, so that its delay starts now and not at the next frame.
    pub fn poll(&mut self, now: Time) {
        self.transport.receive(now, &mut self.client);
    }

    /// Says goodbye. Frames must go on until the bot [is gone](Self::is_gone).
    pub fn leave(&mut self) {
        self.client.disconnect();
    }

    pub fn is_connected(&self) -> bool {
        self.client.id().is_some() && self.ending.is_none()
    }

    pub fn is_gone(&self) -> bool {
        self.transport.is_closed() && self.ending.is_some()
    }

    pub fn stats(&self) -> Stats {
        self.transport.stats()
    }

    fn read_events(&mut self) {
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Connected { .. } => self.was_accepted = true,
                ClientEvent::Disconnected { reason, .. } => self.ending = Some(reason),
                ClientEvent::Spawned { id, .. } if self.contest.is_none() => {
                    self.contest = self.client.downcast(id);
                }
                // A game with a screen would draw each `Tracer` and `Chat` from here.
                ClientEvent::Rpc { rpc, .. } => {
                    if let Some(Verdict { differences }) = rpc.read() {
                        self.verdict = Some(differences);
                        self.leave();
                    }
                }
                _ => {}
            }
        }
    }

    fn follow_match(&mut self, shared_map: &mut Option<Arc<Map>>) -> Result<()> {
        let Some(contest) = self.contest else { return Ok(()) };
        let Ok(Match { plan, phase }) = self.client.get(contest) else { return Ok(()) };
        self.phase = phase;
        if self.map.is_none() {
            if shared_map.as_ref().is_none_or(|map| map.plan != plan) {
                *shared_map = Some(Arc::new(Map::new(plan, self.game.protocol.tick_rate())?));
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
        self.report_holdings()
    }

    /// Once the client has all of the settled world, sends it back to be compared.
    fn report_holdings(&mut self) -> Result<()> {
        let (Phase::Settled(tick), client) = (self.phase, &self.client) else { return Ok(()) };
        // The server's answers to moves travel beside the state, and may come after it.
        let is_awaited = client.ids().any(|id| client.owns(id))
            && self.predictor.state().is_none_or(|state| !state.is_frozen);
        if !self.has_reported && client.complete_tick() >= Some(tick) && !is_awaited {
            let objects = client
                .ids()
                .filter_map(|id| Some((id, Object::of(client, id, Blanks::None)?)))
                .collect();
            self.client.send(&Holdings { objects, predicted: self.predictor.state().cloned() })?;
            self.has_reported = true;
        }
        Ok(())
    }
}
