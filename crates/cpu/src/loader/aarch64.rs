//! The relocations of aarch64's small code model.

use object::elf;

use super::{Error, LINK_JUMP_BYTES, ensure, field, within_reach};

pub const MACHINE: elf::Machine = elf::EM_AARCH64;
/// `ldr x16, . + 8` and `br x16`. The calling convention leaves that register to linkers.
pub const LINK_JUMP: [u8; LINK_JUMP_BYTES] = [0x50, 0, 0, 0x58, 0, 0x02, 0x1f, 0xd6];
/// `adrp` counts in these pages, whatever size the system's have.
const PAGE_BITS: u32 = 12;

pub fn is_call(kind: elf::RelocationType) -> bool {
    matches!(kind, elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26)
}

pub fn reads_got(kind: elf::RelocationType) -> bool {
    matches!(kind, elf::R_AARCH64_ADR_GOT_PAGE | elf::R_AARCH64_LD64_GOT_LO12_NC)
}

/// Makes the field at the start of `place`, which is at its final address, refer to `target`.
pub fn relocate(kind: elf::RelocationType, place: &mut [u8], target: i64) -> Result<(), Error> {
    let here = place.as_ptr().addr() as i64;
    let distance = target.wrapping_sub(here);
    match kind {
        elf::R_AARCH64_ABS64 => *field(place)? = target.to_le_bytes(),
        elf::R_AARCH64_PREL64 => *field(place)? = distance.to_le_bytes(),
        elf::R_AARCH64_PREL32 => *field(place)? = (within_reach(distance, 32)? as i32).to_le_bytes(),
        _ if is_call(kind) => set_bits(place, 0, 26, within_reach(distance >> 2, 26)?)?,
        elf::R_AARCH64_ADR_PREL_PG_HI21 | elf::R_AARCH64_ADR_GOT_PAGE => {
            let pages = within_reach((target >> PAGE_BITS) - (here >> PAGE_BITS), 21)?;
            set_bits(place, 29, 2, pages)?;
            set_bits(place, 5, 19, pages >> 2)?;
        }
        _ => {
            let (offset, unit) = (target & ((1 << PAGE_BITS) - 1), offset_unit(kind)?);
            ensure(offset % unit == 0, "a symbol is not aligned for its use")?;
            set_bits(place, 10, PAGE_BITS, offset / unit)?;
        }
    }
    Ok(())
}

/// Loads and stores count their offset within a page in units of their size.
fn offset_unit(kind: elf::RelocationType) -> Result<i64, Error> {
    Ok(match kind {
        elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => 1,
        elf::R_AARCH64_LDST16_ABS_LO12_NC => 2,
        elf::R_AARCH64_LDST32_ABS_LO12_NC => 4,
        elf::R_AARCH64_LDST64_ABS_LO12_NC | elf::R_AARCH64_LD64_GOT_LO12_NC => 8,
        elf::R_AARCH64_LDST128_ABS_LO12_NC => 16,
        other => return Err(Error(format!("unsupported relocation {other:?}"))),
    })
}

/// Replaces `count` bits of an instruction, from bit `first` up.
fn set_bits(place: &mut [u8], first: u32, count: u32, value: i64) -> Result<(), Error> {
    let (instruction, mask) = (field(place)?, ((1 << count) - 1) << first);
    *instruction = (u32::from_le_bytes(*instruction) & !mask | (value as u32) << first & mask).to_le_bytes();
    Ok(())
}
