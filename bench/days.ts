// A record of many days, each with the usual mix on nodes and in namespaces of its own.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { nodeObject } from './objects.js';
import { NODES, START_MS, writeMix } from './workload.js';

const DAY_MS = 86_400_000;
const VERSIONS_A_DAY = 10_000_000;
const PODS_A_SECOND = 5;

export const timeOn = (day: number, seconds: number): string =>
  new Date(START_MS + day * DAY_MS + seconds * 1000).toISOString();

function moved(lines: string, day: number): string {
  return lines
    .replace(/\d{4}-\d\d-\d\dT/g, (date) =>
      new Date(Date.parse(`${date}00:00Z`) + day * DAY_MS).toISOString().slice(0, 11),
    )
    .replace(/\b(team|node|app|gang)-(?=\d)/g, `$1-d${day}-`)
    .replace(/\b[0-9a-f]{2}(?=[0-9a-f]{6}-[0-9a-f]{4}-)/g, day.toString(16).padStart(2, '0'))
    .replace(/(?<="resourceVersion":")\d+/g, (rv) => String(Number(rv) + day * VERSIONS_A_DAY));
}

/** The nodes of the last day stay. */
export function writeDays(file: string, days: readonly number[], podsADay: number): string {
  const mix = readFileSync(writeMix(file, podsADay, PODS_A_SECOND).file, 'utf8');
  const removals = Array.from({ length: NODES }, (_, index) => {
    const object = nodeObject(index, START_MS - 60_000);
    object.metadata.resourceVersion = String(VERSIONS_A_DAY - NODES + index);
    return `${JSON.stringify({ type: 'DELETED', object })}\n`;
  }).join('');
  writeFileSync(file, '');
  for (const day of days) appendFileSync(file, moved(day === days.at(-1) ? mix : mix + removals, day));
  return file;
}
