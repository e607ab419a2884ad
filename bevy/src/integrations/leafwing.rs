//! leafwing-input-manager's actions as the input of prediction.

use std::marker::PhantomData;

use bevy::{
    prelude::*,
    reflect::{
        TypeInfo, Typed,
        enums::{DynamicEnum, DynamicVariant},
    },
};
use leafwing_input_manager::{InputControlKind, buttonlike::ButtonState, prelude::*};
use tickwire::Wire;

use crate::prediction::{
    input::PlayerInput, register::AppPredictionExt, schedule::BeforeSimulation,
};

/// The most numbers in all axes together. An axis has one, a dual axis two, and a triple axis three.
const MAX_NUMBERS: usize = 8;

/// Adds [prediction](crate::AppPredictionExt::add_prediction) with the actions `A` as its input.
///
/// An app with a player adds leafwing's `InputManagerPlugin<A>`, and spawns an `InputMap<A>` on an entity of its own.
/// In the [`Simulation`](crate::Simulation) schedule, each controlled body then has an `ActionState<A>`. A client can
/// send any value for an axis, so read a stick with `clamped_axis_pair`.
///
/// # Panics
/// Unless `A` is an enum without fields, with at most 32 buttons and 8 numbers in its axes.
pub struct LeafwingPredictionPlugin<A>(PhantomData<fn() -> A>);

impl<A> Default for LeafwingPredictionPlugin<A> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<A: Actionlike + Typed> Plugin for LeafwingPredictionPlugin<A> {
    fn build(&self, app: &mut App) {
        app.insert_resource(Actions::<A>::list())
            .add_prediction(read::<A>)
            .add_systems(BeforeSimulation, write::<A>)
            .add_observer(|on: On<Remove, ActionInput>, mut commands: Commands| {
                _ = commands.entity(on.entity).try_remove::<ActionState<A>>()
            });
    }
}

/// An `ActionState` as it is sent. Each button is one bit of the first three fields.
#[derive(Component, Wire, Clone, Default, PartialEq)]
struct ActionInput {
    pressed: u32,
    just_pressed: u32,
    just_released: u32,
    numbers: [AxisNumber; MAX_NUMBERS],
}

#[derive(Wire, Clone, Copy, Default, PartialEq)]
struct AxisNumber(#[wire(step = 0.001, clamp)] f32);

impl PlayerInput for ActionInput {
    fn held(&self) -> Self {
        Self { just_pressed: 0, just_released: 0, ..self.clone() }
    }

    fn carry_over(&mut self, unused: &Self) {
        self.just_pressed |= unused.just_pressed;
        self.just_released |= unused.just_released;
    }
}

/// All the actions, in the order in which they are sent.
#[derive(Resource)]
struct Actions<A> {
    buttons: Vec<A>,
    axes: Vec<A>,
}

impl<A: Actionlike + Typed> Actions<A> {
    fn list() -> Self {
        let name = ShortName::of::<A>();
        let TypeInfo::Enum(info) = A::type_info() else { panic!("{name} is not an enum") };
        let action = |&variant| A::from_reflect(&DynamicEnum::new(variant, DynamicVariant::Unit));
        let all: Option<Vec<_>> = info.variant_names().iter().map(action).collect();
        let all = all.unwrap_or_else(|| panic!("a variant of {name} has fields"));
        let (buttons, axes): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|action| width(action) == 0);
        assert!(buttons.len() <= 32, "{name} has more than 32 buttons");
        assert!(
            axes.iter().map(width).sum::<usize>() <= MAX_NUMBERS,
            "{name} has more than {MAX_NUMBERS} numbers in its axes"
        );
        Self { buttons, axes }
    }
}

/// How many numbers an action has.
fn width(action: &impl Actionlike) -> usize {
    match action.input_control_kind() {
        InputControlKind::Button => 0,
        InputControlKind::Axis => 1,
        InputControlKind::DualAxis => 2,
        InputControlKind::TripleAxis => 3,
    }
}

fn read<A: Actionlike>(
    actions: Res<Actions<A>>,
    states: Query<&ActionState<A>, With<InputMap<A>>>,
) -> ActionInput {
    let Some(state) = states.iter().next() else { return ActionInput::default() };
    let bits = |is_set: fn(&ActionState<A>, &A) -> bool| {
        actions.buttons.iter().rfold(0, |bits, it| bits << 1 | u32::from(is_set(state, it)))
    };
    let mut numbers = actions.axes.iter().flat_map(|action| {
        let value = match width(action) {
            1 => Vec3::X * state.value(action),
            2 => state.axis_pair(action).extend(0.0),
            _ => state.axis_triple(action),
        };
        value.to_array().into_iter().take(width(action))
    });
    ActionInput {
        pressed: bits(ActionState::pressed),
        just_pressed: bits(ActionState::just_pressed),
        just_released: bits(ActionState::just_released),
        numbers: std::array::from_fn(|_| AxisNumber(numbers.next().unwrap_or(0.0))),
    }
}

/// Makes each body's `ActionState` from this tick's input alone, so that a replay gets the same.
fn write<A: Actionlike>(
    actions: Res<Actions<A>>,
    bodies: Query<(Entity, &ActionInput)>,
    mut commands: Commands,
) {
    for (body, input) in &bodies {
        let mut state = ActionState::<A>::default();
        for (index, action) in actions.buttons.iter().enumerate() {
            let is_set = |bits: u32| bits >> index & 1 == 1;
            let button = state.button_data_mut_or_default(action);
            button.state = match () {
                () if is_set(input.just_pressed) => ButtonState::JustPressed,
                () if is_set(input.pressed) => ButtonState::Pressed,
                () if is_set(input.just_released) => ButtonState::JustReleased,
                () => ButtonState::Released,
            };
            button.value = f32::from(button.state.pressed());
        }
        let mut numbers = input.numbers.iter().map(|number| number.0);
        for action in &actions.axes {
            let mut own = numbers.by_ref().take(width(action));
            let value = Vec3::from_array(std::array::from_fn(|_| own.next().unwrap_or(0.0)));
            match width(action) {
                1 => state.set_value(action, value.x),
                2 => state.set_axis_pair(action, value.truncate()),
                _ => state.set_axis_triple(action, value),
            }
        }
        commands.entity(body).insert(state);
    }
}
