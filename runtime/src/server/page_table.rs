//! Which of its pages a program has touched. The system maps a shared page only when it is first
//! used, so those in the program's page table have been touched since it last forgot them.

use super::client::PAGE_BYTES;
use nix::unistd::Pid;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

const PRESENT: u64 = 1 << 63;

pub struct PageTable(File);

impl PageTable {
    pub fn of(process: Pid) -> io::Result<Self> {
        File::open(format!("/proc/{process}/pagemap")).map(Self)
    }

    /// The runs of mapped pages among the `bytes` at `start`, as offsets from there.
    pub fn touched(&self, start: u64, bytes: u64) -> io::Result<Vec<Range<u64>>> {
        let mut entries = vec![0_u64; bytes.div_ceil(PAGE_BYTES) as usize];
        self.0.read_exact_at(bytemuck::cast_slice_mut(&mut entries), start / PAGE_BYTES * 8)?;
        let (mut runs, mut offset) = (Vec::new(), 0);
        for run in entries.chunk_by(|one, next| (one ^ next) & PRESENT == 0) {
            let end = offset + run.len() as u64 * PAGE_BYTES;
            runs.extend((run[0] & PRESENT != 0).then_some(offset..end));
            offset = end;
        }
        Ok(runs)
    }
}
