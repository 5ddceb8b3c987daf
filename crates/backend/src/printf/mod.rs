//! OpenCL C's `printf`. A launch's output is gathered call by call, and written when the kernel ends.

mod conversion;
mod number;

use std::ffi::{CStr, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice;

use bulkhead_os::sync::Mutex;
use bulkhead_os::{c_text, streams};
use bulkhead_protocol::abi::{Launch, PrintfArgument};

use conversion::{Conversion, take_while};

/// Output past this size is written early rather than lost.
pub const BUFFER_BYTES: usize = 1 << 20;

/// What [`Launch::printf_sink`] points to. Dropping it writes what is left.
#[derive(Default)]
pub struct Sink(Mutex<Vec<u8>>);

impl Sink {
    pub fn push(&self, text: &[u8]) {
        let mut pending = self.0.lock();
        pending.extend_from_slice(text);
        if pending.len() >= BUFFER_BYTES {
            streams::write_output(&pending);
            pending.clear();
        }
    }
}

impl Drop for Sink {
    fn drop(&mut self) {
        streams::write_output(self.0.get_mut());
    }
}

/// The function behind [`bulkhead_protocol::abi::PRINTF_SYMBOL`].
///
/// # Safety
/// The arguments are as the launch ABI describes them, and the launch's sink is a [`Sink`].
pub unsafe extern "C" fn printf(
    launch: *const Launch,
    format: *const c_char,
    arguments: *const PrintfArgument,
    count: u32,
) -> c_int {
    let printed = catch_unwind(AssertUnwindSafe(|| {
        let mut text = Vec::new();
        // SAFETY: the caller's promise. Without arguments, their address may be anything.
        unsafe {
            let format = (!format.is_null()).then(|| CStr::from_ptr(format))?;
            let arguments = if count == 0 { &[] } else { slice::from_raw_parts(arguments, count as usize) };
            let complete = render(format.to_bytes(), arguments, &mut text);
            (*(*launch).printf_sink.cast::<Sink>()).push(&text);
            complete
        }
    }));
    if matches!(printed, Ok(Some(()))) { 0 } else { -1 }
}

/// A directive that is malformed or lacks a fitting argument is printed as it stands, and makes the result `None`.
///
/// # Safety
/// Each argument points to its elements, and a pointer given to `%s` is null or a string.
pub unsafe fn render(mut format: &[u8], mut arguments: &[PrintfArgument], out: &mut Vec<u8>) -> Option<()> {
    let mut outcome = Some(());
    loop {
        out.extend_from_slice(take_while(&mut format, |byte| *byte != b'%'));
        let (directive, length) = (format, out.len());
        if format.split_off_first().is_none() {
            return outcome;
        }
        // SAFETY: the caller's promise.
        if unsafe { render_directive(&mut format, &mut arguments, out) }.is_none() {
            out.truncate(length);
            out.extend_from_slice(&directive[..directive.len() - format.len()]);
            outcome = None;
        }
    }
}

/// Takes what follows a `%` from the front of `format`, and its argument from the front of `arguments`.
///
/// # Safety
/// As for [`render`].
unsafe fn render_directive(
    format: &mut &[u8],
    arguments: &mut &[PrintfArgument],
    out: &mut Vec<u8>,
) -> Option<()> {
    let Some(conversion) =
        Conversion::parse(format).filter(|it| it.letter == b'%' || it.letter.is_ascii_alphabetic())
    else {
        // Nobody can tell which argument belongs to which of the later directives.
        *arguments = &[];
        return None;
    };
    if conversion.letter == b'%' {
        out.push(b'%');
        return Some(());
    }
    let argument = arguments.split_off_first()?;
    let (lanes, bytes) = (conversion.lanes.unwrap_or(1), usize::from(argument.element_bytes));
    if !(1..=argument.lanes).contains(&lanes) || !(1..=8).contains(&bytes) {
        return None;
    }
    // SAFETY: the argument has at least this many elements.
    let elements = unsafe { slice::from_raw_parts(argument.data, lanes as usize * bytes) };
    for (lane, element) in elements.chunks(bytes).enumerate() {
        if lane > 0 {
            out.push(b',');
        }
        // SAFETY: the caller answers for strings.
        unsafe { render_element(&conversion, argument.kind, element, out) }?;
    }
    Some(())
}

/// # Safety
/// A pointer given to `%s` is null or a string.
unsafe fn render_element(
    conversion: &Conversion,
    kind: u16,
    element: &[u8],
    out: &mut Vec<u8>,
) -> Option<()> {
    let bits = element.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
    match (conversion.letter, kind) {
        (_, PrintfArgument::FLOAT) => number::float(conversion, number::widen(bits, element.len()), out)?,
        (b'c', _) => conversion.pad(&[bits as u8], out),
        (b'p', _) => conversion.pad(format!("{bits:#x}").as_bytes(), out),
        (b's', _) if bits == 0 => conversion.pad(b"(null)", out),
        (b's', PrintfArgument::POINTER) => {
            let most = conversion.precision.map_or(isize::MAX as usize, |bytes| bytes as usize);
            // SAFETY: the string is readable up to its end or the precision, whichever comes first.
            let text = unsafe { c_text::bounded(bits as *const u8, most) };
            conversion.pad(text, out);
        }
        _ => {
            let passed = element.len() as u32 * 8;
            let asked =
                conversion.integer_bits.unwrap_or(if conversion.lanes.is_some() { passed } else { 32 });
            number::integer(conversion, bits, asked.min(passed), out)?;
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argument<T>(kind: u16, lanes: &[T]) -> PrintfArgument {
        let (element_bytes, data) = (size_of::<T>() as u16, lanes.as_ptr().cast());
        PrintfArgument { data, kind, element_bytes, lanes: lanes.len() as u32 }
    }

    fn integers<T>(lanes: &[T]) -> PrintfArgument {
        argument(PrintfArgument::INTEGER, lanes)
    }

    fn floats<T>(lanes: &[T]) -> PrintfArgument {
        argument(PrintfArgument::FLOAT, lanes)
    }

    fn printed(format: &str, arguments: &[PrintfArgument]) -> Option<String> {
        let mut out = Vec::new();
        // SAFETY: the tests pass live arguments.
        unsafe { render(format.as_bytes(), arguments, &mut out) }.map(|()| String::from_utf8(out).unwrap())
    }

    #[track_caller]
    fn check(format: &str, argument: PrintfArgument, expected: &str) {
        assert_eq!(printed(format, &[argument]).as_deref(), Some(expected));
    }

    #[test]
    fn integers_follow_flags_and_length_modifiers() {
        check("[%+06d]", integers(&[37]), "[+00037]");
        check("[%-#7x]", integers(&[255]), "[0xff   ]");
        check("%u", integers(&[-2]), "4294967294");
        check("%hhd", integers(&[0x1fe]), "-2");
        check("%ld", integers(&[i64::MIN]), "-9223372036854775808");
        check("%ld", integers(&[-5]), "-5");
        check("%3c%%", integers(&[65]), "  A%");
    }

    #[test]
    fn vectors_are_joined_with_commas() {
        check("%v4hhd", integers(&[1i8, -2, 3, -128]), "1,-2,3,-128");
        check("%#v2hx", integers(&[0xffffu16, 16]), "0xffff,0x10");
        check("%v2d", integers(&[-1i64 << 40, 2]), "-1099511627776,2");
        check("%5.1v3hlf", floats(&[0.25f32, -8.0, 1e2, 9.0]), "  0.2, -8.0,100.0");
    }

    #[test]
    fn floats_of_every_size_are_exact() {
        check("%v4hg", floats(&[0x3e00u16, 0x8001, 0x7c00, 0x7e00]), "1.5,-5.96046e-08,inf,nan");
        check("%a", floats(&[f32::from_bits(1)]), "0x1p-149");
        check("%.3E", floats(&[f32::MAX]), "3.403E+38");
        check("%f", floats(&[f64::MIN]), &format!("{:.6}", f64::MIN));
    }

    #[test]
    fn strings_are_cut_and_padded() {
        let text = [c"kernel".as_ptr()];
        check("[%-5.3s]", argument(PrintfArgument::POINTER, &text), "[ker  ]");
        check("%s", argument(PrintfArgument::POINTER, &[0usize]), "(null)");
        check("%p", argument(PrintfArgument::POINTER, &[0xbeefusize]), "0xbeef");
    }

    #[test]
    fn the_text_goes_on_after_a_bad_directive() {
        for (format, expected) in [("%5.1f and %d\n", "%5.1f and 8\n"), ("%*d or %d, 9%%", "%*d or %d, 9%")] {
            let mut out = Vec::new();
            // SAFETY: the arguments are live.
            let outcome = unsafe { render(format.as_bytes(), &[integers(&[7]), integers(&[8])], &mut out) };
            assert_eq!((outcome, &out[..]), (None, expected.as_bytes()));
        }
    }

    #[test]
    fn a_bad_directive_is_an_error() {
        for format in ["%", "%n", "%s", "%f", "%d %d", "%v4d", "%vd", "%99999999999d", "%*d"] {
            assert_eq!(printed(format, &[integers(&[7])]), None, "{format}");
        }
    }
}
