"""What the words of a header say about its column, in the languages that exports most often come in."""

import re
import unicodedata
from typing import Literal

Role = Literal["id", "attribute", "name", "title", "party", "description", "remark", "qualified name"]

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_NAME = "name|naam|nom|nome|nombre|namn|navn|nazwa|nazev|название|имя|名前|名称|이름"
_ATTRIBUTE = (
    "authors?|artists?|directors?|composer|owner|assignee|reporter|creator|publisher|by|autor|auteur"
    "|date|datum|data|fecha|day|time|time ?zone|created|updated|modified|month|year|status|stage|priority|estado|statut"
    r"|\w*type?|tipo|kind|class|\w*category|\w*kategorie|categorie|categoria|umsatzart|tags?|labels|colou?r|unit"
    r"|currency|\w*wahrung|waehrung|munt|devise|moneda|amount|betrag|bedrag|montant|importe|price|total|balance|saldo"
    r"|qty|quantity|count|account|card|\w*konto|\w*rekening|compte|cuenta|e ?mail|phone|url|address"
)
# The first that fits decides. Each is matched against the whole header.
_ROLES: dict[Role, re.Pattern[str]] = {
    "name": re.compile(
        rf"(full |display )?({_NAME})|summary|subject|task|item|headline|resumen|zusammenfassung|betreff|aufgabe"
    ),
    "title": re.compile("title|titel|titre|titulo|titolo"),
    "party": re.compile(
        "(payee|merchant|counterparty|beneficiary|partner)( name)?|.*(empfanger|begunstigter|beguenstigter).*"
        "|naam tegenpartij|beneficiaire|beneficiario"
    ),
    "id": re.compile(
        r"(.* )?(id|no|nr|num|number|code|key|sku|ref|reference|uuid|slug|abbr?|iban|bic|\w*nummer)"
        r"|(id|n|no|numero|clave|iban|bic) .*|row|index|"
    ),
    "description": re.compile(
        r"(.* )?(description|desc|details?|narrative|narration|particulars|\w*beschreibung|verwendungszweck"
        r"|buchungstext|omschrijving|libelle|descripcion|concepto|descricao|historico|descrizione|causale|opis)( \d)?"
    ),
    "remark": re.compile(r"(.* )?(notes?|memo|comments?|remarks?|text|body|content|notiz|bemerkung)"),
    "attribute": re.compile(rf"(.* )?({_ATTRIBUTE})( ({_NAME}))?|(date|datum|data|fecha|tipo|type) .*"),
    "qualified name": re.compile(rf".+ ({_NAME}|title)|({_NAME}) .+"),
}
_LONGEST_LABEL = 60
_LIST = re.compile(
    r"(.* )?(tags?|labels?|keywords|categories|topics|skills|genres|components?|versions?|sprints?|watchers)( s)?"
)


def role_of(header: str) -> Role | None:
    if len(header) > _LONGEST_LABEL:
        return None
    words = _words(header)
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(words)), None)


def names_a_list(header: str) -> bool:
    return _LIST.fullmatch(_words(header[:_LONGEST_LABEL])) is not None


def _words(header: str) -> str:
    """In lower case and without accents, whether it was written `bookName`, `book_name` or `Book name`."""
    letters = "".join(each for each in unicodedata.normalize("NFD", header) if not unicodedata.combining(each))
    return " ".join(_WORD_BREAK.sub(" ", unicodedata.normalize("NFC", letters)).lower().split())
