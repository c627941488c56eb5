//! The kernels of `suite.cu`, in SHOC's largest sizes or a slice of them. Every input is one.

use super::{Bench, ensure_correct};
use crate::{ChannelType, Launch, Pointer, Result, Texture, TextureLayout};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Algorithm {
    Product,
    Stencil,
    Forces,
    SparseByRows,
    SparseByColumns,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    algorithm: Algorithm,
    #[serde(default)]
    doubles: bool,
}

/// The work of a launch, and its microseconds.
type Timed = (f64, f64);

impl Suite {
    /// Billions a second of the operations or bytes that SHOC counts.
    pub(super) fn run(&self, bench: &mut Bench) -> Result<f64> {
        let (work, us) = match self.algorithm {
            Algorithm::Product => self.product(bench)?,
            Algorithm::Stencil => self.stencil(bench)?,
            Algorithm::Forces => self.forces(bench)?,
            Algorithm::SparseByRows => self.sparse(bench, true)?,
            Algorithm::SparseByColumns => self.sparse(bench, false)?,
        };
        Ok(work / us / 1000.0)
    }

    fn product(&self, bench: &mut Bench) -> Result<Timed> {
        let side = 16384 / self.bytes();
        let (columns, depth) = ((1 << 21) / side, 1024 / bench.part(8));
        let (a, b) = (self.ones(bench, side * depth)?, self.ones(bench, side * columns)?);
        let c = self.ones(bench, side * columns)?;
        let launch = Launch::new([side / 64, columns / 16], 64).arg(a).arg(b).arg(c);
        let us = self.time(
            bench,
            "product",
            &launch.arg(side).arg(depth),
            side / columns * side / depth,
        )?;
        ensure_correct(
            self.element(bench, c, side * columns - 1)? == f64::from(depth + 1),
            "product",
        )?;
        Ok((2.0 * f64::from(side * columns * depth), us))
    }

    fn stencil(&self, bench: &mut Bench) -> Result<Timed> {
        const SIDE: u32 = 4096;
        const PITCH: u32 = SIDE + 16;
        let rows = SIDE / bench.part(8);
        let (from, to) =
            (self.ones(bench, PITCH * (rows + 2))?, self.zeros(bench, PITCH * (rows + 2))?);
        let launch = Launch::new([SIDE / 256, rows / 8], 256).arg(from).arg(to).arg(PITCH);
        let us = self.time(bench, "smooth", &launch, SIDE / rows)?;
        ensure_correct(self.element(bench, to, rows * PITCH + SIDE)? == 1.0, "smooth")?;
        Ok((11.0 * f64::from(SIDE * rows), us))
    }

    /// SHOC's atoms lie in no order, so their neighbours are as good as random.
    fn forces(&self, bench: &mut Bench) -> Result<Timed> {
        const ATOMS: u32 = 73728;
        let length = 128 / bench.part(8);
        let (atoms, forces) = (self.ones(bench, 4 * ATOMS)?, self.zeros(bench, 4 * ATOMS)?);
        let lists = bench.gpu.upload("lists", &random_indices(ATOMS * length, ATOMS))?;
        let launch = Launch::new(ATOMS / 128, 128).arg(atoms).arg(lists).arg(forces).arg(length);
        let us = self.time(bench, "attract", &launch, 128 / length)?;
        ensure_correct(
            self.element(bench, forces, 4 * ATOMS - 1)? == f64::from(length),
            "attract",
        )?;
        Ok((f64::from(ATOMS * length * (3 * self.bytes() + 4)), us))
    }

    /// One entry in a hundred is set, at random. They are stored row after row, or the first of each
    /// row, then the second, and so on.
    fn sparse(&self, bench: &mut Bench, is_by_rows: bool) -> Result<Timed> {
        const ROWS: u32 = 16384;
        const ENTRIES: u32 = ROWS * ROWS / 100;
        let mut matrix = vec![Vec::new(); ROWS as usize];
        for cell in random_indices(ENTRIES, ROWS * ROWS) {
            matrix[(cell / ROWS) as usize].push(cell % ROWS);
        }
        let step = if is_by_rows { 1 } else { ROWS };
        let (mut columns, mut rows) = (Vec::new(), Vec::new());
        for (number, row) in (0..).zip(&mut matrix) {
            row.sort_unstable();
            let first = if is_by_rows { columns.len() as u32 } else { number };
            rows.push([first, row.len() as u32]);
            for (at, &column) in (first as usize..).step_by(step as usize).zip(&*row) {
                columns.resize(columns.len().max(at + 1), 0);
                columns[at] = column;
            }
        }
        let (module, vector) = (bench.module("suite")?, self.ones(bench, 8 * ROWS)?);
        let mut image = Texture::new(vector, TextureLayout::Array, [ROWS, 1, 0], ChannelType::U32);
        image.channels = self.bytes() / 4;
        bench.gpu.bind_texture(
            &module,
            if self.doubles { "doubles" } else { "singles" },
            &image,
        )?;
        let (entries, out) = (self.ones(bench, columns.len() as u32)?, self.zeros(bench, ROWS)?);
        let launch =
            Launch::new(ROWS / 128, 128).arg(entries).arg(bench.gpu.upload("columns", &columns)?);
        let launch = launch.arg(bench.gpu.upload("rows", &rows)?).arg(out).arg(step);
        let us = bench.time(&module.kernel(&self.name("sparse"))?, &launch)?;
        ensure_correct(self.element(bench, out, 0)? == f64::from(rows[0][1]), "sparse")?;
        Ok((2.0 * f64::from(ENTRIES), us))
    }

    fn bytes(&self) -> u32 {
        if self.doubles { 8 } else { 4 }
    }

    fn name(&self, stem: &str) -> String {
        format!("{stem}_{}", if self.doubles { "double" } else { "float" })
    }

    /// The microseconds of a launch that does one part in `parts` of SHOC's. Its clock starts when the
    /// launch is submitted, except for the sparse matrices.
    fn time(&self, bench: &mut Bench, stem: &str, launch: &Launch, parts: u32) -> Result<f64> {
        let kernel = bench.kernel("suite", &self.name(stem))?;
        Ok(bench.time(&kernel, launch)? + bench.gpu.device().launch_latency_us / f64::from(parts))
    }

    fn zeros(&self, bench: &mut Bench, count: u32) -> Result<Pointer> {
        bench.gpu.allocate("out", u64::from(count * self.bytes()))
    }

    fn ones(&self, bench: &mut Bench, count: u32) -> Result<Pointer> {
        match self.doubles {
            true => bench.gpu.upload("ones", &[1.0_f64].repeat(count as usize)),
            false => bench.gpu.upload("ones", &[1.0_f32].repeat(count as usize)),
        }
    }

    fn element(&self, bench: &mut Bench, array: Pointer, index: u32) -> Result<f64> {
        let at = array.offset(u64::from(index * self.bytes()));
        Ok(if self.doubles {
            bench.gpu.read::<f64>(at, 1)?[0]
        } else {
            bench.gpu.read::<f32>(at, 1)?[0].into()
        })
    }
}

fn random_indices(count: u32, below: u32) -> Vec<u32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    (0..count).map(|_| random.next_u32() % below).collect()
}
