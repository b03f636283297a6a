"""The requests to score on. Reading them, or tuning on their results, spoils the score."""

from benchmarks.hard.scored import content, course, crm, team, trip
from benchmarks.hard.tasks import to_task

REQUESTS = [*team.REQUESTS, *crm.REQUESTS, *trip.REQUESTS, *course.REQUESTS, *content.REQUESTS]
SCORED = [to_task(request) for request in REQUESTS]
