//! What a processor can do, and at what price. Nothing else in this crate knows an instruction set by name.

use bulkhead_protocol::code::Isa;

/// How well a processor stores some lanes of a vector and leaves the others alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Support {
    Missing,
    /// Worth a test for a full mask first: AVX2's masked stores take dozens of cycles on AMD's cores.
    Slow,
    Fast,
}

/// The instruction that estimates `1 / sqrt(x)`.
#[derive(Clone, Copy)]
pub enum RsqrtEstimate {
    Sse,
    Avx512,
    Neon,
}

/// Rough counts of cycles, good only for comparing ways to run the same code.
pub struct Costs {
    /// Arithmetic on one register.
    pub operation: f64,
    /// Arithmetic on counters and addresses, most of which folds into the accesses.
    pub indexing: f64,
    pub scalar_division: f64,
    /// For one register.
    pub vector_division: f64,
    pub load: f64,
    pub store: f64,
    /// How many scalar accesses one register of a window is worth: as it lies, and if it has to be shuffled.
    pub plain_window: f64,
    pub shuffled_window: f64,
    pub stride_test: f64,
    /// These are for each lane.
    pub gather: f64,
    pub scatter: f64,
    pub spaced: f64,
    pub table: f64,
    pub serial: f64,
    pub call: f64,
    pub plain_atomic: f64,
    pub locked_atomic: f64,
    /// The wait for a load whose address comes from the last one.
    pub dependent_load: f64,
    /// The wait for one lane's store, when all lanes' lines compete for one set of the cache.
    pub conflict_miss: f64,
}

/// Fitted on AMD's and Intel's server cores. Arm's cores borrow it until they have been timed.
const OUT_OF_ORDER_X86: Costs = Costs {
    operation: 0.5,
    indexing: 0.25,
    scalar_division: 4.0,
    vector_division: 8.0,
    load: 0.5,
    store: 1.0,
    plain_window: 2.0,
    shuffled_window: 3.0,
    stride_test: 4.0,
    gather: 2.0,
    scatter: 2.5,
    spaced: 1.2,
    table: 0.5,
    serial: 2.0,
    call: 1.0,
    plain_atomic: 2.0,
    locked_atomic: 10.0,
    dependent_load: 8.0,
    conflict_miss: 10.0,
};

#[derive(Clone, Copy)]
pub struct Target {
    /// The instruction set that choices are made for.
    planned: Isa,
    /// The one that runs the code. It differs only when one machine tests the choices for another.
    actual: Isa,
    pub costs: &'static Costs,
}

impl Target {
    pub fn new(actual: Isa, plan_for: Option<Isa>) -> Self {
        Self { planned: plan_for.unwrap_or(actual), actual, costs: &OUT_OF_ORDER_X86 }
    }

    pub fn vector_bytes(self) -> u32 {
        self.planned.vector_bytes()
    }

    /// The number of vector registers.
    pub fn registers(self) -> u32 {
        if matches!(self.planned, Isa::Avx512 | Isa::Neon) { 32 } else { 16 }
    }

    /// Whether masks have registers of their own, and nearly every instruction takes one at no cost.
    pub fn has_predication(self) -> bool {
        self.planned == Isa::Avx512
    }

    pub fn masked_load(self, element_bytes: u64) -> bool {
        self.masked_store(element_bytes) != Support::Missing
    }

    pub fn masked_store(self, element_bytes: u64) -> Support {
        match (self.planned, element_bytes) {
            (Isa::Avx2, 4 | 8) => Support::Slow,
            (Isa::Avx512, ..=8) => Support::Fast,
            _ => Support::Missing,
        }
    }

    pub fn gather(self, element_bytes: u64) -> bool {
        matches!((self.planned, element_bytes), (Isa::Avx2 | Isa::Avx512, 4 | 8))
    }

    pub fn scatter(self, element_bytes: u64) -> bool {
        matches!((self.planned, element_bytes), (Isa::Avx512, 4 | 8))
    }

    /// The most words that a table of such elements may have, for permutations to beat a gather.
    pub fn table_words(self, lanes: u32, element_bytes: u64) -> Option<u64> {
        match (self.planned, lanes, element_bytes) {
            (Isa::Avx2 | Isa::Avx512, 8, 4) | (Isa::Avx512, 16, 4) => Some(32),
            // Four registers hold a byte for every byte.
            (Isa::Avx512, 16, 1 | 2) => Some(64),
            _ => None,
        }
    }

    /// The intrinsic that permutes so many words, if the processor that runs the code has one.
    pub fn permute(self, lanes: u32) -> Option<&'static str> {
        match (self.actual, lanes) {
            (Isa::Avx2 | Isa::Avx512, 8) => Some("llvm.x86.avx2.permd"),
            (Isa::Avx512, 16) => Some("llvm.x86.avx512.permvar.si.512"),
            _ => None,
        }
    }

    /// Whether one instruction computes any function of three bits, on vectors of this form.
    pub fn has_ternary_logic(self, element_bits: u32, lanes: u32) -> bool {
        self.planned == Isa::Avx512 && matches!((element_bits, lanes), (32, 8 | 16) | (64, 4 | 8))
    }

    /// The intrinsic for that, if the processor that runs the code has it.
    pub fn ternary_logic(self, element_bits: u32, lanes: u32) -> Option<String> {
        let element = if element_bits == 32 { "d" } else { "q" };
        (self.actual == Isa::Avx512)
            .then(|| format!("llvm.x86.avx512.pternlog.{element}.{}", element_bits * lanes))
    }

    /// The intrinsic that makes the processor idle for some dozens of cycles, and its argument.
    pub fn pause(self) -> (&'static str, Option<i64>) {
        if self.actual == Isa::Neon { ("llvm.aarch64.isb", Some(15)) } else { ("llvm.x86.sse2.pause", None) }
    }

    /// The instruction and its most lanes. Results depend on it, so it never follows the plan.
    pub fn rsqrt_estimate(self) -> (RsqrtEstimate, u32) {
        let instruction = match self.actual {
            Isa::Neon => RsqrtEstimate::Neon,
            Isa::Sse42 | Isa::Avx2 => RsqrtEstimate::Sse,
            Isa::Avx512 => RsqrtEstimate::Avx512,
        };
        (instruction, self.actual.vector_bytes() / 4)
    }
}
