//! `tickwire arena serve`: the server alone, on real time.

use std::{io::stdin, thread, time::Instant};

use anyhow::Result;
use tickwire::{Time, transport::Identity};

use super::{
    game::Game,
    host::{Host, HostConfig},
    options::ServeOptions,
    print::print_and_return,
    session::Session,
    summary::Summary,
    ticker::Ticker,
};
use crate::outputs;

pub fn run(options: &ServeOptions) -> Result<()> {
    let ServeOptions { play, world, access, .. } = options;
    let game = Game::new(play.tick_rate)?;
    let identity =
        options.identity.as_ref().map_or_else(Identity::generate, Identity::load_or_generate)?;
    let (password, timeout) = (access.password.clone(), access.timeout());
    let host_config =
        HostConfig { address: &options.listen, identity: &identity, password, timeout };
    let host = Host::open(&game, play, world, host_config)?;
    // Only now, so that a server whose port is taken leaves the other's recording alone.
    let [record] = outputs::open(options.identity.as_ref(), [&world.record])?;
    eprintln!(
        "waiting for {players} to join with:\n  \
         tickwire arena bots {} --players {players} --tick-rate {} --hash {}",
        host.transport.local_address(),
        play.tick_rate,
        identity.hash(),
        players = play.players,
    );

    let seconds = (!options.until_enter).then_some(world.seconds);
    let mut session = Session::new(&game, host, seconds, record)?;
    let enter =
        options.until_enter.then(|| thread::spawn(|| stdin().read_line(&mut String::new())));
    let (start, interval) = (Instant::now(), game.protocol.duration_of(1));
    let mut idle = Ticker::new(interval);
    while !session.host.is_closed() {
        let was_play = session.is_play();
        if was_play {
            session.ticker.wait();
            idle = Ticker::new(interval);
        } else {
            idle.wait();
        }
        session.tick(Time::from(start.elapsed()))?;
        if enter.as_ref().is_some_and(|reader| reader.is_finished()) {
            session.end_play()?;
        }
        print_log(&mut session, was_play);
    }
    session.finish_recording()?;

    let summary = Summary::new(play, world, &session, None);
    print_and_return(&summary, play.json, summary.check())
}

fn print_log(session: &mut Session, was_play: bool) {
    let mut lines = std::mem::take(&mut session.host.log);
    while let Some(peer) = session.host.transport.poll_turned_away() {
        let reason = peer.reason.to_string().replace(char::is_control, "?");
        lines.push(format!("turned away {}: {reason}", peer.address));
    }
    match (was_play, session.is_play()) {
        (false, true) => lines.push("the match has begun".into()),
        (true, false) => lines.push("the match is over; comparing the clients".into()),
        _ => {}
    }
    lines.iter().for_each(|line| session.log(line));
}
