//! Translates source to steps in one pass. It trusts the compiler under test to reject what is not OpenCL C.

mod atomics;
mod collectives;
mod declarations;
mod expressions;
mod library;
mod statements;
mod values;

use std::collections::{HashMap, HashSet};

use super::code::{Label, Program, Register, Step};
use super::types::Type;
use super::{Result, tokens};
use values::{Term, Value};

#[derive(Clone)]
struct Function {
    start: Label,
    /// Holds the step to return to. The kernel has none.
    link: Option<Register>,
    parameters: Vec<Value>,
    result: Value,
}

#[derive(Clone)]
enum Meaning {
    Type(Type),
    Function(Function),
    Registers(Term),
    Object { index: usize, ty: Type, is_volatile: bool },
}

#[derive(Default)]
struct Translator<'a> {
    tokens: Vec<&'a str>,
    position: usize,
    program: Program,
    /// The objects that come before the program's variables.
    memories: usize,
    /// What is in scope, innermost last.
    names: Vec<(&'a str, Meaning)>,
    /// Variables with these names live in memory.
    addressed: HashSet<&'a str>,
    next_register: Register,
    function: Option<Function>,
    named_labels: HashMap<&'a str, Label>,
    breaks: Vec<Label>,
    continues: Vec<Label>,
    /// For each open `switch`, its cases so far. The default has no value.
    cases: Vec<Vec<(Option<u64>, Label)>>,
}

pub fn program(source: &str, memories: usize) -> Result<Program> {
    let tokens = tokens::split(source);
    let takes_address = |three: &&[&str]| three[1] == "&" && !tokens::is_word(three[0]) && three[0] != "]";
    let addressed = tokens.windows(3).filter(takes_address).map(|three| three[2]).collect();
    let mut translator = Translator { tokens, memories, addressed, ..Translator::default() };
    while !translator.peek().is_empty() {
        translator.declaration().map_err(|why| format!("{why}, near `{}`", translator.surroundings()))?;
    }
    translator.emit(Step::End);
    let program = translator.program;
    let is_whole = program.kernel > 0 && !program.labels.contains(&usize::MAX);
    if is_whole { Ok(program) } else { Err("the kernel or a label is missing".into()) }
}

impl<'a> Translator<'a> {
    fn surroundings(&self) -> String {
        let end = self.tokens.len().min(self.position + 3);
        self.tokens[end.saturating_sub(12)..end].join(" ")
    }

    /// Empty past the end.
    fn ahead(&self, distance: usize) -> &'a str {
        self.tokens.get(self.position + distance).copied().unwrap_or_default()
    }

    fn peek(&self) -> &'a str {
        self.ahead(0)
    }

    fn next(&mut self) -> &'a str {
        let token = self.peek();
        self.position += 1;
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.position += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(format!("`{token}` is missing")) }
    }

    /// Items with commas between them, up to and including `end`.
    fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.names.iter().rfind(|(known, _)| *known == name).map(|(_, meaning)| meaning)
    }

    fn emit(&mut self, step: Step) {
        self.program.steps.push(step);
    }

    fn register(&mut self) -> Register {
        self.next_register += 1;
        self.program.registers = self.program.registers.max(self.next_register);
        self.next_register - 1
    }

    /// Emits a step that sets a fresh register.
    fn compute(&mut self, step: impl FnOnce(Register) -> Step) -> Register {
        let to = self.register();
        self.emit(step(to));
        to
    }

    fn label(&mut self) -> Label {
        self.program.labels.push(usize::MAX);
        self.program.labels.len() - 1
    }

    fn place(&mut self, label: Label) {
        self.program.labels[label] = self.program.steps.len();
    }
}
