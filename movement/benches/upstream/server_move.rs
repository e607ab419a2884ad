//! The same moves in the fields of Unreal's ServerMove, with nothing for the call around them.

use tickwire_movement::{CharacterInput, character::CharacterView};
use tickwire_replication::{
    Wire,
    codec::{
        BitWriter,
        unreal::{Decimals, PackedVector},
    },
};

/// The engine network version whose packed vectors are used.
const VERSION: u32 = 14;

/// The default acceleration, in centimetres a second squared.
const ACCELERATION: f64 = 2048.0;

/// A move's timestamp, flags and view.
const EVERY_MOVE_BITS: usize = 32 + 8 + 32;

/// A packet's last move also has a roll and a mode. Its base and its bone are none, a bit each.
const LAST_MOVE_BITS: usize = 8 + 8 + 2;

/// The bytes of one packet's moves. A move that is like the next is combined with it, and one that
/// is not goes as the first half of a dual move. No old move is sent.
pub fn bytes(moves: &[(CharacterInput, CharacterView)]) -> usize {
    let Some((last, earlier)) = moves.split_last() else { return 0 };
    let apart = earlier.iter().zip(&moves[1..]).filter(|(one, next)| !can_combine(one, next));
    let sent = apart.map(|(one, _)| one).chain([last]);
    let bits = sent.map(|made| EVERY_MOVE_BITS + packed_bits(acceleration(made), Decimals::One));
    let [x, y, z] = last.1.position.map(|metres| 100.0 * metres);
    (bits.sum::<usize>() + LAST_MOVE_BITS + packed_bits([x, z, y], Decimals::Two)).div_ceil(8)
}

fn acceleration((input, view): &(CharacterInput, CharacterView)) -> [f64; 3] {
    let ([forward, right], (sine, cosine)) = (input.stick(), view.yaw.sin_cos());
    [right * cosine - forward * sine, -right * sine - forward * cosine, 0.0]
        .map(|it| it * ACCELERATION)
}

/// The buttons are the same, and the directions are within about five degrees.
fn can_combine(
    one: &(CharacterInput, CharacterView),
    next: &(CharacterInput, CharacterView),
) -> bool {
    let dot: f64 = acceleration(one).iter().zip(acceleration(next)).map(|(a, b)| a * b).sum();
    one.0.jump() == next.0.jump() && dot > 0.996 * ACCELERATION * ACCELERATION
}

fn packed_bits(vector: [f64; 3], decimals: Decimals) -> usize {
    let mut bytes = Vec::new();
    let mut writer = BitWriter::appending(&mut bytes);
    let format = PackedVector::net_quantize(decimals, VERSION);
    vector.write_wire(&format, &mut writer).expect("the arena is small");
    writer.position()
}
