"""Syntax that the reader looks for only in files, and that the writer therefore escapes only there."""

_ATTRIBUTE = r"""(?:[.#][A-Za-z_][\w:.-]*+|[\w-]++=(?:"[^"{}]*+"|'[^'{}]*+'|[^\s"'{}]++))"""
ATTRIBUTE_LIST = rf"\{{:? *+{_ATTRIBUTE}(?:,? ++(?:{_ATTRIBUTE}|[\w-]++))*+ *+\}}"
"""MkDocs' `{ #id .class width="300" }`."""
SHORTCODE_NAME = r"(?:[a-z0-9][a-z0-9_+-]{1,60}+|[+-]1|[a-z])"

_IMPORTED = r"(?:[\w$*, \t]|\{[\w$,\s]{0,2000}+\}){1,200}?"
MODULE_IMPORT = rf"""import(?: {_IMPORTED}\s?from)? ?["'][^"'\n]++["'];?[ \t]*+$"""
MODULE_EXPORT = r"export (?:(?:const|let) [\w$]++ =|(?:default )?function\b[\w $]*+\()"
CONTENTS = r"(?:\[TOC\]|\[\[_?(?:TOC|toc)_?\]\])[ \t]*+$"
DESCRIPTION_START = r":(?: {1,3}|\t)(?=\S)"
