import { expect, onTestFinished } from 'vitest';
import { Entries } from '../../../libs/db/entities.js';
import { chunksOf } from '../../../libs/domain/collections.js';
import { checkOf } from '../../../libs/domain/replay/check.js';
import type { Candidate, ClusterState, Replay } from '../../../libs/domain/replay/model.js';
import { replay } from '../../../libs/domain/replay/replay.js';
import { entryOf, type EntryRow } from '../../../libs/projections/rows.js';
import { attemptsOf } from '../../../libs/projections/state/attempts.js';
import { stateAt } from '../../../libs/projections/state/state.js';
import type { Store } from '../../../libs/projections/store.js';
import { MemoryLog, startCollector } from '../../support/collector.js';
import { RandomObjects } from '../../support/random-objects.js';
import { countsOf, refusalPattern, wordsOf } from '../../support/scheduler-message.js';
import { openTestStore } from '../../support/store.js';
import { startControlPlane } from '../services/control-plane.js';
import { ONE_ATTEMPT_EACH, type Outcome, World } from './world.js';

const CLUSTER = 'test';
const PODS_PER_CLUSTER = 25;
const WATCHED = ['pods', 'nodes', 'persistentvolumeclaims', 'persistentvolumes'];

/** Each must have been in a message, or have changed a count, for a run to prove anything about it. */
const MUST_OCCUR = [
  'bound',
  'node(s) were unschedulable',
  'node(s) had untolerated taint(s)',
  "node(s) didn't match Pod's node affinity/selector",
  "node(s) didn't satisfy plugin(s) [NodeAffinity]",
  "node(s) didn't have free ports for the requested pod ports",
  ...['cpu', 'memory', 'ephemeral-storage', 'example.com/gpu'].map((resource) => `Insufficient ${resource}`),
  'Too many pods',
  wordsOf({ category: 'Volume', resource: null, detail: 'inUse' }),
  "node(s) didn't match PersistentVolume's node affinity",
  "node(s) didn't find available persistent volumes to bind",
  'node(s) had no available volume zone',
  "node(s) didn't match pod topology spread constraints",
  "node(s) didn't match pod topology spread constraints (missing required label)",
  "node(s) didn't match pod affinity rules",
  "node(s) didn't match pod anti-affinity rules",
  "node(s) didn't satisfy existing pods anti-affinity rules",
  "node(s) didn't match Pod's required features",
  ...['ClaimMissing', 'ClaimUnbound', 'ClaimDeleted', 'ClaimLost'],
  ...['a nominated Pod mattered', 'a terminating Pod mattered', 'preemption'],
];

/** Plays Pods to a real scheduler while a real collector records. */
async function play(seed: number, pods: number): Promise<{ outcomes: Outcome[]; log: MemoryLog }> {
  const plane = await startControlPlane(ONE_ATTEMPT_EACH);
  const world = new World(plane.kube, new RandomObjects(seed));
  try {
    const log = new MemoryLog();
    const collector = await startCollector(plane.kubeconfig, log);
    await collector.ready();
    await world.start();
    const outcomes: Outcome[] = [];
    while (outcomes.length < pods) {
      if (outcomes.length % PODS_PER_CLUSTER === 0) await world.renew();
      outcomes.push(await world.step());
    }
    await Promise.all(WATCHED.map((resource) => log.covered(resource)));
    await collector.stop();
    return { outcomes, log };
  } finally {
    world.stop();
    await plane.stop();
  }
}

async function attemptOn(store: Store, { pod, node }: Outcome) {
  const { uid } = pod.metadata;
  const [row] = await store.db.query<EntryRow>(
    `SELECT ${Entries.select('e')} FROM entries e JOIN pods p USING (subject)
     WHERE p.cluster = $1 AND p.uid = $2 AND e.kind = $3 ORDER BY e.ordinal LIMIT 1`,
    [CLUSTER, uid, node ? 'Bound' : 'FilterFailed'],
  );
  const [attempt] = await attemptsOf(store.db, [{ cluster: CLUSTER, uid, entry: entryOf(row!) }]);
  return attempt!;
}

