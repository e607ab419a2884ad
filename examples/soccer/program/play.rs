//! A match from its first tick until all have converged.

use anyhow::Result;
use soccer::{Bot, Controls, Event, Score, TICK_RATE};
use tickwire::{Traffic, prelude::*};

use crate::{
    ends::Ends,
    meter::{Meter, Samples},
    network::{self, Network},
    options::Options,
    playback::Playback,
    summary::Summary,
    truth::{CheckedView, Truth},
};

/// All have converged once every player has drawn every piece within this many metres of the server's...
const CONVERGED_DISTANCE: f32 = 0.01;
/// ...for this many frames on end.
const CONVERGED_FRAMES: u32 = TICK_RATE;
/// They have this many ticks to do so after they let go.
const SETTLING_TICKS: u32 = 30 * TICK_RATE;

struct Player<E: Ends> {
    end: E::Player,
    bot: Bot,
    meter: Meter,
    /// The score that it shows.
    score: Option<Score>,
    /// For how many frames it has drawn what the server has.
    right_frames: u32,
}

struct Match<E: Ends> {
    network: Box<dyn Network>,
    host: E::Host,
    players: Vec<Player<E>>,
    truth: Truth,
    samples: Samples,
    playback: Playback,
    /// What has happened on the server.
    events: Vec<Event>,
    /// The ticks so far, and how many are played before the players let go.
    tick: u64,
    length: u64,
}

pub fn play<E: Ends>(options: &Options) -> Result<(Summary, Playback)> {
    let mut game = Match::<E>::new(options)?;
    let clients = game.network.clients();
    let before = game.traffic(&clients)?;
    while game.tick < game.length {
        game.play_tick()?;
        game.playback.count_bytes(game.network.server().0.traffic(clients[0])?.bytes);
    }
    let after = game.traffic(&clients)?;
    game.playback.count_shares(&after[0], game.length);
    let bytes = before.iter().zip(&after).map(|(before, after)| after.bytes - before.bytes).max();
    let bytes_per_tick = bytes.unwrap_or(0) as f64 / game.length as f64;

    let converged = game.settle()?;
    let summary = Summary::new(options, converged, &game.events, &game.samples, bytes_per_tick);
    Ok((summary, game.playback))
}

impl<E: Ends> Match<E> {
    fn new(options: &Options) -> Result<Self> {
        let protocol = E::protocol()?;
        let mut network = network::connect(&protocol, options)?;
        let clients = network.clients();
        let mut seeds = fastrand::Rng::with_seed(options.seed);
        let player = |_| {
            let (end, bot) = (E::player(&protocol, options)?, Bot::new(seeds.u64(..)));
            Ok(Player { end, bot, meter: Meter::default(), score: None, right_frames: 0 })
        };
        Ok(Self {
            host: E::host(network.server().0, &clients, options)?,
            players: clients.iter().map(player).collect::<Result<_>>()?,
            network,
            truth: Truth::default(),
            samples: Samples::new(),
            playback: Playback::new(),
            events: Vec::new(),
            tick: 0,
            length: (options.seconds * f64::from(TICK_RATE)).round() as u64,
        })
    }

    fn play_tick(&mut self) -> Result<()> {
        let (is_playing, (server, now)) = (self.tick < self.length, self.network.server());
        let events = E::tick(&mut self.host, now, server)?;
        self.events.extend(events.into_iter().filter(|_| is_playing));
        self.truth.record(server, E::actors(&self.host).0);

        self.network.tick(&mut |index, client, now| {
            let Player { end, bot, meter, score, .. } = &mut self.players[index];
            let view = E::frame(end, now, client, &mut |car, pieces| match is_playing {
                true => bot.drive(car, pieces),
                false => Controls::default(),
            })?;
            *score = client.actors().find_map(|it: Actor<Score>| client.get(it).ok());
            if let Some(view) = view {
                if is_playing {
                    meter.measure(now, &view, &mut self.samples);
                }
                self.truth.push(index, self.tick, view);
            }
            Ok(())
        })?;
        while let Some(checked) = self.truth.pop() {
            self.judge(&checked);
        }
        self.tick += 1;
        Ok(())
    }

    fn judge(&mut self, checked: &CheckedView) {
        if checked.tick >= self.length {
            let is_whole = checked.view.pieces.len() == self.players.len() + 1;
            let is_right = is_whole && checked.errors().all(|(_, it)| it <= CONVERGED_DISTANCE);
            let frames = &mut self.players[checked.player].right_frames;
            *frames = if is_right { *frames + 1 } else { 0 };
            return;
        }
        checked.errors_of_others().for_each(|error| self.samples.errors.record(error));
        if checked.player == 0 {
            self.playback.add_frame(checked);
        }
    }

    /// Plays on with all hands off, and returns whether the players come to show what the server has.
    fn settle(&mut self) -> Result<bool> {
        for _ in 0..SETTLING_TICKS {
            self.play_tick()?;
            let (server, _) = self.network.server();
            let score = Some(*server.get(E::actors(&self.host).1)?);
            if self
                .players
                .iter()
                .all(|it| it.right_frames >= CONVERGED_FRAMES && it.score == score)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn traffic(&mut self, clients: &[ClientId]) -> Result<Vec<Traffic>> {
        let (server, _) = self.network.server();
        Ok(clients.iter().map(|&client| server.traffic(client)).collect::<Result<_, _>>()?)
    }
}
