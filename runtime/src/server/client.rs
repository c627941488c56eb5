//! The simulator's end of a socket to a program. `shim/connection.c` is the other end.

use bytemuck::Pod;
use fermisim_sim::Error;
use fermisim_sim::driver::ProcessMemory;
use nix::sys::socket::{ControlMessage, MsgFlags, getsockopt, sendmsg, sockopt::PeerCredentials};
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, IoSlice, IoSliceMut, Read, Write};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

pub const NAME_BYTES: usize = 64;
const ARGUMENTS: usize = 14;
const OPENGL_ARGUMENTS: usize = 15;
pub const PAGE_BYTES: u64 = 4096;
/// A count that the program gives may be rubbish.
const MOST_READ_BYTES: usize = 1 << 30;
/// Reads asked for at a time. Their requests must fit in the socket's buffer, since the program
/// stops taking requests while its answers wait.
const READS_AT_ONCE: usize = 256;

/// A call's arguments, each widened to 64 bits.
pub type Words = [u64; ARGUMENTS];

/// How a call fails, in the codes of one API. A bad pointer arrives as an [`Error`] of input, and a
/// program that has gone as an [`io::Error`].
pub trait Failure: From<Error> + From<io::Error> {
    fn invalid_value() -> Self;
    fn out_of_memory() -> Self;
}

#[derive(Clone, Copy)]
enum Request {
    Return,
    Read,
    Write,
    Print,
    Map,
    Unmap,
    Forget,
    Alias,
    Listen,
    OpenGl,
}

pub struct Message {
    pub name: String,
    pub thread: u64,
    pub caller: u64,
    pub arguments: Words,
}

pub struct Line {
    reader: BufReader<UnixStream>,
    writer: BufWriter<UnixStream>,
    /// The system can copy to and from its memory directly, which is far quicker than the socket.
    /// Where the system refuses, or an address is bad, the socket is used.
    process: Option<RemoteProcess>,
    /// Whether the program has yet to act on a request, which a direct copy could overtake.
    is_behind: bool,
}

/// A line during a call. Its methods fail with `F`, so that the call can return what they do.
pub struct Client<'a, F>(&'a mut Line, PhantomData<F>);

impl<F> Deref for Client<'_, F> {
    type Target = Line;

    fn deref(&self) -> &Line {
        self.0
    }
}

impl<F> DerefMut for Client<'_, F> {
    fn deref_mut(&mut self) -> &mut Line {
        self.0
    }
}

/// A program's memory, reached without its help.
#[derive(Clone, Copy)]
pub struct RemoteProcess(Pid);

impl RemoteProcess {
    /// `None` if the system will not copy the byte at `address`.
    pub fn reaching(id: Option<Pid>, address: u64) -> Option<Self> {
        id.map(Self).filter(|process| process.try_read(address, &mut [0]))
    }

    fn try_read(self, address: u64, buffer: &mut [u8]) -> bool {
        let there = RemoteIoVec { base: address as usize, len: buffer.len() };
        process_vm_readv(self.0, &mut [IoSliceMut::new(buffer)], &[there]) == Ok(there.len)
    }

    fn try_write(self, address: u64, bytes: &[u8]) -> bool {
        let there = RemoteIoVec { base: address as usize, len: bytes.len() };
        process_vm_writev(self.0, &[IoSlice::new(bytes)], &[there]) == Ok(there.len)
    }
}

impl ProcessMemory for RemoteProcess {
    fn read(&self, address: u64, bytes: &mut [u8]) {
        self.try_read(address, bytes);
    }

    fn write(&self, address: u64, bytes: &[u8]) {
        self.try_write(address, bytes);
    }
}

impl Line {
    pub fn new(stream: UnixStream) -> io::Result<Self> {
        // A process that this one cannot see is given as 0.
        let id = getsockopt(&stream, PeerCredentials).map_or(0, |peer| peer.pid());
        let process = (id > 0).then(|| RemoteProcess(Pid::from_raw(id)));
        let (reader, writer) = (BufReader::new(stream.try_clone()?), BufWriter::new(stream));
        Ok(Self { reader, writer, process, is_behind: false })
    }

