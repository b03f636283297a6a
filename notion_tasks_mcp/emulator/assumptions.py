"""What Notion may do where the evidence is missing or conflicts. A client has to survive every outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_type_hints


@dataclass(frozen=True)
class Assumptions:
    """The outcome chosen for each open question. The first is the default, and has the best evidence."""

    search_matching: Literal["any_word", "any_prefix", "every_word", "phrase"] = "any_word"
    relevance_sort: Literal["honoured", "ignored", "refused"] = "honoured"
    trash_in_search: Literal["gone", "whole", "stripped"] = "gone"
    mentions_in_search: Literal["matched", "ignored"] = "matched"
    wiki_home_lists: Literal["blocks", "blocks_and_pages"] = "blocks"
    archive_switch: Literal["archive_status", "is_archived"] = "archive_status"
    linked_database_retrieval: Literal["refused", "not_found", "no_sources"] = "refused"
    linked_database_views: Literal["listed", "empty", "not_found"] = "listed"
    two_way_self_relation: Literal["two_way", "one_way", "server_error"] = "two_way"
    nested_block_edit: Literal["bumps_page", "leaves_page"] = "bumps_page"
    formula_filters: Literal["refused_if_made_by_api", "accepted", "refused"] = "refused_if_made_by_api"
    rollups_in_pages: Literal["all_rows", "first_25"] = "all_rows"
    over_relation_limit: Literal["refused", "first_kept", "all_kept"] = "refused"
    unregistered_content_types: Literal["wav_refused", "all_refused"] = "wav_refused"

    def changed(self, outcomes: Mapping[str, Any]) -> "Assumptions":
        for name, outcome in outcomes.items():
            if name not in OUTCOMES:
                raise ValueError(f"unknown assumption {name!r}; there are {', '.join(OUTCOMES)}")
            if outcome not in OUTCOMES[name]:
                raise ValueError(f"{name} cannot be {outcome!r}; its outcomes are {', '.join(OUTCOMES[name])}")
        return replace(self, **outcomes)


OUTCOMES: Mapping[str, tuple[str, ...]] = {name: get_args(hint) for name, hint in get_type_hints(Assumptions).items()}
