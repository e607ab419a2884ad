//! Serde types in the bit-packed format, and the quantised types in other formats.

mod attributes;
mod bad_input;
mod borrowing;
mod layouts;
mod order;
mod version_1;

use serde::{Deserialize, Serialize};
use tickwire_codec::{quantised::*, serde_bits::*, *};

#[derive(Debug, PartialEq, Wire, Serialize, Deserialize)]
struct Pose {
    position: NetQuantize10,
    rotation: Rotation<[f64; 4], 10>,
    yaw: Angle<f32, 9>,
    health: Ranged<u8, 0, 100>,
}

const POSE: Pose = Pose {
    position: NetQuantize10([0.1, -2.0, 30.0]),
    rotation: Rotation([0.0, 0.0, 0.0, 1.0]),
    yaw: Angle(0.0),
    health: Ranged(90),
};

#[test]
fn quantised_types_keep_their_size() {
    assert_eq!(to_vec(&POSE), encode(&POSE));
    assert_eq!(from_bytes(&to_vec(&POSE).unwrap()), Ok(POSE));
    let error = to_vec(&Pose { health: Ranged(140), ..POSE }).unwrap_err();
    assert_eq!(error.to_string(), "Pose.health: 140 is outside 0..=100");
}

#[test]
fn quantised_types_are_plain_numbers_in_other_formats() {
    let json = r#"{"position":[0.1,-2.0,30.0],"rotation":[0.0,0.0,0.0,1.0],"yaw":0.0,"health":90}"#;
    assert_eq!(serde_json::to_string(&POSE).unwrap(), json);
    assert_eq!(serde_json::from_str::<Pose>(json).unwrap(), POSE);
    assert_eq!(postcard::from_bytes(&postcard::to_allocvec(&POSE).unwrap()), Ok(POSE));
}

#[test]
fn a_sequence_of_unknown_length_and_a_borrowed_string_work() {
    struct Odd;
    impl Serialize for Odd {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq((0..6u32).filter(|number| number % 2 == 1))
        }
    }
    let bytes = to_vec_as::<(Vec<u32>, &str)>(&(Odd, "hi")).unwrap();
    assert_eq!(bytes.len(), 6);
    assert_eq!(from_bytes(&bytes), Ok((vec![1u32, 3, 5], "hi")));
}

#[test]
fn a_long_value_is_left_out_of_a_delta_exactly_if_it_is_unchanged() {
    #[derive(Wire)]
    struct Notes(#[wire(serde)] String);
    let notes = |last| Notes("a".repeat(400) + last);
    assert_eq!(encode_delta(&notes("a"), &notes("a")), Ok(vec![0]));
    assert!(encode_delta(&notes("b"), &notes("a")).unwrap().len() > 400);
}
