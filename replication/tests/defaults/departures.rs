//! Nothing outlives the client or the level that it came with.

use tickwire_replication::*;

use crate::game::*;

#[derive(Replicate, Clone)]
struct Thing(u8);

#[test]
fn what_a_client_possessed_goes_with_it_and_what_it_owned_becomes_the_servers() {
    for is_crash in [false, true] {
        let (mut harness, leaver, client) = joined(Protocol::builder().actor::<Thing>());
        let (watcher, _) = join(&mut harness);
        let mut spawn =
            |config: ActorConfig| harness.server_mut().spawn_with(Thing(0), |_| config).unwrap();
        let owned = ActorConfig::new().owner(client);
        let pawn = spawn(owned.clone().autonomous(true));
        let house = spawn(owned.clone());
        let weapon = spawn(ActorConfig::new().owner(pawn));
        let kept = spawn(owned.autonomous(true).when_owner_leaves(OwnerLeft::Keep));
        harness.run(5);

        if is_crash {
            harness.cut(leaver)
        } else {
            harness.client_mut(leaver).disconnect()
        }
        harness.run(330);
        let things = [pawn, house, weapon, kept];
        let owners = things.map(|thing| harness.server().owner_of(thing).ok());
        assert_eq!(owners, [None, Some(None), Some(None), Some(Some(client))]);
        assert_eq!(
            things.map(|thing| harness.client(watcher).contains(thing)),
            [false, true, true, true]
        );
    }
}

#[test]
fn actors_that_were_spawned_into_a_level_go_with_it() {
    let (mut harness, peer, _) = joined(Protocol::builder().actor::<Thing>());
    let [cave, town] = [1, 2].map(LevelId::new);
    for id in [cave, town] {
        let level = Level::new(harness.server().protocol(), id);
        harness.server_mut().load_level(&level).unwrap();
        harness.client_mut(peer).load_level(&level).unwrap();
    }
    let server = harness.server_mut();
    let things =
        [cave, town, cave].map(|id| server.spawn_with(Thing(0), |thing| thing.level(id)).unwrap());
    server.configure(things[2], |traveller| traveller.level(town)).unwrap();
    harness.run(10);

    harness.server_mut().unload_level(cave).unwrap();
    harness.run(10);
    assert_eq!(things.map(|thing| harness.server().contains(thing)), [false, true, true]);
    assert_eq!(things.map(|thing| harness.client(peer).contains(thing)), [false, true, true]);

    let (server, gone) = (harness.server_mut(), Err(Error::UnknownLevel(cave)));
    assert_eq!(server.spawn_with(Thing(0), |thing| thing.level(cave)).map(drop), gone);
    assert_eq!(server.configure(things[1], |thing| thing.level(cave)), gone);
}

#[test]
fn the_game_hears_of_a_time_out_while_the_clients_actors_are_still_there() {
    let (mut harness, peer, client) = joined(Protocol::builder().actor::<Thing>());
    let pawn = harness
        .server_mut()
        .spawn_with(Thing(7), |pawn| pawn.owner(client).autonomous(true))
        .unwrap();
    harness.cut(peer);
    while server_events(&mut harness).is_empty() {
        harness.tick();
    }
    assert!(harness.server().owned_by(client).eq([pawn.id()]));
    harness.tick();
    assert!(!harness.server().contains(pawn));
}
