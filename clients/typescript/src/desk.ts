// The work of one queue, between the engine and its handler.
//
// Two loops talk to the engine. The *taker* asks for work whenever there is room, and hands results back with the
// same request. The *keeper* sends what cannot wait for that: renewals, releases, and results while the taker is in
// a long poll.
import type { Client } from "./client.js";
import { ApiError, UnavailableError } from "./errors.js";
import { durationText } from "./json.js";
import { badResult, bodyWith, failure, success, type Log, type Result } from "./results.js";
import { Lease, type Item } from "./task.js";
import { ANSWER_MS, pauseMs, readJson } from "./transport.js";

const AHEAD_MS = 50; // it takes as much beyond its concurrency as it gets done in this time
const STALE_MS = 1_000; // what has waited this long for a handler goes back, for other workers
const LINGER_MS = 2; // for the last handlers of a batch, so that their results go with it
const TICK_MS = 100;
const RENEWAL_MAX_MS = 2_000; // a renewal is also how it learns of a cancel
const POLL_MAX_MS = 20_000;
const BATCH_LENGTH = 1 << 19;

export interface Terms {
  queue: string;
  concurrency: number;
  leaseMs: number;
  batch: number;
  handle: (lease: Lease) => unknown;
}

type Answer = { items?: Item[]; refused: string[] };
type Duty = { results: Result[]; renewed: Lease[]; released: Lease[] };

/** Wakes the one loop that may be waiting on it. */
class Bell {
  ring = () => {};

