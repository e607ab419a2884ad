//! Plays a capture's changes into a client, forward or by seeking.

mod info;

use std::{
    fmt,
    io::{Read, Seek},
    time::Duration,
};

use super::{
    bytes::Input,
    chunk::ChunkReader,
    config::PlaybackConfig,
    error::{CaptureError, ChunkError},
    head::{self, CaptureInfo, MAX_HEAD},
    index::Index,
    reader::ChangeReader,
    records::read::ChangeDecoder,
};
use crate::{
    base::{Moment, Tick, Time, limits::MAX_EVENTS},
    client::{Client, ClientConfig, ClientEvent},
    schema::{Description, Matching, Protocol, Purpose},
    send::Change,
};

/// How long before the client's history a seek starts to play. What is drawn depends on nothing
/// older than the longest fade and the longest gap that is interpolated, except for the two states
/// that a key frame has.
const PRE_ROLL: Duration = Duration::from_millis(2500);
const MAX_SPEED: f64 = 1000.0;

/// Plays a capture into a [`Client`], which the game reads as it would a live one.
///
/// Its [position](Self::position) is that client's render time. It holds one chunk of the file at a
/// time.
///
/// ```no_run
/// # use std::{fs::File, time::Instant};
/// # use tickwire_replication::{capture::*, *};
/// let mut playback = Playback::open(File::open("match.twc")?, PlaybackConfig::new())?;
/// playback.set_speed(2.0)?;
/// let start = Instant::now();
/// while !playback.is_at_end() {
///     let now = Time::from(start.elapsed());
///     playback.update(now)?;
///     let client = playback.client_mut();
///     while let Some(event) = client.poll_due_event(now) {
///         println!("{event:?}");
///     }
///     for actor in client.drawn::<Record>(now) {
///         println!("{:?}", client.sample(actor, now)?);
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Playback<R> {
    reader: ChangeReader<R>,
    info: CaptureInfo,
    description: Description,
    differences: Vec<String>,
    client: Client,
    client_config: ClientConfig,
    /// The look-ahead, and the history with [`PRE_ROLL`], both in ticks.
    look_ahead: u64,
    pre_roll: u64,
    position: Moment,
    /// The client has every change up to this tick, and none after it.
    read_until: Tick,
    speed: f64,
    /// The time of the last update, unless the position was set since.
    updated: Option<Time>,
}

impl<R: Read + Seek> Playback<R> {
    /// Checks every chunk's checksum, and stands at the first tick, with a
    /// [`Spawned`](crate::ClientEvent::Spawned) event for all that is there.
    ///
    /// The capture is all of `input`, which needs no buffer. Any bytes are safe to pass in.
    pub fn open(input: R, config: PlaybackConfig) -> Result<Self, CaptureError> {
        let mut file = ChunkReader::new(input)?;
        let index = Index::new(&mut file)?;
        let in_head = |error: ChunkError| error.at(index.head.offset);
        let (recorded, info) =
            head::read(Input(&file.content(&index.head, MAX_HEAD)?)).map_err(in_head)?;
        let (protocol, differences) = match &config.protocol {
            Some(game) => {
                let matching = Matching::new(&recorded, game.description(), Purpose::Playback);
                let differences =
                    Vec::from_iter(matching.mismatches.iter().map(ToString::to_string));
                if let Some(first) = differences.first().filter(|_| !config.allows_differences) {
                    return Err(CaptureError::Mismatch(first.clone()));
                }
                (game.adopt(recorded.clone(), matching), differences)
            }
            None => (Protocol::without_game(recorded.clone(), info.smoothing), Vec::new()),
        };

        let first = index.ticks.map_or(Tick::default(), |(first, _)| first);
        let look_ahead = protocol.rate().ticks(config.look_ahead);
        let back_time = config.look_ahead.saturating_add(protocol.duration_of(2));
        let client_config = ClientConfig::new().back_time(back_time).history(config.history);
        let decoder = ChangeDecoder::new(&protocol, config.memory_limit);
        let mut playback = Self {
            client: Client::replaying(&protocol, &client_config, first.into()),
            reader: ChangeReader::new(file, index, decoder),
            info,
            description: recorded,
            differences,
            client_config,
            look_ahead,
            pre_roll: protocol.rate().ticks(config.history.saturating_add(PRE_ROLL)),
            position: first.into(),
            read_until: first,
            speed: 1.0,
            updated: None,
        };
        if let Some(client) = playback.info.client {
            playback.client.report_connected(client, first);
        }
        if playback.ticks().is_some() {
            let empty_world = playback.client.begin_seek();
            playback.start_before(first, true)?;
            playback.client.end_seek(empty_world);
            playback.read_to(first, true)?;
        }
        Ok(playback)
    }

