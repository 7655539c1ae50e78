#!/bin/bash
# Works off the queue "packing", with curl and jq. Needs TARRY_TOKEN, and TARRY_URL unless that is the default.
: "${TARRY_TOKEN:?}"

work() {
    curl --silent --show-error --fail --max-time 60 --header "Authorization: Bearer $TARRY_TOKEN" \
        --json @- "${TARRY_URL:-http://127.0.0.1:7420}/v1/work/$1" <<<"$2"
}

while true; do
    answer=$(work take '{"queue": "packing", "wait": "30s"}') || { sleep 2; continue; }
    id=$(jq -r '.items[0].id // empty' <<<"$answer")
    [[ -n $id ]] || continue
    echo "Packing $(jq -r '.items[0].input.tracking' <<<"$answer")"
    if result=$(jq '{output: {packed: .items[0].input.items | length}}' <<<"$answer"); then
        work "$id/complete" "$result" >/dev/null
    else
        work "$id/fail" '{"message": "cannot count the items"}' >/dev/null
    fi
done
