// Every benchmark, by suite. A scenario starts its own processes and returns named figures.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as peers from './peers.mjs';
import { administer, cleanUp, deployment, distantPostgres, fromJar, jdbc, load, loadBeside, loadInTurns, postgres, replicatedPostgres, scratch, servers, sql, transfer } from './processes.mjs';

const MIB = 1024 * 1024;

/** 100,000 records, so that each has left the processor's caches, and many the database's, by its next update. */
const COLD = { sets: 1000 };

async function measure(server, plan, database) {
  const result = await load(await servers[server](await database?.()), plan);
  cleanUp();
  return result;
}

/** One plan on this build and on the one that AGAINST names, which take turns. */
async function versusJar(start, plan) {
  const [ours, other] = await loadInTurns([await start(), await fromJar(process.env.AGAINST, start)], plan);
  return { 'ops/s': ours, 'other build ops/s': other, ratio: ours / other };
}

/** One plan on ulda4j and then on a peer or the Node baseline, or against the build that AGAINST names. */
const versus = (server, plan = {}, { database, peer } = {}) => async () => {
  if (process.env.AGAINST) return versusJar(async () => servers[server](await database?.()), plan);
  const ours = await measure(server, plan, database);
  const other = peer ? await peers[peer](plan) : await measure(server === 'memory' ? 'nodeMemory' : 'nodePostgres', plan, database);
  return {
    'ulda4j ops/s': ours.opsPerSecond,
    [`${peer ?? 'Node'} ops/s`]: other.opsPerSecond,
    ratio: ours.opsPerSecond / other.opsPerSecond,
    'ulda4j p99 ms': ours.p99Micros / 1000,
    'p99 ratio': ours.p99Micros / other.p99Micros,
  };
};

/** Updates of cold records on the headline's server, and on a variant of it. */
const variant = (server) => async () => {
  const [usual, other] = await loadInTurns([await servers.hosted(), await servers[server]()], COLD);
  return { 'hosted ops/s': usual, 'ops/s': other, ratio: other / usual };
};

/** Notifications to 500 watchers without a policy, and with one that is asked about each. */
async function fanOutWithPolicy() {
  const rivals = [await servers.hosted(undefined, { plugins: 'none' }), await servers.hosted()];
  const [without, asked] = await loadInTurns(rivals, { workload: 'fanout', connections: 500 });
  return { 'no policy ops/s': without, 'ops/s': asked, ratio: asked / without };
}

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
  const [small, large] = await loadBeside(server, { warmup: 2, seconds: 10 }, { workload, connections: 1, payload: 100 * MIB });
  return { 'small p99 ms': small.p99Micros / 1000, 'small max ms': small.maxMicros / 1000, '100 MiB p50 ms': large.p50Micros / 1000 };
};

/** A few clients that each read or update 50 times a second. */
const BYSTANDERS = { workload: 'mixed', connections: 8, interval: 20, warmup: 5, seconds: 20 };
/** Each of these payloads takes 1 MiB of heap. */
const LARGE_READERS = { ...BYSTANDERS, workload: 'read', connections: 2, interval: 100, batch: 2, payload: 1_000_000 };

const latencies = ({ p50Micros, p99Micros, maxMicros }) => ({ 'p50 ms': p50Micros / 1000, 'p99 ms': p99Micros / 1000, 'max ms': maxMicros / 1000 });

/**
 * The latency of bystanders, beside a neighbour if there is one. The neighbour's generator is
 * another process and yields the processor to theirs, so what delays them is the server.
 */
const neighbour = (plan, { bystanders = BYSTANDERS, host } = {}) => async () => {
  const url = await postgres();
  const server = await servers.hosted(url, host);
  await load(server, { workload: 'mixed', seconds: 1 });
  if (!plan) return latencies(await load(server, bystanders));
  const [own, other] = await loadBeside(server, bystanders, { ...plan, database: jdbc(url), nice: 10 });
  return { ...latencies(own), 'neighbour ops/s': other.opsPerSecond };
};

/** Reads by themselves, and then beside as many updates as storage with 15 ms commits takes. */
async function slowCommits() {
  const server = await servers.slowCommits();
  const readers = { ...BYSTANDERS, workload: 'read', seconds: 10 };
  const alone = await load(server, readers);
  const [reads, writes] = await loadBeside(server, readers, {});
  return {
    'updates/s': writes.opsPerSecond,
    'update p50 ms': writes.p50Micros / 1000,
    'read p50 alone ms': alone.p50Micros / 1000,
    'read p50 ms': reads.p50Micros / 1000,
    'read p99 ms': reads.p99Micros / 1000,
  };
}

