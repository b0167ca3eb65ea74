// Starts the processes of a benchmark, all on loopback, and stops them however the run ends.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const JAR = '../examples/standalone/target/ulda-standalone.jar';
const CLASSES = 'target/classes';
const PACKAGE = 'io.github.ulda4j.benchmarks';
const cleanUps = [];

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

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

const accepts = (port) => new Promise((resolve) => {
  const socket = connect(port, '127.0.0.1', () => resolve(Boolean(socket.end()))).on('error', () => resolve(false));
});

async function launch(argv) {
  const port = await freePort();
  const [command, ...args] = argv(port).map(String);
  const start = performance.now();
  const child = spawn(command, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  child.unref();
  cleanUps.push(() => child.kill('SIGKILL'));
  while (!await accepts(port)) {
    if (child.exitCode !== null || performance.now() - start > 30_000) throw new Error(`${command} did not start`);
    await sleep(10);
  }
  return { port, pid: child.pid, startMillis: performance.now() - start };
}

/** A fresh cluster with stock settings, so with fsync on. Returns its URL. */
export async function postgres() {
  const bin = process.env.PG_BIN ?? execFileSync('pg_config', ['--bindir'], { encoding: 'utf8' }).trim();
  const [dir, port] = [scratch(), await freePort()];
  const isRoot = process.getuid() === 0;
  if (isRoot) chmodSync(dir, 0o777);
  const [command, ...asOwner] = isRoot ? ['runuser', '-u', 'postgres', '--'] : ['env'];
  const run = (tool, ...args) =>
    execFileSync(command, [...asOwner, join(bin, tool), '-D', `${dir}/data`, ...args], { cwd: dir, stdio: 'ignore' });
  run('initdb', '-A', 'trust', '-U', 'ulda', '--no-sync');
  run('pg_ctl', '-w', '-l', `${dir}/log`, '-o', `-p ${port} -k ${dir} -h 127.0.0.1`, 'start');
  cleanUps.push(() => run('pg_ctl', '-m', 'immediate', 'stop'));
  return `postgres://ulda@127.0.0.1:${port}/postgres`;
}

const java = (...args) => ['java', '-Xmx1g', ...args];
const standalone = (...storage) => launch((port) => java('-jar', JAR, '--port', port, ...storage));

/** Each starts a server. Those on PostgreSQL take the URL of a cluster, or make their own. */
export const servers = {
  postgres: async (url) => standalone('--database', url ?? await postgres()),
  sqlite: () => standalone('--data', scratch()),
  memory: () => standalone('--memory'),
  async mounted() {
    const url = await postgres();
    return launch((port) => java('-cp', CLASSES + delimiter + JAR, `${PACKAGE}.MountedServer`, port, url));
  },
  async owned(owners, url) {
    const database = url ?? await postgres();
    return launch((port) => java('-cp', CLASSES + delimiter + JAR, `${PACKAGE}.OwnedServer`, port, database, owners));
  },
  async nodePostgres() {
    const url = await postgres();
    return launch((port) => ['node', 'baseline.mjs', port, url]);
  },
  nodeMemory: () => launch((port) => ['node', 'baseline.mjs', port]),
};

/** Runs a command of the stand-alone jar on a small heap, and returns how many seconds it took. */
export function administer(url, ...command) {
  const start = performance.now();
  execFileSync('java', ['-Xmx256m', '-jar', JAR, ...command, '--database', url], { stdio: ['ignore', 'ignore', 'inherit'] });
  return (performance.now() - start) / 1000;
}

/** Runs the load generator against a server; the plan's keys are those of Plan.java. */
export async function load({ port, pid }, plan) {
  const options = Object.entries({ port, pid, ...plan }).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const running = promisify(execFile)('java', ['-cp', CLASSES, `${PACKAGE}.Load`, ...options]);
  cleanUps.push(() => running.child.kill('SIGKILL'));
  return JSON.parse((await running).stdout);
}
