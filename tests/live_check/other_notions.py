"""The outcomes for which the emulator has no switch. Each function is an `other` for the `check` fixture."""

from functools import partial

from tests.other_notion import passes

REFUSAL = {"object": "error", "status": 400, "code": "validation_error", "message": "No."}
BY_TITLE = {"property": "title", "direction": "ascending"}


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in list(value.values() if isinstance(value, dict) else value):
            yield from objects_in(item)


def changing(method, part, change):
    def other(sent, answer):
        reply = answer()
        if sent.is_to(method, part) and reply["object"] != "error":
            change(reply)
        return reply

    return other


def best_match_first(sent, answer):
    if sent.is_to("POST", "search"):
        sent.body["sort"] = {"property": "relevance"}


def deaf_to_single_words(sent, answer):
    is_one_word = sent.is_to("POST", "search") and " " not in sent.body.get("query", " ")
    return answer() | {"results": []} if is_one_word else None


def lagging_queries():
    """Each query gets the answer to the one before."""
    answers = []

    def other(sent, answer):
        if sent.is_to("POST", "/query"):
            answers.append(answer())
            return answers[max(len(answers) - 2, 0)]
        return None

    return other


def title_filters(sees, sent, answer):
    """`equals` finds only the rows whose title's runs, and the operand, pass `sees`."""
    reply = answer()
    operands = [test["equals"] for test in objects_in(sent.body.get("filter")) if "equals" in test]
    if sent.is_to("POST", "/query") and operands:
        reply["results"] = [row for row in reply["results"] if sees(row["properties"]["Name"]["title"], operands)]
    return reply


def minding_case(sent, answer):
    if not sent.is_to("POST", "/query"):
        return None
    wanted, size, sent.body["page_size"] = sent.body.pop("filter", {"and": []}), sent.body["page_size"], 100
    reply = answer()
    return reply | {"results": [row for row in reply["results"] if passes(row, wanted)][:size]}


def trashed_blocks_are_gone(sent, answer):
    reply = answer()
    is_gone = sent.is_to("GET", "blocks/") and reply.get("in_trash")
    return REFUSAL | {"status": 404, "code": "object_not_found"} if is_gone else reply


def key_ignored(key, sent, answer):
    sent.body.pop(key, None)


def key_refused(key, sent, answer):
    return REFUSAL if key in sent.body else None


def appends_refused(sent, answer):
    return REFUSAL if sent.is_to("PATCH", "/children") else None


def empty_first(directions, sent, answer):
    if not any(sort.get("property") and sort["direction"] in directions for sort in sent.body.get("sorts", ())):
        return None
    size, sent.body["page_size"] = sent.body["page_size"], 100
    reply = answer()
    reply["results"].sort(key=lambda row: row["properties"]["Days"]["number"] is not None)
    return reply | {"results": reply["results"][:size]}


def both_archive_switches(sent, answer):
    if sent.is_to("POST", "/query") and sent.body.pop("is_archived", None):
        sent.body["archive_status"] = "archived"


def no_archive_switch(sent, answer):
    return REFUSAL if sent.body.keys() & {"archive_status", "is_archived"} else None


def groups_ignored(sent, answer):
    for option in objects_in(sent.body):
        option.pop("group", None)


def groups_refused(sent, answer):
    return REFUSAL if any("group" in option for option in objects_in(sent.body)) else None


def append_goes_to_the_end(sent, answer):
    sent.body.pop("position", None)


def restoring_in_place():
    restored = set()

    def other(sent, answer):
        reply = answer()
        if sent.body.get("in_trash") is False:
            restored.add(reply["id"])
        if sent.is_to("GET", "/children"):
            reply["results"].sort(key=lambda block: block["id"] not in restored)
        return reply

    return other


def callouts_get_an_icon(sent, answer):
    for block in objects_in(sent.body):
        if "callout" in block:
            block["callout"].setdefault("icon", {"type": "emoji", "emoji": "💡"})


def _drop_slashes(reply):
    for link in objects_in(reply):
        link.update({key: "https://example.com" for key, value in link.items() if value == "https://example.com/"})


def linked_with_sources():
    made = {}

    def other(sent, answer):
        reply = answer()
        if sent.is_to("POST", "databases"):
            made.update(reply)
        is_linked = sent.is_to("GET", "databases/") and reply.get("status") == 400
        return made | {"id": sent.path.rpartition("/")[2]} if is_linked else reply

    return other


def other_notion(probe, outcome):
    """None if the emulator gives this outcome by itself."""
    return {
        ("search_order", "best_match_first"): best_match_first,
        ("query_lag", "lags"): lagging_queries(),
        ("blocks_of_a_trashed_page", "unmarked"): changing("GET", "blocks/", lambda got: got.update(in_trash=False)),
        ("blocks_of_a_trashed_page", "not_found"): trashed_blocks_are_gone,
        ("locked_page", "refused"): appends_refused,
        ("archiving_a_row", "ignored"): partial(key_ignored, "is_archived"),
        ("archiving_a_row", "refused"): partial(key_refused, "is_archived"),
        ("comment_author_names", "ignored"): partial(key_ignored, "display_name"),
        ("comment_author_names", "refused"): partial(key_refused, "display_name"),
        ("deleting_a_first_comment", "replies_go"): changing("GET", "comments", lambda left: left.update(results=[])),
        ("title_filter_case", "minded"): minding_case,
        ("title_filter_case", "minded_by_equals"): partial(
            title_filters, lambda runs, wanted: runs[0]["plain_text"] in wanted
        ),
        ("mentions_in_title_filters", "ignored"): partial(title_filters, lambda runs, wanted: len(runs) == 1),
        ("empty_values_in_sorts", "first"): partial(empty_first, ("ascending", "descending")),
        ("empty_values_in_sorts", "lowest"): partial(empty_first, ("ascending",)),
        ("empty_values_in_sorts", "highest"): partial(empty_first, ("descending",)),
        ("archive_switch", "both"): both_archive_switches,
        ("archive_switch", "neither"): no_archive_switch,
        ("option_groups", "ignored"): groups_ignored,
        ("option_groups", "refused"): groups_refused,
        ("default_view", "other_name"): changing("GET", "views/", lambda view: view.update(name="Table")),
        ("default_view", "other"): changing("GET", "views/", lambda view: view.update(sorts=[BY_TITLE])),
        ("one_word_searches", "some_missed"): deaf_to_single_words,
        ("default_view", "none"): changing("GET", "views", lambda views: views.update(results=[])),
        ("view_filters", "by_name"): changing("GET", "views/", lambda v: (v["filter"] or {}).update(property="Days")),
        ("view_filters", "dropped"): changing("GET", "views/", lambda view: view.update(filter=None)),
        ("view_total_count", "one_page"): changing("POST", "/queries", lambda reply: reply.update(total_count=1)),
        ("view_total_count", "absent"): changing("POST", "/queries", lambda reply: reply.pop("total_count")),
        ("view_total_count", "stale"): changing("POST", "/queries", lambda reply: reply.update(total_count=3)),
        ("arriving_rows", "unedited"): changing("POST", "/query", lambda reply: reply.update(results=[])),
        ("linked_database_retrieval", "with_sources"): linked_with_sources(),
        ("linked_view_place", "elsewhere"): changing("POST", "views", lambda view: view.update(parent={})),
        ("append_after_trashed_block", "accepted"): append_goes_to_the_end,
        ("restored_block_place", "in_place"): restoring_in_place(),
        ("callout_icon", "added"): callouts_get_an_icon,
        ("bare_host_links", "kept"): changing("GET", "/children", _drop_slashes),
    }.get((probe, outcome))
