// A gang scheduler places the members one after another in its own memory, and takes them all back if too few fit. The
// member that failed was counted among those before it, and they left no record.
import { diagnose, type Diagnosis, type Said } from '../explanation/diagnose.js';
import { placeReplicas } from '../fit/replicas.js';
import type { Candidate, ClusterState } from '../replay/model.js';
import { isPlacedByVolcano } from '../replay/volcano.js';

/** Members that are placed on trial, and replays times nodes for those that have rules about each other. */
export const MAX_ON_TRIAL = 10_000;
const MAX_NODES_REPLAYED = 50_000;
const MAX_REPLAYS = 256;

/** Kueue only admits: the Pods of its Workloads are placed one by one. */
export const isPlacedWithOthers = ({ groups = [] }: Candidate): boolean =>
  groups.some(({ system }) => system !== 'kueue');

/** The nodes as the member's scheduler offers them to a gang. */
export function offeredTo<State extends ClusterState>(member: Candidate, state: State): State {
  if (!isPlacedByVolcano(member)) return state;
  const nodes = state.nodes.map((node) =>
    node.tenants.some(({ terminating }) => terminating)
      ? { ...node, tenants: node.tenants.filter(({ terminating }) => !terminating) }
      : node,
  );
  return { ...state, nodes };
}

export const replaysAllowed = ({ nodes }: ClusterState): number =>
  Math.min(MAX_REPLAYS, Math.ceil(MAX_NODES_REPLAYED / Math.max(1, nodes.length)));

export interface Trial<State> {
  /** With those that fit on their nodes. */
  state: State;
  fitting: number;
  replays: number;
  /** It ran out of replays, so more may fit. */
  cutShort: boolean;
}

/** Places up to `wanted` members like this one. */
export function placeOnTrial<State extends ClusterState>(
  member: Candidate,
  before: State,
  wanted: number,
  allowed: number,
): Trial<State> {
  const trial: Trial<State> = { state: before, fitting: 0, replays: 0, cutShort: wanted > 0 };
  while (trial.cutShort && trial.replays < allowed) {
    const { after, fitting, cutShort } = placeReplicas(member, trial.state, wanted - trial.fitting, { onTrial: true });
    trial.fitting += fitting;
    trial.state = { ...trial.state, nodes: after.nodes, onTrial: (before.onTrial ?? 0) + trial.fitting };
    trial.cutShort = cutShort;
    trial.replays++;
  }
  return trial;
}

/**
 * A member fails only once those before it have taken every place that it could have had, so it is tried after as many
 * of its like as fit. Undefined unless that gives the scheduler's counts. Pods that are not on record would give them too.
 */
export function diagnoseOnTrial<State extends ClusterState>(
  member: Candidate,
  recorded: State,
  said: Said,
): { state: State; diagnosis: Diagnosis } | undefined {
  if (!said.failure || !isPlacedWithOthers(member)) return undefined;
  if (recorded.lacks.some(({ part }) => part === 'pods')) return undefined;
  const offered = offeredTo(member, recorded);
  const { state, fitting, cutShort } = placeOnTrial(member, offered, MAX_ON_TRIAL, replaysAllowed(offered));
  if (fitting === 0 || cutShort) return undefined;
  const diagnosis = diagnose(member, state, said);
  const { check, cause } = diagnosis;
  if (check !== 'agrees' || !cause) return undefined;
  const message = `with other members of its gang placed on trial, ${cause.message}`;
  return { state, diagnosis: { ...diagnosis, cause: { ...cause, message } } };
}
