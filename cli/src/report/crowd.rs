//! Chooses the actors of a frame that has too many to show.

use std::collections::HashMap;

use super::{
    playback::{Sighting, Viewer},
    stage::distance,
};

pub const MAX_ACTORS: usize = 1000;

/// So many of those nearest the viewer are always kept.
pub const NEAR_ACTORS: usize = 50;

/// Keeps the actor that is furthest off, those nearest the viewer, and a sample of the others.
pub fn thin_out(actors: &mut Vec<Sighting>, viewer: Option<Viewer>) {
    if actors.len() > MAX_ACTORS {
        let error =
            |actor: &Sighting| actor.truth.zip(actor.seen).map_or(0.0, |(a, b)| distance(a, b));
        let mut kept = 0;
        if actors.iter().any(|actor| error(actor) > 0.0) {
            kept += bring_forward(actors, 1, |actor| -error(actor));
        }
        if let Some(Viewer { position, .. }) = viewer {
            let away = |actor: &Sighting| {
                distance(actor.truth.or(actor.seen).unwrap_or(position), position)
            };
            kept += bring_forward(&mut actors[kept..], NEAR_ACTORS, away);
        }
        let sample = sample(&actors[kept..], MAX_ACTORS - kept);
        actors.splice(kept.., sample);
    }
    actors.shrink_to_fit();
}

/// Puts the `count` actors with the least `key` first.
fn bring_forward(actors: &mut [Sighting], count: usize, key: impl Fn(&Sighting) -> f64) -> usize {
    actors.select_nth_unstable_by(count, |a, b| key(a).total_cmp(&key(b)));
    count
}

/// The types take turns, so a few players are not lost among thousands of pickups, and what the
/// client has gets twice the turns. Each type goes in a fixed order, so the sample does not flicker.
fn sample(actors: &[Sighting], count: usize) -> Vec<Sighting> {
    // Multiplying by 2^64 over the golden ratio spreads the first ones evenly over the ids.
    let lot = |actor: &Sighting| actor.id.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut queue: Vec<_> = actors.iter().map(|actor| (0, lot(actor), actor)).collect();
    queue.sort_unstable_by_key(|&(_, lot, _)| lot);
    let mut turns = HashMap::new();
    for (turn, _, actor) in &mut queue {
        let last = turns.entry((actor.kind, actor.seen.is_some())).or_insert(0);
        *last += if actor.seen.is_some() { 1 } else { 2 };
        *turn = *last;
    }
    queue.select_nth_unstable_by_key(count, |&(turn, lot, _)| (turn, lot));
    queue[..count].iter().map(|&(_, _, actor)| *actor).collect()
}
