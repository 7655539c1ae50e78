#!/usr/bin/env node
// Works off the queue "packing". Needs TARRY_TOKEN, and TARRY_URL unless that is the default.
import { TaskError, Worker } from "tarry";

/** @param {{ tracking: string, items: string[] }} parcel */
function pack(parcel) {
  if (parcel.items.includes("unicorn"))
    throw new TaskError("out_of_stock", "there is no unicorn on the shelf");
  console.log("Packing", parcel.tracking);
  return { packed: parcel.items.length };
}

await new Worker().task("packing", { concurrency: 4 }, pack).run();
