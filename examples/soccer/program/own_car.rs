//! The same game, for comparison, with each client predicting its own car alone.
//!
//! A move is the library's step, of which only that car's result is kept. A client makes it against the
//! other pieces as it draws them, and the server against its own, when the move arrives.

use anyhow::Result;
use rapier3d::math::Vector;
use soccer::{Controls, Event, Kind, Phase, Physics, Piece, Score, Soccer, TICK_RATE, Team};
use tickwire::{
    Moment,
    movement::{
        Context, EventStage, MoveServer, Movement, Pose, Predictor, Simulation,
        rollback::{Body, SharedSimulation},
    },
    prelude::*,
};

use crate::{
    ends::{DrawnPiece, Driver, Ends, View, position_of},
    options::Options,
};

/// A [`Piece`] with the same steps, as the state of a [`Simulation`].
#[derive(Wire, Clone, PartialEq)]
struct Car {
    kind: Kind,
    #[wire(step = 0.001)]
    position: [f32; 3],
    #[wire(rotation, bits = 15)]
    rotation: [f32; 4],
    #[wire(step = 0.002)]
    velocity: [f32; 3],
    #[wire(step = 0.002)]
    spin: [f32; 3],
    boost: u16,
}

impl Car {
    fn new(Piece { kind, position, rotation, velocity, spin, boost }: Piece) -> Self {
        Self { kind, position, rotation, velocity, spin, boost }
    }

    fn piece(&self) -> Piece {
        let &Self { kind, position, rotation, velocity, spin, boost } = self;
        Piece { kind, position, rotation, velocity, spin, boost }
    }
}

/// The pieces that a move is made among.
struct Scene<'a> {
    pieces: &'a [(NetId, Piece)],
    physics: &'a Physics,
}

impl Scene<'_> {
    fn bodies(&self) -> Vec<Body<Soccer>> {
        self.pieces.iter().map(|&(actor, piece)| Body::<Soccer>::new(actor, piece)).collect()
    }
}

struct Driving;

impl Simulation for Driving {
    type State = Car;
    type Input = Controls;
    type Event = Event;
    type World<'a> = Scene<'a>;

    fn step(
        &self,
        car: &mut Car,
        input: &Controls,
        context: &Context<Scene>,
        events: &mut Vec<Event>,
    ) {
        let mut bodies = context.world.bodies();
        let Some(own) = bodies.iter().position(|body| body.state.kind == car.kind) else { return };
        (bodies[own].state, bodies[own].input) = (car.piece(), *input);
        Soccer.step(&mut bodies, &context.with_world(context.world.physics));
        *car = Car::new(bodies[own].state);
        events.extend(bodies[own].events.iter().filter(|&&event| event == Event::Touch));
    }

    fn pose(&self, car: &Car, _: &Scene, _: Tick) -> Option<Pose> {
        Some(Pose::from_components(car.position, car.rotation))
    }
}

pub struct OwnCar;

pub struct Host {
    moves: MoveServer<Driving>,
    physics: Physics,
    /// The ball, and then the cars.
    pieces: Vec<Actor<Piece>>,
    score: Actor<Score>,
}

pub struct Player {
    predictor: Predictor<Driving>,
    physics: Physics,
    /// The render time of the last frame.
    last_moment: Option<Moment>,
}

impl Ends for OwnCar {
    type Host = Host;
    type Player = Player;

    fn protocol() -> Result<Protocol> {
        let protocol = Protocol::builder().tick_rate(TICK_RATE).actor::<Score>().actor::<Piece>();
        Ok(Movement::new(Driving).register(protocol).build()?)
    }

    fn host(server: &mut Server, clients: &[ClientId], options: &Options) -> Result<Host> {
        let mut moves = MoveServer::new(&Movement::new(Driving), server.protocol())?;
        let kick_off = server.next_tick().get() + u64::from(TICK_RATE);
        let mut pieces = vec![server.spawn(Piece::at_kick_off(Kind::Ball { kick_off }))?];
        for (number, &client) in (0..).zip(clients) {
            let car = Piece::at_kick_off(Kind::Car { number });
            let actor = server.spawn(car)?;
            moves.insert(server, actor, Car::new(car), client)?;
            pieces.push(actor);
        }
        Ok(Host {
            moves,
            physics: options.physics(),
            pieces,
            score: server.spawn(Score::default())?,
        })
    }

