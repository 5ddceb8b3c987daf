//! A module that may be invalid, as a header and a list of instructions.

use std::collections::{HashMap, HashSet};
use std::iter::from_fn;

use spirv::Op;

use super::reader::{Id, text};

const HEADER_WORDS: usize = 5;
const MOST_NAMED_KERNELS: usize = 3;

/// One instruction, with at least its first word.
pub type Words<'a> = &'a [u32];

pub fn opcode(instruction: Words) -> u32 {
    instruction[0] & 0xffff
}

pub fn is(instruction: Words, op: Op) -> bool {
    opcode(instruction) == op as u32
}

pub fn split(words: &[u32]) -> (Words<'_>, Vec<Words<'_>>) {
    let (header, mut rest) = words.split_at(HEADER_WORDS.min(words.len()));
    (header, from_fn(|| rest.split_off(..(*rest.first()? as usize >> 16).clamp(1, rest.len()))).collect())
}

/// Each instruction that lies in a function, with that function's id.
pub fn in_functions<'a>(instructions: &[Words<'a>]) -> impl Iterator<Item = (Id, Words<'a>)> {
    let placed = instructions.iter().scan(None, |function, instruction| {
        if is(instruction, Op::Function) {
            *function = instruction.get(2).copied();
        }
        Some(function.map(|function| (function, *instruction)))
    });
    placed.flatten()
}

/// Words for the log, such as `, in kernel 'a'`, which name the kernels that reach a function.
pub fn kernels_reaching(words: &[u32], function: Id) -> String {
    let instructions = split(words).1;
    let mut callers: HashMap<Id, Vec<Id>> = HashMap::new();
    for (caller, call) in
        in_functions(&instructions).filter(|(_, at)| is(at, Op::FunctionCall) && at.len() > 3)
    {
        callers.entry(call[3]).or_default().push(caller);
    }
    let (mut reaching, mut waiting) = (HashSet::new(), vec![function]);
    while let Some(callee) = waiting.pop() {
        if reaching.insert(callee) {
            waiting.extend(callers.get(&callee).into_iter().flatten());
        }
    }
    let entries =
        instructions.iter().filter(|at| is(at, Op::EntryPoint) && at.len() > 3 && reaching.contains(&at[2]));
    let names: Vec<String> = entries.map(|entry| format!("'{}'", text(&entry[3..]))).collect();
    match names.len() {
        0 => format!(", in the function %{function}"),
        1 => format!(", in kernel {}", names[0]),
        2..=MOST_NAMED_KERNELS => format!(", in kernels {}", names.join(", ")),
        count => format!(
            ", in kernels {} and {} more",
            names[..MOST_NAMED_KERNELS].join(", "),
            count - MOST_NAMED_KERNELS
        ),
    }
}
