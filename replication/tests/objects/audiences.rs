//! Which clients get a field.

use tickwire_replication::{harness::Peer, *};

use crate::stage::*;

#[derive(Replicate, Clone)]
struct Pawn {
    #[wire(to = owner)]
    owner: u8,
    #[wire(to = others)]
    others: u8,
    #[wire(to = autonomous)]
    autonomous: u8,
    #[wire(to = simulated)]
    simulated: u8,
    #[wire(to = simulated_or_physics)]
    simulated_or_physics: u8,
    #[wire(to = replay)]
    replay: u8,
    #[wire(to = no_replay)]
    no_replay: u8,
    #[wire(to = owner | replay)]
    owner_or_replay: u8,
    #[wire(to = simulated & no_replay)]
    simulated_no_replay: u8,
    #[wire(to = initial)]
    initial: u8,
    #[wire(to = initial | owner)]
    initial_or_owner: u8,
}

fn pawn(value: u8) -> Pawn {
    Pawn {
        owner: value,
        others: value,
        autonomous: value,
        simulated: value,
        simulated_or_physics: value,
        replay: value,
        no_replay: value,
        owner_or_replay: value,
        simulated_no_replay: value,
        initial: value,
        initial_or_owner: value,
    }
}

fn stage() -> Stage {
    Stage::of(Protocol::builder().actor::<Pawn>(), 1)
}

/// The names of the fields that are not blank, but for the initial ones.
fn visible(stage: &Stage, peer: Peer, pawn: Actor<Pawn>) -> String {
    let record = stage.client(peer).get::<Record>(pawn.id()).unwrap();
    let names = record.schema().fields().iter().map(Field::name);
    let is_set = |name: &&str| record.get(name).unwrap()[0].integer() != 0;
    names.filter(|name| !name.starts_with("initial")).filter(is_set).collect::<Vec<_>>().join(" ")
}

const STRANGER: &str = "others simulated simulated_or_physics no_replay simulated_no_replay";
const DRIVER: &str = "owner autonomous no_replay owner_or_replay";

#[test]
fn each_audience_is_the_clients_that_it_names() {
    let mut stage = stage();
    let [driver, stranger, recorder] = [(); 3].map(|()| stage.enter(lossy()));
    let recorder_id = stage.id(recorder);
    stage.server_mut().set_replay(recorder_id, true).unwrap();
    let pawn = stage.spawn_for(driver, pawn(1));
    stage.server_mut().configure(pawn, |pawn| pawn.autonomous(true)).unwrap();
    stage.catch_up();

    assert_eq!(visible(&stage, driver, pawn), DRIVER);
    assert_eq!(visible(&stage, stranger, pawn), STRANGER);
    assert_eq!(
        visible(&stage, recorder, pawn),
        "others simulated simulated_or_physics replay owner_or_replay"
    );
}

#[test]
fn fields_come_and_go_with_ownership_role_physics_and_replay() {
    let mut stage = stage();
    let ada = stage.enter(lossy());
    let (pawn, client) = (stage.spawn(pawn(1)), stage.id(ada));
    let mut after = |change: &dyn Fn(&mut Server) -> Result<(), Error>| {
        change(stage.server_mut()).unwrap();
        stage.catch_up();
        visible(&stage, ada, pawn)
    };

    assert_eq!(after(&|_| Ok(())), STRANGER);
    assert_eq!(
        after(&|server| server.configure(pawn, |pawn| pawn.owner(client))),
        "owner simulated simulated_or_physics no_replay owner_or_replay simulated_no_replay"
    );
    assert_eq!(after(&|server| server.configure(pawn, |pawn| pawn.autonomous(true))), DRIVER);
    assert_eq!(
        after(&|server| server.configure(pawn, |pawn| pawn.physics(true))),
        "owner autonomous simulated_or_physics no_replay owner_or_replay"
    );
    assert_eq!(after(&|server| server.configure(pawn, |pawn| pawn.owner(Owner::Server))), STRANGER);
    assert_eq!(
        after(&|server| server.set_replay(client, true)),
        "others simulated simulated_or_physics replay owner_or_replay"
    );
}

