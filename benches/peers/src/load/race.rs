//! Times several servers in turns, so that a slow period of the machine hits them all.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{body::Body, play::Play, scene::Scene};
use crate::{ends::Entry, session::Cost};

/// Ticks in a turn: enough to hold the work that a server does only a few times a second.
const LAP_TICKS: u32 = 15;

const WARM_UP_TICKS: u32 = 30;

pub struct Runner<'a> {
    pub entry: &'a Entry<Body>,
    pub scene: Scene,
    pub threads: usize,
}

pub struct Figures {
    /// The mean tick of the median lap.
    pub time: Duration,
    pub best_time: Duration,
    /// The most bytes held at the end of a lap. Only right for one thread.
    pub heap: isize,
    pub bytes_per_client_tick: f64,
    /// The share of the clients' copies that was up to date just after the last timed tick.
    pub current: f64,
    /// The copies and RPCs that were still wrong long after the world had come to rest.
    pub stuck: usize,
}

/// Everything about a runner happens on its pool, which is what limits a server's threads.
struct Track {
    pool: ThreadPool,
    play: Play,
    /// Before the first lap, and after each.
    costs: Vec<Cost>,
}

/// Times at least `ticks` ticks of each runner, and then checks its clients.
pub fn run(runners: &[Runner], ticks: u32) -> Result<Vec<Figures>> {
    let named = |runner: &Runner| format!("{} in {}", runner.entry.name, runner.scene.name);
    let mut tracks = runners
        .iter()
        .map(|runner| Track::warm_up(runner).with_context(|| named(runner)))
        .collect::<Result<Vec<_>>>()?;
    for _ in 0..ticks.div_ceil(LAP_TICKS) {
        for (track, runner) in tracks.iter_mut().zip(runners) {
            track.lap(LAP_TICKS).with_context(|| named(runner))?;
        }
    }
    let finish =
        |(track, runner): (Track, &Runner)| track.finish(runner).with_context(|| named(runner));
    tracks.into_iter().zip(runners).map(finish).collect()
}

impl Track {
    fn warm_up(runner: &Runner) -> Result<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(runner.threads).build()?;
        let play = pool.install(|| Play::start(runner.scene, &*runner.entry.contestant))?;
        let mut track = Self { pool, play, costs: Vec::new() };
        track.lap(WARM_UP_TICKS)?;
        Ok(track)
    }

    fn lap(&mut self, ticks: u32) -> Result<()> {
        self.pool.install(|| (0..ticks).try_for_each(|_| self.play.step()))?;
        self.costs.push(self.play.cost());
        Ok(())
    }

    fn finish(self, runner: &Runner) -> Result<Figures> {
        let Self { pool, mut play, costs } = self;
        let (agreement, stuck) = pool.install(move || {
            let agreement = play.agreement()?;
            play.rest().map(|stuck| (agreement, stuck))
        })?;
        // A peer's failure is a result. tickwire's is a bug.
        ensure!(stuck == 0 || runner.entry.is_peer, "{stuck} copies or RPCs stay wrong");
        let mut times: Vec<_> =
            costs.windows(2).map(|lap| (lap[1].time - lap[0].time) / LAP_TICKS).collect();
        times.sort();
        let laps = times.len();
        let sent = costs[laps].sent - costs[0].sent;
        Ok(Figures {
            time: (times[(laps - 1) / 2] + times[laps / 2]) / 2,
            best_time: times[0],
            heap: costs.iter().map(|cost| cost.heap).fold(0, isize::max),
            bytes_per_client_tick: sent as f64
                / (laps * runner.scene.setup.clients) as f64
                / f64::from(LAP_TICKS),
            current: agreement.matching as f64 / (agreement.matching + agreement.wrong) as f64,
            stuck,
        })
    }
}
