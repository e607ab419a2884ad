//! A component as the value of a subobject, and the right of a client to write it.

use std::time::Duration;

use bevy::prelude::*;
use tickwire::{
    Replicate, SchemaBuilder, Verdict,
    codec::lanes::{RaiseError, RowReader, RowWriter},
};

/// Lets the client that [owns](crate::OwnedBy) an entity write its component `C`, which the server then passes on to
/// the others. Insert it on the server.
#[derive(Component)]
#[component(immutable)]
pub struct ClientAuthority<C: Component>(pub(crate) Validator<C>);

impl<C: Component> ClientAuthority<C> {
    /// Has the server judge each value that the client sends.
    pub fn checked(validator: fn(Proposal<C>) -> Verdict<C>) -> Self {
        Self(validator)
    }

    /// Takes whatever the client sends, so it can put its entity anywhere.
    pub fn trusted() -> Self {
        Self(|_| Verdict::Accept)
    }
}

/// A value that a client has sent, for a [`ClientAuthority`] to judge. Its entities are not mapped yet.
#[derive(Debug)]
#[non_exhaustive]
pub struct Proposal<C> {
    /// The value on the server.
    pub current: C,
    /// The client's value.
    pub proposed: C,
    /// The time since the value last changed, but at most a second. A client cannot stretch it. For a speed
    /// check, allow a third more.
    pub elapsed: Duration,
}

pub(crate) type Validator<C> = fn(Proposal<C>) -> Verdict<C>;

/// The wire form `W` of a component `C`. Two components with the same wire form are still two types.
pub(crate) struct Stored<C, W> {
    pub wire: W,
    /// On the server, that of the component's [`ClientAuthority`].
    pub validator: Option<Validator<C>>,
}

impl<C, W> Stored<C, W> {
    pub fn new(wire: W) -> Self {
        Self { wire, validator: None }
    }
}

impl<C, W: Clone> Clone for Stored<C, W> {
    fn clone(&self) -> Self {
        Self { wire: self.wire.clone(), validator: self.validator }
    }
}

impl<C: 'static, W: Replicate> Replicate for Stored<C, W> {
    const HAS_BLENDS: bool = W::HAS_BLENDS;

    fn schema() -> SchemaBuilder {
        W::schema()
    }

    fn lower(&self, row: &mut RowWriter) {
        self.wire.lower(row);
    }

    fn raise(row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        W::raise(row).map(Self::new)
    }

    fn blend(&mut self, from: &Self, to: &Self, share: f32) {
        self.wire.blend(&from.wire, &to.wire, share);
    }

    fn swap_replicated(&mut self, other: &mut Self) {
        self.wire.swap_replicated(&mut other.wire);
    }
}
