//! A running match: the host, with its ticker, its measurements and its recorder.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
    time::Instant,
};

use anyhow::{Context, Result};
use tickwire::{
    Time,
    capture::{Recorder, RecorderConfig},
};

use super::{
    game::{Game, actors::Phase},
    host::{EventCounts, Host},
    meter::Meter,
    ticker::Ticker,
};
use crate::{
    histogram::Histogram,
    outputs::{Output, cannot_write},
    progress::Progress,
};

/// Every measurement covers the play alone, except for the meter's totals.
pub struct Session {
    pub host: Host,
    pub meter: Meter,
    pub ticker: Ticker,
    /// The milliseconds of each tick, from reading the socket to writing it, with the game's own work.
    pub tick_ms: Histogram,
    pub counts: EventCounts,
    pub moves: u64,
    pub corrections: u64,
    /// The play's length in ticks, unless it goes on until it is ended.
    length: Option<u64>,
    recorder: Option<(PathBuf, Recorder<BufWriter<File>>)>,
    progress: Option<Progress>,
}

impl Session {
    pub fn new(
        game: &Game,
        mut host: Host,
        seconds: Option<f64>,
        record: Option<Output>,
    ) -> Result<Self> {
        let recorder = record.map(|(path, file)| {
            let config = RecorderConfig::new().note("game", "tickwire arena");
            let recorder = host.server.record(file, config).with_context(|| cannot_write(&path))?;
            anyhow::Ok((path, recorder))
        });
        Ok(Self {
            recorder: recorder.transpose()?,
            host,
            meter: Meter::default(),
            ticker: Ticker::new(game.protocol.duration_of(1)),
            tick_ms: Histogram::new(1e-6),
            counts: EventCounts::default(),
            moves: 0,
            corrections: 0,
            length: seconds.map(|seconds| game.ticks_in(seconds)),
            progress: None,
        })
    }

    pub fn is_play(&self) -> bool {
        self.host.world.phase() == Phase::Play
    }

    /// Runs one tick. During the play, the caller first waits for the [ticker](Self::ticker).
    pub fn tick(&mut self, now: Time) -> Result<()> {
        let (was_play, start) = (self.is_play(), Instant::now());
        self.host.tick(now)?;
        let took = start.elapsed();

        self.meter.read(&self.host, was_play);
        if let Some((path, recorder)) = &mut self.recorder {
            recorder.write().with_context(|| cannot_write(path))?;
        }
        if was_play {
            self.tick_ms.record(took.as_secs_f64() * 1000.0);
            if let Some((progress, length)) = self.progress.as_mut().zip(self.length) {
                progress.show(self.ticker.ticks, length);
            }
            if self.length == Some(self.ticker.ticks) {
                self.end_play()?;
            }
        } else if self.is_play() {
            self.begin_play();
        }
        Ok(())
    }

    /// Ends the match before its time, even in the lobby.
    pub fn end_play(&mut self) -> Result<()> {
        let world = &self.host.world;
        if world.is_over() {
            return Ok(());
        }
        let [moves, corrections] = world.players.moves_and_corrections();
        (self.moves, self.corrections) = (moves - self.moves, corrections - self.corrections);
        (self.counts, self.progress) = (world.counts.clone(), None);
        self.meter.end_play(&self.host);
        self.host.end_play()
    }

    /// Writes a line of the log, without breaking up the progress bar.
    pub fn log(&self, line: &str) {
        self.progress.as_ref().map_or_else(|| eprintln!("{line}"), |progress| progress.log(line));
    }

    pub fn finish_recording(&mut self) -> Result<()> {
        let Some((path, recorder)) = self.recorder.take() else { return Ok(()) };
        let mut file = recorder.finish().with_context(|| cannot_write(&path))?;
        file.flush().with_context(|| cannot_write(&path))
    }

    fn begin_play(&mut self) {
        [self.moves, self.corrections] = self.host.world.players.moves_and_corrections();
        self.meter.begin_play(&self.host);
        self.progress = Some(Progress::new("playing"));
        self.ticker = Ticker::new(self.host.server.protocol().duration_of(1));
    }
}
