//! The fuzz targets' properties on seeded random input. `fuzz/` includes the same files.

mod any_bytes;
mod any_value;
mod bit_stream;
mod specimen;

use arbitrary::{Result, Unstructured};

fn on_random_input(runs: usize, property: fn(&mut Unstructured<'_>) -> Result<()>) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut completed = 0;
    for _ in 0..runs {
        // Mostly zeros at times, since a decoder refuses uniform noise within a few bits.
        let (len, density) = (random.usize(..600), random.u8(1..));
        let bytes: Vec<_> =
            (0..len).map(|_| if random.u8(..) < density { random.u8(..) } else { 0 }).collect();
        completed += usize::from(property(&mut Unstructured::new(&bytes)).is_ok());
    }
    assert!(completed > runs / 2, "only {completed} of {runs} inputs were usable");
}

#[test]
fn whatever_decodes_round_trips() {
    on_random_input(20_000, any_bytes::check);
}

#[test]
fn any_value_comes_back_within_its_error_bound() {
    on_random_input(5000, any_value::check);
}

#[test]
fn the_bit_writer_agrees_with_bitvec() {
    on_random_input(2000, bit_stream::check);
}