    pub fn in_call<F>(&mut self) -> Client<'_, F> {
        Client(self, PhantomData)
    }

    pub fn next_call(&mut self) -> io::Result<Message> {
        let (mut name, mut words) = ([0; NAME_BYTES], [0_u64; 2 + ARGUMENTS]);
        self.reader.read_exact(&mut name)?;
        self.reader.read_exact(bytemuck::cast_slice_mut(&mut words))?;
        self.is_behind = false;
        let [thread, arguments @ .., caller] = words;
        let length = name.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let name = String::from_utf8_lossy(&name[..length]).into_owned();
        Ok(Message { name, thread, caller, arguments })
    }

    pub fn id(&self) -> Option<Pid> {
        self.process.map(|process| process.0)
    }

    /// The program's clocks are shifted by `waited`. With `None` they show the system's time.
    pub fn answer(&mut self, result: u64, waited: Option<Duration>) -> io::Result<()> {
        let nanoseconds = waited.map_or(u64::MAX, |waited| waited.as_nanos() as u64);
        self.request(Request::Return, result, nanoseconds)?;
        self.writer.flush()
    }

    fn request(&mut self, request: Request, address: u64, bytes: u64) -> io::Result<()> {
        self.is_behind = true;
        self.writer.write_all(bytemuck::cast_slice(&[request as u64, address, bytes]))
    }

    fn read_directly(&self, address: u64, buffer: &mut [u8]) -> bool {
        !self.is_behind && self.process.is_some_and(|process| process.try_read(address, buffer))
    }

    fn write_directly(&self, address: u64, bytes: &[u8]) -> bool {
        !self.is_behind && self.process.is_some_and(|process| process.try_write(address, bytes))
    }

    /// Has the program call a function of its current OpenGL context. `None` if it has no context.
    pub fn call_opengl(&mut self, function: &str, arguments: &[u64]) -> io::Result<Option<u64>> {
        let (mut name, mut words) = ([0; NAME_BYTES], [0; OPENGL_ARGUMENTS]);
        name[..function.len()].copy_from_slice(function.as_bytes());
        words[..arguments.len()].copy_from_slice(arguments);
        self.request(Request::OpenGl, 0, 0)?;
        self.writer.write_all(&[&name, bytemuck::cast_slice(&words)].concat())?;
        self.writer.flush()?;
        let mut answer = [0_u64; 2];
        self.reader.read_exact(bytemuck::cast_slice_mut(&mut answer))?;
        self.is_behind = false;
        Ok((answer[0] != 0).then_some(answer[1]))
    }
}

