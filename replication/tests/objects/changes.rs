//! What a client learns of a change.

use tickwire_replication::{harness::Peer, *};

use crate::{game::*, rig::*};

fn changes(rig: &mut Rig, peer: Peer) -> Vec<(Vec<String>, Tick)> {
    let change = |event| match event {
        ClientEvent::Changed { fields, tick, .. } => {
            Some((fields.iter().map(String::from).collect(), tick))
        }
        _ => None,
    };
    rig.events(peer).into_iter().filter_map(change).collect()
}

#[test]
fn a_field_that_did_not_change_is_not_sent_again() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let ship = rig.spawn(Ship { name: "The Long Way Round. ".repeat(20), ..ship(100) });

    assert!((1..=4).contains(&rig.cost(ada, |rig| rig.edit(ship).health = 99)));
    assert_eq!(rig.cost(ada, |rig| rig.edit(ship).health = 99), 0);
    assert_eq!(rig.cost(ada, |rig| rig.edit(ship).position = [0.2, 0.0]), 0);
}

#[test]
fn a_change_names_its_fields_and_their_old_values_however_long_they_stood() {
    let mut rig = Rig::new();
    let ada = rig.add_client(slow());
    let old = Ship { name: "Argo".into(), ..ship(100) };
    let ship = rig.spawn(old.clone());
    rig.run(300);

    (rig.edit(ship).health, rig.edit(ship).name) = (60, "Wreck".into());
    let tick = rig.tick();
    rig.run(3);

    assert_eq!(changes(&mut rig, ada), [(vec!["health".into(), "name".into()], tick)]);
    assert_eq!(rig.client(ada).before(ship, tick), Ok(old));
}

#[test]
fn under_loss_each_old_value_is_the_last_one_that_the_client_was_told() {
    let mut rig = Rig::new();
    let ada = rig.add_client(lossy());
    let ship = rig.spawn(ship(0));
    rig.catch_up();

    let (mut told, mut skips) = (0, 0);
    for health in 1..300 {
        rig.edit(ship).health = health;
        rig.tick();
        for (fields, tick) in changes(&mut rig, ada) {
            assert_eq!(fields, ["health"]);
            assert_eq!(rig.client(ada).before(ship, tick).unwrap().health, told);
            let new = rig.client(ada).sample_at(ship, tick).unwrap().health;
            skips += u32::from(new > told + 1);
            told = new;
        }
    }
    assert!(skips > 10);
}

#[test]
fn a_state_that_equals_the_last_is_reported_only_to_a_client_that_asks_for_every_update() {
    let mut rig = Rig::new();
    let plain = rig.add_client(slow());
    let eager = rig.add_client_with(ClientConfig::new().report_every_update(true), None, slow());
    let ship = rig.spawn(ship(1));
    rig.catch_up();
    rig.events(eager);

    // The change is lost, and then undone.
    [plain, eager].into_iter().for_each(|peer| rig.set_conditions(peer, slow().loss(1.0), slow()));
    rig.edit(ship).health = 2;
    rig.tick();
    [plain, eager].into_iter().for_each(|peer| rig.set_conditions(peer, slow(), slow()));
    rig.edit(ship).health = 1;
    let tick = rig.tick();
    rig.catch_up();

    assert_eq!(changes(&mut rig, plain), []);
    assert_eq!(changes(&mut rig, eager).first(), Some(&(vec![], tick)));
}

#[test]
fn an_item_added_in_the_tick_in_which_its_actor_is_shown_appears_once() {
    #[derive(Replicate, Clone)]
    struct Chest {
        items: Vec<u32>,
    }

    let mut rig = Rig::of(Protocol::builder().actor::<Chest>(), 1);
    let (ada, bob) = (rig.add_client(lossy()), rig.add_client(lossy()));
    let chest = rig.spawn(Chest { items: vec![0] });
    for item in 1..20 {
        rig.hide(chest, bob, true);
        rig.run(item.into());
        rig.edit(chest).items.push(item);
        rig.hide(chest, bob, false);
        rig.catch_up();

        for peer in [ada, bob] {
            assert_eq!(rig.read(peer, chest).items, Vec::from_iter(0..=item));
        }
    }
}
