//! Which clients get a field.

use tickwire_replication::{harness::Peer, *};

use crate::rig::*;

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

fn rig() -> Rig {
    Rig::of(Protocol::builder().actor::<Pawn>(), 1)
}

/// The names of the fields that are not blank, but for the initial ones.
fn visible(rig: &Rig, peer: Peer, pawn: Actor<Pawn>) -> String {
    let record = rig.client(peer).get::<Record>(pawn.id()).unwrap();
    let names = record.schema().fields().iter().map(Field::name);
    let is_set = |name: &&str| record.get(name).unwrap()[0].integer() != 0;
    names.filter(|name| !name.starts_with("initial")).filter(is_set).collect::<Vec<_>>().join(" ")
}

const STRANGER: &str = "others simulated simulated_or_physics no_replay simulated_no_replay";
const DRIVER: &str = "owner autonomous no_replay owner_or_replay";

#[test]
fn each_audience_is_the_clients_that_it_names() {
    let mut rig = rig();
    let [driver, stranger, recorder] = [(); 3].map(|()| rig.add_client(lossy()));
    let recorder_id = rig.id(recorder);
    rig.server_mut().set_replay(recorder_id, true).unwrap();
    let pawn = rig.spawn_for(driver, pawn(1));
    rig.server_mut().configure(pawn, |pawn| pawn.autonomous(true)).unwrap();
    rig.catch_up();

    assert_eq!(visible(&rig, driver, pawn), DRIVER);
    assert_eq!(visible(&rig, stranger, pawn), STRANGER);
    assert_eq!(
        visible(&rig, recorder, pawn),
        "others simulated simulated_or_physics replay owner_or_replay"
    );
}

#[test]
fn fields_come_and_go_with_ownership_role_physics_and_replay() {
    let mut rig = rig();
    let ada = rig.add_client(lossy());
    let (pawn, client) = (rig.spawn(pawn(1)), rig.id(ada));
    let mut after = |change: &dyn Fn(&mut Server) -> Result<(), Error>| {
        change(rig.server_mut()).unwrap();
        rig.catch_up();
        visible(&rig, ada, pawn)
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
    let mut rig = rig();
    let (owner, early) = (rig.add_client(lossy()), rig.add_client(lossy()));
    let actor = rig.spawn_for(owner, pawn(1));
    rig.catch_up();
    *rig.edit(actor) = pawn(2);
    let late = rig.add_client(lossy());
    rig.catch_up();
    *rig.edit(actor) = pawn(3);
    rig.catch_up();

    let seen = [owner, early, late].map(|peer| rig.read(peer, actor));
    assert_eq!(seen.map(|pawn| (pawn.initial, pawn.initial_or_owner)), [(1, 3), (1, 1), (2, 2)]);
}

#[test]
fn one_actor_can_switch_a_fields_audience_while_others_keep_their_types() {
    let mut rig = rig();
    let ada = rig.add_client(lossy());
    let (switched, plain) = (rig.spawn(pawn(1)), rig.spawn(pawn(1)));
    rig.catch_up();

    rig.server_mut().set_field_audience(switched, "owner", Audience::ALL).unwrap();
    rig.server_mut().set_field_audience(switched, "others", Audience::NOBODY).unwrap();
    rig.catch_up();
    assert_eq!(visible(&rig, ada, switched), STRANGER.replace("others", "owner"));
    assert_eq!(visible(&rig, ada, plain), STRANGER);

    rig.edit(switched).others = 9;
    rig.server_mut().set_field_audience(switched, "others", !Audience::OWNER).unwrap();
    rig.catch_up();
    assert_eq!(rig.read(ada, switched).others, 9);
}

#[test]
fn owner_only_fields_follow_a_chain_of_owners_even_while_dormant() {
    let mut rig = rig();
    let (ada, bob) = (rig.add_client(lossy()), rig.add_client(lossy()));
    let bearer = rig.spawn_for(ada, pawn(1));
    let carried = |sword: ActorConfig| sword.owner(bearer).dormancy(Dormancy::All);
    let sword = rig.server_mut().spawn_with(pawn(5), carried).unwrap();
    rig.catch_up();
    assert_eq!([ada, bob].map(|peer| rig.read(peer, sword).owner), [5, 0]);

    rig.give(bearer, bob);
    rig.catch_up();
    assert_eq!([ada, bob].map(|peer| rig.read(peer, sword).owner), [0, 5]);

    rig.despawn(bearer);
    rig.catch_up();
    assert_eq!([ada, bob].map(|peer| rig.read(peer, sword).owner), [0, 0]);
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
    let mut rig = Rig::of(Protocol::builder().actor::<Soldier>(), 1);
    let peers @ [owner, friend, foe] = [(); 3].map(|()| rig.add_client(lossy()));
    let (red, blue) = (Group::new(1), Group::new(2));
    let (friend, foe) = (rig.id(friend), rig.id(foe));
    rig.server_mut().set_in_group(friend, red, true).unwrap();
    rig.server_mut().set_in_group(foe, blue, true).unwrap();
    let soldier = rig.spawn_for(owner, Soldier { orders: 1, rumour: 1 });
    let informed = |rig: &mut Rig| {
        rig.catch_up();
        peers.map(|peer| {
            let Soldier { orders, rumour } = rig.read(peer, soldier);
            assert_eq!(orders + rumour, 1);
            orders == 1
        })
    };

    assert_eq!(informed(&mut rig), [true, false, false]);
    rig.server_mut().configure(soldier, |soldier| soldier.team(red)).unwrap();
    assert_eq!(informed(&mut rig), [true, true, false]);
    rig.server_mut().configure(soldier, |soldier| soldier.team(blue)).unwrap();
    assert_eq!(informed(&mut rig), [true, false, true]);
    rig.server_mut().set_in_group(foe, blue, false).unwrap();
    assert_eq!(informed(&mut rig), [true, false, false]);
}

#[test]
fn a_capture_keeps_a_teams_audience() {
    use capture::*;
    let protocol = Protocol::builder().actor::<Soldier>().build().unwrap();
    let file = Server::new(&protocol).record(Vec::new(), RecorderConfig::new()).unwrap().finish();
    let playback = Playback::open(std::io::Cursor::new(file.unwrap()), PlaybackConfig::new());
    assert_eq!(playback.unwrap().client().protocol().schemas(), protocol.schemas());
}
