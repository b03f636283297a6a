"""The requests to read and to tune on."""

from benchmarks.hard.tasks import to_task
from benchmarks.hard.tuning import content, course, crm, team, trip

REQUESTS = [*team.REQUESTS, *crm.REQUESTS, *trip.REQUESTS, *course.REQUESTS, *content.REQUESTS]
TUNING = [to_task(request) for request in REQUESTS]
