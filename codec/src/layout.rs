//! A type's encoding as a tree, from which a value can be read without its Rust type.

mod leaves;
mod names;
mod parse;
mod parse_numbers;
mod parser;
mod row;
mod text;
mod tree;

pub(crate) use self::{
    leaves::{Integer, IntegerForm, RealForm, Reals, Span},
    row::RowLeaf,
    tree::{Collection, DefaultValue, Kind, List},
};
pub use self::{
    names::{Names, pair_by_name},
    parser::{DescriptionError, MAX_DESCRIPTION_DEPTH, MAX_DESCRIPTION_LEN, Parser},
    row::MAX_PARTS,
    text::Quoted,
    tree::{Copier, Fallback, Fields, Layout, Member, Nesting, Variant},
};
