//! PTX text to syntax tree. Names and instructions get their meaning later, in `lower`.

pub mod ast;
mod body;
mod cursor;
mod declarations;
mod expression;
mod lexer;
mod lines;
pub mod marks;
pub mod producer;
mod top_level;
pub mod types;

pub use declarations::too_many_parameters;
pub use top_level::parse;
