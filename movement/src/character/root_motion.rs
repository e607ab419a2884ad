//! Movement that an animation dictates.

use crate::{
    character::{event::CharacterEvent, step::Step},
    vector::Vector,
};

impl Step<'_> {
    /// Plays the clip for this step, and gives the velocity that it asks for.
    pub(super) fn advance_clip(&mut self) -> Option<Vector> {
        let mut playing = self.state.playing.take()?;
        let clip = self.character.clip(playing.clip)?;
        if playing.micros == 0 {
            (self.report)(CharacterEvent::ClipStarted(playing.clip));
        }
        let (from, from_yaw) = clip.sample(playing.micros.min(clip.micros));
        // The step is rounded up, so that a clip that lasts a whole number of steps takes no extra
        // one.
        playing.micros = playing.micros.saturating_add((self.seconds * 1e6).ceil() as u32);
        let (to, to_yaw) = clip.sample(playing.micros.min(clip.micros));
        if playing.micros < clip.micros {
            self.state.playing = Some(playing);
        } else {
            (self.report)(CharacterEvent::ClipEnded(playing.clip));
        }
        let start = self.character.axes.turned(self.yaw() - from_yaw);
        self.add_turn(to_yaw - from_yaw);
        Some(start.combine((to - from).0) * (1.0 / self.seconds))
    }
}
