//! The record of a defect, made from who did it and where.

use crate::base::{Defect, DefectKind, Error, ErrorKind, triple};
use crate::kernel::Kernel;

#[derive(Clone, Copy)]
pub struct Thread {
    pub block: [u32; 3],
    pub index: [u32; 3],
}

/// A thread at one operation.
pub struct Culprit<'a> {
    pub kernel: &'a Kernel,
    pub pc: u32,
    pub thread: Thread,
}

impl Culprit<'_> {
    pub fn defect(&self, kind: DefectKind, what: &str, detail: String) -> Defect {
        let Self { kernel, pc, thread: Thread { block, index } } = *self;
        let (name, line) = (kernel.display_name(), kernel.line(pc));
        let message = format!(
            "{line}: {what} in kernel `{name}`, block {}, thread {}",
            triple(block),
            triple(index)
        );
        let error = Error::new(ErrorKind::Fault, message.clone()).help(detail.clone());
        let position = kernel.code.compiled.ops[pc as usize].origin.position;
        Defect {
            kind,
            kernel: name,
            block,
            thread: index,
            file: line.file.to_owned(),
            line: line.number,
            ptx_line: position.line,
            other_line: None,
            message,
            detail,
            error: kernel.ptx().locate(error, position),
            culprit: Default::default(),
        }
    }
}
