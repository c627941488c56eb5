//! The frame of a trace file: a header, checksummed compressed chunks, an index, a trailer.

use fermisim_sim::trace::Program;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

pub const MAGIC: &[u8; 8] = b"\x89FERMI\r\n";
pub const END_MAGIC: &[u8; 8] = b"FERMIEND";
pub const VERSION: u32 = 1;
pub const HEADER_BYTES: u64 = 12;
pub const TRAILER_BYTES: u64 = 16;
const CHUNK_HEADER_BYTES: usize = 12;
/// The most that a chunk holds, before compression.
pub const MAX_CHUNK_BYTES: usize = 128 << 20;
/// `.cargo/config.toml` leaves the compressors of higher levels out of the build.
const COMPRESSION_LEVEL: i32 = 3;

#[derive(Serialize, Deserialize)]
pub struct Index {
    pub program: Program,
    pub chunks: Vec<BlockChunk>,
}

/// Where some of a launch's blocks are. They are stored as they end, so nearly in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BlockChunk {
    pub launch: u32,
    pub lowest_block: u64,
    pub offset: u64,
}

#[derive(Serialize, Deserialize)]
pub struct BlockRecord {
    pub number: u64,
    pub warps: Vec<WarpRecord>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct WarpRecord {
    /// The offsets of the chunks that hold its first bytes.
    pub segments: Vec<u64>,
    #[serde(with = "serde_bytes")]
    pub tail: Vec<u8>,
}

pub fn invalid(problem: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem)
}

fn configuration() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<MAX_CHUNK_BYTES>()
}

pub fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    bincode::serde::encode_to_vec(value, configuration()).map_err(io::Error::other)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    match bincode::serde::decode_from_slice(bytes, configuration()) {
        Ok((value, length)) if length == bytes.len() => Ok(value),
        _ => Err(invalid("a chunk's contents are malformed")),
    }
}

fn checksum(lengths: &[u8], compressed: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(lengths);
    hasher.update(compressed);
    hasher.finalize()
}

thread_local! {
    // Each thread keeps these, since making one costs more than packing a small chunk.
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// The chunk that holds `contents`.
pub fn pack(contents: &[u8]) -> io::Result<Vec<u8>> {
    if contents.len() > MAX_CHUNK_BYTES {
        return Err(invalid("its modules and calls are over the limit of 128 MiB"));
    }
    let compressed = COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.set_compression_level(COMPRESSION_LEVEL)?;
        compressor.compress(contents)
    })?;
    let lengths =
        [compressed.len(), contents.len()].map(|length| (length as u32).to_le_bytes()).concat();
    Ok([&lengths[..], &checksum(&lengths, &compressed).to_le_bytes(), &compressed].concat())
}

/// A chunk whose checksum is right.
pub struct Packed {
    compressed: Vec<u8>,
    length: usize,
    pub checksum: u32,
}

impl Packed {
    /// Reads the chunk at `offset`, which must end by `end`.
    pub fn read(file: &File, offset: u64, end: u64) -> io::Result<Self> {
        let room = end
            .checked_sub(offset.saturating_add(CHUNK_HEADER_BYTES as u64))
            .filter(|_| offset >= HEADER_BYTES);
        let room = room.ok_or_else(|| invalid("a chunk lies outside the file"))?;
        let mut header = [0; CHUNK_HEADER_BYTES];
        file.read_exact_at(&mut header, offset)?;
        let [stored, length, expected] =
            [0, 1, 2].map(|field| u32::from_le_bytes(header.as_chunks().0[field]));
        if u64::from(stored) > room
            || length as usize > MAX_CHUNK_BYTES
            || stored as usize > 2 * MAX_CHUNK_BYTES
        {
            return Err(invalid("a chunk is oversized"));
        }
        let mut compressed = vec![0; stored as usize];
        file.read_exact_at(&mut compressed, offset + CHUNK_HEADER_BYTES as u64)?;
        match checksum(&header[..8], &compressed) == expected {
            true => Ok(Self { compressed, length: length as usize, checksum: expected }),
            false => Err(invalid(&format!("the chunk at byte {offset} fails its checksum"))),
        }
    }

    pub fn bytes_in_file(&self) -> u64 {
        (CHUNK_HEADER_BYTES + self.compressed.len()) as u64
    }

    pub fn unpack(self) -> io::Result<Vec<u8>> {
        let contents = DECOMPRESSOR.with_borrow_mut(|decompressor| {
            decompressor.decompress(&self.compressed, self.length)
        })?;
        (contents.len() == self.length)
            .then_some(contents)
            .ok_or_else(|| invalid("a chunk has the wrong length"))
    }
}
