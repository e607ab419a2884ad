//! A shooter with the ready-made character, predicted rockets, and a rifle whose hits are rewound.
//!
//! Click to take the mouse, and press Escape to free it. WASD walks, Space jumps, and the mouse or the arrow keys aim.
//! The left button or F fires the rifle, and the right button or R a rocket.

#[path = "../launch/mod.rs"]
mod launch;
mod rules;
mod server;
mod view;

use bevy::prelude::*;
use bevy_tickwire::prelude::*;

fn main() -> Result {
    launch::launch(game, view::plugin)
}

fn game(app: &mut App) {
    app.add_plugins((TickwirePlugin::default(), rules::plugin, server::plugin))
        .add_prediction(view::read_controls)
        // Far players are drawn in the past, where they really were, and shots at them are rewound.
        .insert_resource(PredictionSettings { predict_within: 6.0, ..default() });
}
