//! What the derive accepts and refuses, and the lanes and layouts that it gives.

use tickwire_codec::{lanes::*, *};

#[test]
#[ignore = "builds the dependencies again; .ci/codec runs it"]
fn a_wrong_attribute_is_an_error_that_says_what_to_write() {
    trybuild::TestCases::new().compile_fail("tests/wrong_attributes/*.rs");
}

#[derive(Debug, PartialEq, Wire)]
enum Order<const BITS: u32> {
    Wait,
    #[wire(name = "Go")]
    Walk {
        #[wire(position, range = 1..=2, bits = BITS, name = "x")]
        to: f32,
        #[wire(skip)]
        cached: u8,
    },
    Say(#[wire(max_len = 8)] String),
}

#[derive(Wire)]
enum Never {}

#[test]
fn a_layout_has_wire_names_and_the_largest_size() {
    let text = "one of {Wait: {}, Go: {x: 1..=2 at step 1}, Say: {text of up to 8 bytes}}";
    assert_eq!(Layout::of::<Order<1>>(), Layout::new(text, Some(2 + 5 + 7 + 64)));
    assert!(decode::<Never>(&[]).is_err());
    let back = decode(&encode(&Order::<1>::Walk { to: 2.0, cached: 9 }).unwrap());
    assert_eq!(back, Ok(Order::<1>::Walk { to: 2.0, cached: 0 }));
}

#[test]
fn a_variant_that_is_not_there_is_blank_and_always_fits() {
    let (mut encodings, mut row) = (Vec::new(), RowWriter::default());
    Order::<4>::describe(&Lossless, &mut encodings);
    Order::<4>::Wait.lower(&Lossless, &mut row);
    assert_eq!(encodings[0], Encoding::Variant(3));
    assert_eq!(row.values(), [Value::Integer(0), Value::Blank]);
    assert!(encodings[1].quantise(&row.values()[1..], &mut [9]));
    assert!(row.parts().eq([Ok(&Items::default())]));
}
