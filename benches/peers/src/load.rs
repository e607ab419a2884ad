//! The time and the memory that servers take, side by side.

pub mod body;
mod game;
mod play;
mod race;
mod rpc_log;
pub mod scaling;
mod scene;

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum, value_parser};

use crate::{contestants, markdown};
use race::{Figures, Runner};
use scene::{Preset, Scene};

#[derive(Parser)]
pub struct Options {
    /// Run only these scenes
    #[arg(long, value_enum, value_delimiter = ',')]
    scene: Vec<Preset>,

    /// Run only these contestants, named as in the table
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    contestant: Vec<String>,

    /// Ticks to time, rounded up to a multiple of 15
    #[arg(long, default_value_t = 45, value_parser = value_parser!(u32).range(1..))]
    ticks: u32,

    /// Actors in place of the scene's number; the same share of them moves
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    actors: Option<u32>,

    /// Clients in place of the scene's number
    #[arg(long, value_parser = value_parser!(u32).range(1..=10_000))]
    clients: Option<u32>,
}

impl Options {
    fn scenes(&self) -> Result<Vec<Scene>> {
        let presets = if self.scene.is_empty() { Preset::value_variants() } else { &self.scene };
        let resized = |&preset| {
            let scene = Scene::of(preset);
            let scene = self.actors.map_or(scene, |actors| scene.with_actors(actors as usize));
            let scene = self.clients.map_or(scene, |clients| scene.with_clients(clients as usize));
            ensure!(
                scene.setup.cull_distance.is_none() || scene.actors >= scene.setup.clients,
                "{} needs an actor for each client to look from",
                scene.name
            );
            Ok(scene)
        };
        presets.iter().map(resized).collect()
    }
}

pub fn run(options: &Options) -> Result<()> {
    let entries =
        contestants::choose(contestants::for_scenes(), &options.contestant, |entry| entry.name)?;
    let scenes = options.scenes()?;
    markdown::print_head([
        "Scene",
        "Server",
        "ms a tick",
        "Best lap",
        "Heap, MB",
        "Bytes a client and tick",
        "Copies up to date",
        "Time to the fastest peer's",
        "Heap to the leanest peer's",
    ]);
    for scene in scenes {
        let runners: Vec<_> =
            entries.iter().map(|entry| Runner { entry, scene, threads: 1 }).collect();
        let results: Vec<_> = entries.iter().zip(race::run(&runners, options.ticks)?).collect();
        let peers = || results.iter().filter(|(entry, _)| entry.is_peer).map(|(_, peer)| peer);
        let fastest = peers().map(|peer| peer.time).min();
        let leanest = peers().map(|peer| peer.heap).min();
        for (entry, figures) in &results {
            let Figures { time, best_time, heap, bytes_per_client_tick, current, stuck } = *figures;
            let ratio = |ratio: Option<f64>| {
                ratio.filter(|_| !entry.is_peer).map_or(String::new(), |to| format!("{to:.3}×"))
            };
            markdown::print_row([
                scene.name.into(),
                entry.name.into(),
                milliseconds(time),
                milliseconds(best_time),
                megabytes(heap),
                format!("{bytes_per_client_tick:.0}"),
                match stuck {
                    0 => format!("{:.1}%", current * 100.0),
                    _ => format!("{:.1}%; {stuck} stay wrong", current * 100.0),
                },
                ratio(fastest.map(|fastest| time.div_duration_f64(fastest))),
                ratio(leanest.map(|leanest| heap as f64 / leanest as f64)),
            ]);
        }
    }
    Ok(())
}

fn milliseconds(time: Duration) -> String {
    format!("{:.2}", time.as_secs_f64() * 1e3)
}

fn megabytes(bytes: isize) -> String {
    format!("{:.1}", bytes as f64 / 1e6)
}
