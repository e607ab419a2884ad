//! Plays one Bevy game with bevy_tickwire, bevy_replicon and lightyear, and prints each one's bytes and server time.
//!
//! The arguments name the scenes and the libraries to run. Without a scene it runs all, and likewise without a library.

mod game;
mod library;
mod session;
mod with_lightyear;
mod with_replicon;
mod with_tickwire;

use std::{process::ExitCode, time::Duration};

use game::Motion::{Running, Tumbling};
use session::{Scene, Session};

const SCENES: [Scene; 4] = [
    Scene { name: "match", world: (16, 16, Running), clients: 16, has_mixed_links: false },
    Scene { name: "debris", world: (200, 200, Tumbling), clients: 8, has_mixed_links: true },
    Scene { name: "busy-mixed", world: (1000, 1000, Running), clients: 32, has_mixed_links: true },
    Scene { name: "quiet", world: (10_000, 100, Running), clients: 32, has_mixed_links: false },
];

const WARM_UP_TICKS: u32 = 30;

/// The libraries take turns of this many ticks, so that a slow period of the machine hits them all.
const LAP_TICKS: u32 = 15;
const LAPS: usize = 11;

fn main() -> ExitCode {
    let libraries = [with_tickwire::LIBRARY, with_replicon::LIBRARY, with_lightyear::LIBRARY];
    let (scenes, libraries) = (chosen(&SCENES, |it| it.name), chosen(&libraries, |it| it.name));
    println!(
        "| Scene | Library | Bytes a tick to a client | Server's ms a tick |\n|---|---|---|---|"
    );
    for &scene in scenes {
        let mut sessions: Vec<_> =
            libraries.iter().map(|library| (Session::start(library, scene), Vec::new())).collect();
        for (session, _) in &mut sessions {
            session.run(WARM_UP_TICKS);
            (session.bytes, session.time) = (0, Duration::ZERO);
        }
        for _ in 0..LAPS {
            for (session, laps) in &mut sessions {
                session.run(LAP_TICKS);
                laps.push(std::mem::take(&mut session.time) / LAP_TICKS);
            }
        }
        for ((mut session, mut laps), library) in sessions.into_iter().zip(&libraries) {
            let bytes = session.bytes as f64 / (scene.clients * LAPS * LAP_TICKS as usize) as f64;
            let median = laps.select_nth_unstable(LAPS / 2).1.as_secs_f64() * 1000.0;
            if !session.converge() {
                eprintln!(
                    "a client of {} has not ended with the server's world in {}",
                    library.name, scene.name
                );
                return ExitCode::FAILURE;
            }
            println!("| {} | {} | {bytes:.1} | {median:.2} |", scene.name, library.name);
        }
    }
    ExitCode::SUCCESS
}

/// Those that an argument names, or all if none is named.
fn chosen<T>(all: &[T], name: fn(&T) -> &str) -> Vec<&T> {
    let named: Vec<_> =
        all.iter().filter(|it| std::env::args().any(|argument| argument == name(it))).collect();
    if named.is_empty() { all.iter().collect() } else { named }
}
