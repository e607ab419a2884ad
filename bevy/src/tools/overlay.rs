//! Shows the diagnostics in a corner of the window.

use std::fmt::Write;

use bevy::{diagnostic::DiagnosticsStore, prelude::*};

use super::diagnostics::{Bandwidth, TickwireDiagnosticsPlugin as Measured};

/// The most components and messages that are listed.
const MAX_LINES: usize = 10;

/// Shows the connection's figures and the [bytes by component](Bandwidth) in the top right corner of the window. It
/// adds the [diagnostics](Measured).
#[derive(Clone, Copy, Debug, Default)]
pub struct TickwireOverlayPlugin;

/// The overlay's text. Change its `Node` to move it, or its `Visibility` to hide it.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct TickwireOverlay;

impl Plugin for TickwireOverlayPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<Measured>() {
            app.add_plugins(Measured);
        }
        app.add_systems(Startup, spawn).add_systems(Update, show);
    }
}

fn spawn(mut commands: Commands) {
    commands.spawn((
        TickwireOverlay,
        Text::default(),
        TextFont::from_font_size(13.0),
        Node {
            position_type: PositionType::Absolute,
            top: px(8),
            right: px(8),
            padding: px(6).into(),
            ..default()
        },
        BackgroundColor(Color::BLACK.with_alpha(0.6)),
        GlobalZIndex(i32::MAX),
    ));
}

fn show(
    mut overlay: Single<&mut Text, With<TickwireOverlay>>,
    store: Res<DiagnosticsStore>,
    bandwidth: Res<Bandwidth>,
) {
    let names = [
        (Measured::CLIENTS, "clients"),
        (Measured::ROUND_TRIP, "round trip"),
        (Measured::LOSS, "loss"),
        (Measured::REPLAYS, "replays"),
        (Measured::SENT, "sent"),
    ];
    let mut text = String::new();
    for (diagnostic, name) in names.iter().filter_map(|(path, name)| Some((store.get(path)?, name)))
    {
        diagnostic
            .value()
            .inspect(|value| _ = writeln!(text, "{name:<24}{value:>7.0}{}", diagnostic.suffix));
    }
    if !bandwidth.by_type.is_empty() {
        text += "\nfrom the server\n";
    }
    for (name, bytes) in bandwidth.by_type.iter().take(MAX_LINES) {
        _ = writeln!(text, "{name:<24.24}{bytes:>7.0} B/s");
    }
    overlay.set_if_neq(Text::new(text.trim_end()));
}
