//! The settings that both ends must have alike.

use std::fmt::Debug;

use crate::checksum::checksum;

/// The names and values that [`Simulation::settings`](crate::Simulation::settings) lists.
#[derive(Clone, Debug, Default)]
pub struct SharedSettings(pub(crate) Vec<Setting>);

impl SharedSettings {
    /// Adds a setting. The two ends compare the text that `value` prints as.
    pub fn add(&mut self, name: impl Into<String>, value: impl Debug) {
        self.0.push(Setting { name: name.into(), value: format!("{value:?}") });
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setting {
    pub name: String,
    pub value: String,
}

impl Setting {
    /// The setting as a line of a section's format.
    pub fn line(&self) -> String {
        format!("{}: {}", self.name, self.value).replace('\n', " ")
    }

    pub fn checksum(&self) -> u32 {
        checksum(0, self.line().bytes()) as u32
    }
}
