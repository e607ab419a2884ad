//! Values that their fields cannot hold.

use std::collections::BTreeMap;

use tickwire_replication::Wire;
use tickwire_replication::{codec::*, *};

use crate::game::*;

#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Potion {
    #[wire(range = 0..=3)]
    strength: u8,
    #[wire(range = 0..=9, clamp)]
    sips: u8,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Hero {
    steps: u32,
    #[wire(range = 0..=100)]
    health: u8,
    #[wire(position, step = 0.5)]
    position: [f32; 2],
    #[wire(degrees, bits = 8)]
    heading: f32,
    #[wire(rotation, bits = 10)]
    rotation: [f32; 4],
    #[wire(half)]
    weight: f32,
    #[wire(max_len = 4)]
    name: String,
    #[wire(max_len = 2)]
    potions: Vec<Potion>,
    #[wire(max_len = 1, bits = 2)]
    skills: BTreeMap<u8, u8>,
    held: Option<Potion>,
}

fn hero() -> Hero {
    Hero {
        steps: 0,
        health: 50,
        position: [1.0, 2.0],
        heading: 90.0,
        rotation: [0.0, 0.0, 0.0, 1.0],
        weight: 2.0,
        name: "Ada".into(),
        potions: vec![Potion::default()],
        skills: [(1, 1)].into(),
        held: None,
    }
}

const POISON: Potion = Potion { strength: 4, sips: 0 };

type Spoil = fn(&mut Hero);

/// Each way to spoil a hero, and how its error starts.
const MISTAKES: [(Spoil, &str); 12] = [
    (|hero| hero.health = 140, "Hero.health: 140 is outside 0..=100"),
    (|hero| hero.position = [5.0, f32::NAN], "Hero.position: NaN is outside"),
    (|hero| hero.position[0] = f32::MAX, "Hero.position: 3402823"),
    (|hero| hero.heading = f32::INFINITY, "Hero.heading: inf is not an angle"),
    (|hero| hero.rotation = [0.0; 4], "Hero.rotation: [0, 0, 0, 0] is not a rotation"),
    (|hero| hero.weight = 1e6, "Hero.weight: 1000000 is outside -65504..=65504"),
    (|hero| hero.name = "Adalbert".into(), "Hero.name: a length of 8 is over the limit of 4"),
    (|hero| hero.potions.resize(3, Potion::default()), "Hero.potions: a length of 3"),
    (|hero| hero.potions.push(POISON), "Hero.potions[1].strength: 4 is outside 0..=3"),
    (|hero| _ = hero.skills.insert(2, 1), "Hero.skills: a length of 2"),
    (|hero| _ = hero.skills.insert(1, 4), "Hero.skills[0]: 4 is outside 0..=3"),
    (|hero| hero.held = Some(POISON), "Hero.held: 4 is outside 0..=3"),
];

#[test]
fn a_new_object_that_does_not_fit_is_refused_by_its_field() {
    let (mut harness, peer, _) = joined(Protocol::builder().actor::<Hero>());
    let mut level = Level::new(harness.server().protocol(), LevelId::new(1));
    let parent = harness.server_mut().spawn(hero()).unwrap();
    for (spoil, expected) in MISTAKES {
        let (mut bad, server) = (hero(), harness.server_mut());
        spoil(&mut bad);
        let results = [
            server.spawn(bad.clone()),
            server.add_subobject(parent, bad.clone()),
            level.place(bad),
        ];
        for error in results.map(|result| result.unwrap_err().to_string()) {
            assert!(error.starts_with(expected), "{error}");
        }
    }
    harness.server_mut().load_level(&level).unwrap();
    harness.client_mut(peer).load_level(&level).unwrap();
    harness.run(5);
    assert_eq!(harness.client(peer).ids().count(), 1);
}

#[test]
fn a_later_change_that_does_not_fit_is_reported_and_all_else_flows() {
    let (mut harness, peer, _) = joined(Protocol::builder().actor::<Hero>());
    for (spoil, expected) in MISTAKES {
        let actor = harness.server_mut().spawn(hero()).unwrap();
        // Before the first tick, the last good value is the one that it was spawned with.
        for steps in 1..3 {
            let mut bad = Hero { steps, ..hero() };
            spoil(&mut bad);
            harness.server_mut().set(actor, &bad).unwrap();
            harness.run(5);
            let [error] = &errors(&mut harness)[..] else {
                panic!("{expected} is not reported once")
            };
            assert!(error.starts_with(&format!("{}: {expected}", actor.id())), "{error}");
            assert_eq!(harness.client(peer).get(actor), Ok(Hero { steps, ..hero() }));
        }
    }
}

