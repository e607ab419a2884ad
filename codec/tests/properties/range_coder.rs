//! The range coder reads what it wrote, and any other packet that it accepts is one it would write.

use arbitrary::{Arbitrary, Result, Unstructured};
use tickwire_codec::range::{RangeDecoder, RangeEncoder, SymbolModel};

#[derive(Arbitrary, Clone, Copy, Debug, PartialEq)]
enum Item {
    Symbol(u8),
    Bits(u64, u32),
}

fn encode(mut model: SymbolModel, items: &[Item]) -> Vec<u8> {
    let mut encoder = RangeEncoder::new();
    for &item in items {
        match item {
            Item::Symbol(symbol) => {
                encoder.symbol(&model, symbol);
                model.learn(symbol);
            }
            Item::Bits(value, count) => encoder.bits(value, count),
        }
    }
    encoder.finish().to_vec()
}

/// Reads items of the same kinds as `like`.
fn decode(mut model: SymbolModel, like: &[Item], packet: &[u8]) -> Option<Vec<Item>> {
    let mut decoder = RangeDecoder::new(packet);
    let items = like.iter().map(|item| match *item {
        Item::Symbol(_) => {
            decoder.symbol(&model).inspect(|&symbol| model.learn(symbol)).map(Item::Symbol).ok()
        }
        Item::Bits(_, count) => decoder.bits(count).map(|value| Item::Bits(value, count)).ok(),
    });
    items.collect::<Option<_>>().filter(|_| decoder.finish().is_ok())
}

pub fn check(input: &mut Unstructured<'_>) -> Result<()> {
    let symbols = input.int_in_range(1..=16)?;
    let counts = (0..symbols).map(|_| input.int_in_range(1..=4095)).collect::<Result<Vec<_>>>()?;
    let model = SymbolModel::new(&counts);
    let (mut items, noise): (Vec<Item>, &[u8]) = input.arbitrary()?;
    for item in &mut items {
        *item = match *item {
            Item::Symbol(symbol) => Item::Symbol(symbol % symbols),
            Item::Bits(value, count) => {
                Item::Bits((u128::from(value) % (1 << (count % 65))) as u64, count % 65)
            }
        };
    }
    assert_eq!(decode(model, &items, &encode(model, &items)).as_ref(), Some(&items));
    if let Some(found) = decode(model, &items, noise) {
        assert_eq!(encode(model, &found), noise);
    }
    Ok(())
}
