"""Which function answers a request, and the capability that it needs."""

import re
from collections.abc import Callable, Collection
from urllib.parse import unquote

from . import (
    blocks,
    comments,
    databases,
    markdown_pages,
    pages,
    property_items,
    queries,
    search,
    shapes,
    templates,
    uploads,
    users,
    views,
)
from .call import Call
from .errors import ApiError, restricted
from .shapes import Json

READ, INSERT, UPDATE = "read_content", "insert_content", "update_content"
CAPABILITIES = (READ, INSERT, UPDATE, "read_comments", "insert_comments", "read_users", "list_users")

_ROUTES: list[tuple[str, str, Callable[..., Json], tuple[str, ...]]] = [
    ("GET", "users", users.list_all, ("read_users", "list_users")),
    ("GET", "users/me", users.me, ()),
    ("GET", "users/{user_id}", users.retrieve, ("read_users",)),
    ("POST", "search", search.search, (READ,)),
    ("POST", "pages", pages.create, (INSERT,)),
    ("GET", "pages/{page_id}", pages.retrieve, (READ,)),
    ("PATCH", "pages/{page_id}", pages.update, (UPDATE,)),
    ("POST", "pages/{page_id}/move", pages.move, (UPDATE,)),
    ("GET", "pages/{page_id}/properties/{property}", property_items.retrieve, (READ,)),
    ("GET", "pages/{page_id}/markdown", markdown_pages.retrieve, (READ,)),
    ("PATCH", "pages/{page_id}/markdown", markdown_pages.update, (UPDATE,)),
    ("GET", "async_tasks/{task}", markdown_pages.retrieve_task, ()),
    ("GET", "blocks/{block_id}", blocks.retrieve, (READ,)),
    ("PATCH", "blocks/{block_id}", blocks.update, (UPDATE,)),
    ("DELETE", "blocks/{block_id}", blocks.delete, (UPDATE,)),
    ("GET", "blocks/{block_id}/children", blocks.list_children, (READ,)),
    ("PATCH", "blocks/{block_id}/children", blocks.append, (INSERT,)),
    ("POST", "databases", databases.create, (INSERT,)),
    ("GET", "databases/{database_id}", databases.retrieve, (READ,)),
    ("PATCH", "databases/{database_id}", databases.update, (UPDATE,)),
    ("POST", "data_sources", databases.create_source, (INSERT,)),
    ("GET", "data_sources/{data_source_id}", databases.retrieve_source, (READ,)),
    ("PATCH", "data_sources/{data_source_id}", databases.update_source, (UPDATE,)),
    ("POST", "data_sources/{data_source_id}/query", queries.query, (READ,)),
    ("GET", "data_sources/{data_source_id}/templates", templates.list_all, (READ,)),
    ("GET", "comments", comments.list_all, ("read_comments",)),
    ("POST", "comments", comments.create, ("insert_comments",)),
    ("GET", "comments/{comment_id}", comments.retrieve, ("read_comments",)),
    ("PATCH", "comments/{comment_id}", comments.update, ("insert_comments",)),
    ("DELETE", "comments/{comment_id}", comments.delete, ("insert_comments",)),
    ("GET", "file_uploads", uploads.list_all, ()),
    ("POST", "file_uploads", uploads.create, ()),
    ("GET", "file_uploads/{file_upload_id}", uploads.retrieve, ()),
    ("POST", "file_uploads/{file_upload_id}/send", uploads.send, ()),
    ("POST", "file_uploads/{file_upload_id}/complete", uploads.complete, ()),
    ("GET", "custom_emojis", uploads.list_custom_emojis, (READ,)),
    ("GET", "views", views.list_all, (READ,)),
    ("POST", "views", views.create, (INSERT,)),
    ("GET", "views/{view_id}", views.retrieve, (READ,)),
    ("PATCH", "views/{view_id}", views.update, (UPDATE,)),
    ("DELETE", "views/{view_id}", views.delete, (UPDATE,)),
    ("POST", "views/{view_id}/queries", views.create_query, (READ,)),
    ("GET", "views/{view_id}/queries/{query_id}", views.query_results, (READ,)),
    ("DELETE", "views/{view_id}/queries/{query_id}", views.delete_query, (READ,)),
]
_PATTERNS = {path: re.compile("/v1/" + re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path) + "/?") for _, path, *_ in _ROUTES}
_READING_PATH = re.compile(r"/v1/(search|data_sources/[^/]+/query|views/[^/]+/queries(/[^/]+)?)/?")


def is_write(method: str, path: str) -> bool:
    return method not in ("GET", "HEAD") and not _READING_PATH.fullmatch(path)


def dispatch(call: Call, method: str, path: str, missing_capabilities: Collection[str] = ()) -> Json:
    """Answer one request, all or nothing."""
    for route_method, route_path, handler, needs in _ROUTES:
        if route_method == method and (match := _PATTERNS[route_path].fullmatch(path)):
            if any(capability in missing_capabilities for capability in needs):
                raise restricted()
            arguments = [
                shapes.uuid(value, f"path.{name}") if name.endswith("_id") else unquote(value)
                for name, value in match.groupdict().items()
            ]
            shapes.mapping(call.body, "body")
            try:
                return handler(call, *arguments)
            except ApiError:
                for rollback in reversed(call.rollbacks):
                    rollback()
                raise
    raise ApiError(400, "invalid_request_url", "Invalid request URL.")
