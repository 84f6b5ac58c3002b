const COMBINED = String.raw`^(?:\(combined from similar events\): )?`;
const OBJECT = String.raw`([a-z\d-]{1,63})/([a-z\d.-]{0,252}[a-z\d])`;

const KAI_VICTIM = new RegExp(`(?:${COMBINED}Pod |, evicting remaining pod: )${OBJECT}(?: was preempted |$)`);
const KAI_PREEMPTION = new RegExp(
  `${COMBINED}Pod ${OBJECT} was preempted (?:by (?:higher priority )?workload ${OBJECT})?`,
);

/** The Pod that KAI's `Evict` Event on a PodGroup is about. */
export function kaiVictimIn(message: string): { namespace: string; name: string } | undefined {
  const [, namespace, name] = KAI_VICTIM.exec(message) ?? [];
  return namespace && name ? { namespace, name } : undefined;
}

/** If this is KAI's word of a preemption: the PodGroup that it made room for, if any, and whether that is another tenant's. */
export function kaiPreemptionIn(message = ''): { by?: string; foreign: boolean } | undefined {
  const [found, own, , namespace, name] = KAI_PREEMPTION.exec(message) ?? [];
  return found ? { by: name && `${namespace}/${name}`, foreign: !!namespace && namespace !== own } : undefined;
}

/** The uid of the Workload for which Kueue preempted. */
export const kueuePreemptorIn = (message = ''): string | undefined =>
  /workload \(UID: (?!UNKNOWN)([\w-]{1,64})/.exec(message)?.[1];

/** Volcano gives the name of the action that evicted. */
export const isVolcanoPreemption = (message: string): boolean => /because of (?:preempt|reclaim)/.test(message);

/** The descheduler's Event has its strategy for a reason, so only the text tells it. */
export const isDescheduling = (message = ''): boolean =>
  /^pod evict(?:ed|ion from \S{1,253} node) by sigs\.k8s\.io\/descheduler(?! failed)/.test(message);

/** Why Karpenter evicted, if this is its Event. Before 1.0 it gave no reason. */
export const karpenterReasonIn = (message = ''): string | undefined =>
  /^Evicted pod(?:: |$)(.{0,80})/.exec(message)?.[1];

/** Stands for KAI's text where that names another tenant's workload and queue. */
export const PREEMPTED_FROM_OUTSIDE = 'Preempted by a workload of another namespace';
