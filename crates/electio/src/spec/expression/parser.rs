//! Builds an expression from tokens, by precedence climbing.

use std::ops::Range;

use super::lexer::{SyntaxError, Token, tokens};
use super::operators::Precedence;
use super::{Expr, Function};
use crate::error::{Error, listing};
use crate::limits;
use crate::spec::Keyword;

type Parsed<T = Expr> = Result<T, SyntaxError>;

/// Parses `text`, leaving it to the caller to say where the text came from.
pub(crate) fn parse(text: &str) -> Parsed {
    limits::EXPRESSION_BYTES.check(text.len()).map_err(|error| (error, 0..0))?;
    let mut parser = Parser { text, tokens: tokens(text)?, next: 0, depth: 0 };
    let expression = parser.expression(Precedence::Or)?;
    if *parser.peek() != Token::End {
        let (error, span) = parser.expected("an operator");
        let help = "a product needs `*`, decimals take a point, and a name with spaces goes in `backticks`";
        return Err((error.with_help(help), span));
    }
    limits::EXPRESSION_DEPTH.check(expression.height()).map_err(|error| (error, 0..0))?;
    Ok(expression)
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
    depth: usize,
}

impl Parser<'_> {
    /// Reads operations that bind at least as tightly as `floor`.
    fn expression(&mut self, floor: Precedence) -> Parsed {
        let depth = self.depth;
        self.descend()?;
        let mut left = self.prefix()?;
        let mut compared = false;
        while let Some(precedence) = self.infix().filter(|&precedence| precedence >= floor) {
            if precedence == Precedence::Comparison && std::mem::replace(&mut compared, true) {
                let error =
                    Error::input("comparisons cannot be chained").with_help("write `a < x and x < b`");
                return Err((error, self.span()));
            }
            // Each operation of a chain puts what came before one level deeper.
            self.descend()?;
            left = match *self.peek() {
                Token::Operator(operator) => {
                    self.next += 1;
                    Expr::binary(operator, left, self.expression(operator.precedence().2)?)
                }
                Token::Mark(_) => self.sum(left)?,
                _ => self.membership(left)?,
            };
        }
        self.depth = depth;
        Ok(left)
    }

    fn infix(&self) -> Option<Precedence> {
        match self.peek() {
            Token::Operator(operator) => Some(operator.precedence().1),
            Token::Mark('+' | '-') => Some(Precedence::Sum),
            Token::In | Token::Not => Some(Precedence::Comparison),
            _ => None,
        }
    }

    fn sum(&mut self, first: Expr) -> Parsed {
        let mut terms = vec![first];
        while let Token::Mark(sign @ ('+' | '-')) = *self.peek() {
            self.next += 1;
            let term = self.expression(Precedence::Product)?;
            terms.push(if sign == '-' { Expr::Negative(Box::new(term)) } else { term });
        }
        Ok(Expr::Sum(terms))
    }

    fn membership(&mut self, value: Expr) -> Parsed {
        let negated = self.take(&Token::Not);
        self.expect(&Token::In, "`in`")?;
        self.expect(&Token::Mark('['), "a list such as [1, 3]")?;
        let test = Expr::In(Box::new(value), self.list(']')?);
        Ok(if negated { Expr::Not(Box::new(test)) } else { test })
    }

    fn prefix(&mut self) -> Parsed {
        let (token, span) = self.tokens[self.next].clone();
        if matches!(token, Token::Operator(_) | Token::In | Token::End | Token::Mark(')' | '[' | ']' | ',')) {
            return Err(self.expected("a number, a name or `(`"));
        }
        self.next += 1;
        Ok(match token {
            Token::Number(number) => Expr::Number(number),
            Token::Text(text) => Expr::Text(text),
            Token::Name(name) if self.take(&Token::Mark('(')) => self.call(&name, span)?,
            Token::Name(name) => Expr::Name(name),
            Token::Not => Expr::Not(Box::new(self.expression(Precedence::Not)?)),
            Token::Mark('-') => Expr::Negative(Box::new(self.expression(Precedence::Sign)?)),
            Token::Mark('+') => self.expression(Precedence::Sign)?,
            _ => {
                let inner = self.expression(Precedence::Or)?;
                self.expect(&Token::Mark(')'), "an operator or `)`")?;
                inner
            }
        })
    }

    fn call(&mut self, name: &str, span: Range<usize>) -> Parsed {
        let Some(&(_, function)) = Function::WORDS.iter().find(|(word, _)| word.eq_ignore_ascii_case(name))
        else {
            let names = Function::WORDS.iter().map(|(word, _)| word);
            let error = Error::input(format!("unknown function `{name}`"))
                .with_help(format!("a product needs `*`; the functions are {}", listing(names.clone())))
                .with_suggestion(if name.eq_ignore_ascii_case("ln") { "log" } else { name }, names);
            return Err((error, span));
        };
        let arguments =
            if function == Function::Piecewise { self.value_and_knots()? } else { self.list(')')? };
        function.check_arguments(arguments.len()).map_err(|error| (error, span))?;
        Ok(Expr::Call(function, arguments))
    }

    fn value_and_knots(&mut self) -> Parsed<Vec<Expr>> {
        const KNOTS: &str = "a list of knots, as in piecewise(time, [30, 60])";
        let mut arguments = vec![self.expression(Precedence::Or)?];
        self.expect(&Token::Mark(','), KNOTS)?;
        self.expect(&Token::Mark('['), KNOTS)?;
        arguments.extend(self.list(']')?);
        self.expect(&Token::Mark(')'), "`)`")?;
        Ok(arguments)
    }

    fn list(&mut self, close: char) -> Parsed<Vec<Expr>> {
        let mut items = Vec::new();
        while !self.take(&Token::Mark(close)) {
            items.push(self.expression(Precedence::Or)?);
            if *self.peek() != Token::Mark(close) {
                self.expect(&Token::Mark(','), &format!("`,` or `{close}`"))?;
            }
        }
        Ok(items)
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        limits::EXPRESSION_DEPTH.check(self.depth).map_err(|error| (error, self.span()))
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    fn take(&mut self, token: &Token) -> bool {
        let found = self.peek() == token;
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, token: &Token, what: &str) -> Parsed<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(what)) }
    }

    fn expected(&self, what: &str) -> SyntaxError {
        let found = match self.peek() {
            Token::End => "the expression ends".to_owned(),
            _ => format!("found `{}`", &self.text[self.span()]),
        };
        (Error::input(format!("expected {what}, but {found}")), self.span())
    }
}
