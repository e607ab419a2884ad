//! [`TestNetwork`]: a server and its clients as apps in one thread, on virtual time.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bevy::{
    prelude::*,
    state::app::StatesPlugin,
    time::{TimePlugin, TimeUpdateStrategy},
};
use tickwire::{
    ClientConfig, ConnectionConfig, MemoryListener, Server, Transport, harness::Conditions,
};

use crate::{
    client::{
        connect::Connect,
        end::{ClientEnd, ClientState},
    },
    server::{end::ServerEnd, serve::Serve},
    shared::{actors::Actors, error::NetworkError},
};

/// Runs a game as a server and any number of clients, each its own `App`, with no sockets and no waiting. The same
/// calls give the same run.
///
/// It panics on a [`NetworkError`] in any app, and if an app cannot start.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tickwire::prelude::*;
/// let mut network = TestNetwork::new(|app| {
///     app.add_plugins(TickwirePlugin::default());
/// });
/// let client = network.join(Conditions::new().loss(0.1));
/// let ship = network.server().spawn((Replicated, Transform::from_xyz(3.0, 0.0, 0.0))).id();
/// network.run_for(0.5);
///
/// let copy = network.entity_on(client, ship).unwrap();
/// assert_eq!(network.client(client).get::<Transform>(copy).unwrap().translation.x, 3.0);
/// ```
pub struct TestNetwork {
    /// The server's app.
    pub server_app: App,
    /// The clients' apps, in the order in which they joined.
    pub client_apps: Vec<App>,
    /// How much time one [`update`](Self::update) takes: a tick, unless set.
    pub frame_time: Duration,
    /// Whether a [`NetworkError`] is a panic. If not, it can be read as a message.
    pub panics_on_errors: bool,
    /// Decides which packets the links of the clients that join from now on lose and delay.
    pub seed: u64,
    game: Box<dyn Fn(&mut App)>,
    listener: SharedListener,
}

impl TestNetwork {
    /// Starts a dedicated server. `game` sets up each app, which has only Bevy's task pools, time and states before.
    pub fn new(game: impl Fn(&mut App) + 'static) -> Self {
        Self::serving(Serve::new(), game)
    }

    /// Starts any server, such as one [with a player of its own](Serve::with_local_player).
    pub fn serving(serve: Serve, game: impl Fn(&mut App) + 'static) -> Self {
        let listener = MemoryListener::with_config(ConnectionConfig::new())
            .expect("the defaults are within their limits");
        let listener = SharedListener(Arc::new(Mutex::new(listener)));
        let mut server_app = new_app(&game);
        serve
            .transport(listener.clone())
            .apply(server_app.world_mut())
            .unwrap_or_else(|error| panic!("{error}"));
        server_app.update();
        let frame_time = server_app.world().resource::<Time<Fixed>>().timestep();
        Self {
            server_app,
            client_apps: Vec::new(),
            frame_time,
            panics_on_errors: true,
            seed: 0,
            game: Box::new(game),
            listener,
        }
    }

    /// Adds a client on a link with these conditions, and runs until it is in or has been refused. Returns its index.
    pub fn join(&mut self, link: Conditions) -> usize {
        self.join_as(link, ClientConfig::new())
    }

    /// The same with settings, such as a login.
    pub fn join_as(&mut self, link: Conditions, config: ClientConfig) -> usize {
        let mut app = new_app(&self.game);
        // Both ends of a simulated link need the same clock.
        let elapsed = self.server().resource::<Time<Real>>().elapsed();
        app.world_mut().resource_mut::<Time<Real>>().advance_by(elapsed);
        self.client_apps.push(app);
        let index = self.client_apps.len() - 1;
        self.rejoin(index, link, config);
        index
    }

    /// Has a client's app connect anew, whether or not it has left, and runs until it is in or has been refused.
    pub fn rejoin(&mut self, index: usize, link: Conditions, config: ClientConfig) {
        let transport =
            self.listener.lock().connect_over(link, self.seed.wrapping_add(index as u64));
        Connect::over(transport)
            .config(config)
            .apply(self.client(index))
            .unwrap_or_else(|error| panic!("{error}"));
        self.client_apps[index]
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO))
            .update();
        while *self.client(index).resource::<State<ClientState>>() == ClientState::Connecting {
            self.update();
        }
    }

    /// Runs one frame of the server, and then one of each client.
    pub fn update(&mut self) {
        for app in std::iter::once(&mut self.server_app).chain(&mut self.client_apps) {
            app.insert_resource(TimeUpdateStrategy::ManualDuration(self.frame_time)).update();
            let errors = app.world().resource::<Messages<NetworkError>>();
            if let Some(NetworkError(error)) =
                errors.iter_current_update_messages().next().filter(|_| self.panics_on_errors)
            {
                panic!("{error}");
            }
        }
    }

    /// Runs frames for so many seconds.
    pub fn run_for(&mut self, seconds: f64) {
        (0..(seconds / self.frame_time.as_secs_f64()).round() as u64).for_each(|_| self.update());
    }

    /// The server's world.
    pub fn server(&mut self) -> &mut World {
        self.server_app.world_mut()
    }

    /// A client's world.
    pub fn client(&mut self, index: usize) -> &mut World {
        self.client_apps[index].world_mut()
    }

    /// The server's [entity](crate::ConnectedClient) for a client, while that is in.
    pub fn client_entity(&self, index: usize) -> Option<Entity> {
        let id = self.client_apps[index].world().get_non_send::<ClientEnd>()?.client().id()?;
        self.server_app.world().get_resource::<ServerEnd>()?.clients.entity(id)
    }

    /// A client's copy of one of the server's entities, if it has one.
    pub fn entity_on(&self, index: usize, on_server: Entity) -> Option<Entity> {
        let actor = self.server_app.world().resource::<Actors>().id(on_server)?;
        self.client_apps[index].world().resource::<Actors>().entity(actor)
    }
}

fn new_app(game: &dyn Fn(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, StatesPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    game(&mut app);
    app.finish();
    app.cleanup();
    app
}

/// The server's app has this as its transport, and the network adds clients to it.
#[derive(Clone)]
struct SharedListener(Arc<Mutex<MemoryListener>>);

impl SharedListener {
    fn lock(&self) -> MutexGuard<'_, MemoryListener> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transport<Server> for SharedListener {
    fn receive(&mut self, now: tickwire::Time, server: &mut Server) {
        self.lock().receive(now, server);
    }

    fn send(&mut self, now: tickwire::Time, server: &mut Server) {
        self.lock().send(now, server);
    }

    fn shut_down(&mut self) {
        self.lock().shut_down();
    }

    fn is_closed(&self) -> bool {
        self.lock().is_closed()
    }
}
