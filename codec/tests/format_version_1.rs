//! Values beside their bytes. Stored encodings must open in every later release, so a line here may
//! be added but never changed.

use std::{collections::*, fmt::Debug};

use bitvec::prelude::*;
use tickwire_codec::{format::*, quantised::*, serde_bits::Serde, *};

#[track_caller]
fn pin_in<T: Wire<F> + PartialEq + Debug, F>(format: F, value: T, hex: &str) {
    let mut bytes = Vec::new();
    let mut writer = BitWriter::appending(&mut bytes);
    value.write_wire(&format, &mut writer).unwrap();
    writer.finish().unwrap();
    assert_eq!(to_hex(&bytes), hex, "{value:?}");
    assert_eq!(T::read_wire(&format, &mut BitReader::new(&bytes)), Ok(value));
}

#[track_caller]
fn pin<T: Wire + PartialEq + Debug>(value: T, hex: &str) {
    pin_in(Lossless, value, hex);
}

#[track_caller]
fn pin_delta<T: Wire + Clone + PartialEq + Debug>(baseline: T, value: T, hex: &str) {
    let bytes = encode_delta(&value, &baseline).unwrap();
    assert_eq!(to_hex(&bytes), hex, "{value:?}");
    assert_eq!(decode_delta(&bytes, &baseline), Ok(value));
}

fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[derive(Clone, Debug, PartialEq, Wire, serde::Serialize, serde::Deserialize)]
enum Order {
    Wait,
    Attack(u8),
    Say { text: String },
}

#[test]
fn integers() {
    pin((true, false, true), "05");
    pin((0x1234u16, -2i8), "3412fe");
    pin(1usize, "0100000000000000");
    pin(-2i128, "feffffffffffffffffffffffffffffff");
    pin('é', "e90000");
    pin(Ranged::<i8, -3, 12>(2), "05");
    pin_in(BitWidth::new(4).unwrap(), [-1i8, 2], "2f");
    pin_in(Varint, 5u32, "0b");
    pin_in(Varint, 0x12cu32, "6409");
    pin_in(Varint, -3i32, "0b");
    pin_in(ByteVarint, (300u32, -1i32), "ac0201");
    pin(NetId::dynamic(5), "16");
    pin(NetId::in_level(1, 2), "4701");
}

#[test]
fn floats() {
    pin((1.0f32, -2.0f64), "0000803f00000000000000c0");
    pin(Half([1.0f32, -2.0]), "003c00c0");
    pin(Fixed::<_, 0, 15, 4>([3.0f32, 15.0]), "f3");
    pin(Fixed::<_, -1, 1, 8>([-1.0f32, 0.0, 1.0]), "007ffe");
    pin_in(ScalarQuantiser::with_range(-1.0, 1.1, 0.5).unwrap(), [0.0, 1.1], "2a");
    pin(NetQuantize10(-0.5f32), "13");
    pin(NetQuantize([0.0f32; 3]), "00");
    pin(NetQuantize([1.0f32, -2.0, 3.0]), "4333");
    pin(NetQuantize([1073741824.0f64, 0.0]), "3f000000000200000000");
    pin(NetQuantize([0.0f32, 0.0, 0.0, 0.0, -1.0]), "6000");
    pin(Rotator::<_, 8>([90.0f32, -90.0, 0.0]), "40c000");
    pin(Rotation::<_, 10>([0.0f32, 0.0, 0.0, 1.0]), "fff7df7f");
    pin(UnitVector::<_, 8>([0.0f32, 1.0, 0.0]), "7ffe");
    pin(UnitVector::<_, 8>([0.0f32, 0.0, -1.0]), "fefe");
    pin(UnitVector::<_, 8>([0.0f32; 3]), "ff00");
    pin(UnitVector::<_, 8>([0.0f32, -1.0]), "7f01");
    assert_eq!(encode(&Fixed::<_, 0, 15, 4>([0.5f32, 1.5])), Ok(vec![0x20]), "ties go to even");
}

