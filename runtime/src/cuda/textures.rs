//! Texture and surface references, and the runtime API's calls that bind them.
//!
//! A program may change how a texture is sampled at any time, even by assigning to its host-side
//! structure. So this file keeps what each reference is bound to, and tells the GPU at each launch.

use super::Call;
use super::arrays::{Array, CUBEMAP, Format, Kind, LAYERED};
use super::calls::Api;
use super::modules::Named;
use super::properties::ALIGNMENT;
use super::status::{Code, Status, require};
use fermisim_sim::driver::pointer;
use fermisim_sim::{AddressMode, ChannelType, Filter, Gpu, Texture, TextureLayout};
use std::collections::BTreeMap;

const SURFACE_LOAD_STORE: u32 = 2;
const PITCH_ALIGNMENT: u64 = 32;
/// In the order of their numbers, which are the same in both APIs.
pub const ADDRESS_MODES: [AddressMode; 4] =
    [AddressMode::Wrap, AddressMode::Clamp, AddressMode::Mirror, AddressMode::Border];
pub const FILTERS: [Filter; 2] = [Filter::Point, Filter::Linear];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Whether it belongs to the runtime API, where its key is a `textureReference`'s address.
    HostTexture {
        reads_normalized: bool,
    },
    DriverTexture,
    Surface,
}

#[derive(Clone)]
pub struct Reference {
    pub named: Named,
    pub role: Role,
}

#[derive(Clone, Copy)]
pub enum Memory {
    /// `offset` is how far the program's pointer lay past `start`, which is aligned.
    Row {
        start: u64,
        offset: u64,
        bytes: u64,
    },
    Rows {
        start: u64,
        offset: u64,
        size: [u64; 2],
        pitch: u64,
    },
    Array {
        handle: u64,
        array: Array,
    },
}

/// What a program has said about a reference.
#[derive(Clone, Copy)]
pub struct Binding {
    pub memory: Option<Memory>,
    pub format: Format,
    pub filter: Filter,
    pub address_modes: [AddressMode; 3],
    pub normalized_coordinates: bool,
    pub reads_normalized: bool,
}

pub fn register(api: &mut Api) {
    api.add("__cudaRegisterTexture", register_texture);
    api.add("__cudaRegisterSurface", |call: &mut Call<'_>, module, host, _: u64, name| {
        call.add_reference(module, host, name, Role::Surface)
    });
    api.add("cudaBindTexture", bind_row);
    api.add("cudaBindTexture2D", bind_rows);
    api.add("cudaBindTextureToArray", bind_array);
    api.add("cudaBindSurfaceToArray cuSurfRefSetArray", bind_surface);
    api.add("cudaUnbindTexture", |call: &mut Call<'_>, texture| {
        call.bind(texture, None, Binding::default().format)
    });
    api.add("cudaGetTextureAlignmentOffset", alignment_offset);
    api.add("cudaGetTextureReference", |call: &mut Call<'_>, found, symbol| {
        look_up(call, found, symbol, false)
    });
    api.add("cudaGetSurfaceReference", |call: &mut Call<'_>, found, symbol| {
        look_up(call, found, symbol, true)
    });
}

impl Default for Binding {
    fn default() -> Self {
        Self {
            memory: None,
            format: Format { kind: Kind::Float, bits: 32, channels: 1 },
            filter: Filter::Point,
            address_modes: [AddressMode::Clamp; 3],
            normalized_coordinates: false,
            reads_normalized: true,
        }
    }
}

fn channel_type(Format { kind, bits, .. }: Format) -> ChannelType {
    match (kind, bits) {
        (Kind::Unsigned, 8) => ChannelType::U8,
        (Kind::Unsigned, 16) => ChannelType::U16,
        (Kind::Unsigned, _) => ChannelType::U32,
        (Kind::Signed, 8) => ChannelType::I8,
        (Kind::Signed, 16) => ChannelType::I16,
        (Kind::Signed, _) => ChannelType::I32,
        (Kind::Float, 16) => ChannelType::F16,
        (Kind::Float, _) => ChannelType::F32,
    }
}