#[test]
fn an_initial_field_keeps_the_value_that_it_had_when_the_actor_reached_the_client() {
    let mut stage = stage();
    let (owner, early) = (stage.enter(lossy()), stage.enter(lossy()));
    let actor = stage.spawn_for(owner, pawn(1));
    stage.catch_up();
    *stage.edit(actor) = pawn(2);
    let late = stage.enter(lossy());
    stage.catch_up();
    *stage.edit(actor) = pawn(3);
    stage.catch_up();

    let seen = [owner, early, late].map(|peer| stage.read(peer, actor));
    assert_eq!(seen.map(|pawn| (pawn.initial, pawn.initial_or_owner)), [(1, 3), (1, 1), (2, 2)]);
}

#[test]
fn one_actor_can_switch_a_fields_audience_while_others_keep_their_types() {
    let mut stage = stage();
    let ada = stage.enter(lossy());
    let (switched, plain) = (stage.spawn(pawn(1)), stage.spawn(pawn(1)));
    stage.catch_up();

    stage.server_mut().set_field_audience(switched, "owner", Audience::ALL).unwrap();
    stage.server_mut().set_field_audience(switched, "others", Audience::NOBODY).unwrap();
    stage.catch_up();
    assert_eq!(visible(&stage, ada, switched), STRANGER.replace("others", "owner"));
    assert_eq!(visible(&stage, ada, plain), STRANGER);

    stage.edit(switched).others = 9;
    stage.server_mut().set_field_audience(switched, "others", !Audience::OWNER).unwrap();
    stage.catch_up();
    assert_eq!(stage.read(ada, switched).others, 9);
}

#[test]
fn owner_only_fields_follow_a_chain_of_owners_even_while_dormant() {
    let mut stage = stage();
    let (ada, bob) = (stage.enter(lossy()), stage.enter(lossy()));
    let bearer = stage.spawn_for(ada, pawn(1));
    let carried = |sword: ActorConfig| sword.owner(bearer).dormancy(Dormancy::All);
    let sword = stage.server_mut().spawn_with(pawn(5), carried).unwrap();
    stage.catch_up();
    assert_eq!([ada, bob].map(|peer| stage.read(peer, sword).owner), [5, 0]);

    stage.give(bearer, bob);
    stage.catch_up();
    assert_eq!([ada, bob].map(|peer| stage.read(peer, sword).owner), [0, 5]);

    stage.despawn(bearer);
    stage.catch_up();
    assert_eq!([ada, bob].map(|peer| stage.read(peer, sword).owner), [0, 0]);
}

#[derive(Replicate, Clone)]
struct Soldier {
    #[wire(to = team)]
    orders: u8,
    #[wire(to = !team)]
    rumour: u8,
}

#[test]
fn a_field_for_the_team_follows_the_clients_groups_and_the_actors_team() {
    let mut stage = Stage::of(Protocol::builder().actor::<Soldier>(), 1);
    let peers @ [owner, friend, foe] = [(); 3].map(|()| stage.enter(lossy()));
    let (red, blue) = (Group::new(1), Group::new(2));
    let (friend, foe) = (stage.id(friend), stage.id(foe));
    stage.server_mut().set_in_group(friend, red, true).unwrap();
    stage.server_mut().set_in_group(foe, blue, true).unwrap();
    let soldier = stage.spawn_for(owner, Soldier { orders: 1, rumour: 1 });
    let informed = |stage: &mut Stage| {
        stage.catch_up();
        peers.map(|peer| {
            let Soldier { orders, rumour } = stage.read(peer, soldier);
            assert_eq!(orders + rumour, 1);
            orders == 1
        })
    };

    assert_eq!(informed(&mut stage), [true, false, false]);
    stage.server_mut().configure(soldier, |soldier| soldier.team(red)).unwrap();
    assert_eq!(informed(&mut stage), [true, true, false]);
    stage.server_mut().configure(soldier, |soldier| soldier.team(blue)).unwrap();
    assert_eq!(informed(&mut stage), [true, false, true]);
    stage.server_mut().set_in_group(foe, blue, false).unwrap();
    assert_eq!(informed(&mut stage), [true, false, false]);
}

#[test]
fn a_capture_keeps_a_teams_audience() {
    use capture::*;
    let protocol = Protocol::builder().actor::<Soldier>().build().unwrap();
    let file = Server::new(&protocol).record(Vec::new(), RecorderConfig::new()).unwrap().finish();
    let playback = Playback::open(std::io::Cursor::new(file.unwrap()), PlaybackConfig::new());
    assert_eq!(playback.unwrap().client().protocol().schemas(), protocol.schemas());
}
