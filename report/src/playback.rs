//! The frames of the playback, thinned out as the run grows so that they fit in the page.

use std::collections::{BTreeMap, HashMap};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{
    page::{self, clip},
    sampling::{ActorSample, NEAR_ACTORS, Viewer, thin_out},
    stage::{self, Point, Stage},
};

pub const MAX_FRAMES: usize = 16_384;

/// The most of the page that the frames and the labels may take.
const MAX_PAGE_BYTES: usize = 4_000_000;

/// Five `f32`s in base 64: a frame's heading, or one actor in it.
const ROW_BYTES: usize = 27;

/// What to call an actor.
pub struct Label {
    /// The actor's type, which decides its colour.
    pub type_name: String,
    /// Its own name.
    pub name: String,
}

struct Frame {
    tick: u64,
    viewer: Option<Viewer>,
    actors: Vec<ActorSample>,
    /// How many actors there were before thinning.
    population: usize,
}

#[derive(Default)]
pub struct Playback {
    frames: Vec<Frame>,
    /// The type and the name of every actor in `frames`.
    labels: BTreeMap<u64, [String; 2]>,
    /// The times that every other frame was dropped.
    halvings: u32,
    page_bytes: usize,
    undrawable: u64,
}

impl Playback {
    pub fn wants(&self, tick: u64) -> bool {
        // By period and not by remainder, for a caller that has a frame only at some ticks.
        self.frames.last().is_none_or(|last| tick >> self.halvings > last.tick >> self.halvings)
    }

    pub fn push(
        &mut self,
        tick: u64,
        viewer: Option<Viewer>,
        mut actors: Vec<ActorSample>,
        mut label: impl FnMut(u64) -> Label,
    ) {
        if !self.wants(tick) {
            return;
        }
        let viewer = viewer.filter(|viewer| stage::can_draw(viewer.position));
        for point in actors.iter_mut().flat_map(|actor| [&mut actor.truth, &mut actor.seen]) {
            self.undrawable += u64::from(point.take_if(|point| !stage::can_draw(*point)).is_some());
        }
        actors.retain(|actor| actor.truth.or(actor.seen).is_some());
        let population = actors.len();
        thin_out(&mut actors, viewer);

        self.page_bytes += (1 + actors.len()) * ROW_BYTES;
        for actor in &actors {
            self.labels.entry(actor.id).or_insert_with(|| {
                let Label { type_name, name } = label(actor.id);
                let label = [clip(&type_name), clip(&name)];
                self.page_bytes += label_bytes(&label);
                label
            });
        }
        self.frames.push(Frame { tick, viewer, actors, population });
        // Two frames always fit, so this ends before the shift can overflow.
        while self.frames.len() > MAX_FRAMES || self.page_bytes > MAX_PAGE_BYTES {
            self.halve();
        }
    }

    fn halve(&mut self) {
        self.halvings += 1;
        self.frames.dedup_by_key(|frame| frame.tick >> self.halvings);
        let ids = self.frames.iter().flat_map(|frame| &frame.actors).map(|actor| actor.id);
        self.labels = ids.filter_map(|id| self.labels.remove_entry(&id)).collect();
        let rows: usize = self.frames.iter().map(|frame| 1 + frame.actors.len()).sum();
        self.page_bytes = rows * ROW_BYTES + self.labels.values().map(label_bytes).sum::<usize>();
    }

    /// Where the actors were. The client's position counts only where the server's is not known.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.frames.iter().flat_map(|frame| {
            let actors = frame.actors.iter().filter_map(|actor| actor.truth.or(actor.seen));
            actors.chain(frame.viewer.map(|viewer| viewer.position))
        })
    }

    /// `page/frames.js` reads the rows back. NaN stands for what is absent.
    pub fn to_json(&self, stage: &Stage) -> Value {
        let indices: HashMap<_, _> = self.labels.keys().zip(0u32..).collect();
        let place = |point: Option<Point>| point.map_or([f32::NAN; 2], |point| stage.place(point));
        let mut rows = Vec::new();
        for Frame { viewer, actors, population, .. } in &self.frames {
            let [x, y] = place(viewer.map(|viewer| viewer.position));
            let range = viewer.and_then(|viewer| viewer.range).unwrap_or(f64::NAN);
            rows.push([actors.len() as f32, *population as f32, x, y, range as f32]);
            rows.extend(actors.iter().map(|actor| {
                let ([x, y], [seen_x, seen_y]) = (place(actor.truth), place(actor.seen));
                [indices[&actor.id] as f32, x, y, seen_x, seen_y]
            }));
        }
        let bytes: Vec<_> = rows.into_iter().flatten().flat_map(f32::to_le_bytes).collect();
        json!({
            "ticks": self.frames.iter().map(|frame| frame.tick).collect::<Vec<_>>(),
            "ticksPerFrame": 1u64 << self.halvings,
            "rows": BASE64_STANDARD.encode(bytes),
            "labels": self.labels.values().collect::<Vec<_>>(),
            "nearActors": NEAR_ACTORS,
            "undrawable": self.undrawable,
        })
    }
}

fn label_bytes(label: &[String; 2]) -> usize {
    page::embed(&json!(label)).len() + ",".len()
}
