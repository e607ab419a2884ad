//! Files that a release has written, which every later one must open. Never write them again: a new
//! version of the format adds its own.

use std::time::Duration;

use tickwire_replication::{
    capture::*,
    codec::{AngleQuantiser, IntegerRange, RotationQuantiser, ScalarQuantiser, lanes::*},
    *,
};

use crate::{file::*, game::*};

pub const FORMS: &[u8] = include_bytes!("golden/forms-v1.twc");
pub const CLIENT: &[u8] = include_bytes!("golden/client-v1.twc");

/// Every encoding, every setting of a field, and every setting for smoothing.
pub fn forms() -> Protocol {
    forms_with(|field| field)
}

/// `lenient` is applied to the fields that the recording gives values beyond their ranges.
fn forms_with(lenient: fn(Field) -> Field) -> Protocol {
    let scalar = |grid: Result<_, _>| Encoding::Scalar(grid.unwrap());
    let floats = [FloatWidth::Half, FloatWidth::Single, FloatWidth::Double];
    let metres = [
        scalar(ScalarQuantiser::with_step(0.01)),
        scalar(ScalarQuantiser::with_range(-10.0, 10.3, 0.5)),
    ];
    let grids = [(-1.0, 2.0, 1), (-1.0, 2.0, 7), (0.5, 9.0, 4)]
        .map(|(min, max, bits)| scalar(ScalarQuantiser::with_bits(min, max, bits)));
    let angles = [AngleQuantiser::radians(12), AngleQuantiser::degrees(8)]
        .map(|angle| Encoding::Angle(angle.unwrap()));
    let whole = [
        Encoding::Integer(IntegerRange::new(-5, 300).unwrap()),
        Encoding::Integer(IntegerRange::FULL),
        Encoding::Variant(3),
        Encoding::Reference,
    ];
    let extrapolation = Extrapolation::limited(Duration::from_millis(250)).within(3.0);
    let smoothing = Smoothing::new()
        .extrapolation(extrapolation)
        .blend_back(Duration::from_millis(80))
        .handover(Duration::from_secs(1));
    let schema = Schema::builder("Forms")
        .field(Field::new("place", metres.clone()).position().rate("speed").tolerance(0.05))
        .field(Field::new("speed", metres))
        .field(lenient(Field::new("grids", grids).discrete()))
        .field(
            Field::new("floats", floats.map(Encoding::Float))
                .to(Audience::OWNER | Audience::REPLAY),
        )
        .field(Field::new("angles", angles).on_request())
        .field(Field::new("turn", [Encoding::Rotation(RotationQuantiser::new(9).unwrap())]))
        .field(Field::new("exact", [Encoding::Quaternion(FloatWidth::Single)]))
        .field(lenient(Field::new("whole", whole)))
        .field(Field::new("list", [Encoding::Items("things".into())]))
        .smoothing(smoothing.snap_distance(40.0))
        .update_rate(12.5);
    let still = Smoothing::new().interpolation(false).extrapolation(Extrapolation::UNLIMITED);
    Protocol::builder()
        .tick_rate(29.97)
        .smoothing(still)
        .schema(&schema.build().unwrap())
        .rpc::<Chat>(Direction::Both)
        .build()
        .unwrap()
}

