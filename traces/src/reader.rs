//! Reads a trace from disk as its blocks are asked for.

use crate::container::{self, BlockChunk, BlockRecord, Index, Packed, WarpRecord, invalid};
use fermisim_sim::trace::{Program, TraceSource, WarpTrace};
use fermisim_sim::{Error, Result};
use rustc_hash::FxHashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// An open trace. Any number of replays can read it at once.
pub struct Trace {
    pub program: Program,
    pub bytes: u64,
    /// A checksum of all the chunks, which identifies the trace.
    pub checksum: u32,
    store: Arc<Store>,
}

struct Store {
    path: PathBuf,
    file: File,
    chunks: Vec<BlockChunk>,
    index_offset: u64,
}

fn damaged(path: &Path, error: &io::Error) -> Error {
    Error::input(format!("the trace `{}` is corrupt: {error}", path.display()))
        .hint("copy, record or import it again")
}

impl Trace {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Self::from_file(path, File::open(path).map_err(|error| crate::cannot_read(path, &error))?)
    }

    pub(crate) fn from_file(path: &Path, mut file: File) -> Result<Self> {
        let truncated = || {
            Error::input(format!("the trace `{}` is truncated", path.display()))
                .hint("copy or record it again")
        };
        let (mut header, mut trailer) =
            ([0; container::HEADER_BYTES as usize], [0; container::TRAILER_BYTES as usize]);
        file.rewind().and_then(|()| file.read_exact(&mut header)).map_err(|_| truncated())?;
        let version = u32::from_le_bytes(header.as_chunks().0[2]);
        if version != container::VERSION {
            let age = if version > container::VERSION { "newer" } else { "unknown" };
            let message = format!(
                "the trace `{}` has the {age} format version {version}, not {}",
                path.display(),
                container::VERSION
            );
            return Err(Error::input(message).hint("upgrade fermisim"));
        }
        let end = file
            .seek(SeekFrom::End(-(container::TRAILER_BYTES as i64)))
            .map_err(|_| truncated())?;
        if file.read_exact(&mut trailer).is_err() || !trailer.ends_with(container::END_MAGIC) {
            return Err(truncated());
        }
        let index_offset = u64::from_le_bytes(trailer.as_chunks().0[0]);
        let read_index = |file: &File| {
            let packed = Packed::read(file, index_offset, end)?;
            let is_last = index_offset + packed.bytes_in_file() == end;
            let index: Index = container::decode(&packed.unpack()?)?;
            (is_last && index.chunks.is_sorted())
                .then_some(index)
                .ok_or_else(|| invalid("its index is malformed"))
        };
        let Index { program, chunks } = read_index(&file).map_err(|error| damaged(path, &error))?;
        let store = Store { path: path.into(), file, chunks, index_offset };
        // Checking now is far quicker than finding the damage at the end of a long replay.
        let checksum = store.verify(end)?;
        Ok(Self {
            program,
            bytes: end + container::TRAILER_BYTES,
            checksum,
            store: Arc::new(store),
        })
    }

    pub fn version(&self) -> u32 {
        container::VERSION
    }

    /// A reader for one pass through the blocks.
    pub fn source(&self) -> Arc<dyn TraceSource> {
        Arc::new(Cursor { store: Arc::clone(&self.store), position: Mutex::default() })
    }
}

impl Store {
    /// Checks the checksum of every chunk up to `end`, and returns one of them all.
    fn verify(&self, end: u64) -> Result<u32> {
        let (mut offset, mut hasher) = (container::HEADER_BYTES, crc32fast::Hasher::new());
        while offset < end {
            let chunk = self.read(offset, end)?;
            hasher.update(&chunk.checksum.to_le_bytes());
            offset += chunk.bytes_in_file();
        }
        Ok(hasher.finalize())
    }

    fn read(&self, offset: u64, end: u64) -> Result<Packed> {
        Packed::read(&self.file, offset, end).map_err(|error| damaged(&self.path, &error))
    }

    fn contents(&self, offset: u64) -> Result<Vec<u8>> {
        self.read(offset, self.index_offset)?.unpack().map_err(|error| damaged(&self.path, &error))
    }
}

struct Cursor {
    store: Arc<Store>,
    position: Mutex<Position>,
}

#[derive(Default)]
struct Position {
    /// For each launch begun, the next of its chunks.
    next_chunks: FxHashMap<u32, usize>,
    /// Blocks that have been read and not yet asked for.
    waiting: FxHashMap<(u32, u64), Vec<WarpRecord>>,
}

impl TraceSource for Cursor {
    fn block(&self, launch: u32, number: u64) -> Result<Vec<WarpTrace>> {
        let Store { chunks, path, .. } = &*self.store;
        let mut position = self.position.lock().unwrap_or_else(PoisonError::into_inner);
        let Position { next_chunks, waiting } = &mut *position;
        loop {
            if let Some(warps) = waiting.remove(&(launch, number)) {
                return Ok(warps
                    .into_iter()
                    .map(|WarpRecord { segments, tail }| WarpTrace { segments, tail })
                    .collect());
            }
            let next = next_chunks
                .entry(launch)
                .or_insert_with(|| chunks.partition_point(|chunk| chunk.launch < launch));
            let chunk = chunks
                .get(*next)
                .filter(|chunk| chunk.launch == launch && chunk.lowest_block <= number);
            let chunk = chunk.ok_or_else(|| {
                damaged(path, &invalid(&format!("it lacks block {number} of launch {launch}")))
            })?;
            let blocks: Vec<BlockRecord> = container::decode(&self.store.contents(chunk.offset)?)
                .map_err(|error| damaged(path, &error))?;
            waiting.extend(blocks.into_iter().map(|block| ((launch, block.number), block.warps)));
            *next += 1;
        }
    }

    fn segment(&self, offset: u64) -> Result<Vec<u8>> {
        self.store.contents(offset)
    }
}