#[test]
fn containers() {
    pin((None::<u8>, Some(Box::new(1u8))), "0600");
    pin([Order::Wait, Order::Attack(3)], "3400");
    pin(Order::Say { text: "hi".into() }, "166869");
    pin((String::new(), true), "21");
    pin(vec![7u8, 8], "050708");
    pin(vec![true, false, true], "a7");
    pin(vec![(); 4], "0900");
    pin(BTreeMap::from([(2u8, true), (1, false)]), "258040");
    pin(HashMap::from([(2u8, true), (1, false)]), "258040");
    pin(bitvec![u32, Msb0; 1, 0, 1], "a7");
    pin(BitArray::<[u8; 1], Msb0>::new([0x80]), "01");
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_bit_array_of_usize_opens_as_one_of_u32() {
    let (mut native, mut portable) = (bitarr![0; 70], bitarr![u32, Lsb0; 0; 128]);
    for index in [0, 33, 69] {
        native.set(index, true);
        portable.set(index, true);
    }
    pin(native, "01000000020000002000000000000000");
    pin(portable, "01000000020000002000000000000000");
    assert_eq!(Layout::of::<BitArr!(for 70)>(), Layout::of::<BitArr!(for 128, in u32)>());
}

#[test]
fn deltas() {
    pin_delta((1u8, false), (1, false), "00");
    pin_delta((1u8, false), (1, true), "05");
    pin_delta(1000u32, 999, "0f");
    pin_delta(0u16, 0x4000, "010001");
    pin_delta(Order::Attack(1), Order::Attack(2), "1700");
    pin_delta(Order::Attack(1), Order::Wait, "01");
    pin_delta(vec![true], vec![true, true], "8b");
    pin_delta(NetQuantize([900.0f32, 5.0]), NetQuantize([901.0, 5.0]), "8500");
    pin_delta(Fixed::<_, 0, 15, 4>([3.0f32, 1.0]), Fixed([3.0, 2.0]), "15");
}

#[test]
fn serde_values() {
    pin_in(Serde::new(), (true, 5u32, 1u8), "5700");
    pin_in(Serde::new(), Order::Say { text: "hi".into() }, "a5006869");
    pin_in(Serde::new(), vec![true, false], "27");
    pin_in(Serde::new(), NetQuantize([1.0f32, -2.0, 3.0]), "4333");
}

#[test]
fn serde_values_in_the_named_form() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(untagged)]
    enum Any<T> {
        Of { a: T },
    }
    let integers = (1u8, 2u16, 3u32, 4u64, -1i8, -2i16, -3i32, -4i64);
    let orders = vec![Order::Wait, Order::Attack(1), Order::Say { text: "a".into() }];
    let others = (true, 'x', 1.0f32, 2.0f64, (), [None, Some(c"b".to_owned())]);
    pin_in(
        Serde::new(),
        (Any::Of { a: integers }, 5u128, -5i128),
        "0000009dc75eb3e9e7a061006127b60057de8149fecf43577db1000000000000000000000000000000c0eeffffffffffffffffffffffffffffff03",
    );
    pin_in(
        Serde::new(),
        Any::Of { a: (orders, others, BTreeMap::from([(1u8, true)])) },
        "0000009dc75eb3e9681861e7949324576169744a0341747461636b2d403953617968487465787463386d657800e0020000fe600000000000000020704a1064006266b48015",
    );
}

#[test]
fn unreal_formats() {
    use unreal::{Decimals::Zero, *};
    pin_in(BoundedInt::new(20), 4u32, "04");
    pin_in(PackedInt, 2635u32, "9728");
    pin_in(PackedVector::new(1, 24, 1), [0.0; 3], "4005");
    pin_in(PackedVector::net_quantize(Zero, 23), [0.0, -1.0, 0.0], "4101");
    pin_in(FixedFloat::NORMAL, [0.0, 1.0, -1.0], "0080ffff0100");
    pin_in(unreal::Rotator::Byte, [0.0, 270.0, 0.0], "0203");
    pin_in(FString, String::from("é"), "feffffffe9000000");
    pin(ViewAngles { pitch: 90.0, yaw: 180.0, roll: 270.0 }, "00400080c0");
    pin(MoveFlags(MoveFlags::JUMP | MoveFlags::CUSTOM[3]), "81");
}