fn record_forms() -> Vec<u8> {
    let (protocol, actor) = (forms_with(Field::clamp), NetId::dynamic(1));
    let mut server = Server::new(&protocol);
    let config =
        RecorderConfig::new().key_frame_interval(Duration::from_millis(50)).note("map", "é");
    let recorder = server.record(Vec::new(), config).unwrap();
    let mut record = Record::new(&protocol.schemas()[0]);
    server.spawn(record.clone()).unwrap();
    for tick in 0..6u8 {
        for (lane, value) in record.values_mut().iter_mut().enumerate() {
            *value = Value::Real(f64::from(tick) * 0.75 - 1.0 + lane as f64 / 8.0);
        }
        let mut items = Items::default();
        (tick / 2..4).for_each(|item| items.push(&[item, tick * u8::from(item == 2)]));
        record.parts_mut("list").unwrap()[0] = items.into();
        server.set(actor, &record).unwrap();
        match tick {
            1 => drop(server.add_subobject(actor, Record::new(record.schema())).unwrap()),
            2 => server.teleport(actor).and_then(|()| server.multicast(actor, &Chat(7))).unwrap(),
            3 => {
                server.broadcast(&Chat(8)).and_then(|()| server.despawn(NetId::dynamic(2))).unwrap()
            }
            5 => server.configure(actor, |actor| actor.hidden(true)).unwrap(),
            _ => {}
        }
        server.tick(Time::ZERO).unwrap();
    }
    recorder.finish().unwrap()
}

/// Every event and the last world, in words of this test's own, so that no `Debug` text is pinned.
fn transcript(mut playback: Player) -> String {
    let mut text = String::new();
    let state = |client: &Client, id: NetId, tick: Tick| {
        let record = client.get_at::<Record>(id, tick).unwrap();
        let numbers = record.values().iter().map(|value| value.real().to_string());
        let parts =
            record.schema().fields().iter().flat_map(|field| record.parts(field.name()).unwrap());
        let parts = parts.map(|part| {
            format!(
                "{}/{}",
                part.len(),
                crc32fast::hash(&part.iter().flatten().copied().collect::<Vec<_>>())
            )
        });
        format!("{} {}", record.schema().name(), numbers.chain(parts).collect::<Vec<_>>().join(" "))
    };
    loop {
        for event in events(playback.client_mut()) {
            let client = playback.client();
            text += &match event {
                ClientEvent::Spawned { id, parent, tick, .. } => format!(
                    "{tick} spawn {id} in {} {}\n",
                    parent.unwrap_or(id),
                    state(client, id, tick)
                ),
                ClientEvent::Changed { id, tick, .. } => {
                    format!("{tick} change {id} {}\n", state(client, id, tick))
                }
                ClientEvent::RoleChanged { id, tick, .. } => format!(
                    "{tick} role {id} {} {}\n",
                    client.owns(id),
                    client.role(id) == Ok(Role::AutonomousProxy)
                ),
                ClientEvent::Left { id, kept, tick, .. } => format!("{tick} leave {id} {kept}\n"),
                ClientEvent::Returned { id, tick, .. } => format!("{tick} return {id}\n"),
                ClientEvent::Despawned { id, tick, .. } => format!("{tick} despawn {id}\n"),
                ClientEvent::Rpc { rpc, tick, .. } => format!(
                    "{tick} call {} {}\n",
                    rpc.target().unwrap_or(NetId::dynamic(0)),
                    rpc.read::<Chat>().unwrap().0
                ),
                _ => String::new(),
            };
        }
        if playback.step().unwrap().is_none() {
            return text;
        }
    }
}

#[test]
fn the_first_version_opens_with_its_schema_and_its_values() {
    let playback = open_with(FORMS, PlaybackConfig::new()).unwrap();
    assert_eq!(playback.client().protocol().schemas(), forms().schemas());
    assert_eq!((playback.format_version(), playback.client().protocol().tick_rate()), (1, 29.97));
    assert_eq!(playback.notes().collect::<Vec<_>>(), [("map", "é")]);
    let typed = open_with(FORMS, PlaybackConfig::new().protocol(&forms())).unwrap();
    assert!(transcript(typed).lines().eq(include_str!("golden/forms-v1.txt").lines()));
}

#[test]
fn a_clients_view_of_the_first_version_opens_with_derived_types() {
    assert!(transcript(open(CLIENT)).lines().eq(include_str!("golden/client-v1.txt").lines()));
}

#[test]
fn this_release_writes_the_same_bytes_under_the_compressor() {
    let contents = |file: &[u8]| split(file).into_iter().map(Chunk::inflated).collect::<Vec<_>>();
    assert_eq!(contents(&record_forms()), contents(FORMS));
}
