//! Declarations of types, variables and functions.

use super::super::Result;
use super::super::code::{Space, Step, Variable};
use super::super::types::Type;
use super::expressions::literal;
use super::values::{Term, Value};
use super::{Function, Meaning, Translator};

const QUALIFIERS: [&str; 10] = [
    "const", "volatile", "restrict", "global", "constant", "local", "private", "kernel", "static", "typedef",
];

/// What comes before the first `*` or name of a declaration.
pub struct Specifiers<'a> {
    ty: Type,
    qualifiers: Vec<&'a str>,
}

impl Specifiers<'_> {
    fn has(&self, qualifier: &str) -> bool {
        self.qualifiers.contains(&qualifier)
    }
}

impl<'a> Translator<'a> {
    fn type_named(&self, name: &str) -> Option<Type> {
        match self.meaning(name) {
            Some(Meaning::Type(ty)) => Some(ty.clone()),
            _ => Type::named(name),
        }
    }

    pub(super) fn is_type(&self, token: &str) -> bool {
        QUALIFIERS.contains(&token) || self.type_named(token).is_some()
    }

    fn qualifiers(&mut self) -> Vec<&'a str> {
        std::iter::from_fn(|| QUALIFIERS.contains(&self.peek()).then(|| self.next())).collect()
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers<'a>> {
        let (qualifiers, name) = (self.qualifiers(), self.next());
        if name != "struct" {
            return Ok(Specifiers { ty: self.type_named(name).ok_or("a type is needed")?, qualifiers });
        }
        self.expect("{")?;
        let mut members = Vec::new();
        while !self.eat("}") {
            let base = self.specifiers()?;
            let declared = self.list(";", |this| this.declarator(&base))?;
            members.extend(declared.into_iter().map(|(name, ty)| (name.to_owned(), ty)));
        }
        Ok(Specifiers { ty: Type::structure(members), qualifiers })
    }

    pub(super) fn pointers(&mut self, base: &Specifiers) -> Type {
        let (mut ty, mut is_volatile) = (base.ty.clone(), base.has("volatile"));
        while self.eat("*") {
            ty = ty.pointer(is_volatile);
            is_volatile = self.qualifiers().contains(&"volatile");
        }
        ty
    }

    fn declarator(&mut self, base: &Specifiers) -> Result<(&'a str, Type)> {
        let (ty, name) = (self.pointers(base), self.next());
        if !self.eat("[") {
            return Ok((name, ty));
        }
        let (_, length) = literal(self.next()).ok_or("a length is needed")?;
        self.expect("]")?;
        Ok((name, Type::Array(ty.into(), length as usize)))
    }

    pub(super) fn declaration(&mut self) -> Result<()> {
        let base = self.specifiers()?;
        loop {
            let (name, ty) = self.declarator(&base)?;
            if base.has("typedef") {
                self.names.push((name, Meaning::Type(ty)));
            } else if self.eat("(") {
                return self.function(name, &ty, base.has("kernel"));
            } else {
                let (variable, space) = self.variable(name, ty, &base);
                let first_temporary = self.next_register;
                if self.eat("=") {
                    self.initialise(&variable)?;
                } else if space == Space::Private && !matches!(variable.ty, Type::Array(..) | Type::Struct(_))
                {
                    // Bulkhead promises this much.
                    let zero = self.zero(&variable.ty);
                    self.write(&variable, &zero)?;
                }
                self.next_register = first_temporary;
            }
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    fn variable(&mut self, name: &'a str, ty: Type, base: &Specifiers) -> (Term, Space) {
        // Those of a pointer are about what it points to.
        let has = |qualifier| base.has(qualifier) && !matches!(ty, Type::Pointer { .. });
        let space = match self.function {
            Some(_) if has("local") => Space::Local,
            Some(_) if !has("static") => Space::Private,
            _ => Space::Global,
        };
        let is_aggregate = matches!(ty, Type::Array(..) | Type::Struct(_));
        if space == Space::Private && !is_aggregate && !self.addressed.contains(name) {
            let term = Term::from(self.fresh(&ty));
            self.names.push((name, Meaning::Registers(term.clone())));
            return (term, space);
        }
        let (index, is_volatile) = (self.memories + self.program.variables.len(), has("volatile"));
        self.program.variables.push(Variable { name: name.into(), space, size: ty.size() });
        self.names.push((name, Meaning::Object { index, ty: ty.clone(), is_volatile }));
        (self.object(index, ty, is_volatile), space)
    }

    fn initialise(&mut self, place: &Term) -> Result<()> {
        if !self.eat("{") {
            let value = self.expression()?;
            return self.write(place, &value).map(drop);
        }
        let mut members = place.ty.members().ok_or("braces need an array or a struct")?.into_iter();
        self.list("}", |this| {
            let (offset, ty) = members.next().ok_or("too many values")?;
            this.initialise(&place.part(offset, ty)?)
        })?;
        members.try_for_each(|(offset, ty)| {
            let zero = self.zero(&ty);
            self.write(&place.part(offset, ty)?, &zero).map(drop)
        })
    }

    /// A definition, after the parenthesis that opens its parameters.
    fn function(&mut self, name: &'a str, result: &Type, is_kernel: bool) -> Result<()> {
        let declared = self.list(")", |this| {
            let base = this.specifiers()?;
            Ok((this.declarator(&base)?, base))
        })?;
        let parameters: Vec<Value> = declared.iter().map(|((_, ty), _)| self.fresh(ty)).collect();
        let (start, after, link) = (self.label(), self.label(), (!is_kernel).then(|| self.register()));
        let function = Function { start, link, parameters: parameters.clone(), result: self.fresh(result) };
        self.names.push((name, Meaning::Function(function.clone())));
        self.function = Some(function);
        self.emit(Step::Jump(after));
        self.place(start);
        if is_kernel {
            let leaves = |value: &Value| value.registers.clone().into_iter().zip(value.ty.leaves());
            self.program.parameters =
                parameters.iter().flat_map(leaves).map(|(at, (_, ty))| (at, ty)).collect();
            self.program.kernel = self.program.steps.len();
        }
        let outer_names = self.names.len();
        for (((name, ty), base), value) in declared.into_iter().zip(&parameters) {
            let (variable, _) = self.variable(name, ty, &base);
            self.write(&variable, value)?;
        }
        self.statement()?;
        self.leave();
        self.place(after);
        self.names.truncate(outer_names);
        self.named_labels.clear();
        // Its callers must not use its registers.
        (self.function, self.next_register) = (None, self.program.registers);
        Ok(())
    }
}