  wait(ms?: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = ms === undefined ? undefined : setTimeout(() => this.ring(), ms);
      this.ring = () => {
        this.ring = () => {};
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

export class Desk {
  finishedCount = 0;
  #ready: Lease[] = [];
  readonly #running = new Set<Lease>();
  #results: Result[] = [];
  readonly #forTaker = new Bell();
  readonly #forKeeper = new Bell();
  readonly #stopping = new AbortController();
  #meanMs = 0; // of a handler's time; 0 until that is known
  #ahead = 0;
  #isStopping = false;
  #isPolling = false;
  #isKeeperAsleep = false;
  #hasTakenAll = false;
  #isCutOff = false;

  constructor(
    private readonly terms: Terms,
    private readonly client: Client,
    private readonly drains: boolean,
    private readonly log: Log,
  ) {}

  stop(): void {
    this.#isStopping = true;
    this.#stopping.abort();
    this.#forTaker.ring();
    this.#forKeeper.ring();
  }

  // The handlers

  #begin(): void {
    while (!this.#isStopping && this.#running.size < this.terms.concurrency) {
      const lease = this.#ready.shift();
      if (!lease) return;
      void this.#work(lease);
    }
  }

  async #work(lease: Lease): Promise<void> {
    const begunAt = performance.now();
    this.#running.add(lease);
    try {
      const output = await this.terms.handle(lease);
      if (!lease.isCancelled) this.#results.push(success(lease, output, this.log));
    } catch (error) {
      if (!lease.isCancelled) this.#results.push(failure(lease, error, this.log));
    }
    const { concurrency, batch } = this.terms;
    const takenMs = Math.max(performance.now() - begunAt, 0.001);
    this.#running.delete(lease);
    this.finishedCount++;
    this.#meanMs += this.#meanMs ? (takenMs - this.#meanMs) / 8 : takenMs;
    this.#ahead = Math.min(Math.floor((concurrency * AHEAD_MS) / this.#meanMs), batch - 1);
    if (this.#ready.length <= this.#ahead) this.#forTaker.ring();
    if (this.#isPolling || this.#hasTakenAll) this.#forKeeper.ring();
    // A handler that never waits would otherwise keep timers and sockets from their turn for a whole batch.
    if (takenMs > TICK_MS) setImmediate(() => this.#begin());
    else this.#begin();
  }

  // The taker

  async take(): Promise<void> {
    try {
      await this.#take();
    } finally {
      this.#hasTakenAll = true;
      this.#forKeeper.ring();
    }
  }

  /** How many to ask for. With a backlog it asks early, so that engine and handlers work at the same time. */
  async #awaitRoom(hasBacklog: boolean): Promise<number> {
    const { concurrency, batch } = this.terms;
    let lingerUntil;
    while (!this.#isStopping) {
      const held = this.#ready.length + this.#running.size;
      const room = Math.min(concurrency + 2 * this.#ahead - held, batch);
      if (held === 0 || (hasBacklog && this.#ahead > 0 && room >= this.#ahead)) return room;
      if (held >= concurrency) {
        await this.#forTaker.wait();
        continue;
      }
      lingerUntil ??= performance.now() + LINGER_MS;
      if (performance.now() >= lingerUntil) return room;
      await this.#forTaker.wait(lingerUntil - performance.now());
    }
    return 0;
  }

  async #take(): Promise<void> {
    const { queue, leaseMs } = this.terms;
    let hasBacklog = false;
    let failureCount = 0;
    for (let max; (max = await this.#awaitRoom(hasBacklog));) {
      this.#isPolling = !(hasBacklog || this.drains || failureCount);
      const waitMs = this.#isPolling ? Math.min(leaseMs / 3, POLL_MAX_MS) : 0;
      const members = { queue, max, lease: durationText(leaseMs), wait: durationText(waitMs) };
      let answer;
      try {
        answer = await this.#send("take", members, this.#someResults(), waitMs + ANSWER_MS);
        failureCount = 0;
      } catch (error) {
        if (this.drains || !(error instanceof UnavailableError)) throw error;
        failureCount++;
      }
      const items = answer?.items ?? [];
      const now = performance.now();
      this.#isPolling = false;
      hasBacklog = items.length === max;
      for (const item of items) this.#ready.push(new Lease(item, this.client, now));
      if (items.length > 0 && this.#isKeeperAsleep) this.#forKeeper.ring();
      // Quick handlers would all be through before the early request has left.
      if (hasBacklog && this.#ahead > 0) setImmediate(() => this.#begin());
      else this.#begin();
      if (this.drains && answer && items.length === 0) return;
      if (failureCount) await this.#pause(this.#forTaker, failureCount);
    }
  }

  // The keeper

  /** Returns once all that was taken is handed back. After a refusal it still waits for the handlers. */
  async keep(): Promise<void> {
    try {
      await this.#keep();
    } catch (error) {
      this.stop();
      while (this.#running.size > 0 || !this.#hasTakenAll) await this.#forKeeper.wait();
      throw error;
    }
  }

  #holdsAny(): boolean {
    return this.#running.size + this.#ready.length + this.#results.length > 0;
  }

  async #awaitDuty(): Promise<Duty | undefined> {
    const renewalMs = Math.min(this.terms.leaseMs / 3, RENEWAL_MAX_MS);
    while (this.#holdsAny() || !this.#hasTakenAll) {
      const now = performance.now();
      const isStale = now - (this.#ready[0]?.takenAt ?? now) > Math.min(STALE_MS, renewalMs);
      const released = this.#isStopping || isStale ? this.#ready.splice(0) : [];
      if (isStale) this.#meanMs = this.#ahead = 0;
      const alive = [...this.#running].filter((lease) => !lease.isCancelled);
      const isDue = alive.some((lease) => now - lease.renewedAt >= renewalMs);
      const [first] = this.#results;
      const isUrgent = first && (this.#isPolling || this.#hasTakenAll || now - first.madeAt > TICK_MS);
      if (released.length > 0 || isDue || isUrgent) {
        const renewed = alive.filter((lease) => now - lease.renewedAt >= renewalMs / 2);
        return { results: this.#someResults(), renewed, released };
      }
      this.#isKeeperAsleep = !this.#holdsAny();
      await this.#forKeeper.wait(this.#isKeeperAsleep ? undefined : Math.min(TICK_MS, renewalMs / 2));
      this.#isKeeperAsleep = false;
    }
    return undefined;
  }

  async #keep(): Promise<void> {
    const { leaseMs } = this.terms;
    const timeoutMs = Math.min(Math.max(leaseMs / 3, 2_000), ANSWER_MS); // leaves time to try another engine
    let failureCount = 0;
    for (let duty; (duty = await this.#awaitDuty());) {
      const members = { renew: duty.renewed.map(({ id }) => id), release: duty.released.map(({ id }) => id) };
      const sentAt = performance.now();
      if (duty.released.length > 0) this.#forTaker.ring();
      let answer;
      try {
        answer = await this.#send("report", members, duty.results, timeoutMs);
        failureCount = 0;
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        failureCount++;
      }
      const refused = new Set(answer?.refused);
      for (const lease of duty.renewed) {
        if (answer) lease.renewedAt = sentAt;
        const isOver = refused.has(lease.id) || performance.now() - lease.renewedAt > leaseMs;
        if (isOver && this.#running.has(lease)) lease.cancel();
      }
      if (failureCount) await this.#pause(this.#forKeeper, failureCount);
    }
  }

  // Both

  async #pause(bell: Bell, failureCount: number): Promise<void> {
    const excess = failureCount - this.client.transport.addressCount;
    const until = performance.now() + (excess > 0 ? Math.min(pauseMs(excess), this.terms.leaseMs / 6) : 0);
    while (performance.now() < until && !(bell === this.#forTaker && this.#isStopping)) {
      await bell.wait(until - performance.now());
    }
  }

  #someResults(): Result[] {
    let length = 0;
    const end = this.#results.findIndex((result, index, [first]) => {
      length += result.json.length;
      return index > 0 && (length > BATCH_LENGTH || result.isSuspect || first?.isSuspect);
    });
    return this.#results.splice(0, end < 0 ? Infinity : end);
  }

  #putBack(results: Result[]): void {
    this.#results = [...results, ...this.#results];
    this.#forKeeper.ring();
  }

  /** Gives nothing if a result has spoilt the request. Throws an UnavailableError, or what no repeat can mend. */
  async #send(route: string, members: object, results: Result[], timeoutMs: number) {
    const hangUp = route === "take" && this.#isPolling ? this.#stopping.signal : undefined;
    const exchange = { method: "POST", path: `/v1/work/${route}`, read: readJson<Answer>, timeoutMs, hangUp };
    let answer;
    try {
      answer = await this.client.transport.exchange({ ...exchange, body: bodyWith(members, results) });
    } catch (error) {
      if (error instanceof UnavailableError || (error instanceof ApiError && error.status >= 500)) {
        this.#noteOutage(error, results, hangUp?.aborted);
        throw error instanceof ApiError ? new UnavailableError(error.message, { cause: error }) : error;
      }
      const isOfResult = error instanceof ApiError && [400, 413, 422].includes(error.status);
      if (!isOfResult || results.every((result) => result.isSubstitute)) throw error;
      this.#putBack(
        results.map((result) =>
          results.length > 1
            ? { ...result, isSuspect: true }
            : badResult(result.lease, error.message, this.log),
        ),
      );
      return undefined;
    }
    if (this.#isCutOff) this.log(`the worker of ${this.terms.queue} has reached an engine again`);
    this.#isCutOff = false;
    const refused = new Set(answer.refused);
    for (const { lease, wasSent } of refused.size > 0 ? results : []) {
      if (refused.has(lease.id) && !wasSent)
        this.log(`the result of ${lease} came too late: its lease was over`);
    }
    return answer;
  }

  #noteOutage(error: Error, results: Result[], hasHungUp = false): void {
    if (!this.#isCutOff && !hasHungUp) {
      this.#isCutOff = true;
      this.log(`the worker of ${this.terms.queue} will keep trying: ${error.message}`);
    }
    const kept = [];
    for (const result of results) {
      if (performance.now() - result.lease.renewedAt <= this.terms.leaseMs)
        kept.push({ ...result, wasSent: true });
      else this.log(`the result of ${result.lease} may be lost: no engine answered within its lease`);
    }
    this.#putBack(kept);
  }
}
