"""The code languages that Notion accepts, and the names that people give them."""

import re

PLAIN_TEXT = "plain text"

# Each entry is Notion's name, then any aliases after a colon.
_TABLE = """
abap, abc, agda, arduino: ino, ascii art: ascii ascii-art, assembly: asm nasm, bash: sh zsh ksh, basic, bnf, c: h,
c#: cs csharp, c++: cpp cc cxx hpp, clojure: clj cljs edn, coffeescript: coffee, coq, css, dart, dhall, diff: patch,
docker: dockerfile containerfile, ebnf, elixir: ex exs, elm, erlang: erl, f#: fs fsharp, flow, fortran: f90,
gherkin: cucumber feature, glsl, go: golang, graphql: gql, groovy: gradle, haskell: hs, hcl: terraform tf,
html: htm xhtml vue svelte, idris, java, javascript: js jsx mjs cjs node, json: jsonc json5 jsonl ndjson, julia: jl,
kotlin: kt kts, latex: tex, less, lisp: elisp emacs-lisp, livescript, llvm ir: llvm, lua, makefile: make mk,
markdown: md mdx, markup, matlab: octave, mathematica: wolfram, mermaid, nix, notion formula,
objective-c: objc objectivec, ocaml: ml, pascal: delphi, perl: pl, php, plain text: text txt plain plaintext none,
powershell: ps ps1 pwsh, prolog, protobuf: proto, purescript, python: py py3 python3 pycon ipython, r, racket: rkt,
reason, ruby: rb, rust: rs, sass, scala, scheme, scss, shell: console terminal shell-session fish, smalltalk,
solidity: sol, sql: mysql postgres postgresql psql plsql sqlite tsql, swift, toml, typescript: ts tsx mts,
vb.net: vbnet, verilog, vhdl, visual basic: vb vba, webassembly: wasm wat, xml: svg xsl plist, yaml: yml,
java/c/c++/c#
"""
_ENTRIES = [entry.strip().partition(":") for entry in _TABLE.split(",")]
LANGUAGES = frozenset(name for name, _, _ in _ENTRIES)
_BY_ALIAS = {alias: name for name, _, aliases in _ENTRIES for alias in (name, *aliases.split())}
_LANGUAGE_CLASS = re.compile(r"\b(?:language|lang|highlight-source)-([\w#+-]++)")


def notion_language(name: str) -> str | None:
    return _BY_ALIAS.get(name.strip().lower() or PLAIN_TEXT)


def language_of_class(html_class: str) -> str:
    """The language that a highlighter names in a `class` attribute, such as `language-py`, or an empty string."""
    found = _LANGUAGE_CLASS.search(html_class)
    return found[1] if found else ""
