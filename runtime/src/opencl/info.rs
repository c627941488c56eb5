//! The answers of the `clGet…Info` calls, and lists that go in or out.

use super::Call;
use super::status::{Code, Status, require};
use crate::server::Argument;
use bytemuck::Pod;

/// The last arguments of such a call: what is asked, and where the answer and its size go.
#[derive(Clone, Copy)]
pub struct Request {
    pub name: u32,
    pub room: u64,
    pub value: u64,
    size: u64,
}

impl Argument for Request {
    const WORDS: usize = 4;

    fn from_words(words: &[u64]) -> Self {
        Self { name: words[0] as u32, room: words[1], value: words[2], size: words[3] }
    }
}

/// Where a list goes: how many items it has room for, its address, and that of their number.
#[derive(Clone, Copy)]
pub struct ListOut {
    pub room: u32,
    pub items: u64,
    pub count: u64,
}

impl Argument for ListOut {
    const WORDS: usize = 3;

    fn from_words(words: &[u64]) -> Self {
        Self { room: words[0] as u32, items: words[1], count: words[2] }
    }
}

/// How many handles there are, and where.
#[derive(Clone, Copy)]
pub struct ListIn {
    pub count: u32,
    pub items: u64,
}

impl Argument for ListIn {
    const WORDS: usize = 2;

    fn from_words(words: &[u64]) -> Self {
        Self { count: words[0] as u32, items: words[1] }
    }
}

/// A `cl_uint`, `cl_int` or `cl_bool`.
pub fn uint(value: impl Into<u32>) -> Vec<u8> {
    value.into().to_ne_bytes().into()
}

/// A `size_t`, `cl_ulong`, bit field or pointer.
pub fn word(value: impl Into<u64>) -> Vec<u8> {
    words(&[value.into()])
}

pub fn words(values: &[u64]) -> Vec<u8> {
    bytemuck::cast_slice(values).into()
}

pub fn text(value: &str) -> Vec<u8> {
    [value.as_bytes(), &[0]].concat()
}

/// Programs find out in this way which version they have.
pub fn unknown<T>() -> Status<T> {
    Err(Code::InvalidValue.into())
}

impl Call<'_> {
    pub fn answer(&mut self, request: Request, bytes: &[u8]) -> Status {
        if request.value != 0 {
            request.check_room(bytes.len())?;
            self.client.write_bytes(request.value, bytes)?;
        }
        self.answer_size(request, bytes.len())
    }

    pub fn answer_size(&mut self, request: Request, bytes: usize) -> Status {
        self.client.write_if_wanted(request.size, bytes as u64)
    }

    /// Gives as many of `items` as there is room for.
    pub fn answer_list<T: Pod>(&mut self, list: ListOut, items: &[T]) -> Status {
        if list.items != 0 {
            require(list.room > 0, Code::InvalidValue, "the list has room for nothing")?;
            let given = &items[..items.len().min(list.room as usize)];
            self.client.write_bytes(list.items, bytemuck::cast_slice(given))?;
        }
        self.client.write_if_wanted(list.count, items.len() as u32)
    }

    /// A list that is null exactly if it is empty. If not, the call fails with `code`.
    pub fn read_list(&mut self, ListIn { count, items }: ListIn, code: Code) -> Status<Vec<u64>> {
        require(
            (count == 0) == (items == 0),
            code,
            "a list must be null exactly if its length is 0",
        )?;
        if count == 0 { Ok(Vec::new()) } else { self.client.read_many(items, count as usize) }
    }

    /// Names and values, up to the name 0.
    pub fn read_properties(&mut self, mut address: u64) -> Status<Vec<[u64; 2]>> {
        let mut properties: Vec<[u64; 2]> = Vec::new();
        while address != 0
            && let name @ 1.. = self.client.read::<u64>(address)?
        {
            let is_new = properties.iter().all(|[other, _]| *other != name);
            require(is_new, Code::InvalidProperty, "a property is given twice")?;
            properties.push([name, self.client.read(address + 8)?]);
            address += 16;
        }
        Ok(properties)
    }
}

impl Request {
    pub fn check_room(self, bytes: usize) -> Status {
        let Self { name, room, .. } = self;
        let problem =
            || format!("the value of {name:#x} has {bytes} bytes, and there is room for {room}");
        (room >= bytes as u64).then_some(()).ok_or_else(|| Code::InvalidValue.because(problem()))
    }
}
