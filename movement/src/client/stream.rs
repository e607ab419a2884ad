//! What a client keeps of the move stream for as long as its connection lasts.

use tickwire_replication::Client;

use crate::{
    last_drawn::DrawnPoses,
    section_user::SectionClaim,
    wire::{moves::MoveCoder, pipe::End},
};

/// The client's side of one connection.
pub(crate) struct ClientStream {
    pub(super) coder: MoveCoder,
    pub(super) claim: SectionClaim,
    pub(super) drawn: DrawnPoses,
}

impl ClientStream {
    pub fn new(coder: MoveCoder, claim: SectionClaim) -> Self {
        Self { coder, claim, drawn: DrawnPoses::default() }
    }

    /// The last poses in each of a client's sections that has a predictor.
    pub fn drawn_poses(client: &Client) -> impl Iterator<Item = &DrawnPoses> {
        let talks = client.sections::<End<Self>>().map(|(_, end)| &end.talk);
        talks.filter(|talk| talk.claim.is_held()).map(|talk| &talk.drawn)
    }
}
