// The causes that stop a Pod before any node is looked at, and those that only the scheduler's words tell.
import type { EntryFields } from '../../entry.js';
import { NO_PROVISIONER } from '../../replay/claims.js';
import type { Candidate, ClusterState, Refusal, StatePart } from '../../replay/model.js';
import { causeOf } from '../../story/blockers.js';
import { quoted } from '../../story/words.js';
import { plural } from '../../text.js';
import { causeWith, type PodCause } from '../model.js';
import { allOf } from '../terms.js';

export type Failure = Pick<EntryFields, 'blocker' | 'reasons' | 'totalNodes' | 'message'>;

/** Whether something may exist that the state does not have. */
export const mayLack = ({ lacks }: ClusterState, part: StatePart): boolean =>
  lacks.some((lack) => lack.part === part && lack.reason !== 'LaterVersion');

export function gatedCause(gates: readonly string[]): PodCause {
  return causeWith('Gated', `it was held by the scheduling gate${gates.length > 1 ? 's' : ''} ${allOf(gates)}`);
}

export function noSchedulerCause(scheduler: string): PodCause {
  return causeWith('NoScheduler', `it asks for the scheduler ${scheduler}, which was never seen to act on any Pod`);
}

export const NO_NODES = causeWith('NoNodes', 'the cluster had no nodes');

function whyUnbound(name: string, state: ClusterState): string {
  const { storageClass, volume } = state.claims.get(name) ?? {};
  if (volume) return `was not yet bound to the volume ${volume}, which it names`;
  if (!storageClass) return 'had no volume, and no StorageClass to make one';
  const provisioner = state.storageClasses.get(storageClass)?.provisioner;
  if (provisioner === NO_PROVISIONER) return `had no volume, and its StorageClass ${storageClass} makes none`;
  if (provisioner) return `had no volume yet from ${provisioner}, the provisioner of its StorageClass ${storageClass}`;
  return state.storageClasses.has(storageClass) || mayLack(state, 'storageClasses')
    ? `had no volume of its StorageClass ${storageClass}`
    : `had no volume, since its StorageClass ${storageClass} did not exist`;
}

export function refusalCause({ reason, claim }: Refusal, state: ClusterState): PodCause {
  if (reason === 'DeviceClaimMissing')
    return causeWith('DeviceClaim', `its resource claim ${claim} did not exist`, { claim });
  const faults: Partial<Record<typeof reason, string>> = {
    ClaimMissing: 'did not exist',
    ClaimDeleted: 'was being deleted',
    ClaimLost: 'had lost its volume',
  };
  return causeWith('ClaimUnbound', `its claim ${claim} ${faults[reason] ?? whyUnbound(claim, state)}`, { claim });
}

/** The scheduler has chosen a node, and holds the bind until a volume is made there. It reports nothing for ten minutes. */
export function provisioningCause(pod: Candidate, state: ClusterState): PodCause | undefined {
  const claim = pod.volumeClaims?.find((name) => {
    const { selectedNode, volume } = state.claims.get(name) ?? {};
    return selectedNode !== undefined && volume === undefined;
  });
  return claim === undefined ? undefined : refusalCause({ reason: 'ClaimUnbound', claim }, state);
}

function deviceCause(pod: Candidate, state: ClusterState): PodCause | undefined {
  const waiting = (pod.claims ?? []).filter((name) => !state.resourceClaims.get(name)?.allocated);
  const [claim, ...others] = waiting;
  if (!claim) return undefined;
  const classes = others.length === 0 && state.resourceClaims.get(claim)?.deviceClasses;
  const devices = classes ? `devices of the class ${allOf([...new Set(classes)])}` : 'devices';
  const message = `no node that was open to it could supply the ${devices} for its resource claim ${allOf(waiting)}`;
  return causeWith('DeviceClaim', message, { claim: others.length === 0 ? claim : null });
}

/** What the message alone proves. */
export function saidCause(failure: Failure, pod: Candidate, state: ClusterState): PodCause {
  const { category, text = '', resource = null } = failure.blocker ?? {};
  if (category === 'NoNodes') return NO_NODES;
  const devices = category === 'DeviceClaim' && /cannot allocate all claims/.test(text) && deviceCause(pod, state);
  if (devices) return devices;
  const provisioning = /binding volumes: /.test(text) && provisioningCause(pod, state);
  if (provisioning) return provisioning;
  const missing = /^persistentvolumeclaim "(.+)" not found/.exec(text)?.[1];
  if (missing) return refusalCause({ reason: 'ClaimMissing', claim: missing }, state);
  if (/unbound immediate PersistentVolumeClaims/.test(text)) {
    const claims = pod.volumeClaims ?? [];
    const claim = claims.length === 1 ? claims[0]! : null;
    return causeWith('ClaimUnbound', `${claim ? `its claim ${claim}` : 'one of its claims'} had no volume`, { claim });
  }
  // An extender runs last, so the nodes that it refused were the ones with nothing else against them.
  const plugin = category !== 'Other' && failure.reasons?.find((reason) => reason.category === 'Other' && reason.nodes);
  const first = plugin ? `${quoted(plugin.text)} on ${plural(plugin.nodes!, 'node')}, and elsewhere by ` : '';
  return causeWith('Other', `it was blocked by ${first}${causeOf(failure)}`, { resource });
}
