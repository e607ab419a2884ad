use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_tickwire::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::*;

#[derive(Wire, Clone, Debug, PartialEq)]
struct Chat(String);

#[derive(Wire, MapEntities, Clone, Debug, PartialEq)]
struct Fight(#[entities] Vec<Entity>);

#[derive(Serialize, Deserialize, MapEntities, Clone, Debug, PartialEq)]
struct Use(#[entities] Entity);

/// Logs what the readers get. A fight is logged as the health that each of its entities has then.
fn talking(app: &mut App) {
    game(app);
    let read_fights = |mut fights: MessageReader<FromServer<Fight>>,
                       health: Query<&Health>,
                       mut log: ResMut<Log<Vec<Option<u8>>>>| {
        log.extend(
            fights
                .read()
                .map(|fight| fight.0.0.iter().map(|&it| Some(health.get(it).ok()?.0)).collect()),
        );
    };
    app.add_client_message::<Chat>()
        .add_server_message::<Chat>()
        .add_server_message_with(MessageRule::<Fight>::new().map_entities())
        .add_client_message_with(MessageRule::<Use>::serde().map_entities())
        .insert_resource(Log::<String>(Vec::new()))
        .insert_resource(Log::<Vec<Option<u8>>>(Vec::new()))
        .insert_resource(Log::<(Entity, Entity)>(Vec::new()))
        .add_observer(|on: On<FromServer<Chat>>, mut log: ResMut<Log<String>>| {
            log.push(on.0.0.clone())
        })
        .add_observer(|on: On<FromClient<Use>>, mut log: ResMut<Log<(Entity, Entity)>>| {
            log.push((on.client, on.message.0))
        })
        .add_systems(Update, (relay_chat, read_fights));
}

fn relay_chat(
    mut said: MessageReader<FromClient<Chat>>,
    mut relayed: MessageWriter<ToClients<Chat>>,
) {
    for FromClient { client, message } in said.read().cloned() {
        relayed.write(ToClients { recipients: Recipients::AllBut(client), message });
    }
}

#[test]
fn written_and_triggered_messages_arrive_once_and_in_order_also_for_a_host() {
    let mut network = TestNetwork::serving(Serve::new().with_local_player(), talking);
    let [ada, bob] = [(); 2].map(|()| network.join(bad_link()));
    for number in 0..20 {
        network.client(ada).write_message(ToServer(Chat(number.to_string())));
        network.update();
    }
    network.run_for(2.0);
    network.server().trigger(ToServer(Chat("host".into())));
    network.run_for(1.0);
    network.server().trigger(ToClients::all(Chat("all".into())));
    network.run_for(1.0);

    let heard = |extra: &[&str]| {
        Vec::from_iter(
            (0..20).map(|it| it.to_string()).chain(extra.iter().map(|it| it.to_string())),
        )
    };
    assert_eq!(log_of::<String>(network.client(ada)), ["host", "all"]);
    assert_eq!(log_of::<String>(network.client(bob)), heard(&["host", "all"]));
    assert_eq!(log_of::<String>(network.server()), heard(&["all"]));
}

#[test]
fn a_message_waits_for_its_entities_and_they_outlive_it() {
    let mut network = TestNetwork::new(talking);
    let client = network.join(bad_link());
    let id = network.client_entity(client).unwrap();
    network.server().entity_mut(id).insert(ByteBudget(3000));
    network
        .server()
        .spawn_batch((0..200).map(|x| (Replicated, Transform::from_xyz(x as f32, 0.0, 0.0))));
    let parent = network.server().spawn(Replicated).id();
    let fighters = [
        network.server().spawn((Replicated, Health(1), ChildOf(parent))).id(),
        network.server().spawn((Replicated, Health(2), SentTo::Nobody)).id(),
        network.server().spawn((Replicated, Health(3))).id(),
    ];
    network.server().spawn((Replicated, ChildOf(parent)));
    network.server().trigger(ToClients::all(Fight(fighters.into())));
    network.server().trigger(ToClients::all(Chat("after".into())));
    while log_of::<String>(network.client(client)).is_empty() {
        network.update();
    }
    assert_eq!(log_of::<Vec<Option<u8>>>(network.client(client)), [[Some(1), None, Some(3)]]);
}

#[test]
fn a_message_about_an_entity_that_is_despawned_with_it_finds_that_entity() {
    let mut network = TestNetwork::new(talking);
    let client = network.join(link(100, 0.0));
    let barrel = network.server().spawn((Replicated, Health(7))).id();
    network.run_for(0.5);
    network.server().write_message(ToClients {
        recipients: Recipients::Seeing(barrel),
        message: Fight(vec![barrel]),
    });
    network.server().despawn(barrel);
    network.run_for(1.0);
    assert_eq!(log_of::<Vec<Option<u8>>>(network.client(client)), [[Some(7)]]);
    assert_eq!(all::<With<Health>>(network.client(client)), []);
}

#[test]
fn a_client_can_name_only_the_entities_that_it_is_sent() {
    let mut network = TestNetwork::new(talking);
    let client = network.join(link(100, 0.0));
    let id = network.client_entity(client).unwrap();
    let [door, safe] = [(); 2].map(|()| network.server().spawn(Replicated).id());
    network.run_for(0.5);
    network.server().entity_mut(safe).insert(HiddenFrom(vec![id]));
    network.run_for(0.5);
    let copy = network.entity_on(client, door).unwrap();
    network.client(client).trigger(ToServer(Use(copy)));
    network.update();

    // A modified client guesses the id of the hidden entity, and sends the server's own number for it.
    let guessed = bevy_tickwire::tickwire::codec::bevy::to_entity(
        network.server().resource::<Actors>().id(safe).unwrap(),
    );
    for forged in [guessed, safe] {
        let forged: bevy_tickwire::BySerde<Use> = bevy_tickwire::tickwire::codec::decode(
            &bevy_tickwire::tickwire::codec::serde_bits::to_vec(&Use(forged)).unwrap(),
        )
        .unwrap();
        network
            .client(client)
            .non_send_mut::<bevy_tickwire::ClientEnd>()
            .client_mut()
            .send(&forged)
            .unwrap();
    }
    network.run_for(0.5);
    assert_eq!(
        log_of::<(Entity, Entity)>(network.server()),
        [(id, door), (id, Entity::PLACEHOLDER), (id, Entity::PLACEHOLDER)]
    );
}

#[test]
#[should_panic(expected = "Fight holds an `Entity`")]
fn a_message_whose_entities_would_not_be_mapped_is_refused() {
    App::new().add_server_message::<Fight>();
}

#[derive(Wire, bevy::ecs::entity::MapEntities, Clone)]
struct Pointed(#[entities] Entity);

#[derive(Wire, Clone)]
struct Number(u8);

/// Both ends log the numbers that they get, which have a stream of their own.
fn numbers(app: &mut App) {
    let rule = || MessageRule::<Number>::new().configure(|rpc| rpc.stream("numbers"));
    app.add_plugins(game)
        .add_message_stream(bevy_tickwire::tickwire::StreamConfig::new("numbers"))
        .add_server_message_with(MessageRule::<Pointed>::new().map_entities())
        .add_server_message_with(rule())
        .add_client_message_with(rule())
        .insert_resource(Log::<u8>(Vec::new()))
        .add_observer(|on: On<FromServer<Number>>, mut log: ResMut<Log<u8>>| log.push(on.0.0))
        .add_observer(|on: On<FromClient<Number>>, mut log: ResMut<Log<u8>>| {
            log.push(on.message.0)
        });
}

#[test]
fn a_message_that_waits_for_its_entity_holds_up_no_other_stream() {
    let mut network = TestNetwork::new(numbers);
    let client = network.join(link(60, 0.0));
    let never_loaded = network.server().spawn(SceneEntity::new("door")).id();
    network.server().trigger(ToClients::all(Pointed(never_loaded)));
    network.run_for(0.5);
    network.server().trigger(ToClients::all(Number(1)));
    network.run_for(0.5);
    assert_eq!(log_of::<u8>(network.client(client)), [1]);
}

#[test]
fn an_entity_that_messages_name_in_every_tick_still_changes() {
    let mut network = TestNetwork::new(numbers);
    let client = network.join(link(60, 0.0));
    let entity = network.server().spawn((Replicated, Health(0), Mood::Calm)).id();
    for tick in 0..90 {
        network.server().trigger(ToClients::all(Pointed(entity)));
        if tick == 40 {
            network.server().entity_mut(entity).remove::<Mood>().insert(Health(1));
        }
        network.update();
    }
    assert_eq!(
        (seen(&mut network, client, entity), seen::<Mood>(&mut network, client, entity)),
        (Some(Health(1)), None)
    );
}

#[test]
fn a_clients_last_messages_arrive() {
    let mut network = TestNetwork::new(numbers);
    let client = network.join(bad_link());
    network.client(client).trigger(ToServer(Number(1)));
    network.client(client).write_message(ToServer(Number(2)));
    Disconnect.apply(network.client(client));
    network.run_for(2.0);
    assert_eq!(log_of::<u8>(network.server()), [1, 2]);
}