/** Of the message up to what later plugins add. */
function clausesIn(message: string): string[] {
  const [, text = ''] = /^0\/\d+ nodes are available: (.*?)\.(?: |$)/.exec(message) ?? [];
  // The list also has the plugin that rejected the node that the Pod was nominated to.
  return text.replace(/\[[\w ]*NodeAffinity[\w ]*\]/, '[NodeAffinity]').split(', ');
}

/** The replay has one clause for a volume that is elsewhere, since a migrated volume's zone counts as its affinity. */
function mergeVolumeZones(clauses: string[]): string[] {
  const isElsewhere = (clause: string) => /volume zone|PersistentVolume's node affinity/.test(clause);
  const count = clauses.filter(isElsewhere).reduce((sum, clause) => sum + parseInt(clause), 0);
  const merged = `${count} ${wordsOf({ category: 'Volume', resource: null, detail: 'elsewhere' })}`;
  return [...clauses.filter((clause) => !isElsewhere(clause)), ...(count > 0 ? [merged] : [])].sort();
}

/** Judges by the scheduler's own text, so that it leans neither on podtrail's parser nor on `checkOf`. */
function agrees({ message, node }: Outcome, result: Replay): boolean {
  const { refusals, verdicts } = result;
  if (node) return refusals.length === 0 && verdicts.find((each) => each.node.name === node)?.obstacles.length === 0;
  if (!message!.startsWith(`0/${verdicts.length} nodes`)) return false;
  if (message!.includes('terms conflict')) return verdicts.every(({ clauses }) => clauses[0]?.detail === 'notNamed');
  if (refusals.length > 0) return refusals.some((refusal) => refusalPattern(refusal).test(message!));
  return countsOf(result).join() === mergeVolumeZones(clausesIn(message!)).join();
}

function whatOccurred(outcome: Outcome, pod: Candidate, state: ClusterState, { refusals }: Replay): string[] {
  const { node, message = '' } = outcome;
  const matters = (change: (node: ClusterState['nodes'][number]) => object): boolean =>
    !agrees(outcome, replay(pod, { ...state, nodes: state.nodes.map((each) => ({ ...each, ...change(each) })) }));
  const withoutTerminating = matters(({ tenants }) => ({ tenants: tenants.filter((one) => !one.terminating) }));
  return [
    ...(node ? ['bound'] : clausesIn(message).flatMap((clause) => /^\d+ (.*)/.exec(clause)?.[1] ?? [])),
    ...refusals.filter((refusal) => refusalPattern(refusal).test(message)).map(({ reason }) => reason),
    ...(matters(() => ({ nominated: [] })) ? ['a nominated Pod mattered'] : []),
    ...(withoutTerminating ? ['a terminating Pod mattered'] : []),
    ...(message.includes('found a potential placement') ? ['preemption'] : []),
  ];
}

const brief = (key: string, value: any): unknown => (key === 'tenants' ? value.length : value);

export async function expectSameAsScheduler(seed: number, pods: number): Promise<void> {
  const { outcomes, log } = await play(seed, pods);
  const store = await openTestStore();
  onTestFinished(() => store.close());
  for (const envelopes of chunksOf(log.batches.flat(), 1000)) await store.append(envelopes);
  await store.drain();

  const occurred = new Set<string>();
  const disagreements: object[] = [];
  for (const outcome of outcomes) {
    const { moment, candidate, failure } = await attemptOn(store, outcome);
    const { scheduled: _withheld, ...pod } = candidate;
    const state = await stateAt(store.db, CLUSTER, moment, pod);
    const result = replay(pod, state);
    const { check } = checkOf(result, failure);
    if (!agrees(outcome, result) || check !== (outcome.node ? 'unchecked' : 'agrees')) {
      const { message, node } = outcome;
      const obstacles = result.verdicts.map((each) => `${each.node.name}: ${JSON.stringify(each.obstacles, brief)}`);
      const { refusals } = result;
      const replayed = { counts: countsOf(result), refusals, check, obstacles };
      disagreements.push({
        scheduler: message ?? node,
        replayed,
        moment,
        lacks: state.lacks,
        pod: JSON.stringify(pod),
      });
    }
    for (const what of whatOccurred(outcome, pod, state, result)) occurred.add(what);
  }
  expect(disagreements.slice(0, 10), `${disagreements.length} of ${pods} with seed ${seed}`).toEqual([]);
  expect(MUST_OCCUR.filter((what) => !occurred.has(what))).toEqual([]);
}