#[test]
fn the_tick_returns_the_first_mistake_and_still_counts() {
    let mut server = Server::new(&Protocol::builder().actor::<Hero>().build().unwrap());
    let actor = server.spawn(hero()).unwrap();
    server.get_mut(actor).unwrap().health = 101;
    let error = server.tick(Time::ZERO).unwrap_err();
    assert!(matches!(error, Error::InvalidField { id, .. } if id == actor.id()), "{error}");
    assert_eq!(server.tick(Time::ZERO), Ok(Tick::new(1)));
}

#[derive(Replicate, Wire, Clone, Debug, PartialEq)]
struct Gauge {
    #[wire(range = -8.0..=8.0, step = 0.5, clamp)]
    level: f32,
    #[wire(range = 0..=3)]
    between: u8,
    #[wire(max_len = 4, clamp)]
    label: String,
    potions: Vec<Potion>,
}

#[test]
fn a_field_that_says_so_is_clamped_and_its_neighbours_are_not() {
    let (mut harness, peer, _) = joined(Protocol::builder().actor::<Gauge>());
    let gauge = |level, label: &str, sips| Gauge {
        level,
        between: 3,
        label: label.into(),
        potions: vec![Potion { strength: 1, sips }],
    };
    for (given, sent) in [(99.0, 8.0), (f32::NEG_INFINITY, -8.0), (f32::NAN, 0.0)] {
        let (given, sent) = (gauge(given, "naïve", 200), gauge(sent, "naï", 9));
        let actor = harness.server_mut().spawn(given.clone()).unwrap();
        harness.run(5);
        assert_eq!(harness.client(peer).get(actor), Ok(sent.clone()));
        assert_eq!(decode(&encode(&given).unwrap()), Ok(sent.clone()));
        let baseline = gauge(1.0, "", 0);
        assert_eq!(decode_delta(&encode_delta(&given, &baseline).unwrap(), &baseline), Ok(sent));

        let bad = Gauge { between: 4, ..given };
        assert!(encode(&bad).is_err() && harness.server_mut().spawn(bad).is_err());
    }
    assert_eq!(errors(&mut harness), [""; 0]);
    assert!(
        harness
            .server()
            .clamped()
            .eq(["level", "label", "potions"].map(|field| ("Gauge", field, 3)))
    );
}

#[test]
fn a_record_is_checked_like_a_struct() {
    let percent = IntegerRange::new(0, 100).unwrap();
    let schema = Schema::builder("Crate")
        .field(Field::of::<u8, _>("health", &percent))
        .field(Field::of::<u8, _>("dust", &percent).clamp())
        .field(Field::of::<f32, _>("mass", &Lossless))
        .build()
        .unwrap();
    let (mut harness, peer, _) = joined(Protocol::builder().schema(&schema));
    let mut spawn = |field, value: f64| {
        let mut record = Record::new(&schema);
        record.set(field, [value]).unwrap();
        harness.server_mut().spawn(record)
    };
    for (field, value) in
        [("health", 140.0), ("health", 1.5), ("health", f64::NAN), ("mass", 1e300)]
    {
        assert!(spawn(field, value).is_err(), "{field} takes {value}");
    }
    let dusty = spawn("dust", 140.0).unwrap();
    harness.run(5);
    assert_eq!(harness.client(peer).get(dusty).unwrap().get("dust").unwrap()[0].integer(), 100);
}

struct Positive;

impl Adapter<std::num::NonZeroU8> for Positive {
    type Repr = u8;

    fn to_repr(value: &std::num::NonZeroU8) -> u8 {
        value.get()
    }

    fn from_repr(repr: u8) -> Result<std::num::NonZeroU8, Problem> {
        repr.try_into().map_err(|_| "it is zero".into())
    }
}

#[test]
fn a_field_whose_blank_cannot_be_read_cannot_be_hidden() {
    #[derive(Replicate, Clone)]
    struct Secret(#[wire(with = Positive, to = owner)] std::num::NonZeroU8);
    #[derive(Replicate, Clone)]
    struct Open(#[wire(with = Positive)] std::num::NonZeroU8);

    let mut server =
        Server::new(&Protocol::builder().actor::<Secret>().actor::<Open>().build().unwrap());
    let error = server.spawn(Secret(std::num::NonZeroU8::MIN)).unwrap_err().to_string();
    assert!(error.starts_with("Secret.0: it cannot be kept from a client"), "{error}");
    let open = server.spawn(Open(std::num::NonZeroU8::MIN)).unwrap();
    assert!(server.set_field_audience(open, "0", Audience::OWNER).is_err());
}
