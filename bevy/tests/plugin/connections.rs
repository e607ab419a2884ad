use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_tickwire::{prelude::*, tickwire::Credentials};

use crate::game::*;

fn logging(app: &mut App) {
    game(app);
    app.insert_resource(Log::<DisconnectReason>(Vec::new()))
        .add_observer(|on: On<Disconnected>, mut log: ResMut<Log<DisconnectReason>>| {
            log.push(on.reason.clone())
        })
        .add_observer(|on: On<ClientLeft>, mut log: ResMut<Log<DisconnectReason>>| {
            log.push(on.reason.clone())
        });
}

fn reasons(world: &World) -> Vec<DisconnectReason> {
    log_of(world)
}

#[test]
fn leaving_kicking_and_stopping_tell_both_ends_why_and_clear_the_clients_world() {
    let mut network = TestNetwork::new(logging);
    let lamp = network.server().spawn((Replicated, Health(1))).id();
    let [leaver, kicked, despawned, last] = [(); 4].map(|()| network.join(link(60, 0.0)));
    network.run_for(0.5);
    Disconnect.apply(network.client(leaver));
    network.run_for(0.5);
    let [first, second] = [kicked, despawned].map(|client| network.client_entity(client).unwrap());
    network.server().entity_mut(first).insert(Kick("rude".into()));
    network.server().despawn(second);
    network.run_for(0.5);
    assert_eq!(all::<With<ConnectedClient>>(network.server()).len(), 1);
    StopServing.apply(network.server());
    network.run_for(0.5);

    let expected = [
        DisconnectReason::Left,
        DisconnectReason::Kicked("rude".into()),
        DisconnectReason::Kicked(String::new()),
        DisconnectReason::ShutDown,
    ];
    for (client, reason) in [leaver, kicked, despawned, last].into_iter().zip(&expected) {
        assert_eq!(reasons(network.client(client)), std::slice::from_ref(reason));
        assert_eq!(all::<With<Replicated>>(network.client(client)), []);
        assert_eq!(
            *network.client(client).resource::<State<ClientState>>(),
            ClientState::Disconnected
        );
    }
    assert_eq!(reasons(network.server()), [0, 1, 3].map(|index| expected[index].clone()));
    assert_eq!(all::<With<Replicated>>(network.server()), [lamp]);
}

#[test]
fn a_wrong_login_gets_no_entity() {
    let check = |login: &[u8]| {
        if login == b"sesame" {
            Ok(Credentials::new("ada", ()))
        } else {
            Err("wrong password".to_owned())
        }
    };
    let mut network =
        TestNetwork::serving(Serve::new().config(ServerConfig::new().check_logins(check)), logging);
    let stranger = network.join(link(60, 0.0));
    let ada = network.join_as(link(60, 0.0), ClientConfig::new().login("sesame"));
    assert_eq!(
        reasons(network.client(stranger)),
        [DisconnectReason::Refused("wrong password".into())]
    );
    let ada = network.client_entity(ada).unwrap();
    assert_eq!(all::<With<ConnectedClient>>(network.server()), [ada]);
    assert_eq!(
        network.server().get::<ConnectedClient>(ada).unwrap().player.as_deref(),
        Some("ada")
    );
}

#[test]
fn a_client_that_has_not_run_for_seconds_catches_up_at_once() {
    let mut network = TestNetwork::new(logging);
    let client = network.join(link(60, 0.0));
    let [kept, doomed] = [(); 2]
        .map(|()| network.server().spawn((Replicated, Health(1), Transform::default())).id());
    network.run_for(0.5);
    let mut hidden = network.client_apps.remove(client);
    network.server().despawn(doomed);
    for tick in 0..8 * 64 {
        network
            .server()
            .entity_mut(kept)
            .insert((Health((tick / 8) as u8), Transform::from_xyz(tick as f32, 0.0, 0.0)));
        let passing = network.server().spawn((Replicated, Health(0))).id();
        network.update();
        network.server().despawn(passing);
    }
    hidden.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(8))).update();
    network.client_apps.push(hidden);
    network.run_for(0.75);
    assert_eq!(all::<With<Replicated>>(network.client(client)).len(), 1);
    assert_eq!(seen(&mut network, client, kept), Some(Health(63)));
    assert_eq!(seen(&mut network, client, kept), Some(Transform::from_xyz(511.0, 0.0, 0.0)));
}

#[cfg(feature = "transport")]
#[test]
fn a_client_joins_over_udp_through_the_conditioner_and_hears_of_an_exit() {
    let new_app = || {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, logging, TickwireDiagnosticsPlugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(5)));
        app
    };
    let (mut server, mut client) = (new_app(), new_app());
    Serve::on("127.0.0.1:0").apply(server.world_mut()).unwrap();
    server.world_mut().spawn((Replicated, Health(5)));
    let (address, hash) = server.world().resource::<Serving>().listening.unwrap();

    Connect::to(address.to_string(), "no hash").apply(client.world_mut()).unwrap();
    (0..2).for_each(|_| client.update());
    assert!(matches!(&reasons(client.world())[..], [DisconnectReason::HandshakeFailed(_)]));
    client.insert_resource(LinkConditioner(link(150, 0.0)));
    Connect::to(address.to_string(), hash).apply(client.world_mut()).unwrap();
    let run = |server: &mut App, client: &mut App, frames| {
        (0..frames).for_each(|_| [&mut *server, &mut *client].into_iter().for_each(App::update))
    };
    run(&mut server, &mut client, 500);
    assert_eq!(all::<With<Health>>(client.world_mut()).len(), 1);
    let round_trip = client
        .world()
        .non_send::<bevy_tickwire::ClientEnd>()
        .client()
        .traffic()
        .round_trip
        .unwrap();
    assert!((150..200).contains(&round_trip.as_millis()), "{round_trip:?}");

    server.world_mut().write_message(AppExit::Success);
    server.update();
    drop(server);
    (0..60).for_each(|_| client.update());
    assert_eq!(reasons(client.world())[1..], [DisconnectReason::ShutDown]);
}

#[cfg(feature = "transport")]
#[test]
fn a_client_that_connects_whenever_it_fails_tries_once_in_a_few_frames() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, logging)).add_observer(
        |_: On<Disconnected>, mut commands: Commands| {
            commands.queue(Connect::to("127.0.0.1:1", "no hash"))
        },
    );
    Connect::to("127.0.0.1:1", "no hash").apply(app.world_mut()).unwrap();
    (0..10).for_each(|_| app.update());
    assert_eq!(reasons(app.world()).len(), 5);
}

#[cfg(feature = "transport")]
#[test]
fn a_server_can_be_started_again_on_its_port_at_once() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, game));
    Serve::on("127.0.0.1:0").apply(app.world_mut()).unwrap();
    let (address, _) = app.world().resource::<Serving>().listening.unwrap();
    StopServing.apply(app.world_mut());
    Serve::on(address.to_string()).apply(app.world_mut()).unwrap();
    assert_eq!(app.world().resource::<Serving>().listening.unwrap().0, address);
}
