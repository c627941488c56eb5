//! Device code: the fat binaries that a program registers as it starts, and the driver API's modules.

use super::Call;
use super::calls::Api;
use super::launches::Function;
use super::linking::Links;
use super::resources::Resource;
use super::status::{Code, Status, require};
use crate::server::new_handle;
use fermisim_isa::Symbol;
use fermisim_isa::limits::MODULE_BYTES;
use fermisim_sim::driver::TRY_WHAT_IF;
use fermisim_sim::{Device, Error, ErrorKind, Gpu, Module};
use fermisim_toolchain::fatbin;
use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

/// What compilers put before a pointer to a fat binary.
const WRAPPER_MAGIC: u32 = 0x4662_43b1;

/// A kernel, variable or texture, by its module's handle and its name.
#[derive(Clone)]
pub struct Named {
    pub module: u64,
    pub name: String,
}

#[derive(Default)]
pub struct Registry {
    /// The fat binaries, by the address of their wrappers, in the order in which they came.
    images: Vec<(u64, Status<Arc<[u8]>>)>,
    pub links: Links,
    loaded: BTreeMap<u64, Status<Module>>,
    /// The kernels, by the address of the host's stub or by the driver API's handle.
    pub functions: BTreeMap<u64, Function>,
    /// The driver API's handles of kernels, so that asking twice gives the same one.
    function_handles: BTreeMap<(u64, String), u64>,
    /// The device's variables, by the address of the host variable that stands for each.
    pub variables: BTreeMap<u64, Named>,
    /// The managed ones that have yet to be registered, by fat binary and name.
    managed_symbols: BTreeMap<(u64, String), Symbol>,
    /// Textures and surfaces, by the address of the host's structure or the driver API's handle.
    pub references: BTreeMap<u64, super::textures::Reference>,
}

pub fn register(api: &mut Api) {
    api.add("__cudaRegisterFatBinary", register_image);
    api.add("__cudaRegisterFunction", register_function);
    api.add("__cudaRegisterVar", register_variable);
    api.add("__cudaRegisterManagedVar", register_managed_pointer);
    api.add("cuModuleLoad", load_file);
    api.add("cuModuleLoadData cuModuleLoadFatBinary", load_data);
    api.add("cuModuleLoadDataEx", load_with_options);
    api.add("cuModuleUnload", unload);
    api.add("cuModuleGetFunction", function);
}

impl Registry {
    /// What a forked process knows from the start.
    pub fn inherited(&self) -> Self {
        let Self { images, functions, variables, .. } = self;
        let (images, functions, variables) = (images.clone(), functions.clone(), variables.clone());
        Self {
            images,
            functions,
            variables,
            links: self.links.clone(),
            references: self.references.clone(),
            ..Self::default()
        }
    }

    /// A fat binary is loaded again when it is next needed.
    pub fn unload(&mut self, gpu: &mut Gpu, handle: u64) -> Status {
        match self.loaded.remove(&handle).ok_or(Code::InvalidResourceHandle)? {
            Ok(module) => Ok(gpu.driver().unload(&module)?),
            Err(_) => Ok(()),
        }
    }

    /// The fat binary that the program has registered as `handle`.
    pub fn image(&self, handle: u64) -> Option<&[u8]> {
        self.images.iter().find(|(known, _)| *known == handle)?.1.as_deref().ok()
    }

    pub fn forget_preferences(&mut self) {
        self.functions.values_mut().for_each(|function| function.cache_preference = 0);
    }
}

