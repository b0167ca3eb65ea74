// Every benchmark, by suite. A scenario starts its own processes and returns named figures.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { administer, cleanUp, load, postgres, scratch, servers } from './processes.mjs';

const MIB = 1024 * 1024;

async function measure(server, plan) {
  const result = await load(await servers[server](), plan);
  cleanUp();
  return result;
}

/** One plan on ulda4j and then on the Node baseline. */
const versus = (server, plan = {}) => async () => {
  const ours = await measure(server, plan);
  const node = await measure(server === 'memory' ? 'nodeMemory' : 'nodePostgres', plan);
  return {
    'ulda4j ops/s': ours.opsPerSecond,
    'Node ops/s': node.opsPerSecond,
    ratio: ours.opsPerSecond / node.opsPerSecond,
    'ulda4j p99 ms': ours.p99Micros / 1000,
    'p99 ratio': ours.p99Micros / node.p99Micros,
  };
};

/** One plan at its usual size and with one setting ten times as large. */
const tenfold = (server, plan, setting) => async () => {
  const usual = await measure(server, plan);
  const large = await measure(server, { ...plan, [setting]: 10 * plan[setting] });
  return { 'usual p50 ms': usual.p50Micros / 1000, '10x p50 ms': large.p50Micros / 1000, growth: large.p50Micros / usual.p50Micros };
};

/** The live heap that a plan adds, for each of `count` things. */
const heapPer = (count, plan) => async () => {
  const { liveHeapBytes: [before, after] } = await measure('postgres', { workload: 'idle', warmup: 0, seconds: 1, heapEvery: 1, ...plan });
  return { 'bytes each': (after - before) / count };
};

async function startUp() {
  const figures = {};
  for (const name of ['postgres', 'sqlite', 'memory', 'nodePostgres']) {
    figures[`${name} ms`] = (await servers[name]()).startMillis;
    cleanUp();
  }
  return figures;
}

/** Small updates while one client keeps replacing, or keeps reading, a 100 MiB record. */
const beside = (workload) => async () => {
  const server = await servers.postgres();
  await load(server, { seconds: 1 });
  const [small, large] = await Promise.all([
    load(server, { warmup: 2, seconds: 10 }),
    load(server, { workload, connections: 1, payload: 100 * MIB, warmup: 0, seconds: 12 }),
  ]);
  return { 'small p99 ms': small.p99Micros / 1000, 'small max ms': small.maxMicros / 1000, '100 MiB p50 ms': large.p50Micros / 1000 };
};

async function soak() {
  const { opsPerSecond, liveHeapBytes } = await measure('postgres', { workload: 'churn', pause: 500, seconds: 600, heapEvery: 60 });
  const minutes = liveHeapBytes.slice(1).map((bytes, i) => [`MiB at ${i + 1} min`, bytes / MIB]);
  return { 'connections/s': opsPerSecond, ...Object.fromEntries(minutes) };
}

async function loadOnTwo(plan) {
  const url = await postgres();
  const [first, second] = [await servers.postgres(url), await servers.postgres(url)];
  return load(first, { otherPort: second.port, ...plan });
}

async function twoServers() {
  const plan = { warmup: 20 };
  const one = await measure('postgres', plan);
  const two = await loadOnTwo(plan);
  return { 'one ops/s': one.opsPerSecond, 'two ops/s': two.opsPerSecond, ratio: two.opsPerSecond / one.opsPerSecond };
}

async function relay() {
  const { opsPerSecond, p50Micros, p99Micros } = await loadOnTwo({ workload: 'relay', pause: 40 });
  return { 'commits/s': opsPerSecond, 'p50 ms': p50Micros / 1000, 'p99 ms': p99Micros / 1000 };
}

/** One plan without ownership, then under a quota with an owner for each connection, and with one for all. */
const owners = (workload) => async () => {
  const rates = [];
  for (const count of [0, 100, 1]) {
    rates.push((await load(await servers.owned(count), { workload })).opsPerSecond);
    cleanUp();
  }
  const [off, hundred, one] = rates;
  return { 'off ops/s': off, '100 owners ratio': hundred / off, 'one owner ratio': one / off };
};

async function exportAndImport() {
  const [from, to, file] = [await postgres(), await postgres(), join(scratch(), 'export')];
  await load(await servers.owned(100, from), { workload: 'idle', records: 1_000_000, warmup: 0, seconds: 1 });
  return { 'export s': administer(from, 'export', file), 'import s': administer(to, 'import', file), MiB: statSync(file).size / MIB };
}

const single = { connections: 1, warmup: 5 };

export const suites = {
  headline: {
    update: versus('postgres'),
    create: versus('postgres', { workload: 'create' }),
    read: versus('postgres', { workload: 'read' }),
    batch: versus('postgres', { batch: 64, connections: 10 }),
    'one-connection': versus('postgres', { connections: 1 }),
    fanout: versus('postgres', { workload: 'fanout', connections: 500 }),
    megabyte: versus('postgres', { payload: 1_000_000, connections: 4 }),
    'in-memory': versus('memory'),
    'many-connections': versus('memory', { connections: 10_000 }),
  },
  width: {
    delete: versus('postgres', { workload: 'delete' }),
    polling: versus('postgres', { transport: 'polling' }),
    sqlite: versus('sqlite'),
    mounted: versus('mounted'),
    connect: versus('memory', { workload: 'connect', connections: 20 }),
    'mid-size': versus('postgres', { payload: 20_000, connections: 30 }),
    'start-up': startUp,
    'beside-upload': beside('update'),
    'beside-download': beside('read'),
  },
  growth: {
    'table-size': tenfold('postgres', { records: 100_000 }, 'records'),
    'sqlite-size': tenfold('sqlite', { records: 100_000 }, 'records'),
    'staged-entries': tenfold('postgres', { ...single, batch: 5000 }, 'batch'),
    'large-write': tenfold('postgres', { ...single, payload: 10 * MIB }, 'payload'),
    'large-read': tenfold('postgres', { ...single, workload: 'read', payload: 10 * MIB }, 'payload'),
    watchers: tenfold('postgres', { workload: 'fanout', connections: 500 }, 'connections'),
    subscriptions: tenfold('postgres', { connections: 10, subscriptions: 10_000 }, 'subscriptions'),
  },
  memory: {
    'heap-per-connection': heapPer(10_000, { connections: 10_000 }),
    'heap-per-subscription': heapPer(1_000_000, { connections: 10, subscriptions: 100_000 }),
    soak,
  },
  ownership: {
    'owned-update': owners('update'),
    'owned-resize': owners('resize'),
    'owned-create': owners('create'),
    'export-import': exportAndImport,
  },
  cluster: { 'two-servers': twoServers, relay },
};
