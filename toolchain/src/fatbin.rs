//! NVIDIA's fat binary: the container in which a host program carries its device code.
//!
//! A 16-byte header is followed by entries, each a header and PTX or machine code for one
//! architecture. The layout is as observed in the output of nvcc 12 and 13.

use crate::{Error, Result};
use fermisim_isa::ComputeCapability;
use fermisim_isa::limits::MODULE_BYTES;

const MAGIC: u32 = 0xba55_ed50;
const HEADER_BYTES: usize = 16;
const ENTRY_HEADER_BYTES: usize = 64;
const KIND_PTX: u64 = 1;
const FLAG_64_BIT: u64 = 0x1;
const FLAG_LINUX: u64 = 0x10;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
/// Ours, in a bit that nvcc leaves clear: the PTX is to be linked with that of other files.
const FLAG_RELOCATABLE: u64 = 1 << 63;

/// A little-endian number in a header.
#[derive(Clone, Copy)]
struct Field {
    offset: usize,
    bytes: usize,
}

const SIGNATURE: Field = Field { offset: 0, bytes: 4 };
const VERSION: Field = Field { offset: 4, bytes: 2 };
const HEADER_LENGTH: Field = Field { offset: 6, bytes: 2 };
const BODY_LENGTH: Field = Field { offset: 8, bytes: 8 };

const ENTRY_KIND: Field = Field { offset: 0, bytes: 2 };
const ENTRY_VERSION: Field = Field { offset: 2, bytes: 2 };
const ENTRY_HEADER_LENGTH: Field = Field { offset: 4, bytes: 4 };
const ENTRY_COMPRESSED_LENGTH: Field = Field { offset: 16, bytes: 4 };
const ENTRY_ARCHITECTURE: Field = Field { offset: 28, bytes: 4 };
const ENTRY_FLAGS: Field = Field { offset: 40, bytes: 8 };
const ENTRY_PLAIN_LENGTH: Field = Field { offset: 56, bytes: 8 };

impl Field {
    fn read(self, header: &[u8]) -> Option<u64> {
        let mut word = [0; 8];
        word[..self.bytes].copy_from_slice(header.get(self.offset..self.offset + self.bytes)?);
        Some(u64::from_le_bytes(word))
    }

    fn length(self, header: &[u8]) -> Option<usize> {
        self.read(header)?.try_into().ok()
    }

    fn write(self, header: &mut [u8], value: u64) {
        header[self.offset..][..self.bytes].copy_from_slice(&value.to_le_bytes()[..self.bytes]);
    }
}

struct Entry<'a> {
    is_ptx: bool,
    /// The architecture's number: 52 for `compute_52`.
    architecture: u64,
    flags: u64,
    header: &'a [u8],
    body: &'a [u8],
}

/// The length of the fat binary that starts with these 16 bytes, or `None` if none does.
pub fn total_length(start: &[u8]) -> Option<u64> {
    let header = HEADER_LENGTH.read(start)?;
    let is_fat_binary = SIGNATURE.read(start)? == u64::from(MAGIC) && header >= HEADER_BYTES as u64;
    header.checked_add(BODY_LENGTH.read(start)?).filter(|_| is_fat_binary)
}

/// The entry for the newest architecture that `capability` includes or, if all are newer, the oldest.
fn ptx_entry(bytes: &[u8], capability: ComputeCapability) -> Result<Entry<'_>> {
    let mut entries = entries(bytes).ok_or_else(|| damaged("it is cut short or malformed"))?;
    entries.retain(|entry| entry.is_ptx);
    entries.sort_by_key(|entry| entry.architecture);
    let fitting = entries.iter().rposition(|entry| entry.architecture <= architecture(capability));
    entries.into_iter().nth(fitting.unwrap_or(0)).ok_or_else(|| {
        Error::input("the program holds machine code for a later GPU, and no PTX").hint(
            "have nvcc keep the PTX: `-arch=sm_NN` alone, or `-gencode arch=compute_NN,code=compute_NN`",
        )
    })
}

/// The architecture of the PTX that a device of `capability` runs, such as 13 for `compute_13`.
pub fn architecture_for(bytes: &[u8], capability: ComputeCapability) -> Result<u32> {
    Ok(ptx_entry(bytes, capability)?.architecture as u32)
}

/// The PTX that a device of `capability` runs.
pub fn ptx_for(bytes: &[u8], capability: ComputeCapability) -> Result<String> {
    let entry = ptx_entry(bytes, capability)?;
    let text = entry.contents()?;
    let end = text.iter().position(|&byte| byte == 0).unwrap_or(text.len());
    Ok(String::from_utf8_lossy(&text[..end]).into_owned())
}

/// Whether there may be a function inside. nvcc's linker adds one with none to every program.
pub fn has_code(bytes: &[u8]) -> bool {
    let has_function = |entry: &Entry| {
        let mark: &[u8] = if entry.is_ptx { b".entry" } else { b".text." };
        entry.contents().map_or(true, |contents| memchr::memmem::find(&contents, mark).is_some())
    };
    entries(bytes).is_none_or(|entries| entries.iter().any(has_function))
}

/// Whether we have compiled it with `-rdc`.
pub fn is_relocatable(bytes: &[u8]) -> bool {
    entries(bytes).is_some_and(|all| all.iter().any(|entry| entry.flags & FLAG_RELOCATABLE != 0))
}

/// A fat binary of uncompressed PTX, one entry for each capability.
pub fn write(modules: &[(ComputeCapability, String)]) -> Vec<u8> {
    write_with(modules, 0)
}