impl Binding {
    /// `None` if it is bound to nothing.
    fn texture(&self, gpu: &Gpu) -> Status<Option<Texture>> {
        let (Some(memory), format) = (self.memory, self.format) else { return Ok(None) };
        let (start, layout, size) = match memory {
            Memory::Row { start, bytes, .. } => {
                let most = u64::from(gpu.device().texture_max_linear);
                (start, TextureLayout::Linear, [(bytes / format.bytes()).min(most), 0, 0])
            }
            Memory::Rows { start, offset, size: [width, height], pitch } => {
                let width = width.saturating_add(offset / format.bytes());
                (start, TextureLayout::Pitched(pitch), [width, height, 0])
            }
            Memory::Array { array, .. } if array.flags & (LAYERED | CUBEMAP) != 0 => {
                (array.address, TextureLayout::Layered, array.size)
            }
            Memory::Array { array, .. } => (array.address, TextureLayout::Array, array.size),
        };
        let extent = size.map(|size| size.try_into().unwrap_or(u32::MAX));
        let mut texture = Texture::new(pointer(start), layout, extent, channel_type(format));
        texture.channels = format.channels;
        texture.normalized_values =
            self.reads_normalized && format.kind != Kind::Float && format.bits < 32;
        if layout != TextureLayout::Linear {
            texture.filter = self.filter;
            texture.address_modes = self.address_modes;
            texture.normalized_coordinates = self.normalized_coordinates;
        }
        if texture.filter == Filter::Linear && !texture.returns_floats() {
            return Err(Code::InvalidFilterSetting
                .because("only a texture that returns floats can be filtered"));
        }
        Ok(Some(texture))
    }
}

impl Call<'_> {
    fn add_reference(&mut self, module: u64, key: u64, name: u64, role: Role) -> Status {
        let named = self.process.registry.links.named(module, self.client.read_text(name)?);
        self.process.registry.references.insert(key, Reference { named, role });
        Ok(())
    }

    fn reference(&self, key: u64, is_surface: bool) -> Status<Reference> {
        let (code, what) = match is_surface {
            true => (Code::InvalidSurface, "surface"),
            false => (Code::InvalidTexture, "texture"),
        };
        let found = self.process.registry.references.get(&key);
        let found = found.filter(|reference| (reference.role == Role::Surface) == is_surface);
        found.cloned().ok_or_else(|| code.because(format!("that is not a {what} reference")))
    }

    pub fn binding(&mut self, key: u64, is_surface: bool) -> Status<&mut Binding> {
        self.reference(key, is_surface)?;
        Ok(self.process.bindings.entry(key).or_default())
    }

    /// Takes in what the program has written to its `textureReference`.
    fn read_sampler(&mut self, key: u64, binding: &mut Binding) -> Status {
        let [normalized, filter, modes @ ..] = self.client.read::<[u32; 5]>(key)?;
        binding.normalized_coordinates = normalized != 0;
        binding.filter = *FILTERS.get(filter as usize).ok_or(Code::InvalidFilterSetting)?;
        for (mode, number) in binding.address_modes.iter_mut().zip(modes) {
            *mode = *ADDRESS_MODES.get(number as usize).ok_or(Code::InvalidValue)?;
        }
        Ok(())
    }

    fn texture_of(
        &mut self,
        key: u64,
        role: Role,
        mut binding: Binding,
    ) -> Status<Option<Texture>> {
        if let Role::HostTexture { reads_normalized } = role {
            self.read_sampler(key, &mut binding)?;
            binding.reads_normalized = reads_normalized;
            let Format { kind, bits, .. } = binding.format;
            require(
                !reads_normalized || kind == Kind::Float || bits < 32,
                Code::InvalidNormSetting,
            )?;
        }
        binding.texture(&self.gpu)
    }

    fn tell_gpu(&mut self, reference: &Reference, texture: Option<Texture>) -> Status {
        let (module, name) = (self.module(reference.named.module)?, reference.named.name.as_str());
        // The compiler leaves out a reference that no kernel uses.
        if !module.texture_names().contains(&name) {
            return Ok(());
        }
        let told = match texture {
            None => self.gpu.unbind_texture(&module, name),
            Some(array) if reference.role == Role::Surface => {
                self.gpu.bind_surface(&module, name, &array)
            }
            Some(texture) => self.gpu.bind_texture(&module, name, &texture),
        };
        told.map_err(|error| Code::InvalidValue.with(error))
    }

    /// Binds a texture. If that fails, it stays as it was.
    pub fn bind(&mut self, key: u64, memory: Option<Memory>, format: Format) -> Status {
        let reference = self.reference(key, false)?;
        let binding = Binding { memory, format, ..*self.binding(key, false)? };
        // The driver API's filter is set by a call of its own, and need not suit until a launch.
        let unfiltered = Binding { filter: Filter::Point, ..binding };
        let texture = self.texture_of(key, reference.role, unfiltered)?;
        self.tell_gpu(&reference, texture)?;
        *self.binding(key, false)? = binding;
        Ok(())
    }

    /// Brings the textures of a module up to date, for a launch of one of its kernels.
    pub fn refresh_textures(&mut self, module: u64) -> Status {
        for (key, binding) in self.process.bindings.clone() {
            let Ok(reference) = self.reference(key, false) else { continue };
            if reference.named.module == module && binding.memory.is_some() {
                // Programs free memory without unbinding it. That is a fault only if a kernel reads it.
                let texture = self.texture_of(key, reference.role, binding)?;
                if texture.is_none_or(|it| self.room_at(it.pointer.address()) >= it.bytes().max(1))
                {
                    self.tell_gpu(&reference, texture)?;
                }
            }
        }
        Ok(())
    }

    /// The bytes from `address` to the end of its allocation.
    fn room_at(&mut self, address: u64) -> u64 {
        let allocation = self.gpu.driver().allocation_at(address);
        allocation.map_or(0, |(start, bytes)| start + bytes - address)
    }

    /// The aligned address at or before `address`, and their distance, which goes to `report`.
    fn align(&mut self, report: u64, mut address: u64) -> Status<(u64, u64)> {
        if self.process.pinned.holds(address, 1) {
            address = self.device_pointer(address)?;
        }
        if self.room_at(address) == 0 {
            return Err(Code::InvalidValue.because(format!("{address:#x} is not device memory")));
        }
        let offset = address % ALIGNMENT;
        if offset != 0 && report == 0 {
            return Err(Code::InvalidValue.because(format!(
                "a pointer that is not a multiple of {ALIGNMENT} needs a place for its offset"
            )));
        }
        self.client.write_if_wanted(report, offset)?;
        Ok((address - offset, offset))
    }

    /// At most `bytes` from `address` on: programs say "all of it" with a huge size.
    pub fn row(&mut self, report: u64, address: u64, bytes: u64) -> Status<Option<Memory>> {
        if address == 0 {
            return self.client.write_if_wanted(report, 0_u64).map(|()| None);
        }
        let (start, offset) = self.align(report, address)?;
        let bytes = bytes.saturating_add(offset).min(self.room_at(start));
        Ok(Some(Memory::Row { start, offset, bytes }))
    }

    pub fn rows(
        &mut self,
        report: u64,
        address: u64,
        size: [u64; 2],
        pitch: u64,
    ) -> Status<Memory> {
        if !pitch.is_multiple_of(PITCH_ALIGNMENT) {
            return Err(Code::InvalidValue.because(format!(
                "a texture's pitch must be a multiple of {PITCH_ALIGNMENT}, not {pitch}"
            )));
        }
        let (start, offset) = self.align(report, address)?;
        Ok(Memory::Rows { start, offset, size, pitch })
    }
}