    /// Moves on by the time since the last call, times the [speed](Self::set_speed), and stops at
    /// either end. Call it once a frame, in place of a live client's `receive` and `update`.
    ///
    /// As on a live client, [`get`](Client::get) and [`poll_event`](Client::poll_event) are then
    /// [ahead](PlaybackConfig::look_ahead) of the position.
    pub fn update(&mut self, now: Time) -> Result<(), CaptureError> {
        let elapsed = self.updated.map_or(Duration::ZERO, |last| now.since(last));
        self.updated = self.updated.max(Some(now));
        if self.speed == 0.0 {
            return Ok(());
        }
        let ticks = elapsed.as_secs_f64() * self.speed * self.client.protocol().tick_rate();
        let position = self.clamp_to_capture(self.position.offset(ticks));
        self.move_to(position, tick_at_or_after(position) + self.look_ahead, self.speed > 0.0)
    }

    /// Jumps to a tick or a moment, forward or back, or to the nearer end. The client then has the
    /// world as of that tick and nothing later, just as if it had been played up to there.
    ///
    /// The events are only the difference: `ClockJumped`, `Left` for what is not there now,
    /// `Spawned` for what is, and one `Changed` for each object that differs. The RPCs in between
    /// are skipped.
    pub fn seek(&mut self, to: impl Into<Moment>) -> Result<(), CaptureError> {
        let position = self.clamp_to_capture(to.into());
        self.updated = None;
        self.move_to(position, tick_at_or_after(position), false)
    }

    /// Plays up to the next tick that was recorded, with all its events, and returns it, or `None`
    /// at the end.
    pub fn step(&mut self) -> Result<Option<Tick>, CaptureError> {
        if self.is_at_end() {
            return Ok(None);
        }
        let next = self.position.tick() + 1;
        let tick = if next <= self.read_until || self.reader.needs_key_frame() {
            next
        } else {
            self.reader.next_tick()?.map_or(self.last_tick(), |tick| tick.max(next))
        };
        self.updated = None;
        self.move_to(tick.into(), tick, true).map(|()| Some(tick))
    }

    /// Moves to `position`, with the changes up to `read`. Without `with_events` this is a seek,
    /// whose events tell only the difference.
    fn move_to(
        &mut self,
        position: Moment,
        read: Tick,
        with_events: bool,
    ) -> Result<(), CaptureError> {
        let read = read.min(self.last_tick());
        if self.ticks().is_none() {
            return Ok(());
        }
        if with_events && !self.reader.needs_key_frame() {
            self.read_to(read, true)?;
        } else if self.reader.needs_key_frame()
            || (read, position.tick()) != (self.read_until, self.position.tick())
        {
            return self.jump_to(position, read);
        }
        self.set_position(position);
        Ok(())
    }

    /// Reads up to `read` without events, and then gives the client those that tell the difference.
    /// After an error it stands at the last tick that could be read.
    fn jump_to(&mut self, position: Moment, read: Tick) -> Result<(), CaptureError> {
        self.check_room_for_events()?;
        let old_world = self.client.begin_seek();
        let is_backward = read < self.read_until || position < self.position;
        let result = self.start_before(position.tick(), is_backward);
        let result = result.and_then(|()| self.read_to(read, false));
        let reached = if result.is_ok() { position } else { position.min(self.read_until.into()) };
        self.set_position(reached);
        self.client.end_seek(old_world);
        result
    }

