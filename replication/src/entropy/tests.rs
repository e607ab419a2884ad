use fastrand::Rng;

use super::{
    model::{Model, Seen},
    numbers::SymbolSink,
    range_coder::{RangeDecoder, RangeEncoder},
};
use crate::base::PacketError;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Item {
    Symbol(u8),
    Bits(u64, u32),
}

const START: Model = Model::new(&[4; 16]);

fn random_items(random: &mut Rng) -> Vec<Item> {
    let (skew, favourite) = (random.f64(), random.u8(..16));
    (0..random.usize(..200))
        .map(|_| match random.u32(..8) {
            0 => {
                let count = random.u32(1..=64);
                let value = [0, u64::MAX, random.u64(..)][random.usize(..3)];
                Item::Bits(value >> (64 - count), count)
            }
            _ if random.f64() < skew => Item::Symbol(favourite),
            _ => Item::Symbol(random.u8(..16)),
        })
        .collect()
}

/// The packet, and the exact information in it in bits.
fn encode(items: &[Item]) -> (Vec<u8>, f64) {
    let (mut encoder, mut model, mut bits) = (RangeEncoder::default(), START, 0.0);
    let mut seen = Seen::PRIOR;
    for &item in items {
        match item {
            Item::Symbol(symbol) => {
                let exact = (65_536.0 / f64::from(model.interval(symbol).width)).log2();
                // The table of costs has a row for every 16 widths.
                let error = (f64::from(model.interval(symbol).cost()) - exact * 256.0).abs();
                assert!(error < 1.5 + 256.0 * 16.0 / f64::from(model.interval(symbol).width));
                bits += exact;
                encoder.symbol(&model, symbol);
                model.learn(symbol, seen.advance());
            }
            Item::Bits(value, count) => {
                bits += f64::from(count);
                encoder.bits(value, count);
            }
        }
    }
    (encoder.finish().to_vec(), bits)
}

fn decode(packet: &[u8], like: &[Item]) -> Result<Vec<Item>, PacketError> {
    let (mut decoder, mut model) = (RangeDecoder::new(packet), START);
    let mut seen = Seen::PRIOR;
    let items = like
        .iter()
        .map(|&item| match item {
            Item::Symbol(_) => decoder
                .symbol(&model)
                .inspect(|&symbol| model.learn(symbol, seen.advance()))
                .map(Item::Symbol),
            Item::Bits(_, count) => decoder.bits(count).map(|value| Item::Bits(value, count)),
        })
        .collect::<Result<_, _>>()?;
    decoder.finish().map(|()| items)
}

#[test]
fn packets_round_trip_in_no_more_bytes_than_their_information_fills() {
    let mut random = Rng::with_seed(4);
    for _ in 0..3000 {
        let items = random_items(&mut random);
        let (packet, bits) = encode(&items);
        assert!(
            packet.len() as f64 <= ((bits + 0.01) / 8.0).ceil(),
            "{} bytes for {bits} bits",
            packet.len()
        );
        assert_eq!(decode(&packet, &items), Ok(items));
    }
}

#[test]
fn whatever_decodes_is_exactly_what_an_encoder_writes() {
    let mut random = Rng::with_seed(5);
    let mut accepted = 0;
    for _ in 0..5000 {
        let items = random_items(&mut random);
        let mut packet = encode(&items).0;
        match random.u32(..3) {
            0 => packet.push(random.u8(..2)),
            1 => drop(packet.pop()),
            _ => packet.iter_mut().rev().take(2).for_each(|byte| *byte = random.u8(..)),
        }
        if let Ok(other) = decode(&packet, &items) {
            assert_eq!(encode(&other).0, packet);
            accepted += 1;
        }
    }
    assert!((100..4000).contains(&accepted), "{accepted}");
}

#[test]
fn an_empty_packet_cannot_feed_a_decoder_for_ever() {
    let mut decoder = RangeDecoder::new(&[]);
    assert_eq!(
        (0..3).try_for_each(|_| decoder.bits(32).map(drop)),
        Err(PacketError::Invalid("ends before its contents do"))
    );
}

#[test]
fn a_model_forgets_but_never_rules_a_symbol_out() {
    let mut model = Model::new(&[1, 1, 1]);
    let mut seen = Seen::PRIOR;
    (0..100_000).for_each(|_| model.learn(0, seen.advance()));
    assert!(model.interval(0).cost() <= 1 && model.interval(2).width == 1);
    (0..10_000).for_each(|_| model.learn(2, seen.advance()));
    assert!(model.interval(2).cost() <= 2 && model.interval(15).width == 1);
}
