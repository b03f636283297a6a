"""The formats of a number property, by the names that callers give them."""

from notion_tasks_mcp.errors import InvalidInput, did_you_mean, shorten
from notion_tasks_mcp.properties.numbers import UNITS
from notion_tasks_mcp.properties.schema import spellings, squashed

# Notion's OpenAPI document takes any string here, so a slip would otherwise be sent.
_OTHER_NAMES = {
    "number": "plain integer decimal",
    "number_with_commas": "commas",
    "percent": "percentage",
    "dollar": "usd dollars usdollar currency money",
    "euro": "eur euros",
    "pound": "gbp pounds",
    "yen": "jpy",
    "rupee": "inr",
    "argentine_peso": "ars",
    "australian_dollar": "aud",
    "baht": "thb",
    "canadian_dollar": "cad",
    "chilean_peso": "clp",
    "colombian_peso": "cop",
    "danish_krone": "dkk",
    "dirham": "aed",
    "forint": "huf",
    "franc": "chf",
    "hong_kong_dollar": "hkd",
    "koruna": "czk",
    "krona": "sek",
    "leu": "ron",
    "lira": "try",
    "mexican_peso": "mxn",
    "new_taiwan_dollar": "twd",
    "new_zealand_dollar": "nzd",
    "norwegian_krone": "nok",
    "peruvian_sol": "pen",
    "philippine_peso": "php",
    "rand": "zar",
    "real": "brl",
    "ringgit": "myr",
    "riyal": "sar",
    "ruble": "rub",
    "rupiah": "idr",
    "shekel": "ils",
    "singapore_dollar": "sgd",
    "uruguayan_peso": "uyu",
    "won": "krw",
    "yuan": "cny",
    "zloty": "pln",
}
_FORMATS = spellings(_OTHER_NAMES)
# Those that may stand for the type. "real" may not, since in SQL it is any number.
FORMAT_TYPES = ("percent", "percentage", "currency", "money", "dollar", "euro", "pound", "yen", "rupee")


def number_format(name: str, given: object) -> str:
    """`name` is the property's."""
    style = str(given or "number").strip()
    if found := UNITS.get(style) or _FORMATS.get(squashed(style)):
        return found
    raise InvalidInput(
        f'{name}: "{shorten(style, 30)}" is no number format.{did_you_mean(style, _OTHER_NAMES)} '
        "Formats: number, number_with_commas, percent, or a currency such as dollar, euro or CAD."
    )
