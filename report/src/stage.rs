//! The ground that the playback looks down on: where the action is, and the scenery.

use serde_json::{Value, json};

pub const MAX_BLOCKS: usize = 4000;

/// The largest coordinate that is drawn. Not far beyond it, an `f64` no longer tells whole units apart.
const MAX_COORDINATE: f64 = 1e15;

/// A position seen from above: to the right, then up the page.
pub type Point = [f64; 2];

/// A box of scenery, by two opposite corners.
#[derive(Clone, Copy)]
pub struct Block(pub Point, pub Point);

pub fn can_draw(point: Point) -> bool {
    point.iter().all(|coordinate| coordinate.abs() <= MAX_COORDINATE)
}

pub fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// The page holds positions as `f32`s from the centre, so a match far from the origin stays sharp.
pub struct Stage {
    centre: Point,
    size: [f64; 2],
}

impl Stage {
    pub fn around(points: impl Iterator<Item = Point>, scenery: &[Block]) -> Self {
        let corners = drawn(scenery).flat_map(|block| [block.0, block.1]);
        let (xs, ys) = points.chain(corners).map(|[x, y]| (x, y)).unzip();
        let ranges = ranges_without_strays([xs, ys]);
        Self {
            centre: ranges.map(|(low, high)| low.midpoint(high)),
            size: ranges.map(|(low, high)| high - low),
        }
    }

    pub fn place(&self, point: Point) -> [f32; 2] {
        [0, 1].map(|axis| (point[axis] - self.centre[axis]) as f32)
    }

    pub fn to_json(&self, scenery: &[Block]) -> Value {
        let corners = |block: &Block| [self.place(block.0), self.place(block.1)];
        json!({
            "centre": self.centre,
            "size": self.size,
            "blocks": drawn(scenery).map(corners).collect::<Vec<_>>(),
            "blockCount": scenery.len(),
        })
    }
}

fn drawn(scenery: &[Block]) -> impl Iterator<Item = &Block> {
    scenery.iter().filter(|block| can_draw(block.0) && can_draw(block.1)).take(MAX_BLOCKS)
}

/// One actor that falls out of the world must not shrink the rest to a dot. So this spans the
/// middle 90% along each axis, and whatever lies within three times the wider of those from them.
fn ranges_without_strays(mut axes: [Vec<f64>; 2]) -> [(f64, f64); 2] {
    let Some(last) = axes[0].len().checked_sub(1) else { return [(0.0, 0.0); 2] };
    axes.iter_mut().for_each(|values| values.sort_unstable_by(f64::total_cmp));
    let middles = axes.each_ref().map(|values| (values[last / 20], values[last - last / 20]));
    let width = middles.iter().map(|(low, high)| high - low).fold(0.0, f64::max);
    // If nearly everything is in one place, the rest is what there is to see.
    let reach = if width > 0.0 { 3.0 * width } else { f64::INFINITY };
    [0, 1].map(|axis| {
        let (values, (low, high)) = (&axes[axis], middles[axis]);
        (
            values[values.partition_point(|&value| value < low - reach)],
            values[values.partition_point(|&value| value <= high + reach) - 1],
        )
    })
}
