//! Encoding and decoding of game messages, beside bitcode and postcard. Everyone reuses its buffers.

mod messages;

use std::{fmt::Debug, hint::black_box, time::Duration};

use bitcode::{Buffer, DecodeOwned, Encode};
use criterion::{Criterion, criterion_group, criterion_main};
use fastrand::Rng;
use messages::Quantise;
use serde::{Serialize, de::DeserializeOwned};
use tickwire_codec::{HalfQuantiser, ScalarQuantiser, Wire};

const ROOM: usize = 1 << 16;

// Each of these encodes and decodes a value, and also gives the length of the encoding.

fn tickwire<T: Wire>() -> impl FnMut(&T) -> (T, usize) {
    let mut buffer = vec![0; ROOM];
    move |value| {
        let bytes = black_box(tickwire_codec::encode_into(value, &mut buffer).unwrap());
        (tickwire_codec::decode(bytes).unwrap(), bytes.len())
    }
}

fn bitcode<T: Encode + DecodeOwned>() -> impl FnMut(&T) -> (T, usize) {
    let (mut encoder, mut decoder) = (Buffer::new(), Buffer::new());
    move |value| {
        let bytes = black_box(encoder.encode(value));
        (decoder.decode(bytes).unwrap(), bytes.len())
    }
}

fn postcard<T: Serialize + DeserializeOwned>() -> impl FnMut(&T) -> (T, usize) {
    let mut buffer = vec![0; ROOM];
    move |value| {
        let bytes = black_box(&*postcard::to_slice(value, &mut buffer).unwrap());
        (postcard::from_bytes(bytes).unwrap(), bytes.len())
    }
}

fn quantised<T: Quantise>(
    mut peer: impl FnMut(&T::Codes) -> (T::Codes, usize),
) -> impl FnMut(&T) -> (T, usize) {
    move |value| {
        let (codes, len) = peer(&value.quantise());
        (T::dequantise(&codes), len)
    }
}

/// Times `trip` on each message in turn, after checking that it gives what is `expected`.
fn measure<T: PartialEq + Debug>(
    criterion: &mut Criterion,
    name: &str,
    (messages, expected): (&[T], &[T]),
    mut trip: impl FnMut(&T) -> (T, usize),
) {
    let (back, lens): (Vec<_>, Vec<_>) = messages.iter().map(&mut trip).unzip();
    assert!(back == expected, "{name} changes a message");
    println!("{name}: {:.1} bytes", lens.iter().sum::<usize>() as f64 / lens.len() as f64);
    let mut messages = messages.iter().cycle();
    criterion
        .bench_function(name, |bencher| bencher.iter(|| trip(black_box(messages.next().unwrap()))));
}

/// Measures `count` messages, enough that their lengths cannot be predicted, and returns them with
/// what tickwire makes of them.
fn plain<T>(
    criterion: &mut Criterion,
    name: &str,
    count: usize,
    make: fn(&mut Rng) -> T,
) -> [Vec<T>; 2]
where
    T: Wire + Encode + DecodeOwned + Serialize + DeserializeOwned + PartialEq + Debug,
{
    let mut random = Rng::with_seed(1);
    let messages: Vec<_> = (0..count).map(|_| make(&mut random)).collect();
    let rounded: Vec<_> = messages.iter().map(tickwire()).map(|(back, _)| back).collect();
    measure(criterion, &format!("{name}/tickwire"), (&messages, &rounded), tickwire());
    measure(criterion, &format!("{name}/bitcode_plain"), (&messages, &messages), bitcode());
    measure(criterion, &format!("{name}/postcard_plain"), (&messages, &messages), postcard());
    [messages, rounded]
}

fn both<T>(criterion: &mut Criterion, name: &str, count: usize, make: fn(&mut Rng) -> T)
where
    T: Wire + Encode + DecodeOwned + Serialize + DeserializeOwned + PartialEq + Debug,
    T: Quantise<Codes: Encode + DecodeOwned + Serialize + DeserializeOwned>,
{
    let [messages, rounded] = &plain(criterion, name, count, make);
    measure(
        criterion,
        &format!("{name}/bitcode_quantised"),
        (messages, rounded),
        quantised(bitcode()),
    );
    measure(
        criterion,
        &format!("{name}/postcard_quantised"),
        (messages, rounded),
        quantised(postcard()),
    );
}

fn game_messages(criterion: &mut Criterion) {
    both(criterion, "input", 1024, messages::input);
    both(criterion, "state", 1024, messages::state);
    plain(criterion, "chat", 1024, messages::chat);
    both(criterion, "bodies", 4, messages::bodies);
}

fn slices(criterion: &mut Criterion) {
    let values: Vec<_> = (0..3000).map(|at| at as f32 * 0.37).collect();
    let quantiser = black_box(ScalarQuantiser::with_range(-1000.0, 1000.0, 0.01).unwrap());
    let (mut codes, mut halves) = (vec![0; 3000], vec![Default::default(); 3000]);
    let mut time = |name, work: &mut dyn FnMut(&[f32])| {
        criterion.bench_function(name, |bencher| bencher.iter(|| black_box(&mut *work)(&values)));
    };
    time("slice/quantise", &mut |values| quantiser.quantise_slice(values, &mut codes));
    time("slice/quantise_loop", &mut |values| {
        codes
            .iter_mut()
            .zip(values)
            .for_each(|(code, &value)| *code = quantiser.quantise(value.into()));
    });
    time("slice/half", &mut |values| HalfQuantiser.quantise_slice(values, &mut halves));
    time("slice/half_loop", &mut |values| {
        halves
            .iter_mut()
            .zip(values)
            .for_each(|(half, &value)| *half = HalfQuantiser.quantise(value.into()));
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(150)).measurement_time(Duration::from_millis(600)).nresamples(2000);
    targets = game_messages, slices
}
criterion_main!(benches);
