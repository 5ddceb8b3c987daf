//! The names of built-ins, as SPIR 1.2 mangles them and as today's Clang does.

use bulkhead_builtins::find;

const IMAGES: [(&str, &str); 8] = [
    ("11ocl_image1d", "image1d"),
    ("16ocl_image1darray", "image1d_array"),
    ("17ocl_image1dbuffer", "image1d_buffer"),
    ("11ocl_image2d", "image2d"),
    ("16ocl_image2darray", "image2d_array"),
    ("16ocl_image2ddepth", "image2d_depth"),
    ("21ocl_image2darraydepth", "image2d_array_depth"),
    ("11ocl_image3d", "image3d"),
];

/// The library's name for a function that it does not know as `old`, if it has one.
pub fn modern(old: &str, is_32_bit: bool) -> Option<String> {
    if find(old).is_some() {
        return None;
    }
    let rest = old.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
    let (name, parameters) = rest.split_at_checked(length.parse().ok()?)?;
    let mut parameters = with_image_access(name, &with_qualifiers_last(parameters));
    if is_32_bit {
        parameters = with_wide_sizes(name, &parameters)?;
    }
    // The aligned loads and stores of a single half are gone, since they were the same as the plain ones.
    let names = [name.to_owned(), name.replacen("a_half", "_half", 1)];
    names.iter().map(|name| format!("_Z{}{name}{parameters}", name.len())).find(|new| find(new).is_some())
}

/// `const` and `volatile` used to come before the address space.
fn with_qualifiers_last(parameters: &str) -> String {
    let mut text = parameters.to_owned();
    for qualifiers in ["VK", "K", "V"] {
        for space in 1..=4 {
            text = text.replace(&format!("P{qualifiers}U3AS{space}"), &format!("PU3AS{space}{qualifiers}"));
        }
    }
    text
}

/// Image types now say how they are accessed. They also count as a type to which `S_` may refer back.
fn with_image_access(name: &str, parameters: &str) -> String {
    let access = if name.starts_with("write_") { "wo" } else { "ro" };
    let renamed = IMAGES.iter().find_map(|(old, kind)| {
        let (rest, new) = (parameters.strip_prefix(old)?, format!("ocl_{kind}_{access}"));
        Some(format!("{}{new}{}", new.len(), rest.replace("S_", "S0_")))
    });
    renamed.unwrap_or_else(|| parameters.to_owned())
}

/// In a 32-bit module, `size_t` is mangled as `uint`.
fn with_wide_sizes(name: &str, parameters: &str) -> Option<String> {
    let (before, sizes, after) = match name {
        "prefetch" => (parameters.strip_suffix('j')?, "m", ""),
        "async_work_group_copy" => (parameters.strip_suffix("j9ocl_event")?, "m", "9ocl_event"),
        "async_work_group_strided_copy" => (parameters.strip_suffix("jj9ocl_event")?, "mm", "9ocl_event"),
        _ if name.starts_with("vload") || name.starts_with("vstore") => {
            parameters.split_once("jP").map(|(before, after)| (before, "mP", after))?
        }
        _ => (parameters, "", ""),
    };
    Some([before, sizes, after].concat())
}