impl<F: Failure> Client<'_, F> {
    /// Fills each buffer from its address.
    pub fn read_all<'a>(
        &mut self,
        parts: impl IntoIterator<Item = (u64, &'a mut [u8])>,
    ) -> Result<(), F> {
        let (mut parts, mut unreadable) = (parts.into_iter().peekable(), None);
        while parts.peek().is_some() {
            let mut batch: Vec<_> = parts.by_ref().take(READS_AT_ONCE).collect();
            batch.retain_mut(|(address, buffer)| !self.read_directly(*address, buffer));
            for (address, buffer) in &batch {
                self.request(Request::Read, *address, buffer.len() as u64)?;
            }
            self.writer.flush()?;
            for (address, buffer) in batch {
                let mut is_whole = [0];
                self.reader.read_exact(buffer)?;
                self.reader.read_exact(&mut is_whole)?;
                if is_whole == [0] {
                    unreadable.get_or_insert((address, buffer.len()));
                }
            }
        }
        match unreadable {
            Some((address, bytes)) => Err(Error::input(format!(
                "{bytes} bytes at {address:#x} are not the program's memory"
            ))
            .into()),
            None => Ok(()),
        }
    }

    pub fn read_into(&mut self, address: u64, buffer: &mut [u8]) -> Result<(), F> {
        self.read_all([(address, buffer)])
    }

    pub fn read<T: Pod>(&mut self, address: u64) -> Result<T, F> {
        let mut value = T::zeroed();
        self.read_into(address, bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }

    pub fn read_many<T: Pod>(&mut self, address: u64, count: usize) -> Result<Vec<T>, F> {
        if count.saturating_mul(size_of::<T>()) > MOST_READ_BYTES {
            return Err(F::invalid_value());
        }
        let mut values = vec![T::zeroed(); count];
        self.read_into(address, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    /// The C string at `address`, read a page at a time since its end is not known.
    pub fn read_text(&mut self, mut address: u64) -> Result<String, F> {
        let mut text = Vec::new();
        while text.len() <= fermisim_isa::limits::MODULE_BYTES {
            let page: Vec<u8> =
                self.read_many(address, (PAGE_BYTES - address % PAGE_BYTES) as usize)?;
            let end = page.iter().position(|&byte| byte == 0);
            text.extend(&page[..end.unwrap_or(page.len())]);
            if end.is_some() {
                return Ok(String::from_utf8_lossy(&text).into_owned());
            }
            address += page.len() as u64;
        }
        Err(Error::input("the text is too long").into())
    }

    pub fn write_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<(), F> {
        if address < PAGE_BYTES {
            return Err(Error::input("a pointer is null").into());
        }
        if self.write_directly(address, bytes) {
            return Ok(());
        }
        self.request(Request::Write, address, bytes.len() as u64)?;
        Ok(self.writer.write_all(bytes)?)
    }

    pub fn write(&mut self, address: u64, value: impl Pod) -> Result<(), F> {
        self.write_bytes(address, bytemuck::bytes_of(&value))
    }

    /// For a result that the caller may decline with a null pointer.
    pub fn write_if_wanted(&mut self, address: u64, value: impl Pod) -> Result<(), F> {
        if address == 0 { Ok(()) } else { self.write(address, value) }
    }

    /// Writes as much of `text` as fits in `room` bytes with its terminator.
    pub fn write_text(&mut self, address: u64, text: &str, room: usize) -> Result<(), F> {
        let length = text.len().min(room.checked_sub(1).ok_or_else(F::invalid_value)?);
        self.write_bytes(address, &[&text.as_bytes()[..length], &[0]].concat())
    }

    /// Adds to the program's standard output.
    pub fn print(&mut self, text: &[u8]) -> io::Result<()> {
        self.request(Request::Print, 0, text.len() as u64)?;
        self.writer.write_all(text)
    }

    /// Returns once the program has written out what it has printed.
    pub fn flush_output(&mut self) -> Result<(), F> {
        self.print(&[])?;
        self.read_into(0, &mut [])
    }

    /// Zeroed pages in the program's address space.
    pub fn map(&mut self, bytes: u64) -> Result<u64, F> {
        self.request(Request::Map, 0, bytes)?;
        self.writer.flush()?;
        self.mapped_address()?.ok_or_else(F::out_of_memory)
    }

    /// Has the program map `file`, at `wanted` if it can. Returns where it has.
    pub fn map_file(&mut self, file: &File, wanted: u64, bytes: u64) -> io::Result<Option<u64>> {
        self.request_with_file([Request::Map as u64, wanted, bytes], file)?;
        self.mapped_address()
    }

    fn request_with_file(&mut self, request: [u64; 3], file: &impl AsRawFd) -> io::Result<()> {
        self.writer.flush()?;
        let (line, files) = (self.writer.get_ref().as_raw_fd(), [file.as_raw_fd()]);
        let (parts, attached) =
            ([IoSlice::new(bytemuck::cast_slice(&request))], [ControlMessage::ScmRights(&files)]);
        sendmsg::<()>(line, &parts, &attached, MsgFlags::MSG_NOSIGNAL, None)?;
        Ok(())
    }

    /// Has the program map shared pages again, over whatever is at `place`.
    pub fn alias(&mut self, pages: u64, bytes: u64, place: u64) -> Result<(), F> {
        self.request(Request::Alias, pages, bytes)?;
        self.writer.write_all(&place.to_ne_bytes())?;
        self.writer.flush()?;
        self.mapped_address()?.map(drop).ok_or_else(F::out_of_memory)
    }

    /// Takes shared pages out of the program's page table. Their bytes stay.
    pub fn forget(&mut self, address: u64, bytes: u64) -> io::Result<()> {
        self.request(Request::Forget, address, bytes)
    }

    /// Has the program start a thread that runs the functions named on the socket that is returned.
    pub fn start_listener(&mut self) -> io::Result<UnixStream> {
        let (ours, theirs) = UnixStream::pair()?;
        self.request_with_file([Request::Listen as u64, 0, 0], &theirs).map(|()| ours)
    }

    fn mapped_address(&mut self) -> io::Result<Option<u64>> {
        let mut address = [0; 8];
        self.reader.read_exact(&mut address)?;
        self.is_behind = false;
        Ok(Some(u64::from_ne_bytes(address)).filter(|&address| address != 0))
    }

    pub fn unmap(&mut self, address: u64, bytes: u64) -> Result<(), F> {
        Ok(self.request(Request::Unmap, address, bytes)?)
    }
}