impl Call<'_> {
    /// Loading waits for the device, so all fat binaries are loaded when the first is needed.
    pub fn module(&mut self, handle: u64) -> Status<Module> {
        let Registry { images, loaded, .. } = &self.process.registry;
        if !loaded.contains_key(&handle) && images.iter().any(|(known, _)| *known == handle) {
            self.synchronize_implicitly()?;
            let context = self.context()?;
            for (handle, image) in self.process.registry.images.clone() {
                if !self.process.registry.loaded.contains_key(&handle) {
                    let module = match self.process.registry.links.module(handle) {
                        Some(linked) => {
                            linked.and_then(|ptx| self.load(handle, None, ptx.as_bytes()))
                        }
                        None => image.and_then(|image| self.load(handle, None, &image)),
                    };
                    self.process.registry.loaded.insert(handle, module);
                }
                self.process.resources.entry(Resource::Module(handle)).or_insert(context);
            }
        }
        self.process.registry.loaded.get(&handle).ok_or(Code::InvalidResourceHandle)?.clone()
    }

    /// A fat binary, a wrapper of one, or PTX text.
    fn read_image(&mut self, mut address: u64) -> Status<Vec<u8>> {
        if self.client.read::<u32>(address)? == WRAPPER_MAGIC {
            address = self.client.read(address + 8)?;
        }
        match fatbin::total_length(&self.client.read::<[u8; 16]>(address)?) {
            Some(bytes @ ..0x4000_0000) => self.client.read_many(address, bytes as usize),
            Some(_) => Err(Code::InvalidKernelImage.because("the fat binary is over 1 GiB")),
            None => self.client.read_text(address).map(String::into_bytes),
        }
    }

    fn add_module(&mut self, made: u64, name: Option<&str>, image: &[u8]) -> Status {
        let context = self.context()?;
        self.synchronize_implicitly()?;
        let handle = new_handle();
        let module = self.load(handle, name, image)?;
        self.process.resources.insert(Resource::Module(handle), context);
        self.process.registry.loaded.insert(handle, Ok(module));
        self.client.write(made, handle)
    }

    fn load(&mut self, handle: u64, name: Option<&str>, image: &[u8]) -> Status<Module> {
        let ptx = ptx_of(image, self.gpu.device())?;
        if self.gpu.device().managed_memory && has_managed_variables(ptx.as_bytes()) {
            self.prepare_managed_memory()?;
        }
        let (managed, window) = (&mut self.process.managed, &mut *self.server.window.lock());
        let mut place =
            |gpu: &mut Gpu, symbol: &Symbol| managed.variable(handle, symbol, gpu, window);
        let loaded = self.gpu.driver().load(name.unwrap_or("PTX"), &ptx, &mut place);
        loaded.map_err(|error| match error.kind() {
            ErrorKind::Input => Code::InvalidPtx.with(error),
            _ if error.remedy() == Some(TRY_WHAT_IF) => Code::NoKernelImageForDevice.with(error),
            _ => Code::MemoryAllocation.with(error),
        })
    }
}

fn ptx_of(image: &[u8], device: &Device) -> Status<String> {
    if fatbin::total_length(image).is_some() {
        fatbin::ptx_for(image, device.reported_capability()).map_err(|error| {
            Code::NoKernelImageForDevice.with(Error::input(error.message).help(error.help))
        })
    } else if image.starts_with(b"\x7fELF") {
        let error = Error::input("the module is a cubin, and machine code is not simulated");
        Err(Code::NoKernelImageForDevice.with(error.hint("compile it with `-ptx`")))
    } else {
        Ok(String::from_utf8_lossy(image).into_owned())
    }
}

fn has_managed_variables(image: &[u8]) -> bool {
    memchr::memmem::find(image, b"(.managed)").is_some()
}

/// `base` and `file` tell which program or shared library the fat binary is in.
fn register_image(call: &mut Call<'_>, wrapper: u64, base: u64, file: u64) -> Status {
    let image: Status<Arc<[u8]>> = call.read_image(wrapper).map(Arc::from);
    // A library that was unloaded may have had the same address.
    call.process.resources.remove(&Resource::Module(wrapper));
    let registry = &mut call.process.registry;
    registry.loaded.remove(&wrapper);
    registry.images.retain(|(other, _)| *other != wrapper);
    registry.links.forget(wrapper);
    if let Some(bytes) = image.as_ref().ok().filter(|bytes| has_managed_variables(bytes))
        && let Ok(parsed) = fermisim_isa::Module::parse(&ptx_of(bytes, call.gpu.device())?)
    {
        let defined = parsed.symbols().iter().filter(|symbol| symbol.space.is_some());
        for symbol in defined.filter(|symbol| symbol.managed_at.is_some()) {
            registry.managed_symbols.insert((wrapper, symbol.name.clone()), symbol.clone());
        }
    }
    if let Some(bytes) = image.as_ref().ok().filter(|bytes| fatbin::is_relocatable(bytes)) {
        let binary = (base, call.client.read_text(file)?);
        if registry.links.add(binary, wrapper, ptx_of(bytes, call.gpu.device())) != wrapper {
            return Ok(());
        }
    }
    registry.images.push((wrapper, image));
    Ok(())
}

