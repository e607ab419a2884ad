//! Does random things to a server's world on bad links. Every client must end with exactly what it may see.
//!
//! `TICKWIRE_SEEDS` sets how many games are played.

use std::{collections::BTreeMap, iter::successors};

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_tickwire::prelude::*;
use fastrand::Rng;

use crate::game::*;

/// Tells which entity is which on every end.
#[derive(Component, Replicate, Clone, Copy, Debug)]
struct Serial(u32);

/// All that should be the same of an entity, with serials in place of entities.
#[derive(Debug, PartialEq)]
struct Picture {
    millimetres: Option<IVec3>,
    health: Option<Health>,
    mood: Option<Mood>,
    secret: Option<Secret>,
    is_owned: bool,
    parent: Option<u32>,
    carrier: Option<u32>,
    target: Option<Option<u32>>,
    squad: Option<Vec<Option<u32>>>,
}

/// `serial` gives that of an entity which the client has, or should have.
fn picture(entity: EntityRef, is_owned: bool, serial: impl Fn(Entity) -> Option<u32>) -> Picture {
    Picture {
        millimetres: entity
            .get::<Transform>()
            .map(|it| (it.translation * 1000.0).round().as_ivec3()),
        health: entity.get().cloned(),
        mood: entity.get().cloned(),
        secret: entity.get().cloned(),
        is_owned,
        parent: entity.get::<ChildOf>().and_then(|it| serial(it.0)),
        carrier: entity.get::<CarriedBy>().and_then(|it| serial(it.0)),
        target: entity.get::<Target>().map(|it| serial(it.0)),
        squad: entity.get::<Squad>().map(|it| it.0.iter().map(|&it| serial(it)).collect()),
    }
}

fn lineage(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    successors(Some(entity), |&it| Some(world.get::<ChildOf>(it)?.0))
}

/// An entity and its ancestors, up to the first that is not replicated.
fn replicated_lineage(world: &World, entity: Entity) -> impl Iterator<Item = EntityRef<'_>> {
    lineage(world, entity)
        .map_while(|it| world.get_entity(it).ok().filter(|it| it.contains::<Replicated>()))
}

fn owner(world: &World, entity: Entity) -> Option<Entity> {
    replicated_lineage(world, entity).find_map(|it| Some(it.get::<OwnedBy>()?.0))
}

/// The manual's rules, for a game without viewers.
fn may_see(world: &World, client: Entity, entity: Entity) -> bool {
    let is_in = |group: &Group| world.get::<Groups>(client).is_some_and(|it| it.0.contains(group));
    let is_allowed = |it: EntityRef| {
        let is_owner = owner(world, it.id()) == Some(client);
        !it.contains::<Disabled>()
            && it.get::<HiddenFrom>().is_none_or(|it| !it.0.contains(&client))
            && it.get::<Room>().is_none_or(|it| is_in(&it.0))
            && match it.get::<SentTo>() {
                Some(SentTo::Nobody) => false,
                Some(SentTo::Owner) => is_owner,
                Some(SentTo::Groups(groups)) => is_owner || groups.iter().any(is_in),
                _ => true,
            }
    };
    world.get::<Replicated>(entity).is_some() && replicated_lineage(world, entity).all(is_allowed)
}

fn expected(world: &mut World, client: Entity) -> BTreeMap<u32, Picture> {
    let entities = all::<(With<Serial>, Allow<Disabled>)>(world);
    let serial =
        |entity| Some(world.get::<Serial>(entity).filter(|_| may_see(world, client, entity))?.0);
    let of = |entity| {
        let is_owned = owner(world, entity) == Some(client);
        let picture = picture(world.entity(entity), is_owned, serial);
        Some((
            serial(entity)?,
            Picture { secret: picture.secret.clone().filter(|_| is_owned), ..picture },
        ))
    };
    entities.into_iter().filter_map(of).collect()
}

fn actual(world: &mut World) -> BTreeMap<u32, Picture> {
    let entities = all::<With<Replicated>>(world);
    // The placeholder is no entity. Any other reference must be to one that exists.
    let serial = |entity: Entity| {
        (entity != Entity::PLACEHOLDER)
            .then(|| world.entity(entity))
            .filter(|it| !it.contains::<Disabled>())
            .map(|it| it.get::<Serial>().unwrap().0)
    };
    let pictures: BTreeMap<_, _> = entities
        .iter()
        .map(|&it| {
            (
                serial(it).unwrap(),
                picture(world.entity(it), world.entity(it).contains::<Owned>(), serial),
            )
        })
        .collect();
    assert_eq!(pictures.len(), entities.len(), "an entity is there twice");
    pictures
}

