//! Texture and surface instructions. A surface access is an address computation followed by an
//! ordinary access to global memory.

use super::Lowering;
use super::decode::Decoder;
use crate::Feature;
use crate::Type::{self, *};
use crate::alu::AtomicOp;
use crate::diagnostic::{Diagnostic, Result};
use crate::machine::{Access, Caching, Opcode, Operand, Space};
use crate::ptx::ast::Expr;
use crate::texture::{Attribute, Boundary, Geometry, Texture};

const SEPARATE_SAMPLER: Texture = Texture::Unsupported("a separate `.samplerref`");
const FORMATTED_ACCESS: Texture = Texture::Unsupported("a formatted (`.p`) surface access");
const WIDEST_SURFACE_ACCESS: u32 = 16;

impl<'m> Lowering<'m> {
    pub(super) fn texture(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        // OpenCL's driver had images of every kind on every chip.
        if d.opcode.starts_with("su") && !self.ast.is_opencl {
            self.require(Feature::Surfaces, d.mnemonic, "surfaces");
        }
        match d.opcode {
            "tex" | "tld4" => self.fetch(d),
            "txq" | "suq" => self.query(d),
            _ => self.surface_access(d),
        }
    }

    fn fetch(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let geometry = d.must_choose(&Geometry::NAMES)?;
        // A texture has one level, which every level of detail selects.
        let is_mipmapped = d.opcode == "tex" && d.any_of(&["base", "level", "grad"]).is_some();
        let gathered = match d.opcode {
            "tld4" => Some(d.must_choose(&[("r", 0), ("g", 1), ("b", 2), ("a", 3)])?),
            _ => None,
        };
        let is_layered = geometry.is_layered && !self.ast.is_opencl;
        if is_layered || geometry.is_cube || is_mipmapped || gathered.is_some() {
            let what = "layered, cube, gathered or mipmapped textures";
            self.require(Feature::LayeredTextures, d.mnemonic, what);
        }
        d.must_choose(&[("v4", ())])?;
        let element = d.ty(&[U32, S32, F32])?;
        let needs_floats = geometry.is_cube || gathered.is_some();
        let coordinate = d.ty(if needs_floats { &[F32] } else { &[S32, F32] })?;
        let (data, place) = match d.operands {
            [data, Expr::Address(place)] => (data, place),
            [data, Expr::Address(place), ..] if is_mipmapped => (data, place),
            _ => return Err(malformed(d)),
        };
        let operation = match gathered {
            _ if place.len() == 3 => SEPARATE_SAMPLER,
            Some(channel) if geometry == Geometry::PLANE => Texture::Gather(channel),
            Some(_) => return Err(Diagnostic::new("`tld4` gathers only from `.2d` textures")),
            None => Texture::Fetch { geometry, float_coordinates: coordinate == F32 },
        };
        let sources = self.place_in_texture(d, place, geometry, coordinate)?;
        let results = self.scratch(4);
        self.code.emit_guarded(Opcode::Texture(operation), &results, &sources);
        for (target, result) in self.vector(data, 4)?.into_iter().zip(results) {
            self.write_extended(target, element, [Operand::Reg(result), Operand::ZERO])?;
        }
        Ok(())
    }

    fn query(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let operation = if d.flag("force_unnormalized_coords") {
            SEPARATE_SAMPLER
        } else {
            Texture::Query(d.must_choose(&Attribute::NAMES)?)
        };
        d.ty(&[B32])?;
        let [result, Expr::Address(place)] = d.operands else { return Err(malformed(d)) };
        let [reference] = &place[..] else { return Err(malformed(d)) };
        let handle = self.address_value(reference)?[0];
        self.emit_into(result, B32, Opcode::Texture(operation), &[handle])
    }