    fn check_room_for_events(&self) -> Result<(), CaptureError> {
        let has_room = self.client.waiting_events() < MAX_EVENTS;
        if has_room { Ok(()) } else { Err(CaptureError::EventsWaiting) }
    }

    /// Starts again from the key frame that serves `tick`, unless reading on is possible and no
    /// slower.
    fn start_before(&mut self, tick: Tick, must_restart: bool) -> Result<(), CaptureError> {
        let Self { reader, client, .. } = self;
        let start = Tick::new(tick.get().saturating_sub(self.pre_roll));
        let key_frame = reader.index.key_frame(&mut reader.file, start)?;
        let Some(key_frame) = key_frame.filter(|found| must_restart || !reader.has_passed(found))
        else {
            return Ok(());
        };
        client.forget_world(&self.client_config);
        self.read_until = key_frame.first;
        reader.start_at(key_frame, replay_into(client, 0, reader.decoder.limit))
    }

    /// Plays the ticks up to `last` into the client.
    fn read_to(&mut self, last: Tick, with_events: bool) -> Result<(), CaptureError> {
        let ticks_ahead = self.look_ahead.saturating_add(1);
        while let Some(tick) = self.reader.next_tick()?.filter(|&tick| tick <= last) {
            if with_events {
                self.check_room_for_events()?;
            } else {
                self.client.discard_events();
            }
            // The position follows the reading, so that the client also forgets ended objects
            // during a long read.
            let behind = Moment::from(Tick::new(tick.get().saturating_sub(ticks_ahead)));
            self.set_position(if with_events { behind.max(self.position) } else { behind });
            self.read_until = tick;
            let apply = replay_into(&mut self.client, ticks_ahead, self.reader.decoder.limit);
            self.reader.read_tick(apply)?;
        }
        self.read_until = self.read_until.max(last);
        Ok(())
    }
}

impl<R> Playback<R> {
    /// The client that the capture is played into. It is [closed](Client::is_closed), and ignores
    /// the `now` that its methods take.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The client, to take its events. RPCs to the server fail, and loading a level does nothing,
    /// since the capture has the static actors.
    pub fn client_mut(&mut self) -> &mut Client {
        &mut self.client
    }

    /// The moment that is drawn.
    pub fn position(&self) -> Moment {
        self.position
    }

    /// Whether the position is the last tick.
    pub fn is_at_end(&self) -> bool {
        self.position.tick() >= self.last_tick()
    }

    /// How many seconds of the match pass in one of [`update`](Self::update)'s.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Sets the speed, from -1,000 to 1,000. Zero pauses. A negative speed rewinds, by a
    /// [seek](Self::seek) for each tick that is shown.
    pub fn set_speed(&mut self, speed: f64) -> Result<(), CaptureError> {
        if !(-MAX_SPEED..=MAX_SPEED).contains(&speed) {
            return Err(CaptureError::Speed(speed));
        }
        self.speed = speed;
        Ok(())
    }

    fn set_position(&mut self, position: Moment) {
        self.position = position;
        self.client.set_playhead(position);
    }

    fn last_tick(&self) -> Tick {
        self.reader.index.ticks.unwrap_or_default().1
    }

    /// The moment of the capture that is nearest to `moment`.
    fn clamp_to_capture(&self, moment: Moment) -> Moment {
        let (first, last) = self.reader.index.ticks.unwrap_or_default();
        moment.clamp(first.into(), last.into())
    }
}

/// A function that plays one tick's changes into `client`. One spawn can make an event for every
/// object that refers to it, so the events' memory is held to `limit` too.
fn replay_into(
    client: &mut Client,
    ticks_ahead: u64,
    limit: usize,
) -> impl FnMut(Change) -> Result<(), ChunkError> {
    let most = client.waiting_events() + limit / size_of::<ClientEvent>();
    move |change| {
        client.replay(change, ticks_ahead);
        if client.waiting_events() > most { Err(ChunkError::TooLarge(limit)) } else { Ok(()) }
    }
}

fn tick_at_or_after(moment: Moment) -> Tick {
    moment.tick() + u64::from(moment.fraction() > 0.0)
}

impl<R> fmt::Debug for Playback<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Playback")
            .field("ticks", &self.ticks())
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}
