"""For clients.py. Usage: client_worker.py loop|plain|async"""

import http.client
import json
import os
import sys

import tarry


def loop() -> None:
    connection = http.client.HTTPConnection(os.environ["TARRY_URL"].removeprefix("http://"))
    headers = {"Authorization": "Bearer " + os.environ["TARRY_TOKEN"]}
    done: list[object] = []
    while True:
        order = {"queue": "add", "max": 100, "wait": "20s", "complete": done}
        connection.request("POST", "/v1/work/take", json.dumps(order).encode(), headers)
        items = json.load(connection.getresponse())["items"]
        done = [{"id": item["id"], "output": item["input"] + 1} for item in items]


def add(n: int) -> int:
    return n + 1


async def add_async(n: int) -> int:
    return n + 1


if sys.argv[1] == "loop":
    loop()
worker = tarry.Worker()
worker.task("add", concurrency=8)(add if sys.argv[1] == "plain" else add_async)
worker.run()
