import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { runCli } from '../support/cli.js';
import { read } from '../unit/kube/wire.js';

const fileOf = (name: string): string => path.resolve('../shared/cases', name);
const MORE = /kubectl get \S+ -A -o json/;

it.each([
  ['kueue-flavor-taint.yaml', 'job/sweep', [/^.*not admitted.*taint dedicated=ml of flavor big.*quota.*flavor small/]],
  ['gke-events-log.json', 'shop/web-0', [/^shop\/web-0 waited at least 5m.*cpu.*node-a/]],
  ['eks-insights.json', 't/eks1', [/^t\/eks1 /, /Created by u/]],
  ['describe-pod.txt', 'shop/web-6d5f7c9b8d-q2x7k', [/6 Insufficient cpu/, /didn't trigger scale-up: 1 node/, MORE]],
  ['events-table.txt', 'batch-7vb77', [/^work\/batch-7vb77 was bound to node-a.*evicted.*as underutilized/, MORE]],
])('answers from %s about %s', async (file, target, expected) => {
  const { code, stdout, stderr } = await runCli(['why', target, '-f', fileOf(file)]);
  expect([code, stderr]).toEqual([0, '']);
  for (const words of expected) expect(stdout).toMatch(words);
});

it.each(['loki-logcli.jsonl', 'otel-k8sobjects.jsonl'])('finds the same in %s as in Cloud Logging', async (file) => {
  const [own, other] = await Promise.all([file, 'gke-events-log.json'].map((name) => read(readFileSync(fileOf(name)))));
  expect(own.all).toHaveLength(2);
  expect(own).toEqual(other);
});

it.each(['describe-pod.txt', 'events-table.txt'])('gives a store nothing of %s', async (file) => {
  await expect(read(readFileSync(fileOf(file)))).rejects.toThrow(MORE);
});
