#!/usr/bin/env python3
"""Works off the queue "packing". Needs TARRY_TOKEN, and TARRY_URL unless that is the default."""

from dataclasses import dataclass

import tarry


@dataclass
class Parcel:
    tracking: str
    items: list[str]


@dataclass
class Packing:
    packed: int


worker = tarry.Worker()


@worker.task("packing", concurrency=4)
def pack(parcel: Parcel) -> Packing:
    if "unicorn" in parcel.items:
        raise tarry.TaskError("out_of_stock", "there is no unicorn on the shelf")
    print("Packing", parcel.tracking, flush=True)
    return Packing(packed=len(parcel.items))


if __name__ == "__main__":
    worker.run()
