//! The bots of one process. Most stay to the end; some leave, and newcomers take their seats.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use fastrand::Rng;
use tickwire::{DisconnectReason, ResumeTicket, Time, transport::Stats};

use super::{
    bot::{Bot, Route},
    game::{Game, actors::Phase, calls::MATCH_IS_OVER, map::Map},
    meter::Exchange,
    options::PlayOptions,
};
use crate::outputs::cannot_write;

/// One seat in this many changes hands. The first never does.
const RESTLESS_ONE_IN: usize = 8;

/// So that the first handshakes do not all fall in one tick.
const JOIN_GAP: Duration = Duration::from_millis(10);

#[derive(Default)]
struct Seat {
    bot: Option<Bot>,
    /// When its bot leaves, or the next comes.
    change_at: Option<Time>,
    /// How many have left it.
    leavers: usize,
}

/// What became of the bots that have gone.
#[derive(Default)]
pub struct Fates {
    pub joined: usize,
    pub compared: usize,
    pub differences: u64,
    pub corrections: u64,
    pub exchange: Exchange,
    /// Each names a bot whose connection ended against its will, and says why.
    pub failures: Vec<String>,
}

pub struct Crowd {
    pub fates: Fates,
    /// Who came and went in the last frame.
    pub news: Vec<String>,
    pub map: Option<Arc<Map>>,
    pub name: String,
    /// Where each bot's ticket is kept.
    pub tickets: Option<PathBuf>,
    /// Whether a bot tries again when a bad link breaks its handshake.
    pub is_insistent: bool,
    pub is_match_over: bool,
    game: Game,
    route: Route,
    seats: Vec<Seat>,
    random: Rng,
}

impl Crowd {
    pub fn new(game: &Game, route: Route, options: &PlayOptions) -> Self {
        let seat =
            |index| Seat { change_at: Some(Time::ZERO + JOIN_GAP * index), ..Seat::default() };
        Self {
            fates: Fates::default(),
            news: Vec::new(),
            map: None,
            name: "bot".into(),
            tickets: None,
            is_insistent: false,
            game: game.clone(),
            route,
            seats: (0..options.players as u32).map(seat).collect(),
            random: Rng::with_seed(!options.seed),
            is_match_over: false,
        }
    }

    pub fn frame(&mut self, now: Time) -> Result<()> {
        self.news.clear();
        for index in 0..self.seats.len() {
            let mut seat = std::mem::take(&mut self.seats[index]);
            self.change_hands(index, &mut seat, now)?;
            self.run_bot(&mut seat, now)?;
            self.seats[index] = seat;
        }
        Ok(())
    }

    pub fn bots(&mut self) -> impl Iterator<Item = &mut Bot> {
        self.seats.iter_mut().flat_map(|seat| &mut seat.bot)
    }

    pub fn is_finished(&self) -> bool {
        self.seats.iter().all(|seat| seat.bot.is_none() && seat.change_at.is_none())
    }

    /// The bot in a seat, counting round and round, if it is in the match.
    pub fn player(&self, seat: usize) -> Option<&Bot> {
        self.seats[seat % self.seats.len()].bot.as_ref().filter(|bot| bot.is_connected())
    }

    fn change_hands(&mut self, index: usize, seat: &mut Seat, now: Time) -> Result<()> {
        if self.is_match_over {
            seat.change_at = None;
            // A newcomer's handshake might wait in vain for a server that has closed.
            if let Some(bot) = seat.bot.take_if(|bot| !bot.was_accepted) {
                self.fates.exchange.add(Stats::default(), bot.stats());
            }
        }
        let is_due = seat.change_at.take_if(|at| *at <= now).is_some();
        let may_leave =
            index % RESTLESS_ONE_IN == 1 && !self.is_match_over && seat.change_at.is_none();
        match &mut seat.bot {
            None if is_due => {
                let name = format!("{}-{}", self.name, 1 + index + seat.leavers * self.seats.len());
                let ticket = self.ticket_file(&name).and_then(|file| read_ticket(&file));
                let random = self.random.fork();
                seat.bot = Some(Bot::join(now, &self.game, &self.route, name, ticket, random)?);
            }
            Some(bot) if is_due => bot.leave(),
            Some(bot) if may_leave && bot.phase == Phase::Play && bot.is_connected() => {
                seat.change_at = Some(now + self.seconds_between(2.0, 7.0));
            }
            _ => {}
        }
        Ok(())
    }

    fn run_bot(&mut self, seat: &mut Seat, now: Time) -> Result<()> {
        let Some(bot) = &mut seat.bot else { return Ok(()) };
        let was_accepted = bot.was_accepted;
        bot.frame(now, &mut self.map)?;
        self.is_match_over |= matches!(bot.phase, Phase::Over | Phase::Settled(_));
        if bot.was_accepted && !was_accepted {
            if let Some((file, ticket)) = self.ticket_file(&bot.name).zip(bot.client.ticket()) {
                write_ticket(&file, ticket).with_context(|| cannot_write(&file))?;
            }
            self.fates.joined += 1;
            self.news.push(format!("{} joined", bot.name));
        }
        if let Some(bot) = seat.bot.take_if(|bot| bot.is_gone()) {
            seat.change_at = self.see_off(&bot).map(|wait| now + wait);
            seat.leavers += usize::from(bot.was_accepted);
        }
        Ok(())
    }

    /// Returns how long the seat stays empty, unless that is for good.
    fn see_off(&mut self, bot: &Bot) -> Option<Duration> {
        self.fates.exchange.add(Stats::default(), bot.stats());
        self.fates.corrections += bot.predictor.stats().corrections;
        if let Some(differences) = bot.verdict {
            self.fates.compared += 1;
            self.fates.differences += u64::from(differences);
            return None;
        }
        match bot.ending.as_ref()? {
            DisconnectReason::Left => {
                self.news.push(format!("{} left", bot.name));
                // Its ticket is void, so nothing is lost if the file stays.
                let _ = self.ticket_file(&bot.name).map(fs::remove_file);
                return Some(self.seconds_between(0.2, 0.8));
            }
            DisconnectReason::Refused(why) if why == MATCH_IS_OVER && self.fates.joined > 0 => {}
            DisconnectReason::TimedOut
            | DisconnectReason::HandshakeFailed(_)
            | DisconnectReason::TransportClosed
                if self.is_insistent && !bot.was_accepted =>
            {
                return Some(Duration::ZERO);
            }
            reason => {
                // Its text is the server's.
                let reason = reason.to_string().replace(char::is_control, "?");
                self.fates.failures.push(format!("{}: {reason}", bot.name));
                self.news.extend(self.fates.failures.last().cloned());
            }
        }
        None
    }

    fn ticket_file(&self, name: &str) -> Option<PathBuf> {
        self.tickets.as_ref().map(|folder| folder.join(format!("{name}.ticket")))
    }

    fn seconds_between(&mut self, least: f64, most: f64) -> Duration {
        Duration::from_secs_f64(least + (most - least) * self.random.f64())
    }
}

/// A ticket is a password to a player's place, so on Unix only the file's owner can read it.
fn write_ticket(file: &Path, ticket: ResumeTicket) -> io::Result<()> {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(file)?.write_all(&ticket.to_bytes())
}

/// Without a ticket, or with one that is damaged or stale, a bot joins as a newcomer.
fn read_ticket(file: &Path) -> Option<ResumeTicket> {
    const LONGEST: u64 = 1024;
    let mut bytes = Vec::new();
    fs::File::open(file).ok()?.take(LONGEST).read_to_end(&mut bytes).ok()?;
    ResumeTicket::from_bytes(&bytes)
}
