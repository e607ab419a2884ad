//! A game's own simulation around the character: a sprint that costs stamina, and a dash.

use std::time::Duration;

use tickwire_movement::{Context, Simulation, character::*, collision::*};
use tickwire_replication::{Tick, Wire};

use crate::rig::*;

const DASHING: Mode = Mode::Custom(0);

struct Hero(Character);

#[derive(Wire, Clone, Debug, PartialEq)]
struct HeroState {
    body: CharacterState,
    #[wire(range = 0..=120)]
    stamina: u8,
    #[wire(range = 0..=12)]
    dash_left: u8,
}

#[derive(Wire, Clone, Copy, Default, PartialEq)]
struct HeroInput {
    body: CharacterInput,
    sprint: bool,
    dash: bool,
}

#[derive(Wire, Clone, Debug, PartialEq)]
enum HeroEvent {
    Body(CharacterEvent),
    Crashed,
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
        state: &mut HeroState,
        input: &HeroInput,
        context: &Context<'_, Scene>,
        events: &mut Vec<HeroEvent>,
    ) {
        let mut crashed = false;
        self.0.step_with(&mut state.body, context, events, |step| {
            if input.dash && step.mode() != DASHING && state.stamina >= 100 {
                step.aim(&input.body);
                step.set_mode(DASHING);
                step.set_velocity(step.forward().map(|part| part * 20.0));
                (state.stamina, state.dash_left) = (state.stamina - 100, 12);
            }
            if step.mode() == DASHING {
                crashed = step.slide(step.velocity()).is_some();
                state.dash_left -= 1;
                if state.dash_left == 0 || crashed {
                    step.set_velocity([0.0; 3]);
                    step.set_mode(Mode::Walking);
                }
                return;
            }
            if !input.sprint {
                state.stamina = (state.stamina + 1).min(120);
            } else if state.stamina > 0 {
                state.stamina -= 1;
                step.tuning_mut().walk_speed *= 1.5;
            }
            step.control(&input.body);
        });
        events.extend(crashed.then_some(HeroEvent::Crashed));
    }
}

struct Game {
    hero: Hero,
    scene: Scene,
    state: HeroState,
    events: Vec<HeroEvent>,
}

impl Game {
    fn new(scene: Scene) -> Self {
        let Rig { character, scene, state: body, .. } = Rig::new(scene, [0.0; 3]);
        let state = HeroState { body, stamina: 120, dash_left: 0 };
        Self { hero: Hero(character), scene, state, events: vec![] }
    }

    /// Holds an input, and gives the position and the speed at the end.
    fn hold(&mut self, steps: u32, input: HeroInput) -> ([f64; 3], f64) {
        let context = Context::new(&self.scene, Tick::new(1), Duration::from_secs(1) / 60);
        for _ in 0..steps {
            self.hero.step(&mut self.state, &through_wire(&input), &context, &mut self.events);
            self.state = through_wire(&self.state);
        }
        let view = self.hero.0.view(&self.state.body, &self.scene, Tick::new(1)).unwrap();
        (view.position, length(self.state.body.velocity()))
    }
}

#[test]
fn a_sprint_is_faster_until_the_stamina_runs_out_and_again_after_a_rest() {
    let mut game = Game::new(ground());
    let sprint = HeroInput { body: run_east(), sprint: true, dash: false };
    assert_near(game.hold(120, sprint).1, 9.0, 1e-3);
    assert_near(game.hold(10, sprint).1, 6.0, 1e-3);
    assert_near(game.hold(60, HeroInput { sprint: false, ..sprint }).1, 6.0, 1e-3);
    assert_near(game.hold(30, sprint).1, 9.0, 1e-3);
}

#[test]
fn a_dash_crosses_a_gap_without_falling() {
    let mut scene = Scene::new();
    add_block(&mut scene, [-1.0, -1.0, -1.0], [0.5, 0.0, 1.0]);
    add_block(&mut scene, [3.5, -1.0, -1.0], [9.0, 0.0, 1.0]);
    let mut game = Game::new(scene);
    let (position, _) = game.hold(40, HeroInput { body: east(), sprint: false, dash: true });
    assert!(distance(position, [4.0, 0.0, 0.0]) < 0.002);
    assert_eq!((game.state.body.mode(), &game.events[..]), (Mode::Walking, &[][..]));
}

#[test]
fn a_dash_stops_at_a_sheet_and_both_kinds_of_event_arrive() {
    let mut game = Game::new(terrain(&[[-5.0, 0.0], [2.0, 0.0], [2.0, 5.0]]));
    let input = HeroInput { body: east().with_jump(true), sprint: false, dash: true };
    assert_near(game.hold(20, input).0[0], 1.65, 0.006);
    assert_eq!(game.events, [HeroEvent::Crashed, CharacterEvent::Jumped.into()]);
}

/// Makes one step with a script.
fn script(rig: &mut Rig, script: impl FnOnce(&mut Step<'_>)) {
    let context = Context::new(&rig.scene, Tick::new(rig.tick), rig.duration());
    rig.character.step_with(&mut rig.state, &context, &mut rig.events, script);
    rig.state = through_wire(&rig.state);
}

#[test]
fn a_driven_character_keeps_to_the_stairs() {
    let stairs = [[-5.0, 0.0], [1.0, 0.0], [1.0, 0.3], [2.0, 0.3], [2.0, 0.6], [9.0, 0.6]];
    let mut rig = Rig::new(terrain(&stairs), [0.0; 3]);
    (0..12).for_each(|_| script(&mut rig, |step| step.drive([20.0, 50.0, 0.0])));
    assert!(distance(rig.position(), [4.0, 0.6, 0.0]) < 0.01, "{:?}", rig.position());
}

#[test]
fn a_script_can_blink_up_to_a_wall_and_jump_in_the_air() {
    let mut rig = Rig::new(terrain(&[[-5.0, 0.0], [4.0, 0.0], [4.0, 5.0]]), [0.0; 3]);
    script(&mut rig, |step| {
        assert_eq!(step.floor().unwrap().point[1], 0.0);
        let way = 10.0 * step.probe([10.0, 0.0, 0.0]).unwrap().fraction;
        step.teleport([step.position()[0] + way, 2.0, 0.0]);
        step.launch([0.0, 4.2, 0.0]);
    });
    assert_near(highest(&rig.hold(1.0, idle())), 2.9, 0.005);
    assert_near(rig.position()[0], 3.65, 0.001);
}

#[test]
fn nonsense_from_a_script_leaves_a_state_that_can_be_sent() {
    for bad in [f64::NAN, f64::INFINITY, -1e300, 1e100] {
        let mut rig = Rig::new(ground(), [0.0; 3]);
        script(&mut rig, |step| {
            let tuning = step.tuning_mut();
            (tuning.walk_speed, tuning.acceleration, tuning.gravity) = (bad, bad, bad);
            step.control(&run_east().with_jump(true));
        });
        script(&mut rig, |step| step.drive([bad; 3]));
        script(&mut rig, |step| _ = step.slide([bad; 3]));
        script(&mut rig, |step| step.launch([bad; 3]));
        script(&mut rig, |step| step.teleport([bad; 3]));
        assert!(length(rig.position()).is_finite());
    }
}
