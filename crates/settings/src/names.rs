//! Instruction sets and rungs, as settings, the command and stored files spell them.

use bulkhead_protocol::code::{Isa, Rung};

const ISA_NAMES: [(&str, Isa); 4] =
    [("aarch64", Isa::Neon), ("sse4.2", Isa::Sse42), ("avx2", Isa::Avx2), ("avx512", Isa::Avx512)];

pub fn parse_isa(name: &str) -> Option<Isa> {
    ISA_NAMES.iter().find(|known| known.0.eq_ignore_ascii_case(name)).map(|known| known.1)
}

pub fn isa_name(isa: Isa) -> &'static str {
    ISA_NAMES.iter().find(|known| known.1 == isa).map_or("unknown", |known| known.0)
}

pub const RUNGS: [Rung; 3] = [Rung::Full, Rung::Narrow, Rung::Plain];

pub fn rung_name(rung: Rung) -> &'static str {
    match rung {
        Rung::Full => "full",
        Rung::Narrow => "narrow",
        Rung::Plain => "plain",
    }
}

pub fn parse_rung(name: &str) -> Option<Rung> {
    RUNGS.into_iter().find(|rung| rung_name(*rung) == name)
}
