//! Answers that a program may shape its work by. A trace keeps them, so that a replay can warn.

use super::{Call, Process};
use fermisim_sim::driver::attribute;
use fermisim_sim::trace::{Query, Question};

impl<P: Process> Call<'_, P> {
    /// Lets a trace know that this call has given `answer`, as the value that it calls `name`.
    pub fn note_answer(&mut self, name: impl FnOnce() -> String, question: Question, answer: u64) {
        let call = self.name;
        let query = || Query { call: P::plain_name(call).into(), name: name(), question, answer };
        self.gpu.driver().note_query(query);
    }

    /// By the number that CUDA gives the attribute.
    pub fn ask_attribute(&mut self, number: u32, name: &str) -> u64 {
        let answer = attribute(self.gpu.device(), number);
        self.note_answer(|| name.into(), Question::Attribute(number), answer);
        answer
    }

    pub fn ask_memory(&mut self, name: &str) -> u64 {
        let answer = self.gpu.device().usable_bytes();
        self.note_answer(|| name.into(), Question::Memory, answer);
        answer
    }
}
