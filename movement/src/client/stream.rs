//! The client's end of a connection's move stream.

use tickwire_replication::Client;

use crate::{
    last_drawn::DrawnPoses,
    predictions::Predictions,
    section_user::SectionClaim,
    wire::{moves::MoveCoder, section::MoveSection},
};

/// What a client keeps of a move stream for as long as the connection lasts.
pub(crate) struct ClientStream {
    pub(super) coder: MoveCoder,
    pub(super) claim: SectionClaim,
    pub(super) drawn: DrawnPoses,
    pub(super) predictions: Predictions,
}

impl ClientStream {
    pub fn new(coder: MoveCoder, claim: SectionClaim) -> Self {
        Self { coder, claim, drawn: DrawnPoses::default(), predictions: Predictions::default() }
    }

    /// What the section's predictor draws, if it has one.
    pub fn predictions(&self) -> Option<&Predictions> {
        self.claim.is_held().then_some(&self.predictions)
    }

    /// The last poses in each of a client's sections that has a predictor.
    pub fn drawn_poses(client: &Client) -> impl Iterator<Item = &DrawnPoses> {
        let streams = client.sections::<MoveSection<Self>>().map(|(_, section)| &section.stream);
        streams.filter(|stream| stream.claim.is_held()).map(|stream| &stream.drawn)
    }
}
