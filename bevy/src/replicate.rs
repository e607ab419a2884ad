//! Registers components, resources and states for replication.

use bevy::{ecs::relationship::Relationship, prelude::*, state::state::FreelyMutableState};
use serde::{Serialize, de::DeserializeOwned};
use tickwire::{Replicate, Wire, codec::lanes::Lanes};

use crate::{
    client::end::{HasClient, is_client},
    server::{
        end::is_server,
        pending::{watch_entities, watch_removals},
        systems::copy_changes,
    },
    shared::{
        kind::{Kinds, ResourceCommands, TypedKind},
        markers::HasActor,
        registry::open_registry,
        rule::Rule,
        stored::ClientAuthority,
        time::{SendStep, TickwireSystems},
    },
};

/// Says what is replicated. The server and its clients register the same, in any order, before they serve or connect.
///
/// # Panics
/// Each method does if its type has been registered, if that type's attributes are wrong, or if the app has served
/// or connected.
pub trait AppReplicationExt {
    /// Replicates a component that derives `Replicate`, on each entity that is [`Replicated`](crate::Replicated).
    fn replicate<C: Component + Replicate>(&mut self) -> &mut Self {
        self.replicate_with(Rule::<C>::new())
    }

    /// Replicates a component that has serde's traits. It takes more bytes and time than one that derives `Replicate`.
    fn replicate_serde<C: Component + Clone + Serialize + DeserializeOwned>(
        &mut self,
    ) -> &mut Self {
        self.replicate_with(Rule::<C>::serde())
    }

    /// Replicates a relationship between replicated entities. `ChildOf` needs no call.
    fn replicate_relationship<R: Relationship>(&mut self) -> &mut Self {
        self.replicate_with(Rule::<R>::relationship())
    }

    /// Replicates a component by a rule.
    fn replicate_with<C: Component, W: Replicate>(&mut self, rule: Rule<C, W>) -> &mut Self;

    /// Replicates a resource that derives `Replicate` to every client. A client keeps it when it disconnects.
    fn replicate_resource<R: Resource + Replicate>(&mut self) -> &mut Self {
        self.replicate_resource_with(Rule::<R>::new())
    }

    /// Replicates a resource by a rule, such as `Rule::serde`.
    fn replicate_resource_with<R: Resource, W: Replicate>(&mut self, rule: Rule<R, W>)
    -> &mut Self;

    /// Has every client follow the server's value of a state that derives `Wire`. Both ends `init_state` it.
    fn replicate_state<S: FreelyMutableState + Wire + Lanes>(&mut self) -> &mut Self;
}

impl AppReplicationExt for App {
    fn replicate_with<C: Component, W: Replicate>(&mut self, rule: Rule<C, W>) -> &mut Self {
        let name = ShortName::of::<C>();
        assert!(
            self.world().component_id::<ChildOf>()
                != Some(self.world_mut().register_component::<C>()),
            "{name} is replicated without a call"
        );
        add_kind(self, rule, None);
        watch_entities::<ClientAuthority<C>>(self);
        self
    }

    fn replicate_resource_with<R: Resource, W: Replicate>(
        &mut self,
        rule: Rule<R, W>,
    ) -> &mut Self {
        let insert = |mut commands: Commands, value: R| commands.insert_resource(value);
        add_kind(self, rule, Some((insert, |world| _ = world.remove_resource::<R>())));
        // Bevy keeps a resource on an entity, which is then replicated like any other.
        let id = self.world_mut().register_component::<R>();
        if let Some(entity) = self.world().resource_entities().get(id) {
            self.world_mut().entity_mut(entity).insert(HasActor);
        }
        self.add_observer(|on: On<Add, R>, mut commands: Commands| {
            _ = commands.entity(on.entity).try_insert(HasActor)
        })
    }

    fn replicate_state<S: FreelyMutableState + Wire + Lanes>(&mut self) -> &mut Self {
        let publish = |state: Option<Res<State<S>>>,
                       sent: Option<Res<StateOnServer<S>>>,
                       mut commands: Commands| {
            if let Some(state) =
                state.filter(|state| sent.is_none_or(|sent| sent.value != *state.get()))
            {
                commands.insert_resource(StateOnServer { value: state.get().clone() });
            }
        };
        let apply = |state: Option<Res<State<S>>>,
                     sent: Res<StateOnServer<S>>,
                     mut next: ResMut<NextState<S>>| {
            if state.is_none_or(|state| *state.get() != sent.value) {
                next.set(sent.value.clone());
            } else if !matches!(*next, NextState::Unchanged) {
                next.reset();
            }
        };
        let is_sent =
            is_client.and_then(not(is_server)).and_then(resource_exists::<StateOnServer<S>>);
        let forget = |_: On<Add, HasClient>, mut commands: Commands| {
            commands.remove_resource::<StateOnServer<S>>()
        };
        self.replicate_resource_with(
            Rule::<StateOnServer<S>>::new().name(ShortName::of::<S>().to_string()),
        )
        .add_systems(FixedLast, publish.run_if(is_server).before(SendStep::Entities))
        .add_systems(PreUpdate, apply.run_if(is_sent).after(TickwireSystems::Receive))
        .add_observer(forget)
    }
}

/// The resource in which a state is replicated.
#[derive(Resource, Replicate, Clone)]
#[wire(bound(S: States + Wire + Lanes))]
struct StateOnServer<S: States> {
    value: S,
}

fn add_kind<C: Component, W: Replicate>(
    app: &mut App,
    rule: Rule<C, W>,
    resource: Option<ResourceCommands<C>>,
) {
    open_registry(app);
    let (name, clone) = (ShortName::of::<C>(), rule.clone);
    let kind = TypedKind::new(rule, resource)
        .unwrap_or_else(|error| panic!("{name} cannot be replicated: {error}"));
    let component = app.world_mut().register_component::<C>();
    let index = app.world_mut().get_resource_or_init::<Kinds>().add(component, kind);
    let index = index.unwrap_or_else(|| panic!("{name} is replicated already"));
    watch_removals::<C>(app, index);
    app.add_systems(FixedLast, copy_changes(index, clone).in_set(SendStep::Components));
}