async function transfers() {
  const { uploadSeconds, downloadSeconds } = await transfer(await servers.hosted(), { uploads: 16, downloads: 50, payload: 100 * MIB });
  return { '16 uploads s': uploadSeconds, '50 downloads s': downloadSeconds };
}

async function soak() {
  const { opsPerSecond, liveHeapBytes } = await measure('postgres', { workload: 'churn', pause: 500, seconds: 600, heapEvery: 60 });
  const minutes = liveHeapBytes.slice(1).map((bytes, i) => [`MiB at ${i + 1} min`, bytes / MIB]);
  return { 'connections/s': opsPerSecond, ...Object.fromEntries(minutes) };
}

async function twoOnOneDatabase() {
  const url = await postgres();
  return { ...await servers.postgres(url), otherPort: (await servers.postgres(url)).port };
}

/** Updates that two servers share, as a share of a lone server's, or of the build's that AGAINST names. */
const twoServers = (plan) => async () => {
  const longer = { warmup: 20, seconds: 10, ...plan };
  if (process.env.AGAINST) return versusJar(twoOnOneDatabase, longer);
  const [one, two] = await loadInTurns([await servers.postgres(), await twoOnOneDatabase()], longer);
  return { 'one ops/s': one, 'two ops/s': two, ratio: two / one };
};

/** Writers keep a schedule. If each paused after its notification, all would fall into step with the polls. */
const relay = (plan) => async () => {
  const { opsPerSecond, p50Micros, p99Micros } = await load(await twoOnOneDatabase(), { workload: 'relay', interval: 45, ...plan });
  return { 'commits/s': opsPerSecond, 'p50 ms': p50Micros / 1000, 'p99 ms': p99Micros / 1000 };
};

/** One of several servers, as a share of a lone one. They take no turns, since the others never rest. */
const oneOf = (count) => async () => {
  const alone = await measure('hostedOwned', COLD);
  const among = await load(await deployment(count), COLD);
  return { 'alone ops/s': alone.opsPerSecond, ratio: among.opsPerSecond / alone.opsPerSecond };
};

/** One plan without ownership, then under a quota with an owner for each connection, and with one for all. */
const owners = (plan) => async () => {
  const [off, hundred, one] = await loadInTurns([await servers.owned(0), await servers.owned(100), await servers.owned(1)], plan);
  return { 'off ops/s': off, '100 owners ratio': hundred / off, 'one owner ratio': one / off };
};

const exportAndImport = (records, payload) => async () => {
  const [from, to, file] = [await postgres(), await postgres(), join(scratch(), 'export')];
  await load(await servers.owned(100, from), { workload: 'idle', records, payload, warmup: 0, seconds: 1 });
  return { 'export s': administer(from, 'export', file), 'import s': administer(to, 'import', file), MiB: statSync(file).size / MIB };
};

/** Updates of cold, owned records that have no lifetime, that get a fixed one, and that get a function's. */
async function lifetimes() {
  const rivals = [];
  for (const kind of ['none', 'fixed', 'function']) rivals.push(await servers.hosted(undefined, { owned: true, lifetimes: kind }));
  const [none, fixed, chosen] = await loadInTurns(rivals, COLD);
  return { 'no lifetime ops/s': none, 'fixed ratio': fixed / none, 'function ratio': chosen / none };
}

/** Updates of cold, owned records without a journal, and with one consumer. */
async function journal() {
  const rivals = [await servers.hostedOwned(), await servers.hosted(undefined, { owned: true, journal: true })];
  const [off, on] = await loadInTurns(rivals, COLD);
  return { 'no journal ops/s': off, ratio: on / off };
}

/** Updates of cold records in Spring Boot: unobserved, with Actuator's timers, and with spans too. */
async function observed() {
  const rivals = [await servers.spring(), await servers.spring('--observations=meters'), await servers.spring('--observations=spans')];
  const [off, meters, spans] = await loadInTurns(rivals, COLD);
  return { 'unobserved ops/s': off, 'meters ratio': meters / off, 'spans ratio': spans / off };
}

