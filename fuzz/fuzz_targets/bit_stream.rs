#![no_main]

#[path = "../../codec/tests/properties/bit_stream.rs"]
mod property;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // An error only means that the input makes no test case.
    let _ = property::check(&mut arbitrary::Unstructured::new(bytes));
});
