//! Random schemas with random changes. `TICKWIRE_SEEDS=1000` plays more of them.

mod changes;
mod model;

use std::{io::Cursor, sync::Arc};

use fastrand::Rng;
use tickwire_replication::{capture::*, harness::*, *};

use self::model::{Type, Val, Version};
use crate::game::{bad_link, handshake, join};

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("TICKWIRE_SEEDS").map_or(150, |count| count.parse().unwrap())
}

fn record_of(protocol: &Protocol, kind: &Type, value: &Val) -> Record {
    let mut record = Record::new(protocol.schema(&kind.names[0]).unwrap());
    for field in &kind.fields.members {
        let (numbers, parts) = field.kind.row(Some(value.member(field.id)));
        record.set(&field.names[0], numbers).unwrap();
        let parts: Vec<_> = parts.into_iter().map(Arc::new).collect();
        record.parts_mut(&field.names[0]).unwrap().clone_from_slice(&parts);
    }
    record
}

#[track_caller]
fn assert_holds(found: &Record, expected: &Record, seed: u64) {
    assert_eq!(found.schema().name(), expected.schema().name(), "seed {seed}");
    for name in expected.schema().fields().iter().map(Field::name) {
        let [found, expected] = [found, expected].map(|record| {
            let numbers: Vec<_> = record.get(name).unwrap().iter().map(|it| it.real()).collect();
            (numbers, record.parts(name).unwrap())
        });
        assert_eq!(found, expected, "seed {seed}, field `{name}`");
    }
}

/// The server changes an actor of each type for a while. Then the client writes each.
fn play(server: &Version, client: &Version, seed: u64) {
    let (mut random, protocols) = (Rng::with_seed(seed), [server.protocol(), client.protocol()]);
    let mut harness = Harness::new(Server::new(&protocols[0]), seed);
    let recorder = harness.server_mut().record(Vec::new(), RecorderConfig::new()).unwrap();
    let (peer, id) = join(&mut harness, &protocols[1], bad_link());
    let mut actors = Vec::new();
    for kind in &server.types {
        let value = kind.fields.random_value(&mut random, false);
        let actor = harness.server_mut().spawn(record_of(&protocols[0], kind, &value)).unwrap();
        actors.push((actor, kind, client.types.iter().find(|own| own.id == kind.id), value));
    }
    for _ in 0..12 {
        let at = random.usize(..actors.len());
        let (actor, kind, _, value) = &mut actors[at];
        *value = kind.fields.random_value(&mut random, false);
        harness.server_mut().set(*actor, &record_of(&protocols[0], kind, value)).unwrap();
        harness.tick();
    }
    assert!(harness.settle(600), "seed {seed}");

    let file = Cursor::new(recorder.finish().unwrap());
    let mut playback = Playback::open(file, PlaybackConfig::new().protocol(&protocols[1])).unwrap();
    while playback.step().unwrap().is_some() {}
    for (actor, kind, own, value) in &actors {
        assert_eq!(harness.server().knows_type(id, &kind.names[0]), Ok(own.is_some()));
        let Some(own) = own else {
            assert!(!harness.client(peer).contains(*actor), "seed {seed}");
            continue;
        };
        let expected = record_of(&protocols[1], own, &own.fields.read(&kind.fields, value, None));
        assert_holds(&harness.client(peer).get(*actor).unwrap(), &expected, seed);
        assert_holds(&playback.client().get(*actor).unwrap(), &expected, seed);
        harness.server_mut().configure(*actor, |actor| actor.owner(id)).unwrap();
        harness.server_mut().set_authority(*actor, Authority::TrustedOwner).unwrap();
    }
    assert!(harness.settle(600), "seed {seed}");

    for (actor, kind, own, value) in &mut actors {
        let Some(own) = own else { continue };
        let written = own.fields.random_value(&mut random, true);
        harness.client_mut(peer).set(*actor, &record_of(&protocols[1], own, &written)).unwrap();
        *value = kind.fields.read(&own.fields, &written, Some(value));
    }
    harness.run(90);
    for (actor, kind, _, value) in &actors {
        let expected = record_of(&protocols[0], kind, value);
        assert_holds(harness.server().get(*actor).unwrap(), &expected, seed);
    }
}

/// The diff of the two as `schema diff` makes it: from their saved texts.
fn saved_diff(old: &Version, new: &Version) -> SchemaDiff {
    let [old, new] = [old, new].map(|it| it.protocol().description().to_string().parse().unwrap());
    Description::diff(&old, &new)
}

#[test]
fn after_allowed_changes_shared_fields_are_right_and_the_others_have_their_defaults() {
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let old = Version::random(&mut random);
        let new = changes::allowed(&old, &mut random, None);
        let diff = saved_diff(&old, &new);
        assert!(diff.is_compatible(), "seed {seed}: {diff}");
        play(&new, &old, seed);
        play(&old, &new, seed);
    }
}

#[test]
fn any_other_change_is_refused_by_name_and_the_diff_says_the_same() {
    let mut kinds = std::collections::BTreeSet::new();
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let old = Version::random(&mut random);
        let (new, broken) = changes::breaking(&old, &mut random);
        let diff = saved_diff(&old, &new);
        kinds.insert(broken.kind);
        for (server, client, way, is_refused) in [
            (&new, &old, &diff.old_client, true),
            (&old, &new, &diff.old_server, !broken.spares_new_readers),
        ] {
            let mismatch = handshake(&server.protocol(), &client.protocol());
            assert_eq!(mismatch.as_ref(), way.breaks.first(), "seed {seed}");
            assert_eq!(mismatch.is_some(), is_refused, "seed {seed}, {}: {diff}", broken.kind);
            if let Some(mismatch) = mismatch {
                assert_eq!(mismatch.type_name(), Some(&*broken.type_name), "seed {seed}");
                assert!(broken.fields.contains(&mismatch.field().map(Into::into)), "{mismatch}");
                assert!(mismatch.to_string().contains(broken.advice), "{mismatch}");
            }
        }
    }
    assert_eq!(kinds.len(), 7, "{kinds:?}");
}
