//! A type as the server or a capture has it, bound to the game's own version.

use std::sync::Arc;

use super::{Definition, OwnType, Schema};
use crate::schema::{
    binding::{Binding, CAN_ADOPT},
    field::Field,
    part::Part,
};

impl Schema {
    /// The game's version of the type, if this is another's.
    #[inline]
    pub(in crate::schema) fn own(&self) -> Option<&OwnType> {
        self.0.own.as_deref().filter(|_| CAN_ADOPT)
    }

    /// The type as the game knows it.
    pub(crate) fn for_game(&self) -> &Self {
        self.own().map_or(self, |own| &own.schema)
    }

    /// Where each of [the game's](Self::for_game) fields lies in this schema's rows.
    #[inline]
    pub(crate) fn fields_for_game(&self) -> &[Field] {
        self.own().map_or(self.fields(), |own| &own.fields)
    }

    /// Whether the game's version of the type has other parts than this one.
    #[inline]
    pub(crate) fn maps_parts(&self) -> bool {
        self.own().is_some_and(|own| own.binding.maps_parts())
    }

    /// The parts that the game's Rust type reads for a row, unless they are the row's or cannot be made.
    pub(crate) fn parts_for_game(&self, lanes: &[i64], parts: &[Part]) -> Option<Arc<[Part]>> {
        let own = self.own().filter(|own| own.binding.maps_parts())?;
        let row = own.binding.own_row((&self.values_of(lanes), parts), None, true);
        row.ok().map(|(_, parts)| parts.into())
    }

    /// The index in this schema of the game's field at `index`, if it has that.
    pub(crate) fn field_for_game(&self, index: usize) -> Option<usize> {
        self.own().map_or(Some(index), |own| own.binding.fields[index])
    }

    /// This schema, to be read as the game's `own`. The settings that do not shape a packet are the game's.
    pub(in crate::schema) fn bound_to(&self, own: &Self, binding: Binding) -> Self {
        let mut definition = Definition::clone(&self.0);
        (definition.smoothing, definition.update_rate) = (own.0.smoothing, own.0.update_rate);
        definition.reference_finder = own.0.reference_finder.clone();
        for field in &mut definition.fields {
            // A value is checked for NaN before it is mapped, by the game's own attributes.
            (field.has_references, field.exemptions.non_finite) = (false, true);
        }
        let mut fields = Vec::new();
        for (own, &index) in own.fields().iter().zip(&binding.fields) {
            let Some(field) = index.map(|index| &mut definition.fields[index]) else {
                fields.push(Field::new(own.name(), []));
                continue;
            };
            (field.has_references, field.is_discrete) = (own.has_references, own.is_discrete);
            field.tolerance = own.tolerance;
            field.tolerance = field.check_tolerance().ok().and(own.tolerance);
            fields.push(field.clone());
        }
        *definition.own = Some(Box::new(OwnType { schema: own.clone(), binding, fields }));
        definition.summarise_fields();
        Self(Arc::new(definition))
    }
}
