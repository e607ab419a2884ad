//! Compares two layouts, and makes the steps that turn the bits of one into those of the other.

use alloc::{
    collections::BTreeMap,
    string::{String, ToString},
    vec,
    vec::Vec,
};

use super::{
    comparison::{ANOTHER_NAME, Comparison, Local, as_reals, have_same_bits},
    difference::{Difference, MISSING},
    steps::{Length, Mapping, MemberStep, Members, Source, Step, StepIndex},
};
use crate::layout::{Collection, DefaultValue, Fields, Kind, Layout, List, Member, RealForm};

/// How deeply steps may lie within each other while they are made.
const MAX_DEPTH: usize = 128;

const OPAQUE_CHANGED: &str =
    "what holds a serde or hand-written value cannot change, so add a field of another name";
const OPAQUE_UNKNOWN: &str = "an end cannot pass over or fill in a serde or hand-written value \
    that it lacks, so derive `Wire` for its type";

impl Mapping {
    /// Compares two layouts. If a difference breaks, the mapping fails for the values that meet it.
    pub fn new(writer: &Layout, reader: &Layout, local: Local) -> (Self, Vec<Difference>) {
        let mut comparison = Comparison::new(local, [writer, reader]);
        let is_same = || writer.to_string() == reader.to_string();
        (Self::plan(&mut comparison, writer, reader, is_same), comparison.differences)
    }

    /// Whether both versions have the same bits.
    pub fn is_identity(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether a value that fits the reader's encoding is exactly the same in it.
    pub(super) fn rounds_nothing(&self) -> bool {
        self.steps.iter().all(|step| match step {
            Step::Reals { from, to } => {
                from.form == to.form
                    && !matches!(to.form, RealForm::Rotation(_) | RealForm::Unit(_))
            }
            _ => true,
        })
    }

    pub(super) fn identity(local: Local) -> Self {
        Self { steps: Vec::new(), local }
    }

    /// Layouts that have the same bits need no steps, even if those could not be made. `is_same` finds out.
    pub(super) fn plan<'a>(
        comparison: &mut Comparison<'a>,
        writer: &'a Layout,
        reader: &'a Layout,
        is_same: impl FnOnce() -> bool,
    ) -> Self {
        let known = comparison.differences.len();
        let mapping = Self::steps(comparison, writer, reader, true);
        let found = &comparison.differences[known..];
        if found.is_empty() || (found.iter().any(Difference::breaks) && is_same()) {
            comparison.differences.truncate(known);
            return Self::identity(comparison.local);
        }
        mapping
    }

    /// A mapping with steps, even if it changes nothing. See [`Planner::step`] for `has_code`.
    pub(super) fn steps<'a>(
        comparison: &mut Comparison<'a>,
        writer: &'a Layout,
        reader: &'a Layout,
        has_code: bool,
    ) -> Self {
        let local = comparison.local;
        let mut planner =
            Planner { comparison, steps: Vec::new(), made: BTreeMap::new(), depth: 0 };
        planner.step(writer, reader, has_code);
        Self { steps: planner.steps, local }
    }
}

struct Planner<'c, 'a> {
    comparison: &'c mut Comparison<'a>,
    steps: Vec<Step>,
    /// The step for each pair of layouts so far, by their addresses. It ends a recursion.
    made: BTreeMap<(*const Layout, *const Layout), StepIndex>,
    depth: usize,
}

