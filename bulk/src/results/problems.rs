//! The entries of a run's `errors` and `warnings`.

use fermisim_sim::Cause;
use fermisim_sim::probe::Defect;
use fermisim_sim::{Error, ErrorKind};
use serde::Serialize;

#[derive(Serialize)]
pub struct Problem {
    /// `docs/workloads.md` lists them.
    pub kind: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

fn kind_of(error: &Error) -> &'static str {
    match (error.cause(), error.kind()) {
        (Some(Cause::Assertion), _) => "assertion",
        (Some(Cause::CycleLimit), _) => "max_cycles",
        (Some(Cause::InstructionLimit), _) => "max_instructions",
        (Some(Cause::NoLaunch), _) => "no_launch",
        (Some(Cause::Ecc), _) => "ecc",
        (Some(Cause::NearMiss), _) => "near_miss",
        (Some(Cause::LostOutput), _) => "lost_output",
        (Some(Cause::UnsetVariable), _) => "unset_variable",
        (Some(Cause::Leak), _) => "leak",
        (Some(Cause::ChangedAnswer), _) => "changed_answer",
        (Some(Cause::FailedCall), _) => "failed_call",
        (Some(Cause::Signal | Cause::Abandoned), _) => "signal",
        (Some(Cause::WrongResult), _) => "wrong_result",
        (Some(Cause::GridTooLarge), _) | (_, ErrorKind::Refused) => "refused",
        (Some(Cause::Compilation), _) => "compile",
        (None, ErrorKind::Fault) => "fault",
        (None, _) => "input",
    }
}

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        let (file, line) = error.place().unzip();
        Self {
            kind: kind_of(error),
            message: error.message().to_owned(),
            file: file.map(String::from),
            line: line.flatten(),
            help: error.remedy().map(String::from),
        }
    }
}

impl From<&Defect> for Problem {
    fn from(defect: &Defect) -> Self {
        Self {
            kind: "defect",
            message: defect.message.clone(),
            file: Some(defect.file.clone()),
            line: Some(defect.line),
            help: Some(defect.detail.clone()),
        }
    }
}
