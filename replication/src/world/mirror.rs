//! On a client, the world holds the objects that the client writes, each as an actor of its own.

use tickwire_codec::{NetId, lanes::RowWriter};

use super::{
    config::{ActorConfig, Relevancy},
    flags::Grant,
    object::Timing,
    objects::World,
};
use crate::{
    base::{ClientId, Error, Moment, limits::MAX_INLINE_VALUE},
    schema::{Audience, Row, State, TypeIndex, size_of_part},
};

impl World {
    /// Sets the value that `client` writes, under `grant`.
    pub fn set_written<T: State>(
        &mut self,
        id: NetId,
        kind: TypeIndex,
        value: &T,
        client: ClientId,
        grant: Grant,
    ) -> Result<(), Error> {
        if value.type_index(&self.protocol)? != kind {
            return Err(self.protocol.wrong_type::<T>(id, kind));
        }
        let schema = self.protocol.schema_at(kind);
        let mut lowered = RowWriter::finite_only();
        value.lower_row(&mut lowered);
        let largest = Row::of(schema, &lowered)?
            .parts
            .iter()
            .map(|part| size_of_part(part))
            .max()
            .unwrap_or(0);
        Error::check(
            "the size of a string or list that a client writes",
            largest,
            0,
            MAX_INLINE_VALUE,
        )?;

        let index = self.index_of(id).unwrap_or_else(|_| {
            let index = self.insert(
                id,
                None,
                kind,
                Box::new(value.clone()),
                Row::blank(self.protocol.schema_at(kind)),
            );
            // It is for the server to say which fields count.
            let fields = self.protocol.schema_at(kind).fields().iter().enumerate();
            self[index].field_audiences = fields
                .filter(|(_, field)| field.audience != Audience::ALL)
                .map(|(field, _)| (field, Audience::ALL))
                .collect();
            index
        });
        self.get_mut::<T>(id)?.clone_from(value);
        let rate = (grant.rate > 0).then(|| f64::from(grant.rate) / 1000.0);
        let config =
            ActorConfig::new().owner(client).relevancy(Relevancy::Always).update_rate(rate);
        if (std::mem::replace(&mut self[index].epoch, grant.epoch), &self.actor_data(index).config)
            != (grant.epoch, &config)
        {
            self.apply_config(index, config);
            self.send_changes(index);
        }
        Ok(())
    }

    /// Stops sending an object.
    pub fn withdraw(&mut self, id: NetId) -> Result<(), Error> {
        self.configure(id, |config| config.relevancy(Relevancy::Never))
    }

    pub fn is_withdrawn(&self, id: NetId) -> bool {
        self.index_of(id)
            .is_ok_and(|index| self.actor_data(index).config.relevancy == Relevancy::Never)
    }

    /// Says when the value last set was true.
    pub fn set_timestamp(&mut self, id: NetId, date: Moment) {
        self.index_of(id).into_iter().for_each(|index| self[index].timing = Timing::Own(date));
    }

    /// The object's exact value, as a row before quantising.
    pub fn lower(&self, id: NetId) -> Result<RowWriter, Error> {
        let mut lowered = RowWriter::default();
        self[self.index_of(id)?].value.lower(&mut lowered);
        Ok(lowered)
    }
}
