"""Tasks for an agent with a Notion server: prompts, fixtures, verifiers and scripted solutions.

    task = task_named("merge-pages")
    attempt = task.start(emulator)  # a fresh Emulator, on any clock
    files = attempt.write_files(empty_folder)  # for the server's --files; None if the task has none
    answer = await play(solution_for(task.id), attempt.prompt, call)
    verdict = attempt.verify(answer)

`call` is any `async call(tool, arguments) -> (text, is_error)`. `solution_for(task_id, "ours")` is the reference for
this server, and `solution_for(task_id, "wrong")` a plausible mistake on it. A solution gets the prompt and the replies
alone, so it can be played in another process than the emulator's.

`SUITE` is frozen: a change to its tasks needs a new `VERSION`. `REGRESSION` grows freely and is never scored.
"""

from benchmarks.suite.catalog import REGRESSION, SUITE, VERSION, digest, task_named
from benchmarks.suite.playing import Call, Solution, play
from benchmarks.suite.solutions import OFFICIAL_CANNOT, solution_for
from benchmarks.suite.tasks.task import STAGES, Attempt, Stage, Task, Verdict

__all__ = [
    "OFFICIAL_CANNOT",
    "REGRESSION",
    "STAGES",
    "SUITE",
    "VERSION",
    "Attempt",
    "Call",
    "Solution",
    "Stage",
    "Task",
    "Verdict",
    "digest",
    "play",
    "solution_for",
    "task_named",
]
