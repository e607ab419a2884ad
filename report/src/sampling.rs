//! Chooses the actors of a frame that has too many to show.

use std::collections::HashMap;

use super::stage::{Point, distance};

/// One actor at one tick. A position that is not finite, or is beyond 10^15, is not drawn.
#[derive(Clone, Copy)]
pub struct ActorSample {
    /// The same in every frame, and never that of another actor.
    pub id: u64,
    /// Any number that stands for its type. A crowded frame shares its room among the types.
    pub kind: usize,
    /// Where the server has it, if it still does and that is known.
    pub truth: Option<Point>,
    /// Where the client has it, if it does.
    pub seen: Option<Point>,
}

/// Where the client looks from.
#[derive(Clone, Copy)]
pub struct Viewer {
    /// Where it is.
    pub position: Point,
    /// The distance within which actors are relevant to it.
    pub range: Option<f64>,
}

pub const MAX_ACTORS: usize = 1000;

/// So many of those nearest the viewer are always kept.
pub const NEAR_ACTORS: usize = 50;

/// Keeps the actor that is furthest off, those nearest the viewer, and a sample of the others.
pub fn thin_out(actors: &mut Vec<ActorSample>, viewer: Option<Viewer>) {
    if actors.len() > MAX_ACTORS {
        let error =
            |actor: &ActorSample| actor.truth.zip(actor.seen).map_or(0.0, |(a, b)| distance(a, b));
        let mut kept = 0;
        if actors.iter().any(|actor| error(actor) > 0.0) {
            kept += bring_forward(actors, 1, |actor| -error(actor));
        }
        if let Some(Viewer { position, .. }) = viewer {
            let away = |actor: &ActorSample| {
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
fn bring_forward(
    actors: &mut [ActorSample],
    count: usize,
    key: impl Fn(&ActorSample) -> f64,
) -> usize {
    actors.select_nth_unstable_by(count, |a, b| key(a).total_cmp(&key(b)));
    count
}

/// Picks `count` actors. The types take turns, so a few players are not lost among thousands of
/// pickups, and what the client has gets twice the turns. Each type goes in a fixed order, so the
/// sample does not flicker.
fn sample(actors: &[ActorSample], count: usize) -> Vec<ActorSample> {
    // Multiplying by 2^64 over the golden ratio spreads the first ones evenly over the ids.
    let hash = |actor: &ActorSample| actor.id.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut queue: Vec<_> = actors.iter().map(|actor| (0, hash(actor), actor)).collect();
    queue.sort_unstable_by_key(|&(_, hash, _)| hash);
    let mut ranks = HashMap::new();
    for (rank, _, actor) in &mut queue {
        let last = ranks.entry((actor.kind, actor.seen.is_some())).or_insert(0);
        *last += if actor.seen.is_some() { 1 } else { 2 };
        *rank = *last;
    }
    queue.select_nth_unstable_by_key(count, |&(rank, hash, _)| (rank, hash));
    queue[..count].iter().map(|&(_, _, actor)| *actor).collect()
}
