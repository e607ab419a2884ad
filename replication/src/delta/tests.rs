//! Rows of random types with random motion, through a real server and a real client.

use fastrand::Rng;
use tickwire_codec::{
    AngleQuantiser, Lossless, RotationQuantiser, ScalarQuantiser,
    lanes::{Encoding, Value},
};

use crate::{
    base::IS_PORTABLE,
    harness::{Conditions, Harness},
    schema::{Field, Protocol, Record, Schema},
    server::Server,
};

/// The fields have whole steps, so that whole values arrive exactly.
fn random_schema(random: &mut Rng) -> Schema {
    let whole = ScalarQuantiser::with_step(1.0).unwrap();
    let mut builder = Schema::builder("Thing");
    for index in 0..random.usize(1..12) {
        let (name, rate) = (format!("field{index}"), format!("rate{index}"));
        let vector = |name: &str| Field::of::<[f64; 3], _>(name, &whole);
        builder = match random.u8(..7) {
            0 => builder.field(Field::of::<i64, _>(name, &Lossless)),
            1 => builder.field(Field::of::<f64, _>(name, &Lossless)),
            2 => builder.field(vector(&name)),
            3 => builder.field(vector(&name).rate(&rate)).field(vector(&rate)),
            4 => builder
                .field(vector(&rate))
                .field(Field::of::<[f64; 3], _>(name, &Lossless).rate(&rate)),
            5 => {
                let angle = AngleQuantiser::degrees(random.u32(4..=20)).unwrap();
                builder.field(Field::new(name, [Encoding::Angle(angle)]))
            }
            _ => {
                let rotation = RotationQuantiser::new(random.u32(6..=18)).unwrap();
                let field = Field::new(name, [Encoding::Rotation(rotation)]);
                builder.field(field.rate(&rate)).field(vector(&rate))
            }
        };
    }
    builder.build().unwrap()
}

/// Moves each value at its speed, with noise of the size of `roughness`, and now and then by a huge jump.
fn step(record: &mut Record, speeds: &[i64], roughness: i64, random: &mut Rng) {
    for (value, &speed) in record.values_mut().iter_mut().zip(speeds) {
        let change = match random.u8(..100) {
            0 => random.i64(-1 << 40..1 << 40) >> random.u32(..40),
            _ if speed == 0 => 0,
            _ => speed + random.i64(-roughness..=roughness),
        };
        *value = match *value {
            Value::Integer(old) => Value::Integer(old + change),
            old => Value::Real(old.real() + change as f64),
        };
    }
}

/// Returns the server's packets, having checked that the client decoded them rightly.
fn play(seed: u64) -> Vec<Vec<u8>> {
    let random = &mut Rng::with_seed(seed);
    let schema = random_schema(random);
    let protocol = Protocol::builder().schema(&schema).build().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), seed);
    let peer = harness.join(Conditions::new().loss(0.1)).unwrap();

    let mut first = Record::new(&schema);
    let speeds: Vec<_> =
        first.values().iter().map(|_| random.i64(-3..=3).pow(random.u32(1..9))).collect();
    step(&mut first, &vec![1; speeds.len()], 0, random);
    let things = [0, 1, 30, 100_000]
        .map(|roughness| (harness.server_mut().spawn(first.clone()).unwrap(), roughness));

    let mut packets = Vec::new();
    for _ in 0..60 {
        for (thing, roughness) in things {
            step(harness.server_mut().get_mut(thing).unwrap(), &speeds, roughness, random);
        }
        harness.tick();
        packets.extend(harness.sent_to(peer).map(Vec::from));
    }

    assert!(harness.settle(200), "seed {seed}");
    let traffic = harness.server().traffic(harness.client_id(peer).unwrap()).unwrap();
    assert_eq!((traffic.restarts, harness.refusals()), (0, &[][..]), "seed {seed}");
    let is_exact =
        |field: &&Field| !matches!(field.encodings(), [Encoding::Angle(_) | Encoding::Rotation(_)]);
    for (thing, _) in things {
        let sent = harness.server().get(thing).unwrap();
        let received = harness.client(peer).get(thing).unwrap();
        for field in schema.fields().iter().filter(is_exact) {
            assert_eq!(received.get(field.name()), sent.get(field.name()), "seed {seed}");
        }
    }
    packets
}

#[test]
fn the_vector_and_the_portable_instructions_send_the_same_packets_and_decode_them_alike() {
    for seed in 0..60 {
        IS_PORTABLE.set(false);
        let with_vectors = play(seed);
        IS_PORTABLE.set(true);
        assert!(play(seed) == with_vectors, "seed {seed}");
    }
}
