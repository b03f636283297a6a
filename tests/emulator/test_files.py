import httpx

from tests.emulator.builders import append, block


def image_link(http, page):
    return http.get(f"blocks/{page}/children").json()["results"][0]["image"]["file"]["url"]


def test_an_upload_is_attached_and_fetched_by_a_link_that_expires(notion, page, http):
    upload = http.post("file_uploads", json={"filename": "my photo.png"}).json()
    image = {"children": [{"image": {"file_upload": {"id": upload["id"]}}}]}
    assert http.patch(f"blocks/{page}/children", json=image).status_code == 400
    content = b"\x89PNG\r\n--\r\n\r\n"
    assert http.post(upload["upload_url"], files={"file": ("x.png", content)}).json()["status"] == "uploaded"
    http.patch(f"blocks/{page}/children", json=image)
    link, storage = image_link(http, page), httpx.Client(transport=notion.transport())
    assert link != image_link(http, page)
    assert http.get(link).status_code == 400, "a token must not be sent to the storage host"
    assert storage.get(link.partition("?")[0]).status_code == 403
    notion.clock.advance(3599)
    assert storage.get(link).content == notion.file_content(link) == content
    notion.clock.advance(1)
    assert (storage.get(link).status_code, storage.get(image_link(http, page)).status_code) == (403, 200)


def test_limits_of_uploads(notion, http):
    def send(size):
        upload = http.post("file_uploads", json={"filename": "a.txt"}).json()
        return http.post(upload["upload_url"], files={"file": ("a.txt", bytes(size))}).status_code

    notion.max_upload_bytes = 1000
    assert (send(1000), send(1001)) == (200, 400)
    assert http.post("file_uploads", json={"filename": "a.bin"}).status_code == 400
    notion.clock.advance(3600)
    assert {upload["status"] for upload in http.get("file_uploads").json()["results"]} == {"expired"}


def test_an_upload_in_parts(notion, page, http):
    notion.max_upload_bytes = 2**30
    upload = http.post("file_uploads", json={"mode": "multi_part", "number_of_parts": 2, "filename": "a.zip"}).json()

    def send(number, content):
        return http.post(upload["upload_url"], data={"part_number": number}, files={"file": content}).status_code

    assert (send(2, b"end"), send(1, bytes(5 * 2**20 - 1))) == (200, 400)
    assert http.post(upload["complete_url"]).status_code == 400
    assert send(1, bytes(5 * 2**20)) == http.post(upload["complete_url"]).status_code == 200
    [added] = append(notion, page, {"file": {"file_upload": {"id": upload["id"]}}})
    assert notion.file_content(added["file"]["file"]["url"]) == bytes(5 * 2**20) + b"end"


def test_an_upload_can_be_the_icon_of_a_page_but_not_of_a_callout(notion, page, http):
    icon = {"file_upload": {"id": notion.add_file("leaf.png", b"leaf")}}
    assert http.patch(f"pages/{page}", json={"icon": icon}).json()["icon"]["type"] == "file"
    assert http.patch(f"blocks/{page}/children", json={"children": [block("callout", icon=icon)]}).status_code == 400


def test_a_link_to_one_of_notions_icons_reads_back_as_that_icon(notion, page):
    def saved(url):
        return notion.request("PATCH", f"pages/{page}", {"icon": {"external": {"url": url}}})["icon"]

    built_in = {"type": "icon", "icon": {"name": "potted-plant", "color": "lightgray"}}
    assert saved("https://www.notion.so/icons/potted-plant_lightgray.svg") == built_in
    assert saved("https://example.com/icons/leaf_green.svg")["type"] == "external"
