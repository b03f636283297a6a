"""More requests to tune on."""

from benchmarks.hard.more_tuning import content, course, crm, team, trip
from benchmarks.hard.tasks import to_task

REQUESTS = [*team.REQUESTS, *crm.REQUESTS, *trip.REQUESTS, *course.REQUESTS, *content.REQUESTS]
MORE_TUNING = [to_task(request) for request in REQUESTS]
