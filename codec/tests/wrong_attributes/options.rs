use tickwire_codec::Wire;

#[derive(Wire)]
struct Misspelt(#[wire(stpe = 0.01)] f32);

#[derive(Wire)]
struct NoValue(#[wire(step)] f32);

#[derive(Wire)]
struct OpenRange(#[wire(range = 0..100)] u8);

#[derive(Wire)]
struct NoPrecision(#[wire(range = 0.0..=1.0)] f32);

#[derive(Wire)]
struct TwoPrecisions(#[wire(range = 0..=1, step = 0.1, bits = 4)] f32);

#[derive(Wire)]
struct NoWidth(#[wire(rotation)] [f32; 4]);

#[derive(Wire)]
struct Twice(#[wire(bits = 3, bits = 4)] u8);

fn main() {}
