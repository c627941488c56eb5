//! What explains a run: findings, the report, comparisons, the debugger, checkers and lessons.

#[path = "../common/mod.rs"]
mod common;
#[path = "../cuda/tools.rs"]
mod tools;

mod checkers;
mod compare;
mod debugger;
mod debugger_programs;
mod debugger_variables;
mod ecc;
mod lessons;
mod oversights;
mod races;
mod report;
