// Starts the processes of a benchmark, all on loopback, and stops them however the run ends.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const BUILT_JAR = '../examples/standalone/target/ulda-standalone.jar';
const CLASSES = 'target/classes';
const PACKAGE = 'io.github.ulda4j.benchmarks';
const KEY_STORE_PASSWORD = 'benchmark';
const cleanUps = [];
let jar = BUILT_JAR;

/** Starts a server from another build's stand-alone jar. */
export async function fromJar(other, start) {
  jar = other;
  try {
    return await start();
  } finally {
    jar = BUILT_JAR;
  }
}

/** Stops and removes everything that has been started so far. */
export function cleanUp() {
  while (cleanUps.length) cleanUps.pop()();
}
process.on('exit', cleanUp);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'ulda-'));
  cleanUps.push(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

const accepts = (port) => new Promise((resolve) => {
  const socket = connect(port, '127.0.0.1', () => resolve(Boolean(socket.end()))).on('error', () => resolve(false));
});

/** Runs the command that `argv(port)` returns, and waits until it listens. */
export async function launch(argv, { quiet = false } = {}) {
  const port = await freePort();
  const [command, ...args] = argv(port).map(String);
  const start = performance.now();
  const child = spawn(command, args, { stdio: ['ignore', 'ignore', quiet ? 'ignore' : 'inherit'] });
  child.unref();
  cleanUps.push(() => child.kill('SIGKILL'));
  while (!await accepts(port)) {
    if (child.exitCode !== null || performance.now() - start > 30_000) throw new Error(`${command} did not start`);
    await sleep(10);
  }
  return { port, pid: child.pid, startMillis: performance.now() - start };
}

const postgresBin = () => process.env.PG_BIN ?? execFileSync('pg_config', ['--bindir'], { encoding: 'utf8' }).trim();

/** Runs statements, each in a transaction of its own, and returns what they print. */
export const sql = (url, ...statements) =>
  execFileSync(join(postgresBin(), 'psql'), [url, '-XqAt', '-v', 'ON_ERROR_STOP=1', ...statements.flatMap((one) => ['-c', one])], { encoding: 'utf8' }).trim();

/**
 * A fresh cluster with stock settings, so with fsync on, except that it allows the connections of
 * eight servers. With `copyOf` it is a replica of that cluster. Returns its URL.
 */
export async function postgres({ copyOf } = {}) {
  const bin = postgresBin();
  const [dir, port] = [scratch(), await freePort()];
  const isRoot = process.getuid() === 0;
  if (isRoot) chmodSync(dir, 0o777);
  const [command, ...asOwner] = isRoot ? ['runuser', '-u', 'postgres', '--'] : ['env'];
  const run = (tool, ...args) =>
    execFileSync(command, [...asOwner, join(bin, tool), '-D', `${dir}/data`, ...args], { cwd: dir, stdio: 'ignore' });
  if (copyOf) run('pg_basebackup', '-d', copyOf, '--write-recovery-conf', '--checkpoint=fast', '--no-sync');
  else run('initdb', '-A', 'trust', '-U', 'ulda', '--no-sync');
  run('pg_ctl', '-w', '-l', `${dir}/log`, '-o', `-p ${port} -k ${dir} -h 127.0.0.1 -N 200`, 'start');
  cleanUps.push(() => run('pg_ctl', '-m', 'immediate', 'stop'));
  return `postgres://ulda@127.0.0.1:${port}/postgres`;
}

const java = (...args) => ['java', '-Xmx1g', ...args];
const main = (name, libraries = jar) => ['-cp', CLASSES + delimiter + libraries, `${PACKAGE}.${name}`];
const options = (values) => Object.entries(values).flatMap(([name, value]) => [`--${name}`, String(value)]);
const standalone = (...storage) => launch((port) => java('-jar', jar, '--port', port, ...storage));

export function jdbc(url) {
  const { host, pathname, username } = new URL(url);
  return `jdbc:postgresql://${host}${pathname}?user=${username}`;
}

/** Like postgres(), with a millisecond added to each round trip. */
export async function distantPostgres() {
  const url = new URL(await postgres());
  url.port = (await launch((port) => ['java', ...main('DelayingRelay'), port, url.port, 1000])).port;
  return url.href;
}

/** Like postgres(), with a replica that each commit waits for. */
export async function replicatedPostgres() {
  const url = await postgres();
  await postgres({ copyOf: url });
  sql(url, "ALTER SYSTEM SET synchronous_standby_names = '*'", 'SELECT pg_reload_conf()');
  return url;
}

/** A file with a self-signed certificate and its key. */
function selfSigned() {
  const keyStore = join(scratch(), 'keys.p12');
  const key = ['-genkeypair', '-keyalg', 'EC', '-dname', 'CN=localhost', '-ext', 'SAN=ip:127.0.0.1'];
  execFileSync('keytool', [...key, '-keystore', keyStore, '-storepass', KEY_STORE_PASSWORD], { stdio: 'ignore' });
  return keyStore;
}

/** The settings are the options of MountedServer.java. */
async function mounted(url, settings) {
  const database = jdbc(url ?? await postgres());
  const server = await launch((port) => java(...main('MountedServer'), ...options({ port, database, ...settings })));
  return { ...server, keyStore: settings?.keyStore };
}

/** Each starts a server. Those on PostgreSQL take the URL of a cluster, or make their own. */
export const servers = {
  postgres: async (url) => standalone('--database', url ?? await postgres()),
  sqlite: () => standalone('--data', scratch()),
  memory: () => standalone('--memory'),
  mounted,
  hosted: (url, settings) => mounted(url, { storage: 'host-pool', plugins: 'idle', ...settings }),
  hostedTls: (url) => servers.hosted(url, { keyStore: selfSigned(), keyStorePassword: KEY_STORE_PASSWORD }),
  fourMethods: (url) => servers.hosted(url, { storage: 'four-methods' }),
  joined: (url) => servers.hosted(url, { storage: 'joined' }),
  production: (url) => deployment(2, url),
  hostedOwned: (url) => servers.hosted(url, { owned: true }),
  slowCommits: () => launch((port) => java(...main('MountedServer'), ...options({ port, storage: 'slow-commits' }))),
  async spring(...settings) {
    const [database, libraries] = [jdbc(await postgres()), readFileSync('target/spring-classpath', 'utf8')];
    return launch((port) => java(...main('SpringServer', libraries), `--server.port=${port}`, `--spring.datasource.url=${database}`, ...settings));
  },
  async owned(owners, url) {
    const database = url ?? await postgres();
    return launch((port) => java(...main('OwnedServer'), port, database, owners));
  },
  async nodePostgres(url) {
    const database = url ?? await postgres();
    return launch((port) => ['node', 'baseline.mjs', port, database]);
  },
  nodeMemory: () => launch((port) => ['node', 'baseline.mjs', port]),
};

/** Runs a command of the stand-alone jar on a small heap, and returns how many seconds it took. */
export function administer(url, ...command) {
  const start = performance.now();
  execFileSync('java', ['-Xmx256m', '-jar', jar, ...command, '--database', url], { stdio: ['ignore', 'ignore', 'inherit'] });
  return (performance.now() - start) / 1000;
}

/** Starts a class that prints a line of JSON last. Returns its process and a promise of that JSON. */
function report(argv) {
  const [command, ...args] = argv;
  const running = promisify(execFile)(command, args);
  cleanUps.push(() => running.child.kill('SIGKILL'));
  return { child: running.child, figures: running.then(({ stdout }) => JSON.parse(stdout.trim().split('\n').pop())) };
}

/** The environment can shorten or lengthen every run. */
const durations = Object.fromEntries(
  Object.entries({ warmup: process.env.WARMUP, seconds: process.env.MEASURE }).filter(([, seconds]) => seconds));

function generate({ port, otherPort = port, pid, keyStore }, { nice = 0, ...plan }) {
  const trust = keyStore ? [`-Djavax.net.ssl.trustStore=${keyStore}`, `-Djavax.net.ssl.trustStorePassword=${KEY_STORE_PASSWORD}`] : [];
  const settings = options({ port, otherPort, pid, tls: Boolean(keyStore), ...plan, ...durations });
  return report(['nice', '-n', String(nice), 'java', ...trust, ...main('Load'), ...settings]);
}

/** Resolves once a generator waits for its input to end, or has failed. */
const waiting = ({ child, figures }) => Promise.race([once(child.stdout, 'data'), figures]);

/** Runs the load generator against a server. The plan's keys are those of Plan.java, and `nice`. */
export const load = (server, plan) => generate(server, plan).figures;

/**
 * Runs a plan against several servers, which take turns of a fifth of a second, and returns their
 * operations per second. The machine's speed drifts by more than such servers differ.
 */
export async function loadInTurns(rivals, plan) {
  const generators = rivals.map((server, turn) => generate(server, { ...plan, turn, turns: rivals.length }));
  await Promise.all(generators.map(waiting));
  generators.forEach(({ child }) => child.stdin.end());
  return Promise.all(generators.map(async ({ figures }) => (await figures).opsPerSecond));
}

/** Runs a plan while a second generator runs another, from before it starts until it has ended. Returns the figures of both. */
export async function loadBeside(server, plan, otherPlan) {
  const other = generate(server, { ...otherPlan, background: true });
  await waiting(other);
  return Promise.all([load(server, plan).finally(() => other.child.stdin.end()), other.figures]);
}

/**
 * Starts the servers of a deployment on one database, and returns the first. Each of the others has
 * a client that watches 10,000 records of its own.
 */
export async function deployment(count, url) {
  const database = url ?? await postgres();
  const first = await servers.hostedOwned(database);
  for (let started = 1; started < count; started++) {
    const watcher = generate(await servers.hostedOwned(database), { workload: 'idle', connections: 1, subscriptions: 10_000, background: true });
    await waiting(watcher);
    watcher.figures.catch(() => {}); // It runs until it is killed.
  }
  return first;
}

/** Runs Transfers.java against a server. */
export const transfer = ({ port }, sizes) => report(['java', ...main('Transfers'), ...options({ port, ...sizes })]).figures;
