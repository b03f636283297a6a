"""The requests to score on. Reading them, or tuning on their results, spoils the score."""

from benchmarks.hard.tasks import to_task
from benchmarks.hard.unseen import content, course, crm, team, trip

REQUESTS = [*team.REQUESTS, *crm.REQUESTS, *trip.REQUESTS, *course.REQUESTS, *content.REQUESTS]
UNSEEN = [to_task(request) for request in REQUESTS]
