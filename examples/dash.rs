//! A predicted character with a dash of the game's own, and a second player who watches it.
//!
//! `cargo run --example dash --features parry`

use std::{error::Error, time::Duration};

use tickwire::{
    harness::{Conditions, Harness},
    movement::{
        character::Mode,
        collision::{Scene, Shape},
        *,
    },
    prelude::*,
};

const DASHING: Mode = Mode::Custom(0);
const DASH_SPEED: f64 = 20.0;

/// In moves: from the start of one dash until the next may start, and until it ends.
const COOLDOWN: u8 = 60;
const DASH_LENGTH: u8 = 12;

struct Hero(Character);

#[derive(Wire, Clone, PartialEq)]
struct HeroState {
    body: CharacterState,
    cooldown: u8,
}

#[derive(Wire, Clone, Default, PartialEq)]
struct HeroInput {
    body: CharacterInput,
    dash: bool,
}

#[derive(Wire, Clone, Debug, PartialEq)]
enum HeroEvent {
    Body(CharacterEvent),
    Dashed,
}

impl From<CharacterEvent> for HeroEvent {
    fn from(event: CharacterEvent) -> Self {
        Self::Body(event)
    }
}

impl Simulation for Hero {
    type State = HeroState;
    type Input = HeroInput;
    type Event = HeroEvent;
    type World<'a> = Scene;

    fn step(
        &self,
        hero: &mut HeroState,
        input: &HeroInput,
        context: &Context<Scene>,
        events: &mut Vec<HeroEvent>,
    ) {
        let starts = input.dash && hero.cooldown == 0;
        hero.cooldown = if starts { COOLDOWN } else { hero.cooldown.saturating_sub(1) };
        events.extend(starts.then_some(HeroEvent::Dashed));
        self.0.step_with(&mut hero.body, context, events, |step| {
            if starts {
                step.aim(&input.body);
                step.set_mode(DASHING);
            } else if step.mode() == DASHING && hero.cooldown <= COOLDOWN - DASH_LENGTH {
                step.set_mode(Mode::Walking);
            }
            if step.mode() == DASHING {
                step.slide(step.forward().map(|part| part * DASH_SPEED));
            } else {
                step.control(&input.body);
            }
        });
    }

    fn settings(&self, settings: &mut SharedSettings) {
        self.0.settings(settings);
        settings.add("dash", (DASH_SPEED, COOLDOWN, DASH_LENGTH));
    }

    fn bound(&self, input: &mut HeroInput) {
        self.0.bound(&mut input.body);
    }

    fn neutral(&self, last: &HeroInput) -> HeroInput {
        HeroInput { body: self.0.neutral(&last.body), dash: false }
    }

    fn pose(&self, hero: &HeroState, scene: &Scene, tick: Tick) -> Option<Pose> {
        self.0.pose(&hero.body, scene, tick)
    }

    fn replicated(
        &self,
        hero: &HeroState,
        scene: &Scene,
        tick: Tick,
    ) -> Option<(Placement, Posture)> {
        self.0.replicated(&hero.body, scene, tick)
    }

    fn is_same_event(&self, predicted: &HeroEvent, replayed: &HeroEvent) -> bool {
        match (predicted, replayed) {
            (HeroEvent::Body(one), HeroEvent::Body(other)) => self.0.is_same_event(one, other),
            _ => predicted == replayed,
        }
    }
}

#[derive(Replicate, Clone)]
struct Player;

fn main() -> Result<(), Box<dyn Error>> {
    // Every end builds these alike.
    let mut scene = Scene::new();
    scene.add_fixed(Shape::cuboid([100.0, 0.5, 100.0])?, Pose::at([0.0, -0.5, 0.0]))?;
    let character = Character::default();
    let movement = Movement::new(Hero(character.clone()));
    let types = Protocol::builder().tick_rate(60).actor::<Player>();
    let types = types.subobject::<Player, Placement>().subobject::<Player, Posture>();
    let protocol = movement.register(types).build()?;

    let mut harness = Harness::new(Server::new(&protocol), 7);
    let link = Conditions::new().round_trip(Duration::from_millis(150)).loss(0.05);
    let [owner, watcher] = [harness.join(link.clone())?, harness.join(link)?];

    let mut moves = MoveServer::new(&movement, &protocol)?;
    let client = harness.client_id(owner).ok_or("the client has left")?;
    let player = harness.server_mut().spawn(Player)?;
    let start = HeroState { body: character.spawn([0.0; 3]), cooldown: 0 };
    moves.insert(harness.server_mut(), player, start, client)?;

    let mut predictor = Predictor::new(&movement, &protocol)?;
    let mut watched = Poses::<Placement>::new();
    for tick in 0..480 {
        let now = harness.now();

        // The owner's frame: it runs for four seconds, and dashes whenever it can.
        let running = HeroInput { body: CharacterInput::new().with_stick(1.0, 0.0), dash: true };
        let input = if (60..300).contains(&tick) { running } else { HeroInput::default() };
        predictor.update(now, harness.client_mut(owner), &scene, |_| input.clone())?;
        while let Some(PredictedEvent { event, stage, .. }) = predictor.poll_event() {
            println!("tick {tick:3}: {event:?} is {stage:?}");
        }

        // The watcher's frame.
        watched.update(now, harness.client(watcher), &scene)?;

        // The server's tick, with one knock-back that the owner cannot foresee.
        if tick == 220 {
            moves.edit(player, |hero| hero.body.launch([4.0, 4.0, 0.0]))?;
        }
        moves.update(now, harness.server_mut(), &scene)?;
        character.publish(&moves, harness.server_mut(), &scene, |hero| &hero.body)?;
        harness.tick();
    }

    let drawn = predictor.drawn(harness.now()).ok_or("the owner has no control")?;
    let watched = watched.get(player).ok_or("the watcher sees nobody")?;
    println!("The owner ends at {:.2?}, after one correction.", drawn.position());
    assert_eq!(predictor.stats().corrections, 1);
    assert!(drawn.position()[2] < -30.0 && drawn.distance(&watched) < 0.01);
    Ok(())
}
