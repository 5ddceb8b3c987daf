//! The relocations of x86-64.

use object::elf;

use super::{Error, LINK_JUMP_BYTES, field, within_reach};

pub const MACHINE: elf::Machine = elf::EM_X86_64;
/// `jmp [rip + 2]`, and padding.
pub const LINK_JUMP: [u8; LINK_JUMP_BYTES] = [0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc];

pub fn is_call(kind: elf::RelocationType) -> bool {
    kind == elf::R_X86_64_PLT32
}

pub fn reads_got(kind: elf::RelocationType) -> bool {
    matches!(kind, elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX)
}

/// Makes the field at the start of `place`, which is at its final address, refer to `target`.
pub fn relocate(kind: elf::RelocationType, place: &mut [u8], target: i64) -> Result<(), Error> {
    let distance = target.wrapping_sub(place.as_ptr().addr() as i64);
    match kind {
        elf::R_X86_64_64 => *field(place)? = target.to_le_bytes(),
        elf::R_X86_64_PC64 => *field(place)? = distance.to_le_bytes(),
        _ if kind == elf::R_X86_64_PC32 || is_call(kind) || reads_got(kind) => {
            *field(place)? = (within_reach(distance, 32)? as i32).to_le_bytes();
        }
        other => return Err(Error(format!("unsupported relocation {other:?}"))),
    }
    Ok(())
}
