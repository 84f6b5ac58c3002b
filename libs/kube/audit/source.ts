import { PodtrailError } from '../../domain/errors.js';
import { fields, isRaw, text, type Raw } from '../slim/values.js';

/** One place where a log says which cluster a record is from. Two clusters can share a `name`, but not an `id`. */
export interface ClusterLabel {
  /** Where it stands. Labels in one field can be compared. */
  field: string;
  id: string;
  name: string;
}

const MAX_ID_BYTES = 1000;
const MAX_OTHERS_NAMED = 10;
/** Of one record, and of one import. A log has two or three at most. */
export const MAX_LABELS = 16;
/** An EKS log group, after the account's number in Insights; and an AKS resource id, which ignores case. */
const EKS_LOG_GROUP = /(?:^|:)\/aws\/(?:eks|containerinsights)\/([^/]+)\/\w+$/;
const AKS_RESOURCE = /\/managedclusters\/([^/]+)$/;
const CLUSTER_FIELD =
  /^(?:[\w@]+\.){0,3}(?:(?:kube|k8s|kubernetes|eks|openshift)[_-]?)?cluster(?:[._-]?(?:name|u?id))?$/i;
/** `cluster="prod"` among a line's labels, or `kube_cluster_name:prod` among tags. */
const TAG = /(?:^|[\s,{])([\w.-]{7,40})[:=]"?([^\s,"}]+)/g;

/** What a cloud's own fields say. */
export function cloudLabel(record: Raw): ClusterLabel | undefined {
  const resource = fields(record.resource);
  if (text(resource.type)?.startsWith('k8s_')) {
    const { project_id, location, cluster_name } = fields(resource.labels);
    const name = text(cluster_name);
    return name ? { field: 'cloud', id: `${text(project_id) ?? ''}/${text(location) ?? ''}/${name}`, name } : undefined;
  }
  const group = text(record.logGroup ?? record.logGroupName ?? record['@log'], MAX_ID_BYTES);
  const eks = group && EKS_LOG_GROUP.exec(group);
  if (eks) return { field: 'cloud', id: group.replace(/containerinsights(.*\/)\w+$/, 'eks$1cluster'), name: eks[1]! };
  const id = text(record.resourceId ?? record._ResourceId ?? record.ResourceId, MAX_ID_BYTES)?.toLowerCase();
  const aks = id && AKS_RESOURCE.exec(id);
  return aks ? { field: 'cloud', id, name: aks[1]! } : undefined;
}

/** If the field is one that names a cluster, as `cluster`, `clusterName` and `k8s.cluster.name` do. */
export function labelIn(field: string, value: unknown): ClusterLabel | undefined {
  if (!CLUSTER_FIELD.test(field)) return undefined;
  const name = text(isRaw(value) ? (value.name ?? value.id ?? value.uid) : Array.isArray(value) ? value[0] : value);
  return name === undefined ? undefined : { field, id: name, name };
}

export function labelsInTags(tags: string): ClusterLabel[] {
  if (!/cluster/i.test(tags)) return [];
  return [...tags.matchAll(TAG)].flatMap(([, field, value]) => labelIn(field!, value) ?? []);
}

/** Two labels that show their records to be of different clusters, if there are any. */
function conflict(taken: readonly ClusterLabel[], labels: readonly ClusterLabel[]): ClusterLabel[] | undefined {
  let alike = false;
  for (const label of labels) {
    const known = taken.find(({ field }) => field === label.field);
    if (known && known.id !== label.id) return [known, label];
    alike ||= !!known || taken.some(({ name }) => name.toLowerCase() === label.name.toLowerCase());
  }
  return alike || taken.length === 0 ? undefined : [taken[0]!, labels[0]!];
}

/** Ends the reading, where other errors only cost their record. */
export class MixedClusters extends PodtrailError {}

/** Holds what is read into one cluster's record to one cluster. Share it among the files of an import. */
export class SourceFilter {
  private readonly taken: ClusterLabel[] = [];
  private readonly others = new Set<string>();

  /** With `wanted`, a name or an id, the records of other clusters are passed over. Without it they are refused. */
  constructor(private readonly wanted?: string) {}

  /** `labels` are all that the log says of one record. */
  admits(labels: readonly ClusterLabel[]): boolean {
    if (labels.length === 0) return true;
    const wanted = this.wanted?.toLowerCase();
    if (wanted && !labels.some(({ name, id }) => name.toLowerCase() === wanted || id.toLowerCase() === wanted)) {
      for (const { name } of labels) if (this.others.size < MAX_OTHERS_NAMED) this.others.add(name);
      return false;
    }
    const [first, second] = conflict(this.taken, labels) ?? [];
    if (!first || !second) {
      for (const label of labels)
        if (this.taken.length < MAX_LABELS && !this.taken.some(({ field }) => field === label.field))
          this.taken.push(label);
      return true;
    }
    const [a, b] = first.name === second.name ? [first.id, second.id] : [first.name, second.name];
    throw new MixedClusters(
      'BAD_INPUT',
      `This log holds more than one cluster (${a}, ${b}), and nothing of ${b} was read. ` +
        `Import each by itself, as with --source-cluster ${b} --cluster ${second.name}.`,
    );
  }

  /** For labels that came only after their records had been read. */
  confirm(labels: readonly ClusterLabel[]): void {
    const [label] = labels;
    if (!label || (!conflict(this.taken, labels) && this.admits(labels))) return;
    throw new MixedClusters(
      'BAD_INPUT',
      `A long list names its cluster, ${label.name}, only after its records, so they were read as if they were of this one. ` +
        'Export each cluster by itself, and import it under a new name with --cluster.',
    );
  }

  /** A misspelt name would otherwise pass for an empty log. */
  requireMatch(): void {
    if (this.taken.length > 0 || this.others.size === 0) return;
    throw new PodtrailError(
      'BAD_INPUT',
      `No entry is of the cluster ${this.wanted}. Set --source-cluster to one of: ${[...this.others].join(', ')}.`,
    );
  }
}