fn register_texture(
    call: &mut Call<'_>,
    module: u64,
    host: u64,
    _: u64,
    name: u64,
    _dimensions: u32,
    read_mode: u32,
) -> Status {
    call.add_reference(module, host, name, Role::HostTexture { reads_normalized: read_mode != 0 })
}

fn bind_row(
    call: &mut Call<'_>,
    offset: u64,
    texture: u64,
    address: u64,
    format: u64,
    bytes: u64,
) -> Status {
    let format = Format::from_channels(call.client.read(format)?)?;
    let memory = call.row(offset, address, bytes)?;
    call.bind(texture, memory, format)
}

#[allow(clippy::too_many_arguments, reason = "they are CUDA's")]
fn bind_rows(
    call: &mut Call<'_>,
    offset: u64,
    texture: u64,
    address: u64,
    format: u64,
    width: u64,
    height: u64,
    pitch: u64,
) -> Status {
    let format = Format::from_channels(call.client.read(format)?)?;
    let memory = call.rows(offset, address, [width, height], pitch)?;
    call.bind(texture, Some(memory), format)
}

/// An array has its own format, whatever the call says.
pub fn bind_array(call: &mut Call<'_>, texture: u64, handle: u64) -> Status {
    let array = call.array(handle)?;
    call.bind(texture, Some(Memory::Array { handle, array }), array.format)
}

fn bind_surface(call: &mut Call<'_>, surface: u64, handle: u64) -> Status {
    let (reference, array) = (call.reference(surface, true)?, call.array(handle)?);
    if array.flags & SURFACE_LOAD_STORE == 0 {
        return Err(Code::InvalidValue
            .because("a surface's array must be made with the flag `cudaArraySurfaceLoadStore`"));
    }
    let memory = Some(Memory::Array { handle, array });
    let binding = Binding { memory, format: array.format, ..Binding::default() };
    call.tell_gpu(&reference, binding.texture(&call.gpu)?)?;
    *call.binding(surface, true)? = binding;
    Ok(())
}

fn alignment_offset(call: &mut Call<'_>, found: u64, texture: u64) -> Status {
    match call.binding(texture, false)?.memory {
        Some(Memory::Row { offset, .. } | Memory::Rows { offset, .. }) => {
            call.client.write(found, offset)
        }
        _ => Err(Code::InvalidTextureBinding.into()),
    }
}

fn look_up(call: &mut Call<'_>, found: u64, symbol: u64, is_surface: bool) -> Status {
    let references = call.process.registry.references.iter();
    let known: BTreeMap<u64, Named> =
        references.map(|(&key, reference)| (key, reference.named.clone())).collect();
    let key = call.find_registered(symbol, &known).unwrap_or_default();
    call.reference(key, is_surface)?;
    call.client.write(found, key)
}
