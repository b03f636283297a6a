import pytest

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.text.decoding import decode_text

TEXT = "# Café – “menu”\n\nsoup\n"
ENGLISH_ROWS = "Plain row of ordinary words,12,2027-03-04\n" * 200


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_files_as_editors_save_them(encoding, newline):
    assert decode_text(TEXT.replace("\n", newline).encode(encoding)).text == TEXT


def test_unmarked_utf16_that_is_mostly_not_latin():
    text = "春に種をまく。水をやる。\n一週間待つ。\n芽が出る。\n"
    assert decode_text(text.encode("utf-16-le")).text == text


@pytest.mark.parametrize("words", [TEXT, "Tea,£3", "José Muñoz", "Søren,Åse", "São João", "Crème brûlée", "Città"])
def test_western_european_words_in_an_english_file(words):
    text = f"{words}\n{ENGLISH_ROWS}"
    decoded = decode_text(text.encode("cp1252"))
    assert (decoded.text, decoded.encoding) == (text, "cp1252")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Name,Price\nЧай,3\n", "cp1251"),
        ("名前,価格\nお茶,3\n", "shift_jis"),
        ("Zadanie,Osoba\nWyślij fakturę,Łukasz\nSprawdź zamówienie,Michał\n", "cp1250"),
        ('<meta charset="iso-8859-2"><p>Łódź, śą</p>', "iso-8859-2"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-5"><p>Чай</p>', "iso-8859-5"),
        ('<meta charset="shift_jis"><p>①お茶</p>', "cp932"),
        ('<meta charset="iso-8859-1"><p>“Café” €</p>', "cp1252"),
        ('<meta charset="iso-8859-2"><p>Łódź, saved again</p>', "utf-8"),
        ('<meta charset="utf-8"><p>Crème brûlée</p>', "cp1252"),
        ('<meta charset="nonsense"><p>Crème brûlée</p>', "cp1252"),
        ("BMI,Name\n22,Zoë\n", "utf-8"),
        ("MZ,Name\n22,Ada\n", "utf-8"),
        pytest.param(ENGLISH_ROWS * 50 + "Café\n", "utf-8", id="one accent at the end of a long file"),
        ("", "utf-8"),
    ],
)
def test_detected_and_declared_encodings(text, encoding):
    assert decode_text(text.encode(encoding)).text == text


@pytest.mark.parametrize("data", [b"plain", b"plain\n\x1a", "é".encode(), "é".encode("utf-8-sig")])
def test_utf8_needs_no_note(data):
    assert decode_text(data).notes == []


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n", b"%PDF-1.7", bytes(range(256)), bytes(64), b"\xff\xfea"])
def test_binary_data_is_refused(data):
    with pytest.raises(InvalidInput, match="binary"):
        decode_text(data)


@pytest.mark.parametrize(
    ("encoding", "problem"),
    [("klingon", "is unknown"), ("base64", "is unknown"), ("a\0", "is unknown"), ("utf-8", "not utf-8 .* position 3")],
)
def test_a_wrong_encoding_is_named(encoding, problem):
    with pytest.raises(InvalidInput, match=problem):
        decode_text(b"caf\xe9", encoding)
