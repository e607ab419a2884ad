use tickwire_codec::Wire;

#[derive(Wire)]
struct NoStep(#[wire(step = 0.0)] f32);

#[derive(Wire)]
struct TooWide(#[wire(range = 0..=300)] Option<u8>);

#[derive(Wire)]
struct NoQuaternion(#[wire(rotation, bits = 10)] Vec<[f32; 3]>);

fn main() {}
