//! How tickwire's server grows with actors and clients, and gains from a second thread.

use anyhow::Result;
use clap::{Parser, ValueEnum, value_parser};

use super::{
    body::Body,
    megabytes, milliseconds,
    race::{self, Runner},
    scene::{Preset, Scene},
};
use crate::{contestants, ends::Entry, markdown};

/// Fewer than the scene's own, so that ten times as many real clients still run in good time.
const BASE_CLIENTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Ten times the actors, and ten times the clients
    Size,
    /// One thread and two
    Threads,
}

#[derive(Parser)]
pub struct Options {
    /// Run only this part
    #[arg(long, value_enum)]
    only: Option<Part>,

    /// Ticks to time, rounded up to a multiple of 15
    #[arg(long, default_value_t = 45, value_parser = value_parser!(u32).range(1..))]
    ticks: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let entry = &contestants::for_scenes()[0];
    if options.only != Some(Part::Threads) {
        by_size(entry, options.ticks)?;
    }
    if options.only != Some(Part::Size) {
        by_threads(entry, options.ticks)?;
    }
    Ok(())
}

fn by_size(entry: &Entry<Body>, ticks: u32) -> Result<()> {
    let base = Scene::of(Preset::Busy).with_clients(BASE_CLIENTS);
    let scenes = [base, base.with_actors(10 * base.actors), base.with_clients(10 * BASE_CLIENTS)];
    let results = race::run(&scenes.map(|scene| Runner { entry, scene, threads: 1 }), ticks)?;
    markdown::print_head(["Moving actors", "Clients", "ms a tick", "Heap, MB", "Time", "Heap"]);
    for (scene, figures) in scenes.iter().zip(&results) {
        markdown::print_row([
            scene.actors.to_string(),
            scene.setup.clients.to_string(),
            milliseconds(figures.time),
            megabytes(figures.heap),
            format!("{:.2}×", figures.time.div_duration_f64(results[0].time)),
            format!("{:.2}×", figures.heap as f64 / results[0].heap as f64),
        ]);
    }
    Ok(())
}

fn by_threads(entry: &Entry<Body>, ticks: u32) -> Result<()> {
    markdown::print_head(["Scene", "ms a tick on one thread", "On two", "Speed-up"]);
    for scene in [Preset::Busy, Preset::BusyMixed].map(Scene::of) {
        let results = race::run(&[1, 2].map(|threads| Runner { entry, scene, threads }), ticks)?;
        let [one, two] = [results[0].time, results[1].time];
        markdown::print_row([
            scene.name.into(),
            milliseconds(one),
            milliseconds(two),
            format!("{:.2}×", one.div_duration_f64(two)),
        ]);
    }
    Ok(())
}
