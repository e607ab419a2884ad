//! Starts an example as its command line says.

use std::{env, thread, time::Duration};

use bevy::{app::ScheduleRunnerPlugin, log::LogPlugin, prelude::*};
use bevy_tickwire::{
    prelude::*,
    tickwire::transport::{Identity, ListenConfig},
};

const USAGE: &str = "usage: [alone | host ADDRESS | serve ADDRESS | join ADDRESS HASH]
Without arguments it starts a server on a thread, and joins that with 100 ms of delay and 2% loss.";

/// Runs `game` on every end, and `view` too where there is a window.
pub fn launch(game: impl Plugin + Copy, view: impl Plugin + Copy) -> Result {
    let window = || {
        let mut app = App::new();
        app.add_plugins((DefaultPlugins, game, view, TickwireOverlayPlugin));
        app
    };
    let arguments = Vec::from_iter(env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["alone"] => run(window(), Serve::new().with_local_player()),
        ["host", address] => run(window(), Serve::on(address).with_local_player()),
        ["serve", address] => run(headless((LogPlugin::default(), game)), Serve::on(address)),
        ["join", address, hash] => run(window(), Connect::to(address, hash)),
        [] => {
            let (address, identity, mut app) = ("127.0.0.1:7777", Identity::generate()?, window());
            let config = ListenConfig::new(&identity).resolve(address)?;
            thread::spawn(move || run(headless(game), Serve::listen(config)).unwrap());
            app.insert_resource(LinkConditioner(
                Conditions::new().round_trip(Duration::from_millis(100)).loss(0.02),
            ));
            run(app, Connect::to(address, identity.hash()))
        }
        _ => Err(USAGE.into()),
    }
}

fn headless<M>(plugins: impl bevy::app::Plugins<M>) -> App {
    let mut app = App::new();
    let runner = ScheduleRunnerPlugin::run_loop(Duration::from_millis(4));
    app.add_plugins((MinimalPlugins.set(runner), TransformPlugin))
        .add_plugins(plugins)
        .add_plugins(TickwireDiagnosticsPlugin);
    // Each client's overlay then shows the bytes by component.
    app.add_observer(|on: On<Add, ConnectedClient>, mut commands: Commands| {
        _ = commands.entity(on.entity).insert(GetsBandwidth)
    });
    app
}

fn run(mut app: App, role: impl Command<Out = Result>) -> Result {
    role.apply(app.world_mut())?;
    app.run();
    Ok(())
}