pub(crate) fn write_relocatable(modules: &[(ComputeCapability, String)]) -> Vec<u8> {
    write_with(modules, FLAG_RELOCATABLE)
}

fn write_with(modules: &[(ComputeCapability, String)], flags: u64) -> Vec<u8> {
    let mut bytes = vec![0; HEADER_BYTES];
    for (capability, ptx) in modules {
        let padded = (ptx.len() + 1).next_multiple_of(8);
        let mut entry = vec![0; ENTRY_HEADER_BYTES + padded];
        ENTRY_KIND.write(&mut entry, KIND_PTX);
        ENTRY_VERSION.write(&mut entry, 0x101);
        ENTRY_HEADER_LENGTH.write(&mut entry, ENTRY_HEADER_BYTES as u64);
        BODY_LENGTH.write(&mut entry, padded as u64);
        ENTRY_ARCHITECTURE.write(&mut entry, architecture(*capability));
        ENTRY_FLAGS.write(&mut entry, FLAG_64_BIT | FLAG_LINUX | flags);
        entry[ENTRY_HEADER_BYTES..][..ptx.len()].copy_from_slice(ptx.as_bytes());
        bytes.extend(entry);
    }
    let body = bytes.len() - HEADER_BYTES;
    SIGNATURE.write(&mut bytes, MAGIC.into());
    VERSION.write(&mut bytes, 1);
    HEADER_LENGTH.write(&mut bytes, HEADER_BYTES as u64);
    BODY_LENGTH.write(&mut bytes, body as u64);
    bytes
}

fn architecture(capability: ComputeCapability) -> u64 {
    u64::from(capability.major() * 10 + capability.minor())
}

fn damaged(why: &str) -> Error {
    Error::input(format!("the program's fat binary cannot be read: {why}"))
}

fn entries(bytes: &[u8]) -> Option<Vec<Entry<'_>>> {
    let end = total_length(bytes)?.try_into().ok()?;
    let mut rest = bytes.get(HEADER_LENGTH.length(bytes)?..end)?;
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let (header, after) = rest.split_at_checked(ENTRY_HEADER_LENGTH.length(rest)?)?;
        let (body, after) = after.split_at_checked(BODY_LENGTH.length(header)?)?;
        entries.push(Entry {
            is_ptx: ENTRY_KIND.read(header)? == KIND_PTX,
            architecture: ENTRY_ARCHITECTURE.read(header)?,
            flags: ENTRY_FLAGS.read(header)?,
            header,
            body,
        });
        rest = after;
    }
    Some(entries)
}

impl Entry<'_> {
    fn contents(&self) -> Result<Vec<u8>> {
        if self.flags & (FLAG_LZ4 | FLAG_ZSTD) == 0 {
            return Ok(self.body.to_vec());
        }
        let packed = ENTRY_COMPRESSED_LENGTH.length(self.header).and_then(|n| self.body.get(..n));
        let length = ENTRY_PLAIN_LENGTH.length(self.header).filter(|&n| n <= MODULE_BYTES);
        let (packed, length) =
            packed.zip(length).ok_or_else(|| damaged("its PTX has an impossible length"))?;
        let plain = match self.flags & FLAG_ZSTD {
            0 => lz4_flex::block::decompress(packed, length).ok(),
            _ => zstd::bulk::decompress(packed, length).ok(),
        };
        plain.ok_or_else(|| damaged("its PTX does not decompress"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FERMI: ComputeCapability = ComputeCapability::new(2, 0);

    fn text() -> String {
        ".entry k() { ret; }\n".repeat(9)
    }

    /// One entry, compressed as `flag` says.
    fn compressed(flag: u64) -> Vec<u8> {
        let packed = match flag {
            FLAG_LZ4 => lz4_flex::block::compress(text().as_bytes()),
            _ => zstd::bulk::compress(text().as_bytes(), 3).unwrap(),
        };
        let mut bytes = write(&[(FERMI, " ".repeat(packed.len()))]);
        let entry = &mut bytes[HEADER_BYTES..];
        ENTRY_FLAGS.write(entry, flag);
        ENTRY_COMPRESSED_LENGTH.write(entry, packed.len() as u64);
        ENTRY_PLAIN_LENGTH.write(entry, text().len() as u64);
        entry[ENTRY_HEADER_BYTES..][..packed.len()].copy_from_slice(&packed);
        bytes
    }

    #[test]
    fn the_newest_ptx_that_fits_is_chosen_and_failing_that_the_oldest() {
        let module =
            |major, minor| (ComputeCapability::new(major, minor), format!("{major}{minor}"));
        let bytes = write(&[module(7, 5), module(1, 1), module(1, 3)]);
        assert_eq!(total_length(&bytes[..16]), Some(bytes.len() as u64));
        let chosen = ComputeCapability::SIMULATED.iter().map(|&cc| ptx_for(&bytes, cc).unwrap());
        assert_eq!(chosen.collect::<Vec<_>>(), ["11", "11", "11", "13", "13", "13"]);
    }

    #[test]
    fn compressed_ptx_is_read_and_damage_is_an_error() {
        for good in [FLAG_LZ4, FLAG_ZSTD].map(compressed) {
            assert_eq!(ptx_for(&good, FERMI).unwrap(), text());
            for at in 0..good.len() {
                assert!(ptx_for(&good[..at], FERMI).is_err());
                for value in [0, 1, 0x7f, 0xff] {
                    let mut bad = good.clone();
                    bad[at] = value;
                    assert!(ptx_for(&bad, FERMI).map_or(true, |ptx| ptx.len() <= 3 * text().len()));
                }
            }
        }
    }
}