fn do_something(world: &mut World, random: &mut Rng, serials: &mut u32) {
    let (entities, clients) =
        (all::<(With<Serial>, Allow<Disabled>)>(world), all::<With<ConnectedClient>>(world));
    let (group, client) = (Group::new(random.u64(..3)), *random.choice(&clients).unwrap());
    if entities.len() < 3 || (entities.len() < 30 && random.u8(..7) == 0) {
        *serials += 1;
        world.spawn((Replicated, Serial(*serials)));
        return;
    }
    if random.u8(..30) == 0 {
        world.entity_mut(client).insert(Groups(vec![group, Group::new(random.u64(..3))]));
    }
    let [id, other, third] = [(); 3].map(|()| *random.choice(&entities).unwrap());
    // Despawning follows both relationships, so together they must not make a circle.
    let is_free = !world.entity(id).contains::<Children>()
        && !world.entity(id).contains::<Carrying>()
        && id != other;
    let can_adopt = !lineage(world, other).any(|it| it == id)
        && !world.entity(other).contains::<CarriedBy>()
        && lineage(world, other).count() < 4;
    let mut entity = world.entity_mut(id);
    if random.u8(..32) == 0 {
        return entity.despawn();
    }
    match random.u8(..31) {
        0..4 => entity.insert(Transform::from_translation(Vec3::from(
            [(); 3].map(|()| f32::from(random.i8(..)) / 4.0),
        ))),
        4..6 => entity.insert(Health(random.u8(..=100))),
        6 => entity.insert(Mood::Shouting("a".repeat(random.usize(..1500)))),
        7 => entity.insert(Secret(random.u32(..))),
        8 | 9 => entity.insert(Target(other)),
        10 => entity.insert(Squad(vec![other, id, third])),
        11 if is_free => entity.insert(CarriedBy(other)),
        12..16 if can_adopt => entity.insert(ChildOf(other)),
        16 => entity.remove::<ChildOf>(),
        17 => entity.remove::<(Transform, Mood, CarriedBy)>(),
        18 => entity.remove::<(Health, Target, Secret)>(),
        19 => entity.remove::<Health>().insert(Health(3)),
        20 => entity.insert(OwnedBy(client)),
        21 => entity.remove::<OwnedBy>(),
        22 => entity.insert(
            [SentTo::Everyone, SentTo::Owner, SentTo::Nobody, SentTo::Groups(vec![group])]
                [random.usize(..4)]
            .clone(),
        ),
        23 if random.bool() => entity.insert(Room(group)),
        23 => entity.insert(HiddenFrom(vec![client])),
        24 if random.bool() => entity.insert(Disabled),
        24 => entity.remove::<Replicated>(),
        25..30 => entity.remove::<(SentTo, Room, HiddenFrom, Disabled)>().insert(Replicated),
        _ => entity.insert((UpdateRate(5.0), Priority(3.0))),
    };
}

fn play(seed: u64) -> usize {
    let mut network = TestNetwork::new(|app| _ = app.add_plugins(game).replicate::<Serial>());
    let (mut random, mut serials) = (Rng::with_seed(seed), 0);
    network.seed = seed;
    for _ in 0..3 {
        let client =
            network.join(bad_link().reordering(0.05, std::time::Duration::from_millis(40)));
        let client = network.client_entity(client).unwrap();
        if random.bool() {
            network
                .server()
                .entity_mut(client)
                .insert((ByteBudget(random.usize(6000..20_000)), SendRate(32.0)));
        }
        for _ in 0..80 {
            (0..random.u8(..6))
                .for_each(|_| do_something(network.server(), &mut random, &mut serials));
            network.update();
        }
    }
    let pairs = |network: &mut TestNetwork| {
        [0, 1, 2].map(|client| {
            let id = network.client_entity(client).unwrap();
            (actual(network.client(client)), expected(network.server(), id))
        })
    };
    for _ in 0..30 {
        network.run_for(1.0);
        if pairs(&mut network).iter().all(|(actual, expected)| actual == expected) {
            break;
        }
    }
    network.run_for(1.0);
    let mut compared = 0;
    for (client, (actual, expected)) in pairs(&mut network).into_iter().enumerate() {
        for serial in actual.keys().chain(expected.keys()) {
            assert_eq!(
                actual.get(serial),
                expected.get(serial),
                "seed {seed}, client {client}, serial {serial}"
            );
        }
        compared += expected.len();
    }
    compared
}

#[test]
fn every_client_ends_with_what_it_may_see() {
    let seeds = std::env::var("TICKWIRE_SEEDS").map_or(12, |count| count.parse().unwrap());
    let compared: usize = (0..seeds).map(play).sum();
    assert!(compared as u64 > 15 * seeds, "the games hid nearly everything: {compared}");
}