/** The latency of bystanders while a million records of a hundred owners are being deleted. */
async function massExpiry() {
  const records = 1_000_000;
  const url = await postgres();
  const server = await servers.hostedOwned(url);
  await load(server, { workload: 'mixed', seconds: 1 });
  sql(url, `INSERT INTO ulda_resources (id, version, witness, payload, owner, written_millis, expires_millis, expiry_check)
    SELECT (random() * 9e18)::bigint + n, 0, 'w', repeat('p', 256)::bytea, 'expiring' || n % 100, 0, ends, ends
    FROM generate_series(1, ${records}) n, (SELECT ulda_now_millis() + 60000) e (ends)`,
  'CALL ulda_recount()', 'VACUUM ANALYZE ulda_resources', 'CHECKPOINT',
  'SELECT pg_sleep((min(expiry_check) - ulda_now_millis()) / 1000.0) FROM ulda_resources');
  const start = performance.now();
  const figures = latencies(await load(server, { ...BYSTANDERS, warmup: 3 }));
  const left = Number(sql(url, "SELECT coalesce(sum(records), 0) FROM ulda_usage WHERE owner LIKE 'expiring%'"));
  return { ...figures, 'deleted/s': (records - left) / ((performance.now() - start) / 1000), left };
}

const single = { connections: 1, warmup: 5 };

export const suites = {
  headline: {
    production: versus('production', COLD),
    hosted: versus('hosted', COLD),
    'distant-database': versus('hosted', COLD, { database: distantPostgres }),
    replicated: versus('production', COLD, { database: replicatedPostgres }),
    cold: versus('postgres', COLD),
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
  peers: {
    etcd: versus('production', COLD, { peer: 'etcd' }),
    couchdb: versus('production', COLD, { peer: 'couchdb' }),
    valkey: versus('postgres', COLD, { peer: 'valkey' }),
    'sqlite-valkey': versus('sqlite', COLD, { peer: 'valkey' }),
  },
  width: {
    delete: versus('postgres', { workload: 'delete' }),
    polling: versus('postgres', { transport: 'polling' }),
    sqlite: versus('sqlite'),
    'sqlite-cold': versus('sqlite', COLD),
    'sqlite-million': versus('sqlite', { sets: 10_000 }),
    mounted: versus('mounted'),
    connect: versus('memory', { workload: 'connect', connections: 20 }),
    'mid-size': versus('postgres', { payload: 20_000, connections: 30 }),
    'four-methods': versus('fourMethods', COLD),
    joined: versus('joined', COLD),
    'start-up': startUp,
    'beside-upload': beside('update'),
    'beside-download': beside('read'),
    tls: variant('hostedTls'),
    'spring-boot': variant('spring'),
    'hosted-owned': variant('hostedOwned'),
    'fanout-policy': fanOutWithPolicy,
    'slow-commits': slowCommits,
    transfers,
  },
  neighbours: {
    'no-neighbour': neighbour(),
    'locked-rows': neighbour({ workload: 'locked', connections: 4 }),
    'wide-fanout': neighbour({ workload: 'fanout', connections: 500 }),
    'blocking-policy': neighbour({ connections: 4, sets: 128, depth: 128, payload: 0 }, { host: { plugins: 'blocking' } }),
    'staged-commits': neighbour({ connections: 1, batch: 130_000, payload: 16 }),
    'large-reads-alone': neighbour(null, { bystanders: LARGE_READERS }),
    'large-reads': neighbour({ workload: 'read', connections: 6, batch: 8, payload: 1_000_000 }, { bystanders: LARGE_READERS }),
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
    'owned-update': owners({}),
    'owned-resize': owners({ workload: 'resize' }),
    'owned-create': owners({ workload: 'create', seconds: 10 }),
    'owned-read': owners({ workload: 'read' }),
    'export-import': exportAndImport(1_000_000, 1024),
    'export-import-tiny': exportAndImport(2_000_000, 16),
    'export-import-mid-size': exportAndImport(30_000, 30_000),
    'export-import-large': exportAndImport(1000, 1_000_000),
  },
  monitoring: { observed },
  journal: { 'one-consumer': journal },
  expiry: { lifetimes, 'mass-expiry': massExpiry },
  cluster: {
    'two-servers': twoServers({}),
    'two-servers-cold': twoServers(COLD),
    'one-of-two': oneOf(2),
    'one-of-eight': oneOf(8),
    relay: relay(),
    'relay-cold': relay({ sets: 200 }),
  },
};
