//! The bots of one process. Most stay to the end; some leave, and new bots replace them.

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
    bot::{Bot, BotConfig},
    game::{Game, actors::Phase, map::Map, rpcs::MATCH_IS_OVER},
    meter::SocketTraffic,
    options::PlayOptions,
};
use crate::outputs::cannot_write;

/// In one slot of this many, the bot leaves and is replaced every few seconds. The first bot always stays.
const LEAVER_ONE_IN: usize = 8;

/// The time between the first bots' connections, so that their handshakes do not all fall in one tick.
const JOIN_GAP: Duration = Duration::from_millis(10);

/// One of the `--players` places, which holds one bot at a time.
#[derive(Default)]
struct BotSlot {
    bot: Option<Bot>,
    /// When the slot's bot leaves, or the next one joins.
    change_at: Option<Time>,
    /// How many bots have left the slot.
    leavers: usize,
}

/// The counts of the bots that have disconnected.
#[derive(Default)]
pub struct BotTotals {
    pub joined: usize,
    pub compared: usize,
    pub differences: u64,
    pub corrections: u64,
    pub traffic: SocketTraffic,
    /// A line for each bot that was disconnected without asking, with the reason.
    pub failures: Vec<String>,
}

pub struct BotPool {
    pub totals: BotTotals,
    /// Lines that say which bots joined and left in the last frame.
    pub log: Vec<String>,
    pub map: Option<Arc<Map>>,
    pub name: String,
    /// Where each bot's ticket is kept.
    pub tickets: Option<PathBuf>,
    /// Whether a bot tries again when a bad link breaks its handshake.
    pub retries_handshakes: bool,
    pub is_match_over: bool,
    game: Game,
    bot_config: BotConfig,
    slots: Vec<BotSlot>,
    random: Rng,
}

impl BotPool {
    pub fn new(game: &Game, bot_config: BotConfig, options: &PlayOptions) -> Self {
        let slot = |index| BotSlot {
            change_at: Some(Time::ZERO + JOIN_GAP * index),
            ..BotSlot::default()
        };
        Self {
            totals: BotTotals::default(),
            log: Vec::new(),
            map: None,
            name: "bot".into(),
            tickets: None,
            retries_handshakes: false,
            game: game.clone(),
            bot_config,
            slots: (0..options.players as u32).map(slot).collect(),
            random: Rng::with_seed(!options.seed),
            is_match_over: false,
        }
    }

    pub fn frame(&mut self, now: Time) -> Result<()> {
        self.log.clear();
        for index in 0..self.slots.len() {
            let mut slot = std::mem::take(&mut self.slots[index]);
            self.join_or_leave(index, &mut slot, now)?;
            self.run_bot(&mut slot, now)?;
            self.slots[index] = slot;
        }
        Ok(())
    }

    pub fn bots(&mut self) -> impl Iterator<Item = &mut Bot> {
        self.slots.iter_mut().flat_map(|slot| &mut slot.bot)
    }

    pub fn is_finished(&self) -> bool {
        self.slots.iter().all(|slot| slot.bot.is_none() && slot.change_at.is_none())
    }

    /// The bot in a slot, whose number wraps around, if it is connected.
    pub fn player(&self, slot: usize) -> Option<&Bot> {
        self.slots[slot % self.slots.len()].bot.as_ref().filter(|bot| bot.is_connected())
    }

    fn join_or_leave(&mut self, index: usize, slot: &mut BotSlot, now: Time) -> Result<()> {
        if self.is_match_over {
            slot.change_at = None;
            // A new bot's handshake might wait in vain for a server that has closed.
            if let Some(bot) = slot.bot.take_if(|bot| !bot.was_accepted) {
                self.totals.traffic.add(Stats::default(), bot.stats());
            }
        }
        let is_due = slot.change_at.take_if(|at| *at <= now).is_some();
        let may_leave =
            index % LEAVER_ONE_IN == 1 && !self.is_match_over && slot.change_at.is_none();
        match &mut slot.bot {
            None if is_due => {
                let name = format!("{}-{}", self.name, 1 + index + slot.leavers * self.slots.len());
                let ticket = self.ticket_file(&name).and_then(|file| read_ticket(&file));
                let random = self.random.fork();
                slot.bot =
                    Some(Bot::join(now, &self.game, &self.bot_config, name, ticket, random)?);
            }
            Some(bot) if is_due => bot.leave(),
            Some(bot) if may_leave && bot.phase == Phase::Play && bot.is_connected() => {
                slot.change_at = Some(now + self.seconds_between(2.0, 7.0));
            }
            _ => {}
        }
        Ok(())
    }

    fn run_bot(&mut self, slot: &mut BotSlot, now: Time) -> Result<()> {
        let Some(bot) = &mut slot.bot else { return Ok(()) };
        let was_accepted = bot.was_accepted;
        bot.frame(now, &mut self.map)?;
        self.is_match_over |= matches!(bot.phase, Phase::Over | Phase::Settled(_));
        if bot.was_accepted && !was_accepted {
            if let Some((file, ticket)) = self.ticket_file(&bot.name).zip(bot.client.ticket()) {
                write_ticket(&file, ticket).with_context(|| cannot_write(&file))?;
            }
            self.totals.joined += 1;
            self.log.push(format!("{} joined", bot.name));
        }
        if let Some(bot) = slot.bot.take_if(|bot| bot.is_gone()) {
            slot.change_at = self.record_departure(&bot).map(|wait| now + wait);
            slot.leavers += usize::from(bot.was_accepted);
        }
        Ok(())
    }

    /// Adds a disconnected bot to the totals. Returns how long its slot stays empty, or `None` for good.
    fn record_departure(&mut self, bot: &Bot) -> Option<Duration> {
        self.totals.traffic.add(Stats::default(), bot.stats());
        self.totals.corrections += bot.predictor.stats().corrections;
        if let Some(differences) = bot.differences {
            self.totals.compared += 1;
            self.totals.differences += u64::from(differences);
            return None;
        }
        match bot.disconnect_reason.as_ref()? {
            DisconnectReason::Left => {
                self.log.push(format!("{} left", bot.name));
                // Its ticket is void, so nothing is lost if the file stays.
                let _ = self.ticket_file(&bot.name).map(fs::remove_file);
                return Some(self.seconds_between(0.2, 0.8));
            }
            DisconnectReason::Refused(why) if why == MATCH_IS_OVER && self.totals.joined > 0 => {}
            DisconnectReason::TimedOut
            | DisconnectReason::HandshakeFailed(_)
            | DisconnectReason::TransportClosed
                if self.retries_handshakes && !bot.was_accepted =>
            {
                return Some(Duration::ZERO);
            }
            reason => {
                // The text comes from the server, so it is made safe to print.
                let reason = reason.to_string().replace(char::is_control, "?");
                self.totals.failures.push(format!("{}: {reason}", bot.name));
                self.log.extend(self.totals.failures.last().cloned());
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

/// Without a ticket, or with one that is damaged or stale, a bot joins as a new player.
fn read_ticket(file: &Path) -> Option<ResumeTicket> {
    const LONGEST: u64 = 1024;
    let mut bytes = Vec::new();
    fs::File::open(file).ok()?.take(LONGEST).read_to_end(&mut bytes).ok()?;
    ResumeTicket::from_bytes(&bytes)
}