    fn player(protocol: &Protocol, options: &Options) -> Result<Player> {
        let predictor = Predictor::new(&Movement::new(Driving), protocol)?;
        Ok(Player { predictor, physics: options.physics(), last_moment: None })
    }

    fn actors(host: &Host) -> (Vec<Actor<Piece>>, Actor<Score>) {
        (host.pieces.clone(), host.score)
    }

    fn tick(host: &mut Host, now: Time, server: &mut Server) -> Result<Vec<Event>> {
        let pieces = host.pieces.iter().map(|&actor| Ok((actor.id(), *server.get(actor)?)));
        let scene = Scene { pieces: &pieces.collect::<Result<Vec<_>>>()?, physics: &host.physics };
        host.moves.update(now, server, &scene)?;
        host.moves.publish(server, |car, piece: &mut Piece| *piece = car.piece())?;
        while host.moves.poll_event().is_some() {}

        // The ball takes a step of its own, among the cars as they were before their moves.
        let (mut bodies, duration) = (scene.bodies(), server.protocol().duration_of(1));
        Soccer.step(&mut bodies, &Context::new(&host.physics, server.next_tick(), duration));
        server.set(host.pieces[0], &bodies[0].state)?;
        let events: Vec<_> = bodies.into_iter().flat_map(|body| body.events).collect();
        let score = server.get_mut(host.score)?;
        score.blue += u32::from(events.contains(&Event::Goal(Team::Blue)));
        score.orange += u32::from(events.contains(&Event::Goal(Team::Orange)));
        Ok(events)
    }

    fn frame(
        player: &mut Player,
        now: Time,
        client: &mut Client,
        driver: Driver,
    ) -> Result<Option<View>> {
        let Player { predictor, physics, last_moment } = player;
        let sample = |actor: Actor<Piece>| Some((actor.id(), client.sample(actor, now).ok()?));
        let mut sampled: Vec<_> = client.drawn::<Piece>(now).filter_map(sample).collect();
        sampled.sort_by_key(|&(actor, _)| actor);
        let pieces: Vec<_> = sampled.iter().map(|&(_, piece)| piece).collect();

        // The first input of a frame is asked for after the replay, and before any new move.
        let position = |car: &Car| Vector::from(car.position);
        let (before, mut replayed) = (predictor.state().map(position), None);
        let corrections = predictor.stats().corrections;
        predictor.update(now, client, &Scene { pieces: &sampled, physics }, |car| {
            replayed.get_or_insert(position(car));
            driver(&car.piece(), &pieces)
        })?;
        let events: Vec<_> = std::iter::from_fn(|| predictor.poll_event()).collect();
        let (Some(car), Some(pose), Some(moment), Some(server_tick)) = (
            predictor.state(),
            predictor.drawn(now),
            client.render_time(now),
            client.server_tick(now),
        ) else {
            return Ok(None);
        };

        let last_moment = last_moment.replace(moment).unwrap_or(moment);
        let draw = |&(actor, piece): &(NetId, Piece)| {
            let is_own = predictor.actor() == Some(actor);
            let last = client.sample_at::<Piece>(actor, last_moment).unwrap_or(piece);
            let (position, motion) = match is_own {
                true => (position_of(pose), Vector::from(car.velocity) / TICK_RATE as f32),
                false => (
                    piece.position.into(),
                    Vector::from(piece.position) - Vector::from(last.position),
                ),
            };
            DrawnPiece { actor, piece, is_own, position, moment, motion }
        };
        // The own car and the others line up at different times.
        let is_countdown = |tick| Phase::of(&pieces, tick) == Phase::Countdown;
        let correction = before.map(|before| [before, replayed.unwrap_or(position(car))]);
        Ok(Some(View {
            pieces: sampled.iter().map(draw).collect(),
            is_kick_off: is_countdown(server_tick + 1) || is_countdown(moment.tick()),
            has_touched: events.iter().any(|it| it.stage == EventStage::Predicted),
            correction: correction
                .filter(|[old, new]| predictor.stats().corrections > corrections && old != new),
            replayed_ticks: predictor.stats().replayed,
        }))
    }
}
