"""The worker that tests/system/test_client_workers.py drives. Usage: subject.py plain|async LEASE_SECONDS"""

import asyncio
import os
import sys
from typing import Any

import tarry


def say(word: str, task: tarry.Task) -> None:
    os.write(1, f"{word} {task.run}\n".encode())


def act(job: dict[str, Any], task: tarry.Task) -> object:
    what = job.get("do")
    if what == "throw":
        raise ValueError("as planned")
    if what in ("refuse", "refuse_oddly"):
        raise tarry.TaskError("out_of_stock" * (1 if what == "refuse" else 100), "none left")
    if what == "deep":
        deep: object = 0
        for _ in range(600):
            deep = [deep]
        return deep
    if what == "huge":
        return "x" * (9 << 20)
    if what == "file":
        return task.client.upload(task.download(job["file"]["id"]).upper(), "loud.txt")
    return {"function": act, "nan": float("nan"), None: job.get("value")}[what]


def plain(job: dict[str, Any], task: tarry.Task) -> object:
    if "gate" in job:
        say("began", task)
        try:
            while not os.path.exists(job["gate"]):
                task.sleep(0.01)
        except tarry.Cancelled:
            say("cancelled", task)
            raise
    return act(job, task)


async def awaiting(job: dict[str, Any], task: tarry.Task) -> object:
    if "gate" in job:
        say("began", task)
        try:
            while not os.path.exists(job["gate"]):
                await asyncio.sleep(0.01)
        except asyncio.CancelledError:
            say("cancelled", task)
            raise
    return act(job, task)


def add(n: int, task: tarry.Task) -> int:
    task.sleep(0.005)
    return n + 1


worker, lease = tarry.Worker(), float(sys.argv[2])
worker.task("jobs", concurrency=2, lease=lease)(plain if sys.argv[1] == "plain" else awaiting)
worker.task("add", concurrency=4, lease=lease)(add)
worker.run()
