import type { Clause, Refusal, Replay } from '../../libs/domain/replay/model.js';

const WORDS: Record<string, string> = {
  NodeUnschedulable: 'were unschedulable',
  Taint: 'had untolerated taint(s)',
  NodeAffinity: "didn't match Pod's node affinity/selector",
  'NodeAffinity notNamed': "didn't satisfy plugin(s) [NodeAffinity]",
  HostPort: "didn't have free ports for the requested pod ports",
  'Volume inUse':
    'unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod',
  'Volume elsewhere': "didn't match PersistentVolume's node affinity",
  'Volume noneToBind': "didn't find available persistent volumes to bind",
  TopologySpread: "didn't match pod topology spread constraints",
  'TopologySpread missingLabel': "didn't match pod topology spread constraints (missing required label)",
  PodAffinity: "didn't match pod affinity rules",
  PodAntiAffinity: "didn't match pod anti-affinity rules",
  'PodAntiAffinity theirs': "didn't satisfy existing pods anti-affinity rules",
  DeclaredFeature: "didn't match Pod's required features",
};

export function wordsOf({ category, resource, detail }: Clause): string {
  if (resource) return resource === 'pods' ? 'Too many pods' : `Insufficient ${resource}`;
  return `node(s) ${WORDS[`${category} ${detail}`] ?? WORDS[category]}`;
}

/** The clauses of kube-scheduler 1.37's message, from a replay in which it looks at the nodes. */
export function countsOf({ verdicts }: Replay): string[] {
  const counts = new Map<string, number>();
  for (const words of verdicts.flatMap(({ clauses }) => clauses.map(wordsOf)))
    counts.set(words, (counts.get(words) ?? 0) + 1);
  return [...counts].map(([words, count]) => `${count} ${words}`).sort();
}

/** What it may say in their place. */
export function refusalPattern({ reason, claim }: Refusal): RegExp {
  const patterns = {
    ClaimMissing: `persistentvolumeclaim "${claim}" not found`,
    ClaimDeleted: `persistentvolumeclaim "${claim}" is being deleted`,
    ClaimLost: `persistentvolumeclaim "${claim}" bound to non-existent|persistentvolume "\\S+" not found`,
    ClaimUnbound: 'pod has unbound immediate PersistentVolumeClaims',
    DeviceClaimMissing: `"${claim}" not found`,
  };
  return new RegExp(patterns[reason]);
}
