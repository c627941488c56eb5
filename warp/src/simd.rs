//! Compiles lane loops once for each instruction set, and picks one at run time.
//!
//! A closure inherits the target features of the function that it is written in. So the same
//! source gives the same bits at every level, with wider instructions.
#![allow(unsafe_code)]

use crate::lanes::{LaneMask, Lanes};
use crate::registers::Registers;
use std::{fmt, str::FromStr};

/// How the 32 lanes of a warp are computed. Every level gives the same results, bit for bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// One lane at a time.
    Scalar,
    /// The vectors that every processor of the host's kind has.
    Portable,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512.
    Avx512,
}

const NAMES: [(&str, Simd); 4] = [
    ("scalar", Simd::Scalar),
    ("portable", Simd::Portable),
    ("avx2", Simd::Avx2),
    ("avx512", Simd::Avx512),
];

impl Simd {
    /// The levels that this processor has, slowest first.
    pub fn available() -> Vec<Self> {
        NAMES
            .into_iter()
            .map(|(_, level)| level)
            .filter(|&level| Level::new(level).is_some())
            .collect()
    }

    /// The fastest level that this processor has.
    pub fn best() -> Self {
        Self::available().pop().unwrap_or(Self::Portable)
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].0)
    }
}

impl FromStr for Simd {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = NAMES.into_iter().find(|(known, _)| name.eq_ignore_ascii_case(known));
        found
            .map(|(_, level)| level)
            .ok_or_else(|| "the levels are scalar, portable, avx2 and avx512".into())
    }
}

/// One operation on a warp's registers, given the launch's constants and the active lanes.
pub type WarpFn = Box<dyn Fn(&mut Registers, &[Lanes], LaneMask) + Send + Sync>;

/// An attempt at an access to the block's shared memory, given also whether it is timed.
pub type SharedFn = Box<dyn Fn(&mut Registers, &[Lanes], &mut [u8], bool) -> bool + Send + Sync>;

/// A level that this processor is known to have.
#[derive(Clone, Copy)]
pub struct Level(Simd);

impl Level {
    /// `None` if this processor lacks that level.
    pub fn new(simd: Simd) -> Option<Self> {
        let is_available = match simd {
            Simd::Scalar | Simd::Portable => true,
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => avx2::is_available(),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => avx512::is_available(),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        };
        is_available.then_some(Self(simd))
    }

    #[inline(always)]
    pub fn is_scalar(self) -> bool {
        self.0 == Simd::Scalar
    }

    pub fn has_avx512(self) -> bool {
        self.0 == Simd::Avx512
    }

    /// Runs `body`, which should be marked `#[inline(always)]`, in a function of its own that is
    /// compiled for this level.
    #[inline(always)]
    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        match self.0 {
            // SAFETY: `new` found these instructions on this processor.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => unsafe { avx2::run(body) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => unsafe { avx512::run(body) },
            _ => run_portably(body),
        }
    }

    /// Boxes `body`, which should be marked `#[inline(always)]`, compiled for this level.
    pub fn boxed(
        self,
        body: impl Fn(&mut Registers, &[Lanes], LaneMask) + Send + Sync + 'static,
    ) -> WarpFn {
        match self.0 {
            // SAFETY: `new` found these instructions on this processor, where the box will stay.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => unsafe { avx2::boxed(body) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => unsafe { avx512::boxed(body) },
            _ => Box::new(body),
        }
    }

    /// [`Self::boxed`], for an access to shared memory.
    pub fn boxed_shared(
        self,
        body: impl Fn(&mut Registers, &[Lanes], &mut [u8], bool) -> bool + Send + Sync + 'static,
    ) -> SharedFn {
        match self.0 {
            // SAFETY: `new` found these instructions on this processor, where the box will stay.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => unsafe { avx2::boxed_shared(body) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => unsafe { avx512::boxed_shared(body) },
            _ => Box::new(body),
        }
    }
}

/// The top bit of each lane, whose other bits are the same. The optimiser does not find this itself.
#[inline(always)]
pub fn top_bits(lanes: &Lanes) -> u32 {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m128i, _mm_movemask_epi8, _mm_packs_epi16, _mm_packs_epi32};
        let [low, high]: [[__m128i; 4]; 2] = bytemuck::cast(lanes.0);
        // SAFETY: these are SSE2, which every x86-64 processor has.
        let half = |[a, b, c, d]: [__m128i; 4]| unsafe {
            _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(a, b), _mm_packs_epi32(c, d))) as u32
        };
        half(low) | half(high) << 16
    }
    #[cfg(not(target_arch = "x86_64"))]
    (0..crate::WARP_SIZE).fold(0, |bits, lane| bits | lanes[lane] & (1 << lane))
}

/// A bit for each of `bytes` that is `wanted`.
#[inline(always)]
pub fn equal_bytes(bytes: &[u8; 16], wanted: u8) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: these are SSE2, which every x86-64 processor has.
    unsafe {
        use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};
        _mm_movemask_epi8(_mm_cmpeq_epi8(bytemuck::cast(*bytes), _mm_set1_epi8(wanted as i8)))
            as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    (0..16).fold(0, |bits, at| bits | u32::from(bytes[at] == wanted) << at)
}

/// Starts to bring the first and last of `bytes` into the host's cache.
#[inline(always)]
pub fn prefetch(bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    for byte in [bytes.first(), bytes.last()].into_iter().flatten() {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: this is SSE, which every x86-64 processor has, and it reads nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = bytes;
}

#[inline(never)]
fn run_portably<R>(body: impl FnOnce() -> R) -> R {
    body()
}

macro_rules! instruction_set {
    ($name:ident: $($feature:tt),+) => {
        #[cfg(target_arch = "x86_64")]
        mod $name {
            use super::{LaneMask, Lanes, Registers, SharedFn, WarpFn};

            pub fn is_available() -> bool {
                $(std::arch::is_x86_feature_detected!($feature))&&+
            }

            #[inline(never)]
            $(#[target_feature(enable = $feature)])+
            pub fn run<R>(body: impl FnOnce() -> R) -> R {
                body()
            }

            $(#[target_feature(enable = $feature)])+
            pub fn boxed(body: impl Fn(&mut Registers, &[Lanes], LaneMask) + Send + Sync + 'static) -> WarpFn {
                Box::new(move |registers, constants, mask| body(registers, constants, mask))
            }

            $(#[target_feature(enable = $feature)])+
            pub fn boxed_shared(
                body: impl Fn(&mut Registers, &[Lanes], &mut [u8], bool) -> bool + Send + Sync + 'static,
            ) -> SharedFn {
                Box::new(move |registers, constants, shared, is_timed| body(registers, constants, shared, is_timed))
            }
        }
    };
}

instruction_set!(avx2: "avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt");
instruction_set!(avx512: "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "bmi1", "bmi2", "lzcnt", "popcnt");
