//! What a client learns of a change.

use tickwire_replication::{harness::Peer, *};

use crate::{game::*, stage::*};

fn changes(stage: &mut Stage, peer: Peer) -> Vec<(Vec<String>, Tick)> {
    let change = |event| match event {
        ClientEvent::Changed { fields, tick, .. } => {
            Some((fields.iter().map(String::from).collect(), tick))
        }
        _ => None,
    };
    stage.events(peer).into_iter().filter_map(change).collect()
}

#[test]
fn a_field_that_did_not_change_is_not_sent_again() {
    let mut stage = Stage::new();
    let ada = stage.enter(perfect());
    let ship = stage.spawn(Ship { name: "The Long Way Round. ".repeat(20), ..ship(100) });

    assert!((1..=4).contains(&stage.cost(ada, |stage| stage.edit(ship).health = 99)));
    assert_eq!(stage.cost(ada, |stage| stage.edit(ship).health = 99), 0);
    assert_eq!(stage.cost(ada, |stage| stage.edit(ship).position = [0.2, 0.0]), 0);
}

#[test]
fn a_change_names_its_fields_and_their_old_values_however_long_they_stood() {
    let mut stage = Stage::new();
    let ada = stage.enter(slow());
    let old = Ship { name: "Argo".into(), ..ship(100) };
    let ship = stage.spawn(old.clone());
    stage.run(300);

    (stage.edit(ship).health, stage.edit(ship).name) = (60, "Wreck".into());
    let tick = stage.tick();
    stage.run(3);

    assert_eq!(changes(&mut stage, ada), [(vec!["health".into(), "name".into()], tick)]);
    assert_eq!(stage.client(ada).before(ship, tick), Ok(old));
}

#[test]
fn under_loss_each_old_value_is_the_last_one_that_the_client_was_told() {
    let mut stage = Stage::new();
    let ada = stage.enter(lossy());
    let ship = stage.spawn(ship(0));
    stage.catch_up();

    let (mut told, mut skips) = (0, 0);
    for health in 1..300 {
        stage.edit(ship).health = health;
        stage.tick();
        for (fields, tick) in changes(&mut stage, ada) {
            assert_eq!(fields, ["health"]);
            assert_eq!(stage.client(ada).before(ship, tick).unwrap().health, told);
            let new = stage.client(ada).sample_at(ship, tick).unwrap().health;
            skips += u32::from(new > told + 1);
            told = new;
        }
    }
    assert!(skips > 10);
}

#[test]
fn a_state_that_equals_the_last_is_reported_only_to_a_client_that_asks_for_every_update() {
    let mut stage = Stage::new();
    let plain = stage.enter(slow());
    let eager = stage.enter_with(ClientConfig::new().report_every_update(true), None, slow());
    let ship = stage.spawn(ship(1));
    stage.catch_up();
    stage.events(eager);

    // The change is lost, and then undone.
    [plain, eager]
        .into_iter()
        .for_each(|peer| stage.set_conditions(peer, slow().loss(1.0), slow()));
    stage.edit(ship).health = 2;
    stage.tick();
    [plain, eager].into_iter().for_each(|peer| stage.set_conditions(peer, slow(), slow()));
    stage.edit(ship).health = 1;
    let tick = stage.tick();
    stage.catch_up();

    assert_eq!(changes(&mut stage, plain), []);
    assert_eq!(changes(&mut stage, eager).first(), Some(&(vec![], tick)));
}

#[test]
fn an_item_added_in_the_tick_in_which_its_actor_is_shown_appears_once() {
    #[derive(Replicate, Clone)]
    struct Chest {
        items: Vec<u32>,
    }

    let mut stage = Stage::of(Protocol::builder().actor::<Chest>(), 1);
    let (ada, bob) = (stage.enter(lossy()), stage.enter(lossy()));
    let chest = stage.spawn(Chest { items: vec![0] });
    for item in 1..20 {
        stage.hide(chest, bob, true);
        stage.run(item.into());
        stage.edit(chest).items.push(item);
        stage.hide(chest, bob, false);
        stage.catch_up();

        for peer in [ada, bob] {
            assert_eq!(stage.read(peer, chest).items, Vec::from_iter(0..=item));
        }
    }
}
