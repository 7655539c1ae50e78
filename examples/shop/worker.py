#!/usr/bin/env python3
"""Works off the queue "packing". Needs TARRY_TOKEN, and TARRY_URL unless that is the default."""

import json
import os
import time
from urllib.request import Request, urlopen

url = os.environ.get("TARRY_URL", "http://127.0.0.1:7420") + "/v1/work/take"
headers = {"Authorization": "Bearer " + os.environ["TARRY_TOKEN"]}
done: list[object] = []
while True:
    # One request hands the last batch back and waits for the next.
    body = {"queue": "packing", "max": 10, "wait": "30s", "complete": done}
    try:
        with urlopen(Request(url, json.dumps(body).encode(), headers), timeout=60) as answer:
            items = json.load(answer)["items"]
    except OSError as error:
        print(f"Trying again shortly: {error}", flush=True)
        time.sleep(2)
        continue
    done = []
    for item in items:
        print("Packing", item["input"]["tracking"], flush=True)
        done.append({"id": item["id"], "output": {"packed": len(item["input"]["items"])}})
