//! Branches, loops and jumps.

use super::{Generator, Scope};
use crate::draft::optional;

const MOST_NESTED_LOOPS: usize = 3;

/// `I` stands for the loop's counter, and `BODY` for its statements.
const LOOPS: &[&str] = &[
    "for (I = 0; I < # % 5; I++) {\nBODY}\n",
    "for (I = 0; I < small; I++) {\nBODY}\n",
    "for (I = 0; I < $ % 6; I++) {\nBODY}\n",
    "for (I = $ % 8; I < 9; I += 1 + $ % 3) {\nBODY}\n",
    "for (I = $ % 32; I != 0; I >>= 1) {\nBODY}\n",
    "I = 0;\nwhile (I++ < 5 && @) {\nBODY}\n",
    "I = 0;\ndo {\nBODY} while (++I < 4 && @);\n",
    "I = 0;\nwhile (1) {\nI++;\nif (I > $ % 5) break;\nBODY}\n",
];

const VARYING_LOOPS: &[&str] = &[
    "for (I = item; I < 2 * items + #; I += items + 3) {\nBODY}\n",
    "for (I = x % 8; I < 8; I += 2) {\nBODY}\n",
];

impl Generator {
    pub(super) fn counter(&mut self) -> String {
        self.counters += 1;
        format!("i{}", self.counters - 1)
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("label{}", self.labels)
    }

    pub(super) fn construct(&mut self, scope: &Scope) -> String {
        // Uniform conditions turn up under divergent ones too.
        let uniform = self.percent(if scope.convergent { 45 } else { 25 });
        let inner = scope.inner(scope.convergent && uniform && self.percent(70));
        let may_loop = scope.counters.len() < MOST_NESTED_LOOPS;
        match self.below(20) {
            0..7 if may_loop => self.repetition(inner, uniform),
            7 if may_loop => self.loop_with_two_entries(inner, uniform),
            8..10 => self.switch(inner, uniform),
            12..14 if may_loop => self.web(inner, uniform),
            10..12 => {
                let label = self.label();
                let inner = inner.with_exit(&format!("goto {label};"));
                format!(
                    "{}{}{}{label}:;\n",
                    self.block(&inner),
                    optional(&self.exit(&inner), ""),
                    self.block(&inner)
                )
            }
            _ => {
                let head = self.fill("if (@) {\n", scope, uniform) + &self.block(&inner);
                let otherwise = if self.percent(50) {
                    format!("}} else {{\n{}", self.block(&inner))
                } else {
                    String::new()
                };
                format!("{head}{}}}\n", optional(&otherwise, ""))
            }
        }
    }

    /// Jumps out of an enclosing construct, on a condition.
    pub(super) fn exit(&mut self, scope: &Scope) -> String {
        // Mostly out of the nearest ones, so that the rest of the kernel still runs.
        let count = scope.exits.len();
        let exit = &scope.exits[self.below(count).max(self.below(count))];
        let uniform = exit.together || self.percent(20);
        let head = self.fill("if (@) {\n", scope, uniform);
        let last_words =
            if self.percent(40) { self.statement(&scope.inner(exit.together)) } else { String::new() };
        format!("{head}{last_words}{}\n}}\n", exit.statement)
    }

    fn repetition(&mut self, mut inner: Scope, uniform: bool) -> String {
        let counter = self.counter();
        let patterns = if !uniform && self.percent(15) { VARYING_LOOPS } else { LOOPS };
        let pattern = self.pick(patterns).replace('I', &counter);
        let frame = self.fill(&pattern, &inner, uniform);
        inner.counters.push((counter, inner.convergent));
        frame.replace("BODY", &self.block(&inner.with_exit("continue;").with_exit("break;")))
    }

    fn loop_with_two_entries(&mut self, mut inner: Scope, uniform: bool) -> String {
        let (counter, top, middle) = (self.counter(), self.label(), self.label());
        let [enter, repeat] = [(); 2].map(|()| self.fill("@", &inner, uniform));
        inner.counters.push((counter.clone(), inner.convergent));
        let (upper, lower) = (self.block(&inner), self.block(&inner));
        format!(
            "{counter} = 0;\n{}{top}:;\n{upper}{middle}:;\n{lower}if (++{counter} < 4 && {repeat}) goto {top};\n",
            optional(&format!("if ({enter}) goto {middle};\n"), "")
        )
    }

    /// Labels that jump to one another in any order, which makes cycles with many entries, one inside another.
    fn web(&mut self, mut inner: Scope, uniform: bool) -> String {
        let counter = self.counter();
        let labels: Vec<String> = (0..3 + self.below(4)).map(|_| self.label()).collect();
        inner.counters.push((counter.clone(), inner.convergent));
        let mut text = format!("{counter} = 0;\n");
        for label in &labels {
            for _ in 0..1 + self.below(2) {
                let jump = format!("if (@ && ++{counter} < 7) goto {};\n", self.pick(&labels));
                text += &optional(&self.fill(&jump, &inner, uniform), "");
            }
            let from_within = format!("if (++{counter} < 7) goto {};", self.pick(&labels));
            text += &format!("{label}:;\n{}", self.statement(&inner.clone().with_exit(&from_within)));
        }
        text
    }

    fn switch(&mut self, inner: Scope, uniform: bool) -> String {
        let mut text = self.fill("switch ($ % 6) {\n", &inner, uniform);
        let inner = inner.with_exit("break;");
        let mut labels = ["case 0:", "case 1:", "case 2: case 5:", "case 3:", "default:"];
        self.rng.shuffle(&mut labels);
        for label in &labels[..2 + self.below(4)] {
            let end = if self.percent(70) { "break;\n" } else { "" };
            text += &optional(&format!("{label};\n{}{end}", self.statement(&inner)), "");
        }
        text + "}\n"
    }
}
