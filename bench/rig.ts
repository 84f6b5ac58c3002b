import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { type Kafka, startKafka } from '../test/stack/services/kafka.js';
import { startPostgres } from '../test/stack/services/postgres.js';
import { childrenOf, scratchDirectory } from '../test/stack/services/process.js';
import { CLI, isolatedEnv } from '../test/support/cli.js';

const TICKS_PER_SECOND = 100;

/** Prints a row of the results. */
export function report(what: string, measured: string, baseline = ''): void {
  console.log(`| ${what} | ${measured} | ${baseline} |`);
}

export const whole = (value: number) => Math.round(value).toLocaleString('en-US');
export const percentile = (values: readonly number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!;

/** Of a process and of the children that it has waited for. */
export function cpuSeconds(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

export function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
}

/** Runs Node to its end, which must be a success. */
export async function timed(args: string[]): Promise<{ seconds: number; megabytes: number; cpu: number }> {
  const [started, cpuBefore] = [performance.now(), cpuSeconds(process.pid)];
  const child = spawn(process.execPath, args, { env: isolatedEnv(), stdio: ['ignore', 'ignore', 'inherit'] });
  let megabytes = 0;
  const watcher = setInterval(() => (megabytes = Math.max(megabytes, peakMegabytes(child.pid!))), 100);
  const [code] = await once(child, 'exit').finally(() => clearInterval(watcher));
  if (code !== 0) throw new Error(`node ${args.join(' ')} ended with ${code}.`);
  return { seconds: (performance.now() - started) / 1000, megabytes, cpu: cpuSeconds(process.pid) - cpuBefore };
}

export const podtrail = (...args: string[]) => timed([CLI, ...args]);

export async function sql(url: string, text: string, params?: unknown[]): Promise<any[]> {
  const client = new pg.Client(url);
  await client.connect();
  return client
    .query(text, params)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}

/** The services and the folder that the benchmarks share. Postgres syncs, and has the memory of a small server. */
export async function startRig() {
  const scratch = scratchDirectory('bench');
  const postgres = await startPostgres({
    settings: {
      shared_buffers: '2GB',
      max_wal_size: '8GB',
      maintenance_work_mem: '512MB',
      shared_preload_libraries: 'pg_stat_statements',
    },
  });
  let kafka: Kafka | undefined;
  let databases = 0;
  return {
    file: (name: string) => path.join(scratch.path, name),
    async database(): Promise<string> {
      const name = `bench_${databases++}`;
      await sql(postgres.url, `CREATE DATABASE ${name}`);
      await sql(postgres.url, 'CHECKPOINT');
      return Object.assign(new URL(postgres.url), { pathname: name }).href;
    },
    /** So that its vacuum does not run beside the next measurement. */
    drop: (url: string) => sql(postgres.url, `DROP DATABASE ${new URL(url).pathname.slice(1)} WITH (FORCE)`),
    postgresCpu(): number {
      const live = childrenOf(postgres.pid).map((pid) => {
        try {
          return cpuSeconds(pid);
        } catch {
          // It has just ended, and now counts as its parent's.
          return 0;
        }
      });
      return live.reduce((sum, cpu) => sum + cpu, cpuSeconds(postgres.pid));
    },
    kafka: async () => (kafka ??= await startKafka()),
    stop: () => Promise.all([postgres.stop(), kafka?.stop()]).then(() => scratch.remove()),
  };
}

export type Rig = Awaited<ReturnType<typeof startRig>>;
