//! The pointers and integers within a kernel's struct arguments. SYCL passes nearly everything that way.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Layout, Place, Type, TypeKind, Value};
use bulkhead_protocol::signature::{Argument, ArgumentKind};

/// Each costs every launch a little. Further fields work too, but nothing is known of them.
const MOST_POINTERS: usize = 48;
const MOST_INTEGERS: usize = 48;
/// A longer array of integers is a table, and not a list of sizes.
const LONGEST_ARRAY: u64 = 8;

pub fn of(kernel: Value, arguments: &[Argument], layout: Layout) -> Vec<Argument> {
    let mut search = Search { layout, fields: Vec::new(), room: [MOST_INTEGERS, MOST_POINTERS] };
    for (index, argument) in (0..).zip(arguments) {
        if let Some(ty) = kernel.attribute_type(Place::Parameter(index), "byval") {
            search.visit(ty, argument.offset);
        }
    }
    search.fields
}

struct Search {
    layout: Layout,
    fields: Vec<Argument>,
    /// For integers, and for pointers.
    room: [usize; 2],
}

impl Search {
    fn visit(&mut self, ty: Type, offset: u32) {
        let bytes = self.layout.size(ty) as u32;
        let kind = match ty.kind() {
            TypeKind::Struct => {
                return (0..ty.member_count() as u32).for_each(|index| {
                    self.visit(ty.member(index), offset + self.layout.offset(ty, index) as u32)
                });
            }
            TypeKind::Array => {
                let (element, count) = (ty.member(0), ty.member_count());
                // SPIR-V writes padding as bytes.
                let is_padding = element.is_integer() && element.bits() == 8;
                let most = if element.holds_pointer() { MOST_POINTERS as u64 } else { LONGEST_ARRAY };
                let has_room = self.room[0] > 0 || self.room[1] > 0 && element.holds_pointer();
                for index in 0..if count <= most && !is_padding && has_room { count as u32 } else { 0 } {
                    self.visit(element, offset + index * self.layout.size(element) as u32);
                }
                return;
            }
            TypeKind::Pointer
                if matches!(ty.address_space(), space::GLOBAL | space::CONSTANT | space::GENERIC) =>
            {
                ArgumentKind::Global
            }
            TypeKind::Integer if ty.bits() == 8 * bytes && bytes <= 8 => ArgumentKind::Value,
            _ => return,
        };
        let room = &mut self.room[usize::from(kind == ArgumentKind::Global)];
        if *room > 0 {
            *room -= 1;
            self.fields.push(Argument { kind, offset, bytes, info: None });
        }
    }
}
