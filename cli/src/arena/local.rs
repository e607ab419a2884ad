//! The server and the bots in one process, on a thread each.
//!
//! They share a clock that counts ticks, and the bots make one frame after each of the server's. So
//! on a machine that falls behind, the match runs slower, but its links and time-outs stay as they
//! were asked for. Only the play waits for real time: joining and settling run as fast as they can.

use std::{
    panic::resume_unwind,
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use tickwire::{
    Time,
    transport::{ConnectConfig, Identity, Trust},
};

use super::{
    bot::BotConfig,
    bot_pool::BotPool,
    game::{Game, actors::Phase},
    host::{Host, HostConfig},
    observer::{self, Observer, ServerTick},
    options::Options,
    print::print_and_return,
    session::Session,
    summary::{BotResults, Summary},
};
use crate::{
    histogram::Histogram,
    outputs::{self, cannot_write},
    progress::Progress,
};

/// The connections' time-out, which is long enough for the worst link that the flags allow.
const TIMEOUT: Duration = Duration::from_secs(30);

/// How long the bots have to join, by the match's clock.
const LOBBY: Duration = Duration::from_secs(600);

pub fn run(options: &Options) -> Result<()> {
    let Options { play, world, link, .. } = options;
    let [page, record] = outputs::open(None, [&options.report, &world.record])?;
    let (game, identity) = (Game::new(play.tick_rate)?, Identity::generate()?);
    let (address, password) = ("127.0.0.1:0", String::new());
    let host_config =
        HostConfig { address, identity: &identity, password: password.clone(), timeout: TIMEOUT };
    let host = Host::open(&game, play, world, host_config)?;

    let server = ConnectConfig::new(host.transport.local_address(), Trust::pinned(identity.hash()));
    let bot_config = BotConfig { server, password, timeout: TIMEOUT, link: link.conditions() };
    let mut pool = BotPool::new(&game, bot_config, play);
    pool.retries_handshakes = true;
    let report = page.as_ref().map(|_| observer::new_report(&game, &host.world.map, world.budget));
    let mut observer = Observer::new(&game, report);
    let mut session = Session::new(&game, host, Some(world.seconds), record)?;

    // With no room in the channel, the server gets one tick ahead of the bots at most.
    let (sender, receiver) = sync_channel(0);
    let frame_ms = thread::scope(|scope| {
        let bots = scope.spawn(|| run_bots(&game, &mut pool, &mut observer, receiver));
        let served = run_server(&game, &mut session, sender);
        served.and(bots.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })?;
    session.finish_recording()?;

    let bots = BotResults {
        link: *link,
        position_error: observer.errors.statistics(),
        bots_frame_ms: frame_ms.statistics(),
        cut_off: pool.totals.failures,
    };
    let summary = Summary::new(play, world, &session, Some(bots));
    if let Some(((path, file), report)) = page.zip(observer.report) {
        report.write(&summary.overview(), file).with_context(|| cannot_write(&path))?;
    }
    print_and_return(&summary, play.json, summary.check())
}

fn run_server(game: &Game, session: &mut Session, bots: SyncSender<ServerTick>) -> Result<()> {
    let mut wait = None;
    for count in 0.. {
        let (elapsed, is_play) = (game.protocol.duration_of(count), session.is_play());
        let is_lobby = session.host.world.phase() == Phase::Lobby;
        ensure!(!is_lobby || elapsed < LOBBY, "not all the bots could join over this link");
        if is_play {
            session.ticker.wait();
        }
        let (now, tick) = (Time::from(elapsed), session.host.server.next_tick());
        session.tick(now)?;

        show_wait(&mut wait, &session.host);

        let world = &session.host.world;
        let moved = if count == 0 {
            world.positions().collect()
        } else {
            world.moved_positions().collect()
        };
        let names = world.players.names().collect();
        let server_tick = ServerTick {
            now,
            tick,
            is_play,
            moved,
            names,
            traffic: session.meter.last_tick.clone(),
        };
        // The channel closes if the bots' thread has failed, and that thread returns the error.
        if bots.send(server_tick).is_err() || session.host.is_closed() {
            break;
        }
    }
    Ok(())
}

/// Shows how far the players are with joining, or with being compared. The play shows its own.
fn show_wait(wait: &mut Option<Progress>, host: &Host) {
    let (task, done, total) = match host.world.phase() {
        Phase::Lobby => ("joining", host.world.players.pawns().count(), host.required_players),
        Phase::Play => return *wait = None,
        _ => ("comparing", host.comparison().clients, host.world.players.pawns().count()),
    };
    wait.get_or_insert_with(|| Progress::new(task)).show(done as u64, total as u64);
}

/// Returns the time that a frame of all the bots took.
fn run_bots(
    game: &Game,
    pool: &mut BotPool,
    observer: &mut Observer,
    server: Receiver<ServerTick>,
) -> Result<Histogram> {
    let mut frame_ms = Histogram::new(1e-6);
    for server_tick in server {
        let start = Instant::now();
        pool.frame(server_tick.now)?;
        // What would arrive by the server's next tick must be in its socket by then.
        let next = server_tick.now + game.protocol.duration_of(1);
        pool.bots().for_each(|bot| bot.release(next));
        if server_tick.is_play {
            frame_ms.record(start.elapsed().as_secs_f64() * 1000.0);
        }
        // A failure after the play is left to the summary, so that the measurements are still shown.
        if let Some(failure) = pool.totals.failures.first().filter(|_| !pool.is_match_over) {
            bail!("a bot did not get to the end of the match ({failure})");
        }
        observer.observe(&server_tick, pool);
    }
    Ok(frame_ms)
}