fn register_function(call: &mut Call<'_>, module: u64, stub: u64, _: u64, name: u64) -> Status {
    let named = call.process.registry.links.named(module, call.client.read_text(name)?);
    call.process.registry.functions.insert(stub, Function::new(named));
    Ok(())
}

fn register_variable(call: &mut Call<'_>, module: u64, stand_in: u64, _: u64, name: u64) -> Status {
    let name = call.client.read_text(name)?;
    let managed = call.process.registry.managed_symbols.remove(&(module, name.clone()));
    let named = call.process.registry.links.named(module, name);
    call.process.registry.variables.insert(stand_in, named.clone());
    // The host can use a managed variable before any call, and so before its module is loaded.
    if let Some(symbol) = managed {
        call.share_variable(named.module, &Symbol { name: named.name, ..symbol }, stand_in)?;
    }
    Ok(())
}

/// nvcc's host code reaches a managed variable through a pointer, which this sets.
fn register_managed_pointer(
    call: &mut Call<'_>,
    module: u64,
    pointer: u64,
    _: u64,
    name: u64,
) -> Status {
    call.process.uses_runtime_api = true;
    let name = call.client.read_text(name)?;
    let address = call.module(module)?.symbol(&name)?.0.address();
    call.process.registry.variables.insert(address, Named { module, name });
    call.client.write(pointer, address)
}

fn load_file(call: &mut Call<'_>, made: u64, path: u64) -> Status {
    let (path, mut image) = (call.client.read_text(path)?, Vec::new());
    std::fs::File::open(call.peer.folder().join(&path))
        .and_then(|file| file.take(MODULE_BYTES as u64 + 1).read_to_end(&mut image))
        .map_err(|error| Code::FileNotFound.because(format!("cannot read `{path}`: {error}")))?;
    call.add_module(made, Some(&path), &image)
}

fn load_data(call: &mut Call<'_>, made: u64, image: u64) -> Status {
    let image = call.read_image(image)?;
    call.add_module(made, None, &image)
}

/// Fills in the logs that the options ask for. The others tune an assembler that we do not have.
fn load_with_options(
    call: &mut Call<'_>,
    made: u64,
    image: u64,
    count: u32,
    options: u64,
    values: u64,
) -> Status {
    const INFO_LOG: u32 = 3;
    const ERROR_LOG: u32 = 5;
    require(count <= 64, Code::InvalidValue)?;
    let options: Vec<u32> = call.client.read_many(options, count as usize)?;
    let given: Vec<u64> = call.client.read_many(values, count as usize)?;
    let status = load_data(call, made, image);
    let problem = status.as_ref().err().and_then(|failure| failure.reason.as_ref());
    for (log, text) in
        [(INFO_LOG, String::new()), (ERROR_LOG, problem.map(Error::to_string).unwrap_or_default())]
    {
        let place = |option: u32| options.iter().position(|&other| other == option);
        if let (Some(buffer), Some(size)) = (place(log), place(log + 1))
            && let room @ 1.. = given[size] as u32 as usize
        {
            call.client.write_text(given[buffer], &text, room)?;
            call.client.write(values + 8 * size as u64, text.len().min(room - 1) as u64)?;
        }
    }
    status
}

fn unload(call: &mut Call<'_>, handle: u64) -> Status {
    call.synchronize()?;
    call.release(Resource::Module(handle))
}

fn function(call: &mut Call<'_>, made: u64, module: u64, name: u64) -> Status {
    let (name, loaded) = (call.client.read_text(name)?, call.module(module)?);
    require(loaded.kernel_names().contains(&name.as_str()), Code::SymbolNotFound)?;
    loaded.kernel(&name).map_err(|error| Code::InvalidDeviceFunction.with(error))?;
    let Registry { functions, function_handles, .. } = &mut call.process.registry;
    let handle = *function_handles.entry((module, name.clone())).or_insert_with(new_handle);
    functions.entry(handle).or_insert_with(|| Function::new(Named { module, name }));
    call.client.write(made, handle)
}
