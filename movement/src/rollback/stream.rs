//! What either end keeps of a rollback's section for as long as the connection lasts.

use super::report::ReportCoder;
use crate::{predictions::Predictions, section_user::SectionClaim, wire::moves::MoveCoder};

/// Inputs go up the section's stream as moves without checks, and reports come down.
pub(crate) struct RollbackStream {
    pub(super) inputs: MoveCoder,
    pub(super) reports: ReportCoder,
    pub(super) claim: SectionClaim,
    /// On a client, what it draws.
    pub(super) predictions: Predictions,
}

impl RollbackStream {
    pub(super) fn new(coder: MoveCoder, claim: SectionClaim) -> Self {
        Self {
            reports: ReportCoder::new(coder.clone()),
            inputs: coder,
            claim,
            predictions: Predictions::default(),
        }
    }

    /// What the section's rollback client draws, if it has one.
    pub fn predictions(&self) -> Option<&Predictions> {
        self.claim.is_held().then_some(&self.predictions)
    }
}