impl<'a> Planner<'_, 'a> {
    /// Unless `has_code`, both layouts are the other end's, whose opaque values cannot be read.
    fn step(&mut self, writer: &'a Layout, reader: &'a Layout, has_code: bool) -> StepIndex {
        let (writer, reader) = (self.comparison.resolve(writer), self.comparison.resolve(reader));
        if let Some(&index) = self.made.get(&(writer as *const _, reader as *const _)) {
            return index;
        }
        let index = self.push(Step::Bool);
        self.made.insert((writer, reader), index);
        self.depth += 1;
        let step = match self.depth {
            ..=MAX_DEPTH => self.new_step(writer, reader, has_code),
            _ => Err(self.comparison.refuse_size()),
        };
        self.depth -= 1;
        self.steps[index] = step.unwrap_or_else(Step::Fail);
        index
    }

    fn push(&mut self, step: Step) -> StepIndex {
        self.steps.push(step);
        self.steps.len() - 1
    }

    fn new_step(
        &mut self,
        writer: &'a Layout,
        reader: &'a Layout,
        has_code: bool,
    ) -> Result<Step, String> {
        if let Some((from, to)) = as_reals(writer).zip(as_reals(reader)) {
            return self.comparison.compare_reals(from, to).map(|()| Step::Reals { from, to });
        }
        Ok(match (&writer.0, &reader.0) {
            (Kind::Bool, Kind::Bool) => Step::Bool,
            (Kind::Reference, Kind::Reference) => Step::Reference,
            (&Kind::Integer(from), &Kind::Integer(to)) => {
                self.comparison.compare_integers(from, to);
                Step::Integer { from, to }
            }
            (&Kind::Text(from), &Kind::Text(to)) => {
                self.comparison.compare_limits(from, to);
                let [from, to] = [from, to].map(|limit| Length { limit, is_aligned: true });
                Step::Bytes { from, to, is_text: true }
            }
            (Kind::BitArray(from), Kind::BitArray(to)) if from == to => {
                Step::Array(self.push(Step::Bool), *from)
            }
            (Kind::Optional(from), Kind::Optional(to)) => {
                Step::Optional(self.step(from, to, has_code))
            }
            (Kind::Array(from, len), Kind::Array(to, other)) if len == other => {
                Step::Array(self.step(from, to, has_code), *len)
            }
            (Kind::List(from), Kind::List(to)) if from.is_like(to) => {
                self.comparison.compare_lists(from, to);
                let element = self.step(&from.element, &to.element, has_code);
                match [from, to].map(List::length) {
                    [from, to] if from.is_aligned && to.is_aligned => {
                        Step::Bytes { from, to, is_text: false }
                    }
                    [from, to] => Step::List { from, to, element },
                }
            }
            (Kind::Struct(from), Kind::Struct(to)) => {
                Step::Struct(self.members(from, to, false, has_code)?)
            }
            (Kind::Enum(from), Kind::Enum(to)) => {
                let pairs = self.comparison.pair_variants(from, to)?;
                let arms = from.iter().zip(pairs).map(|(variant, pair)| {
                    let (tag, is_fallback) = pair?;
                    let members = self.within(&variant.names.name, |this| {
                        this.members(&variant.fields, &to[tag].fields, is_fallback, has_code)
                    });
                    Ok((tag as u32, members?))
                });
                Step::Enum { arms: arms.collect(), reader_variants: to.len() as u32 }
            }
            (Kind::Opaque { .. }, Kind::Opaque { .. }) => {
                return Err(self.comparison.refuse(writer, reader, OPAQUE_CHANGED));
            }
            _ => return Err(self.comparison.refuse(writer, reader, ANOTHER_NAME)),
        })
    }

    fn within<R>(&mut self, name: &'a str, visit: impl FnOnce(&mut Self) -> R) -> R {
        self.comparison.path.push(name);
        let result = visit(self);
        self.comparison.path.pop();
        result
    }

    /// The steps go in the reader's order, and pass over the writer's members that come too early.
    fn members(
        &mut self,
        writer: &'a Fields,
        reader: &'a Fields,
        may_drop: bool,
        has_code: bool,
    ) -> Result<Members, String> {
        let pairs = self.comparison.pair_members(writer, reader, may_drop)?;
        let local = self.comparison.local;
        let mut readers = vec![None; writer.members.len()];
        for (member, pair) in reader.members.iter().zip(&pairs) {
            pair.iter().for_each(|&index| readers[index] = Some(member));
        }
        let of_writer = writer.members.iter().zip(readers).map(|(member, reader)| match reader {
            Some(reader) => self.member(member, reader, has_code),
            None => self.member(member, member, has_code && local == Local::Writer),
        });
        let of_writer: Vec<_> = of_writer.collect();

        let (mut steps, mut passed, mut next) = (Vec::new(), Vec::new(), 0);
        let pass = |index: usize| MemberStep { source: Source::Passed, ..of_writer[index].clone() };
        for (member, pair) in reader.members.iter().zip(pairs) {
            let Some(index) = pair else {
                steps.push(self.default(member, has_code && local == Local::Reader));
                continue;
            };
            let mut step = of_writer[index].clone();
            if let Ok(number) = passed.binary_search(&index) {
                step.source = Source::Earlier(number);
            } else {
                steps.extend((next..index).map(pass));
                passed.extend(next..index);
                next = index + 1;
            }
            steps.push(step);
        }
        steps.extend((next..writer.members.len()).map(pass));
        Ok(Members { steps, is_tuple: reader.is_tuple })
    }

    fn member(&mut self, writer: &'a Member, reader: &'a Member, has_code: bool) -> MemberStep {
        let (from, to) = (&writer.layout, &reader.layout);
        let step = self.within(&reader.names.name, |this| {
            let step = if !from.needs_copier() && !to.needs_copier() {
                return this.step(from, to, has_code);
            } else if !has_code {
                Step::Fail(this.comparison.refuse(from, MISSING, OPAQUE_UNKNOWN))
            } else if !have_same_bits(from, to) {
                Step::Fail(this.comparison.refuse(from, to, OPAQUE_CHANGED))
            } else {
                Step::Copy(writer.copier.or(reader.copier))
            };
            this.push(step)
        });
        let (name, clamps) = (reader.names.name.clone(), self.comparison.clamps(writer));
        MemberStep { name, source: Source::Next, step, clamps }
    }

    fn default(&mut self, member: &'a Member, has_code: bool) -> MemberStep {
        let (bytes, step) = match &member.default {
            Some(DefaultValue::Encoded(Ok(bytes))) => {
                (bytes.clone(), self.member(member, member, has_code).step)
            }
            _ => (Vec::new(), self.push(Step::Fail(NO_DEFAULT.into()))),
        };
        let name = member.names.name.clone();
        MemberStep { name, source: Source::Default(bytes), step, clamps: false }
    }
}

pub(super) const NO_DEFAULT: &str = "the writer lacks this field, and it has no default";

impl List {
    /// Whether the two are the same kind of collection, whatever their elements are.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let is_list = |list: &Self| matches!(list.collection, Collection::List | Collection::Bytes);
        self.collection == other.collection || (is_list(self) && is_list(other))
    }

    fn length(&self) -> Length {
        Length { limit: self.limit, is_aligned: self.collection == Collection::Bytes }
    }
}

impl Comparison<'_> {
    /// Compares two [like](List::is_like) collections, but for their elements.
    pub fn compare_lists(&mut self, writer: &List, reader: &List) {
        self.compare_limits(writer.limit, reader.limit);
        let kind = |list: &List| if list.length().is_aligned { "a byte string" } else { "a list" };
        if writer.collection != reader.collection {
            self.allow(kind(writer), kind(reader));
        }
    }
}
