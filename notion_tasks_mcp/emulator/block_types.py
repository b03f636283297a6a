"""What each type of block holds."""

from .shapes import Json
from .store import PAGE

HEADINGS = ("heading_1", "heading_2", "heading_3", "heading_4")
MEDIA = ("image", "video", "audio", "pdf", "file")
_TEXT: Json = {"rich_text": [], "color": "default"}

# The types that the API can create, with their fields as they read when not given.
DEFAULTS: dict[str, Json] = {
    "paragraph": {"rich_text": [], "icon": None, "color": "default"},
    **{heading: {"rich_text": [], "is_toggleable": False, "color": "default"} for heading in HEADINGS},
    **dict.fromkeys(("bulleted_list_item", "numbered_list_item", "quote", "toggle"), _TEXT),
    "to_do": {"rich_text": [], "checked": False, "color": "default"},
    "callout": {"rich_text": [], "icon": None, "color": "default"},
    "code": {"caption": [], "rich_text": [], "language": "plain text"},
    "equation": {"expression": ""},
    **{kind: {} for kind in ("divider", "breadcrumb", "column_list", "column", "tab", "link_to_page")},
    "table_of_contents": {"color": "default"},
    **{kind: {"caption": []} for kind in MEDIA},
    **{kind: {"caption": [], "url": ""} for kind in ("bookmark", "embed")},
    "table": {"table_width": 1, "has_column_header": False, "has_row_header": False},
    "table_row": {"cells": []},
    "synced_block": {"synced_from": None},
}

# Containers that hold one type only, and the fewest children that they can be created with.
CONTAINERS = {"table": ("table_row", 1), "column_list": ("column", 2), "tab": ("paragraph", 1)}
TEXT_PARENTS = ("paragraph", "bulleted_list_item", "numbered_list_item", "quote", "toggle", "to_do", "callout")
PARENTS = frozenset({*TEXT_PARENTS, *CONTAINERS, "column", "synced_block", "template", PAGE})

_LANGUAGES = (
    "abap,abc,agda,arduino,ascii art,assembly,bash,basic,bnf,c,c#,c++,clojure,coffeescript,coq,css,dart,dhall,diff,"
    "docker,ebnf,elixir,elm,erlang,f#,flow,fortran,gherkin,glsl,go,graphql,groovy,haskell,hcl,html,idris,java,"
    "javascript,json,julia,kotlin,latex,less,lisp,livescript,llvm ir,lua,makefile,markdown,markup,matlab,mathematica,"
    "mermaid,nix,notion formula,objective-c,ocaml,pascal,perl,php,plain text,powershell,prolog,protobuf,purescript,"
    "python,r,racket,reason,ruby,rust,sass,scala,scheme,scss,shell,smalltalk,solidity,sql,swift,toml,typescript,"
    "vb.net,verilog,vhdl,visual basic,webassembly,xml,yaml,java/c/c++/c#"
)
LANGUAGES = tuple(_LANGUAGES.split(","))


def takes_children(kind: str, content: Json) -> bool:
    return kind in PARENTS or bool(content.get("is_toggleable"))
