"""Notion's error replies."""

from typing import Any


class ApiError(Exception):
    """An error status, as `Emulator.request` and the seeding methods raise it."""

    def __init__(self, status: int, code: str, message: str, **additional_data: str | list[str]) -> None:
        super().__init__(f"{status} {code}: {message}")
        self.status, self.code, self.message, self.additional_data = status, code, message, additional_data

    def body(self) -> dict[str, Any]:
        body = {"object": "error", "status": self.status, "code": self.code, "message": self.message}
        return {**body, "additional_data": self.additional_data} if self.additional_data else body


def invalid(message: str) -> ApiError:
    return ApiError(400, "validation_error", message)


def restricted(message: str = "Insufficient permissions for this endpoint.") -> ApiError:
    return ApiError(403, "restricted_resource", message)