    fn surface_access(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let is_formatted = d.must_choose(&[("b", false), ("p", true)])?;
        let reduction = if d.opcode == "sured" { Some(reduction(d)?) } else { None };
        let geometry = d.must_choose(&Geometry::NAMES[..5])?;
        let caching = match d.any_of(&["ca", "cg", "cs", "cv", "wb", "wt"]) {
            Some("cg") => Caching::SkipL1,
            Some("cv") => Caching::Volatile,
            _ => Caching::Default,
        };
        let boundaries =
            [("trap", Boundary::Trap), ("clamp", Boundary::Clamp), ("zero", Boundary::Zero)];
        let boundary = d.choose(&boundaries).unwrap_or(Boundary::Trap);
        let (length, element) = match reduction {
            Some(AtomicOp::Add) => (1, d.ty(&[U32, S32, B32, U64])?),
            Some(_) => (1, d.ty(&[U32, S32, B32])?),
            None => (d.vector(), d.ty(&[B8, B16, B32, B64, U32, S32, F32])?),
        };
        let bytes = element.bytes() * length as u32;
        if bytes > WIDEST_SURFACE_ACCESS {
            return Err(Diagnostic::new(format!("`{}` moves {bytes} bytes", d.mnemonic))
                .help(format!("a surface access moves at most {WIDEST_SURFACE_ACCESS}")));
        }
        let (bytes, is_write) = (bytes as u8, d.opcode != "suld");
        let (data, place) = match d.operands {
            [Expr::Address(place), data] if is_write && place.len() == 2 => (data, place),
            [data, Expr::Address(place)] if !is_write && place.len() == 2 => (data, place),
            _ => return Err(malformed(d)),
        };

        let operation = if is_formatted {
            FORMATTED_ACCESS
        } else {
            Texture::SurfaceAddress { geometry, boundary, bytes, is_write }
        };
        let (sources, address) = (self.place_in_texture(d, place, geometry, S32)?, self.scratch(2));
        self.code.emit_guarded(Opcode::Texture(operation), &address, &sources);
        let address: Vec<Operand> = address.into_iter().map(Operand::Reg).collect();
        let access =
            Access { bytes, caching, wide_address: true, ..Access::word(Space::Global, 0) };
        let scalars = self.vector(data, length)?;

        if !is_write {
            let loaded = self.scratch(bytes.div_ceil(4).into());
            self.code.emit_guarded(Opcode::Load(access), &loaded, &address);
            let words: Vec<Operand> = loaded.into_iter().map(Operand::Reg).collect();
            for (index, target) in (0..).zip(scalars) {
                let value = self.code.unpack(&words, index * element.bytes(), element);
                self.write_extended(target, element, value)?;
            }
            return Ok(());
        }
        let mut values = Vec::new();
        for scalar in scalars {
            values.push(self.read_sized(scalar, element, true)?);
        }
        let opcode = match reduction {
            None => Opcode::Store(access),
            Some(AtomicOp::Min) if element == S32 => Opcode::Atomic(access, AtomicOp::MinSigned),
            Some(AtomicOp::Max) if element == S32 => Opcode::Atomic(access, AtomicOp::MaxSigned),
            Some(op) => Opcode::Atomic(access, op),
        };
        if reduction.is_some() {
            self.atomics.insert(self.code.origin.position, d.mnemonic);
        }
        let sources = [address, self.code.pack(&values, element)].concat();
        self.code.emit_guarded(opcode, &[], &sources);
        Ok(())
    }

    /// The handle, layer and coordinates of `[reference, {…}]`. Further coordinates are padding.
    fn place_in_texture(
        &mut self,
        d: &Decoder<'m>,
        place: &'m [Expr],
        geometry: Geometry,
        coordinate: Type,
    ) -> Result<Vec<Operand>> {
        let ([reference, coordinates] | [reference, _, coordinates]) = place else {
            return Err(malformed(d));
        };
        let mut sources = vec![self.address_value(reference)?[0]];
        let layer = geometry.is_layered.then_some(U32);
        let mut scalars = self.scalars(coordinates).into_iter();
        for ty in layer.into_iter().chain(std::iter::repeat_n(coordinate, geometry.axes.into())) {
            sources.push(self.read(scalars.next().ok_or_else(|| malformed(d))?, ty)?[0]);
        }
        Ok(sources)
    }
}

fn reduction(d: &mut Decoder<'_>) -> Result<AtomicOp> {
    use AtomicOp::{Add, And, Max, Min, Or};
    d.must_choose(&[("add", Add), ("min", Min), ("max", Max), ("and", And), ("or", Or)])
}

fn malformed(d: &Decoder<'_>) -> Diagnostic {
    Diagnostic::new(format!("the operands of `{}` are malformed", d.mnemonic))
        .hint("a fetch looks like `tex.2d.v4.f32.f32 {r, g, b, a}, [texture, {x, y}];`")
}
