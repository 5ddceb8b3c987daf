//! Statements.

use super::super::Result;
use super::super::arithmetic::Operation;
use super::super::code::{Label, Step};
use super::super::tokens::is_word;
use super::Translator;
use super::expressions::literal;
use super::values::Value;

const KEYWORDS: [&str; 13] = [
    ";", "{", "if", "for", "while", "do", "switch", "case", "default", "break", "continue", "goto", "return",
];

impl<'a> Translator<'a> {
    pub(super) fn statement(&mut self) -> Result<()> {
        if self.is_type(self.peek()) {
            return self.declaration();
        }
        let (outer_names, outer_registers) = (self.names.len(), self.next_register);
        if KEYWORDS.contains(&self.peek()) {
            self.construct()?;
        } else if is_word(self.peek()) && self.ahead(1) == ":" {
            let label = self.named_label();
            self.place(label);
            self.next();
        } else {
            self.list(";", Self::expression)?;
        }
        self.names.truncate(outer_names);
        self.next_register = outer_registers;
        Ok(())
    }

    fn construct(&mut self) -> Result<()> {
        match self.next() {
            ";" => Ok(()),
            "{" => {
                while !self.eat("}") {
                    self.statement()?;
                }
                Ok(())
            }
            "if" => self.branch(),
            "for" => self.for_loop(),
            "while" => self.while_loop(),
            "do" => self.do_loop(),
            "switch" => self.switch(),
            keyword @ ("case" | "default") => self.case(keyword == "case"),
            "return" => {
                let result = self.function.as_ref().ok_or("no function is open")?.result.clone();
                for value in self.list(";", Self::expression)? {
                    self.write(&result.clone().into(), &value)?;
                }
                self.leave();
                Ok(())
            }
            keyword => {
                let target = match keyword {
                    "break" => self.breaks.last().copied(),
                    "continue" => self.continues.last().copied(),
                    _ => Some(self.named_label()),
                };
                self.emit(Step::Jump(target.ok_or("no loop is open")?));
                self.expect(";")
            }
        }
    }

    pub(super) fn leave(&mut self) {
        let link = self.function.as_ref().and_then(|function| function.link);
        self.emit(link.map_or(Step::End, |link| Step::Return { link }));
    }

    fn named_label(&mut self) -> Label {
        let name = self.next();
        let label = self.named_labels.get(name).copied().unwrap_or_else(|| self.label());
        self.named_labels.insert(name, label);
        label
    }

    fn parenthesised(&mut self) -> Result<Value> {
        self.expect("(")?;
        let value = self.expression()?;
        self.expect(")").map(|()| value)
    }

    fn branch(&mut self) -> Result<()> {
        let (condition, otherwise, end) = (self.parenthesised()?, self.label(), self.label());
        self.jump_if(&condition, false, otherwise)?;
        self.statement()?;
        self.emit(Step::Jump(end));
        self.place(otherwise);
        if self.eat("else") {
            self.statement()?;
        }
        self.place(end);
        Ok(())
    }

    /// Goes on at `again` afterwards.
    fn loop_body(&mut self, again: Label, end: Label) -> Result<()> {
        self.breaks.push(end);
        self.continues.push(again);
        self.statement()?;
        self.breaks.pop();
        self.continues.pop();
        self.emit(Step::Jump(again));
        Ok(())
    }

    fn for_loop(&mut self) -> Result<()> {
        let [top, again, body, end] = [(); 4].map(|()| self.label());
        self.expect("(")?;
        self.statement()?;
        self.place(top);
        for condition in self.list(";", Self::expression)? {
            self.jump_if(&condition, false, end)?;
        }
        self.emit(Step::Jump(body));
        self.place(again);
        self.list(")", Self::expression)?;
        self.emit(Step::Jump(top));
        self.place(body);
        self.loop_body(again, end)?;
        self.place(end);
        Ok(())
    }

    fn while_loop(&mut self) -> Result<()> {
        let (top, end) = (self.label(), self.label());
        self.place(top);
        let condition = self.parenthesised()?;
        self.jump_if(&condition, false, end)?;
        self.loop_body(top, end)?;
        self.place(end);
        Ok(())
    }

    fn do_loop(&mut self) -> Result<()> {
        let [top, again, end] = [(); 3].map(|()| self.label());
        self.place(top);
        self.loop_body(again, end)?;
        self.place(again);
        self.expect("while")?;
        let condition = self.parenthesised()?;
        self.jump_if(&condition, true, top)?;
        self.place(end);
        self.expect(";")
    }

    /// The tests come after the body, when the cases are known.
    fn switch(&mut self) -> Result<()> {
        let (value, tests, end) = (self.parenthesised()?, self.label(), self.label());
        self.emit(Step::Jump(tests));
        self.cases.push(Vec::new());
        self.breaks.push(end);
        self.statement()?;
        self.breaks.pop();
        self.emit(Step::Jump(end));
        self.place(tests);
        let mut default = end;
        for (case, label) in self.cases.pop().unwrap_or_default() {
            let Some(case) = case else {
                default = label;
                continue;
            };
            let case = self.constant(value.shape()?.0, case);
            let matches = self.operate(Operation::Equal, &value, &case)?;
            self.jump_if(&matches, true, label)?;
        }
        self.emit(Step::Jump(default));
        self.place(end);
        Ok(())
    }

    fn case(&mut self, has_value: bool) -> Result<()> {
        let value = if has_value { Some(literal(self.next()).ok_or("a number is needed")?.1) } else { None };
        let label = self.label();
        self.place(label);
        self.cases.last_mut().ok_or("no switch is open")?.push((value, label));
        self.expect(":")
    }
}
