//! Checks functions that treat each element of a vector alike.

use std::fmt::Write;

use bulkhead_testkit::Device;

use crate::number::{Number, Type, from_bytes, scramble, to_bytes};

/// A multiple of every width.
const ELEMENTS: usize = 48 * 24;

/// Gives `None` where the specification leaves the result open.
type Reference = Box<dyn Fn([Number; 3]) -> Option<Number>>;

struct Case {
    expression: String,
    result: Type,
    reference: Reference,
}

/// Expressions over `a`, `b` and `c`, which one kernel computes. In them `#` stands for the width.
pub struct Cases {
    operands: Type,
    pub width: usize,
    cases: Vec<Case>,
}

/// Checks each type as a scalar and at one other width, so that all widths get their turn.
pub fn check(types: impl IntoIterator<Item = Type>, add_cases: impl Fn(&mut Cases, Type)) {
    let device = Device::open();
    for (operands, vector) in types.into_iter().zip([3, 16, 2, 4, 8].into_iter().cycle()) {
        for width in [1, vector] {
            let mut cases = Cases { operands, width, cases: Vec::new() };
            add_cases(&mut cases, operands);
            cases.run(&device);
        }
    }
}

impl Cases {
    pub fn add(
        &mut self,
        expression: &str,
        result: Type,
        reference: impl Fn([Number; 3]) -> Option<Number> + 'static,
    ) {
        self.cases.push(Case { expression: expression.into(), result, reference: Box::new(reference) });
    }

    /// `a` starts with every edge. After that, most operands are edges, some of them equal.
    fn operand(&self, which: usize) -> Vec<Number> {
        let edges = self.operands.edges();
        let pick = |place: usize| match scramble(3 * place + which) as usize {
            _ if place < edges.len() && (which == 0 || place.is_multiple_of(2)) => edges[place],
            random if random.is_multiple_of(3) => self.operands.wrap(scramble(random / 2).into()),
            random => edges[random / 3 % edges.len()],
        };
        (0..ELEMENTS).map(pick).collect()
    }

    fn source(&self) -> String {
        let operand = self.operands.name();
        let mut source = format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            #define vload(i, p) (p)[i]
            #define vstore(x, i, p) (p)[i] = x
            kernel void all_cases(global {operand} *as, global {operand} *bs, global {operand} *cs, global ulong *out) {{
            size_t i = get_global_id(0);
            {operand}@ a = vload@(i, as), b = vload@(i, bs), c = vload@(i, cs);\n"
        );
        for (number, Case { expression, result, .. }) in self.cases.iter().enumerate() {
            let (expression, result, start) =
                (expression.replace('#', "@"), result.name(), number * ELEMENTS);
            writeln!(source, "vstore@({expression}, i, (global {result} *)(out + {start}));").unwrap();
        }
        source.replace('@', &if self.width == 1 { String::new() } else { self.width.to_string() }) + "}"
    }

    fn run(&self, device: &Device) {
        let operands = [0, 1, 2].map(|which| self.operand(which));
        let [a, b, c] = operands.each_ref().map(|numbers| device.buffer(&to_bytes(numbers)));
        let out = device.buffer(&vec![0u8; 8 * ELEMENTS * self.cases.len()]);
        let program = device.build(self.source(), "-cl-std=CL3.0").unwrap();
        program.launch("all_cases", &[ELEMENTS / self.width], &[], &[&a, &b, &c, &out]).unwrap();
        for (case, bytes) in self.cases.iter().zip(out.read().chunks(8 * ELEMENTS)) {
            let results = from_bytes(case.result, &bytes[..ELEMENTS * case.result.width() as usize / 8]);
            let mut judged = 0;
            for (place, got) in results.into_iter().enumerate() {
                let inputs = operands.each_ref().map(|numbers| numbers[place]);
                let Some(wanted) = (case.reference)(inputs) else { continue };
                let (expression, width) = (&case.expression, self.width);
                assert!(
                    got.matches(wanted),
                    "{expression} at width {width} of {inputs:x?}: {got:x?}, not {wanted:x?}"
                );
                judged += 1;
            }
            assert!(judged > 0, "no result of {} was judged", case.expression);
        }
    }
}
